//! Matrix products.
//!
//! Each writes a contiguous tensor, since Huawei's pages do not promise that its output may be strided.

use std::sync::Arc;

use super::movement::convert;
use super::output::{Output, dense};
use crate::chip::Chip;
use crate::dtypes::CORE_FLOATS;
use crate::error::require;
use crate::launch::{Launcher, Out, Queue, aclnn, check_apart, kind};
use crate::tensor::layout::{Shape, broadcast, check_stretches};
use crate::{DType, Result, Tensor};

methods! {
    /// The matrix product with a tensor of the same dtype, with [`Precision::Exact`].
    ///
    /// Each operand has 1 to 6 dimensions. All but the last two broadcast, and a vector is taken as one
    /// row on the left, or one column on the right.
    #[doc = example!(x = [1f32, 2., 3., 4.] [2, 2]; x.matmul(&x)? => f32 [7., 10., 15., 22.])]
    matmul, matmul_into(other: &Tensor) -> out, CORE_FLOATS => matmul(other, Precision::Exact);
    /// [`matmul`](Self::matmul) with a chosen precision.
    #[doc = example!(
        x = [1f32, 2., 3., 4.] [2, 2];
        x.matmul_with(&x, Precision::AllowLower)? => f32 [7., 10., 15., 22.]
    )]
    matmul_with, matmul_with_into(other: &Tensor, precision: Precision) -> out, CORE_FLOATS => matmul(other, precision);
    /// The products of `[batch, m, k]` and `[batch, k, n]`, with [`Precision::Exact`].
    #[doc = example!(x = [1f32, 2., 3., 4.] [2, 1, 2]; x.bmm(&x.transpose(1, 2)?)? => f32 [5., 25.])]
    bmm, bmm_into(other: &Tensor) -> out, CORE_FLOATS => bmm(other, Precision::Exact);
    /// [`bmm`](Self::bmm) with a chosen precision.
    bmm_with, bmm_with_into(other: &Tensor, precision: Precision) -> out, CORE_FLOATS => bmm(other, precision);
    /// This tensor, broadcast, plus the product of two matrices, with [`Precision::Exact`].
    #[doc = example!(
        x = [1f32, 2., 3., 4.] [2, 2], bias = [100f32] [1];
        bias.addmm(&x, &x)? => f32 [107., 110., 115., 122.]
    )]
    addmm, addmm_into(a: &Tensor, b: &Tensor) -> out, CORE_FLOATS => addmm([a, b], [1.0; 2], Precision::Exact);
    /// `beta * self + alpha * (a @ b)`, with a chosen precision. A term whose factor is 0 is left
    /// out, so its NaN does not show.
    addmm_with, addmm_with_into(a: &Tensor, b: &Tensor, beta: f64, alpha: f64, precision: Precision) -> out, CORE_FLOATS => addmm([a, b], [beta, alpha], precision);
    /// `self @ weight.t() + bias`, for a weight of `[out, in]`, with [`Precision::Exact`].
    #[doc = example!(
        x = [1f32, 10.] [1, 2], weight = [1f32, 2., 3., 4.] [2, 2];
        x.linear(&weight, None)? => f32 [21., 43.]
    )]
    linear, linear_into(weight: &Tensor, bias: Option<&Tensor>) -> out, CORE_FLOATS => linear(weight, bias, Precision::Exact);
    /// [`linear`](Self::linear) with a chosen precision.
    linear_with, linear_with_into(weight: &Tensor, bias: Option<&Tensor>, precision: Precision) -> out, CORE_FLOATS => linear(weight, bias, precision);
}

/// How f32 matrices are multiplied: CANN's `cubeMathType`. It does not affect f16 and bf16.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// In f32. The 910, 310P and 310B cannot, and give an error.
    #[default]
    Exact = 0,
    /// In the chip's lower precision: HF32 on the A2 and A3, and f16 on the 910, 310P and 310B.
    AllowLower = 1,
    /// In f16, so that values above 65504 overflow.
    F16 = 2,
    /// In HF32, which has the range of f32 and about the precision of f16. Not on the 910, 310P or
    /// 310B.
    Hf32 = 3,
}

impl Precision {
    /// [`Exact`](Self::Exact) where the chip has it, and [`AllowLower`](Self::AllowLower) elsewhere.
    pub fn highest(device: &crate::Device) -> Self {
        if Chip::of(device).multiplies_f32_as_f16 {
            Self::AllowLower
        } else {
            Self::Exact
        }
    }

    #[inline]
    pub(super) fn mode(self, a: &Tensor, b: &Tensor) -> Result<i8> {
        require!(a.dtype() == b.dtype(), DType, "the dtypes differ");
        if a.dtype() != DType::F32 {
            return Ok(Self::Exact as i8);
        }
        require!(
            matches!(self, Self::AllowLower | Self::F16)
                || Self::highest(a.device()) == Self::Exact,
            Unsupported,
            "the {} multiplies f32 only as f16; choose Precision::AllowLower, or cast to f16",
            a.device().soc_name()
        );
        Ok(self as i8)
    }
}

#[inline(always)]
fn product_shape(a: &[usize], b: &[usize]) -> Result<Shape> {
    require!(
        (1..=6).contains(&a.len()) && (1..=6).contains(&b.len()),
        Shape,
        "each operand needs 1 to 6 dimensions"
    );
    let ((a_batch, a), (b_batch, b)) = (
        a.split_at(a.len().saturating_sub(2)),
        b.split_at(b.len().saturating_sub(2)),
    );
    let (k, other_k) = (a[a.len() - 1], b[0]);
    require!(
        k == other_k,
        Shape,
        "rows of {k} cannot be multiplied by columns of {other_k}"
    );
    let mut shape = match (a_batch, b_batch) {
        ([], []) => Shape::new(),
        _ => broadcast(a_batch, b_batch)?,
    };
    if let [m, _] = a {
        shape.push(*m);
    }
    if let [_, n] = b {
        shape.push(*n);
    }
    Ok(shape)
}

fn multiply(
    a: &Tensor,
    operator: &Launcher<(kind::In, kind::In, kind::Out, i8)>,
    b: &Tensor,
    precision: Precision,
    out: &Output,
) -> Result<()> {
    let mode = precision.mode(a, b)?;
    let out = out.get(&a.queue, a.dtype(), &product_shape(a.shape(), b.shape())?)?;
    dense(&a.queue, out, |out| {
        operator.run(&a.queue, (a, b, Out(out), mode))
    })
}

fn matmul(a: &Tensor, b: &Tensor, precision: Precision, out: &Output) -> Result<()> {
    multiply(a, &aclnn::Matmul, b, precision, out)
}

fn bmm(a: &Tensor, b: &Tensor, precision: Precision, out: &Output) -> Result<()> {
    require!(
        a.rank() == 3 && b.rank() == 3 && a.shape()[0] == b.shape()[0],
        Shape,
        "each operand needs 3 dimensions, of which the first are equal"
    );
    multiply(a, &aclnn::BatchMatMul, b, precision, out)
}

fn addmm(
    bias: &Tensor,
    matrices: [&Tensor; 2],
    factors: [f64; 2],
    precision: Precision,
    out: &Output,
) -> Result<()> {
    addmm_on(bias, bias, matrices, factors, precision, out)
}

/// Runs on the stream of `on`.
fn addmm_on(
    on: &Tensor,
    bias: &Tensor,
    [a, b]: [&Tensor; 2],
    [beta, alpha]: [f64; 2],
    precision: Precision,
    out: &Output,
) -> Result<()> {
    if bias.rank() == 0 {
        return addmm_on(
            on,
            &bias.unsqueeze(0)?,
            [a, b],
            [beta, alpha],
            precision,
            out,
        );
    }
    require!(bias.dtype() == a.dtype(), DType, "the dtypes differ");
    require!(
        a.rank() == 2 && b.rank() == 2,
        Shape,
        "the factors must be matrices"
    );
    let (mode, shape) = (precision.mode(a, b)?, product_shape(a.shape(), b.shape())?);
    check_stretches(bias.shape(), &shape)?;
    let out = out.get(&on.queue, a.dtype(), &shape)?;
    let is_plain = beta == 1.0 && alpha == 1.0 && bias.dtype() == DType::F32;
    if !is_plain && !is_right_in_one_call(bias, a.shape()[1], [beta, alpha]) {
        return addmm_in_steps(&on.queue, bias, [a, b], [beta, alpha], mode, out);
    }
    let [beta, alpha] = [beta, alpha].map(crate::Scalar::from);
    dense(&on.queue, out, |out| {
        aclnn::Addmm.run(&on.queue, (bias, a, b, beta, alpha, Out(out), mode))
    })
}

/// Whether Addmm gives PyTorch's result, for a product of `k` terms (`aclnn_addmm.cpp`).
#[inline(never)]
fn is_right_in_one_call(bias: &Tensor, k: usize, [beta, alpha]: [f64; 2]) -> bool {
    // CANN takes such a factor for 0.
    let is_lost = |factor: f64| factor != 0.0 && (factor as f32).abs() <= f32::EPSILON;
    // With no product, CANN multiplies the bias by beta, so that a beta of 0 keeps its NaN.
    let keeps_nan = beta == 0.0 && (alpha == 0.0 || k == 0);
    // A product that is stored in 16 bits may overflow, although the result would fit.
    let rounds_once = || {
        let is_fused = beta == 1.0 && matches!(bias.shape(), [_] | [1, _]);
        (alpha == 1.0 && (beta == 0.0 || is_fused))
            || (beta != 0.0 && !Chip::of(bias.device()).rounds_product_before_bias)
    };
    !is_lost(alpha) && !is_lost(beta) && !keeps_nan && (bias.dtype() == DType::F32 || rounds_once())
}

/// Computes in f32, and leaves out a term whose factor is 0.
#[cold]
fn addmm_in_steps(
    queue: &Arc<Queue>,
    bias: &Tensor,
    [a, b]: [&Tensor; 2],
    [beta, alpha]: [f64; 2],
    mode: i8,
    out: &Tensor,
) -> Result<()> {
    check_apart(queue, &[bias, a, b], &[out])?;
    let sum = queue.scratch(DType::F32, out.shape())?;
    if alpha == 0.0 || a.shape()[1] == 0 {
        sum.fill(0)?;
    } else {
        aclnn::Matmul.run(queue, (a, b, Out(&*sum), mode))?;
        sum.mul_into(alpha, &sum)?;
    }
    if beta != 0.0 {
        let scaled = queue.scratch(DType::F32, bias.shape())?;
        convert(queue, bias, &scaled)?;
        scaled.mul_into(beta, &scaled)?;
        sum.add_into(&*scaled, &sum)?;
    }
    convert(queue, &sum, out)
}

fn linear(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    precision: Precision,
    out: &Output,
) -> Result<()> {
    require!(
        weight.rank() == 2 && x.shape().last() == weight.shape().last(),
        Shape,
        "the weight must be a matrix whose rows are as long as the input's"
    );
    let (features, mut shape) = (
        weight.shape()[0],
        Shape::from_slice(&x.shape()[..x.rank() - 1]),
    );
    require!(
        bias.is_none_or(|bias| bias.shape() == [features]),
        Shape,
        "the bias must have shape [{features}]"
    );
    // As one matrix, the weight is read once however many rows there are.
    let rows = shape.iter().product();
    shape.push(features);
    let out = out.get(&x.queue, x.dtype(), &shape)?;
    let (folded, weight) = ([rows, weight.shape()[1]], weight.t()?);
    let packed;
    let matrix = match x.try_view(&folded)? {
        Some(matrix) => matrix,
        None => {
            packed = x.queue.scratch(x.dtype(), x.shape())?;
            packed.copy_from(x)?;
            packed.view(folded)?
        }
    };
    dense(&x.queue, out, |out| {
        let out = out.view([rows, features])?;
        match bias {
            Some(bias) => addmm_on(
                x,
                bias,
                [&matrix, &weight],
                [1.0; 2],
                precision,
                &Output::given(&out),
            ),
            None => matmul(&matrix, &weight, precision, &Output::given(&out)),
        }
    })
}
