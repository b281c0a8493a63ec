//! The hosts that are kept for gangs which have waited too long.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Seniority, Time};
use crate::kube::state::nodes::Slot;

/// A gang's claim on a host. It closes the host to pods and gangs that are not senior to that gang.
struct Claim {
    gang: GangKey,
    seniority: Seniority,
}

/// The schedule on which a waiting gang chooses again which hosts to keep.
#[derive(Clone, Copy, Default)]
pub(super) struct Review {
    pub(super) at: Time,
    pub(super) round: u32,
    /// The time at which the gang must give up the hosts that it keeps.
    pub(super) until: Option<Time>,
    /// An event has already reported that the gang needs more hosts than may be kept.
    pub(super) refused: bool,
}

#[derive(Default)]
pub(crate) struct Claims {
    hosts: BTreeMap<Slot, Claim>,
    reviews: BTreeMap<GangKey, Review>,
}

impl Claims {
    /// The gang whose claim closes the host to a pod or gang of this seniority, if there is such a
    /// claim.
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

    /// Keeps `slots` for a gang that keeps no hosts yet, and returns whether it did. Keeps none if
    /// these hosts and those of senior gangs would exceed `limit`. Junior gangs lose their hosts as
    /// needed to stay within `limit`.
    pub(super) fn keep(
        &mut self,
        slots: &[Slot],
        key: &GangKey,
        seniority: Seniority,
        limit: usize,
        ledger: &mut Ledger,
    ) -> bool {
        let senior = |slot: &&Slot| self.closed_by(**slot, Some(key), seniority).is_some();
        if self.hosts.keys().filter(senior).count() + slots.len() > limit {
            return false;
        }
        for &slot in slots {
            self.reconsider(slot, ledger);
            let gang = key.clone();
            self.hosts.insert(slot, Claim { gang, seniority });
        }
        while self.hosts.len() > limit
            && let Some(junior) = self
                .hosts
                .values()
                .min_by_key(|c| (c.seniority, Reverse(&c.gang)))
        {
            self.open_up(&junior.gang.clone(), ledger);
        }
        true
    }

    /// Makes the gang that keeps this host choose its hosts again, because the host has changed or
    /// another gang is taking it.
    pub(crate) fn reconsider(&mut self, slot: Slot, ledger: &Ledger) {
        let claim = self.hosts.get(&slot);
        if let Some(review) = claim.and_then(|claim| self.reviews.get_mut(&claim.gang)) {
            (review.at, review.round) = (ledger.now(), review.round.saturating_sub(1));
        }
        if ledger.nodes()[slot].machine.is_none() {
            self.hosts.remove(&slot);
        }
    }

    /// Reopens the hosts that are kept for the gang, and returns them.
    pub(super) fn open_up(&mut self, key: &GangKey, ledger: &mut Ledger) -> Vec<Slot> {
        let kept = self.hosts.extract_if(.., |_, claim| claim.gang == *key);
        let slots: Vec<_> = kept.map(|(slot, _)| slot).collect();
        slots.iter().for_each(|&slot| ledger.note_room(slot));
        slots
    }

    /// Forgets that the gang has waited, and reopens the hosts that were kept for it.
    pub(super) fn dismiss(&mut self, key: &GangKey, ledger: &mut Ledger) {
        if self.reviews.remove(key).is_some() {
            self.open_up(key, ledger);
        }
    }
}
