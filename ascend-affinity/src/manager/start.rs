//! Threads that start out bound.

use std::io;
use std::sync::mpsc;
use std::thread::{self, JoinHandle, Scope, ScopedJoinHandle};

use ascend_rt::Device;

use super::{AffinityManager, Cpus, member};
use crate::{Error, Result, UserId};

impl AffinityManager {
    /// Runs `work` on a new thread that is attached to a device and bound to all its CPUs.
    ///
    /// It returns once the thread is attached. What the container refuses goes to `tracing`.
    pub fn spawn<T: Send + 'static>(
        &self,
        device: UserId,
        work: impl FnOnce(Device) -> T + Send + 'static,
    ) -> Result<JoinHandle<T>> {
        self.start(device, |builder, enter| {
            builder.spawn(move || work(enter.run()))
        })
    }

    /// Like [`spawn`](Self::spawn), in a [`thread::scope`], so that `work` can borrow.
    pub fn spawn_scoped<'scope, T: Send + 'scope>(
        &self,
        scope: &'scope Scope<'scope, '_>,
        device: UserId,
        work: impl FnOnce(Device) -> T + Send + 'scope,
    ) -> Result<ScopedJoinHandle<'scope, T>> {
        self.start(device, |builder, enter| {
            builder.spawn_scoped(scope, move || work(enter.run()))
        })
    }

    /// A hook for tokio's `on_thread_start`, which assigns each thread a device and binds it.
    ///
    /// A hook cannot fail, so its errors go to `tracing`.
    ///
    /// ```
    /// # ascend_affinity::rt::allow_simulator_for_tests();
    /// let manager = ascend_affinity::AffinityManager::new()?;
    /// let runtime = tokio::runtime::Builder::new_multi_thread()
    ///     .on_thread_start(manager.start_hook())
    ///     .build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn start_hook(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let manager = self.clone();
        move || manager.enter(None)
    }

    /// A hook for rayon's `start_handler`. Thread `i` gets entry `i` of the list of devices, modulo its
    /// length, whatever the order in which the threads start.
    ///
    /// ```
    /// # ascend_affinity::rt::allow_simulator_for_tests();
    /// let manager = ascend_affinity::AffinityManager::new()?;
    /// let pool = rayon::ThreadPoolBuilder::new()
    ///     .start_handler(manager.indexed_start_hook())
    ///     .build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn indexed_start_hook(&self) -> impl Fn(usize) + Clone + Send + Sync + use<> {
        let manager = self.clone();
        move |index| manager.enter(Some(manager.0.list[index % manager.0.list.len()]))
    }

    fn enter(&self, device: Option<UserId>) {
        let moved = device.map_or(Ok(()), |device| self.move_self(device));
        match moved.and_then(|()| self.bind(Cpus::All)) {
            Ok(binding) => member::log(&binding),
            Err(error) => tracing::warn!("cannot bind a new thread: {error}"),
        }
    }

    fn start<H>(
        &self,
        id: UserId,
        spawn: impl FnOnce(thread::Builder, Entrance) -> io::Result<H>,
    ) -> Result<H> {
        // Opened here, so that a bad device is the caller's error.
        let device = self.device(id)?;
        let (entered, wait) = mpsc::channel();
        let builder = thread::Builder::new().name(format!("ascend-{id}"));
        let entrance = Entrance {
            manager: self.clone(),
            id,
            device,
            entered,
        };
        let handle = spawn(builder, entrance).map_err(Error::io("start a thread"))?;
        // Otherwise the new thread could undo an `attach_thread` that the caller makes next.
        let _ = wait.recv();
        Ok(handle)
    }
}

/// What a spawned thread does first.
struct Entrance {
    manager: AffinityManager,
    id: UserId,
    device: Device,
    /// Dropping it wakes the spawner.
    entered: mpsc::Sender<()>,
}

impl Entrance {
    fn run(self) -> Device {
        self.manager.enter(Some(self.id));
        drop(self.entered);
        self.device
    }
}
