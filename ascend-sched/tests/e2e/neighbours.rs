//! Pods that other projects make, and the rank tables that Huawei's software reads.

use serde_json::{Value, json};

use crate::rig::api::url;
use crate::rig::objects::*;
use crate::rig::workloads::*;
use crate::{rank_of, with_plane};

fn ranks(pods: &[Value]) -> Vec<usize> {
    pods.iter().map(rank_of).collect()
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn pods_with_the_label_of_scheduler_plugins_are_bound_all_or_none() {
    with_plane(|plane| {
        let mut group = pod_group("g", 3);
        group["apiVersion"] = "scheduling.x-k8s.io/v1alpha1".into();
        plane.with_pod_groups(&group, |plane| {
            let nodes = modules(3);
            plane.api.create([group.clone()]);
            plane.begin(&nodes[..2], [], &[]);
            let pods = ["a", "b", "c"]
                .map(|name| pod(name, 8).labelled("scheduling.x-k8s.io/pod-group", "g"));
            plane.api.create(pods.clone());
            plane.told("a", "there is room for 2 of the 3");
            assert_eq!(plane.running(), [""; 0]);
            plane.add_nodes(&nodes[2..]);
            plane.all_bound(&pods);
        });
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn kubeflow_leader_worker_set_and_job_set_need_no_annotation_of_ours() {
    with_plane(|plane| {
        let (jobs, job_set) = job_set("set", &[("z", 1, 1), ("a", 3, 1)]);
        plane.api.create(jobs);
        plane.begin(&modules(3), [], &[]);
        for pods in [
            pytorch_job("torch", 12, 1),
            leader_worker_set("llm", 0, 3, 1),
            job_set,
        ] {
            let (before, size) = (plane.running(), pods.len());
            plane.api.create(pods[1..].to_vec());
            plane.told(
                pods[1].name(),
                &format!("only {} of its {size} members exist", size - 1),
            );
            assert_eq!(plane.running(), before);
            plane.api.create([pods[0].clone()]);
            assert_eq!(ranks(&plane.all_bound(&pods)), Vec::from_iter(0..size));
        }
        assert_eq!(rank_of(&plane.api.pod("torch-worker-10")), 11);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_deployment_has_ranks_0_and_1_after_a_rolling_update() {
    with_plane(|plane| {
        plane.api.create([rings_config("web")]);
        plane.begin(&modules(3), [], &[]);
        plane.schedule(["a", "b"].map(|name| replica("old", name)));
        let mut new = Vec::new();
        for (name, old) in [("x", "web-old-b"), ("y", "web-old-a")] {
            new.extend(plane.schedule([replica("new", name)]));
            assert_eq!(plane.table("web", |_| true)["server_count"], "2");
            plane.api.delete_pods([old]);
        }
        assert_eq!(ranks(&new), [0, 1]);
        assert_eq!(plane.table("web", |_| true)["server_count"], "2");
    });
}

/// Kueue holds the pods of a workload with a scheduling gate until its quota admits them.
#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_takes_no_chips_until_its_scheduling_gates_are_lifted() {
    with_plane(|plane| {
        plane.begin(&modules(2), [], &[]);
        let mut pods = gang("g", 2, 8);
        pods[1].0["spec"]["schedulingGates"] = json!([{"name": "kueue.x-k8s.io/admission"}]);
        plane.api.create(pods.clone());
        plane.told("g-0", "pod g-1 has a scheduling gate");
        assert_eq!(plane.running(), [""; 0]);
        plane
            .api
            .patch(&url(&pods[1].0), json!({"spec": {"schedulingGates": null}}));
        plane.all_bound(&pods);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn chips_with_no_address_get_a_rank_table() {
    with_plane(|plane| {
        let mut nodes = super_pods(&[2]);
        nodes.iter_mut().for_each(|node| node.chip_ip = Some(""));
        plane.api.create([rings_config("g")]);
        plane.begin(&nodes, [], &[]);
        plane.schedule(
            gang("g", 2, 16)
                .into_iter()
                .map(|pod| pod.annotated("sp-block", 32)),
        );
        let server = &plane.table("g", |_| true)["server_list"][1];
        assert_eq!(server["host_ip"], "192.0.2.1");
        assert_eq!(
            server["device"][0],
            json!({"device_id": "0", "device_ip": "", "super_device_id": "4000", "rank_id": "16"})
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_rank_table_too_large_for_a_config_map_gives_an_event_that_says_so() {
    with_plane(|plane| {
        let nodes = super_pods(&[768]);
        let member = |node: &Node| {
            running(&node.name, &node.name, 0..16)
                .in_gang("g", 768)
                .annotated("sp-block", 384)
        };
        plane.api.create([rings_config("g")]);
        plane.api.create(nodes.iter().map(Node::object));
        plane.api.create(nodes.iter().map(member));
        plane.serve(&[]);
        let events = "/api/v1/namespaces/default/events?fieldSelector=reason%3DRankTableFailed";
        let event = plane.until("there is an event", |plane| plane.api.list(events).pop());
        let message = event["message"].as_str().unwrap();
        assert!(
            message.contains("for 12288 chips")
                && message.contains("a ConfigMap holds only 1048576"),
            "{message}"
        );
    });
}
