//! Integers that order as the elements do.

use std::ops::{Add, Sub};

use bytemuck::Pod;
use half::{bf16, f16};

/// An element type with a total order: NaNs rank last and tie, and the two zeros tie.
pub(crate) trait Sortable: Pod + Send + Sync {
    /// The narrowest key that holds this type.
    type Key: Key;

    /// An integer that compares as the element does.
    fn key(self) -> Self::Key;
}

/// `i32` or `i64`: signed, because those are the comparisons that AVX2 has.
pub(crate) trait Key:
    Pod + Ord + Default + Send + Sync + From<i32> + Into<i64> + Add<Output = Self> + Sub<Output = Self>
{
    const MIN: Self;
    const MAX: Self;

    /// The low bits of `wide`.
    fn truncate(wide: i64) -> Self;

    /// 1 or 0. Counters as wide as the keys vectorise with them.
    #[inline(always)]
    fn one_if(condition: bool) -> Self {
        Self::from(i32::from(condition))
    }

    /// The value of a counter.
    #[inline(always)]
    fn count(self) -> usize {
        self.into() as usize
    }
}

impl Key for i32 {
    const MIN: Self = Self::MIN;
    const MAX: Self = Self::MAX;

    fn truncate(wide: i64) -> Self {
        wide as Self
    }
}

impl Key for i64 {
    const MIN: Self = Self::MIN;
    const MAX: Self = Self::MAX;

    fn truncate(wide: i64) -> Self {
        wide
    }
}

macro_rules! integers {
    ($($element:ty => $key:ty),*) => {$(
        impl Sortable for $element {
            type Key = $key;

            #[inline(always)]
            fn key(self) -> $key {
                self.into()
            }
        }
    )*};
}

macro_rules! floats {
    ($($element:ty => $bits:ty),*) => {$(
        impl Sortable for $element {
            type Key = i32;

            #[inline(always)]
            fn key(self) -> i32 {
                let bits = self.to_bits().cast_signed();
                let magnitude = bits & <$bits>::MAX;
                let signed = if bits < 0 { -magnitude } else { magnitude };
                let is_nan = magnitude > Self::INFINITY.to_bits().cast_signed();
                (if is_nan { <$bits>::MAX } else { signed }).into()
            }
        }
    )*};
}

integers!(u8 => i32, i8 => i32, i16 => i32, i32 => i32, i64 => i64);
floats!(f16 => i16, bf16 => i16, f32 => i32);

impl Sortable for f64 {
    type Key = i64;

    #[inline(always)]
    fn key(self) -> i64 {
        let magnitude = self.abs().to_bits().cast_signed();
        let signed = if self < 0.0 { -magnitude } else { magnitude };
        if self.is_nan() { i64::MAX } else { signed }
    }
}
