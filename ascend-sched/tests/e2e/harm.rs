//! Jobs and nodes that must be left alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::rig::api::{PODS, text, url};
use crate::rig::objects::*;
use crate::rig::plane::{Plane, stdout};
use crate::{node_of, rank_of, with_plane};

/// The pods labelled `app=<app>`, once this many are bound and none other exists.
fn settled(
    plane: &mut Plane,
    app: &str,
    count: usize,
    test: impl Fn(&Value) -> bool,
) -> Vec<Value> {
    plane.until(&format!("{app} runs"), |plane| {
        let pods = plane.api.list(&format!("{PODS}?labelSelector=app%3D{app}"));
        let runs = |pod: &Value| !node_of(pod).is_empty() && test(pod);
        (pods.len() == count && pods.iter().all(runs)).then_some(pods)
    })
}

fn controller(api: &str, kind: &str, member: Pod, mut spec: Value) -> Value {
    let name = member.name().to_owned();
    let Pod(mut template) = member.labelled("app", &name).selecting("rack", &name);
    template["metadata"]
        .as_object_mut()
        .unwrap()
        .retain(|key, _| key == "labels" || key == "annotations");
    spec["template"] = json!({"metadata": template["metadata"], "spec": template["spec"]});
    json!({"apiVersion": api, "kind": kind, "metadata": {"namespace": "default", "name": name}, "spec": spec})
}

/// With the real controllers and the default timeout. The Job's back-off is 80 s.
#[test]
#[ignore = "needs a control plane on PATH"]
fn a_job_and_a_stateful_set_survive_a_drain_though_their_replacements_are_slow() {
    with_plane(|plane| {
        plane.begin(
            &in_racks(&["job", "job", "job", "set", "set", "set"]),
            [],
            &[],
        );
        let _controllers = plane.start_controllers();
        let spec = json!({"completionMode": "Indexed", "completions": 8, "parallelism": 8});
        let job = controller("batch/v1", "Job", pod("job", 2).in_gang("job", 8), spec);
        let member = pod("set", 8)
            .in_gang("set", 2)
            .endless()
            .spec("terminationGracePeriodSeconds", 600);
        let spec = json!({"replicas": 2, "podManagementPolicy": "Parallel", "selector": {"matchLabels": {"app": "set"}}});
        let set = controller("apps/v1", "StatefulSet", member, spec);
        plane.api.create([job.clone(), set.clone()]);
        let before = [
            settled(plane, "job", 8, |_| true),
            settled(plane, "set", 2, |_| true),
        ];
        let drained = before.each_ref().map(|pods| node_of(&pods[0]));

        // No kubelet is there to stop the StatefulSet's pod, so that stays until the test deletes it.
        for node in drained {
            stdout(plane.kubectl(&["cordon", node]));
        }
        for pod in before
            .iter()
            .flatten()
            .filter(|pod| drained.contains(&node_of(pod)))
        {
            let name = text(&pod["metadata"]["name"]);
            let eviction =
                json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            plane
                .api
                .call("POST", &format!("{PODS}/{name}/eviction"), &eviction)
                .unwrap();
        }
        plane.told("set-1", "This pod keeps running");
        plane.api.delete_pods(["set-0"]);

        for (app, before) in ["job", "set"].into_iter().zip(&before) {
            let after = settled(plane, app, before.len(), |pod| {
                !drained.contains(&node_of(pod))
            });
            let mut survivors = before.iter().filter(|pod| !drained.contains(&node_of(pod)));
            assert!(survivors.all(|old| {
                after
                    .iter()
                    .any(|new| new["metadata"]["uid"] == old["metadata"]["uid"])
            }));
            assert_eq!(
                BTreeSet::from_iter(after.iter().map(rank_of)),
                (0..before.len()).collect()
            );
        }
        assert_eq!(plane.evictions(), 0.0);

        // The controller must be there to take its finalizers off the pods.
        plane.api.delete([url(&job), url(&set)]);
        plane.wait("the pods are gone", |plane| {
            plane.api.delete([PODS]);
            plane.api.list(PODS).is_empty()
        });
    });
}

fn kept(plane: &Plane) -> f64 {
    plane.extender().metric(r#"nodes{state="kept_for_gang"}"#)
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_that_a_deployment_blocks_for_good_keeps_no_node() {
    with_plane(|plane| {
        plane.begin(
            &modules(4),
            [running("service", "n0", 0..1).endless()],
            &["--gang-timeout=2s"],
        );
        plane.api.create(gang("all", 4, 8));
        plane.told("all-0", "there is room for 3 of the 4");
        // A later gang that can be helped shows that the first one's time has come and gone.
        plane.api.create([running("batch", "n1", 0..1)]);
        plane
            .api
            .create([pod("later", 8).in_gang("later", 1).pinned("n1")]);
        plane.told("later", "no newer pod gets chips on n1 until");
        assert_eq!(kept(plane), 1.0);
        plane.schedule([pod("small", 1)]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn the_operator_bounds_the_share_of_kept_nodes_and_the_time() {
    with_plane(|plane| {
        let tenants = (0..4).map(|i| running(&format!("t{i}"), &format!("n{i}"), 0..1));
        plane.begin(
            &modules(4),
            tenants,
            &["--gang-timeout=2s", "--keep-share=50", "--keep-for=3s"],
        );
        plane
            .api
            .create([gang("large", 3, 8), gang("small", 2, 8)].concat());
        plane.told("large-0", "needs 3 node(s), and at most 2 are kept");
        plane.told("small-0", "NodesKeptForGang");
        plane.told("small-0", "has kept nodes for 3 s, which is the limit");
        plane.schedule([pod("p", 1).pinned("n0")]);
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_with_required_pod_affinity_gets_the_rack_that_has_room_for_all() {
    with_plane(|plane| {
        plane.begin(&in_racks(&["b", "a", "b"]), [], &[]);
        let together = gang("g", 2, 8)
            .into_iter()
            .map(|pod| pod.labelled("app", "g").in_rack_of("g"));
        let following = [
            pod("leader", 8).in_gang("h", 2).labelled("app", "leader"),
            pod("worker", 8).in_gang("h", 2).in_rack_of("leader"),
        ];
        for pods in [Vec::from_iter(together), following.into()] {
            let bound = plane.schedule(pods.clone());
            assert_eq!(
                BTreeSet::from_iter(bound.iter().map(node_of)),
                ["n0", "n2"].into()
            );
            plane.api.delete_pods(pods.iter().map(Pod::name));
        }
    });
}
