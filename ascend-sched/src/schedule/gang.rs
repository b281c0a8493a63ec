//! Jobs without levels: each pod, largest first, takes the best node that is left.
//!
//! If the pods are alike, this greedy pass finds a placement whenever one exists. If their sizes or the
//! caller's constraints differ, the pass can fail even so, and [`search`] takes over.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::draft::{Draft, Stuck};
use super::{Fit, Score, search};

/// A node that fits, with its score. Greater is better: a higher score, then an earlier node.
type Candidate = (Score, Reverse<usize>);

pub(super) fn fill(draft: &mut Draft<'_>) -> Result<(), Stuck> {
    let sizes = draft.job.pods();
    let mut ranks: Vec<_> = draft.open_ranks().collect();
    ranks.sort_by_key(|&rank| Reverse(sizes[rank]));

    let mut left_over = Vec::new();
    for alike in ranks.chunk_by(|&a, &b| sizes[a] == sizes[b]) {
        let fit = draft.fit(alike[0]);
        let mut candidates = Candidates::new(draft, &fit);
        for &rank in alike {
            let Some(node) = candidates.take_best(|node| draft.admits(rank, node)) else {
                left_over.push(rank);
                continue;
            };
            draft.put_best(&fit, rank, node);
            candidates.extend(candidate(draft, &fit, node));
        }
    }
    match left_over.first() {
        None => Ok(()),
        Some(&rank) if ranks.len() == 1 => Err(Stuck {
            rank,
            gave_up: false,
        }),
        Some(_) => search::rearrange(draft, &ranks, &left_over),
    }
}

fn candidate(draft: &Draft<'_>, fit: &Fit<'_>, node: usize) -> Option<Candidate> {
    Some((
        fit.score_with(&draft.nodes[node], draft.free[node])?,
        Reverse(node),
    ))
}

/// The nodes that fit, sorted lazily from the best to the worst.
struct Candidates {
    /// Candidates that the constraints of an earlier pod ruled out. Each is better than all of `rest`.
    passed: BTreeSet<Candidate>,
    rest: BinaryHeap<Candidate>,
}

impl Candidates {
    fn new(draft: &Draft<'_>, fit: &Fit<'_>) -> Self {
        Self {
            passed: BTreeSet::new(),
            rest: (0..draft.nodes.len())
                .filter_map(|node| candidate(draft, fit, node))
                .collect(),
        }
    }

    fn take_best(&mut self, admits: impl Fn(usize) -> bool) -> Option<usize> {
        if let Some(&best @ (_, Reverse(node))) =
            self.passed.iter().rev().find(|(_, node)| admits(node.0))
        {
            self.passed.remove(&best);
            return Some(node);
        }
        loop {
            let next @ (_, Reverse(node)) = self.rest.pop()?;
            if admits(node) {
                return Some(node);
            }
            self.passed.insert(next);
        }
    }

    fn extend(&mut self, candidate: Option<Candidate>) {
        match candidate {
            Some(candidate) if self.passed.first().is_some_and(|worst| candidate > *worst) => {
                self.passed.insert(candidate);
            }
            Some(candidate) => self.rest.push(candidate),
            None => {}
        }
    }
}
