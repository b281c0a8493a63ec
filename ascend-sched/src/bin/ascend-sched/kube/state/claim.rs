//! Keeps nodes for a gang that has waited too long, so that small pods cannot starve it.
//!
//! Only as many nodes are kept as the gang needs. Some of their pods may never end, so the choice
//! is made again now and then; each round lasts twice as long as the one before, so that pods
//! which do end get the time for it.

use std::cmp::Reverse;

use super::host::{Host, Slot};
use super::plan::{Feasible, Planner};
use super::pod::{GangKey, Pod, Seniority};
use super::roster::Roster;
use super::{State, Time, some_of};

/// Closes a host to pods and gangs that are not senior to this one.
#[derive(Debug)]
pub(super) struct Claim {
    pub(super) gang: GangKey,
    seniority: Seniority,
}

pub(super) struct Starving {
    /// When nodes are next chosen.
    pub(super) review: Time,
    round: u32,
    slots: Vec<Slot>,
}

impl Host {
    pub(super) fn is_open_to(&self, gang: Option<&GangKey>, seniority: Seniority) -> bool {
        self.claim.as_ref().is_none_or(|claim| {
            // Creation times are in whole seconds, so gangs often tie. Their names then decide.
            seniority > claim.seniority
                || gang == Some(&claim.gang)
                || seniority == claim.seniority && gang.is_some_and(|gang| *gang < claim.gang)
        })
    }
}

impl State {
    /// Called each time that a complete gang fails to fit.
    pub(super) fn guard_against_starving(&mut self, roster: &Roster, batch: &[usize]) {
        let (key, now, timeout) = (&roster.key, self.now, self.settings.gang_timeout);
        let gang = self.gang(key);
        let starving = gang.starving.get_or_insert(Starving {
            // A half-bound gang would be evicted by then.
            review: if gang.half_bound.is_some() {
                now
            } else {
                now + timeout
            },
            round: 0,
            slots: Vec::new(),
        });
        let round = starving.round;
        if let Some(since) = gang.hopeful_since {
            // There is room, so something else holds the gang back and idle nodes will not help.
            starving.review = starving.review.max(now + timeout);
            if since + timeout <= now {
                self.open_up(key);
            }
            return;
        }
        if now < starving.review {
            return;
        }
        let before = self.open_up(key);
        let slots = self.soonest_free(roster, batch, round);
        for &slot in &slots {
            self.review_claim_on(slot);
            let (gang, seniority) = (key.clone(), roster.seniority);
            self.hosts[slot].claim = Some(Claim { gang, seniority });
        }
        if !slots.is_empty() && slots != before {
            let names = some_of(slots.iter().map(|&slot| &self.hosts[slot].name));
            let message = format!("no newer pod gets chips on {names} until {key} has started");
            self.tell(&roster.members[batch[0]].1, "NodesKeptForGang", message);
        }
        let round = (round + u32::from(!slots.is_empty())).min(12);
        let review = now + timeout * (1 << if slots.is_empty() { 0 } else { round });
        self.gang(key).starving = Some(Starving {
            review,
            round,
            slots,
        });
    }

    /// Hosts on which the gang would fit once their NPU pods have ended: at first those that are
    /// nearest to empty, and later those whose pods have changed most lately.
    fn soonest_free(&self, roster: &Roster, batch: &[usize], round: u32) -> Vec<Slot> {
        let planner = Planner::new(self, roster, batch, Feasible::Presumed);
        let blocks = |pod: &Pod| pod.wanted > 0 && pod.gang_key() != Some(&roster.key);
        let mut hosts = planner.hosts();
        hosts.sort_by_cached_key(|(_, host)| {
            let pods = host.tenants.iter().map(|uid| &self.pods[uid].pod);
            let oldest = pods.filter(|pod| blocks(pod)).map(|pod| pod.created).min();
            (oldest.filter(|_| round > 0).map(Reverse), host.taken.len())
        });
        let drained = |count: usize| {
            let hosts = hosts[..count].iter();
            let ground = |slot| self.ground_without(slot, |entry| blocks(&entry.pod));
            hosts
                .filter_map(|&(slot, _)| Some((slot, ground(slot)?)))
                .collect()
        };
        let spots = planner.plan_with_fewest(hosts.len(), drained);
        let mut slots: Vec<_> = spots.iter().flatten().map(|spot| spot.slot).collect();
        slots.sort_unstable();
        slots.dedup();
        slots
    }

    /// Has the gang that keeps this host choose again, because the host has changed or is taken.
    pub(super) fn review_claim_on(&mut self, slot: Slot) {
        let claim = self.hosts[slot].claim.as_ref();
        let gang = claim.and_then(|claim| self.gangs.get_mut(&claim.gang));
        if let Some(starving) = gang.and_then(|gang| gang.starving.as_mut()) {
            starving.review = self.now;
            starving.round = starving.round.saturating_sub(1);
        }
    }

    /// Reopens the hosts that are kept for the gang, and says which they were.
    fn open_up(&mut self, key: &GangKey) -> Vec<Slot> {
        let starving = self.gang(key).starving.as_mut();
        let slots = starving
            .map(|s| std::mem::take(&mut s.slots))
            .unwrap_or_default();
        for &slot in &slots {
            if self.hosts[slot]
                .claim
                .take_if(|claim| claim.gang == *key)
                .is_some()
            {
                self.epoch += 1;
                self.changed.insert(slot);
            }
        }
        slots
    }

    pub(super) fn drop_claim(&mut self, key: &GangKey) {
        self.open_up(key);
        self.gang(key).starving = None;
    }
}
