//! Reductions other than sums and extremes along axes. The dtypes are those of each operator's
//! `aclnn_*.cpp` in ops-math and ops-nn.

use super::extreme::{End, extreme};
use super::index::checked;
use super::movement::fill_with;
use super::prelude::*;
use super::reduce::float_sum;

kernels! {
    aclnnAll = truth(every());
    aclnnAny = truth(fold!(i64, 0, |a, b| a | b));
    aclnnMax = of_all(End::Largest);
    aclnnMin = of_all(End::Smallest);
    aclnnAminmax = both_extremes;
    aclnnAminmaxDim = |plan, input, dim, keep, min, max| both_extremes(plan, input, vec![dim], keep, min, max);
    aclnnAminmaxAll = |plan, input, min, max| both_extremes(plan, input, Vec::new(), false, single(min), single(max));
    aclnnProd = |plan, input: In, dtype, out| product(plan, input, &[], false, dtype, single(out));
    aclnnProdDim = |plan, input, dim, keep, dtype, out| product(plan, input, &[dim], keep, dtype, out);
    aclnnStd = |plan, input, dims, correction, keep, out| spread(plan, f64::sqrt, input, (dims, keep), correction, vec![out]);
    aclnnVarCorrection = |plan, input, dims, correction, keep, out| spread(plan, |variance| variance, input, (dims, keep), correction, vec![out]);
    aclnnVarMean = |plan, input, dims, correction, keep, out, mean| spread(plan, |variance| variance, input, (dims, keep), correction, vec![out, mean]);
    aclnnStdMeanCorrection = |plan, input, dims, correction, keep, out, mean| spread(plan, f64::sqrt, input, (dims, keep), correction, vec![out, mean]);
    aclnnBincount = bincount;
    aclnnNorm = norm;
    aclnnLinalgVectorNorm = |plan, input, order, dims, keep, dtype, out: Out| out.check_dtype(dtype).and_then(|()| norm(plan, input, order, dims, keep, out));
    aclnnLogSumExp = log_sum_exp;
}

fn every() -> Fold<i64> {
    fold!(i64, 1, |a, b| a & b)
}

pub(super) fn all_nonzero(input: &View) -> Result<bool> {
    let (axes, answer) = (input.axes(&[])?, View::temporary(ACL_BOOL, &[]));
    reduce(&input.cast(ACL_BOOL), &axes, &answer, &every().into())?;
    Ok(answer.load::<i64>()[0] != 0)
}

/// The axes that `dims` name, once `out` is seen to have the shape that is left.
fn axes_for(input: &Tensor, dims: &[i64], keep: bool, out: &Tensor) -> Result<Dims> {
    let axes = input.axes(dims)?;
    out.check_shape(&input.reduced(&axes, keep)).map(|()| axes)
}

fn truth(fold: Fold<i64>) -> impl Fn(&mut Plan, In, Vec<i64>, bool, Out) -> Result<Kernel> {
    move |plan, input, dims, keep, out| {
        plan.check(&input, Dtypes::COMMON)?;
        plan.check(&out, Dtypes::of(&[ACL_BOOL, ACL_UINT8]))?;
        let axes = axes_for(&input, &dims, keep, &out)?;
        plan.casts(input.dtype, ACL_BOOL);
        kernel(move |memory| {
            reduce(
                &memory.view(&input).cast(ACL_BOOL),
                &axes,
                memory.view(&out),
                &fold.into(),
            )
        })
    }
}

fn of_all(end: End) -> impl Fn(&mut Plan, In, Out) -> Result<Kernel> {
    move |plan, input, out| extreme(end)(plan, input, Vec::new(), false, single(out))
}

/// The result of reducing a whole tensor may have the shape `[1]` too (`aclnn_max.cpp`, `aclnn_prod.cpp`).
pub(super) fn single(mut out: Out) -> Out {
    if *out.dims == [1] {
        (out.0.dims, out.0.strides) = Default::default();
    }
    out
}

fn both_extremes(
    plan: &mut Plan,
    input: In,
    dims: Vec<i64>,
    keep: bool,
    min: Out,
    max: Out,
) -> Result<Kernel> {
    let smallest = extreme(End::Smallest)(plan, input.clone(), dims.clone(), keep, min)?;
    let largest = extreme(End::Largest)(plan, input, dims, keep, max)?;
    kernel(move |memory| (smallest.0)(memory).and_then(|()| (largest.0)(memory)))
}

fn product(
    plan: &mut Plan,
    input: In,
    dims: &[i64],
    keep: bool,
    dtype: aclDataType,
    out: Out,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON)?;
    plan.check(&out, Dtypes::COMMON)?;
    out.check_dtype(dtype)?;
    let axes = axes_for(&input, dims, keep, &out)?;
    plan.casts(input.dtype, dtype);
    plan.computes_in(dtype);
    kernel(move |memory| {
        let (input, out) = (memory.view(&input).cast(dtype), memory.view(&out));
        if is_float(dtype) {
            reduce(&input, &axes, out, &fold!(f64, 1.0, |a, b| a * b).into())
        } else {
            reduce(
                &input,
                &axes,
                out,
                &fold!(i64, 1, |a, b| a.wrapping_mul(b)).into(),
            )
        }
    })
}

/// Calls `row` with the elements along `axes` that give each result, of which there are some.
fn each_row(
    input: &View,
    axes: &[usize],
    outputs: &[&View],
    row: &(dyn Fn(&[f64]) -> [f64; 2] + Sync),
) -> Result {
    let outputs: Vec<_> = outputs
        .iter()
        .map(|out| out.with_axis(out.dims.len()).lines(&[out.dims.len()]))
        .collect();
    rows::<f64>(&[input.lines(axes)], &outputs, &|_, inputs, outputs| {
        for (out, result) in outputs.iter_mut().zip(row(inputs[0])) {
            out[0] = result;
        }
    })
}

/// Writes `finish` of the variance, and to a second output the mean.
///
/// With no degree of freedom the result is NaN for one element, and otherwise infinity, even where
/// the elements are equal (`aclnn_std.cpp`, `aclnn_var.cpp`).
fn spread(
    plan: &mut Plan,
    finish: fn(f64) -> f64,
    input: In,
    (dims, keep): (Option<Vec<i64>>, bool),
    correction: i64,
    outputs: Vec<Out>,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    let axes = input.axes(&dims.unwrap_or_default())?;
    for out in &outputs {
        plan.check(out, Dtypes::CORE_FLOATS)?;
        out.check_shape(&input.reduced(&axes, keep))?;
    }
    kernel(move |memory| {
        let outputs: Vec<_> = outputs.iter().map(|out| memory.view(out)).collect();
        if input.count() == 0 {
            return outputs
                .iter()
                .try_for_each(|out| fill_with(out, Scalar::float(f64::NAN)));
        }
        each_row(memory.view(&input), &axes, &outputs, &|row| {
            let (count, freedom) = (row.len() as f64, row.len() as f64 - correction as f64);
            let mean = sum_of(row, |value| value) / count;
            let variance = match row.len() {
                _ if freedom > 0.0 => {
                    sum_of(row, |value| (value - mean) * (value - mean)) / freedom
                }
                1 => f64::NAN,
                _ => f64::INFINITY,
            };
            [finish(variance), mean]
        })
    })
}

/// The output has the input's dtype, or f32 (`aclnn_norm.cpp`, `aclnn_linalg_vector_norm.cpp`).
pub(super) fn norm(
    plan: &mut Plan,
    input: In,
    order: Scalar,
    dims: Vec<i64>,
    keep: bool,
    out: Out,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    out.check_dtype_in(Dtypes::of(&[input.dtype, ACL_FLOAT]))?;
    let (axes, order) = (
        axes_for(&input, &dims, keep, &out)?,
        f64::from(order.to_lane::<f32>()),
    );
    let (fold, power) = match order {
        f64::INFINITY => (fold!(f64, 0.0, |a, b| a.larger(b)), 1.0),
        f64::NEG_INFINITY => (fold!(f64, f64::INFINITY, |a, b| a.smaller(b)), 1.0),
        _ => (float_sum(), order),
    };
    kernel(move |memory| {
        let term = |value: f64| match power {
            0.0 => f64::from_bool(value != 0.0),
            1.0 => value.abs(),
            2.0 => value * value,
            _ => value.abs().powf(power),
        };
        let before = |values: &mut [f64]| values.iter_mut().for_each(|value| *value = term(*value));
        let root = |sums: &mut [f64]| {
            sums.iter_mut()
                .for_each(|sum| *sum = sum.powf(power.recip()))
        };
        let after = (power != 0.0).then_some(&root as _);
        reduce(
            memory.view(&input),
            &axes,
            memory.view(&out),
            &Reduction {
                fold,
                before: Some(&before),
                after,
            },
        )
    })
}

fn log_sum_exp(plan: &mut Plan, input: In, dims: Vec<i64>, keep: bool, out: Out) -> Result<Kernel> {
    plan.check(&input, Dtypes::COMMON.without(&[ACL_DOUBLE]))?;
    plan.check(&out, Dtypes::CORE_FLOATS)?;
    let axes = axes_for(&input, &dims, keep, &out)?;
    kernel(move |memory| {
        if input.count() == 0 {
            return fill_with(memory.view(&out), Scalar::float(f64::NEG_INFINITY));
        }
        each_row(memory.view(&input), &axes, &[memory.view(&out)], &|row| {
            let largest = fold_along(row, f64::NEG_INFINITY, f64::larger);
            let shift = if largest.is_infinite() { 0.0 } else { largest };
            [sum_of(row, |value| (value - shift).exp()).ln() + shift; 2]
        })
    })
}

/// The result has as many bins as `out`. Before the 950, missing weights are a tensor of ones.
fn bincount(
    plan: &mut Plan,
    input: In,
    weights: Option<In>,
    least: i64,
    out: Out,
) -> Result<Kernel> {
    plan.check(
        &input,
        Dtypes::INDICES.and(&[ACL_INT16, ACL_INT8, ACL_UINT8]),
    )?;
    out.check_dtype_in(Dtypes::INDICES.and(&[ACL_FLOAT, ACL_DOUBLE]))?;
    ensure!(input.dims.len() == 1, "self must have one dimension");
    out.check_shape(&[out.count().max(least.max(0) as usize)])?;
    if let Some(weights) = &weights {
        weights.check_dtype_in(Dtypes::COMMON)?;
        weights.check_shape(&input.dims)?;
    }
    plan.demand_some_workspace(input.count());
    kernel(move |memory| {
        let mut narrow = memory.view(&input).clone();
        if input.dtype != ACL_INT32 {
            narrow = View::temporary(ACL_INT32, &input.dims);
            convert(memory.view(&input), &narrow)?;
        }
        let (bins, len) = (narrow.load_bits::<i32>(), out.count());
        let outside = |at: usize| checked(at, bins[at].into(), len, false).map(drop);
        let Some(weights) = &weights else {
            let mut counts = vec![0i64; len];
            for (at, bin) in bins.iter().enumerate() {
                match counts.get_mut(*bin as usize) {
                    Some(count) => *count += 1,
                    None => outside(at)?,
                }
            }
            return memory.view(&out).store(&counts);
        };
        let mut sums = vec![0f64; len];
        for (at, weight) in memory.view(weights).load::<f64>().iter().enumerate() {
            outside(at)?;
            sums[bins[at] as usize] += weight;
        }
        memory.view(&out).store(&sums)
    })
}
