//! A topology as users describe it, and the checks on that description.

use serde::{Deserialize, Serialize};

use super::{Shape, Topology};
use crate::{ChipSet, Error, Result};

const MAX_ALIASES: usize = 16;

/// The description of a [`Topology`](super::Topology): an entry of a cluster file's `topologies`.
///
/// ```
/// use ascend_sched::topology::{Pods, Shape, Topology, TopologySpec};
///
/// let spec = TopologySpec::new("two-triples", 6)
///     .group(0..3)
///     .group(3..6)
///     .rule(1..=3, Shape::OneGroup, Pods::All)
///     .rule([4, 6], Shape::Balanced, Pods::All);
/// assert_eq!(Topology::new(spec)?.sizes(1).collect::<Vec<_>>(), [1, 2, 3, 4, 6]);
/// # Ok::<(), ascend_sched::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a topology with a name, chips and rules"
)]
pub struct TopologySpec {
    pub(super) name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) aliases: Vec<String>,
    pub(super) chips: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<Vec<u32>>,
    rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) super_pods: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) racks: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) rank_list: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runs_on: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a rule with sizes and a shape")]
struct Rule {
    sizes: Vec<u32>,
    #[serde(default)]
    shape: Shape,
    #[serde(default)]
    pods: Pods,
}

/// The jobs that a rule applies to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pods {
    /// Every job.
    #[default]
    All,
    /// Jobs of one pod.
    Single,
    /// Jobs of several pods.
    Multi,
}

impl TopologySpec {
    /// Starts to describe nodes of `chips` chips.
    pub fn new(name: impl Into<String>, chips: u32) -> Self {
        Self {
            name: name.into(),
            aliases: Vec::new(),
            chips,
            groups: Vec::new(),
            rules: Vec::new(),
            super_pods: false,
            racks: false,
            rank_list: false,
            runs_on: None,
        }
    }

    /// Adds another name.
    #[must_use]
    pub fn alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    /// Adds an interconnect group. If no group is added, all chips form one group.
    #[must_use]
    pub fn group(mut self, chips: impl IntoIterator<Item = u32>) -> Self {
        self.groups.push(chips.into_iter().collect());
        self
    }

    /// Allows pods of these sizes, in this shape.
    #[must_use]
    pub fn rule(mut self, sizes: impl IntoIterator<Item = u32>, shape: Shape, pods: Pods) -> Self {
        self.rules.push(Rule {
            sizes: sizes.into_iter().collect(),
            shape,
            pods,
        });
        self
    }

    /// Declares that the nodes form super-pods.
    #[must_use]
    pub fn super_pods(mut self) -> Self {
        self.super_pods = true;
        self
    }

    /// Declares that the nodes are in racks, so that jobs may have an `ra-block`.
    #[must_use]
    pub fn racks(mut self) -> Self {
        self.racks = true;
        self
    }

    /// Declares that jobs need version 2.0 of the rank table, which is a list of ranks.
    #[must_use]
    pub fn rank_list(mut self) -> Self {
        self.rank_list = true;
        self
    }

    /// Makes this topology a second set of rules for the nodes of a built-in topology, which must have
    /// the same chips and groups. Jobs of both topologies share those nodes.
    #[must_use]
    pub fn runs_on(mut self, builtin: impl Into<String>) -> Self {
        self.runs_on = Some(builtin.into());
        self
    }

    pub(super) fn checked_host(
        &self,
        groups: &[ChipSet],
        builtins: &[Topology],
    ) -> Result<Option<Topology>> {
        let Some(name) = &self.runs_on else {
            return Ok(None);
        };
        match builtins.iter().find(|other| other.is_called(name)) {
            Some(host) if host.groups() == groups => Ok(Some(host.of_nodes().clone())),
            Some(host) => self.invalid("runs_on", format!("{host} has other chips or groups")),
            None => self.invalid("runs_on", format!("{name:?} is no built-in topology")),
        }
    }

    fn invalid<T>(&self, field: &str, problem: impl Into<String>) -> Result<T> {
        Err(Error::invalid(
            format!("topology {:?}: {field}", self.name),
            problem,
        ))
    }

    pub(super) fn checked_groups(&self) -> Result<Vec<ChipSet>> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        for name in std::iter::once(&self.name).chain(&self.aliases) {
            if !(1..=63).contains(&name.len()) || !name.chars().all(is_plain) {
                return self.invalid(
                    "name",
                    format!("{name:?} is not 1 to 63 letters, digits, '-', '_' or '.'"),
                );
            }
        }
        if self.aliases.len() > MAX_ALIASES {
            return self.invalid("aliases", format!("there may be at most {MAX_ALIASES}"));
        }
        if !(1..=ChipSet::CAPACITY).contains(&self.chips) {
            return self.invalid(
                "chips",
                format!("{} is out of range; valid values: 1-64", self.chips),
            );
        }
        let all = ChipSet::first(self.chips);
        if self.groups.is_empty() {
            return Ok(vec![all]);
        }
        let mut left = all;
        let mut groups = Vec::new();
        for ids in &self.groups {
            let before = left;
            for &id in ids {
                if !all.contains(id) {
                    return self.invalid(
                        "groups",
                        format!("chip {id} is out of range; valid ids: {all}"),
                    );
                }
                if !left.contains(id) {
                    return self.invalid("groups", format!("chip {id} is listed twice"));
                }
                left -= ChipSet::from_bits(1 << id);
            }
            if ids.is_empty() {
                return self.invalid("groups", "a group is empty");
            }
            groups.push(before - left);
        }
        if !left.is_empty() {
            return self.invalid("groups", format!("chips {left} are in no group"));
        }
        Ok(groups)
    }

    pub(super) fn checked_shapes(&self, groups: &[ChipSet]) -> Result<[Vec<Option<Shape>>; 2]> {
        let mut shapes = [(); 2].map(|()| vec![None; self.chips as usize + 1]);
        for rule in &self.rules {
            let kinds = match rule.pods {
                Pods::All => 0..2,
                Pods::Single => 0..1,
                Pods::Multi => 1..2,
            };
            for &size in &rule.sizes {
                self.check_size(size, rule.shape, groups)?;
                // With one group, all shapes are equivalent, and a node may have any chip ids.
                let shape = if groups.len() == 1 {
                    Shape::Any
                } else {
                    rule.shape
                };
                for by_size in &mut shapes[kinds.clone()] {
                    if by_size[size as usize].replace(shape).is_some() {
                        return self.invalid("rules", format!("size {size} has two rules"));
                    }
                }
            }
        }
        if shapes.iter().flatten().all(Option::is_none) {
            return self.invalid(
                "rules",
                "no size is allowed; add a rule such as {\"sizes\": [1]}",
            );
        }
        Ok(shapes)
    }

    fn check_size(&self, size: u32, shape: Shape, groups: &[ChipSet]) -> Result<()> {
        let widest = groups.iter().map(|group| group.len()).max().unwrap_or(0);
        let problem = match shape {
            _ if !(1..=self.chips).contains(&size) => {
                format!("is out of range; valid values: 1-{}", self.chips)
            }
            Shape::Any => return Ok(()),
            Shape::OneGroup if size <= widest => return Ok(()),
            Shape::OneGroup => format!("does not fit in one group; the largest has {widest} chips"),
            _ if groups.iter().any(|group| group.len() != widest) => {
                "has a shape that needs groups of one size".into()
            }
            Shape::WholeGroups if !size.is_multiple_of(widest) => {
                format!("is not made of whole groups of {widest}")
            }
            Shape::Balanced | Shape::Mirrored if !size.is_multiple_of(groups.len() as u32) => {
                format!("does not divide evenly among {} groups", groups.len())
            }
            _ => return Ok(()),
        };
        self.invalid("rules", format!("size {size} {problem}"))
    }
}
