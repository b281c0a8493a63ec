//! The prefetching feeder.
//!
//! ```text
//!    ┌────────────────────── tickets ──────────────────────┐
//!    ▼                                                     │
//! producers ── filled ──▶ mover ── arrived, in order ──▶ consumer
//! ```
//!
//! A ticket is a pinned slot and the right to one batch of device memory. It comes back from the
//! consumer with an event on its stream, and the mover waits for that before the next transfer. So
//! memory is bounded by the number of tickets however far the consumer's thread runs ahead of its
//! stream, and the consumer never waits for anything but a batch.

mod builder;
mod mover;
mod producer;
mod staging;
mod stats;
mod transport;

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ascend_rt::internal::{check_not_capturing, check_not_forked};
use ascend_rt::{Event, Stream};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::{DeviceTensor, Error, Result};
pub use builder::FeederBuilder;
use mover::Arrived;
use producer::{Progress, Ticket};
use staging::Slot;
pub use staging::Staging;
pub use stats::{Stage, Stats};
pub use transport::Transport;

/// How long a drop waits for producers to come out of the user's code.
const GRACE: Duration = Duration::from_secs(1);

/// A batch on the device.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Batch<T = ()> {
    /// The index that its producer was given.
    pub index: u64,
    /// What its producer returned.
    pub tag: T,
    /// Its tensors, in the order in which they were added.
    pub tensors: Vec<DeviceTensor>,
}

/// An iterator over batches. Producer threads fill them, and each is already on the device when you get
/// it.
///
/// Batches come in the order of their indices. An error comes in the place of its batch, and is the
/// last item. Asking for a batch tells the feeder that the work on the previous batch has been queued
/// on the [stream](Self::stream). That batch's memory is reused once this work has finished. A batch
/// that is kept longer stays valid, and takes memory beyond the depth.
///
/// Dropping the feeder stops the threads, and waits for a transfer that is under way but not for the
/// stream. A producer that stays in its function for more than a second is left to end by itself.
pub struct Feeder<T = ()> {
    /// `None` once the feed has ended.
    connections: Option<Connections<T>>,
    threads: Threads,
    stream: Stream,
    progress: Arc<Progress>,
    next_ticket: u64,
    /// The slot of the batch that the consumer has.
    lent: Option<Slot>,
    stats: Stats,
    last_return: Instant,
    /// Time spent in calls that timed out, to be charged when the batch comes.
    unanswered: Duration,
}

struct Connections<T> {
    tickets: Sender<Ticket>,
    arrived: Receiver<Option<Result<Arrived<T>>>>,
    _running: Sender<()>,
}

struct Threads {
    mover: Option<JoinHandle<()>>,
    producers: Vec<JoinHandle<()>>,
    /// It disconnects when the last producer ends.
    exited: Receiver<()>,
}

impl Feeder {
    /// Begins a feeder whose batches will be used on `stream`.
    pub fn builder(stream: &Stream) -> FeederBuilder {
        FeederBuilder::new(stream)
    }
}

impl<T> Feeder<T> {
    /// Like `next`, but gives [`Error::Timeout`] if no batch comes within `timeout`. Unlike other
    /// errors, a timeout does not end the iteration.
    pub fn next_timeout(&mut self, timeout: Duration) -> Option<Result<Batch<T>>> {
        self.next_within(Some(timeout))
    }

    /// The stage that delays the next transfer at this moment. Use it after a timeout, to find the
    /// cause.
    pub fn waiting_for(&self) -> Stage {
        *self.progress.stage.lock()
    }

    /// Its counters so far.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    /// The consumer's stream.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    fn next_within(&mut self, timeout: Option<Duration>) -> Option<Result<Batch<T>>> {
        if let Err(error) = check_not_forked() {
            // Dropping a connection may take a lock of a thread that this process lacks.
            std::mem::forget(self.connections.take()?);
            return Some(Err(error.into()));
        }
        if let Err(error) = check_not_capturing("taking a feeder's batch") {
            return Some(Err(error.into()));
        }
        let asked = Instant::now();
        if let Some(slot) = self.lent.take() {
            match self.stream.record_event() {
                Ok(fence) => self.issue(slot, Some(fence)),
                Err(error) => return self.end(Some(error.into())),
            }
        }
        let arrived = &self.connections.as_ref()?.arrived;
        let received = match timeout {
            Some(timeout) => arrived.recv_timeout(timeout),
            None => arrived.recv().map_err(Into::into),
        };
        match received {
            Ok(Some(Ok(arrived))) => Some(Ok(self.hand_out(arrived, asked))),
            Ok(last) => self.end(last.and_then(Result::err)),
            Err(RecvTimeoutError::Timeout) => {
                self.unanswered += asked.elapsed();
                Some(Err(Error::Timeout))
            }
            // Only a tag that panics in its `Drop` ends the mover so, and that is no clean end.
            Err(RecvTimeoutError::Disconnected) => self.end(Some(Error::Closed)),
        }
    }

    fn issue(&mut self, slot: Slot, fence: Option<Event>) {
        let index = self.next_ticket;
        self.next_ticket += 1;
        if let Some(connections) = &self.connections {
            // The producers leave early only after the mover has, which has then said why.
            let _ = connections.tickets.send(Ticket { index, slot, fence });
        }
    }

    fn hand_out(&mut self, arrived: Arrived<T>, asked: Instant) -> Batch<T> {
        let stats = &mut self.stats;
        let waited =
            arrived.at.saturating_duration_since(asked) + std::mem::take(&mut self.unanswered);
        stats.charge(arrived.held_by, waited);
        stats.charge(
            Stage::Device,
            asked.saturating_duration_since(arrived.at.max(self.last_return)),
        );
        stats.batches += 1;
        stats.bytes += arrived.slot.bytes() as u64;
        stats.producing += arrived.producing;
        stats.transferring += arrived.transferring;
        self.lent = Some(arrived.slot);
        self.last_return = Instant::now();
        arrived.batch
    }

    /// Tells the threads to stop, and gives the last item.
    fn end(&mut self, error: Option<Error>) -> Option<Result<Batch<T>>> {
        self.progress.cancel();
        self.connections = None;
        error.map(Err)
    }
}

impl<T> Iterator for Feeder<T> {
    type Item = Result<Batch<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_within(None)
    }
}

impl<T> FusedIterator for Feeder<T> {}

impl<T> Drop for Feeder<T> {
    fn drop(&mut self) {
        if check_not_forked().is_err() {
            // The threads stayed in the parent, so none can be told to stop, or be joined.
            let Threads {
                mover, producers, ..
            } = &mut self.threads;
            return std::mem::forget((
                self.connections.take(),
                mover.take(),
                std::mem::take(producers),
            ));
        }
        self.end(None);
        let Threads {
            mover,
            producers,
            exited,
        } = &mut self.threads;
        let all_left = exited.recv_timeout(GRACE) == Err(RecvTimeoutError::Disconnected);
        let producers = producers
            .drain(..)
            .filter(|thread| all_left || thread.is_finished());
        for thread in mover.take().into_iter().chain(producers) {
            // A panic there has been printed, and a drop must not add one.
            let _ = thread.join();
        }
    }
}

impl<T> fmt::Debug for Feeder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feeder")
            .field("stream", &self.stream)
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}
