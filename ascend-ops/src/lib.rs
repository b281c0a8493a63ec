#![doc = include_str!("../README.md")]

// First, since the other modules use its macro.
#[macro_use]
mod example;

mod chip;
mod dtypes;
mod error;
mod launch;
mod ops;
#[cfg(feature = "safetensors")]
pub mod safetensors;
mod scalar;
mod tensor;

pub use ascend_mem as mem;
pub use ascend_mem::{DeviceBuffer, Download, Graph, StoredAs, SyncedMemory};
pub use ascend_rt as rt;
pub use ascend_rt::{Bool, DType, Device, Element, Stream, bf16, f16};
pub use error::{Error, ErrorKind, Result};
pub use launch::{Prepared, set_launch_blocking};
pub use ops::Pairs;
pub use ops::{Attention, CacheShape, DecodeGraph, PagedCache, Sequence, Step};
pub use ops::{Axes, Gelu, Generator, Precision, set_index_checking, supports};
pub use ops::{Bits, QuantizedWeight};
pub use ops::{Conv, Pool};
pub use ops::{Route, set_fusion};
pub use scalar::{Number, Operand, Scalar, TensorOrNumber};
pub use tensor::{INFER, Tensor};

/// Calling any aclnn operator, with the stream tracking that the wrapped ones have.
pub mod raw {
    pub use crate::launch::{
        Argument, ArgumentList, Arguments, Described, InOut, Int32, Operator, Out,
    };
}

/// What this project's own tests build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::ops::{Method, methods};
}
