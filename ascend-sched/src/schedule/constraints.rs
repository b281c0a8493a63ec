//! What a caller may demand of a plan beyond chips.

use super::PodPlacement;

/// Limits that only the caller knows, such as taints or CPU.
///
/// `node` is a position in [`Cluster::nodes`](crate::Cluster::nodes). Answers must not change
/// during a call to the scheduler. A closure `|rank, node| -> bool` serves as [`allows`](Self::allows).
pub trait Constraints {
    /// Whether the pod of this rank may run on the node.
    fn allows(&self, rank: usize, node: usize) -> bool {
        let _ = (rank, node);
        true
    }

    /// Whether the node has room for all these pods at once. The last rank is the pod being placed, and
    /// may be the only one. Pods that stay where they are ([`Seat::Held`], or kept by a repair) are
    /// never listed, so count their resources as already used. If a list fits, every subset of it must
    /// fit too.
    fn fit_together(&self, ranks: &[usize], node: usize) -> bool {
        let _ = (ranks, node);
        true
    }
}

/// No limits beyond chips.
#[derive(Debug, Clone, Copy, Default)]
pub struct Unconstrained;

impl Constraints for Unconstrained {}

impl<F: Fn(usize, usize) -> bool> Constraints for F {
    fn allows(&self, rank: usize, node: usize) -> bool {
        self(rank, node)
    }
}

/// What is already decided about one rank, for [`Scheduler::complete`](super::Scheduler::complete).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Seat {
    /// Nothing is decided: the pod may go anywhere.
    #[default]
    Open,
    /// The pod has these chips and keeps them, healthy or not, and whether or not the cluster marks
    /// them as busy. The pod's block must stay in the super-pod of this node. Likewise, at each level,
    /// the pod's group must stay on nodes with this node's value of the label.
    Held(PodPlacement),
    /// The pod needs chips, and its block must be in this physical super-pod. The same as `Open` for a
    /// job without an `sp-block`.
    InSuperPod(u32),
}
