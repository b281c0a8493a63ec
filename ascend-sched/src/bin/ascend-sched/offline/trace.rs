//! The trace file: a table of jobs, as a program or a spreadsheet saves it.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ascend_sched::replay::TraceJob;
use csv::StringRecord;

/// The names that each needed column may have.
const COLUMNS: [&[&str]; 3] = [
    &["submission_time"],
    &["duration"],
    &["num_gpu", "num_npu", "chips"],
];
/// How many rows of titles and notes may stand above the header.
const MAX_ROWS_ABOVE: usize = 20;
/// Some 3,000 years. More is a Unix time in milliseconds.
const MAX_SECONDS: f64 = 1e11;

pub(super) fn parse(text: &str) -> Result<Vec<TraceJob>> {
    let text = text.trim_start_matches('\u{feff}');
    let header = Header::find(text)?;
    let mut jobs = Vec::new();
    let mut last = header.start;
    for row in rows(text, header.delimiter).skip_while(|(start, _)| *start <= header.start) {
        let (start, cells) = row;
        last = start;
        // Joining two exports repeats the header.
        if cells != header.cells {
            jobs.push(
                header
                    .job(&cells)
                    .with_context(|| format!("line {}", line_at(text, start)))?,
            );
        }
    }
    let rest = text[last..].trim_end();
    let swallows_rows = rest.matches('"').count() % 2 == 1 && rest.contains(['\n', '\r']);
    ensure!(
        !swallows_rows,
        "line {}: a quotation mark is never closed",
        line_at(text, last)
    );
    Ok(jobs)
}

/// The rows that are not blank, each with the offset at which it starts.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(delimiter);
    // Text in memory, in rows of any length, leaves the reader no way to fail.
    let records = builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten();
    records
        .filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
        .map(|cells| {
            let after_previous = cells
                .position()
                .map_or(0, |position| position.byte() as usize);
            (
                text.len()
                    - text[after_previous..]
                        .trim_start_matches(['\r', '\n'])
                        .len(),
                cells,
            )
        })
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

struct Header {
    start: usize,
    delimiter: u8,
    cells: StringRecord,
    /// Where each of [`COLUMNS`] stands.
    positions: [usize; 3],
}

impl Header {
    /// The first row that names the most columns, with whichever delimiter makes it so.
    fn find(text: &str) -> Result<Self> {
        let is_one_of = |cell: &str, names: &[&str]| {
            let cell = cell
                .trim_matches('"')
                .to_lowercase()
                .replace([' ', '-'], "_");
            names.contains(&cell.as_str())
        };
        let missing = |cells: &StringRecord| {
            COLUMNS
                .iter()
                .filter(|names| !cells.iter().any(|cell| is_one_of(cell, names)))
                .count()
        };
        let candidates = b",;\t".iter().flat_map(|&delimiter| {
            rows(text, delimiter)
                .take(MAX_ROWS_ABOVE + 1)
                .map(move |(start, cells)| (start, delimiter, cells))
        });
        let (start, delimiter, cells) = candidates
            .min_by_key(|(.., cells)| missing(cells))
            .context("the file is empty")?;

        let line = line_at(text, start);
        ensure!(
            missing(&cells) < COLUMNS.len(),
            "line {line}: there is no header; a trace is CSV in UTF-8, with the columns submission_time, duration and num_gpu"
        );
        let mut positions = [0; 3];
        for (position, names) in positions.iter_mut().zip(COLUMNS) {
            let mut found = (0..cells.len()).filter(|&index| is_one_of(&cells[index], names));
            *position = found.next().with_context(|| {
                format!("line {line}: no column is named {}", names.join(" or "))
            })?;
            if let Some(other) = found.next() {
                bail!(
                    "line {line}: columns {} and {} both give {}; keep one",
                    *position + 1,
                    other + 1,
                    names[0]
                );
            }
        }
        Ok(Self {
            start,
            delimiter,
            cells,
            positions,
        })
    }

    fn job(&self, cells: &StringRecord) -> Result<TraceJob> {
        ensure!(
            cells.iter().skip(self.cells.len()).all(str::is_empty),
            "it has {} cells, and the header has {}",
            cells.len(),
            self.cells.len()
        );
        let is_total = |cell: &str| {
            ["total", "grand total", "sum"]
                .iter()
                .any(|word| cell.eq_ignore_ascii_case(word))
        };
        ensure!(
            !cells.get(0).is_some_and(is_total),
            "{:?} looks like a row of totals; remove it, or rename the job",
            &cells[0]
        );

        let cell = |column: usize| cells.get(self.positions[column]).unwrap_or("");
        let name = |column: usize| self.cells[self.positions[column]].to_owned();
        let submitted = self.seconds(cell(0)).with_context(|| name(0))?;
        let duration = self.seconds(cell(1)).with_context(|| name(1))?;
        let chips = self.chips(cell(2)).with_context(|| name(2))?;
        Ok(TraceJob::new(submitted, duration, chips))
    }

    fn seconds(&self, cell: &str) -> Result<Duration> {
        let seconds = self.number(cell, "seconds")?;
        ensure!(
            (0.0..=MAX_SECONDS).contains(&seconds),
            "{} is out of range; valid values: 0 to {MAX_SECONDS:e} seconds",
            quote(cell)
        );
        Ok(Duration::from_secs_f64(seconds.abs()))
    }

    fn chips(&self, cell: &str) -> Result<u32> {
        let chips = self.number(cell, "chips")?;
        ensure!(
            f64::from(chips as u32) == chips,
            "{} is not a whole number from 0 to {}",
            quote(cell),
            u32::MAX
        );
        Ok(chips as u32)
    }

    fn number(&self, cell: &str, unit: &str) -> Result<f64> {
        ensure!(!cell.is_empty(), "it is empty");
        // Spreadsheets separate with something other than commas where the comma is the decimal
        // mark, and there a point may group thousands.
        let marks: &[char] = if self.delimiter == b',' {
            &[',']
        } else {
            &[',', '.']
        };
        let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let may_be_grouped = cell.split_once(marks).is_some_and(|(head, tail)| {
            (1..=3).contains(&head.len())
                && !head.starts_with('0')
                && tail.len() == 3
                && digits(head)
                && digits(tail)
        });
        ensure!(
            !may_be_grouped,
            "{} could be thousands or a fraction; save numbers with no thousands separator, and fractions with two or four decimals",
            quote(cell)
        );
        let number = cell.replacen(',', ".", 1).parse().ok();
        number.with_context(|| format!("{} is not a plain number of {unit}", quote(cell)))
    }
}

fn quote(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
