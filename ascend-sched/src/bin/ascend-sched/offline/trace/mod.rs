//! The trace file: a table of jobs, as a program or a spreadsheet saves it.

mod cells;
mod header;
mod rows;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ascend_sched::replay::TraceJob;
use csv::StringRecord;

use cells::TimeParser;
pub(super) use header::Mapping;
use header::{Field, Header};
use rows::line_at;

#[derive(Default)]
pub(super) struct Trace {
    pub(super) jobs: Vec<TraceJob>,
    /// The jobs that cannot be replayed on any cluster, by reason.
    pub(super) skipped: BTreeMap<&'static str, usize>,
    /// The number of Slurm's rows for job steps, which are not jobs.
    pub(super) steps: usize,
}

enum Row {
    Job(TraceJob),
    Skipped(&'static str),
    Step,
}

pub(super) fn parse(text: &str, mappings: &[Mapping]) -> Result<Trace> {
    let text = text.trim_start_matches('\u{feff}');
    let header = Header::find(text, mappings)?;
    let (mut trace, mut times) = (Trace::default(), TimeParser::default());
    let mut last = header.start;
    for row in rows::read(text, header.delimiter) {
        let (start, cells) = row?;
        // Joining two exports repeats the header.
        if start <= header.start || cells == header.cells {
            continue;
        }
        last = start;
        let row = read_row(&header, &cells, &mut times);
        match row.with_context(|| format!("line {}", line_at(text, start)))? {
            Row::Job(job) => trace.jobs.push(job),
            Row::Skipped(reason) => *trace.skipped.entry(reason).or_default() += 1,
            Row::Step => trace.steps += 1,
        }
    }
    let rest = text[last..].trim_end();
    let swallows_rows = rows::has_quotes(header.delimiter)
        && rest.matches('"').count() % 2 == 1
        && rest.contains(['\n', '\r']);
    ensure!(
        !swallows_rows,
        "line {}: a quotation mark is never closed",
        line_at(text, last)
    );
    ensure!(
        header.is_own() || !times.may_count_days(),
        "{}: these look like a spreadsheet's day numbers; save them as dates such as 2024-01-31T08:00:00, or name the column submission_time if they are seconds",
        header.name(Field::Submit)
    );
    Ok(trace)
}

fn check_shape(header: &Header, cells: &StringRecord) -> Result<()> {
    let width = header.cells.len();
    // An empty start or end means that the job never started or ended. So a truncated row is an error,
    // since its missing cells would look empty.
    let has_blanks = header.has(Field::Start) || header.has(Field::End);
    ensure!(
        cells.iter().skip(width).all(str::is_empty)
            && (!has_blanks || cells.len() > header.last_used()),
        "it has {} cells, and the header has {width}",
        cells.len()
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
    Ok(())
}

fn read_row(header: &Header, cells: &StringRecord, times: &mut TimeParser) -> Result<Row> {
    check_shape(header, cells)?;
    let cell = |field| {
        Some(
            cells
                .get(header.position(field)?)
                .unwrap_or("")
                .trim_matches('"'),
        )
    };
    let name = |field| header.name(field).to_owned();
    let is_blank = |field| cell(field).is_some_and(cells::is_blank);
    let delimiter = header.delimiter;
    let chips = cell(Field::Chips).unwrap_or("");

    let is_slurm = header.lists_resources();
    if is_slurm && cell(Field::Id).is_some_and(|id| id.contains('.')) {
        return Ok(Row::Step);
    }
    let mut moment = |field| {
        let moment = cell(field).map(|cell| times.read(cell, delimiter));
        moment.transpose().with_context(|| name(field))
    };
    let submitted = moment(Field::Submit)?.unwrap_or_default();
    // Slurm gives a job that was cancelled in the queue a start time, but no resources.
    if is_blank(Field::Start) || is_slurm && chips.is_empty() {
        return Ok(Row::Skipped("never started"));
    }
    if is_blank(Field::End) {
        return Ok(Row::Skipped("had not ended"));
    }

    let duration: Option<Duration> = match cell(Field::Duration) {
        Some(cell) => {
            Some(cells::duration(cell, delimiter).with_context(|| name(Field::Duration))?)
        }
        None => {
            let start = moment(Field::Start)?.unwrap_or(submitted);
            moment(Field::End)?.and_then(|end| end.checked_sub(start))
        }
    };
    let chips = cells::chips(chips, delimiter).with_context(|| name(Field::Chips))?;
    Ok(match (chips, duration) {
        (0, _) => Row::Skipped("asked for no chip"),
        (_, None) => Row::Skipped("ended before starting"),
        (_, Some(duration)) => Row::Job(TraceJob::new(submitted, duration, chips)),
    })
}
