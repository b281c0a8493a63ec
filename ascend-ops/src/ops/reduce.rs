//! Sums, means and extremes.

use std::fmt::Debug;
use std::ops::RangeFull;

use smallvec::SmallVec;

use super::output::{Output, dense, folded};
use crate::chip::Chip;
use crate::dtypes::{COMMON, CORE_FLOATS, Dtypes, FLOATS, NUMBERS};
use crate::error::require;
use crate::launch::{Launcher, Out, aclnn, check_apart, kind};
use crate::tensor::layout::{MAX_RANK, Shape};
use crate::{DType, Result, Tensor};

const WITH_INDICES: Dtypes = CORE_FLOATS.and(&[DType::I64, DType::Bool]);

methods! {
    /// The sum over `dims`, which stay with length 1 if `keepdim`. Integers and bools give i64.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.sum(1, false)? => i64 [6, 15])]
    sum, sum_into(dims: impl Axes, keepdim: bool) -> out, COMMON => total(&aclnn::ReduceSum, dims.as_dims(), keepdim);
    /// The mean over `dims`. The mean of no elements is NaN.
    #[doc = example!(x = [1f32, 2., 3., 4.] [2, 2]; x.mean(.., false)? => f32 [2.5])]
    mean, mean_into(dims: impl Axes, keepdim: bool) -> out, FLOATS => total(&aclnn::Mean, dims.as_dims(), keepdim);
    /// The running sum along `dim`. Integers and bools give i64.
    #[doc = example!(x = [1, 2, 3] [3]; x.cumsum(0)? => i64 [1, 3, 6])]
    cumsum, cumsum_into(dim: isize) -> out, COMMON => cumsum(dim);
    /// The largest element, or NaN if any element is NaN.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.max()? => i32 [4])]
    max, max_into() -> out, COMMON => extreme(&LARGEST, &[], false);
    /// The smallest element, or NaN if any element is NaN.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.min()? => i32 [1])]
    min, min_into() -> out, COMMON => extreme(&SMALLEST, &[], false);
    /// The [`max`](Self::max) over `dims`.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.amax(1, false)? => i32 [3, 6])]
    amax, amax_into(dims: impl Axes, keepdim: bool) -> out, COMMON => extreme(&LARGEST, dims.as_dims(), keepdim);
    /// The [`min`](Self::min) over `dims`.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.amin(1, false)? => i32 [1, 4])]
    amin, amin_into(dims: impl Axes, keepdim: bool) -> out, COMMON => extreme(&SMALLEST, dims.as_dims(), keepdim);
    /// The [`max`](Self::max) along `dim`, and its [`argmax`](Self::argmax).
    #[doc = example!(x = [1f32, 2., 3., 4.] [2, 2]; x.max_dim(1, false)?.0 => f32 [2., 4.])]
    max_dim, max_dim_into(dim: isize, keepdim: bool) -> values indices, WITH_INDICES => extreme_and_place(&LARGEST, dim, keepdim);
    /// The [`min`](Self::min) along `dim`, and its [`argmin`](Self::argmin).
    #[doc = example!(x = [1f32, 2., 3., 4.] [2, 2]; x.min_dim(1, false)?.0 => f32 [1., 3.])]
    min_dim, min_dim_into(dim: isize, keepdim: bool) -> values indices, WITH_INDICES => extreme_and_place(&SMALLEST, dim, keepdim);
    /// The i64 position of the first largest element along `dim`. NaN counts as the largest.
    #[doc = example!(x = [30, 10, 20] [3]; x.argmax(0, false)? => i64 [0])]
    argmax, argmax_into(dim: isize, keepdim: bool) -> out, NUMBERS => place(&LARGEST, dim, keepdim);
    /// The i64 position of the first smallest element along `dim`. NaN counts as the smallest.
    #[doc = example!(x = [30, 10, 20] [3]; x.argmin(0, false)? => i64 [1])]
    argmin, argmin_into(dim: isize, keepdim: bool) -> out, NUMBERS => place(&SMALLEST, dim, keepdim);
}

/// The dimensions to reduce: one such as `-1`, several such as `[0, 2]`, or `..` for all.
///
/// As in PyTorch, an empty list also means all, except to [`Tensor::any`], [`Tensor::all`] and
/// [`Tensor::flip`].
pub trait Axes: sealed::Sealed + Copy + Debug {}

impl<T: sealed::Sealed + Copy + Debug> Axes for T {}

mod sealed {
    pub trait Sealed {
        fn as_dims(&self) -> &[isize];

        /// `None` for `..`, for a method to which an empty list means no dimension.
        fn as_list(&self) -> Option<&[isize]> {
            Some(self.as_dims())
        }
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

    fn as_list(&self) -> Option<&[isize]> {
        None
    }
}

type AxisList = SmallVec<[i64; MAX_RANK]>;

pub(super) fn axes(x: &Tensor, dims: &[isize]) -> Result<AxisList> {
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

/// Like [`axes`], but an empty list names no axis, and `None` names all.
pub(super) fn listed_axes(x: &Tensor, dims: Option<&[isize]>) -> Result<AxisList> {
    match dims {
        Some([]) => Ok(AxisList::new()),
        dims => axes(x, dims.unwrap_or_default()),
    }
}

/// The shape that is left when `axes` are reduced.
#[inline(always)]
pub(super) fn reduced(x: &Tensor, axes: &[i64], keepdim: bool) -> Shape {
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

pub(super) fn summed(dtype: DType) -> DType {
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
    let ((axis, len), dtype) = (x.axis(dim)?, summed(x.dtype()));
    let out = out.get(&x.queue, dtype, x.shape())?;
    let run = |x: &Tensor, axis: usize, out: &Tensor| {
        aclnn::Cumsum.run(&x.queue, (x, axis as i64, dtype, Out(out)))
    };
    // CANN takes the matrix product only along the last axis, for at least 12,800 rows of 512.
    let is_large =
        dtype.is_float() && axis + 1 == x.rank() && len >= 512 && x.numel() / len >= 12_800;
    if is_large && Chip::of(x.device()).sums_rows_by_product {
        check_apart(&x.queue, &[x], &[out])?;
        return folded(x, axis, &|x| {
            dense(&x.queue, out, |out| run(x, 1, &out.view(x.shape())?))
        });
    }
    run(x, axis, out)
}

/// The operators that find one extreme.
struct Extreme {
    value: &'static Launcher<(kind::In, kind::Ints, bool, kind::Out)>,
    place: &'static Launcher<(kind::In, i64, bool, kind::Out)>,
    both: &'static Launcher<(kind::In, i64, bool, kind::Out, kind::Out)>,
    is_smallest: bool,
}

static LARGEST: Extreme = Extreme {
    value: &aclnn::Amax,
    place: &aclnn::ArgMax,
    both: &aclnn::MaxDim,
    is_smallest: false,
};
static SMALLEST: Extreme = Extreme {
    value: &aclnn::Amin,
    place: &aclnn::ArgMin,
    both: &aclnn::MinDim,
    is_smallest: true,
};

fn extreme(
    x: &Tensor,
    operators: &Extreme,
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
    operators
        .value
        .run(&x.queue, (x, &axes[..], keepdim, Out(out)))
}

fn extreme_and_place(
    x: &Tensor,
    operators: &Extreme,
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
    if x.dtype() == DType::I64 && Chip::of(x.device()).compares_i64_as_f32 {
        check_apart(&x.queue, &[x], &[values, indices])?;
        extreme(x, operators, &[dim], keepdim, &Output::given(values))?;
        return place(x, operators, dim, keepdim, &Output::given(indices));
    }
    operators
        .both
        .run(&x.queue, (x, axis, keepdim, Out(values), Out(indices)))
}

fn place(x: &Tensor, operators: &Extreme, dim: isize, keepdim: bool, out: &Output) -> Result<()> {
    let (axis, shape) = picked(x, dim, keepdim)?;
    let (queue, out) = (&x.queue, out.get(&x.queue, DType::I64, &shape)?);
    if x.rank() == 8 && operators.is_smallest && Chip::of(x.device()).argmin_lacks_rank_8 {
        check_apart(queue, &[x], &[out])?;
        return folded(x, axis as usize, &|x| {
            dense(queue, out, |out| {
                let out = out.view([x.shape()[0], x.shape()[2]])?;
                operators.place.run(queue, (x, 1i64, false, Out(&out)))
            })
        });
    }
    operators.place.run(queue, (x, axis, keepdim, Out(out)))
}
