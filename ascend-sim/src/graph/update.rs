//! Task groups: nodes that a program replaces between replays (`Context::StreamBeginTaskGrp`).

use std::ops::Range;
use std::sync::Arc;

use ascend_sys::acl::*;

use super::replay::check_after;
use super::{Action, Graphs, Work, check_chip};
use crate::engine::{self, Gate, Task};
use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::state;

c_functions! { acl:
    aclmdlRICaptureTaskGrpBegin(stream: aclrtStream) -> aclError = begin_group;
    aclmdlRICaptureTaskGrpEnd(stream: aclrtStream, group: *mut aclrtTaskGrp) -> aclError = end_group;
    aclmdlRICaptureTaskUpdateBegin(stream: aclrtStream, group: aclrtTaskGrp) -> aclError = begin_update;
    aclmdlRICaptureTaskUpdateEnd(stream: aclrtStream) -> aclError = end_update;
}

#[derive(Clone)]
pub(super) struct Group {
    pub(super) graph: Handle,
    nodes: Range<usize>,
}

pub(super) struct Update {
    group: Handle,
    /// The group's nodes that have yet to be replaced.
    left: Group,
}

impl Graphs {
    pub(super) fn replace_node(&mut self, call: Call, stream: Handle, action: Action) -> Outcome {
        let node = self.updates.get_mut(&stream).and_then(|update| {
            let nodes = &mut self.all.get_mut(&update.left.graph)?.nodes;
            Arc::make_mut(nodes).get_mut(update.left.nodes.next()?)
        });
        let node = node.filter(|node| node.call.0 == call.0).ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_INTERNAL_ERROR,
                "the task group has no further task, or its next is of another kind"
            )
        })?;
        node.work = Work::Run(action);
        Ok(())
    }
}

fn begin_group(call: Call, stream: Handle) -> Outcome {
    check_chip()?;
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    let (capture, lane, nodes) = state.graphs.capture_of(stream)?;
    require!(
        capture.open_group.is_none(),
        ACL_ERROR_STREAM_TASK_GROUP_STATUS,
        "a task group is open already"
    );
    capture.open_group = Some((lane, nodes.len()));
    Ok(())
}

fn end_group(call: Call, stream: Handle, result: Out<aclrtTaskGrp>) -> Outcome {
    check_chip()?;
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    let open = state.graphs.capture_of(stream).ok().and_then(|found| {
        let (capture, lane, nodes) = found;
        let (_, first) = capture.open_group.take_if(|(owner, _)| *owner == lane)?;
        Some(capture.check_valid().map(|()| first..nodes.len()))
    });
    let nodes = open.ok_or_else(|| {
        failure!(
            ACL_ERROR_STREAM_TASK_GROUP_STATUS,
            "stream {stream} has no task group open"
        )
    })??;
    let (handle, graph) = (Handle::fresh(), state.graphs.capturing[&stream].0);
    state.graphs.groups.insert(handle, Group { graph, nodes });
    result.set(handle.pointer())
}

fn begin_update(call: Call, stream: Handle, group: Handle) -> Outcome {
    check_chip()?;
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let Some(left) = state.graphs.groups.get(&group).cloned() else {
        return Err(state.stale(call, "task group", group));
    };
    require!(
        (state.graphs.updates.iter()).all(|(other, it)| *other != stream && it.group != group),
        ACL_ERROR_STREAM_TASK_GROUP_STATUS,
        "the stream or the task group is in an update already"
    );
    let replayed = state.graph(call, left.graph)?.last_replay.clone();
    check_after(&mut state, (call, stream), replayed, "a replay");
    state.graphs.updates.insert(stream, Update { group, left });
    Ok(())
}

fn end_update(call: Call, stream: Handle) -> Outcome {
    check_chip()?;
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    let Update { left, .. } = state.graphs.updates.remove(&stream).ok_or_else(|| {
        failure!(
            ACL_ERROR_STREAM_TASK_GROUP_STATUS,
            "stream {stream} is not in an update"
        )
    })?;
    require!(
        left.nodes.is_empty(),
        ACL_ERROR_RT_INTERNAL_ERROR,
        "{} tasks of the group were not updated",
        left.nodes.len()
    );
    let end = engine::enqueue(&mut state, stream, Task::empty(call, Gate::Open));
    state.graph(call, left.graph)?.last_update = Some(end);
    Ok(())
}
