//! How a plan or a kernel fails.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ascend_sys::acl::ACL_ERROR_RT_AICORE_EXCEPTION;
use ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID;

use crate::engine::TaskError;
use crate::entry::Failure;
use crate::finding::FindingKind;

/// Refuses the arguments unless the condition holds: with 161002, or with `code = CODE,`.
macro_rules! ensure {
    ($condition:expr, code = $code:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::aclnn::Error::with_code($code, format!($($message)*)));
        }
    };
    ($condition:expr, $($message:tt)*) => {
        ensure!($condition, code = ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID, $($message)*)
    };
}

/// The result of a plan or a kernel.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a plan refuses its arguments, or a kernel stops.
///
/// A plan's error is returned by phase 1. A kernel's error becomes a fault of its stream, which a
/// synchronize returns.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: i32,
    finding: Option<FindingKind>,
    message: String,
}

impl Error {
    /// `ACLNN_ERR_PARAM_INVALID` (161002), which CANN gives for most wrong arguments.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::with_code(ACLNN_ERR_PARAM_INVALID, message)
    }

    /// An error with another of CANN's codes. The code 0 means success, so it is replaced by 161002.
    pub fn with_code(code: i32, message: impl Into<String>) -> Self {
        Self {
            code: if code == 0 {
                ACLNN_ERR_PARAM_INVALID
            } else {
                code
            },
            finding: None,
            message: message.into(),
        }
    }

    /// For a kernel: a mistake that hardware would let pass, such as an index out of range.
    pub fn finding(kind: FindingKind, message: impl Into<String>) -> Self {
        Self {
            finding: Some(kind),
            ..Self::invalid(message)
        }
    }

    /// For a kernel: an exception of the AI Core.
    pub(super) fn fault(message: impl Into<String>) -> Self {
        Self::with_code(ACL_ERROR_RT_AICORE_EXCEPTION, message)
    }

    pub(super) fn into_failure(self) -> Failure {
        let Self { code, message, .. } = self;
        Failure { code, message }
    }

    pub(super) fn into_task_error(self) -> TaskError {
        match self.finding {
            Some(kind) => TaskError::Finding(kind, self.message),
            None => TaskError::Fault(self.into_failure()),
        }
    }
}

/// Turns a panic into an error with `code`, since a panic that reached C would abort the process.
pub(super) fn catching<T>(code: i32, run: impl FnOnce() -> Result<T>) -> Result<T> {
    let text = |panic: Box<dyn Any + Send>| {
        let literal = panic.downcast_ref::<&str>().map(|text| text.to_string());
        literal.or_else(|| panic.downcast_ref::<String>().cloned())
    };
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let text = text(panic).unwrap_or_else(|| "no message".into());
        Err(Error::with_code(
            code,
            format!("the simulator's kernel panicked: {text}"),
        ))
    })
}
