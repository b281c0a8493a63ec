//! Deadlocks and time-outs.
//!
//! No process sees all the waits, so deadlocks are found by edge chasing (Chandy, Misra and Haas). A
//! call that waits sends a probe to each partner that it waits for. The partner passes the probe on
//! from every call of its own that keeps it from that meeting. A probe that returns to its origin has
//! followed a cycle.
//!
//! A call keeps a rank from a meeting if the meeting comes later in the same communicator, or in the
//! order of streams and events. If the rank has not called yet, so does a call that its thread is
//! waiting for with no deadline. That assumes that a device's next call comes from the same thread as
//! its last one, so it counts only once the thread has waited for a while.

use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::Condvar;

use super::group::{self, Pending, Rank};
use super::message::{Meeting, Message};
use super::plan::Kind;
use super::{Collectives, RankId};
use crate::config::{Checks, checks};
use crate::entry::Call;
use crate::finding::FindingKind;
use crate::race::Point;
use crate::state::{self, Guard};

const TICK: Duration = Duration::from_millis(100);
/// How long another thread has to make the call that a waiting thread cannot.
const PATIENCE: Duration = Duration::from_secs(2);

static HAS_GROUPS: Condvar = Condvar::new();

/// The thread that last called HCCL for a device.
pub(super) struct Caller {
    thread: ThreadId,
    /// How many calls for the device have not returned.
    calls: u32,
    /// What it last waited for with no deadline. A wait that is over covers no pending call.
    waits_for: Option<Point>,
    /// When its latest call or wait began.
    since: Instant,
}

impl Collectives {
    /// Notes that this thread waits for a stream.
    pub(crate) fn note_wait(&mut self, point: &Point, deadline: Option<Instant>) {
        for caller in self.callers.values_mut() {
            if deadline.is_none() && caller.thread == thread::current().id() {
                (caller.waits_for, caller.since) = (Some(point.clone()), Instant::now());
            }
        }
    }

    fn pending(&self) -> impl Iterator<Item = (RankId, &Rank, &Pending)> {
        let groups = self.groups.iter().filter(|(_, it)| it.failure.is_none());
        let ranks = groups.flat_map(|(&group, it)| {
            (it.ranks.iter()).map(move |(&rank, it)| (RankId { group, rank }, it))
        });
        // Each of a rank's other calls waits for its oldest.
        ranks.flat_map(|(id, rank)| {
            let oldest = rank.pending.front().filter(|it| it.offered_at.is_some());
            let building = rank.pending.back().filter(|it| it.queued.is_none());
            (oldest.into_iter().chain(building)).map(move |pending| (id, rank, pending))
        })
    }

    /// The waiting calls that keep rank `id` from a meeting.
    fn obstacles(&self, id: RankId, meeting: Meeting, needs_offer: bool) -> Vec<(RankId, u64)> {
        let Some(rank) = (self.groups.get(&id.group)).and_then(|it| it.ranks.get(&id.rank)) else {
            return Vec::new();
        };
        let link = &rank.links[meeting.0 as usize];
        if meeting.1
            <= if needs_offer {
                link.offered
            } else {
                link.called
            }
        {
            return Vec::new();
        }
        let stuck_caller = |rank: &Rank| {
            let caller = self.callers.get(&rank.context.device);
            caller.filter(|caller| caller.since.elapsed() > PATIENCE)
        };
        let caller = stuck_caller(rank);
        let call = rank.call_of(meeting);
        let comes_before = |pending: &Pending, later: Option<&Point>| {
            let (Some(offer), Some(later)) = (&pending.queued, later) else {
                return false;
            };
            (later.entries()).any(|(stream, count)| stream == offer.stream && count > offer.count)
        };
        let is_obstacle = |(other_id, other, pending): &(RankId, &Rank, &Pending)| {
            let is_earlier = *other_id == id && pending.queued.is_some() && needs_offer;
            is_earlier
                || match call {
                    Some(call) => {
                        call.id == pending.id || comes_before(pending, call.queued.as_ref())
                    }
                    None if pending.queued.is_none() => {
                        (caller.zip(stuck_caller(other))).is_some_and(|(a, b)| a.thread == b.thread)
                    }
                    None => comes_before(pending, caller.and_then(|it| it.waits_for.as_ref())),
                }
        };
        let obstacles = self.pending().filter(is_obstacle);
        obstacles.map(|(id, _, pending)| (id, pending.id)).collect()
    }
}

/// Notes that this thread is in a call. Calls for one device must be made one at a time, whatever
/// their communicators (`docs/zh/user_guide/api_comm_impl.md`), though torch_npu does not keep to that.
pub(super) fn begin_call(state: &mut Guard, call: Call, device: u32) {
    let calls = state.hccl.callers.get(&device).map_or(0, |it| it.calls);
    if calls > 0 && checks() == Checks::Strict {
        let message = format!("another thread is in a call of HCCL for device {device}");
        state.findings.report(FindingKind::Undefined, call, message);
    }
    let caller = Caller {
        thread: thread::current().id(),
        calls: calls + 1,
        waits_for: None,
        since: Instant::now(),
    };
    state.hccl.callers.insert(device, caller);
}

pub(super) fn end_call(state: &mut Guard, device: u32) {
    let caller = state.hccl.callers.entry(device);
    caller.and_modify(|caller| caller.calls -= 1);
}

/// Tells the watching thread that there is a group.
pub(super) fn wake() {
    HAS_GROUPS.notify_one();
}

/// The watching thread.
pub(super) fn run() {
    let mut state = state::lock();
    for round in 1.. {
        if state.hccl.groups.is_empty() {
            HAS_GROUPS.wait(&mut state);
        }
        HAS_GROUPS.wait_for(&mut state, TICK);
        let waiting = state.hccl.pending().map(|(id, rank, pending)| {
            // Before the 950, a barrier has no time limit.
            let limit = (rank.settings.exec_timeout).filter(|_| pending.kind != Kind::Barrier);
            let is_late = (pending.offered_at.zip(limit)).is_some_and(|(at, it)| at.elapsed() > it);
            let absent = rank.awaited(pending).first().copied().filter(|_| is_late);
            let cause = absent.map(|(partner, _)| {
                format!(
                    "rank {partner} did not reach the counterpart of rank {}'s {} within HCCL_EXEC_TIMEOUT",
                    id.rank, pending.text
                )
            });
            (id, pending.id, cause)
        });
        for (id, call, timed_out) in Vec::from_iter(waiting) {
            match timed_out {
                Some(cause) => group::fail(&mut state, id, &cause, false),
                None => pass_on(&mut state, id, call, (call, round), &[]),
            }
        }
    }
}

/// Sends a search on from one call, to each partner that the call waits for.
fn pass_on(state: &mut Guard, id: RankId, call: u64, (origin, round): (u64, u64), path: &[String]) {
    let Some(group) = state.hccl.groups.get_mut(&id.group) else {
        return;
    };
    let Some(rank) = group.ranks.get_mut(&id.rank) else {
        return;
    };
    let Some(at) = rank.pending.iter().position(|it| it.id == call) else {
        return;
    };
    let seen = rank.pending[at].searches.entry(origin).or_default();
    if std::mem::replace(seen, round.max(*seen)) >= round {
        return;
    }
    let (pending, name) = (&rank.pending[at], String::from_utf8_lossy(&rank.name));
    let probe = |meeting: Meeting| {
        let wait = format!(
            "rank {} of {name} waits for rank {} in {}",
            id.rank, meeting.0, pending.text
        );
        let probe = Message::Probe {
            meeting,
            needs_offer: pending.queued.is_some(),
            origin,
            round,
            path: [path, &[wait]].concat(),
        };
        (group.members[meeting.0 as usize].process, probe)
    };
    for (process, probe) in Vec::from_iter(rank.awaited(pending).into_iter().map(probe)) {
        group::post(state, process, id, probe);
    }
}

pub(super) fn follow(state: &mut Guard, from: RankId, probe: Message) {
    let Message::Probe {
        meeting: (rank, number),
        needs_offer,
        origin,
        round,
        path,
    } = probe
    else {
        return;
    };
    let id = RankId { rank, ..from };
    for (id, call) in state.hccl.obstacles(id, (from.rank, number), needs_offer) {
        if call == origin {
            let cause = format!("a deadlock: {}", path.join("; "));
            return group::fail(state, id, &cause, true);
        }
        pass_on(state, id, call, (origin, round), &path);
    }
}
