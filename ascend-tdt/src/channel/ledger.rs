//! What has been sent to GetNext and not yet launched for.
//!
//! GetNext must be told the shapes that it will find, and on an empty channel it stalls its stream
//! for many minutes and then faults. So it is launched only for an entry here, and an entry is made
//! only after its dataset is in the channel.

use std::collections::VecDeque;

use ascend_rt::{DType, Stream};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::dataset::{Dataset, Marker, Message};
use super::wait::Wait;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub(super) enum Entry {
    Tensors(Vec<(DType, Vec<usize>)>),
    /// It stays on the host: in GetNext it would fail the stream's next synchronize.
    Marker(Marker),
}

#[derive(Debug)]
pub(super) struct Ledger {
    pub(super) stream: Stream,
    /// Held across a launch. It says whether there has been one since the last wait for the stream.
    launched: Mutex<bool>,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    entries: VecDeque<Entry>,
    is_closed: bool,
}

impl Ledger {
    pub(super) fn new(stream: &Stream) -> Self {
        Self {
            stream: stream.clone(),
            launched: Mutex::default(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub(super) fn record(&self, entry: Entry) {
        self.state.lock().entries.push_back(entry);
        self.changed.notify_all();
    }

    /// Waits for the oldest entry, and removes it once `launch` has succeeded for it.
    pub(super) fn launch<T>(
        &self,
        wait: Wait,
        launch: impl FnOnce(Entry) -> Result<T>,
    ) -> Result<T> {
        loop {
            let mut launched = self.launched.lock();
            let mut state = self.state.lock();
            if let Some(entry) = state.entries.front().cloned() {
                drop(state);
                *launched = true;
                return launch(entry).inspect(|_| drop(self.state.lock().entries.pop_front()));
            }
            drop(launched);
            if state.is_closed {
                return Err(Error::Closed);
            }
            if !wait.sleep(&self.changed, &mut state) {
                return Err(wait.expired(Error::Empty));
            }
        }
    }

    /// Waits until every launch has taken its dataset. There is no other while the result lives.
    pub(super) fn finish_launched(&self) -> ascend_rt::Result<MutexGuard<'_, bool>> {
        let mut launched = self.launched.lock();
        if *launched {
            ascend_rt::internal::wait_for_work(&self.stream)?;
            *launched = false;
        }
        Ok(launched)
    }

    pub(super) fn clear(&self) {
        self.state.lock().entries.clear();
    }

    pub(super) fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }
}

impl Entry {
    /// The entry for a message, and the tensors that must cross for it: those that have elements,
    /// since CANN may skip an operator whose outputs are empty. It refuses what GetNext cannot
    /// deliver, which would block all that is sent after it.
    pub(super) fn new(message: Message<'_>) -> Result<(Self, Dataset<'_>)> {
        let dataset = match message {
            Message::Marker(marker) => return Ok((Self::Marker(marker), Dataset::new())),
            Message::Dataset(dataset) => dataset,
        };
        dataset.check_plain("GetNext")?;
        let outputs = dataset.tensors.iter().map(|tensor| {
            let shape = tensor.dims.iter().map(|dim| *dim as usize);
            Some((tensor.dtype?, shape.collect()))
        });
        let outputs = outputs.collect::<Option<_>>();
        let outputs =
            outputs.ok_or_else(|| Error::Unsupported("GetNext cannot carry text".into()))?;
        let mut crossing = dataset.clone();
        crossing.tensors.retain(|tensor| !tensor.bytes.is_empty());
        Ok((Self::Tensors(outputs), crossing))
    }
}
