//! Operators that copy, convert or make elements without computing on them.

use super::prelude::*;

kernels! {
    aclnnCast = cast;
    aclnnInplaceCopy = copy;
    aclnnInplaceFillScalar = fill;
    aclnnArange = arange;
    aclnnCat = cat;
}

/// ops-math's `aclnn_cast.cpp`. Only its last step notices an `out` of another dtype.
fn cast(plan: &mut Plan, input: In, dtype: aclDataType, out: Out) -> Result<Kernel> {
    out.check_shape(&input.dims)?;
    let (name, other) = (Name(dtype), Name(out.dtype));
    let matches = out.dtype == dtype || input.count() == 0;
    let kernel = copy(plan, out, input)?;
    ensure!(
        matches,
        code = ACLNN_ERR_INNER_NULLPTR,
        "out has dtype {other}, not {name}"
    );
    Ok(kernel)
}

/// ops-math's `aclnn_copy.cpp`.
fn copy(plan: &mut Plan, target: Out, source: In) -> Result<Kernel> {
    plan.check(&target, Dtypes::ALL.or(Dtypes::COMPLEX))?;
    plan.check(&source, Dtypes::ALL.or(Dtypes::COMPLEX))?;
    target.check_shape(&broadcast(&target.dims, &source.dims)?)?;
    plan.allow_in_place();
    plan.copies(&source, &target);
    let is_broadcast_by_cpu =
        Dtypes::of(&[ACL_INT16, ACL_UINT16, ACL_UINT64, ACL_DOUBLE]).contains(target.dtype);
    plan.can_repeat &= source.count() == target.count() || !is_broadcast_by_cpu;
    if !plan.chip.casts_on_ai_core(source.dtype, target.dtype) {
        plan.uses_ai_cpu();
    }
    let is_narrowed = plan.is_cann_8_1
        && plan.chip.casts_i64_as_i32
        && matches!(
            (source.dtype, target.dtype),
            (ACL_FLOAT, ACL_INT64) | (ACL_INT64, ACL_FLOAT)
        );
    kernel(move |memory| {
        let (from, to) = (memory.view(&source), memory.view(&target));
        match (part_of(from.dtype), part_of(to.dtype)) {
            (None, None) if is_narrowed => doubles!(|x| x.clamp(i32::MIN.into(), i32::MAX.into()))
                .run(ACL_DOUBLE, &[Source::View(from.clone())], to),
            (Some(_), Some(_)) if from.dtype == to.dtype => convert(from, to),
            (Some(a), Some(b)) => convert(&from.split_into(a), &to.split_into(b)),
            (Some(part), None) if to.dtype == ACL_BOOL => {
                let either =
                    doubles!(|real, imaginary| L::from_bool(real != 0.0 || imaginary != 0.0));
                either.run(ACL_DOUBLE, &parts(from, part).map(Source::View), to)
            }
            (Some(part), None) => convert(&parts(from, part)[0], to),
            (None, Some(part)) => {
                let [real, imaginary] = parts(to, part);
                convert(from, &real).and(fill_with(&imaginary, Scalar::integer(0)))
            }
            (None, None) => convert(from, to),
        }
    })
}

/// The dtype of a complex number's two parts.
fn part_of(dtype: aclDataType) -> Option<aclDataType> {
    match dtype {
        ACL_COMPLEX32 => Some(ACL_FLOAT16),
        ACL_COMPLEX64 => Some(ACL_FLOAT),
        ACL_COMPLEX128 => Some(ACL_DOUBLE),
        _ => None,
    }
}

/// The real parts and the imaginary parts.
fn parts(complex: &View, part: aclDataType) -> [View; 2] {
    let (split, rank) = (complex.split_into(part), complex.dims.len());
    [0, 1].map(|offset| split.part(offset, &complex.dims, &split.strides[..rank]))
}

pub(super) fn fill_with(out: &View, value: Scalar) -> Result {
    in_lane!(out.dtype, L => {
        let value = value.cast::<L>(out.dtype);
        map(&[], out, &|_, out: &mut [L]| out.fill(value))
    })
}

/// ops-math's `aclnn_fill_scalar.cpp`.
pub(super) fn fill(plan: &mut Plan, target: Out, value: Scalar) -> Result<Kernel> {
    plan.check(&target, Dtypes::COMMON)?;
    promote(target.dtype, value.dtype)?;
    plan.computes_in(target.dtype);
    plan.never_saturate();
    kernel(move |memory| fill_with(memory.view(&target), value))
}

/// ops-math's `aclnn_arange.cpp` and `range_tiling.cpp`. An `out` of another length than the range's
/// gets only a warning, and as many elements as both have.
fn arange(plan: &mut Plan, start: Scalar, end: Scalar, step: Scalar, out: Out) -> Result<Kernel> {
    for (name, scalar) in [("start", start), ("end", end), ("step", step)] {
        plan.check_scalar(name, scalar, Dtypes::COMMON)?;
    }
    plan.check(&out, Dtypes::FLOATS.or(Dtypes::INDICES))?;
    plan.computes_in(out.dtype);
    // The kernels of the narrower floats get the start and the step as f32.
    let held = |scalar: Scalar| {
        scalar.cast::<f64>(if out.dtype == ACL_DOUBLE {
            ACL_DOUBLE
        } else {
            ACL_FLOAT
        })
    };
    let (reals, integers) = (
        [start, end, step].map(held),
        [start, end, step].map(Scalar::to_i64),
    );
    let (direction, count) = if is_float(out.dtype) {
        let count = ((end.to_f64() - start.to_f64()) / step.to_f64()).ceil();
        ([reals[1] - reals[0], reals[2]], count as usize)
    } else {
        let span = i128::from(integers[1]) - i128::from(integers[0]);
        let count = span
            .unsigned_abs()
            .div_ceil(integers[2].unsigned_abs().max(1).into());
        ([span as f64, integers[2] as f64], count as usize)
    };
    ensure!(
        direction[1] != 0.0 && direction[0] / direction[1] >= 0.0,
        "steps of {} do not lead from start to end",
        direction[1]
    );
    out.check_rank(0..=1)?;
    kernel(move |memory| {
        let out = memory.view(&out);
        let out = out.part(
            0,
            &[count.min(out.count())],
            &[out.strides.first().copied().unwrap_or(1)],
        );
        match is_float(out.dtype) {
            true => steps(&out, reals[0], reals[2]),
            false => steps(&out, integers[0], integers[2]),
        }
    })
}

fn steps<L: Lane>(out: &View, start: L, step: L) -> Result {
    generate(out, &|first, values: &mut [L]| {
        for (at, value) in (first as i64..).zip(values) {
            *value = start.plus(step.times(L::of_i64(at)));
        }
    })
}

/// ops-math's `aclnn_cat.cpp`.
fn cat(plan: &mut Plan, mut members: Vec<In>, dim: i64, out: Out) -> Result<Kernel> {
    let dtypes = Dtypes::COMMON.and(&[ACL_COMPLEX64]);
    // As in PyTorch, a member of shape [0] goes with any shape.
    members.retain(|member| *member.dims != [0]);
    let Some(first) = members.first() else {
        return no_kernel();
    };
    first.check_rank(1..=8)?;
    let (axis, mut shape, mut total, mut dtype) =
        (first.axis(dim)?, first.dims.clone(), 0usize, first.dtype);
    for member in &members {
        plan.check(member, dtypes)?;
        member.check_format_of(&out, ACLNN_ERR_PARAM_INVALID)?;
        dtype = promote(dtype, member.dtype)?;
        shape[axis] = member.len_of(axis);
        member.check_shape(&shape)?;
        total = total.saturating_add(shape[axis]);
    }
    shape[axis] = total;
    plan.check_result(&out, dtypes, dtype)?;
    out.check_shape(&shape)?;
    plan.never_saturate();
    plan.casts(dtype, out.dtype);
    for member in &members {
        plan.casts(member.dtype, dtype);
        plan.copies(member, &out);
    }
    kernel(move |memory| {
        let (out, mut done) = (memory.view(&out).through(dtype), 0);
        for member in &members {
            convert(
                memory.view(member),
                &out.narrowed(axis, done, member.dims[axis]),
            )?;
            done += member.dims[axis];
        }
        Ok(())
    })
}
