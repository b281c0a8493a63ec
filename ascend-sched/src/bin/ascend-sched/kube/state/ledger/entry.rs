//! One pod, with what we have decided about it.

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
    /// It is being deleted, or we have asked for its eviction.
    pub(crate) leaving: bool,
    /// Present if it is pending.
    pub(crate) progress: Option<&'a Progress>,
    /// The chips that it holds or has reserved.
    pub(crate) chips: ChipSet,
    /// Present if that is only a slice of one chip.
    pub(crate) template: Option<&'static str>,
}

/// How far a pod that is not bound has got.
#[derive(Default)]
pub(crate) struct Progress {
    /// The resource version that kube-scheduler last showed us.
    pub(crate) version: String,
    /// We refused it, and kube-scheduler will not come back unasked.
    pub(crate) asleep: bool,
    /// The nodes that it may be bound to.
    pub(crate) cleared: Vec<Arc<str>>,
    /// The nodes that last passed kube-scheduler's own filters.
    pub(crate) feasible: Option<Slots>,
    /// The nodes that would pass them after a preemption.
    pub(crate) preemptible: Option<Slots>,
    /// Where kube-scheduler says that it has preempted.
    pub(crate) nominated: String,
    pub(super) reservation: Option<Reservation>,
}

pub(crate) struct Reservation {
    pub(crate) slot: Slot,
    pub(crate) chips: ChipSet,
    /// Present if only a slice of one chip is reserved.
    pub(crate) template: Option<&'static str>,
    pub(crate) stage: Stage,
    pub(crate) until: Time,
    /// The pods that must be gone first.
    pub(crate) victims: Vec<Uid>,
    /// A gang member's rank and plan.
    pub(crate) rank_and_plan: Option<(usize, Arc<Plan>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// The chips are not free yet.
    Awaiting,
    Ready,
    /// From here on only the API server can end the reservation.
    Binding,
    /// Bound, though the watch has not said so yet.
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

    /// The nodes that kube-scheduler last offered for it.
    pub(crate) fn offered(self) -> Option<&'a Slots> {
        self.progress?.feasible.as_ref()
    }

    pub(crate) fn grant(self) -> Grant {
        let Self {
            chips, template, ..
        } = self;
        Grant { chips, template }
    }

    /// What a bound pod uses, which differs from what it holds while the device plugin has mixed it
    /// up with another pod.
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
