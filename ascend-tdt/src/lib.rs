#![doc = include_str!("../README.md")]

mod channel;
mod device_tensor;
mod error;
mod feeder;
mod owned;
mod shape;

pub use ascend_mem::DeviceBuffer;
pub use ascend_rt as rt;
pub use ascend_rt::{Bool, DType, Device, Element, Stream, bf16, f16};
#[cfg(feature = "getnext")]
pub use channel::GetNext;
pub use channel::{
    ChannelKind, Dataset, HostTensor, LegacyReceiver, LegacySender, Marker, Message, Received,
    Receiver, Sender,
};
pub use device_tensor::DeviceTensor;
pub use error::{BoxError, Error, ProducerError, Result};
pub use feeder::{Batch, Feeder, FeederBuilder, Stage, Staging, Stats, Transport};
