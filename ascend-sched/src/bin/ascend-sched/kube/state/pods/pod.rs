//! What we keep of a pod.

use std::cmp::Reverse;
use std::time::Duration;

use ascend_sched::ChipSet;
use k8s_openapi::jiff::Timestamp;

use super::ask::Ask;
use super::membership::{Membership, SP_BLOCK};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, Selector};
use crate::kube::state::names::{GangKey, PodName, Seniority, Time};
use crate::kube::state::nodes::Host;
use crate::kube::{objects, plugin};

#[derive(Debug, PartialEq)]
pub(crate) enum Phase {
    Pending(Box<Ask>),
    Bound(Box<str>),
    Succeeded,
    /// It failed, or was deleted before it had a node.
    Over,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Pod {
    pub(crate) name: PodName,
    pub(crate) phase: Phase,
    /// It names our scheduler.
    pub(crate) ours: bool,
    pub(crate) labels: Labels,
    pub(crate) priority: i32,
    pub(crate) created: Time,
    /// When it should be gone, if it is being deleted.
    pub(crate) leaves: Option<Time>,
    pub(crate) grace: Duration,
    pub(crate) requests: Resources,
    /// How many chips it asks for.
    pub(crate) wanted: u32,
    /// The chips that it was given, and those that the device plugin says it uses.
    pub(crate) annotated: Result<(ChipSet, ChipSet), String>,
    pub(crate) sp_block: Option<Box<str>>,
    pub(crate) gang: Option<Box<Membership>>,
    host_ports: Box<[(u16, String)]>,
    /// Selects the pods that it will not run beside.
    repels: Box<[Selector]>,
}

impl Pod {
    pub(crate) fn new(object: objects::Pod, scheduler_name: &str) -> Self {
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

    pub(crate) fn ask(&self) -> Option<&Ask> {
        match &self.phase {
            Phase::Pending(ask) => Some(ask),
            _ => None,
        }
    }

    /// Whether the pod is pending, and the host's labels and taints suit it.
    pub(crate) fn may_use(&self, host: &Host) -> bool {
        let both = self.ask().zip(host.machine.as_ref());
        both.is_some_and(|(ask, machine)| ask.rules.admit(&host.name, machine))
    }

    pub(crate) fn is_bound(&self) -> bool {
        matches!(self.phase, Phase::Bound(_))
    }

    /// The chips that a bound pod may be using. The two annotations differ where the device plugin
    /// has mixed up two pods, and then neither set is safe to give away.
    pub(crate) fn held(&self) -> ChipSet {
        match self.annotated {
            Ok((given, real)) if self.is_bound() && self.wanted > 0 => given | real,
            _ => ChipSet::EMPTY,
        }
    }

    pub(crate) fn gang_key(&self) -> Option<&GangKey> {
        self.gang.as_ref().map(|membership| &membership.key)
    }

    pub(crate) fn seniority(&self) -> Seniority {
        (self.priority, Reverse(self.created))
    }

    /// Whether host ports or anti-affinity keep the two off one node.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        let repels = |a: &Self, b: &Self| {
            a.repels.iter().any(|s| s.matches(&b.labels)) && a.name.namespace == b.name.namespace
        };
        self.host_ports.iter().any(|p| other.host_ports.contains(p))
            || repels(self, other)
            || repels(other, self)
    }
}

fn time(stamp: Timestamp) -> Time {
    Time::from_secs(stamp.as_second().try_into().unwrap_or(0))
}
