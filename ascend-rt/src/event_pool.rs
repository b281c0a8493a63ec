//! Events are reused, so that a program creates none after its first steps.
//!
//! They come from `aclrtCreateEventExWithFlag`, whose events may be recorded again while an earlier
//! record is still queued: a wait refers to the latest record at the time of the wait call.
//!
//! Such an event takes one of the device's ids at each record, and frees it once that record and the
//! waits for it are over (runtime `event.cc:539,219`). A 310P has only 1023 ids.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ascend_sys::acl::*;
use parking_lot::Mutex;

use crate::context::Raw;
use crate::{Device, Result, acl_call};

#[derive(Default)]
pub(crate) struct EventPool {
    /// The unused events: first those without timestamps, then those with.
    idle: Mutex<[Vec<Raw>; 2]>,
    /// How many events are in use as checkpoints.
    checkpoints: AtomicUsize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Checkpoint,
    Event,
    TimedEvent,
}

/// An event, which goes back to its device's pool unless other code owns it.
#[derive(Debug)]
pub(crate) struct EventHandle {
    pub(crate) raw: Raw,
    pub(crate) device: Device,
    /// `None` if other code owns it.
    purpose: Option<Purpose>,
}

impl Device {
    /// Whether an optional checkpoint may be made. Such checkpoints take at most half of the ids.
    pub(crate) fn has_spare_event_ids(&self) -> bool {
        self.0.events.checkpoints.load(Ordering::Relaxed) < self.family().event_ids() / 2
    }
}

impl EventPool {
    pub(crate) fn release(&self, device: &Device) -> Result<()> {
        let mut idle = self.idle.lock();
        for events in &mut *idle {
            while let Some(event) = events.last() {
                let _bound = device.bind()?;
                // SAFETY: nobody holds an idle event, and CANN allows destroying an event that is still
                // queued.
                unsafe { acl_call!(device, aclrtDestroyEvent(event.0))? };
                events.pop();
            }
        }
        Ok(())
    }
}

impl EventHandle {
    /// Takes an event from the pool, or creates one. The caller must have bound the device.
    pub(crate) fn take(device: &Device, purpose: Purpose) -> Result<Self> {
        let (pool, timed) = (&device.0.events, purpose == Purpose::TimedEvent);
        let idle = pool.idle.lock()[usize::from(timed)].pop();
        let create = || {
            let (mut event, flags) = (
                std::ptr::null_mut(),
                ACL_EVENT_SYNC | if timed { ACL_EVENT_TIME_LINE } else { 0 },
            );
            // SAFETY: the pointer is to a local.
            unsafe { acl_call!(device, aclrtCreateEventExWithFlag(&mut event, flags)) }
                .map(|()| Raw(event))
        };
        let raw = idle.map_or_else(create, Ok)?;
        if purpose == Purpose::Checkpoint {
            pool.checkpoints.fetch_add(1, Ordering::Relaxed);
        }
        Ok(Self {
            raw,
            device: device.clone(),
            purpose: Some(purpose),
        })
    }

    pub(crate) fn borrowed(device: &Device, raw: aclrtEvent) -> Self {
        Self {
            raw: Raw(raw),
            device: device.clone(),
            purpose: None,
        }
    }

    pub(crate) fn is_complete(&self) -> Result<bool> {
        let (_bound, mut status) = (self.device.bind()?, ACL_EVENT_RECORDED_STATUS_NOT_READY);
        // SAFETY: the event is alive, and the pointer is to a local.
        unsafe { acl_call!(self.device, aclrtQueryEventStatus(self.raw.0, &mut status))? };
        Ok(status == ACL_EVENT_RECORDED_STATUS_COMPLETE)
    }

    /// Waits for the event. Returns false on a timeout.
    pub(crate) fn wait(&self, timeout: Option<Duration>) -> Result<bool> {
        let _bound = self.device.bind()?;
        // SAFETY: the event is alive.
        wait_for(
            timeout,
            ACL_ERROR_RT_EVENT_SYNC_TIMEOUT,
            |milliseconds| unsafe {
                match milliseconds {
                    None => acl_call!(self.device, aclrtSynchronizeEvent(self.raw.0)),
                    Some(milliseconds) => acl_call!(
                        self.device,
                        aclrtSynchronizeEventWithTimeout(self.raw.0, milliseconds)
                    ),
                }
            },
        )
    }
}

impl Drop for EventHandle {
    fn drop(&mut self) {
        let (pool, Some(purpose)) = (&self.device.0.events, self.purpose) else {
            return;
        };
        pool.idle.lock()[usize::from(purpose == Purpose::TimedEvent)].push(self.raw);
        if purpose == Purpose::Checkpoint {
            pool.checkpoints.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// Waits with CANN's timeouts, which are whole milliseconds from 1 to `i32::MAX`. `expired` is CANN's
/// code for a timeout, on which this returns false.
pub(crate) fn wait_for(
    timeout: Option<Duration>,
    expired: i32,
    wait: impl Fn(Option<i32>) -> Result<()>,
) -> Result<bool> {
    let mut left = timeout.map(|timeout| timeout.as_nanos().div_ceil(1_000_000).max(1));
    while left != Some(0) {
        let slice = left.map(|left| i32::try_from(left).unwrap_or(i32::MAX));
        match wait(slice) {
            Err(error) if error.code() == Some(expired) && slice.is_some() => {
                left = left.zip(slice).map(|(left, slice)| left - slice as u128)
            }
            waited => return waited.map(|()| true),
        }
    }
    Ok(false)
}
