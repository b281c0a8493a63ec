//! What we keep of a node.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::{ChipSet, Cluster, Node, Topology};

use super::Time;
use super::claim::Claim;
use super::pod::{Pod, Uid};
use crate::kube::objects;
use crate::kube::plugin::{self, Device, REPORT_PREFIX, Report};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, Taint};

const TYPE_LABEL: &str = "accelerator-type";
const MODEL_LABEL: &str = "node.kubernetes.io/npu.chip.name";
/// How long after a pod has ended we still expect its chips to return to the free list.
const LAG: Duration = Duration::from_secs(30);

/// A host's place in [`Hosts`], which it keeps for as long as it is there.
pub(super) type Slot = usize;

/// The Node object.
#[derive(Debug, PartialEq)]
pub(super) struct Machine {
    pub(super) labels: Labels,
    pub(super) taints: Vec<Taint>,
    pub(super) allocatable: Resources,
    pub(super) address: String,
    pub(super) devices: Result<Vec<Device>, String>,
    pub(super) topology: Result<Topology, String>,
}

impl Machine {
    pub(super) fn new(node: objects::Node, known: &Cluster) -> Self {
        let mut taints = node.spec.taints;
        taints.extend(node.spec.unschedulable.then(Taint::cordon));
        let mut addresses = node.status.addresses.into_iter();
        let address = addresses.find(|address| address.r#type == "InternalIP");
        let devices = node.metadata.annotation(plugin::DEVICES);
        let devices = plugin::parse_devices(devices.unwrap_or("{}")).map_err(|problem| {
            format!("its annotation {} is malformed: {problem}", plugin::DEVICES)
        });
        let labels = node.metadata.labels;
        let allocatable = Resources::parse(&node.status.allocatable);
        let chips = devices.as_ref().map_or(0, Vec::len);
        let name = labels.get(TYPE_LABEL).unwrap_or_else(|| {
            let model = labels.get(MODEL_LABEL).unwrap_or_default();
            topology_of(model, chips.max(allocatable.chips() as usize))
        });
        let topology = known.topology(name);
        Self {
            topology: topology.map_err(|error| format!("its label {TYPE_LABEL} is wrong: {error}")),
            labels,
            taints,
            allocatable,
            address: address.map(|a| a.address).unwrap_or_default(),
            devices,
        }
    }

    pub(super) fn is_cordoned(&self) -> bool {
        self.taints.contains(&Taint::cordon())
    }
}

/// The topology of a node that has only the device plugin's labels.
fn topology_of(model: &str, chips: usize) -> &'static str {
    // A plain 910B, with no digit after it, is a grade of the first generation.
    let second_generation = model.strip_prefix("910B").is_some_and(|s| !s.is_empty());
    match chips {
        _ if model.starts_with("910_93") => "superpod",
        9.. if second_generation => "module910bx16",
        _ if second_generation => "module910bx8",
        _ => "module910x8",
    }
}

/// A node that we manage, or a name that some report or pod refers to.
#[derive(Debug, Default)]
pub(super) struct Host {
    pub(super) name: Arc<str>,
    pub(super) machine: Option<Machine>,
    pub(super) report: Option<Result<Report, String>>,
    /// The pods that are bound here, or have a reservation here.
    pub(super) tenants: Vec<Uid>,
    pub(super) claim: Option<Claim>,
    /// The last `predicate-time` given out.
    pub(super) stamp: u64,
    /// The chips of pods that have ended, and when the last of them did.
    released: (ChipSet, Time),
    /// The fault that the last event told of.
    pub(super) reported: Option<String>,

    // The rest follows from the above, through `State::refresh`.
    /// Absent if the node is not managed, or has a fault.
    pub(super) chips: Option<Node>,
    pub(super) fault: Option<String>,
    /// The chips of the tenants.
    pub(super) taken: ChipSet,
    /// What the tenants leave of all other resources.
    pub(super) room: Resources,
    /// Some tenant is not bound yet, so kube-scheduler may not know of it.
    pub(super) promised: bool,
}

impl Host {
    pub(super) fn is_vacant(&self) -> bool {
        self.machine.is_none() && self.report.is_none() && self.tenants.is_empty()
    }

    pub(super) fn report(&self) -> Option<&Report> {
        self.report.as_ref()?.as_ref().ok()
    }

    /// Whether the labels and taints suit a pod that is pending.
    pub(super) fn admits(&self, pod: &Pod) -> bool {
        let both = pod.ask().zip(self.machine.as_ref());
        both.is_some_and(|(ask, machine)| ask.rules.admit(&self.name, machine))
    }

    pub(super) fn note_release(&mut self, chips: ChipSet, now: Time) {
        if !chips.is_empty() {
            self.released = (self.lagging(now) | chips, now);
        }
    }

    /// Chips that are missing from the free list only because it is not up to date.
    pub(super) fn lagging(&self, now: Time) -> ChipSet {
        match self.released {
            (chips, at) if now < at + LAG => chips,
            _ => ChipSet::EMPTY,
        }
    }

    /// Why the node takes no pods, if it has no [`chips`](Self::chips).
    pub(super) fn absence(&self) -> String {
        match (&self.machine, &self.fault) {
            (None, _) => {
                "not managed by ascend-sched: its labels do not match --node-selector".into()
            }
            (_, None) => "no report from the Ascend device plugin yet".into(),
            (_, Some(fault)) => format!("node {} is out of service: {fault}", self.name),
        }
    }

    /// The node as the placement core sees it, if there is enough to go by.
    pub(super) fn survey(&self) -> Result<Option<Node>, String> {
        let (Some(machine), Some(report)) = (&self.machine, &self.report) else {
            return Ok(None);
        };
        let topology = machine.topology.as_ref()?;
        let devices = machine.devices.as_ref()?;
        let report = report.as_ref().map_err(|problem| {
            format!(
                "ConfigMap {REPORT_PREFIX}{} is malformed: {problem}",
                self.name
            )
        })?;
        if report.switch_failed {
            return Err("the device plugin reports its switch as unhealthy".into());
        }
        let node = || {
            let ids = ChipSet::from_ids(devices.iter().map(|device| device.id))?
                | report.free
                | report.unhealthy
                | report.network_unhealthy
                | self.taken;
            let mut node = Node::new(self.name.clone(), topology);
            if !devices.is_empty() || !ids.is_subset(node.chips()) {
                node = Node::with_chips(self.name.clone(), topology, ids)?;
            }
            node.set_unhealthy(report.unhealthy)?;
            node.set_network_unhealthy(report.network_unhealthy)?;
            node.set_busy((node.chips() - report.free - report.unhealthy) | self.taken)?;
            node.set_super_pod(report.super_pod.try_into().ok());
            node.set_model(machine.labels.get(MODEL_LABEL));
            Ok(Some(node))
        };
        node().map_err(|error: ascend_sched::Error| {
            format!(
                "the chips that it and its pods name do not suit its label {TYPE_LABEL} ({error})"
            )
        })
    }
}

#[derive(Default)]
pub(super) struct Hosts {
    slots: Vec<Host>,
    by_name: HashMap<Arc<str>, Slot>,
    unused: Vec<Slot>,
}

impl Hosts {
    pub(super) fn find(&self, name: &str) -> Option<Slot> {
        self.by_name.get(name).copied()
    }

    pub(super) fn find_or_add(&mut self, name: &str) -> Slot {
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

    pub(super) fn remove(&mut self, slot: Slot) {
        let host = std::mem::take(&mut self.slots[slot]);
        self.unused.extend(self.by_name.remove(&host.name));
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// Unused slots are among them, as hosts that have nothing.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Slot, &Host)> {
        self.slots.iter().enumerate()
    }
}

impl Index<Slot> for Hosts {
    type Output = Host;
    fn index(&self, slot: Slot) -> &Host {
        &self.slots[slot]
    }
}

impl IndexMut<Slot> for Hosts {
    fn index_mut(&mut self, slot: Slot) -> &mut Host {
        &mut self.slots[slot]
    }
}

/// A set of slots, at one bit each: every waiting gang member has its own.
pub(super) type Slots = fixedbitset::FixedBitSet;
