//! Prints sentence embeddings.

mod lines;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ascend_examples::models::{Compute, DEFAULT_ENCODER, Embedder, Embedding, Float, Source};
use ascend_examples::program::{self, printable};
use clap::Parser;

/// Prints an embedding of each text, from a BERT model.
#[derive(Parser)]
#[command(name = "embed", version)]
struct Arguments {
    /// A name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "M", default_value = DEFAULT_ENCODER)]
    model: PathBuf,
    /// The type to compute in
    #[arg(long, value_enum, default_value_t)]
    dtype: Float,
    /// The device to run on
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
    /// Print each whole embedding, as one array a line
    #[arg(long)]
    json: bool,
    /// Read one text a line from this file, or for - from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "texts")]
    input: Option<PathBuf>,
    /// The texts
    #[arg(value_name = "TEXT", required_unless_present = "input")]
    texts: Vec<String>,
}

fn main() -> ExitCode {
    program::run("embed", || embed(&Arguments::parse()))
}

fn embed(arguments: &Arguments) -> Result<()> {
    let input = arguments.input.as_deref().map(lines::open).transpose()?;
    let source = Source::open(&arguments.model)?;
    let compute = Compute::new(arguments.device, arguments.dtype)?;
    eprintln!("embed: {} on {compute}", arguments.dtype);
    if let Some(warning) = compute.overflow_warning()? {
        eprintln!("embed: {warning}");
    }
    let embedder =
        Embedder::load(&source, &compute).map_err(|error| compute.explain_shortage(error))?;
    if !embedder.names_its_pooling() {
        eprintln!(
            "embed: the model has no modules.json, so tokens are averaged, and not normalised"
        );
    }
    let mut printer = Printer {
        is_json: arguments.json,
        max_tokens: embedder.max_tokens(),
        first: None,
        count: 0,
        cut: 0,
    };
    match input {
        None => printer.print(&arguments.texts, &embedder.embed(&arguments.texts)?)?,
        Some((lines, progress)) => {
            let printed = embedder.stream(lines)?.try_for_each(|window| {
                let (texts, embeddings) = window?;
                progress.suspend(|| printer.print(&texts, &embeddings))
            });
            progress.finish_and_clear();
            printed?;
        }
    }
    if printer.cut > MAX_NOTES {
        eprintln!("embed: in all, {} texts were cut", printer.cut);
    }
    compute.finish()
}

/// How many of the texts that were cut get a line of their own.
const MAX_NOTES: usize = 100;

struct Printer {
    is_json: bool,
    max_tokens: usize,
    first: Option<Vec<f32>>,
    count: usize,
    cut: usize,
}

impl Printer {
    fn print(&mut self, texts: &[String], embeddings: &[Embedding]) -> Result<()> {
        let mut out = BufWriter::new(std::io::stdout().lock());
        for (Embedding { values, truncated }, text) in embeddings.iter().zip(texts) {
            self.count += 1;
            self.cut += usize::from(*truncated);
            if *truncated && self.cut <= MAX_NOTES {
                let (number, limit) = (self.count, self.max_tokens);
                eprintln!("embed: text {number} was cut to the model's {limit} tokens");
            }
            if self.is_json {
                writeln!(out, "{}", serde_json::to_string(values)?)?;
                continue;
            }
            if self.first.is_none() {
                let heading = format!("embedding ({} values)", values.len());
                writeln!(out, "{heading:<40}cosine to first  text")?;
            }
            let cosine = cosine(values, self.first.get_or_insert_with(|| values.clone()));
            let start = values.iter().take(4).map(|value| format!("{value:7.4}, "));
            let start = String::from_iter(start);
            writeln!(out, "{start}... {cosine:15.4}  {}", printable(text))?;
        }
        Ok(out.flush()?)
    }
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
