//! Operators that put elements in another order, repeat them, or surround them.

use std::fmt::Debug;
use std::sync::Arc;

use smallvec::SmallVec;

use super::movement::convert;
use super::output::{Output, dense};
use super::reduce::listed_axes;
use crate::dtypes::{ALL, is_wide_unsigned};
use crate::error::{named, refusal, require};
use crate::launch::{Out, Queue, aclnn, check_apart};
use crate::tensor::layout::{MAX_RANK, Shape, axis_among};
use crate::{Axes, DType, Number, Result, Scalar, Tensor};

methods! {
    /// A copy in which each of `dims` is reversed.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.flip(1)? => i32 [3, 2, 1, 6, 5, 4])]
    flip, flip_into(dims: impl Axes) -> out, ALL => flip(dims.as_list());
    /// A copy whose elements have moved `shift` places along `dim`. Those that pass one end come
    /// back at the other.
    #[doc = example!(x = [1, 2, 3] [3]; x.roll(1, 0)? => i32 [3, 1, 2])]
    roll, roll_into(shift: isize, dim: isize) -> out, ALL.without(&[DType::I16, DType::U16]) => roll(shift, dim);
    /// Copies of this tensor side by side, `times[i]` of them along dimension `i`. If there are more
    /// counts than dimensions, the first ones make new dimensions.
    #[doc = example!(x = [1, 2, 3] [3]; x.repeat([2])? => i32 [1, 2, 3, 1, 2, 3])]
    #[doc(alias = "tile")]
    repeat, repeat_into(times: impl AsRef<[usize]> + Debug) -> out, ALL => repeat(times.as_ref());
    /// A copy with `value` around it. `pads` holds how many elements go before and after the last
    /// dimension, then the one before it, and so on. A negative count cuts elements off.
    #[doc = example!(x = [1, 2, 3] [3]; x.pad([2, -1], 0)? => i32 [0, 0, 1, 2])]
    pad, pad_into(pads: impl AsRef<[isize]> + Debug, value: impl Number) -> out, ALL => pad(pads.as_ref(), value.into());
}

other_methods! {
    stack, ALL => |x| Tensor::stack(&[x, x], 0).map(drop);
}

impl Tensor {
    /// Joins tensors of one shape and dtype along a new dimension, which is `dim` of the result. It
    /// runs on the stream of the first.
    #[doc = example!(x = [1, 5] [2], y = [3, 3] [2]; Tensor::stack(&[&x, &y], 1)? => i32 [1, 3, 5, 3])]
    pub fn stack(tensors: &[&Self], dim: isize) -> Result<Self> {
        let out = Output::fresh();
        named("stack", &[&tensors, &dim], || stack(tensors, dim, &out))?;
        Ok(out.into_tensor())
    }

    /// [`stack`](Self::stack), written into `out`.
    pub fn stack_into(tensors: &[&Self], dim: isize, out: &Self) -> Result<()> {
        named("stack_into", &[&tensors, &dim, out], || {
            stack(tensors, dim, &Output::given(out))
        })
    }
}

fn flip(x: &Tensor, dims: Option<&[isize]>, out: &Output) -> Result<()> {
    let axes = listed_axes(x, dims)?;
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    if axes.is_empty() {
        return convert(&x.queue, x, out);
    }
    aclnn::Flip.run(
        &x.queue,
        (&*x.as_movable(), &axes[..], Out(&*out.as_movable())),
    )
}

fn roll(x: &Tensor, shift: isize, dim: isize, out: &Output) -> Result<()> {
    let axis = axis_among(dim, x.rank())?;
    let shift = shift % x.shape()[axis].max(1).cast_signed();
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    // CANN refuses f64 (`aclnn_roll.cpp`).
    let [x, out] = [x, out].map(|tensor| match tensor.dtype() {
        DType::F64 => tensor.as_bits(),
        _ => tensor.as_movable().into_owned(),
    });
    aclnn::Roll.run(
        &x.queue,
        (&x, &[shift as i64][..], &[axis as i64][..], Out(&out)),
    )
}

fn repeat(x: &Tensor, times: &[usize], out: &Output) -> Result<()> {
    require!(
        times.len() >= x.rank(),
        Shape,
        "it needs a count for each of the {} dimensions",
        x.rank()
    );
    let mut shape = Shape::from_slice(times);
    for (total, len) in shape.iter_mut().rev().zip(x.shape().iter().rev()) {
        *total = total.saturating_mul(*len);
    }
    let out = out.get(&x.queue, x.dtype(), &shape)?;
    let times: SmallVec<[_; MAX_RANK]> = times.iter().map(|count| *count as i64).collect();
    aclnn::Repeat.run(
        &x.queue,
        (&*x.as_movable(), &times[..], Out(&*out.as_movable())),
    )
}

fn pad(x: &Tensor, pads: &[isize], value: Scalar, out: &Output) -> Result<()> {
    let (pairs, rest) = pads.as_chunks::<2>();
    require!(
        rest.is_empty() && pairs.len() <= x.rank(),
        Shape,
        "the pads must be pairs, and at most one pair for each dimension"
    );
    // CANN converts them to i32 (`aclnn_constant_pad_nd.cpp`).
    require!(
        pads.iter().all(|pad| i32::try_from(*pad).is_ok()),
        Argument,
        "a pad does not fit i32"
    );
    let mut shape = Shape::from_slice(x.shape());
    for ((axis, len), &[before, after]) in shape.iter_mut().enumerate().rev().zip(pairs) {
        require!(
            len.cast_signed() + before.min(0) + after.min(0) >= 0,
            Shape,
            "the pads cut more than the {len} positions of dim {axis}"
        );
        *len = len.wrapping_add_signed(before + after);
    }
    let (value, out) = (
        value.stored_as(x.dtype())?,
        out.get(&x.queue, x.dtype(), &shape)?,
    );
    let pads: SmallVec<[_; 2 * MAX_RANK]> = pads.iter().map(|pad| *pad as i64).collect();
    with_any_strides(&x.queue, &[x], out, &|out| {
        aclnn::ConstantPadNd.run(&x.queue, (x, &pads[..], value, Out(out)))
    })
}

fn stack(tensors: &[&Tensor], dim: isize, out: &Output) -> Result<()> {
    let first = tensors
        .first()
        .ok_or_else(|| refusal!(Argument, "there is nothing to join"))?;
    ALL.check(first.device(), first.dtype())?;
    for tensor in tensors {
        require!(tensor.dtype() == first.dtype(), DType, "the dtypes differ");
        require!(tensor.has_shape(first.shape()), Shape, "the shapes differ");
    }
    let (axis, mut shape) = (
        axis_among(dim, first.rank() + 1)?,
        Shape::from_slice(first.shape()),
    );
    shape.insert(axis, tensors.len());
    let out = out.get(&first.queue, first.dtype(), &shape)?;
    with_any_strides(&first.queue, tensors, out, &|out| {
        aclnn::Stack.run(&first.queue, (tensors, axis as i64, Out(out)))
    })
}

/// Gives `launch` an output that CANN can write. See [`Tensor::as_movable`].
fn with_any_strides(
    queue: &Arc<Queue>,
    inputs: &[&Tensor],
    out: &Tensor,
    launch: &dyn Fn(&Tensor) -> Result<()>,
) -> Result<()> {
    if !is_wide_unsigned(out.dtype()) {
        return launch(out);
    }
    check_apart(queue, inputs, &[out])?;
    dense(queue, out, launch)
}
