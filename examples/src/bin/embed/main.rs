//! Prints sentence embeddings.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use ascend_examples::models::{Compute, DEFAULT_ENCODER, Embedder, Float, Source};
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
    /// The texts
    #[arg(value_name = "TEXT", required = true)]
    texts: Vec<String>,
}

fn main() -> ExitCode {
    program::run("embed", || embed(&Arguments::parse()))
}

fn embed(arguments: &Arguments) -> Result<()> {
    let source = Source::open(&arguments.model)?;
    let compute = Compute::new(arguments.device, arguments.dtype)?;
    eprintln!("embed: {} on {compute}", arguments.dtype);
    if let Some(warning) = compute.overflow_warning()? {
        eprintln!("embed: {warning}");
    }
    let embedder = Embedder::load(&source, &compute)?;
    if !embedder.names_its_pooling() {
        eprintln!(
            "embed: the model has no modules.json, so tokens are averaged, and not normalised"
        );
    }
    let embeddings = embedder.embed(&arguments.texts)?;
    compute.finish()?;

    let mut out = std::io::stdout().lock();
    if !arguments.json {
        let width = embeddings[0].values.len();
        writeln!(
            out,
            "{:<40}cosine to first  text",
            format!("embedding ({width} values)")
        )?;
    }
    for (at, (embedding, text)) in embeddings.iter().zip(&arguments.texts).enumerate() {
        if embedding.truncated {
            let limit = embedder.max_tokens();
            eprintln!(
                "embed: text {} was cut to the model's {limit} tokens",
                at + 1
            );
        }
        if arguments.json {
            writeln!(out, "{}", serde_json::to_string(&embedding.values)?)?;
        } else {
            let first = embedding.values.iter().take(4);
            let first: String = first.map(|value| format!("{value:7.4}, ")).collect();
            let cosine = cosine(&embedding.values, &embeddings[0].values);
            writeln!(out, "{first}... {cosine:15.4}  {}", printable(text))?;
        }
    }
    Ok(())
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
