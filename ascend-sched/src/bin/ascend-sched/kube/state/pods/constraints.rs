//! What a pending pod demands of its node.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::membership::Membership;
use crate::kube::naming::CORES;
use crate::kube::objects::{PodSpec, Strings};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, MAX_RULES, NodeTerm, Selector, Toleration};
use crate::kube::state::names::some_of;
use crate::kube::state::nodes::{Host, Machine};

/// A pod's scheduling constraints, which are kept only until the pod is bound.
#[derive(Debug, PartialEq)]
pub(crate) struct PodConstraints {
    pub(crate) rules: Rules,
    pub(crate) affinity_terms: Vec<AffinityTerm>,
    /// The pod has soft preferences, which only kube-scheduler can score.
    pub(crate) soft: bool,
    pub(crate) gated: bool,
    /// The reason, if any, why no node can ever run the pod.
    pub(crate) defect: Option<String>,
    /// The gang that the pod names, if the pod asks for AI cores. Such a pod is placed alone.
    pub(crate) unserved_gang: Option<Box<Membership>>,
}

/// One term of a required pod affinity.
#[derive(Debug, PartialEq)]
pub(crate) struct AffinityTerm {
    selector: Selector,
    /// Empty means the pod's own namespace. A `namespaceSelector` is left to kube-scheduler.
    namespaces: BTreeSet<String>,
    /// The node label whose value the two pods must share.
    pub(crate) key: String,
}

impl AffinityTerm {
    /// Whether the term selects a pod with this namespace and these labels. `home` is the namespace of
    /// the pod that has the term.
    pub(super) fn selects(&self, home: &str, namespace: &str, labels: &Labels) -> bool {
        let listed =
            self.namespaces.contains(namespace) || self.namespaces.is_empty() && home == namespace;
        listed && self.selector.matches(labels)
    }
}

/// The pod's hard rules about the node itself. kube-scheduler checks them too, but it does not tell us
/// whether a full node passes them, or when a node that it offered earlier gets a taint.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Rules {
    node_selector: Strings,
    terms: Option<Vec<NodeTerm>>,
    tolerations: Vec<Toleration>,
    /// The NPU resource that the node must serve.
    resource: Cow<'static, str>,
    /// The total number of chips that the node must have, if the pod must take a whole node.
    whole_node: Option<u32>,
}

impl Rules {
    /// Why the node does not suit the pod, if it does not.
    pub(crate) fn objection(&self, host: &Host, machine: &Machine) -> Option<&'static str> {
        let name = &host.name;
        if host
            .resource()
            .is_some_and(|served| served != self.resource)
        {
            return Some(
                "ascend-sched can give out only another NPU resource there than the pod asks for",
            );
        }
        let any = |terms: &Vec<NodeTerm>| terms.iter().any(|t| t.matches(name, &machine.labels));
        let suits = self.tolerate(machine, false)
            && machine.labels.include(&self.node_selector)
            && self.terms.as_ref().is_none_or(any);
        if !suits {
            return Some("its labels or taints do not suit the pod");
        }
        let partial = self.whole_node.is_some_and(|chips| chips != machine.chips);
        partial.then_some("the device plugin serves an init container's NPUs only if the pod takes the whole node")
    }

    /// Whether the pod tolerates all of the node's soft taints (if `soft`), or else all of its hard
    /// taints.
    pub(crate) fn tolerate(&self, machine: &Machine, soft: bool) -> bool {
        let mut taints = machine.taints.iter().filter(|t| t.is_soft() == soft);
        taints.all(|taint| self.tolerations.iter().any(|t| t.covers(taint)))
    }
}

impl PodConstraints {
    pub(super) fn new(spec: &PodSpec, resource: Cow<'static, str>, wanted: u32) -> Self {
        let affinity = &spec.affinity;
        let mut spreads = spec.topology_spread_constraints.iter();
        let users: Vec<_> = (spec.init_containers.iter().chain(&spec.containers))
            .map(|c| {
                (
                    &c.name,
                    Resources::parse(&c.resources.requests).count(&resource),
                )
            })
            .filter(|&(_, chips)| chips > 0)
            .collect();
        // The device plugin serves a request for all of a node's chips without looking for its pod. So
        // containers that run one after another may each ask for the whole node.
        let in_turn =
            users.len() > 1 && resource != CORES && users.iter().all(|&(_, chips)| chips == wanted);
        let whole_node = in_turn.then_some(wanted);
        let terms = affinity.node_affinity.required.as_ref();
        let terms = terms.map(|terms| &terms.node_selector_terms);
        let size = terms.into_iter().flatten().map(|term| term.rules().max(1));
        let affinity_terms = affinity.pod_affinity.required.iter().filter_map(|term| {
            Some(AffinityTerm {
                selector: term.label_selector.clone()?,
                namespaces: term.namespaces.clone(),
                key: term.topology_key.clone(),
            })
        });
        let affinity_terms: Vec<_> = affinity_terms.collect();
        let size = size.chain(
            affinity_terms
                .iter()
                .map(|term| term.selector.rules().max(1)),
        );
        let size = size.sum::<usize>() + spec.node_selector.len() + spec.tolerations.len();
        let rules = (size <= MAX_RULES).then(|| Rules {
            node_selector: spec.node_selector.clone(),
            terms: terms.cloned(),
            tolerations: spec.tolerations.clone(),
            resource,
            whole_node,
        });
        let defect = if rules.is_none() {
            Some(format!(
                "its selectors, affinity and tolerations have {size} rules, and at most {MAX_RULES} are allowed"
            ))
        } else {
            (users.len() > 1 && whole_node.is_none()).then(|| {
                format!(
                    "containers {} each ask for NPUs, but the device plugin can serve only one \
                     container of a pod",
                    some_of(users.iter().map(|(name, _)| name))
                )
            })
        };
        Self {
            affinity_terms: rules.as_ref().map(|_| affinity_terms).unwrap_or_default(),
            rules: rules.unwrap_or_default(),
            soft: !affinity.node_affinity.preferred.is_empty()
                || !affinity.pod_affinity.preferred.is_empty()
                || !affinity.pod_anti_affinity.preferred.is_empty()
                || spreads.any(|spread| spread.when_unsatisfiable == "ScheduleAnyway"),
            gated: !spec.scheduling_gates.is_empty(),
            defect,
            unserved_gang: None,
        }
    }
}
