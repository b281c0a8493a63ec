//! Softmax, layer norm and RMS norm.

use smallvec::SmallVec;

use super::output::{Output, generated, is_written_directly, with_dtype};
use super::route::fuses;
use crate::chip::{Chip, RmsNormKernel};
use crate::dtypes::{CORE_FLOATS, FLOATS};
use crate::error::require;
use crate::launch::{Launcher, Out, Scratch, aclnn, check_apart, kind};
use crate::tensor::layout::{MAX_RANK, Shape};
use crate::{DType, Result, Tensor};

methods! {
    /// `exp(x) / sum(exp(x))` along `dim`.
    #[doc = example!(x = [0f32, 1.] [2]; x.softmax(-1)? => about "[0.27, 0.73]")]
    softmax, softmax_into(dim: isize) -> out, FLOATS => softmax(&aclnn::Softmax, dim);
    /// The logarithm of [`softmax`](Self::softmax), without its underflow.
    #[doc = example!(x = [0f32, 1.] [2]; x.log_softmax(-1)? => about "[-1.31, -0.31]")]
    log_softmax, log_softmax_into(dim: isize) -> out, FLOATS => softmax(&aclnn::LogSoftmax, dim);
    /// `(x - mean) / sqrt(variance + eps) * weight + bias`, over the last dimensions.
    ///
    /// The last dimensions must equal `shape`, which is also the shape of the weight and of the bias.
    /// The weight and the bias have the same dtype: this tensor's, or f32.
    #[doc = example!(x = [1f32, 5.] [1, 2]; x.layer_norm(&[2], None, None, 1e-5)? => about "[-1.00, 1.00]")]
    layer_norm, layer_norm_into(shape: &[usize], weight: Option<&Tensor>, bias: Option<&Tensor>, eps: f64) -> out, CORE_FLOATS => layer_norm(shape, weight, bias, eps);
    /// `x / sqrt(mean(x²) + eps) * weight`, over the last dimensions, which must be the weight's.
    ///
    /// The weight has this tensor's dtype, or f32. It has two [routes](crate::Route).
    #[doc = example!(
        x = [1f32, 7.] [1, 2], weight = [1f32, 2.] [2];
        x.rms_norm(&weight, 1e-6)? => about "[0.20, 2.80]"
    )]
    rms_norm, rms_norm_into(weight: &Tensor, eps: f64) -> out, CORE_FLOATS => rms_norm(weight, eps);
}

fn softmax(
    x: &Tensor,
    operator: &Launcher<(kind::In, i64, kind::Out)>,
    dim: isize,
    out: &Output,
) -> Result<()> {
    let (axis, _) = x.axis(dim)?;
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    operator.run(&x.queue, (x, axis as i64, Out(out)))
}

fn check_normalized(x: &Tensor, shape: &[usize]) -> Result<()> {
    let last = x.shape().iter().rev().take(shape.len());
    require!(
        !shape.is_empty() && last.eq(shape.iter().rev()),
        Shape,
        "the last dimensions must be {shape:?}, and at least one"
    );
    Ok(())
}

fn check_parameter_dtype(x: &Tensor, parameter: &Tensor) -> Result<()> {
    require!(
        [x.dtype(), DType::F32].contains(&parameter.dtype()),
        DType,
        "a weight or a bias must be {} or f32",
        x.dtype()
    );
    Ok(())
}

fn layer_norm(
    x: &Tensor,
    shape: &[usize],
    weight: Option<&Tensor>,
    bias: Option<&Tensor>,
    eps: f64,
    out: &Output,
) -> Result<()> {
    check_normalized(x, shape)?;
    for parameter in weight.into_iter().chain(bias) {
        check_parameter_dtype(x, parameter)?;
        require!(
            parameter.has_shape(shape),
            Shape,
            "the weight and the bias must have shape {shape:?}"
        );
    }
    require!(
        weight
            .zip(bias)
            .is_none_or(|(weight, bias)| weight.dtype() == bias.dtype()),
        DType,
        "the weight and the bias differ in dtype"
    );
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    // These are lengths of `x`, so each is valid as an `i64`.
    let lens: &[i64] = bytemuck::cast_slice(shape);
    let unwanted = None::<Out<&Tensor>>;
    aclnn::LayerNorm.run(
        &x.queue,
        (x, lens, weight, bias, eps, Out(out), unwanted, unwanted),
    )
}

pub(super) fn check_rms_weight(x: &Tensor, weight: &Tensor) -> Result<()> {
    check_normalized(x, weight.shape())?;
    check_parameter_dtype(x, weight)
}

/// Room for the reciprocal root mean square of each row, which CANN always writes.
pub(super) fn rms_statistics<'a>(x: &'a Tensor, weight: &Tensor) -> Result<Scratch<'a>> {
    let mut shape = Shape::from_slice(x.shape());
    shape[x.rank() - weight.rank()..].fill(1);
    x.queue.scratch(DType::F32, &shape)
}

pub(super) fn suits_rms_kernel(x: &Tensor, weight: &Tensor, eps: f64) -> bool {
    let has_kernel = match Chip::of(x.device()).rms_norm {
        RmsNormKernel::Absent => false,
        RmsNormKernel::Limited => {
            weight.dtype() == x.dtype() && x.shape()[x.rank() - 1] * x.dtype().size() >= 32
        }
        RmsNormKernel::Full => true,
    };
    // The kernel refuses a negative epsilon (`rms_norm_tiling.cpp`).
    has_kernel && weight.numel() > 0 && eps >= 0.0
}

fn rms_norm(x: &Tensor, weight: &Tensor, eps: f64, out: &Output) -> Result<()> {
    check_rms_weight(x, weight)?;
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    let is_fused = fuses(&aclnn::RmsNorm, suits_rms_kernel(x, weight, eps))?;
    let (kept, rstd) = (x.rank() - weight.rank(), rms_statistics(x, weight)?);
    if is_fused {
        if !is_written_directly(out) {
            check_apart(&x.queue, &[x, weight], &[out])?;
        }
        return generated(&x.queue, out, &|out| {
            aclnn::RmsNorm.run(&x.queue, (x, weight, eps, Out(out), Out(&*rstd)))
        });
    }
    with_dtype(&x.queue, x, DType::F32, |x| {
        let wide = x.queue.scratch(DType::F32, x.shape())?;
        let dims: SmallVec<[isize; MAX_RANK]> = (kept..x.rank()).map(usize::cast_signed).collect();
        x.mul_into(x, &wide)?;
        wide.mean_into(&dims[..], true, &rstd)?;
        rstd.add_into(eps, &rstd)?;
        rstd.rsqrt_into(&rstd)?;
        x.mul_into(&*rstd, &wide)?;
        wide.mul_into(weight, &wide)?;
        wide.cast_into(out.dtype(), out)
    })
}
