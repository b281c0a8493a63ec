//! Finds a trace's header, and the column of each field.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use csv::StringRecord;

use super::rows::{self, line_at};

/// How many rows of titles and notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 20;
const SACCT: &str =
    "sacct --allusers --parsable2 --format=JobID,Submit,Start,End,Elapsed,AllocTRES";

/// The value that a column holds.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Field {
    Submit,
    Duration,
    Chips,
    Start,
    End,
    #[value(skip)]
    Id,
}

/// The names that the column of each [`Field`] may have. Names in one list have equal priority, and an
/// earlier list is preferred to a later one.
const NAMES: [&[&[&str]]; 6] = [
    &[
        &["submission_time"],
        &["submit_time", "submit"],
        &["creation_time"],
    ],
    &[&["duration"], &["elapsedraw"], &["elapsed"]],
    &[
        &["num_gpu", "num_npu", "chips"],
        &["gpu_num", "npu_num"],
        &["alloctres"],
        &["reqtres"],
    ],
    &[&["start_time", "start"], &["scheduled_time"]],
    &[&["end_time", "end"], &["deletion_time"]],
    &[&["jobid"], &["jobidraw"]],
];

/// One `--column FIELD=NAME` option: the column that the user chose for a field.
#[derive(Clone)]
pub(crate) struct Mapping {
    field: Field,
    name: String,
}

impl FromStr for Mapping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mapping = text.split_once('=').and_then(|(field, name)| {
            Some(Self {
                field: Field::from_str(field.trim(), true).ok()?,
                name: plain(name.trim()),
            })
        });
        mapping.ok_or("give FIELD=NAME, where FIELD is submit, start, end, duration or chips")
    }
}

/// Normalizes a column's name: no quotes, lower case, and `_` for each space or hyphen.
fn plain(name: &str) -> String {
    name.trim_matches('"')
        .to_lowercase()
        .replace([' ', '-'], "_")
}

/// The column names of one row, normalized by [`plain`], and the user's mappings.
struct Names<'a>(Vec<String>, &'a [Mapping]);

impl Names<'_> {
    fn mapped(&self, field: Field) -> Option<&str> {
        let mapping = self.1.iter().rfind(|mapping| mapping.field == field);
        mapping.map(|mapping| mapping.name.as_str())
    }

    fn positions(&self, names: &[&str]) -> Vec<usize> {
        let positions = 0..self.0.len();
        positions
            .filter(|&at| names.contains(&self.0[at].as_str()))
            .collect()
    }

    /// The columns that have the best name for the field.
    fn candidates(&self, field: Field) -> Vec<usize> {
        if let Some(name) = self.mapped(field) {
            return self.positions(&[name]);
        }
        let lists = NAMES[field as usize]
            .iter()
            .map(|names| self.positions(names));
        let mut lists = lists.map(|mut found| {
            found.retain(|&at| self.1.iter().all(|mapping| mapping.name != self.0[at]));
            found
        });
        lists.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn has(&self, field: Field) -> bool {
        !self.candidates(field).is_empty()
    }

    /// The fields that a trace needs and this row has no column for.
    fn missing(&self) -> Vec<Field> {
        let needed = [Field::Submit, Field::Duration, Field::Chips].into_iter();
        let is_there = |field| self.has(field) || field == Field::Duration && self.has(Field::End);
        needed.filter(|&field| !is_there(field)).collect()
    }

    /// Whether to read the field's column, if the row has such a column.
    fn uses(&self, field: Field) -> bool {
        let is_named = |field: Field| !self.positions(NAMES[field as usize][0]).is_empty();
        // If the three columns of our own format are present, other columns are read only if the user
        // names them.
        let is_own = [Field::Submit, Field::Duration, Field::Chips]
            .into_iter()
            .all(is_named);
        match field {
            _ if self.mapped(field).is_some() => true,
            Field::Submit | Field::Chips => true,
            Field::Duration if self.mapped(Field::End).is_some() => false,
            // AcmeTrace's Kalos counts the wait as part of its `duration`.
            Field::Duration => {
                is_own || !(is_named(field) && self.has(Field::Start) && self.has(Field::End))
            }
            Field::Start | Field::End | Field::Id => !is_own || self.mapped(Field::End).is_some(),
        }
    }

    fn check(&self) -> Result<()> {
        if let Some(Mapping { name, .. }) = self.1.iter().find(|m| !self.0.contains(&m.name)) {
            bail!("no column is named {name:?}, as --column asks");
        }
        let missing = self.missing();
        let Some(&field) = missing.first() else {
            return Ok(());
        };
        ensure!(
            !self.has(Field::Id),
            "some columns are missing; export the jobs with `{SACCT}`, or name the columns with --column"
        );
        ensure!(
            missing.len() < 3,
            "there is no header; a trace is CSV in UTF-8, with the columns submission_time, duration and num_gpu, or others that --column names"
        );
        let option = field.to_possible_value().unwrap_or_default();
        bail!(
            "no column is named {}; name another with --column {}=NAME",
            NAMES[field as usize][0].join(" or "),
            option.get_name()
        )
    }
}

pub(super) struct Header {
    pub(super) start: usize,
    pub(super) delimiter: u8,
    pub(super) cells: StringRecord,
    /// By [`Field`]: the column to read it from.
    positions: [Option<usize>; NAMES.len()],
    lists_resources: bool,
}

impl Header {
    /// Finds the header: the first row, under any delimiter, that names the most required columns.
    pub(super) fn find(text: &str, mappings: &[Mapping]) -> Result<Self> {
        let names = |cells: &StringRecord| Names(cells.iter().map(plain).collect(), mappings);
        let candidates = rows::DELIMITERS.iter().flat_map(|&delimiter| {
            let rows = rows::read(text, delimiter).map_while(Result::ok);
            rows.take(MAX_ROWS_ABOVE + 1)
                .map(move |(start, cells)| (start, delimiter, cells))
        });
        let best = candidates.min_by_key(|(.., cells)| {
            let names = names(cells);
            (names.missing().len(), !names.has(Field::Id))
        });
        let Some((start, delimiter, cells)) = best else {
            rows::read(text, b',').next().transpose()?;
            bail!("the file is empty");
        };

        let (names, line) = (names(&cells), line_at(text, start));
        names.check().with_context(|| format!("line {line}"))?;
        let mut positions = [None; NAMES.len()];
        for &field in Field::value_variants().iter().chain([&Field::Id]) {
            match names.candidates(field)[..] {
                _ if !names.uses(field) => {}
                [first, second, ..] => bail!(
                    "line {line}: columns {} and {} both give {}; keep one",
                    first + 1,
                    second + 1,
                    NAMES[field as usize][0][0]
                ),
                ref found => positions[field as usize] = found.first().copied(),
            }
        }
        let chips = positions[Field::Chips as usize];
        Ok(Self {
            start,
            delimiter,
            lists_resources: chips.is_some_and(|at| names.0[at].ends_with("tres")),
            cells,
            positions,
        })
    }

    pub(super) fn position(&self, field: Field) -> Option<usize> {
        self.positions[field as usize]
    }

    pub(super) fn has(&self, field: Field) -> bool {
        self.position(field).is_some()
    }

    /// The position of the last column that is read.
    pub(super) fn last_used(&self) -> usize {
        self.positions.into_iter().flatten().max().unwrap_or(0)
    }

    /// The name of the field's column, as the file has it.
    pub(super) fn name(&self, field: Field) -> &str {
        self.position(field).map_or("", |at| &self.cells[at])
    }

    /// Whether the submission column is `submission_time`, whose numbers are always seconds.
    pub(super) fn is_own(&self) -> bool {
        plain(self.name(Field::Submit)) == NAMES[Field::Submit as usize][0][0]
    }

    /// Whether the chips are in one of Slurm's lists of resources.
    pub(super) fn lists_resources(&self) -> bool {
        self.lists_resources
    }
}
