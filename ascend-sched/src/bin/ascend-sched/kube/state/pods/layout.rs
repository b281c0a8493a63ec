//! The layout that a pod or a gang asks for: blocks, levels, or a rule for the cards of a 310P.

use ascend_sched::job::Level;
use ascend_sched::{Job, Topology};

use super::membership::{MAX_TEXT, number, short};
use crate::kube::objects::Meta;
use crate::kube::plugin::quote;
use crate::kube::selector::Labels;
use crate::levels;

const SP_BLOCK: &str = "sp-block";
const RA_BLOCK: &str = "ra-block";
const REQUIRED: &str = "ascend-sched/required-levels";
const PREFERRED: &str = "ascend-sched/preferred-levels";
/// Huawei's annotation for levels. It is read only if the pod's `schedule_policy` is `multilevel`.
const MULTILEVEL: &str = "huawei.com/affinity-config";

/// The annotations of a pod or PodGroup that a [`Layout`] is made from.
#[derive(Debug, PartialEq)]
pub(crate) struct LayoutAnnotations(Box<[(&'static str, String)]>);

impl LayoutAnnotations {
    pub(super) fn new(meta: &Meta) -> Self {
        let is_multilevel = meta.annotation("huawei.com/schedule_policy") == Some("multilevel");
        let keys = [SP_BLOCK, RA_BLOCK, REQUIRED, PREFERRED].into_iter();
        let keys = keys.chain(is_multilevel.then_some(MULTILEVEL));
        Self(
            keys.filter_map(|key| Some((key, short(meta, key)?)))
                .collect(),
        )
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let found = self.0.iter().find(|(own, _)| *own == key);
        found.map(|(_, value)| value.as_str())
    }
}

#[derive(Clone)]
pub(crate) struct Layout {
    pub(crate) sp_block: Option<u32>,
    ra_block: Option<u32>,
    levels: Vec<Level>,
    /// The topology to use on 310P nodes, if the pod asks for Duo cards.
    duo: Option<&'static str>,
}

impl Layout {
    /// Parses a layout. `read` returns the value of one of the [`LayoutAnnotations`]. `level_labels`
    /// are the node labels of Huawei's `level1`, `level2` and so on.
    pub(crate) fn new<'a>(
        read: impl Fn(&str) -> Result<Option<&'a str>, String>,
        labels: &Labels,
        level_labels: &[String],
    ) -> Result<Self, String> {
        let block = |key| {
            let chips = read(key)?.map(|text| number(key, text, 1..=1 << 24));
            Ok::<_, String>(chips.transpose()?.map(|chips| chips as u32))
        };
        let mut levels = Vec::new();
        for key in [REQUIRED, PREFERRED, MULTILEVEL] {
            let Some(text) = read(key)? else { continue };
            let wrong = |problem: &str| format!("{key} is {}: {problem}", quote(text));
            // A text of the maximum length may have been truncated, so refuse it.
            if text.len() >= MAX_TEXT {
                return Err(wrong(&format!("it must be shorter than {MAX_TEXT} bytes")));
            }
            let kind = if key == PREFERRED {
                Level::preferred
            } else {
                Level::required
            };
            let mut listed = Vec::new();
            for item in text.split(',').filter(|item| !item.trim().is_empty()) {
                listed.push(levels::parse(item, kind).map_err(wrong)?);
            }
            if key == MULTILEVEL {
                listed = numbered(&listed, level_labels).map_err(|problem| wrong(&problem))?;
            }
            levels.extend(listed);
        }
        // As in `get310PCardHandlerName` of ascend-for-volcano.
        let has = |key, value| labels.get(key) == Some(value);
        let duo = has("duo", "true").then(|| match () {
            () if has("npu-310-strategy", "card") => "duo310p-card",
            () if has("distributed", "true") => "duo310p-distributed",
            () => "duo310p",
        });
        Ok(Self {
            sp_block: block(SP_BLOCK)?,
            ra_block: block(RA_BLOCK)?,
            levels,
            duo,
        })
    }

    /// Whether the layout splits the ranks into groups, so that members cannot be placed a few at a
    /// time.
    pub(crate) fn has_groups(&self) -> bool {
        self.sp_block.or(self.ra_block).is_some()
            || self.levels.iter().any(|level| level.group_pods().is_some())
    }

    /// Builds the job for nodes of this topology. `sizes` has the number of chips of each pod.
    pub(crate) fn job(
        &self,
        topology: &Topology,
        sizes: impl IntoIterator<Item = u32>,
    ) -> ascend_sched::Result<Job> {
        let mut job = match (self.duo, topology.name()) {
            (Some(duo), "duo310p" | "card310p") => Job::builder(&Topology::builtin(duo)?),
            _ => Job::builder(topology),
        };
        job = sizes.into_iter().fold(job, |job, chips| job.pod(chips));
        job = self
            .levels
            .iter()
            .cloned()
            .fold(job, |job, level| job.level(level));
        if let Some(chips) = self.sp_block {
            job = job.sp_block(chips);
        }
        if let Some(chips) = self.ra_block {
            job = job.ra_block(chips);
        }
        job.build()
    }
}

/// Replaces the names in `level1=2,level2=4` with their node labels. Returns the outermost level first.
fn numbered(listed: &[Level], labels: &[String]) -> Result<Vec<Level>, String> {
    let level = |number: usize| {
        let name = format!("level{number}");
        let pods = listed
            .iter()
            .find(|level| level.label() == name)
            .and_then(Level::group_pods);
        let pods = pods.ok_or_else(|| format!("it has no {name}=PODS"))?;
        let label = labels.get(number - 1);
        let label =
            label.ok_or_else(|| format!("--level-labels gives no node label for {name}"))?;
        Ok(Level::required(label).pods(pods))
    };
    (1..=listed.len()).rev().map(level).collect()
}
