//! Reads the times, durations and numbers of chips in a trace's cells.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// The largest number of seconds accepted: about 3,000 years. A larger one is probably a Unix time in
/// milliseconds.
const MAX_SECONDS: f64 = 1e11;
/// The day numbers that spreadsheets store for dates in the years 2000 to 2099.
const DAY_NUMBERS: std::ops::Range<u64> = 36_526..73_051;
/// The date formats accepted besides ISO 8601. All have the year first, so day and month are
/// unambiguous.
const DATE_FORMATS: [&str; 4] = [
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%d %H:%M",
];

/// Whether the cell marks a missing time, as Slurm, pandas or a database writes it.
pub(super) fn is_blank(cell: &str) -> bool {
    let words = ["", "unknown", "none", "nat", "nan", "null", "n/a"];
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Reads the times of one trace.
#[derive(Default)]
pub(super) struct TimeParser {
    /// The kind of the first time. Times of different kinds cannot be compared.
    kind: Option<&'static str>,
    has_fraction: bool,
    is_outside_day_numbers: bool,
}

impl TimeParser {
    /// Whether a spreadsheet may have turned all the dates into numbers of days.
    pub(super) fn may_count_days(&self) -> bool {
        self.has_fraction && !self.is_outside_day_numbers
    }

    pub(super) fn read(&mut self, cell: &str, delimiter: u8) -> Result<Duration> {
        let is_date = cell.len() > 7 && cell.matches(['-', '/', ':']).count() > 1;
        let (kind, time) = if is_date {
            date(cell)?
        } else {
            ("a number of seconds", seconds(cell, delimiter)?)
        };
        self.has_fraction |= time.subsec_nanos() > 0;
        self.is_outside_day_numbers |= !DAY_NUMBERS.contains(&time.as_secs());
        let first = *self.kind.get_or_insert(kind);
        ensure!(
            kind == first,
            "{} is {kind}, but the trace's first time is {first}",
            quote(cell)
        );
        Ok(time)
    }
}

/// Parses a date. Returns its kind (with or without a time zone), and the time since 1970.
fn date(cell: &str) -> Result<(&'static str, Duration)> {
    let zoned = cell
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .parse::<Timestamp>();
    let (kind, stamp) = match zoned {
        Ok(stamp) => ("a date with a time zone", Some(stamp)),
        Err(_) => {
            let mut others = DATE_FORMATS
                .iter()
                .map(|form| DateTime::strptime(form, cell));
            let local = cell.parse().ok().or_else(|| others.find_map(Result::ok));
            let stamp = local.and_then(|local| Offset::UTC.to_timestamp(local).ok());
            ("a date with no time zone", stamp)
        }
    };
    let time = stamp.and_then(|stamp| stamp.as_duration().try_into().ok());
    let time = time.with_context(|| {
        format!(
            "{} is not a date since 1970 with the year first, such as 2024-01-31T08:00:00",
            quote(cell)
        )
    })?;
    Ok((kind, time))
}

/// Reads seconds, `HH:MM:SS` or `D-HH:MM:SS`.
pub(super) fn duration(cell: &str, delimiter: u8) -> Result<Duration> {
    if !cell.contains(':') {
        return seconds(cell, delimiter);
    }
    let read = || {
        let (days, time) = cell.split_once('-').unwrap_or(("0", cell));
        let (hours, rest) = time.split_once(':')?;
        let (minutes, seconds) = rest.split_once(':')?;
        let whole = |text: &str| text.parse::<u32>().ok().map(f64::from);
        let (minutes, seconds) = (whole(minutes)?, seconds.parse::<f64>().ok()?);
        let total = ((whole(days)? * 24.0 + whole(hours)?) * 60.0 + minutes) * 60.0 + seconds;
        let is_valid = minutes < 60.0 && (0.0..60.0).contains(&seconds) && total <= MAX_SECONDS;
        is_valid.then(|| Duration::from_secs_f64(total))
    };
    read().with_context(|| format!("{} is not seconds, HH:MM:SS or D-HH:MM:SS", quote(cell)))
}

fn seconds(cell: &str, delimiter: u8) -> Result<Duration> {
    let seconds = number(cell, "seconds", delimiter)?;
    ensure!(
        (0.0..=MAX_SECONDS).contains(&seconds),
        "{} is out of range; valid values: 0 to {MAX_SECONDS:e} seconds",
        quote(cell)
    );
    Ok(Duration::from_secs_f64(seconds.abs()))
}

/// Reads a number of chips: a plain number, or the count in a Slurm list such as
/// `cpu=8,gres/npu=2,node=1`.
pub(super) fn chips(cell: &str, delimiter: u8) -> Result<u32> {
    if !cell.contains('=') {
        return whole_number(cell, delimiter);
    }
    // Slurm may list a job's chips twice: in total, and by model as in `gres/gpu:a100`.
    let (mut total, mut by_model) = (None, 0_u32);
    for (name, count) in cell
        .split(',')
        .filter_map(|item| item.trim().split_once('='))
    {
        let (kind, model) = name.split_once(':').unwrap_or((name, ""));
        if ["gres/npu", "gres/gpu"].contains(&kind) {
            let sum = match model {
                "" => total.get_or_insert(0),
                _ => &mut by_model,
            };
            *sum = sum.saturating_add(whole_number(count, delimiter)?);
        }
    }
    Ok(total.unwrap_or(by_model))
}

fn whole_number(cell: &str, delimiter: u8) -> Result<u32> {
    let chips = number(cell, "chips", delimiter)?;
    ensure!(
        f64::from(chips as u32) == chips,
        "{} is not a whole number from 0 to {}",
        quote(cell),
        u32::MAX
    );
    Ok(chips as u32)
}

fn number(cell: &str, unit: &str, delimiter: u8) -> Result<f64> {
    ensure!(!cell.is_empty(), "it is empty");
    // In locales where the comma is the decimal mark, spreadsheets use another delimiter, and a point
    // may separate thousands.
    let marks: &[char] = if delimiter == b',' {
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

fn quote(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
