//! The cluster and the jobs of the churn benchmark.

use fastrand::Rng;

use crate::rig::objects::{Node, Pod, gang, node, pod, super_pods};

pub(crate) const A3: &str = "module-a3-16-super-pod";

/// 500 nodes of four topologies, with some chips broken or cut off.
pub(crate) fn cluster(rng: &mut Rng) -> Vec<Node> {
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

/// Every job asks to be evicted from a fault. Some gangs ask that only the hit pod be.
pub(crate) fn job(rng: &mut Rng, name: &str, most: usize) -> Vec<Pod> {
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
    let mode = if rng.bool() { "grace" } else { "force" };
    let alone = if kind != A3 && rng.bool() {
        "on"
    } else {
        "off"
    };
    let dress = |pod: Pod| {
        let pod = pod
            .selecting("accelerator-type", kind)
            .recovering(mode)
            .labelled("pod-rescheduling", alone)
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
