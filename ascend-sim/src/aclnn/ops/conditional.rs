//! Operators that choose between two values for each element.

use ascend_sys::acl::*;
use ascend_sys::aclnn::{ACLNN_ERR_PARAM_NULLPTR, aclScalar, aclTensor};

use crate::aclnn::dtype::{Dtypes, promote};
use crate::aclnn::lane::{Lane, in_lane};
use crate::aclnn::planner::{Kernel, Planner, broadcast, kernel};
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;
type Scalar = *const aclScalar;

operators! {
    aclnnSWhereGetWorkspaceSize aclnnSWhere(condition: In, a: In, b: In, out: Out) = choose;
    aclnnInplaceMaskedFillScalarGetWorkspaceSize aclnnInplaceMaskedFillScalar(target: Out, mask: In, value: Scalar) = masked_fill;
    aclnnClampGetWorkspaceSize aclnnClamp(input: In, min: Scalar, max: Scalar, out: Out) = clamp;
    aclnnTrilGetWorkspaceSize aclnnTril(input: In, diagonal: i64, out: Out) = triangle(i128::le);
    aclnnTriuGetWorkspaceSize aclnnTriu(input: In, diagonal: i64, out: Out) = triangle(i128::ge);
}

fn choose(
    planner: &mut Planner,
    condition: Handle,
    a: Handle,
    b: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let (condition, a, b) = (
        planner.input(condition)?,
        planner.input(a)?,
        planner.input(b)?,
    );
    let out = planner.output(out)?;
    planner.elementwise = true;
    planner.check("condition", &condition, Dtypes::of(&[ACL_BOOL, ACL_UINT8]))?;
    for (name, tensor) in [("self", &a), ("other", &b), ("out", &out)] {
        planner.check(name, tensor, Dtypes::ALL)?;
    }
    let dtype = promote(a.dtype, b.dtype)?;
    out.check_holds(dtype)?;
    out.check_shape(
        "out",
        &broadcast(&condition.dims, &broadcast(&a.dims, &b.dims)?)?,
    )?;
    kernel(move |inputs, outputs| {
        let [condition, a, b] = [0, 1, 2].map(|input| inputs[input].stretched(&out.dims));
        let condition = condition.read::<u8>();
        in_lane!(dtype, L => {
            let (a, b) = (L::load_as(&a, dtype), L::load_as(&b, dtype));
            let chosen = (0..a.len()).map(|at| if condition[at] == 0 { b[at] } else { a[at] });
            L::store_as(&outputs[0], chosen.collect(), dtype);
        });
        Ok(())
    })
}

fn masked_fill(
    planner: &mut Planner,
    target: Handle,
    mask: Handle,
    value: Handle,
) -> Outcome<Kernel> {
    let (target, mask, value) = (
        planner.in_place(target)?,
        planner.input(mask)?,
        planner.scalar(value)?,
    );
    let dtypes = Dtypes::CORE_FLOATS.and(&[ACL_INT8, ACL_INT32, ACL_INT64, ACL_BOOL]);
    planner.check("selfRef", &target, dtypes)?;
    planner.check("mask", &mask, Dtypes::of(&[ACL_BOOL]))?;
    target.check_holds(value.dtype)?;
    target.check_shape("selfRef", &broadcast(&target.dims, &mask.dims)?)?;
    kernel(move |inputs, outputs| {
        let mask = inputs[1].stretched(&target.dims);
        in_lane!(target.dtype, L => {
            let (mut values, filler) = (L::load(&inputs[0]).into_owned(), value.cast(target.dtype));
            for (value, _) in values.iter_mut().zip(&*mask.read::<u8>()).filter(|(_, masked)| **masked != 0) {
                *value = filler;
            }
            L::store(&outputs[0], &values);
        });
        Ok(())
    })
}

fn clamp(
    planner: &mut Planner,
    input: Handle,
    min: Handle,
    max: Handle,
    out: Handle,
) -> Outcome<Kernel> {
    let (input, out) = (planner.input(input)?, planner.output(out)?);
    let (min, max) = (
        planner.optional(min, Planner::scalar)?,
        planner.optional(max, Planner::scalar)?,
    );
    require!(
        min.is_some() || max.is_some(),
        ACLNN_ERR_PARAM_NULLPTR,
        "both bounds are NULL"
    );
    planner.elementwise = true;
    planner.check("self", &input, Dtypes::NUMBERS)?;
    planner.check("out", &out, Dtypes::NUMBERS)?;
    out.check_holds(input.dtype)?;
    out.check_shape("out", &input.dims)?;
    kernel(move |inputs, outputs| {
        in_lane!(out.dtype, L => {
            let [min, max] = [min, max].map(|bound| bound.map(|bound| bound.cast::<L>(out.dtype)));
            let mut values = L::load_as(&inputs[0], out.dtype).into_owned();
            for value in &mut values {
                let raised = min.map_or(*value, |min| value.larger(min));
                *value = max.map_or(raised, |max| raised.smaller(max));
            }
            L::store(&outputs[0], &values);
        });
        Ok(())
    })
}

/// Keeps an element if `keeps(column - row, diagonal)`.
fn triangle(
    keeps: fn(&i128, &i128) -> bool,
) -> impl Fn(&mut Planner, Handle, i64, Handle) -> Outcome<Kernel> {
    move |planner, input, diagonal, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        planner.elementwise = true;
        planner.check("self", &input, Dtypes::ALL)?;
        input.check_rank_in("self", 2..=8)?;
        out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
        out.check_shape("out", &input.dims)?;
        let [rows, columns] = [2, 1].map(|back| input.dims[input.dims.len() - back]);
        kernel(move |inputs, outputs| {
            let kept = |at: usize| {
                keeps(
                    &((at % columns) as i128 - (at / columns % rows) as i128),
                    &diagonal.into(),
                )
            };
            in_lane!(out.dtype, L => {
                let mut values = L::load(&inputs[0]).into_owned();
                (0..values.len()).filter(|at| !kept(*at)).for_each(|at| values[at] = L::ZERO);
                L::store(&outputs[0], &values);
            });
            Ok(())
        })
    }
}
