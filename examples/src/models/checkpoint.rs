//! A model's weights, from one safetensors file or from shards, uploaded one at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use ascend_ops::safetensors::{Weight, Weights};
use ascend_ops::{DType, Tensor};

use super::compute::Compute;
use super::layers::Linear;
use super::source::Source;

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
        let stored = match source.find(SINGLE)? {
            Some(file) => Weights::open_file(file)?,
            None => {
                let index = source.optional_settings(INDEX)?;
                let index = index.ok_or_else(|| source.lacks(SINGLE))?;
                // A download puts each shard beside the index.
                let places: BTreeMap<String, String> = index.require("weight_map")?;
                for shard in BTreeSet::from_iter(places.values()) {
                    source.file(shard)?;
                }
                Weights::open(source.file(INDEX)?)?
            }
        };
        let mut weights = HashMap::new();
        for weight in stored.iter() {
            if let Some(twin) = weights.insert(rename(weight.name()), weight.clone()) {
                bail!(
                    "{:?} is stored twice, also as {:?}",
                    twin.name(),
                    weight.name()
                );
            }
        }
        Ok(Self { weights, compute })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.weights.contains_key(name)
    }

    pub(super) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(self
            .find(name, shape)?
            .load_as(self.compute.stream(), self.dtype())?)
    }

    /// Like [`Self::tensor`], but in f32.
    pub(super) fn exact(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(self
            .find(name, shape)?
            .load_as(self.compute.stream(), DType::F32)?)
    }

    /// The type that the model computes in.
    pub(super) fn dtype(&self) -> DType {
        self.compute.dtype()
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
            let find = |(part, outputs): &(&str, usize)| {
                self.find(
                    &format!("{prefix}{part}.{kind}"),
                    &[&[*outputs], row].concat(),
                )
            };
            let weights = parts.iter().map(find).collect::<Result<Vec<_>>>()?;
            let lens: Vec<_> = parts.iter().map(|(_, outputs)| *outputs).collect();
            let all = self.compute.zeros(&[&[lens.iter().sum()], row].concat())?;
            for (weight, rows) in weights.iter().zip(all.split_with_sizes(lens, 0)?) {
                weight.load_into(&rows)?;
            }
            anyhow::Ok(all)
        };
        Ok(Linear {
            weight: stack("weight", &[inputs])?,
            bias: has_bias.then(|| stack("bias", &[])).transpose()?,
        })
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<&Weight> {
        let weight = self.weights.get(name);
        let weight = weight.with_context(|| format!("the weights have no {name:?}"))?;
        ensure!(
            weight.shape() == shape,
            "{name:?} has shape {:?}, but config.json implies {shape:?}",
            weight.shape()
        );
        Ok(weight)
    }
}
