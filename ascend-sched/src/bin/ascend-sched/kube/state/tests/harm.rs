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
