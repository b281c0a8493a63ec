//! Discovery, through the simulator's DCMI and a folder laid out like sysfs.

use ascend_affinity::*;
use ascend_sim::dcmi::{Chip, Generation};
use ascend_sim::sys::dcmi::*;
use ascend_sim::{CannVersion, Machine, control};

use crate::sysfs::*;

/// The CPUs of each visible device.
fn lists(host: &Host) -> Vec<String> {
    let (plan, visible) = (Plan::new(host).unwrap(), Visible::from_env(host).unwrap());
    plan.visible(&visible)
        .map(|(_, placement)| placement.cpus.to_string())
        .collect()
}

const KUNPENG_CPUS: [&str; 8] = [
    "144-155,168-179",
    "156-167,180-191",
    "96-107,120-131",
    "108-119,132-143",
    "0-11,24-35",
    "12-23,36-47",
    "48-59,72-83",
    "60-71,84-95",
];

#[test]
fn both_generations_give_the_same_plan_and_their_own_links() {
    for (generation, link, card) in [
        (Generation::First, Link::Hccs, Some(3)),
        (Generation::Second, Link::Ub, None),
    ] {
        Machine::new()
            .chips(kunpeng_chips(0..8))
            .dcmi(generation)
            .run(|| {
                let host = Sysfs::kunpeng().discovery().run().unwrap();
                assert_eq!(host.warnings, []);
                assert_eq!(lists(&host), KUNPENG_CPUS);
                let device = &host.devices[3];
                assert_eq!(
                    (device.card_id, device.name.as_deref(), device.health),
                    (card, Some("910B3"), Some(Health::Ok))
                );
                assert_eq!(
                    device.links,
                    [0, 1, 2, 4, 5, 6, 7].map(|id| (LogicId(id), link)).into()
                );
                assert_eq!(control::Counters::now().calls_matching("acl"), 0);
            });
    }
}

#[test]
fn each_one_device_container_gets_the_cpus_that_the_host_would_give() {
    for id in 0..8 {
        Machine::new().chips(kunpeng_chips([id])).run(|| {
            let host = Sysfs::kunpeng().discovery().run().unwrap();
            assert_eq!((host.devices.len(), host.mounted().count()), (8, 1));
            assert_eq!(lists(&host), [KUNPENG_CPUS[id as usize]]);
            assert_eq!(
                lists(&Host::from_json(serde_json::to_string(&host).unwrap()).unwrap()),
                lists(&host)
            );
        });
    }
}

#[test]
fn user_0_of_devices_3_to_7_gets_the_node_of_physical_5() {
    Machine::new()
        .chips(kunpeng_chips(3..8))
        .env("ASCEND_RT_VISIBLE_DEVICES", "2")
        .run(|| {
            let manager = AffinityManager::builder()
                .host(Sysfs::kunpeng().discovery().run().unwrap())
                .build()
                .unwrap();
            let placement = manager.placement(manager.current().unwrap()).unwrap();
            assert_eq!(manager.device_count(), 1);
            assert_eq!(
                (
                    placement.logic_id,
                    placement.physical_id,
                    placement.numa_node
                ),
                (Some(LogicId(2)), Some(PhysicalId(5)), Some(NodeId(0)))
            );
        });
}

fn duo_host() -> Sysfs {
    let sysfs = Sysfs::new(1, 8);
    for bus in [1, 2] {
        sysfs.function(bus, 0xd500, 0);
        sysfs.attribute(bus, "subsystem_device", "0x0110");
    }
    sysfs
}

#[test]
fn a_duo_card_with_id_2_is_two_devices() {
    let chips = [0, 1].map(|id| Chip::new(2, id).pci(address(1)).health(id * 2));
    Machine::new().soc("Ascend310P3").chips(chips).run(|| {
        let host = duo_host().discovery().run().unwrap();
        let mounted: Vec<_> = host
            .mounted()
            .map(|device| (device.card_id, device.chip_id, device.health))
            .collect();
        assert_eq!(
            mounted,
            [
                (Some(2), Some(0), Some(Health::Ok)),
                (Some(2), Some(1), Some(Health::Alarm))
            ]
        );
        assert_eq!((host.devices.len(), &host.warnings), (4, &vec![]));
        assert_eq!(lists(&host), ["0-1", "2-3"]);
    });
}

#[test]
fn containers_with_one_chip_each_of_a_duo_card_do_not_overlap() {
    for (id, cpus) in [(2, "4-5"), (3, "6-7")] {
        Machine::new()
            .soc("Ascend310P3")
            .chips([Chip::new(32896, id).pci(address(2))])
            .run(|| {
                assert_eq!(lists(&duo_host().discovery().run().unwrap()), [cpus]);
            });
    }
}

#[test]
fn node_minus_one_is_no_node_and_not_node_0() {
    Machine::new()
        .soc("Ascend910_9391")
        .chips([2, 3].map(|id| Chip::new(1, id).pci(address(id as u8))))
        .run(|| {
            let sysfs = Sysfs::new(2, 8);
            (0..4).for_each(|bus| sysfs.function(bus, 0xd803, -1));
            let host = sysfs.discovery().run().unwrap();
            assert!(host.devices.iter().all(|device| device.numa_node.is_none()));
            assert_eq!(lists(&host), ["8-11", "12-15"]);
            assert_eq!(host.devices[0].links[&LogicId(1)], Link::Sio);
        });
}

#[test]
fn siblings_distances_new_chips_and_virtual_functions_are_read_from_sysfs() {
    Machine::new()
        .chips([Chip::new(0, 0).pci(address(1))])
        .run(|| {
            let sysfs = Sysfs::new(1, 4);
            sysfs.write("devices/system/node/node0/distance", "10 25");
            sysfs.write("devices/system/node/node8/cpulist", "");
            for cpu in 0..4 {
                sysfs.write(
                    &format!("devices/system/cpu/cpu{cpu}/topology/thread_siblings_list"),
                    ["0,2", "1,3"][cpu % 2],
                );
            }
            (1..4).for_each(|bus| sysfs.function(bus, 0xd9ff, 0));
            sysfs.attribute(3, "physfn", "");
            let host = sysfs.discovery().run().unwrap();
            assert_eq!(
                host.numa_nodes[0].distances,
                [(NodeId(0), 10), (NodeId(8), 25)].into()
            );
            assert_eq!((host.devices.len(), lists(&host)), (2, vec!["0,2".into()]));
        });
}

#[test]
fn a_sick_device_is_listed_and_moves_nobody_s_cpus() {
    Machine::new().chips(kunpeng_chips(0..8)).run(|| {
        control::fail_call("dcmi_get_device_pcie_info_v2", 3, DCMI_ERR_CODE_TIME_OUT);
        let host = Sysfs::kunpeng().discovery().run().unwrap();
        assert_eq!(lists(&host), KUNPENG_CPUS);
        let [warning] = &host.warnings[..] else {
            panic!("{:?}", host.warnings)
        };
        assert!(
            warning
                .to_string()
                .contains("logic id 2: dcmi_get_device_pcie_info_v2 returned -8006"),
            "{warning}"
        );
    });
}

#[test]
fn without_dcmi_device_files_give_each_container_its_own_even_slice() {
    for cann in [CannVersion::V8_1, CannVersion::V9] {
        Machine::new().cann(cann).dcmi(Generation::Neither).run(|| {
            let sysfs = Sysfs::kunpeng();
            ["davinci3", "davinci6", "davinci_manager"].iter().for_each(|name| sysfs.write(&format!("dev/{name}"), ""));
            let host = sysfs.discovery().run().unwrap();
            assert_eq!(lists(&host), ["72-95", "144-167"]);
            assert!(matches!(&host.warnings[..], [Warning::NoDcmi { reason, .. }] if reason.contains("dcmi_init returned -8255")));
        });
    }
}

#[test]
fn without_dcmi_or_device_files_the_runtime_s_count_serves() {
    Machine::new()
        .devices(4)
        .dcmi(Generation::Neither)
        .env("ASCEND_RT_VISIBLE_DEVICES", "1,3")
        .run(|| {
            let host = Sysfs::new(1, 8).discovery().run().unwrap();
            assert_eq!(lists(&host), ["2-3", "6-7"]);
            assert!(matches!(
                host.warnings[..],
                [Warning::NoDcmi { .. }, Warning::HiddenDevicesUnknown]
            ));
        });
}

#[test]
fn without_dcmi_a_list_that_leaves_nothing_is_still_named() {
    Machine::new()
        .dcmi(Generation::Neither)
        .env("ASCEND_RT_VISIBLE_DEVICES", "5")
        .run(|| {
            let message = Sysfs::new(1, 8).discovery().run().unwrap_err().to_string();
            assert!(
                message.contains("ASCEND_RT_VISIBLE_DEVICES=\"5\""),
                "{message}"
            );
        });
}

#[test]
fn every_chip_is_managed_without_sysfs() {
    for soc in [
        "Ascend910A",
        "Ascend910B3",
        "Ascend910_9391",
        "Ascend310P3",
        "Ascend310B1",
    ] {
        Machine::new().soc(soc).devices(4).run(|| {
            let host = Sysfs::new(0, 0)
                .discovery()
                .cpus_allowed((0..8).collect())
                .run()
                .unwrap();
            let mut cpus = lists(&host);
            cpus.sort();
            assert_eq!(cpus, ["0-1", "2-3", "4-5", "6-7"]);
            let manager = AffinityManager::builder().host(host).build().unwrap();
            assert!(matches!(
                manager.warnings(),
                [Warning::HiddenDevicesUnknown, Warning::EvenSlices { .. }]
            ));
        });
    }
}

#[test]
fn a_failure_of_any_dcmi_call_is_a_warning_and_loses_no_device() {
    Machine::new().chips(kunpeng_chips(0..2)).run(|| {
        let sysfs = Sysfs::kunpeng();
        for nth in 1.. {
            control::fail_any_call(nth, DCMI_ERR_CODE_RESOURCE_OCCUPIED);
            let host = sysfs.discovery().run().unwrap();
            if control::stop_failing().is_empty() {
                assert!(nth > 10 && host.warnings.is_empty());
                break;
            }
            assert_eq!(lists(&host).len(), 2);
            assert!(
                host.warnings[0].to_string().contains("-8020 (busy"),
                "{:?}",
                host.warnings
            );
        }
    });
}
