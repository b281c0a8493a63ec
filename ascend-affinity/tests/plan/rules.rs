//! Plans whose answers were worked out from the rules.

use ascend_affinity::*;

use crate::hosts::*;

/// The one device of a process that sees `list`.
fn only_device(host: &Host, list: &str) -> (UserId, Placement) {
    let (plan, visible) = (
        Plan::new(host).unwrap(),
        Visible::from_list(list, host).unwrap(),
    );
    let [(id, placement)] = plan.visible(&visible).collect::<Vec<_>>()[..] else {
        panic!("not one device")
    };
    (id, placement.clone())
}

#[test]
fn neighbours_halve_their_node_and_top_up_from_the_one_beside_it() {
    let expected = [
        "144-155,168-179",
        "156-167,180-191",
        "96-107,120-131",
        "108-119,132-143",
        "0-11,24-35",
        "12-23,36-47",
        "48-59,72-83",
        "60-71,84-95",
    ];
    assert_eq!(lists(&kunpeng()), expected);
    assert_eq!(warnings(&kunpeng()), []);
}

#[test]
fn a_device_lists_the_cores_of_its_own_node_first() {
    let plan = Plan::new(&host(2, 2, &[Some(1)])).unwrap();
    assert_eq!(plan.placements()[0].cores, ["2", "3", "0", "1"].map(cpus));
}

#[test]
fn firmware_distances_outrank_node_numbers() {
    let mut host = host(4, 2, &[Some(0), Some(2)]);
    let distances = |row: [u32; 4]| (0..).map(NodeId).zip(row).collect();
    host.numa_nodes[0].distances = distances([10, 30, 30, 12]);
    host.numa_nodes[2].distances = distances([30, 12, 10, 30]);
    assert_eq!(lists(&host), ["0-1,6-7", "2-5"]);
}

#[test]
fn processes_that_see_two_devices_of_one_node_get_disjoint_cpus() {
    let mut host = host(8, 24, &[6, 0, 6, 0, 4, 2, 4, 2].map(Some));
    host.cpus_allowed = cpus("144-191");
    assert_eq!(only_device(&host, "0").1.cpus, cpus("144-155"));
    assert_eq!(only_device(&host, "2").1.cpus, cpus("156-167"));
}

#[test]
fn sixteen_processes_without_affinity_data_get_even_slices_by_host_wide_id() {
    let host = host(8, 40, &[None; 16]);
    for id in 0..16 {
        for (_, placement) in [
            only_device(&host, &id.to_string()),
            only_device(&mounting(host.clone(), &[id]), "0"),
        ] {
            assert_eq!(placement.cpus, (id * 20..id * 20 + 20).collect());
            assert_eq!(
                (placement.numa_node, placement.memory_node),
                (None, Some(NodeId(id / 2)))
            );
        }
    }
    assert!(matches!(
        warnings(&host)[..],
        [Warning::EvenSlices {
            devices: 16,
            of: 16,
            ..
        }]
    ));
}

#[test]
fn user_0_is_logic_2_and_physical_5_where_devices_3_to_7_are_mounted() {
    let (user_id, placement) = only_device(&mounting(kunpeng(), &[3, 4, 5, 6, 7]), "2");
    assert_eq!(
        (user_id, placement.logic_id, placement.physical_id),
        (UserId(0), Some(LogicId(2)), Some(PhysicalId(5)))
    );
    assert_eq!(
        (placement.numa_node, placement.cpus),
        (Some(NodeId(0)), cpus("12-23,36-47"))
    );
}

#[test]
fn a_device_whose_node_is_forbidden_draws_level_with_the_others_and_is_named() {
    let mut host = host(2, 8, &[Some(0), Some(1)]);
    host.cpus_allowed = cpus("8-15");
    assert_eq!(lists(&host), ["12-15", "8-11"]);
    assert!(matches!(
        warnings(&host)[..],
        [Warning::NoLocalCpus {
            device: UserId(0),
            node: NodeId(0),
            ..
        }]
    ));
}

#[test]
fn smt_siblings_stay_together() {
    let mut host = host(1, 12, &[Some(0); 4]);
    host.smt_siblings = (0..6)
        .map(|core| CpuSet::from_iter([core, core + 6]))
        .collect();
    assert_eq!(lists(&host), ["0-1,6-7", "2-3,8-9", "4,10", "5,11"]);
}

#[test]
fn cores_are_split_before_cpus_are_shared() {
    let mut host = host(1, 4, &[Some(0); 3]);
    host.smt_siblings = vec![cpus("0,2"), cpus("1,3")];
    assert_eq!(lists(&host), ["0", "2", "1,3"]);
    assert_eq!(warnings(&host), []);
}

#[test]
fn with_fewer_cpus_than_devices_they_share_and_are_told() {
    let host = host(2, 1, &[1, 0, 1, 0].map(Some));
    assert_eq!(lists(&host), ["1", "0", "1", "0"]);
    assert!(matches!(
        warnings(&host)[..],
        [Warning::SharedCpus {
            cpus: 2,
            devices: 4,
            ..
        }]
    ));
}

#[test]
fn the_largest_host_is_planned() {
    let nodes: Vec<_> = (0..1024).map(|id| Some(id / 2 * 2)).collect();
    let plan = Plan::new(&host(1024, 8, &nodes)).unwrap();
    assert!(
        plan.placements()
            .iter()
            .all(|placement| placement.cpus.len() == 8)
    );
}
