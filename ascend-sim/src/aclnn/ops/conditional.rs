//! Operators that choose between two values for each element.

use super::arithmetic::{larger, smaller};
use super::prelude::*;

kernels! {
    aclnnSWhere = choose;
    aclnnInplaceMaskedFillScalar = masked_fill;
    aclnnClamp = clamp;
    aclnnTril = triangle(false);
    aclnnTriu = triangle(true);
}

/// Takes a condition, the value where it holds, and the value where it does not.
pub(super) fn pick() -> Function {
    numbers!(|condition, a, b| std::hint::select_unpredictable(condition.is_true(), a, b))
}

/// ops-math's `aclnn_s_where.cpp`.
fn choose(plan: &mut Plan, condition: In, a: In, b: In, out: Out) -> Result<Kernel> {
    plan.check(&condition, Dtypes::of(&[ACL_BOOL, ACL_UINT8]))?;
    let b = b.into();
    let dtype = plan.check_pair(&a, &b, Dtypes::ALL)?;
    plan.check(&out, Dtypes::ALL)?;
    ensure!(
        dtype != ACL_BOOL || out.dtype == ACL_BOOL,
        code = ACLNN_ERR_INNER_NULLPTR,
        "two bools need an out of bools"
    );
    plan.never_saturate();
    plan.map(
        pick(),
        dtype,
        vec![Operand::Mask(condition), a.into(), b],
        out,
    )
}

/// The value is cast as C does, whatever its kind (`aclnn_masked_fill_scalar.cpp`).
fn masked_fill(plan: &mut Plan, target: InOut, mask: In, value: Scalar) -> Result<Kernel> {
    plan.check(
        &target,
        Dtypes::CORE_FLOATS.and(&[ACL_INT8, ACL_INT32, ACL_INT64, ACL_BOOL]),
    )?;
    plan.check(&mask, Dtypes::BOOL)?;
    plan.never_saturate();
    let (input, out) = target.split();
    plan.map(
        pick(),
        out.dtype,
        vec![Operand::Mask(mask), value.into(), input.into()],
        out,
    )
}

/// ops-math's `aclnn_clamp.cpp`.
pub(super) fn clamp(
    plan: &mut Plan,
    input: In,
    min: Option<Scalar>,
    max: Option<Scalar>,
    out: Out,
) -> Result<Kernel> {
    let function = match (min, max) {
        (Some(_), Some(_)) => super::ternary::clamped(),
        (Some(_), None) => larger(),
        (None, Some(_)) => smaller(),
        (None, None) => {
            return Err(Error::with_code(
                ACLNN_ERR_PARAM_NULLPTR,
                "both bounds are NULL",
            ));
        }
    };
    let bounds = min.into_iter().chain(max);
    plan.check(&input, Dtypes::NUMBERS)?;
    plan.check_result(&out, Dtypes::NUMBERS, input.dtype)?;
    let dtype = match plan.chip.is_reg_base {
        true => bounds.clone().try_fold(input.dtype, |dtype, bound| {
            plan.promote_scalar(dtype, bound.dtype)
        })?,
        false => out.dtype,
    };
    out.check_holds(dtype)?;
    let operands = [input.into()].into_iter().chain(bounds.map(Operand::from));
    plan.map(function, dtype, operands.collect(), out)
}

/// ops-math's `aclnn_tril.cpp` and `aclnn_triu.cpp`.
fn triangle(is_upper: bool) -> impl Fn(&mut Plan, In, i64, Out) -> Result<Kernel> {
    move |plan, input, diagonal, out| {
        plan.check(&input, Dtypes::ALL)?;
        out.check_dtype(input.dtype)?;
        out.check_shape(&input.dims)?;
        out.check_format_of(&input, ACLNN_ERR_PARAM_INVALID)?;
        if is_upper && input.count() == 0 {
            return no_kernel();
        }
        input.check_rank(2..=8)?;
        plan.allow_in_place();
        plan.never_saturate();
        let (last, height) = (input.dims.len() - 1, input.dims[input.dims.len() - 2]);
        kernel(move |memory| {
            let [input, lines] = [&*input, &*out].map(|tensor| memory.view(tensor).lines(&[last]));
            in_lane!(out.dtype, L => scan(&input, &lines, L::ZERO, &|line, first, _, values: &[L], out| {
                let edge = (line % height) as i128 + i128::from(diagonal) + i128::from(!is_upper) - first as i128;
                out.copy_from_slice(values);
                let (left, right) = out.split_at_mut(edge.clamp(0, values.len() as i128) as usize);
                if is_upper { left } else { right }.fill(L::ZERO);
            }))
        })
    }
}
