#![doc = include_str!("../README.md")]

mod chip;
mod collectives;
mod communicator;
mod create;
mod error;
mod launcher;
mod queue;
mod root_info;
mod store;
mod transfers;

pub use ascend_mem::{Contiguous, DeviceBuffer};
pub use ascend_rt as rt;
pub use ascend_rt::{DType, Device, Stream};
pub use chip::Reduction;
pub use communicator::Communicator;
pub use error::{Error, Result};
pub use root_info::RootInfo;
pub use transfers::Transfer;
