//! One pod, together with the chips and the reservation that the ledger has for it.

use std::sync::Arc;

use ascend_sched::ChipSet;

use crate::kube::naming::Grant;
use crate::kube::state::names::{Time, Uid};
use crate::kube::state::nodes::{Slot, Slots};
use crate::kube::state::pods::{Membership, Plan, Pod, Record};

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) pod: &'a Pod,
    pub(crate) record: &'a Record,
    /// The pod is being deleted, or we have asked for its eviction.
    pub(crate) leaving: bool,
    /// Set while the pod is pending.
    pub(crate) progress: Option<&'a Progress>,
    /// The chips that the pod holds or has reserved.
    pub(crate) chips: ChipSet,
    /// The slice's template, if the pod has only a slice of one chip.
    pub(crate) template: Option<&'static str>,
}

/// The scheduling state of a pending pod.
#[derive(Default)]
pub(crate) struct Progress {
    /// The resource version that kube-scheduler last showed us.
    pub(crate) version: String,
    /// We refused the pod, and kube-scheduler will not retry it promptly unless we wake it.
    pub(crate) asleep: bool,
    /// The nodes that our last `/filter` passed. The pod may be bound only to these.
    pub(crate) cleared: Vec<Arc<str>>,
    /// The nodes that last passed kube-scheduler's own filters.
    pub(crate) feasible: Option<Slots>,
    /// The nodes that would pass kube-scheduler's filters after a preemption.
    pub(crate) preemptible: Option<Slots>,
    /// The pod's `nominatedNodeName`: the node on which kube-scheduler has preempted for it.
    pub(crate) nominated: String,
    pub(super) reservation: Option<Reservation>,
}

pub(crate) struct Reservation {
    pub(crate) slot: Slot,
    pub(crate) chips: ChipSet,
    /// The slice's template, if only a slice of one chip is reserved.
    pub(crate) template: Option<&'static str>,
    pub(crate) stage: Stage,
    pub(crate) until: Time,
    /// The pods that must be gone before the chips can be used.
    pub(crate) victims: Vec<Uid>,
    /// A gang member's rank and plan.
    pub(crate) rank_and_plan: Option<(usize, Arc<Plan>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// The chips are not free yet.
    Awaiting,
    Ready,
    /// A bind has been sent. From here on, only the API server's answer can end the reservation.
    Binding,
    /// The bind succeeded, but the watch has not reported it yet.
    Bound,
}

impl<'a> Entry<'a> {
    pub(crate) fn uid(self) -> &'a Uid {
        &self.pod.name.uid
    }

    pub(crate) fn reservation(self) -> Option<&'a Reservation> {
        self.progress?.reservation.as_ref()
    }

    pub(crate) fn stage(self) -> Option<Stage> {
        self.reservation().map(|reservation| reservation.stage)
    }

    /// The nodes that kube-scheduler last offered for the pod.
    pub(crate) fn offered(self) -> Option<&'a Slots> {
        self.progress?.feasible.as_ref()
    }

    pub(crate) fn grant(self) -> Grant {
        let Self {
            chips, template, ..
        } = self;
        Grant { chips, template }
    }

    /// The chips that a bound pod really uses. They differ from the chips that it holds if the device
    /// plugin has swapped them with another pod's.
    pub(super) fn grant_in_use(self) -> Grant {
        let count = if self.pod.wants_cores() {
            self.chips.len()
        } else {
            self.pod.wanted
        };
        let believable = |real: &Grant| {
            self.pod.is_bound()
                && real.chips.len() == count
                && real.template.is_some() == self.template.is_some()
        };
        self.pod.real.filter(believable).unwrap_or(self.grant())
    }

    pub(crate) fn chips_in_use(self) -> ChipSet {
        self.grant_in_use().chips
    }

    pub(crate) fn membership(self) -> &'a Membership {
        self.pod.gang.as_ref().expect("a member names its gang")
    }
}
