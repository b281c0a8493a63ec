//! Splits a job's ranks into the groups of its levels, and chooses a domain for each by counting
//! capacity.
//!
//! Each group consists of whole groups of the next inner level, and each domain of whole domains of
//! that level. So if the pods are alike, counting from the innermost level outwards shows exactly
//! whether the job fits.

use std::collections::BTreeMap;

use super::domains::{Domains, Tier, path};
use super::draft::Draft;
use super::spread::spread;
use crate::job::Level;

/// Consecutive ranks that must share a domain, of which some have no chips yet.
pub(super) struct Group<'r> {
    pub(super) tier: usize,
    /// The position of the enclosing group, at the next outer tier.
    pub(super) parent: Option<usize>,
    /// The ranks without chips.
    pub(super) open: &'r [usize],
    /// The domain to try first. `None` if counting finds no room.
    pub(super) domain: Option<usize>,
    /// Pods that already have chips, or a pinned super-pod, allow the group no other domain.
    pub(super) is_pinned: bool,
}

/// Chooses a domain for each group. Returns the groups, each followed by its subgroups, and the
/// innermost tier that has no room, if there is such a tier.
pub(super) fn plan<'a, 'r>(
    draft: &Draft<'a>,
    tiers: &[Tier<'a>],
    domains: &Domains<'a>,
    open: &'r [usize],
) -> (Vec<Group<'r>>, Option<usize>) {
    let mut groups = Vec::new();
    split(tiers, 0, None, open, &mut groups);
    pin(draft, tiers, domains, &mut groups);

    // The number of parts in a group of this tier. A part is a group of the next inner tier, or else a
    // pod.
    let parts = |tier: usize| tiers[tier].pods / tiers.get(tier + 1).map_or(1, |inner| inner.pods);
    let mut loose_parts = vec![0; groups.len()];
    for (at, group) in groups.iter().enumerate() {
        if group.tier + 1 == tiers.len() {
            loose_parts[at] = group.open.len();
        }
        if let Some(parent) = group.parent.filter(|_| !group.is_pinned) {
            loose_parts[parent] += 1;
        }
    }

    // By tier and domain: how many more parts fit after the pinned groups have taken their room.
    let mut left = vec![Vec::new(); tiers.len()];
    let mut full_level = None;
    for tier in (0..tiers.len()).rev() {
        let room = |domain: usize| match left.get(tier + 1) {
            None => domains.0[tier][domain].slots,
            Some(inner) => {
                let inner: &Vec<usize> = inner;
                inner[domains.within(tier + 1, domain)]
                    .iter()
                    .map(|left| left / parts(tier + 1))
                    .sum()
            }
        };
        let mut here: Vec<_> = (0..domains.0[tier].len()).map(room).collect();
        let mut loose = 0;
        for (group, &need) in groups
            .iter_mut()
            .zip(&loose_parts)
            .filter(|(g, _)| g.tier == tier)
        {
            group.domain.take_if(|domain| here[*domain] < need);
            match group.domain {
                Some(domain) => here[domain] -= need,
                None if group.is_pinned => full_level = full_level.or(Some(tier)),
                None => loose += 1,
            }
        }
        if here.iter().map(|left| left / parts(tier)).sum::<usize>() < loose {
            full_level = full_level.or(Some(tier));
        }
        left[tier] = here;
    }

    for (tier, left) in left.iter_mut().enumerate() {
        let mut by_parent = BTreeMap::<_, Vec<_>>::new();
        for (at, group) in groups
            .iter()
            .enumerate()
            .filter(|(_, g)| g.tier == tier && !g.is_pinned)
        {
            if let Some(parent) = group.parent.map_or(Some(0), |parent| groups[parent].domain) {
                by_parent.entry(parent).or_default().push(at);
            }
        }
        let reserve = match block_tier(draft, tiers) {
            Some(blocks) if blocks == tier => {
                let nodes_in_part = tiers[tier].pods / parts(tier);
                draft.scheduler.reserve_nodes.div_ceil(nodes_in_part)
            }
            _ => 0,
        };
        for (parent, members) in by_parent {
            let choices = domains.within(tier, parent);
            let mut chosen = spread(
                &mut left[choices.clone()],
                parts(tier),
                members.len(),
                reserve,
            );
            // Sorting makes neighbouring groups share a domain where they can.
            chosen.sort_unstable();
            for (at, offset) in members.into_iter().zip(chosen) {
                groups[at].domain = Some(choices.start + offset);
            }
        }
    }
    (groups, full_level)
}

/// The tier that the job's `sp-block` made.
fn block_tier(draft: &Draft<'_>, tiers: &[Tier<'_>]) -> Option<usize> {
    let pods = draft.job.block_pods()?;
    tiers.iter().position(|tier| {
        tier.level.is_required() && (tier.level.label(), tier.pods) == (Level::SUPER_POD, pods)
    })
}

fn split<'r>(
    tiers: &[Tier<'_>],
    tier: usize,
    parent: Option<usize>,
    open: &'r [usize],
    groups: &mut Vec<Group<'r>>,
) {
    let Some(Tier { pods, .. }) = tiers.get(tier) else {
        return;
    };
    for open in open.chunk_by(|a, b| a / pods == b / pods) {
        groups.push(Group {
            tier,
            parent,
            open,
            domain: None,
            is_pinned: false,
        });
        split(tiers, tier + 1, Some(groups.len() - 1), open, groups);
    }
}

/// Pins each group to the domain of its pods that already have chips, and of the super-pods that its
/// blocks must be in. If those domains differ, the group gets no domain.
fn pin<'a>(draft: &Draft<'a>, tiers: &[Tier<'a>], domains: &Domains<'a>, groups: &mut [Group<'_>]) {
    // One sample node represents each super-pod.
    let nodes = draft
        .nodes
        .iter()
        .rev()
        .take_while(|_| !draft.pinned_super_pods.is_empty());
    let samples: BTreeMap<_, _> = nodes
        .filter_map(|node| Some((node.super_pod()?, node)))
        .collect();
    let blocks = block_tier(draft, tiers);
    for group in groups {
        let (pods, outer) = (tiers[group.tier].pods, &tiers[..=group.tier]);
        let start = group.open[0] - group.open[0] % pods;
        let held = draft.assignments[start..start + pods].iter().flatten();
        let mut anchors: Vec<_> = held.map(|&(node, _)| Some(&draft.nodes[node])).collect();
        if let Some(blocks) = blocks.filter(|&blocks| group.tier <= blocks) {
            let size = tiers[blocks].pods;
            let pinned_super_pods = draft
                .pinned_super_pods
                .range(start / size..(start + pods) / size);
            anchors.extend(pinned_super_pods.map(|(_, id)| samples.get(id).copied()));
        }
        // A node without the labels pins nothing. A required super-pod that has no node leaves the
        // group with no domain.
        let mut homes = anchors.into_iter().filter_map(|node| match node {
            Some(node) => Some(domains.find(&path(outer, node)?)),
            None => Some(None),
        });
        if let Some(first) = homes.next() {
            group.is_pinned = true;
            group.domain = first.filter(|_| homes.all(|other| other == first));
        }
    }
}
