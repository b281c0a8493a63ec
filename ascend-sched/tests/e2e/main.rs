//! The extender behind a real kube-scheduler and API server, which must be on PATH:
//! `cargo test -p ascend-sched --features kube --test e2e -- --ignored`.
//!
//! The tests take turns on one control plane. Throughout each, an audit checks that no chip is held
//! twice, that every set is valid, and that each node's pods are bound in `predicate-time` order.

mod endpoints;
mod gangs;
mod operation;
mod pods;
mod preemption;
mod restarts;
mod rig;

use parking_lot::Mutex;
use serde_json::Value;

use rig::api::text;
use rig::objects::{Node, Pod};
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

impl Plane {
    /// Sets up the cluster, and starts the extender on it.
    fn begin(&mut self, nodes: &[Node], running: impl IntoIterator<Item = Pod>, args: &[&str]) {
        self.add_nodes(nodes);
        self.api.create(running);
        self.let_scheduler_catch_up();
        self.serve(args);
    }

    /// Creates the pods, and gives them once they are bound.
    fn schedule(&mut self, pods: impl IntoIterator<Item = Pod>) -> Vec<Value> {
        let pods: Vec<_> = pods.into_iter().collect();
        self.api.create(pods.clone());
        self.all_bound(&pods)
    }

    fn all_bound(&mut self, pods: &[Pod]) -> Vec<Value> {
        pods.iter().map(|pod| self.bound(pod.name())).collect()
    }

    /// The names of the pods that are bound and not being deleted, in order.
    fn running(&self) -> Vec<String> {
        let pods = self.api.list(rig::api::PODS).into_iter();
        let live = |pod: &Value| {
            !node_of(pod).is_empty() && pod["metadata"]["deletionTimestamp"].is_null()
        };
        pods.filter(live)
            .map(|pod| text(&pod["metadata"]["name"]).into())
            .collect()
    }

    /// Waits until kube-scheduler has ended an attempt at the pod, preemption included, with these
    /// words.
    fn refused(&mut self, name: &str, words: &str) {
        self.wait(&format!("{name} is refused with {words:?}"), |plane| {
            text(&plane.api.pod(name)["status"]["conditions"][0]["message"]).contains(words)
        });
    }
}

fn node_of(pod: &Value) -> &str {
    text(&pod["spec"]["nodeName"])
}

fn annotation<'a>(pod: &'a Value, key: &str) -> &'a str {
    text(&pod["metadata"]["annotations"][key])
}
