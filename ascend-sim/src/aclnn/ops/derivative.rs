//! Gradients of activations. The dtypes are those of each operator's `aclnn_*_backward.cpp` in ops-nn.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::prelude::*;
use super::real::attribute;

kernels! {
    aclnnSigmoidBackward = binary(Dtypes::FLOATS, doubles!(|gradient, y| gradient * y * (1.0 - y)));
    aclnnTanhBackward = binary(Dtypes::FLOATS, doubles!(|gradient, y| gradient * (1.0 - y * y)));
    aclnnSiluBackward = binary(Dtypes::CORE_FLOATS, doubles!(|gradient, x| gradient * x.sigmoid() * (1.0 + x * (1.0 - x.sigmoid()))));
    aclnnGeluBackward = binary(Dtypes::CORE_FLOATS, gelu_by_tanh());
    aclnnGeluBackwardV2 = gelu;
    aclnnThresholdBackward = threshold;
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
