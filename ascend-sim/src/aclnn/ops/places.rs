//! Turns tensors of indices into offsets, for the operators that read or write by index.
//!
//! Every index is checked before any element is moved.

use std::ops::Range;

use super::index::checked;
use super::prelude::*;
use crate::aclnn::tensor::contiguous_strides;

/// Whether an operator counts a negative index from the end, or has no meaning for one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Negative {
    FromTheEnd,
    Outside,
}

/// The place that each element of `index` names, on an axis of length `len`.
pub(super) fn places_in(index: &View, len: usize, negative: Negative) -> Result<Vec<usize>> {
    let (mut places, given) = (zeroed(index.count()), index.load::<i64>());
    for (at, (place, index)) in places.iter_mut().zip(given.iter()).enumerate() {
        *place = checked(at, *index, len, negative == Negative::FromTheEnd)?;
    }
    Ok(places)
}

/// The row-major number of each element that is not zero.
pub(super) fn true_places(mask: &View) -> Vec<usize> {
    let values = mask.load::<f64>();
    let found = || (0..values.len()).filter(|at| values[*at] != 0.0);
    let mut places = zeroed(found().count());
    for (place, at) in places.iter_mut().zip(found()) {
        *place = at;
    }
    places
}

/// Writes the coordinates of elements of a tensor of shape `dims`, a row for each.
pub(super) fn store_coordinates(places: &[usize], dims: &[usize], out: &View) -> Result {
    let (steps, rank) = (contiguous_strides(dims), dims.len());
    generate(out, &|first, values: &mut [i64]| {
        for (at, value) in (first..).zip(values) {
            *value = (places[at / rank] / steps[at % rank] % dims[at % rank]) as i64;
        }
    })
}

/// Fills each element of `out` with the one of `source` that `place` gives. Both count in row-major
/// order.
pub(super) fn take_flat(
    source: &View,
    out: &View,
    place: &(dyn Fn(usize) -> usize + Sync),
) -> Result {
    let walk = Walk::new(&source.dims, &source.strides);
    take(source, 0, out, &|first, offsets, _| {
        for (at, offset) in (first..).zip(offsets) {
            *offset = walk.offset(place(at));
        }
        Ok(())
    })
}

/// The reverse of [`take_flat`]: each of `values` goes to its place in `out`.
pub(super) fn put_flat(out: &View, values: &View, how: Update, places: &[usize]) {
    let walk = Walk::new(&out.dims, &out.strides);
    put(out, values, how, &|first, offsets| {
        for (offset, place) in offsets.iter_mut().zip(&places[first..]) {
            *offset = walk.offset(*place);
        }
    });
}

/// The shape of `tensor[indices]` by NumPy's rules, and where the indices' own axes are in it. Each
/// index is given by its axis and its shape, in the order of the axes.
pub(super) fn selected_shape(
    tensor: &Tensor,
    indices: &[(usize, &[usize])],
) -> Result<(Dims, Range<usize>)> {
    let mut block = Dims::new();
    for (axis, dims) in indices {
        ensure!(
            *axis < tensor.dims.len().max(1),
            "there are too many indices for shape {:?}",
            tensor.dims
        );
        block = broadcast(&block, dims)?;
    }
    let are_adjacent = indices.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0);
    let first = indices.first().filter(|_| are_adjacent);
    let start = first.map_or(0, |(axis, _)| *axis);
    let mut shape = others(&tensor.dims, indices);
    shape.insert_from_slice(start, &block);
    Ok((shape, start..start + block.len()))
}

/// The lengths or strides of the axes that have no index.
fn others(all: &[usize], indices: &[(usize, &[usize])]) -> Dims {
    let is_free = |axis: &usize| indices.iter().all(|(indexed, _)| indexed != axis);
    (0..all.len()).filter(is_free).map(|at| all[at]).collect()
}

/// Where each element of a selection lies in the tensor that it is selected from.
pub(super) struct Places {
    pub(super) shape: Dims,
    /// The part of each offset that the axes without an index give.
    rest: Walk,
    /// For each index, the offsets that it adds, and which of them each element uses.
    lookups: Vec<(Vec<usize>, Walk)>,
}

impl Places {
    /// Those of `tensor[indices]`, where each index comes with its axis.
    pub(super) fn select(
        tensor: &View,
        indices: &[(usize, View)],
        negative: Negative,
    ) -> Result<Self> {
        let shapes = indices.iter().map(|(axis, index)| (*axis, &index.dims[..]));
        let shapes: Vec<_> = shapes.collect();
        let (shape, block) = selected_shape(tensor, &shapes)?;
        let mut strides = others(&tensor.strides, &shapes);
        strides.insert_many(block.start, block.clone().map(|_| 0));
        let mut places = Self::new(shape, &strides);
        for (axis, index) in indices {
            places.look_up(tensor, *axis, index, block.end, negative)?;
        }
        Ok(places)
    }

    /// Those that `scatter` writes: each keeps its own coordinates, but the one along `axis`.
    pub(super) fn along(tensor: &View, axis: usize, index: &View) -> Result<Self> {
        let (mut strides, rank) = (tensor.strides.clone(), index.dims.len());
        strides.resize(rank.max(1), 0);
        strides[axis] = 0;
        let mut places = Self::new(index.dims.clone(), &strides);
        places.look_up(tensor, axis, index, rank, Negative::Outside)?;
        Ok(places)
    }

    fn new(shape: Dims, strides: &[usize]) -> Self {
        Self {
            rest: Walk::new(&shape, strides),
            lookups: Vec::new(),
            shape,
        }
    }

    /// Adds an index whose last axis is the one before `end` in the selection's shape.
    fn look_up(
        &mut self,
        tensor: &View,
        axis: usize,
        index: &View,
        end: usize,
        negative: Negative,
    ) -> Result {
        let mut offsets = places_in(index, tensor.len_of(axis), negative)?;
        let stride = tensor.strides.get(axis).copied().unwrap_or(0);
        offsets.iter_mut().for_each(|offset| *offset *= stride);
        let mut steps = Dims::from_elem(0, self.shape.len());
        let own = index.dims.iter().zip(contiguous_strides(&index.dims));
        for (step, (len, own)) in steps[end - index.dims.len()..].iter_mut().zip(own) {
            *step = if *len == 1 { 0 } else { own };
        }
        self.lookups.push((offsets, Walk::new(&self.shape, &steps)));
        Ok(())
    }

    fn offsets(&self, first: usize, offsets: &mut [usize], scratch: &mut [usize]) {
        self.rest.offsets(first, offsets);
        for (added, walk) in &self.lookups {
            walk.offsets(first, scratch);
            for (offset, at) in offsets.iter_mut().zip(&*scratch) {
                *offset += added[*at];
            }
        }
    }

    /// Copies the selected elements of `tensor` to `out`, which has as many.
    pub(super) fn take(&self, tensor: &View, out: &View) -> Result {
        take(tensor, 0, out, &|first, offsets, buffer| {
            let scratch = buffer.take(offsets.len());
            self.offsets(first, offsets, scratch);
            Ok(())
        })
    }

    /// Updates the selected elements of `tensor` from `values`, which has as many.
    pub(super) fn put(&self, tensor: &View, values: &View, how: Update) {
        put(tensor, values, how, &|first, offsets| {
            let scratch = &mut [0; TILE][..offsets.len()];
            self.offsets(first, offsets, scratch)
        });
    }
}
