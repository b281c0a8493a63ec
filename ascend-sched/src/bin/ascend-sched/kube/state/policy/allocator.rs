//! Finds chips for the members of a complete gang that have none, and reserves them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::affinity::waits_for_peer;
use super::context::Context;
use super::plan::{Assignment, Feasible, Planner};
use super::preempt::{self, Holds};
use super::roster::{GangStatus, Roster};
use super::starvation;
use super::timeout::HalfBound;
use crate::kube::state::ledger::{Ledger, Stage};
use crate::kube::state::names::{Time, Uid, some_of};
use crate::kube::state::pods::Plan;

/// How long a gang that appears to fit waits for kube-scheduler to offer the nodes, before it preempts.
const OFFER_WAIT: Duration = Duration::from_secs(5);
/// How often a failed plan is retried when nothing but the time has changed.
const RETRY: Duration = Duration::from_secs(1);

/// Reserves chips for one gang, and remembers its failed attempts so as not to repeat them.
#[derive(Default)]
pub(super) struct Allocator {
    /// The epoch and time of the last plan that failed, unless the gang has changed since.
    failed: Option<(u64, Time)>,
    /// Why that plan failed.
    reason: Option<String>,
    /// No plan is tried before this time. Without a pause, each member of a large gang would trigger
    /// another failing plan.
    rest_until: Time,
    /// The value of `Nodes::arrivals` when the members were last woken to be offered new nodes.
    arrivals: u64,
    /// The time since which the gang would fit, if kube-scheduler offered all nodes that its rules
    /// allow.
    fits_since: Option<Time>,
}

impl Allocator {
    pub(super) fn new(ledger: &Ledger) -> Self {
        Self {
            arrivals: ledger.nodes().arrivals(),
            ..Self::default()
        }
    }

    pub(super) fn note_change(&mut self) {
        self.failed = None;
    }

    /// Reserves chips for the members that have none, and preempts if needed. Returns the reason why
    /// some members still wait, if any do.
    pub(super) fn allocate(
        &mut self,
        context: &mut Context,
        roster: &Roster,
        status: &GangStatus,
        half_bound: Option<&HalfBound>,
    ) -> Option<String> {
        let (key, now, epoch) = (&roster.key, context.ledger.now(), context.ledger.epoch());
        let (open, needed) = roster.open(&context.ledger);
        if open.is_empty() {
            let awaiting = |uid: &&Uid| context.ledger.entry(uid).stage() == Some(Stage::Awaiting);
            let names = status.waiting.iter().filter(awaiting);
            let names: BTreeSet<_> = names
                .map(|uid| &context.ledger.entry(uid).pod.name.name)
                .collect();
            let any = !names.is_empty();
            return any.then(|| format!("the chips held for {} are being freed", some_of(names)));
        }
        // In these two states the outcome can change with time alone, so retry even if nothing else has
        // changed.
        let restless = self.fits_since.is_some() || half_bound.is_some();
        let review = context
            .claims
            .review(key)
            .is_some_and(|review| review.at <= now);
        let unchanged = |(then, at)| then == epoch && !review && !(restless && at + RETRY <= now);
        if now < self.rest_until || self.failed.is_some_and(unchanged) {
            return self.reason.clone();
        }

        // A half-bound gang is planned without waiting for kube-scheduler to send its members, or other
        // pods would take the chips after a restart. A member that is then not offered its node is
        // planned again.
        let mending = half_bound.is_some_and(|half| !half.timed_out);
        // Try all open members first, including those beyond the quorum. Halve the count until they
        // fit.
        let fewer = |&count: &usize| (count > needed).then(|| needed.max(count / 2));
        let planned = std::iter::successors(Some(open.len()), fewer).find_map(|count| {
            let batch = &open[..count];
            let offered = batch.iter().all(|&at| {
                context.ledger.entry(roster.uid(at)).offered().is_some()
                    || waits_for_peer(&context.ledger, roster, at)
            });
            (offered || mending).then(|| {
                Planner::new(context, roster, batch, Feasible::Offered)
                    .plan()
                    .ok()
            })?
        });
        if let Some(assignments) = planned {
            let reservations = assignments
                .iter()
                .map(|s| (s.position, context.ledger.reservation(s.slot, s.chips)));
            let reservations = reservations.collect();
            self.commit(context, roster, reservations);
            return self.allocate(context, roster, status, half_bound);
        }
        let with_chips = roster.members.len() - open.len();
        if with_chips > 0 && with_chips < roster.quorum && !status.started {
            // The reservations of the other members may block the plan. Release them and plan the whole
            // gang again, so that a gang that does not fit holds no chips.
            status
                .waiting
                .iter()
                .for_each(|uid| context.ledger.release(uid));
            return self.allocate(context, roster, status, half_bound);
        }

        let batch = &open[..needed];
        let presumed = Planner::new(context, roster, batch, Feasible::Presumed).plan();
        let arrivals = context.ledger.nodes().arrivals();
        if presumed.is_ok() && std::mem::replace(&mut self.arrivals, arrivals) != arrivals {
            // kube-scheduler may have offered the new node before we knew of it.
            status
                .waiting
                .iter()
                .for_each(|uid| context.ledger.wake(uid));
        }
        self.fits_since = presumed.is_ok().then(|| self.fits_since.unwrap_or(now));
        let may_preempt = self
            .fits_since
            .is_none_or(|since| since + OFFER_WAIT <= now);
        if may_preempt && let Some(holds) = preempt::for_gang(context, roster, batch) {
            self.commit(context, roster, holds);
            return self.allocate(context, roster, status, half_bound);
        }
        if with_chips < roster.quorum {
            starvation::guard(
                context,
                roster,
                batch,
                half_bound.is_some(),
                self.fits_since,
            );
        }
        let reason = match presumed {
            Ok(assignments) => not_offered(&context.ledger, roster, &assignments),
            Err(reason) => reason,
        };
        let (epoch, work) = (
            context.ledger.epoch(),
            open.len() * context.ledger.nodes().len(),
        );
        self.failed = Some((epoch, now));
        self.rest_until = now + Duration::from_millis(work as u64 / 10_000).min(RETRY);
        self.reason = Some(reason);
        self.reason.clone()
    }

    /// Records the members' reservations under a new revision of the gang's plan.
    fn commit(&mut self, context: &mut Context, roster: &Roster, reservations: Holds) {
        let ledger = &mut context.ledger;
        let until = reservations
            .iter()
            .map(|(_, r)| r.until)
            .max()
            .unwrap_or_default();
        for (position, reservation) in reservations {
            ledger.reserve(roster.uid(position), reservation);
        }
        let before = roster.plan.as_deref();
        let plan = Arc::new(Plan {
            // In microseconds, which every reader of JSON can hold exactly.
            run: before.map_or(ledger.now().as_micros() as u64, |plan| plan.run),
            revision: before.map_or(0, |plan| plan.revision.saturating_add(1)),
            pods: roster.size,
            distributed: roster.members.len() > 1,
            super_pods: super_pods(ledger, roster),
        });
        for (rank, uid) in &roster.members {
            ledger.set_rank_and_plan(uid, *rank, &plan, until);
        }
        roster
            .members
            .iter()
            .for_each(|(_, uid)| ledger.settle(uid));
        context.claims.dismiss(&roster.key, ledger);
        ledger.changes.gangs.insert(roster.key.clone());
        (self.failed, self.reason, self.fits_since) = (None, None, None);
    }
}

fn not_offered(ledger: &Ledger, roster: &Roster, presumed: &[Assignment]) -> String {
    let lacking = presumed.iter().filter_map(|assignment| {
        let entry = ledger.entry(roster.uid(assignment.position));
        let offered = entry.progress?.feasible.as_ref();
        (!offered.is_some_and(|slots| slots.contains(assignment.slot)))
            .then_some(&entry.pod.name.name)
    });
    format!(
        "there are chips for all, but kube-scheduler has not offered those nodes for pod(s) {}",
        some_of(lacking)
    )
}

/// By block: the super-pod that its members are in.
fn super_pods(ledger: &Ledger, roster: &Roster) -> Vec<Option<u32>> {
    let (Some(chips), Some((_, first))) = (roster.layout.sp_block, roster.members.first()) else {
        return Vec::new();
    };
    let pods = (chips / ledger.entry(first).pod.wanted).max(1) as usize;
    let home = |(block, members): (usize, &[(usize, Uid)])| {
        let mut slots = members
            .iter()
            .filter_map(|(_, uid)| ledger.slot_of(ledger.entry(uid)));
        let living = slots.find_map(|slot| ledger.usage(slot).chips.as_ref()?.super_pod());
        living.or_else(|| *roster.plan.as_ref()?.super_pods.get(block)?)
    };
    roster.members.chunks(pods).enumerate().map(home).collect()
}
