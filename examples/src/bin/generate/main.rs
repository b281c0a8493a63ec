//! Continues prompts.

mod output;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Barrier};

use anyhow::{Context, Result, bail};
use ascend_affinity::AffinityManager;
use ascend_examples::models::{
    Chat, Compute, DEFAULT_DECODER, Float, Generator, Quantization, Sampler, Source,
};
use ascend_examples::program;
use clap::Parser;
use output::Printer;

/// Continues prompts with a Llama-family model, and prints the text as it comes.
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
    /// Of those, draw from the fewest whose chances add up to P
    #[arg(long, value_name = "P", default_value_t = 1.0)]
    top_p: f32,
    /// Divide the logits by this before drawing; 0 is greedy
    #[arg(long, value_name = "T", default_value_t = 1.0)]
    temperature: f32,
    /// Repeat an earlier run's draws [default: random, and printed]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The type to compute in
    #[arg(long, value_enum, default_value_t)]
    dtype: Float,
    /// Keep the layers' weights as integers
    #[arg(long, value_enum)]
    quantize: Option<Quantization>,
    /// The device to run on, or the first of several
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u32,
    /// Split the model over this many devices
    #[arg(long, value_name = "N", default_value = "1")]
    devices: NonZeroUsize,
    /// Take each prompt as a user's message, and apply the model's chat template
    #[arg(long)]
    chat: bool,
    /// Print {"tokens": [new ids], "text": ...} for each prompt instead, one a line
    #[arg(long)]
    json: bool,
    /// The texts to continue, as one batch. Without --chat they are used as given
    #[arg(value_name = "PROMPT", required = true)]
    prompts: Vec<String>,
}

/// What all ranks share.
struct Job {
    arguments: Arguments,
    source: Source,
    sampler: Sampler,
    /// The prompts, after any template.
    texts: Vec<String>,
    /// No rank starts a collective before all have their weights.
    loaded: Barrier,
}

fn main() -> ExitCode {
    program::run("generate", || generate(Arguments::parse()))
}

fn generate(arguments: Arguments) -> Result<()> {
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let sampler = Sampler::new(arguments.top_k, arguments.temperature, seed)?;
    let sampler = sampler.with_top_p(arguments.top_p)?;
    let source = Source::open(&arguments.model)?;
    let texts = texts(&arguments, &source)?;
    let ranks = arguments.devices.get();
    Generator::check_ranks(&source, ranks)?;
    let group = Compute::group(arguments.device, ranks, arguments.dtype)?;
    let manner = match sampler.is_greedy() {
        true => "greedy".to_owned(),
        false => format!("top {}, seed {seed}", arguments.top_k),
    };
    eprintln!("generate: {} on {}, {manner}", arguments.dtype, group[0]);
    if let Some(warning) = group[0].overflow_warning()? {
        eprintln!("generate: {warning}");
    }
    let job = Arc::new(Job {
        loaded: Barrier::new(ranks),
        arguments,
        source,
        sampler,
        texts,
    });
    match <[_; 1]>::try_from(group) {
        Ok([only]) => job.run(only),
        Err(group) => run_in_threads(&job, group),
    }
}

fn texts(arguments: &Arguments, source: &Source) -> Result<Vec<String>> {
    if !arguments.chat {
        return Ok(arguments.prompts.clone());
    }
    let chat = Chat::read(source)?.context("the model has no chat template; leave out --chat")?;
    (arguments.prompts.iter().map(|it| chat.prompt(it))).collect()
}

/// Returns at the first failure. The other ranks would wait for the failed one, so they are not joined.
fn run_in_threads(job: &Arc<Job>, group: Vec<Compute>) -> Result<()> {
    /// Reports a rank's end, so also a panic.
    struct Report(Sender<Option<Result<()>>>, Option<Result<()>>);

    impl Drop for Report {
        fn drop(&mut self) {
            let _ = self.0.send(self.1.take());
        }
    }

    let (manager, (sender, reports)) = (AffinityManager::global()?, mpsc::channel());
    for compute in group {
        let id = manager
            .device_ids()
            .nth(compute.device().ordinal() as usize);
        let (job, report) = (Arc::clone(job), Report(sender.clone(), None));
        manager.spawn(id.context("the device has no CPUs")?, move |_| {
            let mut report = report;
            report.1 = Some(job.run(compute));
        })?;
    }
    drop(sender);
    (reports.into_iter()).try_for_each(|end| end.unwrap_or_else(|| bail!("a rank did not finish")))
}

impl Job {
    /// Every rank draws the same tokens from the same logits. Rank 0 prints them.
    fn run(&self, compute: Compute) -> Result<()> {
        let arguments = &self.arguments;
        let compute = compute.with_quantization(arguments.quantize);
        let generator = Generator::load(&self.source, &compute)
            .map_err(|error| compute.explain_shortage(error))?;
        let encode = |text: &String| match arguments.chat {
            true => generator.encode_marked(text),
            false => generator.encode(text),
        };
        let prompts = self.texts.iter().map(encode).collect::<Result<Vec<_>>>()?;
        let mut batch = generator.generate_batch(&prompts, arguments.max_tokens, &self.sampler)?;
        self.loaded.wait();
        if compute.rank() > 0 {
            batch.try_for_each(|step| step.map(drop))?;
            return compute.finish();
        }
        if !generator.suggestions().is_empty() && !self.sampler.is_greedy() {
            let suggestions = generator.suggestions().join(", ");
            eprintln!("generate: the options, not the model's suggestions, count: {suggestions}");
        }
        let mut printer = Printer::new(generator.tokenizer(), &prompts, arguments.json);
        while let Some(step) = batch.next() {
            printer.add(&step?, &batch)?;
        }
        compute.finish()?;
        printer.add(&[], &batch)?;
        printer.summarize(&batch, &compute);
        if printer.has_empty_answer(&batch)
            && !arguments.chat
            && matches!(Chat::read(&self.source), Ok(Some(_)))
        {
            eprintln!("generate: this is a chat model; to ask it a question, add --chat");
        }
        Ok(())
    }
}
