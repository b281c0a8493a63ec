//! Jobs come and go on a cluster that cannot hold them all, while the extender is killed.
//!
//! The benchmark plays the parts that are missing: a device plugin whose free list lags, and a
//! controller that replaces evicted pods.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::rig::objects::{Node, Pod, gang, node, pod, super_pods};
use crate::rig::plane::Plane;

const PODS: usize = 2000;
const KILLS: usize = 10;
const MOST_WAITING: usize = 120;
/// The device plugin's own period.
const REPORT_PERIOD: Duration = Duration::from_secs(5);
const LIMIT: Duration = Duration::from_secs(900);
const ARGS: &[&str] = &["--lease-duration=3s", "--gang-timeout=30s"];
const A3: &str = "module-a3-16-super-pod";

/// 500 nodes of four topologies, with some chips broken or cut off.
fn cluster(rng: &mut Rng) -> Vec<Node> {
    let mut nodes = super_pods(&[20; 5]);
    for (kind, count) in [
        ("module", 200),
        ("module-910b-8", 100),
        ("module-910b-16", 100),
    ] {
        nodes.extend((0..count).map(|i| node(format!("{kind}-{i}"), kind)));
    }
    for node in &mut nodes {
        match rng.u32(..30) {
            0 => node.unhealthy = vec![rng.u32(node.ids.clone())],
            1 => node.no_network = vec![rng.u32(node.ids.clone())],
            _ => {}
        }
    }
    nodes
}

fn job(rng: &mut Rng, name: &str, most: usize) -> Vec<Pod> {
    let size = rng
        .choice([1, 1, 1, 1, 2, 4, 8, 16])
        .filter(|&size| size <= most)
        .unwrap_or(1);
    let (kind, sizes): (_, &[u32]) = match rng.u32(..5) {
        0 if size > 1 => (A3, &[16]),
        0 => (A3, &[1, 2, 6, 16]),
        1 => ("module-910b-8", &[1, 3, 5, 8]),
        2 => ("module-910b-16", &[2, 7, 10, 14, 16]),
        _ => ("module", &[1, 2, 4, 8, 8]),
    };
    let chips = *rng.choice(sizes).unwrap();
    let pods = if size == 1 {
        vec![pod(name, chips)]
    } else {
        gang(name, size, chips)
    };
    let dress = |pod: Pod| {
        let pod = pod
            .selecting("accelerator-type", kind)
            .owned_by("Job", name)
            .cpu(4);
        if kind == A3 && size > 1 {
            pod.annotated("sp-block", 32)
        } else {
            pod
        }
    };
    pods.into_iter().map(dress).collect()
}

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

/// How many of the job's pods are bound.
fn bound(plane: &Plane, job: &[Pod]) -> usize {
    let record = plane.audit.record();
    job.iter()
        .filter(|pod| record.pods.get(pod.name()).is_some_and(Option::is_some))
        .count()
}

fn half_bound(plane: &Plane, jobs: &[Vec<Pod>]) -> usize {
    jobs.iter()
        .filter(|job| (1..job.len()).contains(&bound(plane, job)))
        .count()
}

/// Whether each super-pod block has its consecutive ranks in one super-pod.
fn blocks_are_whole(plane: &Plane, job: &[Pod]) -> bool {
    if job[0].0["metadata"]["annotations"]["sp-block"].is_null() {
        return true;
    }
    let place = |pod: &Pod| {
        let pod = plane.api.pod(pod.name());
        let rank: usize = pod["metadata"]["annotations"]["hccl/rankIndex"]
            .as_str()?
            .parse()
            .ok()?;
        Some((
            rank,
            pod["spec"]["nodeName"]
                .as_str()?
                .split('-')
                .next()?
                .to_owned(),
        ))
    };
    let places: HashMap<_, _> = job.iter().filter_map(place).collect();
    (0..job.len())
        .all(|rank| places.contains_key(&rank) && places.get(&rank) == places.get(&(rank ^ 1)))
}

pub(crate) fn run() -> Vec<String> {
    let mut rng = Rng::with_seed(1);
    let mut nodes = cluster(&mut rng);
    let mut plane = Plane::start();
    plane.add_nodes(&nodes);
    plane.start_scheduler(true);
    plane.serve(ARGS);
    let host = plane.scheduler_host();

    let (mut waiting, mut running) = (Vec::<Vec<Pod>>::new(), Vec::<Vec<Pod>>::new());
    let (mut submitted, mut kills, mut interrupted, mut replaced, mut split) = (0, 0, 0, 0, 0);
    let (started, mut peak) = (Instant::now(), 0);
    let (mut reported, mut progressed) = (started, started);
    while (submitted < PODS || kills < KILLS || !waiting.is_empty()) && started.elapsed() < LIMIT {
        std::thread::sleep(Duration::from_millis(50));
        plane.supervise();
        let ready = plane.extender().is_ready();

        // Each kill waits for a moment when some gang is half-bound, but not for long.
        let due = (kills + 1) * PODS / (KILLS + 2);
        let caught = half_bound(&plane, &waiting) > 0;
        if ready && kills < KILLS && submitted >= due && (caught || submitted >= due + MOST_WAITING)
        {
            plane.extender = None;
            plane.extender = Some(plane.spawn_extender(true, &host, ARGS));
            kills += 1;
            interrupted += half_bound(&plane, &waiting);
            continue;
        }

        for job in waiting.extract_if(.., |job| bound(&plane, job) == job.len()) {
            split += usize::from(!blocks_are_whole(&plane, &job));
            running.push(job);
            progressed = Instant::now();
        }
        let pods: Vec<_> = waiting.iter().flatten().collect();
        let gone = |pod: &&&Pod| {
            let unseen = !plane.audit.record().pods.contains_key(pod.name());
            unseen && plane.api.pod(pod.name()).is_null()
        };
        let evicted: Vec<_> = pods.iter().filter(gone).map(|&pod| pod.clone()).collect();
        replaced += evicted.len();
        plane.api.create(evicted);

        let room = MOST_WAITING.saturating_sub(pods.len()).min(24);
        let enough = (submitted + room).min(PODS);
        let mut new = Vec::new();
        while submitted < enough {
            let job = job(&mut rng, &format!("j{submitted}"), PODS - submitted);
            submitted += job.len();
            new.extend(job.clone());
            waiting.push(job);
        }
        plane.api.create(new);

        // Jobs end slowly while others start, and faster once the cluster is full.
        let stalled = ready && progressed.elapsed() > Duration::from_millis(500);
        if !running.is_empty() && (stalled || rng.u32(..4) == 0) {
            let job = running.swap_remove(rng.usize(..running.len()));
            plane.api.delete_pods(job.iter().map(Pod::name));
        }
        if reported.elapsed() >= REPORT_PERIOD {
            report(&plane, &mut nodes);
            peak = peak.max(nodes.iter().map(|node| node.busy.len()).sum());
            reported = Instant::now();
        }
    }

    let stuck = half_bound(&plane, &waiting);
    let unplaced = PODS - submitted + waiting.iter().flatten().count();
    if unplaced > 0 {
        println!("{}", plane.diagnosis());
    }
    let record = plane.audit.record();
    let (twice, invalid, disorder) = (
        record.held_twice.len(),
        record.invalid.len() + split,
        record.out_of_order.len(),
    );
    println!(
        "churn: {:.0?}; up to {peak} of {} chips were in use; the kills left {interrupted} gangs \
         half-bound; {replaced} pods were evicted",
        started.elapsed(),
        nodes.iter().map(|node| node.ids.len()).sum::<usize>()
    );
    assert_eq!(record.gaps, 0, "the audit missed some changes");
    vec![format!(
        "{PODS} pods churning over {} nodes, with {kills} kills of the extender | {twice} chips held \
         twice, {invalid} invalid sets, {stuck} gangs stuck half-bound, {disorder} binds out of order, \
         {unplaced} pods never placed | none",
        nodes.len()
    )]
}
