//! Operators that copy, convert or make elements without computing on them.

use ascend_sys::acl::*;
use ascend_sys::aclnn::{
    ACLNN_ERR_INNER_TILING_ERROR, ACLNN_ERR_PARAM_INVALID, aclScalar, aclTensor, aclTensorList,
};
use bytemuck::Pod;

use crate::acl::data_type_size;
use crate::aclnn::descriptor::Tensor;
use crate::aclnn::dtype::{Dtypes, is_float, promote};
use crate::aclnn::lane::{Lane, in_lane};
use crate::aclnn::planner::{Kernel, Planner, broadcast, kernel};
use crate::aclnn::view::View;
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;
type Scalar = *const aclScalar;

operators! {
    aclnnCastGetWorkspaceSize aclnnCast(input: In, dtype: aclDataType, out: Out) = cast;
    aclnnInplaceCopyGetWorkspaceSize aclnnInplaceCopy(target: Out, source: In) = copy;
    aclnnInplaceFillScalarGetWorkspaceSize aclnnInplaceFillScalar(target: Out, value: Scalar) = fill;
    aclnnArangeGetWorkspaceSize aclnnArange(start: Scalar, end: Scalar, step: Scalar, out: Out) = arange;
    aclnnCatGetWorkspaceSize aclnnCat(tensors: *const aclTensorList, dim: i64, out: Out) = cat;
}

/// Where there is nothing to compute, CANN plans a raw copy, which cannot be repeated.
fn is_raw_copy(from: &Tensor, to: &Tensor) -> bool {
    from.dtype == to.dtype && from.dims == to.dims && from.is_contiguous() && to.is_contiguous()
}

/// Between views of one shape. Bits are kept where the dtypes are the same.
fn convert(from: &View, to: &View) {
    fn copy_bits<T: Pod>(from: &View, to: &View) {
        let values = from.read::<T>();
        to.write_with(|out| out.copy_from_slice(&values));
    }
    match data_type_size(from.dtype) {
        _ if from.dtype != to.dtype => {
            let exact = if is_float(to.dtype) {
                to.dtype
            } else {
                from.dtype
            };
            in_lane!(exact, L => L::store(to, &L::load(from)));
        }
        1 => copy_bits::<u8>(from, to),
        2 => copy_bits::<u16>(from, to),
        4 => copy_bits::<u32>(from, to),
        _ => copy_bits::<u64>(from, to),
    }
}

fn cast(planner: &mut Planner, input: Handle, dtype: aclDataType, out: Handle) -> Outcome<Kernel> {
    let (input, out) = (planner.input(input)?, planner.output(out)?);
    planner.elementwise = true;
    planner.check("self", &input, Dtypes::ALL)?;
    planner.check("out", &out, Dtypes::ALL)?;
    out.check_dtype("out", Dtypes::of(&[dtype]))?;
    out.check_shape("out", &input.dims)?;
    planner.can_repeat &= !is_raw_copy(&input, &out);
    kernel(|inputs, outputs| {
        convert(&inputs[0], &outputs[0]);
        Ok(())
    })
}

fn copy(planner: &mut Planner, target: Handle, source: Handle) -> Outcome<Kernel> {
    let (target, source) = (planner.in_place(target)?, planner.input(source)?);
    planner.check("selfRef", &target, Dtypes::ALL)?;
    planner.check("src", &source, Dtypes::ALL)?;
    target.check_shape("selfRef", &broadcast(&target.dims, &source.dims)?)?;
    planner.can_repeat &= !is_raw_copy(&source, &target);
    kernel(move |inputs, outputs| {
        convert(&inputs[1].stretched(&target.dims), &outputs[0]);
        Ok(())
    })
}

fn fill(planner: &mut Planner, target: Handle, value: Handle) -> Outcome<Kernel> {
    let (target, value) = (planner.in_place(target)?, planner.scalar(value)?);
    let dtypes = if planner.family.has_bf16() {
        Dtypes::ALL
    } else {
        Dtypes::COMMON
    };
    planner.check("selfRef", &target, dtypes)?;
    kernel(move |_, outputs| {
        in_lane!(target.dtype, L => L::store(&outputs[0], &vec![value.cast(target.dtype); target.count()]));
        Ok(())
    })
}

fn arange(
    planner: &mut Planner,
    start: Handle,
    end: Handle,
    step: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let numbers = [
        planner.scalar(start)?,
        planner.scalar(end)?,
        planner.scalar(step)?,
    ];
    let out = planner.output(out)?;
    planner.check("out", &out, Dtypes::FLOATS.and(&[ACL_INT32, ACL_INT64]))?;
    let (reals, integers) = (numbers.map(f64::of), numbers.map(i128::of));
    let (span, step) = if is_float(out.dtype) {
        (reals[1] - reals[0], reals[2])
    } else {
        (integers[1].minus(integers[0]) as f64, integers[2] as f64)
    };
    require!(
        step != 0.0 && span / step >= 0.0,
        ACLNN_ERR_PARAM_INVALID,
        "steps of {step} do not lead from start to end"
    );
    let count = if is_float(out.dtype) {
        (span / step).ceil() as usize
    } else {
        let span = integers[1].abs_diff(integers[0]);
        span.div_ceil(integers[2].unsigned_abs()) as usize
    };
    // The documents ask for a count computed in the output's own precision, so allow that too.
    let [start, end, step] = reals.map(|real| real as f32);
    require!(
        *out.dims == [count]
            || (is_float(out.dtype) && *out.dims == [((end - start) / step).ceil() as usize]),
        ACLNN_ERR_INNER_TILING_ERROR,
        "out has shape {:?}, but the range has {count} elements",
        out.dims
    );
    kernel(move |_, outputs| {
        let steps = 0..out.count();
        if is_float(out.dtype) {
            let values: Vec<_> = steps.map(|at| reals[0] + at as f64 * reals[2]).collect();
            f64::store(&outputs[0], &values);
        } else {
            let values: Vec<_> = steps
                .map(|at| integers[0].plus(integers[2].times(at as i128)))
                .collect();
            i128::store(&outputs[0], &values);
        }
        Ok(())
    })
}

fn cat(planner: &mut Planner, tensors: Handle, dim: i64, out: Handle) -> Outcome<Kernel> {
    let (tensors, out) = (planner.input_list(tensors)?, planner.output(out)?);
    planner.check("out", &out, Dtypes::COMMON)?;
    let mut dtype = ACL_BOOL;
    for tensor in &tensors {
        planner.check("a member of tensors", tensor, Dtypes::COMMON)?;
        dtype = promote(dtype, tensor.dtype)?;
    }
    out.check_holds(dtype)?;
    // As in PyTorch, a member of shape [0] goes with any shape.
    let members: Vec<_> = tensors
        .iter()
        .filter(|tensor| *tensor.dims != [0])
        .collect();
    let Some(first) = members.first() else {
        return kernel(|_, _| Ok(()));
    };
    first.check_rank_in("a member of tensors", 1..=8)?;
    let (axis, mut shape, mut total) = (first.axis(dim)?, first.dims.clone(), 0usize);
    for member in &members {
        shape[axis] = member.len_of(axis);
        member.check_shape("a member of tensors", &shape)?;
        total = total.saturating_add(shape[axis]);
    }
    shape[axis] = total;
    out.check_shape("out", &shape)?;
    planner.can_repeat &= !members.iter().any(|member| is_raw_copy(member, &out));
    kernel(move |inputs, outputs| {
        let mut done = 0;
        for input in inputs.iter().filter(|input| input.count() > 0) {
            convert(
                input,
                &outputs[0].part(done * out.strides[axis], &input.dims, &out.strides),
            );
            done += input.dims[axis];
        }
        Ok(())
    })
}
