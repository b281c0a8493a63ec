//! A gang's life cycle: it waits for all members, is planned as a whole, and is bound. A gang that is
//! only partly bound (*half-bound*) times out.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::allocator::Allocator;
use super::context::Context;
use super::roster::{GangStatus, Roster};
use super::table::TableState;
use super::timeout::Run;
use crate::kube::state::ledger::{Reservation, Stage};
use crate::kube::state::names::{GangKey, Seniority, Time, Uid};
use crate::kube::state::nodes::{Slot, Slots};
use crate::kube::state::outbox::Table;

/// How often a gang is checked while it has waiting members or a running timeout.
const CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// How long a gang must have a reason to wait before an event reports the reason.
const SETTLE: Duration = Duration::from_secs(1);
/// The limit on one tick's work, counted as plans times nodes, since requests wait for the tick.
const TICK_WORK: usize = 50_000;

#[derive(Default)]
struct Gang {
    seniority: Seniority,
    next_look: Option<Time>,
    /// The gang cannot be planned yet, so checking it costs little.
    incomplete: bool,
    /// The gang's members may be bound.
    go: bool,
    /// Why some member waits.
    reason: Option<String>,
    /// When to report `reason` in events. `told` counts the reports so far.
    tell_at: Option<Time>,
    told: u32,
    allocator: Allocator,
    run: Run,
    table: TableState,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    /// kube-scheduler is waiting for a reply, so only the work that decides the reply is done.
    Request,
    Tick,
}

#[derive(Default)]
pub(crate) struct Gangs(BTreeMap<GangKey, Gang>);

impl Gangs {
    /// Applies the ledger's record of gangs that were added, changed or removed.
    pub(crate) fn catch_up(&mut self, context: &mut Context) {
        let (ledger, claims) = (&mut context.ledger, &mut context.claims);
        while let Some(key) = ledger.changes.gangs.pop_first() {
            if ledger.pods().members(&key).next().is_none() {
                claims.dismiss(&key, ledger);
                self.0.remove(&key);
                continue;
            }
            let gang = self.0.entry(key).or_insert_with(|| Gang {
                allocator: Allocator::new(ledger),
                ..Gang::default()
            });
            gang.next_look = gang.next_look.into_iter().chain([ledger.now()]).min();
            gang.incomplete = false;
            gang.allocator.note_change();
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &GangKey> {
        self.0.keys()
    }

    /// How many gangs wait, and how many are half-bound.
    pub(super) fn counts(&self) -> (usize, usize) {
        let count = |test: fn(&&Gang) -> bool| self.0.values().filter(test).count();
        (
            count(|gang| gang.reason.is_some()),
            count(|gang| gang.run.half_bound.is_some()),
        )
    }

    /// Restarts the timeouts of half-bound gangs, so that no gang times out while we cannot bind.
    pub(crate) fn pause(&mut self, context: &Context) {
        let halves = self
            .0
            .values_mut()
            .filter_map(|gang| gang.run.half_bound.as_mut());
        halves.for_each(|half| half.deadline = context.ledger.deadline());
    }

    pub(crate) fn end_table(
        &mut self,
        context: &mut Context,
        table: &Table,
        outcome: Result<bool, String>,
    ) {
        if let Some(gang) = self.0.get_mut(&table.gang) {
            gang.table.end(context, table, outcome);
        }
    }

    /// Answers `/filter` for a gang member: records its feasible nodes, and returns its reserved node
    /// if the whole gang has chips.
    pub(super) fn filter_member(
        &mut self,
        context: &mut Context,
        key: &GangKey,
        uid: &Uid,
        feasible: Slots,
    ) -> Result<Slot, String> {
        let lost = |r: &Reservation| r.stage == Stage::Ready && !feasible.contains(r.slot);
        let lost = context.ledger.entry(uid).reservation().is_some_and(lost);
        if let Some(progress) = context.ledger.progress(uid) {
            progress.asleep = false;
            if lost {
                progress.preemptible = None;
            }
            if progress.feasible.replace(feasible) != progress.feasible {
                context.ledger.touch_gang_of(uid);
            }
        }
        if lost {
            context.ledger.release(uid);
        }
        if context.ledger.entry(uid).record.unconfirmed_until.is_some() {
            return Err(format!("{key} waits: its members are being counted"));
        }
        self.advance(context, key, Trigger::Request);
        self.may_go(key)?;
        let ready = context
            .ledger
            .entry(uid)
            .reservation()
            .filter(|r| r.stage == Stage::Ready);
        ready.map(|r| r.slot).ok_or_else(|| self.why_waiting(key))
    }

    pub(super) fn may_go(&self, key: &GangKey) -> Result<(), String> {
        let go = self.0.get(key).is_some_and(|gang| gang.go);
        go.then_some(()).ok_or_else(|| self.why_waiting(key))
    }

    fn why_waiting(&self, key: &GangKey) -> String {
        let reason = self.0.get(key).and_then(|gang| gang.reason.as_deref());
        waits(key, reason)
    }

    pub(crate) fn look(&mut self, context: &mut Context) {
        self.catch_up(context);
        let mut due: Vec<_> = (self.0.iter())
            .filter_map(|(key, gang)| Some((gang.next_look?, Reverse(gang.seniority), key)))
            .filter(|(at, ..)| *at <= context.ledger.now())
            .collect();
        due.sort();
        let (mut work, nodes) = (0, context.ledger.nodes().len());
        due.retain(|(.., key)| {
            let within = work < TICK_WORK;
            work += if self.0[*key].incomplete {
                1
            } else {
                nodes.max(1)
            };
            within
        });
        due.sort_by_key(|&(_, seniority, _)| seniority);
        let due: Vec<_> = due.into_iter().map(|(.., key)| key.clone()).collect();
        due.iter()
            .for_each(|key| self.advance(context, key, Trigger::Tick));
    }

    /// Plans the gang and lets its members bind, as far as is possible now.
    pub(super) fn advance(&mut self, context: &mut Context, key: &GangKey, trigger: Trigger) {
        self.catch_up(context);
        if let Some(gang) = self.0.get_mut(key) {
            gang.advance(context, key, trigger);
        }
    }
}

fn waits(key: &GangKey, reason: Option<&str>) -> String {
    format!("{key} waits: {}", reason.unwrap_or("it is being planned"))
}

impl Gang {
    fn roster(
        &self,
        context: &Context,
        key: &GangKey,
        status: &GangStatus,
    ) -> Result<Roster, String> {
        let (now, timeout) = (context.ledger.now(), context.settings.gang_timeout / 2);
        let half_bound = self.run.half_bound.as_ref();
        let loose = half_bound.is_some_and(|half| half.since + timeout <= now);
        Ok(Roster {
            loose,
            ..Roster::new(context, key, status)?
        })
    }

    fn advance(&mut self, context: &mut Context, key: &GangKey, trigger: Trigger) {
        let now = context.ledger.now();
        let mut status = GangStatus::new(&context.ledger, key);
        // Volcano's gangs have the same annotation. Ignore a gang if none of its NPU pods names our
        // scheduler.
        if !status
            .with_chips()
            .any(|uid| context.ledger.entry(uid).pod.ours)
        {
            status = GangStatus::default();
        }
        let mut roster = self.roster(context, key, &status);
        let reason = self.reason.as_deref();
        if trigger == Trigger::Tick
            && self
                .run
                .time_out(context, key, &status, roster.as_ref().ok(), reason)
        {
            status = GangStatus::new(&context.ledger, key);
            roster = self.roster(context, key, &status);
            self.allocator.note_change();
        }
        let reason = match &roster {
            _ if status.waiting.is_empty() => None,
            Ok(roster) => {
                self.seniority = roster.seniority;
                self.allocator
                    .allocate(context, roster, &status, self.run.half_bound.as_ref())
            }
            Err(reason) => {
                if !status.started {
                    status
                        .waiting
                        .iter()
                        .for_each(|uid| context.ledger.release(uid));
                }
                Some(reason.clone())
            }
        };
        let roster = roster.ok();
        self.incomplete = roster.is_none();
        let stage = |uid: &Uid| context.ledger.entry(uid).stage();
        let ready = status
            .waiting
            .iter()
            .filter(|uid| stage(uid) >= Some(Stage::Ready));
        let ready: Vec<_> = ready.collect();
        let with_chips = ready.len() + status.bound.len() + status.done.len();
        let go = roster
            .as_ref()
            .is_some_and(|roster| with_chips >= roster.quorum);
        if go {
            ready.into_iter().for_each(|uid| context.ledger.wake(uid));
        }
        if go || roster.is_none() {
            context.claims.dismiss(key, &mut context.ledger);
        }
        self.go = go;
        if self.reason != reason {
            let gap = SETTLE * (1 << self.told.saturating_sub(2).min(7));
            self.tell_at = reason.as_ref().map(|_| self.tell_at.unwrap_or(now + gap));
            self.reason = reason;
        }
        if trigger == Trigger::Tick {
            self.tell_why(context, key, &status);
            let table_due = (!self.run.finishing)
                .then(|| self.table.keep(context, key, &status, roster.as_ref()))
                .flatten();
            let half_bound = self.run.half_bound.as_ref();
            let at_rest = status.waiting.is_empty() && half_bound.is_none_or(|half| half.timed_out);
            self.next_look = if at_rest {
                table_due
            } else {
                Some(now + CHECK_INTERVAL)
            };
        }
    }

    /// Sends each waiting member an event with the reason, if one is due. kube-scheduler's own message
    /// dates from the member's last attempt, and does not mention the gang if no node had room.
    fn tell_why(&mut self, context: &mut Context, key: &GangKey, status: &GangStatus) {
        let now = context.ledger.now();
        if self.tell_at.take_if(|at| *at <= now).is_some() {
            self.told += 1;
            let message = waits(key, self.reason.as_deref());
            for uid in &status.waiting {
                context.tell(uid, "GangWaiting", message.clone());
            }
        }
    }
}
