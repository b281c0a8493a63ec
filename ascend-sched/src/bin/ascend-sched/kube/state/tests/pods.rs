use super::objects::*;
use super::*;

#[test]
fn a_pod_filtered_twice_holds_one_reservation() {
    let mut world = World::new(&modules(2), [pod("a", 8), pod("b", 8), pod("c", 8)]);
    assert_eq!(
        [world.filter("a"), world.filter("a")],
        [Ok("n0".into()), Ok("n0".into())]
    );
    assert_eq!(world.offer("a", &["n1"]).unwrap(), "n1");
    assert_eq!(world.filter("b").unwrap(), "n0");
    world.assert_refused("c", "reserved for other pods");
}

#[test]
fn an_expired_reservation_wakes_those_that_it_kept_out() {
    let mut world = World::new(&modules(1), [pod("a", 8), pod("b", 8)]);
    world.filter("a").unwrap();
    world.filter("b").unwrap_err();
    world.pass(TIMEOUT - 2);
    assert_eq!(world.wakes(), NOBODY);
    assert_eq!(world.wakes(), ["a", "b"]);
    world.filter("b").unwrap();
    assert!(
        world
            .begin_bind("a", "n0")
            .unwrap_err()
            .contains("no longer fits")
    );
}

#[test]
fn chips_stay_reserved_while_the_outcome_of_a_bind_is_unknown() {
    let mut world = World::new(&modules(1), [pod("a", 8), pod("b", 8)]);
    world.filter("a").unwrap();
    let order = world.begin_bind("a", "n0").unwrap();
    world.pass(10 * TIMEOUT);
    world.assert_refused("a", "still being confirmed");
    world.filter("b").unwrap_err();
    world.state.end_bind(&order.pod.uid, Outcome::NotBound);
    assert_eq!(world.wakes(), ["a", "b"]);
    world.filter("b").unwrap();
}

#[test]
fn a_pod_bound_before_the_watch_has_seen_it_keeps_its_chips() {
    let mut world = World::new(&modules(1), [pod("b", 8)]);
    world.add_unseen(pod("a", 8));
    world.filter("a").unwrap();
    let order = world.begin_bind("a", "n0").unwrap();
    world.state.end_bind(&order.pod.uid, Outcome::Bound);
    world.pass(10 * TIMEOUT);
    world.filter("b").unwrap_err();
    // The watch catches up, first with the version from before the bind.
    world.edit("a", |_| {});
    world.filter("b").unwrap_err();
}

#[test]
fn a_pod_that_only_a_request_told_of_is_forgotten() {
    let mut world = World::new(&modules(1), []);
    world.add_unseen(pod("deleted", 8));
    world.filter("deleted").unwrap();
    world.pass(TIMEOUT + 1);
    assert!(world.state.keys(Kind::Pod).is_empty());
}

#[test]
fn predicate_time_rises_on_each_node_even_after_a_replica_whose_clock_was_ahead() {
    let ahead = 1_800_000_600_000_000_000_u64;
    let pods = [
        running("old", "n0", 0..1).annotated("predicate-time", ahead),
        running("started", "n0", 1..2).annotated("predicate-time", u64::MAX),
        running("liar", "n0", 2..3).annotated("predicate-time", i64::MAX),
        pod("a", 1),
        pod("b", 1),
    ];
    let mut world = World::new(&modules(1), pods);
    world.schedule(["a", "b"]);
    let stamps = ["a", "b"].map(|pod| {
        world
            .annotation(pod, "predicate-time")
            .parse::<u64>()
            .unwrap()
    });
    assert_eq!(stamps, [ahead + 1, ahead + 2]);
}

#[test]
fn two_pods_that_the_device_plugin_mixed_up_each_hold_what_they_use_until_they_end() {
    let real = "huawei.com/AscendReal";
    let pods = [
        running("one", "n0", 0..4).annotated(real, names(4..8)),
        running("other", "n0", 4..8).annotated(real, names(0..4)),
        pod("a", 4),
    ];
    let mut world = World::new(&modules(1), pods);
    world.filter("a").unwrap_err();
    world.begin_deleting("one");
    assert_eq!(world.wakes(), NOBODY);
    world.edit("one", |pod| pod["status"]["phase"] = "Failed".into());
    assert_eq!(world.wakes(), ["a"]);
    world.schedule(["a"]);
    assert_eq!(world.chips("a"), [4, 5, 6, 7]);
}

#[test]
fn a_chip_that_fails_between_filter_and_bind_is_not_given() {
    let mut world = World::new(&modules(1), [pod("a", 4)]);
    world.filter("a").unwrap();
    world.edit_node("n0", |node| node.unhealthy = vec![0]);
    world.bind("a", "n0");
    assert_eq!(world.chips("a"), [4, 5, 6, 7]);
}

#[test]
fn a_soft_taint_is_avoided_while_another_node_fits() {
    let nodes = [
        node("n0", "module").tainted("PreferNoSchedule"),
        node("n1", "module"),
    ];
    let mut world = World::new(&nodes, [pod("a", 8), pod("b", 8)]);
    assert_eq!(world.schedule(["a", "b"]), ["n1", "n0"]);
}

#[test]
fn a_node_that_contradicts_its_label_is_reported_once() {
    let nodes = [
        Node {
            ids: 0..16,
            ..node("n0", "module")
        },
        node("n1", "modul"),
    ];
    let mut world = World::new(&nodes, [pod("a", 1)]);
    world.assert_refused("a", "module910x8 has 8 chips");
    world.assert_refused("a", r#""modul" is unknown"#);
    world.pass(1);
    world.edit_node("n0", |node| node.busy = vec![0]);
    world.pass(1);
    assert_eq!(world.events.lines().count(), 2, "{}", world.events);
}
