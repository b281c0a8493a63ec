//! Dividing cores among devices. A device is its index in `nodes`, which gives its NUMA node.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::cores::Core;
use crate::{Host, NodeId};

type Node = Option<NodeId>;

/// How many cores a device gets, from its own node and from others.
#[derive(Clone, Copy, Default)]
struct Quota {
    local: usize,
    remote: usize,
}

impl Quota {
    fn total(self) -> usize {
        self.local + self.remote
    }
}

/// Gives every core to one device, and every device at least one core. There must be enough.
pub(super) fn disjoint<'a>(host: &Host, nodes: &[Node], cores: &'a [Core]) -> Vec<Vec<&'a Core>> {
    let mut free = BTreeMap::<Node, VecDeque<&Core>>::new();
    for core in cores {
        free.entry(core.node).or_default().push_back(core);
    }
    let mut neighbours = BTreeMap::<Node, Vec<usize>>::new();
    for (device, node) in nodes.iter().enumerate() {
        neighbours.entry(*node).or_default().push(device);
    }
    let mut quotas = quotas(nodes, &neighbours, &free, cores.len());

    let mut shares = vec![Vec::new(); nodes.len()];
    for (device, node) in nodes.iter().enumerate() {
        if let Some(pool) = free.get_mut(node) {
            shares[device].extend(pool.drain(..quotas[device].local));
        }
    }

    // Nearest pairs first, so that no device takes the node next to another and leaves its own.
    let by_id: BTreeMap<_, _> = host.numa_nodes.iter().map(|node| (node.id, node)).collect();
    let distance = |from: NodeId, to: NodeId| {
        let known = by_id.get(&from).and_then(|node| node.distances.get(&to));
        // Nodes are numbered socket by socket and die by die, so near ones differ in low bits only.
        (known.copied().unwrap_or(u32::MAX), from.0 ^ to.0)
    };
    free.retain(|_, pool| !pool.is_empty());
    let mut pairs: Vec<_> = neighbours
        .keys()
        .flat_map(|from| free.keys().map(|to| (*from, *to)))
        .collect();
    pairs.sort_by_cached_key(|(from, to)| {
        from.zip(*to)
            .map_or((u32::MAX, u32::MAX), |(from, to)| distance(from, to))
    });
    for (from, to) in pairs {
        let pool = free.entry(to).or_default();
        for &device in &neighbours[&from] {
            let count = quotas[device].remote.min(pool.len());
            quotas[device].remote -= count;
            shares[device].extend(pool.drain(..count));
        }
    }
    shares
}

fn quotas(
    nodes: &[Node],
    neighbours: &BTreeMap<Node, Vec<usize>>,
    cores_on: &BTreeMap<Node, VecDeque<&Core>>,
    mut spare: usize,
) -> Vec<Quota> {
    let mut quotas = vec![Quota::default(); nodes.len()];
    for (node, devices) in neighbours.iter().filter(|(node, _)| node.is_some()) {
        let cores = cores_on.get(node).map_or(0, VecDeque::len);
        spare -= cores;
        for (rank, device) in devices.iter().enumerate() {
            quotas[*device].local =
                cores / devices.len() + usize::from(rank < cores % devices.len());
        }
    }

    // The cores of nodes without a device go one by one to whoever has the fewest.
    for _ in 0..spare {
        if let Some(poorest) = quotas.iter_mut().min_by_key(|quota| quota.total()) {
            poorest.remote += 1;
        }
    }

    // If that leaves a device with none, it and its neighbours draw level with the richest.
    let (takers, givers): (Vec<_>, Vec<_>) = (0..nodes.len()).partition(|device| {
        neighbours[&nodes[*device]]
            .iter()
            .any(|other| quotas[*other].total() == 0)
    });
    while let Some(&poorest) = takers.iter().min_by_key(|device| quotas[**device].total())
        && let Some(&richest) = givers.iter().max_by_key(|device| quotas[**device].local)
        && quotas[richest].local > quotas[poorest].total() + 1
    {
        quotas[richest].local -= 1;
        quotas[poorest].remote += 1;
    }
    quotas
}

/// Gives each device one CPU, where there are too few. No CPU gets two devices more than another.
pub(super) fn shared<'a>(nodes: &[Node], cpus: &'a [Core]) -> Vec<Vec<&'a Core>> {
    let mut shares = vec![Vec::new(); nodes.len()];
    let mut waiting: Vec<_> = (0..nodes.len()).collect();
    while !waiting.is_empty() {
        let mut unwanted = Vec::new();
        for cpu in cpus {
            match waiting.iter().position(|device| nodes[*device] == cpu.node) {
                Some(local) => shares[waiting.remove(local)].push(cpu),
                None => unwanted.push(cpu),
            }
        }
        // Those with no CPU on their node go first, since a later round has nothing better for them.
        waiting.sort_by_cached_key(|device| {
            Reverse(cpus.iter().all(|cpu| cpu.node != nodes[*device]))
        });
        for (device, cpu) in waiting
            .drain(..unwanted.len().min(waiting.len()))
            .zip(unwanted)
        {
            shares[device].push(cpu);
        }
    }
    shares
}
