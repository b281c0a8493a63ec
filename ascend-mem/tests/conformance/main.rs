//! What holds on any back end and chip.

mod buffers;
mod caffe;
mod synced;

use ascend_mem::{Device, Stream};

fn stream() -> Stream {
    ascend_mem::rt::allow_simulator_for_tests();
    Device::new(0).unwrap().stream().unwrap()
}

/// A stream of the second device, or of the only one.
fn far_stream() -> Stream {
    ascend_mem::rt::allow_simulator_for_tests();
    if Device::count().unwrap() == 1 {
        ascend_mem::rt::sim::skip_part("there is one device");
        return stream();
    }
    Device::new(1).unwrap().stream().unwrap()
}

fn numbers(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}
