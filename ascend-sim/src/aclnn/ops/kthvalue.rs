//! The k-th smallest value along an axis, and where a stable sort finds it.

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_INNER_FIND_KERNEL_ERROR, ACLNN_ERR_PARAM_INVALID, aclTensor};
use half::{bf16, f16};

use crate::aclnn::dtype::Dtypes;
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::aclnn::view::View;
use crate::config::Family;
use crate::entry::Outcome;
use crate::handle::Handle;
use crate::select::{self, Sortable};

operators! {
    aclnnKthvalueGetWorkspaceSize aclnnKthvalue(
        input: *const aclTensor, k: i64, dim: i64, keepdim: bool, values: *mut aclTensor, indices: *mut aclTensor,
    ) = kthvalue;
}

fn kthvalue(
    planner: &mut Planner,
    input: Handle,
    k: i64,
    dim: i64,
    keepdim: bool,
    values: Handle,
    indices: Handle,
) -> Outcome<Kernel> {
    let (input, values, indices) = (
        planner.input(input)?,
        planner.output(values)?,
        planner.output(indices)?,
    );
    let axis = input.axis(dim)?;
    let len = input.len_of(axis);
    require!(
        usize::try_from(k).is_ok_and(|k| (1..=len).contains(&k)),
        ACLNN_ERR_PARAM_INVALID,
        "k is {k}, not from 1 to {len}"
    );
    input.check_dtype("self", Dtypes::SORTABLE.on(planner.family))?;
    values.check_dtype("valuesOut", Dtypes::of(&[input.dtype]))?;
    indices.check_dtype("indicesOut", Dtypes::of(&[ACL_INT64]))?;
    input.check_rank("self")?;
    if input.count() == 0 {
        // CANN leaves the outputs' shapes unchecked here, and writes nothing.
        return kernel(|_, _| Ok(()));
    }
    let shape = input.reduced(&[axis], keepdim);
    values.check_shape("valuesOut", &shape)?;
    indices.check_shape("indicesOut", &shape)?;
    require!(
        planner.family != Family::Ascend310B,
        ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
        "the 310B has no such kernel"
    );
    planner.demand_workspace(input.count());

    let run = match input.dtype {
        ACL_FLOAT => run::<f32>,
        ACL_FLOAT16 => run::<f16>,
        ACL_BF16 => run::<bf16>,
        ACL_INT64 => run::<i64>,
        ACL_INT32 => run::<i32>,
        ACL_INT16 => run::<i16>,
        ACL_INT8 => run::<i8>,
        _ => run::<u8>,
    };
    let outer: usize = input.dims[..axis].iter().product();
    let layout = [outer, len, input.count() / (outer * len)];
    kernel(move |inputs, outputs| {
        run(&inputs[0], layout, k as usize - 1, outputs);
        Ok(())
    })
}

fn run<T: Sortable>(input: &View, [outer, len, inner]: [usize; 3], rank: usize, outputs: &[View]) {
    let input = input.read::<T>();
    outputs[0].write_with(|values| {
        outputs[1]
            .write_with(|indices| select::kth(&input, outer, len, inner, rank, values, indices))
    });
}
