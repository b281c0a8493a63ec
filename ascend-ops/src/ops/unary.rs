//! Functions of each element.

use ascend_rt::DType::{F64, I16, U8};

use super::output::{Output, with_dtype};
use crate::dtypes::{COMMON, CORE_FLOATS, NUMBERS, as_float};
use crate::launch::{Launcher, Out, aclnn, kind};
use crate::{Result, Tensor};

methods! {
    /// The absolute value. The least signed integer stays as it is.
    abs, abs_into() -> out, NUMBERS => unary(&aclnn::Abs);
    /// The negation.
    neg, neg_into() -> out, NUMBERS.without(&[I16, U8]) => unary(&aclnn::Neg);
    /// `max(x, 0)`.
    relu, relu_into() -> out, NUMBERS.without(&[I16, F64]) => unary(&aclnn::Relu);
    /// `x * sigmoid(x)`.
    silu, silu_into() -> out, CORE_FLOATS => unary(&aclnn::Silu);
    /// `x` times the normal distribution function of `x`.
    gelu, gelu_into(form: Gelu) -> out, CORE_FLOATS => gelu(form);
    /// `e` to the power of each element. Integers give f32.
    exp, exp_into() -> out, COMMON => real(&aclnn::Exp);
    /// The natural logarithm. Integers give f32.
    log, log_into() -> out, COMMON => real(&aclnn::Log);
    /// The square root. Integers give f32.
    sqrt, sqrt_into() -> out, COMMON => real(&aclnn::Sqrt);
    /// `1 / sqrt(x)`. Integers give f32.
    rsqrt, rsqrt_into() -> out, COMMON => real(&aclnn::Rsqrt);
    /// `1 / x`. Integers give f32.
    reciprocal, reciprocal_into() -> out, COMMON => real(&aclnn::Reciprocal);
    /// The sine. Integers give f32. Huawei promises accuracy up to 10⁷, or 65504 on the 310P.
    sin, sin_into() -> out, COMMON => real(&aclnn::Sin);
    /// The cosine, with the same notes as [`sin`](Self::sin).
    cos, cos_into() -> out, COMMON => real(&aclnn::Cos);
    /// The hyperbolic tangent. Integers give f32.
    tanh, tanh_into() -> out, COMMON.without(&[F64]) => real(&aclnn::Tanh);
    /// The error function. Integers give f32.
    erf, erf_into() -> out, COMMON => real(&aclnn::Erf);
    /// `1 / (1 + exp(-x))`. Integers give f32.
    sigmoid, sigmoid_into() -> out, COMMON => real(&aclnn::Sigmoid);
}

/// How [`Tensor::gelu`] is computed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Gelu {
    /// With the error function, as in BERT.
    #[default]
    Exact,
    /// With the approximation by `tanh`, as in GPT-2.
    Tanh,
}

type Unary = Launcher<(kind::In, kind::Out)>;

fn unary(x: &Tensor, operator: &Unary, out: &Output) -> Result<()> {
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    operator.run(&x.queue, (x, Out(out)))
}

fn real(x: &Tensor, operator: &Unary, out: &Output) -> Result<()> {
    with_dtype(&x.queue, x, as_float(x.dtype()), |x| {
        unary(x, operator, out)
    })
}

fn gelu(x: &Tensor, form: Gelu, out: &Output) -> Result<()> {
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    aclnn::GeluV2.run(&x.queue, (x, i64::from(form == Gelu::Tanh), Out(out)))
}
