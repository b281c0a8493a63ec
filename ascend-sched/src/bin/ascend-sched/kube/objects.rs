//! Kubernetes objects, cut down to the fields that we read.
//!
//! Every change to every pod of the cluster is deserialized with these types, so all other fields are
//! skipped rather than parsed.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::selector::{Labels, NodeTerm, Selector, Taint, Toleration};

pub(super) type Strings = BTreeMap<String, String>;

/// Declares structs that read camelCase JSON, in which any field may be absent.
macro_rules! objects {
    ($($(#[$doc:meta])* $name:ident { $($(#[$attr:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$attr])* pub(super) $field: $type,)* }
    )*};
}

objects! {
    Meta {
        name: String,
        namespace: String,
        uid: String,
        resource_version: String,
        creation_timestamp: Option<Timestamp>,
        deletion_timestamp: Option<Timestamp>,
        labels: Labels,
        annotations: Strings,
        owner_references: Vec<Owner>,
    }
    Owner {
        api_version: String,
        kind: String,
        name: String,
        controller: bool,
    }

    Node {
        metadata: Meta,
        spec: NodeSpec,
        status: NodeStatus,
    }
    NodeSpec {
        unschedulable: bool,
        taints: Vec<Taint>,
    }
    NodeStatus {
        capacity: Strings,
        allocatable: Strings,
        addresses: Vec<NodeAddress>,
        conditions: Vec<Condition>,
    }
    Condition {
        r#type: String,
        status: String,
    }
    NodeAddress {
        r#type: String,
        address: String,
    }

    Pod {
        metadata: Meta,
        spec: PodSpec,
        status: PodStatus,
    }
    PodSpec {
        node_name: String,
        scheduler_name: String,
        restart_policy: String,
        priority: i32,
        termination_grace_period_seconds: i64,
        containers: Vec<Container>,
        init_containers: Vec<Container>,
        overhead: Strings,
        resources: Requirements,
        node_selector: Strings,
        affinity: Affinity,
        tolerations: Vec<Toleration>,
        topology_spread_constraints: Vec<Spread>,
        scheduling_gates: Vec<IgnoredAny>,
    }
    PodStatus {
        phase: String,
        nominated_node_name: String,
        #[serde(rename = "podIP")]
        pod_ip: String,
    }
    Container {
        name: String,
        restart_policy: String,
        resources: Requirements,
        ports: Vec<Port>,
        env: Vec<Variable>,
    }
    Requirements {
        requests: Strings,
        limits: Strings,
    }
    Port {
        host_port: u16,
        protocol: String,
    }
    Variable {
        name: String,
        value: String,
    }
    Affinity {
        node_affinity: Rules<Option<NodeTerms>>,
        pod_affinity: Rules<Vec<PodTerm>>,
        pod_anti_affinity: Rules<Vec<PodTerm>>,
    }
    NodeTerms {
        node_selector_terms: Vec<NodeTerm>,
    }
    PodTerm {
        label_selector: Option<Selector>,
        namespaces: BTreeSet<String>,
        topology_key: String,
    }
    Spread {
        when_unsatisfiable: String,
    }

    Job {
        metadata: Meta,
        spec: JobSpec,
        status: JobStatus,
    }
    JobSpec {
        parallelism: Option<usize>,
        completions: Option<usize>,
        template: Template,
    }
    Template {
        spec: PodSpec,
    }
    JobStatus {
        succeeded: usize,
    }

    ConfigMap {
        metadata: Meta,
        data: Strings,
    }

    /// A PodDisruptionBudget.
    Budget {
        metadata: Meta,
        spec: BudgetSpec,
        status: BudgetStatus,
    }
    BudgetSpec {
        selector: Option<Selector>,
    }
    BudgetStatus {
        disruptions_allowed: usize,
    }

    /// A PodGroup of Volcano or of scheduler-plugins. The fields that we read are the same in both.
    PodGroup {
        metadata: Meta,
        spec: PodGroupSpec,
    }
    PodGroupSpec {
        /// Accepts any JSON value, because a tenant writes it, and one unreadable object would stop the
        /// watch.
        min_member: serde_json::Value,
    }
}

/// The required and the preferred rules of one kind of affinity.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Rules<T: Default> {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub(super) required: T,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub(super) preferred: Vec<IgnoredAny>,
}

macro_rules! with_metadata {
    ($($name:ident),*) => {$(
        impl AsRef<Meta> for $name {
            fn as_ref(&self) -> &Meta {
                &self.metadata
            }
        }
    )*};
}

with_metadata!(Node, Pod, Job, ConfigMap, Budget, PodGroup);

impl Meta {
    pub(super) fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }
}

impl Owner {
    /// Whether the owner is a custom resource, and so is managed by an operator.
    pub(super) fn is_operator(&self) -> bool {
        let group = self.api_version.split_once('/').map(|(group, _)| group);
        !matches!(group, None | Some("apps" | "batch"))
    }
}
