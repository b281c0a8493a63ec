//! Streams: queues of tasks, and the worker threads that run them.
//!
//! A task starts only when it can finish: one that must wait for another stream or for a channel
//! stays at the head of its queue, so a few workers serve any number of streams. Callers never run
//! tasks. They raise a stream's demand and sleep, which is what makes a seeded order repeatable.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ascend_sys::acl::{ACL_ERROR_RT_AICORE_EXCEPTION, ACL_ERROR_RT_INTERNAL_ERROR};
use parking_lot::{Condvar, MutexGuard};

use crate::entry::{Call, Failure, Outcome};
use crate::finding::FindingKind;
use crate::handle::{Handle, Table};
use crate::link::{Direction, sleep_until};
use crate::race::{Clock, Point};
use crate::state::{self, Guard};
use crate::trace::{self, Label, Row};

/// A caller that gets this far ahead of a stream waits for it, as it would on hardware.
const QUEUE_DEPTH: u64 = 4096;
const EAGER_WORKERS: usize = 8;

static WORK: Condvar = Condvar::new();
static PROGRESS: Condvar = Condvar::new();

/// How a task can fail.
#[derive(Debug)]
pub(crate) enum TaskError {
    /// Hardware reports it when the stream is synchronized.
    Fault(Failure),
    Finding(FindingKind, String),
}

pub(crate) type Job = Box<dyn FnOnce() -> Result<(), TaskError> + Send>;

/// The least time that a task takes.
#[derive(Clone, Copy)]
pub(crate) enum Cost {
    Fixed(Duration),
    Kernel,
    Copy(Direction, usize),
}

/// What must hold before a task starts.
pub(crate) enum Gate {
    Open,
    After(Handle, u64),
    /// Asked under the lock. Call [`wake`] when the answer may have changed.
    When(Box<dyn Fn() -> bool + Send>),
}

pub(crate) struct Task {
    pub(crate) call: Call,
    pub(crate) gate: Gate,
    pub(crate) cost: Cost,
    pub(crate) job: Option<Job>,
}

impl Task {
    pub(crate) fn new(
        call: Call,
        cost: Cost,
        job: impl FnOnce() -> Result<(), TaskError> + Send + 'static,
    ) -> Self {
        Self {
            call,
            gate: Gate::Open,
            cost,
            job: Some(Box::new(job)),
        }
    }

    pub(crate) fn empty(call: Call, gate: Gate) -> Self {
        Self {
            call,
            gate,
            cost: Cost::Fixed(Duration::ZERO),
            job: None,
        }
    }

    /// A task that notes when the stream reaches it.
    pub(crate) fn timestamp(call: Call, reached: Arc<OnceLock<Instant>>) -> Self {
        Self::new(call, Cost::Fixed(Duration::ZERO), move || {
            reached.get_or_init(Instant::now);
            Ok(())
        })
    }
}

/// Tasks count from 1, and each counter below is such a number.
pub(crate) struct Stream {
    pub(crate) context: Handle,
    pub(crate) device: u32,
    pub(crate) is_default: bool,
    pub(crate) saturates: bool,
    pub(crate) queued: u64,
    pub(crate) done: u64,
    /// How far the host has been told that the stream has come.
    pub(crate) known: u64,
    /// How far other streams must have come before the next task here.
    pub(crate) clock: Clock,
    pub(crate) holds: u32,
    pub(crate) fault: Option<Failure>,
    tasks: VecDeque<(Task, Option<Box<Label>>)>,
    row: Row,
    running: bool,
    demand: u64,
    /// The least count that a sleeping caller wants.
    wake_at: u64,
    /// The count at which a query has been told "not ready" and nothing was run for it.
    polled: Option<u64>,
}

#[derive(Default)]
pub(crate) enum Order {
    /// Run each task as soon as it can.
    #[default]
    Eager,
    /// Run only what a caller waits for.
    Lazy,
    /// Run a random few tasks after each call, and any runnable ones while a caller waits.
    Seeded { random: fastrand::Rng, budget: u32 },
}

#[derive(Default)]
pub(crate) struct Engine {
    pub(crate) streams: Table<Stream>,
    pub(crate) order: Order,
    /// Streams that have tasks left, oldest first.
    active: Vec<Handle>,
    running: usize,
    started: bool,
    /// Each host function that is queued or running holds a clone.
    pub(crate) host_functions: Arc<()>,
}

impl Engine {
    /// Starts the workers. `aclInit` does this so that they do not inherit a pinned thread's CPUs.
    pub(crate) fn start(&mut self, seed: Option<u64>) -> Outcome {
        if std::mem::replace(&mut self.started, true) {
            return Ok(());
        }
        match seed {
            Some(0) => self.order = Order::Lazy,
            Some(seed) => {
                self.order = Order::Seeded {
                    random: fastrand::Rng::with_seed(seed),
                    budget: 0,
                }
            }
            None => {}
        }
        let cannot_start = |error: &dyn std::error::Error| {
            failure!(
                ACL_ERROR_RT_INTERNAL_ERROR,
                "cannot start a thread: {error}"
            )
        };
        // Not rayon's global pool, whose threads may all be the user's, waiting for us.
        let cores = rayon::ThreadPoolBuilder::new()
            .thread_name(|_| "ascend-sim-core".into())
            .build();
        let cores = Arc::new(cores.map_err(|error| cannot_start(&error))?);
        for _ in 0..if matches!(self.order, Order::Eager) {
            EAGER_WORKERS
        } else {
            1
        } {
            let cores = Arc::clone(&cores);
            let worker = std::thread::Builder::new().name("ascend-sim".into());
            worker
                .spawn(move || work(&cores))
                .map_err(|error| cannot_start(&error))?;
        }
        Ok(())
    }

    pub(crate) fn prefer_lazy(&mut self) {
        if !self.started {
            self.order = Order::Lazy;
        }
    }

    pub(crate) fn add_stream(
        &mut self,
        context: Handle,
        device: u32,
        is_default: bool,
        saturates: bool,
    ) -> Handle {
        let handle = Handle::fresh();
        let stream = Stream {
            context,
            device,
            is_default,
            saturates,
            queued: 0,
            done: 0,
            known: 0,
            clock: Clock::default(),
            holds: 0,
            fault: None,
            tasks: VecDeque::new(),
            row: Row::default(),
            running: false,
            demand: 0,
            wake_at: u64::MAX,
            polled: None,
        };
        self.streams.insert(handle, stream);
        handle
    }

    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let made = self.streams.iter().filter(|(_, stream)| !stream.is_default);
        made.map(|(handle, stream)| format!("stream {handle} on device {}", stream.device))
    }

    /// Whether a stream has finished `count` tasks. A destroyed one has finished all.
    pub(crate) fn has_done(&self, stream: Handle, count: u64) -> bool {
        self.streams
            .get(&stream)
            .is_none_or(|stream| stream.done >= count)
    }

    /// Lets everything queued so far run, for a caller that waits on something other than a stream.
    pub(crate) fn demand_all(&mut self) {
        self.streams
            .values_mut()
            .for_each(|stream| stream.demand = stream.queued);
        wake();
    }

    fn is_runnable(&self, stream: &Stream) -> bool {
        let is_open = |(task, _): &(Task, _)| match &task.gate {
            Gate::Open => true,
            Gate::After(other, count) => self.has_done(*other, *count),
            Gate::When(is_ready) => is_ready(),
        };
        !stream.running && stream.holds == 0 && stream.tasks.front().is_some_and(is_open)
    }

    /// The streams whose next task may start now.
    fn candidates(&self) -> impl Iterator<Item = Handle> {
        let is_demanded = |stream: &Stream| stream.done < stream.demand;
        let anything_goes = match self.order {
            Order::Eager => true,
            Order::Lazy => false,
            Order::Seeded { budget, .. } => {
                budget > 0
                    || self
                        .active
                        .iter()
                        .any(|handle| is_demanded(&self.streams[handle]))
            }
        };
        self.active.iter().copied().filter(move |handle| {
            let stream = &self.streams[handle];
            (anything_goes || is_demanded(stream)) && self.is_runnable(stream)
        })
    }

    /// Passes demand on to the streams that demanded ones wait for.
    fn spread_demand(&mut self) {
        let blocker = |engine: &Self| {
            engine
                .active
                .iter()
                .map(|handle| &engine.streams[handle])
                .find_map(|stream| match stream.tasks.front()?.0.gate {
                    Gate::After(other, count) if stream.done < stream.demand => {
                        (engine.streams.get(&other)?.demand < count).then_some((other, count))
                    }
                    _ => None,
                })
        };
        while let Some((other, count)) = blocker(self) {
            self.streams
                .entry(other)
                .and_modify(|other| other.demand = count);
        }
    }

    fn has_candidate(&mut self) -> bool {
        self.spread_demand();
        self.candidates().next().is_some()
    }

    fn take_task(&mut self) -> Option<(Handle, u32, Task, Option<Box<Label>>)> {
        self.spread_demand();
        let count = if matches!(self.order, Order::Seeded { .. }) {
            self.candidates().count()
        } else {
            0
        };
        let choice = match &mut self.order {
            Order::Seeded { random, .. } if count > 0 => random.usize(..count),
            _ => 0,
        };
        let handle = self.candidates().nth(choice)?;
        if let Order::Seeded { budget, .. } = &mut self.order {
            *budget = budget.saturating_sub(1);
        }
        let stream = self.streams.get_mut(&handle)?;
        let (task, label) = stream.tasks.pop_front()?;
        stream.running = true;
        self.running += 1;
        Some((handle, stream.device, task, label))
    }

    fn finish_task(&mut self, handle: Handle, fault: Option<Failure>) {
        self.running -= 1;
        let Some(stream) = self.streams.get_mut(&handle) else {
            return;
        };
        stream.running = false;
        stream.done += 1;
        // Later tasks still run, and a later fault replaces an earlier one.
        stream.fault = fault.or(stream.fault.take());
        if stream.done >= stream.wake_at {
            stream.wake_at = u64::MAX;
            PROGRESS.notify_all();
        }
        if stream.tasks.is_empty() {
            self.active.retain(|other| *other != handle);
        }
    }
}

/// Makes the workers look again, after a gate may have opened or a hold has ended.
pub(crate) fn wake() {
    WORK.notify_one();
}

fn work(cores: &rayon::ThreadPool) {
    let mut state = state::lock();
    loop {
        let Some((stream, device, task, label)) = state.engine.take_task() else {
            PROGRESS.notify_all();
            WORK.wait(&mut state);
            continue;
        };
        if state.engine.has_candidate() {
            wake();
        }
        let after = |time: Duration| {
            if time.is_zero() {
                None
            } else {
                Instant::now().checked_add(time)
            }
        };
        let deadline = match task.cost {
            Cost::Fixed(time) => after(time),
            Cost::Kernel => after(state.links.kernel_time),
            Cost::Copy(direction, bytes) => state.links.reserve(device, direction, bytes),
        };
        let run = |job: Job| {
            let result = catch_unwind(AssertUnwindSafe(|| {
                if matches!(task.cost, Cost::Kernel) {
                    cores.install(job)
                } else {
                    job()
                }
            }));
            sleep_until(deadline);
            result.unwrap_or_else(|_| {
                Err(TaskError::Fault(failure!(
                    ACL_ERROR_RT_AICORE_EXCEPTION,
                    "the simulator's kernel panicked"
                )))
            })
        };
        let began = trace::now();
        let result = task
            .job
            .map_or(Ok(()), |job| MutexGuard::unlocked(&mut state, || run(job)));
        let mut fault = None;
        match result {
            Ok(()) => {}
            Err(TaskError::Fault(Failure { code, message })) => {
                fault = Some(failure!(
                    code,
                    "{} failed on stream {stream}: {message}",
                    task.call.0
                ))
            }
            Err(TaskError::Finding(kind, message)) => {
                state
                    .findings
                    .report(kind, task.call, format!("on stream {stream}, {message}"))
            }
        }
        if let Some((label, began)) = label.zip(began)
            && let Some(traced) = state.engine.streams.get_mut(&stream)
        {
            let place = (stream, traced.done + 1);
            let events = traced.row.add_task(task.call, *label, began, device, place);
            MutexGuard::unlocked(&mut state, || trace::write(&events));
        }
        state.engine.finish_task(stream, fault);
    }
}

/// Queues a task, and gives the point that the stream reaches with it. May release the lock.
pub(crate) fn enqueue(state: &mut Guard, handle: Handle, task: Task) -> Point {
    let engine = &mut state.engine;
    let Some(stream) = engine.streams.get_mut(&handle) else {
        return Point::start_of(handle);
    };
    stream.queued += 1;
    let label = Label::of(&task);
    stream.tasks.push_back((task, label));
    let point = Point {
        stream: handle,
        count: stream.queued,
        clock: stream.clock.clone(),
    };
    let backlog = stream.queued - stream.done;
    if backlog == 1 {
        engine.active.push(handle);
    }
    match &mut engine.order {
        Order::Eager if backlog == 1 => wake(),
        Order::Eager | Order::Lazy => {}
        Order::Seeded { random, budget } => {
            *budget = random.u32(..8).saturating_sub(4);
            settle(state, |_| false);
            if let Order::Seeded { budget, .. } = &mut state.engine.order {
                *budget = 0;
            }
        }
    }
    if backlog > QUEUE_DEPTH {
        drive(state, handle, point.count - QUEUE_DEPTH / 2);
    }
    point
}

pub(crate) fn demand(state: &mut Guard, handle: Handle, count: u64) {
    if let Some(stream) = state.engine.streams.get_mut(&handle) {
        stream.demand = stream.demand.max(count);
        stream.wake_at = stream.wake_at.min(count);
    }
}

/// Sleeps until `is_over`, or until nothing runs and nothing can.
pub(crate) fn settle(state: &mut Guard, mut is_over: impl FnMut(&mut Guard) -> bool) {
    while !is_over(state) && (state.engine.running > 0 || state.engine.has_candidate()) {
        wake();
        PROGRESS.wait(state);
    }
}

/// Runs a stream up to `count`, or as far as holds and gates allow.
fn drive(state: &mut Guard, handle: Handle, count: u64) {
    settle(state, |state| {
        demand(state, handle, count);
        state.engine.has_done(handle, count)
    });
}

/// Waits for a point, and lets the host know of it. Gives false if the deadline came first.
pub(crate) fn wait(state: &mut Guard, point: &Point, deadline: Option<Instant>) -> bool {
    state.hccl.note_wait(point, deadline);
    while !state.engine.has_done(point.stream, point.count) {
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return false;
        }
        demand(state, point.stream, point.count);
        if state.engine.has_candidate() {
            wake();
        }
        match deadline {
            Some(deadline) => _ = PROGRESS.wait_until(state, deadline),
            None => PROGRESS.wait(state),
        }
    }
    state.engine.learn(point);
    true
}

/// Answers a query. Where work waits to be forced, the first query finds it unfinished and the
/// next one forces it, so that a polling loop ends and a single look proves nothing.
pub(crate) fn poll(state: &mut Guard, point: &Point) -> bool {
    let is_eager = matches!(state.engine.order, Order::Eager);
    if let Some(stream) = state.engine.streams.get_mut(&point.stream)
        && stream.done < point.count
        && !is_eager
        && stream.polled.replace(stream.done) == Some(stream.done)
    {
        drive(state, point.stream, point.count);
    }
    let done = state.engine.has_done(point.stream, point.count);
    if done {
        state.engine.learn(point);
    }
    done
}

/// Removes a stream, dropping the tasks that have not started.
pub(crate) fn remove_stream(state: &mut Guard, handle: Handle) {
    if let Some(stream) = state.engine.streams.get_mut(&handle) {
        stream.holds += 1;
        let count = stream.done + u64::from(stream.running);
        wait(
            state,
            &Point {
                count,
                ..Point::start_of(handle)
            },
            None,
        );
    }
    state.engine.streams.remove(&handle);
    state.engine.active.retain(|other| *other != handle);
    PROGRESS.notify_all();
    wake();
}
