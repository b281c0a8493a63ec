//! The table, the JSON lines, and the line about speed.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use ascend_examples::program::printable;
use ascend_rt::Device;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::compute::Job;
use crate::each::{Answer, Value};
use crate::global::Threshold;

/// A tensor's file, where another has a tensor of the same name.
fn file_if_ambiguous(job: &Job, place: usize) -> Option<String> {
    let input = &job.inputs[place].0;
    let is_namesake = |other: usize| {
        job.inputs
            .get(other)
            .is_some_and(|(other, _)| other.name() == input.name())
    };
    input
        .file()
        .filter(|_| is_namesake(place.wrapping_sub(1)) || is_namesake(place + 1))
        .map(|file| file.display().to_string())
}

fn json_value(value: Value) -> Result<serde_json::Value> {
    Ok(match value {
        // As f64, which is how a reader will parse it, so that it gets the exact value.
        Value::Float(value) if value.is_finite() => f64::from(value).into(),
        Value::Float(value) => value.to_string().into(),
        Value::Integer(value) => serde_json::to_value(value)?,
    })
}

/// The first three columns of a table.
fn description(job: &Job, place: usize) -> Vec<String> {
    let (input, dtype) = &job.inputs[place];
    let file = file_if_ambiguous(job, place).map_or(String::new(), |file| format!(" ({file})"));
    let name = printable(&format!("{}{file}", input.name()));
    vec![name, dtype.to_string(), format!("{:?}", input.shape())]
}

fn value_heading(job: &Job) -> &'static str {
    if job.abs { "|value|" } else { "value" }
}

pub(crate) fn json(out: &mut impl Write, job: &Job, answers: &[Answer]) -> Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        tensor: &'a str,
        dtype: &'a str,
        shape: &'a [usize],
        q: Box<RawValue>,
        k: usize,
        value: serde_json::Value,
        index: i64,
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<String>,
    }
    for answer in answers {
        let (input, dtype) = &job.inputs[answer.input];
        let line = Line {
            tensor: input.name(),
            dtype: dtype.name(),
            shape: input.shape(),
            q: RawValue::from_string(job.quantiles[answer.quantile].to_string())?,
            k: answer.k,
            value: json_value(answer.value)?,
            index: answer.index,
            file: file_if_ambiguous(job, answer.input),
        };
        writeln!(out, "{}", serde_json::to_string(&line)?)?;
    }
    Ok(())
}

pub(crate) fn table(out: &mut impl Write, job: &Job, answers: &[Answer]) -> Result<()> {
    let row = |answer: &Answer| {
        let value = match answer.value {
            Value::Float(value) => format!("{value:?}"),
            Value::Integer(value) => value.to_string(),
        };
        let q = job.quantiles[answer.quantile].to_string();
        let numbers = vec![q, answer.k.to_string(), value, answer.index.to_string()];
        [description(job, answer.input), numbers].concat()
    };
    let header = [
        "tensor",
        "dtype",
        "shape",
        "q",
        "k",
        value_heading(job),
        "index",
    ];
    columns(out, &header, 3, answers.iter().map(row))
}

pub(crate) fn global(
    out: &mut impl Write,
    job: &Job,
    (n, thresholds): (usize, Vec<Threshold>),
    is_json: bool,
) -> Result<()> {
    let mut found = job.quantiles.iter().zip(&thresholds);
    if is_json {
        return found.try_for_each(|(q, Threshold { k, value, .. })| {
            let value = json_value(Value::Float(*value))?;
            Ok(writeln!(
                out,
                r#"{{"q":{q},"k":{k},"n":{n},"value":{value}}}"#
            )?)
        });
    }
    let row = |(q, it): (_, &Threshold)| {
        vec![
            format!("{q}"),
            it.k.to_string(),
            n.to_string(),
            format!("{:?}", it.value),
        ]
    };
    columns(out, &["q", "k", "n", value_heading(job)], 0, found.map(row))?;

    writeln!(out, "\nThe share of each tensor that is at most the value:")?;
    let names = Vec::from_iter(job.quantiles.iter().map(|q| format!("q={q}")));
    let mut header = vec!["tensor", "dtype", "shape"];
    header.extend(names.iter().map(String::as_str));
    let row = |place: usize| {
        let len = job.inputs[place].0.shape().iter().product::<usize>() as f64;
        let share = |it: &Threshold| format!("{:.2}%", 100.0 * it.counts[place] as f64 / len);
        [
            description(job, place),
            thresholds.iter().map(share).collect(),
        ]
        .concat()
    };
    columns(out, &header, 3, (0..job.inputs.len()).map(row))
}

/// The first `texts` columns are aligned to the left, and the others to the right.
fn columns(
    out: &mut impl Write,
    header: &[&str],
    texts: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<()> {
    let header = Vec::from_iter(header.iter().map(ToString::to_string));
    let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
    // One very long cell sticks out, and does not widen every row.
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0).min(100)
    };
    let widths = Vec::from_iter((0..rows[0].len()).map(width));
    for row in &rows {
        let pad = |(column, (cell, width)): (usize, (&String, &usize))| match column < texts {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        };
        let cells = Vec::from_iter(row.iter().zip(&widths).enumerate().map(pad));
        writeln!(out, "{}", cells.join("  "))?;
    }
    Ok(())
}

pub(crate) fn summary(job: &Job, device: &Device, time: Duration) -> String {
    let (backend, megabytes, seconds) = (
        device.backend(),
        job.bytes() as f64 / 1e6,
        time.as_secs_f64(),
    );
    format!(
        "back end: {backend}; {} x {}\nthroughput: {:.0} MB/s{} ({} tensors, {megabytes:.1} MB, {seconds:.3} s)",
        job.devices,
        device.soc_name(),
        megabytes / seconds,
        if backend.is_simulated() {
            " on this CPU, not on an NPU"
        } else {
            ""
        },
        job.inputs.len(),
    )
}
