//! The extender's peak memory on a large, busy cluster.

use crate::rig::objects::{Pod, gang, modules, pod, running};
use crate::rig::plane::Plane;

const NODES: usize = 5000;

/// With as many labels as a controller and a chart usually add.
fn dressed(pod: Pod) -> Pod {
    let labels = [
        "name",
        "instance",
        "component",
        "part-of",
        "managed-by",
        "version",
    ];
    let label =
        |pod: Pod, key| pod.labelled(&format!("app.kubernetes.io/{key}"), "some-usual-value");
    labels.into_iter().fold(pod.cpu(2), label)
}

pub(crate) fn run() -> Vec<String> {
    let mut plane = Plane::start();
    let nodes = modules(NODES);
    plane.add_nodes(&nodes);
    let tenants = nodes.iter().flat_map(|node| {
        let tenant =
            |role, chips| dressed(running(&format!("{role}-{}", node.name), &node.name, chips));
        [
            tenant("daemon", 0..0),
            tenant("small", 0..1),
            tenant("large", 4..8),
        ]
    });
    plane.api.create(tenants);
    plane.start_scheduler(true);
    plane.serve(&[]);

    let mut pods = gang("g", 128, 2);
    pods.extend((0..128).map(|i| pod(format!("p{i}"), 1)));
    plane.api.create(pods.iter().cloned().map(dressed));
    pods.iter().for_each(|pod| drop(plane.bound(pod.name())));

    let status =
        std::fs::read_to_string(format!("/proc/{}/status", plane.extender().process.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let mebibytes = peak.unwrap().trim().parse::<f64>().unwrap() / 1024.0;
    vec![format!(
        "extender's peak memory with {NODES} nodes and {} pods | {mebibytes:.0} MiB | under 200 MiB",
        3 * NODES + pods.len()
    )]
}
