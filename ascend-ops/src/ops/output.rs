//! An operator's output, and the temporaries on the way to it.

use std::cell::OnceCell;
use std::sync::Arc;

use super::movement::convert;
use crate::chip::Chip;
use crate::error::require;
use crate::launch::{Queue, Scratch, is_recording};
use crate::{DType, Result, Tensor};

/// A tensor that the caller gave, or one to allocate once its shape is known.
pub(super) struct Output<'a> {
    given: Option<&'a Tensor>,
    made: OnceCell<Tensor>,
}

impl<'a> Output<'a> {
    #[inline]
    pub(super) fn fresh() -> Self {
        Self {
            given: None,
            made: OnceCell::new(),
        }
    }

    #[inline]
    pub(super) fn given(tensor: &'a Tensor) -> Self {
        Self {
            given: Some(tensor),
            made: OnceCell::new(),
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, queue: &Arc<Queue>, dtype: DType, shape: &[usize]) -> Result<&Tensor> {
        let Some(given) = self.given else {
            return self.allocate(queue, dtype, shape);
        };
        require!(
            given.dtype() == dtype,
            DType,
            "the output must be {dtype}, not {}",
            given.dtype()
        );
        require!(
            given.has_shape(shape),
            Shape,
            "the output must have shape {shape:?}, not {:?}",
            given.shape()
        );
        Ok(given)
    }

    fn allocate(&self, queue: &Arc<Queue>, dtype: DType, shape: &[usize]) -> Result<&Tensor> {
        let tensor = Tensor::for_result(queue, dtype, shape)?;
        Ok(self.made.get_or_init(|| tensor))
    }

    #[inline]
    pub(super) fn into_tensor(self) -> Tensor {
        self.made
            .into_inner()
            .expect("an operator that succeeds has asked for its output")
    }
}

/// Gives `work` the tensor's values as `dtype`, cast on `queue` if need be.
#[inline(always)]
pub(super) fn with_dtype(
    queue: &Arc<Queue>,
    tensor: &Tensor,
    dtype: DType,
    work: impl FnOnce(&Tensor) -> Result<()>,
) -> Result<()> {
    let cast;
    work(if tensor.dtype() == dtype {
        tensor
    } else {
        cast = cast_to_scratch(queue, tensor, dtype)?;
        &cast
    })
}

#[cold]
fn cast_to_scratch<'a>(
    queue: &'a Arc<Queue>,
    tensor: &Tensor,
    dtype: DType,
) -> Result<Scratch<'a>> {
    let scratch = queue.scratch(dtype, tensor.shape())?;
    convert(queue, tensor, &scratch).map(|()| scratch)
}

/// Lets `work` write a contiguous tensor of `dtype`, and then copies that to `out`.
#[cold]
pub(super) fn through(
    queue: &Arc<Queue>,
    dtype: DType,
    out: &Tensor,
    work: &dyn Fn(&Tensor) -> Result<()>,
) -> Result<()> {
    // Now, since `work` may also write another output.
    crate::tensor::check_device(out.device(), &queue.stream)?;
    require!(
        !out.overlaps_itself(),
        Overlap,
        "elements of the output {out:?} overlap each other"
    );
    out.writes().check_loans()?;
    let scratch = queue.scratch(dtype, out.shape())?;
    work(&scratch)?;
    convert(queue, &scratch, out)
}

/// Gives `launch` a contiguous tensor to write: `out` itself, or one that is then copied to it.
#[inline]
pub(super) fn dense(
    queue: &Arc<Queue>,
    out: &Tensor,
    launch: impl Fn(&Tensor) -> Result<()>,
) -> Result<()> {
    if out.is_contiguous() {
        launch(out)
    } else {
        through(queue, out.dtype(), out, &launch)
    }
}

/// Like [`dense`], for an operator that CANN generates from its kernel. No copy follows such a kernel:
/// it ignores the output's strides, and does not protect what comes after it (opbase,
/// `indv_executor_tensor.cpp`).
#[inline]
pub(super) fn generated(
    queue: &Arc<Queue>,
    out: &Tensor,
    launch: &dyn Fn(&Tensor) -> Result<()>,
) -> Result<()> {
    if is_written_directly(out) {
        launch(out)
    } else {
        through(queue, out.dtype(), out, launch)
    }
}

/// Whether [`generated`] needs no temporary for `out`.
#[inline]
pub(super) fn is_written_directly(out: &Tensor) -> bool {
    // A recorded output may later be rebound to a place where something comes after it.
    let may_spill =
        Chip::of(out.device()).writes_whole_blocks && (out.shares_last_block() || is_recording());
    out.is_contiguous() && !may_spill
}

/// Gives `work` the tensor as three dimensions: those before `axis`, `axis`, and those after it.
#[cold]
pub(super) fn folded(x: &Tensor, axis: usize, work: &dyn Fn(&Tensor) -> Result<()>) -> Result<()> {
    let (before, rest) = x.shape().split_at(axis);
    work(&x.reshape([before.iter().product(), rest[0], rest[1..].iter().product()])?)
}
