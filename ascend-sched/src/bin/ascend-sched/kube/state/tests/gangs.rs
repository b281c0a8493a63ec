use super::objects::*;
use super::*;

#[test]
fn the_last_member_to_pass_the_filter_wakes_the_others() {
    let mut world = World::new(&modules(3), gang("g", 3, 8));
    world.assert_refused("g-0", "not offered those nodes for pod(s) g-1, g-2");
    world.filter("g-1").unwrap_err();
    assert_eq!(world.wakes(), NOBODY);
    world.filter("g-2").unwrap();
    assert_eq!(world.wakes(), ["g-0", "g-1"]);
}

#[test]
fn a_member_whose_node_is_no_longer_offered_is_planned_again() {
    let mut world = World::new(&modules(3), gang("g", 2, 8));
    world.filter("g-0").unwrap_err();
    assert_eq!(world.filter("g-1").unwrap(), "n1");
    world.bind("g-1", "n1");
    assert_eq!(world.offer("g-0", &["n2"]).unwrap(), "n2");
}

#[test]
fn a_cleared_member_is_not_bound_once_another_has_lost_its_chips() {
    let mut world = World::new(&modules(2), gang("g", 2, 8));
    world.filter("g-0").unwrap_err();
    assert_eq!(world.filter("g-1").unwrap(), "n1");
    world.edit_node("n0", |node| node.no_network = vec![3]);
    assert!(
        world
            .begin_bind("g-1", "n1")
            .unwrap_err()
            .contains("room for 1 of the 2")
    );
    world.add([pod("other", 8)]);
    assert_eq!(world.offer("other", &["n1"]).unwrap(), "n1");
}

#[test]
fn each_member_goes_only_where_it_was_offered() {
    let mut world = World::new(&modules(2), gang("g", 2, 8));
    world.filter("g-0").unwrap_err();
    assert_eq!(world.offer("g-1", &["n0"]).unwrap(), "n0");
    assert_eq!(world.filter("g-0").unwrap(), "n1");
}

#[test]
fn a_lone_pod_cannot_take_the_cpu_that_is_planned_for_a_gang() {
    let mut world = World::new(
        &modules(1),
        gang("g", 2, 1).into_iter().map(|pod| pod.cpu(30)),
    );
    world.filter("g-0").unwrap_err();
    world.filter("g-1").unwrap();
    world.add([pod("a", 1).cpu(5)]);
    world.assert_refused("a", "its cpu is reserved");
}

#[test]
fn members_with_one_host_port_or_anti_affinity_share_no_node() {
    let with_port = |mut pod: Pod| {
        pod.0["spec"]["containers"][0]["ports"] = json!([{"hostPort": 80}]);
        pod
    };
    let apart = |pod: Pod| {
        let terms = json!([{"labelSelector": {"matchLabels": {"app": "g"}}}]);
        let rules = json!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
        pod.labelled("app", "g")
            .spec("affinity", json!({"podAntiAffinity": rules}))
    };
    for change in [with_port, apart] {
        let mut world = World::new(&modules(2), gang("g", 2, 1).into_iter().map(change));
        assert_eq!(world.schedule(["g-0", "g-1"]), ["n0", "n1"]);
    }
}

#[test]
fn a_gang_stays_on_one_chip_model_if_it_can() {
    let models = [("a", "910B3"), ("b", "910B4"), ("c", "910B4")];
    let nodes = models.map(|(name, model)| Node {
        model,
        ..node(name, "module-910b-8")
    });
    assert_eq!(
        World::new(&nodes, gang("g", 2, 8)).schedule(["g-0", "g-1"]),
        ["b", "c"]
    );
    assert_eq!(
        World::new(&nodes[..2], gang("g", 2, 8)).schedule(["g-0", "g-1"]),
        ["a", "b"]
    );
}

#[test]
fn ranks_come_from_the_annotation_or_else_the_index() {
    let member = |name| pod(name, 1).in_gang("g", 3).owned_by("Job", "g");
    let index = "batch.kubernetes.io/job-completion-index";
    let pods = [
        member("a").annotated(index, 2),
        member("b")
            .annotated(index, 1)
            .annotated("hccl/rankIndex", 0),
        member("c"),
    ];
    let mut world = World::new(&modules(1), pods);
    world.schedule(["a", "b", "c"]);
    assert_eq!(
        ["a", "b", "c"].map(|pod| world.annotation(pod, "hccl/rankIndex")),
        ["2", "0", "1"]
    );
}

#[test]
fn a_gang_that_is_described_wrongly_is_told_how() {
    for (key, values, words) in [
        (
            "ascend-sched/gang-size",
            ["two", "two"],
            "must be a whole number from 1 to",
        ),
        (
            "ascend-sched/gang-size",
            ["2", "3"],
            r#"is "2" in pod a but "3" in pod b"#,
        ),
        (
            "hccl/rankIndex",
            ["1", "1"],
            "pods a and b both have rank 1",
        ),
        ("hccl/rankIndex", ["0", "-1"], "in pod b, hccl/rankIndex"),
        ("sp-block", ["-16", "-16"], "sp-block is \"-16\""),
        ("sp-block", ["8", "8"], "valid values: 16, 32"),
    ] {
        let member = |(name, value)| pod(name, 16).in_gang("g", 2).annotated(key, value);
        let mut world = World::new(
            &super_pods(&[2]),
            ["a", "b"].into_iter().zip(values).map(member),
        );
        world.filter("a").unwrap_err();
        world.assert_refused("b", words);
    }
}

#[test]
fn members_beyond_the_size_do_not_hold_back_the_gang() {
    let pods = ["a", "b", "c"].map(|name| pod(name, 8).in_gang("g", 2));
    let mut world = World::new(&modules(2), pods);
    world.filter("c").unwrap_err();
    world.schedule(["a", "b"]);
    world.pass(2 * TIMEOUT);
    assert_eq!(world.evicted, NOBODY);
    world.wakes();
    world.set_node(&node("n2", "module"));
    assert_eq!(world.wakes(), ["c"]);
    assert_eq!(world.schedule(["c"]), ["n2"]);
}

#[test]
fn a_gang_half_bound_for_the_timeout_loses_its_reservations_and_its_members() {
    let mut world = World::new(&modules(2), owned(gang("g", 2, 8)));
    world.add([pod("other", 8)]);
    world.filter("g-0").unwrap_err();
    world.schedule(["g-1"]);
    world.filter("other").unwrap_err();
    world.pass(TIMEOUT - 1);
    assert_eq!(world.evicted, NOBODY);
    world.pass(2);
    assert_eq!(world.evicted, ["g-1"]);
    world.assert_refused("g-0", "only 1 of its 2 members exist");
    assert_eq!(world.filter("other").unwrap(), "n0");
}

#[test]
fn a_half_bound_gang_gets_its_chips_back_first_after_a_restart() {
    let mut world = World::new(&modules(2), [pod("older", 8)]);
    world.pass(1);
    world.add(gang("g", 2, 8));
    world.filter("g-0").unwrap_err();
    world.schedule(["g-1"]);
    world.restart();
    world.assert_refused("older", "reserved for other pods");
    world.schedule(["g-0"]);
}

#[test]
fn newer_pods_do_not_get_the_node_that_a_replacement_is_waiting_for() {
    let mut world = World::new(&modules(2), gang("g", 2, 8));
    let [lost, _] = world.schedule(["g-0", "g-1"]);
    world.edit_node(&lost, |node| node.busy = (0..8).collect());
    world.delete("g-0");
    world.pass(1);
    world.add([pod("new", 8).in_gang("g", 2), pod("small", 1)]);
    world.pass(1);
    world.edit_node(&lost, |node| node.busy.clear());
    world.assert_refused("small", "kept for gang");
    assert_eq!(world.schedule(["new"]), [lost]);
}

#[test]
fn a_gang_that_is_finishing_or_is_another_schedulers_is_never_evicted() {
    let mut world = World::new(&modules(3), owned(gang("g", 2, 8)));
    world.add([running("v", "n2", 0..8)
        .in_gang("v", 2)
        .owned_by("Job", "v")
        .spec("schedulerName", "volcano")]);
    world.schedule(["g-0", "g-1"]);
    world.edit("g-0", |pod| pod["status"]["phase"] = "Succeeded".into());
    world.restart();
    world.delete("g-0");
    world.pass(2 * TIMEOUT);
    assert_eq!(world.evicted, NOBODY);
}

#[test]
fn the_finished_pods_of_an_earlier_run_do_not_complete_a_gang() {
    let mut world = World::new(&modules(2), gang("g", 2, 8));
    world.schedule(["g-0", "g-1"]);
    for name in ["g-0", "g-1"] {
        world.edit(name, |pod| pod["status"]["phase"] = "Succeeded".into());
    }
    world.add([pod("again", 8).in_gang("g", 2)]);
    world.assert_refused("again", "only 1 of its 2 members exist");
}

#[test]
fn a_lost_block_waits_for_its_super_pod_before_it_moves() {
    let member = |name: &str| pod(name, 16).in_gang("g", 2).annotated("sp-block", 16);
    let mut world = World::new(&super_pods(&[2]), ["a", "b"].map(member));
    let [_, lost] = world.schedule(["a", "b"]);
    world.delete("b");
    world.edit_node(&lost, |node| node.unhealthy = vec![0]);
    world.set_node(&super_pods(&[0, 1])[0]);
    world.add([member("c")]);
    world.restart();
    world.assert_refused("c", "outside super-pod 0");
    world.pass(TIMEOUT / 2 + 1);
    assert_eq!(world.schedule(["c"]), ["s1-0"]);
    assert_eq!(world.annotation("c", "hccl/rankIndex"), "1");
}

#[test]
fn a_starving_gang_keeps_only_what_it_needs_and_moves_on_from_a_pod_that_never_ends() {
    let mut world = World::new(&modules(3), [running("forever", "n0", 0..1)]);
    world.pass(5);
    world.add([running("b", "n1", 0..2), running("c", "n2", 0..4)]);
    world.add(gang("g", 2, 8));
    world.pass(TIMEOUT + 1);
    world.add([pod("small", 1), pod("urgent", 1).urgent()]);
    assert!(
        world
            .offer("small", &["n0", "n1"])
            .unwrap_err()
            .contains("kept for gang")
    );
    world.offer("urgent", &["n1"]).unwrap();
    world.delete("urgent");
    world.delete("b");
    world.pass(2 * TIMEOUT);
    assert_eq!(world.filter("small").unwrap(), "n0");
    world.delete("c");
    assert_eq!(world.schedule(["g-0", "g-1"]), ["n1", "n2"]);
}

#[test]
fn no_node_is_kept_for_a_gang_that_more_chips_would_not_help() {
    // One could not fit an empty cluster, and kube-scheduler never offers the other a node.
    for pods in [gang("huge", 3, 8), gang("stuck", 2, 8)] {
        let mut world = World::new(&modules(2), pods);
        world.pass(5 * TIMEOUT);
        world.add([pod("small", 1)]);
        world.filter("small").unwrap();
    }
}

#[test]
fn the_rank_table_is_withdrawn_while_a_member_waits_and_retried_until_it_is_written() {
    let member = |name: &str| pod(name, 16).in_gang("g", 2).annotated("sp-block", 32);
    let mut world = World::new(&super_pods(&[2]), ["a", "b"].map(member));
    let next = |world: &mut World, exists| {
        world.pass(2);
        let table = world.tables.pop()?;
        world.state.end_table(&table, Ok(exists));
        serde_json::from_str::<Value>(&table.json.unwrap()).ok()
    };
    world.schedule(["a", "b"]);
    assert_eq!(next(&mut world, false).unwrap()["version"], "1.2");
    assert_eq!(
        next(&mut world, true).unwrap()["super_pod_list"][0]["super_pod_id"],
        "0"
    );
    assert_eq!(next(&mut world, true), None);
    world.edit("b", |pod| pod["status"]["podIP"] = "198.51.100.4".into());
    assert_eq!(
        next(&mut world, true).unwrap()["server_list"][1]["container_ip"],
        "198.51.100.4"
    );
    world.delete("b");
    world.add([member("c")]);
    assert_eq!(
        next(&mut world, true).unwrap(),
        json!({"status": "initializing"})
    );
}
