//! Kinds of node, and the names of their resources and chips.

use serde_json::{Value, json};

use super::objects::*;
use super::{NOBODY, World, parse};
use crate::kube::state::{Kind, Object};

const INFERENCE: &str = "huawei.com/Ascend310P";
const NEWEST: &str = "huawei.com/npu";

fn asking(name: &str, resource: &str, count: u32) -> Pod {
    pod(name, 0).asking(resource, count)
}

#[test]
fn a_node_gets_its_topology_from_what_the_device_plugin_writes() {
    let plain = |model, chips| Node {
        model,
        ids: 0..chips,
        ..node("n", "")
    };
    let annotated = |mut node: Node, key, value: &str| {
        node.metadata.push(("annotations", key, value.into()));
        node
    };
    let newest = |chips| plain("Ascend950PR", chips);
    let typed = |kind, node| Node { kind, ..node };
    for (node, expected) in [
        (plain("910B", 8), "module910x8"),
        (plain("910B4", 8), "module910bx8"),
        (plain("910B2C", 16), "module910bx16"),
        (plain("910_9392", 16), "superpod"),
        (plain("Ascend910", 16), "superpod"),
        (
            plain("Ascend910", 8).labelled("servertype", "Ascend910A3-20"),
            "superpodx8",
        ),
        (
            annotated(plain("Ascend910", 8), "serverType", "A3"),
            "superpodx8",
        ),
        (
            typed("module-a3-8-super-pod", plain("Ascend910", 8)),
            "superpodx8",
        ),
        (
            typed("card-910b-infer", plain("910B4", 2)),
            "card910bx2infer",
        ),
        (typed("card-910b-infer", plain("910B4", 8)), "card910x8"),
        (typed("my-cards", plain("910B4", 4)), "card910x8"),
        (node_310p("n", 4), "card310p"),
        (
            node_310p("n", 4).labelled("infer-card-type", "card-300i-duo"),
            "duo310p",
        ),
        (
            annotated(newest(8), "cardType", "300I-Atlas350"),
            "atlas350x8",
        ),
        (
            annotated(newest(16), "cardType", "300I-Atlas350-4p"),
            "atlas350x16mesh",
        ),
        (typed("chip4-node8", newest(8)), "atlas350x8mesh"),
        (newest(8), "atlas850"),
        (
            newest(8).labelled("huawei.com/topotree.superpodid", 0),
            "atlas850superpod",
        ),
        (node_950("n", 0, 0), "atlas950"),
    ] {
        let (cluster, notes) = World::new(&[node], []).state.snapshot().unwrap();
        assert_eq!(notes, NOBODY, "{expected}");
        assert_eq!(cluster.nodes()[0].topology().name(), expected);
    }
}

#[test]
fn each_resource_is_served_on_its_own_nodes_and_outlasts_a_restart() {
    let renamed = |name, naming| Node {
        naming,
        ..node(name, "module")
    };
    let kinds = [
        (node("old", "module"), "Ascend910-2,Ascend910-3"),
        (node_310p("inference", 4), "Ascend310P-2,Ascend310P-3"),
        (node_950("newest", 0, 0), "npu-4,npu-5"),
        (
            renamed("cloud", ("huawei.com/ascend-1980", "ascend-1980-")),
            "ascend-1980-2,ascend-1980-3",
        ),
        (renamed("own", ("example.com/chip", "chip")), "chip2,chip3"),
    ];
    let mut world = World::new(&kinds.clone().map(|(node, _)| node), []);
    for (node, second) in kinds {
        let (resource, names) = (
            node.naming.0,
            ["a", "b"].map(|n| format!("{n}-{}", node.name)),
        );
        for name in &names {
            world.restart();
            world.add([asking(name, resource, 2)]);
            assert_eq!(world.schedule([name]), [node.name.as_str()]);
        }
        assert_eq!(world.annotation(&names[1], resource), second);
    }
    assert_eq!(world.events, "");
}

#[test]
fn a_request_that_cannot_be_served_waits_with_the_reason() {
    let unknown = Node {
        naming: ("example.com/other", "x-"),
        ..node("n1", "module")
    };
    let mut both = pod("both", 1);
    both.0["spec"]["containers"][0]["resources"]["requests"][INFERENCE] = "1".into();
    let pods = [
        asking("hami", "huawei.com/Ascend910B3", 1),
        asking("unknown", "example.com/other", 1),
        pod("soft", 4).labelled("huawei.com/scheduler.softShareDev.policy", "elastic"),
        both,
        asking("copy", CORES, 1).annotated("huawei.com/AscendReal", "Ascend310P-1c-100-0"),
        pod("plain", 1),
    ];
    let mut world = World::new(&[node("n0", "module"), unknown], pods);
    world.assert_refused("hami", "only another NPU resource");
    assert!(
        world
            .offer("unknown", &["n1"])
            .unwrap_err()
            .contains("only with --resource")
    );
    world.assert_refused("soft", "cannot serve shared chips");
    world.assert_refused("both", "only one NPU resource");
    world.assert_refused("copy", "create it again without that");
    for name in ["hami", "unknown", "soft", "both"] {
        world.begin_bind(name, "n0").unwrap_err();
    }

    let mut shared = node("n0", "module").object();
    shared["status"]["allocatable"][NPU] = "800".into();
    world.state.learn(Object::Node(parse(&shared)));
    world.assert_refused("plain", "-shareDevCount");
}

#[test]
fn a_pod_holds_no_chips_through_a_resource_that_its_node_lacks() {
    let squatter = |name, resource, list: &str| {
        asking(name, resource, 8)
            .spec("nodeName", "n0")
            .annotated(resource, list)
    };
    let pods = [
        squatter("a", INFERENCE, &names(0..8)),
        squatter("b", CORES, "0,1,2"),
        pod("p", 8),
    ];
    assert_eq!(World::new(&modules(1), pods).schedule(["p"]), ["n0"]);
}

#[test]
fn a_gang_on_310p_nodes_needs_no_word_on_their_network() {
    let members = gang("g", 3, 0)
        .into_iter()
        .map(|pod| pod.asking(INFERENCE, 3));
    let mut world = World::new(
        &[node_310p("a", 4), node_310p("b", 4), node("c", "module")],
        members,
    );
    ["g-0", "g-1"]
        .into_iter()
        .for_each(|name| drop(world.filter(name)));
    world.assert_refused("g-2", "room for 2 of the 3");
    world.edit_node("b", |node| node.ids = 0..6);
    world.pass(1);
    let mut nodes = world.schedule(["g-0", "g-1", "g-2"]);
    nodes.sort();
    assert_eq!(nodes, ["a", "b", "b"]);
}

#[test]
fn huaweis_labels_choose_the_rule_for_duo_cards() {
    let duo = Node {
        busy: vec![0, 2],
        ..node_310p("duo", 6)
    }
    .labelled("infer-card-type", "card-300i-duo");
    let nodes = [
        duo,
        Node {
            busy: vec![0],
            ..node_310p("plain", 3)
        },
    ];
    for (label, value, chips, expected) in [
        ("distributed", "false", 2, Ok("1,Ascend310P-3")),
        ("distributed", "true", 2, Ok("4,Ascend310P-5")),
        ("npu-310-strategy", "card", 2, Ok("4,Ascend310P-5")),
        ("npu-310-strategy", "card", 3, Err("valid values: 1, 2")),
        ("distributed", "true", 4, Err("does not list enough chips")),
    ] {
        let pod = asking("p", INFERENCE, chips)
            .labelled("duo", "true")
            .labelled(label, value);
        let mut world = World::new(&nodes, [pod]);
        match expected {
            Err(reason) => world.assert_refused("p", reason),
            Ok(chips) => {
                assert_eq!(world.schedule(["p"]), ["duo"]);
                assert_eq!(
                    world.annotation("p", INFERENCE),
                    format!("Ascend310P-{chips}")
                );
            }
        }
    }
}

#[test]
fn a_950s_pod_lists_logic_ids_and_is_hit_by_the_fault_of_a_physical_one() {
    let nodes = [node_950("n0", 0, 0)];
    let mut world = World::new(&nodes, [asking("p", NEWEST, 1).recovering("grace")]);
    world.schedule(["p"]);
    assert_eq!(world.annotation("p", NEWEST), "npu-7");
    world.restart();
    let busy = |world: &World| {
        world.state.snapshot().unwrap().0.nodes()[0]
            .busy()
            .to_string()
    };
    assert_eq!(busy(&world), "0");

    // The device plugin answers with the physical id.
    world.annotate("p", "huawei.com/AscendReal", "npu-0");
    world.state.forget(Kind::Node, "n0");
    world.edit("p", |pod| pod["metadata"]["labels"]["note"] = "x".into());
    world.edit_node("n0", |node| node.unhealthy = vec![7]);
    world.pass(10);
    assert_eq!((busy(&world), world.evicted.len()), ("0".into(), 0));
    world.edit_node("n0", |node| node.unhealthy = vec![0]);
    world.pass(10);
    assert_eq!(world.evicted, ["p"]);
}

#[test]
fn a_950s_gang_gets_its_configuration_and_rank_table_2() {
    let members = gang("g", 2, 0).into_iter().map(|pod| pod.asking(NEWEST, 8));
    let mut world = World::new(&[node_950("n0", 3, 0), node_950("n1", 3, 0)], members);
    let nodes = world.schedule(["g-0", "g-1"]);
    let text = world.annotation(
        "g-1",
        "ascend.kubectl.kubernetes.io/ascend-npu-configuration",
    );
    let configuration: Value = serde_json::from_str(text).unwrap();
    let chip = &configuration["devices"][2];
    let address = format!("{}:2", nodes[1]);
    assert_eq!(
        json!([
            chip["device_id"],
            chip["levelList"][0]["info"]["UB"]["rank_addr_list"][0]["addr"]
        ]),
        json!(["2", address])
    );

    world.pass(1);
    let table: Value = serde_json::from_str(world.tables[0].json.as_ref().unwrap()).unwrap();
    let rank = &table["rank_list"][10];
    assert_eq!(
        json!([
            table["version"],
            table["rank_count"],
            rank["rank_id"],
            rank["local_id"]
        ]),
        json!(["2.0", 16, 10, 2])
    );
    assert_eq!(rank["level_list"][0]["rank_addr_list"][0]["addr"], address);
}

#[test]
fn an_a3_gang_of_small_pods_gets_whole_pairs() {
    let node = Node {
        busy: vec![0, 3],
        ..node("n0", "module-a3-16-super-pod")
    };
    let mut world = World::new(&[node], gang("g", 2, 6));
    world.schedule(["g-0", "g-1"]);
    assert_eq!(
        [world.chips("g-0"), world.chips("g-1")].concat(),
        Vec::from_iter(4..16)
    );
}
