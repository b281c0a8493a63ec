//! `/bind`: whether a pod may be bound, and what is written on it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::context::Context;
use super::gang::{Gangs, Trigger};
use super::lone::{Jobs, Scorer};
use crate::kube::protocol::BindRequest;
use crate::kube::state::ledger::{Entry, Ledger, Stage};
use crate::kube::state::names::{PodName, Uid};
use crate::kube::state::pods::PLAN;
use crate::kube::{naming, plugin};

/// A bind that is ready to be sent. Report its outcome to [`end`].
#[derive(Debug)]
pub(crate) struct PreparedBind {
    pub(crate) pod: PodName,
    pub(crate) version: String,
    /// Set if the pod is known only from a request: the `schedulerName` that the real pod must have.
    pub(crate) unconfirmed: Option<String>,
    pub(crate) annotations: Annotations,
}

type Annotations = BTreeMap<Cow<'static, str>, String>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome {
    Bound,
    /// The pod is not bound, and no request that was sent can still bind it.
    NotBound,
}

/// Checks that the pod may be bound to the node, and prepares the bind. The caller must finish each
/// bind on a node before it begins the next.
pub(crate) fn begin(
    context: &mut Context,
    gangs: &mut Gangs,
    request: &BindRequest,
) -> Result<PreparedBind, String> {
    let cleared = context.ledger.get(&request.pod_uid).and_then(|entry| {
        let (pod, progress) = (&entry.pod.name, entry.progress?);
        let matches = entry.pod.ours
            && *pod.name == request.pod_name
            && *pod.namespace == request.pod_namespace
            && progress.cleared.iter().any(|node| **node == request.node);
        matches.then(|| (pod.clone(), progress.version.clone()))
    });
    let (pod, version) = cleared.ok_or("ascend-sched has not cleared this pod for this node")?;
    let mut annotations = BTreeMap::new();
    if context.ledger.entry(&pod.uid).pod.wanted > 0 {
        secure_chips(context, gangs, &pod.uid, &request.node)?;
        annotations = annotate(&mut context.ledger, &pod.uid).ok_or("the node is gone")?;
    }
    context.ledger.set_stage(&pod.uid, Stage::Binding);
    if let Some(progress) = context.ledger.progress(&pod.uid) {
        progress.cleared = Vec::new();
    }
    let unconfirmed = context.ledger.entry(&pod.uid).record.unconfirmed_until;
    Ok(PreparedBind {
        unconfirmed: unconfirmed.map(|_| context.settings.scheduler_name.clone()),
        pod,
        version,
        annotations,
    })
}

pub(crate) fn end(ledger: &mut Ledger, uid: &Uid, outcome: Outcome) {
    if ledger.get(uid).and_then(Entry::stage) != Some(Stage::Binding) {
        return;
    }
    match outcome {
        Outcome::Bound => ledger.set_stage(uid, Stage::Bound),
        Outcome::NotBound => {
            ledger.set_stage(uid, Stage::Ready);
            // A gang member keeps its reservation for kube-scheduler's next attempt.
            match ledger.entry(uid).pod.gang {
                Some(_) => ledger.settle(uid),
                None => ledger.release(uid),
            }
            ledger.wake(uid);
        }
    }
}

/// Makes sure that the pod has a reservation on the node, and may use it now.
fn secure_chips(
    context: &mut Context,
    gangs: &mut Gangs,
    uid: &Uid,
    node: &str,
) -> Result<(), String> {
    let slot = context
        .ledger
        .nodes()
        .find(node)
        .ok_or("the node is gone")?;
    let entry = context.ledger.entry(uid);
    if let Some(key) = entry.pod.gang_key().cloned() {
        gangs.advance(context, &key, Trigger::Request);
        gangs.may_go(&key)?;
    } else if entry.reservation().is_none() {
        let jobs = Jobs::new(context, entry.pod);
        let chips = Scorer::new(context, entry.pod, &jobs).pick(slot);
        let chips = chips.map_err(|why| format!("the pod no longer fits node {node}: {why}"))?;
        let reservation = context.ledger.reservation(slot, chips);
        context.ledger.reserve(uid, reservation);
    }
    match context.ledger.entry(uid).reservation() {
        Some(held) if held.slot == slot && held.stage == Stage::Ready => Ok(()),
        _ => Err(format!(
            "the pod's chips on node {node} are no longer to be had"
        )),
    }
}

fn annotate(ledger: &mut Ledger, uid: &str) -> Option<Annotations> {
    let slot = ledger.entry(uid).reservation()?.slot;
    let stamp = ledger.next_stamp(slot);
    let (entry, host) = (ledger.entry(uid), &ledger.nodes()[slot]);
    let (pod, chips, rank_and_plan) = (entry.pod, entry.chips, &entry.reservation()?.rank_and_plan);
    let (machine, report) = (host.machine.as_ref()?, host.report()?);
    let distributed = rank_and_plan
        .as_ref()
        .is_some_and(|(_, plan)| plan.distributed);
    let mut annotations = vec![
        (plugin::PREDICATE_TIME, stamp.to_string()),
        (plugin::DISTRIBUTED, distributed.to_string()),
    ];
    if let Some((rank, plan)) = rank_and_plan {
        annotations.push((plugin::RANK, rank.to_string()));
        annotations.push((PLAN, serde_json::to_string(plan).ok()?));
    }
    // The device plugin does not match a request for all of a node's chips to its pod. So it may never
    // write `AscendReal` and the configuration annotation, and we write them.
    let whole = chips.len() == machine.allocatable.count(&pod.resource);
    // A pod that was copied from a running pod still has the original's annotations, so overwrite them.
    let copied = pod.real.is_some();
    if !pod.wants_cores() && (whole || copied) {
        let (name, devices) = (&pod.name.name, machine.devices.as_ref().ok()?);
        annotations.extend(plugin::configuration(
            name,
            &machine.address,
            report,
            devices,
            chips,
        ));
        annotations.push((plugin::REAL, naming::list(&report.prefix, chips)));
    }
    let given = if pod.wants_cores() {
        entry.grant().to_cores()
    } else {
        let ids = Some(machine.to_logic(chips)).filter(|ids| ids.len() == chips.len())?;
        naming::list(&report.prefix, ids)
    };
    let annotations = annotations
        .into_iter()
        .map(|(key, value)| (key.into(), value));
    Some(annotations.chain([(pod.resource.clone(), given)]).collect())
}
