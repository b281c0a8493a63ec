//! Chooses which domains of one level, such as super-pods, take the groups of a job.

use std::cmp::Reverse;

/// Chooses a domain for each of up to `blocks` groups. Each group needs `size` places. `left` has the
/// free places of each domain, and is updated.
///
/// The order is Huawei's for super-pods. First use up the domains that groups fill most exactly. Then
/// use part of the smallest domain that holds all remaining groups. Only then use the `reserve` places
/// of each domain. Unlike in Huawei's plugin, the last step continues until every group has a domain or
/// no room is left.
pub(super) fn spread(left: &mut [usize], size: usize, blocks: usize, reserve: usize) -> Vec<usize> {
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
