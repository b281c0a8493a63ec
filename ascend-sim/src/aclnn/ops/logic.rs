//! Logical and bitwise operators, and tests of each element. The dtypes are those of each operator's
//! `aclnn_*.cpp` in ops-math.

use super::movement::fill_with;
use super::prelude::*;
use super::real::attribute;
use super::statistics::all_nonzero;

kernels! {
    aclnnLogicalNot = |plan, input, out| test(plan, Dtypes::COMMON, Dtypes::COMMON, doubles!(|x| L::from_bool(x == 0.0)), input, out);
    aclnnLogicalAnd = logical(integers!(|a, b| a & b));
    aclnnLogicalOr = logical(integers!(|a, b| a | b));
    aclnnLogicalXor = logical(integers!(|a, b| a ^ b));

    aclnnBitwiseNot = |plan, input: In, out| {
        let function = if input.dtype == ACL_BOOL { integers!(|x| x ^ 1) } else { integers!(|x| !x) };
        same(BITS, function)(plan, input, out)
    };
    aclnnBitwiseAndTensor = bitwise(BITS.and(&[ACL_UINT16]), integers!(|a, b| a & b));
    aclnnBitwiseAndScalar = bitwise(BITS.and(&[ACL_UINT16]), integers!(|a, b| a & b));
    aclnnBitwiseOrTensor = bitwise(BITS.or(Dtypes::WIDE_UNSIGNED), integers!(|a, b| a | b));
    aclnnBitwiseOrScalar = bitwise(BITS.and(&[ACL_UINT16]), integers!(|a, b| a | b));
    aclnnBitwiseXorTensor = bitwise(BITS, integers!(|a, b| a ^ b));
    aclnnBitwiseXorScalar = bitwise(BITS, integers!(|a, b| a ^ b));

    aclnnIsFinite = |plan, input, out| test(plan, Dtypes::COMMON, Dtypes::BOOL, doubles!(|x| L::from_bool(x.is_finite())), input, out);
    aclnnIsPosInf = |plan, input, out| test(plan, BUT_F64, Dtypes::BOOL, doubles!(|x| L::from_bool(x == f64::INFINITY)), input, out);
    aclnnIsNegInf = |plan, input, out| test(plan, BUT_F64, Dtypes::BOOL, doubles!(|x| L::from_bool(x == f64::NEG_INFINITY)), input, out);
    aclnnIsClose = is_close;
    aclnnEqual = equal;
}

const BITS: Dtypes = Dtypes::INTEGERS.or(Dtypes::BOOL);
const BUT_F64: Dtypes = Dtypes::COMMON.without(&[ACL_DOUBLE]);

fn test(
    plan: &mut Plan,
    inputs: Dtypes,
    outputs: Dtypes,
    function: Function,
    input: In,
    out: Out,
) -> Result<Kernel> {
    plan.check(&input, inputs)?;
    plan.check(&out, outputs)?;
    plan.map_to(function, [input.dtype, ACL_BOOL], vec![input.into()], out)
}

/// Each operand is cast to bool first, so their dtypes need not have a common one.
fn logical(function: Function) -> impl Fn(&mut Plan, In, In, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        for tensor in [&*a, &*b, &*out] {
            plan.check(tensor, Dtypes::COMMON)?;
        }
        plan.map(function, ACL_BOOL, vec![a.into(), b.into()], out)
    }
}

fn bitwise<B: Into<Operand>>(
    dtypes: Dtypes,
    function: Function,
) -> impl Fn(&mut Plan, In, B, Out) -> Result<Kernel> {
    move |plan, a, b, out| {
        let b = b.into();
        let dtype = plan.check_pair(&a, &b, dtypes)?;
        dtypes.check("the common dtype of self and other", dtype)?;
        plan.check_result(&out, Dtypes::ALL, dtype)?;
        plan.map(function, dtype, vec![a.into(), b], out)
    }
}

/// The tolerances reach the kernel as f32 (`aclnn_isclose.cpp`).
fn is_close(
    plan: &mut Plan,
    a: In,
    b: In,
    relative: f64,
    absolute: f64,
    nan_is_equal: bool,
    out: Out,
) -> Result<Kernel> {
    plan.check(&a, Dtypes::COMMON)?;
    b.check_dtype(a.dtype)?;
    out.check_dtype(ACL_BOOL)?;
    let function = doubles!(|a, b, relative, absolute, nan_is_equal| {
        let is_near = (a - b).is_finite() && (a - b).abs() <= absolute + relative * b.abs();
        L::from_bool(a == b || is_near || (nan_is_equal.is_true() && a.is_nan() && b.is_nan()))
    });
    let dtype = if is_float(a.dtype) {
        a.dtype
    } else {
        ACL_DOUBLE
    };
    let attributes = [relative as f32, absolute as f32, nan_is_equal.into()].map(attribute);
    plan.map_to(
        function,
        [dtype, ACL_BOOL],
        [a.into(), b.into()].into_iter().chain(attributes).collect(),
        out,
    )
}

/// Tensors of different shapes are unequal (`aclnn_equal.cpp`).
fn equal(plan: &mut Plan, a: In, b: In, out: Out) -> Result<Kernel> {
    let dtype = plan.check_pair(&a, &b.clone().into(), Dtypes::ALL)?;
    out.check_dtype(ACL_BOOL)?;
    ensure!(
        out.count() == 1,
        "out has shape {:?}, and not one element",
        out.dims
    );
    kernel(move |memory| {
        let mut is_equal = a.dims == b.dims;
        if is_equal && a.count() > 0 {
            let (same, sources) = (
                View::temporary(ACL_BOOL, &a.dims),
                [&a, &b].map(|tensor| Source::View(memory.view(tensor).cast(dtype))),
            );
            numbers!(|a, b| L::from_bool(a == b)).run(dtype, &sources, &same)?;
            is_equal = all_nonzero(&same)?;
        }
        fill_with(memory.view(&out), Scalar::integer(is_equal.into()))
    })
}
