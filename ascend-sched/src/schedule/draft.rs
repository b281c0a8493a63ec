//! A partial placement: the cluster, plus the pods placed so far. A rank with no chips yet is *open*.

use std::collections::BTreeMap;

use super::{Constraints, Fit, NoFit, Placement, PodPlacement, Refusal, Scheduler, Seat, levels};
use crate::{ChipSet, Cluster, Error, Job, Node, Result};

pub(super) struct Draft<'a> {
    pub(super) scheduler: &'a Scheduler,
    pub(super) job: &'a Job,
    pub(super) nodes: &'a [Node],
    cluster: &'a Cluster,
    constraints: &'a dyn Constraints,
    /// By node: the free chips, without those of the pods in `assignments`.
    pub(super) free: Vec<ChipSet>,
    /// By rank: the node and chips.
    pub(super) assignments: Vec<Option<(usize, ChipSet)>>,
    /// By node: the ranks that this draft has placed there and may still move.
    movable: BTreeMap<usize, Vec<usize>>,
    /// By block: the super-pod that it must be in.
    pub(super) pinned_super_pods: BTreeMap<usize, u32>,
    /// The level that had no room, as a position in the job's levels, if counting has found such a
    /// level.
    pub(super) full_level: Option<usize>,
    /// The step budget for displacing pods, which takes polynomial time. It lets each pod try each node
    /// a few times.
    pub(super) matching: Budget,
    /// The step budget for trying every arrangement, which may take exponential time.
    pub(super) search: Budget,
}

/// Where planning stopped. The draft is left as it was at that point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stuck {
    pub(super) rank: usize,
    pub(super) gave_up: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn new(
        scheduler: &'a Scheduler,
        cluster: &'a Cluster,
        job: &'a Job,
        constraints: &'a dyn Constraints,
    ) -> Self {
        Self {
            scheduler,
            job,
            nodes: cluster.nodes(),
            cluster,
            constraints,
            free: cluster.nodes().iter().map(Node::free).collect(),
            assignments: vec![None; job.pods().len()],
            movable: BTreeMap::new(),
            pinned_super_pods: BTreeMap::new(),
            full_level: None,
            matching: Budget(
                Budget::SEARCH.0
                    + job
                        .pods()
                        .len()
                        .saturating_mul(cluster.nodes().len() * 8)
                        .min(100_000_000),
            ),
            search: Budget::SEARCH,
        }
    }

    /// Validates `seats`, and applies the held pods and pinned super-pods that they give.
    pub(super) fn seat(&mut self, seats: &[Seat]) -> Result<()> {
        let invalid = |problem| Err(Error::invalid("seats", problem));
        if seats.len() != self.assignments.len() {
            return invalid(format!(
                "there are {}, for {} pods",
                seats.len(),
                self.assignments.len()
            ));
        }
        let mut held: BTreeMap<usize, ChipSet> = BTreeMap::new();
        for (rank, seat) in seats.iter().enumerate() {
            let super_pod = match seat {
                Seat::Open => None,
                Seat::InSuperPod(id) => Some(*id),
                Seat::Held(pod) => {
                    let node = self
                        .cluster
                        .position(pod.node())
                        .ok_or_else(|| Error::UnknownNode(pod.node().into()))?;
                    let taken = held.entry(node).or_default();
                    if pod.rank() != rank || pod.chips().len() != self.job.pods()[rank] {
                        return invalid(format!("seat {rank} holds a pod of another rank or size"));
                    }
                    if !(*taken & pod.chips()).is_empty() {
                        return invalid(format!("rank {rank} shares chips with an earlier rank"));
                    }
                    *taken |= pod.chips();
                    self.hold(rank, node, pod.chips());
                    self.nodes[node].super_pod()
                }
            };
            if let (Some(id), Some(pods)) = (super_pod, self.job.block_pods())
                && let Some(other) = self
                    .pinned_super_pods
                    .insert(rank / pods, id)
                    .filter(|&other| other != id)
            {
                return invalid(format!(
                    "the block of rank {rank} is in both super-pod {other} and super-pod {id}"
                ));
            }
        }
        Ok(())
    }

    pub(super) fn fit(&self, rank: usize) -> Fit<'a> {
        Fit::new(self.scheduler, self.job, self.job.pods()[rank])
    }

    pub(super) fn open_ranks(&self) -> impl Iterator<Item = usize> {
        (0..self.assignments.len()).filter(|&rank| self.assignments[rank].is_none())
    }

    pub(super) fn movable(&self, node: usize) -> &[usize] {
        self.movable.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Whether the caller's constraints let the pod run on the node, ignoring the job's other pods.
    pub(super) fn allows(&self, rank: usize, node: usize) -> bool {
        self.constraints.allows(rank, node) && self.constraints.fit_together(&[rank], node)
    }

    /// Whether the caller's constraints let the pod join the pods that this draft has put on the node.
    pub(super) fn admits(&self, rank: usize, node: usize) -> bool {
        self.constraints.allows(rank, node)
            && match self.movable(node) {
                [] => self.constraints.fit_together(&[rank], node),
                movable => self
                    .constraints
                    .fit_together(&[movable, &[rank]].concat(), node),
            }
    }

    /// Places a pod without listing it in `movable`, so that no search moves it.
    pub(super) fn hold(&mut self, rank: usize, node: usize, chips: ChipSet) {
        self.free[node] -= chips;
        self.assignments[rank] = Some((node, chips));
    }

    pub(super) fn put(&mut self, rank: usize, node: usize, chips: ChipSet) {
        self.hold(rank, node, chips);
        self.movable.entry(node).or_default().push(rank);
    }

    /// Puts a pod on a node that has a score for it, on the chips that the strategy picks.
    pub(super) fn put_best(&mut self, fit: &Fit<'_>, rank: usize, node: usize) {
        let chips = fit
            .pick_with(&self.nodes[node], self.free[node])
            .expect("a node with a score has chips");
        self.put(rank, node, chips);
    }

    /// Undoes [`put`](Self::put), and returns the node and chips that the pod had.
    pub(super) fn take_back(&mut self, rank: usize) -> Option<(usize, ChipSet)> {
        let (node, chips) = self.assignments[rank].take()?;
        self.free[node] |= chips;
        self.movable
            .entry(node)
            .or_default()
            .retain(|&occupant| occupant != rank);
        Some((node, chips))
    }

    /// Takes back these pods, and returns what [`put_all`](Self::put_all) needs to undo that.
    pub(super) fn take_all(
        &mut self,
        ranks: impl IntoIterator<Item = usize>,
    ) -> Vec<(usize, (usize, ChipSet))> {
        ranks
            .into_iter()
            .filter_map(|rank| Some((rank, self.take_back(rank)?)))
            .collect()
    }

    pub(super) fn put_all(&mut self, pods: Vec<(usize, (usize, ChipSet))>) {
        pods.into_iter()
            .for_each(|(rank, (node, chips))| self.put(rank, node, chips));
    }

    /// Places every open rank.
    pub(super) fn fill(&mut self) -> Result<(), Stuck> {
        levels::fill(self)
    }

    pub(super) fn solve(mut self) -> Result<Placement> {
        match self.fill() {
            Ok(()) => Ok(self.placement()),
            Err(stuck) => Err(self.explain(stuck).into()),
        }
    }

    pub(super) fn placement(&self) -> Placement {
        let pods = self.assignments.iter().flatten().enumerate();
        let pods = pods.map(|(rank, &(node, chips))| {
            PodPlacement::new(rank, self.nodes[node].shared_name(), chips)
        });
        Placement {
            pods: pods.collect(),
        }
    }

    pub(super) fn explain(&self, Stuck { rank, gave_up }: Stuck) -> NoFit {
        let fit = self.fit(rank);
        let mut own = vec![ChipSet::EMPTY; self.nodes.len()];
        self.assignments
            .iter()
            .flatten()
            .for_each(|&(node, chips)| own[node] |= chips);
        let block = self.job.block_pods();
        let pinned = block.and_then(|pods| self.pinned_super_pods.get(&(rank / pods)));
        let levels = self.job.levels();
        let innermost = levels.iter().rposition(|level| level.is_required());
        let full_level = self.full_level.or(innermost).map(|index| &levels[index]);
        let refusals = self.nodes.iter().enumerate().map(|(position, node)| {
            let free = self.free[position];
            let without_job = free | (own[position] - node.unhealthy());
            if fit.score_with(node, without_job).is_none() {
                fit.refusal(node, without_job)
            } else if fit.score_with(node, free).is_none() {
                Refusal::TakenByJob
            } else if !self.constraints.allows(rank, position) {
                Refusal::NotAllowed
            } else if let Some(&wanted) = pinned.filter(|&&id| node.super_pod() != Some(id)) {
                Refusal::OtherSuperPod { wanted }
            } else if let Some(level) = full_level.filter(|_| self.admits(rank, position)) {
                Refusal::full_level(level)
            } else {
                Refusal::NoSharedCapacity
            }
        });
        NoFit::new(
            (
                self.assignments.iter().flatten().count(),
                self.assignments.len(),
            ),
            rank,
            refusals,
            gave_up,
        )
    }
}

/// A limit on the steps of a search, so that a search with no solution ends soon, and at the same point
/// on every machine.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget(usize);

impl Budget {
    pub(super) const SEARCH: Self = Self(2_000_000);

    /// Subtracts `steps`, and returns whether any budget is left.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.0 = self.0.saturating_sub(steps);
        !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0 == 0
    }
}
