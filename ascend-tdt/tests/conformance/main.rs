//! What holds on any back end and any chip.

mod channels;
mod feeder;
mod get_next;

use ascend_tdt::{ChannelKind, Device, Stream, Transport};

fn stream() -> Stream {
    ascend_rt::allow_simulator_for_tests();
    let last = Device::count().unwrap() - 1;
    Device::new(last).unwrap().stream().unwrap()
}

/// A stream on a chip that has channels. The refusal on the others has a test of its own.
fn stream_with_channels() -> Option<Stream> {
    Some(stream()).filter(|stream| ChannelKind::WithCapacity.is_supported(stream.device()))
}

fn on_each_transport(test: impl Fn(&Stream, Transport)) {
    let stream = stream();
    for transport in [Transport::Ring, Transport::Tdt] {
        if transport.is_supported(stream.device()) {
            test(&stream, transport);
        }
    }
    stream.synchronize().unwrap();
}
