//! Names what images show.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ascend_examples::models::{Classifier, Compute, DEFAULT_CLASSIFIER, Float, Source, Verdict};
use ascend_examples::program::{self, printable};
use clap::Parser;
use serde::Serialize;

/// Prints the likeliest labels of each image, from a ResNet.
#[derive(Parser)]
#[command(name = "classify", version)]
struct Arguments {
    /// A name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "M", default_value = DEFAULT_CLASSIFIER)]
    model: PathBuf,
    /// How many labels to print for each image
    #[arg(long, value_name = "N", default_value = "5")]
    top: NonZero<usize>,
    /// The type to compute in
    #[arg(long, value_enum, default_value_t)]
    dtype: Float,
    /// The device to run on
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
    /// Print one object a line, with the file, its labels and all the logits
    #[arg(long)]
    json: bool,
    /// Files in JPEG, PNG, WebP, GIF or BMP
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    labels: Vec<&'a str>,
    logits: &'a [f32],
}

fn main() -> ExitCode {
    let mut is_any_unreadable = false;
    let code = program::run("classify", || {
        classify(&Arguments::parse(), &mut is_any_unreadable)
    });
    if is_any_unreadable {
        ExitCode::FAILURE
    } else {
        code
    }
}

fn classify(arguments: &Arguments, is_any_unreadable: &mut bool) -> Result<()> {
    let source = Source::open(&arguments.model)?;
    let compute = Compute::new(arguments.device, arguments.dtype)?;
    eprintln!("classify: {} on {compute}", arguments.dtype);
    if let Some(warning) = compute.overflow_warning()? {
        eprintln!("classify: {warning}");
    }
    let classifier = Classifier::load(&source, &compute)?;
    for (verdict, file) in classifier
        .classify(&arguments.images)?
        .zip(&arguments.images)
    {
        let file = file.to_string_lossy();
        match verdict? {
            Verdict::Logits(logits) => print(arguments, &file, classifier.labels(), &logits)?,
            Verdict::Unreadable(error) => {
                eprintln!(
                    "classify: {}",
                    printable(&format!("cannot read {file}: {error}"))
                );
                *is_any_unreadable = true;
            }
        }
    }
    compute.finish()
}

fn print(arguments: &Arguments, file: &str, labels: &[String], logits: &[f32]) -> Result<()> {
    let mut best: Vec<_> = labels.iter().zip(logits).collect();
    best.sort_by(|a, b| b.1.total_cmp(a.1));
    best.truncate(arguments.top.get());
    let mut out = std::io::stdout().lock();
    if arguments.json {
        let labels = best.iter().map(|(label, _)| label.as_str()).collect();
        writeln!(
            out,
            "{}",
            serde_json::to_string(&Line {
                file,
                labels,
                logits
            })?
        )?;
        return Ok(());
    }
    let weight = |logit: &f32| (logit - best[0].1).exp();
    let total: f32 = logits.iter().map(weight).sum();
    writeln!(out, "{}", printable(file))?;
    for (label, logit) in &best {
        writeln!(
            out,
            "{:7.1}%  {}",
            100.0 * weight(logit) / total,
            printable(label)
        )?;
    }
    Ok(())
}
