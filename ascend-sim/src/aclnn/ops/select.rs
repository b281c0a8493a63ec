//! The k-th smallest value along an axis and the median, each where a stable sort finds it.

use half::{bf16, f16};

use super::extreme::End;
use super::movement::fill_with;
use super::prelude::*;
use crate::select::{self, Sortable};

kernels! {
    aclnnKthvalue = kthvalue;
    aclnnMedian = median;
    aclnnMedianDim = median_dim;
}

/// Finds the element at `rank` of each line along `axis`, in an input that is not empty. The outputs
/// have the input's shape, with that axis dropped or of length 1.
pub(super) fn kth(input: &View, axis: usize, rank: usize, values: &View, indices: &View) {
    fn run<T: Sortable>([input, values, indices]: &[View; 3], axis: usize, rank: usize) {
        let (outer, len) = (input.dims[..axis].iter().product(), input.dims[axis]);
        let (inner, input) = (input.count() / (outer * len), input.load_bits::<T>());
        values.store_bits(|values| {
            indices
                .store_bits(|indices| select::kth(&input, outer, len, inner, rank, values, indices))
        });
    }
    let full_rank = input.dims.len().max(1);
    let full = [input, values, indices].map(|view| match view.dims.len() < full_rank {
        true => view.with_axis(axis),
        false => view.clone(),
    });
    // A transposed input is then read where it lies.
    let order = full[0].memory_order();
    let run = match input.dtype {
        ACL_DOUBLE => run::<f64>,
        ACL_FLOAT => run::<f32>,
        ACL_FLOAT16 => run::<f16>,
        ACL_BF16 => run::<bf16>,
        ACL_INT64 => run::<i64>,
        ACL_INT32 => run::<i32>,
        ACL_INT16 => run::<i16>,
        ACL_INT8 => run::<i8>,
        _ => run::<u8>,
    };
    let axis = order.iter().position(|other| *other == axis).unwrap_or(0);
    run(&full.map(|view| view.permuted(&order)), axis, rank)
}

/// What the operators that CANN builds on a sort share. Its sort leaves lines of one element to the
/// AI CPU, which lacks bf16 (ops-math's `sort.cpp`).
fn check(plan: &mut Plan, input: &In, len: usize, values: &Out) -> Result {
    plan.check(input, Dtypes::SORTABLE)?;
    values.check_dtype(input.dtype)?;
    plan.never_saturate();
    if input.count() > 0 {
        plan.computes_in(input.dtype);
        plan.can_repeat &= len > 1 || plan.chip.is_reg_base;
        plan.demand_some_workspace(input.count());
    }
    Ok(())
}

fn refuse_single_bf16(input: &In, axis: usize, code: i32) -> Result {
    ensure!(
        input.dtype != ACL_BF16 || input.len_of(axis) != 1,
        code = code,
        "bf16 is not supported where axis {axis} has one element"
    );
    Ok(())
}

/// ops-nn's `aclnn_kthvalue.cpp`.
fn kthvalue(
    plan: &mut Plan,
    input: In,
    k: i64,
    dim: i64,
    keep: bool,
    values: Out,
    indices: Out,
) -> Result<Kernel> {
    let axis = input.axis(dim)?;
    let len = input.len_of(axis);
    ensure!(
        usize::try_from(k).is_ok_and(|k| (1..=len).contains(&k)),
        "k is {k}, not from 1 to {len}"
    );
    check(plan, &input, len, &values)?;
    indices.check_dtype(ACL_INT64)?;
    if input.count() == 0 {
        // CANN leaves the outputs' shapes unchecked here, and writes nothing.
        return no_kernel();
    }
    values.check_shape(&input.reduced(&[axis], keep))?;
    indices.check_shape(&values.dims)?;
    if !plan.chip.is_reg_base {
        refuse_single_bf16(&input, axis, ACLNN_ERR_INNER_NULLPTR)?;
    }
    kernel(move |memory| {
        kth(
            memory.view(&input),
            axis,
            k as usize - 1,
            memory.view(&values),
            memory.view(&indices),
        );
        Ok(())
    })
}

/// The lower of the two middle elements. With `spreads_nan`, a line's first NaN if it has one.
fn middle(input: &View, axis: usize, spreads_nan: bool, values: &View, indices: &View) -> Result {
    kth(input, axis, (input.len_of(axis) - 1) / 2, values, indices);
    if !spreads_nan || !is_float(input.dtype) {
        return Ok(());
    }
    let [largest, places] =
        [input.dtype, ACL_INT64].map(|dtype| View::temporary(dtype, &values.dims));
    End::Largest.find(input, axis, Some(&largest), &places)?;
    let if_nan = doubles!(|largest, instead, usual| if largest.is_nan() { instead } else { usual });
    for (instead, out) in [(&largest, values), (&places, indices)] {
        if_nan.run(
            ACL_DOUBLE,
            &[&largest, instead, out].map(|view| Source::View(view.clone())),
            out,
        )?;
    }
    Ok(())
}

/// ops-nn's `aclnn_median.cpp`.
fn median_dim(
    plan: &mut Plan,
    input: In,
    dim: i64,
    keep: bool,
    values: Out,
    indices: Out,
) -> Result<Kernel> {
    let axis = input.axis(dim)?;
    check(plan, &input, input.len_of(axis), &values)?;
    indices.check_dtype(ACL_INT64)?;
    indices.check_shape(&values.dims)?;
    refuse_single_bf16(&input, axis, ACLNN_ERR_PARAM_INVALID)?;
    if input.count() == 0 {
        return no_kernel();
    }
    values.check_shape(&input.reduced(&[axis], keep))?;
    let spreads_nan = !plan.chip.is_reg_base;
    kernel(move |memory| {
        middle(
            memory.view(&input),
            axis,
            spreads_nan,
            memory.view(&values),
            memory.view(&indices),
        )
    })
}

fn median(plan: &mut Plan, input: In, out: Out) -> Result<Kernel> {
    check(plan, &input, input.count(), &out)?;
    refuse_single_bf16(
        &input,
        input.dims.len().saturating_sub(1),
        ACLNN_ERR_PARAM_INVALID,
    )?;
    ensure!(out.count() == 1, "valuesOut has shape {:?}", out.dims);
    kernel(move |memory| {
        let (input, out) = (memory.view(&input), memory.view(&out).part(0, &[], &[]));
        if input.count() == 0 {
            let value = match input.dtype {
                ACL_INT64 => Scalar::integer(i64::MIN),
                ACL_INT32 => Scalar::integer(i32::MIN.into()),
                // It becomes 0 in the other integers.
                _ => Scalar::float(f64::NAN),
            };
            return fill_with(&out, value);
        }
        let mut all = input.permuted(&input.memory_order());
        if !all.is_contiguous() {
            let copy = View::temporary(all.dtype, &all.dims);
            convert(&all, &copy)?;
            all = copy;
        }
        middle(
            &all.part(0, &[all.count()], &[1]),
            0,
            true,
            &out,
            &View::temporary(ACL_INT64, &[]),
        )
    })
}
