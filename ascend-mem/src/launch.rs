//! Every use of memory goes through here: wait for conflicting uses, bring a `SyncedMemory` up to date,
//! run or queue the work, and record the use.

use std::ops::Range;
use std::sync::Arc;

use ascend_rt::internal::{
    Access, Claim, Tracker, is_capturing, on_host, on_stream, wait_for_conflicts,
};
use smallvec::SmallVec;

use crate::graph::capture;
use crate::observer::{announce, is_watched};
use crate::span::Span;
use crate::{Error, Selection, Stream};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Write,
    /// Every byte is written and none is read, so nothing needs fetching first.
    Overwrite,
}

/// A buffer, and how a [`launch`] uses it. It comes from `reads`, `writes` or `overwrites`.
#[derive(Clone, Copy)]
pub struct BufferUse<'a>(
    pub(crate) &'a Span,
    pub(crate) Use,
    pub(crate) Option<&'a dyn Selection>,
);

impl<'a> BufferUse<'a> {
    #[inline]
    pub(crate) fn new(span: &'a Span, kind: Use) -> Self {
        Self(span, kind, None)
    }

    /// The same use, of only some bytes. It is for `ascend-ops`, and may change.
    #[doc(hidden)]
    #[inline]
    pub fn of(self, selection: &'a dyn Selection) -> Self {
        Self(self.0, self.1, Some(selection))
    }

    /// From the first byte that is used to the last, counted from the buffer's start.
    pub(crate) fn bounds(&self) -> Range<usize> {
        self.2.map_or(0..self.0.len(), Selection::bounds)
    }

    /// Fails if a live host slice conflicts with this use. It is for `ascend-ops`, and may change.
    #[doc(hidden)]
    pub fn check_loans(&self) -> Result<(), Error> {
        (self.0.mirror.iter()).try_for_each(|mirror| mirror.lock().check_loans_of(self))
    }
}

// SAFETY: the span is borrowed, so its block stays.
unsafe impl Claim for BufferUse<'_> {
    #[inline]
    fn tracker(&self) -> &Tracker {
        &self.0.block.tracker
    }

    #[inline]
    fn access(&self) -> Access {
        match self.1 {
            Use::Read => Access::Read,
            Use::Write | Use::Overwrite => Access::Write,
        }
    }
}

impl std::fmt::Debug for BufferUse<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:?}({} bytes at {:p})",
            self.1,
            self.0.len(),
            self.0.pointer()
        )
    }
}

/// Queues your own C calls on a stream, ordered with the other uses of their buffers.
///
/// With the stream's device bound, it orders `stream` after the other uses of `operands`, brings
/// those that belong to a [`SyncedMemory`](crate::SyncedMemory) up to date, and calls `queue`. The
/// buffers may be dropped straight afterwards.
///
/// ```
/// use ascend_mem::{Device, DeviceBuffer, launch, rt::acl_call};
///
/// # fn main() -> ascend_mem::Result<()> {
/// # ascend_mem::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let bytes = DeviceBuffer::<u8>::zeroed(&stream, 4)?;
/// // SAFETY: the call writes these four bytes alone, on this stream.
/// unsafe {
///     launch(&stream, &[bytes.overwrites()], || {
///         acl_call!(stream.device(), aclrtMemsetAsync(bytes.as_raw(), 4, 7, 4, stream.as_raw()))
///     })?;
/// }
/// assert_eq!(bytes.to_vec()?, [7; 4]);
/// # Ok(())
/// # }
/// ```
///
/// # Safety
/// `queue` queues work on `stream` alone. Of this crate's memory, that work touches only `operands`,
/// each in the stated way. It touches no Rust memory. `queue` calls no method of these buffers, other
/// than those that give their address, length or device: the others would deadlock. In a
/// [capture](crate::Graph::capture), `queue` itself asks `stream` for its handle, and everything that
/// the work uses besides `operands` lives as long as the graph.
#[inline]
pub unsafe fn launch<R, E: From<Error>>(
    stream: &Stream,
    operands: &[BufferUse<'_>],
    queue: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let is_plain = |BufferUse(span, ..): &BufferUse<'_>| {
        span.mirror.is_none() && span.block.device == *stream.device()
    };
    if !is_watched() && operands.iter().all(is_plain) {
        return on_stream(stream, operands, queue);
    }
    announce(Some(stream), operands);
    operands
        .iter()
        .try_for_each(|operand| operand.0.check_reachable_from(stream))?;
    access(Some(stream), operands, queue)
}

/// Like [`launch`], for a `queue` that may wait for other threads. Meanwhile those threads can still
/// read the operands that `queue` only reads. This costs more than [`launch`], and allocates.
///
/// # Safety
/// As for [`launch`].
#[cold]
pub unsafe fn launch_unlocked<E: From<Error>>(
    stream: &Stream,
    operands: &[BufferUse<'_>],
    queue: impl FnOnce() -> Result<(), E>,
) -> Result<(), E> {
    if is_capturing() {
        return capture::launch(Some(stream), operands, queue);
    }
    let (read, written): (Vec<_>, Vec<_>) =
        operands.iter().copied().partition(|it| it.1 == Use::Read);
    (written.iter()).try_for_each(|it| it.0.check_reachable_from(stream))?;
    // SAFETY: it queues nothing. It brings the inputs up to date, so their mirrors need no lock below.
    unsafe { launch(stream, &read, || Ok::<_, Error>(()))? };
    announce(Some(stream), &written);
    mirrored(Some(stream), &written, || {
        ascend_rt::internal::on_stream_reserved(stream, operands, queue)
    })
}

/// Runs `work` as one use of `operands`. With a `stream`, `work` queues on it. Without one, `work` has
/// finished when it returns.
pub(crate) fn access<R, E: From<Error>>(
    stream: Option<&Stream>,
    operands: &[BufferUse<'_>],
    work: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    if is_capturing() {
        return capture::launch(stream, operands, work);
    }
    let tracked = || match stream {
        Some(stream) => on_stream(stream, operands, work),
        None => on_host(operands, work),
    };
    if operands.iter().any(|operand| operand.0.mirror.is_some()) {
        mirrored(stream, operands, tracked)
    } else {
        tracked()
    }
}

/// Holds each mirror's lock from bringing the device up to date until the write is recorded. Mirrors
/// are locked in order of address, and always before any tracker.
#[cold]
pub(crate) fn mirrored<R, E: From<Error>>(
    stream: Option<&Stream>,
    operands: &[BufferUse<'_>],
    work: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    // Wait before locking, so that this wait does not block other uses of these mirrors.
    wait_for_conflicts(stream, operands)?;
    let mut mirrors: SmallVec<[_; 6]> = operands
        .iter()
        .filter_map(|operand| operand.0.mirror.as_ref())
        .collect();
    mirrors.sort_unstable_by_key(|mirror| Arc::as_ptr(mirror));
    mirrors.dedup_by_key(|mirror| Arc::as_ptr(mirror));
    let mut states: SmallVec<[_; 6]> = mirrors.iter().map(|mirror| mirror.lock()).collect();
    let mirror_of = |operand: &BufferUse<'_>| {
        mirrors.iter().position(|mirror| {
            operand
                .0
                .mirror
                .as_ref()
                .is_some_and(|own| Arc::ptr_eq(own, mirror))
        })
    };

    for (index, operand) in operands
        .iter()
        .filter_map(|operand| Some((mirror_of(operand)?, operand)))
    {
        // The source of a copy between devices cannot be pushed on the target's stream.
        states[index].before_device_use(
            operand,
            stream.filter(|stream| *stream.device() == operand.0.block.device),
        )?;
    }
    let result = work();
    for (index, operand) in operands
        .iter()
        .filter(|operand| operand.1 != Use::Read)
        .filter_map(|operand| Some((mirror_of(operand)?, operand)))
    {
        states[index].after_device_write(operand, result.is_ok());
    }
    result
}
