//! Which CPUs go with each device: a pure function of the host.

mod cores;
mod divide;

use crate::{
    Binding, CpuSet, Host, HostDevice, LogicId, NodeId, PhysicalId, Result, UserId, Visible,
    Warning,
};
use cores::Core;

/// The CPUs of every device on a host.
///
/// It covers hidden devices too, and knows nothing of the visible list. Processes with the same allowed
/// CPUs therefore make the same plan, and use different CPUs with no communication.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    placements: Vec<Placement>,
    warnings: Vec<Warning>,
}

/// One device's part of a [`Plan`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// The device's number on the host, where it is known.
    pub physical_id: Option<PhysicalId>,
    /// Its number in this container, if it is mounted.
    pub logic_id: Option<LogicId>,
    /// The node that it is attached to.
    pub numa_node: Option<NodeId>,
    /// The node whose memory to prefer: the device's or, if it has none, the one with all its CPUs.
    pub memory_node: Option<NodeId>,
    /// Its CPUs. There is at least one.
    pub cpus: CpuSet,
    /// The same CPUs core by core, those of its own node first.
    pub cores: Vec<CpuSet>,
    is_remote: bool,
}

impl Plan {
    /// Divides the host's allowed CPUs. It fails only if the description contradicts itself.
    pub fn new(host: &Host) -> Result<Self> {
        host.check()?;
        let order = host_wide_order(host);
        let nodes: Vec<_> = order
            .iter()
            .map(|index| host.devices[*index].numa_node)
            .collect();
        let (cores, mut warnings) = (cores::of(host), Vec::new());

        let nodeless = nodes.iter().filter(|node| node.is_none()).count();
        if nodeless > 0 {
            warnings.push(Warning::EvenSlices {
                devices: nodeless,
                of: nodes.len(),
            });
        }
        let shares = if cores.len() >= nodes.len() {
            divide::disjoint(host, &nodes, &cores)
        } else {
            warnings.push(Warning::SharedCpus {
                cpus: cores.len(),
                devices: nodes.len(),
            });
            divide::shared(&nodes, &cores)
        };

        let mut shares: Vec<_> = order.into_iter().zip(shares).collect();
        shares.sort_by_key(|(index, _)| *index);
        let placements = host
            .devices
            .iter()
            .zip(shares)
            .map(|(device, (_, cores))| Placement::new(device, &cores));
        Ok(Self {
            placements: placements.collect(),
            warnings,
        })
    }

    /// Every device's part, in the order of [`Host::devices`].
    pub fn placements(&self) -> &[Placement] {
        &self.placements
    }

    /// The part of a mounted device.
    pub fn placement(&self, device: LogicId) -> Option<&Placement> {
        self.placements
            .iter()
            .find(|placement| placement.logic_id == Some(device))
    }

    /// The parts of the visible devices, in the order of their user ids.
    pub fn visible<'a>(
        &'a self,
        visible: &'a Visible,
    ) -> impl Iterator<Item = (UserId, &'a Placement)> {
        let ids = (0..).map(UserId).zip(visible.logic_ids());
        ids.filter_map(|(user_id, logic_id)| Some((user_id, self.placement(*logic_id)?)))
    }

    /// The warnings for a process with these visible devices: about its list, and about the plan.
    pub fn warnings(&self, visible: &Visible) -> Vec<Warning> {
        let remote = self.visible(visible).filter_map(|(device, placement)| {
            let node = placement.numa_node.filter(|_| placement.is_remote)?;
            Some(Warning::NoLocalCpus { device, node })
        });
        visible
            .warning()
            .into_iter()
            .chain(&self.warnings)
            .cloned()
            .chain(remote)
            .collect()
    }
}

/// The indices of the devices, in an order on which every container of the host agrees. A container
/// cannot learn a hidden device's physical id, but sysfs shows every PCI address.
fn host_wide_order(host: &Host) -> Vec<usize> {
    let by_address = host
        .devices
        .iter()
        .all(|device| device.pci_address.is_some());
    let mut order: Vec<_> = (0..host.devices.len()).collect();
    order.sort_by_key(|index| {
        let device = &host.devices[*index];
        (
            device.pci_address.filter(|_| by_address),
            device.physical_id.is_none(),
            device.physical_id,
        )
    });
    order
}

impl Placement {
    fn new(device: &HostDevice, cores: &[&Core]) -> Self {
        let only_node = cores.first().and_then(|first| {
            first
                .node
                .filter(|_| cores.iter().all(|core| core.node == first.node))
        });
        Self {
            physical_id: device.physical_id,
            logic_id: device.logic_id,
            numa_node: device.numa_node,
            memory_node: device.numa_node.or(only_node),
            cpus: cores.iter().flat_map(|core| core.cpus.iter()).collect(),
            cores: cores.iter().map(|core| core.cpus.clone()).collect(),
            is_remote: cores.iter().all(|core| core.node != device.numa_node),
        }
    }

    /// Binds the calling thread to these CPUs, and prefers the node's memory. See [`bind_thread`](crate::bind_thread).
    pub fn bind(&self) -> Result<Binding> {
        crate::bind_thread(&self.cpus, self.memory_node)
    }
}
