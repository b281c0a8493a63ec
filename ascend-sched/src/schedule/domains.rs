//! The nodes that a job could use, as a tree with one tier for each of its levels.
//!
//! A *domain* is the set of nodes that have the same value of a level's label, and the same values at
//! all outer levels.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::draft::Draft;
use crate::Node;
use crate::job::{DomainId, Level};

/// One level of the job, with the group size that the current attempt uses.
#[derive(Clone, Copy)]
pub(super) struct Tier<'a> {
    /// The level's position in the job's levels.
    pub(super) index: usize,
    pub(super) level: &'a Level,
    /// The number of pods in a group. For a preferred level, this may be less than the job asked for.
    pub(super) pods: usize,
}

pub(super) struct Domain<'a> {
    /// The position of the parent domain in the next outer tier (0 if there is none), and this domain's
    /// id.
    key: (usize, DomainId<'a>),
    /// The positions of the domain's nodes, the best first.
    pub(super) nodes: Vec<usize>,
    /// An upper bound on the pods that fit in the domain. It is exact if the pods have one size and no
    /// constraints.
    pub(super) slots: usize,
}

/// The domains of each tier, from the outermost tier. Each list is sorted by key, so domains with the
/// same parent are adjacent.
pub(super) struct Domains<'a>(pub(super) Vec<Vec<Domain<'a>>>);

impl<'a> Domains<'a> {
    pub(super) fn new(draft: &Draft<'a>, tiers: &[Tier<'a>], open: &[usize]) -> Self {
        let (nodes, slots) = usable_nodes(draft, open);
        let mut all = Vec::<Vec<Domain<'a>>>::new();
        for tier in tiers {
            let parents = match all.last() {
                Some(outer) => outer.iter().map(|domain| &domain.nodes).collect(),
                None => vec![&nodes],
            };
            let mut by_key = BTreeMap::<_, Vec<_>>::new();
            for (parent, members) in parents.into_iter().enumerate() {
                for &node in members {
                    if let Some(domain_id) = tier.level.domain_id(&draft.nodes[node]) {
                        by_key.entry((parent, domain_id)).or_default().push(node);
                    }
                }
            }
            let domain = |(key, nodes): (_, Vec<usize>)| Domain {
                key,
                slots: nodes.iter().map(|&node| usize::from(slots[node])).sum(),
                nodes,
            };
            all.push(by_key.into_iter().map(domain).collect());
        }
        Self(all)
    }

    /// The domains of `tier` that lie in domain `parent` of the next outer tier. For the outermost
    /// tier, `parent` is 0.
    pub(super) fn within(&self, tier: usize, parent: usize) -> Range<usize> {
        let before = |parent| self.0[tier].partition_point(|domain| domain.key.0 < parent);
        before(parent)..before(parent + 1)
    }

    /// The domain at the end of a [`path`], unless none of its nodes has room.
    pub(super) fn find(&self, path: &[DomainId<'a>]) -> Option<usize> {
        let mut steps = self.0.iter().zip(path);
        steps.try_fold(0, |parent, (domains, &domain_id)| {
            domains
                .binary_search_by_key(&(parent, domain_id), |domain| domain.key)
                .ok()
        })
    }
}

/// The node's domain id at each of `tiers`. `None` if the node lacks one of their labels.
pub(super) fn path<'a>(tiers: &[Tier<'_>], node: &'a Node) -> Option<Vec<DomainId<'a>>> {
    tiers
        .iter()
        .map(|tier| tier.level.domain_id(node))
        .collect()
}

/// Returns the nodes that some rank in `open` could use, the best first. Also returns, for every node,
/// the most pods that fit on it.
fn usable_nodes(draft: &Draft<'_>, open: &[usize]) -> (Vec<usize>, Vec<u8>) {
    let sizes = draft.job.pods();
    let smallest = open.iter().copied().min_by_key(|&rank| sizes[rank]);
    let fit = draft.fit(smallest.unwrap_or(0));
    let request = fit.request();
    let alike = open.iter().all(|&rank| sizes[rank] == request.size);
    let mut slots = vec![0; draft.nodes.len()];
    let mut scored = Vec::new();
    for (position, node) in draft.nodes.iter().enumerate() {
        let free = draft.free[position];
        let (usable, score) = (fit.usable(node, free), fit.score_with(node, free));
        slots[position] = match score {
            _ if !alike => usable.len() / request.size,
            None => 0,
            Some(_) if sizes.len() == 1 || usable.len() == request.size => 1,
            Some(_) => request.capacity(usable),
        } as u8;
        if slots[position] > 0 && open.iter().any(|&rank| draft.allows(rank, position)) {
            scored.push((Reverse(score), position));
        }
    }
    scored.sort_by_key(|&(score, _)| score);
    if sizes.len() == 1 {
        // A one-pod job may take only part of a node, so the best node matters more than the best
        // domain.
        let pinned = draft.pinned_super_pods.get(&0).copied();
        scored.retain(|&(_, node)| pinned.is_none() || draft.nodes[node].super_pod() == pinned);
        let best = scored.first().map(|&(score, _)| score);
        scored.retain(|&(score, _)| Some(score) == best);
    }
    (scored.into_iter().map(|(_, node)| node).collect(), slots)
}
