//! The chips and resources of one host, after subtracting its pods and reservations.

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
    /// The chips of pods that have ended, and the time at which the last such pod ended.
    released: (ChipSet, Time),

    // `Ledger::recount` computes the remaining fields from the host and its occupants.
    /// The node with the state of its chips. `None` if the node is not managed, has no report or has a
    /// fault.
    pub(crate) chips: Option<Node>,
    pub(crate) fault: Option<String>,
    /// The chips that the occupants hold or have reserved.
    pub(crate) taken: ChipSet,
    /// The allocatable resources, such as CPU and memory, that the occupants leave free.
    pub(crate) room: Resources,
    /// Some occupant is not bound yet, so kube-scheduler may not count its resources.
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
