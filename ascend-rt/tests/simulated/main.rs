//! What needs a machine of its own, or a simulator that can be steered.

mod backend;
mod event_ids;
mod faults;
mod finding;
mod fork;
mod guest;
mod overflow;
mod waiting;

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use ascend_rt::sim::control::Counters;
use ascend_rt::{Completion, Device, Result, Stream};

fn stream(ordinal: u32) -> Stream {
    Device::new(ordinal).unwrap().stream().unwrap()
}

fn poll(completion: &mut Completion) -> Poll<Result<()>> {
    Pin::new(completion).poll(&mut Context::from_waker(Waker::noop()))
}

fn finish(mut completion: Completion) -> Result<()> {
    loop {
        match poll(&mut completion) {
            Poll::Ready(result) => return result,
            Poll::Pending => std::thread::sleep(Duration::from_micros(50)),
        }
    }
}

/// Returns once this process has begun `count` calls of `function`.
fn wait_for_calls(function: &str, count: u64) {
    while Counters::now().calls(function) < count {
        std::thread::sleep(Duration::from_millis(1));
    }
}
