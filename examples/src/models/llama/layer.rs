//! One layer of a decoder, or this rank's slice of it.

use anyhow::Result;
use ascend_ops::{Pairs, Step, Tensor};

use super::Config;
use crate::models::checkpoint::{Checkpoint, Split};
use crate::models::compute::Compute;
use crate::models::layers::Linear;

#[derive(Debug)]
pub(super) struct Layer {
    index: usize,
    attention_norm: Tensor,
    query_key_value: Linear,
    /// The weights that normalize each query head and each key head.
    head_norms: Option<[Tensor; 2]>,
    output: Linear,
    mlp_norm: Tensor,
    gate_up: Linear,
    down: Linear,
}

/// `[tokens, width]`, as two terms. The next norm adds them in the same launch.
pub(super) struct Hidden {
    pub residual: Tensor,
    pub update: Option<Tensor>,
}

impl Hidden {
    /// The norm of the sum, and the sum.
    pub(super) fn norm(self, weight: &Tensor, config: &Config) -> Result<(Tensor, Tensor)> {
        let epsilon = config.epsilon.into();
        Ok(match self.update {
            Some(update) => self.residual.add_rms_norm(&update, weight, epsilon)?,
            None => (self.residual.rms_norm(weight, epsilon)?, self.residual),
        })
    }
}

impl Layer {
    pub(super) fn load(weights: &Checkpoint, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.width, config.inner_width);
        let [queries, keys] = [config.heads, config.key_heads].map(|n| n * config.head_width);
        let prefix = format!("model.layers.{index}.");
        let norm = |name, len| weights.tensor(&format!("{prefix}{name}.weight"), &[len]);
        let linear = |parts: &[_], inputs, has_bias, split| {
            let linear = weights.split_linear(&prefix, parts, inputs, has_bias, split)?;
            linear.quantized(weights.compute().quantization())
        };
        let projections = [
            ("self_attn.q_proj", queries),
            ("self_attn.k_proj", keys),
            ("self_attn.v_proj", keys),
        ];
        let output = [("self_attn.o_proj", width)];
        let gate_up = [("mlp.gate_proj", inner), ("mlp.up_proj", inner)];
        let down = [("mlp.down_proj", width)];
        let head_norms = || {
            let [query, key] = ["self_attn.q_norm", "self_attn.k_norm"];
            anyhow::Ok([
                norm(query, config.head_width)?,
                norm(key, config.head_width)?,
            ])
        };
        Ok(Self {
            index,
            attention_norm: norm("input_layernorm", width)?,
            query_key_value: linear(&projections, width, config.query_bias, Split::Outputs)?,
            head_norms: config.normalizes_heads.then(head_norms).transpose()?,
            output: linear(&output, queries, config.output_bias, Split::Inputs)?,
            mlp_norm: norm("post_attention_layernorm", width)?,
            gate_up: linear(&gate_up, width, config.mlp_bias, Split::Outputs)?,
            down: linear(&down, inner, config.mlp_bias, Split::Inputs)?,
        })
    }

    /// `rotation` has each token's cosines and sines, as `[tokens, 1, head width]`.
    pub(super) fn apply(
        &self,
        hidden: Hidden,
        step: &mut Step,
        rotation: &[Tensor; 2],
        (config, compute): (&Config, &Compute),
    ) -> Result<Hidden> {
        let (normed, residual) = hidden.norm(&self.attention_norm, config)?;
        let mixed = self.attend(&normed, step, rotation, config, compute.ranks())?;
        let update = Some(compute.sum_over_ranks(self.output.apply(&mixed)?)?);
        let (normed, residual) = Hidden { residual, update }.norm(&self.mlp_norm, config)?;
        let inner = self.gate_up.apply(&normed)?.swiglu(-1)?;
        let update = Some(compute.sum_over_ranks(self.down.apply(&inner)?)?);
        Ok(Hidden { residual, update })
    }

    fn attend(
        &self,
        x: &Tensor,
        step: &mut Step,
        [cos, sin]: &[Tensor; 2],
        config: &Config,
        ranks: usize,
    ) -> Result<Tensor> {
        let (heads, key_heads) = (config.heads / ranks, config.key_heads / ranks);
        let (tokens, width) = (x.size(0)?, config.head_width);
        let all = self.query_key_value.apply(x)?;
        let all = all.view([tokens, heads + 2 * key_heads, width])?;
        let queries_and_keys = match &self.head_norms {
            None => all.narrow(1, 0, heads + key_heads)?,
            Some([of_queries, of_keys]) => {
                let norm = |first, len, weight| {
                    (all.narrow(1, first, len)?).rms_norm(weight, config.epsilon.into())
                };
                let (queries, keys) = (
                    norm(0, heads, of_queries)?,
                    norm(heads, key_heads, of_keys)?,
                );
                Tensor::cat(&[&queries, &keys], 1)?
            }
        };
        let rotated = queries_and_keys.rotary(cos, sin, Pairs::Halves)?;
        let values = all.narrow(1, heads + key_heads, key_heads)?;
        step.write(self.index, &rotated.narrow(1, heads, key_heads)?, &values)?;
        let mixed = step.attention(self.index, &rotated.narrow(1, 0, heads)?, None)?;
        Ok(mixed.view([tokens, heads * width])?)
    }
}
