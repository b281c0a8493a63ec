//! Gangs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::api::url;
use crate::rig::objects::*;
use crate::with_plane;
use crate::{annotation, node_of, super_pod};

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_waits_for_its_missing_member_by_name_and_then_gets_a_rank_table() {
    with_plane(|plane| {
        plane.begin(&modules(3), [], &[]);
        let mut owned = rings_config("other");
        owned["metadata"]["ownerReferences"] = json!([{"apiVersion": "mindxdl.gitee.com/v1", "kind": "AscendJob", "name": "other", "uid": "1"}]);
        plane.api.create([rings_config("train"), owned.clone()]);
        plane.schedule(gang("other", 1, 8));

        let mut pods: Vec<_> = gang("train", 4, 4)
            .into_iter()
            .map(|p| p.owned_by("StatefulSet", "train"))
            .collect();
        let late = pods.remove(2);
        plane.api.create(pods.clone());
        plane.told(
            "train-0",
            "only 3 of its 4 members exist; missing: rank 2 (pod train-2)",
        );
        assert_eq!(plane.running(), ["other-0"]);
        plane.api.create([late.clone()]);
        pods.insert(2, late);
        let pods = plane.all_bound(&pods);

        let table = plane.table("train", |_| true);
        assert_eq!([&table["version"], &table["server_count"]], ["1.0", "4"]);
        for (rank, pod) in pods.iter().enumerate() {
            assert_eq!(annotation(pod, "hccl/rankIndex"), rank.to_string());
            assert_eq!(annotation(pod, "distributed-job"), "true");
            let device = |(i, id): (usize, u32)| {
                json!({
                    "device_id": id.to_string(),
                    "device_ip": format!("192.0.2.{}", 100 + id),
                    "rank_id": (4 * rank + i).to_string(),
                })
            };
            let devices: Value = chips_of(pod).into_iter().enumerate().map(device).collect();
            assert_eq!(table["server_list"][rank]["device"], devices);
        }
        assert_eq!(plane.api.get(&url(&owned))["data"], Value::Null);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_that_does_not_fit_takes_nothing_until_it_does() {
    with_plane(|plane| {
        let mut nodes = modules(3);
        nodes[2].no_network = vec![5];
        plane.begin(&nodes, [], &[]);
        let pods = gang("big", 3, 8);
        plane.api.create(pods.clone());
        plane.told(
            "big-0",
            "there is room for 2 of the 3 pod(s) that need chips",
        );
        plane.told("big-0", "1 node(s): chips have an unhealthy network");
        plane.schedule([pod("small", 8).pinned("n0")]);
        assert_eq!(plane.running(), ["small"]);
        plane.api.delete_pods(["small"]);
        nodes[2].no_network.clear();
        plane.report(&nodes[2]);
        plane.all_bound(&pods);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_waiting_gang_starts_when_a_node_joins() {
    with_plane(|plane| {
        let nodes = modules(2);
        plane.begin(&nodes[..1], [], &[]);
        let pods = gang("g", 2, 8);
        plane.api.create(pods.clone());
        plane.told("g-0", "there is room for 1 of the 2");
        plane.add_nodes(&nodes[1..]);
        plane.all_bound(&pods);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn two_gangs_that_each_need_most_of_the_cluster_run_one_after_the_other() {
    with_plane(|plane| {
        plane.begin(&modules(4), [], &[]);
        let gangs = [gang("a", 3, 8), gang("b", 3, 8)];
        plane
            .api
            .create((0..3).flat_map(|i| [gangs[0][i].clone(), gangs[1][i].clone()]));
        let running = plane.until("three pods run", |p| {
            Some(p.running()).filter(|r| r.len() >= 3)
        });
        let [first, second] = if running[0] == "a-0" { [0, 1] } else { [1, 0] }.map(|i| &gangs[i]);
        plane.told(second[0].name(), "there is room for 1 of the 3");
        assert_eq!(
            plane.running(),
            first.iter().map(Pod::name).collect::<Vec<_>>()
        );
        plane.api.delete_pods(running);
        plane.all_bound(second);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_keeps_off_a_node_that_is_tainted_before_or_while_it_waits() {
    with_plane(|plane| {
        let mut nodes = modules(4);
        nodes[0] = nodes[0].clone().tainted("NoSchedule");
        plane.begin(&nodes, [], &[]);
        let pods = gang("g", 2, 8);
        plane.api.create([pods[0].clone()]);
        plane.refused("g-0", "only 1 of its 2 members exist");
        plane.api.patch(
            "/api/v1/nodes/n1",
            json!({"spec": {"taints": nodes[0].taints}}),
        );
        plane.let_scheduler_catch_up();
        plane.api.create([pods[1].clone()]);
        let pods = plane.all_bound(&pods);
        assert_eq!(
            pods.iter().map(node_of).collect::<BTreeSet<_>>(),
            ["n2", "n3"].into()
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn members_that_fit_a_nodes_cpu_only_one_at_a_time_get_a_node_each() {
    with_plane(|plane| {
        plane.begin(&modules(3), [], &[]);
        let pods = plane.schedule(gang("g", 3, 1).into_iter().map(|pod| pod.cpu(40)));
        assert_eq!(pods.iter().map(node_of).collect::<BTreeSet<_>>().len(), 3);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_chipless_member_counts_and_one_that_fits_nowhere_is_named() {
    with_plane(|plane| {
        plane.begin(&modules(2), [], &[]);
        let workers = gang("g", 3, 8)[..2].to_vec();
        plane.api.create(workers.clone());
        plane.told("g-0", "only 2 of its 3 members exist");
        plane.schedule([pod("launcher", 0).in_gang("g", 3)]);
        plane.all_bound(&workers);
        plane.api.delete_pods(["g-0", "g-1", "launcher"]);

        let volume = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "absent"}}]);
        plane.api.create([
            pod("h-0", 8).in_gang("h", 2),
            pod("h-1", 8).in_gang("h", 2).spec("volumes", volume),
        ]);
        plane.told(
            "h-0",
            "kube-scheduler has not offered those nodes for pod(s) h-1",
        );
        assert_eq!(plane.running(), [""; 0]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_takes_its_size_and_sp_block_from_a_pod_group() {
    with_plane(|plane| {
        let mut group = pod_group("g", 2);
        group["metadata"]["annotations"] = json!({"sp-block": "32"});
        plane.with_pod_groups(&group, |plane| {
            plane.begin(&super_pods(&[1, 1, 2]), [], &[]);
            let pods =
                ["a", "b"].map(|name| pod(name, 16).annotated("scheduling.k8s.io/group-name", "g"));
            plane.api.create(pods.clone());
            plane.refused("a", "its size is unknown");
            // One that cannot be read must not stop the others from being seen.
            let mut garbled = pod_group("garbled", 0);
            garbled["spec"]["minMember"] = "many".into();
            plane.api.create([garbled]);
            plane.api.create([group.clone()]);
            assert!(
                plane
                    .all_bound(&pods)
                    .iter()
                    .all(|pod| super_pod(pod) == "s2")
            );
        });
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_half_bound_gang_loses_its_owned_members_and_its_bare_ones_are_told() {
    with_plane(|plane| {
        plane.begin(&modules(4), [], &["--gang-timeout=3s"]);
        let owned: Vec<_> = gang("owned", 2, 8)
            .into_iter()
            .map(|pod| pod.owned_by("Job", "owned"))
            .collect();
        // Bound from the start, so that the short timeout cannot strike before the test is set up.
        let bare = running("bare-0", "n0", 0..8).in_gang("bare", 2);
        plane.api.create([
            bare,
            running("owned-0", "n1", 0..8)
                .in_gang("owned", 2)
                .owned_by("Job", "owned"),
        ]);
        plane.api.create([owned[1].clone().pinned("nowhere")]);
        plane.told("bare-0", "No controller would replace this pod");
        plane.told("owned-0", "has had only 1 of 2 pods bound for 3 s");
        plane.wait("owned-0 is evicted", |plane| plane.running() == ["bare-0"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn small_pods_cannot_starve_a_gang() {
    with_plane(|plane| {
        plane.begin(
            &modules(2),
            [running("old-0", "n0", 0..1), running("old-1", "n1", 0..1)],
            &["--gang-timeout=8s"],
        );
        let pods = gang("g", 2, 8);
        plane.api.create(pods.clone());
        plane.wait("nodes are kept", |p| {
            p.extender().metric(r#"nodes{state="kept_for_gang"}"#) == 2.0
        });
        plane.api.create([pod("new", 1)]);
        plane.refused("new", r#"kept for gang "default/g""#);
        plane.api.delete_pods(["old-0", "old-1"]);
        plane.all_bound(&pods);
        plane.api.delete_pods(["g-0", "g-1"]);
        plane.bound("new");
    });
}
