//! What this process knows of a group, and what each message changes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::Condvar;
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::Settings;
use super::message::{Bytes, Meeting, Message, Terms};
use super::network::{self, PROCESS};
use super::order::Position;
use super::plan::Kind;
use super::{RankId, watch};
use crate::acl::Context;
use crate::engine;
use crate::entry::Call;
use crate::finding::FindingKind;
use crate::race::Point;
use crate::state::Guard;

/// Wakes the callers that wait for their partners to make a call.
pub(super) static HEARD: Condvar = Condvar::new();

pub(super) struct Group {
    pub(super) members: Vec<Member>,
    /// The ranks of this process.
    pub(super) ranks: BTreeMap<u32, Rank>,
    /// Why every call that has not finished fails, and every later one.
    pub(super) failure: Option<String>,
}

/// A rank of any process.
#[derive(Default)]
pub(super) struct Member {
    pub(super) process: u64,
    /// The latest call that its host has made, and that its stream has reached.
    called: String,
    reached: String,
    /// How it has left.
    pub(super) gone: Option<&'static str>,
}

pub(super) struct Rank {
    pub(super) context: Context,
    pub(super) settings: Settings,
    /// The address of the memory that HCCL takes.
    pub(super) buffer: usize,
    pub(super) name: Vec<u8>,
    /// With each rank, itself included.
    pub(super) links: Vec<Link>,
    pub(super) calls: u64,
    /// The calls that have not finished, oldest first.
    pub(super) pending: VecDeque<Pending>,
    /// The last task of the latest call, and that call.
    pub(super) last: Option<(Position, String)>,
}

/// The meetings of a rank with one partner, which count from 1.
#[derive(Default)]
pub(super) struct Link {
    /// The latest that this rank has called, and that it has offered.
    pub(super) called: u64,
    pub(super) offered: u64,
    /// The latest that the partner has called.
    pub(super) heard: u64,
    /// The calls of whichever side is ahead.
    unmatched: VecDeque<(String, Terms)>,
    /// The partner's offers.
    pub(super) inbox: BTreeMap<u64, Vec<Bytes>>,
    /// The kinds of call for which the connection has been built.
    pub(super) built: FxHashSet<Kind>,
}

pub(super) struct Pending {
    /// Unique on the machine.
    pub(super) id: u64,
    pub(super) kind: Kind,
    pub(super) text: String,
    /// In order of rank.
    pub(super) meetings: Vec<Meeting>,
    /// The meetings that the host waits for, before it queues the call.
    pub(super) building: Vec<Meeting>,
    /// The point of the offer. `None` while the host waits.
    pub(super) queued: Option<Point>,
    pub(super) offered_at: Option<Instant>,
    /// Opens the gate of the second task.
    pub(super) is_ready: Arc<AtomicBool>,
    /// The latest round of each search that has passed here.
    pub(super) searches: FxHashMap<u64, u64>,
}

impl Pending {
    pub(super) fn release(&self) {
        if !self.is_ready.swap(true, Ordering::Relaxed) {
            engine::wake();
        }
    }
}

impl Rank {
    pub(super) fn new(
        context: Context,
        size: usize,
        settings: Settings,
        buffer: usize,
        name: Vec<u8>,
    ) -> Self {
        Self {
            context,
            settings,
            buffer,
            name,
            links: (0..size).map(|_| Link::default()).collect(),
            calls: 0,
            pending: VecDeque::new(),
            last: None,
        }
    }

    pub(super) fn has_offer(&self, (partner, number): Meeting) -> bool {
        self.links[partner as usize].inbox.contains_key(&number)
    }

    /// The meetings that keep a call from going on.
    pub(super) fn awaited(&self, pending: &Pending) -> Vec<Meeting> {
        let is_unheard =
            |(partner, number): &Meeting| self.links[*partner as usize].heard < *number;
        match pending.queued {
            Some(_) => {
                Vec::from_iter((pending.meetings.iter().copied()).filter(|it| !self.has_offer(*it)))
            }
            None => Vec::from_iter(pending.building.iter().copied().filter(is_unheard)),
        }
    }

    /// The call that has this meeting, if it has been made and has not finished.
    pub(super) fn call_of(&self, meeting: Meeting) -> Option<&Pending> {
        let is_made = self.links[meeting.0 as usize].called >= meeting.1;
        let mut all = self.pending.iter().take_while(|_| is_made);
        all.find(|pending| pending.meetings.binary_search(&meeting).is_ok())
    }
}

impl Link {
    /// Adds a call of this rank's or of the partner's. If the other side's call for that meeting
    /// disagrees, gives what they disagree on, and that call.
    fn add(&mut self, is_own: bool, call: &str, terms: &Terms) -> Option<(&'static str, String)> {
        let (count, other) = match is_own {
            true => (&mut self.called, self.heard),
            false => (&mut self.heard, self.called),
        };
        *count += 1;
        if *count > other {
            self.unmatched.push_back((call.into(), terms.clone()));
            return None;
        }
        let (other_call, other_terms) = self.unmatched.pop_front()?;
        Some((terms.disagreement(&other_terms)?, other_call))
    }
}

impl Group {
    pub(super) fn new(processes: &[u64]) -> Self {
        let member = |process: &u64| Member {
            process: *process,
            ..Member::default()
        };
        Self {
            members: processes.iter().map(member).collect(),
            ranks: BTreeMap::new(),
            failure: None,
        }
    }

    fn report(&self, cause: &str) -> String {
        let mut report = format!("{cause}. What each rank was doing:");
        for (rank, member) in self.members.iter().enumerate() {
            let _ = match (member.called.as_str(), member.reached.as_str()) {
                ("", _) => write!(report, "\n  rank {rank} had made no call"),
                (called, reached) if called == reached => {
                    write!(report, "\n  rank {rank} had reached {called}")
                }
                (called, "") => write!(report, "\n  rank {rank} had made {called}"),
                (called, reached) => write!(
                    report,
                    "\n  rank {rank} had made {called}, and its stream had reached {reached}"
                ),
            };
            if let Some(gone) = member.gone {
                let _ = write!(report, ", and {gone}");
            }
        }
        report
    }

    /// Notes a call, and gives a disagreement that it shows.
    fn note_call(&mut self, from: u32, call: &str, terms: &[(u32, Terms)]) -> Option<String> {
        let mut found = None;
        for (partner, terms) in terms {
            for (own, other, is_own) in [(from, *partner, true), (*partner, from, false)] {
                let link = (self.ranks.get_mut(&own)).map(|rank| &mut rank.links[other as usize]);
                let Some((what, other_call)) = link.and_then(|link| link.add(is_own, call, terms))
                else {
                    continue;
                };
                let mut sides = [(from, call), (*partner, other_call.as_str())];
                sides.sort_unstable();
                let [(a, a_call), (b, b_call)] = sides;
                let both = |name| a_call.contains(name) && b_call.contains(name);
                let problem = match both("HcclSend(") || both("HcclRecv(") {
                    true => "are in a deadlock, since each waits for the other".into(),
                    false => format!("disagree on the {what}"),
                };
                found.get_or_insert(format!(
                    "ranks {a} and {b} {problem}: rank {a} made {a_call}, and rank {b} made {b_call}"
                ));
            }
        }
        found
    }
}

/// Sends a message to one process, which may be this one.
pub(super) fn post(state: &mut Guard, process: u64, from: RankId, message: Message) {
    match process == *PROCESS {
        true => receive(state, from, message),
        false => network::send(process, from, message),
    }
}

/// Tells whether a process has a rank.
type HasRank<'a> = &'a dyn Fn(u32) -> bool;

/// Tells every process of the group. `message` is told which ranks the process has.
pub(super) fn broadcast(state: &mut Guard, from: RankId, message: &dyn Fn(HasRank<'_>) -> Message) {
    let Some(group) = state.hccl.groups.get(&from.group) else {
        return;
    };
    let homes = Vec::from_iter(group.members.iter().map(|member| member.process));
    // This process comes last, so that the others hear of this before they hear of its results.
    let order = homes.iter().map(|process| (*process == *PROCESS, *process));
    for (_, process) in BTreeSet::from_iter(order) {
        let message = message(&|rank| homes[rank as usize] == process);
        post(state, process, from, message);
    }
}

/// Ends the group for all its ranks, unless it has ended.
pub(super) fn fail(state: &mut Guard, from: RankId, cause: &str, is_mistake: bool) {
    let group = state.hccl.groups.get(&from.group);
    if let Some(group) = group.filter(|group| group.failure.is_none()) {
        let report = group.report(cause);
        receive(state, from, Message::Failed { report, is_mistake });
    }
}

pub(super) fn receive(state: &mut Guard, from: RankId, message: Message) {
    let state_parts = &mut **state;
    let group = state_parts.hccl.groups.get_mut(&from.group);
    let Some(group) = group.filter(|group| group.failure.is_none()) else {
        return;
    };
    let member = &mut group.members[from.rank as usize];
    match message {
        Message::Called { call, terms } => {
            member.called.clone_from(&call);
            if let Some(cause) = group.note_call(from.rank, &call, &terms) {
                fail(state, from, &cause, true);
            }
        }
        Message::Offered { call, parts } => {
            member.reached = call;
            let mut needed = Vec::new();
            for ((to, number), bytes) in parts {
                if let Some(rank) = group.ranks.get_mut(&to) {
                    rank.links[from.rank as usize].inbox.insert(number, bytes);
                    let call = rank.call_of((from.rank, number));
                    needed.extend(call.and_then(|call| call.queued.clone()));
                }
            }
            // A partner waits, so even a lazy stream must run as far as its own offer.
            for offer in needed {
                engine::demand(state, offer.stream, offer.count);
                engine::wake();
            }
        }
        Message::Left {} => member.gone = Some("has destroyed its communicator"),
        Message::Failed { report, is_mistake } => {
            // Every process passes the cause on. Otherwise another could hear first that this one
            // has left because of it, and report only that.
            let homes = BTreeSet::from_iter(group.members.iter().map(|member| member.process));
            for process in homes.into_iter().filter(|process| *process != *PROCESS) {
                let report = report.clone();
                network::send(process, from, Message::Failed { report, is_mistake });
            }
            if is_mistake {
                let findings = &mut state_parts.findings;
                findings.report(FindingKind::Collective, Call("HCCL"), report.clone());
            }
            group.failure = Some(report);
            let ranks = group.ranks.values();
            ranks.for_each(|rank| rank.pending.iter().for_each(Pending::release));
            state.forget_meetings(|key| key.group == from.group);
        }
        probe @ Message::Probe { .. } => return watch::follow(state, from, probe),
    }
    review(state, from.group);
}

pub(super) fn note_exit(state: &mut Guard, process: u64) {
    let groups = state.hccl.groups.values_mut();
    let members = groups.flat_map(|group| &mut group.members);
    for member in members.filter(|member| member.process == process) {
        member.gone.get_or_insert("has exited");
    }
    for group in Vec::from_iter(state.hccl.groups.keys().copied()) {
        review(state, group);
    }
}

/// Lets each rank's oldest call finish if it can, and fails the group if a call never can.
pub(super) fn review(state: &mut Guard, id: u64) {
    HEARD.notify_all();
    let Some(group) = state.hccl.groups.get(&id) else {
        return;
    };
    let mut stranded = None;
    for (number, rank) in &group.ranks {
        let oldest = rank.pending.front().filter(|it| it.offered_at.is_some());
        let building = rank.pending.back().filter(|it| it.queued.is_none());
        for pending in oldest.into_iter().chain(building) {
            let awaited = rank.awaited(pending);
            if awaited.is_empty() && pending.queued.is_some() {
                pending.release();
            }
            for (partner, _) in awaited {
                if let Some(gone) = group.members[partner as usize].gone {
                    let text = &pending.text;
                    let cause =
                        format!("rank {partner} {gone}, but rank {number} needs it for {text}");
                    stranded.get_or_insert((*number, cause));
                }
            }
        }
    }
    if let Some((rank, cause)) = stranded {
        fail(state, RankId { group: id, rank }, &cause, false);
    }
}
