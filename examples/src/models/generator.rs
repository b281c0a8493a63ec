//! From a prompt to the tokens that follow it.

use anyhow::Result;
use tokenizers::Tokenizer;

use super::batch::Batch;
use super::compute::Compute;
use super::llama::{Config, Llama};
use super::rules::Rules;
use super::sampler::Sampler;
use super::source::Source;
use super::tokenizer;

/// A decoder and its tokenizer.
#[derive(Debug)]
pub struct Generator {
    pub(super) llama: Llama,
    tokenizer: Tokenizer,
    pub(super) rules: Rules,
    pub(super) uses_graphs: bool,
    /// Whether the chip gives the largest number in the place of infinity.
    pub(super) saturates: bool,
}

/// Why a generation ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Its last token is one of the model's end-of-sequence ids.
    EndOfSequence,
    /// It has as many tokens as were asked for.
    MaxTokens,
    /// With the prompt, it fills the model's context.
    ContextFull,
}

/// The tokens that follow a prompt, each computed when it is asked for.
#[derive(Debug)]
pub struct Generation<'a>(Batch<'a>);

impl Generator {
    /// Reads a model's files, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let file = source.settings("config.json")?;
        let config = Config::read(&file)?;
        Ok(Self {
            rules: Rules::read(source, file)?,
            tokenizer: tokenizer::load(source)?,
            saturates: compute.saturates()?,
            uses_graphs: true,
            // Last, so that nothing else can fail after a long download.
            llama: Llama::configured(config, source, compute)?,
        })
    }

    /// Fails unless the model can be split over this many devices.
    pub fn check_ranks(source: &Source, ranks: usize) -> Result<()> {
        Config::read(&source.settings("config.json")?)?.check_ranks(ranks)
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The model.
    pub fn llama(&self) -> &Llama {
        &self.llama
    }

    /// The model's own suggestions for sampling, such as `temperature 0.6`. A [`Sampler`] replaces them.
    pub fn suggestions(&self) -> &[String] {
        &self.rules.suggestions
    }

    /// Whether decoding replays a graph, as it does by default, or launches each operator.
    pub fn set_graphs(&mut self, uses_graphs: bool) {
        self.uses_graphs = uses_graphs;
    }

    /// The tokens of `prompt`, with only the marks that the tokenizer itself adds.
    pub fn encode(&self, prompt: &str) -> Result<Vec<u32>> {
        tokenizer::encode(&self.tokenizer, prompt, true)
    }

    /// The tokens of a text that has its marks already, as one from a [`Chat`](super::Chat) does.
    pub fn encode_marked(&self, text: &str) -> Result<Vec<u32>> {
        tokenizer::encode(&self.tokenizer, text, false)
    }

    /// Allocates all that is needed for up to `max_tokens` after `prompt`.
    pub fn generate(
        &self,
        prompt: &[u32],
        max_tokens: usize,
        sampler: Sampler,
    ) -> Result<Generation<'_>> {
        (self.generate_batch(&[prompt], max_tokens, &sampler)).map(Generation)
    }
}

impl Generation<'_> {
    /// Why it ended, if it has.
    pub fn stop(&self) -> Option<Stop> {
        self.0.stop(0)
    }
}

impl Iterator for Generation<'_> {
    type Item = Result<u32>;

    fn next(&mut self) -> Option<Result<u32>> {
        Some(self.0.next()?.map(|step| step[0].1))
    }
}
