//! Replays a trace of jobs on a cluster, to answer capacity questions.
//!
//! Jobs queue in order of submission, ties in the order given. At each moment that jobs end or
//! arrive, chips are released first. Then every waiting job that fits starts, in order, so later
//! jobs may overtake. The scheduler never sees a duration or a future arrival.

mod index;
mod placer;

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::time::Duration;

use crate::job::Level;
use crate::{Cluster, Error, Node, Result, Scheduler, Topology};
use placer::{Assignments, Kinds, Placer};

/// One job of a trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TraceJob {
    submitted: Duration,
    duration: Duration,
    chips: u32,
}

impl TraceJob {
    /// A job that is submitted this long after some fixed moment, and then runs for `duration` on
    /// `chips` chips. One larger than a node runs as whole-node pods.
    pub fn new(submitted: Duration, duration: Duration, chips: u32) -> Self {
        Self {
            submitted,
            duration,
            chips,
        }
    }
}

/// How a replay went.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How many jobs the trace has, skipped ones included.
    pub jobs: usize,
    /// The number of jobs that could never run, keyed by how many chips they asked for.
    pub skipped: BTreeMap<u32, usize>,
    /// The mean time from submission to start, in seconds, of the jobs that ran.
    pub mean_wait_s: f64,
    /// The mean wait in seconds, with each job weighted by the chips that it asked for.
    pub chip_weighted_wait_s: f64,
    /// The share of `capacity` that jobs held, from the first submission to the last end.
    pub utilization: f64,
    /// The chips that were free at the start.
    pub capacity: u64,
    /// The state after each moment at which jobs ended or arrived.
    pub timeline: Vec<Sample>,
}

/// The state of a replay from one moment until the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// The moment, on the trace's clock.
    pub time: Duration,
    /// The chips that running jobs hold.
    pub busy_chips: u64,
    /// The jobs in the queue.
    pub waiting_jobs: usize,
    /// The chips that the waiting jobs ask for.
    pub waiting_chips: u64,
}

/// The waiting jobs of one size. If the first does not fit, none does.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<usize>,
    /// Whether the first job has been refused since chips were last released.
    is_blocked: bool,
}

/// Runs `trace` on the nodes of `cluster` that have this topology.
///
/// A job is skipped if its size is not valid for the topology, or it does not fit even while no
/// other job of the trace runs.
///
/// # Errors
/// If a job would end later than a [`Duration`] can express.
pub fn replay(
    scheduler: &Scheduler,
    cluster: &Cluster,
    topology: &Topology,
    trace: &[TraceJob],
) -> Result<Report> {
    replay_with(scheduler, cluster, topology, trace, &[])
}

/// Like [`replay`], but gives these levels to each job of several pods. If a level's group size does
/// not divide a job's number of pods, the job uses the greatest common divisor of the two. Placing such
/// a job looks at every node, so this is slower.
///
/// # Errors
/// As [`replay`], or if a job cannot have these levels together.
pub fn replay_with(
    scheduler: &Scheduler,
    cluster: &Cluster,
    topology: &Topology,
    trace: &[TraceJob],
    levels: &[Level],
) -> Result<Report> {
    let usable = cluster
        .nodes()
        .iter()
        .filter(|node| takes_part(node, topology));
    let capacity = usable.map(|node| u64::from(node.free().len())).sum();
    let mut report = Report {
        jobs: trace.len(),
        capacity,
        ..Report::default()
    };

    let kinds = Kinds::new(cluster, topology, trace);
    let mut placer = Placer::new(scheduler, cluster, topology, &kinds, levels)?;
    let mut can_run = BTreeMap::new();
    let mut arrivals = Vec::with_capacity(trace.len());
    for entry in trace {
        if let Entry::Vacant(unknown) = can_run.entry(entry.chips) {
            let assignments = placer.start(entry.chips)?;
            unknown.insert(
                assignments
                    .inspect(|assignments| placer.end(assignments))
                    .is_some(),
            );
        }
        if can_run[&entry.chips] {
            arrivals.push(*entry);
        } else {
            *report.skipped.entry(entry.chips).or_default() += 1;
        }
    }
    arrivals.sort_by_key(|entry| entry.submitted);

    let mut queues: BTreeMap<u32, Queue> = BTreeMap::new();
    let mut running: BTreeMap<(Duration, usize), Assignments> = BTreeMap::new();
    let mut state = Sample::default();
    let mut arrived = 0;
    let (mut wait, mut chip_wait, mut chip_seconds) = (0.0, 0.0, 0.0);
    let held = |assignments: &Assignments| {
        assignments
            .iter()
            .map(|(_, chips)| u64::from(chips.len()))
            .sum::<u64>()
    };
    loop {
        let next_end = running.keys().next().map(|&(end, _)| end);
        let Some(now) = arrivals
            .get(arrived)
            .map(|entry| entry.submitted)
            .into_iter()
            .chain(next_end)
            .min()
        else {
            break;
        };
        if next_end == Some(now) {
            queues
                .values_mut()
                .for_each(|queue| queue.is_blocked = false);
        }
        while let Some(ended) = running.first_entry().filter(|first| first.key().0 == now) {
            let placement = ended.remove();
            placer.end(&placement);
            state.busy_chips -= held(&placement);
        }
        while let Some(entry) = arrivals.get(arrived).filter(|entry| entry.submitted == now) {
            queues
                .entry(entry.chips)
                .or_default()
                .waiting
                .push_back(arrived);
            state.waiting_jobs += 1;
            state.waiting_chips += u64::from(entry.chips);
            arrived += 1;
        }

        let unblocked = queues.values().filter(|queue| !queue.is_blocked);
        let mut heads: BinaryHeap<_> = unblocked.map(|queue| Reverse(queue.waiting[0])).collect();
        while let Some(Reverse(index)) = heads.pop() {
            let entry = arrivals[index];
            let queue = queues.entry(entry.chips).or_default();
            let Some(placement) = placer.start(entry.chips)? else {
                queue.is_blocked = true;
                continue;
            };

            queue.waiting.pop_front();
            match queue.waiting.front() {
                Some(&next) => heads.push(Reverse(next)),
                None => drop(queues.remove(&entry.chips)),
            }

            let waited = (now - entry.submitted).as_secs_f64();
            wait += waited;
            chip_wait += waited * f64::from(entry.chips);
            chip_seconds += entry.duration.as_secs_f64() * held(&placement) as f64;
            state.busy_chips += held(&placement);
            state.waiting_jobs -= 1;
            state.waiting_chips -= u64::from(entry.chips);
            let end = now
                .checked_add(entry.duration)
                .ok_or_else(|| Error::invalid("duration", "a job never ends"))?;
            running.insert((end, index), placement);
        }
        state.time = now;
        report.timeline.push(state);
    }

    let ratio = |total: f64, count: f64| if count > 0.0 { total / count } else { 0.0 };
    let span = report
        .timeline
        .first()
        .map_or(Duration::ZERO, |first| state.time - first.time);
    report.mean_wait_s = ratio(wait, arrivals.len() as f64);
    report.chip_weighted_wait_s = ratio(
        chip_wait,
        arrivals.iter().map(|entry| f64::from(entry.chips)).sum(),
    );
    report.utilization = ratio(chip_seconds, capacity as f64 * span.as_secs_f64());
    Ok(report)
}

fn takes_part(node: &Node, topology: &Topology) -> bool {
    node.topology() == topology.of_nodes() && !node.is_offline()
}
