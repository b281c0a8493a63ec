//! Virtual NPUs: the slices that the device plugin can cut from a chip, and which fit together.
//!
//! The rules are those of ascend-for-volcano: `getJobTemplate` in `plugin/factory.go`,
//! `plugin/vnode.go`, and `internal/npu/vnpu/`.

use std::fmt;

use super::naming::Grant;
use super::plugin::quote;
use super::selector::Labels;
use Dvpp::{All, None as Without, Shared};

/// A slice's share of the chip's image and video engines (DVPP).
#[derive(Clone, Copy, Debug, PartialEq)]
enum Dvpp {
    Shared,
    All,
    None,
}

#[derive(Debug, PartialEq)]
pub(super) struct Template {
    pub(super) name: &'static str,
    /// How the template appears in the names of its slices, such as `2c` in `Ascend910-2c-100-3`.
    pub(super) kind: &'static str,
    cores: u32,
    cpus: u32,
    /// The slice's memory. Zero if memory is divided in proportion to cores, and so cannot run out
    /// first.
    gigabytes: u32,
    dvpp: Dvpp,
}

const fn template(
    name: &'static str,
    kind: &'static str,
    [cores, cpus, gigabytes]: [u32; 3],
    dvpp: Dvpp,
) -> Template {
    Template {
        name,
        kind,
        cores,
        cpus,
        gigabytes,
        dvpp,
    }
}

// Among templates of equal cores, those with more AI CPUs come first.
const OF_310P: &[Template] = &[
    template("vir01", "1c", [1, 1, 0], Shared),
    template("vir02", "2c", [2, 2, 0], Shared),
    template("vir02_1c", "2c.1cpu", [2, 1, 0], Shared),
    template("vir04", "4c", [4, 4, 0], Shared),
    template("vir04_4c_dvpp", "4c.4cpu.dvpp", [4, 4, 0], All),
    template("vir04_3c", "4c.3cpu", [4, 3, 0], Shared),
    template("vir04_3c_ndvpp", "4c.3cpu.ndvpp", [4, 3, 0], Without),
];
/// The templates for chips of 24 AI cores. The A3 lacks the first.
const OF_24_CORES: &[Template] = &[
    template("vir03_1c_8g", "3c.1cpu.8g", [3, 1, 8], Shared),
    template("vir06_1c_16g", "6c.1cpu.16g", [6, 1, 16], Shared),
    template("vir12_3c_32g", "12c.3cpu.32g", [12, 3, 32], Shared),
];
const OF_20_CORES: &[Template] = &[
    template("vir05_1c_16g", "5c.1cpu.16g", [5, 1, 16], Shared),
    template("vir10_3c_32g", "10c.3cpu.32g", [10, 3, 32], Shared),
];
const OF_910B4: &[Template] = &[
    template("vir05_1c_8g", "5c.1cpu.8g", [5, 1, 8], Shared),
    template("vir10_4c_16g_m", "10c.4cpu.16g.dvpp", [10, 4, 16], All),
    template("vir10_3c_16g", "10c.3cpu.16g", [10, 3, 16], Shared),
    template(
        "vir10_3c_16g_nm",
        "10c.3cpu.16g.ndvpp",
        [10, 3, 16],
        Without,
    ),
];

impl Template {
    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        [OF_310P, OF_24_CORES, OF_20_CORES, OF_910B4]
            .into_iter()
            .flatten()
    }
}

/// The capacity of each chip of a node, and the templates that it can be cut by.
#[derive(Debug, PartialEq)]
pub(super) struct ChipKind {
    pub(super) cores: u32,
    cpus: u32,
    gigabytes: u32,
    templates: &'static [Template],
}

impl ChipKind {
    /// Derives the capacity from the node's labels: the chip's name, a `servertype` such as
    /// `Ascend310P-8`, and the chip's memory such as `64G`.
    pub(super) fn new(
        model: &str,
        server_type: &str,
        memory: Option<&str>,
    ) -> Result<Self, String> {
        let mut parts = server_type.split('-');
        let (family, cores) = (parts.next(), parts.next().and_then(|n| n.parse().ok()));
        let Some(cores @ 1..=255) = cores else {
            return Err(format!(
                "its label servertype is {}, and must give a chip's AI cores as Ascend310P-8 does",
                quote(server_type)
            ));
        };
        let (cpus, gigabytes, templates) = match (family.unwrap_or_default(), model, cores) {
            ("Ascend310P", ..) => (7, 0, OF_310P),
            ("Ascend910A3", _, 20) | (_, "910B3" | "910B4-1", _) => (6, 64, OF_20_CORES),
            ("Ascend910A3", _, 24) => (6, 64, &OF_24_CORES[1..]),
            (_, "910B1" | "910B2" | "910B2C", _) => (6, 64, OF_24_CORES),
            (_, "910B4", _) => (6, 32, OF_910B4),
            // An unknown chip has no templates, but can still be given out whole.
            _ => (0, 0, &[][..]),
        };
        let labelled = memory.and_then(|text| text.strip_suffix('G')?.parse().ok());
        let gigabytes = labelled.unwrap_or(gigabytes);
        Ok(Self {
            cores,
            cpus,
            gigabytes,
            templates,
        })
    }

    pub(super) fn template(&self, name: &str) -> Option<&'static Template> {
        self.templates.iter().find(|template| template.name == name)
    }

    /// Whether `grant` matches a request for this many AI cores.
    pub(super) fn explains(&self, grant: Grant, cores: u32) -> bool {
        match grant.template.map(|name| self.template(name)) {
            Some(template) => grant.chips.len() == 1 && template.is_some_and(|t| t.cores == cores),
            None => grant.chips.len() * self.cores == cores,
        }
    }

    /// The templates for a pod with these labels: first the template that the pod asks for, then the
    /// fallbacks with fewer AI CPUs.
    pub(super) fn choices(
        &self,
        cores: u32,
        labels: &Labels,
    ) -> Result<Vec<&'static Template>, String> {
        let dvpp = match labels.get("vnpu-dvpp") {
            Some("yes") => All,
            Some("no") => Without,
            Some("null") | None => Shared,
            Some(other) => {
                return Err(format!(
                    "label vnpu-dvpp is {}; valid values: yes, no, null",
                    quote(other)
                ));
            }
        };
        let with = |dvpp| {
            let templates = self.templates.iter();
            Vec::from_iter(templates.filter(|t| (t.cores, t.dvpp) == (cores, dvpp)))
        };
        let mut choices = Some(with(dvpp))
            .filter(|found| !found.is_empty())
            .unwrap_or_else(|| with(Shared));
        if choices.is_empty() {
            let mut sizes: Vec<_> = self
                .templates
                .iter()
                .map(|t| format!("{}, ", t.cores))
                .collect();
            sizes.dedup();
            return Err(format!(
                "no slice of its chips has {cores} AI cores; valid values: {}whole chips of {} each",
                sizes.concat(),
                self.cores
            ));
        }
        if labels.get("vnpu-level") != Some("high") {
            choices.drain(..choices.len() - 1);
        }
        Ok(choices)
    }
}

/// One chip, and the slices that are cut from it.
#[derive(Clone)]
pub(super) struct Chip<'a> {
    kind: &'a ChipKind,
    slices: Vec<&'static Template>,
    /// A bit mask of the groups of cores that slices are known to be in.
    groups: u8,
}

impl<'a> Chip<'a> {
    pub(super) fn new(kind: &'a ChipKind) -> Self {
        Self {
            kind,
            slices: Vec::new(),
            groups: 0,
        }
    }

    pub(super) fn cut(&mut self, template: &'static Template, group: Option<u8>) {
        self.slices.push(template);
        self.groups |= group
            .and_then(|group| 1_u8.checked_shl(group.into()))
            .unwrap_or(0);
    }

    fn used(&self, amount: fn(&Template) -> u32) -> u32 {
        self.slices.iter().map(|slice| amount(slice)).sum()
    }

    pub(super) fn free_cores(&self) -> u32 {
        self.kind.cores.saturating_sub(self.used(|t| t.cores))
    }

    /// The resource, if any, that the chip lacks for one more slice of template `new`.
    pub(super) fn lacks(&self, new: &Template) -> Option<&'static str> {
        let exceeds = |amount: fn(&Template) -> u32, limit| self.used(amount) + amount(new) > limit;
        let clashes =
            |old: &&Template| matches!((old.dvpp, new.dvpp), (All, All | Shared) | (Shared, All));
        // A 310P has four groups of two cores, and only a slice of one core can join a group in use.
        let is_scattered =
            self.kind.templates == OF_310P && self.groups.count_ones() + new.cores / 2 > 4;
        let shortages = [
            (exceeds(|t| t.cores, self.kind.cores), "AI cores"),
            (exceeds(|t| t.cpus, self.kind.cpus), "AI CPUs"),
            (exceeds(|t| t.gigabytes, self.kind.gigabytes), "memory"),
            (self.slices.iter().any(clashes), "DVPP"),
            (is_scattered, "whole groups of cores"),
        ];
        shortages
            .into_iter()
            .find_map(|(is_short, what)| is_short.then_some(what))
    }
}

impl fmt::Display for Chip<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: Vec<_> = self.slices.iter().map(|slice| slice.name).collect();
        names.sort_unstable();
        let ChipKind {
            cores,
            cpus,
            gigabytes,
            ..
        } = self.kind;
        let (used_cores, used_cpus) = (self.used(|t| t.cores), self.used(|t| t.cpus));
        write!(
            f,
            "{} ({used_cores} of {cores} AI cores, {used_cpus} of {cpus} AI CPUs",
            names.join(", ")
        )?;
        match self.used(|t| t.gigabytes) {
            0 => write!(f, ")"),
            used => write!(f, ", {used} of {gigabytes} GB)"),
        }
    }
}
