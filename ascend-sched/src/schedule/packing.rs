//! The `packing` strategy: lose the least usable capacity.
//!
//! The value of free chips is the pods that they could still take. Room for a large pod is worth more
//! than any room for smaller pods, since large pods are the ones that wait. A *place* is room for one
//! pod of a given size. Chip sets are ranked by:
//!
//! 1. the largest pod size for which the node loses a place, leaving out sizes that take part of
//!    every group: keeping room for a rare 14 must not break up a whole group of 8;
//! 2. the places lost over all sizes, each weighted by its size;
//! 3. the node's healthy chips with a network, fewest first: draining never makes a degraded node whole;
//! 4. its free chips, fewest first.
//!
//! If two sets on one node lose the same, the set in the fuller group wins. Next, the set with more
//! chips without network wins, since no multi-pod job could use those chips.

use std::cmp::Reverse;

use super::fit::Request;
use crate::topology::{Shape, from_fullest_groups, unmirrored};
use crate::{ChipSet, Topology};

/// What each healthy chip with a network adds to its node's score.
pub(super) fn health_weight(topology: &Topology) -> i64 {
    -radix(topology)
}

/// A number greater than any count of one node's chips. It is the base for packing the criteria into
/// one score.
fn radix(topology: &Topology) -> i64 {
    i64::from(topology.chips()) + 1
}

/// Returns the node's score without its health term, and the chosen chips. `no_network` affects only
/// the choice of chips.
pub(super) fn evaluate(
    request: Request<'_>,
    usable: ChipSet,
    no_network: ChipSet,
) -> Option<(i64, ChipSet)> {
    let Request {
        topology, groups, ..
    } = request;
    // The largest size that loses a place, and the weighted places lost.
    let loss = |taken: ChipSet| {
        let sizes = (1..=usable.len())
            .filter_map(|size| Some((size, topology.shape(size, 1).or(topology.shape(size, 2))?)));
        sizes.fold((0, 0), |(largest, total), (size, shape)| {
            let lost =
                shape.capacity(groups, usable, size) - shape.capacity(groups, usable - taken, size);
            let counts = lost > 0 && !matches!(shape, Shape::Balanced | Shape::Mirrored);
            (if counts { size } else { largest }, total + lost * size)
        })
    };
    let cost = |taken: ChipSet| {
        let touched = groups.iter().filter(|&&group| !(group & taken).is_empty());
        let room: u32 = touched.map(|&group| (group & usable).len()).sum();
        (loss(taken), room, Reverse((taken & no_network).len()))
    };

    let spare = if topology.uses(Shape::Mirrored) {
        unmirrored(groups, usable)
    } else {
        ChipSet::EMPTY
    };
    let cheap = usable & no_network;
    let preferences = std::iter::once(spare).chain((!cheap.is_empty()).then_some(cheap));
    // A pod of this size may take any chips, so it can use up the chips left over in partly used
    // groups.
    let remnants = (request.shape == Shape::Any && groups.len() > 1 && usable.len() > request.size)
        .then(|| from_fullest_groups(groups, usable, request.size));
    let candidates = preferences
        .flat_map(|first| request.candidates(usable, first))
        .chain(remnants);
    let (((largest, total), ..), chips) = candidates
        .map(|chips| (cost(chips), chips))
        .min_by_key(|&(cost, _)| cost)?;

    let radix = radix(topology);
    let loss = i64::from(largest) * radix * radix + i64::from(total);
    Some((-loss * radix * radix - i64::from(usable.len()), chips))
}
