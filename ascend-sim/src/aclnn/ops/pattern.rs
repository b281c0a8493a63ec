//! Operators whose values follow from their places: diagonals, even steps and one-hot rows.

use super::movement::fill_with;
use super::prelude::*;
use crate::aclnn::tensor::count_of;

kernels! {
    aclnnEye = eye;
    aclnnInplaceFillDiagonal = fill_diagonal;
    aclnnTrace = trace;
    aclnnLinspace = linspace;
    aclnnOneHot = one_hot;
}

/// The elements whose coordinates are all equal.
fn diagonal(view: &View) -> View {
    let len = view.dims.iter().copied().min().unwrap_or(1);
    let stride = if len > 1 {
        view.strides.iter().sum()
    } else {
        1
    };
    view.part(0, &[len], &[stride])
}

/// ops-math's `aclnn_eye.cpp`.
fn eye(plan: &mut Plan, rows: i64, columns: i64, out: Out) -> Result<Kernel> {
    plan.check(&out, Dtypes::COMMON.without(&[ACL_DOUBLE]))?;
    ensure!(
        rows >= 0 && columns >= 0,
        "n is {rows} and m is {columns}, but neither may be negative"
    );
    out.check_shape(&[rows as usize, columns as usize])?;
    kernel(move |memory| {
        fill_with(memory.view(&out), Scalar::integer(0))?;
        fill_with(&diagonal(memory.view(&out)), Scalar::integer(1))
    })
}

/// With `wrap`, the diagonal of a tall matrix starts again after a row (ops-math's
/// `aclnn_fill_diagonal.cpp`).
fn fill_diagonal(plan: &mut Plan, target: InOut, value: Scalar, wrap: bool) -> Result<Kernel> {
    plan.check(&target, Dtypes::COMMON)?;
    target.check_rank(2..=8)?;
    ensure!(
        target.dims.len() == 2 || target.dims.iter().all(|len| *len == target.dims[0]),
        "shape {:?} has more than two axes, whose lengths differ",
        target.dims
    );
    let (given, held) = (value.to_f64(), value.cast::<f64>(target.dtype));
    let fits = match target.dtype {
        ACL_BOOL | ACL_BF16 => true,
        ACL_UINT8 => given.abs() < 256.0,
        dtype if is_float(dtype) => held.is_finite() || !given.is_finite(),
        _ => (given - held).abs() < 1.0,
    };
    ensure!(fits, "{value} does not fit in {}", Name(target.dtype));
    plan.never_saturate();
    kernel(move |memory| {
        let (target, rows) = (memory.view(&target), target.dims[0]);
        let period = if wrap { target.dims[1] + 1 } else { rows };
        (0..rows)
            .step_by(period)
            .try_for_each(|top| fill_with(&diagonal(&target.narrowed(0, top, rows - top)), value))
    })
}

/// ops-math's `aclnn_trace.cpp`.
fn trace(plan: &mut Plan, input: In, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON)?;
    input.check_rank(2..=2)?;
    out.check_dtype(if is_float(input.dtype) {
        input.dtype
    } else {
        ACL_INT64
    })?;
    out.check_shape(&[])?;
    plan.computes_in(input.dtype);
    kernel(move |memory| {
        let (values, out) = (diagonal(memory.view(&input)), memory.view(&out));
        match is_float(out.dtype) {
            true => out.store(&[values.load::<f64>().iter().sum::<f64>()]),
            false => out.store(&[values.load::<i64>().iter().fold(0, |sum, x| x.plus(sum))]),
        }
    })
}

/// The ends are first cast to the result's dtype, but for i64 all is done in f32 (ops-math's
/// `aclnn_linspace.cpp`).
fn linspace(plan: &mut Plan, start: Scalar, end: Scalar, steps: i64, out: Out) -> Result<Kernel> {
    plan.check(&out, Dtypes::NUMBERS.without(&[ACL_INT16, ACL_INT64]))?;
    plan.check_scalar("start", start, Dtypes::ALL)?;
    plan.check_scalar("end", end, Dtypes::ALL)?;
    ensure!(
        usize::try_from(steps) == Ok(out.count()),
        "steps is {steps}, but out has {} elements",
        out.count()
    );
    if steps == 1 {
        return kernel(move |memory| fill_with(memory.view(&out), start));
    }
    let dtype = if out.dtype == ACL_INT64 {
        ACL_FLOAT
    } else {
        out.dtype
    };
    plan.computes_in(dtype);
    let [start, end] = [start, end].map(|end| end.cast::<f64>(dtype));
    let step = (end - start) / (steps - 1) as f64;
    kernel(move |memory| {
        generate(
            &memory.view(&out).through(dtype),
            &|first, values: &mut [f64]| {
                for (at, value) in (first as i64..).zip(values) {
                    // Counting from the nearer end makes both ends exact.
                    *value = match at < steps / 2 {
                        true => start + step * at as f64,
                        false => end - step * (steps - 1 - at) as f64,
                    };
                }
            },
        )
    })
}

/// ops-math's `aclnn_one_hot.cpp`. By its page's formula, a class out of range is off everywhere.
fn one_hot(
    plan: &mut Plan,
    input: In,
    classes: i32,
    on: In,
    off: In,
    axis: i64,
    out: Out,
) -> Result<Kernel> {
    input.check_dtype_in(Dtypes::INDICES)?;
    plan.check(&out, Dtypes::INDICES.and(&[ACL_FLOAT16, ACL_FLOAT]))?;
    for value in [&on, &off] {
        value.check_dtype(out.dtype)?;
        ensure!(value.count() > 0, "{} is empty", value.name);
    }
    let (least, rank) = (i32::from(input.count() == 0), input.dims.len());
    ensure!(
        classes >= least,
        "numClasses is {classes}, which is less than {least}"
    );
    ensure!(
        (-1..=rank as i64).contains(&axis),
        "axis {axis} is not from -1 to {rank}"
    );
    let (axis, classes) = (usize::try_from(axis).unwrap_or(rank), classes as usize);
    out.check_shape(&[&input.dims[..axis], &[classes], &input.dims[axis..]].concat())?;
    plan.never_saturate();
    kernel(move |memory| {
        let both = View::temporary(out.dtype, &[2]);
        for (at, value) in [&off, &on].into_iter().enumerate() {
            convert(
                &memory.view(value).part(0, &[], &[]),
                &both.narrowed(0, at, 1),
            )?;
        }
        let (given, inner) = (
            memory.view(&input).load::<i64>(),
            count_of(&input.dims[axis..]),
        );
        super::places::take_flat(&both, memory.view(&out), &|at| {
            let class = given[at / inner / classes * inner + at % inner];
            usize::from(class == (at / inner % classes) as i64)
        })
    })
}
