//! From texts to one vector each.

use anyhow::{Result, ensure};
use ascend_ops::{DType, Tensor};
use tokenizers::{PostProcessor, Tokenizer, TruncationDirection};

use super::bert::{Bert, Config};
use super::compute::Compute;
use super::layers::mask_value;
use super::recipe::{Pooling, Recipe};
use super::source::Source;

/// The most texts in a batch, so that memory does not follow the input.
const BATCH: usize = 32;

/// A sentence encoder, on a device.
#[derive(Debug)]
pub struct Embedder {
    bert: Bert,
    tokenizer: Tokenizer,
    recipe: Recipe,
    /// How many of a text's own tokens fit between the marks that the tokenizer adds.
    room: usize,
    compute: Compute,
}

/// One text's vector.
#[derive(Debug)]
pub struct Embedding {
    /// The vector.
    pub values: Vec<f32>,
    /// Whether the text had more tokens than the model takes.
    pub truncated: bool,
}

impl Embedder {
    /// Reads a model's files, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let config = Config::read(&source.settings("config.json")?)?;
        let mut recipe = Recipe::read(source)?;
        recipe.max_tokens = recipe.max_tokens.min(config.context);
        let tokenizer = source.tokenizer()?;
        let marks = (tokenizer.get_post_processor()).map_or(0, |marks| marks.added_tokens(false));
        let room = recipe.max_tokens.saturating_sub(marks);
        ensure!(
            room > 0,
            "a maximum length of {} leaves no room for text",
            recipe.max_tokens
        );
        Ok(Self {
            bert: Bert::load(config, source, compute)?,
            compute: compute.clone(),
            tokenizer,
            recipe,
            room,
        })
    }

    /// The length to which a text is cut.
    pub fn max_tokens(&self) -> usize {
        self.recipe.max_tokens
    }

    /// Whether the model says how to pool. If not, its tokens are averaged.
    pub fn names_its_pooling(&self) -> bool {
        self.recipe.pooling.is_some()
    }

    /// The embedding of each text, in order.
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Embedding>> {
        let (mut sequences, mut embeddings) = (Vec::new(), Vec::new());
        for (at, text) in texts.iter().enumerate() {
            let (tokens, truncated) = self
                .encode(text.as_ref())
                .map_err(anyhow::Error::from_boxed)?;
            ensure!(!tokens.is_empty(), "text {} has no tokens", at + 1);
            sequences.push((at, tokens));
            embeddings.push(Embedding {
                values: Vec::new(),
                truncated,
            });
        }
        // Texts of like length need little padding.
        sequences.sort_by_key(|(_, tokens)| tokens.len());
        for batch in sequences.chunks(BATCH) {
            let tokens: Vec<_> = batch.iter().map(|(_, tokens)| &tokens[..]).collect();
            let values = self.embed_batch(&tokens)?.to_vec::<f32>()?;
            ensure!(
                values.iter().all(|value| value.is_finite()),
                "the embeddings are not finite; if f16 overflowed, choose another --dtype"
            );
            for ((at, _), row) in batch.iter().zip(values.chunks(values.len() / batch.len())) {
                embeddings[*at].values = row.to_vec();
            }
        }
        Ok(embeddings)
    }

    fn encode(&self, text: &str) -> tokenizers::Result<(Vec<u32>, bool)> {
        let lowered = self.recipe.lower_case.then(|| text.to_lowercase());
        let text = lowered.as_deref().unwrap_or(text);
        let mut encoding = self.tokenizer.encode_fast(text, false)?;
        let truncated = encoding.len() > self.room;
        encoding.truncate(self.room, 0, TruncationDirection::Right);
        encoding.take_overflowing();
        let marked = self.tokenizer.post_process(encoding, None, true)?;
        Ok((marked.get_ids().to_vec(), truncated))
    }

    /// Gives `[texts, width]`, in f32.
    fn embed_batch(&self, texts: &[&[u32]]) -> Result<Tensor> {
        let len = texts.iter().map(|tokens| tokens.len()).max().unwrap_or(0);
        let slots = texts
            .iter()
            .flat_map(|tokens| (0..len).map(|at| tokens.get(at)));
        let (padded, mask): (Vec<_>, Vec<_>) = slots
            .map(|token| (token.copied().unwrap_or(0), mask_value(token.is_some())))
            .unzip();
        let mask = self.compute.upload(&mask, &[texts.len(), len])?;
        let hidden = self.bert.forward(&padded, &mask)?.cast(DType::F32)?;

        let mask = mask.cast(DType::F32)?.unsqueeze(2)?;
        let pooled = match self.recipe.pooling.unwrap_or(Pooling::Mean) {
            Pooling::First => hidden.select(1, 0)?,
            Pooling::Max => hidden.add(&mask)?.amax(1, false)?,
            // The mask's softmax shares 1 equally among the real tokens.
            Pooling::Mean => hidden.mul(&mask.softmax(1)?)?.sum(1, false)?,
        };
        if !self.recipe.normalize {
            return Ok(pooled);
        }
        let lengths = pooled.mul(&pooled)?.sum(1, true)?.sqrt()?;
        Ok(pooled.div(&lengths.clamp_min(1e-12)?)?)
    }
}
