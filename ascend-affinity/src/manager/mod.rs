//! Which device each thread uses.

mod builder;
mod guard;
mod life;
mod member;
mod registry;
mod start;
mod thread;
#[cfg(feature = "mem")]
mod touch;

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use ascend_rt::Device;
use parking_lot::Mutex;

pub use builder::{ManagerBuilder, Policy};
pub use guard::DeviceGuard;
pub use member::Cpus;
pub use thread::AsThread;
#[cfg(feature = "mem")]
pub use touch::Touch;

use crate::{Error, Host, Placement, Result, UserId, Warning};
use registry::Registry;

/// Gives each thread a device, and binds threads to their device's CPUs.
///
/// A thread gets a device at the first lookup, and keeps it until it is attached to another device.
/// Getting a device does not change the thread's CPUs. Only [`bind`](Self::bind),
/// [`spawn`](Self::spawn) and the start hooks do, and from then on the thread's CPUs follow its device.
///
/// Clones are the same manager.
#[derive(Clone)]
#[doc(alias("CudaAffinityManager", "BasicAffinityManager"))]
pub struct AffinityManager(Arc<Shared>);

struct Shared {
    /// Changes whenever one thread moves another. No two managers ever have the same value.
    epoch: AtomicU64,
    /// Tells managers apart.
    id: u64,
    host: Host,
    warnings: Vec<Warning>,
    /// By user id.
    placements: Vec<Placement>,
    /// The devices that threads are assigned.
    list: Vec<UserId>,
    registry: Mutex<Registry>,
}

impl AffinityManager {
    /// The process's manager, which assigns all visible devices round-robin.
    #[doc(alias = "getAffinityManager")]
    #[inline]
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceLock<AffinityManager> = OnceLock::new();
        if let Some(manager) = GLOBAL.get() {
            return Ok(manager);
        }
        let manager = Self::new()?;
        Ok(GLOBAL.get_or_init(|| manager))
    }

    /// A separate manager, which assigns all visible devices round-robin.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// A manager with another policy, list of devices or host.
    pub fn builder() -> ManagerBuilder {
        ManagerBuilder::default()
    }

    /// The number of visible devices, which is at least one.
    #[doc(alias = "getNumberOfDevices")]
    pub fn device_count(&self) -> usize {
        self.0.placements.len()
    }

    /// The visible devices.
    pub fn device_ids(&self) -> impl ExactSizeIterator<Item = UserId> + use<> {
        (0..self.device_count() as u32).map(UserId)
    }

    /// A visible device, which is opened on first use.
    #[inline]
    pub fn device(&self, device: UserId) -> Result<Device> {
        self.index(device)?;
        Ok(Device::new(device.0)?)
    }

    /// The calling thread's device. Assigns a device if the thread has none.
    ///
    /// The first call, and the first after the thread was moved, makes that device current in CANN, and
    /// moves a bound thread to its CPUs. All other calls take no lock and make no C call.
    #[doc(alias = "getDeviceForCurrentThread")]
    #[inline]
    pub fn current(&self) -> Result<UserId> {
        member::cached(&self.0).map_or_else(|| self.follow(), Ok)
    }

    /// Like [`current`](Self::current), as a handle to allocate and launch on.
    #[inline]
    pub fn current_device(&self) -> Result<Device> {
        self.device(self.current()?)
    }

    /// Any thread's device. Assigns a device if the thread has none.
    ///
    /// The manager forgets the thread when it ends, under the same conditions as for
    /// [`attach_thread`](Self::attach_thread).
    #[doc(alias = "getDeviceForThread")]
    pub fn device_of(&self, thread: impl AsThread) -> Result<UserId> {
        let Some(other) = thread::other(&thread) else {
            return self.current();
        };
        let mut registry = self.enrolled();
        let device = registry.assign(other, &self.0.list).device();
        registry.watch(other, thread.life());
        Ok(device)
    }

    /// Moves the calling thread to a device, at once.
    #[doc(alias("attachThreadToDevice", "unsafeSetDevice"))]
    pub fn attach(&self, device: UserId) -> Result<()> {
        self.device(device)?.make_current()?;
        self.move_self(device)
    }

    /// Moves any thread to a device. A running thread moves at its next lookup.
    ///
    /// The manager forgets the thread when it ends, in two cases: you named the thread by its
    /// `JoinHandle`, or the thread itself has ever asked or told this manager about a thread. Rust has
    /// no other way to see a thread end. In any other case the entry stays until
    /// [`detach`](Self::detach).
    #[doc(alias = "attachThreadToDevice")]
    pub fn attach_thread(&self, thread: impl AsThread, device: UserId) -> Result<()> {
        let Some(other) = thread::other(&thread) else {
            return self.attach(device);
        };
        self.index(device)?;
        let mut registry = self.enrolled();
        registry.attach(other, device);
        registry.watch(other, thread.life());
        drop(registry);
        member::announce(&self.0);
        Ok(())
    }

    /// Forgets a thread, and gives the device that it had. The thread's next lookup assigns it a device
    /// again.
    pub fn detach(&self, thread: impl AsThread) -> Option<UserId> {
        let device = self
            .enrolled()
            .remove(thread.thread_id(), &self.0.placements)?;
        member::announce(&self.0);
        Some(device)
    }

    /// How many threads each device has, by user id.
    pub fn thread_counts(&self) -> Vec<usize> {
        self.enrolled().loads().to_vec()
    }

    /// A visible device's ids, node and CPUs.
    pub fn placement(&self, device: UserId) -> Result<&Placement> {
        Ok(&self.0.placements[self.index(device)?])
    }

    /// The host that the manager plans for.
    pub fn host(&self) -> &Host {
        &self.0.host
    }

    /// The warnings about discovery, the visible list and the plan. Each was also logged with
    /// `tracing`.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    #[inline]
    fn index(&self, device: UserId) -> Result<usize> {
        let (index, count) = (device.0 as usize, self.device_count());
        if index < count {
            Ok(index)
        } else {
            Err(Error::BadDevice { device, count })
        }
    }
}

impl fmt::Debug for AffinityManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut manager = f.debug_struct("AffinityManager");
        manager
            .field("assigns", &self.0.list)
            .field("thread_counts", &self.thread_counts())
            .finish_non_exhaustive()
    }
}
