//! One pod against one node: filter, score and chips.

use super::{Refusal, Scheduler, Strategy, packing, upstream};
use crate::topology::{Formula, Memo, Shape};
use crate::{ChipSet, Job, Node, Topology};

/// How well a node suits a pod; higher is better. Compare only scores from one [`Fit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Score(i64);

impl Score {
    /// The score as a number. Under [`Strategy::Upstream`] it is Huawei's score, before their plugin
    /// multiplies it by 100. Under other strategies it may be negative, and its scale may change
    /// between releases.
    pub fn value(self) -> i64 {
        self.0
    }
}

/// Filters and scores nodes for one pod. Create it once with [`Scheduler::fit`], and use it for every
/// node.
#[derive(Debug, Clone)]
pub struct Fit<'a> {
    job: &'a Job,
    /// The topology of the nodes.
    host: &'a Topology,
    /// The chip count to assume for every node, if Huawei's formula ignores the node's real count.
    nominal_chips: Option<u32>,
    strategy: Strategy,
    request: Request<'a>,
    health_weight: i64,
    memo: &'a Memo,
}

/// What a pod asks of any node, in the topology's own chip ids.
#[derive(Debug, Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) topology: &'a Topology,
    pub(super) size: u32,
    pub(super) shape: Shape,
    pub(super) groups: &'a [ChipSet],
}

impl Request<'_> {
    pub(super) fn candidates(
        self,
        usable: ChipSet,
        first: ChipSet,
    ) -> impl Iterator<Item = ChipSet> {
        self.shape.candidates(self.groups, usable, self.size, first)
    }

    pub(super) fn capacity(&self, usable: ChipSet) -> u32 {
        self.shape.capacity(self.groups, usable, self.size)
    }
}

impl<'a> Fit<'a> {
    pub(super) fn new(scheduler: &Scheduler, job: &'a Job, size: u32) -> Self {
        let topology = job.topology();
        let shape = topology
            .shape(size, job.pods().len())
            .expect("a job has only valid sizes");
        let (strategy, needs_network) = (scheduler.strategy, job.pods().len() > 1);
        Self {
            job,
            host: topology.of_nodes(),
            nominal_chips: (strategy == Strategy::Upstream && topology.formula() == Formula::Base)
                .then(|| topology.chips()),
            strategy,
            request: Request {
                topology,
                size,
                shape,
                groups: topology.layout(),
            },
            health_weight: match strategy {
                Strategy::Packing => packing::health_weight(topology),
                Strategy::Upstream => upstream::health_weight(topology),
            },
            memo: topology
                .memos()
                .table(strategy as usize, needs_network, size),
        }
    }

    /// The node's score, or `None` if the pod does not fit. Quicker than [`check`](Self::check).
    #[inline]
    pub fn score(&self, node: &Node) -> Option<Score> {
        self.score_with(node, node.free())
    }

    /// The node's score.
    ///
    /// # Errors
    /// The reason why the pod does not fit.
    pub fn check(&self, node: &Node) -> Result<Score, Refusal> {
        self.score(node)
            .ok_or_else(|| self.refusal(node, node.free()))
    }

    /// The chips that the pod gets on this node.
    ///
    /// # Errors
    /// The reason why the pod does not fit.
    pub fn pick(&self, node: &Node) -> Result<ChipSet, Refusal> {
        self.pick_with(node, node.free())
            .ok_or_else(|| self.refusal(node, node.free()))
    }

    /// Whether the pod could run on these chips of the node if no other pod held them. The chips must
    /// be a valid set of the pod's size, be healthy, and have a network if the pod needs one.
    pub fn accepts(&self, node: &Node, chips: ChipSet) -> bool {
        self.mismatch(node).is_none()
            && chips.len() == self.request.size
            && chips.is_subset(self.with_network(node, node.chips() - node.unhealthy()))
            && self
                .request
                .shape
                .admits(self.request.groups, chips.shifted_down(node.base()))
    }

    pub(super) fn request(&self) -> Request<'a> {
        self.request
    }

    #[inline]
    pub(super) fn score_with(&self, node: &Node, free: ChipSet) -> Option<Score> {
        let usable = self.usable(node, free);
        let score = self.memo.get(usable, || {
            self.evaluate(usable, ChipSet::EMPTY)
                .map(|(score, _)| score)
        })?;
        let flawed = match self.strategy {
            Strategy::Packing => node.unhealthy() | node.network_unhealthy(),
            Strategy::Upstream => node.unhealthy(),
        };
        let sound = match self.nominal_chips {
            None => (node.chips() - flawed).len(),
            Some(chips) => chips - flawed.len(),
        };
        Some(Score(score + self.health_weight * i64::from(sound)))
    }

    pub(super) fn pick_with(&self, node: &Node, free: ChipSet) -> Option<ChipSet> {
        self.score_with(node, free)?;
        let usable = self.usable(node, free);
        let chips = if usable.len() == self.request.size {
            usable
        } else {
            self.evaluate(usable, node.network_unhealthy().shifted_down(node.base()))?
                .1
        };
        Some(chips.shifted_up(node.base()))
    }

    #[inline(never)]
    fn evaluate(&self, usable: ChipSet, no_network: ChipSet) -> Option<(i64, ChipSet)> {
        match self.strategy {
            Strategy::Packing => packing::evaluate(self.request, usable, no_network),
            Strategy::Upstream => upstream::evaluate(self.request, usable),
        }
    }

    /// The chips of `free` that the pod may use, in the topology's own ids.
    #[inline]
    pub(super) fn usable(&self, node: &Node, free: ChipSet) -> ChipSet {
        match self.mismatch(node) {
            None => self.with_network(node, free).shifted_down(node.base()),
            Some(_) => ChipSet::EMPTY,
        }
    }

    #[inline]
    fn with_network(&self, node: &Node, chips: ChipSet) -> ChipSet {
        if self.job.pods().len() > 1 {
            chips - node.network_unhealthy()
        } else {
            chips
        }
    }

    /// The reason, if any, why the node cannot take the pod whatever the state of its chips.
    #[inline]
    fn mismatch(&self, node: &Node) -> Option<Refusal> {
        if node.topology() != self.host {
            Some(Refusal::OtherTopology)
        } else if self
            .job
            .model()
            .is_some_and(|model| node.model() != Some(model))
        {
            Some(Refusal::OtherModel)
        } else if node.is_offline() {
            Some(Refusal::Offline)
        } else {
            let mut required = self.job.levels().iter().filter(|level| level.is_required());
            required
                .find(|level| level.domain_id(node).is_none())
                .map(Refusal::outside)
        }
    }

    /// Explains why the pod does not fit on the chips `free`. Permanent causes are reported first,
    /// since waiting will not remove them.
    pub(super) fn refusal(&self, node: &Node, free: ChipSet) -> Refusal {
        if let Some(refusal) = self.mismatch(node) {
            return refusal;
        }
        let Request {
            size: wanted,
            shape,
            groups,
            ..
        } = self.request;
        let suffice = |chips: ChipSet| self.request.capacity(chips.shifted_down(node.base())) > 0;
        let healthy = node.chips() - node.unhealthy();
        let usable = self.usable(node, free);
        if !suffice(healthy) {
            Refusal::Unhealthy {
                wanted,
                healthy: healthy.len(),
            }
        } else if !suffice(self.with_network(node, healthy)) {
            Refusal::NoNetwork
        } else if suffice(free) {
            Refusal::FreeChipsLackNetwork
        } else if free.len() < wanted {
            Refusal::Busy {
                wanted,
                free: free.len(),
            }
        } else {
            let counted = if usable.len() < wanted {
                free.shifted_down(node.base())
            } else {
                usable
            };
            Refusal::Fragmented {
                wanted,
                free: groups
                    .iter()
                    .map(|&group| (group & counted).len())
                    .collect(),
                shape,
            }
        }
    }
}
