//! Who has which chips: bound pods, and our reservations on top of them.

use std::sync::Arc;

use ascend_sched::ChipSet;

use super::host::{Slot, Slots};
use super::pod::{Phase, Plan, Pod, Uid};
use super::{State, Time};

/// A pod, and what we have decided about it.
pub(super) struct Entry {
    pub(super) pod: Pod,
    /// Set while we know it only from a request, which may be older than its deletion.
    pub(super) unconfirmed_until: Option<Time>,
    /// Until then it counts as leaving: we have asked for its eviction.
    pub(super) doomed_until: Time,
    /// Until then it is no victim: its eviction was refused.
    pub(super) spared_until: Time,
    pub(super) progress: Option<Box<Progress>>,
}

/// How far a pod that is not bound has got.
#[derive(Default)]
pub(super) struct Progress {
    /// The resource version that kube-scheduler last showed us.
    pub(super) version: String,
    /// We refused it, and kube-scheduler will not come back unasked.
    pub(super) asleep: bool,
    /// The nodes that it may be bound to.
    pub(super) cleared: Vec<Arc<str>>,
    /// The nodes that last passed kube-scheduler's own filters.
    pub(super) feasible: Option<Slots>,
    /// The nodes that would pass them after a preemption.
    pub(super) preemptible: Option<Slots>,
    /// Where kube-scheduler says that it has preempted.
    pub(super) nominated: String,
    pub(super) reservation: Option<Reservation>,
}

pub(super) struct Reservation {
    pub(super) slot: Slot,
    pub(super) chips: ChipSet,
    pub(super) stage: Stage,
    pub(super) until: Time,
    /// The pods that must be gone first.
    pub(super) victims: Vec<Uid>,
    /// A gang member's rank and plan.
    pub(super) seat: Option<(usize, Arc<Plan>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// The chips are not free yet.
    Awaiting,
    Ready,
    /// From here on only the API server can end the reservation.
    Binding,
    /// Bound, though the watch has not said so yet.
    Bound,
}

impl Entry {
    pub(super) fn reservation(&self) -> Option<&Reservation> {
        self.progress.as_ref()?.reservation.as_ref()
    }

    pub(super) fn reservation_mut(&mut self) -> Option<&mut Reservation> {
        self.progress.as_mut()?.reservation.as_mut()
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        self.reservation().map(|reservation| reservation.stage)
    }

    pub(super) fn chips(&self) -> ChipSet {
        self.reservation().map_or(self.pod.held(), |r| r.chips)
    }

    pub(super) fn is_leaving(&self, now: Time) -> bool {
        self.pod.leaves.is_some() || now < self.doomed_until
    }
}

impl State {
    pub(super) fn slot_of(&self, entry: &Entry) -> Option<Slot> {
        match &entry.pod.phase {
            Phase::Bound(node) => self.hosts.find(node),
            _ => entry.reservation().map(|reservation| reservation.slot),
        }
    }

    pub(super) fn vacate(&mut self, slot: Slot, uid: &str) {
        self.hosts[slot].tenants.retain(|tenant| **tenant != *uid);
        self.refresh(slot);
    }

    /// Reserves for a pod that is pending and has no reservation.
    pub(super) fn reserve(&mut self, uid: &Uid, reservation: Reservation) {
        let slot = reservation.slot;
        if let Some(progress) = self.progress(uid) {
            progress.reservation = Some(reservation);
            self.hosts[slot].tenants.push(uid.clone());
            self.recount(slot);
        }
    }

    pub(super) fn reservation(&self, slot: Slot, chips: ChipSet) -> Reservation {
        Reservation {
            slot,
            chips,
            stage: Stage::Ready,
            until: self.deadline(),
            victims: Vec::new(),
            seat: None,
        }
    }

    /// Ends the pod's reservation, unless a bind has been sent for it.
    pub(super) fn release(&mut self, uid: &str) {
        let reservation = self.progress(uid).map(|progress| &mut progress.reservation);
        if let Some(ended) = reservation.and_then(|r| r.take_if(|r| r.stage < Stage::Binding)) {
            self.touch_gang_of(uid);
            self.vacate(ended.slot, uid);
        }
    }

    /// Brings a host up to date after any change, and settles the reservations on it.
    pub(super) fn refresh(&mut self, slot: Slot) {
        self.recount(slot);
        let host = &self.hosts[slot];
        if host.machine.is_some() {
            self.epoch += 1;
            self.changed.insert(slot);
        }
        if host.is_vacant() {
            self.hosts.remove(slot);
            for uid in &self.pending {
                let progress = self.pods.get_mut(uid).and_then(|e| e.progress.as_mut());
                let notes = progress.map(|p| [&mut p.feasible, &mut p.preemptible]);
                let notes = notes.into_iter().flatten().flatten();
                notes
                    .filter(|s| s.contains(slot))
                    .for_each(|s| s.remove(slot));
            }
        } else if host.promised {
            for uid in host.tenants.clone() {
                self.settle(&uid);
            }
        }
    }

    fn recount(&mut self, slot: Slot) {
        let host = &mut self.hosts[slot];
        let Some(machine) = &host.machine else {
            host.promised = !host.tenants.is_empty();
            (host.chips, host.fault) = (None, None);
            return;
        };
        host.room.clone_from(&machine.allocatable);
        (host.taken, host.promised) = (ChipSet::EMPTY, false);
        let mut fault = None;
        for entry in host.tenants.iter().map(|uid| &self.pods[uid]) {
            let pod = &entry.pod;
            host.room.subtract(&pod.requests);
            host.taken |= entry.chips();
            host.promised |= !pod.is_bound();
            if let (Err(problem), true) = (&pod.annotated, pod.is_bound() && pod.wanted > 0) {
                fault = Some(format!("pod {} has a malformed {problem}", pod.name));
            }
        }
        (host.chips, host.fault) = match fault.map_or_else(|| host.survey(), Err) {
            Ok(chips) => (chips, None),
            Err(fault) => (None, Some(fault)),
        };
    }

    /// Lets a reservation go ahead once its chips are free, and ends one whose chips are lost.
    pub(super) fn settle(&mut self, uid: &Uid) {
        let entry = &self.pods[uid];
        let Some(reservation) = entry.reservation().filter(|r| r.stage < Stage::Binding) else {
            return;
        };
        let (host, chips) = (&self.hosts[reservation.slot], reservation.chips);
        let in_gang = reservation
            .seat
            .as_ref()
            .is_some_and(|(_, plan)| plan.distributed);
        let sound = host.chips.as_ref().is_some_and(|node| {
            let cut_off = node.network_unhealthy() & chips;
            chips.is_subset(node.chips() - node.unhealthy())
                && node.is_valid_set(chips, 1 + usize::from(in_gang))
                && (!in_gang || cut_off.is_empty())
        });
        let in_the_way = |other: &Uid| {
            reservation.victims.contains(other)
                || other != uid && !(self.pods[other].chips() & chips).is_empty()
        };
        let free = host
            .report()
            .is_some_and(|report| chips.is_subset(report.free))
            && !host.tenants.iter().any(in_the_way);
        // A lone pod's node was offered a moment ago, but a gang's may have been tainted since.
        let admitted = reservation.seat.is_none() || host.admits(&entry.pod);
        match (reservation.stage, sound && admitted, free) {
            (Stage::Awaiting, true, true) => {
                let (deadline, alone) = (self.deadline(), reservation.seat.is_none());
                if let Some(reservation) = self.pods.get_mut(uid).and_then(Entry::reservation_mut) {
                    reservation.stage = Stage::Ready;
                    reservation.until = reservation.until.max(deadline);
                }
                self.touch_gang_of(uid);
                if alone {
                    self.wake(uid);
                }
            }
            (Stage::Awaiting, true, false) | (_, true, true) => {}
            _ => {
                self.release(uid);
                self.wake(uid);
            }
        }
    }
}
