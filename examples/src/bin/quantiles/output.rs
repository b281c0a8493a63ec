//! The table, the JSON lines, and the line about speed.

use std::io::{BufWriter, Write, stdout};
use std::time::Duration;

use anyhow::Result;
use ascend_examples::program::printable;
use ascend_rt::Device;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::compute::{Answer, Job, Value};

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

pub(crate) fn json(job: &Job, answers: &[Answer]) -> Result<()> {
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
    let mut out = BufWriter::new(stdout().lock());
    for answer in answers {
        let (input, dtype) = &job.inputs[answer.input];
        let line = Line {
            tensor: input.name(),
            dtype: dtype.name(),
            shape: input.shape(),
            q: RawValue::from_string(job.quantiles[answer.quantile].to_string())?,
            k: answer.k,
            value: match answer.value {
                // As f64, which is how a reader will parse it, so that it gets the exact value.
                Value::Float(value) if value.is_finite() => f64::from(value).into(),
                Value::Float(value) => value.to_string().into(),
                Value::Integer(value) => serde_json::to_value(value)?,
            },
            index: answer.index,
            file: file_if_ambiguous(job, answer.input),
        };
        writeln!(out, "{}", serde_json::to_string(&line)?)?;
    }
    Ok(out.flush()?)
}

pub(crate) fn table(job: &Job, answers: &[Answer], summary: &str) -> Result<()> {
    const TEXT_COLUMNS: usize = 3;
    let row = |answer: &Answer| {
        let (input, dtype) = &job.inputs[answer.input];
        let file =
            file_if_ambiguous(job, answer.input).map_or(String::new(), |file| format!(" ({file})"));
        let value = match answer.value {
            Value::Float(value) => format!("{value:?}"),
            Value::Integer(value) => value.to_string(),
        };
        let (name, q) = (
            printable(&format!("{}{file}", input.name())),
            job.quantiles[answer.quantile].to_string(),
        );
        [
            name,
            dtype.to_string(),
            format!("{:?}", input.shape()),
            q,
            answer.k.to_string(),
            value,
            answer.index.to_string(),
        ]
    };
    let header = [
        "tensor",
        "dtype",
        "shape",
        "q",
        "k",
        if job.abs { "|value|" } else { "value" },
        "index",
    ];
    let rows: Vec<_> = std::iter::once(header.map(String::from))
        .chain(answers.iter().map(row))
        .collect();
    // One very long cell sticks out, and does not widen every row.
    let widths: [usize; 7] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
            .min(100)
    });

    let mut out = BufWriter::new(stdout().lock());
    for row in &rows {
        let pad = |(column, (cell, width)): (usize, (&String, usize))| {
            if column < TEXT_COLUMNS {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
        };
        writeln!(
            out,
            "{}",
            row.iter()
                .zip(widths)
                .enumerate()
                .map(pad)
                .collect::<Vec<_>>()
                .join("  ")
        )?;
    }
    writeln!(out, "\n{summary}")?;
    Ok(out.flush()?)
}

pub(crate) fn summary(job: &Job, device: &Device, devices: usize, time: Duration) -> String {
    let (backend, megabytes, seconds) = (
        device.backend(),
        job.bytes() as f64 / 1e6,
        time.as_secs_f64(),
    );
    format!(
        "back end: {backend}; {devices} x {}\nthroughput: {:.0} MB/s{} ({} tensors, {megabytes:.1} MB, {seconds:.3} s)",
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
