//! Events.

use std::fmt;
use std::time::Duration;

use ascend_sys::acl::{ACL_ERROR_RT_NO_EVENT_RESOURCE, aclrtEvent};

use crate::event_pool::{EventHandle, Purpose};
use crate::timeline::Mark;
use crate::{Device, Error, Result, Stream, acl_call};

/// A point in a stream, from [`Stream::record_event`].
///
/// CANN reports a kernel's fault only to [`Stream::synchronize`], so a complete event means that the
/// work has finished, not that it succeeded. Reading a buffer does check for a fault.
pub struct Event {
    handle: EventHandle,
    /// `None` for an event that other code recorded.
    mark: Option<Mark>,
    timed: bool,
}

impl Event {
    /// Records an event. If no event id is free, CANN either waits or soon fails (runtime
    /// `event.cc:401`). After such a failure this function retries, for as long as one of our streams
    /// has work that may free an id.
    pub(crate) fn record(stream: &Stream, purpose: Purpose) -> Result<Self> {
        let mut were_idle = false;
        let (count, handle) = loop {
            match stream.timeline().record(purpose) {
                Err(error) if error.code() == Some(ACL_ERROR_RT_NO_EVENT_RESOURCE) => {
                    let timelines = stream.device().timelines();
                    let are_idle = (timelines.iter())
                        .try_fold(true, |all, one| Ok::<_, Error>(all && one.is_idle()?))?;
                    if were_idle && are_idle {
                        return Err(error);
                    }
                    were_idle = are_idle;
                    std::thread::sleep(Duration::from_millis(1));
                }
                recorded => break recorded?,
            }
        };
        Ok(Self {
            handle,
            mark: Some(Mark {
                timeline: stream.timeline().clone(),
                count,
            }),
            timed: purpose == Purpose::TimedEvent,
        })
    }

    /// Uses an event that other code made, and will record and destroy.
    ///
    /// # Safety
    /// `raw` is an event of `device`, and outlives the result.
    pub unsafe fn from_raw(device: &Device, raw: aclrtEvent) -> Self {
        Self {
            handle: EventHandle::borrowed(device, raw),
            mark: None,
            timed: true,
        }
    }

    /// The C handle, valid while this `Event` lives. It must not be recorded again or destroyed.
    pub fn as_raw(&self) -> aclrtEvent {
        self.handle.raw.0
    }

    /// The event's device.
    pub fn device(&self) -> &Device {
        &self.handle.device
    }

    fn learn(&self, complete: bool) -> bool {
        if let Some(mark) = self.mark.as_ref().filter(|_| complete) {
            mark.timeline.note_passed(mark.count);
        }
        complete
    }

    /// Whether the work before the event has finished. It does not wait.
    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.learn(self.handle.is_complete()?))
    }

    /// Waits until the work before the event has finished.
    pub fn synchronize(&self) -> Result<()> {
        self.learn(self.handle.wait(None)?);
        Ok(())
    }

    /// Like [`synchronize`](Self::synchronize), but returns false if `timeout` passes first. The
    /// timeout is rounded up to whole milliseconds.
    pub fn synchronize_timeout(&self, timeout: Duration) -> Result<bool> {
        Ok(self.learn(self.handle.wait(Some(timeout))?))
    }

    /// Waits for both events, and returns the device's time from `start` to this event, or zero if
    /// `start` is later. Both events must come from [`Stream::record_timed_event`] on one stream.
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        let on_two_streams = self
            .mark
            .as_ref()
            .zip(start.mark.as_ref())
            .is_some_and(|(end, start)| !end.is_on_same_stream(start));
        if !(self.timed && start.timed) || on_two_streams || self.device() != start.device() {
            return Err(Error::InvalidArgument(
                "both events must come from record_timed_event on one stream".into(),
            ));
        }
        start.synchronize()?;
        self.synchronize()?;
        let (_bound, mut milliseconds) = (self.device().bind()?, 0.0);
        // SAFETY: both events are alive, and the pointer is to a local.
        unsafe {
            acl_call!(
                self.device(),
                aclrtEventElapsedTime(&mut milliseconds, start.as_raw(), self.as_raw())
            )?
        };
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Event({:p} on device {})",
            self.as_raw(),
            self.device().ordinal()
        )
    }
}
