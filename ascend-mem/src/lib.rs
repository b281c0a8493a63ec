#![doc = include_str!("../README.md")]

mod block;
mod bounds;
mod contiguous;
mod device_buffer;
mod download;
mod graph;
mod launch;
mod observer;
mod pinned_buffer;
mod pool;
mod selection;
mod span;
mod synced;
mod transfer;

pub use ascend_rt as rt;
pub use ascend_rt::{Bool, DType, Device, Element, Error, Result, Stream, bf16, f16};
pub use contiguous::{Contiguous, Elements};
pub use device_buffer::DeviceBuffer;
pub use download::Download;
pub use graph::Graph;
pub use launch::{BufferUse, launch};
pub use pinned_buffer::PinnedBuffer;
#[doc(hidden)]
pub use pool::on_memory_pressure;
pub use pool::{Pool, PoolStats};
#[doc(hidden)]
pub use selection::Selection;
pub use synced::{Head, HostMut, HostRef, StoredAs, SyncedMemory};

/// What the other crates of this project build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::graph::capture::{
        Participant, Step, add_participant, add_raw_step, add_step, allocate_scratch, wants_steps,
    };
    pub use crate::graph::{Holder, Recycler};
    pub use crate::launch::launch_unlocked;
    pub use crate::observer::{Observation, Observer, Observing, is_watched};
}
