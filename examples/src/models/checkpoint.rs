//! A model's weights, from one safetensors file or from shards, uploaded one at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use ascend_ops::{Tensor, bf16, f16};
use bytemuck::Pod;
use half::slice::HalfFloatSliceExt;
use safetensors::Dtype;

use super::compute::Compute;
use super::layers::Linear;
use super::source::Source;
use crate::weights::{self, Weight};

const SINGLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

pub(super) struct Checkpoint<'a> {
    weights: HashMap<String, Weight>,
    compute: &'a Compute,
}

impl<'a> Checkpoint<'a> {
    /// Each weight is then known by what `rename` makes of its name.
    pub(super) fn open(
        source: &Source,
        compute: &'a Compute,
        rename: fn(&str) -> String,
    ) -> Result<Self> {
        let files = match source.find(SINGLE)? {
            Some(file) => vec![file],
            None => {
                let index = source.optional_settings(INDEX)?;
                let index = index.ok_or_else(|| source.lacks(SINGLE))?;
                let places: BTreeMap<String, String> = index.require("weight_map")?;
                let shards: BTreeSet<_> = places.values().collect();
                let shards = shards.into_iter().map(|shard| source.file(shard));
                shards.collect::<Result<_>>()?
            }
        };
        let mut weights = HashMap::new();
        for file in files {
            for weight in weights::list(&file)? {
                if let Some(twin) = weights.insert(rename(&weight.name), weight) {
                    bail!(
                        "{:?} is stored twice: in {:?} and {file:?}",
                        twin.name,
                        twin.path
                    );
                }
            }
        }
        Ok(Self { weights, compute })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.weights.contains_key(name)
    }

    pub(super) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        self.compute.upload(&self.read(name, shape)?, shape)
    }

    /// One layer that gives the outputs of all `parts` side by side, so that they cost one launch.
    /// Each is the end of a name and a number of outputs.
    pub(super) fn linear(
        &self,
        prefix: &str,
        parts: &[(&str, usize)],
        inputs: usize,
        has_bias: bool,
    ) -> Result<Linear> {
        let stack = |kind: &str, row: &[usize]| {
            let mut values = Vec::new();
            for (part, outputs) in parts {
                let shape = [&[*outputs], row].concat();
                values.append(&mut self.read(&format!("{prefix}{part}.{kind}"), &shape)?);
            }
            let outputs = parts.iter().map(|(_, outputs)| outputs).sum();
            self.compute.upload(&values, &[&[outputs], row].concat())
        };
        Ok(Linear {
            weight: stack("weight", &[inputs])?,
            bias: has_bias.then(|| stack("bias", &[])).transpose()?,
        })
    }

    /// Converted here and not on the device, where a chip may lack the file's type.
    fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let weight = self.weights.get(name);
        let weight = weight.with_context(|| format!("the weights have no {name:?}"))?;
        ensure!(
            weight.shape == shape,
            "{name:?} has shape {:?}, but config.json implies {shape:?}",
            weight.shape
        );
        match weight.stored_as {
            Dtype::F32 => elements(weight),
            Dtype::F16 => Ok(elements::<f16>(weight)?.to_f32_vec()),
            Dtype::BF16 => Ok(elements::<bf16>(weight)?.to_f32_vec()),
            other => bail!("{name:?} is stored as {other}; only F32, F16 and BF16 are implemented"),
        }
    }
}

fn elements<T: Pod>(weight: &Weight) -> Result<Vec<T>> {
    let mut elements = bytemuck::zeroed_vec(weight.bytes / size_of::<T>());
    weight.read_into(bytemuck::cast_slice_mut(&mut elements))?;
    Ok(elements)
}
