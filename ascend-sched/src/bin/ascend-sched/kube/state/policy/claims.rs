//! The hosts that are kept for gangs which have waited too long.

use std::collections::BTreeMap;

use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Seniority, Time};
use crate::kube::state::nodes::Slot;

/// Closes a host to pods and gangs that are not senior to this one.
struct Claim {
    gang: GangKey,
    seniority: Seniority,
}

/// When a waiting gang next chooses the hosts to keep.
#[derive(Clone, Copy)]
pub(super) struct Review {
    pub(super) at: Time,
    pub(super) round: u32,
}

#[derive(Default)]
pub(crate) struct Claims {
    hosts: BTreeMap<Slot, Claim>,
    reviews: BTreeMap<GangKey, Review>,
}

impl Claims {
    /// The gang for which the host is closed to this pod or gang, if it is.
    pub(super) fn closed_by(
        &self,
        slot: Slot,
        gang: Option<&GangKey>,
        seniority: Seniority,
    ) -> Option<&GangKey> {
        let claim = self.hosts.get(&slot)?;
        // Creation times are in whole seconds, so gangs often tie. Their names then decide.
        let open = seniority > claim.seniority
            || gang == Some(&claim.gang)
            || seniority == claim.seniority && gang.is_some_and(|gang| *gang < claim.gang);
        (!open).then_some(&claim.gang)
    }

    pub(crate) fn count(&self) -> usize {
        self.hosts.len()
    }

    pub(super) fn review(&self, key: &GangKey) -> Option<Review> {
        self.reviews.get(key).copied()
    }

    pub(super) fn set_review(&mut self, key: &GangKey, review: Review) {
        self.reviews.insert(key.clone(), review);
    }

    /// Keeps the host for this gang, in place of any other.
    pub(super) fn keep(
        &mut self,
        slot: Slot,
        key: &GangKey,
        seniority: Seniority,
        ledger: &Ledger,
    ) {
        self.reconsider(slot, ledger);
        let gang = key.clone();
        self.hosts.insert(slot, Claim { gang, seniority });
    }

    /// Has the gang that keeps this host choose again, because the host has changed or is taken.
    pub(crate) fn reconsider(&mut self, slot: Slot, ledger: &Ledger) {
        let claim = self.hosts.get(&slot);
        if let Some(review) = claim.and_then(|claim| self.reviews.get_mut(&claim.gang)) {
            (review.at, review.round) = (ledger.now(), review.round.saturating_sub(1));
        }
        if ledger.nodes()[slot].machine.is_none() {
            self.hosts.remove(&slot);
        }
    }

    /// Reopens the hosts that are kept for the gang, and says which they were.
    pub(super) fn open_up(&mut self, key: &GangKey, ledger: &mut Ledger) -> Vec<Slot> {
        let kept = self.hosts.extract_if(.., |_, claim| claim.gang == *key);
        let slots: Vec<_> = kept.map(|(slot, _)| slot).collect();
        slots.iter().for_each(|&slot| ledger.note_room(slot));
        slots
    }

    /// Forgets that the gang has waited.
    pub(super) fn dismiss(&mut self, key: &GangKey, ledger: &mut Ledger) {
        if self.reviews.remove(key).is_some() {
            self.open_up(key, ledger);
        }
    }
}
