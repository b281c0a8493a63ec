//! What needs control of the simulator, or several processes.

mod cost;
mod launched;
mod mistakes;
#[path = "../conformance/model.rs"]
mod model;
mod no_ops;
mod processes;
mod raw;
mod threads;

use std::fmt::Display;

use ascend_hccl::{Communicator, Device, DeviceBuffer, Stream};

fn devices(count: u32) -> Vec<Device> {
    (0..count).map(|n| Device::new(n).unwrap()).collect()
}

/// A new stream, and a buffer whose elements are all the rank plus one.
fn operands(communicator: &Communicator, len: usize) -> (Stream, DeviceBuffer<i32>) {
    let stream = communicator.device().stream().unwrap();
    let values = vec![communicator.rank() as i32 + 1; len];
    let data = DeviceBuffer::from_slice(&stream, &values).unwrap();
    (stream, data)
}

#[track_caller]
fn assert_says(text: impl Display, phrases: &[&str]) {
    let text = text.to_string();
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
    }
}
