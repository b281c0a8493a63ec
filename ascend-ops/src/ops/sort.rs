//! Operators that rank elements.

use super::output::{Output, through, with_dtype};
use super::reduce::picked;
use crate::dtypes::{RANKABLE, SORTABLE};
use crate::error::require;
use crate::launch::{Out, aclnn};
use crate::tensor::layout::Shape;
use crate::{DType, Result, Tensor};

methods! {
    /// The `k`-th smallest element along `dim`, counting from 1, and its i64 position.
    ///
    /// Among equal elements, the position is the one that a stable sort gives; the 950 has a kernel
    /// of its own, which may differ. NaN ranks last and the two zeros tie, as in PyTorch. Huawei
    /// documents neither, so both are unverified on hardware.
    kthvalue, kthvalue_into(k: usize, dim: isize, keepdim: bool) -> values indices, SORTABLE => kthvalue(k, dim, keepdim);
    /// The `k` largest or smallest elements along `dim`, from the most extreme, and their positions.
    ///
    /// NaN ranks as in [`kthvalue`](Self::kthvalue). Huawei does not say which of equal elements
    /// comes first.
    topk, topk_into(k: usize, dim: isize, largest: bool) -> values indices, RANKABLE => topk(k, dim, largest);
    /// A stable sort along `dim`, and the position that each element came from.
    ///
    /// NaN ranks as in [`kthvalue`](Self::kthvalue).
    #[doc(alias = "argsort")]
    sort, sort_into(dim: isize, descending: bool) -> values indices, SORTABLE => sort(dim, descending);
    /// The middle one of all elements, or the lower of two, or NaN if there is one.
    median, median_into() -> out, SORTABLE => median();
    /// The [`median`](Self::median) along `dim`, and its position.
    median_dim, median_dim_into(dim: isize, keepdim: bool) -> values indices, SORTABLE => median_dim(dim, keepdim);
}

#[inline(always)]
fn outputs<'a>(
    x: &Tensor,
    shape: &[usize],
    values: &'a Output,
    indices: &'a Output,
) -> Result<(&'a Tensor, &'a Tensor)> {
    Ok((
        values.get(&x.queue, x.dtype(), shape)?,
        indices.get(&x.queue, DType::I64, shape)?,
    ))
}

/// CANN refuses bf16 where the ranked axis or the last has one element, so that goes through f32.
fn around_single_bf16(
    x: &Tensor,
    len: usize,
    values: &Tensor,
    launch: impl Fn(&Tensor, &Tensor) -> Result<()>,
) -> Result<()> {
    if x.dtype() == DType::BF16 && (len == 1 || x.shape().last() == Some(&1)) {
        with_dtype(&x.queue, x, DType::F32, |x| {
            through(&x.queue, DType::F32, values, &|values| launch(x, values))
        })
    } else {
        launch(x, values)
    }
}

fn kthvalue(
    x: &Tensor,
    k: usize,
    dim: isize,
    keepdim: bool,
    values: &Output,
    indices: &Output,
) -> Result<()> {
    let ((axis, shape), (_, len)) = (picked(x, dim, keepdim)?, x.axis(dim)?);
    require!(
        (1..=len).contains(&k),
        Argument,
        "k must be from 1 to {len}"
    );
    let (values, indices) = outputs(x, &shape, values, indices)?;
    aclnn::Kthvalue.run(
        &x.queue,
        (x, k as i64, axis, keepdim, Out(values), Out(indices)),
    )
}

fn topk(
    x: &Tensor,
    k: usize,
    dim: isize,
    largest: bool,
    values: &Output,
    indices: &Output,
) -> Result<()> {
    let ((axis, len), mut shape) = (x.axis(dim)?, Shape::from_slice(x.shape()));
    let least = usize::from(x.rank() == 0);
    require!(
        (least..=len).contains(&k),
        Argument,
        "k must be from {least} to {len}"
    );
    if let Some(len) = shape.get_mut(axis) {
        *len = k;
    }
    let (values, indices) = outputs(x, &shape, values, indices)?;
    aclnn::Topk.run(
        &x.queue,
        (
            x,
            k as i64,
            axis as i64,
            largest,
            true,
            Out(values),
            Out(indices),
        ),
    )
}

fn sort(x: &Tensor, dim: isize, descending: bool, values: &Output, indices: &Output) -> Result<()> {
    let (axis, len) = x.axis(dim)?;
    let (values, indices) = outputs(x, x.shape(), values, indices)?;
    around_single_bf16(x, len, values, |x, values| {
        aclnn::Sort.run(
            &x.queue,
            (x, true, axis as i64, descending, Out(values), Out(indices)),
        )
    })
}

fn median(x: &Tensor, out: &Output) -> Result<()> {
    let out = out.get(&x.queue, x.dtype(), &[])?;
    around_single_bf16(x, x.numel(), out, |x, out| {
        aclnn::Median.run(&x.queue, (x, Out(out)))
    })
}

fn median_dim(
    x: &Tensor,
    dim: isize,
    keepdim: bool,
    values: &Output,
    indices: &Output,
) -> Result<()> {
    let ((axis, shape), (_, len)) = (picked(x, dim, keepdim)?, x.axis(dim)?);
    let (values, indices) = outputs(x, &shape, values, indices)?;
    around_single_bf16(x, len, values, |x, values| {
        aclnn::MedianDim.run(&x.queue, (x, axis, keepdim, Out(values), Out(indices)))
    })
}
