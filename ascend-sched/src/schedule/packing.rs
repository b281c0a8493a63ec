//! The `packing` strategy: lose the least usable capacity.
//!
//! Free chips are worth the pods that they could still take, and room for a large pod is worth more
//! than any room for smaller ones, since large pods are the ones that wait. So chip sets rank by:
//!
//! 1. the largest pod size for which the node loses a place, leaving out sizes that take part of
//!    every group: keeping room for a rare 14 must not break up a whole group of 8;
//! 2. the places lost over all sizes, each weighted by its size;
//! 3. the node's healthy chips, fewest first: a degraded node never becomes whole by draining;
//! 4. its free chips, fewest first.
//!
//! Places are counted for one-pod and for multi-pod jobs, so a chip without network is worth less.
//! Within a node, the fuller group goes first where one-pod jobs lose the same.

use super::fit::Request;
use crate::topology::{Shape, unmirrored};
use crate::{ChipSet, Topology};

/// What each healthy chip of the node adds to its score.
pub(super) fn health_weight(topology: &Topology) -> i64 {
    -radix(topology)
}

/// More than any count of one node's chips.
fn radix(topology: &Topology) -> i64 {
    i64::from(topology.chips()) + 1
}

/// The score, apart from the node's health, and the chips.
pub(super) fn judge(
    request: Request<'_>,
    free: ChipSet,
    no_network: ChipSet,
) -> Option<(i64, ChipSet)> {
    let Request {
        topology, groups, ..
    } = request;
    let usable = request.usable(free, no_network);
    // The largest size lost and the total, for jobs of this many pods that may use `chips`.
    let loss = |pods: usize, chips: ChipSet, taken: ChipSet| {
        let sizes = (1..=chips.len()).filter_map(|size| Some((size, topology.shape(size, pods)?)));
        sizes.fold((0, 0), |(largest, total), (size, shape)| {
            let lost =
                shape.capacity(groups, chips, size) - shape.capacity(groups, chips - taken, size);
            let counts = lost > 0 && !matches!(shape, Shape::Balanced | Shape::Mirrored);
            (if counts { size } else { largest }, total + lost * size)
        })
    };
    let cost = |taken: ChipSet| {
        let (single, multi) = (loss(1, free, taken), loss(2, free - no_network, taken));
        let touched = groups.iter().filter(|&&group| !(group & taken).is_empty());
        let slack: u32 = touched.map(|&group| (group & free).len()).sum();
        (single.0.max(multi.0), single.1, slack, multi.1)
    };

    let spare = if topology.uses(Shape::Mirrored) {
        unmirrored(groups, free)
    } else {
        ChipSet::EMPTY
    };
    let cheap = usable & no_network;
    let preferences = std::iter::once(spare).chain((!cheap.is_empty()).then_some(cheap));
    let candidates = preferences.flat_map(|first| request.candidates(usable, first));
    let ((largest, single, _, multi), chips) = candidates
        .map(|chips| (cost(chips), chips))
        .min_by_key(|&(cost, _)| cost)?;

    let radix = radix(topology);
    let loss = i64::from(largest) * 2 * radix * radix + i64::from(single + multi);
    Some((-loss * radix * radix - i64::from(free.len()), chips))
}
