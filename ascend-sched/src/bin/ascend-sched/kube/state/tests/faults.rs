//! Chips and nodes that fail, or are about to.

use super::objects::*;
use super::*;

fn noded(world: &mut World, node: &str, status: &str) {
    world
        .state
        .learn(Object::Health(parse(&node_health(node, status))));
}

#[test]
fn a_node_takes_no_pods_while_noded_objects_or_cannot_be_understood() {
    for (status, words) in [
        ("UnHealthy", "NodeD reports it as unhealthy"),
        ("PreSeparate", "no new pods"),
        (
            "Sleepy",
            r#"mindx-dl-nodeinfo-n0 is malformed: its NodeStatus "Sleepy""#,
        ),
    ] {
        let mut world = World::new(&modules(1), [pod("a", 1)]);
        noded(&mut world, "n0", status);
        world.assert_refused("a", words);
        world.state.forget(Kind::Health, "mindx-dl-nodeinfo-n0");
        assert_eq!(world.wakes(), ["a"]);
        world.schedule(["a"]);
    }
}

#[test]
fn a_sub_healthy_node_is_used_only_when_no_other_fits() {
    let mut world = World::new(&modules(5), [running("old", "n0", 0..1)]);
    world.edit_node("n0", |node| node.sub_healthy = vec![7]);
    noded(&mut world, "n1", "SubHealthy");
    world.add([pod("a", 1), pod("choosy", 1).preferring("n0")]);
    assert_eq!(world.schedule(["a", "choosy"]), ["n2", "n2"]);
    world.add(gang("g", 2, 8));
    assert_eq!(world.schedule(["g-0", "g-1"]), ["n3", "n4"]);
    world.add([pod("last", 8)]);
    assert_eq!(world.schedule(["last"]), ["n1"]);
}

/// A gang of two whole nodes on n0 and n1, with a spare node.
fn job(dress: impl Fn(Pod) -> Pod) -> World {
    let mut world = World::new(&modules(3), gang("g", 2, 8).into_iter().map(dress));
    world.schedule(["g-0", "g-1"]);
    world
}

fn set_broken(world: &mut World, node: &str, chips: &[u32]) {
    world.edit_node(node, |node| node.unhealthy = chips.into());
}

#[test]
fn every_kind_of_fault_evicts_the_pod_within_ten_seconds_and_then_its_gang() {
    let faults: [fn(&mut World); 4] = [
        |world| set_broken(world, "n1", &[3]),
        |world| noded(world, "n1", "UnHealthy"),
        |world| world.edit_node("n1", |node| node.ready = false),
        |world| {
            let mut report = world.nodes["n1"].report();
            report["data"]["SwitchInfoCfg"] = r#"{"NodeStatus":"UnHealthy"}"#.into();
            world.state.learn(Object::Report(parse(&report)));
        },
    ];
    for fault in faults {
        let mut world = job(|pod| pod.recovering("grace"));
        fault(&mut world);
        world.pass(8);
        assert_eq!(world.evicted, ["g-1"]);
        world.begin_deleting("g-1");
        world.pass(1);
        assert_eq!(world.evicted, ["g-1", "g-0"]);
        assert_eq!(world.forced, NOBODY);
    }
}

#[test]
fn the_gang_of_a_pod_that_crashes_before_the_fault_is_reported_goes_too() {
    for (delay, expected) in [(4, &["g-0"][..]), (TIMEOUT, &[])] {
        let mut world = job(|pod| pod.recovering("grace"));
        world.pass(5);
        world.edit("g-1", |pod| pod["status"]["phase"] = "Failed".into());
        world.pass(delay);
        set_broken(&mut world, "n1", &[3]);
        world.pass(8);
        assert_eq!(world.evicted, expected);
    }
}

#[test]
fn what_is_no_failure_of_the_pods_own_chips_evicts_nobody() {
    let mut world = World::new(&modules(1), [running("a", "n0", 0..4).recovering("force")]);
    world.edit_node("n0", |node| {
        (node.unhealthy, node.no_network, node.sub_healthy) = (vec![4], vec![0], vec![1])
    });
    noded(&mut world, "n0", "PreSeparate");
    world.pass(TIMEOUT);
    world.state.forget(Kind::Report, "mindx-dl-deviceinfo-n0");
    world.pass(TIMEOUT);
    assert_eq!(world.forced, NOBODY);
}

#[test]
fn a_pod_with_no_label_or_no_controller_gets_one_event_and_stays() {
    let pods = [
        running("plain", "n0", 0..1).owned_by("Job", "job"),
        running("off", "n0", 1..2).recovering("off"),
        running("bare", "n0", 2..3).labelled("fault-scheduling", "grace"),
        running("theirs", "n0", 3..4)
            .recovering("grace")
            .spec("schedulerName", "volcano"),
    ];
    let mut world = World::new(&modules(1), pods);
    for chips in [&[0, 1, 2, 3][..], &[], &[0, 1, 2, 3]] {
        set_broken(&mut world, "n0", chips);
        world.pass(TIMEOUT);
    }
    assert_eq!(world.evicted, NOBODY);
    world.assert_told("plain", "chip 0 of node n0 has failed");
    world.assert_told("bare", "no controller");
    assert_eq!(world.events.matches("is not evicted").count(), 3);
}

#[test]
fn with_pod_rescheduling_on_the_pod_group_only_the_hit_pod_goes() {
    let mut world = job(|pod| pod.owned_by("Job", "job"));
    let mut group = pod_group("g", 2);
    group["metadata"]["labels"] = json!({"fault-scheduling": "force", "pod-rescheduling": "on"});
    world
        .state
        .learn(Object::Group(GroupApi::Volcano, parse(&group)));
    set_broken(&mut world, "n0", &[0]);
    world.pass(8);
    world.delete("g-0");
    world.pass(2 * TIMEOUT);
    assert_eq!(world.forced, ["g-0"]);
    assert_eq!(world.evicted, NOBODY);
    world.add([pod("new", 8).in_gang("g", 2)]);
    assert_eq!(world.schedule(["new"]), ["n2"]);
    assert_eq!(world.annotation("new", "hccl/rankIndex"), "0");
}

#[test]
fn the_gang_stays_while_a_budget_protects_the_pod_that_was_hit() {
    let mut world = job(|pod| pod.recovering("grace"));
    set_broken(&mut world, "n0", &[0]);
    world.pass(8);
    world.state.eviction_failed(&"g-0".into(), "a budget");
    world.pass(TIMEOUT + 1);
    assert_eq!(world.evicted, ["g-0", "g-0"]);
    world.delete("g-0");
    world.pass(1);
    world.state.eviction_failed(&"g-1".into(), "a budget");
    world.pass(TIMEOUT + 1);
    assert_eq!(world.evicted, ["g-0", "g-0", "g-1", "g-1"]);
}

#[test]
fn a_pod_that_cannot_finish_terminating_on_a_dead_node_is_forced_out_but_its_gang_is_not() {
    let mut world = job(|pod| {
        pod.recovering("grace")
            .spec("terminationGracePeriodSeconds", 30)
    });
    world.begin_deleting("g-0");
    world.edit_node("n0", |node| node.ready = false);
    world.pass(899);
    assert_eq!(world.forced, NOBODY);
    world.pass(10);
    assert_eq!(world.forced, ["g-0"]);
    assert_eq!(world.evicted, NOBODY);
}

#[test]
fn nobody_is_evicted_when_most_nodes_fall_silent_together() {
    let tenant = |i| running(&format!("p{i}"), &format!("n{i}"), 0..8).recovering("force");
    let mut world = World::new(&modules(6), (0..6).map(tenant));
    (0..4).for_each(|i| world.edit_node(&format!("n{i}"), |node| node.ready = false));
    world.pass(TIMEOUT);
    assert_eq!(world.forced, NOBODY);
    (1..4).for_each(|i| world.edit_node(&format!("n{i}"), |node| node.ready = true));
    world.pass(1);
    assert_eq!(world.forced, ["p0"]);
}

/// Evictions in an hour, when the only node's chip fails and recovers with this half-period and a
/// controller replaces the pod at once.
fn evictions_under_flapping(seconds: u64) -> usize {
    let mut world = World::new(&modules(1), [running("p0", "n0", 0..8).recovering("force")]);
    let mut count = 0;
    for second in 0..3600 {
        set_broken(
            &mut world,
            "n0",
            if (second / seconds).is_multiple_of(2) {
                &[2]
            } else {
                &[]
            },
        );
        world.pass(1);
        if let Some(victim) = world.forced.pop() {
            world.delete(&victim);
            count += 1;
            world.add([pod(format!("p{count}"), 8).recovering("force")]);
        }
        let name = format!("p{count}");
        if let Ok(node) = world.filter(&name) {
            world.bind(&name, &node);
        }
    }
    count
}

#[test]
fn a_flapping_report_causes_no_storm_of_evictions() {
    // The quarantine is 30 s, then 60, 120 and 240, and evictions stop once it outlasts a good spell.
    assert_eq!([5, 20, 150].map(evictions_under_flapping), [0, 1, 4]);
}
