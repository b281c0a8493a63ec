//! A plain model of the rules, written without the crate's shapes and planners.

use ascend_sched::job::Level;
use ascend_sched::schedule::Constraints;
use ascend_sched::{Cluster, Job, Node, Placement, Topology};

/// Whether the chips in `mask` are a valid set, with ids counted from the node's first.
pub(crate) fn is_valid(topology: &str, mask: u64, is_multi: bool) -> bool {
    let size = mask.count_ones();
    let (low, high) = (mask & 0xff, mask >> 8);
    let cards = ((mask | mask >> 1) & 0x5555).count_ones();
    match topology {
        "card910x2" | "card910bx2" => matches!(size, 1 | 2),
        "card910bx2infer" => matches!(size, 1 | 2) && !is_multi,
        "half910x4" => matches!(size, 1 | 2 | 4),
        "module910x8" => {
            size == 8 || (matches!(size, 1 | 2 | 4) && (mask & 0x0f == 0 || mask & 0xf0 == 0))
        }
        "module910bx8" | "card910x8" | "atlas350x8" | "atlas350x16" | "atlas850"
        | "atlas850superpod" | "atlas950" | "card310p" | "duo310p" => size > 0,
        "atlas350x8mesh" | "atlas350x16mesh" => {
            let meshes = (0..4).filter(|mesh| mask >> (4 * mesh) & 0xf != 0).count() as u32;
            size > 0 && (meshes == size.div_ceil(4) || size > 4 && !size.is_multiple_of(4))
        }
        "duo310p-distributed" => size > 0 && !is_multi && cards == size.div_ceil(2),
        "duo310p-card" => cards == 1,
        "module910bx16" if size <= 8 => size > 0 && (low == 0 || high == 0),
        "module910bx16" if is_multi => low.count_ones() == high.count_ones(),
        "module910bx16" => low == high,
        "superpod" | "superpodx8" => {
            size == 1 && !is_multi || (size > 0 && mask & 0x5555 == mask >> 1 & 0x5555)
        }
        // Two interleaved triples, with every shape in use.
        "woven" => {
            let (even, odd) = (mask & 0b010101, mask >> 1 & 0b010101);
            match size {
                1 | 5 => true,
                2 => even == odd,
                3 => even == 0 || odd == 0,
                4 => even.count_ones() == 2,
                _ => false,
            }
        }
        other => panic!("no model of {other}"),
    }
}

/// Every valid set of `size` chips within `free`.
pub(crate) fn sets(
    topology: &Topology,
    node: &Node,
    free: u64,
    size: u32,
    is_multi: bool,
) -> impl Iterator<Item = u64> {
    let base = node.chips().bits().trailing_zeros();
    let subsets = std::iter::successors(Some(free), move |&mask| Some(mask.checked_sub(1)? & free));
    subsets.filter(move |&mask| {
        mask.count_ones() == size && is_valid(topology.name(), mask >> base, is_multi)
    })
}

/// A caller's limits: the nodes that each pod may use, and a shared resource.
#[derive(Debug, Clone)]
pub(crate) struct Limits {
    /// By rank, a mask of nodes.
    pub(crate) allowed: Vec<u32>,
    pub(crate) cpu_asked: Vec<u32>,
    pub(crate) cpu_free: Vec<u32>,
}

impl Constraints for Limits {
    fn allows(&self, rank: usize, node: usize) -> bool {
        self.allowed[rank] >> node & 1 == 1
    }

    fn fit_together(&self, ranks: &[usize], node: usize) -> bool {
        ranks.iter().map(|&rank| self.cpu_asked[rank]).sum::<u32>() <= self.cpu_free[node]
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub(crate) cluster: Cluster,
    pub(crate) job: Job,
    pub(crate) limits: Limits,
}

impl Case {
    /// The chips that the pod of the next rank may use on a node, after the `earlier` pods.
    fn usable(&self, earlier: &[(usize, u64)], position: usize) -> u64 {
        let (nodes, rank) = (self.cluster.nodes(), earlier.len());
        let node = &nodes[position];
        let mut required = self.job.levels().iter().filter(|level| level.is_required());
        let in_block = required.all(|level| {
            let place = |node: &Node| match level.label() {
                Level::SUPER_POD => node.super_pod().map(|id| id.to_string()),
                Level::RACK => node.rack().map(|id| format!("{:?} {id}", node.super_pod())),
                label => node.label(label).map(String::from),
            };
            let mates = &earlier[rank - rank % level.group_pods().unwrap()..];
            place(node).is_some()
                && mates
                    .iter()
                    .all(|&(mate, _)| place(&nodes[mate]) == place(node))
        });
        let here: Vec<_> = (0..rank)
            .filter(|&other| earlier[other].0 == position)
            .collect();
        let is_eligible = node.topology() == self.job.topology().of_nodes()
            && !node.is_offline()
            && in_block
            && self.limits.allows(rank, position)
            && self
                .limits
                .fit_together(&[&here[..], &[rank]].concat(), position);
        let no_network = if self.job.pods().len() > 1 {
            node.network_unhealthy().bits()
        } else {
            0
        };
        let taken = here.iter().fold(
            node.busy().bits() | node.unhealthy().bits(),
            |all, &other| all | earlier[other].1,
        );
        if is_eligible {
            node.chips().bits() & !taken & !no_network
        } else {
            0
        }
    }

    pub(crate) fn spots(&self, placement: &Placement) -> Vec<(usize, u64)> {
        placement
            .pods()
            .iter()
            .map(|pod| {
                (
                    self.cluster.position(pod.node()).unwrap(),
                    pod.chips().bits(),
                )
            })
            .collect()
    }

    /// Panics unless every pod has a valid set of free chips, to itself, within all limits.
    pub(crate) fn check(&self, placement: &Placement) {
        let (pods, spots) = (self.job.pods(), self.spots(placement));
        assert!(
            placement
                .pods()
                .iter()
                .map(|pod| pod.rank())
                .eq(0..pods.len()),
            "{placement:?}"
        );
        for (rank, &(position, mask)) in spots.iter().enumerate() {
            assert_eq!(
                mask & !self.usable(&spots[..rank], position),
                0,
                "rank {rank} of {placement:?}"
            );
            let first = sets(
                self.job.topology(),
                &self.cluster.nodes()[position],
                mask,
                pods[rank],
                pods.len() > 1,
            )
            .next();
            assert_eq!(first, Some(mask), "rank {rank} of {placement:?}");
        }
    }

    /// By brute force: whether a placement exists that differs from `old` in at most `moves` pods.
    pub(crate) fn exists(
        &self,
        earlier: &mut Vec<(usize, u64)>,
        old: &[(usize, u64)],
        moves: usize,
    ) -> bool {
        let (pods, rank) = (self.job.pods(), earlier.len());
        rank == pods.len()
            || self
                .cluster
                .nodes()
                .iter()
                .enumerate()
                .any(|(position, node)| {
                    sets(
                        self.job.topology(),
                        node,
                        self.usable(earlier, position),
                        pods[rank],
                        pods.len() > 1,
                    )
                    .any(|mask| {
                        let moved = old.get(rank).is_some_and(|&spot| spot != (position, mask));
                        let Some(moves) = moves.checked_sub(usize::from(moved)) else {
                            return false;
                        };
                        earlier.push((position, mask));
                        let found = self.exists(earlier, old, moves);
                        earlier.pop();
                        found
                    })
                })
    }
}
