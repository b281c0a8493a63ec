//! Greedy generation in f32, against transformers on PyTorch's CPU back end.
//!
//! The two take turns on each prompt, with all cores. A time covers reading the prompt and making
//! 32 tokens, but not loading the model. Each side's best round counts.

#[path = "../tests/transformers/reference.rs"]
mod reference;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ascend_examples::models::{Compute, DEFAULT_DECODER, Float, Generator, Sampler, Source};
use ascend_rt::sim::control::Counters;
use reference::{NEW_TOKENS, PROMPTS, Reference};
use serde_json::json;

const ROUNDS: usize = 2;
/// Long enough for the other side's idle threads to stop spinning.
const PAUSE: Duration = Duration::from_millis(250);

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    ascend_rt::allow_simulator();
    let mut reference = Reference::start(&["generate", DEFAULT_DECODER])?;
    let compute = Compute::new(0, Float::F32)?;
    let generator = Generator::load(&Source::open(DEFAULT_DECODER.as_ref())?, &compute)?;

    let (mut ours, mut theirs) = (0.0, 0.0);
    let (mut steps, mut allocations, mut waits) = (0, 0, 0);
    for prompt in PROMPTS {
        let ids = generator.encode(prompt)?;
        let (mut our_best, mut their_best) = (f64::MAX, f64::MAX);
        for _ in 0..ROUNDS {
            let expected = reference.ask(prompt)?;
            their_best = their_best.min(expected["seconds"].as_f64().context("no time")?);
            std::thread::sleep(PAUSE);

            let start = Instant::now();
            let mut generation = generator.generate(&ids, NEW_TOKENS, Sampler::greedy())?;
            let mut tokens = vec![generation.next().context("no token")];
            let counted = Counters::during(|| tokens.extend(generation.by_ref().map(Ok)));
            our_best = our_best.min(start.elapsed().as_secs_f64());
            let tokens = tokens.into_iter().map(|token| token?);
            let tokens = tokens.collect::<Result<Vec<_>>>()?;
            ensure!(json!(tokens) == expected["tokens"], "the tokens differ");
            ensure!(tokens.len() == NEW_TOKENS, "the text ended early");
            steps += NEW_TOKENS - 1;
            allocations += counted.calls_matching("Malloc");
            waits += counted.calls_matching("Synchronize");
            std::thread::sleep(PAUSE);
        }
        println!("{prompt:?}: {our_best:.2} s, and transformers {their_best:.2} s");
        (ours, theirs) = (ours + our_best, theirs + their_best);
    }

    let tokens = (PROMPTS.len() * NEW_TOKENS) as f64;
    println!(
        "figure: `generate` in f32 on {compute}, speed against transformers on the CPU \
         | {:.2}x ({:.1} against {:.1} tokens/s) | at least 1x",
        theirs / ours,
        tokens / ours,
        tokens / theirs,
    );
    if compute.is_simulated() {
        println!(
            "figure: driver allocations and waits in {steps} steps of decoding (simulator) \
             | {allocations} and {waits} | 0 and {steps}"
        );
    }
    Ok(())
}
