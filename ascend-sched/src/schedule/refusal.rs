//! Why a pod or a job does not fit, with messages for cluster operators.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::error::{counted, join};
use crate::job::Level;
use crate::topology::Shape;

/// Why one node cannot take a pod.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// Other pods hold too many of the node's chips.
    #[non_exhaustive]
    Busy {
        /// The number of chips that the pod asks for.
        wanted: u32,
        /// The number of free chips on the node.
        free: u32,
    },
    /// Enough chips are free, but they form no valid set.
    #[non_exhaustive]
    Fragmented {
        /// The number of chips that the pod asks for.
        wanted: u32,
        /// The number of free chips in each interconnect group.
        free: Vec<u32>,
        /// The shape that the pod's chips must have.
        shape: Shape,
    },
    /// The node's healthy chips form no valid set, so evicting pods would not help.
    #[non_exhaustive]
    Unhealthy {
        /// The number of chips that the pod asks for.
        wanted: u32,
        /// The number of healthy chips on the node.
        healthy: u32,
    },
    /// The pod's job has several pods, and the node's chips with a network form no valid set.
    NoNetwork,
    /// Like `NoNetwork`, but only for the chips that are free now: some busy chips have a network.
    FreeChipsLackNetwork,
    /// Other pods of the same job have taken the node's chips.
    TakenByJob,
    /// [`Constraints::fit_together`](super::Constraints::fit_together) said no.
    NoSharedCapacity,
    /// [`Constraints::allows`](super::Constraints::allows) said no.
    NotAllowed,
    /// The job has an `sp-block`, and the node is in no super-pod.
    NoSuperPod,
    /// The node's super-pod has too few nodes left for a block.
    #[non_exhaustive]
    SmallSuperPod {
        /// The number of nodes in a block.
        block: usize,
    },
    /// The pod's block must stay in another super-pod.
    #[non_exhaustive]
    OtherSuperPod {
        /// The super-pod that the block must stay in.
        wanted: u32,
    },
    /// The node is out of service.
    Offline,
    /// The node's chip model is not the one that the job asks for.
    OtherModel,
    /// The node's topology is not the job's.
    OtherTopology,
    /// The job requires a [`Level`], and the node lacks its label.
    #[non_exhaustive]
    NoLabel {
        /// The label.
        label: Arc<str>,
    },
    /// A group of pods must share the value of a label, and does not fit on the nodes with this node's
    /// value.
    #[non_exhaustive]
    SmallDomain {
        /// The label.
        label: Arc<str>,
        /// The number of pods in a group.
        pods: usize,
    },
}

impl Refusal {
    /// The refusal for a node that lacks the super-pod, rack or label that this level needs.
    pub(super) fn outside(level: &Level) -> Self {
        match level.label() {
            Level::SUPER_POD => Self::NoSuperPod,
            _ => Self::NoLabel {
                label: level.shared_label(),
            },
        }
    }

    /// The refusal for a free node whose domain has no room for a whole group of this level.
    pub(super) fn full_level(level: &Level) -> Self {
        match level.label() {
            Level::SUPER_POD => Self::SmallSuperPod {
                block: level.size(),
            },
            _ => Self::SmallDomain {
                label: level.shared_label(),
                pods: level.size(),
            },
        }
    }

    /// Whether the node could take the pod once other pods end or are evicted.
    pub fn is_temporary(&self) -> bool {
        matches!(
            self,
            Self::Busy { .. }
                | Self::Fragmented { .. }
                | Self::FreeChipsLackNetwork
                | Self::NoSharedCapacity
                | Self::SmallSuperPod { .. }
                | Self::SmallDomain { .. }
        )
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chips = |count: &u32| counted(*count as usize, "chip");
        match self {
            Self::Busy { free: 0, .. } => f.write_str("no free chips"),
            Self::Busy { wanted, free } => {
                write!(f, "only {} free, and the pod needs {wanted}", chips(free))
            }
            Self::Fragmented {
                wanted,
                free,
                shape,
            } => {
                let rule = match shape {
                    Shape::Any | Shape::OneGroup => "within one group",
                    Shape::WholeGroups => "as whole groups",
                    Shape::Balanced => "with equally many from each group",
                    Shape::Mirrored => "at the same positions in each group",
                    Shape::Compact => "in as few groups as possible",
                };
                let (total, split) = (chips(&free.iter().sum()), join(free, " + "));
                write!(
                    f,
                    "{total} free, but split {split} across interconnect groups, and the pod needs {wanted} {rule}"
                )
            }
            Self::Unhealthy { wanted, healthy } if healthy < wanted => {
                write!(
                    f,
                    "unhealthy or missing chips leave only {healthy}, and the pod needs {wanted}"
                )
            }
            Self::Unhealthy { wanted, .. } => {
                write!(
                    f,
                    "unhealthy or missing chips leave no interconnected set of {wanted}"
                )
            }
            Self::NoNetwork => f.write_str(
                "chips have an unhealthy network, which a job of several pods cannot use",
            ),
            Self::FreeChipsLackNetwork => f.write_str("too few of the free chips have a healthy network, which a job of several pods needs"),
            Self::TakenByJob => f.write_str("filled by other pods of this job"),
            Self::NoSharedCapacity => f.write_str("too little CPU, memory or other capacity left"),
            Self::NotAllowed => f.write_str("ruled out by the pod's other requirements"),
            Self::NoSuperPod => f.write_str("not in any super-pod"),
            Self::SmallSuperPod { block } => {
                write!(
                    f,
                    "free, but in a super-pod with too few free nodes left for a block of {block}"
                )
            }
            Self::OtherSuperPod { wanted } => write!(
                f,
                "outside super-pod {wanted}, where the pod's block must stay"
            ),
            Self::NoLabel { label } => write!(f, "without the label {label}"),
            Self::SmallDomain { label, pods } => write!(
                f,
                "free, but a whole group of {pods} does not fit on the nodes with its {label}"
            ),
            Self::Offline => f.write_str("offline"),
            Self::OtherModel => f.write_str("another chip model"),
            Self::OtherTopology => f.write_str("another topology"),
        }
    }
}

/// Why a job does not fit: how many pods found room, and why each node refuses the next pod.
///
/// It displays on one line, or with `{:#}` on one line per reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NoFit {
    pods: usize,
    placed: usize,
    rank: usize,
    reasons: Vec<(Refusal, usize)>,
    gave_up: bool,
}

impl NoFit {
    pub(super) fn new(
        (placed, pods): (usize, usize),
        rank: usize,
        refusals: impl Iterator<Item = Refusal>,
        gave_up: bool,
    ) -> Self {
        let mut counts = BTreeMap::new();
        refusals.for_each(|refusal| *counts.entry(refusal).or_insert(0) += 1);
        let mut reasons: Vec<_> = counts.into_iter().collect();
        reasons.sort_by_key(|&(_, nodes)| std::cmp::Reverse(nodes));
        Self {
            pods,
            placed,
            rank,
            reasons,
            gave_up,
        }
    }

    /// How many pods had found room.
    pub fn placed(&self) -> usize {
        self.placed
    }

    /// The rank of the pod that found no room.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// Each reason with the number of nodes that gave it, the commonest first.
    pub fn reasons(&self) -> &[(Refusal, usize)] {
        &self.reasons
    }

    /// Whether the search reached its step limit, so that a placement may still exist. This happens
    /// only with pods of different sizes, or with [`Constraints`](super::Constraints).
    pub fn gave_up(&self) -> bool {
        self.gave_up
    }
}

impl fmt::Display for NoFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the job does not fit")?;
        if self.pods > 1 {
            write!(
                f,
                ": there is room for {} of its {} pods",
                self.placed, self.pods
            )?;
        }
        if self.gave_up {
            f.write_str(", and the search for a tighter arrangement reached its limit")?;
        }
        let reasons = self
            .reasons
            .iter()
            .map(|(refusal, nodes)| format!("{}: {refusal}", counted(*nodes, "node")));
        match (self.reasons.is_empty(), f.alternate()) {
            (true, _) => f.write_str(" (the cluster has no nodes)"),
            (false, true) => write!(f, "\n  {}", join(reasons, "\n  ")),
            (false, false) => write!(f, " ({})", join(reasons, "; ")),
        }
    }
}

impl std::error::Error for NoFit {}
