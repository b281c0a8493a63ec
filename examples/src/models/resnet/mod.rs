//! A ResNet for image classification, with the names that transformers gives its weights.

mod config;

use anyhow::Result;
use ascend_ops::{Conv, Pool, Tensor};

pub(super) use self::config::Config;
use self::config::LayerType;
use super::checkpoint::Checkpoint;
use super::compute::Compute;
use super::layers::Linear;
use super::source::Source;

/// PyTorch's default, which the configuration cannot change.
const NORM_EPS: f64 = 1e-5;

/// A convolution with the batch norm after it folded into its weight and bias.
#[derive(Debug)]
struct Convolution {
    weight: Tensor,
    bias: Tensor,
    settings: Conv<2>,
}

impl Convolution {
    fn load(
        weights: &Checkpoint,
        prefix: &str,
        [inputs, outputs, kernel, stride]: [usize; 4],
    ) -> Result<Self> {
        let norm = |name| weights.exact(&format!("{prefix}.normalization.{name}"), &[outputs]);
        let weight = weights.exact(
            &format!("{prefix}.convolution.weight"),
            &[outputs, inputs, kernel, kernel],
        )?;
        let scale = norm("weight")?.div(&norm("running_var")?.add(NORM_EPS)?.sqrt()?)?;
        let bias = norm("bias")?.sub(&norm("running_mean")?.mul(&scale)?)?;
        Ok(Self {
            weight: weight
                .mul(&scale.view([outputs, 1, 1, 1])?)?
                .cast(weights.dtype())?,
            bias: bias.cast(weights.dtype())?,
            settings: Conv {
                stride: [stride; 2],
                padding: [kernel / 2; 2],
                ..Conv::default()
            },
        })
    }

    fn apply(&self, x: &Tensor) -> Result<Tensor> {
        Ok(x.conv2d(&self.weight, Some(&self.bias), self.settings)?)
    }
}

/// Convolutions whose result is added to their input.
#[derive(Debug)]
struct Layer {
    convolutions: Vec<Convolution>,
    /// Where the input has another shape than the result.
    shortcut: Option<Convolution>,
}

impl Layer {
    fn load(
        weights: &Checkpoint,
        config: &Config,
        prefix: &str,
        [inputs, outputs, stride]: [usize; 3],
    ) -> Result<Self> {
        let (narrow, [early, late]) = (
            outputs / 4,
            if config.downsamples_early {
                [stride, 1]
            } else {
                [1, stride]
            },
        );
        let shapes: &[_] = match config.layer_type {
            LayerType::Basic => &[[inputs, outputs, 3, stride], [outputs, outputs, 3, 1]],
            LayerType::Bottleneck => &[
                [inputs, narrow, 1, early],
                [narrow, narrow, 3, late],
                [narrow, outputs, 1, 1],
            ],
        };
        let load =
            |name: &str, shape| Convolution::load(weights, &format!("{prefix}.{name}"), shape);
        let convolutions =
            (shapes.iter().enumerate()).map(|(at, shape)| load(&format!("layer.{at}"), *shape));
        let shortcut = (inputs != outputs || stride != 1)
            .then(|| load("shortcut", [inputs, outputs, 1, stride]));
        Ok(Self {
            convolutions: convolutions.collect::<Result<_>>()?,
            shortcut: shortcut.transpose()?,
        })
    }

    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let mut x = self.convolutions[0].apply(input)?;
        for convolution in &self.convolutions[1..] {
            x.relu_into(&x)?;
            x = convolution.apply(&x)?;
        }
        match &self.shortcut {
            Some(shortcut) => x.add_into(&shortcut.apply(input)?, &x)?,
            None => x.add_into(input, &x)?,
        }
        x.relu_into(&x)?;
        Ok(x)
    }
}

#[derive(Debug)]
pub(super) struct ResNet {
    stem: Convolution,
    layers: Vec<Layer>,
    head: Linear,
}

impl ResNet {
    pub(super) fn load(config: &Config, source: &Source, compute: &Compute) -> Result<Self> {
        let weights = Checkpoint::open(source, compute, str::to_owned)?;
        let stem = Convolution::load(
            &weights,
            "resnet.embedder.embedder",
            [3, config.stem_width, 7, 2],
        )?;
        let (mut layers, mut inputs) = (Vec::new(), config.stem_width);
        for (stage, &(outputs, depth)) in config.stages.iter().enumerate() {
            for layer in 0..depth {
                let downsamples = layer == 0 && (stage > 0 || config.downsamples_first_stage);
                let prefix = format!("resnet.encoder.stages.{stage}.layers.{layer}");
                layers.push(Layer::load(
                    &weights,
                    config,
                    &prefix,
                    [inputs, outputs, 1 + usize::from(downsamples)],
                )?);
                inputs = outputs;
            }
        }
        let head = weights.linear("classifier.", &[("1", config.labels.len())], inputs, true)?;
        Ok(Self { stem, layers, head })
    }

    /// From `[images, 3, height, width]` to the logits, as `[images, labels]`.
    pub(super) fn forward(&self, pixels: &Tensor) -> Result<Tensor> {
        let pool = Pool {
            stride: [2; 2],
            padding: [1; 2],
            ..Pool::new([3; 2])
        };
        let mut x = self
            .stem
            .apply(&pixels.cast(self.stem.weight.dtype())?)?
            .max_pool2d(pool)?
            .relu()?;
        for layer in &self.layers {
            x = layer.apply(&x)?;
        }
        let features = x.adaptive_avg_pool2d([1, 1])?.view(&x.shape()[..2])?;
        Ok(self.head.apply(&features)?)
    }
}
