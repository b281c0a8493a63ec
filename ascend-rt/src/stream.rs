//! Streams.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ascend_sys::acl::aclrtStream;

use crate::capture::{check_not_capturing, handle_of};
use crate::event_pool::Purpose;
use crate::fork::check_not_forked;
use crate::timeline::{Mark, Timeline};
use crate::{Completion, Device, Error, Event, Result, acl_call};

/// A queue of work on one device, which runs in order.
///
/// Clones share the queue. Buffers and tensors order their own uses across streams, so events are
/// rarely needed. Dropping the last clone waits for the queued work.
#[derive(Clone)]
pub struct Stream(pub(crate) Arc<Owner>);

pub(crate) struct Owner(Arc<Timeline>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Stream {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let (_bound, mut raw) = (device.bind()?, std::ptr::null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { acl_call!(device, aclrtCreateStream(&mut raw))? };
        Ok(Self(Arc::new(Owner(Timeline::new(device, raw, true)))))
    }

    /// Uses a stream that other code made and will destroy.
    ///
    /// # Safety
    /// `raw` is a stream of the device's default context. It stays alive until the last clone of the
    /// result is dropped, and for ever if a synchronize of it has failed.
    pub unsafe fn from_raw(device: &Device, raw: aclrtStream) -> Self {
        Self(Arc::new(Owner(Timeline::new(device, raw, false))))
    }

    /// The C handle, valid while a clone of this stream lives. Queue work on our buffers through
    /// `ascend_mem::launch`, which orders it with their other uses.
    ///
    /// A thread that captures this stream in an `ascend_mem::Graph` gets another handle meanwhile.
    #[inline]
    pub fn as_raw(&self) -> aclrtStream {
        handle_of(self.timeline())
    }

    /// A number that no other live stream has. It is for this project's crates, and may change.
    #[doc(hidden)]
    #[inline]
    pub fn id(&self) -> usize {
        self.timeline().raw.0.addr()
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.0.0
    }

    /// The stream's device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.timeline().device
    }

    /// Waits for all queued work, and reports a fault in it, or a failure in an earlier `Drop`.
    pub fn synchronize(&self) -> Result<()> {
        check_not_capturing("`Stream::synchronize`")?;
        self.timeline().synchronize(None)?;
        self.device().take_deferred()
    }

    /// Like [`synchronize`](Self::synchronize), but returns false if `timeout` passes first. The
    /// timeout is rounded up to whole milliseconds.
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<bool> {
        check_not_capturing("`Stream::synchronize_timeout`")?;
        let finished = self.timeline().synchronize(Some(timeout))?;
        self.device().take_deferred().map(|()| finished)
    }

    /// Whether all queued work has finished. It does not wait, and CANN reports no fault here.
    pub fn is_complete(&self) -> Result<bool> {
        check_not_capturing("`Stream::is_complete`")?;
        self.timeline().is_idle()
    }

    /// A future that is ready once the work queued so far has finished. It works with any async
    /// executor.
    pub fn completion(&self) -> Result<Completion> {
        check_not_capturing("`Stream::completion`")?;
        self.mark_tail().map(Completion::new)
    }

    /// Lets other streams wait for just the work queued so far.
    ///
    /// Without a checkpoint, a stream that needs this work's results also waits for all work that is
    /// queued here later. So a producer that runs ahead of its consumer should call this after each
    /// batch.
    pub fn checkpoint(&self) -> Result<()> {
        check_not_capturing("`Stream::checkpoint`")?;
        self.mark_tail().map(drop)
    }

    fn mark_tail(&self) -> Result<Mark> {
        check_not_forked()?;
        if !self.device().has_spare_event_ids() {
            self.device().poll_checkpoints()?;
        }
        // Count the mark as a piece of work, so that it also covers what raw calls have queued.
        let mark = Mark {
            timeline: Arc::clone(self.timeline()),
            count: self.timeline().count_work(),
        };
        self.timeline().checkpoint_if_spare(mark.count)?;
        Ok(mark)
    }

    /// Records an event after the work queued so far.
    ///
    /// If queued work holds all of the device's event ids, it waits until one is free.
    pub fn record_event(&self) -> Result<Event> {
        check_not_capturing("`Stream::record_event`")?;
        Event::record(self, Purpose::Event)
    }

    /// Records an event that can also give [`Event::elapsed_since`].
    pub fn record_timed_event(&self) -> Result<Event> {
        check_not_capturing("`Stream::record_timed_event`")?;
        Event::record(self, Purpose::TimedEvent)
    }

    /// Makes later work here wait for `event`. For another device's event the host waits instead,
    /// since CANN refuses it on a stream.
    pub fn wait_event(&self, event: &Event) -> Result<(), Error> {
        check_not_capturing("`Stream::wait_event`")?;
        if event.device() != self.device() {
            return event.synchronize();
        }
        let _bound = self.device().bind()?;
        // SAFETY: both are alive, and of the bound device.
        unsafe {
            acl_call!(
                self.device(),
                aclrtStreamWaitEvent(self.as_raw(), event.as_raw())
            )
        }
    }
}

/// Like [`Stream::synchronize`], for this project's own waits. It does not take a deferred error, which
/// is kept for the user's next synchronize.
pub fn wait_for_work(stream: &Stream) -> Result<()> {
    stream.timeline().synchronize(None).map(drop)
}

impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Stream({:p} on device {})",
            self.as_raw(),
            self.device().ordinal()
        )
    }
}
