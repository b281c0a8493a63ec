//! Continues a prompt.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use ascend_examples::models::text::{TextStream, decode, for_terminal, json_string};
use ascend_examples::models::{Compute, DEFAULT_DECODER, Float, Generator, Sampler, Source, Stop};
use ascend_examples::program;
use clap::Parser;

/// Continues a prompt with a Llama-family model, and prints the text as it comes.
#[derive(Parser)]
#[command(name = "generate", version)]
struct Arguments {
    /// A name on the Hugging Face hub, or a folder
    #[arg(long, value_name = "M", default_value = DEFAULT_DECODER)]
    model: PathBuf,
    /// Stop after this many new tokens
    #[arg(long, value_name = "N", default_value_t = 128)]
    max_tokens: usize,
    /// Draw each token from the K likeliest; 1 is greedy
    #[arg(long, value_name = "K", default_value = "50")]
    top_k: NonZeroUsize,
    /// Divide the logits by this before drawing; 0 is greedy
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f32,
    /// Repeat an earlier run's draws [default: random, and printed]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The type to compute in
    #[arg(long, value_enum, default_value_t)]
    dtype: Float,
    /// The device to run on
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
    /// Print {"tokens": [new ids], "text": ...} at the end instead
    #[arg(long)]
    json: bool,
    /// The text to continue, used as given, with no chat template
    prompt: String,
}

fn main() -> ExitCode {
    program::run("generate", || generate(&Arguments::parse()))
}

fn generate(arguments: &Arguments) -> Result<()> {
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let sampler = Sampler::new(arguments.top_k, arguments.temperature, seed)?;
    let source = Source::open(&arguments.model)?;
    let compute = Compute::new(arguments.device, arguments.dtype)?;
    let manner = match sampler.is_greedy() {
        true => "greedy".to_owned(),
        false => format!("top {}, seed {seed}", arguments.top_k),
    };
    eprintln!("generate: {} on {compute}, {manner}", arguments.dtype);
    if let Some(warning) = compute.overflow_warning()? {
        eprintln!("generate: {warning}");
    }
    let generator = Generator::load(&source, &compute)?;
    let prompt = generator.encode(&arguments.prompt)?;

    let start = Instant::now();
    let mut generation = generator.generate(&prompt, arguments.max_tokens, sampler)?;
    let mut out = std::io::stdout().lock();
    let mut stream = TextStream::new(generator.tokenizer());
    let mut tokens = Vec::new();
    for token in &mut generation {
        let token = token?;
        tokens.push(token);
        if !arguments.json {
            write!(out, "{}", for_terminal(&stream.push(token)?))?;
            out.flush()?;
        }
    }
    compute.finish()?;
    let seconds = start.elapsed().as_secs_f64();
    if arguments.json {
        let text = json_string(&decode(generator.tokenizer(), &tokens)?);
        writeln!(out, r#"{{"tokens": {tokens:?}, "text": {text}}}"#)?;
    } else {
        writeln!(out, "{}", for_terminal(&stream.finish()?))?;
    }

    let why = match generation.stop() {
        Some(Stop::ContextFull) => "the model's context is full",
        Some(Stop::EndOfSequence) => "the model ended its text",
        Some(Stop::MaxTokens) | None => "reached --max-tokens",
    };
    let place = if compute.is_simulated() {
        " on the simulator"
    } else {
        ""
    };
    eprintln!(
        "generate: {} tokens after a prompt of {}, {:.1} tokens/s{place}; {why}",
        tokens.len(),
        prompt.len(),
        tokens.len() as f64 / seconds,
    );
    Ok(())
}
