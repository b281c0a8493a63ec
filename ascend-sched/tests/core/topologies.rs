use ascend_sched::topology::TopologySpec;
use ascend_sched::{Cluster, Job, Node, Scheduler, Strategy, Topology};
use serde_json::{Value, json};

use crate::{spots, topology};

fn define(spec: Value) -> ascend_sched::Result<Topology> {
    Topology::new(serde_json::from_value::<TopologySpec>(spec).unwrap())
}

#[test]
fn topologies_go_by_their_labels_and_policy_names() {
    let names = [
        "card910x2 card chip1-node2",
        "half910x4 half chip4-node4",
        "module910x8 module chip4-node8",
        "card910bx2 card-910b-2",
        "card910bx2infer card-910b-infer",
        "module910bx8 module-910b-8 chip8-node8",
        "module910bx16 module-910b-16 chip8-node16",
        "superpod module-a3-16-super-pod module-a3-16 chip2-node16-sp chip2-node16",
    ];
    for (names, builtin) in names.iter().zip(Topology::builtins()) {
        assert!(names.starts_with(builtin.name()));
        names
            .split(' ')
            .for_each(|name| assert_eq!(&topology(name), builtin));
    }
}

#[test]
fn a_topology_of_64_chips_works_with_both_strategies() {
    let groups: Vec<Vec<u32>> = (0..8)
        .map(|group| (8 * group..8 * group + 8).collect())
        .collect();
    let rules = json!([{"sizes": [1, 5], "shape": "one_group"}, {"sizes": [48, 64], "shape": "whole_groups"}]);
    let rack =
        define(json!({"name": "rack", "chips": 64, "groups": groups, "rules": rules})).unwrap();
    let cluster = Cluster::from_nodes([Node::new("a", &rack), Node::new("b", &rack)]).unwrap();
    let job = Job::builder(&rack)
        .pod(64)
        .pod(48)
        .pods(2, 5)
        .build()
        .unwrap();
    for &strategy in Strategy::ALL {
        let placement = Scheduler::new(strategy).place(&cluster, &job).unwrap();
        assert_eq!(
            spots(&placement),
            ["a:0-63", "b:0-47", "b:48-52", "b:56-60"]
        );
    }
}

#[test]
fn a_description_that_contradicts_itself_is_refused_by_field() {
    let cases = [
        (json!({"name": "a b"}), "name: \"a b\" is not"),
        (json!({"chips": 0}), "chips: 0 is out of range"),
        (json!({"chips": 65}), "chips: 65 is out of range"),
        (
            json!({"groups": [[0, 1], [2, 4]]}),
            "groups: chip 4 is out of range; valid ids: 0-3",
        ),
        (
            json!({"groups": [[0, 1], [1, 2, 3]]}),
            "groups: chip 1 is listed twice",
        ),
        (
            json!({"groups": [[0, 1]]}),
            "groups: chips 2-3 are in no group",
        ),
        (
            json!({"groups": [[0, 1, 2, 3], []]}),
            "groups: a group is empty",
        ),
        (
            json!({"groups": [[0], [1, 2, 3]]}),
            "needs groups of one size",
        ),
        (json!({"rules": []}), "rules: no size is allowed"),
        (json!({"rules": [{"sizes": [0]}]}), "size 0 is out of range"),
        (
            json!({"rules": [{"sizes": [1]}, {"sizes": [1], "pods": "multi"}]}),
            "size 1 has two rules",
        ),
        (
            json!({"rules": [{"sizes": [3], "shape": "one_group"}]}),
            "the largest has 2 chips",
        ),
        (
            json!({"rules": [{"sizes": [3], "shape": "whole_groups"}]}),
            "whole groups of 2",
        ),
        (
            json!({"rules": [{"sizes": [3], "shape": "balanced"}]}),
            "among 2 groups",
        ),
    ];
    for (change, expected) in cases {
        let rules = json!([{"sizes": [2], "shape": "mirrored"}]);
        let mut spec = json!({"name": "t", "chips": 4, "groups": [[0, 1], [2, 3]], "rules": rules});
        spec.as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        let message = define(spec).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_reused_name_follows_the_hardware_of_each_node() {
    let nodes = [
        json!({"topology": "chip4-node8"}),
        json!({"topology": "chip4-node8", "model": "Ascend950PR"}),
        json!({"topology": "module", "model": "Ascend950PR"}),
        json!({"topology": "card-910b-infer", "chips": [0, 1, 2, 3]}),
    ];
    let cluster = crate::cluster("", nodes);
    let kinds: Vec<_> = cluster
        .nodes()
        .iter()
        .map(|node| node.topology().name())
        .collect();
    assert_eq!(
        kinds,
        ["module910x8", "atlas350x8mesh", "module910x8", "card910x8"]
    );
    let meant = |name| cluster.topologies_of_job(name).unwrap();
    assert_eq!(
        meant("chip4-node8"),
        ["module", "atlas350x8mesh"].map(topology)
    );
    assert_eq!(meant("card-910b-infer"), [topology("card910x8")]);
    assert_eq!(meant("chip8-node8"), [topology("module910bx8")]);
}

#[test]
fn a_file_keeps_its_own_topology_of_a_name_that_is_now_built_in() {
    let own = json!({"name": "atlas850", "aliases": ["chip2-node8"], "chips": 3, "rules": [{"sizes": [3]}]});
    let file = json!({"topologies": [own], "nodes": [{"name": "n", "topology": "chip2-node8"}]});
    let mut cluster: Cluster = serde_json::from_value(file).unwrap();
    assert_eq!(cluster.nodes()[0].chips().len(), 3);
    // Saved again, such a node would be taken for one of the file's own kind.
    cluster
        .add(Node::new("other", &topology("atlas850")))
        .unwrap_err();
}
