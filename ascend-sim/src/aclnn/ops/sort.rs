//! Sort, top-k and median, which all give what a stable sort gives.

use std::ops::Range;

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclTensor};
use rayon::prelude::*;

use crate::aclnn::descriptor::Tensor;
use crate::aclnn::dtype::{Dtypes, is_float};
use crate::aclnn::lane::{Lane, in_lane};
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::aclnn::view::View;
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;

operators! {
    aclnnSortGetWorkspaceSize aclnnSort(input: In, stable: bool, dim: i64, descending: bool, values: Out, indices: Out) = sort;
    aclnnTopkGetWorkspaceSize aclnnTopk(input: In, k: i64, dim: i64, largest: bool, sorted: bool, values: Out, indices: Out) = topk;
    aclnnMedianGetWorkspaceSize aclnnMedian(input: In, values: Out) = median;
    aclnnMedianDimGetWorkspaceSize aclnnMedianDim(input: In, dim: i64, keep: bool, values: Out, indices: Out) = median_dim;
}

/// Which elements of each row are wanted.
#[derive(Clone)]
struct Ranks {
    len: usize,
    wanted: Range<usize>,
    descending: bool,
    /// Whether a row's first NaN is given in place of what is wanted.
    spreads_nan: bool,
}

impl Ranks {
    fn first(k: usize, len: usize, descending: bool) -> Self {
        Self {
            len,
            wanted: 0..k,
            descending,
            spreads_nan: false,
        }
    }

    /// The lower of the two middle elements.
    fn middle(len: usize) -> Self {
        let middle = len.saturating_sub(1) / 2;
        Self {
            len,
            wanted: middle..middle + 1,
            descending: false,
            spreads_nan: true,
        }
    }

    /// The places of the wanted elements within their rows.
    fn places(&self, keys: &[i64], has_nan: bool) -> Vec<usize> {
        let row = |keys: &[i64]| {
            if self.spreads_nan
                && has_nan
                && let Some(nan) = keys.iter().position(|key| *key == f64::NAN.key())
            {
                return vec![nan];
            }
            let keys = keys
                .iter()
                .map(|key| if self.descending { !key } else { *key });
            let mut order: Vec<(i64, usize)> = keys.zip(0..).collect();
            let Range { start, end } = self.wanted;
            order.select_nth_unstable(end - 1);
            if start + 1 < end {
                order[..end].sort_unstable();
            }
            order[start..end].iter().map(|(_, place)| *place).collect()
        };
        keys.par_chunks(self.len)
            .map(row)
            .collect::<Vec<_>>()
            .concat()
    }

    /// Every view has the sorted axis last, if it has it at all.
    fn write(&self, input: &View, values: &View, indices: Option<&View>) {
        let places = in_lane!(input.dtype, L => {
            let all = L::load(input);
            let keys: Vec<_> = all.iter().map(|value| value.key()).collect();
            let places = self.places(&keys, is_float(input.dtype));
            let value = |(at, place): (usize, &usize)| all[at / self.wanted.len() * self.len + place];
            L::store(values, &places.iter().enumerate().map(value).collect::<Vec<_>>());
            places
        });
        if let Some(indices) = indices {
            i128::store(
                indices,
                &places
                    .iter()
                    .map(|place| *place as i128)
                    .collect::<Vec<_>>(),
            );
        }
    }

    fn along(self, axis: usize) -> Outcome<Kernel> {
        kernel(move |inputs, outputs| {
            let [input, values, indices] =
                [&inputs[0], &outputs[0], &outputs[1]].map(|view| view.with_last(&[axis]));
            self.write(&input, &values, Some(&indices));
            Ok(())
        })
    }
}

/// Checks what the operators with two outputs share, and gives the input and the values.
fn operands(
    planner: &mut Planner,
    [input, values, indices]: [Handle; 3],
    dtypes: Dtypes,
) -> Outcome<[Tensor; 2]> {
    let (input, values, indices) = (
        planner.input(input)?,
        planner.output(values)?,
        planner.output(indices)?,
    );
    planner.check("self", &input, dtypes)?;
    values.check_dtype("valuesOut", Dtypes::of(&[input.dtype]))?;
    indices.check_dtype("indicesOut", Dtypes::of(&[ACL_INT64]))?;
    indices.check_shape("indicesOut", &values.dims)?;
    if input.count() > 0 {
        planner.demand_workspace(input.count());
    }
    Ok([input, values])
}

fn refuse_single_bf16(input: &Tensor, axis: usize) -> Outcome {
    require!(
        input.dtype != ACL_BF16 || input.len_of(axis) != 1,
        ACLNN_ERR_PARAM_INVALID,
        "bf16 is not supported where axis {axis} has one element"
    );
    Ok(())
}

fn sort(
    planner: &mut Planner,
    input: Handle,
    _stable: bool,
    dim: i64,
    descending: bool,
    values: Handle,
    indices: Handle,
) -> Outcome<Kernel> {
    let [input, values] = operands(planner, [input, values, indices], Dtypes::SORTABLE)?;
    let axis = input.axis(dim)?;
    values.check_shape("valuesOut", &input.dims)?;
    match input.dims.len() {
        // A scalar is sorted already, so the plan is a raw copy.
        0 => planner.can_repeat = false,
        // The manual names the sorted axis, and the source the last.
        rank => refuse_single_bf16(&input, axis).and(refuse_single_bf16(&input, rank - 1))?,
    }
    let len = input.len_of(axis);
    Ranks::first(len, len, descending).along(axis)
}

#[allow(clippy::too_many_arguments)]
fn topk(
    planner: &mut Planner,
    input: Handle,
    k: i64,
    dim: i64,
    largest: bool,
    _sorted: bool,
    values: Handle,
    indices: Handle,
) -> Outcome<Kernel> {
    let [input, values] = operands(planner, [input, values, indices], Dtypes::NUMBERS)?;
    let axis = input.axis(dim)?;
    let len = input.len_of(axis);
    require!(
        usize::try_from(k).is_ok_and(|k| k <= len),
        ACLNN_ERR_PARAM_INVALID,
        "k is {k}, not from 0 to {len}"
    );
    let mut shape = input.dims.clone();
    match shape.get_mut(axis) {
        Some(len) => *len = k as usize,
        None if k == 0 => return kernel(|_, _| Ok(())),
        None => {}
    }
    values.check_shape("valuesOut", &shape)?;
    Ranks::first(k as usize, len, largest).along(axis)
}

fn median_dim(
    planner: &mut Planner,
    input: Handle,
    dim: i64,
    keep: bool,
    values: Handle,
    indices: Handle,
) -> Outcome<Kernel> {
    let [input, values] = operands(planner, [input, values, indices], Dtypes::SORTABLE)?;
    let axis = input.axis(dim)?;
    refuse_single_bf16(&input, axis)?;
    if input.count() == 0 {
        return kernel(|_, _| Ok(()));
    }
    values.check_shape("valuesOut", &input.reduced(&[axis], keep))?;
    let ranks = Ranks::middle(input.len_of(axis));
    kernel(move |inputs, outputs| {
        ranks.write(&inputs[0].with_last(&[axis]), &outputs[0], outputs.last());
        Ok(())
    })
}

fn median(planner: &mut Planner, input: Handle, values: Handle) -> Outcome<Kernel> {
    let (input, values) = (planner.input(input)?, planner.output(values)?);
    planner.check("self", &input, Dtypes::SORTABLE)?;
    values.check_dtype("valuesOut", Dtypes::of(&[input.dtype]))?;
    refuse_single_bf16(&input, input.dims.len().saturating_sub(1))?;
    require!(
        values.count() == 1,
        ACLNN_ERR_PARAM_INVALID,
        "valuesOut has shape {:?}",
        values.dims
    );
    planner.demand_workspace(input.count());
    kernel(move |inputs, outputs| {
        match (input.count(), input.dtype) {
            (0, ACL_INT64) => i128::store(&outputs[0], &[i64::MIN.into()]),
            (0, ACL_INT32) => i128::store(&outputs[0], &[i32::MIN.into()]),
            // NaN becomes 0 in the other integers.
            (0, _) => f32::store(&outputs[0], &[f32::NAN]),
            (len, _) => Ranks::middle(len).write(&inputs[0], &outputs[0], None),
        }
        Ok(())
    })
}
