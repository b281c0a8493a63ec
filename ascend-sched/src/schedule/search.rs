//! The fallback for when the greedy pass, which gives each pod the best node, leaves some pods
//! unplaced.
//!
//! This is bin packing, so no method is both complete and always quick. Three steps run, the cheapest
//! first. Counting checks whether there could be room at all. Pods then displace one another, which
//! solves the case of pods of one size with different allowed nodes. Last, every arrangement is tried,
//! within a budget.

use std::collections::{BTreeMap, VecDeque};

use super::Fit;
use super::draft::{Budget, Draft, Stuck};
use crate::ChipSet;
use crate::topology::Shape;

/// Places the ranks in `left_over`, and may move any of `ranks` to do so. `ranks` is sorted by size,
/// the largest first.
pub(super) fn rearrange(
    draft: &mut Draft<'_>,
    ranks: &[usize],
    left_over: &[usize],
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
        .find(|&&rank| !displace(draft, rank, &everywhere))
    else {
        return Ok(());
    };
    // If no two pods can share a node, this is a matching problem, and `displace` has already searched
    // it.
    if 2 * draft.job.pods()[ranks[ranks.len() - 1]] > draft.job.topology().chips() {
        return Err(Stuck {
            rank,
            gave_up: draft.matching.is_spent(),
        });
    }
    let before = draft.take_all(ranks.iter().copied());
    let fit = draft.fit(rank);
    let fits_alone = everywhere
        .iter()
        .any(|&node| has_room(draft, &fit, rank, node));
    let mut budget = draft.search;
    let found = fits_alone && try_all(draft, ranks, &everywhere, &mut budget);
    draft.search = budget;
    if found {
        return Ok(());
    }
    draft.put_all(before);
    Err(Stuck {
        rank,
        gave_up: fits_alone && budget.is_spent(),
    })
}

/// Places `ranks` on `nodes`, moving any pod that the draft has put there. Changes nothing if it fails.
pub(super) fn repack(draft: &mut Draft<'_>, ranks: &[usize], nodes: &[usize]) -> bool {
    let sizes = draft.job.pods();
    let movable = nodes.iter().flat_map(|&node| draft.movable(node));
    let mut all: Vec<_> = movable.chain(ranks).copied().collect();
    all.sort_by_key(|&rank| (std::cmp::Reverse(sizes[rank]), rank));
    all.dedup();
    // If no two pods can share a node, `displace` has already tried everything.
    if all
        .iter()
        .all(|&rank| 2 * sizes[rank] > draft.job.topology().chips())
    {
        return false;
    }
    let before = draft.take_all(all.iter().copied());
    let mut budget = draft.search;
    let found = try_all(draft, &all, nodes, &mut budget);
    draft.search = budget;
    if !found {
        draft.put_all(before);
    }
    found
}

/// Checks by counting whether `ranks` could fit. Returns false if, for some pod size, there are too few
/// places for the pods of that size, or too few chips for those pods and all larger ones.
fn might_fit(draft: &Draft<'_>, ranks: &[usize]) -> bool {
    let mut free = draft.free.clone();
    ranks
        .iter()
        .filter_map(|&rank| draft.assignments[rank])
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
pub(super) fn displace(draft: &mut Draft<'_>, rank: usize, nodes: &[usize]) -> bool {
    // For each pod reached, the pod that wants its place.
    let mut wanted_by: BTreeMap<usize, usize> = BTreeMap::new();
    let mut queue = VecDeque::from([rank]);
    while let Some(mover) = queue
        .pop_front()
        .filter(|_| draft.matching.spend(nodes.len()))
    {
        let fit = draft.fit(mover);
        // A chain visits each node at most once, so that its moves cannot conflict.
        let chain: Vec<_> =
            std::iter::successors(Some(mover), |pod| wanted_by.get(pod).copied()).collect();
        let mut entered: Vec<_> = chain
            .iter()
            .filter_map(|&pod| Some(draft.assignments[pod]?.0))
            .collect();
        entered.sort_unstable();
        let others = nodes
            .iter()
            .copied()
            .filter(|node| entered.binary_search(node).is_err());

        if let Some(mut node) = others
            .clone()
            .find(|&node| has_room(draft, &fit, mover, node))
        {
            for pod in chain {
                let vacated = draft.take_back(pod);
                draft.put_best(&draft.fit(pod), pod, node);
                node = vacated.map_or(node, |(node, _)| node);
            }
            return true;
        }
        for node in others {
            let unseen = draft
                .movable(node)
                .iter()
                .copied()
                .filter(|pod| !wanted_by.contains_key(pod));
            for occupant in unseen
                .filter(|_| draft.allows(mover, node))
                .collect::<Vec<_>>()
            {
                let taken = draft.take_all([occupant]);
                if has_room(draft, &fit, mover, node) {
                    wanted_by.insert(occupant, mover);
                    queue.push_back(occupant);
                }
                draft.put_all(taken);
            }
        }
    }
    false
}

pub(super) fn has_room(draft: &Draft<'_>, fit: &Fit<'_>, rank: usize, node: usize) -> bool {
    fit.score_with(&draft.nodes[node], draft.free[node])
        .is_some()
        && draft.admits(rank, node)
}

/// Depth-first search over `nodes` and every chip set for each of `ranks`. Changes nothing if it fails.
fn try_all(draft: &mut Draft<'_>, ranks: &[usize], nodes: &[usize], budget: &mut Budget) -> bool {
    let cells = cells(draft);
    let mut untried = vec![options(draft, ranks[0], nodes, &cells, budget)];
    while let Some(depth) = untried.len().checked_sub(1) {
        draft.take_back(ranks[depth]);
        let Some((node, chips)) = untried[depth].pop().filter(|_| !budget.is_spent()) else {
            untried.pop();
            continue;
        };
        draft.put(ranks[depth], node, chips);
        match ranks.get(depth + 1) {
            Some(&next) => untried.push(options(draft, next, nodes, &cells, budget)),
            None => return true,
        }
    }
    false
}

/// Splits the topology's chips into *cells*: sets whose chips are interchangeable for every pod of the
/// job.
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
    nodes: &[usize],
    cells: &[ChipSet],
    budget: &mut Budget,
) -> Vec<(usize, ChipSet)> {
    let fit = draft.fit(rank);
    let request = fit.request();
    let mut found = Vec::new();
    budget.spend(nodes.len());
    for &position in nodes {
        let node = &draft.nodes[position];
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
