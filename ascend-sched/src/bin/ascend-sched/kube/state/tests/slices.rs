//! Virtual NPUs. The expected templates and limits are those of ascend-for-volcano.

use std::collections::BTreeMap;

use super::World;
use super::objects::*;

const REAL: &str = "huawei.com/AscendReal";

/// `labels` is like `level=high dvpp=yes`.
fn cores(name: &str, count: u32, labels: &str) -> Pod {
    let labels = labels.split(' ').filter_map(|label| label.split_once('='));
    let pod = pod(name, 0).asking(CORES, count);
    labels.fold(pod, |pod, (key, value)| {
        pod.labelled(&format!("vnpu-{key}"), value)
    })
}

fn holding(name: &str, count: u32, grant: &str) -> Pod {
    cores(name, count, "")
        .spec("nodeName", "n")
        .annotated(CORES, grant)
}

fn cutting(model: &'static str, server_type: &str, chips: u32) -> Node {
    let cores = server_type.rsplit('-').next().unwrap().parse().ok();
    Node {
        model,
        cores,
        ids: 0..chips,
        ..node("n", "")
    }
    .labelled("servertype", server_type)
}

/// What the next such pod gets, or why it waits.
fn ask(world: &mut World, count: u32, labels: &str) -> String {
    let name = format!("p{}", world.pods.len());
    world.add([cores(&name, count, labels)]);
    match world.filter(&name) {
        Ok(node) => {
            world.bind(&name, &node);
            world.annotation(&name, CORES).into()
        }
        Err(reason) => reason,
    }
}

#[track_caller]
fn assert_answers(node: Node, steps: &[(u32, &str, &str)]) {
    let mut world = World::new(&[node], []);
    for &(count, labels, expected) in steps {
        let answer = ask(&mut world, count, labels);
        assert!(answer.ends_with(expected), "{count} {labels}: {answer}");
    }
}

#[test]
fn cores_and_labels_choose_huaweis_template() {
    let inference = || cutting_310p("n", 4);
    let a2 = |model, server_type| cutting(model, server_type, 8);
    for (node, count, labels, expected) in [
        (inference(), 1, "", "0-vir01"),
        (inference(), 2, "", "0-vir02_1c"),
        (inference(), 2, "level=high dvpp=yes", "0-vir02"),
        (inference(), 4, "level=low", "0-vir04_3c"),
        (inference(), 4, "level=high dvpp=null", "0-vir04"),
        (inference(), 4, "dvpp=yes", "0-vir04_4c_dvpp"),
        (inference(), 4, "level=high dvpp=no", "0-vir04_3c_ndvpp"),
        (inference(), 16, "", "0,1"),
        (
            inference(),
            3,
            "",
            "valid values: 1, 2, 4, whole chips of 8 each",
        ),
        (inference(), 4, "dvpp=maybe", "valid values: yes, no, null"),
        (a2("910B1", "Ascend910B-25"), 12, "", "0-vir12_3c_32g"),
        (a2("910B2C", "Ascend910B-24"), 3, "", "0-vir03_1c_8g"),
        (
            a2("910B3", "Ascend910B-20"),
            10,
            "dvpp=yes",
            "0-vir10_3c_32g",
        ),
        (a2("910B4-1", "Ascend910B-20"), 5, "", "0-vir05_1c_16g"),
        (
            a2("910B4", "Ascend910B-20"),
            10,
            "level=high",
            "0-vir10_3c_16g",
        ),
        (
            a2("910B4", "Ascend910B-20"),
            10,
            "dvpp=yes",
            "0-vir10_4c_16g_m",
        ),
        (
            a2("910B4", "Ascend910B-20"),
            10,
            "dvpp=no",
            "0-vir10_3c_16g_nm",
        ),
        (a2("Ascend910", "Ascend910A3-20"), 5, "", "0-vir05_1c_16g"),
        (
            a2("Ascend910", "Ascend910A3-24"),
            3,
            "",
            "6, 12, whole chips of 24 each",
        ),
        (
            inference().labelled("servertype", "mine"),
            1,
            "",
            "as Ascend310P-8 does",
        ),
    ] {
        assert_answers(node, &[(count, labels, expected)]);
    }
}

#[test]
fn a_chip_is_never_cut_past_its_cores_cpus_memory_or_dvpp() {
    let one = || cutting_310p("n", 1);
    assert_answers(
        one(),
        &[
            (4, "level=high", "0-vir04"),
            (4, "level=high", "0-vir04_3c"),
            (1, "", "AI cores for a vir01"),
        ],
    );
    let mut singles = vec![(1, "", "0-vir01"); 7];
    singles.push((1, "", "AI CPUs for a vir01"));
    assert_answers(one(), &singles);
    assert_answers(
        one(),
        &[
            (4, "dvpp=yes", "_dvpp"),
            (1, "", "DVPP for a vir01"),
            (4, "dvpp=no", "0-vir04_3c_ndvpp"),
        ],
    );
    assert_answers(
        one(),
        &[
            (1, "", "0-vir01"),
            (4, "dvpp=yes", "DVPP for a vir04_4c_dvpp"),
        ],
    );
    let small = |memory| {
        cutting("910B3", "Ascend910B-20", 1).labelled("mind-cluster/npu-chip-memory", memory)
    };
    assert_answers(
        small("32G"),
        &[
            (10, "", "0-vir10_3c_32g"),
            (5, "", "memory for a vir05_1c_16g"),
        ],
    );
    assert_answers(small("16G"), &[(10, "", "memory for a vir10_3c_32g")]);
}

#[test]
fn a_310p_whose_groups_are_all_in_use_takes_only_single_cores() {
    let pods = (0..4).map(|group| {
        holding(&format!("old{group}"), 1, "0-vir01")
            .annotated(REAL, format!("Ascend310P-1c-10{group}-0_{group}"))
    });
    let mut world = World::new(&[cutting_310p("n", 1)], pods);
    assert!(ask(&mut world, 2, "").contains("whole groups of cores"));
    assert_eq!(ask(&mut world, 1, ""), "0-vir01");
}

#[test]
fn cut_chips_are_filled_first_even_once_the_free_list_has_dropped_them() {
    let node = Node {
        cut: vec![(1, "2c"), (3, "2c")],
        ..cutting_310p("n", 4)
    };
    let pods = [holding("a", 2, "1-vir02_1c"), holding("b", 4, "3-vir04_3c")];
    let mut world = World::new(&[cutting_310p("empty", 1), node], pods);
    world.restart();
    assert_eq!(
        [4, 4, 2].map(|count| ask(&mut world, count, "")),
        ["3-vir04_3c", "1-vir04_3c", "1-vir02_1c"]
    );
    assert_eq!(ask(&mut world, 16, ""), "0,2");
    assert_eq!(
        world.state.slices(),
        [
            "n  chip 1: vir02_1c, vir02_1c, vir04_3c (8 of 8 AI cores, 5 of 7 AI CPUs)",
            "n  chip 3: vir04_3c, vir04_3c (8 of 8 AI cores, 6 of 7 AI CPUs)",
        ]
    );
}

#[test]
fn a_pod_is_woken_when_a_slice_ends_and_evicted_when_its_chip_fails() {
    let pods = [
        holding("a", 4, "0-vir04_3c"),
        holding("b", 4, "0-vir04_3c").recovering("grace"),
        cores("c", 2, ""),
    ];
    let mut world = World::new(&[cutting_310p("n", 1)], pods);
    world.assert_refused("c", "AI cores");
    world.wakes();
    world.delete("a");
    assert_eq!(world.wakes(), ["c"]);
    world.edit_node("n", |node| node.unhealthy = vec![0]);
    world.assert_refused("c", "unhealthy");
    world.pass(10);
    assert_eq!(world.evicted, ["b"]);
}

#[test]
fn a_pod_holds_no_more_than_its_cores_whatever_its_annotation_says() {
    let pods = [
        holding("a", 2, "0,1"),
        holding("b", 1, "1-vir04"),
        holding("c", 4, "0-vir04"),
    ];
    let mut world = World::new(&[cutting_310p("n", 2)], pods);
    world.annotate("c", CORES, "0-vir04_3c");
    assert_eq!(ask(&mut world, 8, ""), "1");
    assert_eq!(ask(&mut world, 4, "level=high"), "0-vir04_3c");
}

#[test]
fn slices_that_the_device_plugin_swapped_are_freed_where_they_are() {
    let pods = [holding("a", 2, "0-vir02"), holding("b", 2, "1-vir02_1c")];
    let mut world = World::new(&[cutting_310p("n", 2)], pods);
    world.annotate("a", REAL, "Ascend310P-2c.1cpu-116-1_0");
    world.annotate("b", REAL, "Ascend310P-2c-100-0_0");
    world.delete("a");
    assert_eq!(
        world.state.slices(),
        ["n  chip 0: vir02 (2 of 8 AI cores, 2 of 7 AI CPUs)"]
    );
}

#[test]
fn such_a_pod_waits_if_it_names_a_larger_gang_and_preempts_nobody() {
    let pods = [
        cores("a", 1, "").in_gang("g", 2),
        cores("b", 8, "").in_gang("h", 1),
        cores("c", 1, "").urgent(),
    ];
    let mut world = World::new(&[cutting_310p("n", 1)], pods);
    world.assert_refused("a", "one by one");
    world.schedule(["b"]);
    assert!(world.preempt("c", &[("n", &["b"])]).is_empty());
}

/// The limits of a 310P, against amounts read from the names of the templates.
#[test]
fn random_pods_never_overfill_a_chip() {
    let mut rng = fastrand::Rng::with_seed(310);
    let mut world = World::new(&[cutting_310p("n", 3)], []);
    let mut bound = 0;
    for turn in 0..600 {
        let name = format!("p{turn}");
        let labels = ["", "level=high", "dvpp=yes", "dvpp=no"][rng.usize(..4)];
        world.add([cores(&name, [1, 1, 2, 4, 4, 8][rng.usize(..6)], labels)]);
        let names: Vec<_> = world.pods.keys().cloned().collect();
        // Reservations pile up before their binds, and some are lost in a restart.
        for name in names.iter().filter(|_| rng.bool()).collect::<Vec<_>>() {
            if world.pods[name]["spec"]["nodeName"].is_null()
                && world.filter(name).is_ok()
                && rng.bool()
            {
                world.bind(name, "n");
                bound += 1;
            }
        }
        if names.len() > 12 {
            world.delete(&names[rng.usize(..names.len())]);
        }
        if turn % 50 == 0 {
            world.restart();
        }
        let mut used = BTreeMap::<_, [u32; 2]>::new();
        for grant in world
            .pods
            .values()
            .filter_map(|pod| pod["metadata"]["annotations"][CORES].as_str())
        {
            let (chip, template) = grant.split_once("-vir0").unwrap_or((grant, "8_7"));
            let digit = |at: usize| template.chars().nth(at).and_then(|c| c.to_digit(10));
            let sums = used.entry(chip).or_default();
            *sums = [
                sums[0] + digit(0).unwrap(),
                sums[1] + digit(2).or(digit(0)).unwrap(),
            ];
        }
        assert!(
            used.values().all(|&[cores, cpus]| cores <= 8 && cpus <= 7),
            "{used:?}"
        );
    }
    assert!(bound > 200, "{bound}");
}

#[test]
fn static_slices_leave_a_nodes_whole_chips_in_service() {
    let kind = "10c.3cpu.32g";
    let node = Node {
        cut: vec![(2, kind)],
        ..node("n", "module-910b-8")
    };
    let slice = pod("slice", 0).asking(&format!("{NPU}-{kind}"), 1);
    let mut world = World::new(&[node], [pod("whole", 7), slice]);
    world.schedule(["whole", "slice"]);
    assert_eq!(world.chips("whole"), [0, 1, 3, 4, 5, 6, 7]);
    assert!(world.pods["slice"]["metadata"]["annotations"].is_null());
    assert_eq!(
        world.state.slices(),
        [format!("n  chip 2: {kind}, {kind} (static)")]
    );
}
