//! Groups of a job's pods that share a rack, a switch or a super-pod.

use std::sync::Arc;

use crate::error::counted;
use crate::{Error, Node, Result};

/// The most levels that a job may have.
const MAX_LEVELS: usize = 8;

/// A request that each group of consecutive ranks runs on nodes with the same value of a label.
///
/// ```
/// use ascend_sched::job::Level;
/// use ascend_sched::{Job, Topology};
///
/// // Ranks 0-3 share a switch, and so do 4-7. All eight share a hall if they can.
/// let job = Job::builder(&Topology::builtin("module910bx8")?)
///     .pods(8, 8)
///     .level(Level::required("switch").pods(4))
///     .level(Level::preferred("hall"))
///     .build()?;
/// assert_eq!(job.levels()[0].label(), "hall");
/// # Ok::<(), ascend_sched::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Level {
    label: Arc<str>,
    source: Source,
    /// The number of pods in a group, or `None` for the whole job.
    pods: Option<usize>,
    is_required: bool,
}

/// Where a node keeps the value of a level's label. Outer levels come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    SuperPod,
    Rack,
    Labels,
}

/// Identifies the super-pod, rack or label value that a node has at one level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DomainId<'a> {
    SuperPod(u32),
    /// A super-pod and a rack in it. Rack ids are unique only within a super-pod.
    Rack(Option<u32>, u32),
    Label(&'a str),
}

impl Level {
    /// The device plugin's label for [`Node::super_pod`].
    pub const SUPER_POD: &str = "huawei.com/topotree.superpodid";
    /// The device plugin's label for [`Node::rack`].
    pub const RACK: &str = "huawei.com/topotree.rackid";

    /// A level that requires all nodes of the job to have the same value of this label.
    pub fn required(label: &str) -> Self {
        Self {
            label: label.into(),
            source: match label {
                Self::SUPER_POD => Source::SuperPod,
                Self::RACK => Source::Rack,
                _ => Source::Labels,
            },
            pods: None,
            is_required: true,
        }
    }

    /// A level that prefers all nodes of the job to have the same value of this label. If the level's
    /// groups do not all fit that way, they are split into the largest equal parts that fit.
    pub fn preferred(label: &str) -> Self {
        Self {
            is_required: false,
            ..Self::required(label)
        }
    }

    /// Applies the level to each group of this many consecutive ranks, in place of the whole job.
    pub fn pods(self, pods: usize) -> Self {
        Self {
            pods: Some(pods),
            ..self
        }
    }

    /// The node label.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The pods in a group, or `None` for the whole job. The levels of a built job all have a number.
    pub fn group_pods(&self) -> Option<usize> {
        self.pods
    }

    /// Whether the job is refused if this level cannot be satisfied.
    pub fn is_required(&self) -> bool {
        self.is_required
    }

    /// The pods in a group, for a level of a built job.
    pub(crate) fn size(&self) -> usize {
        self.pods.unwrap_or(1)
    }

    pub(crate) fn shared_label(&self) -> Arc<str> {
        self.label.clone()
    }

    #[inline]
    pub(crate) fn domain_id<'a>(&self, node: &'a Node) -> Option<DomainId<'a>> {
        match self.source {
            Source::SuperPod => node.super_pod().map(DomainId::SuperPod),
            Source::Rack => node
                .rack()
                .map(|rack| DomainId::Rack(node.super_pod(), rack)),
            Source::Labels => node.label(&self.label).map(DomainId::Label),
        }
    }
}

/// Validates the levels of a job of `pods` pods, fills in each group size, and sorts the levels from
/// the outermost to the innermost.
pub(super) fn nest(levels: &mut [Level], pods: usize) -> Result<()> {
    if levels.len() > MAX_LEVELS {
        return Err(Error::invalid(
            "levels",
            format!("there may be at most {MAX_LEVELS}"),
        ));
    }
    for level in &mut *levels {
        level.pods.get_or_insert(pods);
    }
    levels.sort_by_key(|level| (std::cmp::Reverse(level.pods), level.source));
    let mut outer = (pods, "the job".to_owned());
    for level in &*levels {
        let (label, size) = (level.label(), level.size());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if !(1..=317).contains(&label.len()) || !label.chars().all(is_plain) {
            let start: String = label.chars().take(80).collect();
            return Err(Error::invalid(
                "levels",
                format!("{start:?} is not the key of a label"),
            ));
        }
        // As `GetTaskTreeLevels` in ascend-for-volcano's `common/util`.
        if size == 0 || !outer.0.is_multiple_of(size) {
            let problem = format!(
                "groups of {size} do not divide the {} of {} evenly",
                counted(outer.0, "pod"),
                outer.1
            );
            return Err(Error::invalid(format!("level {label}"), problem));
        }
        outer = (size, format!("level {label}"));
    }
    Ok(())
}
