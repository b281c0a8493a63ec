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
