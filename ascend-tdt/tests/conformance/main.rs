//! What holds on any back end and any chip.

mod channels;
mod feeder;
mod get_next;

use ascend_sim::{skip, skip_part};
use ascend_tdt::{ChannelKind, Device, Stream, Transport};

const NO_TDT: &str = "this chip has no TDT";

fn stream() -> Stream {
    ascend_rt::allow_simulator_for_tests();
    let last = Device::count().unwrap() - 1;
    Device::new(last).unwrap().stream().unwrap()
}

/// A stream on a chip that has channels. On the others the test is skipped; their refusal has a test
/// of its own.
fn stream_with_channels() -> Option<Stream> {
    let stream = stream();
    if !ChannelKind::WithCapacity.is_supported(stream.device()) {
        skip(NO_TDT);
        return None;
    }
    Some(stream)
}

fn on_each_transport(test: impl Fn(&Stream, Transport)) {
    let stream = stream();
    for transport in [Transport::Ring, Transport::Tdt] {
        if transport.is_supported(stream.device()) {
            test(&stream, transport);
        } else {
            skip_part(NO_TDT);
        }
    }
    stream.synchronize().unwrap();
}
