//! Counting a stream's work, so that an allocation can remember a use as two numbers.
//!
//! The count rises only after the work is queued. So whoever reads count `n` and then records an
//! event or synchronizes has covered all work up to `n`, with no lock held across the two.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ascend_sys::acl::*;
use parking_lot::{Mutex, RwLock};
use smallvec::SmallVec;

use crate::context::Raw;
use crate::device::defer;
use crate::event_pool::{EventHandle, wait_for};
use crate::{Device, Result, acl_call};

/// Past this many, a stream's oldest checkpoint goes; the next one covers its work too.
const MAX_CHECKPOINTS: usize = 32;

/// The part of a stream that outlives it, in the memory that it used.
#[derive(Debug)]
pub(crate) struct Timeline {
    pub(crate) device: Device,
    pub(crate) raw: Raw,
    is_ours: bool,
    /// Held for reading across each use of `raw` by someone who does not hold the `Stream`.
    is_open: RwLock<bool>,
    synchronizing: Mutex<()>,
    queued: AtomicU64,
    /// Work up to here is over, so its memory can be reused.
    passed: AtomicU64,
    /// Work up to here is known not to have faulted. Only a stream synchronize tells.
    verified: AtomicU64,
    /// Events recorded after so much work, oldest first.
    checkpoints: Mutex<VecDeque<(u64, Arc<EventHandle>)>>,
    /// What this stream has already been made to wait for.
    waited: Mutex<SmallVec<[Mark; 2]>>,
    /// Other streams' unverified work whose results went into this one's, from the given count on.
    sources: Mutex<Vec<(u64, Mark)>>,
}

/// A place in a stream's work.
#[derive(Debug, Clone)]
pub struct Mark {
    pub(crate) timeline: Arc<Timeline>,
    /// How much work comes before it.
    pub count: u64,
}

impl Timeline {
    pub(crate) fn new(device: &Device, raw: aclrtStream, is_ours: bool) -> Arc<Self> {
        let timeline = Arc::new(Self {
            device: device.clone(),
            raw: Raw(raw),
            is_ours,
            is_open: RwLock::new(true),
            synchronizing: Mutex::default(),
            queued: AtomicU64::new(0),
            passed: AtomicU64::new(0),
            verified: AtomicU64::new(0),
            checkpoints: Mutex::default(),
            waited: Mutex::default(),
            sources: Mutex::default(),
        });
        let mut all = device.0.timelines.lock();
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&timeline));
        timeline
    }

    /// Counts work that has just been queued.
    #[inline]
    pub(crate) fn count_work(&self) -> u64 {
        self.queued.fetch_add(1, Ordering::AcqRel) + 1
    }

    fn queued(&self) -> u64 {
        self.queued.load(Ordering::Acquire)
    }

    pub(crate) fn note_passed(&self, count: u64) {
        self.passed.fetch_max(count, Ordering::AcqRel);
        let mut checkpoints = self.checkpoints.lock();
        while checkpoints
            .pop_front_if(|(covered, _)| *covered <= count)
            .is_some()
        {}
    }

    pub(crate) fn forget_checkpoints(&self) {
        self.checkpoints.lock().clear();
    }

    pub(crate) fn is_open(&self) -> bool {
        *self.is_open.read_recursive()
    }

    /// Makes a call on the stream, or gives `None` if it is closed, and so has passed everything.
    fn if_open<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let is_open = self.is_open.read_recursive();
        is_open
            .then(|| self.device.bind().and_then(|_bound| call()))
            .transpose()
    }

    /// Gives false if the timeout came first.
    pub(crate) fn synchronize(&self, timeout: Option<Duration>) -> Result<bool> {
        let (count, device, begun) = (self.queued(), &self.device, Instant::now());
        // CANN reports a fault to one caller only, so another must not be told "success" before the
        // first has made the fault known.
        let turn = timeout.map_or_else(
            || Some(self.synchronizing.lock()),
            |timeout| self.synchronizing.try_lock_for(timeout),
        );
        let Some(_turn) = turn else {
            return Ok(self.verified.load(Ordering::Acquire) >= count);
        };
        let timeout = timeout.map(|timeout| timeout.saturating_sub(begun.elapsed()));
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
            .if_open(|| wait_for(timeout, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, wait))
            .inspect_err(|error| {
                if error.is_device_fault() {
                    device.0.fault.get_or_init(|| error.clone());
                }
            })?;
        if finished == Some(false) {
            return Ok(false);
        }
        self.note_passed(count);
        device.check_fault()?;
        self.verified.fetch_max(count, Ordering::AcqRel);
        Ok(true)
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

    /// Records an event after all that is queued, and gives the count that it covers.
    pub(crate) fn record(&self, timed: bool) -> Result<(u64, EventHandle)> {
        let (_bound, count) = (self.device.bind()?, self.queued());
        let event = EventHandle::take(&self.device, timed)?;
        // SAFETY: both are alive, and of the bound device. A closed stream leaves the event as it
        // was, which can only make someone wait for an older record of it.
        self.if_open(|| unsafe {
            acl_call!(self.device, aclrtRecordEvent(event.raw.0, self.raw.0))
        })?;
        Ok((count, event))
    }

    fn checkpoint_after(&self, count: u64) -> Option<(u64, Arc<EventHandle>)> {
        self.checkpoints
            .lock()
            .iter()
            .find(|(covered, _)| *covered >= count)
            .cloned()
    }

    /// The earliest checkpoint that covers `count`, which is made now if there is none.
    pub(crate) fn checkpoint(&self, count: u64) -> Result<(u64, Arc<EventHandle>)> {
        if let Some(found) = self.checkpoint_after(count) {
            return Ok(found);
        }
        let (covered, event) = self.record(false)?;
        let (made, mut checkpoints) = ((covered, Arc::new(event)), self.checkpoints.lock());
        if checkpoints.len() == MAX_CHECKPOINTS {
            checkpoints.pop_front();
        }
        let place = checkpoints.partition_point(|(other, _)| *other <= covered);
        checkpoints.insert(place, made.clone());
        Ok(made)
    }

    /// Makes this stream's next work wait for `mark`, which is of another stream of this device.
    /// The caller holds this stream.
    pub(crate) fn wait_on_device(&self, mark: &Mark) -> Result<()> {
        let is_same = |other: &Mark| other.is_on_same_stream(mark);
        if self
            .waited
            .lock()
            .iter()
            .any(|other| is_same(other) && other.count >= mark.count)
        {
            return Ok(());
        }
        let (count, event) = mark.timeline.checkpoint(mark.count)?;
        // The checkpoint's count, which is what is remembered below, and may be later than the mark's.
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
        Ok(())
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

    /// Waits for the stream and destroys it. One that resists stays open for a later try.
    pub(crate) fn close(self: &Arc<Self>) {
        const DURING: &str = "dropping a stream";
        // First on its own, since destroying would swallow a fault.
        let finished = self.synchronize(None).map(drop);
        let mut is_open = self.is_open.write();
        let closed = match self.is_ours {
            // SAFETY: the last `Stream` is gone, and the lock keeps everyone else out.
            true => self.device.bind().and_then(|_bound| unsafe {
                acl_call!(self.device, aclrtDestroyStream(self.raw.0))
            }),
            false => finished.clone(),
        };
        if closed.is_ok() {
            *is_open = false;
            self.note_passed(u64::MAX);
            self.waited.lock().clear();
            self.sources
                .lock()
                .retain(|(_, source)| !source.is_verified());
        } else {
            self.device.0.undead.lock().push(Arc::clone(self));
        }
        defer(&self.device, DURING, finished.and(closed));
    }
}

impl Mark {
    /// The stream's device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.timeline.device
    }

    /// Whether both are of one stream.
    #[inline]
    pub fn is_on_same_stream(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline)
    }

    /// Whether it is of `stream`.
    #[inline]
    pub fn is_on(&self, stream: &crate::Stream) -> bool {
        Arc::ptr_eq(&self.timeline, stream.timeline())
    }

    /// How far its stream is known to have come. It makes no call.
    #[inline]
    pub fn passed(&self) -> u64 {
        self.timeline.passed.load(Ordering::Acquire)
    }

    /// Whether the work before it is known to be over. It makes no call.
    #[inline]
    pub fn has_passed(&self) -> bool {
        self.passed() >= self.count
    }

    /// Asks the device, without waiting. With `follow`, a busy stream gets a checkpoint, so that a
    /// later poll can see it pass even if the stream is never idle.
    pub fn poll(&self, follow: bool) -> Result<bool> {
        let timeline = &self.timeline;
        while !self.has_passed() {
            match timeline
                .checkpoint_after(self.count)
                .and(timeline.checkpoint_after(0))
            {
                Some((count, oldest)) if oldest.is_complete()? => timeline.note_passed(count),
                Some(_) => return Ok(false),
                None if timeline.is_idle()? => break,
                None if follow => return timeline.checkpoint(self.count).map(|_| false),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Waits until the work before it is over.
    pub fn wait(&self) -> Result<()> {
        match (!self.has_passed()).then(|| self.timeline.checkpoint_after(self.count)) {
            None => Ok(()),
            Some(Some((count, event))) => {
                event.wait(None).map(|_| self.timeline.note_passed(count))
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

    /// Waits until the results of the work before it, and of all that went into them, can be trusted.
    pub fn verify(&self) -> Result<()> {
        for mark in std::iter::once(self).chain(&self.unverified_sources()) {
            if !mark.is_verified() {
                mark.timeline.synchronize(None)?;
            }
        }
        self.device().check_fault()
    }

    /// Collects a fault, if the stream has nothing later to wait for. False asks for another try.
    pub(crate) fn verify_if_last(&self) -> Result<bool> {
        let is_last = self.passed() >= self.timeline.queued();
        let settled = !is_last || self.timeline.synchronize(Some(Duration::ZERO))?;
        self.device().check_fault().map(|()| settled)
    }
}
