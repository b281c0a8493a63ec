//! Functions of each element.

use ascend_rt::DType::{Bool, F64, I16, I32, I64, U8};

use super::output::{Output, with_dtype};
use crate::dtypes::{COMMON, CORE_FLOATS, FLOATS, NUMBERS, as_float};
use crate::launch::{Launcher, Out, aclnn, kind};
use crate::{Result, Tensor};

methods! {
    /// The absolute value. The minimum of a signed integer type stays negative.
    #[doc = example!(x = [-2, 0, 3] [3]; x.abs()? => i32 [2, 0, 3])]
    abs, abs_into() -> out, NUMBERS => unary(&aclnn::Abs);
    /// The negation.
    #[doc = example!(x = [-2, 0, 3] [3]; x.neg()? => i32 [2, 0, -3])]
    neg, neg_into() -> out, NUMBERS.without(&[I16, U8]) => unary(&aclnn::Neg);
    /// `max(x, 0)`.
    #[doc = example!(x = [-2, 0, 3] [3]; x.relu()? => i32 [0, 0, 3])]
    relu, relu_into() -> out, NUMBERS.without(&[I16, F64]) => unary(&aclnn::Relu);
    /// `x * sigmoid(x)`.
    #[doc = example!(x = [-1f32, 1.] [2]; x.silu()? => about "[-0.27, 0.73]")]
    silu, silu_into() -> out, CORE_FLOATS => unary(&aclnn::Silu);
    /// `x` times the normal distribution function of `x`.
    #[doc = example!(x = [-1f32, 1.] [2]; x.gelu(Gelu::Exact)? => about "[-0.16, 0.84]")]
    gelu, gelu_into(form: Gelu) -> out, CORE_FLOATS => gelu(form);
    /// `e` to the power of each element. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.exp()? => about "[1.00, 2.72]")]
    exp, exp_into() -> out, COMMON => real(&aclnn::Exp);
    /// The natural logarithm. Integers give f32.
    #[doc = example!(x = [1f32, 10.] [2]; x.log()? => about "[0.00, 2.30]")]
    log, log_into() -> out, COMMON => real(&aclnn::Log);
    /// The square root. Integers give f32.
    #[doc = example!(x = [4f32, 2.] [2]; x.sqrt()? => about "[2.00, 1.41]")]
    sqrt, sqrt_into() -> out, COMMON => real(&aclnn::Sqrt);
    /// `1 / sqrt(x)`. Integers give f32.
    #[doc = example!(x = [4f32, 2.] [2]; x.rsqrt()? => about "[0.50, 0.71]")]
    rsqrt, rsqrt_into() -> out, COMMON => real(&aclnn::Rsqrt);
    /// `1 / x`. Integers give f32.
    #[doc = example!(x = [4f32, 3.] [2]; x.reciprocal()? => about "[0.25, 0.33]")]
    reciprocal, reciprocal_into() -> out, COMMON => real(&aclnn::Reciprocal);
    /// The sine. Integers give f32. Huawei promises accuracy up to 10⁷, or 65504 on the 310P.
    #[doc = example!(x = [0f32, 1.] [2]; x.sin()? => about "[0.00, 0.84]")]
    sin, sin_into() -> out, COMMON => real(&aclnn::Sin);
    /// The cosine, with the same notes as [`sin`](Self::sin).
    #[doc = example!(x = [0f32, 1.] [2]; x.cos()? => about "[1.00, 0.54]")]
    cos, cos_into() -> out, COMMON => real(&aclnn::Cos);
    /// The hyperbolic tangent. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.tanh()? => about "[0.00, 0.76]")]
    tanh, tanh_into() -> out, COMMON.without(&[F64]) => real(&aclnn::Tanh);
    /// The error function. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.erf()? => about "[0.00, 0.84]")]
    erf, erf_into() -> out, COMMON => real(&aclnn::Erf);
    /// `1 / (1 + exp(-x))`. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.sigmoid()? => about "[0.50, 0.73]")]
    sigmoid, sigmoid_into() -> out, COMMON => real(&aclnn::Sigmoid);
    /// The tangent. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.tan()? => about "[0.00, 1.56]")]
    tan, tan_into() -> out, COMMON => real(&aclnn::Tan);
    /// The inverse sine. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.asin()? => about "[0.00, 1.57]")]
    asin, asin_into() -> out, COMMON => real(&aclnn::Asin);
    /// The inverse cosine. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.acos()? => about "[1.57, 0.00]")]
    acos, acos_into() -> out, COMMON => real(&aclnn::Acos);
    /// The inverse tangent. Integers give f32.
    #[doc = example!(x = [0f32, 2.] [2]; x.atan()? => about "[0.00, 1.11]")]
    atan, atan_into() -> out, COMMON => real(&aclnn::Atan);
    /// The hyperbolic sine. Integers give f32.
    #[doc = example!(x = [0f32, 2.] [2]; x.sinh()? => about "[0.00, 3.63]")]
    sinh, sinh_into() -> out, COMMON => real(&aclnn::Sinh);
    /// The hyperbolic cosine. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.cosh()? => about "[1.00, 1.54]")]
    cosh, cosh_into() -> out, COMMON => real(&aclnn::Cosh);
    /// The inverse hyperbolic sine. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.asinh()? => about "[0.00, 0.88]")]
    asinh, asinh_into() -> out, COMMON => real(&aclnn::Asinh);
    /// The inverse hyperbolic cosine. Integers give f32.
    #[doc = example!(x = [1f32, 2.] [2]; x.acosh()? => about "[0.00, 1.32]")]
    acosh, acosh_into() -> out, COMMON => real(&aclnn::Acosh);
    /// The inverse hyperbolic tangent. Integers give f32.
    #[doc = example!(x = [0f32, 0.5] [2]; x.atanh()? => about "[0.00, 0.55]")]
    atanh, atanh_into() -> out, COMMON => real(&aclnn::Atanh);
    /// 2 to the power of each element. Integers give f32.
    #[doc = example!(x = [3f32, 0.5] [2]; x.exp2()? => about "[8.00, 1.41]")]
    exp2, exp2_into() -> out, COMMON => real(&aclnn::Exp2);
    /// `exp(x) - 1`, which is accurate near 0. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.expm1()? => about "[0.00, 1.72]")]
    expm1, expm1_into() -> out, COMMON.without(&[F64]) => real(&aclnn::Expm1);
    /// `log(1 + x)`, which is accurate near 0. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.log1p()? => about "[0.00, 0.69]")]
    log1p, log1p_into() -> out, COMMON => real(&aclnn::Log1p);
    /// The logarithm to base 2. Integers give f32.
    #[doc = example!(x = [8f32, 10.] [2]; x.log2()? => about "[3.00, 3.32]")]
    log2, log2_into() -> out, COMMON => real(&aclnn::Log2);
    /// The logarithm to base 10. Integers give f32.
    #[doc = example!(x = [100f32, 2.] [2]; x.log10()? => about "[2.00, 0.30]")]
    log10, log10_into() -> out, COMMON => real(&aclnn::Log10);
    /// `1 - erf(x)`, which is accurate for a large `x`. Integers give f32.
    #[doc = example!(x = [0f32, 1.] [2]; x.erfc()? => about "[1.00, 0.16]")]
    erfc, erfc_into() -> out, COMMON => real(&aclnn::Erfc);
    /// `x * tanh(log(1 + exp(x)))`.
    #[doc = example!(x = [-1f32, 2.] [2]; x.mish()? => about "[-0.30, 1.94]")]
    mish, mish_into() -> out, CORE_FLOATS => unary(&aclnn::Mish);
    /// `clamp(x + 3, 0, 6) / 6`.
    #[doc = example!(x = [1f32, 4.] [2]; x.hardsigmoid()? => about "[0.67, 1.00]")]
    hardsigmoid, hardsigmoid_into() -> out, CORE_FLOATS => unary(&aclnn::Hardsigmoid);
    /// `x * hardsigmoid(x)`.
    #[doc = example!(x = [1f32, 4.] [2]; x.hardswish()? => about "[0.67, 4.00]")]
    hardswish, hardswish_into() -> out, CORE_FLOATS => unary(&aclnn::Hardswish);
    /// Each element, rounded up to a whole number.
    #[doc = example!(x = [-1.5f32, 2.5] [2]; x.ceil()? => f32 [-1., 3.])]
    ceil, ceil_into() -> out, FLOATS => unary(&aclnn::Ceil);
    /// Each element, rounded down to a whole number.
    #[doc = example!(x = [-1.5f32, 2.5] [2]; x.floor()? => f32 [-2., 2.])]
    floor, floor_into() -> out, NUMBERS => unary(&aclnn::Floor);
    /// The nearest whole number. A half is rounded to the even number.
    #[doc = example!(x = [-1.5f32, 2.5] [2]; x.round()? => f32 [-2., 2.])]
    round, round_into() -> out, FLOATS.and(&[I32, I64]) => unary(&aclnn::Round);
    /// Each element without its fraction.
    #[doc = example!(x = [-1.5f32, 2.5] [2]; x.trunc()? => f32 [-1., 2.])]
    trunc, trunc_into() -> out, CORE_FLOATS => unary(&aclnn::Trunc);
    /// -1, 0 or 1, by the sign of each element.
    #[doc = example!(x = [-2, 0, 3] [3]; x.sign()? => i32 [-1, 0, 1])]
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
