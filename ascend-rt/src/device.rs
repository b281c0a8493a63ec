//! Devices. A device stays open from its first use to the end of the process.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use ascend_sys::acl::{
    ACL_ERROR_RT_FEATURE_NOT_SUPPORT, ACL_ERROR_RT_NO_DEVICE, ACL_ERROR_RT_SOC_VERSION,
    ACL_HBM_MEM, aclrtContext,
};
use parking_lot::Mutex;

use crate::capture::check_not_capturing;
use crate::context::{self, Raw};
use crate::event_pool::EventPool;
use crate::fork::{check_not_forked, watch_for_forks};
use crate::stream::Owner;
use crate::timeline::Timeline;
use crate::{Backend, ChipFamily, Error, Result, Stream, acl_call};

/// CANN's own limit.
pub const MAX_DEVICES: usize = 64;

static DEVICES: [OnceLock<Shared>; MAX_DEVICES] = [const { OnceLock::new() }; MAX_DEVICES];
pub(crate) static OPENING: Mutex<()> = Mutex::new(());

/// One NPU. Cloning it is free.
///
/// It uses the device's default context, as torch_npu does, so raw handles can pass between them.
#[derive(Clone)]
pub struct Device(pub(crate) &'static Shared);

pub(crate) struct Shared {
    ordinal: u32,
    backend: &'static Backend,
    context: Raw,
    soc_name: String,
    family: ChipFamily,
    /// A bit for each device that copies can pass to and from.
    peers: AtomicU64,
    pub(crate) events: EventPool,
    /// The streams that are open, oldest first.
    pub(crate) timelines: Mutex<BTreeMap<u64, Arc<Timeline>>>,
    /// Streams that could not be destroyed when they were dropped.
    pub(crate) undestroyed_streams: Mutex<Vec<Arc<Timeline>>>,
    /// The same for graphs, each with its private stream.
    pub(crate) undestroyed_graphs: Mutex<Vec<[Raw; 2]>>,
    shared_stream: Mutex<Weak<Owner>>,
    fault: OnceLock<Error>,
    deferred: Mutex<Option<Error>>,
}

/// A device's memory, in bytes, as the driver counts it for all processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// The bytes that are not allocated.
    pub free: usize,
    /// All the bytes, free and allocated.
    pub total: usize,
}

impl Device {
    /// The number of devices that this process can see, which may be 0.
    pub fn count() -> Result<u32> {
        check_not_forked()?;
        let backend = Backend::get()?;
        watch_for_forks();
        backend.start()?;
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        let code = unsafe { backend.acl().aclrtGetDeviceCount()?(&mut count) };
        match backend.check("aclrtGetDeviceCount", code, None) {
            Err(_) if code == ACL_ERROR_RT_NO_DEVICE => Ok(0),
            counted => counted.map(|()| count),
        }
    }

    /// Opens the device that has this number among the visible ones, counting from 0.
    pub fn new(ordinal: u32) -> Result<Self> {
        check_not_forked()?;
        let slot = DEVICES.get(ordinal as usize);
        let opened = || slot.and_then(OnceLock::get).map(Self);
        if let Some(device) = opened() {
            return Ok(device);
        }
        let _opening = OPENING.lock();
        let count = Self::count()?;
        let Some(slot) = slot.filter(|_| ordinal < count) else {
            let list = std::env::var_os("ASCEND_RT_VISIBLE_DEVICES");
            let reason = list.map_or(String::new(), |list| {
                format!(
                    " (ASCEND_RT_VISIBLE_DEVICES is {list:?}; it must list ids in rising order)"
                )
            });
            return Err(Error::InvalidArgument(format!(
                "there is no device {ordinal}: this process sees {count}{reason}"
            )));
        };
        opened().map_or_else(
            || open(ordinal).map(|shared| Self(slot.get_or_init(|| shared))),
            Ok,
        )
    }

    pub(crate) fn opened() -> impl Iterator<Item = Self> {
        DEVICES.iter().filter_map(OnceLock::get).map(Self)
    }

    /// The device's number among the visible devices, which Huawei calls the user id.
    #[inline]
    pub fn ordinal(&self) -> u32 {
        self.0.ordinal
    }

    /// The chip's name, such as `Ascend910B3`. CANN reports the name of device 0 for every device.
    pub fn soc_name(&self) -> &str {
        &self.0.soc_name
    }

    /// The chip's family.
    #[inline]
    pub fn family(&self) -> ChipFamily {
        self.0.family
    }

    /// The back end that answers this device's C calls.
    #[inline]
    pub fn backend(&self) -> &'static Backend {
        self.0.backend
    }

    /// The device's default context, which must not be destroyed or force-reset.
    #[inline]
    pub fn raw_context(&self) -> aclrtContext {
        self.0.context.0
    }

    /// Turns the status of a raw C call that this thread has just made into a result.
    #[inline]
    pub fn check(&self, call: &'static str, code: i32) -> Result<()> {
        self.backend().check(call, code, Some(self.ordinal()))
    }

    /// The device's free and total memory.
    pub fn memory(&self) -> Result<MemoryInfo> {
        let (_bound, mut free, mut total) = (self.bind()?, 0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { acl_call!(self, aclrtGetMemInfo(ACL_HBM_MEM, &mut free, &mut total))? };
        Ok(MemoryInfo { free, total })
    }

    /// Makes a new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self)
    }

    /// A stream that all callers of this method share. It lives as long as any caller keeps it.
    pub fn shared_stream(&self) -> Result<Stream> {
        check_not_forked()?;
        let mut shared = self.0.shared_stream.lock();
        let stream = shared
            .upgrade()
            .map_or_else(|| self.stream(), |owner| Ok(Stream(owner)))?;
        *shared = Arc::downgrade(&stream.0);
        Ok(stream)
    }

    /// Waits for every [`Stream`] of this device, but not for other libraries' streams.
    pub fn synchronize(&self) -> Result<()> {
        check_not_capturing("`Device::synchronize`")?;
        check_not_forked()?;
        self.timelines()
            .iter()
            .try_for_each(|timeline| timeline.synchronize(None).map(drop))?;
        self.check_fault()?;
        self.take_deferred()
    }

    /// Whether this device and another can copy to each other without the host.
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        if self == peer {
            return Ok(true);
        }
        let (_bound, mut can) = (self.bind()?, 0);
        // SAFETY: the pointer is to a local.
        match unsafe {
            acl_call!(
                self,
                aclrtDeviceCanAccessPeer(&mut can, self.ordinal() as i32, peer.ordinal() as i32)
            )
        } {
            Err(error) if error.code() == Some(ACL_ERROR_RT_FEATURE_NOT_SUPPORT) => Ok(false),
            asked => asked.map(|()| can == 1),
        }
    }

    /// Enables direct copies both ways between this device and another. Returns false if the devices do
    /// not support them.
    pub fn enable_peer_access(&self, peer: &Self) -> Result<bool> {
        static ENABLING: Mutex<()> = Mutex::new(());
        let pairs = [(self, peer), (peer, self)];
        let is_enabled = |(from, to): &(&Self, &Self)| {
            from == to || from.0.peers.load(Ordering::Acquire) >> to.ordinal() & 1 == 1
        };
        if pairs.iter().all(is_enabled) {
            return Ok(true);
        }
        if !self.can_access_peer(peer)? || !peer.can_access_peer(self)? {
            return Ok(false);
        }
        let _enabling = ENABLING.lock();
        for (from, to) in pairs.into_iter().filter(|pair| !is_enabled(pair)) {
            let _bound = from.bind()?;
            // SAFETY: it takes only numbers.
            unsafe { acl_call!(from, aclrtDeviceEnablePeerAccess(to.ordinal() as i32, 0))? };
            from.0.peers.fetch_or(1 << to.ordinal(), Ordering::Release);
        }
        Ok(true)
    }

    pub(crate) fn timelines(&self) -> Vec<Arc<Timeline>> {
        self.0.timelines.lock().values().cloned().collect()
    }

    /// Drops the checkpoints that its streams have passed, without waiting.
    pub(crate) fn poll_checkpoints(&self) -> Result<()> {
        (self.timelines().iter()).try_for_each(|one| one.poll_checkpoints(one.queued()))
    }

    /// Stores the device's first fault. Later faults are often only its consequences.
    pub(crate) fn note_fault(&self, fault: &Error) {
        self.0.fault.get_or_init(|| fault.clone());
    }

    pub(crate) fn first_fault(ordinal: u32) -> Option<Error> {
        DEVICES.get(ordinal as usize)?.get()?.fault.get().cloned()
    }

    #[inline]
    pub(crate) fn check_fault(&self) -> Result<()> {
        self.0
            .fault
            .get()
            .map_or(Ok(()), |fault| Err(fault.clone()))
    }

    pub(crate) fn take_deferred(&self) -> Result<()> {
        self.0.deferred.lock().take().map_or(Ok(()), Err)
    }

    /// Destroys the streams and graphs that `Drop` failed to destroy, and the events that nobody holds.
    pub(crate) fn release_handles(&self) -> Result<()> {
        let undestroyed_streams = std::mem::take(&mut *self.0.undestroyed_streams.lock());
        undestroyed_streams.iter().for_each(Timeline::close);
        let graphs = std::mem::take(&mut *self.0.undestroyed_graphs.lock());
        let graphs = graphs.into_iter().map(|graph| self.destroy_graph(graph));
        (graphs.fold(self.poll_checkpoints(), Result::and)).and(self.0.events.release(self))
    }
}

/// Stores a failure that cannot be returned, as in `Drop`. The device's next synchronize reports it.
pub fn defer(device: &Device, during: &'static str, result: Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "failed while {during}");
        device.0.deferred.lock().get_or_insert(Error::Deferred {
            during,
            error: Box::new(error),
        });
    }
}

fn open(ordinal: u32) -> Result<Shared> {
    let backend = Backend::get()?;
    let (acl, previous) = (backend.acl(), context::current(backend, ordinal)?);
    // SAFETY: it takes a number. We keep the reference that it adds, so others' resets leave the
    // context alive.
    let code = unsafe { acl.aclrtSetDevice()?(ordinal as i32) };
    backend.check("aclrtSetDevice", code, Some(ordinal))?;
    let context = context::current(backend, ordinal);
    if !previous.is_null() {
        // SAFETY: the thread had this context a moment ago.
        let code = unsafe { acl.aclrtSetCurrentContext()?(previous) };
        backend.check("aclrtSetCurrentContext", code, Some(ordinal))?;
    }
    // SAFETY: it takes nothing.
    let name = unsafe { acl.aclrtGetSocName()?() };
    if name.is_null() {
        return Err(backend.error("aclrtGetSocName", ACL_ERROR_RT_SOC_VERSION, Some(ordinal)));
    }
    // SAFETY: a C string that CANN keeps.
    let soc_name = unsafe { CStr::from_ptr(name) }
        .to_string_lossy()
        .into_owned();
    Ok(Shared {
        ordinal,
        backend,
        context: Raw(context?),
        family: ChipFamily::from_soc_name(&soc_name),
        soc_name,
        peers: AtomicU64::new(0),
        events: EventPool::default(),
        timelines: Mutex::default(),
        undestroyed_streams: Mutex::default(),
        undestroyed_graphs: Mutex::default(),
        shared_stream: Mutex::default(),
        fault: OnceLock::new(),
        deferred: Mutex::default(),
    })
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl std::hash::Hash for Device {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.ordinal().hash(state);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({}, {})", self.ordinal(), self.soc_name())
    }
}
