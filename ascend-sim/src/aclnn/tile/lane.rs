//! The three types that kernels compute in.

use ascend_sys::acl::*;
use bytemuck::Pod;
use half::{bf16, f16};

use super::vectorised;

/// Evaluates `$body` with `$lane` naming the type that holds every value of `$dtype`.
macro_rules! in_lane {
    ($dtype:expr, $lane:ident => $body:expr) => {
        match $dtype {
            dtype if $crate::aclnn::dtype::is_float(dtype) => in_float_lane!(dtype, $lane => $body),
            _ => {
                type $lane = i64;
                $body
            }
        }
    };
}

/// As `in_lane!`, for a dtype that is a float.
macro_rules! in_float_lane {
    ($dtype:expr, $lane:ident => $body:expr) => {
        if $dtype == ascend_sys::acl::ACL_DOUBLE {
            type $lane = f64;
            $body
        } else {
            type $lane = f32;
            $body
        }
    };
}

/// A type that a kernel computes in: `f32`, `f64` or `i64`.
///
/// Elements of any real dtype are converted to and from it as `aclnnCast` does. A bool is 0 or 1,
/// and in `i64` a u64 keeps its bits.
pub trait Lane: Number {}

impl<L: Number> Lane for L {}

/// The arithmetic of a [`Lane`]. Integers wrap, and never panic.
pub trait Number: Pod + PartialOrd + Send + Sync {
    const DTYPE: aclDataType;
    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;

    fn of_f32(value: f32) -> Self;
    fn of_f64(value: f64) -> Self;
    fn of_i32(value: i32) -> Self;
    fn of_i64(value: i64) -> Self;
    fn of_u64(value: u64) -> Self;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    fn to_i64(self) -> i64;
    /// The low bits of the whole part, for an i64 or a u64.
    fn to_bits_64(self) -> u64;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// An integer over 0 is 0.
    fn over(self, other: Self) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline(always)]
    fn from_bool(truth: bool) -> Self {
        if truth { Self::ONE } else { Self::ZERO }
    }

    #[inline(always)]
    fn is_true(self) -> bool {
        self != Self::ZERO
    }

    /// The larger, or NaN if either is.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self.is_nan() | (self >= other) {
            self
        } else {
            other
        }
    }

    /// The smaller, or NaN if either is.
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if self.is_nan() | (self <= other) {
            self
        } else {
            other
        }
    }
}

macro_rules! number {
    ($lane:ty, $dtype:ident, $lowest:ident, $highest:ident, |$a:ident, $b:ident|
     $plus:expr, $minus:expr, $times:expr, $over:expr) => {
        #[allow(clippy::unnecessary_cast)]
        impl Number for $lane {
            const DTYPE: aclDataType = $dtype;
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const LOWEST: Self = Self::$lowest;
            const HIGHEST: Self = Self::$highest;

            number!(@of of_f32 f32, of_f64 f64, of_i32 i32, of_i64 i64, of_u64 u64);
            number!(@to to_f32 f32, to_f64 f64, to_i64 i64);
            number!(@with $a $b plus $plus, minus $minus, times $times, over $over);

            #[inline(always)]
            fn to_bits_64(self) -> u64 {
                self as i128 as u64
            }
        }
    };
    (@of $($name:ident $type:ty),*) => {$(
        #[inline(always)]
        fn $name(value: $type) -> Self {
            value as Self
        }
    )*};
    (@to $($name:ident $type:ty),*) => {$(
        #[inline(always)]
        fn $name(self) -> $type {
            self as $type
        }
    )*};
    (@with $a:ident $b:ident $($name:ident $value:expr),*) => {$(
        #[inline(always)]
        fn $name(self, $b: Self) -> Self {
            let $a = self;
            $value
        }
    )*};
}

number! { f32, ACL_FLOAT, NEG_INFINITY, INFINITY, |a, b| a + b, a - b, a * b, a / b }
number! { f64, ACL_DOUBLE, NEG_INFINITY, INFINITY, |a, b| a + b, a - b, a * b, a / b }
number! { i64, ACL_INT64, MIN, MAX, |a, b|
    a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), if b == 0 { 0 } else { a.wrapping_div(b) }
}

/// What a chip in saturation mode makes of results of `dtype`: an overflow is the largest finite
/// number, and NaN is 0. The AI CPU computes f64, and does not saturate.
pub(super) fn saturate<L: Lane>(values: &mut [L], dtype: aclDataType) {
    let largest = L::of_f32(match dtype {
        ACL_FLOAT => f32::MAX,
        ACL_FLOAT16 => f16::MAX.to_f32(),
        ACL_BF16 => bf16::MAX.to_f32(),
        _ => return,
    });
    let smallest = L::ZERO.minus(largest);
    vectorised(
        #[inline(always)]
        || {
            for value in values {
                let number = if value.is_nan() { L::ZERO } else { *value };
                *value = number.smaller(largest).larger(smallest);
            }
        },
    );
}
