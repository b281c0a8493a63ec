//! Gangs whose pods must share a rack, or another value of a node label.

use super::World;
use super::objects::*;

const REQUIRED: &str = "ascend-sched/required-levels";
const RANKS: [&str; 4] = ["g-0", "g-1", "g-2", "g-3"];

fn members(annotations: &[(&str, &str)]) -> Vec<Pod> {
    let annotate = |pod| {
        annotations
            .iter()
            .fold(pod, |pod: Pod, (key, value)| pod.annotated(key, value))
    };
    gang("g", 4, 8).into_iter().map(annotate).collect()
}

/// The rack of each rank.
fn racks(world: &mut World) -> String {
    world
        .schedule(RANKS)
        .map(|name| world.nodes[&name].rack)
        .concat()
}

fn assert_waits(world: &mut World, words: &str) {
    RANKS.iter().for_each(|name| drop(world.filter(name)));
    world.assert_refused("g-0", words);
}

#[test]
fn groups_of_consecutive_ranks_share_a_required_label() {
    let nodes = in_racks(&["a", "b", "c", "b", "c"]);
    assert_eq!(
        racks(&mut World::new(&nodes, members(&[(REQUIRED, "rack=2")]))),
        "bbcc"
    );
    assert_waits(
        &mut World::new(&nodes, members(&[(REQUIRED, "rack")])),
        "a whole group of 4 does not fit",
    );
}

#[test]
fn a_preferred_label_is_shared_as_far_as_there_is_room() {
    let pods = members(&[("ascend-sched/preferred-levels", "rack")]);
    for (nodes, expected) in [
        (&["a", "b", "b", "b", "b"][..], "bbbb"),
        (&["a", "b", "c", "b", "c"], "bbcc"),
        (&["a", "b", "c", "d"], "abcd"),
    ] {
        assert_eq!(
            racks(&mut World::new(&in_racks(nodes), pods.clone())),
            expected
        );
    }
}

#[test]
fn huaweis_multilevel_uses_the_operators_labels() {
    let nodes = in_racks(&["a", "a", "b", "c", "b", "c"])
        .into_iter()
        .zip([1, 1, 2, 2, 2, 2]);
    let nodes: Vec<_> = nodes
        .map(|(node, hall)| node.labelled("hall", hall))
        .collect();
    let world = |config| {
        let policy = ("huawei.com/schedule_policy", "multilevel");
        World::new(
            &nodes,
            members(&[policy, ("huawei.com/affinity-config", config)]),
        )
    };
    assert_eq!(racks(&mut world("level1=2,level2=4")), "bbcc");
    for (config, problem) in [
        ("level2=4", "it has no level1=PODS"),
        ("level1=3", "groups of 3 do not divide the 4 pods"),
        ("level1=0", "a whole number of 1 or more"),
        ("level1=1,level2=2,level3=4", "no node label for level3"),
    ] {
        assert_waits(&mut world(config), problem);
    }
}

#[test]
fn a_replacement_joins_its_groups_rack_after_a_restart() {
    let pods = members(&[(REQUIRED, "rack=2")]);
    let mut world = World::new(&in_racks(&["a", "a", "b", "b"]), pods.clone());
    let nodes = world.schedule(RANKS);
    world.delete("g-3");
    world.edit_node(&nodes[3], |node| node.unhealthy = vec![0]);
    world.set_node(&Node {
        rack: "a",
        ..node("n4", "module")
    });
    world.add([pods[3].clone()]);
    world.restart();
    world.assert_refused("g-3", "room for 0 of the 1");
    world.set_node(&Node {
        rack: "b",
        ..node("n5", "module")
    });
    assert_eq!(world.schedule(["g-3"]), ["n5"]);
}

#[test]
fn a_gang_preempts_only_where_its_level_can_be_met() {
    let pods = gang("g", 2, 8)
        .into_iter()
        .map(|pod| pod.urgent().annotated(REQUIRED, "rack"));
    let tenants = [running("x", "n1", 0..1), running("y", "n2", 0..8)];
    let mut world = World::new(&in_racks(&["a", "b", "a"]), pods.chain(tenants));
    for name in ["g-0", "g-1"] {
        world.offer(name, &["n0"]).unwrap_err();
        world.preempt(name, &[("n1", &["x"]), ("n2", &["y"])]);
    }
    world.pass(1);
    assert_eq!(world.evicted, ["y"]);
}

#[test]
fn an_ra_block_stays_in_one_rack_of_one_super_pod() {
    let places = [(0, 0), (0, 0), (0, 1), (1, 0), (1, 1), (1, 0), (1, 1)];
    let nodes = (0..)
        .zip(places)
        .map(|(i, (super_pod, rack))| node_950(&format!("n{i}"), super_pod, rack));
    let pods = members(&[("sp-block", "32"), ("ra-block", "16")]);
    let pods = pods.into_iter().map(|pod| pod.asking("huawei.com/npu", 8));
    let mut world = World::new(&Vec::from_iter(nodes), pods);
    assert_eq!(world.schedule(RANKS), ["n3", "n5", "n4", "n6"]);
}
