//! The quantiles of each tensor alone: of all its elements, or along one dimension.

use std::path::Path;

use anyhow::{Result, bail};
use ascend_ops::{Element, Tensor, safetensors};
use ascend_rt::{DType, bf16, f16};

use crate::compute::Job;
use crate::parts;

/// On hardware, each `kthvalue` sorts the whole tensor. For more quantiles than this, one sort serves all.
pub(crate) const MAX_SELECTIONS: usize = 2;

#[derive(Clone, Copy)]
pub(crate) enum Value {
    /// Every float type that can be sorted fits in one exactly.
    Float(f32),
    Integer(i128),
}

pub(crate) struct Answer {
    /// Places in the job's lists.
    pub(crate) input: usize,
    pub(crate) quantile: usize,
    pub(crate) k: usize,
    pub(crate) value: Value,
    pub(crate) index: i64,
}

/// The values and the indices at `ranks` along `dim`. Their first dimension has one position for each rank.
fn select(job: &Job, tensor: &Tensor, dim: isize, ranks: &[usize]) -> Result<[Tensor; 2]> {
    if job.abs {
        tensor.abs_into(tensor)?;
    }
    let pairs: Vec<_> = if ranks.len() <= MAX_SELECTIONS {
        let select = |k: &usize| tensor.kthvalue(*k, dim, false);
        ranks.iter().map(select).collect::<Result<_, _>>()?
    } else {
        let (values, indices) = tensor.sort(dim, false)?;
        let select = |k: &usize| Ok((values.select(dim, k - 1)?, indices.select(dim, k - 1)?));
        ranks.iter().map(select).collect::<Result<_>>()?
    };
    let (values, indices): (Vec<_>, Vec<_>) = pairs.iter().map(|(a, b)| (a, b)).unzip();
    Ok([Tensor::stack(&values, 0)?, Tensor::stack(&indices, 0)?])
}

/// The value and the index at each of `ranks` in a vector.
pub(crate) fn elements_at(
    job: &Job,
    vector: &Tensor,
    ranks: &[usize],
) -> Result<Vec<(Value, i64)>> {
    let [values, indices] = select(job, vector, 0, ranks)?;
    Ok(Vec::from_iter(
        values_of(&values)?.into_iter().zip(indices.to_vec()?),
    ))
}

/// The answers, by tensor and then by quantile.
pub(crate) fn answers(job: &Job) -> Result<Vec<Answer>> {
    let (split, whole): (Vec<_>, _) =
        (0..job.inputs.len()).partition(|place| parts::is_split(job, *place));
    let answers = job.map_some(whole, |input, tensor| {
        let ranks = job.ranks_among(tensor.numel());
        let answer = |(quantile, (value, index))| Answer {
            input,
            quantile,
            k: ranks[quantile],
            value,
            index,
        };
        let found = elements_at(job, tensor, &ranks)?;
        Ok(Vec::from_iter(found.into_iter().enumerate().map(answer)))
    })?;
    let mut answers = Vec::from_iter(answers.into_iter().flat_map(|(_, found)| found));
    for place in split {
        answers.extend(parts::answers(job, place)?);
    }
    answers.sort_by_key(|answer| (answer.input, answer.quantile));
    Ok(answers)
}

/// Saves each tensor's values along `dim` under its own name.
pub(crate) fn save_along(job: &Job, dim: isize, path: &Path) -> Result<()> {
    let names = Vec::from_iter(job.inputs.iter().map(|(input, _)| input.name()));
    if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!(
            "two files have a tensor {:?}, and the output can have only one",
            pair[0]
        );
    }
    let results = job.map(|place, tensor| {
        let tensor = tensor.view(job.inputs[place].0.shape())?;
        let ranks = job.ranks_among(tensor.size(dim)?);
        let [values, _] = select(job, &tensor, dim, &ranks)?;
        // A fault must show before the file is written, and with the tensor's name.
        tensor.stream().synchronize()?;
        Ok(if ranks.len() == 1 {
            values.squeeze(0)?
        } else {
            values
        })
    })?;
    Ok(safetensors::save(
        path,
        &Vec::from_iter(names.into_iter().zip(&results)),
    )?)
}

fn values_of(tensor: &Tensor) -> Result<Vec<Value>> {
    fn floats<T: Element + Into<f32>>(tensor: &Tensor) -> Result<Vec<Value>> {
        let values = tensor.to_vec::<T>()?.into_iter();
        Ok(values.map(|it| Value::Float(it.into())).collect())
    }
    fn integers<T: Element + Into<i128>>(tensor: &Tensor) -> Result<Vec<Value>> {
        let values = tensor.to_vec::<T>()?.into_iter();
        Ok(values.map(|it| Value::Integer(it.into())).collect())
    }
    match tensor.dtype() {
        DType::F32 => floats::<f32>(tensor),
        DType::F16 => floats::<f16>(tensor),
        DType::BF16 => floats::<bf16>(tensor),
        DType::I8 => integers::<i8>(tensor),
        DType::I16 => integers::<i16>(tensor),
        DType::I32 => integers::<i32>(tensor),
        DType::I64 => integers::<i64>(tensor),
        DType::U8 => integers::<u8>(tensor),
        DType::U16 => integers::<u16>(tensor),
        DType::U32 => integers::<u32>(tensor),
        DType::U64 => integers::<u64>(tensor),
        other => bail!("the sort gave values of {other}"),
    }
}
