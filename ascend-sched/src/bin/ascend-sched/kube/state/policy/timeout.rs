//! Giving up on a gang that holds chips and cannot use them.

use super::board::Board;
use super::roster::Roll;
use crate::kube::state::ledger::Ledger;
use crate::kube::state::names::{GangKey, Time};

pub(super) struct HalfBound {
    pub(super) since: Time,
    pub(super) deadline: Time,
    pub(super) timed_out: bool,
}

/// How far a gang that has bound members is from being whole.
#[derive(Default)]
pub(super) struct Run {
    pub(super) half_bound: Option<HalfBound>,
    /// Some member of the present run has succeeded, though it may be gone by now.
    pub(super) finishing: bool,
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
    /// Gives up on a gang that has been half-bound for too long, and says whether it did.
    pub(super) fn time_out(
        &mut self,
        board: &mut Board,
        key: &GangKey,
        roll: &Roll,
        reason: Option<&str>,
    ) -> bool {
        let (now, deadline) = (board.ledger.now(), board.ledger.deadline());
        let (quorum, have) = (
            roll.quorum(&board.ledger, key).unwrap_or(0),
            roll.bound.len() + roll.done.len(),
        );
        // Once a member has succeeded, the rest are finishing and those missing are not needed.
        self.finishing = roll.started && (self.finishing || !roll.done.is_empty());
        let excused = self.finishing && roll.waiting.is_empty();
        let half_bound = &mut self.half_bound;
        if roll.bound.is_empty() || have >= quorum || excused {
            *half_bound = None;
            return false;
        }
        let half = half_bound.get_or_insert(HalfBound {
            since: now,
            deadline,
            timed_out: false,
        });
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
        start_over(&mut board.ledger, key);
        for uid in roll.bound.iter().chain(&roll.chipless) {
            let entry = board.ledger.entry(uid);
            if board.ledger.slot_of(entry).is_none() {
                continue;
            } else if entry.membership().controller.is_some() {
                board.warn(
                    uid,
                    "GangTimedOut",
                    format!("{fact}. Evicting this pod to free its node"),
                );
                board.evict(uid);
            } else if first_time {
                let advice = "No controller would replace this pod, so delete it yourself";
                board.warn(uid, "GangTimedOut", format!("{fact}. {advice}"));
            }
        }
        true
    }
}
