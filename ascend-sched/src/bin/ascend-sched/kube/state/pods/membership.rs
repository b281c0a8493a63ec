//! Which gang a pod is in, and what the pod says of that gang.

use std::net::IpAddr;
use std::sync::Arc;

use ascend_sched::job::MAX_PODS;
use serde::{Deserialize, Serialize};

use super::workload::{JOB_INDEX, Workload, variable};
use crate::kube::objects::{Meta, PodSpec};
use crate::kube::plugin::{self, quote};
use crate::kube::state::names::GangKey;

const GROUP: &str = "scheduling.k8s.io/group-name";
/// The label of scheduler-plugins.
const GROUP_LABEL: &str = "scheduling.x-k8s.io/pod-group";
pub(crate) const GANG_SIZE: &str = "ascend-sched/gang-size";
pub(crate) const PLAN: &str = "ascend-sched/plan";
/// The most bytes that are kept of an annotation. No Kubernetes object has a longer name.
pub(super) const MAX_TEXT: usize = 253;

/// The facts about a gang that are needed to place replacement members. The plan is stored in an
/// annotation on every member, so fields may be added but never changed.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    /// Distinguishes this run of the gang from an earlier run whose pods still exist. It is the time of
    /// the run's first plan, in microseconds since 1970.
    pub(crate) run: u64,
    /// Increases each time that some members of the run are planned again.
    pub(crate) revision: u32,
    /// How many members with chips make the gang whole.
    pub(crate) pods: usize,
    /// Whether the gang has several members with chips, including any members beyond `pods`.
    pub(crate) distributed: bool,
    /// The super-pod of each block, for a gang with an `sp-block`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) super_pods: Vec<Option<u32>>,
}

impl Plan {
    fn parse(text: &str) -> Result<Self, String> {
        let plan = serde_json::from_str(text).ok();
        let sane = |plan: &Self| plan.pods <= MAX_PODS && plan.super_pods.len() <= MAX_PODS;
        let problem = || {
            format!(
                "annotation {PLAN} is {}, which ascend-sched did not write",
                quote(text)
            )
        };
        plan.filter(sane).ok_or_else(problem)
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Membership {
    pub(crate) key: GangKey,
    pub(crate) size: Option<String>,
    pub(crate) rank: Option<String>,
    /// The pod's index in its Job or StatefulSet.
    pub(crate) index: Option<usize>,
    /// The kind and name of the controller that would replace the pod.
    pub(crate) controller: Option<(String, String)>,
    pub(crate) workload: Option<Workload>,
    pub(crate) plan: Option<Arc<Plan>>,
    pub(crate) ip: Option<IpAddr>,
}

impl Membership {
    /// Reads a pod's gang membership, if it has one. Adds a message to `ignored` for each invalid
    /// value.
    pub(super) fn new(
        meta: &Meta,
        spec: &PodSpec,
        ip: &str,
        ignored: &mut Vec<String>,
    ) -> Option<Self> {
        let (implied, workload) = Workload::new(meta, spec).unzip();
        let sized = workload.as_ref().is_some_and(Workload::is_sized)
            || meta.annotation(GANG_SIZE).is_some();
        let names = [
            meta.annotation(GROUP),
            meta.labels.get(GROUP_LABEL),
            implied.as_deref().filter(|_| sized),
        ];
        let name = names.into_iter().flatten().find(|name| !name.is_empty())?;
        if name.len() > MAX_TEXT {
            ignored.push(format!(
                "annotation {GROUP} is longer than {MAX_TEXT} bytes"
            ));
            return None;
        }
        let controller = meta.owner_references.iter().find(|owner| owner.controller);
        let ordinal = controller
            .filter(|owner| owner.kind == "StatefulSet")
            .and_then(|_| meta.name.rsplit('-').next());
        let indexes = [
            meta.annotation(JOB_INDEX),
            meta.labels.get(JOB_INDEX),
            meta.labels.get("apps.kubernetes.io/pod-index"),
            ordinal,
            variable(spec, "VC_TASK_INDEX"),
        ];
        // A pod that we have not bound may carry a copy of another's plan.
        let plan = meta.annotation(PLAN).filter(|_| !spec.node_name.is_empty());
        Some(Self {
            key: GangKey::new(&meta.namespace, name),
            size: short(meta, GANG_SIZE),
            rank: short(meta, plugin::RANK),
            index: indexes
                .into_iter()
                .find_map(|index| index?.parse().ok().filter(|&index| index < MAX_PODS)),
            controller: controller.map(|owner| (clip(&owner.kind), clip(&owner.name))),
            plan: plan
                .and_then(|text| {
                    Plan::parse(text)
                        .map_err(|problem| ignored.push(problem))
                        .ok()
                })
                .map(Arc::new),
            workload,
            ip: ip.parse().ok(),
        })
    }
}

fn clip(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT)].into()
}

/// Reads an annotation, truncated to `MAX_TEXT` bytes because the value is parsed many times.
pub(super) fn short(meta: &Meta, key: &str) -> Option<String> {
    meta.annotation(key).map(clip)
}

/// Reads an annotation that must be a whole number within `range`.
pub(crate) fn number(
    key: &str,
    text: &str,
    range: std::ops::RangeInclusive<usize>,
) -> Result<usize, String> {
    let number = text.trim().parse().ok().filter(|n| range.contains(n));
    number.ok_or_else(|| {
        let (text, low, high) = (quote(text), range.start(), range.end());
        format!("{key} is {text}, and must be a whole number from {low} to {high}")
    })
}
