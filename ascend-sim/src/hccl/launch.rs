//! Checking a call, announcing it, and queuing its two tasks.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ascend_sys::acl::ACL_ERROR_RT_FFTS_PLUS_TIMEOUT;
use parking_lot::MutexGuard;

use super::communicator::{find, from_runtime};
use super::group::{self, HEARD, Pending};
use super::limits::{self, PARA, TIMEOUT};
use super::message::{Bytes, Meeting, Message};
use super::order::Key;
use super::plan::{Kind, Part, Plan};
use super::reduce::reduce;
use super::{RankId, merge, network, watch};
use crate::config::{Checks, checks};
use crate::engine::{self, Cost, Gate, Task, TaskError};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::graph;
use crate::handle::Handle;
use crate::link::Direction;
use crate::memory::{Located, Place, Region};
use crate::race::{Access, Footprint};
use crate::state::{self, Guard};
use crate::trace;

/// The memory of each distinct part, by its addresses. A part that caused a finding may have none.
type Regions = Vec<(Range<usize>, Option<Region>)>;

/// A call that has been announced.
struct Launched {
    plan: Plan,
    rank: RankId,
    /// That of its [`Pending`].
    id: u64,
    text: String,
    meetings: Vec<Meeting>,
}

pub(super) fn launch(
    call: Call,
    kind: Kind,
    comm: Handle,
    stream: Handle,
    fill: impl FnOnce(&mut Plan) -> Outcome,
) -> Outcome {
    if stream.is_null() {
        return Err(call.null());
    }
    let mut state = state::lock();
    let (id, rank) = find(&mut state, call, comm)?;
    let mut plan = Plan::new(call, kind, id.rank, rank.links.len() as u32);
    limits::check_call(kind, plan.size)?;
    fill(&mut plan)?;
    match merge::is_open() {
        true => merge::hold(plan, comm, stream),
        false => launch_plan(&mut state, plan, comm, stream),
    }
}

pub(super) fn launch_plan(state: &mut Guard, plan: Plan, comm: Handle, stream: Handle) -> Outcome {
    let call = plan.call;
    let (_, device) = state.stream(call, stream).map_err(from_runtime)?;
    let current = state.devices.current().map_err(from_runtime)?.handle;
    let own = find(state, call, comm)?.1.context;
    require!(
        device == own.device,
        PARA,
        "the stream is on device {device}, but the communicator is on device {}",
        own.device
    );
    check_operands(state, &plan, device);
    // Huawei's hccl repository, `docs/zh/user_guide/api_comm_impl.md`.
    if current != own.handle {
        let message = "the communicator was made in another context".into();
        state.findings.report(FindingKind::Undefined, call, message);
    }

    if !state.graphs.is_capturing(stream) {
        return start(state, plan, comm, (stream, device), Links::Build);
    }
    graph::submit(state, call, stream, move |state, stream| {
        start(state, plan.clone(), comm, (stream, device), Links::Assume)
    })
}

/// HCCL builds a captured call's links during the capture, so a replay never waits for them.
#[derive(Clone, Copy, PartialEq)]
enum Links {
    Build,
    Assume,
}

fn start(
    state: &mut Guard,
    plan: Plan,
    comm: Handle,
    (stream, device): (Handle, u32),
    links: Links,
) -> Outcome {
    watch::begin_call(state, plan.call, device);
    let launched = announce(state, plan, comm, links).and_then(|launched| {
        build_links(state, &launched)?;
        queue(state, Arc::new(launched), stream);
        Ok(())
    });
    watch::end_call(state, device);
    if launched.is_err() {
        MutexGuard::unlocked(state, network::flush);
    }
    launched
}

fn check_operands(state: &mut Guard, plan: &Plan, device: u32) {
    let mut found = Vec::new();
    for part in plan.sends().chain(plan.receives()) {
        let start = part.addresses.start;
        if let Located::Live(allocation) = state.memory.locate(start)
            && allocation.place != Place::Device(device)
        {
            let message = format!("device {device} is given {allocation}");
            found.push((FindingKind::WrongDevice, message));
        }
        let size = limits::dtype(part.dtype).map_or(1, |(_, size)| size);
        if plan.reduction.is_some() && !start.is_multiple_of(size) {
            let message = format!("{start:#x} is not a multiple of the element's {size} bytes");
            found.push((FindingKind::Misaligned, message));
        }
    }
    // A rank may receive its own part where it already lies, as torch_npu does.
    let own = plan.partners.get(&plan.rank);
    let in_place = own.filter(|own| own.sends == own.receives && own.sends.len() == 1);
    let in_place = in_place.map(|own| &own.sends[0]);
    let meet = |a: &Part, b: &Part| {
        a.addresses.start < b.addresses.end && b.addresses.start < a.addresses.end
    };
    let overlaps = plan.receives().enumerate().any(|(at, output)| {
        let mut others = plan.receives().take(at);
        plan.sends()
            .any(|input| meet(input, output) && (input != output || Some(input) != in_place))
            || (plan.reduction.is_none() && others.any(|other| meet(other, output)))
    });
    if overlaps {
        let message = "what it receives overlaps another of its buffers".into();
        found.push((FindingKind::Overlap, message));
    }
    // `api_comm_impl.md` forbids it, and torch_npu passes it on.
    let mut exchanges = plan.partners.values();
    if checks() == Checks::Strict && exchanges.any(|it| it.sends.len().max(it.receives.len()) > 1) {
        let message = "a batch has two items for one peer and direction".into();
        found.push((FindingKind::Undefined, message));
    }
    found.dedup_by_key(|(kind, _)| *kind);
    for (kind, message) in found {
        state.findings.report(kind, plan.call, message);
    }
}

fn announce(state: &mut Guard, plan: Plan, comm: Handle, links: Links) -> Outcome<Launched> {
    let (rank_id, rank) = find(state, plan.call, comm)?;
    rank.calls += 1;
    let text = format!("call {}, {}", rank.calls, plan.describe());
    let (mut meetings, mut building) = (Vec::new(), Vec::new());
    for partner in plan.partners.keys() {
        let link = &mut rank.links[*partner as usize];
        meetings.push((*partner, link.called + 1));
        // One connection serves both of these.
        let kind = match plan.kind {
            Kind::Receive => Kind::Send,
            kind => kind,
        };
        if link.built.insert(kind) && links == Links::Build {
            building.push((*partner, link.called + 1));
        }
    }
    let id = network::unique();
    rank.pending.push_back(Pending {
        id,
        kind: plan.kind,
        text: text.clone(),
        meetings: meetings.clone(),
        building,
        queued: None,
        offered_at: None,
        is_ready: Arc::new(AtomicBool::new(false)),
        searches: Default::default(),
    });
    let terms = (plan.partners.iter()).map(|(partner, with)| (*partner, plan.terms(with)));
    let terms = Vec::from_iter(terms);
    group::broadcast(state, rank_id, &|is_there| Message::Called {
        call: text.clone(),
        terms: Vec::from_iter(
            terms
                .iter()
                .filter(|(to, _)| is_there(*to) || is_there(rank_id.rank))
                .cloned(),
        ),
    });
    Ok(Launched {
        plan,
        rank: rank_id,
        id,
        text,
        meetings,
    })
}

/// The first call of each kind waits for the partners to make theirs, and fails if they disagree
/// (`docs/zh/user_guide/fault_diagnosis/param_link_stage.md`).
fn build_links(state: &mut Guard, launched: &Launched) -> Outcome {
    let begun = Instant::now();
    loop {
        let group = &state.hccl.groups[&launched.rank.group];
        let rank = &group.ranks[&launched.rank.rank];
        let Some(pending) = rank.pending.iter().rfind(|it| it.id == launched.id) else {
            return Ok(());
        };
        let (awaited, deadline) = (rank.awaited(pending), begun + rank.settings.connect_timeout);
        if let Some(report) = (group.failure.clone()).filter(|_| !pending.building.is_empty()) {
            launched.take_pending(state);
            return Err(match report.contains("disagree on") {
                true => failure!(PARA, "EI0005: {report}"),
                false => failure!(TIMEOUT, "EI0006: {report}"),
            });
        }
        if awaited.is_empty() {
            return Ok(());
        }
        if HEARD.wait_until(state, deadline).timed_out() {
            let cause = format!(
                "rank {} did not make the counterpart of rank {}'s {} within HCCL_CONNECT_TIMEOUT",
                awaited[0].0, launched.rank.rank, launched.text
            );
            group::fail(state, launched.rank, &cause, false);
        }
    }
}

fn use_parts<'a>(
    state: &mut Guard,
    (call, stream, access): (Call, Handle, Access),
    parts: impl Iterator<Item = &'a Part>,
) -> Regions {
    let mut addresses = Vec::from_iter(parts.map(|part| part.addresses.clone()));
    addresses.dedup();
    let region = |addresses: Range<usize>| {
        let region = Footprint::dense(addresses.start, addresses.len())
            .and_then(|footprint| state.use_memory(call, Some(stream), &footprint, access));
        (addresses, region)
    };
    addresses.into_iter().map(region).collect()
}

fn queue(state: &mut Guard, launched: Arc<Launched>, stream: Handle) {
    let (plan, id) = (&launched.plan, launched.rank);
    let call = plan.call;
    // Calls share the communicator's buffers and signals (`fault_diagnosis/task_exec_stage.md`).
    if let Some((last, text)) = state.hccl.rank(id).and_then(|rank| rank.last.clone())
        && !state.is_ordered_after(Some(stream), last)
    {
        let message = format!(
            "on stream {stream} it is not ordered after {text}, of the same communicator, on stream {}",
            last.0
        );
        state.findings.report(FindingKind::Race, call, message);
    }

    let before = state.engine.tail(stream);
    let inputs = use_parts(state, (call, stream, Access::Read), plan.sends());
    let group = &state.hccl.groups[&id.group];
    let has_failed = group.failure.is_some();
    let neighbours = Vec::from_iter(group.ranks.keys().copied());
    let Some(rank) = state.hccl.rank(id) else {
        return;
    };
    let is_awaited = (launched.meetings.iter()).any(|meeting| rank.has_offer(*meeting));
    let Some(pending) = rank.pending.iter_mut().rfind(|it| it.id == launched.id) else {
        return;
    };
    let mut offer = before.clone();
    offer.count += 1;
    pending.queued = Some(offer.clone());
    if has_failed {
        pending.release();
    }
    let is_ready = Arc::clone(&pending.is_ready);
    if is_awaited {
        engine::demand(state, stream, offer.count);
        engine::wake();
    }
    // Before the lock is released, since the partners may go on from then.
    let shared = (plan.partners.iter().zip(&launched.meetings))
        .filter(|((partner, _), _)| **partner != id.rank && neighbours.contains(partner));
    for ((&partner, with), &(_, number)) in shared.filter(|_| !has_failed) {
        let key = |from, to| Key {
            group: id.group,
            from,
            to,
            number,
        };
        let (orders_partner, is_ordered) = plan.orders(with);
        if orders_partner {
            state.note_source(key(id.rank, partner), before.clone());
        }
        if is_ordered {
            state.note_target(key(partner, id.rank), (stream, offer.count + 1));
        }
    }
    trace::describe(|| vec![("step", "send".into()), ("call", launched.text.clone())]);
    let own = Arc::clone(&launched);
    let task = Task::new(call, Cost::Fixed(Duration::ZERO), move || {
        own.offer(&inputs);
        Ok(())
    });
    engine::enqueue(state, stream, task);

    let outputs = use_parts(state, (call, stream, Access::Write), plan.receives());
    let last = (stream, state.engine.tail(stream).count + 1);
    if let Some(rank) = state.hccl.rank(id) {
        rank.last = Some((last, launched.text.clone()));
    }
    trace::describe(|| vec![("step", "receive".into()), ("call", launched.text.clone())]);
    let bytes = outputs.iter().map(|(addresses, _)| addresses.len()).sum();
    let cost = Cost::Copy(Direction::DeviceToDevice, bytes);
    let mut task = Task::new(call, cost, move || launched.finish(&outputs));
    task.gate = Gate::When(Box::new(move || is_ready.load(Ordering::Relaxed)));
    engine::enqueue(state, stream, task);
}

/// The index of a part among those that [`use_parts`] gave.
fn index_of(regions: &Regions, part: &Part) -> usize {
    let index = regions.iter().position(|it| it.0 == part.addresses);
    index.expect("every part has been used")
}

impl Launched {
    fn take_pending(&self, state: &mut Guard) {
        if let Some(rank) = state.hccl.rank(self.rank)
            && let Some(at) = rank.pending.iter().position(|it| it.id == self.id)
        {
            rank.pending.remove(at);
        }
    }

    fn offer(&self, inputs: &Regions) {
        let read = |(_, region): &(_, Option<Region>)| {
            Arc::new(region.as_ref().map(Region::to_vec).unwrap_or_default())
        };
        let copies: Vec<Bytes> = inputs.iter().map(read).collect();
        let parts = (self.plan.partners.values().zip(&self.meetings)).map(|(with, meeting)| {
            let bytes = with
                .sends
                .iter()
                .map(|part| &copies[index_of(inputs, part)]);
            (*meeting, Vec::from_iter(bytes.cloned()))
        });
        let parts = Vec::from_iter(parts);
        let mut state = state::lock();
        let Some(rank) = state.hccl.rank(self.rank) else {
            return;
        };
        for (partner, number) in &self.meetings {
            rank.links[*partner as usize].offered = *number;
        }
        if let Some(pending) = rank.pending.iter_mut().find(|it| it.id == self.id) {
            pending.offered_at = Some(Instant::now());
        }
        group::broadcast(&mut state, self.rank, &|is_there| Message::Offered {
            call: self.text.clone(),
            parts: Vec::from_iter(parts.iter().filter(|((to, _), _)| is_there(*to)).cloned()),
        });
        drop(state);
        network::flush();
    }

    /// Ends the call, and gives what each partner has sent, or else the group's report.
    fn collect(&self) -> Result<Vec<Vec<Bytes>>, String> {
        let mut state = state::lock();
        self.take_pending(&mut state);
        let group = state.hccl.groups.get_mut(&self.rank.group);
        let received = group.and_then(|group| {
            if let Some(report) = &group.failure {
                return Some(Err(report.clone()));
            }
            let links = &mut group.ranks.get_mut(&self.rank.rank)?.links;
            let take = |(partner, number): &Meeting| links[*partner as usize].inbox.remove(number);
            self.meetings
                .iter()
                .map(take)
                .collect::<Option<_>>()
                .map(Ok)
        });
        group::review(&mut state, self.rank.group);
        received.unwrap_or_else(|| Err("its communicator has been destroyed".into()))
    }

    fn finish(&self, outputs: &Regions) -> Result<(), TaskError> {
        let offers = self.collect().map_err(|report| {
            let regions = outputs.iter().filter_map(|(_, region)| region.as_ref());
            regions.for_each(Region::fill_with_garbage);
            network::flush();
            TaskError::Fault(failure!(ACL_ERROR_RT_FFTS_PLUS_TIMEOUT, "EI0002: {report}"))
        })?;
        let exchanges = self.plan.partners.values().zip(&offers);
        let mut received = exchanges.flat_map(|(with, offer)| with.receives.iter().zip(offer));
        let write = |part: &Part, bytes: &[u8]| {
            if let Some(region) = &outputs[index_of(outputs, part)].1 {
                region.copy_from_slice(bytes);
            }
        };
        match self.plan.reduction {
            None => received.for_each(|(part, bytes)| write(part, bytes)),
            Some(op) => {
                if let Some((part, first)) = received.next() {
                    let mut total = first.to_vec();
                    received.for_each(|(_, bytes)| reduce(part.dtype, op, &mut total, bytes));
                    write(part, &total);
                }
            }
        }
        Ok(())
    }
}
