//! A Llama-family decoder with a KV cache. Nothing here waits for the device.

mod config;
mod rope;

use anyhow::{Context, Result, ensure};
use ascend_ops::{DType, Tensor};

use super::checkpoint::Checkpoint;
use super::compute::Compute;
use super::layers::{Linear, attend, mask_value};
use super::source::Source;
pub(super) use config::Config;

/// A prompt is read this many tokens at a time, so that memory grows with its length, not its square.
const CHUNK: usize = 256;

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

#[derive(Debug)]
struct Layer {
    attention_norm: Tensor,
    query_key_value: Linear,
    output: Linear,
    mlp_norm: Tensor,
    gate_up: Linear,
    down: Linear,
}

/// What a decoder remembers of one sequence.
#[derive(Debug)]
pub struct Cache {
    /// Each layer's keys and values, both `[key heads, capacity, head width]`.
    layers: Vec<[Tensor; 2]>,
    /// The rotary tables, both `[capacity, head width]`.
    rotation: [Tensor; 2],
    len: usize,
    capacity: usize,
}

/// Where the tokens of one pass stand in their sequence.
struct Place {
    start: usize,
    count: usize,
    rotation: [Tensor; 2],
    mask: Option<Tensor>,
}

impl Llama {
    /// Reads a model's configuration, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let config = Config::read(&source.settings("config.json")?)?;
        Self::configured(config, source, compute)
    }

    pub(super) fn configured(config: Config, source: &Source, compute: &Compute) -> Result<Self> {
        let weights = Checkpoint::open(source, compute, str::to_owned)?;
        let table = [config.vocabulary, config.width];
        let embeddings = weights.tensor("model.embed_tokens.weight", &table)?;
        let layers = (0..config.layers).map(|index| Layer::load(&weights, &config, index));
        Ok(Self {
            layers: layers.collect::<Result<_>>()?,
            norm: weights.tensor("model.norm.weight", &[config.width])?,
            head: match "lm_head.weight" {
                name if weights.has(name) || !config.tied => weights.tensor(name, &table)?,
                _ => embeddings.clone(),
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

    /// An empty cache with room for `capacity` tokens.
    pub fn cache(&self, capacity: usize) -> Result<Cache> {
        let Self {
            config, compute, ..
        } = self;
        let (key_heads, width) = (config.key_heads, config.head_width);
        let zeros = || compute.zeros(&[key_heads, capacity, width]);
        let layers = self.layers.iter().map(|_| Ok([zeros()?, zeros()?]));
        let layers: Vec<_> = (layers.collect::<Result<_>>())
            .with_context(|| format!("cannot make a KV cache for {capacity} tokens"))?;
        let (cos, sin) = config.rope.tables(capacity, width);
        let table = |values| compute.upload(values, &[capacity, width]);
        let rotation = [table(&cos)?, table(&sin)?];

        // Scores grow with the sequence. Making the largest now leaves room for them all in the pool.
        let [keys, values] = &layers[0];
        let queries = compute.zeros(&[key_heads, config.heads / key_heads, width])?;
        attend(&queries, keys, values, None)?;
        Ok(Cache {
            layers,
            rotation,
            len: 0,
            capacity,
        })
    }

    /// Appends `tokens` to the sequence, and gives the f32 logits of the token that would follow.
    pub fn forward(&self, tokens: &[u32], cache: &mut Cache) -> Result<Tensor> {
        ensure!(
            cache.len + tokens.len() <= cache.capacity,
            "the KV cache is full"
        );
        let mut last = None;
        for chunk in tokens.chunks(CHUNK) {
            let place = self.place(cache, chunk.len())?;
            let mut x = self.compute.look_up(&self.embeddings, chunk)?;
            for (layer, past) in self.layers.iter().zip(&cache.layers) {
                x = layer.apply(&x, past, &place, &self.config)?;
            }
            cache.len += chunk.len();
            last = Some(x.select(0, chunk.len() - 1)?);
        }
        let last = last.context("there are no tokens")?;
        let last = last.rms_norm(&self.norm, self.config.epsilon.into())?;
        Ok(last.linear(&self.head, None)?.cast(DType::F32)?)
    }

    fn place(&self, cache: &Cache, count: usize) -> Result<Place> {
        let (start, end) = (cache.len, cache.len + count);
        let rows = |table: &Tensor| table.narrow(0, start, count);
        let causal_mask = || {
            let group = self.config.heads / self.config.key_heads;
            let row = |query| (0..end).map(move |key| mask_value(key <= query));
            let mask: Vec<_> = (start..end).flat_map(row).collect();
            let mask = self.compute.upload(&mask, &[count, end])?;
            anyhow::Ok(
                mask.expand([group, count, end])?
                    .reshape([group * count, end])?,
            )
        };
        Ok(Place {
            start,
            count,
            rotation: [rows(&cache.rotation[0])?, rows(&cache.rotation[1])?],
            mask: (count > 1).then(causal_mask).transpose()?,
        })
    }
}

impl Layer {
    fn load(weights: &Checkpoint, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.width, config.inner_width);
        let [queries, keys] = [config.heads, config.key_heads].map(|n| n * config.head_width);
        let norm = |name| weights.tensor(&format!("model.layers.{index}.{name}.weight"), &[width]);
        let [attention, mlp] =
            ["self_attn", "mlp"].map(|part| format!("model.layers.{index}.{part}."));
        let projections = [("q_proj", queries), ("k_proj", keys), ("v_proj", keys)];
        let gate_up = [("gate_proj", inner), ("up_proj", inner)];
        Ok(Self {
            attention_norm: norm("input_layernorm")?,
            query_key_value: weights.linear(&attention, &projections, width, config.query_bias)?,
            output: weights.linear(
                &attention,
                &[("o_proj", width)],
                queries,
                config.output_bias,
            )?,
            mlp_norm: norm("post_attention_layernorm")?,
            gate_up: weights.linear(&mlp, &gate_up, width, config.mlp_bias)?,
            down: weights.linear(&mlp, &[("down_proj", width)], inner, config.mlp_bias)?,
        })
    }

    /// From `[tokens, width]` to the same.
    fn apply(
        &self,
        x: &Tensor,
        past: &[Tensor; 2],
        place: &Place,
        config: &Config,
    ) -> Result<Tensor> {
        let (epsilon, inner) = (config.epsilon.into(), config.inner_width);
        let normed = x.rms_norm(&self.attention_norm, epsilon)?;
        let x = self
            .output
            .add_to(x, &self.attend(&normed, past, place, config)?)?;
        let both = self.gate_up.apply(&x.rms_norm(&self.mlp_norm, epsilon)?)?;
        let (gate, up) = (both.narrow(1, 0, inner)?, both.narrow(1, inner, inner)?);
        Ok(self.down.add_to(&x, &gate.silu()?.mul(&up)?)?)
    }

    fn attend(
        &self,
        x: &Tensor,
        [keys, values]: &[Tensor; 2],
        place: &Place,
        config: &Config,
    ) -> Result<Tensor> {
        let Place { start, count, .. } = *place;
        let (heads, key_heads, width) = (config.heads, config.key_heads, config.head_width);
        let all = self.query_key_value.apply(x)?;
        let all = all
            .view([count, heads + 2 * key_heads, width])?
            .transpose(0, 1)?;
        let rotated = rotate(&all.narrow(0, 0, heads + key_heads)?, &place.rotation)?;

        let append = |cached: &Tensor, new: Tensor| {
            cached.narrow(1, start, count)?.copy_from(&new)?;
            cached.narrow(1, 0, start + count)
        };
        let keys = append(keys, rotated.narrow(0, heads, key_heads)?)?;
        let values = append(values, all.narrow(0, heads + key_heads, key_heads)?)?;

        // The heads that share a key head become its rows, so the cache is never repeated.
        let grouped = [key_heads, heads / key_heads * count, width];
        let queries = rotated.narrow(0, 0, heads)?.view(grouped)?;
        let mixed = attend(&queries, &keys, &values, place.mask.as_ref())?;
        let by_token = mixed.view([heads, count, width])?.transpose(0, 1)?;
        Ok(by_token.reshape([count, heads * width])?)
    }
}

/// Turns `[heads, tokens, head width]` by each token's position.
fn rotate(x: &Tensor, [cos, sin]: &[Tensor; 2]) -> ascend_ops::Result<Tensor> {
    let half = x.size(-1)? / 2;
    let swapped = Tensor::cat(&[&x.narrow(-1, half, half)?, &x.narrow(-1, 0, half)?], -1)?;
    x.mul(cos)?.add(&swapped.mul(sin)?)
}
