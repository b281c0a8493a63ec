//! Sums, means and extremes along axes.

use std::cmp::Ordering::{self, Greater, Less};

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_INVALID, aclIntArray, aclTensor};

use crate::aclnn::descriptor::{Dims, Tensor};
use crate::aclnn::dtype::{Dtypes, is_float};
use crate::aclnn::lane::{Lane, Number, in_lane};
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::aclnn::view::View;
use crate::engine::Trouble;
use crate::entry::Outcome;
use crate::finding::FindingKind;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;
type Ints = *const aclIntArray;

operators! {
    aclnnReduceSumGetWorkspaceSize aclnnReduceSum(input: In, dims: Ints, keep: bool, dtype: aclDataType, out: Out) = total(false);
    aclnnMeanGetWorkspaceSize aclnnMean(input: In, dims: Ints, keep: bool, dtype: aclDataType, out: Out) = total(true);
    aclnnCumsumGetWorkspaceSize aclnnCumsum(input: In, dim: i64, dtype: aclDataType, out: Out) = cumsum;
    aclnnAmaxGetWorkspaceSize aclnnAmax(input: In, dims: Ints, keep: bool, out: Out) = extreme(Greater);
    aclnnAminGetWorkspaceSize aclnnAmin(input: In, dims: Ints, keep: bool, out: Out) = extreme(Less);
    aclnnMaxDimGetWorkspaceSize aclnnMaxDim(input: In, dim: i64, keep: bool, out: Out, indices: Out) = extreme_and_place(Greater);
    aclnnMinDimGetWorkspaceSize aclnnMinDim(input: In, dim: i64, keep: bool, out: Out, indices: Out) = extreme_and_place(Less);
    aclnnArgMaxGetWorkspaceSize aclnnArgMax(input: In, dim: i64, keep: bool, out: Out) = place(Greater);
    aclnnArgMinGetWorkspaceSize aclnnArgMin(input: In, dim: i64, keep: bool, out: Out) = place(Less);
}

/// The axes that `dims` name. None at all means every one.
fn axes(planner: &mut Planner, input: &Tensor, dims: Handle) -> Outcome<Dims> {
    let mut axes = Dims::new();
    for dim in planner.ints(dims)? {
        let axis = input.axis(dim)?;
        require!(
            !axes.contains(&axis),
            ACLNN_ERR_PARAM_INVALID,
            "dim {dim} is named twice"
        );
        axes.push(axis);
    }
    if axes.is_empty() {
        axes.extend(0..input.dims.len());
    }
    Ok(axes)
}

/// Floats are added in f64, so the simulator's sums do not depend on an order of addition.
fn summing_dtype(dtype: aclDataType) -> aclDataType {
    if is_float(dtype) { ACL_DOUBLE } else { dtype }
}

fn total(
    mean: bool,
) -> impl Fn(&mut Planner, Handle, Handle, bool, aclDataType, Handle) -> Outcome<Kernel> {
    move |planner, input, dims, keep, dtype, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        let axes = axes(planner, &input, dims)?;
        let dtypes = if mean {
            Dtypes::NUMBERS
        } else {
            Dtypes::COMMON
        };
        planner.check("self", &input, dtypes)?;
        planner.check("out", &out, dtypes)?;
        out.check_dtype("out", Dtypes::of(&[dtype]))?;
        if mean {
            out.check_holds(input.dtype)?;
        }
        out.check_shape("out", &input.reduced(&axes, keep))?;
        kernel(move |inputs, outputs| {
            let (rows, len) = (inputs[0].with_last(&axes), input.count() / out.count());
            in_lane!(summing_dtype(dtype), L => {
                let values = L::load_as(&rows, dtype);
                let divisor = L::of(Number::integer(if mean { len as i64 } else { 1 }));
                let total = |row: usize| values[row * len..][..len].iter().copied().fold(L::ZERO, L::plus).over(divisor);
                L::store(&outputs[0], &(0..out.count()).map(total).collect::<Vec<_>>());
            });
            Ok(())
        })
    }
}

fn cumsum(
    planner: &mut Planner,
    input: Handle,
    dim: i64,
    dtype: aclDataType,
    out: Handle,
) -> Outcome<Kernel> {
    let (input, out) = (planner.input(input)?, planner.output(out)?);
    planner.check("self", &input, Dtypes::COMMON)?;
    planner.check("out", &out, Dtypes::NUMBERS)?;
    out.check_dtype("out", Dtypes::of(&[dtype]))?;
    out.check_holds(input.dtype)?;
    let axis = input.axis(dim)?;
    out.check_shape("out", &input.dims)?;
    kernel(move |inputs, outputs| {
        in_lane!(summing_dtype(dtype), L => {
            let mut values = L::load_as(&inputs[0].with_last(&[axis]), dtype).into_owned();
            for row in values.chunks_mut(input.len_of(axis)) {
                (1..row.len()).for_each(|at| row[at] = row[at].plus(row[at - 1]));
            }
            L::store(&outputs[0].with_last(&[axis]), &values);
        });
        Ok(())
    })
}

/// Finds the first extreme of each row, where a NaN beats every number.
fn find(
    input: &View,
    axes: &[usize],
    better: Ordering,
    values: Option<&View>,
    places: Option<&View>,
) -> Result<(), Trouble> {
    let len: usize = axes.iter().map(|axis| input.len_of(*axis)).product();
    if len == 0 {
        let message = "an extreme of no elements leaves the output unwritten";
        return Err(Trouble::Finding(FindingKind::Undefined, message.into()));
    }
    let rows = input.with_last(axes);
    in_lane!(input.dtype, L => {
        let first_extreme = |row: &[L]| {
            let beats = |at: usize, best: usize| !row[best].is_nan() && row[at].partial_cmp(&row[best]).is_none_or(|order| order == better);
            let best = (1..len).fold(0, |best, at| if beats(at, best) { at } else { best });
            (row[best], best as i128)
        };
        let (extremes, indices): (Vec<_>, Vec<_>) = L::load(&rows).chunks(len).map(first_extreme).unzip();
        values.inspect(|values| L::store(values, &extremes));
        places.inspect(|places| i128::store(places, &indices));
    });
    Ok(())
}

fn extreme(
    better: Ordering,
) -> impl Fn(&mut Planner, Handle, Handle, bool, Handle) -> Outcome<Kernel> {
    move |planner, input, dims, keep, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        let axes = axes(planner, &input, dims)?;
        planner.check("self", &input, Dtypes::COMMON)?;
        out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
        require!(
            axes.iter().all(|axis| input.len_of(*axis) > 0),
            ACLNN_ERR_PARAM_INVALID,
            "a reduced axis is empty"
        );
        out.check_shape("out", &input.reduced(&axes, keep))?;
        // A scalar is its own extreme, so the plan is a raw copy.
        planner.can_repeat &= !input.dims.is_empty();
        kernel(move |inputs, outputs| find(&inputs[0], &axes, better, outputs.first(), None))
    }
}

fn extreme_and_place(
    better: Ordering,
) -> impl Fn(&mut Planner, Handle, i64, bool, Handle, Handle) -> Outcome<Kernel> {
    move |planner, input, dim, keep, out, indices| {
        let (input, out, indices) = (
            planner.input(input)?,
            planner.output(out)?,
            planner.output(indices)?,
        );
        planner.check(
            "self",
            &input,
            Dtypes::CORE_FLOATS.and(&[ACL_INT64, ACL_BOOL]),
        )?;
        out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
        indices.check_dtype("indices", Dtypes::INDICES)?;
        let axes = [input.axis(dim)?];
        out.check_shape("out", &input.reduced(&axes, keep))?;
        indices.check_shape("indices", &out.dims)?;
        kernel(move |inputs, outputs| {
            find(&inputs[0], &axes, better, outputs.first(), outputs.last())
        })
    }
}

fn place(better: Ordering) -> impl Fn(&mut Planner, Handle, i64, bool, Handle) -> Outcome<Kernel> {
    move |planner, input, dim, keep, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        planner.check("self", &input, Dtypes::NUMBERS)?;
        out.check_dtype("out", Dtypes::INDICES)?;
        let axes = [input.axis(dim)?];
        out.check_shape("out", &input.reduced(&axes, keep))?;
        kernel(move |inputs, outputs| find(&inputs[0], &axes, better, None, outputs.first()))
    }
}
