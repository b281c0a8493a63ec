//! Repairs a placement after a fault, with the fewest moves that a limited search finds.
//!
//! A *unit* is something that could stay where it is: a block in its super-pod, or a pod on its chips.
//! Blocks are numbered first, then pods. Each attempt marks some units as *loose*, which lets them
//! move. The pods of a loose block may all move.

use super::draft::{Budget, Draft};
use super::{Constraints, Placement, Scheduler};
use crate::{ChipSet, Cluster, Job, Result};

pub(super) fn repair(
    scheduler: &Scheduler,
    cluster: &Cluster,
    job: &Job,
    old: &Placement,
    constraints: &dyn Constraints,
) -> Result<Placement> {
    old.check_against(job)?;
    let mut repair = Repair::new(scheduler, cluster, job, old, constraints);
    let units = repair.units();
    if let Some(placement) = repair.attempt(&vec![false; units]) {
        return Ok(placement);
    }
    let anew = repair.draft(&vec![true; units]).solve()?;

    let moves = |placement: &Placement| placement.moved_from(old).count();
    let mut best = repair.shrink(anew);
    // Try all sets of loose units, the smallest first, to find a repair with fewer moves.
    let mut chosen = vec![0];
    while chosen.len() < moves(&best)
        && chosen.len() <= units
        && repair.search.spend(repair.attempt_cost())
    {
        let mut loose = vec![false; units];
        chosen.iter().for_each(|&unit| loose[unit] = true);
        if let Some(placement) = repair
            .attempt(&loose)
            .filter(|placement| moves(placement) < moves(&best))
        {
            best = placement;
        }
        next_subset(&mut chosen, units);
    }
    Ok(best)
}

/// Advances `chosen` to the next subset of `0..count`. Smaller subsets come first.
fn next_subset(chosen: &mut Vec<usize>, count: usize) {
    let size = chosen.len();
    match (0..size).rfind(|&index| chosen[index] < count - size + index) {
        Some(index) => {
            let start = chosen[index] + 1;
            chosen.splice(index.., start..start + size - index);
        }
        None => *chosen = (0..=size).collect(),
    }
}

struct Repair<'a> {
    scheduler: &'a Scheduler,
    cluster: &'a Cluster,
    job: &'a Job,
    old: &'a Placement,
    constraints: &'a dyn Constraints,

    /// By rank: where the pod is, if it can stay there.
    can_stay: Vec<Option<(usize, ChipSet)>>,
    /// By block: the super-pod that it is in.
    super_pods: Vec<Option<u32>>,
    /// The step budget, which all attempts share.
    search: Budget,
}

impl<'a> Repair<'a> {
    fn new(
        scheduler: &'a Scheduler,
        cluster: &'a Cluster,
        job: &'a Job,
        old: &'a Placement,
        constraints: &'a dyn Constraints,
    ) -> Self {
        let draft = Draft::new(scheduler, cluster, job, constraints);
        let mut can_stay: Vec<_> = (old.pods().iter())
            .map(|pod| {
                let node = cluster.position(pod.node())?;
                let stays = draft
                    .fit(pod.rank())
                    .accepts(&cluster.nodes()[node], pod.chips());
                (stays && constraints.allows(pod.rank(), node)).then_some((node, pod.chips()))
            })
            .collect();
        let block_pods = job.block_pods().unwrap_or(1);
        let blocks = job.block_pods().map_or(0, |pods| job.pods().len() / pods);
        let super_pod = |node: usize| cluster.nodes()[node].super_pod();
        let super_pods = can_stay
            .chunks_mut(block_pods)
            .zip(old.pods().chunks(block_pods))
            .take(blocks)
            .map(|(can_stay, pods)| {
                let known = pods.iter().filter_map(|pod| cluster.position(pod.node()));
                let home = can_stay
                    .iter()
                    .flatten()
                    .map(|&(node, _)| node)
                    .chain(known)
                    .find_map(super_pod);
                can_stay.iter_mut().for_each(|assignment| {
                    *assignment = assignment.filter(|&(node, _)| super_pod(node) == home)
                });
                home
            });
        let super_pods = super_pods.collect();
        Self {
            scheduler,
            cluster,
            job,
            old,
            constraints,
            can_stay,
            super_pods,
            search: Budget::SEARCH,
        }
    }

    fn units(&self) -> usize {
        self.super_pods.len() + self.can_stay.len()
    }

    /// A draft in which the units that are not `loose` stay.
    fn draft(&self, loose: &[bool]) -> Draft<'a> {
        let mut draft = Draft::new(self.scheduler, self.cluster, self.job, self.constraints);
        for pod in self.old.pods() {
            if let Some(position) = self.cluster.position(pod.node()) {
                let node = &draft.nodes[position];
                draft.free[position] |= (pod.chips() & node.chips()) - node.unhealthy();
            }
        }
        let (loose_blocks, loose_pods) = loose.split_at(self.super_pods.len());
        for (rank, assignment) in self.can_stay.iter().enumerate() {
            let is_loose = loose_pods[rank]
                || self
                    .job
                    .block_pods()
                    .is_some_and(|pods| loose_blocks[rank / pods]);
            if let Some((node, chips)) = assignment.filter(|_| !is_loose) {
                draft.hold(rank, node, chips);
            }
        }
        let super_pods = self
            .super_pods
            .iter()
            .enumerate()
            .filter(|&(block, _)| !loose_blocks[block]);
        draft
            .pinned_super_pods
            .extend(super_pods.filter_map(|(block, &home)| Some((block, home?))));
        draft
    }

    fn attempt(&mut self, loose: &[bool]) -> Option<Placement> {
        let mut draft = self.draft(loose);
        draft.search = self.search;
        let filled = draft.fill();
        self.search = draft.search;
        filled.ok().map(|()| draft.placement())
    }

    fn attempt_cost(&self) -> usize {
        self.cluster.nodes().len() + 16 * self.job.pods().len()
    }

    /// Reduces the number of moves. Starts with all units loose, and keeps in place each range of units
    /// that can stay. A range that cannot stay is halved, so that a few units that must move are found
    /// among thousands in few attempts.
    fn shrink(&mut self, mut best: Placement) -> Placement {
        let mut budget = Budget::SEARCH;
        let mut loose = vec![true; self.units()];
        let mut pending = vec![(0, loose.len())];
        while let Some((start, end)) = pending
            .pop()
            .filter(|_| budget.spend(self.attempt_cost() / 64))
        {
            loose[start..end].fill(false);
            if let Some(placement) = self.attempt(&loose) {
                best = placement;
                continue;
            }
            loose[start..end].fill(true);
            if end - start > 1 {
                let middle = start.midpoint(end);
                pending.extend([(middle, end), (start, middle)]);
            }
        }
        best
    }
}
