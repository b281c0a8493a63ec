//! The quantiles of all tensors as one, by counting and with no sort.
//!
//! The device counts how many of a tensor's elements have each value of the upper 16 bits. For f16 and
//! bf16 that is the whole element. An f32 tensor is read a second time, to count the lower 16 bits
//! within the few bins that hold a quantile.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use ascend_ops::raw::{Operator, Out};
use ascend_ops::{DType, Tensor, f16};

use crate::compute::Job;

const BINS: usize = 1 << 16;
/// Elements are counted this many at a time. CANN needs 12 bytes for each, and the 950 counts in f32.
const PIECE: usize = 1 << 21;
const SIGN: u32 = 1 << 31;
/// The upper bits of the two infinities of f32, which some NaNs have too.
const MIXED_BINS: [u32; 2] = [0x7F80, 0xFF80];

static BINCOUNT: Operator = Operator::new("aclnnBincount");

pub(crate) struct Threshold {
    pub(crate) k: usize,
    pub(crate) value: f32,
    /// For each input, how many of its elements are at most the value.
    pub(crate) counts: Vec<usize>,
}

/// How many of one tensor's elements have each key. Until its bin is refined, an f32 counts under a key
/// that has only the right upper 16 bits.
type Counts = Vec<(u32, usize)>;

/// An integer in the order of the floats. Every NaN is last, and the two zeros are neighbours.
fn key_of(bits: u32, abs: bool) -> u32 {
    match if abs { bits & !SIGN } else { bits } {
        _ if f32::from_bits(bits).is_nan() => u32::MAX,
        bits if bits & SIGN == 0 => bits | SIGN,
        bits => !bits,
    }
}

fn value_of(key: u32) -> f32 {
    f32::from_bits(if key & SIGN == 0 { !key } else { key & !SIGN })
}

/// The bins from 0 to `BINS + 1` that `bins_of` gives for the pieces of `elements`, with their counts.
///
/// # Safety
/// `bins_of` gives a vector of i32 in that range.
unsafe fn count(
    elements: &Tensor,
    bins_of: impl Fn(&Tensor) -> ascend_ops::Result<Tensor>,
) -> Result<Vec<(u32, usize)>> {
    let (stream, mut totals) = (elements.stream(), Vec::new());
    // SAFETY: each launch writes all of it.
    let counts = unsafe { Tensor::uninit(stream, DType::I32, [BINS + 2])? };
    for piece in elements.split(PIECE, 0)? {
        let arguments = (&bins_of(&piece)?, None::<&Tensor>, 0i64, Out(&counts));
        // SAFETY: its parameters are (self, weights, minlength, out), and every bin is within `out`.
        unsafe { BINCOUNT.launch(stream, arguments)? };
        let found = (0..).zip(counts.to_vec::<i32>()?).filter(|it| it.1 > 0);
        totals.extend(found.map(|(bin, count): (u32, _)| (bin, count as usize)));
        // Two sorted runs, which this merges in linear time.
        totals.sort_by_key(|(bin, _)| *bin);
        totals.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
    }
    Ok(totals)
}

fn as_dtype(tensor: &Tensor, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    let bytes = tensor.storage();
    Ok(Tensor::from_bytes(tensor.stream(), bytes, dtype, shape)?)
}

fn count_upper_bits(tensor: &Tensor, abs: bool) -> Result<Counts> {
    let halves = tensor.dtype().size() / 2;
    let upper = as_dtype(tensor, DType::U16, &[tensor.numel(), halves])?.select(1, halves - 1)?;
    let mut counts = Counts::new();
    // SAFETY: a u16 is below `BINS`.
    for (bin, count) in unsafe { count(&upper, |piece| piece.cast(DType::I32))? } {
        match tensor.dtype() {
            DType::F32 if MIXED_BINS.contains(&bin) => {
                counts.extend(count_lower_bits(tensor, bin, abs)?);
            }
            DType::F16 => {
                let bits = f16::from_bits(bin as u16).to_f32().to_bits();
                counts.push((key_of(bits, abs), count));
            }
            _ => counts.push((key_of(bin << 16, abs), count)),
        }
    }
    Ok(counts)
}

/// The exact keys of those elements of an f32 tensor whose upper bits are `upper`.
fn count_lower_bits(tensor: &Tensor, upper: u32, abs: bool) -> Result<Counts> {
    let (bits, first) = (as_dtype(tensor, DType::I32, tensor.shape())?, upper << 16);
    // The first and the last bin take all other elements.
    let bins_of = |piece: &Tensor| piece.sub(first as i32)?.clamp(-1, BINS as i32)?.add(1);
    // SAFETY: the bins are clamped.
    let counts = unsafe { count(&bits, bins_of)? };
    let inside = counts
        .into_iter()
        .filter(|(bin, _)| (1..=BINS as u32).contains(bin));
    Ok(Vec::from_iter(inside.map(|(bin, count)| {
        (key_of(first | (bin - 1), abs), count)
    })))
}

/// The key that holds the element of this rank, and the element's rank within that key.
fn find(counts: impl Iterator<Item = (u32, usize)>, mut rank: usize) -> Option<(u32, usize)> {
    for (key, count) in counts {
        if rank <= count {
            return Some((key, rank));
        }
        rank -= count;
    }
    None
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
    let ranks = Vec::from_iter(job.quantiles.iter().map(|it| it.rank_among(total)));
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
