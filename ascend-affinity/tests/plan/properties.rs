//! What holds on any host.

use std::collections::BTreeMap;

use ascend_affinity::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::hosts::mounting;

/// Nodes of any size, none included, with or without SMT, under any cpuset.
fn hosts() -> impl Strategy<Value = Host> {
    let devices = vec(proptest::option::weighted(0.85, 0..8_u32), 1..17);
    let allowed = prop_oneof![Just(1.0), Just(0.7), Just(0.15)]
        .prop_flat_map(|share| vec(proptest::bool::weighted(share), 160));
    (vec(0..10_u32, 1..9), 1..3_u32, devices, allowed).prop_map(
        |(sizes, threads, devices, allowed)| {
            // One core is on no node.
            let cores = sizes.iter().sum::<u32>() + 1;
            let siblings = |core: u32| (0..threads).map(move |thread| core + thread * cores);
            let mut host = Host::new(
                (0..cores * threads)
                    .filter(|cpu| *cpu == 0 || allowed[*cpu as usize])
                    .collect(),
            );
            host.smt_siblings = (0..cores).map(|core| siblings(core).collect()).collect();
            let mut first = 0;
            for (id, size) in (0..).zip(&sizes) {
                host.numa_nodes.push(NumaNode::new(
                    NodeId(id),
                    (first..first + size).flat_map(siblings).collect(),
                ));
                first += size;
            }
            for (id, node) in (0..).zip(devices) {
                let node = node.map(|node| NodeId(node % sizes.len() as u32));
                host.devices
                    .push(HostDevice::new(PhysicalId(id), Some(LogicId(id)), node));
            }
            host
        },
    )
}

fn local_cpus(host: &Host, placement: &Placement) -> CpuSet {
    let node = host
        .numa_nodes
        .iter()
        .find(|node| Some(node.id) == placement.numa_node);
    node.map(|node| node.cpus.intersection(&host.cpus_allowed))
        .unwrap_or_default()
}

fn has_a_core_for_each_device(host: &Host) -> bool {
    let usable = |core: &&CpuSet| !core.intersection(&host.cpus_allowed).is_empty();
    host.smt_siblings.iter().filter(usable).count() >= host.devices.len()
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn devices_get_all_allowed_cpus_and_share_only_when_they_must(host in hosts()) {
        let plan = Plan::new(&host).unwrap();
        let mut users = BTreeMap::<u32, usize>::new();
        for placement in plan.placements() {
            prop_assert!(!placement.cpus.is_empty());
            placement.cpus.iter().for_each(|cpu| *users.entry(cpu).or_default() += 1);
        }
        prop_assert_eq!(&users.keys().copied().collect::<CpuSet>(), &host.cpus_allowed);
        let most = host.devices.len().div_ceil(host.cpus_allowed.len());
        prop_assert_eq!(users.values().max(), Some(&most));
        let warnings = plan.warnings(&Visible::all(&host).unwrap());
        prop_assert_eq!(warnings.iter().any(|warning| matches!(warning, Warning::SharedCpus { .. })), most > 1);
    }

    #[test]
    fn a_device_leaves_its_node_only_when_its_neighbours_have_the_rest(host in hosts()) {
        let plan = Plan::new(&host).unwrap();
        for placement in plan.placements() {
            let local = local_cpus(&host, placement);
            if !placement.cpus.difference(&local).is_empty() {
                let neighbours = plan.placements().iter().filter(|other| other.numa_node == placement.numa_node);
                let theirs = neighbours.flat_map(|other| other.cpus.iter()).collect();
                prop_assert_eq!(local.difference(&theirs), CpuSet::default());
            }
        }
    }

    #[test]
    fn neighbours_differ_by_at_most_one_core(host in hosts()) {
        let plan = Plan::new(&host).unwrap();
        for a in plan.placements() {
            let local = local_cpus(&host, a);
            let on_node = |placement: &Placement| placement.cores.iter().filter(|core| !core.intersection(&local).is_empty()).count();
            for b in plan.placements().iter().filter(|b| b.numa_node == a.numa_node) {
                prop_assert!(a.cores.len().abs_diff(b.cores.len()) <= 1);
                prop_assert!(on_node(a).abs_diff(on_node(b)) <= 1);
            }
        }
    }

    #[test]
    fn siblings_go_to_one_device_while_there_are_enough_cores(host in hosts().prop_filter("too few cores", has_a_core_for_each_device)) {
        let plan = Plan::new(&host).unwrap();
        for core in &host.smt_siblings {
            let owners = plan.placements().iter().filter(|placement| !placement.cpus.intersection(core).is_empty());
            prop_assert!(owners.count() <= 1);
        }
    }

    #[test]
    fn cpus_depend_on_neither_what_is_mounted_nor_the_order_of_the_file(host in hosts(), mounted in any::<u16>()) {
        let ids: Vec<_> = (0..host.devices.len() as u32).filter(|id| mounted >> id & 1 == 1).collect();
        let mut container = mounting(host.clone(), &ids);
        container.devices.reverse();
        container.numa_nodes.reverse();
        let by_id = |host: &Host| -> BTreeMap<_, _> {
            let plan = Plan::new(host).unwrap();
            plan.placements().iter().map(|placement| (placement.physical_id, placement.cpus.clone())).collect()
        };
        prop_assert_eq!(by_id(&container), by_id(&host));
    }

    #[test]
    fn a_host_survives_its_file(host in hosts()) {
        prop_assert_eq!(Host::from_json(serde_json::to_string(&host).unwrap()).unwrap(), host);
    }
}
