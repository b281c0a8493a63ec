//! Plans for the layouts of real hosts. Each expected list is worked out from the plan's rules.

use std::path::PathBuf;

use ascend_affinity::*;

fn run(first: u32, count: u32) -> impl Iterator<Item = u32> {
    first..first + count
}

/// Half of a Kunpeng node, and the same half of the node after it.
fn halves(size: u32) -> Vec<CpuSet> {
    let device = |(id, node): (u32, u32)| {
        let first = node * size + id % 2 * size / 2;
        run(first, size / 2)
            .chain(run(first + size, size / 2))
            .collect()
    };
    (0..).zip([6, 6, 4, 4, 0, 0, 2, 2]).map(device).collect()
}

fn expected(name: &str) -> Vec<CpuSet> {
    match name {
        "910b-kunpeng192" => halves(24),
        "910b-kunpeng256-pod-0347" => halves(32),
        "a3-kunpeng320" => (0..16).map(|id| run(id * 20, 20).collect()).collect(),
        "910b-box16-xeon-smt" => (0..16).map(|id| run(id * 13, 13).collect()).collect(),
        "910b-kunpeng192-cpuset" => {
            let lists = [
                "144-155", "184-187", "156-167", "188-191", "168-171", "176-179", "172-175",
                "180-183",
            ];
            lists.map(|list| list.parse().unwrap()).into()
        }
        _ => panic!("no plan is known for {name}"),
    }
}

#[test]
#[ignore = "needs the host layouts in ASCEND_REFERENCE_DATA"]
fn every_real_host_gets_the_plan_that_the_rules_give() {
    let data = PathBuf::from(
        std::env::var_os("ASCEND_REFERENCE_DATA").expect("ASCEND_REFERENCE_DATA is not set"),
    );
    let files: Vec<_> = data
        .join("hosts")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!files.is_empty());
    for file in files {
        let (host, name) = (
            Host::read(&file).unwrap(),
            file.file_stem().unwrap().to_str().unwrap(),
        );
        let (plan, expected) = (Plan::new(&host).unwrap(), expected(name));
        assert_eq!(
            plan.placements()
                .iter()
                .map(|placement| placement.cpus.clone())
                .collect::<Vec<_>>(),
            expected,
            "{name}"
        );

        // A process that sees one device gets the same CPUs for it.
        for device in host.mounted() {
            let visible = Visible::from_list(device.logic_id.unwrap().to_string(), &host).unwrap();
            let seen: Vec<_> = plan
                .visible(&visible)
                .map(|(_, placement)| &placement.cpus)
                .collect();
            assert_eq!(
                seen,
                [&expected[device.physical_id.unwrap().0 as usize]],
                "{name}"
            );
        }
    }
}
