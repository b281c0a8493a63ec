//! The quantiles of all tensors as one, by counting and with no sort.
//!
//! The device counts how many of a tensor's elements have each value of the upper 16 bits. For f16 and
//! bf16 that is the whole element. An f32 tensor is read a second time, to count the lower 16 bits
//! within the few bins that hold a quantile.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use ascend_ops::DType;

use crate::compute::Job;
use crate::counts::{BINS, Counts, SIGN, count_lower_bits, count_upper_bits, find, value_of};

pub(crate) struct Threshold {
    pub(crate) k: usize,
    pub(crate) value: f32,
    /// For each input, how many of its elements are at most the value.
    pub(crate) counts: Vec<usize>,
}

/// The key of the element of each rank.
fn keys_at(all: &[Counts], ranks: &[usize]) -> Vec<u32> {
    let mut bins = vec![0; BINS];
    (all.iter().flatten()).for_each(|(key, count)| bins[*key as usize >> 16] += count);
    let key_at = |rank: &usize| {
        let (bin, rank) = find((0..).zip(bins.iter().copied()), *rank)?;
        let mut keys = BTreeMap::new();
        for (key, count) in all.iter().flatten().filter(|(key, _)| key >> 16 == bin) {
            *keys.entry(*key).or_default() += count;
        }
        find(keys.into_iter(), rank).map(|(key, _)| key)
    };
    ranks.iter().filter_map(key_at).collect()
}

/// Replaces the f32 tensors' counts in the bins of `keys` by exact ones.
fn refine(job: &Job, all: &mut [Counts], keys: &[u32]) -> Result<()> {
    let mut bins = BTreeSet::from_iter(keys.iter().map(|key| key >> 16));
    // A threshold of -0 also counts +0, which is in the next bin.
    bins.extend(bins.contains(&((SIGN - 1) >> 16)).then_some(SIGN >> 16));
    // The infinities and NaN are exact already.
    bins.retain(|bin| (0x0080..0xFF80).contains(bin));
    let is_wanted = |(key, _): &(u32, usize)| bins.contains(&(key >> 16));
    let places = (0..all.len())
        .filter(|place| job.inputs[*place].1 == DType::F32 && all[*place].iter().any(is_wanted));
    let refined = job.map_some(places.collect(), |place, tensor| {
        let keys = all[place].iter().filter(|it| is_wanted(it));
        let mut uppers = BTreeSet::from_iter(keys.map(|(key, _)| value_of(*key).to_bits() >> 16));
        if job.abs {
            uppers.extend(uppers.clone().iter().map(|upper| upper | SIGN >> 16));
        }
        let counts = uppers
            .iter()
            .map(|it| count_lower_bits(tensor, *it, job.abs));
        Ok(counts.collect::<Result<Vec<_>>>()?.concat())
    })?;
    for (place, exact) in refined {
        all[place].retain(|it| !is_wanted(it));
        all[place].extend(exact);
    }
    Ok(())
}

/// The number of elements, and a threshold for each quantile.
pub(crate) fn thresholds(job: &Job) -> Result<(usize, Vec<Threshold>)> {
    let mut all = job.map(|_, tensor| count_upper_bits(tensor, job.abs))?;
    let total = all.iter().flatten().map(|(_, count)| count).sum();
    let ranks = job.ranks_among(total);
    let rough = keys_at(&all, &ranks);
    refine(job, &mut all, &rough)?;
    let threshold = |(key, k): (u32, &usize)| {
        let value = value_of(key);
        let last = if value == 0.0 { SIGN } else { key };
        let at_most =
            |counts: &Counts| counts.iter().filter(|it| it.0 <= last).map(|it| it.1).sum();
        Threshold {
            k: *k,
            value,
            counts: all.iter().map(at_most).collect(),
        }
    };
    let keys = keys_at(&all, &ranks).into_iter();
    Ok((total, keys.zip(&ranks).map(threshold).collect()))
}
