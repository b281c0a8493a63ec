//! Evenly spaced numbers.

use std::sync::Arc;

use super::output::{Output, through};
use crate::dtypes::{Dtypes, FLOATS};
use crate::error::{named, require};
use crate::launch::{Out, Queue, aclnn};
use crate::{DType, Number, Result, Scalar, Stream, Tensor};

const RANGES: Dtypes = FLOATS.and(&[DType::I32, DType::I64]);

other_methods! {
    arange, RANGES => |x| Tensor::arange(x.stream(), x.dtype(), 0, 1, 1).map(drop);
}

impl Tensor {
    /// `start`, `start + step` and so on, up to but not including `end`. Each value must fit `dtype`,
    /// but `end` need not.
    #[doc = example!(; Tensor::arange(&stream, DType::I64, 1, 7, 2)? => i64 [1, 3, 5])]
    pub fn arange<N: Number>(
        stream: &Stream,
        dtype: DType,
        start: N,
        end: N,
        step: N,
    ) -> Result<Self> {
        let out = Output::fresh();
        named("arange", &[&dtype, &start, &end, &step], || {
            arange(
                &Queue::of(stream),
                dtype,
                [start, end, step].map(Into::into),
                &out,
            )
        })?;
        Ok(out.into_tensor())
    }

    /// [`arange`](Self::arange), written into `out` on its stream.
    pub fn arange_into<N: Number>(start: N, end: N, step: N, out: &Self) -> Result<()> {
        named("arange_into", &[&start, &end, &step, out], || {
            arange(
                &out.queue,
                out.dtype(),
                [start, end, step].map(Into::into),
                &Output::given(out),
            )
        })
    }
}

/// A range as CANN is asked for it.
struct Range {
    count: usize,
    last: Scalar,
    /// The start, the end and the step.
    numbers: [Scalar; 3],
    /// A dtype in which CANN's arithmetic on these numbers is as exact as PyTorch's.
    computed_as: DType,
}

fn arange(queue: &Arc<Queue>, dtype: DType, numbers: [Scalar; 3], out: &Output) -> Result<()> {
    RANGES.check(queue.stream.device(), dtype)?;
    let range = if dtype.is_float() {
        floats(dtype, numbers)?
    } else {
        integers(dtype, numbers)?
    };
    let [start, end, step] = range.numbers;
    start.stored_as(dtype)?;
    range.last.stored_as(dtype)?;
    let run = |out: &Tensor| aclnn::Arange.run(queue, (start, end, step, Out(out)));
    match out.get(queue, dtype, &[range.count])? {
        out if range.computed_as == dtype => run(out),
        out => through(queue, range.computed_as, out, &run),
    }
}

/// The number of steps in `span`, which need not be whole.
fn steps(span: f64, step: f64) -> Result<f64> {
    let steps = span / step;
    require!(
        steps.is_finite() && step.is_finite() && steps >= 0.0,
        Argument,
        "the steps do not lead from start to end"
    );
    Ok(steps)
}

fn floats(dtype: DType, numbers: [Scalar; 3]) -> Result<Range> {
    let [start, end, step] = numbers.map(Scalar::to_f64);
    let count = steps(end - start, step)?.ceil();
    // CANN counts the elements itself. With an end half a step early, no rounding changes its count.
    let end = start + (count - 0.5) * step;
    // Its kernel computes in f32 (`range_tiling.cpp`), which is exact for small whole numbers.
    let is_exact = start.fract() == 0.0
        && step.fract() == 0.0
        && start.abs() + count * step.abs() < f64::from(1 << 23);
    Ok(Range {
        count: count as usize,
        last: (start + (count - 1.0).max(0.0) * step).into(),
        numbers: [start, end, step].map(Into::into),
        computed_as: if is_exact && dtype != DType::F64 {
            DType::F32
        } else {
            DType::F64
        },
    })
}

fn integers(dtype: DType, numbers: [Scalar; 3]) -> Result<Range> {
    require!(
        numbers.iter().all(|number| number.to_f64().fract() == 0.0),
        Argument,
        "a range of {dtype} needs whole numbers"
    );
    let [start, end, step] = numbers.map(|number| number.of_kind(DType::I64));
    let numbers = [start?, end?, step?];
    let [start, end, step] = numbers.map(Scalar::to_integer);
    steps((end - start) as f64, step as f64)?;
    // CANN counts integers exactly, in an i64.
    let span = end.abs_diff(start);
    require!(
        i64::try_from(span).is_ok(),
        Argument,
        "the distance from start to end does not fit i64"
    );
    let count = span.div_ceil(step.unsigned_abs()) as usize;
    let all_fit = numbers.iter().all(|number| number.of_kind(dtype).is_ok());
    Ok(Range {
        count,
        last: ((start + count.saturating_sub(1) as i128 * step) as i64).into(),
        numbers,
        computed_as: if all_fit { dtype } else { DType::I64 },
    })
}
