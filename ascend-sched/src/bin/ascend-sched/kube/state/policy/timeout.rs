//! Giving up on a gang that holds chips and cannot use them.
//!
//! Evicting a running job destroys work, so that is done only when every replacement has come and
//! there is no room for them. A gang that never started has nothing to lose.

use super::board::Board;
use super::ground::Ground;
use super::plan::{Feasible, Planner};
use super::roster::{Roll, Roster};
use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Time, Uid};

pub(super) struct HalfBound {
    pub(super) since: Time,
    pub(super) deadline: Time,
    pub(super) timed_out: bool,
    /// All its members existed at the last look.
    complete: bool,
}

/// How far a gang that has bound members is from being whole.
#[derive(Default)]
pub(super) struct Run {
    pub(super) half_bound: Option<HalfBound>,
    /// Some member of the present run has succeeded, though it may be gone by now.
    pub(super) finishing: bool,
    was_whole: bool,
}

/// Drops the gang's reservations, and plans nothing until every member has come by again.
pub(super) fn start_over(ledger: &mut Ledger, key: &GangKey) {
    for uid in Roll::new(ledger, key).waiting {
        ledger.release(&uid);
        if let Some(progress) = ledger.progress(&uid) {
            (progress.feasible, progress.preemptible) = (None, None);
        }
        ledger.rouse(&uid);
    }
}

impl Run {
    /// Gives up on a gang that has been half-bound for too long, and says whether it did. The gang
    /// has no `roster` while members are missing.
    pub(super) fn time_out(
        &mut self,
        board: &mut Board,
        key: &GangKey,
        roll: &Roll,
        roster: Option<&Roster>,
        reason: Option<&str>,
    ) -> bool {
        let (now, deadline) = (board.ledger.now(), board.ledger.deadline());
        let quorum = roll.quorum(&board.ledger, key).unwrap_or(0);
        let have = roll.bound.len() + roll.done.len();
        // Once a member has succeeded, the rest are finishing and those missing are not needed.
        self.finishing = roll.started && (self.finishing || !roll.done.is_empty());
        self.was_whole = roll.started && (self.was_whole || have >= quorum);
        if roll.bound.is_empty() || have >= quorum || self.finishing && roll.waiting.is_empty() {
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
            // The last replacement has just come, and gets the whole time to find room.
            (half.deadline, half.timed_out) = (deadline, false);
        }
        if now < half.deadline {
            return false;
        }
        half.deadline = deadline;
        let first_time = !std::mem::replace(&mut half.timed_out, true);

        let seconds = board.settings.gang_timeout.as_secs_f64();
        let mut fact = format!("{key} has had only {have} of {quorum} pods bound for {seconds} s");
        if let Some(reason) = reason {
            fact = format!("{fact}: {reason}");
        }
        let starting = !self.was_whole && has_its_first_members(&board.ledger, roll);
        let give_up = roster.is_some_and(|roster| starting || !has_room(board, roster));
        if give_up {
            start_over(&mut board.ledger, key);
        }
        for uid in roll.bound.iter().chain(&roll.chipless) {
            let entry = board.ledger.entry(uid);
            let (reason, outcome) = match (entry.pod.owned, give_up) {
                _ if board.ledger.slot_of(entry).is_none() => continue,
                (true, true) => {
                    board.evict(uid);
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
            board.warn(uid, reason, format!("{fact}. {outcome}"));
        }
        give_up
    }
}

/// Whether no waiting member is a replacement. This outlasts a restart, unlike `Run::was_whole`.
fn has_its_first_members(ledger: &Ledger, roll: &Roll) -> bool {
    roll.plan.as_ref().is_some_and(|plan| {
        let first = |uid: &Uid| ledger.entry(uid).pod.created <= Time::from_micros(plan.run);
        roll.waiting.iter().all(first)
    })
}

/// Whether the members without chips will fit once the pods that are leaving have gone.
fn has_room(board: &Board, roster: &Roster) -> bool {
    let (open, needed) = roster.open(&board.ledger);
    let seated = roster.members.len() - open.len();
    seated >= roster.quorum || {
        let planner = Planner::new(board, roster, &open[..needed], Feasible::Presumed);
        let ground = |slot| Ground::without(&board.ledger, slot, |entry| entry.leaving);
        let grounds = planner.admitted().ones().filter_map(ground).collect();
        planner.plan_on(grounds).is_ok()
    }
}
