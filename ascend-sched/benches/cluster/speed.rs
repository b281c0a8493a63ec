//! How fast single pods are bound, with the extender and without.

use crate::rig::api::PODS;
use crate::rig::objects::{modules, pod};
use crate::rig::plane::Plane;

const NODES: usize = 500;
const BACKLOG: usize = 1000;

/// Pods a second, from the first bind to the last. The pods exist before kube-scheduler starts, so
/// that creating them does not set the pace.
fn rate(plane: &mut Plane, with_extender: bool) -> f64 {
    plane.audit.record().timing_only = !with_extender;
    plane
        .api
        .create((0..BACKLOG).map(|i| pod(format!("p{i}"), 1 << (i % 3)).cpu(1)));
    plane.start_scheduler(with_extender);
    plane.wait("all pods are bound", |plane| {
        plane.audit.record().bound().count() == BACKLOG
    });
    let mut times: Vec<_> = plane.audit.record().bound().map(|pod| pod.at).collect();
    times.sort();
    plane.stop_scheduler();
    plane.api.delete([PODS]);
    plane.wait("all pods are gone", |plane| {
        plane.audit.record().pods.is_empty()
    });
    (BACKLOG - 1) as f64 / (times[BACKLOG - 1] - times[0]).as_secs_f64()
}

fn rate_with_extender(plane: &mut Plane, host: &str, released: Option<String>) -> f64 {
    plane.released = released;
    plane.extender = Some(plane.spawn_extender(true, host, &[]));
    plane.wait("the extender is ready", |plane| plane.extender().is_ready());
    let rate = rate(plane, true);
    let binds = plane.extender().metric(r#"actions_total{action="bind"}"#);
    assert_eq!(binds, BACKLOG as f64);
    plane.stop_extender();
    rate
}

fn median(mut rates: Vec<f64>) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}

pub(crate) fn run() -> Vec<String> {
    let mut plane = Plane::start();
    plane.add_nodes(&modules(NODES));
    plane.start_scheduler(true);
    let host = plane.scheduler_host();
    plane.stop_scheduler();

    let released = std::env::var("ASCEND_SCHED_RELEASED").ok();
    let (mut alone, mut extended, mut before) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3 {
        alone.push(rate(&mut plane, false));
        extended.push(rate_with_extender(&mut plane, &host, None));
        if released.is_some() {
            before.push(rate_with_extender(&mut plane, &host, released.clone()));
        }
    }
    println!("pods a second: alone {alone:.0?}, extended {extended:.0?}, released {before:.0?}");
    let extended = median(extended);
    let figure = |(peer, rates): (&str, Vec<f64>)| {
        let theirs = median(rates);
        format!(
            "single pods bound on {NODES} nodes, extender over {peer} (median of 3) | \
             {:.2}x ({extended:.0} against {theirs:.0} pods/s) | at least 1x",
            extended / theirs
        )
    };
    let peers = [
        ("kube-scheduler alone", alone),
        ("the last release", before),
    ];
    peers
        .into_iter()
        .filter(|(_, rates)| !rates.is_empty())
        .map(figure)
        .collect()
}
