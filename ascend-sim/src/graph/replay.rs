//! Replaying a graph, and destroying it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ascend_sys::acl::*;
use rustc_hash::FxHashMap;

use super::Work;
use crate::engine::{self, Gate, Task};
use crate::entry::{Call, Out, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::race::Point;
use crate::state::{self, Guard};

c_functions! { acl:
    aclmdlRIExecuteAsync(graph: aclmdlRI, stream: aclrtStream) -> aclError = replay;
    aclmdlRIDestroy(graph: aclmdlRI) -> aclError = destroy;
    aclmdlRIGetId(graph: aclmdlRI, id: *mut u32) -> aclError = get_id, [After8_1];
}

/// How long CANN waits for the replay of a graph that is destroyed (`context.cc`).
const DESTROY_TIMEOUT: Duration = Duration::from_secs(10);

/// Reports a race unless the next task of `stream` comes after `earlier`, which is `what`.
pub(super) fn check_after(
    state: &mut Guard,
    (call, stream): (Call, Handle),
    earlier: Option<Point>,
    what: &str,
) {
    if let Some(earlier) = earlier
        && !state.is_ordered_after(Some(stream), (earlier.stream, earlier.count))
    {
        let message = format!(
            "on stream {stream} it is not ordered after {what} of the same graph, on stream {}",
            earlier.stream
        );
        state.findings.report(FindingKind::Race, call, message);
    }
}

fn check_ended(graph: &super::Graph, handle: Handle) -> Outcome {
    require!(
        graph.capture.is_none(),
        ACL_ERROR_RT_MODEL_CAPTURED,
        "graph {handle} is still being captured"
    );
    Ok(())
}

fn get_id(call: Call, handle: Handle, id: Out<u32>) -> Outcome {
    state::lock().graph(call, handle)?;
    id.set(handle.serial() as u32)
}

fn replay(call: Call, handle: Handle, stream: Handle) -> Outcome {
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let context = state.engine.streams[&stream].context;
    let graph = state.graph(call, handle)?;
    check_ended(graph, handle)?;
    require!(
        graph.context == context,
        ACL_ERROR_RT_MODEL_CONTEXT,
        "graph {handle} is of another context"
    );
    let (nodes, mut lanes) = (Arc::clone(&graph.nodes), graph.streams.clone());
    let (replayed, updated) = (graph.last_replay.clone(), graph.last_update.clone());
    check_after(&mut state, (call, stream), replayed, "an earlier replay");
    check_after(&mut state, (call, stream), updated, "an update");

    // The other lanes begin with a wait for this one, and it waits for their ends.
    lanes[0] = stream;
    let mut records = FxHashMap::default();
    for (at, node) in nodes.iter().enumerate() {
        let lane = lanes[node.lane];
        match &node.work {
            Work::Run(action) => action(&mut state, lane)?,
            Work::Record => {
                let task = Task::empty(node.call, Gate::Open);
                records.insert(at, engine::enqueue(&mut state, lane, task));
            }
            Work::Wait(record) => {
                let point = &records[record];
                state.engine.order_after(lane, point);
                let task = Task::empty(node.call, Gate::After(point.stream, point.count));
                engine::enqueue(&mut state, lane, task);
            }
        }
    }
    let end = engine::enqueue(&mut state, stream, Task::empty(call, Gate::Open));
    state.graph(call, handle)?.last_replay = Some(end);
    Ok(())
}

fn destroy(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    state.devices.current()?;
    let graph = state.graph(call, handle)?;
    check_ended(graph, handle)?;
    let deadline = Some(Instant::now() + DESTROY_TIMEOUT);
    require!(
        (graph.last_replay.clone()).is_none_or(|end| engine::wait(&mut state, &end, deadline)),
        ACL_ERROR_RT_MODEL_RUNNING,
        "graph {handle} is still running"
    );
    remove(&mut state, handle);
    Ok(())
}

pub(super) fn remove(state: &mut Guard, handle: Handle) {
    (state.graphs.groups).retain(|_, group| group.graph != handle);
    if let Some(graph) = state.graphs.all.remove(&handle) {
        (graph.streams.iter()).for_each(|stream| engine::remove_stream(state, *stream));
        // What a user's kernel captured is dropped outside the lock.
        Guard::unlocked(state, || drop(graph));
    }
}
