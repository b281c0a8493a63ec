//! Pods that other projects make, and what Huawei's operator expects of us.

use super::objects::*;
use super::*;

/// The table that would be written now.
fn table(world: &mut World) -> Result<Value, String> {
    let mut last = None;
    for _ in 0..2 {
        world.pass(1);
        if let Some(table) = world.tables.pop() {
            world.state.end_table(&table, Ok(true));
            last = Some(table.json);
        }
    }
    last.unwrap()
        .map(|json| serde_json::from_str(&json).unwrap())
}

#[test]
fn a_chip_needs_no_address_and_only_one_block_may_have_an_unreadable_one() {
    for (ip, block, accepted) in [("", 16, true), ("-1", 32, true), ("-1", 16, false)] {
        let nodes = super_pods(&[2]).into_iter().map(|node| Node {
            chip_ip: Some(ip),
            ..node
        });
        let pods = gang("g", 2, 16)
            .into_iter()
            .map(|pod| pod.annotated("sp-block", block));
        let mut world = World::new(&Vec::from_iter(nodes), pods);
        world.schedule(["g-0", "g-1"]);
        match table(&mut world) {
            Ok(table) if accepted => {
                let server = &table["server_list"][1];
                assert_eq!(
                    [&server["host_ip"], &server["device"][0]["device_ip"]],
                    ["192.0.2.1", ""]
                );
            }
            Err(cause) if !accepted => assert!(cause.contains("chip 0 has no ip"), "{cause}"),
            other => panic!("{ip:?}, {block}: {other:?}"),
        }
    }
}

#[test]
fn an_init_container_gets_npus_only_on_a_node_that_the_pod_fills() {
    let with_init = |name, init, chips| {
        pod(name, chips).spec("initContainers", json!([container("check", init)]))
    };
    let nodes = [node("large", "module-910b-16"), node("small", "module")];
    let mut world = World::new(&nodes, [with_init("whole", 8, 8), with_init("part", 1, 8)]);
    world.assert_refused("part", "containers check, main each ask for NPUs");
    let reason = world.offer("whole", &["large"]).unwrap_err();
    assert!(
        reason.contains("only if the pod takes the whole node"),
        "{reason}"
    );
    assert_eq!(world.schedule(["whole"]), ["small"]);
}
