//! What goes wrong during the churn benchmark: chips fail, nodes are drained, and tenants lie.

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;

use crate::jobs::Job;
use crate::rig::api::PODS;
use crate::rig::objects::{Node, Pod, running};
use crate::rig::plane::Plane;
use crate::rig::workloads::hostile_annotation;
use crate::workload::A3;

const LIARS: usize = 20;
/// Longer than the gang timeout.
const SLOW_REPLACEMENT: Duration = Duration::from_secs(35);

/// The node and one chip of the pod.
fn place(plane: &Plane, pod: &Pod) -> Option<(String, u32)> {
    let record = plane.audit.record();
    let bound = record.pods.get(pod.name())?.as_ref()?;
    Some((bound.node.clone(), bound.chips[0]))
}

/// Breaks a chip under one of the running jobs.
pub(crate) fn fail_a_chip(
    plane: &Plane,
    nodes: &mut [Node],
    job: &mut Job,
    rng: &mut Rng,
) -> Option<()> {
    let pod = rng.choice(&job.pods)?;
    let (name, chip) = place(plane, pod)?;
    let node = nodes.iter_mut().find(|node| node.name == name)?;
    node.unhealthy.push(chip);
    job.fault = Some(Instant::now());
    plane.report(node);
    let alone = pod.0["metadata"]["labels"]["pod-rescheduling"] == "on";
    let doomed = job
        .pods
        .iter()
        .filter(|other| !alone || other.name() == pod.name());
    job.doomed.extend(doomed.map(|pod| pod.name().to_owned()));
    Some(())
}

/// Drains a node of some gang. Every pod there comes back slowly. A3 nodes are spared, since a block
/// whose super-pod is full is rightly given up.
pub(crate) fn drain_a_node(plane: &Plane, running: &mut [Job], rng: &mut Rng) -> Option<()> {
    let suitable = |job: &&Job| {
        job.pods.len() > 1 && job.pods[0].0["spec"]["nodeSelector"]["accelerator-type"] != A3
    };
    let gang = rng.choice(Vec::from_iter(running.iter().filter(suitable)))?;
    let (node, _) = place(plane, &gang.pods[0])?;
    plane.api.patch(
        &format!("/api/v1/nodes/{node}"),
        json!({"spec": {"unschedulable": true}}),
    );
    for job in running {
        let there = |pod: &&Pod| place(plane, pod).is_some_and(|(name, _)| name == node);
        let names: Vec<_> = job.pods.iter().filter(there).map(Pod::name).collect();
        plane.api.delete_pods(&names);
        let due = Instant::now() + SLOW_REPLACEMENT;
        job.drained
            .extend(names.into_iter().map(|name| (name.to_owned(), due)));
    }
    Some(())
}

/// The running pods of a hostile tenant.
pub(crate) fn liars() -> impl Iterator<Item = Pod> {
    (0..LIARS).map(|i| running(&format!("liar-{i}"), &format!("module-{i}"), 0..1))
}

/// Edits a hostile pod as an administrator, so that the admission policy does not protect us.
pub(crate) fn lie(plane: &Plane, rng: &mut Rng) {
    let (key, value) = hostile_annotation(rng);
    let url = format!("{PODS}/liar-{}", rng.usize(..LIARS));
    plane
        .api
        .patch(&url, json!({"metadata": {"annotations": {key: value}}}));
}
