//! A BERT encoder.

mod config;

use anyhow::Result;
use ascend_ops::{Gelu, Tensor};

use super::checkpoint::Checkpoint;
use super::compute::Compute;
use super::layers::{Linear, attend};
use super::source::Source;
use config::Activation;
pub(super) use config::Config;

#[derive(Debug)]
pub(super) struct Bert {
    config: Config,
    words: Tensor,
    /// Each position's embedding, plus that of the only token type that one text has.
    positions: Tensor,
    norm: Norm,
    layers: Vec<Layer>,
}

#[derive(Debug)]
struct Layer {
    query_key_value: Linear,
    output: Linear,
    attention_norm: Norm,
    up: Linear,
    down: Linear,
    mlp_norm: Norm,
}

#[derive(Debug)]
struct Norm {
    weight: Tensor,
    bias: Tensor,
    epsilon: f64,
}

/// A model with a task head has a prefix, and one from TensorFlow has Greek letters.
fn usual_name(name: &str) -> String {
    let name = name.trim_start_matches("bert.");
    name.replace(".gamma", ".weight").replace(".beta", ".bias")
}

impl Bert {
    pub(super) fn load(config: Config, source: &Source, compute: &Compute) -> Result<Self> {
        let weights = Checkpoint::open(source, compute, usual_name)?;
        let table = |name, rows| {
            let name = format!("embeddings.{name}_embeddings.weight");
            weights.tensor(&name, &[rows, config.width])
        };
        let first_type = table("token_type", config.token_types)?.select(0, 0)?;
        let layers = (0..config.layers).map(|index| Layer::load(&weights, &config, index));
        Ok(Self {
            words: table("word", config.vocabulary)?,
            positions: table("position", config.context)?.add(&first_type)?,
            norm: Norm::load(&weights, &config, "embeddings")?,
            layers: layers.collect::<Result<_>>()?,
            config,
        })
    }

    /// Gives `[texts, tokens, width]`. Both inputs are `[texts, tokens]`, and `mask` is added to attention's scores.
    pub(super) fn forward(&self, ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let (texts, len) = (mask.size(0)?, mask.size(1)?);
        let words = self.words.embedding(ids)?;
        let mut x = self
            .norm
            .of_sum(&words, &self.positions.narrow(0, 0, len)?)?;
        let mask = mask.view([texts, 1, 1, len])?;
        for layer in &self.layers {
            x = layer.apply(&x, &mask, &self.config)?;
        }
        Ok(x)
    }
}

impl Layer {
    fn load(weights: &Checkpoint, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.width, config.inner_width);
        let prefix = format!("encoder.layer.{index}.");
        let linear = |parts: &[_], inputs| weights.linear(&prefix, parts, inputs, true);
        let norm = |name| Norm::load(weights, config, &format!("{prefix}{name}"));
        let projections = [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
        ];
        Ok(Self {
            query_key_value: linear(&projections.map(|name| (name, width)), width)?,
            output: linear(&[("attention.output.dense", width)], width)?,
            attention_norm: norm("attention.output")?,
            up: linear(&[("intermediate.dense", inner)], width)?,
            down: linear(&[("output.dense", width)], inner)?,
            mlp_norm: norm("output")?,
        })
    }

    fn apply(&self, x: &Tensor, mask: &Tensor, config: &Config) -> ascend_ops::Result<Tensor> {
        let shape = [
            x.size(0)?,
            x.size(1)?,
            3,
            config.heads,
            config.width / config.heads,
        ];
        let all = self.query_key_value.apply(x)?.view(shape)?;
        let part = |index| all.select(2, index)?.transpose(1, 2);
        let mixed = attend(&part(0)?, &part(1)?, &part(2)?, Some(mask))?;
        let mixed = mixed.transpose(1, 2)?.reshape(x.shape())?;
        let x = self.attention_norm.of_sum(x, &self.output.apply(&mixed)?)?;

        let inner = self.up.apply(&x)?;
        let inner = match config.activation {
            Activation::Gelu => inner.gelu(Gelu::Exact),
            Activation::GeluTanh => inner.gelu(Gelu::Tanh),
            Activation::Relu => inner.relu(),
        }?;
        self.mlp_norm.of_sum(&x, &self.down.apply(&inner)?)
    }
}

impl Norm {
    fn load(weights: &Checkpoint, config: &Config, prefix: &str) -> Result<Self> {
        let part = |name| weights.tensor(&format!("{prefix}.LayerNorm.{name}"), &[config.width]);
        Ok(Self {
            weight: part("weight")?,
            bias: part("bias")?,
            epsilon: config.epsilon.into(),
        })
    }

    fn of_sum(&self, a: &Tensor, b: &Tensor) -> ascend_ops::Result<Tensor> {
        let Self {
            weight,
            bias,
            epsilon,
        } = self;
        (a.add(b)?).layer_norm(weight.shape(), Some(weight), Some(bias), *epsilon)
    }
}
