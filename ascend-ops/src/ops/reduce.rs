//! Sums, means and extremes.

use std::fmt::Debug;
use std::ops::RangeFull;

use smallvec::SmallVec;

use super::output::Output;
use crate::dtypes::{COMMON, CORE_FLOATS, Dtypes, FLOATS, NUMBERS};
use crate::error::require;
use crate::launch::{Launcher, Out, aclnn, kind};
use crate::tensor::layout::{MAX_RANK, Shape};
use crate::{DType, Result, Tensor};

const WITH_INDICES: Dtypes = CORE_FLOATS.and(&[DType::I64, DType::Bool]);

methods! {
    /// The sum over `dims`, which stay with length 1 if `keepdim`. Integers and bools give i64.
    sum, sum_into(dims: impl Axes, keepdim: bool) -> out, COMMON => total(&aclnn::ReduceSum, dims.as_dims(), keepdim);
    /// The mean over `dims`. That of no elements is NaN.
    mean, mean_into(dims: impl Axes, keepdim: bool) -> out, FLOATS => total(&aclnn::Mean, dims.as_dims(), keepdim);
    /// The running sum along `dim`. Integers and bools give i64.
    cumsum, cumsum_into(dim: isize) -> out, COMMON => cumsum(dim);
    /// The largest element, or NaN if there is one.
    max, max_into() -> out, COMMON => extreme(&aclnn::Amax, &[], false);
    /// The smallest element, or NaN if there is one.
    min, min_into() -> out, COMMON => extreme(&aclnn::Amin, &[], false);
    /// The [`max`](Self::max) over `dims`.
    amax, amax_into(dims: impl Axes, keepdim: bool) -> out, COMMON => extreme(&aclnn::Amax, dims.as_dims(), keepdim);
    /// The [`min`](Self::min) over `dims`.
    amin, amin_into(dims: impl Axes, keepdim: bool) -> out, COMMON => extreme(&aclnn::Amin, dims.as_dims(), keepdim);
    /// The [`max`](Self::max) along `dim`, and its [`argmax`](Self::argmax).
    max_dim, max_dim_into(dim: isize, keepdim: bool) -> values indices, WITH_INDICES => extreme_and_place(&aclnn::MaxDim, dim, keepdim);
    /// The [`min`](Self::min) along `dim`, and its [`argmin`](Self::argmin).
    min_dim, min_dim_into(dim: isize, keepdim: bool) -> values indices, WITH_INDICES => extreme_and_place(&aclnn::MinDim, dim, keepdim);
    /// The i64 position of the first largest element along `dim`. NaN counts as the largest.
    argmax, argmax_into(dim: isize, keepdim: bool) -> out, NUMBERS => place(&aclnn::ArgMax, dim, keepdim);
    /// The i64 position of the first smallest element along `dim`. NaN counts as the smallest.
    argmin, argmin_into(dim: isize, keepdim: bool) -> out, NUMBERS => place(&aclnn::ArgMin, dim, keepdim);
}

/// The dimensions to reduce: one such as `-1`, several such as `[0, 2]`, or `..` for all.
///
/// As in PyTorch, an empty list also means all.
pub trait Axes: sealed::Sealed + Copy + Debug {}

impl<T: sealed::Sealed + Copy + Debug> Axes for T {}

mod sealed {
    pub trait Sealed {
        fn as_dims(&self) -> &[isize];
    }
}

impl sealed::Sealed for isize {
    fn as_dims(&self) -> &[isize] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> sealed::Sealed for [isize; N] {
    fn as_dims(&self) -> &[isize] {
        self
    }
}

impl sealed::Sealed for &[isize] {
    fn as_dims(&self) -> &[isize] {
        self
    }
}

impl sealed::Sealed for RangeFull {
    fn as_dims(&self) -> &[isize] {
        &[]
    }
}

type AxisList = SmallVec<[i64; MAX_RANK]>;

fn axes(x: &Tensor, dims: &[isize]) -> Result<AxisList> {
    let mut axes = AxisList::new();
    for dim in dims {
        let axis = x.axis(*dim)?.0 as i64;
        require!(!axes.contains(&axis), Shape, "dim {dim} is named twice");
        axes.push(axis);
    }
    if dims.is_empty() {
        axes.extend(0..x.rank() as i64);
    }
    Ok(axes)
}

/// The shape that is left when `axes` are reduced.
#[inline(always)]
fn reduced(x: &Tensor, axes: &[i64], keepdim: bool) -> Shape {
    let mut shape = Shape::new();
    for (len, axis) in x.shape().iter().zip(0..) {
        if !axes.contains(&axis) {
            shape.push(*len);
        } else if keepdim {
            shape.push(1);
        }
    }
    shape
}

/// The axis from which one element is picked, and the shape that is left.
#[inline(always)]
pub(super) fn picked(x: &Tensor, dim: isize, keepdim: bool) -> Result<(i64, Shape)> {
    let (axis, len) = x.axis(dim)?;
    require!(len > 0, Shape, "dim {dim} is empty");
    Ok((axis as i64, reduced(x, &[axis as i64], keepdim)))
}

fn summed(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { DType::I64 }
}

fn total(
    x: &Tensor,
    operator: &Launcher<(kind::In, kind::Ints, bool, kind::DType, kind::Out)>,
    dims: &[isize],
    keepdim: bool,
    out: &Output,
) -> Result<()> {
    let (axes, dtype) = (axes(x, dims)?, summed(x.dtype()));
    let out = out.get(&x.queue, dtype, &reduced(x, &axes, keepdim))?;
    operator.run(&x.queue, (x, &axes[..], keepdim, dtype, Out(out)))
}

fn cumsum(x: &Tensor, dim: isize, out: &Output) -> Result<()> {
    let ((axis, _), dtype) = (x.axis(dim)?, summed(x.dtype()));
    let out = out.get(&x.queue, dtype, x.shape())?;
    aclnn::Cumsum.run(&x.queue, (x, axis as i64, dtype, Out(out)))
}

fn extreme(
    x: &Tensor,
    operator: &Launcher<(kind::In, kind::Ints, bool, kind::Out)>,
    dims: &[isize],
    keepdim: bool,
    out: &Output,
) -> Result<()> {
    let axes = axes(x, dims)?;
    require!(
        axes.iter()
            .all(|axis| x.shape().get(*axis as usize) != Some(&0)),
        Shape,
        "a reduced dimension is empty"
    );
    let out = out.get(&x.queue, x.dtype(), &reduced(x, &axes, keepdim))?;
    operator.run(&x.queue, (x, &axes[..], keepdim, Out(out)))
}

type WithIndices = Launcher<(kind::In, i64, bool, kind::Out, kind::Out)>;

fn extreme_and_place(
    x: &Tensor,
    operator: &WithIndices,
    dim: isize,
    keepdim: bool,
    values: &Output,
    indices: &Output,
) -> Result<()> {
    let (axis, shape) = picked(x, dim, keepdim)?;
    let (values, indices) = (
        values.get(&x.queue, x.dtype(), &shape)?,
        indices.get(&x.queue, DType::I64, &shape)?,
    );
    operator.run(&x.queue, (x, axis, keepdim, Out(values), Out(indices)))
}

fn place(
    x: &Tensor,
    operator: &Launcher<(kind::In, i64, bool, kind::Out)>,
    dim: isize,
    keepdim: bool,
    out: &Output,
) -> Result<()> {
    let (axis, shape) = picked(x, dim, keepdim)?;
    operator.run(
        &x.queue,
        (
            x,
            axis,
            keepdim,
            Out(out.get(&x.queue, DType::I64, &shape)?),
        ),
    )
}
