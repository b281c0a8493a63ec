//! Speed of filter, score and gang placement, and the waits of real job traces under each strategy.
//!
//! Times are the medians of criterion's samples, on clusters where three nodes in five are partly
//! busy and one in ten has an unhealthy chip.
//!
//! The replay is of 100,000 random jobs of 1 to 64 chips, which arrive at a rate that keeps either
//! cluster nine tenths full. Each side's best of five runs counts.
//!
//! Waits are the geometric mean over the traces cluster03, 04, 06 and 07 of
//! microsoft/elasticflow-traces, on 104, 152, 39 and 143 nodes of `module910x8` or the given share
//! of those. "Degraded" is `--degrade-every 10`. Beside it stand two ideals that no strategy can
//! use: repacking all running pods for free whenever that lets a job start, and having no topology.

#[path = "../tests/reference/data.rs"]
mod data;
#[path = "../tests/reference/waits.rs"]
mod waits;

use std::hint::black_box;
use std::time::{Duration, Instant};

use ascend_sched::replay::{TraceJob, replay};
use ascend_sched::{ChipSet, Cluster, Job, Node, Scheduler, Strategy, Topology};
use criterion::Criterion;

const NODES: usize = 5_000;
const SAMPLES: usize = 20;

/// Two nodes in five are idle, and on the rest any chips may be busy. One node in ten has an
/// unhealthy chip, and one in fifty a chip without network. Super-pods have 48 nodes, and racks 8.
fn cluster(topology: &Topology, nodes: usize) -> Cluster {
    let mut rng = fastrand::Rng::with_seed(910);
    let nodes = (0..nodes).map(|index| {
        let mut node = Node::new(format!("node-{index}"), topology);
        let mut one_chip = |one_in: u32| {
            ChipSet::from_bits(u64::from(rng.u32(..one_in) == 0) << rng.u32(..topology.chips()))
        };
        node.set_unhealthy(one_chip(10)).unwrap();
        node.set_network_unhealthy(one_chip(50)).unwrap();
        if rng.u32(..5) >= 2 {
            node.set_busy(ChipSet::from_bits(rng.u64(..)) & node.chips())
                .unwrap();
        }
        node.set_super_pod(Some(index as u32 / 48));
        node.set_rack(Some(index as u32 % 48 / 8));
        node
    });
    Cluster::from_nodes(nodes).unwrap()
}

/// Seconds per run of `work`; not a number if a filter on the command line leaves the case out.
fn measure<T>(criterion: &mut Criterion, name: &str, work: impl Fn() -> T) -> f64 {
    let mut batches = Vec::new();
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|runs| {
            let start = Instant::now();
            (0..runs).for_each(|_| drop(black_box(work())));
            let elapsed = start.elapsed();
            batches.push(elapsed.as_secs_f64() / runs as f64);
            elapsed
        });
    });
    // The earlier batches were the warm-up.
    let mut samples = batches.split_off(batches.len().saturating_sub(SAMPLES));
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied().unwrap_or(f64::NAN)
}

fn filter_and_score(
    criterion: &mut Criterion,
    strategy: Strategy,
    topology: &Topology,
    nodes: usize,
) -> f64 {
    let (cluster, scheduler) = (cluster(topology, nodes), Scheduler::new(strategy));
    let job = Job::builder(topology).pod(2).build().unwrap();
    measure(
        criterion,
        &format!("score/{strategy}/{topology}/{nodes}"),
        || {
            let fit = scheduler.fit(black_box(&job), 0).unwrap();
            black_box(&cluster)
                .nodes()
                .iter()
                .filter_map(|node| fit.score(node))
                .max()
                .unwrap()
        },
    )
}

fn gang(criterion: &mut Criterion, name: &str, job: &Job, nodes: usize) -> f64 {
    let (cluster, scheduler) = (cluster(job.topology(), nodes), Scheduler::default());
    measure(criterion, &format!("gang/{name}/{nodes}"), || {
        scheduler.place(black_box(&cluster), job).unwrap()
    })
}

/// Seconds to filter and score on a topology that has remembered no score yet.
fn first_call(name: &str) -> f64 {
    let mut times = [(); 9].map(|()| {
        let topology = Topology::builtin(name).unwrap();
        let fresh = Topology::new(topology.spec().clone()).unwrap();
        let (cluster, job) = (
            cluster(&fresh, NODES),
            Job::builder(&fresh).pod(2).build().unwrap(),
        );
        let start = Instant::now();
        let fit = Scheduler::default().fit(&job, 0).unwrap();
        black_box(
            cluster
                .nodes()
                .iter()
                .filter_map(|node| fit.score(node))
                .max(),
        );
        start.elapsed()
    });
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

/// Seconds to replay 100,000 jobs on this many nodes.
fn replay_time(nodes: usize) -> f64 {
    let topology = Topology::builtin("module910x8").unwrap();
    let idle = (0..nodes).map(|index| Node::new(index.to_string(), &topology));
    let cluster = Cluster::from_nodes(idle).unwrap();
    let (mut rng, sizes) = (
        fastrand::Rng::with_seed(910),
        [1, 1, 1, 2, 2, 4, 8, 8, 16, 64],
    );
    // A job runs for an hour on average.
    let chip_seconds = 3600.0 * f64::from(sizes.iter().sum::<u32>()) / sizes.len() as f64;
    let gap = Duration::from_secs_f64(chip_seconds / (0.9 * 8.0 * nodes as f64));
    let job = |index| {
        let duration = Duration::from_secs(rng.u64(..7200));
        TraceJob::new(gap * index, duration, sizes[rng.usize(..sizes.len())])
    };
    let trace: Vec<_> = (0..100_000).map(job).collect();
    let times = [(); 5].map(|()| {
        let start = Instant::now();
        black_box(replay(&Scheduler::default(), &cluster, &topology, &trace).unwrap());
        start.elapsed()
    });
    times.into_iter().min().unwrap().as_secs_f64()
}

fn print_waits() {
    let what = "chip-weighted wait, packing over upstream";
    for percent in [100, 80, 90, 110, 125] {
        let [packing, migration, pooled] = waits::ratios_with_ideals(percent);
        let healthy = waits::ratio("module910x8", percent, false);
        let ideals = format!("free migration {migration:.3}, no topology {pooled:.3}");
        println!(
            "figure: {what}, degraded, {percent}% of the nodes | {packing:.3} ({ideals}) | at most 0.91"
        );
        println!("figure: {what}, healthy, {percent}% of the nodes | {healthy:.3} | at most 1.01");
    }
}

fn slowest(times: impl IntoIterator<Item = f64>) -> f64 {
    times.into_iter().fold(f64::NAN, f64::max)
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(SAMPLES)
        .warm_up_time(Duration::from_millis(150))
        .measurement_time(Duration::from_millis(600))
        .nresamples(2_000)
        .configure_from_args();
    let builder = |name| Job::builder(&Topology::builtin(name).unwrap());
    let mut figures = Vec::new();

    let (older, newer) = Topology::builtins().split_at(8);
    for (topologies, which, target) in [
        (older, "of mind-cluster 6.0.0", "at most 30 ns"),
        (newer, "since", "at most 100 ns"),
    ] {
        for &strategy in Strategy::ALL {
            let times = topologies
                .iter()
                .map(|topology| filter_and_score(&mut criterion, strategy, topology, NODES));
            let what =
                format!("filter and score over 5,000 nodes, {strategy}, slowest topology {which}");
            figures.push((
                what,
                slowest(times) * 1e9 / NODES as f64,
                " ns a node",
                target,
            ));
        }
    }

    let gangs = [
        ("whole-nodes", builder("module910x8").pods(1024, 8)),
        ("shared-nodes", builder("module910x8").pods(1024, 2)),
        (
            "mixed-sizes",
            builder("module910bx16")
                .pods(256, 1)
                .pods(256, 3)
                .pods(256, 8)
                .pods(256, 12),
        ),
        ("blocks", builder("superpod").pods(1024, 16).sp_block(64)),
        (
            "racks",
            builder("atlas950").pods(1024, 8).sp_block(64).ra_block(16),
        ),
    ]
    .map(|(name, job)| (name, job.build().unwrap()));
    let [small, large] = [NODES, 10 * NODES].map(|nodes| {
        gangs
            .each_ref()
            .map(|(name, job)| gang(&mut criterion, name, job, nodes))
    });
    let growth = slowest(large.iter().zip(small).map(|(large, small)| large / small));
    figures.push((
        "1,024-pod gang on 5,000 nodes, slowest of five kinds".into(),
        slowest(small) * 1e3,
        " ms",
        "at most 5 ms",
    ));
    figures.push((
        "the same gangs on 50,000 nodes, largest growth in time".into(),
        growth,
        "x",
        "at most 10x",
    ));

    let time = filter_and_score(
        &mut criterion,
        Strategy::Packing,
        gangs[0].1.topology(),
        10 * NODES,
    );
    let what = "filter and score over 50,000 nodes, packing, module910x8".into();
    figures.push((
        what,
        time * 1e9 / (10 * NODES) as f64,
        " ns a node",
        "at most 30 ns",
    ));

    for name in ["module910x8", "module910bx16"] {
        let what =
            format!("the first filter and score of a pod size in a process, packing, {name}");
        figures.push((
            what,
            first_call(name) * 1e9 / NODES as f64,
            " ns a node",
            "none",
        ));
    }

    criterion.final_summary();
    for (what, value, unit, target) in figures.into_iter().filter(|figure| figure.1.is_finite()) {
        println!("figure: {what} | {value:.1}{unit} | {target}");
    }
    let [few, many] = [1_000, 10_000].map(replay_time);
    println!(
        "figure: replay on 10,000 nodes, over the time on 1,000 | {:.2}x ({many:.2} against {few:.2} s) | at most 2x",
        many / few
    );
    if std::env::var_os("ASCEND_REFERENCE_DATA").is_some() {
        print_waits();
    }
}
