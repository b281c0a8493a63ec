//! What we keep of a pod.

use std::cmp::Reverse;
use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ascend_sched::ChipSet;
use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Time;
use super::host::Machine;
use crate::kube::objects::{self, Meta, PodSpec, Strings};
use crate::kube::plugin::{self, quote};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, NodeTerm, Selector, Toleration};

pub(super) const GROUP: &str = "scheduling.k8s.io/group-name";
pub(super) const GANG_SIZE: &str = "ascend-sched/gang-size";
pub(super) const SP_BLOCK: &str = "sp-block";
pub(super) const PLAN: &str = "ascend-sched/plan";

pub(super) type Uid = Arc<str>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PodName {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) uid: Uid,
}

impl PodName {
    pub(crate) fn of(meta: &Meta) -> Self {
        Self {
            namespace: meta.namespace.as_str().into(),
            name: meta.name.as_str().into(),
            uid: meta.uid.as_str().into(),
        }
    }
}

impl fmt::Display for PodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GangKey {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

impl fmt::Display for GangKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{}/{}", self.namespace, self.name);
        write!(f, "gang {}", quote(&name))
    }
}

/// Who goes first: the greater, which has the higher priority or else is older.
pub(super) type Seniority = (i32, Reverse<Time>);

/// What a gang's survivors must remember for those who replace the others. It is stored on every
/// member, so fields may be added but never changed.
#[derive(Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Plan {
    /// Tells this run of the gang from an earlier one whose pods are still about.
    pub(super) run: u64,
    /// Rises each time that some of the run is planned again.
    pub(super) revision: u32,
    /// How many members with chips make the gang whole.
    pub(super) pods: usize,
    /// Whether it has several members with chips, counting any beyond those.
    pub(super) distributed: bool,
    /// By block, for a gang with an `sp-block`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) super_pods: Vec<Option<u32>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Phase {
    Pending(Box<Ask>),
    Bound(Box<str>),
    Succeeded,
    /// It failed, or was deleted before it had a node.
    Over,
}

/// What matters only until a pod is bound.
#[derive(Debug, PartialEq)]
pub(super) struct Ask {
    pub(super) rules: Rules,
    /// It has preferences that only kube-scheduler can weigh.
    pub(super) soft: bool,
    pub(super) gated: bool,
    /// Why no node can ever run it.
    pub(super) defect: Option<String>,
}

/// The pod's hard rules about the node itself. kube-scheduler has the last word on these, but says
/// nothing of nodes that are full, nor when a node that it once offered gets a taint.
#[derive(Debug, PartialEq)]
pub(super) struct Rules {
    node_selector: Strings,
    terms: Option<Vec<NodeTerm>>,
    tolerations: Vec<Toleration>,
}

impl Rules {
    pub(super) fn admit(&self, name: &str, machine: &Machine) -> bool {
        let any = |terms: &Vec<NodeTerm>| terms.iter().any(|t| t.matches(name, &machine.labels));
        self.tolerate(machine, false)
            && machine.labels.include(&self.node_selector)
            && self.terms.as_ref().is_none_or(any)
    }

    /// Whether all the node's soft taints are tolerated, or all its hard ones.
    pub(super) fn tolerate(&self, machine: &Machine, soft: bool) -> bool {
        let mut taints = machine.taints.iter().filter(|t| t.is_soft() == soft);
        taints.all(|taint| self.tolerations.iter().any(|t| t.covers(taint)))
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Membership {
    pub(super) key: GangKey,
    pub(super) size: Option<String>,
    pub(super) rank: Option<String>,
    /// Its index in a Job or StatefulSet.
    pub(super) index: Option<usize>,
    /// The kind and name of what would replace it.
    pub(super) controller: Option<(String, String)>,
    pub(super) plan: Option<Arc<Plan>>,
    pub(super) ip: Option<IpAddr>,
}

#[derive(Debug, PartialEq)]
pub(super) struct Pod {
    pub(super) name: PodName,
    pub(super) phase: Phase,
    /// It names our scheduler.
    pub(super) ours: bool,
    pub(super) labels: Labels,
    pub(super) priority: i32,
    pub(super) created: Time,
    /// When it should be gone, if it is being deleted.
    pub(super) leaves: Option<Time>,
    pub(super) grace: Duration,
    pub(super) requests: Resources,
    /// How many chips it asks for.
    pub(super) wanted: u32,
    /// The chips that it was given, and those that the device plugin says it uses.
    pub(super) annotated: Result<(ChipSet, ChipSet), String>,
    pub(super) sp_block: Option<Box<str>>,
    pub(super) gang: Option<Box<Membership>>,
    host_ports: Box<[(u16, String)]>,
    /// Selects the pods that it will not run beside.
    repels: Box<[Selector]>,
}

impl Pod {
    pub(super) fn new(object: objects::Pod, scheduler_name: &str) -> Self {
        let objects::Pod {
            metadata: meta,
            spec,
            status,
        } = object;
        let phase = match status.phase.as_str() {
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Over,
            _ if !spec.node_name.is_empty() => Phase::Bound(spec.node_name.as_str().into()),
            _ if meta.deletion_timestamp.is_some() => Phase::Over,
            _ => Phase::Pending(Box::new(Ask::new(&spec))),
        };
        let chips = |key| {
            let chips = plugin::parse_chips(meta.annotation(key).unwrap_or_default());
            chips.map_err(|problem| format!("annotation {key}: {problem}"))
        };
        let containers = spec.containers.iter().chain(&spec.init_containers);
        let ports = containers
            .flat_map(|c| &c.ports)
            .filter(|p| p.host_port > 0);
        let repels = spec.affinity.pod_anti_affinity.required.iter();
        let requests = Resources::of_pod(&spec);
        let grace = spec.termination_grace_period_seconds;
        Self {
            name: PodName::of(&meta),
            phase,
            ours: spec.scheduler_name == scheduler_name,
            priority: spec.priority,
            created: meta.creation_timestamp.map(time).unwrap_or_default(),
            leaves: meta.deletion_timestamp.map(time),
            grace: Duration::from_secs(grace.clamp(0, u32::MAX.into()).unsigned_abs()),
            wanted: requests.chips(),
            requests,
            annotated: chips(plugin::RESOURCE).and_then(|given| Ok((given, chips(plugin::REAL)?))),
            sp_block: meta.annotation(SP_BLOCK).map(Box::from),
            gang: Membership::new(&meta, &spec, &status.pod_ip).map(Box::new),
            host_ports: ports.map(|p| (p.host_port, p.protocol.clone())).collect(),
            repels: repels.filter_map(|t| t.label_selector.clone()).collect(),
            labels: meta.labels,
        }
    }

    pub(super) fn ask(&self) -> Option<&Ask> {
        match &self.phase {
            Phase::Pending(ask) => Some(ask),
            _ => None,
        }
    }

    pub(super) fn is_bound(&self) -> bool {
        matches!(self.phase, Phase::Bound(_))
    }

    /// The chips that a bound pod may be using. The two annotations differ where the device plugin
    /// has mixed up two pods, and then neither set is safe to give away.
    pub(super) fn held(&self) -> ChipSet {
        match self.annotated {
            Ok((given, real)) if self.is_bound() && self.wanted > 0 => given | real,
            _ => ChipSet::EMPTY,
        }
    }

    pub(super) fn gang_key(&self) -> Option<&GangKey> {
        self.gang.as_ref().map(|membership| &membership.key)
    }

    pub(super) fn seniority(&self) -> Seniority {
        (self.priority, Reverse(self.created))
    }

    /// Whether host ports or anti-affinity keep the two off one node.
    pub(super) fn clashes_with(&self, other: &Self) -> bool {
        let repels = |a: &Self, b: &Self| {
            a.repels.iter().any(|s| s.matches(&b.labels)) && a.name.namespace == b.name.namespace
        };
        self.host_ports.iter().any(|p| other.host_ports.contains(p))
            || repels(self, other)
            || repels(other, self)
    }
}

impl Ask {
    fn new(spec: &PodSpec) -> Self {
        let affinity = &spec.affinity;
        let mut spreads = spec.topology_spread_constraints.iter();
        let users: Vec<_> = (spec.init_containers.iter().chain(&spec.containers))
            .filter(|c| Resources::parse(&c.resources.requests).chips() > 0)
            .map(|c| &c.name)
            .collect();
        let terms = affinity.node_affinity.required.as_ref();
        Self {
            rules: Rules {
                node_selector: spec.node_selector.clone(),
                terms: terms.map(|terms| terms.node_selector_terms.clone()),
                tolerations: spec.tolerations.clone(),
            },
            soft: !affinity.node_affinity.preferred.is_empty()
                || !affinity.pod_affinity.preferred.is_empty()
                || !affinity.pod_anti_affinity.preferred.is_empty()
                || spreads.any(|spread| spread.when_unsatisfiable == "ScheduleAnyway"),
            gated: !spec.scheduling_gates.is_empty(),
            defect: (users.len() > 1).then(|| {
                format!(
                    "containers {} each ask for NPUs, but the device plugin can serve only one \
                     container of a pod",
                    super::some_of(users)
                )
            }),
        }
    }
}

impl Membership {
    fn new(meta: &Meta, spec: &PodSpec, ip: &str) -> Option<Self> {
        const JOB_INDEX: &str = "batch.kubernetes.io/job-completion-index";
        let name = meta.annotation(GROUP).filter(|name| !name.is_empty())?;
        let controller = meta.owner_references.iter().find(|owner| owner.controller);
        let ordinal = controller
            .filter(|owner| owner.kind == "StatefulSet")
            .and_then(|_| meta.name.rsplit('-').next());
        let mut variables = spec.containers.iter().flat_map(|container| &container.env);
        let task = variables.find(|variable| variable.name == "VC_TASK_INDEX");
        let indexes = [
            meta.annotation(JOB_INDEX),
            meta.labels.get(JOB_INDEX),
            meta.labels.get("apps.kubernetes.io/pod-index"),
            ordinal,
            task.map(|variable| variable.value.as_str()),
        ];
        // A pod that we have not bound may carry a copy of another's plan.
        let plan = meta.annotation(PLAN).filter(|_| !spec.node_name.is_empty());
        Some(Self {
            key: GangKey {
                namespace: meta.namespace.as_str().into(),
                name: name.into(),
            },
            size: meta.annotation(GANG_SIZE).map(String::from),
            rank: meta.annotation(plugin::RANK).map(String::from),
            index: indexes.into_iter().find_map(|index| index?.parse().ok()),
            controller: controller.map(|owner| (owner.kind.clone(), owner.name.clone())),
            plan: plan.and_then(|text| serde_json::from_str(text).ok().map(Arc::new)),
            ip: ip.parse().ok(),
        })
    }
}

fn time(stamp: Timestamp) -> Time {
    Time::from_secs(stamp.as_second().try_into().unwrap_or(0))
}

/// Reads an annotation that must be a whole number within `range`.
pub(super) fn number(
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

pub(super) fn parse_sp_block(text: Option<&str>) -> Result<Option<u32>, String> {
    let chips = text.map(|text| number(SP_BLOCK, text, 1..=1 << 24));
    Ok(chips.transpose()?.map(|chips| chips as u32))
}
