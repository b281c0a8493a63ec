//! A replay's cluster, indexed so that placing a pod does not look at every node.
//!
//! Nodes in the same state have the same score, and equal scores go to the first node. So only the
//! first node of each state is ever a candidate. The index keeps these candidates sorted by score, for
//! each kind of pod.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::schedule::{Fit, Score};
use crate::{ChipSet, Cluster, Node, Topology};

/// All that a node's score depends on: its chips, and the busy, unhealthy and network-unhealthy ones.
type State = [ChipSet; 4];

fn state(node: &Node) -> State {
    [
        node.chips(),
        node.busy(),
        node.unhealthy(),
        node.network_unhealthy(),
    ]
}

/// The nodes that fit one kind of pod.
struct Ranking<'a> {
    fit: Fit<'a>,
    /// For each state that fits the pod, the first node in that state. The last entry is the best.
    firsts: BTreeSet<(Score, Reverse<usize>)>,
    nodes: usize,
}

pub(super) struct Index<'a> {
    cluster: Cluster,
    /// The positions of the nodes in each state.
    states: HashMap<State, BTreeSet<usize>>,
    rankings: Vec<Ranking<'a>>,
}

impl<'a> Index<'a> {
    /// Indexes the cluster. Other methods identify a kind of pod by its position in `fits`.
    pub(super) fn new(
        cluster: &Cluster,
        topology: &Topology,
        fits: impl Iterator<Item = Fit<'a>>,
    ) -> Self {
        let ranking = |fit| Ranking {
            fit,
            firsts: BTreeSet::new(),
            nodes: 0,
        };
        let mut index = Self {
            cluster: cluster.clone(),
            states: HashMap::new(),
            rankings: fits.map(ranking).collect(),
        };
        for (position, node) in cluster.nodes().iter().enumerate() {
            if super::takes_part(node, topology) {
                index.list(position, true);
            }
        }
        index
    }

    pub(super) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// How many nodes have room for a pod of this kind.
    pub(super) fn nodes_with_room(&self, kind: usize) -> usize {
        self.rankings[kind].nodes
    }

    /// Chooses the same node and chips for a pod as the scheduler would, and marks the chips busy.
    pub(super) fn take_best(&mut self, kind: usize) -> Option<(usize, ChipSet)> {
        let ranking = &self.rankings[kind];
        let &(_, Reverse(position)) = ranking.firsts.last()?;
        let chips = ranking.fit.pick(&self.cluster.nodes()[position]).ok()?;
        self.change_busy(position, |busy| busy | chips);
        Some((position, chips))
    }

    pub(super) fn change_busy(&mut self, position: usize, change: impl Fn(ChipSet) -> ChipSet) {
        self.list(position, false);
        let busy = change(self.cluster.nodes()[position].busy());
        self.cluster.overwrite_busy(position, busy);
        self.list(position, true);
    }

    /// Adds a node to the index under its current state, or removes it if `is_listed` is false.
    fn list(&mut self, position: usize, is_listed: bool) {
        let node = &self.cluster.nodes()[position];
        let alike = self.states.entry(state(node)).or_default();
        let old_first = alike.first().copied();
        if is_listed {
            alike.insert(position);
        } else {
            alike.remove(&position);
        }
        let new_first = alike.first().copied();
        if new_first.is_none() {
            self.states.remove(&state(node));
        }
        for ranking in &mut self.rankings {
            let Some(score) = ranking.fit.score(node) else {
                continue;
            };
            ranking.nodes = if is_listed {
                ranking.nodes + 1
            } else {
                ranking.nodes - 1
            };
            if old_first != new_first {
                if let Some(old) = old_first {
                    ranking.firsts.remove(&(score, Reverse(old)));
                }
                ranking
                    .firsts
                    .extend(new_first.map(|new| (score, Reverse(new))));
            }
        }
    }
}
