//! Functions of each element. The dtypes are those of each operator's `aclnn_*.cpp`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::prelude::*;

kernels! {
    aclnnAbs = or_copy(Dtypes::of(&[ACL_UINT8, ACL_BOOL]), abs);
    aclnnNeg = castable(Dtypes::NUMBERS.without(&[ACL_INT16, ACL_UINT8]), floats!(|x| -x).or(integers!(|x| x.wrapping_neg())));
    aclnnRelu = or_copy(Dtypes::of(&[ACL_UINT8]), same(Dtypes::SORTABLE.without(&[ACL_INT16]), numbers!(|x| x.larger(L::ZERO))));
    aclnnExp = real(FEW_INTEGERS, floats!(|x| x.fast_exp()));
    aclnnLog = real(Dtypes::COMMON, floats!(|x| x.fast_ln()));
    aclnnSqrt = real_in(|input, _| if input == ACL_INT64 { ACL_DOUBLE } else { as_float(input) }, Dtypes::COMMON, floats!(|x| x.sqrt()));
    aclnnRsqrt = real_in(integers_as_out, Dtypes::COMMON, floats!(|x| x.sqrt().recip()));
    aclnnReciprocal = real(Dtypes::COMMON, floats!(|x| x.recip()));
    aclnnSin = real(Dtypes::COMMON, Function { f32: Some(|x, out| sines(x[0], out, false)), ..doubles!(|x| x.sin()) });
    aclnnCos = real(Dtypes::COMMON, Function { f32: Some(|x, out| sines(x[0], out, true)), ..doubles!(|x| x.cos()) });
    aclnnTanh = real(Dtypes::COMMON.without(&[ACL_DOUBLE]), floats!(|x| x.fast_tanh()));
    aclnnErf = real(FEW_INTEGERS, floats!(|x| x.fast_erf()));
    aclnnSigmoid = real_in(integers_as_out, Dtypes::COMMON, floats!(|x| x.sigmoid()));
    aclnnSilu = same(Dtypes::CORE_FLOATS, floats!(|x| x / (1.0 + (-x).fast_exp())));
    aclnnGeluV2 = |plan, input, approximate, out| same(Dtypes::CORE_FLOATS, gelu(approximate == 1))(plan, input, out);
}

const FEW_INTEGERS: Dtypes = Dtypes::FLOATS.and(&[ACL_INT64, ACL_BOOL]);

fn abs(plan: &mut Plan, input: In, out: Out) -> Result<Kernel> {
    let function = floats!(|x| x.abs()).or(integers!(|x| x.wrapping_abs()));
    let general = same(Dtypes::COMMON, function)(plan, input.clone(), out.clone())?;
    kernel(
        move |memory| match (memory.view(&input), memory.view(&out)) {
            (from, to) if matches!(to.dtype, ACL_FLOAT16 | ACL_BF16) && !to.saturates => {
                clear_signs(from, to)
            }
            _ => general.0(memory),
        },
    )
}

fn integers_as_out(input: aclDataType, out: aclDataType) -> aclDataType {
    as_float(if is_float(input) { input } else { out })
}

/// For the dtypes that the function leaves as they are, CANN plans a copy.
fn or_copy(
    unchanged: Dtypes,
    usual: impl Fn(&mut Plan, In, Out) -> Result<Kernel>,
) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    move |plan, input, out| {
        if unchanged.contains(input.dtype) {
            plan.copies(&input, &out);
        }
        usual(plan, input, out)
    }
}

pub(super) fn gelu(by_tanh: bool) -> Function {
    const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    if by_tanh {
        floats!(|x| 0.5
            * x
            * (1.0 + (L::of_f64(SQRT_2_OVER_PI) * (x + 0.044715 * x * x * x)).fast_tanh()))
    } else {
        floats!(|x| 0.5 * x * (1.0 + (x * L::of_f64(FRAC_1_SQRT_2)).fast_erf()))
    }
}
