//! The `packing` strategy: lose the least usable capacity.

use super::fit::Request;
use crate::{ChipSet, Node};

/// The score and chips of a pod that may choose from `usable`, a part of `free`.
pub(super) fn judge(
    request: Request<'_>,
    node: &Node,
    free: ChipSet,
    usable: ChipSet,
) -> Option<(i64, ChipSet)> {
    let topology = node.topology();
    let worth = |free: ChipSet| -> i64 {
        let by_size = topology
            .sizes(1)
            .filter_map(|size| Some((size, topology.shape(size, 1)?)));
        by_size
            .map(|(size, shape)| i64::from(size * shape.capacity(request.groups, free, size)))
            .sum()
    };
    let chips = request
        .candidates(usable)
        .min_by_key(|&chips| -worth(free - chips))?;
    let loss = worth(free) - worth(free - chips);
    Some((
        -(loss << 16)
            - (i64::from((node.chips() - node.unhealthy()).len()) << 8)
            - i64::from(free.len()),
        chips,
    ))
}
