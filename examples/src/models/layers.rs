//! What the encoder and the decoder share.

use ascend_ops::{Result, Tensor};

#[derive(Debug)]
pub(super) struct Linear {
    /// `[outputs, inputs]`.
    pub weight: Tensor,
    pub bias: Option<Tensor>,
}

impl Linear {
    pub(super) fn apply(&self, x: &Tensor) -> Result<Tensor> {
        x.linear(&self.weight, self.bias.as_ref())
    }

    /// `residual + self(x)`, for matrices.
    pub(super) fn add_to(&self, residual: &Tensor, x: &Tensor) -> Result<Tensor> {
        match self.bias {
            Some(_) => residual.add(&self.apply(x)?),
            None => residual.addmm(x, &self.weight.t()?),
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

/// The element of a mask that leaves a score as it is, or hides it.
pub(super) fn mask_value(visible: bool) -> f32 {
    if visible { 0.0 } else { f32::NEG_INFINITY }
}
