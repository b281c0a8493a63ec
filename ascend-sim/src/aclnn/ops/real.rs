//! More functions of one real number, and activations. The dtypes are those of each operator's
//! `aclnn_*.cpp` in ops-math and ops-nn.

use super::prelude::*;
use super::unary::gelu;

kernels! {
    aclnnAcos = real(Dtypes::COMMON, doubles!(|x| x.acos()));
    aclnnAsin = real(Dtypes::COMMON, doubles!(|x| x.asin()));
    aclnnAtan = real(Dtypes::COMMON, doubles!(|x| x.atan()));
    aclnnAcosh = real(Dtypes::COMMON, doubles!(|x| libm::acosh(x)));
    aclnnAsinh = real(Dtypes::COMMON, doubles!(|x| libm::asinh(x)));
    aclnnAtanh = real(Dtypes::COMMON, doubles!(|x| libm::atanh(x)));
    aclnnCosh = real(Dtypes::COMMON, doubles!(|x| x.cosh()));
    aclnnSinh = real(Dtypes::COMMON, doubles!(|x| x.sinh()));
    aclnnTan = real(Dtypes::COMMON, doubles!(|x| x.tan()));
    aclnnExp2 = real(Dtypes::COMMON, doubles!(|x| x.exp2()));
    aclnnExpm1 = real(Dtypes::CORE_FLOATS.and(&[ACL_INT64, ACL_BOOL]), doubles!(|x| x.exp_m1()));
    aclnnErfc = real(Dtypes::FLOATS.and(&[ACL_INT64, ACL_BOOL]), doubles!(|x| libm::erfc(x)));
    aclnnLog1p = real(Dtypes::COMMON, doubles!(|x| x.ln_1p()));
    aclnnLog2 = real(Dtypes::COMMON, doubles!(|x| x.log2()));
    aclnnLog10 = log10;
    aclnnAtan2 = atan2;

    // Its kernel has only the form with tanh (`gelu_dag.h`), although torch_npu calls it for both.
    aclnnGelu = same(Dtypes::CORE_FLOATS, gelu(true));
    aclnnMish = same(Dtypes::CORE_FLOATS, doubles!(|x| x * x.exp().ln_1p().tanh()));
    aclnnHardswish = castable(Dtypes::CORE_FLOATS, doubles!(|x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0));
    aclnnHardsigmoid = same(Dtypes::CORE_FLOATS.and(&[ACL_INT32]), doubles!(|x| (x + 3.0).clamp(0.0, 6.0) / 6.0));
    aclnnLeakyRelu = |plan, x, slope, out| {
        with_attributes(plan, Dtypes::FLOATS, doubles!(|x, slope| if x > 0.0 { x } else { x * slope }), x, &[slope], out)
    };
    aclnnSoftplus = |plan, x, beta, threshold, out| {
        let function = doubles!(|x, beta, threshold| if x * beta > threshold { x } else { (x * beta).exp().ln_1p() / beta });
        with_attributes(plan, Dtypes::CORE_FLOATS, function, x, &[beta, threshold], out)
    };
    aclnnElu = |plan, x, alpha, scale, input_scale, out| {
        let function = doubles!(|x, alpha, scale, input_scale| scale * if x > 0.0 { x } else { alpha * (x * input_scale).exp_m1() });
        with_attributes(plan, Dtypes::FLOATS, function, x, &[alpha, scale, input_scale], out)
    };
    aclnnHardtanh = hardtanh;
    aclnnNanToNum = nan_to_num;
}

/// An activation whose kernel gets its scalars as f32 attributes.
fn with_attributes(
    plan: &mut Plan,
    dtypes: Dtypes,
    function: Function,
    input: In,
    attributes: &[Scalar],
    out: Out,
) -> Result<Kernel> {
    let dtype = input.dtype;
    plan.check(&input, dtypes)?;
    plan.check_result(&out, dtypes, dtype)?;
    let attributes = attributes.iter().map(|scalar| attribute(scalar.to_lane()));
    plan.map(
        function,
        dtype,
        [input.into()].into_iter().chain(attributes).collect(),
        out,
    )
}

pub(super) fn attribute(value: f32) -> Operand {
    Operand::Exact(Scalar::float(value.into()))
}

fn log10(plan: &mut Plan, input: In, out: Out) -> Result<Kernel> {
    out.check_dtype(as_float(input.dtype))?;
    real(Dtypes::COMMON, doubles!(|x| x.log10()))(plan, input, out)
}

fn atan2(plan: &mut Plan, a: In, b: In, out: Out) -> Result<Kernel> {
    let b = b.into();
    let dtype = as_float(plan.check_pair(&a, &b, Dtypes::COMMON)?);
    plan.check(&out, Dtypes::FLOATS)?;
    plan.map(doubles!(|a, b| a.atan2(b)), dtype, vec![a.into(), b], out)
}

fn hardtanh(plan: &mut Plan, input: In, min: Scalar, max: Scalar, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::NUMBERS)?;
    out.check_dtype(input.dtype)?;
    plan.map(
        super::ternary::clamped(),
        out.dtype,
        vec![input.into(), min.into(), max.into()],
        out,
    )
}

fn nan_to_num(
    plan: &mut Plan,
    input: In,
    nan: f32,
    high: f32,
    low: f32,
    out: Out,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON.without(&[ACL_DOUBLE]))?;
    out.check_dtype(input.dtype)?;
    if !is_float(input.dtype) {
        return plan.map(integers!(|x| x), out.dtype, vec![input.into()], out);
    }
    let function = doubles!(|x, nan, high, low| match x {
        f64::INFINITY => high,
        f64::NEG_INFINITY => low,
        _ if x.is_nan() => nan,
        _ => x,
    });
    plan.map(
        function,
        out.dtype,
        vec![
            input.into(),
            attribute(nan),
            attribute(high),
            attribute(low),
        ],
        out,
    )
}
