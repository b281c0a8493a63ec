//! The stream that a model runs on, and the type that it computes in.

use std::fmt;

use anyhow::{Result, ensure};
use ascend_ops::rt::OverflowMode;
use ascend_ops::{DType, Device, Precision, Stream, Tensor, bf16, f16};
use half::vec::HalfFloatVecExt;

/// The type of a model's weights and activations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Float {
    /// Exact; not on the 910 or 310 series
    #[default]
    F32,
    /// On every chip
    F16,
    /// The range of f32; not on the 910 or 310 series
    Bf16,
}

impl From<Float> for DType {
    fn from(float: Float) -> Self {
        match float {
            Float::F32 => Self::F32,
            Float::F16 => Self::F16,
            Float::Bf16 => Self::BF16,
        }
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        DType::from(*self).fmt(f)
    }
}

/// A stream, and a type that its chip can multiply. It displays as the back end and the chip.
#[derive(Debug, Clone)]
pub struct Compute {
    stream: Stream,
    float: Float,
}

impl Compute {
    /// Refuses a type that the chip lacks, or would quietly lower.
    pub fn new(device: u32, float: Float) -> Result<Self> {
        let device = Device::new(device)?;
        let chip = device.soc_name();
        ensure!(
            float != Float::F32 || Precision::highest(&device) == Precision::Exact,
            "the {chip} has no exact f32 matrix product; use --dtype f16"
        );
        ensure!(
            float != Float::Bf16 || device.family().has_bf16(),
            "the {chip} has no bf16; use --dtype f16"
        );
        let stream = device.stream()?;
        Ok(Self { stream, float })
    }

    /// Whether the simulator stands in for the chip.
    pub fn is_simulated(&self) -> bool {
        self.stream.device().backend().is_simulated()
    }

    /// A warning for the user, if f16 may overflow with no sign in the result.
    pub fn overflow_warning(&self) -> Result<Option<&'static str>> {
        let saturates = self.stream.device().overflow_mode()? == OverflowMode::Saturate;
        Ok((saturates && self.float == Float::F16)
            .then_some("this chip turns an overflow into the largest f16, so it may pass unseen"))
    }

    /// Waits for all queued work, and reports any fault in it.
    pub fn finish(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Queues an upload of `values`, rounded to the model's type.
    pub fn upload(&self, values: &[f32], shape: &[usize]) -> Result<Tensor> {
        let stream = &self.stream;
        Ok(match self.float {
            Float::F32 => Tensor::from_slice(stream, values, shape),
            Float::F16 => Tensor::from_slice(stream, &Vec::<f16>::from_f32_slice(values), shape),
            Float::Bf16 => Tensor::from_slice(stream, &Vec::<bf16>::from_f32_slice(values), shape),
        }?)
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.stream
    }

    pub(super) fn dtype(&self) -> DType {
        self.float.into()
    }

    pub(super) fn zeros(&self, shape: &[usize]) -> Result<Tensor> {
        Ok(Tensor::zeros(&self.stream, self.float.into(), shape)?)
    }

    /// The rows of `table` for `tokens`. They are checked here, since the operator would clamp them.
    pub(super) fn look_up(&self, table: &Tensor, tokens: &[u32]) -> Result<Tensor> {
        let (known, largest) = (table.size(0)?, tokens.iter().max().copied().unwrap_or(0));
        ensure!(
            (largest as usize) < known,
            "token {largest} is past the model's vocab_size of {known}; is the tokenizer its own?"
        );
        let ids: &[i32] = bytemuck::cast_slice(tokens);
        Ok(table.embedding(&Tensor::from_slice(&self.stream, ids, [ids.len()])?)?)
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.stream.device();
        let (chip, ordinal) = (device.soc_name(), device.ordinal());
        match self.is_simulated() {
            true => write!(f, "a simulated {chip}"),
            false => write!(f, "CANN device {ordinal} ({chip})"),
        }
    }
}
