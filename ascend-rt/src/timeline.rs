//! Counting a stream's work, so that an allocation can remember a use as two numbers.
//!
//! The count rises only after the work is queued. So whoever reads count `n` and then records an
//! event or synchronizes has covered all work up to `n`, with no lock held across the two.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use ascend_sys::acl::*;
use smallvec::SmallVec;

use crate::checkpoint::Checkpoints;
use crate::context::Raw;
use crate::device::defer;
use crate::event_pool::{EventHandle, Purpose, wait_for};
use crate::fork::check_not_forked;
use crate::sync::{AtomicU64, Mutex, RwLock};
use crate::{Device, Result, acl_call};

/// CANN's shortest timeout.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);

/// A stream's counters. Allocations that the stream used keep them, also after the stream is dropped.
#[derive(Debug)]
pub(crate) struct Timeline {
    pub(crate) device: Device,
    pub(crate) raw: Raw,
    /// This stream's key among the device's open streams.
    id: u64,
    is_ours: bool,
    /// Code that uses `raw` without holding the `Stream` holds this lock for reading meanwhile.
    is_open: RwLock<bool>,
    synchronizing: Mutex<()>,
    queued: AtomicU64,
    /// The work up to this count has finished, so its memory can be reused.
    passed: AtomicU64,
    /// The work up to this count has been checked for faults, and any fault is stored in the `Device`.
    /// Only a stream synchronize can check that.
    verified: AtomicU64,
    pub(crate) checkpoints: Checkpoints,
    /// What this stream has already been made to wait for.
    waited: Mutex<SmallVec<[Mark; 2]>>,
    /// Work on other streams that is not yet checked for faults, and whose results this stream has
    /// read. Each comes with this stream's count at the first such read.
    sources: Mutex<Vec<(u64, Mark)>>,
}

/// A position in a stream's queue.
#[derive(Debug, Clone)]
pub struct Mark {
    pub(crate) timeline: Arc<Timeline>,
    /// The number of pieces of work before this position.
    pub count: u64,
}

impl Timeline {
    pub(crate) fn new(device: &Device, raw: aclrtStream, is_ours: bool) -> Arc<Self> {
        let mut open = device.0.timelines.lock();
        let id = open.last_key_value().map_or(0, |(last, _)| last + 1);
        let timeline = Arc::new(Self {
            device: device.clone(),
            raw: Raw(raw),
            id,
            is_ours,
            is_open: RwLock::new(true),
            synchronizing: Mutex::default(),
            queued: AtomicU64::new(0),
            passed: AtomicU64::new(0),
            verified: AtomicU64::new(0),
            checkpoints: Checkpoints::default(),
            waited: Mutex::default(),
            sources: Mutex::default(),
        });
        open.insert(id, Arc::clone(&timeline));
        timeline
    }

    /// Counts work that has just been queued.
    #[inline]
    pub(crate) fn count_work(&self) -> u64 {
        self.queued.fetch_add(1, Ordering::AcqRel) + 1
    }

    pub(crate) fn queued(&self) -> u64 {
        self.queued.load(Ordering::Acquire)
    }

    #[inline]
    pub(crate) fn passed(&self) -> u64 {
        self.passed.load(Ordering::Acquire)
    }

    pub(crate) fn note_passed(&self, count: u64) {
        self.passed.fetch_max(count, Ordering::AcqRel);
        self.checkpoints.forget_up_to(count);
    }

    fn note_verified(&self, count: u64) {
        self.verified.fetch_max(count, Ordering::AcqRel);
    }

    /// Makes a call on the stream. Returns `None` if the stream is closed, which means that all its
    /// work has finished.
    fn if_open<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let is_open = self.is_open.read_recursive();
        is_open
            .then(|| self.device.bind().and_then(|_bound| call()))
            .transpose()
    }

    /// Waits for the stream, and returns false on a timeout. After any fault on the device, returns the
    /// device's first fault.
    pub(crate) fn synchronize(&self, timeout: Option<Duration>) -> Result<bool> {
        check_not_forked()?;
        match self.finish(timeout) {
            Ok(false) => Ok(false),
            finished => self.device.check_fault().and(finished),
        }
    }

    /// Waits for the stream, and passes a fault that CANN reports on to the device.
    fn finish(&self, timeout: Option<Duration>) -> Result<bool> {
        let (count, device, begun) = (self.queued(), &self.device, Instant::now());
        let left = || timeout.map(|timeout| timeout.saturating_sub(begun.elapsed()));
        // CANN reports a fault to one caller only. So callers take turns: a second caller must not see
        // success before the first has stored the fault.
        let _turn = loop {
            let Some(left) = left() else {
                break self.synchronizing.lock();
            };
            match self.synchronizing.try_lock_for(left.max(SHORTEST_WAIT)) {
                Some(turn) => break turn,
                // The other caller is about to return.
                None if self.is_idle()? => {}
                None => return Ok(false),
            }
        };
        // SAFETY: `if_open` keeps the stream alive and binds its context.
        let wait = |milliseconds| unsafe {
            match milliseconds {
                None => acl_call!(device, aclrtSynchronizeStream(self.raw.0)),
                Some(milliseconds) => acl_call!(
                    device,
                    aclrtSynchronizeStreamWithTimeout(self.raw.0, milliseconds)
                ),
            }
        };
        let finished = self
            .if_open(|| wait_for(left(), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, wait))
            .map(|finished| finished.unwrap_or(true));
        match &finished {
            Ok(true) => self.note_passed(count),
            Err(error) if error.is_device_fault() => device.note_fault(error),
            Ok(false) | Err(_) => return finished,
        }
        self.note_verified(count);
        finished
    }

    pub(crate) fn is_idle(&self) -> Result<bool> {
        let (count, mut status) = (self.queued(), ACL_STREAM_STATUS_COMPLETE);
        // SAFETY: `if_open` keeps the stream alive, and the pointer is to a local.
        self.if_open(|| unsafe {
            acl_call!(self.device, aclrtStreamQuery(self.raw.0, &mut status))
        })?;
        if status == ACL_STREAM_STATUS_COMPLETE {
            self.note_passed(count);
        }
        Ok(status == ACL_STREAM_STATUS_COMPLETE)
    }

    /// Records an event after all that is queued, and returns the count that the event covers.
    pub(crate) fn record(&self, purpose: Purpose) -> Result<(u64, EventHandle)> {
        let (_bound, count) = (self.device.bind()?, self.queued());
        let event = EventHandle::take(&self.device, purpose)?;
        // SAFETY: both are alive, and of the bound device. A closed stream leaves the event as it
        // was, but has passed every count, so nobody waits for the event.
        self.if_open(|| unsafe {
            acl_call!(self.device, aclrtRecordEvent(event.raw.0, self.raw.0))
        })?;
        Ok((count, event))
    }

    /// Makes this stream's next work wait for `mark`, which is on another stream of this device.
    /// Returns false if the device has no free event id. The caller must keep this stream alive.
    pub(crate) fn wait_on_device(&self, mark: &Mark) -> Result<bool> {
        let is_same = |other: &Mark| other.is_on_same_stream(mark);
        let covers = |other: &Mark| is_same(other) && other.count >= mark.count;
        if mark.has_passed() || self.waited.lock().iter().any(covers) {
            return Ok(true);
        }
        let Some(checkpoint) = mark.timeline.checkpoint(mark.count)? else {
            return Ok(false);
        };
        // The checkpoint may be later than the mark. `waited` remembers the checkpoint's count.
        let (count, event) = (checkpoint.count, &checkpoint.event);
        if mark.passed() < count {
            let _bound = self.device.bind()?;
            // SAFETY: both are alive, and of the bound device.
            unsafe { acl_call!(self.device, aclrtStreamWaitEvent(self.raw.0, event.raw.0))? };
        }
        let mut waited = self.waited.lock();
        waited.retain(|other| !is_same(other) && !other.has_passed());
        waited.push(Mark {
            count,
            ..mark.clone()
        });
        Ok(true)
    }

    /// Notes that this stream's next work uses what `writer` wrote, and so depends on its success.
    /// CANN would report a fault there only to that stream.
    pub(crate) fn depend_on(&self, writer: &Mark) {
        let mut new = writer.unverified_sources();
        new.extend((!writer.is_verified()).then(|| writer.clone()));
        let mut sources = self.sources.lock();
        sources.retain(|(_, source)| !source.is_verified());
        for mark in new
            .into_iter()
            .filter(|mark| !std::ptr::eq(&*mark.timeline, self))
        {
            match sources
                .iter_mut()
                .find(|(_, source)| source.is_on_same_stream(&mark))
            {
                Some((_, source)) => source.count = source.count.max(mark.count),
                None => sources.push((self.queued() + 1, mark)),
            }
        }
    }

    /// Waits for the stream and destroys it. If either step fails, keeps the stream and retries later.
    pub(crate) fn close(self: &Arc<Self>) {
        if check_not_forked().is_err() {
            return;
        }
        let finished = self.finish(None).map(drop);
        let mut is_open = self.is_open.write();
        let closed = match &finished {
            // Destroying the stream would lose a fault that has not been reported yet.
            Err(error) if !error.is_device_fault() => finished.clone(),
            _ if !self.is_ours => finished.clone(),
            // SAFETY: the last `Stream` is gone, and the lock keeps everyone else out.
            _ => self.device.bind().and_then(|_bound| unsafe {
                acl_call!(self.device, aclrtDestroyStream(self.raw.0))
            }),
        };
        if closed.is_ok() {
            *is_open = false;
            self.note_passed(u64::MAX);
            self.waited.lock().clear();
            self.sources
                .lock()
                .retain(|(_, source)| !source.is_verified());
            self.device.0.timelines.lock().remove(&self.id);
        } else {
            self.device
                .0
                .undestroyed_streams
                .lock()
                .push(Arc::clone(self));
        }
        defer(&self.device, "dropping a stream", finished.and(closed));
    }
}

impl Mark {
    /// The stream's device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.timeline.device
    }

    /// The stream's handle. Use it only for comparison, since the stream may have been destroyed.
    #[inline]
    pub fn raw_stream(&self) -> aclrtStream {
        self.timeline.raw.0
    }

    /// Whether both marks are on the same stream.
    #[inline]
    pub fn is_on_same_stream(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline)
    }

    /// Whether this mark is on `stream`.
    #[inline]
    pub fn is_on(&self, stream: &crate::Stream) -> bool {
        Arc::ptr_eq(&self.timeline, stream.timeline())
    }

    /// The count up to which the stream's work is known to have finished. Makes no C call.
    #[inline]
    pub fn passed(&self) -> u64 {
        self.timeline.passed()
    }

    /// Whether the work before this mark is known to have finished. Makes no C call.
    #[inline]
    pub fn has_passed(&self) -> bool {
        self.passed() >= self.count
    }

    /// Asks the device whether the work before this mark has finished, without waiting. With `follow`,
    /// adds a checkpoint to a busy stream, so that a later poll can succeed even if the stream is never
    /// idle.
    pub fn poll(&self, follow: bool) -> Result<bool> {
        let timeline = &self.timeline;
        timeline.poll_checkpoints(self.count)?;
        let is_unknown = !self.has_passed() && timeline.checkpoints.after(self.count).is_none();
        if is_unknown && !timeline.is_idle()? && follow {
            timeline.checkpoint_if_spare(self.count)?;
        }
        Ok(self.has_passed())
    }

    /// Waits until the work before this mark has finished.
    pub fn wait(&self) -> Result<()> {
        match (!self.has_passed()).then(|| self.timeline.checkpoints.after(self.count)) {
            None => Ok(()),
            Some(Some(checkpoint)) => {
                checkpoint.event.wait(None)?;
                self.timeline.note_passed(checkpoint.count);
                Ok(())
            }
            Some(None) => self.timeline.synchronize(None).map(drop),
        }
    }

    fn is_verified(&self) -> bool {
        self.timeline.verified.load(Ordering::Acquire) >= self.count
    }

    fn unverified_sources(&self) -> Vec<Self> {
        let sources = self.timeline.sources.lock();
        let relevant = sources
            .iter()
            .filter(|(from, source)| *from <= self.count && !source.is_verified());
        relevant.map(|(_, source)| source.clone()).collect()
    }

    /// Waits for the work before this mark, and for all work whose results it read. Returns any fault.
    pub fn verify(&self) -> Result<()> {
        for mark in std::iter::once(self).chain(&self.unverified_sources()) {
            if !mark.is_verified() {
                mark.timeline.synchronize(None)?;
            }
        }
        self.device().check_fault()
    }

    /// Checks the finished work before this mark for a fault. Skips the synchronize if the stream has
    /// later work, since it would wait for that work too.
    pub(crate) fn verify_if_last(&self) -> Result<()> {
        if self.passed() >= self.timeline.queued() {
            // This times out if the stream has work that we do not count, such as a wait for an event.
            self.timeline.synchronize(Some(Duration::ZERO))?;
        }
        self.device().check_fault()
    }
}
