//! The stream that a model runs on, and the type that it computes in.

use std::fmt;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ascend_hccl::{Communicator, Reduction};
use ascend_ops::rt::{self, OverflowMode};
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

/// The integers in which a decoder keeps its layers' weights.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Quantization {
    /// With a scale for each row
    Int8,
    /// With a scale for each 32 values
    Int4,
}

/// A stream, and a type that its chip can multiply. It displays as the back end and the chip.
#[derive(Debug, Clone)]
pub struct Compute {
    stream: Stream,
    float: Float,
    quantization: Option<Quantization>,
    /// The other devices that hold slices of the model, if there are any.
    group: Option<Arc<Communicator>>,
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
        Ok(Self {
            stream,
            float,
            quantization: None,
            group: None,
        })
    }

    /// One for each of `count` devices from `first` on, which share a decoder. Each needs a thread.
    pub fn group(first: u32, count: usize, float: Float) -> Result<Vec<Self>> {
        let all = (first..=u32::MAX)
            .take(count)
            .map(|at| Self::new(at, float));
        let mut all = all.collect::<Result<Vec<_>>>()?;
        if count > 1 {
            let devices = Vec::from_iter(all.iter().map(|it| it.device().clone()));
            for (compute, rank) in all.iter_mut().zip(Communicator::for_devices(&devices)?) {
                compute.group = Some(Arc::new(rank));
            }
        }
        Ok(all)
    }

    /// Makes a decoder that is loaded with this quantize its layers' weights.
    pub fn with_quantization(mut self, quantization: Option<Quantization>) -> Self {
        self.quantization = quantization;
        self
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Its place in its [group](Self::group).
    pub fn rank(&self) -> usize {
        self.group.as_ref().map_or(0, |group| group.rank() as usize)
    }

    pub(super) fn ranks(&self) -> usize {
        self.group.as_ref().map_or(1, |group| group.size() as usize)
    }

    pub(super) fn quantization(&self) -> Option<Quantization> {
        self.quantization
    }

    pub(super) fn sum_over_ranks(&self, part: Tensor) -> Result<Tensor> {
        if let Some(group) = &self.group {
            group.all_reduce(&part, &part, Reduction::Sum, &self.stream)?;
        }
        Ok(part)
    }

    /// Like [`Self::sum_over_ranks`], with the same bits on every rank. HCCL does not promise that of
    /// an all-reduce, and ranks that drew different tokens would fall out of step.
    pub(super) fn agreed_sum(&self, part: Tensor) -> Result<Tensor> {
        let sum = self.sum_over_ranks(part)?;
        if let Some(group) = &self.group {
            group.broadcast(&sum, 0, &self.stream)?;
        }
        Ok(sum)
    }

    /// Puts the ranks' matrices side by side.
    pub(super) fn join_columns(&self, part: Tensor) -> Result<Tensor> {
        let Some(group) = &self.group else {
            return Ok(part);
        };
        let (rows, columns) = (part.size(0)?, part.size(1)?);
        let all = self.zeros(&[self.ranks(), rows, columns])?;
        group.all_gather(&part, &all, &self.stream)?;
        Ok((all.transpose(0, 1)?).reshape([rows, self.ranks() * columns])?)
    }

    /// Adds the way out to an error that says that the device is full.
    pub fn explain_shortage(&self, error: anyhow::Error) -> anyhow::Error {
        let is_shortage = |cause: &(dyn std::error::Error + 'static)| {
            let runtime = cause.downcast_ref().and_then(ascend_ops::Error::runtime);
            matches!(runtime, Some(rt::Error::OutOfMemory { .. }))
        };
        if self.float != Float::F32 || !error.chain().any(is_shortage) {
            return error;
        }
        error.context("the model does not fit in f32; --dtype bf16 needs half the memory")
    }

    pub(super) fn saturates(&self) -> Result<bool> {
        Ok(self.device().overflow_mode()? == OverflowMode::Saturate)
    }

    /// Whether the simulator stands in for the chip.
    pub fn is_simulated(&self) -> bool {
        self.stream.device().backend().is_simulated()
    }

    /// A warning for the user, if f16 may overflow with no sign in the result.
    pub fn overflow_warning(&self) -> Result<Option<&'static str>> {
        Ok((self.saturates()? && self.float == Float::F16)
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
}

impl fmt::Display for Compute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.stream.device();
        let (chip, ordinal) = (device.soc_name(), device.ordinal());
        match (self.is_simulated(), self.ranks()) {
            (true, 1) => write!(f, "a simulated {chip}"),
            (false, 1) => write!(f, "CANN device {ordinal} ({chip})"),
            (true, ranks) => write!(f, "{ranks} simulated {chip}"),
            (false, ranks) => write!(f, "{ranks} CANN devices ({chip})"),
        }
    }
}
