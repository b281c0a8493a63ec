//! Which rank each member of a gang has.

use std::collections::{BTreeMap, BTreeSet};

use ascend_sched::job::MAX_PODS;

use crate::kube::plugin::RANK;
use crate::kube::state::ledger::Entry;
use crate::kube::state::names::Uid;
use crate::kube::state::pods::{Phase, number};

/// The rank that a member was created with, or that we gave it.
pub(super) fn fixed_rank(entry: Entry<'_>) -> Result<Option<usize>, String> {
    if let Some((rank, _)) = entry.reservation().and_then(|r| r.rank_and_plan.as_ref()) {
        return Ok(Some(*rank));
    }
    let text = entry.membership().rank.as_ref();
    let rank = text
        .map(|text| number(RANK, text, 0..=MAX_PODS))
        .transpose();
    rank.map_err(|problem| format!("in pod {}, {problem}", entry.pod.name.name))
}

/// The member's index in its controller, unless the controller is only one part of a larger workload.
pub(super) fn index(entry: Entry<'_>) -> Option<usize> {
    let member = entry.membership();
    member.index.filter(|_| member.workload.is_none())
}

/// Whether the two pods belong to different revisions of one Deployment, so that one will replace the
/// other.
fn are_different_revisions<'a>(one: Entry<'a>, other: Entry<'a>) -> bool {
    let revision = |entry: Entry<'a>| {
        let (kind, name) = entry.membership().controller.as_ref()?;
        name.rsplit_once('-').filter(|_| kind == "ReplicaSet")
    };
    revision(one)
        .zip(revision(other))
        .is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
}

/// Splits a name such as `worker-10` into its stem and number, so that it sorts after `worker-9`.
fn numbered(name: &str) -> Option<(&str, usize)> {
    let (stem, number) = name.rsplit_once('-')?;
    Some((stem, number.parse().ok()?))
}

/// Assigns ranks, and returns the members in order of rank. A member with no rank of its own takes its
/// index, or else the lowest free rank. The surviving members keep their ranks, so a replacement gets
/// the rank of the pod that it replaces.
///
/// A rolling update creates a pod before it deletes one. The new pod then shares a rank with an old
/// pod, instead of taking a rank beyond `size`. Such new pods come last in the result.
pub(super) fn assign<'a>(
    members: impl Iterator<Item = Entry<'a>>,
    size: usize,
) -> Result<Vec<(usize, Uid)>, String> {
    let (mut ranks, mut unranked) = (BTreeMap::<usize, Vec<Entry<'a>>>::new(), Vec::new());
    let mut controllers = BTreeSet::new();
    for entry in members {
        controllers.insert(&entry.membership().controller);
        let Some(rank) = fixed_rank(entry)? else {
            unranked.push(entry);
            continue;
        };
        let holders = ranks.entry(rank).or_default();
        match holders
            .iter()
            .find(|&&other| !are_different_revisions(entry, other))
        {
            None => holders.push(entry),
            Some(_) if entry.pod.phase == Phase::Succeeded => {}
            Some(other) => {
                let mut names = [&other.pod.name.name, &entry.pod.name.name];
                names.sort();
                let [one, other] = names;
                return Err(format!("pods {one} and {other} both have rank {rank}"));
            }
        }
    }
    unranked.sort_by_cached_key(|entry| {
        let (member, name) = (entry.membership(), &*entry.pod.name.name);
        let order = member.workload.as_ref().map(|workload| workload.order);
        (
            order,
            &member.controller,
            member.index,
            numbered(name),
            entry.pod.created,
            name,
        )
    });
    // Use the indexes only if there is one controller, since each controller counts from zero.
    if controllers.len() == 1 {
        unranked.retain(|&entry| match index(entry) {
            Some(index) if !ranks.contains_key(&index) => {
                ranks.insert(index, vec![entry]).is_some()
            }
            _ => true,
        });
    }
    let mut vacant = 0;
    for entry in unranked {
        while ranks.contains_key(&vacant) {
            vacant += 1;
        }
        let outdated = |(_, holders): &(_, &Vec<Entry<'a>>)| {
            holders
                .iter()
                .all(|&other| are_different_revisions(entry, other))
        };
        let shared = (vacant >= size && controllers.len() > 1).then(|| ranks.iter().find(outdated));
        let rank = shared.flatten().map_or(vacant, |(&rank, _)| rank);
        ranks.entry(rank).or_default().push(entry);
    }
    let mut members = Vec::new();
    for (rank, mut holders) in ranks {
        holders.sort_by_key(|entry| entry.pod.created);
        members.extend(
            (0..)
                .zip(holders)
                .map(|(turn, e): (usize, _)| (turn, rank, e.uid().clone())),
        );
    }
    members.sort_by_key(|&(turn, ..)| turn);
    Ok(members
        .into_iter()
        .map(|(_, rank, uid)| (rank, uid))
        .collect())
}
