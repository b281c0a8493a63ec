//! Softmax, layer norm and RMS norm.

use super::movement::fill_with;
use super::prelude::*;

kernels! {
    aclnnSoftmax = softmax(false);
    aclnnLogSoftmax = softmax(true);
    aclnnLayerNorm = layer_norm;
    aclnnRmsNorm = rms_norm;
}

/// Softmax casts its result, and LogSoftmax its input (ops-nn's `aclnn_softmax.cpp` and
/// `aclnn_log_softmax.cpp`).
fn softmax(logarithm: bool) -> impl Fn(&mut Plan, In, i64, Out) -> Result<Kernel> {
    move |plan, input, dim, out| {
        if input.count() == 0 && !logarithm {
            return no_kernel();
        }
        plan.check(&input, Dtypes::FLOATS)?;
        plan.check(&out, Dtypes::FLOATS)?;
        let (axis, dtype) = (
            input.axis(dim)?,
            if logarithm { out.dtype } else { input.dtype },
        );
        out.check_shape(&input.dims)?;
        plan.computes_in(dtype);
        plan.casts(input.dtype, out.dtype);
        kernel(move |memory| {
            let input = memory.view(&input).cast(dtype).lines(&[axis]);
            let out = memory.view(&out).through(dtype).lines(&[axis]);
            in_float_lane!(dtype, L => rows::<L>(&[input], &[out], &|_, row, out| softmax_row(row[0], out[0], logarithm)))
        })
    }
}

pub(super) fn softmax_row<L: Real>(row: &[L], out: &mut [L], logarithm: bool) {
    vectorised(
        #[inline(always)]
        || {
            // A NaN reaches every result through the sum.
            let max = fold_along(
                row,
                L::LOWEST,
                |max, value| if value > max { value } else { max },
            );
            for (out, value) in out.iter_mut().zip(row) {
                *out = value.minus(max).fast_exp();
            }
            let sum = sum_of(out, |value| value);
            if logarithm {
                let log_sum = L::of_f64(sum.ln());
                for (out, value) in out.iter_mut().zip(row) {
                    *out = value.minus(max).minus(log_sum);
                }
            } else {
                let sum = L::of_f64(sum);
                out.iter_mut().for_each(|out| *out = out.over(sum));
            }
        },
    )
}

/// The last axes of `input`, whose lengths must be `normalized`.
pub(super) fn last_axes(input: &Tensor, normalized: &[usize], code: i32) -> Result<Dims> {
    ensure!(
        !normalized.is_empty() && input.dims.ends_with(normalized),
        code = code,
        "shape {:?} does not end with the normalized shape {normalized:?}",
        input.dims
    );
    Ok((input.dims.len() - normalized.len()..input.dims.len()).collect())
}

/// Writes `(row - mean) * rstd * scale + shift`, and gives `rstd`: the reciprocal of the root mean
/// square about `mean`.
pub(super) fn normalize_row(
    row: &[f32],
    mean: f32,
    eps: f64,
    [scale, shift]: [Option<&[f32]>; 2],
    out: &mut [f32],
) -> f32 {
    vectorised(
        #[inline(always)]
        || {
            let squares = sum_of(row, |value| (value - mean) * (value - mean));
            let rstd = (squares / row.len() as f64 + eps).sqrt().recip() as f32;
            for (out, value) in out.iter_mut().zip(row) {
                *out = (value - mean) * rstd;
            }
            for (out, scale) in out.iter_mut().zip(scale.unwrap_or_default()) {
                *out *= scale;
            }
            for (out, shift) in out.iter_mut().zip(shift.unwrap_or_default()) {
                *out += shift;
            }
            rstd
        },
    )
}

/// ops-nn's `aclnn_layer_norm.cpp`.
#[allow(clippy::too_many_arguments)]
fn layer_norm(
    plan: &mut Plan,
    input: In,
    shape: Vec<i64>,
    weight: Option<In>,
    bias: Option<In>,
    eps: f64,
    out: Out,
    mean: Option<Out>,
    rstd: Option<Out>,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    plan.check(&out, Dtypes::CORE_FLOATS)?;
    out.check_shape(&input.dims)?;
    let shape: Dims = shape.iter().map(|len| *len as usize).collect();
    let axes = last_axes(&input, &shape, ACLNN_ERR_PARAM_INVALID)?;
    let mut allowed = Dtypes::of(&[input.dtype, ACL_FLOAT]);
    for parameter in weight.iter().chain(&bias) {
        parameter.check_dtype_in(allowed)?;
        parameter.check_shape(&shape)?;
        allowed = Dtypes::of(&[parameter.dtype]);
    }
    let (statistics, is_empty) = ([mean, rstd], input.count() == 0);
    for statistic in statistics.iter().flatten() {
        plan.check(statistic, Dtypes::CORE_FLOATS)?;
        if !is_empty {
            statistic.check_shape(&input.reduced(&axes, true))?;
        }
    }
    kernel(move |memory| {
        let wanted = statistics
            .each_ref()
            .map(|statistic| statistic.as_ref().map(|statistic| memory.view(statistic)));
        if is_empty {
            let mut filled = wanted.into_iter().zip([0.0, f64::NAN]);
            return filled.try_for_each(|(view, value)| {
                view.map_or(Ok(()), |view| fill_with(view, Scalar::float(value)))
            });
        }
        let [scale, shift] = [&weight, &bias]
            .map(|given| given.as_ref().map(|given| memory.view(given).load::<f32>()));
        let mut outputs = vec![memory.view(&out).lines(&axes)];
        outputs.extend(
            wanted
                .iter()
                .flatten()
                .map(|statistic| statistic.lines(&axes)),
        );
        rows::<f32>(
            &[memory.view(&input).lines(&axes)],
            &outputs,
            &|_, row, outputs| {
                let sum = vectorised(
                    #[inline(always)]
                    || sum_of(row[0], |value| value),
                );
                let mean = (sum / row[0].len() as f64) as f32;
                let rstd = normalize_row(
                    row[0],
                    mean,
                    eps,
                    [scale.as_deref(), shift.as_deref()],
                    outputs[0],
                );
                let values = wanted
                    .iter()
                    .zip([mean, rstd])
                    .filter_map(|(wanted, value)| wanted.and(Some(value)));
                outputs[1..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(out, value)| out[0] = value);
            },
        )
    })
}

/// ops-nn's `rms_norm_def.cpp` and `rms_norm_tiling.cpp`.
pub(super) fn rms_norm(
    plan: &mut Plan,
    input: In,
    gamma: In,
    eps: f64,
    out: Out,
    rstd: Out,
) -> Result<Kernel> {
    const TILING: i32 = ACLNN_ERR_INNER_TILING_ERROR;
    let is_full = plan.chip.has_full_rms_norm;
    plan.ignore_output_strides();
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    gamma.check_dtype_in(Dtypes::of(&[
        input.dtype,
        if is_full { ACL_FLOAT } else { input.dtype },
    ]))?;
    out.check_dtype(input.dtype)?;
    rstd.check_dtype(ACL_FLOAT)?;
    plan.check_has_kernel()?;
    let axes = last_axes(&input, &gamma.dims, TILING)?;
    let statistics = input.reduced(&axes, true);
    ensure!(
        input.count() > 0 && eps >= 0.0,
        code = TILING,
        "x is empty, or epsilon is negative"
    );
    ensure!(
        out.dims == input.dims && rstd.dims == statistics,
        code = TILING,
        "yOut and rstdOut have shapes {:?} and {:?}, not {:?} and {statistics:?}",
        out.dims,
        rstd.dims,
        input.dims
    );
    ensure!(
        is_full || gamma.dims[gamma.dims.len() - 1] >= 256 / bits(input.dtype),
        code = TILING,
        "on this chip the last axis must hold at least 32 bytes"
    );
    kernel(move |memory| {
        let gamma = memory.view(&gamma).load::<f32>();
        let [input, out, rstd] =
            [&*input, &*out, &*rstd].map(|tensor| memory.view(tensor).lines(&axes));
        rows::<f32>(&[input], &[out, rstd], &|_, row, outputs| {
            outputs[1][0] = normalize_row(row[0], 0.0, eps, [Some(&gamma), None], outputs[0]);
        })
    })
}
