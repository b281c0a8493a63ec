//! Functions of each element.

use ascend_rt::DType::{F64, I16, U8};

use super::output::{Output, with_dtype};
use crate::dtypes::{COMMON, CORE_FLOATS, NUMBERS, as_float};
use crate::launch::{Out, Wrapped, c, wrap};
use crate::{Result, Tensor};

wrap! {
    ABS = aclnnAbsGetWorkspaceSize, elementwise;
    NEG = aclnnNegGetWorkspaceSize, elementwise;
    RELU = aclnnReluGetWorkspaceSize, elementwise;
    SILU = aclnnSiluGetWorkspaceSize, elementwise;
    GELU = aclnnGeluV2GetWorkspaceSize, elementwise;
    EXP = aclnnExpGetWorkspaceSize, elementwise;
    LOG = aclnnLogGetWorkspaceSize, elementwise;
    SQRT = aclnnSqrtGetWorkspaceSize, elementwise;
    RSQRT = aclnnRsqrtGetWorkspaceSize, elementwise;
    RECIPROCAL = aclnnReciprocalGetWorkspaceSize, elementwise;
    SIN = aclnnSinGetWorkspaceSize, elementwise;
    COS = aclnnCosGetWorkspaceSize, elementwise;
    TANH = aclnnTanhGetWorkspaceSize, elementwise;
    ERF = aclnnErfGetWorkspaceSize, elementwise;
    SIGMOID = aclnnSigmoidGetWorkspaceSize, elementwise;
}

methods! {
    /// The absolute value. The least signed integer stays as it is.
    abs, abs_into() -> out, NUMBERS => unary(&ABS);
    /// The negation.
    neg, neg_into() -> out, NUMBERS.without(&[I16, U8]) => unary(&NEG);
    /// `max(x, 0)`.
    relu, relu_into() -> out, NUMBERS.without(&[I16, F64]) => unary(&RELU);
    /// `x * sigmoid(x)`.
    silu, silu_into() -> out, CORE_FLOATS => unary(&SILU);
    /// `x` times the normal distribution function of `x`.
    gelu, gelu_into(form: Gelu) -> out, CORE_FLOATS => gelu(form);
    /// `e` to the power of each element. Integers give f32.
    exp, exp_into() -> out, COMMON => real(&EXP);
    /// The natural logarithm. Integers give f32.
    log, log_into() -> out, COMMON => real(&LOG);
    /// The square root. Integers give f32.
    sqrt, sqrt_into() -> out, COMMON => real(&SQRT);
    /// `1 / sqrt(x)`. Integers give f32.
    rsqrt, rsqrt_into() -> out, COMMON => real(&RSQRT);
    /// `1 / x`. Integers give f32.
    reciprocal, reciprocal_into() -> out, COMMON => real(&RECIPROCAL);
    /// The sine. Integers give f32. Huawei promises accuracy up to 10⁷, or 65504 on the 310P.
    sin, sin_into() -> out, COMMON => real(&SIN);
    /// The cosine, with the same notes as [`sin`](Self::sin).
    cos, cos_into() -> out, COMMON => real(&COS);
    /// The hyperbolic tangent. Integers give f32.
    tanh, tanh_into() -> out, COMMON.without(&[F64]) => real(&TANH);
    /// The error function. Integers give f32.
    erf, erf_into() -> out, COMMON => real(&ERF);
    /// `1 / (1 + exp(-x))`. Integers give f32.
    sigmoid, sigmoid_into() -> out, COMMON => real(&SIGMOID);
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

type Unary = Wrapped<(c::Tensor, c::Tensor)>;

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
    GELU.run(&x.queue, (x, i64::from(form == Gelu::Tanh), Out(out)))
}
