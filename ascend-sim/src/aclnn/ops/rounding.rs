//! Rounding, and division with a whole quotient. The dtypes are those of each operator's
//! `aclnn_*.cpp` in ops-math.

use half::{bf16, f16};

use super::prelude::*;
use super::statistics::all_nonzero;
use crate::config::{Checks, checks};

kernels! {
    aclnnCeil = same(Dtypes::FLOATS, floats!(|x| x.ceil()));
    aclnnFloor = same(Dtypes::ALL.without(&[ACL_BOOL]), floats!(|x| x.floor()).or(integers!(|x| x)));
    aclnnTrunc = same(Dtypes::CORE_FLOATS, floats!(|x| x.trunc()));
    aclnnRound = same(ROUNDED, floats!(|x| x.round_ties_even()).or(integers!(|x| x)));
    aclnnRoundDecimals = round_decimals;
    aclnnFrac = same(Dtypes::SORTABLE, doubles!(|x| x - x.trunc()));
    aclnnSign = same(ROUNDED.and(&[ACL_BOOL]), doubles!(|x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0))));

    aclnnRemainderTensorTensor = division(ROUNDED, remainder());
    aclnnRemainderTensorScalar = division(ROUNDED, remainder());
    aclnnRemainderScalarTensor = remainder_of_scalar;
    aclnnFmodTensor = division(Dtypes::NUMBERS.without(&[ACL_INT16]), fmod());
    aclnnFmodScalar = division(Dtypes::NUMBERS.without(&[ACL_INT16]), fmod());
    aclnnFloorDivide = division(Dtypes::COMMON, floored());
    aclnnFloorDivides = division(Dtypes::COMMON, floored());
    aclnnDivMod = divide_in_mode;
    aclnnDivMods = divide_in_mode;
}

const ROUNDED: Dtypes = Dtypes::FLOATS.or(Dtypes::INDICES);

fn round_decimals(plan: &mut Plan, input: In, decimals: i64, out: Out) -> Result<Kernel> {
    plan.check(&input, ROUNDED)?;
    out.check_dtype(input.dtype)?;
    let scale = Operand::Exact(Scalar::float(10f64.powf(decimals.unsigned_abs() as f64)));
    let function = match decimals {
        0.. => {
            floats!(|x, scale| (x * scale).round_ties_even() / scale).or(integers!(|x, _scale| x))
        }
        _ => doubles!(|x, scale| (x / scale).round_ties_even() * scale),
    };
    plan.map(function, out.dtype, vec![input.into(), scale], out)
}

/// The remainder with the sign of the dividend.
fn fmod() -> Function {
    doubles!(|a, b| a % b).or(integers!(|a, b| a.checked_rem(b).unwrap_or(0)))
}

/// The remainder with the sign of the divisor.
fn remainder() -> Function {
    fn corrected<L: Lane>(rest: L, divisor: L) -> L {
        if rest.is_true() && (rest < L::ZERO) != (divisor < L::ZERO) {
            rest.plus(divisor)
        } else {
            rest
        }
    }
    doubles!(|a, b| corrected(a % b, b)).or(integers!(|a, b| corrected(
        a.checked_rem(b).unwrap_or(if b == 0 { a } else { 0 }),
        b
    )))
}

fn floored() -> Function {
    fn of_floats(a: f64, b: f64) -> f64 {
        // A finite number over an infinity of the other sign is just below 0.
        if b.is_infinite() && a.is_finite() && a * b < 0.0 {
            -1.0
        } else {
            (a / b).floor()
        }
    }
    doubles!(|a, b| of_floats(a, b)).or(integers!(|a, b| {
        a.over(b)
            - i64::from(
                a.checked_rem(b)
                    .is_some_and(|rest| rest != 0 && (rest < 0) != (b < 0)),
            )
    }))
}

fn division<B: Into<Operand>>(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, B, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        let b = b.into();
        let dtype = match &b {
            Operand::Scalar(scalar) if is_float(scalar.dtype) && out.dtype == ACL_FLOAT => {
                plan.check(&a, dtypes).map(|()| as_float(a.dtype))?
            }
            b => plan.check_pair(&a, b, Dtypes::COMMON)?,
        };
        dtypes.check("the common dtype of self and other", dtype)?;
        plan.check_result(&out, dtypes, dtype)?;
        divide(plan, function, dtype, [a.into(), b], out)
    }
}

fn remainder_of_scalar(plan: &mut Plan, a: Scalar, b: In, out: Out) -> Result<Kernel> {
    let dtype = plan.promote_scalar(b.dtype, a.dtype)?;
    plan.check(&b, ROUNDED)?;
    plan.check_result(&out, ROUNDED, dtype)?;
    divide(plan, remainder(), dtype, [a.into(), b.into()], out)
}

/// Mode 0 gives the true quotient, 1 rounds it towards 0, and 2 rounds it down (`aclnn_div.cpp`).
fn divide_in_mode<B: Into<Operand>>(
    plan: &mut Plan,
    a: In,
    b: B,
    mode: i32,
    out: Out,
) -> Result<Kernel> {
    ensure!((0..=2).contains(&mode), "mode is {mode}, not 0, 1 or 2");
    // The quotient is rounded to the output's dtype before it loses its fraction.
    let truncated = match out.dtype {
        ACL_FLOAT16 => doubles!(|a, b| f16::from_f64(a / b).to_f64().trunc()),
        ACL_BF16 => doubles!(|a, b| bf16::from_f64(a / b).to_f64().trunc()),
        _ => floats!(|a, b| (a / b).trunc()),
    };
    match (mode, b.into()) {
        (0, b) => {
            let dtype = as_float(plan.check_pair(&a, &b, Dtypes::COMMON)?);
            plan.check_result(&out, Dtypes::COMMON, dtype)?;
            plan.map(floats!(|a, b| a / b), dtype, vec![a.into(), b], out)
        }
        (1, b) => {
            let truncated = truncated.or(integers!(|a, b| a.over(b)));
            division(Dtypes::COMMON, truncated)(plan, a, b, out)
        }
        // The scalar is promoted as a tensor would be, so an f64 is not rounded.
        (_, Operand::Scalar(b)) if !plan.chip.is_reg_base => {
            plan.check(&a, Dtypes::COMMON)?;
            plan.check_result(&out, Dtypes::COMMON, a.dtype)?;
            let dtype = match promote(a.dtype, b.dtype)? {
                ACL_BOOL => ACL_FLOAT,
                dtype => dtype,
            };
            divide(plan, floored(), dtype, [a.into(), b.into()], out)
        }
        (_, b) => division(Dtypes::COMMON, floored())(plan, a, b, out),
    }
}

/// Huawei does not say what an integer over 0 gives, so that is a finding. Only its newer pages say
/// that the remainder is then the dividend (`aclnnRemainderScalarTensor.md`).
fn divide(
    plan: &mut Plan,
    function: Function,
    dtype: aclDataType,
    [a, b]: [Operand; 2],
    out: Out,
) -> Result<Kernel> {
    let quotient = plan.map(function, dtype, vec![a, b.clone()], out)?;
    if is_float(dtype) || (plan.name.starts_with("Remainder") && checks() != Checks::Strict) {
        return Ok(quotient);
    }
    kernel(move |memory| {
        let is_defined = match &b {
            Operand::Tensor(b) | Operand::Mask(b) => all_nonzero(memory.view(b))?,
            Operand::Scalar(b) | Operand::Exact(b) => b.cast::<i64>(dtype) != 0,
        };
        if !is_defined {
            return Err(Error::finding(
                FindingKind::Undefined,
                "an integer is divided by 0",
            ));
        }
        (quotient.0)(memory)
    })
}
