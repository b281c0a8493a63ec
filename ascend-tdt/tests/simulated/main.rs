//! What needs a steered simulator: the device's end, held streams, counters and failures.

mod channels;
mod failures;
mod feeder;
mod random;
mod slices;

use std::time::Duration;

use ascend_sim::Machine;
use ascend_tdt::{Device, Stream, Transport};

const LONG: Duration = Duration::from_secs(60);

fn device() -> Device {
    Device::new(0).unwrap()
}

fn on_each_transport(machine: Machine, test: impl Fn(&Stream, Transport)) {
    for transport in [Transport::Ring, Transport::Tdt] {
        machine
            .clone()
            .run(|| test(&device().stream().unwrap(), transport));
    }
}
