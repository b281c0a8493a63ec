//! What an operator sees and applies.

use serde_json::{Value, json};

use crate::node_of;
use crate::rig::api::url;
use crate::rig::objects::*;
use crate::rig::plane::{DEPLOY, stdout};
use crate::with_plane;

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_malformed_report_or_annotation_takes_out_that_node_alone() {
    with_plane(|plane| {
        let nodes = modules(4);
        plane.begin(&nodes, [], &[]);
        plane.api.create([node_health("n1", "?")]);
        plane.api.patch(
            &url(&nodes[0].report()),
            json!({"data": {"DeviceInfoCfg": "{"}}),
        );
        plane.api.patch(
            "/api/v1/nodes/n2",
            json!({"metadata": {"annotations": {"baseDeviceInfos": "?"}}}),
        );
        plane.told("n0", "ConfigMap mindx-dl-deviceinfo-n0 is malformed");
        plane.told("n1", "ConfigMap mindx-dl-nodeinfo-n1 is malformed");
        plane.told("n2", "annotation baseDeviceInfos is malformed");
        assert!(stdout(plane.kubectl(&["describe", "node", "n0"])).contains("NPUsOutOfService"));
        assert_eq!(node_of(&plane.schedule([pod("first", 8)])[0]), "n3");
        plane.api.create([pod("second", 8)]);
        plane.refused("second", "node n0 is out of service");
        plane.api.replace([nodes[0].report()]);
        assert_eq!(node_of(&plane.bound("second")), "n0");
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn another_schedulers_pod_is_reported_and_other_nodes_are_left_alone() {
    with_plane(|plane| {
        plane.begin(
            &modules(2),
            [],
            &["--node-selector=kubernetes.io/hostname=n0"],
        );
        plane
            .api
            .create([running("foreign", "n0", 0..4).spec("schedulerName", "volcano")]);
        plane.told(
            "n0",
            "NPU pod default/foreign was put on node n0 by another scheduler",
        );
        assert_eq!(chips_of(&plane.schedule([pod("ours", 4)])[0]), [4, 5, 6, 7]);
        plane.api.create([pod("more", 4)]);
        plane.refused("more", "not managed by ascend-sched");
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_label_may_name_a_topology_of_the_users_own() {
    with_plane(|plane| {
        let rules = json!([{"sizes": [8], "shape": "any"}]);
        let file =
            json!({"topologies": [{"name": "whole", "chips": 8, "rules": rules}], "nodes": []});
        std::fs::write(plane.path("topologies.json"), file.to_string()).unwrap();
        plane.begin(
            &[node("n0", "whole")],
            [],
            &["--topologies=topologies.json"],
        );
        plane.api.create([pod("part", 4)]);
        plane.refused("part", "on whole; valid values: 8");
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn status_draws_the_cluster_and_writes_the_file_that_place_reads() {
    with_plane(|plane| {
        let mut nodes = modules(2);
        (nodes[0].unhealthy, nodes[0].no_network) = (vec![7], vec![6]);
        plane.begin(
            &nodes,
            [running("a", "n0", 0..2), running("b", "n1", 0..8)],
            &[],
        );
        let map = stdout(plane.ascend_sched(&["status"]));
        assert!(map.contains("n0") && map.contains("n1"), "{map}");

        let file = stdout(plane.ascend_sched(&["status", "--json"]));
        let n0 = &serde_json::from_str::<Value>(&file).unwrap()["nodes"][0];
        let lists = [&n0["busy"], &n0["unhealthy"], &n0["network_unhealthy"]];
        assert_eq!(json!(lists), json!([[0, 1], [7], [6]]));
        std::fs::write(plane.path("cluster.json"), file).unwrap();
        let placed = stdout(plane.ascend_sched(&[
            "place",
            "cluster.json",
            "--topology=module",
            "--chips=2",
            "--json",
        ]));
        let placed = &serde_json::from_str::<Value>(&placed).unwrap()["pods"][0];
        let live = plane.schedule([pod("p", 2)]);
        assert_eq!(
            (&placed["node"], &placed["chips"]),
            (&json!("n0"), &json!(chips_of(&live[0])))
        );

        for command in [&["status"][..], &["serve", "--listen=127.0.0.1:0"]] {
            let refused = plane.ascend_sched(&[command, &["--node-selector=a b"]].concat());
            assert_eq!(refused.status.code(), Some(2));
        }
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn the_examples_are_valid_and_the_account_can_change_no_other_config_map() {
    with_plane(|plane| {
        plane.begin(&modules(1), [], &[]);
        let examples = format!("{DEPLOY}/examples");
        stdout(plane.kubectl(&[
            "apply",
            "--dry-run=server",
            "--validate=strict",
            "-f",
            &examples,
        ]));
        stdout(plane.kubectl(&["apply", "-f", &format!("{examples}/pod.yaml")]));
        assert_eq!(chips_of(&plane.bound("four-chips")).len(), 4);

        let account = "--as=system:serviceaccount:kube-system:ascend-sched";
        let patch = [
            "patch",
            "configmap",
            "ascend-sched",
            "-n=kube-system",
            r#"-p={"data":{"a":"b"}}"#,
            "--dry-run=server",
            account,
        ];
        plane.wait("the admission policy is in force", |plane| {
            String::from_utf8_lossy(&plane.kubectl(&patch).stderr)
                .contains("may change only rings-config-*")
        });
        for [verb, resource] in [["get", "secrets"], ["patch", "pods"]] {
            assert_eq!(
                plane
                    .kubectl(&["auth", "can-i", verb, resource, account])
                    .stdout,
                b"no\n"
            );
        }
    });
}
