//! Chip-weighted waits on real job traces, for the tests and the benchmark. They are simulated, so
//! every machine gives the same figures.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};
use std::time::Duration;

use ascend_sched::replay::{TraceJob, replay};
use ascend_sched::{ChipSet, Cluster, Node, Scheduler, Strategy, Topology};

pub(crate) const TRACES: [(&str, usize); 4] = [
    ("cluster03", 104),
    ("cluster04", 152),
    ("cluster06", 39),
    ("cluster07", 143),
];

/// Submission, duration and chips, in order of submission.
type Trace = Vec<(u64, u64, u32)>;

pub(crate) fn read(name: &str) -> Trace {
    let rows = crate::data::rows(&format!("traces/{name}.csv"));
    let job = |row: &Vec<String>| {
        (
            row[1].parse().unwrap(),
            row[2].parse().unwrap(),
            row[3].parse().unwrap(),
        )
    };
    let mut trace: Trace = rows.iter().map(job).collect();
    trace.sort_by_key(|job| job.0);
    trace
}

pub(crate) fn wait(
    trace: &Trace,
    strategy: Strategy,
    topology: &str,
    nodes: usize,
    is_degraded: bool,
) -> f64 {
    let topology = Topology::builtin(topology).unwrap();
    let nodes = (0..nodes).map(|index| {
        let mut node = Node::new(index.to_string(), &topology);
        node.set_unhealthy(ChipSet::from_bits(u64::from(
            is_degraded && index % 10 == 0,
        )))
        .unwrap();
        node
    });
    let seconds = Duration::from_secs;
    let jobs: Vec<_> = trace
        .iter()
        .map(|&(at, long, chips)| TraceJob::new(seconds(at), seconds(long), chips))
        .collect();
    let report = replay(
        &Scheduler::new(strategy),
        &Cluster::from_nodes(nodes).unwrap(),
        &topology,
        &jobs,
    )
    .unwrap();
    assert!(report.skipped.is_empty());
    report.chip_weighted_wait_s
}

/// The chip-weighted wait in a plain model with no nodes. `fits` judges all running jobs together,
/// from the chips held by those of 1, 2, 4 and more chips.
pub(crate) fn model_wait(trace: &Trace, fits: impl Fn([u32; 4]) -> bool) -> f64 {
    let class = |chips: u32| chips.ilog2().min(3) as usize;
    let mut queues: BTreeMap<u32, VecDeque<usize>> = BTreeMap::new();
    let mut running = BinaryHeap::new();
    let (mut held, mut arrived, mut total) = ([0; 4], 0, 0);
    while let Some(now) = trace
        .get(arrived)
        .map(|job| job.0)
        .into_iter()
        .chain(running.peek().map(|&Reverse((end, _))| end))
        .min()
    {
        while let Some(&Reverse((_, chips))) =
            running.peek().filter(|Reverse((end, _))| *end == now)
        {
            held[class(chips)] -= chips;
            running.pop();
        }
        while let Some(job) = trace.get(arrived).filter(|job| job.0 == now) {
            queues.entry(job.2).or_default().push_back(arrived);
            arrived += 1;
        }
        let with = |mut held: [u32; 4], chips| {
            held[class(chips)] += chips;
            held
        };
        while let Some(index) = queues
            .iter()
            .filter(|&(&chips, _)| fits(with(held, chips)))
            .filter_map(|(_, queue)| queue.front())
            .min()
        {
            let (submitted, duration, chips) = trace[*index];
            queues.get_mut(&chips).unwrap().pop_front();
            held = with(held, chips);
            running.push(Reverse((now + duration, chips)));
            total += (now - submitted) * u64::from(chips);
        }
    }
    total as f64 / trace.iter().map(|job| f64::from(job.2)).sum::<f64>()
}

/// Degraded module910x8 nodes on which running pods are repacked at no cost whenever that helps.
fn wait_with_migration(trace: &Trace, nodes: usize) -> f64 {
    let degraded = nodes.div_ceil(10) as u32;
    let whole = 8 * (nodes as u32 - degraded);
    model_wait(trace, |[ones, twos, fours, large]| {
        large <= whole
            && large + fours <= whole + 4 * degraded
            && large + fours + twos <= whole + 6 * degraded
            && large + fours + twos + ones <= whole + 7 * degraded
    })
}

/// The geometric means over the traces of each of `waits`, at this share of the usual size.
fn means<const N: usize>(percent: usize, waits: impl Fn(&Trace, usize) -> [f64; N]) -> [f64; N] {
    let all = TRACES.map(|(name, nodes)| waits(&read(name), (nodes * percent + 50) / 100));
    std::array::from_fn(|index| {
        all.iter()
            .map(|waits| waits[index])
            .product::<f64>()
            .powf(0.25)
    })
}

/// The wait under `packing` as a share of that under `upstream`.
pub(crate) fn ratio(topology: &str, percent: usize, is_degraded: bool) -> f64 {
    let both = |trace: &Trace, nodes| {
        [Strategy::Packing, Strategy::Upstream]
            .map(|strategy| wait(trace, strategy, topology, nodes, is_degraded))
    };
    let [packing, upstream] = means(percent, both);
    packing / upstream
}

/// On degraded module910x8 nodes, as a share of `upstream`: the wait under `packing`, with free
/// migration, and with no topology at all.
pub(crate) fn ratios_with_ideals(percent: usize) -> [f64; 3] {
    let [upstream, others @ ..] = means(percent, |trace, nodes| {
        let healthy_chips = (8 * nodes - nodes.div_ceil(10)) as u32;
        [
            wait(trace, Strategy::Upstream, "module910x8", nodes, true),
            wait(trace, Strategy::Packing, "module910x8", nodes, true),
            wait_with_migration(trace, nodes),
            model_wait(trace, |held| held.iter().sum::<u32>() <= healthy_chips),
        ]
    });
    others.map(|wait| wait / upstream)
}
