//! Making, copying, casting and joining tensors.

use std::sync::Arc;

use smallvec::SmallVec;

use super::output::{Output, through};
use crate::chip::Chip;
use crate::dtypes::{ALL, COMMON, COPYABLE, is_wide_unsigned};
use crate::error::{named, refusal, require};
use crate::launch::{Out, Queue, aclnn, is_recording};
use crate::tensor::check_device;
use crate::tensor::layout::{Shape, axis_among, check_stretches};
use crate::{DType, Number, Result, Scalar, Stream, Tensor};

methods! {
    /// A contiguous copy with another dtype, or with the same one.
    ///
    /// A float becomes an integer by dropping its fraction, and NaN becomes 0. The result for a
    /// value that the new dtype cannot hold differs between chips.
    #[doc = example!(x = [-1.7f32, 2.9] [2]; x.cast(DType::I32)? => i32 [-1, 2])]
    #[doc(alias = "to", alias = "to_dtype", alias = "clone")]
    cast, cast_into(dtype: DType) -> out, ALL => cast(dtype);
}

other_methods! {
    copy_from, COPYABLE => |x| Tensor::zeros(x.stream(), x.dtype(), x.shape())?.copy_from(x);
    fill, ALL => |x| x.fill(1);
    full, ALL => |x| Tensor::full(x.stream(), x.dtype(), x.shape(), 1).map(drop);
    cat, COMMON => |x| Tensor::cat(&[x, x], 0).map(drop);
}

fn cast(x: &Tensor, dtype: DType, out: &Output) -> Result<()> {
    convert(&x.queue, x, out.get(&x.queue, dtype, x.shape())?)
}

/// Writes `from`, which broadcasts to it, to `to`.
pub(super) fn convert(queue: &Arc<Queue>, from: &Tensor, to: &Tensor) -> Result<()> {
    if from.dtype() != to.dtype() {
        ALL.check(to.device(), from.dtype())?;
        ALL.check(to.device(), to.dtype())?;
    }
    let chip = Chip::of(to.device());
    match (from.dtype(), to.dtype()) {
        (DType::BF16, DType::BF16) if chip.lacks_bf16 => {
            aclnn::InplaceCopy.run(queue, (Out(&to.as_bits()), &from.as_bits()))
        }
        (dtype, new) if dtype == new => {
            aclnn::InplaceCopy.run(queue, (Out(&*to.as_movable()), &*from.as_movable()))
        }
        // Only a copy of one dtype can write these with any strides. See `Tensor::as_movable`.
        (_, new) if is_wide_unsigned(new) && !to.is_contiguous() => {
            through(queue, new, to, &|to| convert(queue, from, to))
        }
        // Every f32 is exact as an f64, and so is every i64 of up to 53 bits.
        (DType::F32, DType::I64) | (DType::I64, DType::F32) if chip.casts_i64_as_i32 => {
            let wide = queue.scratch(DType::F64, from.shape())?;
            convert(queue, from, &wide)?;
            convert(queue, &wide, to)
        }
        // aclnnCast neither broadcasts nor reads strided bools.
        (dtype, new)
            if from.shape() == to.shape() && (dtype != DType::Bool || from.is_contiguous()) =>
        {
            aclnn::Cast.run(queue, (from, new, Out(to)))
        }
        _ => aclnn::InplaceCopy.run(queue, (Out(to), from)),
    }
}

impl Tensor {
    /// A tensor of zeros, of any dtype on any chip.
    #[doc = example!(; Tensor::zeros(&stream, DType::I32, [2])? => i32 [0, 0])]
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
    #[doc = example!(; Tensor::full(&stream, DType::I32, [2], 7)? => i32 [7, 7])]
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
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.select(1, 0)?.fill(9)?; x => i32 [9, 2, 9, 4])]
    pub fn fill(&self, value: impl Number) -> Result<()> {
        named("fill", &[self, &value], || fill(self, value.into()))
    }

    /// Sets its elements to those of `source`, which is broadcast and [`cast`](Self::cast).
    #[doc = example!(x = [1, 2, 3, 4] [2, 2], row = [8, 9] [2]; x.copy_from(&row)?; x => i32 [8, 9, 8, 9])]
    pub fn copy_from(&self, source: &Self) -> Result<()> {
        named("copy_from", &[self, source], || {
            check_stretches(source.shape(), self.shape())?;
            convert(&self.queue, source, self)
        })
    }

    /// This tensor if it is contiguous, and otherwise a copy that is.
    #[doc = example!(
        x = [1, 2, 3, 4] [2, 2];
        assert!(x.t()?.contiguous()?.is_contiguous()); x.t()?.contiguous()? => i32 [1, 3, 2, 4]
    )]
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() {
            return Ok(self.clone());
        }
        named("contiguous", &[self], || {
            let copy = Self::for_result(&self.queue, self.dtype(), self.shape())?;
            convert(&self.queue, self, &copy).map(|()| copy)
        })
    }

    /// Joins tensors of one dtype along `dim`, on the stream of the first. Their other dimensions
    /// must be equal. As in PyTorch, a tensor of shape `[0]` is left out, whatever the others' rank.
    #[doc = example!(x = [1, 5] [2], y = [3, 3] [2]; Tensor::cat(&[&x, &y], 0)? => i32 [1, 5, 3, 3])]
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

pub(super) fn fill(x: &Tensor, value: Scalar) -> Result<()> {
    ALL.check(x.device(), x.dtype())?;
    let value = value.stored_as(x.dtype())?;
    if is_wide_unsigned(x.dtype()) {
        // The older chips fill only the signed ones.
        let spare = 128 - 8 * x.dtype().size();
        let signed = Scalar::from((value.to_integer() << spare >> spare) as i64);
        return aclnn::InplaceFillScalar.run(&x.queue, (Out(&x.as_bits()), signed));
    }
    aclnn::InplaceFillScalar.run(&x.queue, (Out(x), value))
}

fn cat(tensors: &[&Tensor], dim: isize, out: &Output) -> Result<()> {
    let first = tensors
        .first()
        .ok_or_else(|| refusal!(Argument, "there is nothing to join"))?;
    COMMON.check(first.device(), first.dtype())?;
    let mut joined = SmallVec::<[&Tensor; 8]>::new();
    for tensor in tensors {
        require!(tensor.dtype() == first.dtype(), DType, "the dtypes differ");
        check_device(tensor.device(), first.stream())?;
        if tensor.shape() != [0] {
            joined.push(tensor);
        }
    }
    let Some(model) = joined.first() else {
        return out.get(&first.queue, first.dtype(), &[0]).map(drop);
    };
    let axis = axis_among(dim, model.rank())?;
    let (mut shape, mut total) = (Shape::from_slice(model.shape()), 0usize);
    for tensor in &joined {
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
    aclnn::Cat.run(&first.queue, (&joined[..], axis as i64, Out(out)))
}
