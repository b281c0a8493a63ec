//! The extender behind a real kube-scheduler and API server, which must be on PATH:
//! `cargo xtask e2e`.
//!
//! The tests take turns on one control plane. Throughout each, an audit checks that no chip is held
//! twice, that every set is valid, and that each node's pods are bound in `predicate-time` order.

mod endpoints;
mod faults;
mod gangs;
mod hardware;
mod harm;
mod neighbours;
mod operation;
mod pods;
mod preemption;
mod restarts;
mod rig;
mod steps;
mod tenants;
mod upgrade;

use parking_lot::Mutex;
use serde_json::Value;

use rig::api::text;
use rig::plane::Plane;

static PLANE: Mutex<Option<Plane>> = Mutex::new(None);

fn with_plane(test: impl FnOnce(&mut Plane)) {
    let mut shared = PLANE.lock();
    // A test that fails drops the plane, which stops it. The next one starts another.
    let mut plane = shared.take().unwrap_or_else(|| {
        let mut plane = Plane::start();
        plane.start_scheduler(true);
        plane
    });
    test(&mut plane);
    {
        let record = plane.audit.record();
        assert_eq!(record.held_twice, [""; 0], "chips were held twice");
        assert_eq!(record.invalid, [""; 0], "chip sets were invalid");
        assert_eq!(record.out_of_order, [""; 0], "binds were out of order");
    }
    let log = std::fs::read_to_string(plane.path("extender.log")).unwrap();
    assert!(
        !log.contains("forbidden"),
        "the shipped RBAC falls short:\n{log}"
    );
    plane.clear();
    *shared = Some(plane);
}

fn node_of(pod: &Value) -> &str {
    text(&pod["spec"]["nodeName"])
}

fn annotation<'a>(pod: &'a Value, key: &str) -> &'a str {
    text(&pod["metadata"]["annotations"][key])
}

fn rank_of(pod: &Value) -> usize {
    annotation(pod, "hccl/rankIndex").parse().unwrap()
}

fn super_pod(pod: &Value) -> &str {
    node_of(pod).split('-').next().unwrap()
}
