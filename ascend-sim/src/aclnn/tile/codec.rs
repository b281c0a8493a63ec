//! Conversions between adjacent elements of a dtype and a lane.

use ascend_sys::acl::*;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::{Lane, View, vectorised};
use crate::aclnn::dtype::{Name, bits, is_float};

/// Elements that pass through the stack at a time.
pub(super) const STAGE: usize = 256;

type Convert = fn(&[u8], &mut [u8]);

/// How elements in memory become those of a tile, and back. In memory, an int4 counts as the i8
/// that the view widens it to.
#[derive(Clone, Copy)]
pub(super) struct Codec {
    /// Bytes of an element in a tile.
    pub(super) size: usize,
    /// Whether an element is the same in both.
    pub(super) is_copy: bool,
    pub(super) decode: Convert,
    pub(super) encode: Convert,
}

impl Codec {
    /// Keeps the bits.
    pub(super) fn raw(dtype: aclDataType) -> Self {
        let copy: Convert = |from, to| to.copy_from_slice(from);
        Self {
            size: bits(dtype).div_ceil(8),
            is_copy: bits(dtype) >= 8,
            decode: copy,
            encode: copy,
        }
    }

    /// For an input. A float that is cast to bool is tested before it reaches the lane, which could
    /// drop a fraction or a tiny value.
    pub(super) fn reading<L: Lane>(view: &View) -> Self {
        let codec = Self::of::<L>(view.dtype);
        if view.through != Some(ACL_BOOL) || !is_float(view.dtype) {
            return codec;
        }
        // The shift drops the sign, so that -0 is false.
        let decode: Convert = match bits(view.dtype) {
            16 => |from, to| each(from, to, |bits: u16| L::from_bool(bits << 1 != 0)),
            32 => |from, to| each(from, to, |bits: u32| L::from_bool(bits << 1 != 0)),
            _ => |from, to| each(from, to, |bits: u64| L::from_bool(bits << 1 != 0)),
        };
        Self {
            is_copy: false,
            decode,
            ..codec
        }
    }

    pub(super) fn of<L: Lane>(dtype: aclDataType) -> Self {
        macro_rules! both {
            ($type:ty, $decode:expr, $encode:expr) => {
                (
                    |from, to| each::<$type, L>(from, to, $decode),
                    |from, to| each::<L, $type>(from, to, $encode),
                )
            };
        }
        macro_rules! narrow {
            ($type:ty, $bits:ty, $of:ident) => {
                (
                    |from, to| each::<$type, L>(from, to, |value| L::$of(value.into())),
                    |from, to| wrap::<L, $bits>(from, to),
                )
            };
        }
        let (decode, encode): (Convert, Convert) = match dtype {
            _ if dtype == L::DTYPE => return Self::raw(dtype),
            ACL_FLOAT => both!(f32, L::of_f32, L::to_f32),
            ACL_DOUBLE => both!(f64, L::of_f64, L::to_f64),
            ACL_BF16 => both!(
                u16,
                |bits| L::of_f32(f32::from_bits(u32::from(bits) << 16)),
                |value| to_bf16(value.to_f32())
            ),
            ACL_FLOAT16 if L::DTYPE == ACL_FLOAT => (widen_f16, narrow_to_f16),
            ACL_FLOAT16 => (
                |from, to| {
                    through_f32(from, to, [2, 8], widen_f16, Self::of::<L>(ACL_FLOAT).decode)
                },
                |from, to| {
                    through_f32(
                        from,
                        to,
                        [8, 2],
                        Self::of::<L>(ACL_FLOAT).encode,
                        narrow_to_f16,
                    )
                },
            ),
            ACL_INT4 | ACL_INT8 => narrow!(i8, u8, of_i32),
            ACL_UINT8 => narrow!(u8, u8, of_i32),
            ACL_INT16 => narrow!(i16, u16, of_i32),
            ACL_UINT16 => narrow!(u16, u16, of_i32),
            ACL_INT32 => narrow!(i32, u32, of_i32),
            ACL_UINT32 => narrow!(u32, u32, of_i64),
            ACL_INT64 => both!(i64, L::of_i64, |value| value.to_bits_64().cast_signed()),
            ACL_UINT64 => both!(u64, L::of_u64, L::to_bits_64),
            ACL_BOOL => both!(u8, |byte| L::from_bool(byte != 0), |value| value
                .is_true()
                .into()),
            _ => panic!("elements of dtype {} are not real numbers", Name(dtype)),
        };
        Self {
            size: size_of::<L>(),
            is_copy: false,
            decode,
            encode,
        }
    }
}

/// Gives each value the one that a tensor of `dtype` would hold.
pub(super) fn round<L: Lane>(values: &mut [L], dtype: aclDataType) {
    let codec = Codec::of::<L>(dtype);
    if codec.is_copy {
        return;
    }
    let mut stage = [0u64; STAGE];
    for values in values.chunks_mut(STAGE) {
        let held = &mut cast_slice_mut(&mut stage)[..values.len() * bits(dtype).div_ceil(8)];
        (codec.encode)(cast_slice(values), held);
        (codec.decode)(held, cast_slice_mut(values));
    }
}

#[inline(always)]
fn each<A: Pod, B: Pod>(from: &[u8], to: &mut [u8], convert: impl Fn(A) -> B) {
    let (from, to): (&[A], &mut [B]) = (cast_slice(from), cast_slice_mut(to));
    vectorised(
        #[inline(always)]
        || {
            for (to, from) in to.iter_mut().zip(from) {
                *to = convert(*from);
            }
        },
    );
}

trait LowBits: Pod {
    fn of(value: i64) -> Self;
}

macro_rules! low_bits {
    ($($type:ty),*) => {$(
        impl LowBits for $type {
            #[inline(always)]
            fn of(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}

low_bits!(u8, u16, u32);

/// A float reaches a narrow integer through i64, so it wraps.
fn wrap<L: Lane, T: LowBits>(from: &[u8], to: &mut [u8]) {
    if L::DTYPE == ACL_FLOAT && fit_i32(cast_slice(from)) {
        each(from, to, |value: f32| {
            let bounded = if value.abs() < I32_END { value } else { 0.0 };
            // SAFETY: it is within i32's range. Unlike `as`, this has a vector instruction.
            T::of(unsafe { bounded.to_int_unchecked::<i32>() }.into())
        });
    } else {
        each(from, to, |value: L| T::of(value.to_i64()));
    }
}

const I32_END: f32 = (1u32 << 31) as f32;

fn fit_i32(values: &[f32]) -> bool {
    vectorised(
        #[inline(always)]
        || {
            values
                .iter()
                .fold(true, |all, value| all & (value.abs() < I32_END))
        },
    )
}

/// Rounds to the nearest, and a tie to the even one.
#[inline(always)]
fn to_bf16(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
    (if value.is_nan() {
        bits | 0x40_0000
    } else {
        rounded
    } >> 16) as u16
}

fn through_f32(from: &[u8], to: &mut [u8], sizes: [usize; 2], first: Convert, second: Convert) {
    let mut stage = [0f32; STAGE];
    for (from, to) in from
        .chunks(STAGE * sizes[0])
        .zip(to.chunks_mut(STAGE * sizes[1]))
    {
        let stage = cast_slice_mut(&mut stage[..from.len() / sizes[0]]);
        first(from, stage);
        second(stage, to);
    }
}

fn widen_f16(from: &[u8], to: &mut [u8]) {
    let (from, to): (&[f16], &mut [f32]) = (cast_slice(from), cast_slice_mut(to));
    let done = match () {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the processor has F16C.
        () if super::has_avx2() => unsafe { f16c::widen(from, to) },
        () => 0,
    };
    if done < from.len() {
        from[done..].convert_to_f32_slice(&mut to[done..]);
    }
}

fn narrow_to_f16(from: &[u8], to: &mut [u8]) {
    let (from, to): (&[f32], &mut [f16]) = (cast_slice(from), cast_slice_mut(to));
    let done = match () {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the processor has F16C.
        () if super::has_avx2() => unsafe { f16c::narrow(from, to) },
        () => 0,
    };
    if done < from.len() {
        to[done..].convert_from_f32_slice(&from[done..]);
    }
}

/// `half` makes a call for each vector. These convert the whole vectors, and count their elements.
#[cfg(target_arch = "x86_64")]
mod f16c {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use half::f16;

    #[target_feature(enable = "avx2,f16c")]
    pub(super) fn widen(from: &[f16], to: &mut [f32]) -> usize {
        for (to, from) in to
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(from.as_chunks::<8>().0)
        {
            *to = cast(_mm256_cvtph_ps(cast(*from)));
        }
        from.len() / 8 * 8
    }

    #[target_feature(enable = "avx2,f16c")]
    pub(super) fn narrow(from: &[f32], to: &mut [f16]) -> usize {
        for (to, from) in to
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(from.as_chunks::<8>().0)
        {
            *to = cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(cast(*from)));
        }
        from.len() / 8 * 8
    }
}
