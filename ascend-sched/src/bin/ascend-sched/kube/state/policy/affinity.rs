//! What required pod affinity means for a gang's plan.
//!
//! kube-scheduler lets the first member go anywhere, and only then restricts the others to that
//! member's rack or zone. So the plan must choose in advance a domain that has room for all members.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::roster::Roster;
use crate::kube::state::ledger::Ledger;
use crate::kube::state::nodes::{Host, Slot, Slots};
use crate::kube::state::pods::Pod;

/// The most distinct pod affinities that are planned for in one gang. Each is checked against every
/// pod.
const MAX_KINDS: usize = 256;

/// Members that must share a domain: their nodes must have the same value for each label in `keys`.
#[derive(Clone)]
pub(super) struct AffinityGroup<'a> {
    pub(super) positions: BTreeSet<usize>,
    pub(super) keys: BTreeSet<&'a str>,
}

fn label<'a>(host: &'a Host, key: &str) -> Option<&'a str> {
    host.machine.as_ref()?.labels.get(key)
}

impl AffinityGroup<'_> {
    /// The host's values of the labels, if it has them all.
    pub(super) fn domain<'h>(&self, host: &'h Host) -> Option<Vec<&'h str>> {
        self.keys.iter().map(|key| label(host, key)).collect()
    }
}

/// Whether kube-scheduler will offer the member no node until some other member is bound.
pub(super) fn waits_for_peer(ledger: &Ledger, roster: &Roster, position: usize) -> bool {
    let entry = ledger.entry(roster.uid(position));
    let mut peers = roster.members.iter().map(|(_, uid)| ledger.entry(uid).pod);
    entry.offered().is_none()
        && !entry.pod.affinity_terms().is_empty()
        && !entry.pod.has_affinity_to(entry.pod)
        && peers.any(|other| entry.pod.has_affinity_to(other))
}

pub(super) fn narrow(allowed: &mut Option<Rc<Slots>>, to: &Slots) {
    if let Some(slots) = allowed {
        Rc::make_mut(slots).intersect_with(to);
    }
}

/// Applies the members' required pod affinity. A member with affinity to a pod that already has a node
/// is restricted to the hosts in that pod's domain. Members with affinity only to each other are
/// returned as groups. `allowed` is indexed by roster position, and is `Some` for the members being
/// placed.
pub(super) fn apply<'a>(
    ledger: &'a Ledger,
    roster: &Roster,
    allowed: &mut [Option<Rc<Slots>>],
) -> Vec<AffinityGroup<'a>> {
    let open = (0..allowed.len()).filter(|&position| allowed[position].is_some());
    let open: Vec<_> = open
        .map(|at| (at, ledger.entry(roster.uid(at)).pod))
        .collect();
    let mut kinds = Vec::<(&Pod, BTreeSet<usize>)>::new();
    for &(position, pod) in open
        .iter()
        .filter(|(_, pod)| !pod.affinity_terms().is_empty())
    {
        match kinds
            .iter()
            .position(|(other, _)| other.affinity_terms() == pod.affinity_terms())
        {
            Some(kind) => drop(kinds[kind].1.insert(position)),
            None if kinds.len() < MAX_KINDS => kinds.push((pod, [position].into())),
            None => {}
        }
    }

    let mut affinity_groups = Vec::<AffinityGroup<'a>>::new();
    for (pod, positions) in kinds {
        let keys = pod.affinity_terms().iter().map(|term| &*term.key).collect();
        let mut group = AffinityGroup { positions, keys };
        let anchors = ledger
            .pods()
            .iter()
            .filter(|other| pod.has_affinity_to(other));
        let anchors: Vec<_> = anchors
            .filter_map(|other| ledger.slot_of(ledger.entry(&other.name.uid)))
            .collect();
        let mut targets = open
            .iter()
            .filter(|(_, other)| pod.has_affinity_to(other))
            .peekable();
        if !anchors.is_empty() {
            if let Some(near) = hosts_near(ledger, &anchors, &group.keys) {
                group
                    .positions
                    .iter()
                    .for_each(|&at| narrow(&mut allowed[at], &near));
            }
        } else if targets.peek().is_some() {
            group
                .positions
                .extend(targets.map(|&(position, _)| position));
            while let Some(at) = affinity_groups
                .iter()
                .position(|other| !other.positions.is_disjoint(&group.positions))
            {
                let AffinityGroup { positions, keys } = affinity_groups.swap_remove(at);
                group.positions.extend(positions);
                group.keys.extend(keys);
            }
            affinity_groups.push(group);
        }
    }
    affinity_groups.sort_by_key(|group| std::cmp::Reverse(group.positions.len()));
    affinity_groups
}

/// The hosts that share the value of each label in `keys` with one of the hosts `anchors`. Returns
/// `None` if an anchor is not managed: its labels are then unknown, and the check is left to
/// kube-scheduler.
fn hosts_near(ledger: &Ledger, anchors: &[Slot], keys: &BTreeSet<&str>) -> Option<Slots> {
    let (nodes, mut pairs) = (ledger.nodes(), BTreeSet::new());
    for &slot in anchors {
        let labels = &nodes[slot].machine.as_ref()?.labels;
        pairs.extend(keys.iter().filter_map(|&key| Some((key, labels.get(key)?))));
    }
    let shares = |host, key| label(host, key).is_some_and(|value| pairs.contains(&(key, value)));
    let near = nodes
        .iter()
        .filter(|&(_, host)| keys.iter().all(|&key| shares(host, key)));
    Some(near.map(|(slot, _)| slot).collect())
}
