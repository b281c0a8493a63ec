//! Setting up a feeder, and starting its threads.

use std::fmt;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use ascend_rt::Stream;
use crossbeam_channel::bounded;

use super::mover::Mover;
use super::producer::{Produce, Producer, Progress, StartHook};
use super::staging::{Identity, Slot, Staging};
use super::transport::Link;
use super::{Connections, Feeder, Stats, Threads, Transport};
use crate::{BoxError, Error, Result};

const MAX_PRODUCERS: usize = 256;
/// Each place in the ring can hold an event, and a 310P has 1023.
const MAX_DEPTH: usize = 512;
/// Beside one batch for each producer: one on the link, one with the consumer, and one to spare.
const SPARE: usize = 3;

/// The settings of a [`Feeder`].
#[derive(Clone)]
#[must_use]
pub struct FeederBuilder {
    stream: Stream,
    transport: Transport,
    producers: usize,
    depth: Option<usize>,
    on_start: Option<Arc<StartHook>>,
}

impl FeederBuilder {
    pub(super) fn new(stream: &Stream) -> Self {
        Self {
            stream: stream.clone(),
            transport: Transport::default(),
            producers: 1,
            depth: None,
            on_start: None,
        }
    }

    /// Sets the transport. The default is the ring.
    pub fn transport(mut self, transport: Transport) -> Self {
        self.transport = transport;
        self
    }

    /// Sets the number of producer threads, from 1 to 256. The default is 1.
    pub fn producers(mut self, count: usize) -> Self {
        self.producers = count;
        self
    }

    /// Sets how many batches can be under way, from 1 to 512, including the batches being filled and
    /// the batch that the consumer has. The default is 3 more than the producers.
    ///
    /// The feeder uses pinned memory and device memory for at most this many batches each. With a depth
    /// of 1, no two stages run at the same time.
    pub fn depth(mut self, batches: usize) -> Self {
        self.depth = Some(batches);
        self
    }

    /// Sets a function that each producer thread calls with its number before any batch is filled
    /// or any pinned memory is touched. It is the place to bind the thread to CPUs.
    pub fn on_start(
        mut self,
        hook: impl Fn(usize) -> Result<(), BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.on_start = Some(Arc::new(hook));
        self
    }

    /// Starts the threads, and returns once every start hook has returned.
    ///
    /// `produce` is called once for each [index](Staging::index), on any producer. It adds tensors to
    /// the batch, and returns `Some` with a tag that travels with it, or `None` if the data has ended.
    /// Batches that other producers have begun by then are still delivered, so several producers can
    /// take their work from one queue.
    pub fn spawn<T, F>(self, produce: F) -> Result<Feeder<T>>
    where
        T: Send + 'static,
        F: Fn(&mut Staging<'_>) -> Result<Option<T>, BoxError> + Send + Sync + 'static,
    {
        self.spawn_shared(Arc::new(produce))
    }

    fn spawn_shared<T: Send + 'static>(self, produce: Arc<Produce<T>>) -> Result<Feeder<T>> {
        check_count("number of producers", self.producers, MAX_PRODUCERS)?;
        let depth = self.depth.unwrap_or(self.producers + SPARE);
        check_count("depth", depth, MAX_DEPTH)?;
        let (device, progress) = (self.stream.device(), Arc::new(Progress::new()));

        // Each has room for all that can be sent on it, so no send ever waits.
        let (issue, tickets) = bounded(depth);
        let (fill, filled) = bounded(depth);
        let (arrive, arrived) = bounded(depth + 1);
        let (report, started) = bounded(self.producers);
        let ((keep_running, running), (alive, exited)) = (bounded(0), bounded(0));
        let mover = Mover {
            link: Link::open(device, self.transport)?,
            depth,
            progress: Arc::clone(&progress),
            filled,
            running,
            arrived: arrive,
        };
        // From here on, an early return stops the threads by dropping this.
        let mut feeder = Feeder {
            connections: Some(Connections {
                tickets: issue,
                arrived,
                _running: keep_running,
            }),
            threads: Threads {
                mover: Some(start("ascend-feeder".into(), move || mover.run())?),
                producers: Vec::new(),
                exited,
            },
            stream: self.stream.clone(),
            progress: Arc::clone(&progress),
            next_ticket: 0,
            lent: None,
            stats: Stats::default(),
            last_return: Instant::now(),
            unanswered: Default::default(),
        };
        let start_producer = move |number| {
            let producer = Producer {
                identity: Identity {
                    number,
                    device: device.clone(),
                    transport: self.transport,
                },
                progress: Arc::clone(&progress),
                produce: Arc::clone(&produce),
                tickets: tickets.clone(),
                filled: fill.clone(),
            };
            let (hook, report, alive) = (self.on_start.clone(), report.clone(), alive.clone());
            start(format!("ascend-fill-{number}"), move || {
                let _alive = alive;
                let _ = report.send(producer.start(hook));
                producer.run();
            })
        };
        (0..self.producers)
            .map(start_producer)
            .try_for_each(|thread| thread.map(|thread| feeder.threads.producers.push(thread)))?;
        started
            .iter()
            .take(self.producers)
            .collect::<Result<()>>()?;
        (0..depth).for_each(|_| feeder.issue(Slot::default(), None));
        Ok(feeder)
    }
}

fn check_count(what: &str, count: usize, max: usize) -> Result<()> {
    if (1..=max).contains(&count) {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "a feeder's {what} must be from 1 to {max}, not {count}"
    )))
}

fn start(name: String, body: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new()
        .name(name)
        .spawn(body)
        .map_err(Error::Thread)
}

impl fmt::Debug for FeederBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FeederBuilder")
            .field("stream", &self.stream)
            .field("transport", &self.transport)
            .field("producers", &self.producers)
            .field("depth", &self.depth)
            .finish_non_exhaustive()
    }
}
