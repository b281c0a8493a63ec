//! Jobs: the pods that a user asks to place, and the rules for their placement.

mod level;

pub(crate) use level::DomainId;
pub use level::Level;

use crate::error::{counted, join};
use crate::{Error, Result, Topology};

/// The most pods that a job may have.
pub const MAX_PODS: usize = 100_000;

/// The number of chips in a rack: `rackNPUNumber` in ascend-for-volcano's `policy/chip8node8ra64sp`.
const RACK_CHIPS: u32 = 64;

/// A gang of pods that is valid for one topology. A pod's rank is its position.
///
/// Pods without chips need no placement, and are no part of a `Job`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    topology: Topology,
    pods: Vec<u32>,
    sp_block: Option<u32>,
    ra_block: Option<u32>,
    levels: Vec<Level>,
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
            ra_block: None,
            levels: Vec::new(),
            model: None,
        })
    }

    /// The topology of the nodes that the job runs on.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// How many chips each pod asks for, by rank.
    pub fn pods(&self) -> &[u32] {
        &self.pods
    }

    /// The number of chips in each block (a logical super-pod), if the job has an `sp-block`.
    pub fn sp_block(&self) -> Option<u32> {
        self.sp_block
    }

    /// How many consecutive ranks must share a physical super-pod, if the job has an `sp-block`.
    pub fn block_pods(&self) -> Option<usize> {
        self.sp_block.map(|chips| (chips / self.pods[0]) as usize)
    }

    /// The job's levels, the outermost first. They include the levels for its `sp-block` and
    /// `ra-block`.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The chip model that the job requires, if any.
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

    fn check_whole_nodes(&self, block: &str) -> Result<()> {
        let node = self.topology.chips();
        match self.pods.iter().find(|&&chips| chips != node) {
            Some(chips) if self.pods.len() > 1 => Err(Error::invalid(
                "chips",
                format!(
                    "{chips} is too few: with an {block}, each of several pods takes a whole node; valid values: {node}"
                ),
            )),
            _ => Ok(()),
        }
    }

    /// Validates an `ra-block`, and returns how many pods must share a rack. The rules are those of
    /// ascend-for-volcano's `chip8node8ra64sp/job.go`.
    fn rack_pods(&self, block: u32) -> Result<usize> {
        let topology = &self.topology;
        let invalid = |problem| Err(Error::invalid("ra-block", problem));
        if !topology.has_racks() {
            return invalid(format!(
                "{topology} nodes form no racks; leave it out, or use topology atlas950"
            ));
        }
        self.check_whole_nodes("ra-block")?;
        let outer = self.block_pods().unwrap_or(self.pods.len());
        let pods = |chips: u32| chips.div_ceil(topology.chips()) as usize;
        let powers = (0..=RACK_CHIPS.ilog2()).map(|power| 1 << power);
        let valid = powers.filter(|&chips| outer.is_multiple_of(pods(chips)));
        if valid.clone().any(|chips| chips == block) {
            return Ok(pods(block));
        }
        let whole = if self.sp_block.is_some() {
            "an sp-block"
        } else {
            "the job"
        };
        invalid(format!(
            "{block} is not a power of two up to {RACK_CHIPS} whose nodes divide the {} of {whole}; valid values: {}",
            counted(outer, "pod"),
            join(valid, ", ")
        ))
    }

    fn check_blocks(&self, block: u32) -> Result<()> {
        let (topology, pods) = (&self.topology, self.pods.len());
        let invalid = |problem| Err(Error::invalid("sp-block", problem));
        if !topology.has_super_pods() {
            return invalid(format!(
                "{topology} nodes form no super-pods; leave it out, or use topology superpod"
            ));
        }
        self.check_whole_nodes("sp-block")?;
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

    /// Cuts the job into blocks of `chips` chips, each of which stays in one rack.
    pub fn ra_block(mut self, chips: u32) -> Self {
        self.0.ra_block = Some(chips);
        self
    }

    /// Adds a level. A job has at most 8 levels, and each level's group size must divide all larger
    /// ones.
    pub fn level(mut self, level: Level) -> Self {
        self.0.levels.push(level);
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
    /// If the topology does not allow the job. The error names the field and the valid values.
    pub fn build(self) -> Result<Job> {
        let mut job = self.0;
        job.check_sizes()?;
        if let Some(block) = job.sp_block {
            job.check_blocks(block)?;
        }
        let blocks = job
            .block_pods()
            .map(|pods| Level::required(Level::SUPER_POD).pods(pods));
        let racks = job.ra_block.map(|block| job.rack_pods(block)).transpose()?;
        job.levels.extend(blocks);
        job.levels
            .extend(racks.map(|pods| Level::required(Level::RACK).pods(pods)));
        level::nest(&mut job.levels, job.pods.len())?;
        Ok(job)
    }
}
