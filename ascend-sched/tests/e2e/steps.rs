//! Steps that many tests take.

use serde_json::{Value, json};

use crate::node_of;
use crate::rig::api::{PODS, text, url};
use crate::rig::objects::{Node, Pod, rings_config};
use crate::rig::plane::Plane;

impl Plane {
    /// Sets up the cluster, and starts the extender on it.
    pub(crate) fn begin(
        &mut self,
        nodes: &[Node],
        running: impl IntoIterator<Item = Pod>,
        args: &[&str],
    ) {
        self.add_nodes(nodes);
        self.api.create(running);
        self.let_scheduler_catch_up();
        self.serve(args);
    }

    /// Creates the pods, and gives them once they are bound.
    pub(crate) fn schedule(&mut self, pods: impl IntoIterator<Item = Pod>) -> Vec<Value> {
        let pods: Vec<_> = pods.into_iter().collect();
        self.api.create(pods.clone());
        self.all_bound(&pods)
    }

    pub(crate) fn all_bound(&mut self, pods: &[Pod]) -> Vec<Value> {
        pods.iter().map(|pod| self.bound(pod.name())).collect()
    }

    /// The names of the pods that are bound and not being deleted, in order.
    pub(crate) fn running(&self) -> Vec<String> {
        let pods = self.api.list(PODS).into_iter();
        let live = |pod: &Value| {
            !node_of(pod).is_empty() && pod["metadata"]["deletionTimestamp"].is_null()
        };
        pods.filter(live)
            .map(|pod| text(&pod["metadata"]["name"]).into())
            .collect()
    }

    /// Waits until kube-scheduler has ended an attempt at the pod, preemption included, with these
    /// words.
    pub(crate) fn refused(&mut self, name: &str, words: &str) {
        self.wait(&format!("{name} is refused with {words:?}"), |plane| {
            text(&plane.api.pod(name)["status"]["conditions"][0]["message"]).contains(words)
        });
    }

    /// Waits until the job's ConfigMap has a complete rank table that passes the test.
    pub(crate) fn table(&mut self, job: &str, test: impl Fn(&Value) -> bool) -> Value {
        self.until("the rank table is as expected", |plane| {
            let map = plane.api.get(&url(&rings_config(job)));
            let table: Value = serde_json::from_str(text(&map["data"]["hccl.json"])).ok()?;
            (table["status"] == "completed" && test(&table)).then_some(table)
        })
    }

    /// Waits until the pods no longer exist, and the audit knows it.
    pub(crate) fn gone(&mut self, names: &[&str]) {
        self.wait(&format!("{names:?} are gone"), |plane| {
            let known = |name: &&str| plane.audit.record().pods.contains_key(*name);
            names
                .iter()
                .all(|name| plane.api.pod(name).is_null() && !known(name))
        });
    }

    pub(crate) fn evictions(&self) -> f64 {
        self.extender().metric(r#"actions_total{action="evict"}"#)
    }

    /// Has the API server refuse this pod's bind, until the objects that are returned are deleted.
    pub(crate) fn stall(&mut self, pod: &str) -> [String; 2] {
        let rules = json!([{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/binding"]}]);
        let policy = json!({
            "matchConstraints": {"resourceRules": rules},
            "validations": [{"expression": format!("request.name != '{pod}'"), "message": "stalled"}],
        });
        let binding = json!({"policyName": "stall", "validationActions": ["Deny"]});
        let objects = [("Policy", policy), ("PolicyBinding", binding)].map(|(kind, spec)| {
            let kind = format!("ValidatingAdmission{kind}");
            json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "stall"}, "spec": spec})
        });
        self.api.create(objects.clone());
        let trial = json!({"metadata": {"name": pod}, "target": {"name": "n0"}});
        self.wait("the policy is in force", |plane| {
            let reply = plane
                .api
                .call("POST", &format!("{PODS}/{pod}/binding?dryRun=All"), &trial);
            reply.is_err_and(|(_, message)| message.contains("stalled"))
        });
        objects.each_ref().map(url)
    }

    /// Runs the test while the kind of this PodGroup is installed.
    pub(crate) fn with_pod_groups(&mut self, sample: &Value, test: impl FnOnce(&mut Self)) {
        let api = text(&sample["apiVersion"]);
        let (group, version) = api.split_once('/').unwrap();
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("podgroups.{group}"),
            },
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": "PodGroup", "plural": "podgroups"},
                "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
            },
        });
        let list = |plane: &Self| {
            plane
                .api
                .call("GET", &format!("/apis/{api}/podgroups"), &Value::Null)
        };
        self.api.create([definition.clone()]);
        self.wait("PodGroups are served", |plane| list(plane).is_ok());
        test(self);
        self.api.delete([url(&definition)]);
        self.wait("PodGroups are gone", |plane| {
            matches!(list(plane), Err((404, _)))
        });
    }
}
