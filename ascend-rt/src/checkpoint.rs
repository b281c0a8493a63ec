//! Checkpoints: events that show how much of a busy stream's work has finished.
//!
//! A checkpoint stays until its stream has passed it. Dropping it sooner would free no event id, and
//! would make its waiters wait for later work too. So when ids run short, we skip new checkpoints and
//! keep the old ones.

use std::collections::VecDeque;
use std::sync::Arc;

use ascend_sys::acl::ACL_ERROR_RT_NO_EVENT_RESOURCE;

use crate::Result;
use crate::event_pool::{EventHandle, Purpose};
use crate::sync::Mutex;
use crate::timeline::Timeline;

/// With this many checkpoints, a stream first drops the finished ones before it adds another.
const MAX_UNPOLLED: usize = 32;

/// An event that was recorded after `count` pieces of work.
#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub(crate) count: u64,
    pub(crate) event: EventHandle,
}

/// A stream's checkpoints, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Checkpoints(Mutex<VecDeque<Arc<Checkpoint>>>);

impl Checkpoints {
    /// The earliest checkpoint that covers `count`.
    pub(crate) fn after(&self, count: u64) -> Option<Arc<Checkpoint>> {
        let all = self.0.lock();
        all.get(all.partition_point(|one| one.count < count))
            .cloned()
    }

    pub(crate) fn forget_up_to(&self, count: u64) {
        let mut all = self.0.lock();
        while all.pop_front_if(|one| one.count <= count).is_some() {}
    }
}

impl Timeline {
    /// Queries, without waiting, which checkpoints the stream has passed, as far as `count`.
    pub(crate) fn poll_checkpoints(&self, count: u64) -> Result<()> {
        while self.passed() < count
            && let Some(oldest) = self.checkpoints.after(0)
            && oldest.event.is_complete()?
        {
            self.note_passed(oldest.count);
        }
        Ok(())
    }

    /// The earliest checkpoint that covers `count`, which is made now if there is none. Returns `None`
    /// if the device has no free event id.
    pub(crate) fn checkpoint(&self, count: u64) -> Result<Option<Arc<Checkpoint>>> {
        if let Some(found) = self.checkpoints.after(count) {
            return Ok(Some(found));
        }
        if self.checkpoints.0.lock().len() >= MAX_UNPOLLED {
            self.poll_checkpoints(count)?;
        }
        let (count, event) = match self.record(Purpose::Checkpoint) {
            Err(error) if error.code() == Some(ACL_ERROR_RT_NO_EVENT_RESOURCE) => return Ok(None),
            recorded => recorded?,
        };
        let made = Arc::new(Checkpoint { count, event });
        let mut all = self.checkpoints.0.lock();
        // Read under the lock, so that a concurrent `note_passed` is either seen here or removes the
        // new checkpoint.
        if self.passed() < count {
            let place = all.partition_point(|other| other.count <= count);
            all.insert(place, Arc::clone(&made));
        }
        Ok(Some(made))
    }

    /// Makes an optional checkpoint, if the device has event ids to spare. A stream with no checkpoint
    /// always gets one, so that its progress can be seen even if it is never idle.
    pub(crate) fn checkpoint_if_spare(&self, count: u64) -> Result<()> {
        if self.device.has_spare_event_ids() || self.checkpoints.after(0).is_none() {
            self.checkpoint(count)?;
        }
        Ok(())
    }
}
