//! Giving up on a gang that holds chips and cannot use them.

use super::pod::GangKey;
use super::roster::Roll;
use super::{State, Time};

pub(super) struct HalfBound {
    pub(super) since: Time,
    deadline: Time,
    pub(super) timed_out: bool,
}

impl State {
    /// Drops the gang's reservations, and plans nothing until every member has come by again.
    pub(super) fn start_over(&mut self, key: &GangKey) {
        for uid in self.roll(key).waiting {
            self.release(&uid);
            if let Some(progress) = self.progress(&uid) {
                (progress.feasible, progress.preemptible) = (None, None);
            }
            self.rouse(&uid);
        }
    }

    /// Stops the clocks of half-bound gangs, which are not to blame while we cannot bind.
    pub(crate) fn pause(&mut self) {
        let deadline = self.deadline();
        let halves = self
            .gangs
            .values_mut()
            .filter_map(|gang| gang.half_bound.as_mut());
        halves.for_each(|half| half.deadline = deadline);
    }

    /// Gives up on a gang that has been half-bound for too long, and says whether it did.
    pub(super) fn time_out(&mut self, key: &GangKey, roll: &Roll) -> bool {
        let (now, deadline) = (self.now, self.deadline());
        let (quorum, have) = (
            self.quorum(key, roll).unwrap_or(0),
            roll.bound.len() + roll.done.len(),
        );
        // Once a member has succeeded, the rest are finishing and those missing are not needed.
        let gang = self.gang(key);
        gang.finishing = roll.started && (gang.finishing || !roll.done.is_empty());
        let excused = gang.finishing && roll.waiting.is_empty();
        let half_bound = &mut gang.half_bound;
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

        let seconds = self.settings.gang_timeout.as_secs_f64();
        let mut fact = format!("{key} has had only {have} of {quorum} pods bound for {seconds} s");
        if let Some(reason) = &self.gangs[key].reason {
            fact = format!("{fact}: {reason}");
        }
        self.start_over(key);
        for uid in roll.bound.iter().chain(&roll.chipless) {
            let entry = &self.pods[uid];
            if self.slot_of(entry).is_none() {
                continue;
            } else if entry.membership().controller.is_some() {
                self.warn(
                    uid,
                    "GangTimedOut",
                    format!("{fact}. Evicting this pod to free its node"),
                );
                self.evict(uid);
            } else if first_time {
                let advice = "No controller would replace this pod, so delete it yourself";
                self.warn(uid, "GangTimedOut", format!("{fact}. {advice}"));
            }
        }
        true
    }
}
