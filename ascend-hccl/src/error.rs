//! The error type.

use std::time::Duration;

use ascend_rt::Device;
use ascend_sys::hccl::*;

/// The result of anything that involves a communicator.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is complete, so none has a `source`.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The runtime or a buffer failed.
    #[error(transparent)]
    Runtime(#[from] ascend_rt::Error),
    /// An argument or a variable was refused, and nothing was queued.
    #[error("{0}")]
    InvalidArgument(String),
    /// The chip lacks the call, the dtype or the reduction, and nothing was queued.
    #[error("{0}")]
    Unsupported(String),
    /// A function of HCCL's failed.
    #[error("{call} failed on device {device} with {code} ({}){}{message}{}",
        code_name(*.code), if .message.is_empty() { "" } else { ": " }, advice(*.code))]
    #[non_exhaustive]
    Call {
        /// The C function.
        call: &'static str,
        /// Its `HcclResult`.
        code: u32,
        /// The device that it was called for.
        device: u32,
        /// Huawei's own text, which may be empty.
        message: String,
    },
    /// Queued work failed on the device, as it does when a peer is dead or has made another call.
    #[error("{0}. If a peer is only slow, raise HCCL_EXEC_TIMEOUT")]
    Fault(ascend_rt::Error),
    /// The work was not over by the deadline, and is still queued.
    #[error(
        "rank {rank}'s collectives did not finish within {timeout:?}: a peer is slow, is dead, or has made another call. HCCL_EXEC_TIMEOUT sets when the device gives up"
    )]
    #[non_exhaustive]
    Timeout {
        /// The rank that waited.
        rank: u32,
        /// For how long.
        timeout: Duration,
    },
    /// The root info could not be passed on through `MASTER_ADDR` and `MASTER_PORT`.
    #[error("{0}")]
    Rendezvous(String),
}

impl Error {
    /// HCCL's or the runtime's status code, if a C call failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Runtime(error) | Self::Fault(error) => error.code(),
            Self::Call { code, .. } => Some(*code as i32),
            _ => None,
        }
    }
}

impl From<ascend_sys::Error> for Error {
    fn from(error: ascend_sys::Error) -> Self {
        Self::Runtime(error.into())
    }
}

/// Returns an error of this variant unless the condition holds.
macro_rules! require {
    ($condition:expr, $variant:ident, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$variant(format!($($message)*)));
        }
    };
}

/// Makes one call of HCCL's for a device, which must be bound.
macro_rules! hccl_call {
    ($device:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $crate::communicator::table($device).$name() {
            Ok(function) => $crate::error::check($device, stringify!($name), function($($argument),*)),
            Err(missing) => Err($crate::Error::from(missing)),
        }
    };
}

pub(crate) use {hccl_call, require};

#[inline]
pub(crate) fn check(device: &Device, call: &'static str, code: HcclResult) -> Result<()> {
    match code {
        HCCL_SUCCESS => Ok(()),
        _ => Err(failure(device, call, code)),
    }
}

#[cold]
fn failure(device: &Device, call: &'static str, code: HcclResult) -> Error {
    // HCCL leaves its text where the runtime does.
    let message = match device.check(call, code as i32) {
        Err(ascend_rt::Error::Call(failed)) => failed.message.clone(),
        _ => String::new(),
    };
    Error::Call {
        call,
        code,
        device: device.ordinal(),
        message,
    }
}

fn code_name(code: HcclResult) -> &'static str {
    macro_rules! names {
        ($($name:ident)*) => {
            match code {
                $($name => stringify!($name),)*
                _ => "an unknown code",
            }
        };
    }
    names! {
        HCCL_E_PARA HCCL_E_PTR HCCL_E_MEMORY HCCL_E_INTERNAL HCCL_E_NOT_SUPPORT HCCL_E_NOT_FOUND
        HCCL_E_UNAVAIL HCCL_E_SYSCALL HCCL_E_TIMEOUT HCCL_E_OPEN_FILE_FAILURE HCCL_E_TCP_CONNECT
        HCCL_E_ROCE_CONNECT HCCL_E_TCP_TRANSFER HCCL_E_ROCE_TRANSFER HCCL_E_RUNTIME HCCL_E_DRV
        HCCL_E_PROFILING HCCL_E_CCE HCCL_E_NETWORK HCCL_E_AGAIN HCCL_E_REMOTE HCCL_E_SUSPENDING
        HCCL_E_OPRETRY_FAIL HCCL_E_OOM
    }
}

/// The variables are those of `docs/zh/user_guide/hccl_env/`, in Huawei's hccl repository.
fn advice(code: HcclResult) -> &'static str {
    match code {
        HCCL_E_PARA => {
            ". Check that all ranks make the same calls with the same counts, dtypes and HCCL_BUFFSIZE, each on a device of its own"
        }
        HCCL_E_MEMORY | HCCL_E_OOM => {
            ". A communicator takes twice HCCL_BUFFSIZE (200 MB) of device memory: lower that, or make the communicator before the buffers"
        }
        HCCL_E_NOT_SUPPORT => ". This chip or this version of CANN lacks the feature",
        HCCL_E_TIMEOUT => {
            ". A rank is dead or late: raise HCCL_CONNECT_TIMEOUT (120 s) if ranks start or make their first calls far apart"
        }
        HCCL_E_UNAVAIL | HCCL_E_TCP_CONNECT | HCCL_E_TCP_TRANSFER => {
            ". Check that every rank is alive. Choose the host's address with HCCL_IF_IP or HCCL_SOCKET_IFNAME. If another job has the ports, set HCCL_IF_BASE_PORT, or HCCL_HOST_SOCKET_PORT_RANGE and HCCL_NPU_SOCKET_PORT_RANGE"
        }
        HCCL_E_ROCE_CONNECT | HCCL_E_ROCE_TRANSFER | HCCL_E_NETWORK | HCCL_E_REMOTE => {
            ". Check the devices' links and addresses with hccn_tool. HCCL_RDMA_TIMEOUT and HCCL_RDMA_RETRY_CNT set how long a link may fail"
        }
        _ => "",
    }
}
