//! Lookups by index. Hardware returns garbage for an index out of range; here it is a finding.

use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclTensor};
use bytemuck::Pod;

use crate::acl::data_type_size;
use crate::aclnn::descriptor::{Dims, Tensor};
use crate::aclnn::dtype::Dtypes;
use crate::aclnn::lane::Lane;
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::aclnn::view::View;
use crate::engine::Trouble;
use crate::entry::Outcome;
use crate::finding::FindingKind;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;

operators! {
    aclnnEmbeddingGetWorkspaceSize aclnnEmbedding(weight: In, indices: In, out: In) = embedding;
    aclnnIndexSelectGetWorkspaceSize aclnnIndexSelect(input: In, dim: i64, index: In, out: Out) = index_select;
    aclnnGatherGetWorkspaceSize aclnnGather(input: In, dim: i64, index: In, out: Out) = gather;
}

fn operands(
    planner: &mut Planner,
    [input, index, out]: [Handle; 3],
    dtypes: Dtypes,
) -> Outcome<[Tensor; 3]> {
    let (input, index, out) = (
        planner.input(input)?,
        planner.input(index)?,
        planner.output(out)?,
    );
    planner.check("self", &input, dtypes)?;
    planner.check("index", &index, Dtypes::INDICES)?;
    planner.check("out", &out, Dtypes::of(&[input.dtype]))?;
    Ok([input, index, out])
}

fn embedding(
    planner: &mut Planner,
    weight: Handle,
    indices: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let [weight, indices, out] = operands(planner, [weight, indices, out], Dtypes::COMMON)?;
    weight.check_rank_in("weight", 2..=2)?;
    out.check_shape("out", &[&indices.dims, &weight.dims[1..]].concat())?;
    select_along(0)
}

fn index_select(
    planner: &mut Planner,
    input: Handle,
    dim: i64,
    index: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let [input, index, out] = operands(planner, [input, index, out], Dtypes::ALL)?;
    let axis = input.axis(dim)?;
    index.check_rank_in("index", 0..=1)?;
    let mut shape = input.dims.clone();
    match shape.get_mut(axis) {
        Some(len) => *len = index.count(),
        None => index.check_shape("the index of a scalar", &[1])?,
    }
    out.check_shape("out", &shape)?;
    select_along(axis)
}

fn select_along(axis: usize) -> Outcome<Kernel> {
    kernel(move |inputs, outputs| {
        let input = &inputs[0];
        let indices = indices(&inputs[1], input.len_of(axis), false)?;
        let (stride, after) = (
            input.strides.get(axis).unwrap_or(&0),
            input.dims.len().min(axis + 1),
        );
        let outer = offsets(&input.dims[..axis], &input.strides[..axis]);
        let starts: Vec<_> = outer
            .iter()
            .flat_map(|outer| indices.iter().map(move |index| outer + index * stride))
            .collect();
        let inner = offsets(&input.dims[after..], &input.strides[after..]);
        pick(input, &starts, &inner, &outputs[0]);
        Ok(())
    })
}

fn gather(
    planner: &mut Planner,
    input: Handle,
    dim: i64,
    index: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let [input, index, out] = operands(planner, [input, index, out], Dtypes::ALL)?;
    let (axis, rank) = (input.axis(dim)?, input.dims.len().max(1));
    require!(
        index.dims.len().max(1) == rank
            && (0..rank).all(|other| other == axis || index.len_of(other) <= input.len_of(other))
            && (index.count() == 0 || input.len_of(axis) > 0),
        ACLNN_ERR_PARAM_INVALID,
        "an index of shape {:?} does not fit shape {:?} along dim {dim}",
        index.dims,
        input.dims
    );
    out.check_shape("out", &index.dims)?;
    kernel(move |inputs, outputs| {
        let indices = indices(&inputs[1], input.len_of(axis), true)?;
        let mut strides: Dims = (0..rank)
            .map(|axis| input.strides.get(axis).copied().unwrap_or(0))
            .collect();
        let stride = std::mem::take(&mut strides[axis]);
        let mut starts = offsets(&index.dims, &strides);
        starts
            .iter_mut()
            .zip(indices)
            .for_each(|(start, index)| *start += index * stride);
        pick(&inputs[0], &starts, &[0], &outputs[0]);
        Ok(())
    })
}

/// The offset of each element, in row-major order.
fn offsets(dims: &[usize], strides: &[usize]) -> Vec<usize> {
    dims.iter()
        .zip(strides)
        .fold(vec![0], |outer, (len, stride)| {
            outer
                .iter()
                .flat_map(|outer| (0..*len).map(move |at| outer + at * stride))
                .collect()
        })
}

fn indices(view: &View, len: usize, from_the_end: bool) -> Result<Vec<usize>, Trouble> {
    let len = len as i128;
    let allowed = if from_the_end { -len..len } else { 0..len };
    let check = |(at, index): (usize, &i128)| {
        if allowed.contains(index) {
            Ok(index.rem_euclid(len) as usize)
        } else {
            let message = format!("element {at} of the index is {index}, outside {allowed:?}");
            Err(Trouble::Finding(FindingKind::Index, message))
        }
    };
    i128::load(view).iter().enumerate().map(check).collect()
}

/// Writes the element at `start + step`, for each start and each step.
fn pick(input: &View, starts: &[usize], steps: &[usize], out: &View) {
    fn pick_bits<T: Pod>(input: &View, starts: &[usize], steps: &[usize], out: &View) {
        let element = input.reader::<T>();
        out.write_with(|out: &mut [T]| {
            for (row, start) in out.chunks_mut(steps.len()).zip(starts) {
                row.iter_mut()
                    .zip(steps)
                    .for_each(|(out, step)| *out = element(start + step));
            }
        });
    }
    match data_type_size(input.dtype) {
        1 => pick_bits::<u8>(input, starts, steps, out),
        2 => pick_bits::<u16>(input, starts, steps, out),
        4 => pick_bits::<u32>(input, starts, steps, out),
        _ => pick_bits::<u64>(input, starts, steps, out),
    }
}
