//! Lanes that fit in cache: make all the keys of one, narrow them, and look for the winner.

use super::WIDTH;
use super::buffer::Scratch;
use super::key::Key;
use super::narrow::narrow;
use super::source::{Shape, Source};

pub(super) const MAX_LEN: usize = 1 << 15;

/// Keys that strided lanes may take together. Wider groups read memory in longer runs.
const GROUP_KEYS: usize = 1 << 17;

pub(super) fn lanes_together(shape: Shape) -> usize {
    let vectors = (GROUP_KEYS / WIDTH / shape.len).clamp(1, 4);
    shape.inner.min(vectors * WIDTH)
}

/// Finds the indices for the lanes from `first` on.
pub(super) fn select<K: Key>(
    source: &Source<K>,
    rank: usize,
    first: usize,
    indices: &mut [i64],
    Scratch {
        keys,
        staging,
        work,
    }: &mut Scratch<K>,
) {
    let Source { shape, isa, .. } = *source;
    for (lane, indices) in shape.groups(first, lanes_together(shape), indices) {
        let lanes = source.read_lanes(lane, indices.len(), 0..shape.len, keys, staging);
        for (keys, index) in lanes.zip(indices) {
            let position = narrow(isa, keys, rank, work).find(isa, keys);
            *index = position.expect("the target is one of the keys") as i64;
        }
    }
}
