//! What the checked files import from the rest of ascend-rt.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt;
use std::ptr::without_provenance_mut;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

use ascend_sys::acl::ACL_ERROR_RT_AICORE_EXCEPTION;
use loom::sync::atomic::AtomicBool;

use crate::cann::Cann;
use crate::sync::Mutex;
use crate::timeline::Timeline;

macro_rules! acl_call {
    ($device:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $device.0.cann.$name($($argument),*)
    };
}
pub(crate) use acl_call;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq)]
pub struct Error(pub i32);

impl Error {
    pub fn code(&self) -> Option<i32> {
        Some(self.0)
    }

    pub fn is_device_fault(&self) -> bool {
        self.0 == ACL_ERROR_RT_AICORE_EXCEPTION
    }
}

#[derive(Clone, Default)]
pub struct Device(pub(crate) Rc<Shared>);

#[derive(Default)]
pub(crate) struct Shared {
    pub cann: Cann,
    pub timelines: Mutex<BTreeMap<u64, Arc<Timeline>>>,
    pub undestroyed_streams: Mutex<Vec<Arc<Timeline>>>,
    /// With the orderings of `OnceLock`.
    has_fault: AtomicBool,
}

pub struct Bound;

impl Device {
    /// Its two streams.
    pub fn streams(&self) -> [Stream; 2] {
        [0, 1].map(|index| Stream(Timeline::new(self, without_provenance_mut(index), true)))
    }

    pub fn bind(&self) -> Result<Bound> {
        Ok(Bound)
    }

    pub fn has_spare_event_ids(&self) -> bool {
        true
    }

    pub fn note_fault(&self, _: &Error) {
        self.0.has_fault.store(true, Release);
    }

    pub fn check_fault(&self) -> Result<()> {
        match self.0.has_fault.load(Acquire) {
            true => Err(Error(ACL_ERROR_RT_AICORE_EXCEPTION)),
            false => Ok(()),
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Device")
    }
}

#[derive(Clone)]
pub struct Stream(Arc<Timeline>);

impl Stream {
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.0
    }

    pub fn device(&self) -> &Device {
        &self.0.device
    }

    pub fn raw(&self) -> *mut c_void {
        self.0.raw.0
    }

    pub(crate) fn cann(&self) -> &Cann {
        &self.device().0.cann
    }
}

#[derive(Debug)]
pub struct Raw(pub *mut c_void);

pub enum Purpose {
    Checkpoint,
}

#[derive(Debug)]
pub struct EventHandle {
    pub raw: Raw,
    device: Device,
}

impl EventHandle {
    pub fn take(device: &Device, _: Purpose) -> Result<Self> {
        let mut events = device.0.cann.events.borrow_mut();
        events.push(None);
        Ok(Self {
            raw: Raw(without_provenance_mut(events.len() - 1)),
            device: device.clone(),
        })
    }

    fn place(&self) -> (usize, usize) {
        self.device.0.cann.events.borrow()[self.raw.0.addr()].expect("the event is recorded")
    }

    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.device.0.cann.is_over(self.place()))
    }

    pub fn wait(&self, _: Option<Duration>) -> Result<bool> {
        self.device.0.cann.wait(self.place());
        Ok(true)
    }
}

pub fn wait_for(
    timeout: Option<Duration>,
    _: i32,
    wait: impl Fn(Option<i32>) -> Result<()>,
) -> Result<bool> {
    wait(timeout.map(|_| 1)).map(|()| true)
}

pub fn defer(_: &Device, _: &str, _: Result<()>) {}

pub fn check_not_forked() -> Result<()> {
    Ok(())
}
