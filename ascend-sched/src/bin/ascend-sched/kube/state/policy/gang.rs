//! A gang's life: waiting to be complete, planned as a whole, bound, and timed out if only partly.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::board::Board;
use super::roster::{Roll, Roster};
use super::seating::Seating;
use super::table::TableState;
use super::timeout::Run;
use crate::kube::state::ledger::{Reservation, Stage};
use crate::kube::state::names::{GangKey, Seniority, Time, Uid};
use crate::kube::state::nodes::{Slot, Slots};
use crate::kube::state::outbox::Table;

/// How often a gang that is not at rest is looked at.
const LOOK: Duration = Duration::from_millis(200);
/// How long a reason must hold before it is worth an event.
const SETTLE: Duration = Duration::from_secs(1);
/// Plans times nodes that one tick may go through, since requests wait for it.
const TICK_WORK: usize = 50_000;

#[derive(Default)]
struct Gang {
    seniority: Seniority,
    next_look: Option<Time>,
    /// It cannot be planned, so looking at it costs little.
    incomplete: bool,
    /// Its members may be bound.
    go: bool,
    /// Why some member waits.
    reason: Option<String>,
    /// When that is to be told in events, and how many have been.
    tell_at: Option<Time>,
    told: u32,
    seating: Seating,
    run: Run,
    table: TableState,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trigger {
    /// kube-scheduler is waiting, so only what decides the answer is done.
    Request,
    Tick,
}

#[derive(Default)]
pub(crate) struct Gangs(BTreeMap<GangKey, Gang>);

impl Gangs {
    /// Takes note of the gangs that have come, changed or gone.
    pub(crate) fn catch_up(&mut self, board: &mut Board) {
        let (ledger, claims) = (&mut board.ledger, &mut board.claims);
        while let Some(key) = ledger.news.gangs.pop_first() {
            if ledger.pods().members(&key).next().is_none() {
                claims.dismiss(&key, ledger);
                self.0.remove(&key);
                continue;
            }
            let gang = self.0.entry(key).or_insert_with(|| Gang {
                seating: Seating::new(ledger),
                ..Gang::default()
            });
            gang.next_look = gang.next_look.into_iter().chain([ledger.now()]).min();
            gang.incomplete = false;
            gang.seating.note_change();
        }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &GangKey> {
        self.0.keys()
    }

    /// How many gangs wait, and how many are half-bound.
    pub(super) fn census(&self) -> (usize, usize) {
        let count = |test: fn(&&Gang) -> bool| self.0.values().filter(test).count();
        (
            count(|gang| gang.reason.is_some()),
            count(|gang| gang.run.half_bound.is_some()),
        )
    }

    /// Stops the clocks of half-bound gangs, which are not to blame while we cannot bind.
    pub(crate) fn pause(&mut self, board: &Board) {
        let halves = self
            .0
            .values_mut()
            .filter_map(|gang| gang.run.half_bound.as_mut());
        halves.for_each(|half| half.deadline = board.ledger.deadline());
    }

    pub(crate) fn end_table(
        &mut self,
        board: &mut Board,
        table: &Table,
        outcome: Result<bool, String>,
    ) {
        if let Some(gang) = self.0.get_mut(&table.gang) {
            gang.table.end(board, table, outcome);
        }
    }

    /// Notes where a member could go, and gives its node if the whole gang has chips.
    pub(super) fn filter_member(
        &mut self,
        board: &mut Board,
        key: &GangKey,
        uid: &Uid,
        feasible: Slots,
    ) -> Result<Slot, String> {
        let lost = |r: &Reservation| r.stage == Stage::Ready && !feasible.contains(r.slot);
        let lost = board.ledger.entry(uid).reservation().is_some_and(lost);
        if let Some(progress) = board.ledger.progress(uid) {
            progress.asleep = false;
            if lost {
                progress.preemptible = None;
            }
            if progress.feasible.replace(feasible) != progress.feasible {
                board.ledger.touch_gang_of(uid);
            }
        }
        if lost {
            board.ledger.release(uid);
        }
        if board.ledger.entry(uid).record.unconfirmed_until.is_some() {
            return Err(format!("{key} waits: its members are being counted"));
        }
        self.advance(board, key, Trigger::Request);
        self.may_go(key)?;
        let ready = board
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

    pub(crate) fn look(&mut self, board: &mut Board) {
        self.catch_up(board);
        let mut due: Vec<_> = (self.0.iter())
            .filter_map(|(key, gang)| Some((gang.next_look?, Reverse(gang.seniority), key)))
            .filter(|(at, ..)| *at <= board.ledger.now())
            .collect();
        due.sort();
        let (mut work, nodes) = (0, board.ledger.nodes().len());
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
            .for_each(|key| self.advance(board, key, Trigger::Tick));
    }

    /// Takes the gang as far as it can go now.
    pub(super) fn advance(&mut self, board: &mut Board, key: &GangKey, trigger: Trigger) {
        self.catch_up(board);
        if let Some(gang) = self.0.get_mut(key) {
            gang.advance(board, key, trigger);
        }
    }
}

fn waits(key: &GangKey, reason: Option<&str>) -> String {
    format!("{key} waits: {}", reason.unwrap_or("it is being planned"))
}

impl Gang {
    fn roster(&self, board: &Board, key: &GangKey, roll: &Roll) -> Result<Roster, String> {
        let (now, patience) = (board.ledger.now(), board.settings.gang_timeout / 2);
        let half_bound = self.run.half_bound.as_ref();
        let loose = half_bound.is_some_and(|half| half.since + patience <= now);
        Ok(Roster {
            loose,
            ..Roster::new(board, key, roll)?
        })
    }

    fn advance(&mut self, board: &mut Board, key: &GangKey, trigger: Trigger) {
        let now = board.ledger.now();
        let mut roll = Roll::new(&board.ledger, key);
        // Volcano's gangs carry the same annotation, and are none of our business.
        if !roll
            .with_chips()
            .any(|uid| board.ledger.entry(uid).pod.ours)
        {
            roll = Roll::default();
        }
        let mut roster = self.roster(board, key, &roll);
        let reason = self.reason.as_deref();
        if trigger == Trigger::Tick
            && self
                .run
                .time_out(board, key, &roll, roster.as_ref().ok(), reason)
        {
            roll = Roll::new(&board.ledger, key);
            roster = self.roster(board, key, &roll);
            self.seating.note_change();
        }
        let reason = match &roster {
            _ if roll.waiting.is_empty() => None,
            Ok(roster) => {
                self.seniority = roster.seniority;
                self.seating
                    .seat(board, roster, &roll, self.run.half_bound.as_ref())
            }
            Err(reason) => {
                if !roll.started {
                    roll.waiting
                        .iter()
                        .for_each(|uid| board.ledger.release(uid));
                }
                Some(reason.clone())
            }
        };
        let roster = roster.ok();
        self.incomplete = roster.is_none();
        let stage = |uid: &Uid| board.ledger.entry(uid).stage();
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
            ready.into_iter().for_each(|uid| board.ledger.wake(uid));
        }
        if go || roster.is_none() {
            board.claims.dismiss(key, &mut board.ledger);
        }
        self.go = go;
        if self.reason != reason {
            let gap = SETTLE * (1 << self.told.saturating_sub(2).min(7));
            self.tell_at = reason.as_ref().map(|_| self.tell_at.unwrap_or(now + gap));
            self.reason = reason;
        }
        if trigger == Trigger::Tick {
            self.tell_why(board, key, &roll);
            let table_due = (!self.run.finishing)
                .then(|| self.table.keep(board, key, &roll, roster.as_ref()))
                .flatten();
            let half_bound = self.run.half_bound.as_ref();
            let at_rest = roll.waiting.is_empty() && half_bound.is_none_or(|half| half.timed_out);
            self.next_look = if at_rest { table_due } else { Some(now + LOOK) };
        }
    }

    /// Tells the waiting members why in an event. kube-scheduler's own message is as old as each
    /// one's last attempt, and says nothing of the gang if no node had room.
    fn tell_why(&mut self, board: &mut Board, key: &GangKey, roll: &Roll) {
        let now = board.ledger.now();
        if self.tell_at.take_if(|at| *at <= now).is_some() {
            self.told += 1;
            let message = waits(key, self.reason.as_deref());
            for uid in &roll.waiting {
                board.tell(uid, "GangWaiting", message.clone());
            }
        }
    }
}
