//! Jobs with an `sp-block`: each block of consecutive ranks goes into one physical super-pod.
//!
//! Every pod takes a node to itself, so counting nodes tells which super-pods to use. Only the
//! caller's constraints can spoil that plan, and then other super-pods are tried.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::draft::{Budget, Draft, Stuck};
use super::search;

/// The nodes of one physical super-pod that some open rank could take.
struct SuperPod {
    id: u32,
    nodes: Vec<usize>,
    /// How many of them no block has taken.
    left: usize,
}

struct Block {
    open: Vec<usize>,
    /// A position in the list of super-pods.
    preferred: usize,
    is_tied: bool,
}

pub(super) fn fill(draft: &mut Draft<'_>, block_pods: usize) -> Result<(), Stuck> {
    let open: Vec<_> = draft.open_ranks().collect();
    if open.is_empty() {
        return Ok(());
    }
    let mut super_pods = super_pods(draft, &open);
    let mut left: Vec<_> = super_pods.iter().map(|super_pod| super_pod.left).collect();

    let mut blocks = Vec::new();
    let mut loose = Vec::new();
    let mut no_room = None;
    for open in open.chunk_by(|a, b| a / block_pods == b / block_pods) {
        let Some(id) = draft.ties.get(&(open[0] / block_pods)) else {
            loose.push(open);
            continue;
        };
        match super_pods.binary_search_by_key(id, |super_pod| super_pod.id) {
            Ok(preferred) if left[preferred] >= open.len() => {
                left[preferred] -= open.len();
                blocks.push(Block {
                    open: open.to_vec(),
                    preferred,
                    is_tied: true,
                });
            }
            _ => no_room = no_room.or(Some(open[0])),
        }
    }
    let mut plan = spread(
        &mut left,
        block_pods,
        loose.len(),
        draft.scheduler.reserve_nodes,
    );
    // Neighbouring blocks then share a super-pod where they can.
    plan.sort_unstable();
    no_room = no_room.or(loose.get(plan.len()).map(|open| open[0]));
    blocks.extend(loose.iter().zip(plan).map(|(open, preferred)| Block {
        open: open.to_vec(),
        preferred,
        is_tied: false,
    }));

    if let Some(rank) = no_room {
        // Place what does fit, so that the refusal can say how far the job got.
        for block in &blocks {
            enter(draft, block, &mut super_pods[block.preferred]);
        }
        return Err(Stuck {
            rank,
            gave_up: false,
        });
    }
    assign(draft, &blocks, &mut super_pods)
}

fn super_pods(draft: &Draft<'_>, open: &[usize]) -> Vec<SuperPod> {
    let fit = draft.fit(open[0]);
    let scored = draft
        .nodes
        .iter()
        .enumerate()
        .filter_map(|(position, node)| {
            let score = fit.score_with(node, draft.free[position])?;
            open.iter()
                .any(|&rank| draft.allows(rank, position))
                .then_some((score, node.super_pod()?, position))
        });
    let mut scored: Vec<_> = scored.collect();
    if draft.job.pods().len() == 1 {
        // A lone pod may take part of a node, so which node matters more than which super-pod.
        scored.retain(|(_, id, _)| draft.ties.get(&0).is_none_or(|tie| tie == id));
        let best = scored.iter().map(|&(score, ..)| score).max();
        scored.retain(|&(score, ..)| Some(score) == best);
    }
    let mut by_id: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    scored
        .into_iter()
        .for_each(|(_, id, position)| by_id.entry(id).or_default().push(position));
    by_id
        .into_iter()
        .map(|(id, nodes)| SuperPod {
            id,
            left: nodes.len(),
            nodes,
        })
        .collect()
}

/// A super-pod for each of up to `blocks` blocks of `size` nodes, given the nodes `left` in each.
///
/// The order is Huawei's: use up the super-pods that blocks fill most exactly, then cut into the
/// smallest that holds all the rest, and only then take reserve nodes. Unlike theirs, the last
/// step goes on until every block has a place.
fn spread(left: &mut [usize], size: usize, blocks: usize, reserve: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..left.len())
        .filter(|&index| left[index] >= size)
        .collect();
    let class: Vec<_> = left
        .iter()
        .map(|&nodes| {
            nodes
                .checked_sub(reserve)
                .map_or((nodes % size, 0), |spare| (spare % size, spare / size))
        })
        .collect();
    let mut plan = Vec::with_capacity(blocks);
    let take = |plan: &mut Vec<usize>, left: &mut [usize], index: usize, count: usize| {
        let count = count.min(blocks - plan.len());
        plan.extend(std::iter::repeat_n(index, count));
        left[index] -= count * size;
    };

    order.sort_by_key(|&index| class[index]);
    for alike in order.chunk_by(|&a, &b| class[a] == class[b]) {
        let (_, spare_blocks) = class[alike[0]];
        if spare_blocks <= blocks - plan.len() {
            alike
                .iter()
                .for_each(|&index| take(&mut plan, left, index, spare_blocks));
        }
    }
    order.sort_by_key(|&index| (class[index].1, class[index].0));
    for &index in &order {
        take(
            &mut plan,
            left,
            index,
            left[index].saturating_sub(reserve) / size,
        );
    }
    order.sort_by_key(|&index| {
        (
            Reverse(class[index].0),
            class[index].1,
            Reverse(left[index]),
        )
    });
    while plan.len() < blocks && !order.is_empty() {
        order.retain(|&index| left[index] >= size);
        order
            .iter()
            .for_each(|&index| take(&mut plan, left, index, 1));
    }
    plan
}

/// Gives each block a super-pod: the preferred ones if the constraints let it, or else any.
fn assign(
    draft: &mut Draft<'_>,
    blocks: &[Block],
    super_pods: &mut [SuperPod],
) -> Result<(), Stuck> {
    let Err(stuck) = descend(draft, blocks, super_pods, &mut { Budget::NONE }) else {
        return Ok(());
    };
    let open = || blocks.iter().flat_map(|block| block.open.iter().copied());
    let clear = |draft: &mut Draft<'_>, super_pods: &mut [SuperPod]| {
        super_pods
            .iter_mut()
            .for_each(|super_pod| super_pod.left = super_pod.nodes.len());
        draft.take_all(open())
    };
    let before = clear(draft, super_pods);
    let mut budget = draft.search;
    let fits_alone = descend(draft, &blocks[stuck..=stuck], super_pods, &mut budget).is_ok();
    clear(draft, super_pods);
    let found = fits_alone && descend(draft, blocks, super_pods, &mut budget).is_ok();
    draft.search = budget;
    if found {
        return Ok(());
    }
    clear(draft, super_pods);
    draft.put_all(before);
    let ranks = &blocks[stuck].open;
    let nowhere = |&&rank: &&usize| !(0..draft.nodes.len()).any(|node| draft.allows(rank, node));
    let rank = *ranks.iter().find(nowhere).unwrap_or(&ranks[0]);
    Err(Stuck {
        rank,
        gave_up: draft.matching.is_spent() || (fits_alone && budget.is_spent()),
    })
}

/// Depth-first search that backs up only while `budget` lasts. Fails with the block that it stopped at.
fn descend(
    draft: &mut Draft<'_>,
    blocks: &[Block],
    super_pods: &mut [SuperPod],
    budget: &mut Budget,
) -> Result<(), usize> {
    let count = super_pods.len();
    let choice = |block: &Block, attempt: usize| (block.preferred + attempt) % count;
    // For each block that is placed, the attempt that placed it.
    let mut attempts = Vec::new();
    let mut first_attempt = 0;
    while let Some(block) = blocks.get(attempts.len()) {
        let mut untried = first_attempt..if block.is_tied { 1 } else { count };
        if let Some(attempt) =
            untried.find(|&attempt| enter(draft, block, &mut super_pods[choice(block, attempt)]))
        {
            attempts.push(attempt);
            first_attempt = 0;
            continue;
        }
        let stuck = attempts.len();
        let attempt = attempts
            .pop()
            .filter(|_| budget.spend(count + 16 * block.open.len()))
            .ok_or(stuck)?;
        let previous = &blocks[stuck - 1];
        draft.take_all(previous.open.iter().copied());
        super_pods[choice(previous, attempt)].left += previous.open.len();
        first_attempt = attempt + 1;
    }
    Ok(())
}

/// Gives each open rank of the block a node of the super-pod, or none of them.
fn enter(draft: &mut Draft<'_>, block: &Block, super_pod: &mut SuperPod) -> bool {
    if super_pod.left < block.open.len() {
        return false;
    }
    let fit = draft.fit(block.open[0]);
    // Nodes are taken from the front, so the next free one is nearly always here.
    let first = super_pod.nodes.len() - super_pod.left;
    for (next, &rank) in (first..).zip(&block.open) {
        let (early, late) = super_pod.nodes.split_at(next);
        match late
            .iter()
            .chain(early)
            .find(|&&node| search::has_room(draft, &fit, rank, node))
        {
            Some(&node) => draft.put_best(&fit, rank, node),
            None if search::displace(draft, rank, &super_pod.nodes) => {}
            None => {
                draft.take_all(block.open.iter().copied());
                return false;
            }
        }
    }
    super_pod.left -= block.open.len();
    true
}
