//! Making, copying, casting and joining tensors.

use std::sync::Arc;

use super::output::Output;
use crate::dtypes::{ALL, COMMON, COPYABLE, Dtypes, FLOATS};
use crate::error::{named, refusal, require};
use crate::launch::{Out, Queue, aclnn, is_recording};
use crate::tensor::layout::{Shape, axis_among, check_stretches};
use crate::{DType, Number, Result, Scalar, Stream, Tensor};

methods! {
    /// A contiguous copy with another dtype, or with the same one.
    ///
    /// A float becomes an integer by dropping its fraction, and NaN becomes 0. The result for a
    /// value that the new dtype cannot hold differs between chips.
    #[doc(alias = "to", alias = "to_dtype", alias = "clone")]
    cast, cast_into(dtype: DType) -> out, ALL => cast(dtype);
}

const RANGES: Dtypes = FLOATS.and(&[DType::I32, DType::I64]);

pub(super) const OTHER_DTYPES: &[(&str, Dtypes)] = &[
    ("copy_from", COPYABLE),
    ("fill", ALL),
    ("full", ALL),
    ("arange", RANGES),
    ("cat", COMMON),
];

fn cast(x: &Tensor, dtype: DType, out: &Output) -> Result<()> {
    convert(&x.queue, x, out.get(&x.queue, dtype, x.shape())?)
}

/// Writes `from`, which broadcasts to it, to `to`.
pub(super) fn convert(queue: &Arc<Queue>, from: &Tensor, to: &Tensor) -> Result<()> {
    if from.dtype() != to.dtype() {
        ALL.check(to.device(), from.dtype())?;
        ALL.check(to.device(), to.dtype())?;
    }
    match (from.dtype(), to.dtype()) {
        (DType::BF16, DType::BF16) if !to.device().family().has_bf16() => {
            aclnn::InplaceCopy.run(queue, (Out(&to.as_bits()), &from.as_bits()))
        }
        // aclnnCast neither broadcasts nor reads strided bools.
        (dtype, new)
            if dtype != new
                && from.shape() == to.shape()
                && (dtype != DType::Bool || from.is_contiguous()) =>
        {
            aclnn::Cast.run(queue, (from, new, Out(to)))
        }
        _ => aclnn::InplaceCopy.run(queue, (Out(to), from)),
    }
}

impl Tensor {
    /// A tensor of zeros, of any dtype on any chip.
    pub fn zeros(stream: &Stream, dtype: DType, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        named("zeros", &[&dtype, &shape], || {
            let tensor = Self::allocate(&Queue::of(stream), dtype, shape)?;
            if is_recording() {
                tensor.as_bits().fill(0)?;
            } else {
                tensor.buffer.fill(0, stream)?;
            }
            Ok(tensor)
        })
    }

    /// A tensor that has `value` everywhere. See [`fill`](Self::fill).
    #[doc(alias = "ones")]
    pub fn full(
        stream: &Stream,
        dtype: DType,
        shape: impl AsRef<[usize]>,
        value: impl Number,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("full", &[&dtype, &shape, &value], || {
            let tensor = Self::allocate(&Queue::of(stream), dtype, shape)?;
            fill(&tensor, value.into()).map(|()| tensor)
        })
    }

    /// Sets every element. A value that the dtype cannot hold is an error.
    pub fn fill(&self, value: impl Number) -> Result<()> {
        named("fill", &[self, &value], || fill(self, value.into()))
    }

    /// Sets its elements to those of `source`, which is broadcast and [`cast`](Self::cast).
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        named("copy_from", &[self, source], || {
            check_stretches(source.shape(), self.shape())?;
            convert(&self.queue, source, self)
        })
    }

    /// This tensor if it is contiguous, and otherwise a copy that is.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() {
            return Ok(self.clone());
        }
        named("contiguous", &[self], || {
            let copy = Self::allocate(&self.queue, self.dtype(), self.shape())?;
            convert(&self.queue, self, &copy).map(|()| copy)
        })
    }

    /// `start`, `start + step` and so on, up to but without `end`.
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

    /// Joins tensors of one dtype along `dim`, on the stream of the first. Their other dimensions
    /// must be equal.
    pub fn cat(tensors: &[&Self], dim: isize) -> Result<Self> {
        let out = Output::fresh();
        named("cat", &[&tensors, &dim], || cat(tensors, dim, &out))?;
        Ok(out.into_tensor())
    }

    /// [`cat`](Self::cat), written into `out`.
    pub fn cat_into(tensors: &[&Self], dim: isize, out: &Self) -> Result<()> {
        named("cat_into", &[&tensors, &dim, out], || {
            cat(tensors, dim, &Output::given(out))
        })
    }
}

fn fill(x: &Tensor, value: Scalar) -> Result<()> {
    ALL.check(x.device(), x.dtype())?;
    let value = value.stored_as(x.dtype())?;
    if matches!(x.dtype(), DType::U16 | DType::U32 | DType::U64) {
        // The older chips fill only the signed ones.
        let spare = 128 - 8 * x.dtype().size();
        let signed = Scalar::from((value.to_integer() << spare >> spare) as i64);
        return aclnn::InplaceFillScalar.run(&x.queue, (Out(&x.as_bits()), signed));
    }
    aclnn::InplaceFillScalar.run(&x.queue, (Out(x), value))
}

fn arange(queue: &Arc<Queue>, dtype: DType, numbers: [Scalar; 3], out: &Output) -> Result<()> {
    RANGES.check(queue.stream.device(), dtype)?;
    require!(
        dtype.is_float() || numbers.iter().all(|number| number.to_f64().fract() == 0.0),
        Argument,
        "a range of {dtype} needs whole numbers"
    );
    let [start, end, step] = numbers.map(|number| number.stored_as(dtype));
    let (start, end, step) = (start?, end?, step?);
    let span = if dtype.is_float() {
        end.to_f64() - start.to_f64()
    } else {
        (end.to_integer() - start.to_integer()) as f64
    };
    let steps = span / step.to_f64();
    require!(
        steps.is_finite() && step.to_f64().is_finite() && steps >= 0.0,
        Argument,
        "the steps do not lead from start to end"
    );
    let (count, end) = if dtype.is_float() {
        // CANN counts the elements itself, in the output's precision. Half a step short of the end,
        // no rounding makes that one more than the output holds.
        let end = start.to_f64() + (steps.ceil() - 0.5) * step.to_f64();
        (steps.ceil() as usize, end.into())
    } else {
        // Integers it counts exactly, in an i64.
        let span = end.to_integer().abs_diff(start.to_integer());
        require!(
            i64::try_from(span).is_ok(),
            Argument,
            "the distance from start to end does not fit i64"
        );
        (
            span.div_ceil(step.to_integer().unsigned_abs()) as usize,
            end,
        )
    };
    let out = out.get(queue, dtype, &[count])?;
    aclnn::Arange.run(queue, (start, end, step, Out(out)))
}

fn cat(tensors: &[&Tensor], dim: isize, out: &Output) -> Result<()> {
    let first = tensors
        .first()
        .ok_or_else(|| refusal!(Argument, "there is nothing to join"))?;
    COMMON.check(first.device(), first.dtype())?;
    let axis = axis_among(dim, first.rank())?;
    let (mut shape, mut total) = (Shape::from_slice(first.shape()), 0usize);
    for tensor in tensors {
        require!(tensor.dtype() == first.dtype(), DType, "the dtypes differ");
        shape[axis] = tensor.shape().get(axis).copied().unwrap_or(0);
        require!(
            *shape == *tensor.shape(),
            Shape,
            "the shapes differ in another dimension than {dim}"
        );
        total = total.saturating_add(shape[axis]);
    }
    shape[axis] = total;
    let out = out.get(&first.queue, first.dtype(), &shape)?;
    aclnn::Cat.run(&first.queue, (tensors, axis as i64, Out(out)))
}
