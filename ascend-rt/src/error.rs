//! The error type of this crate and of `ascend-mem`.

use std::fmt;
use std::sync::Arc;

use ascend_sys::acl::*;
use ascend_sys::aclnn::*;

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is complete, so none has a `source`.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No back end could be chosen.
    #[error("{0}")]
    Backend(String),
    /// A library or a symbol of CANN's is missing or broken.
    #[error(transparent)]
    Load(#[from] ascend_sys::Error),
    /// A C call failed.
    #[error("{0}")]
    Call(Arc<CallError>),
    /// An argument was refused, and nothing was changed.
    #[error("{0}")]
    InvalidArgument(String),
    /// Another handle or view is using the memory, and nothing was changed.
    #[error("{0}")]
    InUse(String),
    /// A pool could not grow, even after it had released its cache.
    #[error("out of {} memory on device {device}: {requested} bytes requested, {used} used, {reserved} reserved{}; \
        {used} are live, {cached} cached and {parked} parked behind queued work, and the largest free range has {largest_free}",
        if *.pinned { "pinned" } else { "device" },
        .limit.map_or(String::new(), |limit| format!(", limit {limit}")))]
    #[non_exhaustive]
    OutOfMemory {
        /// The device.
        device: u32,
        /// Whether it was pinned host memory.
        pinned: bool,
        /// Bytes asked for.
        requested: usize,
        /// Bytes in live buffers.
        used: usize,
        /// Bytes that the pool holds from the driver.
        reserved: usize,
        /// The pool's limit, if it has one.
        limit: Option<usize>,
        /// Free bytes that the pool could not give back, since they share pages or segments with
        /// live buffers.
        cached: usize,
        /// Bytes of dropped buffers that queued work still uses.
        parked: usize,
        /// The size of the largest contiguous free range in the cache.
        largest_free: usize,
    },
    /// Something failed in a `Drop`, which cannot return an error.
    #[error("earlier, while {during}: {error}")]
    #[non_exhaustive]
    Deferred {
        /// What was being done.
        during: &'static str,
        /// The failure.
        error: Box<Error>,
    },
    /// This process is a `fork` of one that had started the runtime.
    #[error(
        "devices cannot be used after fork: start the child with exec, or fork before the first use of a device"
    )]
    Forked,
}

impl Error {
    /// CANN's status code, if a C call failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Call(call) => Some(call.code),
            Self::Deferred { error, .. } => error.code(),
            _ => None,
        }
    }

    /// Whether queued work failed on the device. The device's results then cannot be trusted. So every
    /// later synchronize and read on that device returns the first fault, and the error of any other
    /// failed call names that fault.
    pub fn is_device_fault(&self) -> bool {
        match self {
            Self::Call(call) => call.is_device_fault(),
            Self::Deferred { error, .. } => error.is_device_fault(),
            _ => false,
        }
    }
}

/// A C call that returned a failure.
#[derive(Debug)]
#[non_exhaustive]
pub struct CallError {
    /// The C function.
    pub call: &'static str,
    /// The status code that the function returned.
    pub code: i32,
    /// The device that it was made for.
    pub device: Option<u32>,
    /// Huawei's own text, which may be empty.
    pub message: String,
    /// The device's first fault, if that came before this call.
    pub(crate) earlier_fault: Option<Error>,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.call)?;
        if let Some(device) = self.device {
            write!(f, " on device {device}")?;
        }
        write!(
            f,
            " with {} ({})",
            self.code,
            ascend_sys::code_name(self.code).unwrap_or("an unknown code")
        )?;
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        if let Some(fault) = &self.earlier_fault {
            return write!(f, ". The likely cause is an earlier fault: {fault}");
        }
        let fault = "Queued work failed, perhaps long before this call; the device is unusable until the process restarts";
        let advice = if self.is_device_fault() {
            Some(fault)
        } else {
            advice(self.code)
        };
        advice.map_or(Ok(()), |advice| write!(f, ". {advice}"))
    }
}

impl CallError {
    /// Tasks fail with dozens of codes, and new releases add more. So every error of a stream
    /// synchronize counts as a fault, unless it is known to be about the call itself. The two internal
    /// errors count as faults: CANN uses them for every error that it does not list, an abnormal stream
    /// included (runtime `errcode_manage.cc:615`).
    fn is_device_fault(&self) -> bool {
        let is_about_the_call = matches!(
            self.code,
            ACL_ERROR_INVALID_PARAM | ACL_ERROR_RT_PARAM_INVALID
                ..=ACL_ERROR_RT_STREAM_CONTEXT
                    | ACL_ERROR_RT_INVALID_HANDLE
                    | ACL_ERROR_RT_STREAM_SYNC_TIMEOUT
                    | ACL_ERROR_RT_END_OF_SEQUENCE
        );
        self.earlier_fault.is_some()
            || (self.call.starts_with("aclrtSynchronizeStream") && !is_about_the_call)
    }
}

/// The fields of [`Error::OutOfMemory`], which another crate cannot build itself.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct OutOfMemoryInfo {
    pub device: u32,
    pub pinned: bool,
    pub requested: usize,
    pub used: usize,
    pub parked: usize,
    pub reserved: usize,
    pub largest_free: usize,
    pub limit: Option<usize>,
}

/// [`Error::OutOfMemory`].
pub fn out_of_memory(pool: OutOfMemoryInfo) -> Error {
    Error::OutOfMemory {
        device: pool.device,
        pinned: pool.pinned,
        requested: pool.requested,
        used: pool.used,
        reserved: pool.reserved,
        limit: pool.limit,
        cached: pool.reserved - pool.used - pool.parked,
        parked: pool.parked,
        largest_free: pool.largest_free,
    }
}

fn advice(code: i32) -> Option<&'static str> {
    Some(match code {
        ACL_ERROR_RT_NO_DEVICE | ACL_ERROR_RT_INVALID_DEVICEID => {
            "Check that /dev/davinci* is mounted, and that ASCEND_RT_VISIBLE_DEVICES lists ids from 0 in rising order, without spaces"
        }
        ACL_ERROR_RT_SOC_VERSION | ACL_ERROR_RT_DEV_SETUP_ERROR => {
            "Check with `npu-smi info` that the driver is loaded and the device is free"
        }
        ACL_ERROR_API_NOT_SUPPORT | ACL_ERROR_RT_FEATURE_NOT_SUPPORT => {
            "This chip or this version of CANN lacks the feature"
        }
        100039 => {
            "A link-time stub was loaded: take `devlib` and `stub` folders off LD_LIBRARY_PATH"
        }
        ACL_ERROR_RT_CONTEXT_NULL | ACL_ERROR_RT_STREAM_CONTEXT => {
            "Other code in this process may have reset the device, or a raw handle may be of another context"
        }
        ACL_ERROR_RT_MEMORY_ALLOCATION | ACL_ERROR_RT_DEVICE_OOM => {
            "Free some buffers, or see with `npu-smi info` who else uses the device"
        }
        ACL_ERROR_RT_NO_STREAM_RESOURCE => "Drop the streams that are no longer needed",
        ACL_ERROR_RT_NO_EVENT_RESOURCE => {
            "Other code that uses the device holds all its event ids, and must destroy some events"
        }
        ACLNN_ERR_INNER_FIND_KERNEL_ERROR
        | ACLNN_ERR_INNER_OPP_PATH_NOT_FOUND
        | ACLNN_ERR_INNER_LOAD_JSON_FAILED
        | ACLNN_ERR_INNER_OPP_KERNEL_PKG_NOT_FOUND => {
            "Install CANN's kernels package for this chip, and source its set_env.sh"
        }
        // An operator reports this for any of its steps that fails, without that step's own code.
        ACLNN_ERR_INNER_NULLPTR => {
            "Most often a kernel is missing: install CANN's kernels package for this chip, and source its set_env.sh"
        }
        _ => return None,
    })
}
