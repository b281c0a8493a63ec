//! What needs the simulator's counters, holds or injected failures.

mod calls;
mod failures;
mod faults;
mod fork;
mod growth;
mod installed;
mod limits;
mod model;
mod pages;
mod parking;
mod patterns;
mod pools;
mod threads;

use ascend_mem::rt::sim::Machine;
use ascend_mem::{Device, Stream};

fn stream(ordinal: u32) -> Stream {
    Device::new(ordinal).unwrap().stream().unwrap()
}

fn with_segments(machine: Machine) -> Machine {
    machine.env("ASCEND_VIRTUAL_MEMORY", "0")
}

fn on_pages_and_on_segments(machine: Machine, test: impl Fn()) {
    machine
        .clone()
        .env_remove("ASCEND_VIRTUAL_MEMORY")
        .run(&test);
    with_segments(machine).run(test);
}
