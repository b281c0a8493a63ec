//! Losses and their gradients. torch_npu's cross entropy is LogSoftmax and then NLLLoss.

use std::ops::RangeInclusive;

use super::index::checked;
use super::prelude::*;
use crate::aclnn::tensor::count_of;

kernels! {
    aclnnNLLLoss = likelihood(1..=2);
    aclnnNLLLoss2d = likelihood(4..=4);
    aclnnNLLLossBackward = likelihood_backward(1..=2);
    aclnnNLLLoss2dBackward = likelihood_backward(4..=4);
    aclnnMseLoss = squared_error;
    aclnnMseLossBackward = squared_error_backward;
    aclnnL1Loss = absolute_error;
    aclnnL1LossBackward = absolute_error_backward;
}

/// What becomes of the losses of the elements.
#[derive(Clone, Copy, PartialEq)]
enum Total {
    Each,
    Mean,
    Sum,
}

impl Total {
    fn of(reduction: i64) -> Result<Self> {
        ensure!(
            (0..=2).contains(&reduction),
            "reduction is {reduction}, not 0, 1 or 2"
        );
        Ok([Self::Each, Self::Mean, Self::Sum][reduction as usize])
    }

    /// What each loss is divided by, if their weights add up to `weight`.
    fn divisor(self, weight: f64) -> f64 {
        if self == Self::Mean { weight } else { 1.0 }
    }
}

fn check_single(tensor: &Tensor) -> Result {
    ensure!(
        tensor.count() == 1,
        "{} has shape {:?}, not one element",
        tensor.name,
        tensor.dims
    );
    Ok(())
}

/// The checked operands of a negative log likelihood.
struct Likelihood {
    input: In,
    target: In,
    weight: In,
    total: Total,
    ignored: i64,
}

impl Likelihood {
    /// `losses` is the result or its gradient. The rules are those of ops-nn's `aclnn_nll_loss.cpp`,
    /// `aclnn_nll_loss2d.cpp` and their `_backward.cpp`.
    fn check(&self, plan: &Plan, losses: &Tensor, total_weight: &Tensor) -> Result {
        let Self {
            input,
            target,
            weight,
            ..
        } = self;
        plan.check(input, Dtypes::CORE_FLOATS)?;
        weight.check_dtype(input.dtype)?;
        plan.check(target, Dtypes::INDICES.and(&[ACL_UINT8]))?;
        target.check_shape(&input.reduced(&[self.axis()], false))?;
        weight.check_shape(&[input.dims[self.axis()]])?;
        match self.total == Total::Each && input.dims.len() > 1 {
            true => losses.check_shape(&target.dims)?,
            false => check_single(losses)?,
        }
        check_single(total_weight)
    }

    /// The axis of the classes.
    fn axis(&self) -> usize {
        usize::from(self.input.dims.len() > 1)
    }

    /// Calls `visit` for each target that is not ignored: with its number, the row-major number of
    /// its class's score, and the class's weight.
    fn each(&self, memory: &Memory, visit: &mut dyn FnMut(usize, usize, f32)) -> Result {
        let weights = memory.view(&self.weight).load::<f32>();
        let inner = count_of(&self.input.dims[self.axis() + 1..]);
        for (at, class) in memory.view(&self.target).load::<i64>().iter().enumerate() {
            if *class != self.ignored {
                let class = checked(at, *class, weights.len(), false)?;
                let score = (at / inner * weights.len() + class) * inner + at % inner;
                visit(at, score, weights[class]);
            }
        }
        Ok(())
    }
}

/// Without a reduction, `totalWeightOut` is left as it is.
fn likelihood(
    ranks: RangeInclusive<usize>,
) -> impl Fn(&mut Plan, In, In, In, i64, i64, Out, Out) -> Result<Kernel> {
    move |plan, input, target, weight, reduction, ignored, out, total_weight| {
        input.check_rank(ranks.clone())?;
        plan.check_result(&out, Dtypes::FLOATS, input.dtype)?;
        plan.check_result(&total_weight, Dtypes::FLOATS, input.dtype)?;
        ensure!(
            input.count() > 0 || target.count() == 0,
            "there are targets, but no classes"
        );
        let total = Total::of(reduction)?;
        let loss = Likelihood {
            input,
            target,
            weight,
            total,
            ignored,
        };
        loss.check(plan, &out, &total_weight)?;
        kernel(move |memory| {
            let scores = memory.view(&loss.input).load::<f32>();
            let (mut losses, mut weights) = (zeroed::<f64>(loss.target.count()), 0.0);
            loss.each(memory, &mut |at, score, weight| {
                losses[at] = f64::from(-scores[score] * weight);
                weights += f64::from(weight);
            })?;
            if total == Total::Each {
                return memory.view(&out).store(&losses);
            }
            let sum = sum_of(&losses, |loss| loss);
            memory.view(&out).store(&[sum / total.divisor(weights)])?;
            memory.view(&total_weight).store(&[weights])
        })
    }
}

fn likelihood_backward(
    ranks: RangeInclusive<usize>,
) -> impl Fn(&mut Plan, In, In, In, In, i64, i64, In, Out) -> Result<Kernel> {
    move |plan, gradient, input, target, weight, reduction, ignored, total_weight, out| {
        input.check_rank(ranks.clone())?;
        gradient.check_dtype(input.dtype)?;
        total_weight.check_dtype(input.dtype)?;
        plan.check_result(&out, Dtypes::FLOATS, input.dtype)?;
        if input.dims.len() == 4 {
            out.check_dtype(input.dtype)?;
        }
        out.check_shape(&input.dims)?;
        let total = Total::of(reduction)?;
        let loss = Likelihood {
            input,
            target,
            weight,
            total,
            ignored,
        };
        loss.check(plan, &gradient, &total_weight)?;
        kernel(move |memory| {
            let divisor = total.divisor(memory.view(&total_weight).load::<f64>()[0]) as f32;
            let given = memory.view(&gradient).load::<f32>();
            let mut values = zeroed::<f32>(out.count());
            loss.each(memory, &mut |at, score, weight| {
                values[score] = -weight * given[at % given.len()] / divisor;
            })?;
            memory.view(&out).store(&values)
        })
    }
}

/// A loss that is a `function` of each pair of elements, once they are cast to their common dtype.
fn distance(
    function: Function,
    [input, target]: [In; 2],
    reduction: i64,
    out: Out,
) -> Result<Kernel> {
    let (total, shape) = (Total::of(reduction)?, broadcast(&input.dims, &target.dims)?);
    input.check_usual_rank().and(target.check_usual_rank())?;
    out.check_shape(if total == Total::Each {
        &shape[..]
    } else {
        &[]
    })?;
    let dtype = promote(input.dtype, target.dtype)?;
    let lane = if is_float(dtype) { ACL_DOUBLE } else { dtype };
    kernel(move |memory| {
        let pair = [&input, &target].map(|tensor| Source::View(memory.view(tensor).cast(dtype)));
        let out = memory.view(&out).through(dtype);
        if total == Total::Each {
            return function.run(lane, &pair, &out);
        }
        let losses = View::temporary(ACL_DOUBLE, &shape);
        if losses.count() > 0 {
            function.run(lane, &pair, &losses)?;
        }
        let sum = sum_of(&losses.load::<f64>(), |loss| loss);
        out.store(&[sum / total.divisor(losses.count() as f64)])
    })
}

/// ops-nn's `aclnn_mse_loss.cpp`.
fn squared_error(
    plan: &mut Plan,
    input: In,
    target: In,
    reduction: i64,
    out: Out,
) -> Result<Kernel> {
    for tensor in [&*input, &*target, &*out] {
        plan.check(tensor, Dtypes::CORE_FLOATS)?;
    }
    distance(
        doubles!(|a, b| (a - b) * (a - b)),
        [input, target],
        reduction,
        out,
    )
}

/// ops-nn's `aclnn_l1_loss.cpp`.
fn absolute_error(
    plan: &mut Plan,
    input: In,
    target: In,
    reduction: i64,
    out: Out,
) -> Result<Kernel> {
    let dtype = promote(input.dtype, target.dtype)?;
    let dtypes = plan
        .chip
        .dtypes(plan.name, Dtypes::CORE_FLOATS.and(&[ACL_INT64]));
    dtypes.check("the result", dtype)?;
    plan.check_result(&out, Dtypes::COMMON, dtype)?;
    match Total::of(reduction)? {
        Total::Each if is_float(dtype) => input.check_dtype_in(Dtypes::FLOATS)?,
        Total::Mean => Dtypes::FLOATS.check("a mean", dtype)?,
        _ => {}
    }
    let function = doubles!(|a, b| (a - b).abs()).or(integers!(|a, b| a.minus(b).wrapping_abs()));
    distance(function, [input, target], reduction, out)
}

/// `slope` gets the gradient, the input, the target, and what the loss was divided by.
fn distance_backward(slope: Function, inputs: [In; 3], reduction: i64, out: Out) -> Result<Kernel> {
    let mut shape = Dims::new();
    for input in &inputs {
        shape = broadcast(&shape, &input.dims)?;
    }
    out.check_shape(&shape)?;
    let divisor = Scalar::float(Total::of(reduction)?.divisor(out.count() as f64));
    kernel(move |memory| {
        let [gradient, input, target] = inputs
            .each_ref()
            .map(|input| Source::View(memory.view(input).clone()));
        let sources = [
            gradient,
            input,
            target,
            Source::Constant(divisor, ACL_DOUBLE),
        ];
        slope.run(ACL_DOUBLE, &sources, memory.view(&out))
    })
}

/// ops-nn's `aclnn_mse_loss_backward.cpp`.
fn squared_error_backward(
    plan: &mut Plan,
    gradient: In,
    input: In,
    target: In,
    reduction: i64,
    out: Out,
) -> Result<Kernel> {
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    plan.check(&out, Dtypes::CORE_FLOATS)?;
    gradient.check_dtype(input.dtype)?;
    target.check_dtype(input.dtype)?;
    let slope = doubles!(|gradient, a, b, count| 2.0 * (a - b) * gradient / count);
    distance_backward(slope, [gradient, input, target], reduction, out)
}

/// ops-nn's `aclnn_l1_loss_backward.cpp`.
fn absolute_error_backward(
    plan: &mut Plan,
    gradient: In,
    input: In,
    target: In,
    reduction: i64,
    out: Out,
) -> Result<Kernel> {
    let dtype = promote(promote(gradient.dtype, input.dtype)?, target.dtype)?;
    plan.chip
        .dtypes(plan.name, Dtypes::CORE_FLOATS)
        .check("the result", dtype)?;
    plan.check_result(&out, Dtypes::FLOATS, dtype)?;
    let slope = doubles!(|gradient, a, b, count| {
        (L::from_bool(a > b) - L::from_bool(a < b)) * gradient / count
    });
    distance_backward(slope, [gradient, input, target], reduction, out)
}
