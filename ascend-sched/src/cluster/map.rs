//! A cluster drawn as text, one node a line.

use std::collections::HashMap;
use std::fmt;

use super::{Cluster, Node};
use crate::error::{counted, join};
use crate::schedule::PodPlacement;
use crate::{ChipSet, Placement, Topology};

/// The widest that the name column gets. A longer name shifts only its own line to the right.
const MAX_NAME_COLUMN: usize = 48;

/// Draws a cluster, one node a line and one character a chip, with a legend below.
///
/// ```text
/// n1  module910x8  [##**|..!x]  rank 0: 2-3
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct ChipMap<'a> {
    cluster: &'a Cluster,
    placement: Option<&'a Placement>,
    only_placed: bool,
}

impl<'a> ChipMap<'a> {
    /// A map of every node.
    pub fn new(cluster: &'a Cluster) -> Self {
        Self {
            cluster,
            placement: None,
            only_placed: false,
        }
    }

    /// Marks a placement's chips and ranks.
    pub fn placement(self, placement: &'a Placement) -> Self {
        Self {
            placement: Some(placement),
            ..self
        }
    }

    /// Hides the nodes that the placement does not use, and prints only their number.
    pub fn only_placed(self, only_placed: bool) -> Self {
        Self {
            only_placed,
            ..self
        }
    }
}

impl fmt::Display for ChipMap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pods: HashMap<&str, Vec<&PodPlacement>> = HashMap::new();
        for pod in self.placement.into_iter().flat_map(Placement::pods) {
            pods.entry(pod.node()).or_default().push(pod);
        }
        let shown = self
            .cluster
            .nodes()
            .iter()
            .filter(|node| !self.only_placed || pods.contains_key(node.name()));
        let rows: Vec<_> = shown
            .map(|node| row(node, pods.get(node.name()).map_or(&[], Vec::as_slice)))
            .collect();
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .max()
                .unwrap_or(0)
        };
        let (names, topologies, chips) = (width(0).min(MAX_NAME_COLUMN), width(1), width(2));
        for [name, topology, cells, notes] in &rows {
            let line = format!("{name:names$}  {topology:topologies$}  {cells:chips$}  {notes}");
            writeln!(f, "{}", line.trim_end())?;
        }
        if let hidden @ 1.. = self.cluster.nodes().len() - rows.len() {
            writeln!(f, "and {}", counted(hidden, "other node"))?;
        }
        let placed = if self.placement.is_some() {
            "* this job  "
        } else {
            ""
        };
        write!(
            f,
            "\n{placed}# busy  . free  ! free, no network  x unhealthy  | interconnect group"
        )
    }
}

fn row(node: &Node, pods: &[&PodPlacement]) -> [String; 4] {
    let placed = pods
        .iter()
        .fold(ChipSet::EMPTY, |all, pod| all | pod.chips());
    let marks = [
        (placed, '*'),
        (node.unhealthy(), 'x'),
        (node.busy(), '#'),
        (node.network_unhealthy(), '!'),
    ];
    let cell = |id| {
        marks
            .iter()
            .find(|(chips, _)| chips.contains(id))
            .map_or('.', |&(_, mark)| mark)
    };
    let groups = node
        .topology()
        .layout()
        .iter()
        .map(|group| group.shifted_up(node.base()) & node.chips());
    // A node may have far fewer cards than its topology has room for.
    let is_later = Topology::later_builtins().contains(node.topology());
    let groups = groups.filter(|group| !(is_later && group.is_empty()));
    let expected = if is_later {
        node.chips().len()
    } else {
        node.topology().chips()
    };
    let cells = join(
        groups
            .clone()
            .map(|group| group.iter().map(cell).collect::<String>()),
        "|",
    );

    let mut notes = Vec::new();
    if !groups.clone().flat_map(ChipSet::iter).eq(0..expected) {
        notes.push(format!("ids {}", join(groups, "|")));
    }
    notes.extend(node.model().map(|model| model.escape_debug().to_string()));
    notes.extend(node.super_pod().map(|id| format!("super-pod {id}")));
    notes.extend(node.rack().map(|id| format!("rack {id}")));
    notes.extend(node.is_offline().then(|| "offline".to_owned()));
    notes.extend(
        pods.iter()
            .map(|pod| format!("rank {}: {}", pod.rank(), pod.chips())),
    );
    [
        node.name().escape_debug().to_string(),
        node.topology().to_string(),
        format!("[{cells}]"),
        notes.join("  "),
    ]
}
