//! Chips and nodes that fail under running pods.

use serde_json::json;

use crate::rig::api::url;
use crate::rig::objects::*;
use crate::{node_of, rank_of, super_pod, with_plane};

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_dead_chip_moves_the_gang_that_asks_for_it_and_only_warns_a_pod_that_does_not() {
    with_plane(|plane| {
        let mut nodes = modules(4);
        plane.begin(
            &nodes,
            [running("plain", "n3", 0..8).owned_by("Job", "plain")],
            &[],
        );
        let pods: Vec<_> = gang("g", 2, 8)
            .into_iter()
            .map(|pod| pod.recovering("grace"))
            .collect();
        assert_eq!(node_of(&plane.schedule(pods.clone())[0]), "n0");
        for broken in [0, 3] {
            nodes[broken].unhealthy = vec![5];
            plane.report(&nodes[broken]);
        }
        plane.gone(&["g-0", "g-1"]);
        plane.told("g-1", "chip 5 of node n0 has failed, under pod g-0");
        plane.told(
            "plain",
            "chip 5 of node n3 has failed. This pod is not evicted",
        );
        assert!(plane.schedule(pods).iter().all(|pod| node_of(pod) != "n0"));
        assert_eq!(plane.running(), ["g-0", "g-1", "plain"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn with_pod_rescheduling_the_replacement_keeps_its_rank_and_block_and_the_table_follows() {
    with_plane(|plane| {
        let mut group = pod_group("g", 4);
        group["metadata"]["labels"] =
            json!({"fault-scheduling": "force", "pod-rescheduling": "on"});
        plane.with_pod_groups(&group, |plane| {
            let nodes = super_pods(&[3, 3]);
            plane.api.create([group.clone(), rings_config("g")]);
            plane.add_nodes(&nodes);
            let address = |name: &str| {
                format!(
                    "198.51.100.{}",
                    nodes.iter().position(|node| node.name == name).unwrap()
                )
            };
            for node in &nodes {
                let addresses = json!([{"type": "InternalIP", "address": address(&node.name)}]);
                plane.api.patch(
                    &format!("{}/status", url(&node.object())),
                    json!({"status": {"addresses": addresses}}),
                );
            }
            plane.begin(&[], [], &[]);
            // Only force ends such a pod here, where there is no kubelet.
            let member = |name: &str| {
                let pod = pod(name, 16).in_gang("g", 4).annotated("sp-block", 32);
                pod.owned_by("Job", "g")
                    .spec("terminationGracePeriodSeconds", 600)
            };
            let old = plane.schedule(["a", "b", "c", "d"].map(member)).remove(1);
            plane.api.create([node_health(node_of(&old), "UnHealthy")]);
            plane.gone(&["b"]);
            let new = plane.schedule([member("new")]).remove(0);
            assert_eq!(
                (rank_of(&new), super_pod(&new)),
                (rank_of(&old), super_pod(&old))
            );
            assert_ne!(node_of(&new), node_of(&old));
            plane.table("g", |table| {
                table["server_list"][rank_of(&old)]["server_id"] == address(node_of(&new))
            });
            assert_eq!(plane.running(), ["a", "c", "d", "new"]);
        });
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_node_that_flaps_is_not_given_the_replacement() {
    with_plane(|plane| {
        let mut node = node("n0", "module");
        plane.begin(
            &[node.clone()],
            [running("p", "n0", 0..8).recovering("grace")],
            &["--quarantine=1h"],
        );
        node.ready = false;
        plane.report(&node);
        plane.gone(&["p"]);
        plane.api.create([pod("new", 8).recovering("grace")]);
        for ready in [true, false, true] {
            node.ready = ready;
            plane.report(&node);
        }
        plane.wait("the node is back, with its chips closed", |plane| {
            plane.extender().metric(r#"chips{state="unhealthy"}"#) == 8.0
        });
        plane.api.create([pod("other", 1)]);
        plane.refused("other", "unhealthy");
        assert_eq!(plane.running(), [""; 0]);
        assert_eq!(plane.evictions(), 1.0);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_sub_healthy_node_comes_last_and_one_that_noded_wants_emptied_not_at_all() {
    with_plane(|plane| {
        let mut nodes = modules(3);
        nodes[1].sub_healthy = vec![0];
        let retiring = node_health("n0", "PreSeparate");
        plane.api.create([retiring.clone()]);
        plane.begin(&nodes, [], &[]);
        for (name, expected) in [("first", "n2"), ("second", "n1")] {
            assert_eq!(node_of(&plane.schedule([pod(name, 8)])[0]), expected);
        }
        plane.api.create([pod("third", 8)]);
        plane.refused("third", "NodeD asks for no new pods");
        plane.api.delete([url(&retiring)]);
        plane.bound("third");
    });
}
