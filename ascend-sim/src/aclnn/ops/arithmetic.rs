//! Arithmetic of a tensor with another that broadcasts, or with a scalar.
//!
//! Each operator has its own rule for the dtype of a tensor with a scalar. The rules are those of
//! ops-math's `aclnn_add.cpp`, `aclnn_sub.cpp`, `aclnn_mul.cpp`, `aclnn_div.cpp` and `aclnn_pow.cpp`.

use super::prelude::*;

kernels! {
    aclnnAdd = sum(false);
    aclnnAdds = sum(false);
    aclnnInplaceAdd in_place_of aclnnAdd;
    aclnnSub = sum(true);
    aclnnSubs = sum(true);
    aclnnMul = binary(Dtypes::COMMON, times());
    aclnnMuls = muls;
    aclnnDiv = div;
    aclnnDivs = divs;
    aclnnPowTensorScalar = pow;
    aclnnMaximum = binary(Dtypes::COMMON, larger());
    aclnnMinimum = binary(Dtypes::COMMON, smaller());
}

pub(super) fn times() -> Function {
    numbers!(|a, b| a.times(b))
}

pub(super) fn larger() -> Function {
    numbers!(|a, b| a.larger(b))
}

pub(super) fn smaller() -> Function {
    numbers!(|a, b| a.smaller(b))
}

fn over() -> Function {
    floats!(|a, b| a / b)
}

fn is_half(dtype: aclDataType) -> bool {
    matches!(dtype, ACL_FLOAT16 | ACL_BF16)
}

/// The usual dtype, except that an f32 output keeps an f64 scalar from taking integers to f64.
fn with_scalar(plan: &Plan, a: &In, b: Scalar, out: &Out) -> Result<aclDataType> {
    plan.check(a, Dtypes::COMMON)?;
    if !is_float(a.dtype) && b.dtype == ACL_DOUBLE && out.dtype == ACL_FLOAT {
        return Ok(ACL_FLOAT);
    }
    plan.promote_scalar(a.dtype, b.dtype)
}

/// By `aclnnAdds.md`, an integer above 2^24 may lose precision. The newer source converts it exactly.
fn as_documented(plan: &Plan, scalar: Scalar, dtype: aclDataType) -> Operand {
    match plan.is_cann_8_1 && Dtypes::INDICES.contains(dtype) {
        true => Scalar::integer(scalar.to_lane::<f32>() as i64).into(),
        false => scalar.into(),
    }
}

fn sum<B: Into<Operand>>(
    subtracts: bool,
) -> impl Fn(&mut Plan, In, B, Scalar, Out) -> Result<Kernel> {
    move |plan, a, b, alpha, out| plan_sum(plan, subtracts, a, b.into(), alpha, out)
}

fn plan_sum(
    plan: &mut Plan,
    subtracts: bool,
    a: In,
    b: Operand,
    alpha: Scalar,
    out: Out,
) -> Result<Kernel> {
    let (dtype, b) = match b {
        Operand::Scalar(b) => {
            let dtype = with_scalar(plan, &a, b, &out)?;
            let is_moved = |scalar| is_moved_by_rounding(scalar, dtype);
            let widens =
                plan.chip.is_reg_base && is_half(dtype) && (is_moved(b) || is_moved(alpha));
            (
                if widens { ACL_FLOAT } else { dtype },
                as_documented(plan, b, dtype),
            )
        }
        tensor => (plan.check_pair(&a, &tensor, Dtypes::COMMON)?, tensor),
    };
    ensure!(
        can_cast(
            alpha.dtype,
            if dtype == ACL_BOOL { ACL_INT64 } else { dtype }
        ),
        "alpha has dtype {}, which cannot be cast to {}",
        Name(alpha.dtype),
        Name(dtype)
    );
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    let is_scaled = alpha.to_lane::<f32>() != 1.0;
    let function = match (subtracts, is_scaled) {
        (false, false) => numbers!(|a, b| a.plus(b)),
        (true, false) => numbers!(|a, b| a.minus(b)),
        (false, true) => numbers!(|a, b, alpha| a.plus(b.times(alpha))),
        (true, true) => numbers!(|a, b, alpha| a.minus(b.times(alpha))),
    };
    let mut operands = vec![a.into(), b];
    operands.extend(is_scaled.then_some(alpha.into()));
    plan.map(function, dtype, operands, out)
}

fn muls(plan: &mut Plan, a: In, b: Scalar, out: Out) -> Result<Kernel> {
    let dtype = match with_scalar(plan, &a, b, &out)? {
        ACL_BF16 => ACL_FLOAT,
        ACL_FLOAT16 if plan.chip.is_reg_base && is_float(b.dtype) => ACL_FLOAT,
        ACL_DOUBLE if a.dtype == ACL_BOOL => ACL_FLOAT,
        dtype => dtype,
    };
    plan.check(&out, Dtypes::COMMON)?;
    if plan.chip.is_reg_base {
        out.check_holds(dtype)?;
    }
    let b = as_documented(plan, b, dtype);
    plan.map(times(), dtype, vec![a.into(), b], out)
}

fn div(plan: &mut Plan, a: In, b: In, out: Out) -> Result<Kernel> {
    let b = b.into();
    let dtype = as_float(plan.check_pair(&a, &b, Dtypes::COMMON)?);
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    plan.map(over(), dtype, vec![a.into(), b], out)
}

fn divs(plan: &mut Plan, a: In, b: Scalar, out: Out) -> Result<Kernel> {
    plan.check(&a, Dtypes::COMMON)?;
    plan.check_scalar("other", b, Dtypes::COMMON)?;
    let widens = match (a.dtype, b.dtype) {
        (ACL_FLOAT16 | ACL_BF16, _) if plan.chip.is_reg_base => true,
        (ACL_BF16, ACL_FLOAT | ACL_DOUBLE) | (ACL_FLOAT16, ACL_FLOAT) => plan.chip.divides_by_f32,
        _ => false,
    };
    let dtype = if widens { ACL_FLOAT } else { as_float(a.dtype) };
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    if plan.chip.is_reg_base
        && Dtypes::CORE_FLOATS.contains(a.dtype)
        && is_float(b.dtype)
        && a.is_contiguous()
    {
        let reciprocal = Scalar::float(b.to_lane::<f32>().recip().into());
        return plan.map(
            times(),
            dtype,
            vec![a.into(), Operand::Exact(reciprocal)],
            out,
        );
    }
    plan.map(over(), dtype, vec![a.into(), b.into()], out)
}

fn pow(plan: &mut Plan, base: In, exponent: Scalar, out: Out) -> Result<Kernel> {
    let (chip, mut dtype) = (plan.chip, with_scalar(plan, &base, exponent, &out)?);
    plan.check_scalar("exponent", exponent, Dtypes::COMMON)?;
    ensure!(dtype != ACL_BOOL, "self and exponent cannot both be bools");
    if chip.is_reg_base {
        let (given, held) = (exponent.to_f64(), exponent.cast::<f64>(dtype));
        let fits = if is_float(dtype) {
            held.is_finite() || !given.is_finite()
        } else {
            held == given && given >= 0.0
        };
        ensure!(
            fits || base.count() == 0,
            "the exponent {given} is out of range for {}",
            Name(dtype)
        );
    } else if exponent.dtype == ACL_DOUBLE && out.dtype == ACL_FLOAT {
        dtype = ACL_FLOAT;
    }
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    let takes_roots = chip.takes_roots && Dtypes::CORE_FLOATS.contains(dtype);
    // Before the 950, the shortcuts go by the exponent as an f32, whatever the dtype.
    let rounded = if chip.is_reg_base {
        exponent.to_f64()
    } else {
        exponent.to_lane::<f32>().into()
    };
    let shortcut = match rounded {
        _ if dtype == ACL_INT32 && chip.saturates_integer_powers && rounded > 1.0 => {
            return plan.map(
                doubles!(|a, b| a.powf(b).clamp(i32::MIN.into(), i32::MAX.into())),
                dtype,
                vec![base.into(), exponent.into()],
                out,
            );
        }
        1.0 => {
            plan.copies(&base, &out);
            numbers!(|x| x)
        }
        2.0 => numbers!(|x| x.times(x)),
        3.0 if takes_roots || !is_float(dtype) => numbers!(|x| x.times(x).times(x)),
        0.5 if takes_roots => floats!(|x| x.sqrt()),
        -0.5 if takes_roots => floats!(|x| x.sqrt().recip()),
        _ => return plan.map(power(), dtype, vec![base.into(), exponent.into()], out),
    };
    plan.map(shortcut, dtype, vec![base.into()], out)
}

pub(super) fn power() -> Function {
    floats!(|a, b| a.powf(b)).or(integers!(|a, b| integer_power(a, b)))
}

/// It wraps, and rounds a negative power towards 0 (`pow_aicpu.cpp`).
#[inline(always)]
fn integer_power(mut base: i64, exponent: i64) -> i64 {
    if exponent < 0 && base.unsigned_abs() != 1 {
        return 0;
    }
    let (mut power, mut bits) = (1i64, exponent.unsigned_abs());
    while bits != 0 {
        power = power.wrapping_mul(if bits & 1 == 1 { base } else { 1 });
        (base, bits) = (base.wrapping_mul(base), bits >> 1);
    }
    power
}
