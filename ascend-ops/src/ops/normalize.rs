//! Softmax, layer norm and RMS norm.

use smallvec::SmallVec;

use super::output::{Output, through, with_dtype};
use crate::chip::{Chip, RmsNormKernel};
use crate::dtypes::{CORE_FLOATS, FLOATS};
use crate::error::require;
use crate::launch::{Launcher, Out, aclnn, check_apart, is_recording, kind};
use crate::tensor::layout::{MAX_RANK, Shape};
use crate::{DType, Result, Tensor};

methods! {
    /// `exp(x) / sum(exp(x))` along `dim`.
    softmax, softmax_into(dim: isize) -> out, FLOATS => softmax(&aclnn::Softmax, dim);
    /// The logarithm of [`softmax`](Self::softmax), without its underflow.
    log_softmax, log_softmax_into(dim: isize) -> out, FLOATS => softmax(&aclnn::LogSoftmax, dim);
    /// `(x - mean) / sqrt(variance + eps) * weight + bias`, over the last dimensions.
    ///
    /// Those must be `shape`, which is also the weight's and the bias's. These two have one dtype:
    /// this tensor's, or f32.
    layer_norm, layer_norm_into(shape: &[usize], weight: Option<&Tensor>, bias: Option<&Tensor>, eps: f64) -> out, CORE_FLOATS => layer_norm(shape, weight, bias, eps);
    /// `x / sqrt(mean(x²) + eps) * weight`, over the last dimensions, which must be the weight's.
    ///
    /// The weight has this tensor's dtype, or f32. Where the chip has no such kernel, it is made of
    /// other operators.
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

fn rms_norm(x: &Tensor, weight: &Tensor, eps: f64, out: &Output) -> Result<()> {
    check_normalized(x, weight.shape())?;
    check_parameter_dtype(x, weight)?;
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    let (kept, mut statistics) = (x.rank() - weight.rank(), Shape::from_slice(x.shape()));
    statistics[kept..].fill(1);
    // CANN always writes this second output, so it is always given one of the right shape.
    let rstd = x.queue.scratch(DType::F32, &statistics)?;
    let chip = Chip::of(x.device());
    let has_kernel = match chip.rms_norm {
        RmsNormKernel::Absent => false,
        RmsNormKernel::Limited => {
            weight.dtype() == x.dtype() && x.shape()[x.rank() - 1] * x.dtype().size() >= 32
        }
        RmsNormKernel::Full => true,
    };
    // The kernel refuses a negative epsilon (`rms_norm_tiling.cpp`).
    if has_kernel && weight.numel() > 0 && eps >= 0.0 {
        let run =
            |out: &Tensor| aclnn::RmsNorm.run(&x.queue, (x, weight, eps, Out(out), Out(&*rstd)));
        // CANN generates this operator from its kernel, so no copy follows the kernel: it ignores
        // the output's strides, and does not protect what comes after it (opbase, `indv_executor_tensor.cpp`).
        // A recorded output may later be rebound to a place where something does.
        let may_spill = chip.writes_whole_blocks && (out.shares_last_block() || is_recording());
        if out.is_contiguous() && !may_spill {
            return run(out);
        }
        check_apart(&x.queue, &[x, weight], &[out])?;
        return through(&x.queue, out.dtype(), out, &run);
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
