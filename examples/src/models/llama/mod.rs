//! A Llama-family decoder with a paged KV cache. Nothing here waits for the device.
//!
//! On several devices, each rank has some of the heads, some of the inner width, and some columns
//! of the embeddings. The ranks add up their results twice in each layer.

mod config;
mod layer;
mod rope;

use anyhow::{Context, Result, ensure};
use ascend_ops::{CacheShape, DType, PagedCache, Sequence, Step, Tensor};

use super::checkpoint::Checkpoint;
use super::compute::Compute;
use super::source::Source;
use super::tokenizer::check_tokens;
pub(super) use config::Config;
use layer::{Hidden, Layer};

/// A prompt is read this many tokens at a time, so that memory grows with its length, not its square.
const CHUNK: usize = 256;
const EMBEDDINGS: &str = "model.embed_tokens.weight";
const HEAD: &str = "lm_head.weight";

/// A decoder's weights, on a device.
#[derive(Debug)]
pub struct Llama {
    config: Config,
    compute: Compute,
    embeddings: Tensor,
    layers: Vec<Layer>,
    norm: Tensor,
    head: Tensor,
}

/// What a decoder remembers of its sequences.
#[derive(Debug)]
pub struct Cache {
    pub(super) pages: PagedCache,
    /// Each sequence, and the most tokens that it may have.
    pub(super) sequences: Vec<(Sequence, usize)>,
    /// For each position, its cosines and then its sines.
    pub(super) rotation: Tensor,
}

impl Llama {
    /// Reads a model's configuration, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let config = Config::read(&source.settings("config.json")?)?;
        Self::configured(config, source, compute)
    }

    pub(super) fn configured(config: Config, source: &Source, compute: &Compute) -> Result<Self> {
        config.check_ranks(compute.ranks())?;
        let weights = Checkpoint::open(source, compute, str::to_owned)?;
        let table = |name| weights.columns(name, &[config.vocabulary, config.width]);
        // A file of tied weights may have either name.
        let has_only_head = config.tied && !weights.has(EMBEDDINGS) && weights.has(HEAD);
        let embeddings = table(if has_only_head { HEAD } else { EMBEDDINGS })?;
        let layers = (0..config.layers).map(|index| Layer::load(&weights, &config, index));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            norm: weights.tensor("model.norm.weight", &[config.width])?,
            head: match has_only_head || (config.tied && !weights.has(HEAD)) {
                true => embeddings.clone(),
                false => table(HEAD)?,
            },
            embeddings,
            compute: compute.clone(),
            config,
        })
    }

    /// The most tokens that a sequence may have.
    pub fn context(&self) -> usize {
        self.config.context
    }

    /// An empty cache for one sequence, with room for `capacity` tokens.
    pub fn cache(&self, capacity: usize) -> Result<Cache> {
        self.cache_for(&[capacity])
    }

    pub(super) fn cache_for(&self, capacities: &[usize]) -> Result<Cache> {
        let (config, compute) = (&self.config, &self.compute);
        let blocks = capacities.iter().map(|it| it.div_ceil(PagedCache::BLOCK));
        let shape = CacheShape {
            layers: config.layers,
            blocks: blocks.sum::<usize>().max(1),
            heads: config.key_heads / compute.ranks(),
            head_size: config.head_width,
        };
        let tokens: usize = capacities.iter().sum();
        let mut pages = PagedCache::new(compute.stream(), compute.dtype(), shape)
            .with_context(|| format!("cannot make a KV cache for {tokens} tokens"))?;
        let longest = capacities.iter().copied().max().unwrap_or(0);
        let table = config.rope.table(longest, config.head_width);
        Ok(Cache {
            sequences: Vec::from_iter(capacities.iter().map(|room| (pages.add(), *room))),
            rotation: compute.upload(&table, &[longest, 2 * config.head_width])?,
            pages,
        })
    }

    /// Appends `tokens` to the sequence, and gives the f32 logits of the token that would follow.
    pub fn forward(&self, tokens: &[u32], cache: &mut Cache) -> Result<Tensor> {
        let mut last = None;
        self.read(tokens, cache, 0, |hidden| {
            last = Some(hidden.narrow(0, hidden.size(0)? - 1, 1)?);
            Ok(())
        })?;
        Ok(self
            .logits(&last.context("there are no tokens")?)?
            .squeeze(0)?)
    }

    /// The exponential of the mean loss of each token after the first.
    pub fn perplexity(&self, tokens: &[u32]) -> Result<f64> {
        ensure!(tokens.len() > 1, "perplexity needs two tokens");
        self.check_tokens(tokens)?;
        let (inputs, mut targets) = (&tokens[..tokens.len() - 1], tokens[1..].iter());
        let mut loss = 0.0;
        self.read(inputs, &mut self.cache(inputs.len())?, 0, |hidden| {
            let likelihoods = self.logits(hidden)?.log_softmax(1)?.to_vec::<f32>()?;
            for (row, target) in likelihoods.chunks(self.config.vocabulary).zip(&mut targets) {
                loss -= f64::from(row[*target as usize]);
            }
            Ok(())
        })?;
        Ok((loss / inputs.len() as f64).exp())
    }

    /// Appends `tokens` to sequence `index` a chunk at a time, and gives `each` what [`Self::hidden`] made of the chunk.
    pub(super) fn read(
        &self,
        tokens: &[u32],
        cache: &mut Cache,
        index: usize,
        mut each: impl FnMut(&Tensor) -> Result<()>,
    ) -> Result<()> {
        let (sequence, capacity) = cache.sequences[index];
        ensure!(
            cache.pages.len(sequence)? + tokens.len() <= capacity,
            "the KV cache is full"
        );
        self.check_tokens(tokens)?;
        for chunk in bytemuck::cast_slice::<_, i32>(tokens).chunks(CHUNK) {
            let ids = Tensor::from_slice(self.compute.stream(), chunk, [chunk.len()])?;
            let mut step = cache.pages.step(&[(sequence, chunk.len())])?;
            each(&self.hidden(&mut step, &ids, &cache.rotation)?)?;
        }
        Ok(())
    }

    /// From the ids of a step's tokens to the last norm, as `[tokens, width]`.
    pub(super) fn hidden(
        &self,
        step: &mut Step,
        ids: &Tensor,
        rotation: &Tensor,
    ) -> Result<Tensor> {
        let (config, compute) = (&self.config, &self.compute);
        let angles = rotation.embedding(&step.position_ids()?)?;
        let angles = angles.view([ids.numel(), 2, config.head_width])?;
        let rotation = [angles.narrow(1, 0, 1)?, angles.narrow(1, 1, 1)?];
        let mut hidden = Hidden {
            residual: compute.join_columns(self.embeddings.embedding(ids)?)?,
            update: None,
        };
        for layer in &self.layers {
            hidden = layer.apply(hidden, step, &rotation, (config, compute))?;
        }
        Ok(hidden.norm(&self.norm, config)?.0)
    }

    /// From `[tokens, width]` to `[tokens, vocabulary]` in f32, which is the same on every rank.
    pub(super) fn logits(&self, hidden: &Tensor) -> Result<Tensor> {
        let columns = self.head.size(1)?;
        let own = hidden.narrow(1, self.compute.rank() * columns, columns)?;
        (self.compute).agreed_sum(own.linear(&self.head, None)?.cast(DType::F32)?)
    }

    pub(super) fn check_tokens(&self, tokens: &[u32]) -> Result<()> {
        check_tokens(self.config.vocabulary, tokens)
    }

    pub(super) fn compute(&self) -> &Compute {
        &self.compute
    }
}
