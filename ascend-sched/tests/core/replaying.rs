use std::time::Duration;

use ascend_sched::job::Level;
use ascend_sched::replay::{Report, TraceJob, replay, replay_with};
use ascend_sched::{Cluster, Job, Placement, Scheduler, Strategy, Topology};
use serde_json::{Value, json};

use crate::{cluster, topology};

/// Jobs are (submitted, duration, chips).
fn run(nodes: &[Value], jobs: &[(u64, u64, u32)]) -> Report {
    let seconds = Duration::from_secs;
    let trace: Vec<_> = jobs
        .iter()
        .map(|&(at, long, chips)| TraceJob::new(seconds(at), seconds(long), chips))
        .collect();
    replay(
        &Scheduler::default(),
        &cluster("module", nodes.to_vec()),
        &topology("module"),
        &trace,
    )
    .unwrap()
}

#[test]
fn later_jobs_overtake_one_that_does_not_fit() {
    // The 8 waits from 110 until 220, when the overtaking 4 ends.
    let report = run(&[json!({})], &[(100, 50, 4), (110, 30, 8), (120, 100, 4)]);
    assert_eq!(report.mean_wait_s, 110.0 / 3.0);
    assert_eq!(report.chip_weighted_wait_s, 110.0 * 8.0 / 16.0);
    assert_eq!(report.utilization, (200.0 + 240.0 + 400.0) / (8.0 * 150.0));
    let states: Vec<_> = report
        .timeline
        .iter()
        .map(|at| (at.time.as_secs(), at.busy_chips, at.waiting_chips))
        .collect();
    assert_eq!(
        states,
        [
            (100, 4, 0),
            (110, 4, 8),
            (120, 8, 8),
            (150, 4, 8),
            (220, 8, 0),
            (250, 0, 0)
        ]
    );
}

#[test]
fn chips_are_released_before_jobs_of_the_same_moment_start() {
    // Had the 1 gone first, the older 8 would wait for it.
    assert_eq!(
        run(&[json!({})], &[(0, 10, 4), (0, 6, 8), (10, 1000, 1)]).mean_wait_s,
        (10.0 + 6.0) / 3.0
    );
    assert_eq!(
        run(&[json!({})], &[(0, 0, 8), (0, 0, 8), (0, 5, 8)]).mean_wait_s,
        0.0
    );
}

#[test]
fn jobs_queue_by_submission_and_ties_keep_their_order() {
    assert_eq!(
        run(&[json!({})], &[(5, 1, 8), (0, 30, 8), (0, 3, 8)]).mean_wait_s,
        (28.0 + 30.0) / 3.0
    );
}

#[test]
fn a_job_larger_than_a_node_takes_whole_nodes() {
    let report = run(&[json!({}), json!({})], &[(0, 10, 12), (0, 10, 1)]);
    assert_eq!(
        (report.timeline[0].busy_chips, report.mean_wait_s),
        (16, 5.0)
    );
}

#[test]
fn jobs_that_can_never_run_are_counted_and_skipped() {
    let jobs = [
        (0, 9, 3),
        (0, 9, 16),
        (0, 9, 0),
        (0, 9, u32::MAX),
        (1, 9, 3),
        (2, 9, 8),
    ];
    let report = run(&[json!({"unhealthy": [0]}), json!({})], &jobs);
    assert_eq!(
        Vec::from_iter(report.skipped),
        [(0, 1), (3, 2), (16, 1), (u32::MAX, 1)]
    );
    assert_eq!(
        (report.jobs, report.mean_wait_s, report.utilization),
        (6, 0.0, 8.0 / 15.0)
    );
    assert_eq!(run(&[json!({})], &[]).utilization, 0.0);
}

/// The total wait when each waiting job is offered to the scheduler in each second.
fn wait_without_index(
    scheduler: &Scheduler,
    mut cluster: Cluster,
    topology: &Topology,
    jobs: &[(u64, u64, u32)],
) -> u64 {
    let (mut waiting, mut running) = (jobs.to_vec(), Vec::<(u64, Placement)>::new());
    let (node, mut total) = (topology.chips(), 0);
    for now in 0..10_000 {
        for (_, placement) in running.extract_if(.., |(end, _)| *end == now) {
            cluster.release(&placement).unwrap();
        }
        waiting.retain(|&(at, long, chips)| {
            let job = Job::builder(topology).pods(chips.div_ceil(node) as usize, chips.min(node));
            let placed = (at <= now).then(|| scheduler.place(&cluster, &job.build().unwrap()));
            let Some(Ok(placement)) = placed else {
                return true;
            };
            cluster.allocate(&placement).unwrap();
            running.push((now + long, placement));
            total += now - at;
            false
        });
    }
    assert_eq!(waiting, []);
    total
}

#[test]
fn the_index_chooses_what_the_scheduler_would() {
    let mut rng = fastrand::Rng::with_seed(910);
    for name in ["module", "module910bx16", "superpod", "atlas350x16mesh"] {
        let topology = topology(name);
        let flaws = [
            json!({}),
            json!({"unhealthy": [2]}),
            json!({}),
            json!({"network_unhealthy": [5]}),
            json!({"offline": true}),
        ];
        let nodes = cluster(name, flaws.iter().cycle().take(8).cloned());
        let sizes: Vec<_> = topology.sizes(1).chain([2 * topology.chips()]).collect();
        let jobs: Vec<_> = (0..100)
            .map(|n| (n / 2, rng.u64(1..20), sizes[rng.usize(..sizes.len())]))
            .collect();
        let trace: Vec<_> = jobs
            .iter()
            .map(|&(at, long, chips)| {
                TraceJob::new(Duration::from_secs(at), Duration::from_secs(long), chips)
            })
            .collect();
        for scheduler in Strategy::ALL.iter().copied().map(Scheduler::new) {
            let expected = wait_without_index(&scheduler, nodes.clone(), &topology, &jobs);
            assert!(expected > 0);
            let report = replay(&scheduler, &nodes, &topology, &trace).unwrap();
            assert_eq!(report.mean_wait_s, expected as f64 / 100.0, "{name}");
        }
    }
}

#[test]
fn a_job_with_a_level_waits_for_nodes_that_share_it() {
    let nodes = cluster(
        "module",
        ["a", "b", "a"].map(|switch| json!({"labels": {"switch": switch}})),
    );
    let job = |chips| TraceJob::new(Duration::ZERO, Duration::from_secs(10), chips);
    let trace = [job(8), job(16), job(24)];
    let levels = [Level::required("switch")];
    let report = replay_with(
        &Scheduler::default(),
        &nodes,
        &topology("module"),
        &trace,
        &levels,
    )
    .unwrap();
    assert_eq!(
        (report.mean_wait_s, Vec::from_iter(report.skipped)),
        (5.0, vec![(24, 1)])
    );
}
