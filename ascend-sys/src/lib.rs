#![doc = include_str!("../README.md")]

mod cann;
mod error;
mod family;
mod places;
mod source;
mod table;

/// ACL's runtime, tensor transfer (`acltdt`) and single operators (`aclop`).
#[rustfmt::skip]
#[path = "generated/acl.rs"]
#[allow(missing_debug_implementations, reason = "a union has none")]
pub mod acl;

/// The two-phase operators and their descriptors.
#[rustfmt::skip]
#[path = "generated/aclnn.rs"]
pub mod aclnn;

/// The driver's device management interface.
#[rustfmt::skip]
#[path = "generated/dcmi.rs"]
pub mod dcmi;

/// Collectives between devices.
#[rustfmt::skip]
#[path = "generated/hccl.rs"]
#[allow(missing_debug_implementations, reason = "a union has none")]
pub mod hccl;

/// Named ranges for Huawei's profiler.
#[rustfmt::skip]
#[path = "generated/mstx.rs"]
pub mod mstx;

pub use cann::Cann;
pub use error::{Attempt, Error, Result};
pub use source::{Source, library_of};

/// The name of an ACL or aclnn status code, such as `"ACL_ERROR_RT_CONTEXT_NULL"` for 107002.
pub fn code_name(code: i32) -> Option<&'static str> {
    let mut codes = acl::CODES.iter().chain(aclnn::CODES);
    codes
        .find(|(value, _)| *value == code)
        .map(|(_, name)| *name)
}
