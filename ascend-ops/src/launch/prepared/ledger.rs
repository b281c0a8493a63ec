//! Finds work that happens during a recording, is not recorded, and exchanges data with its steps.
//!
//! A run would leave such work out, and so use stale values. The ledger hears of every use of device
//! memory on any thread, and compares its addresses with those of the steps.

use std::collections::BTreeMap;
use std::ops::Range;
use std::thread::{self, ThreadId};

use ascend_mem::internal::{Observation, Observer};
use parking_lot::Mutex;
use rangemap::RangeSet;

use super::is_recording;
use crate::error::refusal;
use crate::launch::argument::Role;
use crate::launch::operands::Operands;
use crate::{Result, Stream, Tensor};

pub(super) const READ_RESULT: &str = "a result of the recording was read by the host or by work that is not recorded, which a run would not repeat; read it after `record` returns";
const CHANGED: &str = "a tensor of an earlier step was changed by an upload or by other work that is not recorded, which a run would not repeat";
const OWN_WORK: &str =
    "a buffer copy or a raw launch cannot be recorded; use `Tensor::copy_from` or `raw::Operator`";
const OTHER_THREAD: &str = "another thread launched work on the recording's tensors; only the thread that calls `record` is recorded";

type Addresses = RangeSet<usize>;

pub(super) struct Ledger {
    thread: ThreadId,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What the steps read or write. They keep that memory alive.
    used: Addresses,
    written: Addresses,
    /// What other threads have computed, and nothing has overwritten since.
    computed_elsewhere: Addresses,
    /// By the stream's handle.
    streams: BTreeMap<usize, StreamUses>,
    saw_other_threads: bool,
    /// The first cause for which the recording fails.
    conflict: Option<&'static str>,
}

#[derive(Default)]
struct StreamUses {
    has_steps: bool,
    read_elsewhere: Addresses,
}

impl Ledger {
    pub(super) fn for_this_thread() -> Self {
        Self {
            thread: thread::current().id(),
            state: Mutex::default(),
        }
    }

    pub(super) fn add_step(&self, stream: &Stream, operands: &Operands<'_>) {
        let state = &mut *self.state.lock();
        state.stream(stream).has_steps = true;
        for (tensor, role) in operands.0.iter().filter(|(tensor, _)| tensor.numel() > 0) {
            let bytes = tensor.addresses();
            match role {
                Role::Out => state.forget(&bytes),
                _ => state.fail_if(state.computed_elsewhere.overlaps(&bytes), OTHER_THREAD),
            }
            if *role != Role::In {
                state.written.insert(bytes.clone());
            }
            state.used.insert(bytes);
        }
    }

    pub(super) fn is_result(&self, tensor: &Tensor) -> bool {
        tensor.numel() > 0 && self.state.lock().written.overlaps(&tensor.addresses())
    }

    pub(super) fn saw_other_threads(&self) -> bool {
        self.state.lock().saw_other_threads
    }

    pub(super) fn check(&self) -> Result<()> {
        let state = &mut *self.state.lock();
        let shares_input = |uses: &StreamUses| {
            uses.has_steps
                && uses
                    .read_elsewhere
                    .iter()
                    .any(|bytes| state.used.overlaps(bytes))
        };
        state.fail_if(state.streams.values().any(shares_input), OTHER_THREAD);
        state
            .conflict
            .map_or(Ok(()), |cause| Err(refusal!(Argument, "{cause}")))
    }
}

impl Observer for Ledger {
    fn observe(
        &self,
        Observation {
            computed_on,
            reads,
            writes,
        }: &Observation<'_>,
    ) {
        let is_own = thread::current().id() == self.thread;
        // The steps themselves, and this crate's checks, run with the flag off.
        if is_own && !is_recording() {
            return;
        }
        let state = &mut *self.state.lock();
        state.fail_if(is_own && computed_on.is_some(), OWN_WORK);
        state.fail_if(
            reads.iter().any(|bytes| state.written.overlaps(bytes)),
            READ_RESULT,
        );
        state.fail_if(
            writes.iter().any(|bytes| state.used.overlaps(bytes)),
            CHANGED,
        );
        match computed_on {
            Some(stream) => {
                state.saw_other_threads = true;
                state.computed_elsewhere.extend(writes.iter().cloned());
                state
                    .stream(stream)
                    .read_elsewhere
                    .extend(reads.iter().cloned());
            }
            None => writes.iter().for_each(|bytes| state.forget(bytes)),
        }
    }
}

impl State {
    fn stream(&mut self, stream: &Stream) -> &mut StreamUses {
        self.streams.entry(stream.id()).or_default()
    }

    fn fail_if(&mut self, condition: bool, cause: &'static str) {
        self.conflict = self.conflict.or(condition.then_some(cause));
    }

    /// Notes that the bytes are overwritten. They may have been freed and allocated again.
    fn forget(&mut self, bytes: &Range<usize>) {
        self.computed_elsewhere.remove(bytes.clone());
        for uses in self.streams.values_mut() {
            uses.read_elsewhere.remove(bytes.clone());
        }
    }
}
