//! Exact selection along one axis, without sorting.
//!
//! A *lane* is the `len` elements that give one result. Elements become integer keys ([`key`]) as
//! they are read ([`source`]), so everything after that exists once per key width, not once per
//! element type. The lane's length chooses the strategy: [`short`], [`medium`] or [`long`]. Each
//! finds the key at the rank and which of its ties is meant, and only then looks for the index.

mod buffer;
mod counting;
mod isa;
mod key;
mod long;
mod medium;
mod narrow;
mod radix;
mod short;
mod sieve;
mod source;
#[cfg(test)]
mod tests;
mod transpose;

use rayon::prelude::*;

pub(crate) use counting::counting_sort;
pub(crate) use isa::{Isa, prefetch};
use key::Key;
pub(crate) use key::Sortable;
use source::{Shape, Source};
pub(crate) use transpose::transpose;

/// Keys in the widest vector, and so the number of lanes that are read together.
const WIDTH: usize = 16;

/// Elements in one parallel task: enough to pay for it, and few enough to stay in cache.
const TASK: usize = 1 << 16;

/// Finds the element that a stable ascending sort of each lane would put at `rank`.
///
/// `input` is contiguous `[outer, len, inner]`, `rank` counts from 0 and is below `len`, and the
/// outputs are contiguous `[outer, inner]`. NaNs rank last and tie, as do the two zeros.
pub(crate) fn kth<T: Sortable>(
    input: &[T],
    outer: usize,
    len: usize,
    inner: usize,
    rank: usize,
    values: &mut [T],
    indices: &mut [i64],
) {
    let shape = Shape { outer, len, inner };
    assert!(rank < len && input.len() == shape.lanes() * len);
    assert!(values.len() == shape.lanes() && indices.len() == shape.lanes());
    if shape.lanes() > 0 {
        let source = Source::new(&input, shape, Isa::best());
        let values = bytemuck::cast_slice_mut(values);
        Strategy::for_shape::<T::Key>(shape).run(&source, rank, values, indices);
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Strategy {
    Short,
    Medium,
    Long,
}

impl Strategy {
    fn for_shape<K: Key>(shape: Shape) -> Self {
        if shape.len <= short::max_len::<K>() && shape.lanes() >= WIDTH {
            Self::Short
        } else if shape.len <= medium::MAX_LEN {
            Self::Medium
        } else {
            Self::Long
        }
    }

    fn run<K: Key>(self, source: &Source<K>, rank: usize, values: &mut [u8], indices: &mut [i64]) {
        let Shape { len, inner, .. } = source.shape;
        let together = match self {
            Self::Short => short::lanes_together(source.shape),
            Self::Medium => medium::lanes_together(source.shape),
            Self::Long => inner.min(WIDTH),
        };
        let network = match self {
            Self::Short => short::network(len, rank),
            Self::Medium | Self::Long => Vec::new(),
        };
        let lanes = TASK.div_ceil(len).next_multiple_of(together);
        let value_bytes = values.len() / indices.len();
        indices
            .par_chunks_mut(lanes)
            .zip(values.par_chunks_mut(lanes * value_bytes))
            .enumerate()
            .for_each_init(Default::default, |scratch, (task, (indices, values))| {
                let first = task * lanes;
                match self {
                    Self::Short => short::select(source, &network, rank, first, indices, scratch),
                    Self::Medium => medium::select(source, rank, first, indices, scratch),
                    Self::Long => long::select(source, rank, first, indices, scratch),
                }
                source.copy_values(first, indices, values);
            });
    }
}
