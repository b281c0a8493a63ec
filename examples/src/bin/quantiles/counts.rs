//! Counting a tensor's floats on the device, by their upper or their lower 16 bits.

use anyhow::Result;
use ascend_ops::raw::{Operator, Out};
use ascend_ops::{DType, Device, Tensor, f16};
use ascend_rt::ChipFamily;

pub(crate) const BINS: usize = 1 << 16;
/// Elements are counted this many at a time. CANN needs 12 bytes for each, and the 950 counts in f32.
const PIECE: usize = 1 << 21;
pub(crate) const SIGN: u32 = 1 << 31;
/// The upper bits of the two infinities of f32, which some NaNs have too.
const MIXED_BINS: [u32; 2] = [0x7F80, 0xFF80];

static BINCOUNT: Operator = Operator::new("aclnnBincount");

/// How many of one tensor's elements have each key. Until its bin is refined, an f32 counts under a key
/// that has only the right upper 16 bits.
pub(crate) type Counts = Vec<(u32, usize)>;

/// Whether the device can count. The 310B has no Bincount.
pub(crate) fn is_supported(device: &Device) -> bool {
    device.family() != ChipFamily::Ascend310B
}

/// An integer in the order of the floats. Every NaN is last, and the two zeros are neighbours.
fn key_of(bits: u32, abs: bool) -> u32 {
    match if abs { bits & !SIGN } else { bits } {
        _ if f32::from_bits(bits).is_nan() => u32::MAX,
        bits if bits & SIGN == 0 => bits | SIGN,
        bits => !bits,
    }
}

pub(crate) fn value_of(key: u32) -> f32 {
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

pub(crate) fn count_upper_bits(tensor: &Tensor, abs: bool) -> Result<Counts> {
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
pub(crate) fn count_lower_bits(tensor: &Tensor, upper: u32, abs: bool) -> Result<Counts> {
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
pub(crate) fn find(
    counts: impl Iterator<Item = (u32, usize)>,
    mut rank: usize,
) -> Option<(u32, usize)> {
    for (key, count) in counts {
        if rank <= count {
            return Some((key, rank));
        }
        rank -= count;
    }
    None
}
