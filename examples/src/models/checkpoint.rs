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

/// Which side of a layer the ranks share out.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    Outputs,
    Inputs,
}

pub(super) struct Checkpoint<'a> {
    weights: HashMap<String, Weight>,
    compute: &'a Compute,
}

impl Source {
    /// The model's weights, from one file or from shards.
    pub fn weights(&self) -> Result<Weights> {
        if let Some(file) = self.find(SINGLE)? {
            return Ok(Weights::open_file(file)?);
        }
        let index = self.optional_settings(INDEX)?;
        let index = index.ok_or_else(|| self.lacks(SINGLE))?;
        // A download puts each shard beside the index.
        let places: BTreeMap<String, String> = index.require("weight_map")?;
        for shard in BTreeSet::from_iter(places.values()) {
            self.file(shard)?;
        }
        Ok(Weights::open(self.file(INDEX)?)?)
    }
}

impl<'a> Checkpoint<'a> {
    /// Each weight is then known by what `rename` makes of its name.
    pub(super) fn open(
        source: &Source,
        compute: &'a Compute,
        rename: fn(&str) -> String,
    ) -> Result<Self> {
        let mut weights = HashMap::new();
        for weight in source.weights()?.iter() {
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

    pub(super) fn compute(&self) -> &Compute {
        self.compute
    }

    /// This rank's columns of a matrix.
    pub(super) fn columns(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let columns = self.slice(self.find(name, shape)?, 1)?;
        Ok(columns.load_as(self.compute.stream(), self.dtype())?)
    }

    fn slice(&self, weight: &Weight, dim: isize) -> Result<Weight> {
        Ok(weight.shard(dim, self.compute.rank(), self.compute.ranks())?)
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
        self.split_linear(prefix, parts, inputs, has_bias, Split::Outputs)
    }

    /// This rank's slice of such a layer.
    pub(super) fn split_linear(
        &self,
        prefix: &str,
        parts: &[(&str, usize)],
        inputs: usize,
        has_bias: bool,
        split: Split,
    ) -> Result<Linear> {
        let stack = |kind: &str, row: &[usize]| {
            let find = |(part, outputs): &(&str, usize)| {
                let name = format!("{prefix}{part}.{kind}");
                let whole = self.find(&name, &[&[*outputs], row].concat())?;
                match split {
                    Split::Outputs => self.slice(whole, 0),
                    Split::Inputs if row.is_empty() => Ok(whole.clone()),
                    Split::Inputs => self.slice(whole, 1),
                }
            };
            let weights = parts.iter().map(find).collect::<Result<Vec<_>>>()?;
            let lens = Vec::from_iter(weights.iter().map(|weight| weight.shape()[0]));
            let shape = [&[lens.iter().sum()], &weights[0].shape()[1..]].concat();
            let all = self.compute.zeros(&shape)?;
            for (weight, rows) in weights.iter().zip(all.split_with_sizes(lens, 0)?) {
                weight.load_into(&rows)?;
            }
            anyhow::Ok(all)
        };
        // The ranks' results are added, so only one of them adds the bias.
        let has_bias = has_bias && (split == Split::Outputs || self.compute.rank() == 0);
        let weight = stack("weight", &[inputs])?;
        let bias = has_bias.then(|| stack("bias", &[])).transpose()?;
        Ok(Linear::new(weight, bias))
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
