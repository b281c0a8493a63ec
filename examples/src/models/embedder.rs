//! From texts to one vector each.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use ascend_ops::{DType, Tensor, f16};
use ascend_tdt::Feeder;
use tokenizers::{PostProcessor, Tokenizer};

use super::bert::{Bert, Config};
use super::compute::Compute;
use super::recipe::{Pooling, Recipe};
use super::source::Source;
use super::tokenizer::{self, check_tokens};

/// The most texts in a batch, so that memory does not follow the input.
const BATCH: usize = 32;
/// A stream's texts are sorted by length this many at a time, or fewer once they have `WINDOW_BYTES`.
const WINDOW: usize = 8 * BATCH;
const WINDOW_BYTES: usize = 1 << 20;

/// A sentence encoder, on a device.
#[derive(Debug)]
pub struct Embedder {
    bert: Bert,
    reader: Arc<Reader>,
    compute: Compute,
}

/// The host's part of an embedder.
#[derive(Debug)]
struct Reader {
    tokenizer: Tokenizer,
    recipe: Recipe,
    /// How many of a text's own tokens fit between the marks that the tokenizer adds.
    room: usize,
    vocabulary: usize,
}

/// Texts of like length, padded to one.
struct Group {
    /// The place of each among all the texts.
    places: Vec<usize>,
    ids: Vec<i32>,
    /// What is added to attention's scores, to hide the padding.
    mask: Vec<f32>,
}

impl Group {
    fn shape(&self) -> [usize; 2] {
        [self.places.len(), self.ids.len() / self.places.len()]
    }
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
        let tokenizer = tokenizer::load(source)?;
        let marks = (tokenizer.get_post_processor()).map_or(0, |marks| marks.added_tokens(false));
        let room = recipe.max_tokens.saturating_sub(marks);
        ensure!(
            room > 0,
            "a maximum length of {} leaves no room for text",
            recipe.max_tokens
        );
        Ok(Self {
            reader: Arc::new(Reader {
                tokenizer,
                recipe,
                room,
                vocabulary: config.vocabulary,
            }),
            bert: Bert::load(config, source, compute)?,
            compute: compute.clone(),
        })
    }

    /// The length to which a text is cut.
    pub fn max_tokens(&self) -> usize {
        self.reader.recipe.max_tokens
    }

    /// Whether the model says how to pool. If not, its tokens are averaged.
    pub fn names_its_pooling(&self) -> bool {
        self.reader.recipe.pooling.is_some()
    }

    /// The embedding of each text, in order.
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Embedding>> {
        let (groups, mut embeddings) = self.reader.group(texts, 0)?;
        for group in groups {
            let ids = Tensor::from_slice(self.compute.stream(), &group.ids, group.shape())?;
            let mask = Tensor::from_slice(self.compute.stream(), &group.mask, group.shape())?;
            self.fill(&mut embeddings, &group.places, [ids, mask])?;
        }
        Ok(embeddings)
    }

    /// Some texts at a time with their embeddings, in order. Meanwhile another thread reads, tokenizes
    /// and uploads the next ones. The texts before one that cannot be read are all given.
    pub fn stream(
        &self,
        texts: impl Iterator<Item = Result<String>> + Send + 'static,
    ) -> Result<impl Iterator<Item = Result<(Vec<String>, Vec<Embedding>)>>> {
        let (reader, source) = (Arc::clone(&self.reader), Mutex::new((texts.peekable(), 0)));
        let feeder = Feeder::builder(self.compute.stream()).spawn(move |batch| {
            let (texts, count) = &mut *source.lock().unwrap_or_else(PoisonError::into_inner);
            let (mut window, mut bytes) = (Vec::new(), 0);
            while window.len() < WINDOW
                && bytes < WINDOW_BYTES
                && let Some(text) = texts.next_if(|text| text.is_ok() || window.is_empty())
            {
                window.push(
                    text.inspect(|text| bytes += text.len())
                        .map_err(|error| format!("{error:#}"))?,
                );
            }
            let (groups, embeddings) = reader.group(&window, *count)?;
            *count += window.len();
            for group in &groups {
                batch.tensor(&group.shape())?.copy_from_slice(&group.ids);
                batch.tensor(&group.shape())?.copy_from_slice(&group.mask);
            }
            Ok((!window.is_empty()).then_some((window, groups, embeddings)))
        })?;
        Ok(feeder.map(|batch| {
            let batch = batch.map_err(|error| match error {
                // Its own message names the text. The producer's number would only distract.
                ascend_tdt::Error::Producer(failed) => anyhow::Error::from_boxed(failed.error),
                other => other.into(),
            })?;
            let (texts, groups, mut embeddings) = batch.tag;
            for (group, pair) in groups.iter().zip(batch.tensors.chunks(2)) {
                let [ids, mask] = [&pair[0], &pair[1]].map(|it| {
                    Tensor::from_bytes(self.compute.stream(), it.bytes(), it.dtype(), it.shape())
                });
                self.fill(&mut embeddings, &group.places, [ids?, mask?])?;
            }
            Ok((texts, embeddings))
        }))
    }

    fn fill(&self, all: &mut [Embedding], places: &[usize], inputs: [Tensor; 2]) -> Result<()> {
        let values = self.embed_batch(inputs)?.to_vec::<f32>()?;
        ensure!(
            values.iter().all(|value| value.is_finite()),
            "the embeddings are not finite; if f16 overflowed, choose another --dtype"
        );
        for (at, row) in places
            .iter()
            .zip(values.chunks(values.len() / places.len()))
        {
            all[*at].values = row.to_vec();
        }
        Ok(())
    }

    /// Gives `[texts, width]`, in f32.
    fn embed_batch(&self, [ids, mask]: [Tensor; 2]) -> Result<Tensor> {
        let hidden = self.bert.forward(&ids, &mask.cast(self.compute.dtype())?)?;
        let (hidden, mask) = (hidden.cast(DType::F32)?, mask.unsqueeze(2)?);
        let pooled = match self.reader.recipe.pooling.unwrap_or(Pooling::Mean) {
            Pooling::First => hidden.select(1, 0)?,
            Pooling::Max => hidden.add(&mask)?.amax(1, false)?,
            // The mask's softmax shares 1 equally among the real tokens.
            Pooling::Mean => hidden.mul(&mask.softmax(1)?)?.sum(1, false)?,
        };
        if !self.reader.recipe.normalize {
            return Ok(pooled);
        }
        let lengths = pooled.mul(&pooled)?.sum(1, true)?.sqrt()?;
        Ok(pooled.div(&lengths.clamp_min(1e-12)?)?)
    }
}

impl Reader {
    /// Tokenizes texts that have `earlier` others before them. The embeddings have no values yet.
    fn group(
        &self,
        texts: &[impl AsRef<str>],
        earlier: usize,
    ) -> Result<(Vec<Group>, Vec<Embedding>)> {
        let (mut sequences, mut embeddings) = (Vec::new(), Vec::new());
        for (at, text) in texts.iter().enumerate() {
            let (tokens, truncated) = self
                .encode(text.as_ref())
                .map_err(anyhow::Error::from_boxed)?;
            ensure!(
                !tokens.is_empty(),
                "text {} has no tokens",
                earlier + at + 1
            );
            check_tokens(self.vocabulary, &tokens)?;
            sequences.push((at, tokens));
            embeddings.push(Embedding {
                values: Vec::new(),
                truncated,
            });
        }
        sequences.sort_by_key(|(_, tokens)| tokens.len());
        let group = |batch: &[(usize, Vec<u32>)]| {
            let len = batch[batch.len() - 1].1.len();
            let slots = (batch.iter()).flat_map(|(_, tokens)| (0..len).map(|at| tokens.get(at)));
            // Not minus infinity, which the older chips lack.
            let (ids, mask) = slots
                .map(|token| token.map_or((0, f16::MIN.to_f32()), |id| (*id as i32, 0.0)))
                .unzip();
            let places = batch.iter().map(|(at, _)| *at).collect();
            Group { places, ids, mask }
        };
        Ok((sequences.chunks(BATCH).map(group).collect(), embeddings))
    }

    fn encode(&self, text: &str) -> tokenizers::Result<(Vec<u32>, bool)> {
        let lowered = self.recipe.lower_case.then(|| text.to_lowercase());
        let text = lowered.as_deref().unwrap_or(text);
        let mut encoding = self.tokenizer.encode_fast(text, false)?;
        let truncated = encoding.len() > self.room;
        encoding.truncate(self.room, 0, self.recipe.cut);
        encoding.take_overflowing();
        let marked = self.tokenizer.post_process(encoding, None, true)?;
        Ok((marked.get_ids().to_vec(), truncated))
    }
}
