//! The absolute value.

use ascend_sys::acl::*;
use ascend_sys::aclnn::aclTensor;
use bytemuck::Pod;

use crate::aclnn::dtype::Dtypes;
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::aclnn::view::View;
use crate::entry::Outcome;
use crate::handle::Handle;

operators! {
    aclnnAbsGetWorkspaceSize aclnnAbs(input: *const aclTensor, out: *mut aclTensor) = abs;
}

fn abs(planner: &mut Planner, input: Handle, out: Handle) -> Outcome<Kernel> {
    let (input, out) = (planner.input(input)?, planner.output(out)?);
    planner.elementwise = true;
    planner.check("self", &input, Dtypes::COMMON)?;
    out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
    out.check_shape("out", &input.dims)?;
    kernel(|inputs, outputs| {
        let (input, out) = (&inputs[0], &outputs[0]);
        match input.dtype {
            ACL_DOUBLE => map(input, out, f64::abs),
            ACL_FLOAT => map(input, out, f32::abs),
            ACL_FLOAT16 | ACL_BF16 => map(input, out, |bits: u16| bits & 0x7FFF),
            ACL_INT64 => map(input, out, i64::wrapping_abs),
            ACL_INT32 => map(input, out, i32::wrapping_abs),
            ACL_INT16 => map(input, out, i16::wrapping_abs),
            ACL_INT8 => map(input, out, i8::wrapping_abs),
            _ => map(input, out, |byte: u8| byte),
        }
        Ok(())
    })
}

fn map<T: Pod>(input: &View, out: &View, function: impl Fn(T) -> T) {
    let values = input.read::<T>();
    out.write_with(|out: &mut [T]| {
        out.iter_mut()
            .zip(&*values)
            .for_each(|(out, value)| *out = function(*value))
    });
}
