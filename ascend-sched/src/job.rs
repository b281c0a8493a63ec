//! What a user asks for.

use crate::error::{counted, join};
use crate::{Error, Result, Topology};

/// The most pods that a job may have.
pub const MAX_PODS: usize = 100_000;

/// A gang of pods that is valid for one topology. A pod's rank is its position.
///
/// Pods without chips need no placement, and are no part of a `Job`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    topology: Topology,
    pods: Vec<u32>,
    sp_block: Option<u32>,
    model: Option<String>,
}

/// Collects the parts of a [`Job`].
#[derive(Debug, Clone)]
#[must_use]
pub struct JobBuilder(Job);

impl Job {
    /// Starts a job for nodes of `topology`.
    pub fn builder(topology: &Topology) -> JobBuilder {
        JobBuilder(Self {
            topology: topology.clone(),
            pods: Vec::new(),
            sp_block: None,
            model: None,
        })
    }

    /// The topology of the nodes that it runs on.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// How many chips each pod asks for, by rank.
    pub fn pods(&self) -> &[u32] {
        &self.pods
    }

    /// The chips in a logical super-pod, if the job has such blocks.
    pub fn sp_block(&self) -> Option<u32> {
        self.sp_block
    }

    /// How many consecutive ranks must share a physical super-pod, if the job has an `sp-block`.
    pub fn block_pods(&self) -> Option<usize> {
        self.sp_block.map(|chips| (chips / self.pods[0]) as usize)
    }

    /// The chip model that it insists on.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    fn check_sizes(&self) -> Result<()> {
        let (topology, pods) = (&self.topology, self.pods.len());
        if !(1..=MAX_PODS).contains(&pods) {
            return Err(Error::invalid(
                "pods",
                format!("out of range; valid values: 1-{MAX_PODS}"),
            ));
        }
        let Some(chips) = self
            .pods
            .iter()
            .find(|&&chips| topology.shape(chips, pods).is_none())
        else {
            return Ok(());
        };
        let job = if pods == 1 {
            "a job of one pod"
        } else {
            "a job of several pods"
        };
        Err(match join(topology.sizes(pods), ", ") {
            none if none.is_empty() => {
                let valid = if pods == 1 { "2 or more" } else { "1" };
                Error::invalid(
                    "pods",
                    format!("{topology} does not run {job}; valid values: {valid}"),
                )
            }
            valid => Error::invalid(
                "chips",
                format!("{chips} is not a pod size for {job} on {topology}; valid values: {valid}"),
            ),
        })
    }

    fn check_blocks(&self, block: u32) -> Result<()> {
        let (topology, pods, node) = (&self.topology, self.pods.len(), self.topology.chips());
        let invalid = |problem| Err(Error::invalid("sp-block", problem));
        if !topology.has_super_pods() {
            return invalid(format!(
                "{topology} nodes form no super-pods; leave it out, or use topology superpod"
            ));
        }
        if pods > 1 && self.pods.iter().any(|&chips| chips != node) {
            let problem = format!(
                "with an sp-block, each of several pods takes a whole node; valid values: {node}"
            );
            return Err(Error::invalid("chips", problem));
        }
        let each = self.pods[0];
        let valid = (1..=pods)
            .filter(|&nodes| pods.is_multiple_of(nodes))
            .map(|nodes| nodes as u32 * each);
        if valid.clone().any(|chips| chips == block) {
            return Ok(());
        }
        let (pods, each, valid) = (
            counted(pods, "pod"),
            counted(each as usize, "chip"),
            join(valid, ", "),
        );
        invalid(format!(
            "blocks of {block} chips do not divide {pods} of {each} evenly; valid values: {valid}"
        ))
    }
}

impl JobBuilder {
    /// Adds a pod of `chips` chips, with the next rank.
    pub fn pod(self, chips: u32) -> Self {
        self.pods(1, chips)
    }

    /// Adds `count` pods of `chips` chips each.
    pub fn pods(mut self, count: usize, chips: u32) -> Self {
        // One pod over the limit is enough for `build` to refuse.
        let room = MAX_PODS + 1 - self.0.pods.len();
        self.0
            .pods
            .extend(std::iter::repeat_n(chips, count.min(room)));
        self
    }

    /// Cuts the job into blocks of `chips` chips, each of which stays in one physical super-pod.
    pub fn sp_block(mut self, chips: u32) -> Self {
        self.0.sp_block = Some(chips);
        self
    }

    /// Admits only nodes with this chip model, such as `910B3`.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.0.model = Some(model.into());
        self
    }

    /// Validates the job.
    ///
    /// # Errors
    /// If the topology does not allow it. The error names the field and the valid values.
    pub fn build(self) -> Result<Job> {
        self.0.check_sizes()?;
        if let Some(block) = self.0.sp_block {
            self.0.check_blocks(block)?;
        }
        Ok(self.0)
    }
}
