//! Using another device for a while.

use std::marker::PhantomData;
use std::thread::{self, ThreadId};

use super::AffinityManager;
use crate::{Result, UserId};

/// Keeps the calling thread on a device. Dropping the guard, also in a panic, restores the thread's
/// previous device, or its lack of one.
///
/// The guard cannot be sent to another thread:
///
/// ```compile_fail,E0277
/// # use ascend_affinity::*;
/// let guard = AffinityManager::global()?.scoped(UserId(0))?;
/// std::thread::spawn(move || drop(guard));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[must_use = "dropping it moves the thread back at once"]
pub struct DeviceGuard<'a> {
    manager: &'a AffinityManager,
    thread: ThreadId,
    previous: Option<UserId>,
    not_send: PhantomData<*const ()>,
}

impl AffinityManager {
    /// Moves the calling thread to a device until the guard is dropped.
    pub fn scoped(&self, device: UserId) -> Result<DeviceGuard<'_>> {
        let thread = thread::current().id();
        let previous = self.0.registry.lock().device_of(thread);
        self.attach(device)?;
        Ok(DeviceGuard {
            manager: self,
            thread,
            previous,
            not_send: PhantomData,
        })
    }
}

impl Drop for DeviceGuard<'_> {
    fn drop(&mut self) {
        let Some(previous) = self.previous else {
            self.manager.detach(self.thread);
            return;
        };
        // The entry changes first, so that after a failure the next lookup tries again.
        if let Err(error) = self.manager.move_self(previous) {
            tracing::warn!("cannot move the thread back to device {previous}: {error}");
        }
    }
}
