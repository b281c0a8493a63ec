//! What `config.json` says of a decoder.

use anyhow::{Result, ensure};

use super::rope::Rope;
use crate::models::settings::Settings;

#[derive(Debug)]
pub(crate) struct Config {
    pub vocabulary: usize,
    pub width: usize,
    pub inner_width: usize,
    pub layers: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_width: usize,
    /// The most tokens that a sequence may have.
    pub context: usize,
    pub epsilon: f32,
    pub(super) rope: Rope,
    pub tied: bool,
    pub query_bias: bool,
    pub output_bias: bool,
    pub mlp_bias: bool,
    /// Whether each query head and key head has a norm of its own.
    pub normalizes_heads: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Llama,
    Mistral,
    Qwen2,
    Qwen3,
}

impl Config {
    pub(in crate::models) fn read(file: &Settings) -> Result<Self> {
        use Family::*;
        let families = [
            ("llama", Llama),
            ("mistral", Mistral),
            ("qwen2", Qwen2),
            ("qwen3", Qwen3),
        ];
        let family = file.choice("model_type", None, &families)?;
        let classes: Vec<String> = file.get("architectures")?.unwrap_or_default();
        if let Some(class) = classes.iter().find(|name| !name.ends_with("ForCausalLM")) {
            return Err(file.unsupported("architecture", class, "it must be a causal LM"));
        }
        file.choice("hidden_act", Some("silu"), &[("silu", ()), ("swish", ())])?;
        for key in ["quantization_config", "use_sliding_window"] {
            file.refuse(key)?;
        }
        file.refuse_unless("is_causal", &true.into())?;
        let kinds: Vec<String> = file.get("layer_types")?.unwrap_or_default();
        if let Some(kind) = kinds.iter().find(|kind| *kind != "full_attention") {
            return Err(file.unsupported("layer_types", kind, "it must be full_attention"));
        }

        let width = file.size("hidden_size", None)?;
        let heads = file.size("num_attention_heads", None)?;
        let key_heads = file.size("num_key_value_heads", Some(heads))?;
        let head_width = file.size(
            "head_dim",
            Some(if family == Qwen3 { 128 } else { width / heads }),
        )?;
        if !heads.is_multiple_of(key_heads) {
            return Err(file.fault(format!(
                "num_key_value_heads ({key_heads}) does not divide num_attention_heads ({heads})"
            )));
        }
        if !head_width.is_multiple_of(2) {
            return Err(file.fault(format!("head_dim is {head_width}, and must be even")));
        }

        let mut context = file.size("max_position_embeddings", None)?;
        if family == Mistral {
            // Until it is full, a sliding window is plain attention. Null means no window.
            let unset = if file.mentions("sliding_window") {
                context
            } else {
                4096
            };
            context = context.min(file.size("sliding_window", Some(unset))?);
        }
        let attention_bias = matches!(family, Llama | Qwen3) && file.flag("attention_bias")?;
        Ok(Self {
            vocabulary: file.size("vocab_size", None)?,
            width,
            inner_width: file.size("intermediate_size", None)?,
            layers: file.size("num_hidden_layers", None)?,
            heads,
            key_heads,
            head_width,
            context,
            epsilon: file.positive("rms_norm_eps", Some(1e-6))?,
            rope: Rope::read(file)?,
            tied: file.flag("tie_word_embeddings")?,
            query_bias: attention_bias || family == Qwen2,
            output_bias: attention_bias,
            mlp_bias: family == Llama && file.flag("mlp_bias")?,
            normalizes_heads: family == Qwen3,
        })
    }

    /// Each rank needs an equal share of the heads and of both widths.
    pub(in crate::models) fn check_ranks(&self, ranks: usize) -> Result<()> {
        let sizes = [self.key_heads, self.width, self.inner_width];
        let divides = |ranks: &usize| sizes.iter().all(|size| size.is_multiple_of(*ranks));
        ensure!(
            divides(&ranks),
            "{} heads, {} key heads and widths of {} and {} cannot be shared by {ranks} devices; these counts work: {:?}",
            self.heads,
            self.key_heads,
            self.width,
            self.inner_width,
            Vec::from_iter((1..=self.key_heads).filter(divides)),
        );
        Ok(())
    }
}
