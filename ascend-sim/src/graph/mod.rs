//! Graph capture and replay (`src/runtime/feature/aclgraph/` in Huawei's runtime).
//!
//! A C function hands its stream an [`Action`]: the part of the call that checks its memory and
//! queues its tasks. A capturing stream keeps the action, and each replay runs it again. So a replay
//! is checked for races and for freed memory exactly as the calls themselves would be.

mod capture;
mod replay;
mod update;

use std::sync::Arc;

use ascend_sys::acl::*;

use crate::config::{Family, config};
use crate::entry::{Call, Outcome, Symbol};
use crate::handle::{Handle, Table};
use crate::race::Point;
use crate::state::{Guard, State};
use capture::Capture;
pub(crate) use capture::CapturedRecord;
use update::{Group, Update};

pub(crate) const SYMBOLS: &[&[Symbol]] = &[capture::SYMBOLS, replay::SYMBOLS, update::SYMBOLS];

type Action = Arc<dyn Fn(&mut Guard, Handle) -> Outcome + Send + Sync>;

#[derive(Clone)]
enum Work {
    Run(Action),
    Record,
    /// For the record that is the node with this index.
    Wait(usize),
}

#[derive(Clone)]
struct Node {
    call: Call,
    /// Which of the captured streams it came from. The one that began the capture is 0.
    lane: usize,
    work: Work,
}

struct Graph {
    context: Handle,
    device: u32,
    nodes: Arc<Vec<Node>>,
    /// Its own stream for each lane. These count towards the device's limit.
    streams: Vec<Handle>,
    /// `None` once the capture has ended.
    capture: Option<Capture>,
    last_replay: Option<Point>,
    last_update: Option<Point>,
}

#[derive(Default)]
pub(crate) struct Graphs {
    all: Table<Graph>,
    /// The graph and the lane of each stream that is capturing.
    capturing: Table<(Handle, usize)>,
    groups: Table<Group>,
    /// By the stream that makes the update.
    updates: Table<Update>,
}

impl Graphs {
    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let describe = |(handle, graph): (&Handle, &Graph)| {
            format!("graph {handle} on device {}", graph.device)
        };
        self.all.iter().map(describe)
    }

    pub(crate) fn is_capturing(&self, stream: Handle) -> bool {
        self.capturing.contains_key(&stream)
    }
}

impl State {
    fn graph(&mut self, call: Call, handle: Handle) -> Outcome<&mut Graph> {
        if !self.graphs.all.contains_key(&handle) {
            return Err(self.stale(call, "graph", handle));
        }
        Ok(self.graphs.all.get_mut(&handle).expect("it was just found"))
    }
}

/// `RT_FEATURE_MODEL_ACL_GRAPH`, which `api_c_standard_soc.cc` tests before anything else.
fn check_chip() -> Outcome {
    require!(
        !matches!(config()?.family, Family::Ascend910 | Family::Ascend310B),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this chip cannot capture graphs"
    );
    Ok(())
}

/// Runs `action` for `stream` now, or gives it to the graph that the stream captures or updates.
#[inline]
pub(crate) fn submit(
    state: &mut Guard,
    call: Call,
    stream: Handle,
    action: impl Fn(&mut Guard, Handle) -> Outcome + Send + Sync + 'static,
) -> Outcome {
    let graphs = &mut state.graphs;
    if graphs.is_capturing(stream) {
        (graphs.add_node(call, stream, Work::Run(Arc::new(action)))).map(drop)
    } else if graphs.updates.contains_key(&stream) {
        graphs.replace_node(call, stream, Arc::new(action))
    } else {
        action(state, stream)
    }
}
