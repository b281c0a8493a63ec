//! Creates and ends reservations, and keeps each host's usage up to date with them.

use std::sync::Arc;

use ascend_sched::ChipSet;

use super::{Entry, Ledger, Reservation, Stage, Usage};
use crate::kube::naming::Grant;
use crate::kube::state::names::{Time, Uid};
use crate::kube::state::nodes::Slot;
use crate::kube::state::pods::{MAX_GRACE, Plan};

impl Ledger {
    /// Builds a reservation of chips that are free now.
    pub(crate) fn reservation(&self, slot: Slot, grant: impl Into<Grant>) -> Reservation {
        let Grant { chips, template } = grant.into();
        Reservation {
            slot,
            chips,
            template,
            stage: Stage::Ready,
            until: self.deadline(),
            victims: Vec::new(),
            rank_and_plan: None,
        }
    }

    /// Builds a preemptor's reservation, which also lasts for the victims' longest grace period, up to
    /// `MAX_GRACE`.
    pub(crate) fn hold(&self, slot: Slot, chips: ChipSet, victims: &[Uid]) -> Reservation {
        let grace = victims.iter().map(|uid| self.entry(uid).pod.grace).max();
        Reservation {
            stage: Stage::Awaiting,
            until: self.deadline() + grace.unwrap_or_default().min(MAX_GRACE),
            victims: victims.to_vec(),
            ..self.reservation(slot, chips)
        }
    }

    /// Records a reservation for a pod, which must be pending and have no reservation yet.
    pub(crate) fn reserve(&mut self, uid: &Uid, reservation: Reservation) {
        let slot = reservation.slot;
        if let Some(progress) = self.progress(uid) {
            progress.reservation = Some(reservation);
            self.usage[slot].occupants.push(uid.clone());
            self.recount(slot);
        }
    }

    /// Ends the pod's reservation, unless a bind has been sent for it.
    pub(crate) fn release(&mut self, uid: &str) {
        let reservation = self.progress(uid).map(|progress| &mut progress.reservation);
        if let Some(ended) = reservation.and_then(|r| r.take_if(|r| r.stage < Stage::Binding)) {
            self.touch_gang_of(uid);
            self.vacate(ended.slot, uid);
        }
    }

    fn reservation_mut(&mut self, uid: &str) -> Option<&mut Reservation> {
        self.progress(uid)?.reservation.as_mut()
    }

    pub(crate) fn set_stage(&mut self, uid: &str, stage: Stage) {
        if let Some(reservation) = self.reservation_mut(uid) {
            reservation.stage = stage;
            self.touch_gang_of(uid);
        }
    }

    /// Sets the rank and plan of a gang member's reservation, and extends it to `until`. Does nothing
    /// if a bind has been sent.
    pub(crate) fn set_rank_and_plan(
        &mut self,
        uid: &str,
        rank: usize,
        plan: &Arc<Plan>,
        until: Time,
    ) {
        if let Some(reservation) = self
            .reservation_mut(uid)
            .filter(|r| r.stage < Stage::Binding)
        {
            reservation.rank_and_plan = Some((rank, plan.clone()));
            reservation.until = reservation.until.max(until);
        }
    }

    /// The `predicate-time` of the next pod that is bound to the host.
    pub(crate) fn next_stamp(&mut self, slot: Slot) -> u64 {
        let now = self.now.as_nanos().try_into().unwrap_or(0);
        let stamp = &mut self.usage[slot].stamp;
        *stamp = stamp.saturating_add(1).max(now);
        *stamp
    }

    pub(super) fn vacate(&mut self, slot: Slot, uid: &str) {
        self.usage[slot]
            .occupants
            .retain(|occupant| **occupant != *uid);
        self.refresh(slot);
    }

    pub(super) fn is_vacant(&self, slot: Slot) -> bool {
        !self.nodes[slot].is_described() && self.usage[slot].occupants.is_empty()
    }

    /// Recomputes a host's usage after any change, and checks each reservation on the host again.
    pub(super) fn refresh(&mut self, slot: Slot) {
        self.recount(slot);
        if self.nodes[slot].machine.is_some() {
            self.note_room(slot);
        }
        if self.is_vacant(slot) {
            self.nodes.remove(slot);
            self.usage[slot] = Usage::default();
            let notes = self
                .pending
                .values_mut()
                .flat_map(|p| [&mut p.feasible, &mut p.preemptible]);
            for slots in notes.flatten().filter(|slots| slots.contains(slot)) {
                slots.remove(slot);
            }
        } else if self.usage[slot].promised {
            for uid in self.usage[slot].occupants.clone() {
                self.settle(&uid);
            }
        }
    }

    fn recount(&mut self, slot: Slot) {
        let host = &self.nodes[slot];
        let Some(machine) = &host.machine else {
            let usage = &mut self.usage[slot];
            usage.promised = !usage.occupants.is_empty();
            (usage.chips, usage.fault) = (None, None);
            return;
        };
        let (mut room, mut taken, mut promised) =
            (machine.allocatable.clone(), ChipSet::EMPTY, false);
        for entry in self.occupants(slot) {
            let pod = entry.pod;
            room.subtract(&pod.requests);
            taken |= entry.chips;
            promised |= !pod.is_bound();
        }
        let usage = &mut self.usage[slot];
        (usage.room, usage.taken, usage.promised) = (room, taken, promised);
        (usage.chips, usage.fault) = match host.to_node(taken) {
            Ok(chips) => (chips, None),
            Err(fault) => (None, Some(fault)),
        };
    }

    /// Checks a pod's reservation again: marks it ready once its chips are free, and ends it if its
    /// chips or its node can no longer be used.
    pub(crate) fn settle(&mut self, uid: &Uid) {
        let entry = self.entry(uid);
        let Some(reservation) = entry.reservation().filter(|r| r.stage < Stage::Binding) else {
            return;
        };
        let (slot, chips) = (reservation.slot, reservation.chips);
        let (host, usage) = (&self.nodes[slot], &self.usage[slot]);
        let in_gang = reservation
            .rank_and_plan
            .as_ref()
            .is_some_and(|(_, plan)| plan.distributed);
        let sound = usage.chips.as_ref().is_some_and(|node| {
            let cut_off = node.network_unhealthy() & chips;
            chips.is_subset(node.chips() - node.unhealthy())
                && node.is_valid_set(chips, 1 + usize::from(in_gang))
                && (!in_gang || cut_off.is_empty())
        });
        let in_the_way = |other: Entry<'_>| {
            reservation.victims.contains(other.uid())
                || other.uid() != uid && !(other.chips & chips).is_empty()
        };
        // A chip that has slices is not on the free list, so check the room beside the other slices
        // instead.
        let beside_slices = (reservation.template)
            .and_then(|template| self.has_room_for_slice(slot, uid, chips, template));
        let free = beside_slices.unwrap_or_else(|| {
            host.report()
                .is_some_and(|report| chips.is_subset(report.free))
                && !self.occupants(slot).any(in_the_way)
        });
        // Only a gang member's node is checked again, since it may have been tainted while the gang
        // waited. A lone pod's node was offered a moment ago.
        let admitted = reservation.rank_and_plan.is_none() || entry.pod.may_use(host);
        match (reservation.stage, sound && admitted, free) {
            (Stage::Awaiting, true, true) => {
                let (deadline, alone) = (self.deadline(), reservation.rank_and_plan.is_none());
                if let Some(reservation) = self.reservation_mut(uid) {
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
