//! The sieve in AVX2 and AVX-512. No compiler finds the step that packs the kept keys together.
//!
//! Both store a whole vector at the end of what they have kept. That end never passes the place
//! being read, so the store stays inside a `kept` as long as `keys`.

use std::arch::x86_64::*;

use super::{Bounds, Tally, portable};
use crate::select::key::Key;

/// For each mask of eight 32-bit words, the positions of its set bits.
static PACKINGS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0_usize;
    while mask < 256 {
        let (mut bits, mut count) = (mask, 0);
        while bits != 0 {
            table[mask][count] = bits.trailing_zeros() as u8;
            bits &= bits - 1;
            count += 1;
        }
        mask += 1;
    }
    table
};

/// Past the comparison, a 64-bit key is treated as two 32-bit words that agree.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn avx2<K: Key>(keys: &[K], bounds: Bounds<K>, kept: &mut [K]) -> Tally {
    assert!(kept.len() >= keys.len());
    let words = size_of::<K>() / 4;
    let splat = |key: K| match words {
        1 => _mm256_set1_epi32(key.into() as i32),
        _ => _mm256_set1_epi64x(key.into()),
    };
    let greater = |a, b| match words {
        1 => _mm256_cmpgt_epi32(a, b),
        _ => _mm256_cmpgt_epi64(a, b),
    };
    let (low, high) = (splat(bounds.low), splat(bounds.high));
    let [mut below_low, mut above_low, mut above_high] = [_mm256_setzero_si256(); 3];
    let mut between = 0;
    let vectors = keys.chunks_exact(8 / words);
    let rest = vectors.remainder();
    for vector in vectors {
        // SAFETY: `vector` is 32 bytes long.
        let vector = unsafe { _mm256_loadu_si256(vector.as_ptr().cast()) };
        let is_above_low = greater(vector, low);
        below_low = _mm256_sub_epi32(below_low, greater(low, vector));
        above_low = _mm256_sub_epi32(above_low, is_above_low);
        above_high = _mm256_sub_epi32(above_high, greater(vector, high));
        let inside = _mm256_and_si256(is_above_low, greater(high, vector));
        let mask = _mm256_movemask_ps(_mm256_castsi256_ps(inside)) as usize;
        let packing = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(PACKINGS[mask])));
        let packed = _mm256_permutevar8x32_epi32(vector, packing);
        // SAFETY: `between` is at most the position of `vector` in `keys`, and `kept` is as long.
        unsafe { _mm256_storeu_si256(kept.as_mut_ptr().add(between).cast(), packed) };
        between += mask.count_ones() as usize / words;
    }
    let sum = |counts| bytemuck::cast::<_, [u32; 8]>(counts).iter().sum::<u32>() as usize / words;
    let done = keys.len() - rest.len();
    let mut tally = Tally {
        below_low: sum(below_low),
        up_to_low: done - sum(above_low),
        between,
        up_to_high: done - sum(above_high),
    };
    tally += portable(rest, bounds, &mut kept[between..]);
    tally
}

#[target_feature(enable = "avx512f,popcnt")]
pub(super) fn avx512<K: Key>(keys: &[K], bounds: Bounds<K>, kept: &mut [K]) -> Tally {
    assert!(kept.len() >= keys.len());
    let words = size_of::<K>() / 4;
    let splat = |key: K| match words {
        1 => _mm512_set1_epi32(key.into() as i32),
        _ => _mm512_set1_epi64(key.into()),
    };
    let greater = |a, b| match words {
        1 => _mm512_cmpgt_epi32_mask(a, b),
        _ => _mm512_cmpgt_epi64_mask(a, b).into(),
    };
    let (low, high) = (splat(bounds.low), splat(bounds.high));
    let [mut below_low, mut above_low, mut above_high, mut between] = [0; 4];
    let mut step = |vector, present: u16| {
        let is_above_low = greater(vector, low) & present;
        below_low += (greater(low, vector) & present).count_ones() as usize;
        above_low += is_above_low.count_ones() as usize;
        above_high += (greater(vector, high) & present).count_ones() as usize;
        let mask = is_above_low & greater(high, vector);
        // Packing in a register: the form that packs into memory is very slow on AMD's Zen 4.
        let packed = match words {
            1 => _mm512_mask_compress_epi32(vector, mask, vector),
            _ => _mm512_mask_compress_epi64(vector, mask as u8, vector),
        };
        let at = between;
        between += mask.count_ones() as usize;
        (packed, kept.as_mut_ptr().wrapping_add(at))
    };
    let vectors = keys.chunks_exact(16 / words);
    let rest = vectors.remainder();
    for vector in vectors {
        // SAFETY: `vector` is 64 bytes long.
        let vector = unsafe { _mm512_loadu_si512(vector.as_ptr().cast()) };
        let (packed, end) = step(vector, u16::MAX);
        // SAFETY: `end` is no further into `kept` than `vector` was in `keys`, and `kept` is as long.
        unsafe { _mm512_storeu_si512(end.cast(), packed) };
    }
    if !rest.is_empty() {
        let rest_words = (1 << (rest.len() * words)) - 1;
        // SAFETY: the mask covers exactly the words of `rest`.
        let vector = unsafe { _mm512_maskz_loadu_epi32(rest_words, rest.as_ptr().cast()) };
        let (packed, end) = step(vector, (1 << rest.len()) - 1);
        // SAFETY: as for a whole vector, with `rest` in its place.
        unsafe { _mm512_mask_storeu_epi32(end.cast(), rest_words, packed) };
    }
    Tally {
        below_low,
        up_to_low: keys.len() - above_low,
        between,
        up_to_high: keys.len() - above_high,
    }
}
