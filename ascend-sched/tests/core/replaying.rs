use std::time::Duration;

use ascend_sched::Scheduler;
use ascend_sched::replay::{Report, TraceJob, replay};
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
