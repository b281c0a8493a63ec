//! The timeout of a half-bound gang, which holds chips and cannot use them.
//!
//! Evicting a running job destroys work, so a gang that has run is evicted only if all its replacement
//! pods exist and there is no room for them. A gang that never started has no work to lose.

use super::context::Context;
use super::host_view::HostView;
use super::plan::{Feasible, Planner};
use super::roster::{GangStatus, Roster};
use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Time, Uid};

pub(super) struct HalfBound {
    pub(super) since: Time,
    pub(super) deadline: Time,
    pub(super) timed_out: bool,
    /// All members of the gang existed at the last check.
    complete: bool,
}

/// Tracks whether a gang with bound members is half-bound, has been whole, or is finishing.
#[derive(Default)]
pub(super) struct Run {
    pub(super) half_bound: Option<HalfBound>,
    /// Some member of the current run has succeeded, though that pod may be gone by now.
    pub(super) finishing: bool,
    was_whole: bool,
}

/// Drops the gang's reservations and offered nodes, and wakes its waiting members, so that
/// kube-scheduler sends each of them again.
pub(super) fn start_over(ledger: &mut Ledger, key: &GangKey) {
    for uid in GangStatus::new(ledger, key).waiting {
        ledger.release(&uid);
        if let Some(progress) = ledger.progress(&uid) {
            (progress.feasible, progress.preemptible) = (None, None);
        }
        ledger.force_wake(&uid);
    }
}

impl Run {
    /// Gives up on a gang that has been half-bound for too long, and returns whether it did. `roster`
    /// is `None` while members are missing.
    pub(super) fn time_out(
        &mut self,
        context: &mut Context,
        key: &GangKey,
        status: &GangStatus,
        roster: Option<&Roster>,
        reason: Option<&str>,
    ) -> bool {
        let (now, deadline) = (context.ledger.now(), context.ledger.deadline());
        let quorum = status.quorum(&context.ledger, key).unwrap_or(0);
        let have = status.bound.len() + status.done.len();
        // Once a member has succeeded, the rest are finishing and those missing are not needed.
        self.finishing = status.started && (self.finishing || !status.done.is_empty());
        self.was_whole = status.started && (self.was_whole || have >= quorum);
        if status.bound.is_empty() || have >= quorum || self.finishing && status.waiting.is_empty()
        {
            self.half_bound = None;
            return false;
        }
        let complete = roster.is_some();
        let half = self.half_bound.get_or_insert(HalfBound {
            since: now,
            deadline,
            timed_out: false,
            complete,
        });
        if !std::mem::replace(&mut half.complete, complete) && complete {
            // The last replacement has just been created, and gets the full timeout to find room.
            (half.deadline, half.timed_out) = (deadline, false);
        }
        if now < half.deadline {
            return false;
        }
        half.deadline = deadline;
        let first_time = !std::mem::replace(&mut half.timed_out, true);

        let seconds = context.settings.gang_timeout.as_secs_f64();
        let mut fact = format!("{key} has had only {have} of {quorum} pods bound for {seconds} s");
        if let Some(reason) = reason {
            fact = format!("{fact}: {reason}");
        }
        let starting = !self.was_whole && has_its_first_members(&context.ledger, status);
        let give_up = roster.is_some_and(|roster| starting || !has_room(context, roster));
        if give_up {
            start_over(&mut context.ledger, key);
        }
        for uid in status.bound.iter().chain(&status.chipless) {
            let entry = context.ledger.entry(uid);
            let (reason, outcome) = match (entry.pod.owned, give_up) {
                _ if context.ledger.slot_of(entry).is_none() => continue,
                (true, true) => {
                    context.evict(uid);
                    ("GangTimedOut", "Evicting this pod to free its node")
                }
                _ if !first_time => continue,
                (true, false) => (
                    "GangIncomplete",
                    "This pod keeps running, since the rest may still join it",
                ),
                (false, _) => (
                    "GangTimedOut",
                    "No controller would replace this pod, so delete it yourself",
                ),
            };
            context.warn(uid, reason, format!("{fact}. {outcome}"));
        }
        give_up
    }
}

/// Whether no waiting member is a replacement. Unlike `Run::was_whole`, this is still known after a
/// restart.
fn has_its_first_members(ledger: &Ledger, status: &GangStatus) -> bool {
    status.plan.as_ref().is_some_and(|plan| {
        let first = |uid: &Uid| ledger.entry(uid).pod.created <= Time::from_micros(plan.run);
        status.waiting.iter().all(first)
    })
}

/// Whether the members without chips will fit once the pods that are leaving have gone.
fn has_room(context: &Context, roster: &Roster) -> bool {
    let (open, needed) = roster.open(&context.ledger);
    let with_chips = roster.members.len() - open.len();
    with_chips >= roster.quorum || {
        let planner = Planner::new(context, roster, &open[..needed], Feasible::Presumed);
        let view = |slot| HostView::without(&context.ledger, slot, |entry| entry.leaving);
        let views = planner.admitted().ones().filter_map(view).collect();
        planner.plan_on(views).is_ok()
    }
}
