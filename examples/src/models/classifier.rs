//! From image files to a logit for each label.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ascend_ops::{DType, Tensor};
use ascend_tdt::Feeder;

use super::compute::Compute;
use super::preprocessor::Preprocessor;
use super::resnet::{Config, ResNet};
use super::source::Source;

/// The most threads that decode images.
const MAX_DECODERS: usize = 8;

/// An image classifier, on a device.
#[derive(Debug)]
pub struct Classifier {
    resnet: ResNet,
    preprocessor: Preprocessor,
    labels: Vec<String>,
    compute: Compute,
}

/// What became of one file.
#[derive(Debug)]
pub enum Verdict {
    /// One for each label.
    Logits(Vec<f32>),
    /// Why it is no image.
    Unreadable(anyhow::Error),
}

impl Classifier {
    /// Reads a model's files, and uploads its weights.
    pub fn load(source: &Source, compute: &Compute) -> Result<Self> {
        let config = Config::read(&source.settings("config.json")?)?;
        Ok(Self {
            preprocessor: Preprocessor::read(source)?,
            resnet: ResNet::load(&config, source, compute)?,
            labels: config.labels,
            compute: compute.clone(),
        })
    }

    /// The name of each class.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The verdict on each file, in order. Other threads decode and upload the next files meanwhile.
    pub fn classify(&self, files: &[PathBuf]) -> Result<impl Iterator<Item = Result<Verdict>>> {
        let (files, preprocessor) = (files.to_vec(), self.preprocessor.clone());
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let builder = Feeder::builder(self.compute.stream()).producers(cores.min(MAX_DECODERS));
        let feeder = builder.spawn(move |batch| {
            let Some(file) = files.get(batch.index() as usize) else {
                return Ok(None);
            };
            // The failure travels as the batch's tag, since a producer's error would end the feeder.
            let pixels = preprocessor.load(file);
            if let Ok(pixels) = &pixels {
                batch.tensor(&pixels.shape)?.copy_from_slice(&pixels.values);
            }
            Ok(Some(pixels.err()))
        })?;
        Ok(feeder.map(|batch| {
            let batch = batch?;
            if let Some(error) = batch.tag {
                return Ok(Verdict::Unreadable(error));
            }
            let pixels = &batch.tensors[0];
            let pixels = Tensor::from_bytes(
                self.compute.stream(),
                pixels.bytes(),
                pixels.dtype(),
                pixels.shape(),
            )?;
            let logits = self
                .resnet
                .forward(&pixels)?
                .cast(DType::F32)?
                .to_vec::<f32>()?;
            ensure!(
                logits.iter().all(|logit| logit.is_finite()),
                "the logits are not finite; if f16 overflowed, choose another --dtype"
            );
            Ok(Verdict::Logits(logits))
        }))
    }
}
