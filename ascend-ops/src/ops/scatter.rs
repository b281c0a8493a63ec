//! Updates by index. Each index is clamped first, as for the lookups.
//!
//! Each method copies its tensor to the output, and lets CANN update that in place. Given a separate
//! output, IndexAdd changes its input as well, and so does Scatter on the 910, 310P and 310B
//! (`aclnn_index_add.cpp`, `aclnn_scatter.cpp`).

use smallvec::SmallVec;

use super::index::{clamped, clamped_within};
use super::movement::convert;
use super::output::Output;
use crate::dtypes::{ALL, COMMON};
use crate::error::require;
use crate::launch::{InOut, Out, Scratch, aclnn, check_apart};
use crate::scalar::Other;
use crate::tensor::layout::{MAX_RANK, Shape, broadcast, check_stretches};
use crate::{Operand, Result, Scalar, Tensor};

methods! {
    /// A copy with the elements of `source` written at the positions in `index`. With `dim` 1,
    /// `out[i][index[i][j]] = source[i][j]`. It is the reverse of [`gather`](Self::gather). `source` is
    /// a number, or a tensor of this dtype and rank that is at least as long as `index` in each
    /// dimension.
    ///
    /// **Indices are clamped**, as in [`embedding`](Self::embedding). If an index is repeated, any one
    /// of its values may be kept. To update in place, give this tensor as the output of
    /// [`scatter_into`](Self::scatter_into); the other updates by index allow that too.
    #[doc = example!(
        x = [1, 2, 3, 4, 5, 6] [2, 3], index = [2, 0] [2, 1];
        x.scatter(1, &index, 0)? => i32 [1, 2, 0, 0, 5, 6]
    )]
    scatter, scatter_into(dim: isize, index: &Tensor, source: impl Operand) -> out, COMMON => scatter(dim, index, source.as_other());
    /// Like [`scatter`](Self::scatter), but adds each element to what is there.
    #[doc = example!(
        x = [1, 2, 3] [3], index = [2, 2] [2], source = [10, 20] [2];
        x.scatter_add(0, &index, &source)? => i32 [1, 2, 33]
    )]
    scatter_add, scatter_add_into(dim: isize, index: &Tensor, source: &Tensor) -> out, COMMON => scatter_add(dim, index, source);
    /// A copy in which position `index[i]` along `dim` holds position `i` of `source`. It undoes
    /// [`index_select`](Self::index_select).
    ///
    /// **Indices are clamped**, as in [`scatter`](Self::scatter).
    #[doc = example!(
        x = [1, 2, 3, 4] [2, 2], index = [1] [1], row = [8, 9] [1, 2];
        x.index_copy(0, &index, &row)? => i32 [1, 2, 8, 9]
    )]
    index_copy, index_copy_into(dim: isize, index: &Tensor, source: &Tensor) -> out, ALL => index_copy(dim, index, source);
    /// Like [`index_copy`](Self::index_copy), but adds to what is there.
    #[doc = example!(
        x = [1, 2, 3] [3], index = [2, 2] [2], source = [10, 20] [2];
        x.index_add(0, &index, &source)? => i32 [1, 2, 33]
    )]
    index_add, index_add_into(dim: isize, index: &Tensor, source: &Tensor) -> out, COMMON => index_add(dim, index, source);
    /// A copy after Python's `x[i, j] = source`. With `accumulate`, the values are added instead, also
    /// at repeated positions. `positions` holds the indices for the first dimensions. They broadcast
    /// together, and `source` broadcasts to the elements that they select.
    ///
    /// A negative index counts from the end. Beyond either end, **indices are clamped**, as in
    /// [`scatter`](Self::scatter).
    #[doc = example!(
        x = [1, 2, 3, 4] [2, 2], i = [0, 1] [2], j = [-1, 0] [2], new = [8, 9] [2];
        x.index_put(&[&i, &j], &new, false)? => i32 [1, 8, 9, 4]
    )]
    index_put, index_put_into(positions: &[&Tensor], source: &Tensor, accumulate: bool) -> out, COMMON => index_put(positions, source, accumulate);
}

/// The output, once nothing about it or `source` could refuse the update after the copy.
fn checked_output<'a>(x: &Tensor, source: Option<&Tensor>, out: &'a Output) -> Result<&'a Tensor> {
    require!(
        source.is_none_or(|source| source.dtype() == x.dtype()),
        DType,
        "the source must be {}",
        x.dtype()
    );
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    check_apart(&x.queue, source.as_slice(), &[out]).map(|()| out)
}

fn copy_unless_in_place(x: &Tensor, out: &Tensor) -> Result<()> {
    if out.coincides_with(x) {
        return Ok(());
    }
    convert(&x.queue, x, out)
}

/// Checks a scatter and makes its copy. Gives the axis, the clamped index and the output.
fn begin_scatter<'a>(
    x: &'a Tensor,
    dim: isize,
    index: &Tensor,
    source: Option<&Tensor>,
    out: &'a Output,
) -> Result<(i64, Scratch<'a>, &'a Tensor)> {
    let (axis, len) = x.axis(dim)?;
    let fits = |other: &Tensor, but: Option<usize>| {
        index.rank() == other.rank()
            && (0..index.rank()).all(|at| Some(at) == but || index.shape()[at] <= other.shape()[at])
    };
    require!(
        fits(x, Some(axis)),
        Shape,
        "the index must have the tensor's rank, and be no longer in another dimension than {dim}"
    );
    require!(
        source.is_none_or(|source| fits(source, None)),
        Shape,
        "the index must have the source's rank, and be no longer in any dimension"
    );
    let (out, index) = (checked_output(x, source, out)?, clamped(x, index, len)?);
    copy_unless_in_place(x, out).map(|()| (axis as i64, index, out))
}

fn scatter(x: &Tensor, dim: isize, index: &Tensor, source: Other, out: &Output) -> Result<()> {
    const REPLACE: i64 = 0;
    match source {
        Other::Tensor(source) => {
            let (axis, index, out) = begin_scatter(x, dim, index, Some(source), out)?;
            aclnn::InplaceScatter.run(&x.queue, (InOut(out), axis, &*index, source, REPLACE))
        }
        Other::Scalar(value) => {
            let value = value.stored_as(x.dtype())?;
            let (axis, index, out) = begin_scatter(x, dim, index, None, out)?;
            aclnn::InplaceScatterValue.run(&x.queue, (InOut(out), axis, &*index, value, REPLACE))
        }
    }
}

fn scatter_add(
    x: &Tensor,
    dim: isize,
    index: &Tensor,
    source: &Tensor,
    out: &Output,
) -> Result<()> {
    let (axis, index, out) = begin_scatter(x, dim, index, Some(source), out)?;
    aclnn::ScatterAdd.run_in_place(&x.queue, (out, axis, &*index, source, Out(out)))
}

/// Like [`begin_scatter`], for an update of whole slices.
fn begin_slices<'a>(
    x: &'a Tensor,
    dim: isize,
    index: &Tensor,
    source: &Tensor,
    out: &'a Output,
) -> Result<(i64, Scratch<'a>, &'a Tensor)> {
    let ((axis, len), mut shape) = (x.axis(dim)?, Shape::from_slice(x.shape()));
    require!(index.rank() <= 1, Shape, "the index must be a vector");
    match shape.get_mut(axis) {
        Some(len) => *len = index.numel(),
        None => {
            require!(index.numel() == 1, Shape, "a scalar takes just one index");
        }
    }
    require!(
        source.has_shape(&shape),
        Shape,
        "the source must have shape {shape:?}"
    );
    let out = checked_output(x, Some(source), out)?;
    let index = clamped(x, index, len)?;
    copy_unless_in_place(x, out).map(|()| (axis as i64, index, out))
}

fn index_copy(x: &Tensor, dim: isize, index: &Tensor, source: &Tensor, out: &Output) -> Result<()> {
    let (axis, index, out) = begin_slices(x, dim, index, source, out)?;
    let (out, source) = (out.as_movable(), source.as_movable());
    aclnn::InplaceIndexCopy.run(&x.queue, (InOut(&*out), axis, &*index, &*source))
}

fn index_add(x: &Tensor, dim: isize, index: &Tensor, source: &Tensor, out: &Output) -> Result<()> {
    let (axis, index, out) = begin_slices(x, dim, index, source, out)?;
    aclnn::IndexAdd.run_in_place(
        &x.queue,
        (out, axis, &*index, source, Scalar::ONE, Out(out)),
    )
}

fn index_put(
    x: &Tensor,
    positions: &[&Tensor],
    source: &Tensor,
    accumulate: bool,
    out: &Output,
) -> Result<()> {
    require!(
        (1..=x.rank()).contains(&positions.len()),
        Shape,
        "it takes from 1 to {} tensors of indices",
        x.rank()
    );
    let mut selected = positions.iter().try_fold(Shape::new(), |shape, index| {
        broadcast(&shape, index.shape())
    })?;
    selected.extend_from_slice(&x.shape()[positions.len()..]);
    check_stretches(source.shape(), &selected)?;
    require!(
        selected.len() <= MAX_RANK,
        Shape,
        "the selection has more than {MAX_RANK} dimensions"
    );
    let out = checked_output(x, Some(source), out)?;
    let indices = (positions.iter().zip(x.shape()))
        .map(|(index, len)| clamped_within(x, index, -(*len as i64)..*len as i64))
        .collect::<Result<SmallVec<[_; 2]>>>()?;
    copy_unless_in_place(x, out)?;
    // To CANN, an empty index means a whole axis (`aclnn_index_put_impl.cpp`).
    if selected.contains(&0) {
        return Ok(());
    }
    let indices: SmallVec<[&Tensor; 2]> = indices.iter().map(|index| &**index).collect();
    aclnn::IndexPutImpl.run(
        &x.queue,
        (InOut(out), &indices[..], source, accumulate, false),
    )
}
