//! Nodes, and the state of their chips.

mod file;
mod map;
mod node;

use std::collections::HashMap;
use std::sync::Arc;

pub use map::ChipMap;
pub use node::Node;

use crate::{ChipSet, Error, Placement, Result, Topology};

/// The most topologies that a cluster may define beyond the built-in ones.
const MAX_TOPOLOGIES: usize = 256;

/// Nodes of any topologies, in a fixed order: equal scores go to the earlier node.
///
/// Its serde form is the cluster file that `ascend-sched place` reads:
///
/// ```
/// let text = r#"{"nodes":[{"name":"n1","topology":"module910x8","busy":[0,1]}]}"#;
/// let cluster: ascend_sched::Cluster = serde_json::from_str(text)?;
/// assert_eq!(cluster.nodes()[0].free().to_string(), "2-7");
/// assert_eq!(serde_json::to_string(&cluster)?, text);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cluster {
    nodes: Vec<Node>,
    positions: HashMap<Arc<str>, usize>,
    custom: Vec<Topology>,
}

impl Cluster {
    /// A cluster with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// A cluster of these nodes.
    ///
    /// # Errors
    /// As [`add`](Self::add).
    pub fn from_nodes(nodes: impl IntoIterator<Item = Node>) -> Result<Self> {
        let mut cluster = Self::new();
        nodes.into_iter().try_for_each(|node| cluster.add(node))?;
        Ok(cluster)
    }

    /// Adds a node at the end.
    ///
    /// # Errors
    /// If the node's name is empty or already used, or a different topology has the same name as the
    /// node's.
    pub fn add(&mut self, node: Node) -> Result<()> {
        if self.position(node.name()).is_some() {
            return Err(node.invalid("name", "duplicate node; each name may appear once"));
        }
        self.insert(node)
    }

    /// Replaces the node of the same name, or adds this one at the end.
    ///
    /// # Errors
    /// If the node's name is empty, or a different topology has the same name as the node's.
    pub fn insert(&mut self, node: Node) -> Result<()> {
        if node.name().trim().is_empty() {
            return Err(node.invalid("name", "it is empty"));
        }
        self.define(node.topology())?;
        match self.position(node.name()) {
            Some(position) => self.nodes[position] = node,
            None => {
                self.positions.insert(node.shared_name(), self.nodes.len());
                self.nodes.push(node);
            }
        }
        Ok(())
    }

    /// Removes a node. Later nodes move up by one.
    pub fn remove(&mut self, name: &str) -> Option<Node> {
        let removed = self.positions.remove(name)?;
        self.positions
            .values_mut()
            .for_each(|position| *position -= usize::from(*position > removed));
        Some(self.nodes.remove(removed))
    }

    /// All nodes, in order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The index of the named node in [`nodes`](Self::nodes).
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// A node, by name.
    pub fn node(&self, name: &str) -> Option<&Node> {
        Some(&self.nodes[self.position(name)?])
    }

    /// A mutable reference to the named node. To replace the node, use [`insert`](Self::insert).
    pub fn node_mut(&mut self, name: &str) -> Option<&mut Node> {
        let position = self.position(name)?;
        Some(&mut self.nodes[position])
    }

    /// A topology by name or alias: built in, or one of this cluster's own.
    ///
    /// # Errors
    /// If no topology has this name. The error lists the valid names.
    pub fn topology(&self, name: &str) -> Result<Topology> {
        Topology::find(name, &self.custom)
    }

    /// The topology that `name` means on a node with `chips` chips of this model. The result is that of
    /// [`topology`](Self::topology), unless Huawei has reused the name for such hardware, as it reused
    /// `chip4-node8` for the Atlas 350.
    ///
    /// # Errors
    /// If no topology has this name. The error lists the valid names.
    pub fn topology_of_node(
        &self,
        name: &str,
        model: Option<&str>,
        chips: u32,
    ) -> Result<Topology> {
        Topology::reused_on(name, model, chips).map_or_else(|| self.topology(name), Ok)
    }

    /// The topologies that a job may mean by `name`. For a name that Huawei has reused, returns each
    /// meaning that some node of this cluster has. Otherwise returns just [`topology`](Self::topology).
    ///
    /// # Errors
    /// If no topology has this name. The error lists the valid names.
    pub fn topologies_of_job(&self, name: &str) -> Result<Vec<Topology>> {
        let first = self.topology(name)?;
        Ok(
            match Topology::reused_anywhere(name).filter(|newer| self.has_nodes_of(newer)) {
                Some(newer) if self.has_nodes_of(&first) => vec![first, newer],
                Some(newer) => vec![newer],
                None => vec![first],
            },
        )
    }

    fn has_nodes_of(&self, topology: &Topology) -> bool {
        self.nodes.iter().any(|node| node.topology() == topology)
    }

    /// Sets a node's busy chips without validation. The caller must know that the node has these chips.
    pub(crate) fn overwrite_busy(&mut self, position: usize, chips: ChipSet) {
        self.nodes[position].overwrite_busy(chips);
    }

    /// Marks a placement's chips busy, all or none.
    ///
    /// # Errors
    /// If a node is unknown or a chip is not free.
    pub fn allocate(&mut self, placement: &Placement) -> Result<()> {
        self.apply(placement, Node::allocate)
    }

    /// Frees a placement's chips, all or none.
    ///
    /// # Errors
    /// If a node is unknown or a chip is not busy.
    pub fn release(&mut self, placement: &Placement) -> Result<()> {
        self.apply(placement, Node::release)
    }

    /// Replaces the placement `old` with its [repair](crate::Scheduler::repair) `new`, all or nothing.
    /// Unlike [`release`](Self::release), it ignores nodes and chips of `old` that no longer exist.
    ///
    /// # Errors
    /// If `new` has an unknown node, or a chip that is neither free nor held by `old`.
    pub fn reallocate(&mut self, old: &Placement, new: &Placement) -> Result<()> {
        let mut undo = Vec::new();
        for pod in old.pods() {
            if let Some(position) = self.position(pod.node()) {
                let busy = self.nodes[position].busy();
                undo.push((position, busy));
                self.nodes[position].overwrite_busy(busy - pod.chips());
            }
        }
        self.allocate(new).inspect_err(|_| self.restore(undo))
    }

    fn restore(&mut self, undo: Vec<(usize, ChipSet)>) {
        undo.into_iter()
            .rev()
            .for_each(|(position, busy)| self.nodes[position].overwrite_busy(busy));
    }

    fn apply(
        &mut self,
        placement: &Placement,
        change: fn(&mut Node, ChipSet) -> Result<()>,
    ) -> Result<()> {
        let mut undo = Vec::with_capacity(placement.pods().len());
        let result = placement.pods().iter().try_for_each(|pod| {
            let position = self
                .position(pod.node())
                .ok_or_else(|| Error::UnknownNode(pod.node().into()))?;
            undo.push((position, self.nodes[position].busy()));
            change(&mut self.nodes[position], pod.chips())
        });
        result.inspect_err(|_| self.restore(undo))
    }

    fn define(&mut self, topology: &Topology) -> Result<()> {
        let is_taken = |name: &str| self.custom.iter().any(|own| own.is_called(name));
        let is_builtin = Topology::builtins().contains(topology);
        if self.custom.contains(topology) || is_builtin && !is_taken(topology.name()) {
            return Ok(());
        }
        // A cluster file may be older than a built-in topology, and may use that topology's names for a
        // custom one.
        let is_reserved = |name: &str| {
            Topology::builtins().iter().any(|builtin| {
                builtin.is_called(name)
                    && (!Topology::later_builtins().contains(builtin)
                        || builtin.name() == name && self.has_nodes_of(builtin))
            })
        };
        if let Some(name) = topology
            .names()
            .find(|name| is_taken(name) || is_reserved(name))
        {
            let field = format!("topology {:?}: name", topology.name());
            return Err(Error::invalid(
                field,
                format!("{name:?} already names another topology"),
            ));
        }
        if self.custom.len() == MAX_TOPOLOGIES {
            return Err(Error::invalid(
                "topologies",
                format!("there may be at most {MAX_TOPOLOGIES}"),
            ));
        }
        self.custom.push(topology.clone());
        Ok(())
    }
}
