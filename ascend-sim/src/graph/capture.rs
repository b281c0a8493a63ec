//! Beginning and ending a capture, and what is refused in between.

use std::cell::Cell;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use ascend_sys::acl::*;

use super::{Graph, Graphs, Node, Work, check_chip, replay};
use crate::acl::add_stream;
use crate::entry::{Call, Failure, Out, Outcome};
use crate::handle::Handle;
use crate::state::{self, Guard};

c_functions! { acl:
    aclmdlRICaptureBegin(stream: aclrtStream, mode: aclmdlRICaptureMode) -> aclError = begin;
    aclmdlRICaptureEnd(stream: aclrtStream, graph: *mut aclmdlRI) -> aclError = end, [CleansUp];
    aclmdlRICaptureGetInfo(stream: aclrtStream, status: *mut aclmdlRICaptureStatus, graph: *mut aclmdlRI) -> aclError = get_info;
    aclmdlRICaptureThreadExchangeMode(mode: *mut aclmdlRICaptureMode) -> aclError = exchange_mode;
}

thread_local! {
    static THREAD_MODE: Cell<aclmdlRICaptureMode> = const { Cell::new(ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) };
}

pub(super) struct Capture {
    mode: aclmdlRICaptureMode,
    thread: ThreadId,
    /// Why it is invalidated, if it is.
    failure: Option<String>,
    /// The lane of the task group that is open, and the index of its first node.
    pub(super) open_group: Option<(usize, usize)>,
}

/// The place in a graph at which an event was last recorded.
#[derive(Clone, Copy)]
pub(crate) struct CapturedRecord {
    graph: Handle,
    node: usize,
}

fn check_mode(mode: aclmdlRICaptureMode) -> Outcome {
    require!(
        mode <= ACL_MODEL_RI_CAPTURE_MODE_RELAXED,
        ACL_ERROR_RT_PARAM_INVALID,
        "the mode {mode} is not valid"
    );
    Ok(())
}

impl Capture {
    pub(super) fn check_valid(&self) -> Outcome {
        self.failure.as_ref().map_or(Ok(()), |cause| {
            Err(failure!(
                ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
                "the capture was invalidated: {cause}"
            ))
        })
    }
}

impl Graphs {
    /// The capture that a stream is part of, the stream's lane, and the nodes so far.
    pub(super) fn capture_of(
        &mut self,
        stream: Handle,
    ) -> Outcome<(&mut Capture, usize, &mut Vec<Node>)> {
        let found = self.capturing.get(&stream).and_then(|(graph, lane)| {
            let graph = self.all.get_mut(graph)?;
            Some((
                graph.capture.as_mut()?,
                *lane,
                Arc::make_mut(&mut graph.nodes),
            ))
        });
        found.ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_STREAM_NOT_CAPTURED,
                "stream {stream} is not capturing"
            )
        })
    }

    /// Gives the new node's index.
    pub(super) fn add_node(&mut self, call: Call, stream: Handle, work: Work) -> Outcome<usize> {
        let (capture, lane, nodes) = self.capture_of(stream)?;
        capture.check_valid()?;
        if capture.open_group.is_some_and(|(owner, _)| owner != lane) {
            let failure = failure!(
                ACL_ERROR_STREAM_TASK_GROUP_INTR,
                "another stream of the capture has a task group open"
            );
            return Err(self.invalidate(stream, failure));
        }
        nodes.push(Node { call, lane, work });
        Ok(nodes.len() - 1)
    }

    /// Makes the capture of `stream` fail at its end, if there is one. Gives `failure` back.
    pub(crate) fn invalidate(&mut self, stream: Handle, failure: Failure) -> Failure {
        if let Ok((capture, ..)) = self.capture_of(stream) {
            capture.failure.get_or_insert(failure.message.clone());
        }
        failure
    }

    /// Refuses a call that needs the work of `stream` to run.
    pub(crate) fn check_not_capturing(&self, stream: Handle) -> Outcome {
        require!(
            !self.is_capturing(stream),
            ACL_ERROR_RT_STREAM_CAPTURED,
            "stream {stream} is capturing, so its work does not run"
        );
        Ok(())
    }

    /// Refuses a blocking copy or memset with `code`, where the mode of a capture forbids it.
    pub(crate) fn check_may_block(&self, code: i32) -> Outcome {
        if self.capturing.is_empty() {
            return Ok(());
        }
        let forbids = |capture: &Capture| match (capture.mode, THREAD_MODE.get()) {
            (ACL_MODEL_RI_CAPTURE_MODE_RELAXED, _) | (_, ACL_MODEL_RI_CAPTURE_MODE_RELAXED) => {
                false
            }
            (ACL_MODEL_RI_CAPTURE_MODE_GLOBAL, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) => true,
            _ => capture.thread == thread::current().id(),
        };
        require!(
            !(self.all.values().filter_map(|graph| graph.capture.as_ref())).any(forbids),
            code,
            "it blocks, which the mode of a capture in progress forbids"
        );
        Ok(())
    }

    pub(crate) fn capture_record(&mut self, call: Call, stream: Handle) -> Outcome<CapturedRecord> {
        let node = self.add_node(call, stream, Work::Record)?;
        let graph = self.capturing[&stream].0;
        Ok(CapturedRecord { graph, node })
    }
}

impl CapturedRecord {
    /// Whether its capture is still in progress.
    pub(crate) fn is_open(self, graphs: &Graphs) -> bool {
        (graphs.all.get(&self.graph)).is_some_and(|graph| graph.capture.is_some())
    }

    /// Makes `stream` wait for this record, which is open. The stream joins the capture by that.
    pub(crate) fn wait(self, state: &mut Guard, call: Call, stream: Handle) -> Outcome {
        match state.graphs.capturing.get(&stream) {
            Some((graph, _)) => {
                require!(
                    *graph == self.graph,
                    ACL_ERROR_STREAM_CAPTURE_CONFLICT,
                    "stream {stream} is part of another capture"
                );
            }
            None => {
                require!(
                    !state.engine.streams[&stream].is_default,
                    ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
                    "the default stream cannot join a capture"
                );
                add_lane(state, call, self.graph, stream)?;
            }
        }
        (state.graphs.add_node(call, stream, Work::Wait(self.node))).map(drop)
    }
}

fn add_lane(state: &mut Guard, call: Call, handle: Handle, stream: Handle) -> Outcome {
    let Graph {
        context, device, ..
    } = *state.graph(call, handle)?;
    let own = add_stream(state, context, device, false)?;
    let streams = &mut state.graph(call, handle)?.streams;
    let lane = streams.len();
    streams.push(own);
    state.graphs.capturing.insert(stream, (handle, lane));
    Ok(())
}

fn begin(call: Call, stream: Handle, mode: aclmdlRICaptureMode) -> Outcome {
    check_chip()?;
    check_mode(mode)?;
    require!(
        !stream.is_null(),
        ACL_ERROR_RT_PARAM_INVALID,
        "the default stream cannot capture"
    );
    let mut state = state::lock();
    let (stream, device) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let capture = Capture {
        mode,
        thread: thread::current().id(),
        failure: None,
        open_group: None,
    };
    let graph = Graph {
        context: state.engine.streams[&stream].context,
        device,
        nodes: Arc::default(),
        streams: Vec::new(),
        capture: Some(capture),
        last_replay: None,
        last_update: None,
    };
    let handle = Handle::fresh();
    state.graphs.all.insert(handle, graph);
    add_lane(&mut state, call, handle, stream).inspect_err(|_| _ = state.graphs.all.remove(&handle))
}

/// Whether the first lane waits, perhaps through others, for every node of every lane.
fn is_joined(graph: &Graph) -> bool {
    let mut awaited = vec![None; graph.streams.len()];
    awaited[0] = Some(usize::MAX);
    graph.nodes.iter().enumerate().rev().all(|(at, node)| {
        if let Work::Wait(record) = node.work {
            let lane = graph.nodes[record].lane;
            awaited[lane] = awaited[lane].max(Some(record));
        }
        Some(at) <= awaited[node.lane]
    })
}

fn end(call: Call, stream: Handle, result: Out<aclmdlRI>) -> Outcome {
    check_chip()?;
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    let (capture, lane, _) = state.graphs.capture_of(stream)?;
    require!(
        lane == 0,
        ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
        "stream {stream} joined the capture, and did not begin it"
    );
    require!(
        capture.mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED
            || capture.thread == thread::current().id(),
        ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
        "another thread began the capture"
    );
    // From here on the capture is over, whatever the result.
    let (is_valid, handle) = (capture.check_valid(), state.graphs.capturing[&stream].0);
    (state.graphs.capturing).retain(|_, (graph, _)| *graph != handle);
    let graph = state.graph(call, handle)?;
    let open_group = graph.capture.take().and_then(|capture| capture.open_group);
    let ended = call.injected().and(is_valid).and_then(|()| {
        require!(
            open_group.is_none(),
            ACL_ERROR_STREAM_TASK_GROUP_STATUS,
            "a task group is still open"
        );
        require!(
            is_joined(graph),
            ACL_ERROR_RT_STREAM_UNJOINED,
            "stream {stream} does not wait for all the work of a stream that joined the capture"
        );
        result.set(handle.pointer())
    });
    ended.inspect_err(|_| replay::remove(&mut state, handle))
}

unsafe fn get_info(
    call: Call,
    stream: Handle,
    status: *mut aclmdlRICaptureStatus,
    graph: *mut aclmdlRI,
) -> Outcome {
    check_chip()?;
    if status.is_null() && graph.is_null() {
        return Err(call.null());
    }
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    let found = match state.graphs.capture_of(stream) {
        Ok((Capture { failure: None, .. }, ..)) => ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE,
        Ok(_) => ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED,
        Err(_) => ACL_MODEL_RI_CAPTURE_STATUS_NONE,
    };
    let handle = (state.graphs.capturing.get(&stream)).map_or(Handle::NULL, |(graph, _)| *graph);
    // SAFETY: the caller gave writable places, or NULL.
    unsafe {
        status.as_mut().into_iter().for_each(|it| *it = found);
        (graph.as_mut().into_iter()).for_each(|it| *it = handle.pointer());
    }
    Ok(())
}

unsafe fn exchange_mode(call: Call, mode: *mut aclmdlRICaptureMode) -> Outcome {
    check_chip()?;
    // SAFETY: the caller gave a mode that we may change, or NULL.
    let mode = unsafe { mode.as_mut() }.ok_or_else(|| call.null())?;
    check_mode(*mode)?;
    *mode = THREAD_MODE.replace(*mode);
    Ok(())
}
