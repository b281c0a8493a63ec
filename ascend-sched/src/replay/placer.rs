//! Converts the chip count of each job in a trace into pods, and starts and ends those pods.

use super::TraceJob;
use super::index::Index;
use crate::job::{Level, MAX_PODS};
use crate::{ChipSet, Cluster, Job, Result, Scheduler, Topology};

/// The node and chips of each pod of a running job.
pub(super) type Assignments = Vec<(usize, ChipSet)>;

/// The kinds of pod that a trace needs.
pub(super) struct Kinds {
    /// The size of each pod of a job that is larger than a node.
    node_chips: u32,
    /// A sample job for each kind of pod: either one pod of some size, or two whole-node pods.
    samples: Vec<Job>,
}

impl Kinds {
    pub(super) fn new(cluster: &Cluster, topology: &Topology, trace: &[TraceJob]) -> Self {
        let nodes = cluster
            .nodes()
            .iter()
            .filter(|node| super::takes_part(node, topology));
        let largest = nodes.map(|node| node.chips().len()).max();
        // A node of a later built-in topology may have any number of cards, up to the topology's limit.
        let varies = Topology::later_builtins().contains(topology);
        let node_chips = largest
            .filter(|&chips| varies && chips > 0)
            .unwrap_or(topology.chips());
        let mut sizes: Vec<_> = trace
            .iter()
            .map(|job| job.chips.min(node_chips + 1))
            .collect();
        sizes.sort_unstable();
        sizes.dedup();
        let sample = |chips: u32| {
            let pods = chips.div_ceil(node_chips) as usize;
            Job::builder(topology)
                .pods(pods, chips.min(node_chips))
                .build()
                .ok()
        };
        Self {
            node_chips,
            samples: sizes.into_iter().filter_map(sample).collect(),
        }
    }

    /// The kind of pod and the number of pods for a job of `chips` chips. `None` if the size is
    /// invalid.
    fn of(&self, chips: u32) -> Option<(usize, usize)> {
        let (pods, size) = (
            chips.div_ceil(self.node_chips) as usize,
            chips.min(self.node_chips),
        );
        let is_alike = |job: &Job| (job.pods().len(), job.pods()[0]) == (pods.min(2), size);
        let kind = self.samples.iter().position(is_alike)?;
        (pods <= MAX_PODS).then_some((kind, pods))
    }
}

pub(super) struct Placer<'a> {
    scheduler: &'a Scheduler,
    kinds: &'a Kinds,
    levels: &'a [Level],
    index: Index<'a>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(
        scheduler: &'a Scheduler,
        cluster: &Cluster,
        topology: &Topology,
        kinds: &'a Kinds,
        levels: &'a [Level],
    ) -> Result<Self> {
        let fits = kinds.samples.iter().map(|job| scheduler.fit(job, 0));
        let index = Index::new(
            cluster,
            topology,
            fits.collect::<Result<Vec<_>>>()?.into_iter(),
        );
        Ok(Self {
            scheduler,
            kinds,
            levels,
            index,
        })
    }

    /// Starts a job of `chips` chips, if it fits.
    ///
    /// # Errors
    /// If the levels do not nest.
    pub(super) fn start(&mut self, chips: u32) -> Result<Option<Assignments>> {
        let pods = self.kinds.of(chips);
        let Some((kind, pods)) =
            pods.filter(|&(kind, pods)| pods <= self.index.nodes_with_room(kind))
        else {
            return Ok(None);
        };
        if pods == 1 || self.levels.is_empty() {
            return Ok((0..pods).map(|_| self.index.take_best(kind)).collect());
        }
        let job =
            Job::builder(self.kinds.samples[kind].topology()).pods(pods, self.kinds.node_chips);
        let job = self.levels.iter().fold(job, |job, level| {
            let most = level.group_pods().unwrap_or(pods);
            job.level(level.clone().pods(greatest_common_divisor(most, pods)))
        });
        let assignments = self
            .scheduler
            .try_place(self.index.cluster(), &job.build()?);
        for &(node, chips) in assignments.iter().flatten() {
            self.index.change_busy(node, |busy| busy | chips);
        }
        Ok(assignments)
    }

    pub(super) fn end(&mut self, assignments: &Assignments) {
        for &(node, chips) in assignments {
            self.index.change_busy(node, |busy| busy - chips);
        }
    }
}

fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 {
        a
    } else {
        greatest_common_divisor(b, a % b)
    }
}
