#![doc = include_str!("../README.md")]

mod backend;
mod capture;
mod checkpoint;
mod chip;
mod completion;
mod context;
mod device;
mod element;
mod error;
mod event;
mod event_pool;
mod fork;
mod overflow;
mod range;
mod report;
mod stream;
mod sync;
mod timeline;
mod tracker;

#[cfg(feature = "sim")]
pub use ascend_sim as sim;
pub use ascend_sys as sys;
pub use backend::{Backend, release_caches};
#[cfg(feature = "sim")]
pub use backend::{allow_simulator, allow_simulator_for_tests};
pub use chip::ChipFamily;
pub use completion::Completion;
pub use context::Bound;
pub use device::{Device, MemoryInfo};
pub use element::{Bool, DType, Element};
pub use error::{CallError, Error, Result};
pub use event::Event;
pub use half::{bf16, f16};
pub use overflow::OverflowMode;
pub use range::ProfileRange;
pub use report::Report;
pub use stream::Stream;

/// What the other crates of this project build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::backend::on_release_caches;
    pub use crate::capture::{
        Capture, Model, cannot_capture, check_not_capturing, is_capturing, uncaptured,
    };
    pub use crate::device::{MAX_DEVICES, defer};
    pub use crate::error::{OutOfMemoryInfo, out_of_memory};
    pub use crate::fork::check_not_forked;
    pub use crate::stream::wait_for_work;
    pub use crate::timeline::Mark;
    pub use crate::tracker::{
        Access, Claim, Tracker, on_host, on_stream, on_stream_reserved, wait_for_conflicts,
    };
}

/// Makes one ACL call for a [`Device`], and turns its status into a [`Result`].
///
/// It needs an `unsafe` block, and most calls need [`Device::bind`] first.
///
/// ```
/// # fn main() -> ascend_rt::Result<()> {
/// # ascend_rt::allow_simulator();
/// let device = ascend_rt::Device::new(0)?;
/// let (_bound, mut ordinal) = (device.bind()?, -1);
/// // SAFETY: the pointer is to a local.
/// unsafe { ascend_rt::acl_call!(device, aclrtGetDevice(&mut ordinal))? };
/// assert_eq!(ordinal, 0);
/// # Ok(())
/// # }
/// ```
#[macro_export]
macro_rules! acl_call {
    ($device:expr, $name:ident($($argument:expr),* $(,)?)) => {
        match $device.backend().acl().$name() {
            Ok(function) => $device.check(stringify!($name), function($($argument),*)),
            Err(missing) => Err($crate::Error::from(missing)),
        }
    };
}
