use super::objects::*;
use super::*;

fn urgent_gang(size: usize, chips: u32) -> Vec<Pod> {
    gang("g", size, chips)
        .into_iter()
        .map(Pod::urgent)
        .collect()
}

fn whole_nodes(count: usize) -> Vec<Pod> {
    let tenant = |i| running(&format!("v{i}"), &format!("n{i}"), 0..8).labelled("guarded", "yes");
    (0..count).map(tenant).collect()
}

#[test]
fn the_fewest_victims_that_free_a_ring_are_chosen() {
    let mut pods: Vec<_> = (0..4)
        .map(|id| running(&format!("s{id}"), "n0", [id]))
        .collect();
    pods.extend([running("big", "n0", 4..8), pod("p", 4).urgent()]);
    let mut world = World::new(&modules(1), pods);
    assert_eq!(
        world.preempt("p", &[("n0", &["s0", "s1", "s2", "s3"])]),
        ["big"]
    );
}

#[test]
fn held_chips_wait_for_the_victim_and_the_free_list_and_survive_a_restart() {
    let nodes = [0, 1].map(|i| Node {
        busy: (0..8).collect(),
        ..node(format!("n{i}"), "module")
    });
    let mut world = World::new(&nodes, whole_nodes(2));
    world.add([pod("p", 8).urgent(), pod("thief", 1)]);
    assert_eq!(
        world.preempt("p", &[("n0", &["v0"]), ("n1", &["v1"])]),
        ["v0"]
    );
    world.begin_deleting("v0");
    world.edit("p", |pod| pod["status"]["nominatedNodeName"] = "n0".into());
    world.restart();
    world.delete("v0");
    world.wakes();
    world.assert_refused("p", "waiting for chips 0-7 of node n0");
    assert_eq!(world.preempt("p", &[("n1", &["v1"])]), NOBODY);
    world.edit_node("n0", |node| node.busy.clear());
    world.filter("thief").unwrap_err();
    assert_eq!(world.wakes(), ["p"]);
    assert_eq!(world.schedule(["p"]), ["n0"]);
}

#[test]
fn nobody_is_evicted_while_the_free_list_is_about_to_give_room() {
    let mut world = World::new(&modules(2), whole_nodes(2));
    world.edit_node("n0", |node| node.busy = (0..8).collect());
    world.delete("v0");
    world.add([pod("p", 8).urgent()]);
    world.offer("p", &["n0"]).unwrap_err();
    assert_eq!(world.preempt("p", &[("n1", &["v1"])]), NOBODY);
}

#[test]
fn nobody_is_evicted_from_chips_that_have_failed() {
    let node = Node {
        unhealthy: vec![0],
        ..node("n0", "module")
    };
    let pods = [
        running("v", "n0", 0..4),
        running("peer", "n0", [4]).urgent(),
        pod("p", 4).urgent(),
    ];
    assert_eq!(
        World::new(&[node], pods).preempt("p", &[("n0", &["v"])]),
        NOBODY
    );
}

#[test]
fn a_chipless_victim_goes_only_if_its_cpu_is_needed_or_kube_scheduler_knows_better() {
    let chipless = |cpu| running("chipless", "n0", []).cpu(cpu);
    for (tenant, expected) in [
        (chipless(10), &["v"][..]),
        (chipless(0), &["chipless", "v"]),
    ] {
        let tenants = [
            tenant,
            running("v", "n0", 0..4).cpu(50),
            running("peer", "n0", [4]).urgent(),
        ];
        let mut world = World::new(&modules(1), tenants);
        world.add([pod("p", 4).urgent().cpu(10)]);
        let proposed: &[&str] = if expected.len() == 1 {
            &["chipless"]
        } else {
            expected
        };
        assert_eq!(world.preempt("p", &[("n0", proposed)]), expected);
    }
}

#[test]
fn a_budget_is_not_spent_twice_before_its_status_catches_up() {
    let mut world = World::new(&modules(2), whole_nodes(2));
    world.state.learn(Object::Budget(parse(&budget(1))));
    world.add([pod("p", 8).urgent(), pod("q", 8).urgent()]);
    assert_eq!(world.preempt("p", &[("n0", &["v0"])]), ["v0"]);
    world.delete("v0");
    assert_eq!(world.preempt("q", &[("n1", &["v1"])]), NOBODY);
    world.state.learn(Object::Budget(parse(&budget(1))));
    assert_eq!(world.preempt("q", &[("n1", &["v1"])]), ["v1"]);
}

#[test]
fn a_gang_evicts_within_one_budget_for_all_its_members() {
    let mut world = World::new(&modules(2), whole_nodes(2));
    world.state.learn(Object::Budget(parse(&budget(1))));
    world.add(urgent_gang(2, 8));
    for member in ["g-0", "g-1"] {
        world.preempt(member, &[("n0", &["v0"]), ("n1", &["v1"])]);
    }
    world.pass(10);
    assert_eq!(world.evicted, NOBODY);
    world.state.learn(Object::Budget(parse(&budget(2))));
    world.pass(1);
    assert_eq!(world.evicted, ["v0", "v1"]);
}

#[test]
fn a_gang_evicts_no_more_than_it_lacks_and_binds_none_until_the_victims_are_gone() {
    let mut world = World::new(&modules(3), whole_nodes(2));
    world.add(urgent_gang(2, 8));
    for member in ["g-0", "g-1"] {
        world.offer(member, &["n2"]).unwrap_err();
        assert_eq!(
            world.preempt(member, &[("n0", &["v0"]), ("n1", &["v1"])]),
            NOBODY
        );
    }
    world.pass(10);
    assert_eq!(world.evicted, ["v0"]);
    for member in ["g-0", "g-1"] {
        assert!(
            world
                .offer(member, &["n2"])
                .unwrap_err()
                .contains("are being freed")
        );
    }
    world.delete("v0");
    assert_eq!(world.wakes(), ["g-0", "g-1"]);
    world.schedule(["g-0", "g-1"]);
}

#[test]
fn a_gang_whose_eviction_is_refused_turns_to_another_victim() {
    let mut world = World::new(&modules(2), whole_nodes(2));
    world.add(urgent_gang(2, 4));
    for member in ["g-0", "g-1"] {
        world.preempt(member, &[("n0", &["v0"]), ("n1", &["v1"])]);
    }
    world.pass(1);
    world.state.eviction_failed(&"v0".into(), "no");
    world.pass(1);
    assert_eq!(world.evicted, ["v0", "v1"]);
}

/// A running gang with one whole-node member on each of these nodes, called `<name>-<node>`.
fn crew(name: &str, size: usize, nodes: &[&str]) -> Vec<Pod> {
    let member = |node: &&str| running(&format!("{name}-{node}"), node, 0..8).in_gang(name, size);
    nodes.iter().map(member).collect()
}

/// Every node, with no victims proposed.
const ANYWHERE: [(&str, &[&str]); 5] = [
    ("n0", &[]),
    ("n1", &[]),
    ("n2", &[]),
    ("n3", &[]),
    ("n4", &[]),
];

#[test]
fn a_lone_preemptor_breaks_the_smaller_gang_and_all_of_that_goes() {
    let mut world = World::new(&modules(5), crew("large", 3, &["n0", "n1", "n2"]));
    world.add(crew("small", 2, &["n3", "n4"]));
    world.add([pod("p", 8).urgent()]);
    assert_eq!(world.preempt("p", &ANYWHERE), ["small-n3"]);
    world.pass(1);
    assert_eq!(world.evicted, ["small-n4"]);
}

#[test]
fn a_gang_with_members_to_spare_loses_only_the_victim() {
    let mut world = World::new(&modules(3), crew("elastic", 2, &["n0", "n1", "n2"]));
    world.add([pod("p", 8).urgent()]);
    for _ in 0..2 {
        assert_eq!(world.preempt("p", &ANYWHERE), ["elastic-n0"]);
    }
    world.pass(1);
    assert_eq!(world.evicted, NOBODY);
}

#[test]
fn a_gang_that_preempts_uses_all_the_chips_of_the_one_gang_that_it_breaks() {
    let mut world = World::new(&modules(5), whole_nodes(1));
    world.add(crew("a", 2, &["n1", "n3"]));
    world.add(crew("b", 2, &["n2", "n4"]));
    world.add(urgent_gang(2, 8));
    for member in ["g-0", "g-1"] {
        world.preempt(member, &ANYWHERE);
    }
    world.pass(1);
    assert_eq!(world.evicted, ["a-n1", "a-n3"]);
}

#[test]
fn no_member_is_preempted_if_a_budget_protects_the_rest_of_its_gang() {
    let guarded = crew("a", 2, &["n0", "n1"]).into_iter();
    let mut world = World::new(
        &modules(2),
        guarded.map(|pod| pod.labelled("guarded", "yes")),
    );
    world.state.learn(Object::Budget(parse(&budget(1))));
    world.add([pod("p", 8).urgent()]);
    assert_eq!(world.preempt("p", &ANYWHERE), NOBODY);
}
