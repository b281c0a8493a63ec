//! The placement core, through its public interface.

mod cluster_file;
mod huawei_cases;
mod levels;
mod model;
mod placing;
mod properties;
mod rank_table;
mod repairing;
mod replaying;
mod topologies;

use ascend_sched::{ChipSet, Cluster, Error, Job, Placement, Result, Topology};
use serde_json::{Value, json};

fn topology(name: &str) -> Topology {
    Topology::builtin(name).unwrap()
}

fn chips(ids: impl IntoIterator<Item = u32>) -> ChipSet {
    ChipSet::from_ids(ids).unwrap()
}

/// Nodes `n0`, `n1` and so on, each with these fields of a cluster file.
fn cluster(topology: &str, nodes: impl IntoIterator<Item = Value>) -> Cluster {
    let nodes = nodes.into_iter().enumerate().map(|(index, mut node)| {
        node["name"] = json!(format!("n{index}"));
        node.as_object_mut()
            .unwrap()
            .entry("topology")
            .or_insert(json!(topology));
        node
    });
    serde_json::from_value(json!({"nodes": nodes.collect::<Vec<_>>()})).unwrap()
}

/// Idle `superpod` nodes, so many in each super-pod.
fn super_pods(sizes: &[usize]) -> Cluster {
    let nodes = sizes
        .iter()
        .enumerate()
        .flat_map(|(id, &size)| vec![json!({"super_pod": id}); size]);
    cluster("superpod", nodes)
}

fn job(name: &str, pods: &[u32]) -> Job {
    pods.iter()
        .fold(Job::builder(&topology(name)), |job, &chips| job.pod(chips))
        .build()
        .unwrap()
}

fn block_job(pods: usize, block_pods: u32) -> Job {
    Job::builder(&topology("superpod"))
        .pods(pods, 16)
        .sp_block(16 * block_pods)
        .build()
        .unwrap()
}

/// Each pod as `node:chips`.
fn spots(placement: &Placement) -> Vec<String> {
    placement
        .pods()
        .iter()
        .map(|pod| format!("{}:{}", pod.node(), pod.chips()))
        .collect()
}

fn super_pod_ids(cluster: &Cluster, placement: &Placement) -> Vec<u32> {
    placement
        .pods()
        .iter()
        .map(|pod| cluster.node(pod.node()).unwrap().super_pod().unwrap())
        .collect()
}

fn no_fit(result: Result<Placement>) -> ascend_sched::schedule::NoFit {
    match result {
        Err(Error::NoFit(no_fit)) => *no_fit,
        other => panic!("expected no fit, got {other:?}"),
    }
}
