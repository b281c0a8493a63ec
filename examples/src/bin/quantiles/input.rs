//! The tensors to work on.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ascend_ops::safetensors::{Weight, Weights};
use ascend_rt::{DType, Element, bf16, f16};

#[derive(Clone)]
pub(crate) enum Input {
    Stored(Weight),
    Seeded {
        name: &'static str,
        dtype: DType,
        shape: Vec<usize>,
        bytes: Vec<u8>,
    },
}

/// A file, a shard index, a model's folder, or with the feature `models` a name on the hub.
fn open(path: &Path) -> Result<Weights> {
    let is_hub_name = path.components().count() == 2
        && !path.parent().is_some_and(Path::exists)
        && path
            .extension()
            .is_none_or(|it| it != "safetensors" && it != "json");
    if is_hub_name {
        #[cfg(feature = "models")]
        return ascend_examples::models::Source::open(path)?.weights();
        #[cfg(not(feature = "models"))]
        anyhow::bail!("there is no {path:?}; for a name on the hub, build with --features models");
    }
    // A safetensors file is read as one whatever its name is.
    Ok(Weights::open(path).or_else(|error| Weights::open_file(path).or(Err(error)))?)
}

/// The tensors of all the files, in order of name, and then of file.
pub(crate) fn from_files(files: &[PathBuf]) -> Result<Vec<Input>> {
    let mut all = Vec::new();
    for file in files {
        all.extend(open(file)?.iter().cloned().map(Input::Stored));
    }
    all.sort_by(|a, b| a.name().cmp(b.name()));
    Ok(all)
}

/// Bell-shaped values, as weights have.
pub(crate) fn seeded() -> Vec<Input> {
    fn tensor<T: Element>(
        seed: u64,
        name: &'static str,
        shape: &[usize],
        convert: fn(f32) -> T,
    ) -> Input {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut value = || convert((0..4).map(|_| random.f32() - 0.5).sum::<f32>() / 8.0);
        let values: Vec<T> = (0..shape.iter().product()).map(|_| value()).collect();
        Input::Seeded {
            name,
            dtype: T::DTYPE,
            shape: shape.into(),
            bytes: bytemuck::cast_slice(&values).into(),
        }
    }
    vec![
        tensor(1, "attention.weight", &[512, 512], f16::from_f32),
        tensor(2, "embedding.weight", &[4096, 256], |value| value),
        tensor(3, "mlp.weight", &[1024, 512], bf16::from_f32),
        tensor(4, "norm.bias", &[512], |value| value),
        tensor(5, "quantized.weight", &[512, 512], |value| {
            (value * 500.0) as i8
        }),
    ]
}

impl Input {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Stored(weight) => weight.name(),
            Self::Seeded { name, .. } => name,
        }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        if let Self::Stored(weight) = self {
            Some(weight.path())
        } else {
            None
        }
    }

    pub(crate) fn dtype(&self) -> Option<DType> {
        match self {
            Self::Stored(weight) => weight.dtype(),
            Self::Seeded { dtype, .. } => Some(*dtype),
        }
    }

    /// Parts of whole rows and about `bytes` each. All but the last have the same size.
    pub(crate) fn split(&self, bytes: usize) -> Result<Vec<Self>> {
        let Self::Stored(weight) = self else {
            return Ok(vec![self.clone()]);
        };
        let (rows, step) = (self.rows(), bytes.div_ceil(self.bytes() / self.rows()));
        let part = |first| {
            Ok(Self::Stored(weight.narrow(
                0,
                first,
                step.min(rows - first),
            )?))
        };
        (0..rows).step_by(step).map(part).collect()
    }

    pub(crate) fn dtype_name(&self) -> String {
        match self {
            Self::Stored(weight) => weight.stored_as().to_lowercase(),
            Self::Seeded { dtype, .. } => dtype.to_string(),
        }
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Stored(weight) => weight.shape(),
            Self::Seeded { shape, .. } => shape,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Stored(weight) => weight.bytes(),
            Self::Seeded { bytes, .. } => bytes.len(),
        }
    }

    /// The length of the first dimension. A single number is one row.
    pub(crate) fn rows(&self) -> usize {
        self.shape().first().copied().unwrap_or(1)
    }

    pub(crate) fn read_rows(&self, rows: Range<usize>, target: &mut [u8]) -> Result<()> {
        match self {
            Self::Stored(weight) if rows.len() == self.rows() => weight.read_into(target)?,
            Self::Stored(weight) => weight
                .narrow(0, rows.start, rows.len())?
                .read_into(target)?,
            Self::Seeded { bytes, .. } => {
                let start = rows.start * (bytes.len() / self.rows());
                target.copy_from_slice(&bytes[start..][..target.len()]);
            }
        }
        Ok(())
    }
}
