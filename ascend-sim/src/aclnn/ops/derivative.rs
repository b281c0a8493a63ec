//! Gradients of activations. The dtypes are those of each operator's `aclnn_*_backward.cpp` in ops-nn.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::prelude::*;
use super::real::attribute;

kernels! {
    aclnnSigmoidBackward = binary(Dtypes::FLOATS, doubles!(|gradient, y| gradient * y * (1.0 - y)));
    aclnnTanhBackward = binary(Dtypes::FLOATS, doubles!(|gradient, y| gradient * (1.0 - y * y)));
    aclnnSiluBackward = binary(Dtypes::CORE_FLOATS, doubles!(|gradient, x| gradient * x.sigmoid() * (1.0 + x * (1.0 - x.sigmoid()))));
    aclnnGeluBackward = |plan, gradient: In, x: In, out: Out| {
        // Only the common dtype must be a float.
        let x = x.into();
        let dtype = plan.check_pair(&gradient, &x, Dtypes::COMMON)?;
        Dtypes::CORE_FLOATS.check("the common dtype", dtype)?;
        plan.check_result(&out, Dtypes::CORE_FLOATS, dtype)?;
        plan.map(gelu_by_tanh(), dtype, vec![gradient.into(), x], out)
    };
    aclnnGeluBackwardV2 = gelu;
    aclnnThresholdBackward = threshold;
    aclnnMishBackward = binary(Dtypes::CORE_FLOATS, doubles!(|gradient, x| {
        let tanh = x.exp().ln_1p().tanh();
        gradient * (tanh + x * x.sigmoid() * (1.0 - tanh * tanh))
    }));
    aclnnHardswishBackward = |plan, gradient: In, x: In, out: Out| {
        gradient.check_dtype(x.dtype).and(out.check_dtype(x.dtype))?;
        let function = doubles!(|gradient, x| if x < -3.0 { 0.0 } else if x > 3.0 { gradient } else { gradient * (x / 3.0 + 0.5) });
        of_one_shape(plan, Dtypes::CORE_FLOATS, function, [gradient, x], &[], out)
    };
    aclnnHardsigmoidBackward = |plan, gradient, x, out| {
        let function = doubles!(|gradient, x| if x.abs() < 3.0 { gradient / 6.0 } else { 0.0 });
        of_one_shape(plan, Dtypes::CORE_FLOATS, function, [gradient, x], &[], out)
    };
    aclnnHardtanhBackward = |plan, gradient: In, x: In, min, max, out| {
        gradient.check_dtype(x.dtype)?;
        let function = doubles!(|gradient, x, min, max| if x <= min || x >= max { 0.0 } else { gradient });
        of_one_shape(plan, Dtypes::CORE_FLOATS, function, [gradient, x], &[min, max], out)
    };
    aclnnSoftplusBackward = |plan, gradient: In, x, beta, threshold, out| {
        plan.check(&gradient, Dtypes::FLOATS)?;
        let function = doubles!(|gradient, x, beta, threshold| if x * beta > threshold { gradient } else { gradient * (x * beta).sigmoid() });
        of_one_shape(plan, Dtypes::COMMON, function, [gradient, x], &[beta, threshold], out)
    };
    aclnnLeakyReluBackward = leaky_relu;
    aclnnEluBackward = elu;
}

/// A gradient whose two operands do not broadcast, and whose kernel gets its scalars as f32.
fn of_one_shape(
    plan: &mut Plan,
    dtypes: Dtypes,
    function: Function,
    [gradient, input]: [In; 2],
    attributes: &[Scalar],
    out: Out,
) -> Result<Kernel> {
    gradient.check_shape(&input.dims)?;
    let input = input.into();
    let dtype = plan.check_pair(&gradient, &input, dtypes)?;
    plan.check_result(&out, Dtypes::FLOATS, dtype)?;
    let mut operands = vec![gradient.into(), input];
    operands.extend(attributes.iter().map(|scalar| attribute(scalar.to_lane())));
    plan.map(function, dtype, operands, out)
}

/// With a negative factor, the result's sign does not tell the input's.
fn check_invertible(is_result: bool, name: &str, factor: Scalar) -> Result {
    ensure!(
        !(is_result && factor.to_f64() < 0.0),
        "{name} is {factor}, so the gradient needs the input and not the result"
    );
    Ok(())
}

fn leaky_relu(
    plan: &mut Plan,
    gradient: In,
    input: In,
    slope: Scalar,
    is_result: bool,
    out: Out,
) -> Result<Kernel> {
    check_invertible(is_result, "negativeSlope", slope)?;
    let input = input.into();
    let dtype = plan.check_pair(&gradient, &input, Dtypes::FLOATS)?;
    plan.check_result(&out, Dtypes::FLOATS, dtype)?;
    let function = doubles!(|gradient, x, slope| gradient * if x > 0.0 { 1.0 } else { slope });
    let operands = vec![gradient.into(), input, attribute(slope.to_lane())];
    plan.map(function, dtype, operands, out)
}

#[allow(clippy::too_many_arguments)]
fn elu(
    plan: &mut Plan,
    gradient: In,
    alpha: Scalar,
    scale: Scalar,
    input_scale: Scalar,
    is_result: bool,
    input: In,
    out: Out,
) -> Result<Kernel> {
    check_invertible(is_result, "alpha", alpha)?;
    input.check_dtype(gradient.dtype)?;
    let function = doubles!(|gradient, x, alpha, scale, input_scale, is_result| {
        let slope = match x <= 0.0 {
            true if is_result.is_true() => input_scale * (x + alpha * scale),
            true => input_scale * alpha * scale * (x * input_scale).exp(),
            false => scale,
        };
        gradient * slope
    });
    let attributes = [alpha, scale, input_scale, Scalar::integer(is_result.into())];
    of_one_shape(
        plan,
        Dtypes::CORE_FLOATS,
        function,
        [gradient, input],
        &attributes,
        out,
    )
}

const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

fn gelu_by_tanh() -> Function {
    doubles!(|gradient, x| {
        let tanh = (SQRT_2_OVER_PI * (x + 0.044715 * x * x * x)).tanh();
        let inner_slope = SQRT_2_OVER_PI * (1.0 + 3.0 * 0.044715 * x * x);
        gradient * 0.5 * (1.0 + tanh + x * (1.0 - tanh * tanh) * inner_slope)
    })
}

fn gelu(plan: &mut Plan, gradient: In, input: In, form: String, out: Out) -> Result<Kernel> {
    ensure!(
        form == "none" || form == "tanh",
        "approximate is {form:?}, not \"none\" or \"tanh\""
    );
    let exact = doubles!(|gradient, x| gradient
        * 0.5
        * (1.0 + libm::erf(x * FRAC_1_SQRT_2) + x * SQRT_2_OVER_PI * (-0.5 * x * x).exp()));
    binary(
        Dtypes::CORE_FLOATS,
        if form == "tanh" {
            gelu_by_tanh()
        } else {
            exact
        },
    )(plan, gradient, input, out)
}

fn threshold(
    plan: &mut Plan,
    gradient: In,
    input: In,
    threshold: Scalar,
    out: Out,
) -> Result<Kernel> {
    plan.check(
        &input,
        Dtypes::CORE_FLOATS.and(&[ACL_INT8, ACL_UINT8, ACL_INT32]),
    )?;
    gradient
        .check_dtype(input.dtype)
        .and(out.check_dtype(input.dtype))?;
    let function = doubles!(|gradient, x, threshold| if x <= threshold { 0.0 } else { gradient });
    plan.map(
        function,
        out.dtype,
        vec![
            gradient.into(),
            input.into(),
            attribute(threshold.to_lane()),
        ],
        out,
    )
}
