//! The nodes. This part knows nothing of pods.

mod hardware;
mod host;
mod machine;

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use ascend_sched::{ChipSet, Topology};

use crate::kube::noded::Health;
use crate::kube::plugin::Report;
pub(crate) use host::Host;
pub(crate) use machine::Machine;

/// A host's index in [`Nodes`]. It does not change until the host is removed.
pub(crate) type Slot = usize;
/// A set of slots. It is a bit set because every waiting gang member stores its own.
pub(crate) type Slots = fixedbitset::FixedBitSet;

#[derive(Default)]
pub(crate) struct Nodes {
    slots: Vec<Host>,
    by_name: HashMap<Arc<str>, Slot>,
    unused: Vec<Slot>,
    topologies: Vec<Topology>,
    arrivals: u64,
}

impl Nodes {
    pub(crate) fn find(&self, name: &str) -> Option<Slot> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn find_or_add(&mut self, name: &str) -> Slot {
        self.find(name).unwrap_or_else(|| {
            let slot = self.unused.pop().unwrap_or_else(|| {
                self.slots.push(Host::default());
                self.slots.len() - 1
            });
            self.slots[slot].name = name.into();
            self.by_name.insert(self.slots[slot].name.clone(), slot);
            slot
        })
    }

    pub(crate) fn remove(&mut self, slot: Slot) {
        let host = std::mem::take(&mut self.slots[slot]);
        self.unused.extend(self.by_name.remove(&host.name));
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    /// All hosts with their slots. An unused slot appears as an empty host.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, &Host)> {
        self.slots.iter().enumerate()
    }

    pub(crate) fn managed(&self) -> impl Iterator<Item = (Slot, &Host)> {
        self.iter().filter(|(_, host)| host.machine.is_some())
    }

    /// Every topology that some node has had.
    pub(crate) fn topologies(&self) -> &[Topology] {
        &self.topologies
    }

    /// The position of a node's topology in [`Self::topologies`].
    pub(crate) fn kind_of(&self, topology: &Topology) -> usize {
        let position = self.topologies.iter().position(|known| known == topology);
        position.expect("a node's topology is noted when the node is")
    }

    /// How many times a node has become managed.
    pub(crate) fn arrivals(&self) -> u64 {
        self.arrivals
    }

    /// Sets or clears a host's Node object, and returns whether it changed.
    pub(crate) fn set_machine(&mut self, slot: Slot, machine: Option<Machine>) -> bool {
        if let Some(Machine {
            topology: Ok(topology),
            ..
        }) = &machine
            && !self.topologies.contains(topology)
        {
            self.topologies.push(topology.clone());
        }
        let host = &mut self.slots[slot];
        self.arrivals += u64::from(host.machine.is_none() && machine.is_some());
        std::mem::replace(&mut host.machine, machine) != host.machine
    }

    /// Sets or clears NodeD's report on a host, and returns whether it changed.
    pub(crate) fn set_health(
        &mut self,
        slot: Slot,
        health: Option<Result<Health, String>>,
    ) -> bool {
        let host = &mut self.slots[slot];
        std::mem::replace(&mut host.health, health) != host.health
    }

    /// Sets a host's quarantined chips, and returns whether they changed.
    pub(crate) fn set_quarantine(&mut self, slot: Slot, chips: ChipSet) -> bool {
        std::mem::replace(&mut self.slots[slot].quarantine, chips) != chips
    }

    /// Sets or clears the device plugin's report on a host, and returns whether it changed.
    pub(crate) fn set_report(
        &mut self,
        slot: Slot,
        report: Option<Result<Report, String>>,
    ) -> bool {
        let host = &mut self.slots[slot];
        std::mem::replace(&mut host.report, report) != host.report
    }
}

impl Index<Slot> for Nodes {
    type Output = Host;
    fn index(&self, slot: Slot) -> &Host {
        &self.slots[slot]
    }
}
