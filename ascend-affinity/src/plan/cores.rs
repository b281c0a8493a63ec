//! The pieces that a plan hands out.

use std::collections::{BTreeMap, HashMap};

use crate::{CpuSet, Host, NodeId};

/// The allowed CPUs of one core.
pub(super) struct Core {
    pub(super) node: Option<NodeId>,
    pub(super) cpus: CpuSet,
}

/// The host's cores, node by node. With fewer cores than devices, just enough of them are split
/// into single CPUs, since two devices on one core are better off than two on one CPU.
pub(super) fn of(host: &Host) -> Vec<Core> {
    let nodes = host.numa_nodes.iter();
    let node_of: HashMap<_, _> = nodes
        .flat_map(|node| node.cpus.iter().map(|cpu| (cpu, node.id)))
        .collect();
    let siblings = host
        .smt_siblings
        .iter()
        .flat_map(|set| set.iter().map(|cpu| (cpu, set.iter().next())));
    let first_sibling: HashMap<_, _> = siblings.collect();

    let mut whole = BTreeMap::<_, Vec<u32>>::new();
    for cpu in host.cpus_allowed.iter() {
        let core = first_sibling.get(&cpu).copied().flatten().unwrap_or(cpu);
        whole
            .entry((node_of.get(&cpu).copied(), core))
            .or_default()
            .push(cpu);
    }

    let mut missing = host.devices.len().saturating_sub(whole.len());
    let mut cores = Vec::new();
    for ((node, _), cpus) in whole {
        let (singles, rest) = cpus.split_at(missing.min(cpus.len() - 1));
        missing -= singles.len();
        let pieces = singles.chunks(1).chain([rest]);
        cores.extend(pieces.map(|piece| Core {
            node,
            cpus: piece.iter().copied().collect(),
        }));
    }
    cores
}
