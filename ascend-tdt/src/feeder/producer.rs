//! The threads that fill batches.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ascend_rt::Event;
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::Stage;
use super::staging::{Identity, Slot, Staging};
use crate::{BoxError, Error, ProducerError, Result};

pub(super) type Produce<T> = dyn Fn(&mut Staging<'_>) -> Result<Option<T>, BoxError> + Send + Sync;
pub(super) type StartHook = dyn Fn(usize) -> Result<(), BoxError> + Send + Sync;

/// The right to make one batch. There are as many as the depth, and each goes from the consumer to
/// a producer, to the mover, and back.
pub(super) struct Ticket {
    pub(super) index: u64,
    pub(super) slot: Slot,
    /// The consumer's stream, after its work on the batch that last had this ticket.
    pub(super) fence: Option<Event>,
}

pub(super) struct Filled<T> {
    pub(super) ticket: Ticket,
    /// `None` where there is no such batch.
    pub(super) tag: Result<Option<T>>,
    pub(super) at: Instant,
    pub(super) took: Duration,
}

/// What all the threads of a feeder know.
pub(super) struct Progress {
    /// No batch after this one is begun.
    last: AtomicU64,
    is_cancelled: AtomicBool,
    /// What the mover is waiting for.
    pub(super) stage: Mutex<Stage>,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self {
            last: AtomicU64::new(u64::MAX),
            is_cancelled: AtomicBool::new(false),
            stage: Mutex::new(Stage::Producer),
        }
    }

    pub(super) fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

pub(super) struct Producer<T> {
    pub(super) identity: Identity,
    pub(super) progress: Arc<Progress>,
    pub(super) produce: Arc<Produce<T>>,
    pub(super) tickets: Receiver<Ticket>,
    pub(super) filled: Sender<Filled<T>>,
}

impl<T> Producer<T> {
    pub(super) fn start(&self, hook: Option<Arc<StartHook>>) -> Result<()> {
        hook.map_or(Ok(()), |hook| {
            self.guarded(None, || hook(self.identity.number))
        })
    }

    /// Answers every ticket, those past the end too, so that the mover can count them.
    pub(super) fn run(self) {
        let progress = &*self.progress;
        for mut ticket in self.tickets.iter().take_while(|_| !progress.is_cancelled()) {
            let (index, begun) = (ticket.index, Instant::now());
            let mut tag = Ok(None);
            if index < progress.last.load(Ordering::Relaxed) {
                let mut staging = Staging::new(&mut ticket.slot, &self.identity, progress, index);
                tag = self.guarded(Some(index), || (self.produce)(&mut staging));
            }
            if !matches!(tag, Ok(Some(_))) {
                progress.last.fetch_min(index, Ordering::Relaxed);
            }
            let at = Instant::now();
            let filled = Filled {
                ticket,
                tag,
                at,
                took: at - begun,
            };
            if self.filled.send(filled).is_err() {
                return;
            }
        }
    }

    /// Runs the user's code. A panic ends the feed, so nothing that it left half-done is relied on.
    fn guarded<R>(
        &self,
        batch: Option<u64>,
        call: impl FnOnce() -> Result<R, BoxError>,
    ) -> Result<R> {
        let (panicked, error) = match catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => (false, error),
            Err(payload) => {
                let message = panic_message(&*payload).into();
                // A payload may panic as it drops, and this thread still owes its ticket an answer.
                std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
                (true, message)
            }
        };
        Err(Error::Producer(ProducerError {
            producer: self.identity.number,
            batch,
            panicked,
            error,
        }))
    }
}

fn panic_message(payload: &dyn Any) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("the panic has no message")
}
