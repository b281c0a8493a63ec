//! Operators that rank elements.

use super::movement::convert;
use super::output::{Output, through, with_dtype};
use super::reduce::picked;
use crate::chip::Chip;
use crate::dtypes::{RANKABLE, SORTABLE};
use crate::error::require;
use crate::launch::{Out, aclnn, check_apart};
use crate::tensor::layout::Shape;
use crate::{DType, Result, Tensor};

methods! {
    /// The `k`-th smallest element along `dim`, counting from 1, and its i64 position.
    ///
    /// Among equal elements, the position is the one that a stable sort gives; the 950 has a kernel
    /// of its own, which may differ. NaN ranks last and the two zeros tie, as in PyTorch. Huawei
    /// documents neither, so both are unverified on hardware.
    #[doc = example!(x = [30, 10, 20] [3]; x.kthvalue(2, 0, false)?.0 => i32 [20])]
    kthvalue, kthvalue_into(k: usize, dim: isize, keepdim: bool) -> values indices, SORTABLE => kthvalue(k, dim, keepdim);
    /// The `k` largest or smallest elements along `dim`, from the most extreme, and their positions.
    ///
    /// NaN ranks as in [`kthvalue`](Self::kthvalue). Huawei does not say which of equal elements
    /// comes first.
    #[doc = example!(x = [30, 10, 20] [3]; x.topk(2, 0, true)?.0 => i32 [30, 20])]
    topk, topk_into(k: usize, dim: isize, largest: bool) -> values indices, RANKABLE => topk(k, dim, largest);
    /// A stable sort along `dim`, and the position that each element came from.
    ///
    /// NaN ranks as in [`kthvalue`](Self::kthvalue).
    #[doc = example!(x = [30, 10, 20] [3]; x.sort(0, false)?.1 => i64 [1, 2, 0])]
    #[doc(alias = "argsort")]
    sort, sort_into(dim: isize, descending: bool) -> values indices, SORTABLE => sort(dim, descending);
    /// The median of all elements. With an even count it is the lower of the two middle elements. It is
    /// NaN if any element is.
    #[doc = example!(x = [30, 10, 20] [3]; x.median()? => i32 [20])]
    median, median_into() -> out, SORTABLE => median();
    /// The [`median`](Self::median) along `dim`, and its position.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.median_dim(1, false)?.0 => i32 [2, 5])]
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

/// Gives `launch` the input and the first output in `dtype`, which holds every value of theirs.
#[inline(always)]
fn ranked_as(
    dtype: DType,
    x: &Tensor,
    outputs: &[&Tensor],
    launch: impl Fn(&Tensor, &Tensor) -> Result<()>,
) -> Result<()> {
    let values = outputs[0];
    if dtype == x.dtype() {
        return launch(x, values);
    }
    check_apart(&x.queue, &[x], outputs)?;
    with_dtype(&x.queue, x, dtype, |x| {
        through(&x.queue, dtype, values, &|values| launch(x, values))
    })
}

/// The dtype in which `x` is sorted along an axis of `len`. CANN refuses bf16 where that axis or
/// the last has one element (`sort.cpp`, `aclnn_median.cpp`).
#[inline]
fn sorted_as(x: &Tensor, len: usize) -> DType {
    match x.dtype() {
        DType::BF16 if len == 1 || x.shape().last() == Some(&1) => DType::F32,
        dtype => dtype,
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
    ranked_as(sorted_as(x, len), x, &[values, indices], |x, values| {
        aclnn::Kthvalue.run(
            &x.queue,
            (x, k as i64, axis, keepdim, Out(values), Out(indices)),
        )
    })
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
    if x.rank() == 0 {
        // CANN reads the length of dimension 0 (`aclnn_topk.cpp`).
        let [x, values, indices] = [x.unsqueeze(0)?, values.unsqueeze(0)?, indices.unsqueeze(0)?];
        return topk(
            &x,
            1,
            0,
            largest,
            &Output::given(&values),
            &Output::given(&indices),
        );
    }
    let dtype = match x.dtype() {
        DType::F32 if Chip::of(x.device()).ranks_f32_as_f16 => DType::F64,
        dtype => dtype,
    };
    ranked_as(dtype, x, &[values, indices], |x, values| {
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
    })
}

fn sort(x: &Tensor, dim: isize, descending: bool, values: &Output, indices: &Output) -> Result<()> {
    let (axis, len) = x.axis(dim)?;
    let (values, indices) = outputs(x, x.shape(), values, indices)?;
    let run = |x: &Tensor, values: &Tensor, indices: &Tensor| {
        aclnn::Sort.run(
            &x.queue,
            (x, true, axis as i64, descending, Out(values), Out(indices)),
        )
    };
    if x.dtype() == DType::F32 && len > 1 && Chip::of(x.device()).ranks_f32_as_f16 {
        // Sort refuses f64, so integers in the same order give the positions.
        check_apart(&x.queue, &[x], &[values, indices])?;
        let (bits, sorted_keys) = (x.as_bits(), x.queue.scratch(DType::I32, x.shape())?);
        // Gather must not follow the caller's `indices`, which another thread may write meanwhile.
        let positions = x.queue.scratch(DType::I64, x.shape())?;
        run(&sort_keys(&bits)?, &sorted_keys, &positions)?;
        aclnn::Gather.run(
            &x.queue,
            (&bits, axis as i64, &*positions, Out(&values.as_bits())),
        )?;
        return convert(&x.queue, &positions, indices);
    }
    ranked_as(sorted_as(x, len), x, &[values, indices], |x, values| {
        run(x, values, indices)
    })
}

/// For the bits of f32 values, integers that are in the same order. The two zeros tie, and every
/// NaN is last.
#[cold]
fn sort_keys(bits: &Tensor) -> Result<Tensor> {
    let is_negative = bits.lt(0)?;
    let magnitude = bits.sub(i32::MIN)?.where_cond(&is_negative, bits)?;
    let is_nan = magnitude.gt(f32::INFINITY.to_bits())?;
    magnitude
        .neg()?
        .where_cond(&is_negative, &magnitude)?
        .masked_fill(&is_nan, i32::MAX)
}

fn median(x: &Tensor, out: &Output) -> Result<()> {
    let out = out.get(&x.queue, x.dtype(), &[])?;
    ranked_as(sorted_as(x, x.numel()), x, &[out], |x, out| {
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
    ranked_as(sorted_as(x, len), x, &[values, indices], |x, values| {
        aclnn::MedianDim.run(&x.queue, (x, axis, keepdim, Out(values), Out(indices)))
    })?;
    if x.dtype().is_float() && Chip::of(x.device()).median_ignores_nan {
        // A row's largest element is its first NaN, if it has one.
        let (largest, position) = x.max_dim(dim, keepdim)?;
        let has_nan = largest.ne(&largest)?;
        largest.where_cond_into(&has_nan, values, values)?;
        position.where_cond_into(&has_nan, indices, indices)?;
    }
    Ok(())
}
