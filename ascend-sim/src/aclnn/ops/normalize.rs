//! Softmax, layer norm and RMS norm.

use ascend_sys::acl::*;
use ascend_sys::aclnn::*;

use crate::acl::data_type_size;
use crate::aclnn::descriptor::{Dims, Tensor};
use crate::aclnn::dtype::Dtypes;
use crate::aclnn::lane::{Lane, make_rows};
use crate::aclnn::planner::{Kernel, Planner, kernel};
use crate::config::Family;
use crate::entry::Outcome;
use crate::handle::Handle;

type In = *const aclTensor;
type Out = *mut aclTensor;

operators! {
    aclnnSoftmaxGetWorkspaceSize aclnnSoftmax(input: In, dim: i64, out: Out) = softmax(false);
    aclnnLogSoftmaxGetWorkspaceSize aclnnLogSoftmax(input: In, dim: i64, out: Out) = softmax(true);
    aclnnLayerNormGetWorkspaceSize aclnnLayerNorm(
        input: In, shape: *const aclIntArray, weight: In, bias: In, eps: f64, out: Out, mean: Out, rstd: Out,
    ) = layer_norm;
    aclnnRmsNormGetWorkspaceSize aclnnRmsNorm(input: In, gamma: In, eps: f64, out: In, rstd: In) = rms_norm;
}

fn softmax(logarithm: bool) -> impl Fn(&mut Planner, Handle, i64, Handle) -> Outcome<Kernel> {
    move |planner, input, dim, out| {
        let (input, out) = (planner.input(input)?, planner.output(out)?);
        planner.check("self", &input, Dtypes::FLOATS)?;
        planner.check("out", &out, Dtypes::FLOATS)?;
        let axis = input.axis(dim)?;
        out.check_shape("out", &input.dims)?;
        let len = input.len_of(axis);
        kernel(move |inputs, outputs| {
            let rows = inputs[0].with_last(&[axis]);
            let values = f64::load(&rows);
            let result = make_rows(values.len() / len, len, &|row, out: &mut [f64]| {
                let row = &values[row * len..][..len];
                let max = row
                    .iter()
                    .fold(f64::NEG_INFINITY, |max, value| max.larger(*value));
                out.iter_mut()
                    .zip(row)
                    .for_each(|(out, value)| *out = (value - max).exp());
                let sum: f64 = out.iter().sum();
                let log_sum = sum.ln();
                for (out, value) in out.iter_mut().zip(row) {
                    *out = if logarithm {
                        value - max - log_sum
                    } else {
                        *out / sum
                    };
                }
            });
            f64::store_as(&outputs[0].with_last(&[axis]), result, input.dtype);
            Ok(())
        })
    }
}

/// The shape of the statistics of `input`, whose shape must end with `normalized`.
fn statistics_shape(input: &Tensor, normalized: &[usize], code: i32) -> Outcome<Dims> {
    require!(
        !normalized.is_empty() && input.dims.ends_with(normalized),
        code,
        "shape {:?} does not end with the normalized shape {normalized:?}",
        input.dims
    );
    let axes: Dims = (input.dims.len() - normalized.len()..input.dims.len()).collect();
    Ok(input.reduced(&axes, true))
}

/// The reciprocal of the root mean square of each of `rows` rows, about the mean that is given.
fn inverse_deviations(values: &[f64], means: &[f64], eps: f64) -> Vec<f64> {
    let len = values.len() / means.len();
    let deviation = |(row, mean): (usize, &f64)| {
        let squares = values[row * len..][..len]
            .iter()
            .map(|value| (value - mean) * (value - mean));
        (squares.sum::<f64>() / len as f64 + eps).sqrt().recip()
    };
    means.iter().enumerate().map(deviation).collect()
}

#[allow(clippy::too_many_arguments)]
fn layer_norm(
    planner: &mut Planner,
    input: Handle,
    shape: Handle,
    weight: Handle,
    bias: Handle,
    eps: f64,
    out: Handle,
    mean: Handle,
    rstd: Handle,
) -> Outcome<Kernel> {
    let (input, shape) = (planner.input(input)?, planner.ints(shape)?);
    let (weight, bias) = (
        planner.optional(weight, Planner::input)?,
        planner.optional(bias, Planner::input)?,
    );
    let out = planner.output(out)?;
    let (mean, rstd) = (
        planner.optional(mean, Planner::output)?,
        planner.optional(rstd, Planner::output)?,
    );
    planner.check("input", &input, Dtypes::CORE_FLOATS)?;
    out.check_dtype("out", Dtypes::of(&[input.dtype]))?;
    out.check_shape("out", &input.dims)?;
    let shape: Dims = shape.iter().map(|len| *len as usize).collect();
    let statistics = statistics_shape(&input, &shape, ACLNN_ERR_PARAM_INVALID)?;
    let mut allowed = Dtypes::of(&[input.dtype, ACL_FLOAT]);
    for parameter in weight.iter().chain(&bias) {
        parameter.check_dtype("the weight or the bias", allowed)?;
        parameter.check_shape("the weight or the bias", &shape)?;
        allowed = Dtypes::of(&[parameter.dtype]);
    }
    for statistic in mean.iter().chain(&rstd) {
        planner.check("the mean or rstd", statistic, Dtypes::CORE_FLOATS)?;
        statistic.check_shape("the mean or rstd", &statistics)?;
    }
    kernel(move |inputs, outputs| {
        let (rows, len): (usize, usize) = (statistics.iter().product(), shape.iter().product());
        let values = f64::load(&inputs[0]);
        let scale = weight.as_ref().map(|_| f64::load(&inputs[1]));
        let shift = bias.as_ref().map(|_| f64::load(&inputs[inputs.len() - 1]));
        let means: Vec<_> = (0..rows)
            .map(|row| values[row * len..][..len].iter().sum::<f64>() / len as f64)
            .collect();
        let rstds = inverse_deviations(&values, &means, eps);
        let result = make_rows(rows, len, &|row, out: &mut [f64]| {
            for (at, out) in out.iter_mut().enumerate() {
                let normal = (values[row * len + at] - means[row]) * rstds[row];
                *out = normal * scale.as_ref().map_or(1.0, |scale| scale[at])
                    + shift.as_ref().map_or(0.0, |shift| shift[at]);
            }
        });
        f64::store(&outputs[0], &result);
        let wanted = [mean.as_ref().map(|_| &means), rstd.as_ref().map(|_| &rstds)];
        for (output, values) in outputs[1..].iter().zip(wanted.into_iter().flatten()) {
            f64::store(output, values);
        }
        Ok(())
    })
}

fn rms_norm(
    planner: &mut Planner,
    input: Handle,
    gamma: Handle,
    eps: f64,
    out: Handle,
    rstd: Handle,
) -> Outcome<Kernel> {
    let (input, gamma) = (planner.input(input)?, planner.input(gamma)?);
    let (out, rstd) = (planner.output(out)?, planner.output(rstd)?);
    planner.check("x", &input, Dtypes::CORE_FLOATS)?;
    let wide = if planner.family.has_bf16() {
        ACL_FLOAT
    } else {
        input.dtype
    };
    gamma.check_dtype("gamma", Dtypes::of(&[input.dtype, wide]))?;
    out.check_dtype("yOut", Dtypes::of(&[input.dtype]))?;
    rstd.check_dtype("rstdOut", Dtypes::of(&[ACL_FLOAT]))?;
    require!(
        !matches!(planner.family, Family::Ascend910 | Family::Ascend310B),
        ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
        "this chip has no such kernel"
    );
    let statistics = statistics_shape(&input, &gamma.dims, ACLNN_ERR_INNER_TILING_ERROR)?;
    require!(
        gamma.count() > 0 && out.dims == input.dims && rstd.dims == statistics,
        ACLNN_ERR_INNER_TILING_ERROR,
        "gamma is empty, or yOut and rstdOut have shapes {:?} and {:?}, not {:?} and {statistics:?}",
        out.dims,
        rstd.dims,
        input.dims
    );
    require!(
        planner.family != Family::Ascend310P
            || gamma.dims[gamma.dims.len() - 1] >= 32 / data_type_size(input.dtype),
        ACLNN_ERR_INNER_TILING_ERROR,
        "on the 310P the last axis must hold at least 32 bytes"
    );
    kernel(move |inputs, outputs| {
        let (values, gamma) = (f64::load(&inputs[0]), f64::load(&inputs[1]));
        let rstds = inverse_deviations(&values, &vec![0.0; rstd.count()], eps);
        let result = make_rows(rstds.len(), gamma.len(), &|row, out: &mut [f64]| {
            for ((out, value), gamma) in out
                .iter_mut()
                .zip(&values[row * gamma.len()..])
                .zip(&*gamma)
            {
                *out = value * rstds[row] * gamma;
            }
        });
        f64::store(&outputs[0], &result);
        f64::store(&outputs[1], &rstds);
        Ok(())
    })
}
