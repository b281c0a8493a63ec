//! What must not be evicted or kept idle.

use super::objects::*;
use super::*;

fn replacement(name: &str) -> Pod {
    pod(name, 8).in_gang("g", 2).owned_by("Job", "job")
}

/// A gang of two whole nodes that has run for a while, on n0 and n1.
fn running_gang(nodes: usize) -> World {
    let mut world = World::new(&modules(nodes), owned(gang("g", 2, 8)));
    world.schedule(["g-0", "g-1"]);
    world.pass(2);
    world
}

fn drain(world: &mut World, name: &str) {
    world.set_node(&node(name, "module").tainted("NoSchedule"));
}

#[test]
fn survivors_wait_for_a_replacement_however_slow_it_is() {
    let mut world = running_gang(3);
    drain(&mut world, "n0");
    world.begin_deleting("g-0");
    world.pass(3 * TIMEOUT);
    world.delete("g-0");
    world.restart();
    world.pass(10 * TIMEOUT);
    world.assert_told("g-1", "keeps running");
    world.add([replacement("new")]);
    assert_eq!(world.schedule(["new"]), ["n2"]);
    assert_eq!(world.evicted, NOBODY);
}

#[test]
fn survivors_stay_while_there_is_room_that_the_replacement_cannot_use_yet() {
    // Its predecessor still holds the chips; or kube-scheduler keeps it back, as for a volume.
    for nodes in [2, 3] {
        let mut world = running_gang(nodes);
        world.begin_deleting("g-0");
        world.add([replacement("new")]);
        world.restart();
        world.pass(5 * TIMEOUT);
        assert_eq!(world.evicted, NOBODY);
        world.delete("g-0");
        world.schedule(["new"]);
    }
}

#[test]
fn survivors_go_once_the_replacement_has_found_no_room_for_the_whole_timeout() {
    let mut world = running_gang(2);
    drain(&mut world, "n0");
    world.delete("g-0");
    world.pass(2 * TIMEOUT - 5);
    world.add([replacement("new")]);
    world.pass(TIMEOUT - 1);
    assert_eq!(world.evicted, NOBODY);
    world.pass(2);
    assert_eq!(world.evicted, ["g-1"]);
}

#[test]
fn a_slow_replacement_of_a_whole_block_still_prefers_its_super_pod() {
    let member = |name: &str| pod(name, 16).in_gang("g", 2).annotated("sp-block", 16);
    let mut world = World::new(&super_pods(&[2]), ["a", "b"].map(member));
    let [_, home] = world.schedule(["a", "b"]);
    world.delete("b");
    super_pods(&[0, 3, 1])
        .iter()
        .for_each(|node| world.set_node(node));
    world.pass(2 * TIMEOUT);
    world.add([member("c")]);
    assert_eq!(world.schedule(["c"]), [home]);
}

/// Nodes that each run one small pod.
fn lightly_used(nodes: usize) -> World {
    let small = |i| running(&format!("s{i}"), &format!("n{i}"), 0..1);
    World::new(&modules(nodes), (0..nodes).map(small))
}

fn kept(world: &World) -> usize {
    world.state.context.claims.count()
}

#[test]
fn nodes_are_kept_only_around_the_pods_that_never_end() {
    let mut world = lightly_used(4);
    world.add([running("service", "n0", 1..2).endless()]);
    world.add(gang("all", 4, 8));
    world.pass(5 * TIMEOUT);
    assert_eq!(kept(&world), 0);
    world.add(gang("most", 3, 8));
    world.pass(TIMEOUT + 1);
    world.assert_told("most-0", "no newer pod gets chips on n1, n2, n3 until");
}

#[test]
fn the_kept_share_bounds_all_gangs_together_and_the_senior_gang_gets_it() {
    let mut world = lightly_used(6);
    world.state.context.settings.keep_share = 50;
    for (name, size) in [("huge", 4), ("first", 2), ("second", 2)] {
        world.add(gang(name, size, 8));
        world.pass(1);
    }
    world.pass(3 * TIMEOUT);
    assert_eq!(kept(&world), 2);
    world.assert_told("huge-0", "needs 4 node(s), and at most 3");
    world.assert_told("second-0", "needs 2 node(s), and at most 3");

    let elsewhere = |(pod, node): (Pod, _)| pod.urgent().pinned(node);
    world.add(
        gang("urgent", 2, 8)
            .into_iter()
            .zip(["n4", "n5"])
            .map(elsewhere),
    );
    world.pass(TIMEOUT + 1);
    assert_eq!(kept(&world), 2);
    world.add([pod("small", 1)]);
    assert_eq!(world.offer("small", &["n0", "n4"]).unwrap(), "n0");
}

#[test]
fn kept_nodes_are_reopened_at_the_time_limit_for_as_long_again() {
    let mut world = lightly_used(2);
    world.state.context.settings.keep_for = Duration::from_secs(300);
    world.add(gang("g", 2, 8));
    for (seconds, expected) in [(TIMEOUT + 298, 2), (4, 0), (296, 0), (4, 2)] {
        world.pass(seconds);
        assert_eq!(kept(&world), expected);
    }
}

fn racked(pod: Pod, app: &str) -> Pod {
    pod.labelled("app", app).in_rack_of(app)
}

#[test]
fn a_gang_with_affinity_to_itself_gets_one_rack_and_its_replacement_stays_there() {
    let pods = gang("g", 2, 8).into_iter().map(|pod| racked(pod, "g"));
    let mut world = World::new(&in_racks(&["b", "a", "b"]), pods);
    assert_eq!(world.schedule(["g-0", "g-1"]), ["n0", "n2"]);
    world.delete("g-1");
    world.add([racked(replacement("new"), "g")]);
    world.restart();
    assert_eq!(world.schedule(["new"]), ["n2"]);
}

#[test]
fn a_gang_that_fits_no_one_rack_takes_nothing_and_says_why() {
    let pods = gang("g", 2, 8).into_iter().map(|pod| racked(pod, "g"));
    let mut world = World::new(&in_racks(&["a", "b"]), pods);
    world.filter("g-0").unwrap_err();
    world.assert_refused("g-1", r#"room for 2 pod(s) on nodes with the same "rack""#);
    world.pass(2 * TIMEOUT);
    assert_eq!(kept(&world), 0);
}

#[test]
fn parts_of_a_gang_with_affinities_of_their_own_may_be_in_different_racks() {
    let pods = gang("g", 4, 8).into_iter().zip(["x", "x", "y", "y"]);
    let pods = pods.map(|(pod, app)| racked(pod, app));
    let mut world = World::new(&in_racks(&["a", "b", "c", "b", "a"]), pods);
    let mut nodes = world.schedule(["g-0", "g-1", "g-2", "g-3"]);
    nodes.chunks_mut(2).for_each(<[_]>::sort);
    nodes.as_chunks_mut::<2>().0.sort();
    assert_eq!(nodes, ["n0", "n4", "n1", "n3"]);
}

#[test]
fn a_leader_goes_where_the_workers_that_follow_it_will_fit() {
    let pods = [
        pod("leader", 8).in_gang("g", 2).labelled("app", "leader"),
        pod("worker", 8).in_gang("g", 2).in_rack_of("leader"),
    ];
    // kube-scheduler does not bring the worker until the leader is bound.
    let mut world = World::new(&in_racks(&["a", "b", "b"]), pods);
    assert_eq!(world.schedule(["leader"]), ["n1"]);
    assert_eq!(world.schedule(["worker"]), ["n2"]);
}
