//! The operators on lists of tensors that PyTorch's optimizers call (the folder `foreach` of ops-nn).

use super::prelude::*;
use super::real::attribute;
use super::statistics::{norm, single};

const FLOATS: Dtypes = Dtypes::CORE_FLOATS;
const MULTIPLIED: Dtypes = FLOATS.and(&[ACL_INT32]);
const ADDED: Dtypes = MULTIPLIED.and(&[ACL_INT16, ACL_INT8, ACL_UINT8]);

kernels! {
    aclnnForeachAddListV2 = |plan, a, b, alpha, out| with_scalar(plan, ADDED, numbers!(|a, b, alpha| a.plus(b.times(alpha))), &[a, b], alpha, out);
    aclnnForeachAddScalarV2 = |plan, x, value, out| with_scalar(plan, ADDED, numbers!(|x, value| x.plus(value)), &[x], value, out);
    aclnnForeachMulScalarV2 = |plan, x, value, out| with_scalar(plan, MULTIPLIED, numbers!(|x, value| x.times(value)), &[x], value, out);
    aclnnForeachDivScalarV2 = |plan, x, value, out| with_scalar(plan, FLOATS, floats!(|x, value| x / value), &[x], value, out);
    aclnnForeachAddcmulScalarV2 = |plan, x, a, b, value, out| {
        with_scalar(plan, MULTIPLIED, numbers!(|x, a, b, value| x.plus(value.times(a).times(b))), &[x, a, b], value, out)
    };
    aclnnForeachAddcdivScalarV2 = |plan, x, a, b, value, out| {
        with_scalar(plan, FLOATS, floats!(|x, a, b, value| x + value * (a / b)), &[x, a, b], value, out)
    };
    aclnnForeachDivScalarList = |plan, x: Vec<In>, values: Vec<Scalar>, out| {
        ensure!(values.len() == x.len(), "there are {} scalars for {} tensors", values.len(), x.len());
        map_each(plan, FLOATS, floats!(|x, value| x / value), &[x], |at, dtype| Some(factor(values[at], dtype)), out)
    };
    aclnnForeachLerpScalar = |plan, start, end, weight: Scalar, out| {
        let function = floats!(|start, end, weight| start + weight * (end - start));
        map_each(plan, FLOATS, function, &[start, end], |_, _| Some(attribute(weight.to_lane())), out)
    };
    aclnnForeachSqrt = |plan, x, out| map_each(plan, FLOATS, floats!(|x| x.sqrt()), &[x], |_, _| None, out);
    aclnnForeachNorm = norms;
}

/// Checks what all of them check. Each writes its outputs as if they were contiguous.
fn check_lists(plan: &mut Plan, dtypes: Dtypes, lists: &[Vec<In>], outs: &[Out]) -> Result {
    ensure!(
        plan.chip.has_foreach,
        "the {} has no Foreach operators",
        plan.soc_name()
    );
    for list in lists {
        ensure!(
            list.len() == outs.len(),
            "there are {} inputs for {} outputs",
            list.len(),
            outs.len()
        );
        for (input, out) in list.iter().zip(outs) {
            plan.check(input, dtypes)?;
            input.check_dtype(outs[0].dtype)?;
            out.check_dtype(input.dtype)?;
        }
    }
    plan.ignore_output_strides();
    Ok(())
}

fn in_turn(kernels: Vec<Kernel>) -> Result<Kernel> {
    kernel(move |memory| kernels.iter().try_for_each(|kernel| (kernel.0)(memory)))
}

/// Applies `function` at each place of the lists. `last` gives the operand after the tensors.
fn map_each(
    plan: &mut Plan,
    dtypes: Dtypes,
    function: Function,
    lists: &[Vec<In>],
    last: impl Fn(usize, aclDataType) -> Option<Operand>,
    outs: Vec<Out>,
) -> Result<Kernel> {
    check_lists(plan, dtypes, lists, &outs)?;
    let mut kernels = Vec::new();
    for (at, out) in outs.into_iter().enumerate() {
        let mut operands = Vec::new();
        for list in lists {
            list[at].check_shape(&out.dims)?;
            operands.push(list[at].clone().into());
        }
        operands.extend(last(at, out.dtype));
        kernels.push(plan.map(function, out.dtype, operands, out)?);
    }
    in_turn(kernels)
}

/// A kernel gets its scalar in the tensors' dtype, or for bf16 in f32.
fn factor(scalar: Scalar, dtype: aclDataType) -> Operand {
    match dtype {
        ACL_BF16 => attribute(scalar.to_lane()),
        _ => scalar.into(),
    }
}

fn with_scalar(
    plan: &mut Plan,
    dtypes: Dtypes,
    function: Function,
    lists: &[Vec<In>],
    scalar: Scalar,
    outs: Vec<Out>,
) -> Result<Kernel> {
    let allowed = match outs.first().map(|out| out.dtype) {
        None => Dtypes::ALL,
        Some(ACL_FLOAT16) => Dtypes::of(&[ACL_FLOAT16, ACL_DOUBLE]),
        Some(ACL_FLOAT | ACL_BF16) => Dtypes::of(&[ACL_FLOAT, ACL_DOUBLE]),
        Some(_) => Dtypes::INDICES,
    };
    let last = |_, dtype| Some(factor(scalar, dtype));
    let kernel = map_each(plan, dtypes, function, lists, last, outs)?;
    allowed.check("the scalar", scalar.dtype).map(|()| kernel)
}

/// The kernel takes every order but 1 for 2 (`foreach_norm.cpp`). The 950's has infinity too.
fn norms(plan: &mut Plan, inputs: Vec<In>, order: Scalar, outs: Vec<Out>) -> Result<Kernel> {
    check_lists(plan, FLOATS, std::slice::from_ref(&inputs), &outs)?;
    let order = Scalar::float(match order.to_f64() {
        f64::INFINITY if plan.chip.is_reg_base => f64::INFINITY,
        1.0..2.0 => 1.0,
        _ => 2.0,
    });
    let pairs = inputs.into_iter().zip(outs);
    let kernels =
        pairs.map(|(input, out)| norm(plan, input, order, Vec::new(), false, single(out)));
    in_turn(kernels.collect::<Result<_>>()?)
}
