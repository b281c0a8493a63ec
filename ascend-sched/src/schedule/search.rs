//! What to do when taking the best node for each pod leaves some pods over.
//!
//! This is bin packing, so no method is both complete and always quick. In order of cost: count
//! whether there could be room at all; let pods displace one another, which settles pods of one
//! size whose allowed nodes differ; try every arrangement, within a budget.

use std::collections::{BTreeMap, VecDeque};

use super::Fit;
use super::draft::{Budget, Draft, Stuck};
use crate::ChipSet;
use crate::topology::Shape;

/// Places `left_over`, moving any of `ranks`, which are sorted by falling size.
pub(super) fn rearrange(
    draft: &mut Draft<'_>,
    ranks: &[usize],
    left_over: &[usize],
    budget: &mut Budget,
) -> Result<(), Stuck> {
    if !might_fit(draft, ranks) {
        return Err(Stuck {
            rank: left_over[0],
            gave_up: false,
        });
    }
    let everywhere: Vec<_> = (0..draft.nodes.len()).collect();
    let Some(&rank) = left_over
        .iter()
        .find(|&&rank| !displace(draft, rank, &everywhere, budget))
    else {
        return Ok(());
    };
    // Where no two pods can share a node this is a matching, and displacing has proved it impossible.
    let shares_nodes = 2 * draft.job.pods()[ranks[ranks.len() - 1]] <= draft.job.topology().chips();
    if shares_nodes && everywhere.iter().any(|&node| draft.allows(rank, node)) {
        let before: Vec<_> = ranks
            .iter()
            .filter_map(|&rank| Some((rank, draft.take_back(rank)?)))
            .collect();
        if try_all(draft, ranks, budget) {
            return Ok(());
        }
        before
            .into_iter()
            .for_each(|(rank, (node, chips))| draft.put(rank, node, chips));
    }
    Err(Stuck {
        rank,
        gave_up: budget.is_spent(),
    })
}

/// False if, for some size, there are too few places for the pods of that size, or too few chips
/// for those and all larger ones.
fn might_fit(draft: &Draft<'_>, ranks: &[usize]) -> bool {
    let mut free = draft.free.clone();
    ranks
        .iter()
        .filter_map(|&rank| draft.spots[rank])
        .for_each(|(node, chips)| free[node] |= chips);
    let sizes = draft.job.pods();
    let (mut pods_so_far, mut chips_so_far) = (0, 0);
    ranks.chunk_by(|&a, &b| sizes[a] == sizes[b]).all(|alike| {
        let fit = draft.fit(alike[0]);
        let size = fit.request().size;
        pods_so_far += alike.len();
        chips_so_far += alike.len() * size as usize;
        let (mut places, mut slots, mut chips) = (0, 0, 0);
        for (position, (node, &free)) in draft.nodes.iter().zip(&free).enumerate() {
            let usable = fit.usable(node, free);
            if usable.len() >= size
                && ranks[..pods_so_far]
                    .iter()
                    .any(|&rank| draft.allows(rank, position))
            {
                places += fit.request().capacity(usable) as usize;
                slots += (usable.len() / size) as usize;
                chips += usable.len() as usize;
            }
        }
        places >= alike.len() && slots >= pods_so_far && chips >= chips_so_far
    })
}

/// Places `rank` on one of `nodes` by the shortest chain of pods that each take the next one's
/// place: an augmenting path. Changes nothing if there is none.
pub(super) fn displace(
    draft: &mut Draft<'_>,
    rank: usize,
    nodes: &[usize],
    budget: &mut Budget,
) -> bool {
    // For each pod reached: who wants its place, and on which chips.
    let mut wanted_by: BTreeMap<usize, (usize, ChipSet)> = BTreeMap::new();
    let mut queue = VecDeque::from([rank]);
    while let Some(mover) = queue.pop_front() {
        if !budget.spend(nodes.len()) {
            return false;
        }
        let fit = draft.fit(mover);
        // A chain enters each node once, so that its steps cannot get in each other's way.
        let chain: Vec<_> =
            std::iter::successors(Some(mover), |pod| Some(wanted_by.get(pod)?.0)).collect();
        let mut entered: Vec<_> = chain
            .iter()
            .filter_map(|&pod| Some(draft.spots[pod]?.0))
            .collect();
        entered.sort_unstable();
        for &node in nodes {
            if entered.binary_search(&node).is_ok() || !draft.allows(mover, node) {
                continue;
            }
            if let Some(chips) = chips_on(draft, &fit, mover, node) {
                let mut next = (node, chips);
                for pod in chain {
                    let vacated = draft.take_back(pod);
                    draft.put(pod, next.0, next.1);
                    if let (Some((node, _)), Some(&(_, chips))) = (vacated, wanted_by.get(&pod)) {
                        next = (node, chips);
                    }
                }
                return true;
            }
            let guests: Vec<_> = draft
                .guests(node)
                .iter()
                .copied()
                .filter(|pod| !wanted_by.contains_key(pod))
                .collect();
            for guest in guests {
                let Some((_, held)) = draft.take_back(guest) else {
                    continue;
                };
                if let Some(chips) = chips_on(draft, &fit, mover, node) {
                    wanted_by.insert(guest, (mover, chips));
                    queue.push_back(guest);
                }
                draft.put(guest, node, held);
            }
        }
    }
    false
}

fn chips_on(draft: &Draft<'_>, fit: &Fit<'_>, rank: usize, node: usize) -> Option<ChipSet> {
    fit.pick_with(&draft.nodes[node], draft.free[node])
        .filter(|_| draft.admits(rank, node))
}

/// Depth-first search over every node and chip set for each of `ranks`. Changes nothing if it fails.
fn try_all(draft: &mut Draft<'_>, ranks: &[usize], budget: &mut Budget) -> bool {
    let cells = cells(draft);
    let mut untried = vec![options(draft, ranks[0], &cells, budget)];
    while let Some(depth) = untried.len().checked_sub(1) {
        draft.take_back(ranks[depth]);
        let Some((node, chips)) = untried[depth].pop().filter(|_| !budget.is_spent()) else {
            untried.pop();
            continue;
        };
        draft.put(ranks[depth], node, chips);
        match ranks.get(depth + 1) {
            Some(&next) => untried.push(options(draft, next, &cells, budget)),
            None => return true,
        }
    }
    false
}

/// Sets of chips within which it makes no difference to any pod which ones are taken.
fn cells(draft: &Draft<'_>) -> Vec<ChipSet> {
    let (topology, pods) = (draft.job.topology(), draft.job.pods());
    if pods
        .iter()
        .any(|&size| topology.shape(size, pods.len()) == Some(Shape::Mirrored))
    {
        return (0..topology.chips())
            .map(|id| ChipSet::from_bits(1 << id))
            .collect();
    }
    topology.layout().to_vec()
}

/// Every distinct way to place the pod, the most promising last.
fn options(
    draft: &Draft<'_>,
    rank: usize,
    cells: &[ChipSet],
    budget: &mut Budget,
) -> Vec<(usize, ChipSet)> {
    let fit = draft.fit(rank);
    let request = fit.request();
    let mut found = Vec::new();
    budget.spend(draft.nodes.len());
    for (position, node) in draft.nodes.iter().enumerate() {
        let Some(score) = fit
            .score_with(node, draft.free[position])
            .filter(|_| draft.admits(rank, position))
        else {
            continue;
        };
        let mut partial = vec![(
            ChipSet::EMPTY,
            fit.usable(node, draft.free[position]),
            cells,
        )];
        while let Some((chips, rest, cells)) = partial.pop().filter(|_| budget.spend(1)) {
            let missing = request.size - chips.len();
            if missing == 0 && request.shape.admits(request.groups, chips) {
                found.push((
                    score,
                    std::cmp::Reverse(position),
                    chips.shifted_up(node.base()),
                ));
            } else if let Some((&cell, later)) = cells.split_first().filter(|_| missing > 0) {
                let counts =
                    missing.saturating_sub((rest - cell).len())..=missing.min((rest & cell).len());
                partial.extend(
                    counts.map(|count| (chips | (rest & cell).lowest(count), rest - cell, later)),
                );
            }
        }
    }
    found.sort_unstable();
    found
        .into_iter()
        .map(|(_, position, chips)| (position.0, chips))
        .collect()
}
