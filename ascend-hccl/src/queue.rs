//! The one way in which a call is queued.

use std::sync::Arc;

use ascend_mem::internal::{add_participant, add_raw_step, launch_unlocked, wants_steps};
use ascend_mem::{BufferUse, Elements, launch};
use ascend_rt::internal::is_capturing;
use ascend_sys::acl::aclrtStream;
use ascend_sys::hccl::{HcclComm, HcclDataType};

use crate::chip::{Collective, raw_dtype};
use crate::communicator::{Shared, turn};
use crate::error::require;
use crate::{Communicator, Contiguous, Device, Error, Result, Stream};

/// HCCL's limit on a count (`CheckCount`, under `src/ops/op_common/`).
const MAX_COUNT: usize = 0x7_FFFF_FFFF;
/// From this many on, the streams that are idle are let go.
const MAX_IDLE_STREAMS: usize = 8;

/// What HCCL chooses its algorithm and its links by. The first call with each may wait for the peers
/// (`docs/zh/user_guide/fault_diagnosis/param_link_stage.md`).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Route(u64);

impl Route {
    /// `rank` is the root or the peer, if the call has one.
    #[inline]
    pub(crate) fn new(call: Collective, dtype: HcclDataType, len: usize, rank: u32) -> Self {
        let size_class = len.leading_zeros();
        let low = ((call as u32) << 16) | (dtype << 8) | size_class;
        Self((u64::from(rank) << 32) | u64::from(low))
    }
}

/// What every HCCL call takes besides its operands.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub(crate) device: &'a Device,
    pub(crate) comm: HcclComm,
    pub(crate) stream: aclrtStream,
    /// What was given to [`Communicator::queue_with`].
    pub(crate) numbers: &'a [u64],
}

type Call<'a> = dyn FnMut(Site<'_>) -> Result<()> + 'a;

/// A call that a graph keeps.
struct Kept<F>(F);

// SAFETY: a call holds only numbers and device addresses, by the contract of `Communicator::queue`.
unsafe impl<F> Send for Kept<F> {}
// SAFETY: as above.
unsafe impl<F> Sync for Kept<F> {}

impl Communicator {
    /// Checks an operand, and gives its elements and HCCL's number for their type.
    #[inline]
    pub(crate) fn operand<'a>(
        &self,
        operand: &'a dyn Contiguous,
    ) -> Result<(Elements<'a>, HcclDataType)> {
        let (elements, device) = (operand.elements()?, self.device());
        require!(
            elements.device() == device,
            InvalidArgument,
            "the operand {elements:?} is not on the device of {self:?}"
        );
        require!(
            elements.len() <= MAX_COUNT,
            InvalidArgument,
            "the operand {elements:?} has more than HCCL's {MAX_COUNT} elements"
        );
        let dtype = raw_dtype(device.family(), elements.dtype())?;
        Ok((elements, dtype))
    }

    /// Checks what does not depend on the operands.
    #[inline]
    pub(crate) fn check(&self, call: Collective, stream: &Stream) -> Result<()> {
        require!(
            stream.device() == self.device(),
            InvalidArgument,
            "{stream:?} is not on the device of {self:?}"
        );
        call.check(self.device().family(), self.size)
    }

    #[inline]
    pub(crate) fn check_rank(&self, role: &str, rank: u32) -> Result<()> {
        require!(
            rank < self.size,
            InvalidArgument,
            "the {role} {rank} is not one of the {} ranks",
            self.size
        );
        Ok(())
    }

    /// Makes `call` in the device's turn, ordered after the other uses of `operands`.
    ///
    /// # Safety
    /// As for [`launch`]. `operands` includes a write of the token. `call` holds only numbers and the
    /// operands' addresses, since a graph may make it again on any thread.
    #[inline]
    pub(crate) unsafe fn queue(
        &self,
        routes: &[Route],
        operands: &[BufferUse<'_>],
        stream: &Stream,
        call: impl FnMut(Site<'_>) -> Result<()> + 'static,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue_with(&[], routes, operands, stream, call) }
    }

    /// Like [`Self::queue`], and lends `numbers` to `call`.
    ///
    /// # Safety
    /// As for that function.
    #[inline]
    pub(crate) unsafe fn queue_with(
        &self,
        numbers: &[u64],
        routes: &[Route],
        operands: &[BufferUse<'_>],
        stream: &Stream,
        mut call: impl FnMut(Site<'_>) -> Result<()> + 'static,
    ) -> Result<()> {
        if is_capturing() {
            add_participant(self.shared.clone());
            if wants_steps() {
                // SAFETY: the caller's promise.
                return unsafe {
                    self.add_step(numbers, routes, operands, stream, Kept(Box::new(call)))
                };
            }
        }
        // SAFETY: the caller's promise.
        unsafe {
            self.shared
                .queue(numbers, routes, operands, stream, &mut call)
        }
    }

    /// # Safety
    /// As for [`Self::queue`].
    #[cold]
    unsafe fn add_step(
        &self,
        numbers: &[u64],
        routes: &[Route],
        operands: &[BufferUse<'_>],
        stream: &Stream,
        mut call: Kept<Box<Call<'static>>>,
    ) -> Result<()> {
        let (shared, numbers, routes) =
            (Arc::clone(&self.shared), numbers.to_vec(), routes.to_vec());
        Ok(add_raw_step(stream, operands, move |stream, operands| {
            let whole = &mut call;
            // SAFETY: the caller's promise, and the graph keeps the operands.
            let queued = unsafe { shared.queue(&numbers, &routes, operands, stream, &mut whole.0) };
            queued.map_err(|error| match error {
                Error::Runtime(error) => error,
                other => ascend_rt::Error::Backend(other.to_string()),
            })
        })?)
    }
}

impl Shared {
    /// # Safety
    /// As for [`Communicator::queue`].
    unsafe fn queue(
        &self,
        numbers: &[u64],
        routes: &[Route],
        operands: &[BufferUse<'_>],
        stream: &Stream,
        call: &mut Call<'_>,
    ) -> Result<()> {
        let (device, comm) = (&self.device, self.raw.0);
        let _turn = turn(device)?;
        self.keep(stream);
        let mut known = self.routes.lock();
        let site = Site {
            device,
            comm,
            stream: stream.as_raw(),
            numbers,
        };
        if routes.iter().all(|route| known.contains(route)) {
            // SAFETY: the caller's promise.
            return unsafe { launch(stream, operands, || call(site)) };
        }
        // A peer's thread may read our inputs before it makes the call that this one waits for.
        // SAFETY: the caller's promise.
        unsafe { launch_unlocked(stream, operands, || call(site))? };
        // A graph may have links of its own.
        known.extend(routes.iter().filter(|_| !is_capturing()));
        Ok(())
    }

    /// Keeps the stream for `wait` and `drop`.
    #[inline]
    pub(crate) fn keep(&self, stream: &Stream) {
        let mut work = self.work.lock();
        work.is_overdue = false;
        if work.streams.contains(stream) {
            return;
        }
        let is_crowded = work.streams.len() >= MAX_IDLE_STREAMS;
        let is_done = |other: &mut Stream| is_crowded && other.is_complete().unwrap_or(false);
        let done = Vec::from_iter(work.streams.extract_if(.., is_done));
        work.streams.push(stream.clone());
        // Dropping a stream may wait, so the lock goes first.
        drop(work);
        drop(done);
    }
}
