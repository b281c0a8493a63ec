//! Everything that the simulated process knows, behind one lock.

use std::sync::LazyLock;

use parking_lot::{Mutex, MutexGuard};

use crate::acl::{Devices, Event};
use crate::aclnn::Descriptors;
use crate::engine::Engine;
use crate::finding::Findings;
use crate::graph::Graphs;
use crate::handle::Table;
use crate::hccl::Collectives;
use crate::link::Links;
use crate::memory::AddressSpace;
use crate::tdt::Transfers;

#[derive(Default)]
pub(crate) struct State {
    pub(crate) devices: Devices,
    pub(crate) engine: Engine,
    pub(crate) events: Table<Event>,
    pub(crate) graphs: Graphs,
    pub(crate) memory: AddressSpace,
    pub(crate) aclnn: Descriptors,
    pub(crate) tdt: Transfers,
    pub(crate) hccl: Collectives,
    pub(crate) links: Links,
    pub(crate) findings: Findings,
}

pub(crate) type Guard = MutexGuard<'static, State>;

/// No work is done under this lock, only its bookkeeping.
pub(crate) fn lock() -> Guard {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock()
}

impl State {
    /// One line for each thing that the program has made and not yet destroyed.
    pub(crate) fn alive(&self) -> Vec<String> {
        let events = self
            .events
            .iter()
            .map(|(handle, event)| format!("event {handle} on device {}", event.device));
        let mut all: Vec<_> = self
            .memory
            .alive()
            .chain(self.engine.alive())
            .chain(events)
            .chain(self.graphs.alive())
            .collect();
        all.extend(self.devices.alive().chain(self.aclnn.alive()));
        all.extend(self.tdt.alive().chain(self.hccl.alive()));
        all.sort();
        all
    }
}
