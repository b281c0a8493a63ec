//! The three types that kernels compute in.
//!
//! A kernel loads its operands into one of them and stores the result, so that its code is compiled
//! three times, and not once for each mix of dtypes.

use std::borrow::Cow;

use ascend_sys::acl::*;
use bytemuck::Pod;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use rayon::prelude::*;

use super::descriptor::Scalar;
use super::view::View;

/// Below this many elements, waking another core costs more than it saves.
const GRAIN: usize = 1 << 14;

/// Evaluates `$body` with `$lane` naming the type that holds every value of `$dtype`.
macro_rules! in_lane {
    ($dtype:expr, $lane:ident => $body:expr) => {
        match $dtype {
            ascend_sys::acl::ACL_DOUBLE => {
                type $lane = f64;
                $body
            }
            dtype if $crate::aclnn::dtype::is_float(dtype) => {
                type $lane = f32;
                $body
            }
            _ => {
                type $lane = i128;
                $body
            }
        }
    };
}
pub(crate) use in_lane;

pub(crate) trait Lane: Pod + PartialOrd + Send + Sync {
    const ZERO: Self;
    const ONE: Self;

    /// The view's elements in row-major order.
    fn load(view: &View) -> Cow<'_, [Self]>;
    /// Writes every element of the view, converted as `aclnnCast` does.
    fn store(view: &View, values: &[Self]);
    /// The value that a tensor of `dtype` would hold.
    fn held_as(self, dtype: aclDataType) -> Self;
    fn of(number: Number) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn over(self, other: Self) -> Self;
    fn power(self, exponent: Self) -> Self;
    /// Orders as a sort does: NaNs last and tied, the two zeros tied.
    fn key(self) -> i64;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    fn from_bool(truth: bool) -> Self {
        if truth { Self::ONE } else { Self::ZERO }
    }

    /// The larger, or NaN if either is.
    fn larger(self, other: Self) -> Self {
        if self.is_nan() || self >= other {
            self
        } else {
            other
        }
    }

    /// The smaller, or NaN if either is.
    fn smaller(self, other: Self) -> Self {
        if self.is_nan() || self <= other {
            self
        } else {
            other
        }
    }

    /// The view's elements after a cast to `dtype`.
    fn load_as(view: &View, dtype: aclDataType) -> Cow<'_, [Self]> {
        let mut values = Self::load(view);
        if view.dtype != dtype {
            Self::round_all(values.to_mut(), dtype);
        }
        values
    }

    fn round_all(values: &mut [Self], dtype: aclDataType) {
        values
            .iter_mut()
            .for_each(|value| *value = value.held_as(dtype));
    }

    /// Stores a result that CANN computes in `dtype`, and then casts to the view's.
    fn store_as(view: &View, mut values: Vec<Self>, dtype: aclDataType) {
        if view.dtype != dtype {
            Self::round_all(&mut values, dtype);
        }
        Self::store(view, &values);
    }
}

fn read<T: Pod, L: Clone>(view: &View, convert: impl Fn(T) -> L) -> Cow<'_, [L]> {
    view.read::<T>()
        .iter()
        .map(|value| convert(*value))
        .collect()
}

fn write<T: Pod, L: Copy>(view: &View, values: &[L], convert: impl Fn(L) -> T) {
    assert_eq!(
        values.len(),
        view.count(),
        "a kernel made the wrong number of elements"
    );
    view.write_with(|out: &mut [T]| {
        for (out, value) in out.iter_mut().zip(values) {
            *out = convert(*value);
        }
    });
}

/// Converts in blocks, with vector instructions where the processor has them.
fn read_f16(view: &View) -> Vec<f32> {
    let mut values = vec![0.0; view.count()];
    view.read::<f16>().convert_to_f32_slice(&mut values);
    values
}

/// What the three lanes share. A float reaches a narrow integer through `$integer`, so it wraps.
macro_rules! conversions {
    ($own:ident, $integer:ty) => {
        #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
        fn load(view: &View) -> Cow<'_, [Self]> {
            match view.dtype {
                $own => view.read(),
                #[allow(unreachable_patterns)]
                ACL_FLOAT => read(view, |value: f32| value as Self),
                #[allow(unreachable_patterns)]
                ACL_DOUBLE => read(view, |value: f64| value as Self),
                ACL_FLOAT16 => read_f16(view)
                    .into_iter()
                    .map(|value| value as Self)
                    .collect(),
                ACL_BF16 => read(view, |bits: u16| {
                    f32::from_bits(u32::from(bits) << 16) as Self
                }),
                ACL_INT8 => read(view, |value: i8| value as Self),
                ACL_INT16 => read(view, |value: i16| value as Self),
                ACL_INT32 => read(view, |value: i32| value as Self),
                ACL_INT64 => read(view, |value: i64| value as Self),
                ACL_UINT8 => read(view, |value: u8| value as Self),
                ACL_UINT16 => read(view, |value: u16| value as Self),
                ACL_UINT32 => read(view, |value: u32| value as Self),
                ACL_UINT64 => read(view, |value: u64| value as Self),
                _ => read(view, |byte: u8| Self::from_bool(byte != 0)),
            }
        }

        #[allow(clippy::unnecessary_cast)]
        fn store(view: &View, values: &[Self]) {
            match view.dtype {
                ACL_FLOAT => write(view, values, |value| value as f32),
                ACL_DOUBLE => write(view, values, |value| value as f64),
                ACL_FLOAT16 => write(view, values, |value| f16::from_f32(value as f32)),
                ACL_BF16 => write(view, values, |value| bf16::from_f32(value as f32)),
                ACL_INT8 | ACL_UINT8 => write(view, values, |value| value as $integer as u8),
                ACL_INT16 | ACL_UINT16 => write(view, values, |value| value as $integer as u16),
                ACL_INT32 | ACL_UINT32 => write(view, values, |value| value as $integer as u32),
                ACL_INT64 | ACL_UINT64 => write(view, values, |value| value as i128 as u64),
                _ => write(view, values, |value| u8::from(value != Self::ZERO)),
            }
        }

        fn of(number: Number) -> Self {
            match number.value {
                Value::Float(value) => value as Self,
                Value::Integer(value) => value as Self,
            }
        }
    };
}

macro_rules! float_lane {
    ($($lane:ty, $own:ident;)*) => {$(
        impl Lane for $lane {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            conversions!($own, i64);

            fn held_as(self, dtype: aclDataType) -> Self {
                match dtype {
                    ACL_FLOAT => self as f32 as Self,
                    ACL_FLOAT16 => f16::from_f32(self as f32).into(),
                    ACL_BF16 => bf16::from_f32(self as f32).into(),
                    _ => self,
                }
            }

            fn plus(self, other: Self) -> Self {
                self + other
            }

            fn minus(self, other: Self) -> Self {
                self - other
            }

            fn times(self, other: Self) -> Self {
                self * other
            }

            fn over(self, other: Self) -> Self {
                self / other
            }

            fn power(self, exponent: Self) -> Self {
                // As in PyTorch, these are square roots, which differ from `powf` at minus infinity.
                match exponent {
                    0.5 => self.sqrt(),
                    -0.5 => self.sqrt().recip(),
                    2.0 => self * self,
                    _ => self.powf(exponent),
                }
            }

            fn key(self) -> i64 {
                let magnitude = f64::from(self).abs().to_bits().cast_signed();
                match self {
                    _ if self.is_nan() => i64::MAX,
                    ..0.0 => -magnitude,
                    _ => magnitude,
                }
            }
        }
    )*};
}

float_lane! {
    f32, ACL_FLOAT;
    f64, ACL_DOUBLE;
}

/// Every integer and bool, as no narrower type holds both i64 and u64.
impl Lane for i128 {
    const ZERO: Self = 0;
    const ONE: Self = 1;

    conversions!(ACL_DT_UNDEFINED, i128);

    fn held_as(self, dtype: aclDataType) -> Self {
        match dtype {
            ACL_INT8 => (self as i8).into(),
            ACL_INT16 => (self as i16).into(),
            ACL_INT32 => (self as i32).into(),
            ACL_INT64 => (self as i64).into(),
            ACL_UINT8 => (self as u8).into(),
            ACL_UINT16 => (self as u16).into(),
            ACL_UINT32 => (self as u32).into(),
            ACL_UINT64 => (self as u64).into(),
            ACL_BOOL => (self != 0).into(),
            _ => self,
        }
    }

    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    fn over(self, other: Self) -> Self {
        self.checked_div(other).unwrap_or(0)
    }

    fn power(self, exponent: Self) -> Self {
        (0..64).rev().fold(1, |power: Self, bit| {
            let factor = if exponent >> bit & 1 == 1 { self } else { 1 };
            power.wrapping_mul(power).wrapping_mul(factor)
        })
    }

    /// No sort takes u64.
    fn key(self) -> i64 {
        self as i64
    }
}

/// The value of an `aclScalar`.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub(crate) dtype: aclDataType,
    value: Value,
}

#[derive(Clone, Copy)]
enum Value {
    Float(f64),
    Integer(i128),
}

impl Number {
    pub(crate) const fn integer(value: i64) -> Self {
        Self {
            dtype: ACL_INT64,
            value: Value::Integer(value as i128),
        }
    }

    /// Its value once CANN has made a tensor of `dtype` from it.
    pub(crate) fn cast<L: Lane>(self, dtype: aclDataType) -> L {
        match dtype {
            ACL_BOOL => L::from_bool(f64::of(self) != 0.0),
            _ => L::of(self).held_as(dtype),
        }
    }
}

impl From<Scalar> for Number {
    fn from(Scalar { dtype, bytes }: Scalar) -> Self {
        // Ascend hosts are little-endian.
        let bits = u128::from_le_bytes(bytes);
        let value = match dtype {
            ACL_DOUBLE => Value::Float(f64::from_bits(bits as u64)),
            ACL_FLOAT => Value::Float(f32::from_bits(bits as u32).into()),
            ACL_FLOAT16 => Value::Float(f16::from_bits(bits as u16).into()),
            ACL_BF16 => Value::Float(bf16::from_bits(bits as u16).into()),
            _ => Value::Integer(bits.cast_signed().held_as(dtype)),
        };
        Self { dtype, value }
    }
}

/// Makes `rows` rows of `width` values, on all cores when there are many. `fill` is given a row's
/// number and the row.
pub(crate) fn make_rows<L: Lane>(
    rows: usize,
    width: usize,
    fill: &(dyn Fn(usize, &mut [L]) + Sync),
) -> Vec<L> {
    let mut values = vec![L::ZERO; rows * width];
    if width > 0 {
        let rows = values
            .par_chunks_mut(width)
            .with_min_len(GRAIN.div_ceil(width));
        rows.enumerate().for_each(|(row, values)| fill(row, values));
    }
    values
}

/// Applies `function` to each value, on all cores when there are many.
pub(crate) fn map<L: Lane>(values: &[L], function: impl Fn(L) -> L + Sync) -> Vec<L> {
    let width = values.len().clamp(1, 1024);
    let mut mapped = make_rows(
        values.len().div_ceil(width),
        width,
        &|row, out: &mut [L]| {
            for (out, value) in out.iter_mut().zip(&values[row * width..]) {
                *out = function(*value);
            }
        },
    );
    mapped.truncate(values.len());
    mapped
}
