//! The replies to `/filter`, `/prioritize` and `/preempt`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Context;
use super::gang::{Gangs, Trigger};
use super::lone::{Jobs, NodeScore, Scorer};
use super::{preempt, slices};
use crate::kube::protocol::{Filtered, Name, Offer, PreemptReply, PreemptRequest, Priority};
use crate::kube::state::ledger::Stage;
use crate::kube::state::names::Uid;
use crate::kube::state::nodes::{Slot, Slots};

/// Why a pod is refused.
enum Refused {
    Everywhere(String),
    /// One reason for each node offered.
    Each(Vec<String>),
}

pub(crate) fn filter(context: &mut Context, gangs: &mut Gangs, offer: Offer<'_>) -> Filtered {
    let names = offer.node_names;
    let uid = context
        .ledger
        .learn_from_request(offer.pod, &context.settings.scheduler_name);
    let verdict = match &uid {
        Some(uid) => filter_nodes(context, gangs, uid, &names),
        None => Err(Refused::Everywhere("the pod needs no node any more".into())),
    };
    if let Some(progress) = uid.and_then(|uid| context.ledger.progress(&uid)) {
        progress.asleep = verdict.is_err();
        progress.cleared = verdict.as_ref().cloned().unwrap_or_default();
    }
    let names = names.into_iter().map(|name| name.0.into_owned());
    let mut filtered = Filtered::default();
    match verdict {
        Ok(passed) => filtered.passed = passed,
        Err(Refused::Each(reasons)) => filtered.failed.extend(names.zip(reasons)),
        Err(Refused::Everywhere(why)) => filtered.failed.extend(names.map(|n| (n, why.clone()))),
    }
    filtered
}

fn filter_nodes(
    context: &mut Context,
    gangs: &mut Gangs,
    uid: &Uid,
    names: &[Name<'_>],
) -> Result<Vec<Arc<str>>, Refused> {
    let (entry, nodes) = (context.ledger.entry(uid), context.ledger.nodes());
    let everywhere = |reason: &str| Err(Refused::Everywhere(reason.into()));
    if !entry.pod.ours {
        let name = &context.settings.scheduler_name;
        return everywhere(&format!("the pod's schedulerName is not {name}"));
    }
    if entry.pod.wanted == 0 {
        // Every offered node has all the resources that the pod asks for, so checking one node is
        // enough.
        let mut hosts = names.iter().filter_map(|name| nodes.find(&name.0));
        let resource = hosts.find_map(|slot| nodes[slot].resource());
        if let Some(resource) = resource.filter(|name| entry.pod.requests.count(name) > 0) {
            return everywhere(&format!(
                "the pod asks for NPUs as {resource}, and ascend-sched serves that name only with --resource"
            ));
        }
        return Ok(names.iter().map(|name| name.0.as_ref().into()).collect());
    }
    if let Some(defect) = entry
        .pod
        .constraints()
        .and_then(|constraints| constraints.defect.as_ref())
    {
        return everywhere(defect);
    }
    slices::check_alone(&context.ledger, entry.pod).map_err(Refused::Everywhere)?;
    if entry.stage() >= Some(Stage::Binding) {
        return everywhere("an earlier bind of this pod is still being confirmed");
    }
    let offered: Vec<_> = names.iter().map(|name| nodes.find(&name.0)).collect();
    let mut feasible = Slots::with_capacity(nodes.len());
    feasible.extend(offered.iter().flatten().copied());
    if let Some(key) = entry.pod.gang_key().cloned() {
        let slot = gangs.filter_member(context, &key, uid, feasible);
        return Ok(vec![
            context.ledger.nodes()[slot.map_err(Refused::Everywhere)?]
                .name
                .clone(),
        ]);
    }

    if let Some(reservation) = entry.reservation() {
        let node = &nodes[reservation.slot].name;
        if reservation.stage == Stage::Awaiting {
            let chips = reservation.chips;
            return everywhere(&format!(
                "waiting for chips {chips} of node {node} to be freed"
            ));
        }
        if feasible.contains(reservation.slot) {
            return Ok(vec![node.clone()]);
        }
        context.ledger.release(uid);
    }
    let chosen = choose(context, uid, &offered);
    if let Some(progress) = context.ledger.progress(uid) {
        progress.feasible = Some(feasible);
    }
    chosen
}

fn choose(
    context: &mut Context,
    uid: &Uid,
    offered: &[Option<Slot>],
) -> Result<Vec<Arc<str>>, Refused> {
    let (pod, nodes) = (context.ledger.entry(uid).pod, context.ledger.nodes());
    let jobs = Jobs::new(context, pod);
    let scorer = Scorer::new(context, pod, &jobs);
    let rate = |&slot: &Slot| Some((scorer.score(slot)?, Reverse(&nodes[slot].name), slot));
    let fitting = offered.iter().flatten().filter_map(rate);
    if pod
        .constraints()
        .is_some_and(|constraints| constraints.soft)
    {
        let fitting: Vec<_> = fitting.collect();
        let sound = fitting.iter().any(|(score, ..)| score.sound);
        let best = fitting.iter().filter(|(score, ..)| score.sound == sound);
        let names: Vec<_> = best.map(|(_, name, _)| name.0.clone()).collect();
        if !names.is_empty() {
            return Ok(names);
        }
    } else if let Some((_, Reverse(name), slot)) = fitting.max()
        && let Ok(chips) = scorer.pick(slot)
    {
        let (name, reservation) = (name.clone(), context.ledger.reservation(slot, chips));
        context.ledger.reserve(uid, reservation);
        return Ok(vec![name]);
    }
    let reason = |slot: &Option<Slot>| match *slot {
        Some(slot) => scorer.pick(slot).err(),
        None => Some(context.ledger.why_unavailable(None)),
    };
    Err(Refused::Each(offered.iter().filter_map(reason).collect()))
}

/// Answers `/prioritize`: spreads the distinct [`NodeScore`]s of the nodes evenly over the scores 1 to
/// 10.
pub(crate) fn prioritize(context: &Context, offer: &Offer<'_>) -> Vec<Priority> {
    let Some(entry) = context.ledger.get(&offer.pod.metadata.uid) else {
        return Vec::new();
    };
    let (jobs, nodes) = (Jobs::new(context, entry.pod), context.ledger.nodes());
    let scorer = Scorer::new(context, entry.pod, &jobs);
    let slots = offer.node_names.iter().filter_map(|n| nodes.find(&n.0));
    let scores: Vec<_> = slots
        .filter_map(|slot| Some((slot, scorer.score(slot)?)))
        .collect();
    let mut ladder: Vec<_> = scores.iter().map(|(_, score)| *score).collect();
    ladder.sort_unstable();
    ladder.dedup();
    let priority = |(slot, score): (Slot, NodeScore)| {
        let better = ladder.len() - ladder.partition_point(|other| *other <= score);
        Priority {
            host: nodes[slot].name.clone(),
            score: 10 - (9 * better).div_ceil(ladder.len().max(2) - 1),
        }
    };
    scores.into_iter().map(priority).collect()
}

/// Answers `/preempt`. For a lone pod, we name the victims and kube-scheduler evicts them. For a gang,
/// we answer with no nodes and evict the victims ourselves. kube-scheduler would preempt for one member
/// at a time, and a member that fits no node cannot be woken to ask for its turn.
pub(crate) fn preempt(
    context: &mut Context,
    gangs: &mut Gangs,
    request: PreemptRequest,
) -> PreemptReply {
    let Some(uid) = context
        .ledger
        .learn_from_request(request.pod, &context.settings.scheduler_name)
    else {
        return PreemptReply::default();
    };
    let pod = context.ledger.entry(&uid).pod;
    if !pod.ours || pod.wants_cores() {
        return PreemptReply::default();
    } else if pod.wanted == 0 {
        let chosen = request.candidates;
        return PreemptReply { chosen };
    }
    let candidates = request.candidates.iter();
    let candidates: BTreeMap<_, _> = candidates
        .filter_map(|(node, victims)| Some((context.ledger.nodes().find(node)?, victims)))
        .collect();
    if let Some(key) = pod.gang_key().cloned() {
        let slots: Slots = candidates.into_keys().collect();
        if let Some(progress) = context.ledger.progress(&uid)
            && progress.preemptible.replace(slots) != progress.preemptible
        {
            context.ledger.touch_gang_of(&uid);
            gangs.advance(context, &key, Trigger::Request);
        }
        return PreemptReply::default();
    }
    preempt::for_lone_pod(context, &uid, &candidates).unwrap_or_default()
}
