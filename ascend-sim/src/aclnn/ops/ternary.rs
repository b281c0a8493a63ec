//! Elementwise operators whose operands are not just a tensor and one other. The dtypes are those of
//! each operator's `aclnn_*.cpp` in ops-math.

use super::arithmetic::{larger, power, smaller};
use super::conditional::{clamp, pick};
use super::prelude::*;
use super::real::attribute;

kernels! {
    aclnnAddcmul = added(Dtypes::NUMBERS.without(&[ACL_INT16]), numbers!(|x, a, b, value| x.plus(value.times(a).times(b))));
    aclnnAddcdiv = added(Dtypes::FLOATS.and(&[ACL_INT64]), numbers!(|x, a, b, value| x.plus(value.times(a).over(b))));
    aclnnLerp = |plan, start: In, end, weight: In, out: Out| {
        weight.check_dtype(start.dtype).and(out.check_dtype(start.dtype))?;
        lerp(plan, start, end, weight.into(), out)
    };
    aclnnLerps = |plan, start, end, weight: Scalar, out| lerp(plan, start, end, attribute(weight.to_lane()), out);
    aclnnRsub = subtracted_from;
    aclnnRsubs = subtracted_from;
    aclnnPowTensorTensor = |plan, base: In, exponent: In, out| {
        ensure!(base.dtype != ACL_BOOL || exponent.dtype != ACL_BOOL, "self and exponent cannot both be bools");
        binary(Dtypes::COMMON, power())(plan, base, exponent, out)
    };
    aclnnPowScalarTensor = power_of_scalar;
    aclnnClampMin = |plan, input, min, out| clamp(plan, input, Some(min), None, out);
    aclnnClampMax = |plan, input, max, out| clamp(plan, input, None, Some(max), out);
    aclnnClampTensor = clamp_by_tensors;
    aclnnClampMinTensor = |plan, input, min, out| clamp_by_tensors(plan, input, Some(min), None, out);
    aclnnClampMaxTensor = |plan, input, max, out| clamp_by_tensors(plan, input, None, Some(max), out);
    aclnnInplaceMaskedFillTensor = masked_fill;
}

pub(super) fn clamped() -> Function {
    numbers!(|x, min, max| x.larger(min).smaller(max))
}

fn added(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, In, In, Scalar, Out) -> Result<Kernel> {
    move |plan, input, a, b, value, out| {
        let (a, b) = (a.into(), b.into());
        let dtype = promote(
            plan.check_pair(&input, &a, dtypes)?,
            plan.check_pair(&input, &b, dtypes)?,
        )?;
        dtypes.check("the common dtype", dtype)?;
        plan.check_result(&out, dtypes, dtype)?;
        plan.map(function, dtype, vec![input.into(), a, b, value.into()], out)
    }
}

fn lerp(plan: &mut Plan, start: In, end: In, weight: Operand, out: Out) -> Result<Kernel> {
    plan.check(&start, Dtypes::CORE_FLOATS)?;
    end.check_dtype(start.dtype)?;
    plan.check(&out, Dtypes::FLOATS)?;
    let function = floats!(|start, end, weight| start + weight * (end - start));
    plan.map(
        function,
        end.dtype,
        vec![start.into(), end.into(), weight],
        out,
    )
}

/// `other - alpha * self`.
fn subtracted_from<B: Into<Operand>>(
    plan: &mut Plan,
    a: In,
    b: B,
    alpha: Scalar,
    out: Out,
) -> Result<Kernel> {
    let b = b.into();
    let dtype = plan.check_pair(&a, &b, Dtypes::NUMBERS)?;
    ensure!(
        can_cast(alpha.dtype, dtype),
        "alpha has dtype {}, which cannot be cast to {}",
        Name(alpha.dtype),
        Name(dtype)
    );
    plan.check_result(&out, Dtypes::NUMBERS, dtype)?;
    plan.map(
        numbers!(|a, b, alpha| b.minus(a.times(alpha))),
        dtype,
        vec![a.into(), b, alpha.into()],
        out,
    )
}

fn power_of_scalar(plan: &mut Plan, base: Scalar, exponent: In, out: Out) -> Result<Kernel> {
    plan.check(&exponent, Dtypes::COMMON)?;
    let dtype = plan.promote_scalar(exponent.dtype, base.dtype)?;
    ensure!(dtype != ACL_BOOL, "self and exponent cannot both be bools");
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    plan.map(power(), dtype, vec![base.into(), exponent.into()], out)
}

fn clamp_by_tensors(
    plan: &mut Plan,
    input: In,
    min: Option<In>,
    max: Option<In>,
    out: Out,
) -> Result<Kernel> {
    let function = match (&min, &max) {
        (Some(_), Some(_)) => clamped(),
        (Some(_), None) => larger(),
        (None, Some(_)) => smaller(),
        (None, None) => {
            return Err(Error::with_code(
                ACLNN_ERR_PARAM_NULLPTR,
                "both bounds are NULL",
            ));
        }
    };
    let (mut dtype, mut operands) = (input.dtype, Vec::new());
    for tensor in [input].into_iter().chain(min).chain(max) {
        plan.check(&tensor, Dtypes::NUMBERS)?;
        dtype = promote(dtype, tensor.dtype)?;
        operands.push(tensor.into());
    }
    plan.check_result(&out, Dtypes::NUMBERS, dtype)?;
    plan.map(function, dtype, operands, out)
}

fn masked_fill(plan: &mut Plan, target: InOut, mask: In, value: In) -> Result<Kernel> {
    plan.check(
        &target,
        Dtypes::CORE_FLOATS.and(&[ACL_INT8, ACL_INT32, ACL_INT64, ACL_BOOL]),
    )?;
    plan.check(&mask, Dtypes::BOOL)?;
    plan.check(&value, Dtypes::COMMON)?;
    plan.never_saturate();
    let (input, out) = target.split();
    plan.map(
        pick(),
        out.dtype,
        vec![Operand::Mask(mask), value.into(), input.into()],
        out,
    )
}
