//! From a prompt to the tokens that follow it.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::compute::Compute;
use super::llama::{Cache, Config, Llama};
use super::sampler::Sampler;
use super::source::Source;

/// A decoder and its tokenizer.
#[derive(Debug)]
pub struct Generator {
    llama: Llama,
    tokenizer: Tokenizer,
    end_tokens: Vec<u32>,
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
pub struct Generation<'a> {
    generator: &'a Generator,
    cache: Cache,
    sampler: Sampler,
    /// The tokens that the model has yet to read.
    unread: Vec<u32>,
    left: usize,
    stop: Stop,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a token id or a list of them")]
enum Ids {
    One(u32),
    Many(Vec<u32>),
}

impl Generator {
    /// Reads a model's files, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let file = source.settings("config.json")?;
        let config = Config::read(&file)?;
        let generation = source.optional_settings("generation_config.json")?;
        let preferred = generation
            .map(|file| file.get("eos_token_id"))
            .transpose()?;
        let end_tokens = match preferred.flatten().or(file.get("eos_token_id")?) {
            Some(Ids::One(id)) => vec![id],
            Some(Ids::Many(ids)) => ids,
            None => Vec::new(),
        };
        Ok(Self {
            tokenizer: source.tokenizer()?,
            // Last, so that nothing else can fail after a long download.
            llama: Llama::configured(config, source, compute)?,
            end_tokens,
        })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The tokens of `prompt`, with only the marks that the tokenizer itself adds.
    pub fn encode(&self, prompt: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(prompt, true);
        Ok(encoding
            .map_err(anyhow::Error::from_boxed)?
            .get_ids()
            .to_vec())
    }

    /// Allocates all that is needed for up to `max_tokens` after `prompt`.
    pub fn generate(
        &self,
        prompt: &[u32],
        max_tokens: usize,
        sampler: Sampler,
    ) -> Result<Generation<'_>> {
        let (len, context) = (prompt.len(), self.llama.context());
        ensure!(
            len > 0,
            "the prompt is empty, and this model needs a token to start from"
        );
        ensure!(
            len < context,
            "the prompt has {len} tokens, which leaves no room in the model's context of {context}"
        );
        let left = max_tokens.min(context - len);
        Ok(Generation {
            generator: self,
            cache: self.llama.cache(len + left)?,
            sampler,
            unread: prompt.to_vec(),
            left,
            stop: if left < max_tokens {
                Stop::ContextFull
            } else {
                Stop::MaxTokens
            },
        })
    }
}

impl Generation<'_> {
    /// Why it ended, if it has.
    pub fn stop(&self) -> Option<Stop> {
        (self.left == 0).then_some(self.stop)
    }

    fn step(&mut self) -> Result<u32> {
        let logits = self
            .generator
            .llama
            .forward(&self.unread, &mut self.cache)?;
        let token = self.sampler.choose(&logits)?;
        self.unread = vec![token];
        if self.generator.end_tokens.contains(&token) {
            (self.left, self.stop) = (0, Stop::EndOfSequence);
        }
        Ok(token)
    }
}

impl Iterator for Generation<'_> {
    type Item = Result<u32>;

    fn next(&mut self) -> Option<Result<u32>> {
        self.left = self.left.checked_sub(1)?;
        Some(self.step())
    }
}
