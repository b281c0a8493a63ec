//! A description of a host: all that a plan depends on.

mod check;
mod file;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{CpuSet, LogicId, NodeId, PciAddress, PhysicalId, Warning};

/// A host's CPUs, NUMA nodes and devices, [discovered](Self::discover) or [read](Self::read).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "a host: an object with cpus_allowed, numa_nodes and devices")]
#[non_exhaustive]
pub struct Host {
    /// The CPUs that a plan may use.
    pub cpus_allowed: CpuSet,
    /// The NUMA nodes, or none if they are unknown.
    pub numa_nodes: Vec<NumaNode>,
    /// Every device of the host, including those that this container lacks.
    pub devices: Vec<HostDevice>,
    /// The CPUs of each core that has more than one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub smt_siblings: Vec<CpuSet>,
    /// What discovery could not find out. It is not stored.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

impl Host {
    /// A host with these CPUs, to which nodes and devices can be added.
    pub fn new(cpus_allowed: CpuSet) -> Self {
        Self {
            cpus_allowed,
            numa_nodes: Vec::new(),
            devices: Vec::new(),
            smt_siblings: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The devices that this container has, which are those with a logic id.
    pub fn mounted(&self) -> impl Iterator<Item = &HostDevice> {
        self.devices
            .iter()
            .filter(|device| device.logic_id.is_some())
    }
}

/// One NUMA node.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "a NUMA node: an object with id and cpus")]
#[non_exhaustive]
pub struct NumaNode {
    /// Its number.
    pub id: NodeId,
    /// Its CPUs, allowed or not.
    pub cpus: CpuSet,
    /// The firmware's relative cost of reaching each node, where it is known.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub distances: BTreeMap<NodeId, u32>,
}

impl NumaNode {
    /// A node whose distances are unknown.
    pub fn new(id: NodeId, cpus: CpuSet) -> Self {
        Self {
            id,
            cpus,
            distances: BTreeMap::new(),
        }
    }
}

/// One device of a host.
// The first three may be null but not absent, so that a misspelt key is an error.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "a device: an object with physical_id, logic_id and numa_node")]
#[non_exhaustive]
pub struct HostDevice {
    /// Its number on the host. The driver tells it only for a mounted device.
    #[serde(deserialize_with = "Option::deserialize")]
    pub physical_id: Option<PhysicalId>,
    /// Its number in this container, or `None` if it is not mounted here.
    #[serde(deserialize_with = "Option::deserialize")]
    pub logic_id: Option<LogicId>,
    /// The node that it is attached to, or `None` if it has no CPU affinity.
    #[serde(deserialize_with = "file::node_or_none")]
    pub numa_node: Option<NodeId>,
    /// Its PCI address, which the two chips of a 310P Duo card share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pci_address: Option<PciAddress>,
    /// Its card: what `npu-smi -i` takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub card_id: Option<u32>,
    /// Its place on the card: what `npu-smi -c` takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chip_id: Option<u32>,
    /// The chip's name, as the driver gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its health when it was discovered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub health: Option<Health>,
    /// How it reaches each other mounted device, where the driver says.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<LogicId, Link>,
}

impl HostDevice {
    /// A device with only the fields that a plan needs.
    pub fn new(
        physical_id: PhysicalId,
        logic_id: Option<LogicId>,
        numa_node: Option<NodeId>,
    ) -> Self {
        Self {
            physical_id: Some(physical_id),
            logic_id,
            numa_node,
            ..Self::default()
        }
    }
}

/// A device's health, in npu-smi's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Health {
    /// No alarm.
    Ok,
    /// A minor alarm.
    Warning,
    /// A major alarm.
    Alarm,
    /// A critical alarm.
    Critical,
    /// The device is absent, or its state is one that this version does not know.
    #[serde(other)]
    Unknown,
}

/// How two devices are connected, in npu-smi's words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Link {
    /// The bus between the two dies of one package.
    Sio,
    /// HCCS, directly.
    Hccs,
    /// HCCS, through a switch.
    HccsSw,
    /// UnifiedBus.
    Ub,
    /// PCIe, through one switch.
    Pix,
    /// PCIe, through several switches.
    Pxb,
    /// PCIe, through one CPU's host bridge.
    Phb,
    /// PCIe, and the link between NUMA nodes.
    Sys,
    /// A kind that the driver or this version does not know.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
