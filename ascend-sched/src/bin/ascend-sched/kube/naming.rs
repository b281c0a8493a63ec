//! What the device plugin calls its resources and chips, and how a pod's annotations list them.

use ascend_sched::ChipSet;

use super::plugin::quote;
use super::vnpu::Template;

// Pods ask for chips as one of these resources. The annotation of the same name lists what they get.
pub(super) const ASCEND_910: &str = "huawei.com/Ascend910";
pub(super) const ASCEND_310P: &str = "huawei.com/Ascend310P";
pub(super) const ASCEND_950: &str = "huawei.com/npu";
/// The resource for AI cores, on a node that cuts its chips into slices on demand.
pub(super) const CORES: &str = "huawei.com/npu-core";

/// The default prefixes of chip names, which come before the id. The plugin can be configured with
/// others.
const PREFIXES: [&str; 3] = ["Ascend910-", "Ascend310P-", "npu-"];
/// The longest prefix of a chip's name, from `deviceNamePattern` in the plugin's `customname` package.
const MAX_PREFIX: usize = 16;

/// Whether the extender must choose the chips of a pod that asks for this resource. False for static
/// slices, such as `huawei.com/Ascend910-10c.3cpu.32g`, which kubelet picks by itself.
pub(super) fn is_npu(resource: &str, renamed: &[String]) -> bool {
    let is_huaweis = resource.strip_prefix("huawei.com/").is_some_and(|name| {
        let starts_with = |word: &str| {
            name.get(..word.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        (starts_with("ascend") || starts_with("npu"))
            && !name.rsplit('-').take(1).any(is_slice_kind)
    });
    is_huaweis || renamed.iter().any(|name| name == resource)
}

/// Whether `text` names a kind of slice, such as `2c` or `10c.3cpu.32g`.
fn is_slice_kind(text: &str) -> bool {
    let cores = text
        .split('.')
        .next()
        .and_then(|first| first.strip_suffix('c'));
    cores.is_some_and(|cores| cores.parse::<u8>().is_ok())
}

/// The name of a chip, such as `Ascend910-3`, or of a slice of it, such as `Ascend910-2c-100-3`.
pub(super) struct ChipName<'a> {
    pub(super) prefix: &'a str,
    /// The physical chip.
    pub(super) id: u32,
    /// The kind of slice.
    pub(super) slice: Option<&'a str>,
    /// The group of cores that a 310P's slice is in, which the plugin appends as `_1`.
    pub(super) group: Option<u8>,
}

impl<'a> ChipName<'a> {
    pub(super) fn parse(name: &'a str) -> Result<Self, String> {
        Self::read(name.trim()).ok_or_else(|| {
            format!(
                "{} is not a chip's name, such as Ascend910-0 to Ascend910-63",
                quote(name)
            )
        })
    }

    fn read(name: &'a str) -> Option<Self> {
        let mut parts = name.rsplitn(4, '-');
        let (prefix, id, slice) = match [(); 4].map(|()| parts.next()) {
            [Some(id), _, Some(kind), Some(family)] if is_slice_kind(kind) => {
                (&name[..=family.len()], id, Some(kind))
            }
            _ => {
                let prefix = name.trim_end_matches(|c: char| c.is_ascii_digit());
                (prefix, &name[prefix.len()..], None)
            }
        };
        let (id, group) = id.split_once('_').unwrap_or((id, ""));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-';
        // A chip that is shared by count has names such as `Ascend310P-0-1`.
        let is_share = |known: &&str| prefix.starts_with(known) && prefix != *known;
        let is_valid = (2..=MAX_PREFIX).contains(&prefix.len())
            && prefix.chars().all(is_plain)
            && !PREFIXES.iter().any(is_share);
        Some(Self {
            prefix,
            id: id.parse().ok().filter(|&id| is_valid && id < u64::BITS)?,
            slice,
            group: group.parse().ok(),
        })
    }

    pub(super) fn chip(&self) -> ChipSet {
        ChipSet::from_bits(1 << self.id)
    }
}

/// The names in a list such as `Ascend910-4,Ascend910-5`.
pub(super) fn parse_list(list: &str) -> impl Iterator<Item = Result<ChipName<'_>, String>> {
    let names = list.split(',').filter(|name| !name.trim().is_empty());
    names.map(ChipName::parse)
}

pub(super) fn list(prefix: &str, chips: ChipSet) -> String {
    let names: Vec<_> = chips.iter().map(|id| format!("{prefix}{id}")).collect();
    names.join(",")
}

/// The part of a node that one pod gets: whole chips, or a slice of one chip.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Grant {
    pub(super) chips: ChipSet,
    /// The name of the slice's template.
    pub(super) template: Option<&'static str>,
}

impl From<ChipSet> for Grant {
    fn from(chips: ChipSet) -> Self {
        Self {
            chips,
            template: None,
        }
    }
}

impl Grant {
    /// Parses a list of chip or slice names, such as `Ascend910-4,Ascend910-5`.
    pub(super) fn from_names(list: &str) -> Result<Self, String> {
        parse_list(list).try_fold(Self::default(), |grant, name| {
            let name = name?;
            let mut templates =
                Template::all().filter(|template| Some(template.kind) == name.slice);
            Ok(Self {
                chips: grant.chips | name.chip(),
                template: templates.next().map(|template| template.name),
            })
        })
    }

    /// Reads the annotation [`CORES`]: `3-vir02` for a slice, and `0,1` for whole chips.
    pub(super) fn from_cores(text: &str) -> Result<Self, String> {
        let read = || {
            let (ids, template) = match text.split_once('-') {
                Some((id, name)) => (id, Some(Template::all().find(|t| t.name == name)?.name)),
                None => (text, None),
            };
            let ids = ids.split(',').map(|id| id.parse().unwrap_or(u32::MAX));
            let chips = ChipSet::from_ids(ids).ok()?;
            Some(Self { chips, template })
        };
        read().ok_or_else(|| format!("{} is not like 3-vir02 or 0,1", quote(text)))
    }

    /// The inverse of [`Self::from_cores`].
    pub(super) fn to_cores(self) -> String {
        let ids = list("", self.chips);
        match self.template {
            Some(template) => format!("{ids}-{template}"),
            None => ids,
        }
    }
}
