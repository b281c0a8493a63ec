//! The one way in which a call is queued.

use std::collections::BTreeSet;

use ascend_mem::internal::launch_unlocked;
use ascend_mem::{BufferUse, Elements, launch};
use ascend_sys::hccl::HcclDataType;

use crate::chip::{Collective, raw_dtype};
use crate::communicator::turn;
use crate::error::require;
use crate::{Communicator, Contiguous, Result, Stream};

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

#[derive(Default)]
pub(crate) struct Calls {
    routes: BTreeSet<Route>,
    /// For the arrays of an all-to-all, which then needs no allocation.
    numbers: Vec<u64>,
}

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

    /// Makes `call` in the device's turn, ordered after the other uses of `operands`. It lends `call`
    /// a vector, whose contents mean nothing.
    ///
    /// # Safety
    /// As for [`launch`]. `operands` includes a write of the token.
    pub(crate) unsafe fn queue(
        &self,
        routes: &[Route],
        operands: &[BufferUse<'_>],
        stream: &Stream,
        call: &mut dyn FnMut(&mut Vec<u64>) -> Result<()>,
    ) -> Result<()> {
        let _turn = turn(self.device())?;
        self.keep(stream);
        let calls = &mut *self.calls.lock();
        let call = || call(&mut calls.numbers);
        if routes.iter().all(|route| calls.routes.contains(route)) {
            // SAFETY: the caller's promise.
            return unsafe { launch(stream, operands, call) };
        }
        // A peer's thread may read our inputs before it makes the call that this one waits for.
        // SAFETY: the caller's promise.
        unsafe { launch_unlocked(stream, operands, call)? };
        calls.routes.extend(routes);
        Ok(())
    }

    /// Keeps the stream for `wait` and `drop`.
    #[inline]
    fn keep(&self, stream: &Stream) {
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
