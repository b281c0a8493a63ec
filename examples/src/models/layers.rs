//! What the encoder and the decoder share.

use ascend_ops::{Bits, QuantizedWeight, Result, Tensor};

use super::compute::Quantization;

/// How many 4-bit values share a scale. It is the least that CANN takes.
const GROUP: usize = 32;

#[derive(Debug)]
pub(super) struct Linear {
    weight: Weight,
    bias: Option<Tensor>,
}

/// `[outputs, inputs]`.
#[derive(Debug)]
enum Weight {
    Floats(Box<Tensor>),
    Integers(Box<QuantizedWeight>),
}

impl Linear {
    pub(super) fn new(weight: Tensor, bias: Option<Tensor>) -> Self {
        let weight = Weight::Floats(weight.into());
        Self { weight, bias }
    }

    pub(super) fn quantized(mut self, quantization: Option<Quantization>) -> anyhow::Result<Self> {
        if let (Weight::Floats(floats), Some(quantization)) = (&self.weight, quantization) {
            let has_groups = floats.size(1)?.is_multiple_of(GROUP);
            let (bits, group) = match quantization {
                Quantization::Int8 => (Bits::Eight, None),
                Quantization::Int4 => (Bits::Four, has_groups.then_some(GROUP)),
            };
            self.weight = Weight::Integers(QuantizedWeight::quantize(floats, bits, group)?.into());
        }
        Ok(self)
    }

    pub(super) fn apply(&self, x: &Tensor) -> Result<Tensor> {
        match &self.weight {
            Weight::Floats(weight) => x.linear(weight, self.bias.as_ref()),
            Weight::Integers(weight) => x.quantized_linear(weight, self.bias.as_ref()),
        }
    }
}

/// Scaled dot-product attention. Each operand is `[.., tokens, head width]`, and `mask` is added to
/// the scores.
pub(super) fn attend(
    queries: &Tensor,
    keys: &Tensor,
    values: &Tensor,
    mask: Option<&Tensor>,
) -> Result<Tensor> {
    // Scaling first keeps the scores within f16.
    let queries = queries.mul((queries.size(-1)? as f64).sqrt().recip())?;
    let scores = queries.matmul(&keys.transpose(-1, -2)?)?;
    if let Some(mask) = mask {
        scores.add_into(mask, &scores)?;
    }
    scores.softmax(-1)?.matmul(values)
}
