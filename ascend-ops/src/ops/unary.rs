//! Functions of each element.

use ascend_rt::DType::{Bool, F64, I16, I32, I64, U8};

use super::output::{Output, with_dtype};
use crate::dtypes::{COMMON, CORE_FLOATS, FLOATS, NUMBERS, as_float};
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
    /// The tangent. Integers give f32.
    tan, tan_into() -> out, COMMON => real(&aclnn::Tan);
    /// The inverse sine. Integers give f32.
    asin, asin_into() -> out, COMMON => real(&aclnn::Asin);
    /// The inverse cosine. Integers give f32.
    acos, acos_into() -> out, COMMON => real(&aclnn::Acos);
    /// The inverse tangent. Integers give f32.
    atan, atan_into() -> out, COMMON => real(&aclnn::Atan);
    /// The hyperbolic sine. Integers give f32.
    sinh, sinh_into() -> out, COMMON => real(&aclnn::Sinh);
    /// The hyperbolic cosine. Integers give f32.
    cosh, cosh_into() -> out, COMMON => real(&aclnn::Cosh);
    /// The inverse hyperbolic sine. Integers give f32.
    asinh, asinh_into() -> out, COMMON => real(&aclnn::Asinh);
    /// The inverse hyperbolic cosine. Integers give f32.
    acosh, acosh_into() -> out, COMMON => real(&aclnn::Acosh);
    /// The inverse hyperbolic tangent. Integers give f32.
    atanh, atanh_into() -> out, COMMON => real(&aclnn::Atanh);
    /// 2 to the power of each element. Integers give f32.
    exp2, exp2_into() -> out, COMMON => real(&aclnn::Exp2);
    /// `exp(x) - 1`, which is accurate near 0. Integers give f32.
    expm1, expm1_into() -> out, COMMON.without(&[F64]) => real(&aclnn::Expm1);
    /// `log(1 + x)`, which is accurate near 0. Integers give f32.
    log1p, log1p_into() -> out, COMMON => real(&aclnn::Log1p);
    /// The logarithm to base 2. Integers give f32.
    log2, log2_into() -> out, COMMON => real(&aclnn::Log2);
    /// The logarithm to base 10. Integers give f32.
    log10, log10_into() -> out, COMMON => real(&aclnn::Log10);
    /// `1 - erf(x)`, which is accurate for a large `x`. Integers give f32.
    erfc, erfc_into() -> out, COMMON => real(&aclnn::Erfc);
    /// `x * tanh(log(1 + exp(x)))`.
    mish, mish_into() -> out, CORE_FLOATS => unary(&aclnn::Mish);
    /// `clamp(x + 3, 0, 6) / 6`.
    hardsigmoid, hardsigmoid_into() -> out, CORE_FLOATS => unary(&aclnn::Hardsigmoid);
    /// `x * hardsigmoid(x)`.
    hardswish, hardswish_into() -> out, CORE_FLOATS => unary(&aclnn::Hardswish);
    /// The least whole number that is not below each element.
    ceil, ceil_into() -> out, FLOATS => unary(&aclnn::Ceil);
    /// The largest whole number that is not above each element.
    floor, floor_into() -> out, NUMBERS => unary(&aclnn::Floor);
    /// The nearest whole number. A half goes to the even one.
    round, round_into() -> out, FLOATS.and(&[I32, I64]) => unary(&aclnn::Round);
    /// Each element without its fraction.
    trunc, trunc_into() -> out, CORE_FLOATS => unary(&aclnn::Trunc);
    /// -1, 0 or 1, by the sign of each element.
    sign, sign_into() -> out, FLOATS.and(&[I32, I64, Bool]) => unary(&aclnn::Sign);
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
