//! The error type.

use std::fmt::{self, Debug};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, with the operator and its operands.
///
/// For every kind but [`ErrorKind::Runtime`] and [`ErrorKind::File`], no tensor was changed.
#[derive(Clone, thiserror::Error)]
#[error("{}{}", .0.call.as_ref().map_or(String::new(), |(name, operands)| format!("{name}({operands}): ")), .0.reason)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    call: Option<(&'static str, String)>,
    reason: String,
    runtime: Option<ascend_rt::Error>,
}

/// The cause of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape, a dimension or a position does not fit.
    Shape,
    /// The operator does not take this dtype, or these together.
    DType,
    /// The operands are not all on one device.
    Device,
    /// This chip lacks the dtype or the precision.
    Unsupported,
    /// An output's elements overlap each other, or another operand.
    Overlap,
    /// Another argument is wrong.
    Argument,
    /// CANN or the memory layer failed. See [`Error::runtime`].
    Runtime,
    /// A file cannot be read or written, or is not what it should be.
    File,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, reason: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details {
            kind,
            call: None,
            reason: reason.to_string(),
            runtime: None,
        }))
    }

    /// Names the call. An operator that is made of others replaces their names with its own.
    #[cold]
    pub(crate) fn within(mut self, name: &'static str, operands: &[&dyn Debug]) -> Self {
        let operands: Vec<_> = operands
            .iter()
            .map(|operand| format!("{operand:?}"))
            .collect();
        self.0.call = Some((name, operands.join(", ")));
        self
    }

    #[cold]
    pub(crate) fn with_note(mut self, note: fmt::Arguments<'_>) -> Self {
        self.0.reason = format!("{} ({note})", self.0.reason);
        self
    }

    /// The kind of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The method or the aclnn operator that failed.
    pub fn operator(&self) -> Option<&'static str> {
        self.0.call.as_ref().map(|(name, _)| *name)
    }

    /// CANN's status code, if a C call failed.
    pub fn code(&self) -> Option<i32> {
        self.runtime()?.code()
    }

    /// Whether queued work failed on the device, which is [then unusable](ascend_rt::Error::is_device_fault).
    pub fn is_device_fault(&self) -> bool {
        self.runtime()
            .is_some_and(ascend_rt::Error::is_device_fault)
    }

    /// The failure of a layer below, which has the C call and its code. This error's message includes
    /// its text.
    pub fn runtime(&self) -> Option<&ascend_rt::Error> {
        self.0.runtime.as_ref()
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl From<ascend_rt::Error> for Error {
    #[cold]
    fn from(runtime: ascend_rt::Error) -> Self {
        let mut error = Self::new(ErrorKind::Runtime, format_args!("{runtime}"));
        error.0.runtime = Some(runtime);
        error
    }
}

impl From<ascend_sys::Error> for Error {
    #[cold]
    fn from(missing: ascend_sys::Error) -> Self {
        ascend_rt::Error::from(missing).into()
    }
}

/// Makes an error of a kind.
macro_rules! refusal {
    ($kind:ident, $($reason:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($reason)*))
    };
}

/// Returns an error of a kind unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::refusal!($($refusal)*));
        }
    };
}

pub(crate) use {refusal, require};

/// Runs the body of a public method, and names the method and its operands in any error.
#[inline(always)]
pub(crate) fn named<T>(
    name: &'static str,
    operands: &[&dyn Debug],
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    body().map_err(|error| error.within(name, operands))
}
