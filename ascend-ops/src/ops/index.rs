//! Lookups by index.
//!
//! Hardware reads wherever an index points, and checking would need a wait. So every index is
//! clamped on the device first, and checked only if the user asks for that.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ascend_rt::internal::check_not_capturing;

use super::conditional::clamp;
use super::output::{Output, with_dtype};
use crate::dtypes::{ALL, COMMON};
use crate::error::{refusal, require};
use crate::launch::{Out, Scratch, aclnn, check_before_last_step, is_recording, unrecorded};
use crate::tensor::layout::Shape;
use crate::{DType, Result, Tensor};

methods! {
    /// The row of this matrix for each of `indices`, which are u32, i32 or i64 and of any shape.
    ///
    /// **Indices are clamped**, on the device and with no wait: a negative one gives the first row,
    /// and one that is too large the last. [`set_index_checking`] makes them errors.
    #[doc = example!(
        x = [1, 2, 3, 4] [2, 2], ids = [1u32, 1, 0] [3];
        x.embedding(&ids)? => i32 [3, 4, 3, 4, 1, 2]
    )]
    embedding, embedding_into(indices: &Tensor) -> out, COMMON => embedding(indices);
    /// The slices along `dim` at the positions in `index`, which is a vector.
    ///
    /// **Indices are clamped**, as in [`embedding`](Self::embedding).
    #[doc = example!(
        x = [1, 2, 3, 4, 5, 6] [2, 3], index = [2, 0] [2];
        x.index_select(1, &index)? => i32 [3, 1, 6, 4]
    )]
    index_select, index_select_into(dim: isize, index: &Tensor) -> out, ALL => index_select(dim, index);
    /// Picks one element for each element of `index`. With `dim` 1, `out[i][j] = self[i][index[i][j]]`.
    /// `index` has the same rank as this tensor.
    ///
    /// **Indices are clamped**, as in [`embedding`](Self::embedding).
    #[doc = example!(
        x = [1, 2, 3, 4, 5, 6] [2, 3], index = [2, 0] [2, 1];
        x.gather(1, &index)? => i32 [3, 4]
    )]
    gather, gather_into(dim: isize, index: &Tensor) -> out, ALL => gather(dim, index);
}

static CHECKS_INDICES: LazyLock<AtomicBool> =
    LazyLock::new(|| crate::launch::is_switched_on("ASCEND_CHECK_INDICES").into());

/// Makes an index that is out of range an error, in the whole process. Otherwise it is clamped, which
/// can hide a wrong tokenizer. `ASCEND_CHECK_INDICES=1` turns this on from the start.
///
/// Each lookup or update then waits for its indices and reads them, also in a [`Prepared`](crate::Prepared)
/// run. So it is for debugging.
pub fn set_index_checking(checking: bool) {
    CHECKS_INDICES.store(checking, Ordering::Relaxed);
}

pub(super) fn checks_indices() -> bool {
    CHECKS_INDICES.load(Ordering::Relaxed)
}

fn check_indices(index: &Tensor, valid: Range<i64>) -> Result<()> {
    if !checks_indices() {
        return Ok(());
    }
    check_not_capturing("checking indices, which reads them on the host,")?;
    let indices = unrecorded(|| index.cast(DType::I64)?.to_vec::<i64>())?;
    match indices.iter().position(|index| !valid.contains(index)) {
        Some(at) => Err(refusal!(
            Shape,
            "index {}, which is element {at} of the indices, is not from {} to {}",
            indices[at],
            valid.start,
            valid.end - 1
        )),
        None => Ok(()),
    }
}

/// `index` within `0..len`, computed on the stream of `x`.
#[inline]
pub(super) fn clamped<'a>(x: &'a Tensor, index: &Tensor, len: usize) -> Result<Scratch<'a>> {
    clamped_within(x, index, 0..len as i64)
}

/// Like [`clamped`], for any range of valid indices.
pub(super) fn clamped_within<'a>(
    x: &'a Tensor,
    index: &Tensor,
    valid: Range<i64>,
) -> Result<Scratch<'a>> {
    let (dtype, largest) = match index.dtype() {
        DType::I32 => (DType::I32, i32::MAX.into()),
        // CANN takes no unsigned indices.
        DType::I64 | DType::U32 => (DType::I64, i64::MAX),
        other => {
            return Err(refusal!(
                DType,
                "indices must be u32, i32 or i64, not {other}"
            ));
        }
    };
    require!(
        !valid.is_empty() || index.numel() == 0,
        Shape,
        "there is nothing to index"
    );
    let scratch = x.queue.scratch(dtype, index.shape())?;
    let index = Tensor {
        queue: x.queue.clone(),
        ..index.clone()
    };
    check_indices(&index, valid.clone())?;
    let bounds = [valid.start.max(!largest), (valid.end - 1).min(largest)];
    with_dtype(&x.queue, &index, dtype, |index| {
        let bounds = bounds.map(|bound| Some(bound.into()));
        clamp(index, bounds, &Output::given(&scratch))
    })?;
    if is_recording() && index.numel() > 0 {
        check_before_last_step(Box::new(move |index| check_indices(index, valid.clone())));
    }
    Ok(scratch)
}

fn embedding(weight: &Tensor, indices: &Tensor, out: &Output) -> Result<()> {
    require!(weight.rank() == 2, Shape, "the table must be a matrix");
    let shape: Shape = indices
        .shape()
        .iter()
        .chain(&weight.shape()[1..])
        .copied()
        .collect();
    let out = out.get(&weight.queue, weight.dtype(), &shape)?;
    aclnn::Embedding.run(
        &weight.queue,
        (
            weight,
            &*clamped(weight, indices, weight.shape()[0])?,
            Out(out),
        ),
    )
}

fn index_select(x: &Tensor, dim: isize, index: &Tensor, out: &Output) -> Result<()> {
    let ((axis, len), mut shape) = (x.axis(dim)?, Shape::from_slice(x.shape()));
    require!(index.rank() <= 1, Shape, "the index must be a vector");
    require!(
        x.rank() > 0 || index.numel() == 1,
        Shape,
        "a scalar takes just one index"
    );
    if let Some(len) = shape.get_mut(axis) {
        *len = index.numel();
    }
    let out = out.get(&x.queue, x.dtype(), &shape)?;
    aclnn::IndexSelect.run(
        &x.queue,
        (
            &*x.as_movable(),
            axis as i64,
            &*clamped(x, &index.flatten()?, len)?,
            Out(&*out.as_movable()),
        ),
    )
}

fn gather(x: &Tensor, dim: isize, index: &Tensor, out: &Output) -> Result<()> {
    let (axis, len) = x.axis(dim)?;
    require!(
        index.rank() == x.rank(),
        Shape,
        "the index must have {} dimensions",
        x.rank()
    );
    require!(
        (0..x.rank()).all(|other| other == axis || index.shape()[other] <= x.shape()[other]),
        Shape,
        "the index is longer than the tensor in another dimension than {dim}"
    );
    let out = out.get(&x.queue, x.dtype(), index.shape())?;
    aclnn::Gather.run(
        &x.queue,
        (
            &*x.as_movable(),
            axis as i64,
            &*clamped(x, index, len)?,
            Out(&*out.as_movable()),
        ),
    )
}
