//! Functions of one real number.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclTensor};

use crate::aclnn::dtype::{Dtypes, as_float};
use crate::aclnn::lane::{Lane, map};
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;

operators! {
    aclnnExpGetWorkspaceSize aclnnExp(input: In, out: Out) = real(FEW_INTEGERS, f64::exp);
    aclnnLogGetWorkspaceSize aclnnLog(input: In, out: Out) = real(Dtypes::COMMON, f64::ln);
    aclnnSqrtGetWorkspaceSize aclnnSqrt(input: In, out: Out) = real(Dtypes::COMMON, f64::sqrt);
    aclnnRsqrtGetWorkspaceSize aclnnRsqrt(input: In, out: Out) = real(Dtypes::COMMON, |x| x.sqrt().recip());
    aclnnReciprocalGetWorkspaceSize aclnnReciprocal(input: In, out: Out) = real(Dtypes::COMMON, f64::recip);
    aclnnSinGetWorkspaceSize aclnnSin(input: In, out: Out) = real(Dtypes::COMMON, f64::sin);
    aclnnCosGetWorkspaceSize aclnnCos(input: In, out: Out) = real(Dtypes::COMMON, f64::cos);
    aclnnTanhGetWorkspaceSize aclnnTanh(input: In, out: Out) = real(Dtypes::COMMON.without(&[ACL_DOUBLE]), f64::tanh);
    aclnnErfGetWorkspaceSize aclnnErf(input: In, out: Out) = real(FEW_INTEGERS, libm::erf);
    aclnnSigmoidGetWorkspaceSize aclnnSigmoid(input: In, out: Out) = real(Dtypes::COMMON, |x| 1.0 / (1.0 + (-x).exp()));
    aclnnSiluGetWorkspaceSize aclnnSilu(input: In, out: Out) = activation(|x| x / (1.0 + (-x).exp()));
    aclnnGeluV2GetWorkspaceSize aclnnGeluV2(input: In, approximate: i64, out: Out) = gelu;
}

const FEW_INTEGERS: Dtypes = Dtypes::FLOATS.and(&[ACL_INT64, ACL_BOOL]);

/// Integers are taken as f32, and the output may be any float that the input may be.
fn real(
    dtypes: Dtypes,
    function: fn(f64) -> f64,
) -> impl Fn(&mut Planner, Handle, Handle) -> Outcome<Kernel> {
    move |planner, input, out| plan(planner, input, out, dtypes, false, function)
}

/// The output has the input's dtype.
fn activation(
    function: fn(f64) -> f64,
) -> impl Fn(&mut Planner, Handle, Handle) -> Outcome<Kernel> {
    move |planner, input, out| plan(planner, input, out, Dtypes::CORE_FLOATS, true, function)
}

fn gelu(planner: &mut Planner, input: Handle, approximate: i64, out: Handle) -> Outcome<Kernel> {
    const SQRT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
    let function: fn(f64) -> f64 = match approximate {
        0 => |x| 0.5 * x * (1.0 + libm::erf(x * FRAC_1_SQRT_2)),
        1 => |x| 0.5 * x * (1.0 + (SQRT_2_OVER_PI * (x + 0.044715 * x * x * x)).tanh()),
        _ => {
            return Err(failure!(
                ACLNN_ERR_PARAM_INVALID,
                "approximate is {approximate}, not 0 or 1"
            ));
        }
    };
    activation(function)(planner, input, out)
}

fn plan(
    planner: &mut Planner,
    input: Handle,
    out: Handle,
    dtypes: Dtypes,
    keeps_dtype: bool,
    function: fn(f64) -> f64,
) -> Outcome<Kernel> {
    let (input, out) = (planner.input(input)?, planner.output(out)?);
    planner.elementwise = true;
    planner.check("self", &input, dtypes)?;
    planner.check(
        "out",
        &out,
        if keeps_dtype {
            Dtypes::of(&[input.dtype])
        } else {
            dtypes
        },
    )?;
    let dtype = as_float(input.dtype);
    out.check_holds(dtype)?;
    out.check_shape("out", &input.dims)?;
    kernel(move |inputs, outputs| {
        let values = map(&f64::load_as(&inputs[0], dtype), function);
        f64::store_as(&outputs[0], values, dtype);
        Ok(())
    })
}
