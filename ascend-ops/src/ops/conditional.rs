//! Operators that choose between two values for each element.

use ascend_rt::DType::{Bool, I8, I32, I64};

use super::binary::with_number_as_tensor;
use super::movement::convert;
use super::output::{Output, with_dtype};
use crate::dtypes::{ALL, CORE_FLOATS, NUMBERS, result_dtype};
use crate::error::{named, require};
use crate::launch::{InOut, Launcher, Out, aclnn, kind};
use crate::scalar::Other;
use crate::tensor::check_device;
use crate::tensor::layout::{broadcast, check_stretches};
use crate::{DType, Number, Result, Scalar, Tensor, TensorOrNumber};

methods! {
    /// `value` where the bools of `mask`, which broadcasts to this shape, are true, and this tensor
    /// elsewhere.
    #[doc = example!(x = [1, 2, 3] [3]; x.masked_fill(&x.gt(1)?, 0)? => i32 [1, 0, 0])]
    masked_fill, masked_fill_into(mask: &Tensor, value: impl Number) -> out, CORE_FLOATS.and(&[I8, I32, I64, Bool]) => masked_fill(mask, value.into());
    /// `min(max(x, min), max)`. NaN stays NaN.
    #[doc = example!(x = [1, 5, 9] [3]; x.clamp(2, 8)? => i32 [2, 5, 8])]
    clamp, clamp_into(min: impl Number, max: impl Number) -> out, NUMBERS => clamp([Some(min.into()), Some(max.into())]);
    /// [`clamp`](Self::clamp) with no upper bound.
    #[doc = example!(x = [1, 2, 3] [3]; x.clamp_min(2)? => i32 [2, 2, 3])]
    clamp_min, clamp_min_into(min: impl Number) -> out, NUMBERS => clamp([Some(min.into()), None]);
    /// [`clamp`](Self::clamp) with no lower bound.
    #[doc = example!(x = [1, 2, 3] [3]; x.clamp_max(2)? => i32 [1, 2, 2])]
    clamp_max, clamp_max_into(max: impl Number) -> out, NUMBERS => clamp([None, Some(max.into())]);
    /// Each matrix with zeros above a diagonal: 0 is the main one, and 1 the next above it.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.tril(0)? => i32 [1, 0, 3, 4])]
    tril, tril_into(diagonal: isize) -> out, ALL => triangle(&aclnn::Tril, diagonal);
    /// Each matrix with zeros below a diagonal. See [`tril`](Self::tril).
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.triu(1)? => i32 [0, 2, 0, 0])]
    triu, triu_into(diagonal: isize) -> out, ALL => triangle(&aclnn::Triu, diagonal);
}

other_methods! {
    where_cond, ALL => |x| x.where_cond(&Tensor::zeros(x.stream(), Bool, x.shape())?, x).map(drop);
}

impl Tensor {
    /// This tensor where the bools of `condition` are true, and `other` elsewhere. `other` is a tensor
    /// or a number. All broadcast.
    #[doc = example!(x = [1, 2, 3] [3]; x.where_cond(&x.gt(1)?, 0)? => i32 [0, 2, 3])]
    #[doc(alias = "where")]
    pub fn where_cond(&self, condition: &Self, other: impl TensorOrNumber) -> Result<Self> {
        let (other, out) = (other.as_other(), Output::fresh());
        named("where_cond", &[self, condition, &other], || {
            where_cond(self, condition, other, &out)
        })?;
        Ok(out.into_tensor())
    }

    /// [`where_cond`](Self::where_cond), written into `out`.
    pub fn where_cond_into(
        &self,
        condition: &Self,
        other: impl TensorOrNumber,
        out: &Self,
    ) -> Result<()> {
        let other = other.as_other();
        named("where_cond_into", &[self, condition, &other, out], || {
            where_cond(self, condition, other, &Output::given(out))
        })
    }
}

pub(super) fn check_mask(mask: &Tensor) -> Result<()> {
    require!(
        mask.dtype() == Bool,
        DType,
        "the mask must be bool, not {}",
        mask.dtype()
    );
    Ok(())
}

fn where_cond(a: &Tensor, condition: &Tensor, b: Other, out: &Output) -> Result<()> {
    ALL.check(a.device(), a.dtype())?;
    check_mask(condition)?;
    match b {
        Other::Tensor(b) => choose(a, condition, b, result_dtype(a, b)?, out),
        Other::Scalar(b) => {
            let dtype = b.promote(a.dtype());
            with_number_as_tensor(a, b.stored_as(dtype)?, dtype, &|b| {
                choose(a, condition, b, dtype, out)
            })
        }
    }
}

fn choose(a: &Tensor, condition: &Tensor, b: &Tensor, dtype: DType, out: &Output) -> Result<()> {
    let queue = &a.queue;
    let out = out.get(
        queue,
        dtype,
        &broadcast(condition.shape(), &broadcast(a.shape(), b.shape())?)?,
    )?;
    with_dtype(queue, a, dtype, |a| {
        with_dtype(queue, b, dtype, |b| {
            aclnn::SWhere.run(
                queue,
                (
                    condition,
                    &*a.as_movable(),
                    &*b.as_movable(),
                    Out(&*out.as_movable()),
                ),
            )
        })
    })
}

fn masked_fill(x: &Tensor, mask: &Tensor, value: Scalar, out: &Output) -> Result<()> {
    check_mask(mask)?;
    check_stretches(mask.shape(), x.shape())?;
    let (value, out) = (
        value.stored_as(x.dtype())?,
        out.get(&x.queue, x.dtype(), x.shape())?,
    );
    if !out.coincides_with(x) {
        // CANN fills only in place, and the copy must not happen if the fill is then refused.
        check_device(mask.device(), x.stream())?;
        require!(!out.overlaps(mask), Overlap, "the output overlaps the mask");
        convert(&x.queue, x, out)?;
    }
    aclnn::InplaceMaskedFillScalar.run(&x.queue, (InOut(out), mask, value))
}

pub(super) fn clamp(x: &Tensor, bounds: [Option<Scalar>; 2], out: &Output) -> Result<()> {
    let dtype = bounds
        .iter()
        .flatten()
        .fold(x.dtype(), |dtype, bound| bound.promote(dtype));
    let [min, max] = bounds.map(|bound| bound.map(|bound| bound.stored_as(dtype)).transpose());
    let (min, max, out) = (min?, max?, out.get(&x.queue, dtype, x.shape())?);
    with_dtype(&x.queue, x, dtype, |x| {
        aclnn::Clamp.run(&x.queue, (x, min, max, Out(out)))
    })
}

fn triangle(
    x: &Tensor,
    operator: &Launcher<(kind::In, i64, kind::Out)>,
    diagonal: isize,
    out: &Output,
) -> Result<()> {
    require!(x.rank() >= 2, Shape, "it needs at least 2 dimensions");
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    operator.run(
        &x.queue,
        (&*x.as_movable(), diagonal as i64, Out(&*out.as_movable())),
    )
}
