//! Jobs with levels: each group of consecutive ranks goes into one domain, such as a rack.
//!
//! [`groups`] chooses the domains by counting capacity. That choice can fail only with pods of
//! different sizes or with the caller's constraints, and then other domains are tried.

use std::cmp::Reverse;
use std::ops::Range;

use super::domains::{Domains, Tier};
use super::draft::{Draft, Stuck};
use super::groups::{self, Group};
use super::{gang, search};

/// Places every open rank within the required levels. Then applies each preferred level, from the
/// innermost, with the largest groups that fit: the size that the job asks for, or a divisor of it.
pub(super) fn fill(draft: &mut Draft<'_>) -> Result<(), Stuck> {
    let open: Vec<_> = draft.open_ranks().collect();
    let tiers = draft.job.levels().iter().enumerate();
    let tiers = tiers.map(|(index, level)| Tier {
        index,
        level,
        pods: level.size(),
    });
    let (mut honoured, wished): (Vec<_>, Vec<_>) = tiers.partition(|tier| tier.level.is_required());
    attempt(draft, &honoured, &open)?;
    for wish in wished.into_iter().rev() {
        let at = honoured.partition_point(|tier| tier.index < wish.index);
        let inner = honoured.get(at).map_or(1, |tier| tier.pods);
        let nests = |pods: &usize| wish.pods.is_multiple_of(*pods) && pods.is_multiple_of(inner);
        for pods in (2..=wish.pods).rev().filter(nests) {
            let before = draft.take_all(open.iter().copied());
            honoured.insert(at, Tier { pods, ..wish });
            if attempt(draft, &honoured, &open).is_ok() {
                break;
            }
            honoured.remove(at);
            draft.take_all(open.iter().copied());
            draft.put_all(before);
        }
    }
    Ok(())
}

fn attempt<'a>(draft: &mut Draft<'a>, tiers: &[Tier<'a>], open: &[usize]) -> Result<(), Stuck> {
    if tiers.is_empty() || open.is_empty() {
        return gang::fill(draft);
    }
    let domains = Domains::new(draft, tiers, open);
    let (groups, full_level) = groups::plan(draft, tiers, &domains, open);
    let mut placer = GroupPlacer {
        uses: vec![DomainUsage::default(); domains.0[tiers.len() - 1].len()],
        domains: &domains,
        groups: &groups,
        is_thorough: false,
    };
    let Some(homeless) = groups.iter().find(|group| group.domain.is_none()) else {
        return placer.fill(draft);
    };
    // Place what does fit, so that the refusal can say how far the job got.
    for group in &groups {
        if let Some(domain) = group.domain {
            placer.enter(draft, group, domain);
        }
    }
    draft.full_level = full_level.map(|tier| tiers[tier].index);
    let rank = draft.open_ranks().next().unwrap_or(homeless.open[0]);
    Err(Stuck {
        rank,
        gave_up: false,
    })
}

/// How much of one domain of the innermost tier is used.
#[derive(Clone, Copy, Default)]
struct DomainUsage {
    pods: usize,
    /// The index of the node that took the last pod. Nodes fill in order, so the search for room starts
    /// here.
    cursor: usize,
}

struct GroupPlacer<'f, 'a> {
    domains: &'f Domains<'a>,
    groups: &'f [Group<'f>],
    uses: Vec<DomainUsage>,
    /// Whether to backtrack and try every arrangement, until the draft's budget is spent.
    is_thorough: bool,
}

impl GroupPlacer<'_, '_> {
    /// Places each group in a domain: the one that counting chose if the group fits there, or else any
    /// other.
    fn fill(&mut self, draft: &mut Draft<'_>) -> Result<(), Stuck> {
        let (groups, all) = (self.groups, 0..self.groups.len());
        let Err(stuck) = self.descend(draft, all.clone()) else {
            return Ok(());
        };
        self.is_thorough = true;
        let before = self.clear(draft);
        // If the outermost group around the failed group fits nowhere even alone, moving the other
        // groups cannot help.
        let is_outermost = |at: &usize| groups[*at].tier == 0;
        let start = (0..=stuck).rfind(is_outermost).unwrap_or(0);
        let end = (stuck + 1..all.end).find(is_outermost).unwrap_or(all.end);
        let fits_alone = self.descend(draft, start..end).is_ok();
        self.clear(draft);
        if fits_alone && self.descend(draft, all).is_ok() {
            return Ok(());
        }
        self.clear(draft);
        draft.put_all(before);
        let ranks = groups[stuck].open;
        let nowhere =
            |&&rank: &&usize| !(0..draft.nodes.len()).any(|node| draft.allows(rank, node));
        Err(Stuck {
            rank: *ranks.iter().find(nowhere).unwrap_or(&ranks[0]),
            gave_up: draft.matching.is_spent() || draft.search.is_spent(),
        })
    }

    /// Takes back the pods of all groups, and returns where they were.
    fn clear(&mut self, draft: &mut Draft<'_>) -> Vec<(usize, (usize, crate::ChipSet))> {
        self.uses.fill(DomainUsage::default());
        let outermost = self.groups.iter().filter(|group| group.tier == 0);
        draft.take_all(outermost.flat_map(|group| group.open.iter().copied()))
    }

    /// Searches depth-first for a domain for each group in `span`. On failure, returns the furthest
    /// group that the search reached.
    fn descend(&mut self, draft: &mut Draft<'_>, span: Range<usize>) -> Result<(), usize> {
        let groups = self.groups;
        // For each placed group: its domain, and how many domains it tried before that one.
        let mut placed = Vec::<(usize, usize)>::new();
        let (mut tried, mut furthest) = (0, span.start);
        while let Some(group) = groups[span.clone()].get(placed.len()) {
            let parent = group
                .parent
                .map_or(0, |parent| placed[parent - span.start].0);
            let choices = self.domains.within(group.tier, parent);
            let first = group.domain.filter(|domain| choices.contains(domain));
            let count = if group.is_pinned {
                usize::from(first.is_some())
            } else {
                choices.len()
            };
            let offset = first.map_or(0, |domain| domain - choices.start);
            let mut untried =
                (tried..count).map(|turn| (choices.start + (offset + turn) % choices.len(), turn));
            if let Some(found) = untried.find(|&(domain, _)| self.enter(draft, group, domain)) {
                placed.push(found);
                tried = 0;
                continue;
            }
            furthest = furthest.max(span.start + placed.len());
            let cost = choices.len() + 16 * group.open.len();
            let previous = placed
                .pop()
                .filter(|_| self.is_thorough && draft.search.spend(cost));
            let (domain, turn) = previous.ok_or(furthest)?;
            self.leave(draft, &groups[span.start + placed.len()], domain);
            tried = turn + 1;
        }
        Ok(())
    }

    fn is_innermost(&self, group: &Group<'_>) -> bool {
        group.tier + 1 == self.domains.0.len()
    }

    /// Tries to place a group in domain `at`. An innermost group gets nodes for all its open ranks or
    /// for none. For an outer group, only the domain's capacity is checked.
    fn enter(&mut self, draft: &mut Draft<'_>, group: &Group<'_>, at: usize) -> bool {
        let domain = &self.domains.0[group.tier][at];
        if !self.is_innermost(group) {
            return domain.slots >= group.open.len();
        }
        let (used, nodes) = (&mut self.uses[at], &domain.nodes);
        if domain.slots < used.pods + group.open.len() {
            return false;
        }
        let mut ranks = group.open.to_vec();
        ranks.sort_by_key(|&rank| Reverse(draft.job.pods()[rank]));
        for &rank in &ranks {
            let fit = draft.fit(rank);
            let mut order = (used.cursor..nodes.len()).chain(0..used.cursor);
            if let Some(next) = order.find(|&next| search::has_room(draft, &fit, rank, nodes[next]))
            {
                used.cursor = next;
                draft.put_best(&fit, rank, nodes[next]);
            } else if !search::displace(draft, rank, nodes) {
                if self.is_thorough && search::repack(draft, &ranks, nodes) {
                    break;
                }
                draft.take_all(group.open.iter().copied());
                used.cursor = 0;
                return false;
            }
        }
        used.pods += ranks.len();
        true
    }

    /// Undoes [`enter`](Self::enter).
    fn leave(&mut self, draft: &mut Draft<'_>, group: &Group<'_>, at: usize) {
        if self.is_innermost(group) {
            draft.take_all(group.open.iter().copied());
            self.uses[at] = DomainUsage {
                pods: self.uses[at].pods - group.open.len(),
                cursor: 0,
            };
        }
    }
}
