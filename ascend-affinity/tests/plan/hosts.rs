//! Hosts to plan for.

use ascend_affinity::*;

pub(crate) fn cpus(list: &str) -> CpuSet {
    list.parse().unwrap()
}

/// `nodes` nodes of `size` CPUs each, all allowed, and a mounted device for each of `devices`.
pub(crate) fn host(nodes: u32, size: u32, devices: &[Option<u32>]) -> Host {
    let mut host = Host::new((0..nodes * size).collect());
    let node = |id| NumaNode::new(NodeId(id), (id * size..(id + 1) * size).collect());
    host.numa_nodes = (0..nodes).map(node).collect();
    let device = |(id, node): (u32, &Option<u32>)| {
        HostDevice::new(PhysicalId(id), Some(LogicId(id)), node.map(NodeId))
    };
    host.devices = (0..).zip(devices).map(device).collect();
    host
}

/// Eight devices on the even nodes of a Kunpeng with 192 CPUs.
pub(crate) fn kunpeng() -> Host {
    host(8, 24, &[6, 6, 4, 4, 0, 0, 2, 2].map(Some))
}

/// The host as a container with only these devices sees it.
pub(crate) fn mounting(mut host: Host, physical_ids: &[u32]) -> Host {
    for device in &mut host.devices {
        let place = physical_ids
            .iter()
            .position(|id| Some(PhysicalId(*id)) == device.physical_id);
        device.logic_id = place.map(|place| LogicId(place as u32));
    }
    host
}

/// Each device's CPUs.
pub(crate) fn lists(host: &Host) -> Vec<String> {
    let plan = Plan::new(host).unwrap();
    plan.placements()
        .iter()
        .map(|placement| placement.cpus.to_string())
        .collect()
}

pub(crate) fn warnings(host: &Host) -> Vec<Warning> {
    Plan::new(host)
        .unwrap()
        .warnings(&Visible::all(host).unwrap())
}
