//! What `config.json` says of an encoder.

use anyhow::Result;

use crate::models::settings::Settings;

#[derive(Debug)]
pub(crate) struct Config {
    pub vocabulary: usize,
    pub token_types: usize,
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    /// The most tokens that a text may have.
    pub context: usize,
    pub epsilon: f32,
    pub activation: Activation,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Activation {
    Gelu,
    GeluTanh,
    Relu,
}

const ACTIVATIONS: &[(&str, Activation)] = &[
    ("gelu", Activation::Gelu),
    ("gelu_new", Activation::GeluTanh),
    ("gelu_pytorch_tanh", Activation::GeluTanh),
    ("relu", Activation::Relu),
];

impl Config {
    pub(in crate::models) fn read(file: &Settings) -> Result<Self> {
        file.choice("model_type", None, &[("bert", ())])?;
        let absolute = "absolute";
        file.choice("position_embedding_type", Some(absolute), &[(absolute, ())])?;
        // `auto_map` means that the model brings its own code.
        for key in ["quantization_config", "is_decoder", "auto_map"] {
            file.refuse(key)?;
        }
        let width = file.size("hidden_size", None)?;
        let heads = file.size("num_attention_heads", None)?;
        if !width.is_multiple_of(heads) {
            return Err(file.fault(format!(
                "num_attention_heads ({heads}) does not divide hidden_size ({width})"
            )));
        }
        Ok(Self {
            vocabulary: file.size("vocab_size", None)?,
            token_types: file.size("type_vocab_size", Some(2))?,
            width,
            inner_width: file.size("intermediate_size", None)?,
            layers: file.size("num_hidden_layers", None)?,
            heads,
            context: file.size("max_position_embeddings", Some(512))?,
            epsilon: file.positive("layer_norm_eps", Some(1e-12))?,
            activation: file.choice("hidden_act", Some("gelu"), ACTIVATIONS)?,
        })
    }
}
