use ascend_sched::cluster::ChipMap;
use ascend_sched::{Cluster, Scheduler};
use serde_json::json;

use crate::{cluster, job};

#[test]
fn a_file_with_every_field_is_written_back_as_it_was_read() {
    // Files of this form must open in all later releases.
    let file = json!({
        "topologies": [{
            "name": "quad", "aliases": ["q"], "chips": 4, "groups": [[0, 1], [2, 3]], "super_pods": true,
            "rules": [{"sizes": [1, 2], "shape": "one_group", "pods": "single"}],
        }],
        "nodes": [{
            "name": "n1", "topology": "quad", "chips": [4, 5, 6, 7], "busy": [4], "unhealthy": [5],
            "network_unhealthy": [6], "super_pod": 3, "offline": true, "model": "910B3", "ip": "192.0.2.1",
            "devices": [{"id": 4, "ip": "2001:db8::4", "super_device_id": 9}],
        }],
    });
    let cluster: Cluster = serde_json::from_value(file.clone()).unwrap();
    assert_eq!(serde_json::to_value(&cluster).unwrap(), file);
    assert_eq!(cluster.topology("q").unwrap().name(), "quad");
}

#[test]
fn a_bad_node_is_refused_with_the_field_and_the_valid_values() {
    let cases = [
        (
            json!({"bussy": [0]}),
            "unknown field `bussy`, expected one of `name`, `topology`",
        ),
        (
            json!({"name": "first"}),
            "node \"first\": name: duplicate node",
        ),
        (json!({"name": " "}), "name: it is empty"),
        (
            json!({"topology": "910"}),
            "node \"n\": topology: \"910\" is unknown; valid values: card910x2 (",
        ),
        (
            json!({"busy": [8]}),
            "node \"n\": busy: chip 8 is out of range; valid ids: 0-7",
        ),
        (
            json!({"unhealthy": [-1]}),
            "unhealthy: chip -1 is out of range; valid ids: 0-7",
        ),
        (
            json!({"network_unhealthy": [64]}),
            "network_unhealthy: chip 64 is out of range",
        ),
        (
            json!({"topology": "card910x2", "chips": [0, 1, 2]}),
            "chips: 0-2 are too many",
        ),
        (
            json!({"chips": [6, 7, 8]}),
            "chips: 6-8 do not tell the interconnect groups",
        ),
        (
            json!({"devices": [{"id": 0, "ip": "192.0.2.1"}]}),
            "ip: it is missing",
        ),
    ];
    for (mut node, expected) in cases {
        node.as_object_mut()
            .unwrap()
            .entry("name")
            .or_insert(json!("n"));
        node.as_object_mut()
            .unwrap()
            .entry("topology")
            .or_insert(json!("module"));
        let file = json!({"nodes": [{"name": "first", "topology": "card"}, node]});
        let message = serde_json::from_value::<Cluster>(file)
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_topology_cannot_take_the_name_of_another() {
    let file = json!({"topologies": [{"name": "t", "aliases": ["half"], "chips": 1, "rules": [{"sizes": [1]}]}]});
    let message = serde_json::from_value::<Cluster>(file)
        .unwrap_err()
        .to_string();
    assert_eq!(
        message,
        "topology \"t\": name: \"half\" already names another topology"
    );
}

#[test]
fn the_device_plugins_negative_super_pod_id_means_none() {
    assert_eq!(
        cluster("superpod", [json!({"super_pod": -2})]).nodes()[0].super_pod(),
        None
    );
}

#[test]
fn the_chip_map_shows_every_state_and_escapes_users_text() {
    let nodes = [
        json!({"busy": [0, 1], "unhealthy": [7], "network_unhealthy": [6]}),
        json!({"topology": "card", "chips": [4, 5], "offline": true, "model": "\u{1b}[2J"}),
    ];
    let cluster = cluster("module", nodes);
    let placement = Scheduler::default()
        .place(&cluster, &job("module", &[2, 1]))
        .unwrap();
    assert_eq!(
        ChipMap::new(&cluster).placement(&placement).to_string(),
        r"n0  module910x8  [##**|*.!x]  rank 0: 2-3  rank 1: 4
n1  card910x2    [..]         ids 4-5  \u{1b}[2J  offline

* this job  # busy  . free  ! free, no network  x unhealthy  | interconnect group"
    );
}
