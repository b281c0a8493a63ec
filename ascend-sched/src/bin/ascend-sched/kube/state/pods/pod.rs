//! What we keep of a pod.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::constraints::{AffinityTerm, PodConstraints};
use super::layout::LayoutAnnotations;
use super::membership::Membership;
use super::recovery::Recovery;
use crate::kube::naming::{CORES, ChipName, Grant};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, MAX_RULES, Selector};
use crate::kube::state::names::{GangKey, PodName, Seniority, Time};
use crate::kube::state::nodes::Host;
use crate::kube::{objects, plugin};

/// The longest that other pods wait for a pod to stop, whatever grace period it asks for.
pub(crate) const MAX_GRACE: Duration = Duration::from_secs(900);
/// The most labels and host ports that are kept of a pod.
const MAX_ITEMS: usize = 256;
/// With this label, a pod asks for a percentage of one chip.
const SOFT_SHARE: &str = "huawei.com/scheduler.softShareDev.policy";

#[derive(Debug, PartialEq)]
pub(crate) enum Phase {
    Pending(Box<PodConstraints>),
    Bound(Box<str>),
    Succeeded,
    /// The pod failed, or was deleted before it had a node.
    Over,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Pod {
    pub(crate) name: PodName,
    pub(crate) phase: Phase,
    /// The pod's `schedulerName` is ours.
    pub(crate) ours: bool,
    pub(crate) labels: Labels,
    pub(crate) priority: i32,
    pub(crate) created: Time,
    /// The time by which the pod should be gone, if it is being deleted.
    pub(crate) leaves: Option<Time>,
    pub(crate) grace: Duration,
    /// The pod never ends by itself (`restartPolicy: Always`).
    pub(crate) endless: bool,
    /// A controller owns the pod, and would replace it.
    pub(crate) owned: bool,
    pub(super) recovery: Recovery,
    pub(crate) requests: Resources,
    /// The NPU resource that the pod asks for. Empty if there is none.
    pub(crate) resource: Cow<'static, str>,
    /// The number of chips, or of AI cores, that the pod asks for.
    pub(crate) wanted: u32,
    /// The chips in the pod's annotation that is named after its resource. Never more than the pod asks
    /// for.
    pub(crate) given: Grant,
    /// The chips that the pod uses according to the device plugin's annotation, if the pod has one.
    /// Never more than the pod asks for.
    pub(crate) real: Option<Grant>,
    /// The group of cores that the pod's slice is in, according to the device plugin.
    pub(crate) core_group: Option<u8>,
    /// A description of the pod's invalid annotations, which are treated as absent.
    pub(crate) ignored: Option<Box<str>>,
    pub(crate) layout_annotations: LayoutAnnotations,
    pub(crate) gang: Option<Box<Membership>>,
    host_ports: Box<[(u16, String)]>,
    /// The selectors of the pod's required anti-affinity.
    anti_affinity: Box<[Selector]>,
}

impl Pod {
    /// Reads a Pod object. `renamed` are the resources that `--resource` declares to be NPUs.
    pub(crate) fn new(object: objects::Pod, scheduler_name: &str, renamed: &[String]) -> Self {
        let objects::Pod {
            metadata: meta,
            spec,
            status,
        } = object;
        let requests = Resources::of_pod(&spec);
        let npus: Vec<_> = requests.npus(renamed).take(2).collect();
        let (resource, wanted) = npus.first().cloned().unwrap_or_default();
        let mut ignored = Vec::new();
        let mut phase = match status.phase.as_str() {
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Over,
            _ if !spec.node_name.is_empty() => Phase::Bound(spec.node_name.as_str().into()),
            _ if meta.deletion_timestamp.is_some() => Phase::Over,
            _ => Phase::Pending(Box::new(PodConstraints::new(
                &spec,
                resource.clone(),
                wanted,
            ))),
        };
        let [given, real] = [&*resource, plugin::REAL].map(|key| {
            let chips = listed_chips(key, meta.annotation(key).filter(|_| wanted > 0)?, wanted);
            if let (Err(problem), Phase::Bound(_)) = (&chips, &phase) {
                ignored.push(format!("annotation {key} is wrong: {problem}"));
            }
            Some(chips.unwrap_or_default())
        });
        let slice = meta.annotation(plugin::REAL).filter(|_| resource == CORES);
        let mut gang = Membership::new(&meta, &spec, &status.pod_ip, &mut ignored).map(Box::new);
        let unserved_gang = gang.take_if(|_| resource == CORES);
        if let Phase::Pending(constraints) = &mut phase {
            constraints.unserved_gang = unserved_gang;
            constraints.defect = unservable(&meta, &npus).or(constraints.defect.take());
        }
        let containers = spec.containers.iter().chain(&spec.init_containers);
        let ports = containers
            .flat_map(|c| &c.ports)
            .filter(|p| p.host_port > 0);
        let terms = spec.affinity.pod_anti_affinity.required.iter();
        let mut rules = 0;
        let anti_affinity = terms
            .filter_map(|term| term.label_selector.as_ref())
            .take_while(|selector| {
                rules += selector.rules().max(1);
                rules <= MAX_RULES
            });
        let grace = spec.termination_grace_period_seconds;
        Self {
            name: PodName::of(&meta),
            phase,
            ours: spec.scheduler_name == scheduler_name,
            priority: spec.priority,
            created: meta.creation_timestamp.map(time).unwrap_or_default(),
            leaves: meta.deletion_timestamp.map(time),
            grace: Duration::from_secs(grace.clamp(0, u32::MAX.into()).unsigned_abs()),
            owned: meta.owner_references.iter().any(|owner| owner.controller),
            recovery: Recovery::new(&meta.labels),
            endless: spec.restart_policy == "Always",
            core_group: slice.and_then(|name| ChipName::parse(name).ok()?.group),
            resource,
            wanted,
            requests,
            given: given.unwrap_or_default(),
            real,
            ignored: (!ignored.is_empty()).then(|| ignored.join("; ").into()),
            layout_annotations: LayoutAnnotations::new(&meta),
            gang,
            host_ports: ports
                .take(MAX_ITEMS)
                .map(|p| (p.host_port, p.protocol.clone()))
                .collect(),
            anti_affinity: anti_affinity.cloned().collect(),
            labels: meta.labels.truncate(MAX_ITEMS),
        }
    }

    pub(crate) fn constraints(&self) -> Option<&PodConstraints> {
        match &self.phase {
            Phase::Pending(constraints) => Some(constraints),
            _ => None,
        }
    }

    /// Whether the pod is pending, and the host's labels and taints suit it.
    pub(crate) fn may_use(&self, host: &Host) -> bool {
        let both = self.constraints().zip(host.machine.as_ref());
        both.is_some_and(|(constraints, machine)| {
            constraints.rules.objection(host, machine).is_none()
        })
    }

    /// Whether the pod asks for AI cores instead of chips.
    pub(crate) fn wants_cores(&self) -> bool {
        self.resource == CORES
    }

    pub(crate) fn is_bound(&self) -> bool {
        matches!(self.phase, Phase::Bound(_))
    }

    pub(crate) fn gang_key(&self) -> Option<&GangKey> {
        self.gang.as_ref().map(|membership| &membership.key)
    }

    pub(crate) fn seniority(&self) -> Seniority {
        (self.priority, Reverse(self.created))
    }

    /// The terms of the pod's required pod affinity. Empty unless the pod is pending.
    pub(crate) fn affinity_terms(&self) -> &[AffinityTerm] {
        self.constraints()
            .map_or(&[], |constraints| &constraints.affinity_terms)
    }

    /// Whether `other` satisfies this pod's required affinity. As in kube-scheduler, `other` must match
    /// all terms.
    pub(crate) fn has_affinity_to(&self, other: &Self) -> bool {
        let (terms, home) = (self.affinity_terms(), &self.name.namespace);
        !terms.is_empty()
            && terms
                .iter()
                .all(|t| t.selects(home, &other.name.namespace, &other.labels))
    }

    /// Whether this pod's required anti-affinity selects `other`.
    pub(crate) fn has_anti_affinity_to(&self, other: &Self) -> bool {
        self.name.namespace == other.name.namespace
            && self.anti_affinity.iter().any(|s| s.matches(&other.labels))
    }

    /// Whether host ports or anti-affinity forbid this pod and `other` to share a node.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        self.host_ports.iter().any(|p| other.host_ports.contains(p))
            || self.has_anti_affinity_to(other)
            || other.has_anti_affinity_to(self)
    }
}

/// Why we cannot serve a pod that asks for these NPU resources, if we cannot.
fn unservable(meta: &objects::Meta, npus: &[(Cow<'static, str>, u32)]) -> Option<String> {
    match npus {
        [(one, _), (other, _), ..] => Some(format!(
            "it asks for both {one} and {other}, and a pod can have only one NPU resource"
        )),
        [_] if meta.labels.get(SOFT_SHARE).is_some() => Some(format!(
            "it has the label {SOFT_SHARE}, and ascend-sched cannot serve shared chips"
        )),
        // Only the device plugin knows the name that a slice will get, and it never corrects a copied
        // annotation.
        [(resource, _)] if resource == CORES && meta.annotation(plugin::REAL).is_some() => {
            Some(format!(
                "it has another pod's annotation {}; create it again without that",
                plugin::REAL
            ))
        }
        _ => None,
    }
}

fn listed_chips(key: &str, list: &str, wanted: u32) -> Result<Grant, String> {
    let grant = match key {
        CORES => Grant::from_cores(list)?,
        _ => Grant::from_names(list)?,
    };
    let chips = grant.chips;
    if chips.len() > wanted {
        return Err(format!(
            "it lists {} chips, and the pod asks for {wanted}",
            chips.len()
        ));
    }
    Ok(grant)
}

fn time(stamp: Timestamp) -> Time {
    Time::from_secs(stamp.as_second().try_into().unwrap_or(0))
}
