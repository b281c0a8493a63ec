//! The quantiles of a large f16 or bf16 tensor, which is never on a device as a whole.
//!
//! The devices count the values in each part of the tensor. The counts tell which part holds each
//! quantile, and its rank there. Only those parts are read again and ranked.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ascend_rt::DType;

use crate::compute::{Job, PIECE};
use crate::counts::{Counts, SIGN, count_upper_bits, find};
use crate::each::{Answer, MAX_SELECTIONS, elements_at};
use crate::input::Input;

/// A smaller tensor is ranked as a whole, since most of its parts would be read twice.
const MIN_BYTES: usize = 8 * PIECE;

/// Whether the input at `place` is ranked in parts. That replaces a sort, whose results need five times
/// the tensor's memory.
pub(crate) fn is_split(job: &Job, place: usize) -> bool {
    let (input, dtype) = &job.inputs[place];
    job.can_count
        && job.quantiles.len() > MAX_SELECTIONS
        && matches!(dtype, DType::F16 | DType::BF16)
        && input.bytes() > MIN_BYTES
        // A part is whole rows, so one row would be counted and then sorted all the same.
        && input.rows() > 1
}

/// The part that holds the element of rank `k` in a stable sort, and the element's rank in that part.
fn locate(parts: &[Counts], total: &BTreeMap<u32, usize>, k: usize) -> Option<(usize, usize)> {
    let (key, tie) = find(total.iter().map(|(key, count)| (*key, *count)), k)?;
    let count = |part: &Counts, is_wanted: &dyn Fn(u32) -> bool| -> usize {
        let wanted = part.iter().filter(|it| is_wanted(it.0));
        wanted.map(|it| it.1).sum()
    };
    let ties = parts.iter().map(|part| count(part, &|it| it == key));
    let (part, tie) = find((0..).zip(ties), tie)?;
    let part = part as usize;
    Some((part, count(&parts[part], &|it| it < key) + tie))
}

/// The answers for the input at `place`, in any order.
pub(crate) fn answers(job: &Job, place: usize) -> Result<Vec<Answer>> {
    let (input, dtype) = &job.inputs[place];
    let parts = input.split(PIECE)?.into_iter().map(|part| (part, *dtype));
    let job = Job {
        inputs: parts.collect(),
        ..job.clone()
    };
    let mut counts = job.map(|_, part| count_upper_bits(part, job.abs))?;
    let mut total = BTreeMap::new();
    for (key, count) in counts.iter_mut().flatten() {
        // The two zeros tie.
        *key += u32::from(*key == SIGN - 1);
        *total.entry(*key).or_default() += *count;
    }

    // For each part that is needed: its quantiles, each with its rank in the tensor and in the part.
    let mut wanted = BTreeMap::<usize, Vec<_>>::new();
    let len = |input: &Input| input.bytes() / dtype.size();
    for (quantile, k) in job.ranks_among(len(input)).into_iter().enumerate() {
        let (part, rank) =
            locate(&counts, &total, k).context("the device counted too few elements")?;
        wanted.entry(part).or_default().push((quantile, k, rank));
    }
    let answers = job.map_some(wanted.keys().copied().collect(), |part, tensor| {
        let ranks = Vec::from_iter(wanted[&part].iter().map(|(.., rank)| *rank));
        let first = (part * len(&job.inputs[0].0)) as i64;
        let answer = |(&(quantile, k, _), (value, index)): (_, (_, i64))| Answer {
            input: place,
            quantile,
            k,
            value,
            index: first + index,
        };
        let found = elements_at(&job, tensor, &ranks)?;
        Ok(Vec::from_iter(wanted[&part].iter().zip(found).map(answer)))
    })?;
    Ok(answers.into_iter().flat_map(|(_, found)| found).collect())
}
