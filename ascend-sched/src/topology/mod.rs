//! Which chip sets of a node are valid for a pod.
//!
//! A topology is data: a number of chips, their interconnect groups, and rules that give each
//! allowed pod size a [`Shape`]. Huawei's are [built in](Topology::builtin); describe another
//! with a [`TopologySpec`].

mod builtin;
mod memo;
mod shape;
mod spec;

use std::fmt;
use std::sync::Arc;

pub(crate) use builtin::Formula;
pub(crate) use memo::{Memo, Memos};
pub use shape::Shape;
pub(crate) use shape::{from_fullest_groups, unmirrored};
pub use spec::{Pods, TopologySpec};

use crate::error::join;
use crate::{ChipSet, Error, Result};

/// A kind of node: its chips, how they are linked, and which of them a pod may get together.
///
/// Cloning is cheap.
#[derive(Clone)]
pub struct Topology(Arc<Inner>);

struct Inner {
    spec: TopologySpec,
    groups: Vec<ChipSet>,
    /// The shape of each pod size: first for one-pod jobs, then for multi-pod jobs.
    shapes: [Vec<Option<Shape>>; 2],
    /// The topology of the nodes, if this topology runs on the nodes of another.
    host: Option<Topology>,
    formula: Formula,
    memos: Memos,
}

impl Topology {
    /// Validates a description, and builds its topology.
    ///
    /// # Errors
    /// If the description contradicts itself, or allows a size that no chip set could have.
    pub fn new(spec: TopologySpec) -> Result<Self> {
        Self::with_formula(spec, Formula::Grouped, Self::builtins())
    }

    fn with_formula(spec: TopologySpec, formula: Formula, builtins: &[Self]) -> Result<Self> {
        let groups = spec.checked_groups()?;
        let shapes = spec.checked_shapes(&groups)?;
        let host = spec.checked_host(&groups, builtins)?;
        let memos = Memos::new(spec.chips, groups.len());
        Ok(Self(Arc::new(Inner {
            spec,
            groups,
            shapes,
            host,
            formula,
            memos,
        })))
    }

    /// One of Huawei's topologies, by its name, `accelerator-type` label or `schedule_policy`.
    ///
    /// # Errors
    /// If no topology has this name. The error lists the valid names.
    pub fn builtin(name: &str) -> Result<Self> {
        Self::find(name, &[])
    }

    /// Huawei's topologies. The first eight are those of mind-cluster 6.0.0.
    pub fn builtins() -> &'static [Self] {
        &builtin::ALL
    }

    /// The built-in topologies that came after the first eight. A custom topology may reuse their
    /// names.
    pub(crate) fn later_builtins() -> &'static [Self] {
        &Self::builtins()[builtin::ORIGINAL..]
    }

    /// The topology that `name` means on newer hardware, if Huawei has reused the name for hardware
    /// that `suits` accepts.
    fn reused(name: &str, suits: impl Fn(builtin::Hardware) -> bool) -> Option<Self> {
        let mut uses = builtin::REUSED_NAMES.into_iter();
        let (.., newer) = uses.find(|&(reused, hardware, _)| reused == name && suits(hardware))?;
        Self::builtin(newer).ok()
    }

    pub(crate) fn reused_anywhere(name: &str) -> Option<Self> {
        Self::reused(name, |_| true)
    }

    pub(crate) fn reused_on(name: &str, model: Option<&str>, chips: u32) -> Option<Self> {
        Self::reused(name, |hardware| hardware.matches(model, chips))
    }

    pub(crate) fn find(name: &str, custom: &[Self]) -> Result<Self> {
        let known = || custom.iter().chain(Self::builtins());
        known()
            .find(|topology| topology.is_called(name))
            .cloned()
            .ok_or_else(|| {
                let names = known().map(|topology| match topology.aliases() {
                    [] => topology.to_string(),
                    aliases => format!("{topology} ({})", aliases.join(", ")),
                });
                Error::invalid(
                    "topology",
                    format!("{name:?} is unknown; valid values: {}", join(names, ", ")),
                )
            })
    }

    /// The name, such as `module910x8`.
    pub fn name(&self) -> &str {
        &self.0.spec.name
    }

    /// The topology's other names.
    pub fn aliases(&self) -> &[String] {
        &self.0.spec.aliases
    }

    /// Whether `name` is the topology's name or one of its aliases.
    pub fn is_called(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name()).chain(self.aliases().iter().map(String::as_str))
    }

    /// How many chips a node has.
    pub fn chips(&self) -> u32 {
        self.0.spec.chips
    }

    /// The interconnect groups, for a node whose ids start at 0. There is at least one.
    pub fn groups(&self) -> &[ChipSet] {
        &self.0.groups
    }

    /// Whether its nodes form super-pods, so that jobs may have an `sp-block`.
    pub fn has_super_pods(&self) -> bool {
        self.0.spec.super_pods
    }

    /// Whether its nodes are in racks, so that jobs may have an `ra-block`.
    pub fn has_racks(&self) -> bool {
        self.0.spec.racks
    }

    pub(crate) fn has_rank_list(&self) -> bool {
        self.0.spec.rank_list
    }

    /// The topology of the nodes that its jobs use. That is this topology, unless it [runs
    /// on](TopologySpec::runs_on) another.
    pub fn of_nodes(&self) -> &Self {
        self.0.host.as_ref().unwrap_or(self)
    }

    /// The description that the topology was built from.
    pub fn spec(&self) -> &TopologySpec {
        &self.0.spec
    }

    /// The shape of a pod of `chips` chips in a job of `pods` pods, if that size is valid.
    pub fn shape(&self, chips: u32, pods: usize) -> Option<Shape> {
        *self.0.shapes[usize::from(pods > 1)].get(chips as usize)?
    }

    /// The valid pod sizes in a job of `pods` pods, in ascending order.
    pub fn sizes(&self, pods: usize) -> impl Iterator<Item = u32> {
        (1..=self.chips()).filter(move |&chips| self.shape(chips, pods).is_some())
    }

    /// The groups to use when choosing chips. A topology with one group gives a group of all 64 ids,
    /// since its nodes may have any ids.
    pub(crate) fn layout(&self) -> &[ChipSet] {
        if self.groups().len() == 1 {
            &[ChipSet::ALL]
        } else {
            self.groups()
        }
    }

    /// Whether any pod size has this shape.
    pub(crate) fn uses(&self, shape: Shape) -> bool {
        self.0
            .shapes
            .iter()
            .any(|by_size| by_size.contains(&Some(shape)))
    }

    pub(crate) fn memos(&self) -> &Memos {
        &self.0.memos
    }

    pub(crate) fn formula(&self) -> Formula {
        self.0.formula
    }
}

impl PartialEq for Topology {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.spec == other.0.spec
    }
}

impl Eq for Topology {}

impl fmt::Display for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Topology").field(&self.name()).finish()
    }
}
