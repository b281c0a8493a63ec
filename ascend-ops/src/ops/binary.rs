//! What the elementwise operators of two operands share.

use super::movement::fill;
use super::output::{Output, with_dtype};
use crate::dtypes::Dtypes;
use crate::launch::{Launcher, Out, kind};
use crate::tensor::layout::broadcast;
use crate::{DType, Result, Scalar, Tensor};

/// An operator of a tensor and a `T`.
pub(super) type Plain<T> = Launcher<(kind::In, T, kind::Out)>;

/// The output for two tensors that broadcast.
#[inline(always)]
pub(super) fn output_for<'a>(
    [a, b]: [&Tensor; 2],
    dtype: DType,
    out: &'a Output,
) -> Result<&'a Tensor> {
    if a.has_shape(b.shape()) {
        out.get(&a.queue, dtype, a.shape())
    } else {
        out.get(&a.queue, dtype, &broadcast(a.shape(), b.shape())?)
    }
}

/// Gives `launch` both operands as `dtype`, which must be among `taken`, and an output of `result`.
#[inline(always)]
pub(super) fn with_tensor(
    [a, b]: [&Tensor; 2],
    taken: Dtypes,
    [dtype, result]: [DType; 2],
    out: &Output,
    launch: impl FnOnce(&Tensor, &Tensor, Out<&Tensor>) -> Result<()>,
) -> Result<()> {
    // The method has checked only the dtype of `a`.
    if dtype != a.dtype() {
        taken.check(a.device(), dtype)?;
    }
    let (queue, out) = (&a.queue, output_for([a, b], result, out)?);
    with_dtype(queue, a, dtype, |a| {
        with_dtype(queue, b, dtype, |b| launch(a, b, Out(out)))
    })
}

/// Like [`with_tensor`], for a number.
#[inline(always)]
pub(super) fn with_scalar(
    (a, b): (&Tensor, Scalar),
    [dtype, result]: [DType; 2],
    out: &Output,
    launch: impl FnOnce(&Tensor, Scalar, Out<&Tensor>) -> Result<()>,
) -> Result<()> {
    let (b, out) = (b.of_kind(dtype)?, out.get(&a.queue, result, a.shape())?);
    with_dtype(&a.queue, a, dtype, |a| launch(a, b, Out(out)))
}

/// Gives `work` the number as a tensor of rank 0, on the stream of `on`.
#[cold]
pub(super) fn with_number_as_tensor(
    on: &Tensor,
    number: Scalar,
    dtype: DType,
    work: &dyn Fn(&Tensor) -> Result<()>,
) -> Result<()> {
    let tensor = on.queue.scratch(dtype, &[])?;
    fill(&tensor, number.with_dtype(dtype)?)?;
    work(&tensor)
}
