//! What the pods and reservations on one host leave of it.

use std::time::Duration;

use ascend_sched::{ChipSet, Node};

use crate::kube::resources::Resources;
use crate::kube::state::names::{Time, Uid};

/// How long after a pod has ended we still expect its chips to return to the free list.
const LAG: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Usage {
    /// The pods that are bound here, or have a reservation here.
    pub(crate) occupants: Vec<Uid>,
    /// The last `predicate-time` given out.
    pub(super) stamp: u64,
    /// The chips of pods that have ended, and when the last of them did.
    released: (ChipSet, Time),

    // The rest follows from the host and its tenants, through `Ledger::recount`.
    /// Absent if the node is not managed, or has a fault.
    pub(crate) chips: Option<Node>,
    pub(crate) fault: Option<String>,
    /// The chips of the tenants.
    pub(crate) taken: ChipSet,
    /// What the tenants leave of all other resources.
    pub(crate) room: Resources,
    /// Some tenant is not bound yet, so kube-scheduler may not know of it.
    pub(crate) promised: bool,
}

impl Usage {
    pub(super) fn note_release(&mut self, chips: ChipSet, now: Time) {
        if !chips.is_empty() {
            self.released = (self.lagging(now) | chips, now);
        }
    }

    /// Chips that are missing from the free list only because it is not up to date.
    pub(crate) fn lagging(&self, now: Time) -> ChipSet {
        match self.released {
            (chips, at) if now < at + LAG => chips,
            _ => ChipSet::EMPTY,
        }
    }
}
