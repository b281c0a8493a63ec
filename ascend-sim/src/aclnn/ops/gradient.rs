//! The gradients of softmax and layer norm.

use super::prelude::*;
use crate::aclnn::tensor::count_of;

kernels! {
    aclnnSoftmaxBackward = softmax(false);
    aclnnLogSoftmaxBackward = softmax(true);
    aclnnLayerNormBackward = layer_norm;
}

/// ops-nn's `aclnn_softmax_backward.cpp` and `aclnn_logsoftmax_backward.cpp`.
fn softmax(logarithm: bool) -> impl Fn(&mut Plan, In, In, i64, Out) -> Result<Kernel> {
    move |plan, gradient, result, dim, out| {
        if !plan.chip.is_reg_base && (gradient.count() == 0 || result.count() == 0) {
            return no_kernel();
        }
        plan.check(&gradient, Dtypes::CORE_FLOATS)?;
        result.check_dtype(gradient.dtype)?;
        plan.check(&out, Dtypes::COMMON)?;
        let axis = gradient.axis(dim)?;
        result.check_shape(&gradient.dims)?;
        out.check_shape(&gradient.dims)?;
        plan.casts(gradient.dtype, out.dtype);
        // torch_npu's `npu_attn_softmax_backward_` writes over the gradient.
        plan.allow_in_place();
        kernel(move |memory| {
            let inputs = [&gradient, &result].map(|input| memory.view(input).lines(&[axis]));
            let out = memory.view(&out).through(gradient.dtype).lines(&[axis]);
            rows::<f32>(&inputs, &[out], &|_, inputs, out| {
                let pairs = || inputs[0].iter().zip(inputs[1]);
                let term = |(dy, y): (&f32, &f32)| f64::from(if logarithm { *dy } else { dy * y });
                let sum = pairs().map(term).sum::<f64>() as f32;
                for (out, (dy, y)) in out[0].iter_mut().zip(pairs()) {
                    *out = match logarithm {
                        true => dy - y.fast_exp() * sum,
                        false => y * (dy - sum),
                    };
                }
            })
        })
    }
}

/// `wanted` says which gradients to write: the input's, the weight's and the bias's (ops-nn's
/// `aclnn_layer_norm_backward.cpp`).
#[allow(clippy::too_many_arguments)]
fn layer_norm(
    plan: &mut Plan,
    gradient: In,
    input: In,
    shape: Vec<i64>,
    mean: In,
    rstd: In,
    weight: Option<In>,
    bias: Option<In>,
    wanted: Vec<bool>,
    of_input: Option<Out>,
    of_weight: Option<Out>,
    of_bias: Option<Out>,
) -> Result<Kernel> {
    ensure!(
        wanted.len() == 3,
        "outputMask has {} values, not 3",
        wanted.len()
    );
    let mut outs = [of_input, of_weight, of_bias];
    for (at, (out, is_wanted)) in outs.iter_mut().zip(wanted).enumerate() {
        ensure!(
            out.is_some() || !is_wanted,
            code = ACLNN_ERR_PARAM_NULLPTR,
            "outputMask asks for output {at}, which is NULL"
        );
        out.take_if(|_| !is_wanted);
    }
    let inputs = [&gradient, &input, &mean, &rstd]
        .into_iter()
        .chain(&weight)
        .chain(&bias);
    for tensor in inputs
        .map(|input| &**input)
        .chain(outs.iter().flatten().map(|out| &**out))
    {
        plan.check(tensor, Dtypes::CORE_FLOATS)?;
    }
    gradient.check_dtype(input.dtype)?;
    gradient.check_shape(&input.dims)?;
    let shape: Dims = shape.iter().map(|len| *len as usize).collect();
    let axes = super::normalize::last_axes(&input, &shape, ACLNN_ERR_PARAM_INVALID)?;
    if let Some(weight) = &weight {
        weight.check_dtype_in(Dtypes::of(&[input.dtype, ACL_FLOAT]))?;
    }
    for parameter in weight.iter().chain(&bias) {
        parameter.check_shape(&shape)?;
    }
    rstd.check_shape(&mean.dims)?;
    let (count, len) = (count_of(&input.dims[..axes[0]]), count_of(&shape));
    let sums = outs[1..].iter().flatten().map(|out| (&**out, len));
    for (tensor, count) in sums.chain([(&*mean, count)]) {
        let (name, given) = (tensor.name, tensor.count());
        ensure!(given == count, "{name} has {given} elements, not {count}");
    }
    if let Some(out) = &outs[0] {
        out.check_shape(&input.dims)?;
    }
    plan.demand_some_workspace(input.count());
    kernel(move |memory| {
        let [dy, x, mean, rstd] =
            [&gradient, &input, &mean, &rstd].map(|all| memory.view(all).load::<f32>());
        let weight = weight
            .as_ref()
            .map(|weight| memory.view(weight).load::<f32>());
        let mut of_input = zeroed::<f32>(input.count());
        let (mut of_weight, mut of_bias) = (zeroed::<f64>(len), zeroed::<f64>(len));
        for (row, out) in of_input.chunks_mut(len.max(1)).enumerate() {
            let (dy, x) = (&dy[row * len..], &x[row * len..]);
            let normal = |at: usize| f64::from((x[at] - mean[row]) * rstd[row]);
            let scaled = |at: usize| f64::from(dy[at] * weight.as_ref().map_or(1.0, |all| all[at]));
            let (mut shift, mut slope) = (0.0, 0.0);
            for at in 0..len {
                (shift, slope) = (shift + scaled(at), slope + scaled(at) * normal(at));
                of_weight[at] += f64::from(dy[at]) * normal(at);
                of_bias[at] += f64::from(dy[at]);
            }
            for (at, out) in out.iter_mut().enumerate() {
                *out = (scaled(at) - (shift + slope * normal(at)) / len as f64) as f32 * rstd[row];
            }
        }
        for (out, sums) in outs[1..].iter().zip([of_weight, of_bias]) {
            out.iter()
                .try_for_each(|out| memory.view(out).store(&sums))?;
        }
        outs[0]
            .iter()
            .try_for_each(|out| memory.view(out).store(&of_input))
    })
}
