//! Pods that are in no gang.

use serde_json::{Value, json};

use crate::rig::objects::*;
use crate::with_plane;
use crate::{annotation, node_of};

/// The audit checks each set against its topology.
#[test]
#[ignore = "needs a control plane on PATH"]
fn every_topology_is_filled_with_valid_sets() {
    with_plane(|plane| {
        let sizes: [(_, &[u32]); 8] = [
            ("card", &[1, 1]),
            ("half", &[1, 2, 1]),
            ("module", &[1, 4, 2, 1]),
            ("card-910b-2", &[2]),
            ("card-910b-infer", &[1, 1]),
            ("module-910b-8", &[3, 5]),
            ("module-910b-16", &[10, 3, 3]),
            ("module-a3-16-super-pod", &[1, 6, 8, 1]),
        ];
        let mut nodes = sizes.map(|(kind, _)| node(kind, kind));
        nodes[3].ids = 4..6;
        plane.begin(&nodes, [], &[]);
        for turn in 0..4 {
            plane.schedule(sizes.iter().filter_map(|(kind, sizes)| {
                Some(
                    pod(format!("{kind}-{turn}"), *sizes.get(turn)?)
                        .selecting("accelerator-type", kind),
                )
            }));
        }
        assert_eq!(plane.extender().metric(r#"chips{state="free"}"#), 0.0);
        assert_eq!(plane.extender().metric(r#"chips{state="busy"}"#), 58.0);
    });
}

/// The free list never changes here, so only reservations keep the pods apart.
#[test]
#[ignore = "needs a control plane on PATH"]
fn a_burst_of_pods_is_bound_in_predicate_time_order_with_no_chip_twice() {
    with_plane(|plane| {
        plane.begin(&modules(8), [], &[]);
        let pods = plane.schedule((0..64).map(|i| pod(format!("p{i}"), 1)));
        assert!(
            pods.iter()
                .all(|pod| annotation(pod, "distributed-job") == "false")
        );
        assert!(
            pods.iter()
                .all(|pod| annotation(pod, "predicate-time").len() == 19)
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn only_a_whole_node_pod_gets_the_annotations_that_the_device_plugin_will_not_write() {
    with_plane(|plane| {
        plane.begin(
            &[
                Node {
                    super_pod: 3,
                    ..node("two", "card")
                },
                node("eight", "module"),
            ],
            [],
            &[],
        );
        let pods = plane.schedule([
            pod("whole", 2).pinned("two"),
            pod("part", 2).pinned("eight"),
        ]);
        let key = "ascend.kubectl.kubernetes.io/ascend-910-configuration";
        assert_eq!(
            annotation(&pods[0], "huawei.com/AscendReal"),
            "Ascend910-0,Ascend910-1"
        );
        assert_eq!(
            serde_json::from_str::<Value>(annotation(&pods[0], key)).unwrap(),
            json!({"pod_name": "whole", "server_id": "192.0.2.1", "host_ip": "192.0.2.1", "server_ip": "192.0.2.1", "super_pod_id": 3, "devices": [
                {"device_id": "0", "device_ip": "192.0.2.100", "super_device_id": "4000"},
                {"device_id": "1", "device_ip": "192.0.2.101", "super_device_id": "4001"},
            ]})
        );
        assert_eq!(
            [key, "huawei.com/AscendReal"].map(|key| annotation(&pods[1], key)),
            ["", ""]
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn six_and_two_free_chips_refuse_eight_until_the_free_list_changes() {
    with_plane(|plane| {
        let mut node = node("n0", "module-910b-16");
        node.busy = vec![0, 1, 8, 9, 10, 11, 12, 13];
        plane.begin(
            &[node.clone()],
            [running("a", "n0", 0..2), running("b", "n0", 8..14)],
            &[],
        );
        plane.api.create([pod("eight", 8)]);
        plane.told(
            "eight",
            "8 chips free, but split 6 + 2 across interconnect groups",
        );
        plane.api.delete_pods(["a"]);
        plane.let_scheduler_catch_up();
        assert_eq!(plane.running(), ["b"]);
        node.busy.drain(..2);
        plane.api.replace([node.report()]);
        assert_eq!(chips_of(&plane.bound("eight")), [0, 1, 2, 3, 4, 5, 6, 7]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn pods_for_910b3_and_910b4_nodes_of_one_cluster_are_both_placed() {
    with_plane(|plane| {
        let nodes = [("b3", "910B3"), ("b4", "910B4")].map(|(name, model)| Node {
            model,
            ..node(name, "module-910b-8")
        });
        plane.begin(&nodes, [], &[]);
        let wanting =
            |name, model| pod(name, 3).selecting("node.kubernetes.io/npu.chip.name", model);
        let pods = plane.schedule([wanting("three", "910B3"), wanting("four", "910B4")]);
        assert_eq!([node_of(&pods[0]), node_of(&pods[1])], ["b3", "b4"]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_failed_chip_is_avoided_and_its_recovery_wakes_the_pod_that_needs_it() {
    with_plane(|plane| {
        let mut node = node("n0", "module");
        plane.begin(&[node.clone()], [], &[]);
        node.unhealthy = vec![1, 6];
        plane.report(&node);
        plane.wait("the fault is seen", |p| {
            p.extender().metric(r#"chips{state="unhealthy"}"#) == 2.0
        });
        plane.api.create([pod("ring", 4)]);
        plane.refused(
            "ring",
            "unhealthy or missing chips leave no interconnected set of 4",
        );
        node.unhealthy = vec![1];
        plane.audit.record().nodes.insert("n0".into(), node.clone());
        plane.api.replace([node.report()]);
        assert_eq!(chips_of(&plane.bound("ring")), [4, 5, 6, 7]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_soft_preference_outweighs_packing_and_packing_decides_the_rest() {
    with_plane(|plane| {
        plane.begin(&modules(3), [running("old", "n1", 0..1)], &[]);
        let indifferent = plane.schedule([pod("indifferent", 1).preferring("elsewhere")]);
        let choosy = plane.schedule([pod("choosy", 1).preferring("n2")]);
        assert_eq!(
            [node_of(&indifferent[0]), node_of(&choosy[0])],
            ["n1", "n2"]
        );
        assert!(
            plane
                .extender()
                .metric(r#"requests_total{verb="prioritize",code="200"}"#)
                >= 2.0
        );
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_pod_that_can_never_run_is_told_why_and_one_with_a_limit_of_zero_runs() {
    with_plane(|plane| {
        plane.begin(&modules(1), [], &[]);
        let two = pod("two", 1).spec("containers", json!([container("a", 1), container("b", 1)]));
        plane.api.create([two, pod("three", 3)]);
        plane.refused("two", "containers a, b each ask for NPUs");
        plane.told("three", "valid values: 1, 2, 4, 8");
        let described = crate::rig::plane::stdout(plane.kubectl(&["describe", "pod", "three"]));
        assert!(described.contains("3 is not a pod size"), "{described}");
        let mut none = pod("none", 0);
        none.0["spec"]["containers"][0]["resources"]["limits"][NPU] = "0".into();
        assert_eq!(annotation(&plane.schedule([none])[0], NPU), "");
    });
}

/// With default sampling, kube-scheduler would offer only the first hundred.
#[test]
#[ignore = "needs a control plane on PATH"]
fn the_best_of_many_nodes_is_always_offered() {
    with_plane(|plane| {
        plane.begin(&modules(130), [running("old", "n99", 0..1)], &[]);
        let pods = plane.schedule((0..7).map(|i| pod(format!("p{i}"), 1)));
        assert!(pods.iter().all(|pod| node_of(pod) == "n99"));
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_whole_node_pod_with_an_npu_init_container_is_placed() {
    with_plane(|plane| {
        plane.begin(&modules(1), [], &[]);
        let pods =
            plane.schedule([pod("p", 8).spec("initContainers", json!([container("check", 8)]))]);
        assert_eq!(annotation(&pods[0], "huawei.com/AscendReal"), names(0..8));
    });
}
