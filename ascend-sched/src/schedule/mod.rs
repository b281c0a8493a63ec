//! Choosing nodes and chips.
//!
//! A [`Scheduler`] only reads the cluster; [`Cluster::allocate`] commits what it proposes. Equal
//! input gives equal output.
//!
//! | To | Call |
//! |---|---|
//! | filter and score nodes for one pod, and pick its chips | [`Scheduler::fit`] |
//! | place a whole job | [`Scheduler::place`], [`Scheduler::place_with`] |
//! | place the rest of a job around pods that cannot move | [`Scheduler::complete`] |
//! | move the pods that a fault affects | [`Scheduler::repair`] |

mod constraints;
mod domains;
mod draft;
mod fit;
mod gang;
mod groups;
mod levels;
mod packing;
mod placement;
mod refusal;
mod repair;
mod search;
mod spread;
mod upstream;

use std::fmt;
use std::str::FromStr;

pub use constraints::{Constraints, Seat, Unconstrained};
pub use fit::{Fit, Score};
pub use placement::{Placement, PodPlacement};
pub use refusal::{NoFit, Refusal};

use crate::error::join;
use crate::{ChipSet, Cluster, Error, Job, Result};
use draft::Draft;

/// How to rank the valid placements. Every strategy allows the same ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Loses the least usable capacity, and so fills degraded nodes before it breaks up whole ones.
    #[default]
    Packing,
    /// The scores and chips of Huawei's ascend-for-volcano. Topologies that release 6.0.0 had follow
    /// that release.
    Upstream,
}

impl Strategy {
    /// Every strategy.
    pub const ALL: &[Self] = &[Self::Packing, Self::Upstream];
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Packing => "packing",
            Self::Upstream => "upstream",
        })
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|strategy| strategy.to_string() == name)
            .ok_or_else(|| {
                Error::invalid(
                    "strategy",
                    format!(
                        "{name:?} is unknown; valid values: {}",
                        join(Self::ALL, ", ")
                    ),
                )
            })
    }
}

/// A strategy and its settings.
#[derive(Debug, Clone)]
pub struct Scheduler {
    strategy: Strategy,
    reserve_nodes: usize,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self::new(Strategy::default())
    }
}

impl Scheduler {
    /// The default of [`reserve_nodes`](Self::reserve_nodes), which is also Huawei's.
    pub const DEFAULT_RESERVE_NODES: usize = 2;

    /// A scheduler that follows `strategy`.
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            reserve_nodes: Self::DEFAULT_RESERVE_NODES,
        }
    }

    /// Sets how many nodes of each physical super-pod are kept free for repairs. A job with an
    /// `sp-block` takes these nodes only if it would not fit otherwise.
    #[must_use]
    pub fn reserve_nodes(self, reserve_nodes: usize) -> Self {
        Self {
            reserve_nodes,
            ..self
        }
    }

    /// The strategy.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// Returns a [`Fit`], which filters and scores nodes for the pod of `job` that has this rank.
    ///
    /// # Errors
    /// If the job has no such rank.
    pub fn fit<'a>(&self, job: &'a Job, rank: usize) -> Result<Fit<'a>> {
        let last = job.pods().len() - 1;
        if rank > last {
            return Err(Error::invalid(
                "rank",
                format!("{rank} is out of range; valid values: 0-{last}"),
            ));
        }
        Ok(Fit::new(self, job, job.pods()[rank]))
    }

    /// Places every pod of `job`, or none.
    ///
    /// # Errors
    /// [`Error::NoFit`], with each node's reason.
    pub fn place(&self, cluster: &Cluster, job: &Job) -> Result<Placement> {
        self.place_with(cluster, job, &Unconstrained)
    }

    /// Places every pod of `job`, or none, within the caller's own constraints.
    ///
    /// # Errors
    /// [`Error::NoFit`], with each node's reason.
    pub fn place_with(
        &self,
        cluster: &Cluster,
        job: &Job,
        constraints: &dyn Constraints,
    ) -> Result<Placement> {
        Draft::new(self, cluster, job, constraints).solve()
    }

    /// Places the pods of `job` that have no chips yet, all or none, around those that do. There is
    /// one seat per rank, and the result has every rank.
    ///
    /// # Errors
    /// [`Error::NoFit`], or another error if the seats do not match the job and the cluster.
    pub fn complete(
        &self,
        cluster: &Cluster,
        job: &Job,
        seats: &[Seat],
        constraints: &dyn Constraints,
    ) -> Result<Placement> {
        let mut draft = Draft::new(self, cluster, job, constraints);
        draft.seat(seats)?;
        draft.solve()
    }

    /// Repairs a placement after a fault. Every pod keeps its rank.
    ///
    /// A pod must move if its node is gone, offline or no longer allowed, or if one of its chips has
    /// failed or lost a network that the pod needs. Other pods move only if the affected pods do not
    /// fit otherwise. A block stays in its physical super-pod if there is room, and otherwise moves as
    /// a whole.
    ///
    /// The chips of `placement` count as the job's own, whether or not `cluster` marks them as busy.
    /// [`Placement::moved_from`] lists the pods that moved, and [`Cluster::reallocate`] commits the
    /// result.
    ///
    /// # Errors
    /// [`Error::NoFit`], or another error if the placement does not match the job.
    pub fn repair(
        &self,
        cluster: &Cluster,
        job: &Job,
        placement: &Placement,
        constraints: &dyn Constraints,
    ) -> Result<Placement> {
        repair::repair(self, cluster, job, placement, constraints)
    }

    /// Like [`place`](Self::place), but faster: returns node positions instead of names, and does not
    /// explain a refusal.
    pub(crate) fn try_place(&self, cluster: &Cluster, job: &Job) -> Option<Vec<(usize, ChipSet)>> {
        let mut draft = Draft::new(self, cluster, job, &Unconstrained);
        draft.fill().ok()?;
        draft.assignments.into_iter().collect()
    }
}
