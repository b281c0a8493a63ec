//! Placements: the node and chips of each pod of a job.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{ChipSet, Error, Job, Result};

/// Where one pod runs.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PodPlacement {
    rank: usize,
    #[serde(with = "shared_text")]
    node: Arc<str>,
    chips: ChipSet,
}

impl PodPlacement {
    /// The pod of this rank, on these chips of this node.
    pub fn new(rank: usize, node: impl Into<Arc<str>>, chips: ChipSet) -> Self {
        Self {
            rank,
            node: node.into(),
            chips,
        }
    }

    /// The pod's position in its job.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The node's name.
    pub fn node(&self) -> &str {
        &self.node
    }

    /// The chips.
    pub fn chips(&self) -> ChipSet {
        self.chips
    }
}

/// Where every pod of a job runs. No chip appears twice.
///
/// Its serde form is `{"pods": [{"rank": 0, "node": "n1", "chips": [2, 3]}]}`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Placement {
    pub(super) pods: Vec<PodPlacement>,
}

#[derive(Deserialize)]
struct Unchecked {
    pods: Vec<PodPlacement>,
}

impl TryFrom<Unchecked> for Placement {
    type Error = Error;

    fn try_from(unchecked: Unchecked) -> Result<Self> {
        Self::from_pods(unchecked.pods)
    }
}

impl Placement {
    /// A placement that was made earlier or elsewhere. The pods may come in any order.
    ///
    /// # Errors
    /// If the ranks are not 0, 1, 2 and so on, or two pods share a chip.
    pub fn from_pods(pods: impl IntoIterator<Item = PodPlacement>) -> Result<Self> {
        let mut pods: Vec<_> = pods.into_iter().collect();
        pods.sort_by_key(PodPlacement::rank);
        let mut taken: HashMap<&str, ChipSet> = HashMap::new();
        for (rank, pod) in pods.iter().enumerate() {
            if pod.rank != rank {
                let (rank, fault) = if pod.rank < rank {
                    (pod.rank, "appears twice")
                } else {
                    (rank, "is missing")
                };
                return Err(Error::invalid("placement", format!("rank {rank} {fault}")));
            }
            let taken = taken.entry(pod.node()).or_default();
            let twice = *taken & pod.chips;
            if !twice.is_empty() {
                let problem = format!("chips {twice} of node {:?} are given twice", pod.node);
                return Err(Error::invalid("placement", problem));
            }
            *taken |= pod.chips;
        }
        Ok(Self { pods })
    }

    /// The pods, by rank.
    pub fn pods(&self) -> &[PodPlacement] {
        &self.pods
    }

    /// The pods whose node or chips differ from what they had in `earlier`.
    pub fn moved_from<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a PodPlacement> {
        self.pods
            .iter()
            .filter(|&pod| earlier.pods.get(pod.rank) != Some(pod))
    }

    pub(crate) fn check_against(&self, job: &Job) -> Result<()> {
        if self
            .pods
            .iter()
            .map(|pod| pod.chips.len())
            .eq(job.pods().iter().copied())
        {
            return Ok(());
        }
        Err(Error::invalid(
            "placement",
            "its pods differ from the job's in number or size",
        ))
    }
}

mod shared_text {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(text)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Arc<str>, D::Error> {
        String::deserialize(deserializer).map(Arc::from)
    }
}
