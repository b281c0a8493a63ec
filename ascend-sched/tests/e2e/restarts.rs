//! Crashes, outages and several replicas.

use serde_json::{Value, json};

use crate::rig::api::{LEASES, PODS, text};
use crate::rig::objects::*;
use crate::with_plane;
use crate::{annotation, rank_of, super_pod};

const QUICK: &[&str] = &["--lease-duration=5s"];

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_gang_is_completed_after_kill_9_in_the_middle_of_it() {
    with_plane(|plane| {
        plane.begin(&modules(4), [], QUICK);
        let stall = plane.stall("g-7");
        let pods = gang("g", 16, 2);
        plane.api.create(pods.clone());
        plane.wait("all others are bound", |plane| {
            plane.audit.record().bound().count() == 15
        });
        plane.extender = None;
        plane.api.delete(stall);
        plane.serve(QUICK);
        let pods = plane.all_bound(&pods);
        let mut ranks: Vec<usize> = pods.iter().map(rank_of).collect();
        ranks.sort_unstable();
        assert_eq!(ranks, Vec::from_iter(0..16));
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_restart_wakes_refused_pods_and_voids_the_binds_that_were_prepared_before_it() {
    with_plane(|plane| {
        let mut node = Node {
            busy: vec![0, 4],
            ..node("n0", "module")
        };
        plane.begin(&[node.clone()], [], QUICK);
        plane.api.create([pod("ring", 4), pod("never", 3)]);
        plane.refused("ring", "does not list enough chips as free");
        plane.refused("never", "valid values");
        plane.extender = None;
        let version = plane.api.pod("never")["metadata"]["resourceVersion"].take();
        node.busy.clear();
        plane.api.replace([node.report()]);
        plane.serve(QUICK);

        let late = json!({"metadata": {"name": "never", "resourceVersion": version}, "target": {"name": "n0"}});
        let reply = plane
            .api
            .call("POST", &format!("{PODS}/never/binding"), &late);
        assert_eq!(reply.unwrap_err().0, 409);
        plane.bound("ring");
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn a_replacement_gets_its_predecessors_rank_and_super_pod_after_a_restart() {
    with_plane(|plane| {
        plane.begin(&super_pods(&[2, 2]), [], QUICK);
        let member = |name: &str| pod(name, 16).in_gang("g", 4).annotated("sp-block", 32);
        let mut pods = plane.schedule(["a", "b", "c", "d"].map(member));
        pods.sort_by_key(|pod| annotation(pod, "hccl/rankIndex").to_owned());
        assert_eq!(super_pod(&pods[0]), super_pod(&pods[1]));
        assert_eq!(super_pod(&pods[2]), super_pod(&pods[3]));

        // One pod of the first block and all of the second, with a tempting new super-pod beside.
        plane.extender = None;
        plane
            .api
            .delete_pods(pods[1..].iter().map(|pod| text(&pod["metadata"]["name"])));
        plane.add_nodes(&super_pods(&[0, 0, 4]));
        plane.let_scheduler_catch_up();
        plane.serve(QUICK);
        let mut new = plane.schedule(["x", "y", "z"].map(member));
        new.sort_by_key(|pod| annotation(pod, "hccl/rankIndex").to_owned());
        for (old, new) in pods[1..].iter().zip(&new) {
            assert_eq!(
                annotation(old, "hccl/rankIndex"),
                annotation(new, "hccl/rankIndex")
            );
            assert_eq!(super_pod(old), super_pod(new));
        }
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn scheduling_goes_on_after_an_api_server_restart() {
    with_plane(|plane| {
        plane.begin(&modules(3), [], &[]);
        plane.schedule([pod("before", 8), pod("leaves", 8)]);
        let pods = gang("g", 2, 8);
        plane.api.create([pods[0].clone()]);
        plane.refused("g-0", "only 1 of its 2 members exist");
        plane.restart_apiserver();
        plane.api.delete_pods(["leaves"]);
        plane.api.create([pods[1].clone()]);
        plane.all_bound(&pods);
        assert_eq!(plane.running(), ["before", "g-0", "g-1"]);
        // An API server that is starting forbids everything, which is no fault of the shipped RBAC.
        plane.stop_extender();
        std::fs::write(plane.path("extender.log"), "").unwrap();
    });
}

#[test]
#[ignore = "needs a control plane on PATH"]
fn of_two_replicas_only_one_answers_and_a_frozen_one_does_not_bind_when_it_thaws() {
    with_plane(|plane| {
        // No kube-scheduler has this name, so the test can take its part.
        let args = &[QUICK[0], "--scheduler-name=nobody"];
        plane.begin(&modules(1), [], args);
        let host = plane.scheduler_host();
        let mut second = plane.spawn_extender(false, &host, args);
        let elsewhere = plane.spawn_extender(false, "another-pod", args);
        plane.wait("both listen", |_| {
            second.get("/healthz").0 == 200 && elsewhere.get("/healthz").0 == 200
        });
        plane
            .api
            .create(["a", "b"].map(|name| pod(name, 8).spec("schedulerName", "nobody")));
        let [a, b] = ["a", "b"].map(|name| plane.api.pod(name));
        let offer = |pod: &Value| json!({"Pod": pod, "NodeNames": ["n0"]});
        let bind = |pod: &Value| {
            let meta = &pod["metadata"];
            json!({"PodName": meta["name"], "PodNamespace": "default", "PodUID": meta["uid"], "Node": "n0"})
        };
        assert_eq!(second.post("/filter", offer(&b)).0, 503);
        assert_eq!(
            plane.extender().ask("/filter", offer(&a))["NodeNames"],
            json!(["n0"])
        );

        plane.extender().process.signal("STOP");
        plane.wait("the second takes over and binds", |_| {
            second.post("/filter", offer(&b)).0 == 200
                && second.post("/bind", bind(&b)).1 == r#"{"Error":""}"#
        });
        plane.extender().process.signal("CONT");
        assert_eq!(plane.extender().post("/bind", bind(&a)).0, 503);
        assert_eq!(plane.running(), ["b"]);

        // As in a rolling update. The replica whose kube-scheduler is not elected stays out of it.
        plane.extender = None;
        second.process.signal("TERM");
        plane.wait("the second has ended", |_| second.process.has_exited());
        assert_eq!(
            plane.api.get(&format!("{LEASES}/ascend-sched"))["spec"]["holderIdentity"],
            Value::Null
        );
        plane.serve(args);
        assert!(!elsewhere.is_ready());
    });
}
