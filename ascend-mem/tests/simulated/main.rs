//! What needs the simulator's counters, holds or injected failures.

mod calls;
mod failures;
mod faults;
mod growth;
mod installed;
mod model;
mod pools;
mod threads;

use ascend_mem::{Device, Stream};

fn stream(ordinal: u32) -> Stream {
    Device::new(ordinal).unwrap().stream().unwrap()
}
