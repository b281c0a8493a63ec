//! Jobs come and go on a cluster that cannot hold them all, while the extender is killed, chips
//! fail, nodes are drained and a tenant edits annotations.
//!
//! The benchmark plays the parts that are missing: a device plugin whose free list lags, and a
//! controller that replaces evicted pods.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::jobs::Job;
use crate::rig::objects::{Node, Pod};
use crate::rig::plane::Plane;
use crate::{mishaps, workload};

const PODS: usize = 2000;
const KILLS: usize = 10;
const FAULTS: usize = 30;
const DRAINS: usize = 10;
const MOST_WAITING: usize = 120;
/// The device plugin's own period.
const REPORT_PERIOD: Duration = Duration::from_secs(5);
const LIMIT: Duration = Duration::from_secs(900);
const ARGS: &[&str] = &["--lease-duration=3s", "--gang-timeout=30s"];

/// Brings the free lists up to date.
fn report(plane: &Plane, nodes: &mut [Node]) {
    let mut busy = HashMap::<String, Vec<u32>>::new();
    for pod in plane.audit.record().bound() {
        busy.entry(pod.node.clone()).or_default().extend(&pod.chips);
    }
    plane.api.replace(nodes.iter_mut().filter_map(|node| {
        let mut now = busy.remove(&node.name).unwrap_or_default();
        now.sort_unstable();
        (std::mem::replace(&mut node.busy, now) != node.busy).then(|| node.report())
    }));
}

#[derive(Default)]
struct Tally {
    submitted: usize,
    kills: usize,
    /// Gangs that were half-bound at a kill.
    interrupted: usize,
    split_blocks: usize,
    faults: usize,
    recovered: usize,
    /// From a report until the last pod has gone, where no kill came between.
    eviction_times: Vec<Duration>,
    drains: usize,
    lies: usize,
    lost: usize,
}

impl Tally {
    /// Whether the next of `total` events, which are spread over the run, is due.
    fn is_due(&self, done: usize, total: usize) -> bool {
        done < total && self.submitted >= (done + 1) * PODS / (total + 2)
    }
}

fn half_bound(plane: &Plane, jobs: &[Job]) -> usize {
    jobs.iter().filter(|job| job.is_half_bound(plane)).count()
}

pub(crate) fn run() -> Vec<String> {
    let mut rng = Rng::with_seed(1);
    let mut nodes = workload::cluster(&mut rng);
    let mut plane = Plane::start();
    plane.add_nodes(&nodes);
    plane.api.create(mishaps::liars());
    plane.start_scheduler(true);
    plane.serve(ARGS);
    report(&plane, &mut nodes);
    let host = plane.scheduler_host();

    let (mut waiting, mut running, mut tally) =
        (Vec::<Job>::new(), Vec::<Job>::new(), Tally::default());
    let started = Instant::now();
    let (mut reported, mut progressed, mut last_down) = (started, started, started);
    while (tally.submitted < PODS || tally.kills < KILLS || !waiting.is_empty())
        && started.elapsed() < LIMIT
    {
        std::thread::sleep(Duration::from_millis(50));
        plane.supervise();
        let ready = plane.extender().is_ready();
        if !ready {
            last_down = Instant::now();
        }

        // Each kill waits for a moment when some gang is half-bound, but not for long.
        let overdue = tally.submitted >= (tally.kills + 1) * PODS / (KILLS + 2) + MOST_WAITING;
        if ready
            && tally.is_due(tally.kills, KILLS)
            && (overdue || half_bound(&plane, &waiting) > 0)
        {
            plane.extender = None;
            plane.extender = Some(plane.spawn_extender(true, &host, ARGS));
            tally.kills += 1;
            tally.interrupted += half_bound(&plane, &waiting);
            continue;
        }
        if tally.is_due(tally.faults, FAULTS) && !running.is_empty() {
            let job = rng.usize(..running.len());
            tally.faults += mishaps::fail_a_chip(&plane, &mut nodes, &mut running[job], &mut rng)
                .iter()
                .count();
        } else if tally.is_due(tally.drains, DRAINS) {
            tally.drains += mishaps::drain_a_node(&plane, &mut running, &mut rng)
                .iter()
                .count();
        }
        mishaps::lie(&plane, &mut rng);
        tally.lies += 1;

        waiting.extend(running.extract_if(.., |job| !job.runs(&plane)));
        for job in &mut waiting {
            let time = job.replace_pods(&plane);
            tally
                .eviction_times
                .extend(time.filter(|&time| time < last_down.elapsed()));
        }
        for mut job in waiting.extract_if(.., |job| job.runs(&plane)) {
            tally.split_blocks += usize::from(!job.blocks_are_whole(&plane));
            tally.recovered += job.fault.take().iter().count();
            tally.lost += usize::from(std::mem::take(&mut job.lost));
            running.push(job);
            progressed = Instant::now();
        }

        let fresh = waiting
            .iter()
            .filter(|job| job.fault.is_none() && job.drained.is_empty());
        let room = MOST_WAITING.saturating_sub(fresh.map(|job| job.pods.len()).sum());
        let (enough, mut new) = ((tally.submitted + room.min(24)).min(PODS), Vec::new());
        while tally.submitted < enough {
            let pods = workload::job(
                &mut rng,
                &format!("j{}", tally.submitted),
                PODS - tally.submitted,
            );
            tally.submitted += pods.len();
            new.extend(pods.clone());
            waiting.push(Job::new(pods));
        }
        plane.api.create(new);

        // Jobs end slowly while others start, and faster once the cluster is full.
        let stalled = ready && progressed.elapsed() > Duration::from_millis(500);
        if !running.is_empty() && (stalled || rng.u32(..4) == 0) {
            let job = running.swap_remove(rng.usize(..running.len()));
            plane.api.delete_pods(job.pods.iter().map(Pod::name));
        }
        if reported.elapsed() >= REPORT_PERIOD {
            report(&plane, &mut nodes);
            reported = Instant::now();
        }
    }
    println!(
        "churn: {:.0?}; the kills left {} gangs half-bound",
        started.elapsed(),
        tally.interrupted
    );
    figures(&plane, nodes.len(), &waiting, &tally)
}

fn figures(plane: &Plane, nodes: usize, waiting: &[Job], tally: &Tally) -> Vec<String> {
    let Tally {
        kills,
        faults,
        recovered,
        drains,
        lies,
        ..
    } = tally;
    let stuck = half_bound(plane, waiting);
    let unplaced = PODS - tally.submitted + waiting.iter().map(|job| job.pods.len()).sum::<usize>();
    let lost = tally.lost + waiting.iter().filter(|job| job.lost).count();
    if unplaced + lost > 0 {
        println!("{}", plane.diagnosis());
    }
    let record = plane.audit.record();
    assert_eq!(record.gaps, 0, "the audit missed some changes");
    let (twice, disorder) = (record.held_twice.len(), record.out_of_order.len());
    let invalid = record.invalid.len() + tally.split_blocks;
    let (timed, slowest) = (
        tally.eviction_times.len(),
        tally.eviction_times.iter().max(),
    );
    let slowest = slowest.map_or("not measured".into(), |time| {
        format!("{:.1} s", time.as_secs_f64())
    });
    vec![
        format!(
            "{PODS} pods churning over {nodes} nodes, with {kills} kills of the extender, {faults} chip \
             failures, {drains} drains and {lies} hostile edits | {twice} chips held twice, {invalid} \
             invalid sets, {lost} healthy jobs lost, {stuck} gangs stuck half-bound, {disorder} binds \
             out of order, {unplaced} pods never placed | none"
        ),
        format!(
            "jobs that ran again after a chip failed under them | {recovered} of {faults} | all"
        ),
        format!(
            "from a fault's report until its last pod is evicted, slowest of the {timed} with no kill \
             between | {slowest} | at most 10 s"
        ),
    ]
}
