//! Events, and the ids of which a device has few.
//!
//! Only an event that a stream can wait for needs an id. `aclrtCreateEventWithFlag` takes it at once.
//! The other events take a new one at each record. An id is free once the records and waits that use
//! it are over and, but for an Ex event, the event has let go of it (runtime `api_impl.cc:2041,2072`,
//! `event.cc:219,539`).

use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use ascend_sys::acl::*;

use super::stream::deadline;
use crate::config::config;
use crate::engine::{self, Gate, Task};
use crate::entry::{Call, Out, Outcome};
use crate::finding::FindingKind;
use crate::graph::CapturedRecord;
use crate::handle::Handle;
use crate::race::Point;
use crate::state::{self, Guard, State};

c_functions! { acl:
    aclrtCreateEvent(event: *mut aclrtEvent) -> aclError = |_, event| create(event, Kind::Plain, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE);
    aclrtCreateEventWithFlag(event: *mut aclrtEvent, flags: u32) -> aclError = |_, event, flags| create(event, Kind::Flagged, flags);
    aclrtCreateEventExWithFlag(event: *mut aclrtEvent, flags: u32) -> aclError = |_, event, flags| create(event, Kind::Reusable, flags);
    aclrtDestroyEvent(event: aclrtEvent) -> aclError = destroy;
    aclrtRecordEvent(event: aclrtEvent, stream: aclrtStream) -> aclError = record;
    aclrtResetEvent(event: aclrtEvent, stream: aclrtStream) -> aclError = reset;
    aclrtStreamWaitEvent(stream: aclrtStream, event: aclrtEvent) -> aclError = stream_wait;
    aclrtQueryEventStatus(event: aclrtEvent, status: *mut aclrtEventRecordedStatus) -> aclError = query;
    aclrtSynchronizeEvent(event: aclrtEvent) -> aclError = |call, event| synchronize(call, event, -1);
    aclrtSynchronizeEventWithTimeout(event: aclrtEvent, timeout: i32) -> aclError = synchronize;
    aclrtEventElapsedTime(milliseconds: *mut f32, start: aclrtEvent, end: aclrtEvent) -> aclError = elapsed;
}

/// Which of the three functions made an event.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Flagged,
    Reusable,
}

#[derive(Clone)]
pub(crate) struct Event {
    pub(crate) device: u32,
    kind: Kind,
    flags: u32,
    /// The latest record, and when the stream reached it.
    record: Option<(Point, Arc<OnceLock<Instant>>)>,
    /// Takes the place of `record` if a capturing stream made the latest one.
    captured: Option<CapturedRecord>,
    kept_id: Option<Arc<Id>>,
    recorded_id: Weak<Id>,
}

/// A device's ids. Each clone but the first is an id in use.
#[derive(Clone, Default)]
pub(super) struct Id(Arc<()>);

fn take_id(state: &mut Guard, device: u32) -> Outcome<Arc<Id>> {
    let limit = config()?.family.max_events();
    let ids = state.devices.event_ids.entry(device).or_default();
    require!(
        Arc::strong_count(&ids.0) <= limit,
        ACL_ERROR_RT_NO_EVENT_RESOURCE,
        "device {device} has all its {limit} event ids in use"
    );
    Ok(Arc::new(ids.clone()))
}

/// CANN tries again for a while (runtime `event.cc:401`), so the work that can run gets its chance.
fn wait_for_id(state: &mut Guard, device: u32) -> Outcome<Arc<Id>> {
    take_id(state, device).or_else(|_| {
        state.engine.demand_all();
        engine::settle(state, |state| take_id(state, device).is_ok());
        take_id(state, device)
    })
}

/// Keeps `id` in use until `task` has run.
fn holding(id: Option<Arc<Id>>, mut task: Task) -> Task {
    if id.is_some() {
        let job = task.job.take();
        task.job = Some(Box::new(move || {
            drop(id);
            job.map_or(Ok(()), |job| job())
        }));
    }
    task
}

impl State {
    fn event(&mut self, call: Call, handle: Handle) -> Outcome<Event> {
        let event = self.events.get(&handle).cloned();
        event.ok_or_else(|| self.stale(call, "event", handle))
    }

    /// An event that the host asks about.
    fn event_for_host(&mut self, call: Call, handle: Handle) -> Outcome<Event> {
        let event = self.event(call, handle)?;
        require!(
            event.captured.is_none(),
            ACL_ERROR_RT_EVENT_CAPTURED,
            "event {handle} was last recorded in a capture"
        );
        Ok(event)
    }

    /// A failed event call invalidates the capture of `stream`.
    fn check_capturable(&mut self, event: &Event, stream: Handle) -> Outcome {
        if event.kind == Kind::Reusable {
            return Ok(());
        }
        let failure = failure!(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "a capture takes only events from aclrtCreateEventExWithFlag"
        );
        Err(self.graphs.invalidate(stream, failure))
    }

    fn event_on_stream(
        &mut self,
        call: Call,
        handle: Handle,
        stream: Handle,
    ) -> Outcome<(Event, Handle)> {
        let (event, (stream, device)) = (self.event(call, handle)?, self.stream(call, stream)?);
        require!(
            event.device == device,
            ACL_ERROR_RT_PARAM_INVALID,
            "event {handle} is of device {}, but stream {stream} is of device {device}",
            event.device
        );
        Ok((event, stream))
    }
}

fn create(event: Out<aclrtEvent>, kind: Kind, flags: u32) -> Outcome {
    let known = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;
    require!(
        flags != 0 && flags & !known == 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "the flags {flags:#x} are not supported"
    );
    let mut state = state::lock();
    let device = state.devices.current()?.device;
    let takes_id = kind == Kind::Flagged && flags & ACL_EVENT_SYNC != 0;
    let kept_id = takes_id.then(|| take_id(&mut state, device)).transpose()?;
    let handle = Handle::fresh();
    state.events.insert(
        handle,
        Event {
            device,
            kind,
            flags,
            record: None,
            captured: None,
            kept_id,
            recorded_id: Weak::new(),
        },
    );
    event.set(handle.pointer())
}

fn destroy(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    state.devices.current()?;
    state.event(call, handle)?;
    state.events.remove(&handle);
    Ok(())
}

fn record(call: Call, handle: Handle, stream: Handle) -> Outcome {
    let mut state = state::lock();
    let (event, stream) = state.event_on_stream(call, handle, stream)?;
    if state.graphs.is_capturing(stream) {
        state.check_capturable(&event, stream)?;
        let captured = Some(state.graphs.capture_record(call, stream)?);
        let event = state.events.entry(handle);
        event.and_modify(|event| (event.record, event.captured) = (None, captured));
        return Ok(());
    }
    let id = match event.kind {
        _ if event.flags & ACL_EVENT_SYNC == 0 => None,
        Kind::Flagged => event.kept_id,
        Kind::Plain | Kind::Reusable => Some(wait_for_id(&mut state, event.device)?),
    };
    let reached = Arc::new(OnceLock::new());
    let task = Task::timestamp(call, Arc::clone(&reached));
    let recorded_id = id.as_ref().map_or_else(Weak::new, Arc::downgrade);
    let kept_id = id.clone().filter(|_| event.kind != Kind::Reusable);
    let point = engine::enqueue(&mut state, stream, holding(id, task));
    if let Some(event) = state.events.get_mut(&handle) {
        (event.record, event.captured) = (Some((point, reached)), None);
        (event.kept_id, event.recorded_id) = (kept_id, recorded_id);
    }
    Ok(())
}

fn reset(call: Call, handle: Handle, stream: Handle) -> Outcome {
    let mut state = state::lock();
    let (event, stream) = state.event_on_stream(call, handle, stream)?;
    let resettable = event.kind != Kind::Reusable && event.flags & ACL_EVENT_SYNC != 0;
    require!(
        resettable,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "event {handle} cannot be reset"
    );
    if state.graphs.is_capturing(stream) {
        state.check_capturable(&event, stream)?;
    }
    if event.kind == Kind::Plain {
        state.findings.report(
            FindingKind::Undefined,
            call,
            format!("event {handle} comes from aclrtCreateEvent"),
        );
    }
    state
        .events
        .entry(handle)
        .and_modify(|event| event.record = None);
    engine::enqueue(&mut state, stream, Task::empty(call, Gate::Open));
    Ok(())
}

fn stream_wait(call: Call, stream: Handle, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let (event, stream) = state.event_on_stream(call, handle, stream)?;
    require!(
        event.flags & ACL_EVENT_SYNC != 0,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "event {handle} lacks ACL_EVENT_SYNC"
    );
    if let Some(record) = event.captured.filter(|it| it.is_open(&state.graphs)) {
        return record.wait(&mut state, call, stream);
    }
    if state.graphs.is_capturing(stream) {
        state.check_capturable(&event, stream)?;
        if event.record.is_some() || event.captured.is_some() {
            let failure = failure!(
                ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                "event {handle} was last recorded outside the capture"
            );
            return Err(state.graphs.invalidate(stream, failure));
        }
    }
    if let Some((point, _)) = event.record {
        state.engine.order_after(stream, &point);
        // CANN queues no wait for a record that is over, or on the same stream (`event.cc:586`).
        let is_sent = point.stream != stream && !state.engine.has_done(point.stream, point.count);
        let id = event.recorded_id.upgrade().filter(|_| is_sent);
        let task = Task::empty(call, Gate::After(point.stream, point.count));
        engine::enqueue(&mut state, stream, holding(id, task));
    }
    Ok(())
}

fn query(call: Call, handle: Handle, status: Out<aclrtEventRecordedStatus>) -> Outcome {
    let mut state = state::lock();
    state.devices.current()?;
    let complete = state
        .event_for_host(call, handle)?
        .record
        .is_none_or(|(point, _)| engine::poll(&mut state, &point));
    status.set(if complete {
        ACL_EVENT_RECORDED_STATUS_COMPLETE
    } else {
        ACL_EVENT_RECORDED_STATUS_NOT_READY
    })
}

fn synchronize(call: Call, handle: Handle, timeout: i32) -> Outcome {
    let (deadline, mut state) = (deadline(timeout)?, state::lock());
    state.devices.current()?;
    let complete = state
        .event_for_host(call, handle)?
        .record
        .is_none_or(|(point, _)| engine::wait(&mut state, &point, deadline));
    require!(
        complete,
        ACL_ERROR_RT_EVENT_SYNC_TIMEOUT,
        "event {handle} did not complete in time"
    );
    state.findings.announce()
}

fn elapsed(call: Call, milliseconds: Out<f32>, start: Handle, end: Handle) -> Outcome {
    let mut state = state::lock();
    state.devices.current()?;
    let mut timestamp = |handle| {
        let event = state.event_for_host(call, handle)?;
        let (point, reached) = event.record.ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_INTERNAL_ERROR,
                "event {handle} was never recorded"
            )
        })?;
        let reached = reached
            .get()
            .copied()
            .filter(|_| event.flags & ACL_EVENT_TIME_LINE != 0);
        let missing = || {
            failure!(
                ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                "event {handle} lacks ACL_EVENT_TIME_LINE, or has not completed"
            )
        };
        reached.map(|time| (point.stream, time)).ok_or_else(missing)
    };
    let ((start_stream, started), (end_stream, ended)) = (timestamp(start)?, timestamp(end)?);
    if start_stream != end_stream {
        state.findings.report(
            FindingKind::Undefined,
            call,
            format!("the events are of two streams, {start_stream} and {end_stream}"),
        );
    }
    milliseconds.set(1e3 * ((ended - started).as_secs_f32() - (started - ended).as_secs_f32()))
}
