//! A gang's life: waiting to be complete, planned as a whole, bound, and timed out if only partly.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::claim::Starving;
use super::host::{Slot, Slots};
use super::plan::{Feasible, Planner, Spot};
use super::pod::{GangKey, Plan, Seniority, Uid};
use super::reservation::{Entry, Reservation, Stage};
use super::roster::{Roll, Roster};
use super::table::TableState;
use super::timeout::HalfBound;
use super::{State, Time, some_of};

/// How often a gang that is not at rest is looked at.
const LOOK: Duration = Duration::from_millis(200);
/// How long a gang that seems to fit gives kube-scheduler to offer the nodes, before it evicts.
const HOPE: Duration = Duration::from_secs(5);
/// How long a reason must hold before it is worth an event.
const SETTLE: Duration = Duration::from_secs(1);
/// Gangs times nodes that one tick may go through, since requests wait for it.
const TICK_WORK: usize = 50_000;

#[derive(Default)]
pub(super) struct Gang {
    pub(super) members: BTreeSet<Uid>,
    seniority: Seniority,
    next_look: Option<Time>,
    /// The epoch and time of the last plan that failed, unless the gang has changed since.
    failed: Option<(u64, Time)>,
    /// A large gang pauses between failures, or each of its members would set off another.
    rest_until: Time,
    /// The state's count of new nodes when its members were last asked about them.
    arrivals: u64,
    /// Its members may be bound.
    go: bool,
    /// Why some member waits.
    pub(super) reason: Option<String>,
    /// When that is to be told in events, and how many have been.
    tell_at: Option<Time>,
    told: u32,
    /// Since when it would fit if kube-scheduler offered the nodes that we presume it will.
    pub(super) hopeful_since: Option<Time>,
    pub(super) half_bound: Option<HalfBound>,
    /// Some member of the present run has succeeded, though it may be gone by now.
    pub(super) finishing: bool,
    pub(super) starving: Option<Starving>,
    pub(super) table: TableState,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    /// kube-scheduler is waiting, so only what decides the answer is done.
    Request,
    Tick,
}

impl State {
    pub(super) fn join_gang(&mut self, key: &GangKey, uid: &Uid) {
        let gang = self.gangs.entry(key.clone()).or_insert_with(|| Gang {
            arrivals: self.arrivals,
            ..Gang::default()
        });
        gang.members.insert(uid.clone());
        self.touch_gang(key);
    }

    pub(super) fn leave_gang(&mut self, key: &GangKey, uid: &str) {
        self.touch_gang(key);
        let gang = self.gangs.get_mut(key);
        if gang.is_some_and(|gang| gang.members.remove(uid) && gang.members.is_empty()) {
            self.drop_claim(key);
            self.gangs.remove(key);
        }
    }

    pub(super) fn touch_gang(&mut self, key: &GangKey) {
        if let Some(gang) = self.gangs.get_mut(key) {
            gang.next_look = Some(gang.next_look.map_or(self.now, |at| at.min(self.now)));
            gang.failed = None;
        }
    }

    pub(super) fn touch_gang_of(&mut self, uid: &str) {
        if let Some(key) = self.pods.get(uid).and_then(|e| e.pod.gang_key()).cloned() {
            self.touch_gang(&key);
        }
    }

    pub(super) fn gang(&mut self, key: &GangKey) -> &mut Gang {
        self.gangs
            .get_mut(key)
            .expect("a gang lasts as long as its members")
    }

    /// Notes where a member could go, and gives its node if the whole gang has chips.
    pub(super) fn filter_member(
        &mut self,
        key: &GangKey,
        uid: &Uid,
        feasible: Slots,
    ) -> Result<Slot, String> {
        let lost = |r: &Reservation| r.stage == Stage::Ready && !feasible.contains(r.slot);
        let lost = self.pods[uid].reservation().is_some_and(lost);
        if let Some(progress) = self.progress(uid) {
            progress.asleep = false;
            if lost {
                progress.preemptible = None;
            }
            if progress.feasible.replace(feasible) != progress.feasible {
                self.touch_gang(key);
            }
        }
        if lost {
            self.release(uid);
        }
        if self.pods[uid].unconfirmed_until.is_some() {
            return Err(format!("{key} waits: its members are being counted"));
        }
        self.advance(key, Trigger::Request);
        self.may_go(key)?;
        let ready = self.pods[uid]
            .reservation()
            .filter(|r| r.stage == Stage::Ready);
        ready.map(|r| r.slot).ok_or_else(|| self.why_waiting(key))
    }

    pub(super) fn may_go(&self, key: &GangKey) -> Result<(), String> {
        let go = self.gangs.get(key).is_some_and(|gang| gang.go);
        go.then_some(()).ok_or_else(|| self.why_waiting(key))
    }

    fn why_waiting(&self, key: &GangKey) -> String {
        let reason = self.gangs.get(key).and_then(|gang| gang.reason.as_deref());
        format!("{key} waits: {}", reason.unwrap_or("it is being planned"))
    }

    pub(super) fn look_at_gangs(&mut self) {
        let mut due: Vec<_> = (self.gangs.iter())
            .filter_map(|(key, gang)| Some((gang.next_look?, Reverse(gang.seniority), key)))
            .filter(|(at, ..)| *at <= self.now)
            .collect();
        due.sort();
        due.truncate(TICK_WORK.div_ceil(self.hosts.len().max(1)));
        due.sort_by_key(|&(_, seniority, _)| seniority);
        let due: Vec<_> = due.into_iter().map(|(.., key)| key.clone()).collect();
        due.iter().for_each(|key| self.advance(key, Trigger::Tick));
    }

    /// Takes the gang as far as it can go now.
    pub(super) fn advance(&mut self, key: &GangKey, trigger: Trigger) {
        if !self.gangs.contains_key(key) {
            return;
        }
        let mut roll = self.roll(key);
        if trigger == Trigger::Tick {
            // Volcano's gangs carry the same annotation, and are none of our business.
            let ours = |entry: &Entry| {
                entry.pod.ours
                    || entry.membership().plan.is_some()
                    || entry
                        .progress
                        .as_ref()
                        .is_some_and(|p| p.feasible.is_some())
            };
            if !roll.with_chips().any(|uid| ours(&self.pods[uid])) {
                roll = Roll::default();
            }
            if self.time_out(key, &roll) {
                roll = self.roll(key);
            }
        }
        let roster = self.roster(key, &roll);
        let reason = match &roster {
            _ if roll.waiting.is_empty() => None,
            Ok(roster) => self.seat(roster, &roll),
            Err(reason) => {
                if !roll.started {
                    roll.waiting.iter().for_each(|uid| self.release(uid));
                }
                Some(reason.clone())
            }
        };
        let roster = roster.ok();
        let stage = |uid: &Uid| self.pods[uid].stage();
        let ready = roll
            .waiting
            .iter()
            .filter(|uid| stage(uid) >= Some(Stage::Ready));
        let ready: Vec<_> = ready.collect();
        let seated = ready.len() + roll.bound.len() + roll.done.len();
        let go = roster
            .as_ref()
            .is_some_and(|roster| seated >= roster.quorum);
        if go {
            ready.into_iter().for_each(|uid| self.wake(uid));
        }
        if go || roster.is_none() {
            self.drop_claim(key);
        }
        let now = self.now;
        let gang = self.gang(key);
        gang.go = go;
        if gang.reason != reason {
            let gap = SETTLE * (1 << gang.told.saturating_sub(2).min(7));
            gang.tell_at = reason.as_ref().map(|_| gang.tell_at.unwrap_or(now + gap));
            gang.reason = reason;
        }
        if trigger == Trigger::Tick {
            self.tell_why(key, &roll);
            let table_due = self.keep_table(key, &roll, roster.as_ref());
            let gang = self.gang(key);
            let at_rest = roll.waiting.is_empty() && gang.half_bound.is_none();
            gang.next_look = if at_rest { table_due } else { Some(now + LOOK) };
        }
    }

    /// Finds chips for the members that have none. Returns why some still wait.
    fn seat(&mut self, roster: &Roster, roll: &Roll) -> Option<String> {
        let (key, now, epoch) = (&roster.key, self.now, self.epoch);
        let (open, needed) = self.open(roster);
        if open.is_empty() {
            let awaiting = |uid: &&Uid| self.pods[*uid].stage() == Some(Stage::Awaiting);
            let names = roll.waiting.iter().filter(awaiting);
            let names: BTreeSet<_> = names.map(|uid| &self.pods[uid].pod.name.name).collect();
            let any = !names.is_empty();
            return any.then(|| format!("the chips held for {} are being freed", some_of(names)));
        }
        let gang = self.gang(key);
        gang.seniority = roster.seniority;
        // These change their minds with time alone.
        let restless = gang.hopeful_since.is_some() || gang.half_bound.is_some();
        let review = gang.starving.as_ref().is_some_and(|s| s.review <= now);
        let unchanged = |(then, at)| then == epoch && !review && !(restless && at + SETTLE <= now);
        if now < gang.rest_until || gang.failed.is_some_and(unchanged) {
            return gang.reason.clone();
        }

        // A gang that already holds chips cannot wait for its members to come by, or other pods
        // would take theirs after a restart. A member that is not offered its node is planned again.
        let mending = self.gangs[key]
            .half_bound
            .as_ref()
            .is_some_and(|half| !half.timed_out);
        // Members beyond the quorum come along if they fit.
        let fewer = |&count: &usize| (count > needed).then(|| needed.max(count / 2));
        let planned = std::iter::successors(Some(open.len()), fewer).find_map(|count| {
            let batch = &open[..count];
            let offered = batch
                .iter()
                .all(|&at| self.was_offered(&roster.members[at].1));
            (offered || mending).then(|| {
                Planner::new(self, roster, batch, Feasible::Offered)
                    .plan()
                    .ok()
            })?
        });
        if let Some(spots) = planned {
            let reservations = spots
                .iter()
                .map(|s| (s.position, self.reservation(s.slot, s.chips)));
            self.commit(roster, reservations.collect());
            return self.seat(roster, roll);
        }
        let seated = roster.members.len() - open.len();
        if seated > 0 && seated < roster.quorum && !roll.started {
            // The others may be in the way, and must not sit on their chips if they are not.
            roll.waiting.iter().for_each(|uid| self.release(uid));
            return self.seat(roster, roll);
        }

        let batch = &open[..needed];
        let presumed = Planner::new(self, roster, batch, Feasible::Presumed).plan();
        let arrivals = self.arrivals;
        if presumed.is_ok() && std::mem::replace(&mut self.gang(key).arrivals, arrivals) != arrivals
        {
            // kube-scheduler may have offered the new node before we knew of it.
            roll.waiting.iter().for_each(|uid| self.wake(uid));
        }
        let gang = self.gang(key);
        gang.hopeful_since = presumed.is_ok().then(|| gang.hopeful_since.unwrap_or(now));
        let hopeless = gang.hopeful_since.is_none_or(|since| since + HOPE <= now);
        if hopeless && self.preempt_for_gang(roster, batch) {
            return self.seat(roster, roll);
        }
        if seated < roster.quorum {
            self.guard_against_starving(roster, batch);
        }
        let reason = match presumed {
            Ok(spots) => self.not_offered(roster, &spots),
            Err(reason) => reason,
        };
        let (epoch, work) = (self.epoch, open.len() * self.hosts.len());
        let gang = self.gang(key);
        gang.failed = Some((epoch, now));
        gang.rest_until = now + Duration::from_millis(work as u64 / 10_000).min(SETTLE);
        Some(reason)
    }

    /// The positions of the members without chips, and how many of them must be placed together.
    fn open(&self, roster: &Roster) -> (Vec<usize>, usize) {
        let is_open = |entry: &Entry| entry.progress.is_some() && entry.reservation().is_none();
        let positions = 0..roster.members.len();
        let open: Vec<_> = positions
            .filter(|&at| is_open(&self.pods[&roster.members[at].1]))
            .collect();
        let needed = match roster.sp_block {
            Some(_) => open.len(),
            None => roster
                .quorum
                .saturating_sub(roster.members.len() - open.len())
                .max(1),
        };
        (open, needed)
    }

    fn was_offered(&self, uid: &str) -> bool {
        self.pods[uid]
            .progress
            .as_ref()
            .is_some_and(|p| p.feasible.is_some())
    }

    fn not_offered(&self, roster: &Roster, presumed: &[Spot]) -> String {
        let lacking = presumed.iter().filter_map(|spot| {
            let entry = &self.pods[&roster.members[spot.position].1];
            let offered = entry.progress.as_ref()?.feasible.as_ref();
            (!offered.is_some_and(|slots| slots.contains(spot.slot)))
                .then_some(&entry.pod.name.name)
        });
        format!(
            "there are chips for all, but kube-scheduler has not offered those nodes for pod(s) {}",
            some_of(lacking)
        )
    }

    /// Reserves for members, given by position, under a new revision of the gang's plan.
    pub(super) fn commit(&mut self, roster: &Roster, reservations: Vec<(usize, Reservation)>) {
        let until = reservations
            .iter()
            .map(|(_, r)| r.until)
            .max()
            .unwrap_or_default();
        for (position, reservation) in reservations {
            self.reserve(&roster.members[position].1, reservation);
        }
        let before = roster.plan.as_deref();
        let plan = Arc::new(Plan {
            // In microseconds, which every reader of JSON can hold exactly.
            run: before.map_or(self.now.as_micros() as u64, |plan| plan.run),
            revision: before.map_or(0, |plan| plan.revision.saturating_add(1)),
            pods: roster.quorum,
            distributed: roster.members.len() > 1,
            super_pods: self.super_pods(roster),
        });
        for (rank, uid) in &roster.members {
            let reservation = self.pods.get_mut(uid).and_then(Entry::reservation_mut);
            if let Some(reservation) = reservation.filter(|r| r.stage < Stage::Binding) {
                reservation.seat = Some((*rank, plan.clone()));
                reservation.until = reservation.until.max(until);
            }
        }
        roster.members.iter().for_each(|(_, uid)| self.settle(uid));
        self.drop_claim(&roster.key);
        self.touch_gang(&roster.key);
        self.gang(&roster.key).hopeful_since = None;
    }

    /// By block: the super-pod that its members are in.
    fn super_pods(&self, roster: &Roster) -> Vec<Option<u32>> {
        let (Some(chips), Some((_, first))) = (roster.sp_block, roster.members.first()) else {
            return Vec::new();
        };
        let pods = (chips / self.pods[first].pod.wanted).max(1) as usize;
        let home = |(block, members): (usize, &[(usize, Uid)])| {
            let mut slots = members
                .iter()
                .filter_map(|(_, uid)| self.slot_of(&self.pods[uid]));
            let living = slots.find_map(|slot| self.hosts[slot].chips.as_ref()?.super_pod());
            living.or_else(|| *roster.plan.as_ref()?.super_pods.get(block)?)
        };
        roster.members.chunks(pods).enumerate().map(home).collect()
    }

    /// Tells the waiting members why in an event. kube-scheduler's own message is as old as each
    /// one's last attempt, and says nothing of the gang if no node had room.
    fn tell_why(&mut self, key: &GangKey, roll: &Roll) {
        let now = self.now;
        let gang = self.gang(key);
        if gang.tell_at.take_if(|at| *at <= now).is_some() {
            gang.told += 1;
            let message = self.why_waiting(key);
            for uid in &roll.waiting {
                self.tell(uid, "GangWaiting", message.clone());
            }
        }
    }
}
