//! Sums and means along axes. Floats are added in f64, so the order of addition hardly matters.

use super::prelude::*;

kernels! {
    aclnnReduceSum = total(false);
    aclnnMean = total(true);
    aclnnCumsum = cumsum;
}

pub(super) fn float_sum() -> Fold<f64> {
    fold!(f64, 0.0, |a, b| a + b)
}

/// `self` is cast to `dtype` first (ops-math's `aclnn_reduce_sum.cpp` and `aclnn_mean.cpp`).
pub(super) fn total(
    is_mean: bool,
) -> impl Fn(&mut Plan, In, Vec<i64>, bool, aclDataType, Out) -> Result<Kernel> {
    move |plan, input, dims, keep, dtype, out| {
        let axes = input.axes(&dims)?;
        let dtypes = if is_mean {
            Dtypes::NUMBERS
        } else {
            Dtypes::COMMON
        };
        plan.check(&input, dtypes)?;
        plan.check(&out, dtypes)?;
        if is_mean {
            dtypes
                .check("the result", dtype)
                .and(out.check_holds(dtype))?;
        } else {
            out.check_dtype(dtype)?;
        }
        out.check_shape(&input.reduced(&axes, keep))?;
        plan.casts(input.dtype, dtype);
        match input.dims.len() {
            0 => plan.copies(&input, &out),
            _ => plan.computes_in(dtype),
        }
        kernel(move |memory| {
            let (input, out) = (
                memory.view(&input).cast(dtype),
                memory.view(&out).through(dtype),
            );
            let divisor = is_mean.then(|| input.count() / out.count());
            if is_float(dtype) || (dtype == ACL_BOOL && is_float(input.dtype)) {
                sum(&input, &axes, &out, float_sum(), divisor)
            } else {
                sum(
                    &input,
                    &axes,
                    &out,
                    fold!(i64, 0, |a, b| a.wrapping_add(b)),
                    divisor,
                )
            }
        })
    }
}

fn sum<L: Lane>(
    input: &View,
    axes: &[usize],
    out: &View,
    fold: Fold<L>,
    divisor: Option<usize>,
) -> Result {
    let divisor = L::of_u64(divisor.unwrap_or(1) as u64);
    let divide = |totals: &mut [L]| {
        totals
            .iter_mut()
            .for_each(|total| *total = total.over(divisor))
    };
    let after = (divisor != L::ONE).then_some(&divide as _);
    reduce(
        input,
        axes,
        out,
        &Reduction {
            after,
            ..fold.into()
        },
    )
}

/// `self` is cast to `dtype` first, whatever its own (ops-math's `aclnn_cumsum.cpp`).
fn cumsum(plan: &mut Plan, input: In, dim: i64, dtype: aclDataType, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::ALL)?;
    plan.check(&out, Dtypes::NUMBERS)?;
    out.check_dtype(dtype)?;
    let axis = input.axis(dim)?;
    out.check_shape(&input.dims)?;
    plan.casts(input.dtype, dtype);
    plan.computes_in(dtype);
    fn run<L: Lane>(input: &Lines, out: &Lines) -> Result {
        scan(input, out, L::ZERO, &|_, _, running, values, out| {
            let mut total = *running;
            for (out, value) in out.iter_mut().zip(values) {
                total = total.plus(*value);
                *out = total;
            }
            *running = total;
        })
    }
    let run = if is_float(dtype) {
        run::<f64>
    } else {
        run::<i64>
    };
    kernel(move |memory| {
        run(
            &memory.view(&input).cast(dtype).lines(&[axis]),
            &memory.view(&out).lines(&[axis]),
        )
    })
}
