//! Errors and warnings.

use std::io;
use std::path::PathBuf;

use crate::{CpuSet, NodeId, UserId};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to find, choose or bind to a device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CANN could not be loaded, or refused a call; or a buffer could not be moved.
    #[error(transparent)]
    Runtime(#[from] ascend_rt::Error),
    /// Neither the driver nor CANN is there to list the devices.
    #[error("cannot list the devices, since neither the driver nor CANN answers.\n{dcmi}\n{cann}")]
    #[non_exhaustive]
    NoDriver {
        /// Why DCMI did not.
        dcmi: String,
        /// Why CANN did not.
        cann: ascend_rt::Error,
    },
    /// The process can use no device at all.
    #[error("no device is visible: {reason}")]
    #[non_exhaustive]
    NoDevice {
        /// Why, and what to do.
        reason: String,
    },
    /// The device is not among the visible ones.
    #[error("there is no device {device}: the user ids of the visible devices are {}", range(*.count))]
    #[non_exhaustive]
    BadDevice {
        /// The device asked for.
        device: UserId,
        /// How many are visible.
        count: usize,
    },
    /// A manager was given an empty list of devices to assign.
    #[error("the list of devices to assign to threads is empty")]
    EmptyDeviceList,
    /// A CPU's id is too large for a mask.
    #[error("CPU {cpu} is out of range: ids must be below {limit}")]
    #[non_exhaustive]
    CpuOutOfRange {
        /// The id.
        cpu: u32,
        /// The first id that is too large.
        limit: u32,
    },
    /// A thread was to be bound to no CPU at all.
    #[error("cannot bind to an empty set of CPUs")]
    EmptyCpuSet,
    /// A CPU list or a PCI address is malformed.
    #[error("{text:?} is not {expected}")]
    #[non_exhaustive]
    Syntax {
        /// The start of the offending text.
        text: String,
        /// What it should have been.
        expected: &'static str,
    },
    /// A host's description is malformed, or contradicts itself.
    #[error("bad host description{}: {reason}", .path.as_ref().map_or(String::new(), |path| format!(" in {path:?}")))]
    #[non_exhaustive]
    BadHost {
        /// The file, if it came from one.
        path: Option<PathBuf>,
        /// What is wrong.
        reason: String,
    },
    /// The operating system refused a call that is required.
    #[error("cannot {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: String,
        /// The system's error.
        cause: io::Error,
    },
    /// A thread-local's destructor asked for a device after the thread had given up its own.
    #[error("this thread is exiting, and has already given up its device")]
    ThreadExiting,
}

impl Error {
    /// CANN's status code, if a C call failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Runtime(error) | Self::NoDriver { cann: error, .. } => error.code(),
            _ => None,
        }
    }

    /// Whether queued work failed on the device, which is [then unusable](ascend_rt::Error::is_device_fault).
    pub fn is_device_fault(&self) -> bool {
        matches!(self, Self::Runtime(error) if error.is_device_fault())
    }

    pub(crate) fn syntax(text: &str, expected: &'static str) -> Self {
        Self::Syntax {
            text: text.chars().take(60).collect(),
            expected,
        }
    }

    pub(crate) fn bad_host(reason: impl ToString) -> Self {
        Self::BadHost {
            path: None,
            reason: reason.to_string(),
        }
    }

    pub(crate) fn io<E: Into<io::Error>>(action: impl Into<String>) -> impl FnOnce(E) -> Self {
        |cause| Self::Io {
            action: action.into(),
            cause: cause.into(),
        }
    }
}

/// The ids below `count`, in words.
pub(crate) fn range(count: usize) -> String {
    match count {
        0 => "none".into(),
        1 => "just 0".into(),
        _ => format!("0-{}", count - 1),
    }
}

/// A problem that did not stop the work.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// CANN ignores a part of `ASCEND_RT_VISIBLE_DEVICES`, and says nothing.
    #[error("CANN drops {dropped:?} from {reason}")]
    #[non_exhaustive]
    Dropped {
        /// The end of the value, which CANN ignores.
        dropped: String,
        /// The value, why, and what to write instead.
        reason: String,
    },
    /// DCMI did not list the devices, so their NUMA nodes are unknown.
    #[error("DCMI is not available, so devices get even slices of the CPUs: {reason}")]
    #[non_exhaustive]
    NoDcmi {
        /// Why.
        reason: String,
    },
    /// DCMI listed a device, but a query about that device failed.
    #[error("DCMI's description of a device is incomplete: {reason}")]
    #[non_exhaustive]
    Incomplete {
        /// The device, the call and its code.
        reason: String,
    },
    /// The devices cannot be found in sysfs, so those outside this container are unknown.
    #[error(
        "cannot match the devices to those in sysfs, so hidden ones may be missing from the plan, and a process that sees other devices may get the same CPUs"
    )]
    HiddenDevicesUnknown,
    /// Devices have no NUMA node.
    #[error(
        "no NUMA affinity is known for {devices} of the host's {of} devices, so they get even slices of the CPUs"
    )]
    #[non_exhaustive]
    EvenSlices {
        /// How many have none.
        devices: usize,
        /// How many the host has.
        of: usize,
    },
    /// There are fewer CPUs than devices.
    #[error(
        "there are fewer allowed CPUs ({cpus}) than devices on the host ({devices}), so devices share CPUs"
    )]
    #[non_exhaustive]
    SharedCpus {
        /// How many CPUs are allowed.
        cpus: usize,
        /// How many devices the host has.
        devices: usize,
    },
    /// None of a device's CPUs is on its node.
    #[error(
        "device {device} gets no CPU of its NUMA node {node}, since too few of them are allowed"
    )]
    #[non_exhaustive]
    NoLocalCpus {
        /// The device.
        device: UserId,
        /// Its node.
        node: NodeId,
    },
    /// A thread asked for a core of its own, but none was free, so it shares the remaining cores.
    #[error("device {device} has no core to spare, so the thread shares the remainder")]
    #[non_exhaustive]
    NoSpareCore {
        /// The device.
        device: UserId,
    },
    /// The kernel refused the CPU mask, or left CPUs out of it.
    #[error("skipped CPUs {cpus}: {reason}")]
    #[non_exhaustive]
    CpusRefused {
        /// The CPUs that the thread did not get.
        cpus: CpuSet,
        /// Why.
        reason: String,
    },
    /// The kernel refused the memory policy, as it does in many containers.
    #[error("skipped preferring the memory of NUMA node {node}: set_mempolicy: {reason}")]
    #[non_exhaustive]
    MemoryRefused {
        /// The node.
        node: NodeId,
        /// Why.
        reason: String,
    },
}
