//! Numbers on the host, as operands.

use std::fmt::{self, Debug};
use std::ops::Deref;

use crate::dtypes::kind;
use crate::error::require;
use crate::{Bool, DType, Result, Tensor, bf16, f16};

/// One number of any kind: what CANN calls an `aclScalar`.
///
/// Methods take plain Rust numbers, so this is needed only for [`raw`](crate::raw) calls.
/// CANN gets it as a bool, an i64, a u64 or an f64, unless [`with_dtype`](Self::with_dtype) says otherwise.
#[derive(Clone, Copy)]
pub struct Scalar {
    dtype: DType,
    /// As CANN reads them, in the low bytes. A signed integer has its sign in the others.
    bits: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Value {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Scalar {
    pub(crate) const ONE: Self = Self::new(Value::Signed(1));

    #[inline]
    const fn new(value: Value) -> Self {
        let (dtype, bits) = match value {
            Value::Bool(value) => (DType::Bool, value as u64),
            Value::Signed(value) => (DType::I64, value.cast_unsigned()),
            Value::Unsigned(value) => (DType::U64, value),
            Value::Float(value) => (DType::F64, value.to_bits()),
        };
        Self { dtype, bits }
    }

    #[inline]
    fn value(self) -> Value {
        match self.dtype {
            DType::Bool => Value::Bool(self.bits != 0),
            DType::U64 => Value::Unsigned(self.bits),
            DType::F16 => Value::Float(f16::from_bits(self.bits as u16).into()),
            DType::BF16 => Value::Float(bf16::from_bits(self.bits as u16).into()),
            DType::F32 => Value::Float(f32::from_bits(self.bits as u32).into()),
            DType::F64 => Value::Float(f64::from_bits(self.bits)),
            _ => Value::Signed(self.bits.cast_signed()),
        }
    }

    /// The number as an `aclScalar` of `dtype`. Some operators take their own dtype from their
    /// scalar's.
    ///
    /// A float dtype rounds the number. An integer dtype drops its fraction, and fails if the number is
    /// out of range.
    ///
    /// ```
    /// use ascend_ops::{DType, Scalar};
    ///
    /// assert!(Scalar::from(200).with_dtype(DType::U8).is_ok());
    /// assert!(Scalar::from(300).with_dtype(DType::U8).is_err());
    /// ```
    pub fn with_dtype(self, dtype: DType) -> Result<Self> {
        let bits = match dtype {
            DType::F16 => f16::from_f64(self.to_f64()).to_bits().into(),
            DType::BF16 => bf16::from_f64(self.to_f64()).to_bits().into(),
            DType::F32 => (self.to_f64() as f32).to_bits().into(),
            _ => self.of_kind(dtype)?.bits,
        };
        Ok(Self { dtype, bits })
    }

    /// Its dtype for CANN, and its bits in the low bytes.
    #[inline]
    pub(crate) fn to_raw(self) -> (DType, u64) {
        (self.dtype, self.bits)
    }

    pub(crate) fn to_f64(self) -> f64 {
        match self.value() {
            Value::Float(value) => value,
            _ => self.to_integer() as f64,
        }
    }

    pub(crate) fn to_integer(self) -> i128 {
        match self.value() {
            Value::Bool(value) => value.into(),
            Value::Signed(value) => value.into(),
            Value::Unsigned(value) => value.into(),
            Value::Float(value) => value as i128,
        }
    }

    /// The dtype in which it is combined with a tensor of `dtype`.
    #[inline]
    pub(crate) fn promote(self, dtype: DType) -> DType {
        let own = match self.value() {
            Value::Bool(_) => DType::Bool,
            Value::Signed(_) | Value::Unsigned(_) => DType::I64,
            Value::Float(_) => DType::F32,
        };
        if kind(own) > kind(dtype) { own } else { dtype }
    }

    /// The same number, of the kind of `dtype`, so that CANN has nothing to promote. One that an
    /// integer dtype would wrap is refused.
    pub(crate) fn of_kind(self, dtype: DType) -> Result<Self> {
        let bits = 8 * dtype.size();
        let range = match dtype {
            DType::Bool => return Ok((self.to_f64() != 0.0).into()),
            _ if dtype.is_float() => return Ok(self.to_f64().into()),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => 0..1 << bits,
            _ => -(1 << (bits - 1))..1 << (bits - 1),
        };
        let integer = self.to_integer();
        require!(
            range.contains(&integer) && !self.to_f64().is_nan(),
            Argument,
            "{self:?} does not fit {dtype}"
        );
        Ok(Self::new(
            i64::try_from(integer).map_or(Value::Unsigned(integer as u64), Value::Signed),
        ))
    }

    /// Like [`Self::of_kind`], for a number that is stored, and so must not become infinite.
    pub(crate) fn stored_as(self, dtype: DType) -> Result<Self> {
        require!(
            !self.to_f64().is_finite() || self.rounded_to(dtype).is_finite(),
            Argument,
            "{self:?} does not fit {dtype}"
        );
        self.of_kind(dtype)
    }

    pub(crate) fn rounded_to(self, dtype: DType) -> f64 {
        match dtype {
            DType::F16 => f16::from_f64(self.to_f64()).into(),
            DType::BF16 => bf16::from_f64(self.to_f64()).into(),
            DType::F32 => (self.to_f64() as f32).into(),
            _ => self.to_f64(),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype, self.value()) == (other.dtype, other.value())
    }
}

impl Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Value::Bool(value) => value.fmt(f),
            Value::Float(value) => value.fmt(f),
            _ => self.to_integer().fmt(f),
        }
    }
}

/// A Rust number, a `bool` or a [`Scalar`].
pub trait Number: Operand + Into<Scalar> {}

/// The right side of an operator: a `&Tensor` or a [`Number`].
pub trait Operand: sealed::Sealed + Copy + Debug {}

/// Like [`Operand`], but it may also be a reference to anything that dereferences to a [`Tensor`].
pub trait TensorOrNumber: sealed::Sealed {}

impl<T: sealed::Sealed> TensorOrNumber for T {}

pub(crate) use sealed::Other;

mod sealed {
    use crate::{Scalar, Tensor};

    #[derive(Clone, Copy)]
    pub enum Other<'a> {
        Tensor(&'a Tensor),
        Scalar(Scalar),
    }

    pub trait Sealed {
        fn as_other(&self) -> Other<'_>;
    }

    /// A type whose references Rust would coerce to `&Tensor`.
    pub trait AsTensor {
        fn as_tensor(&self) -> &Tensor;
    }
}

impl Debug for Other<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(tensor) => tensor.fmt(f),
            Self::Scalar(number) => number.fmt(f),
        }
    }
}

impl sealed::AsTensor for Tensor {
    #[inline]
    fn as_tensor(&self) -> &Tensor {
        self
    }
}

impl<T: Deref<Target: sealed::AsTensor>> sealed::AsTensor for T {
    fn as_tensor(&self) -> &Tensor {
        (**self).as_tensor()
    }
}

impl<T: sealed::AsTensor> sealed::Sealed for &T {
    #[inline]
    fn as_other(&self) -> Other<'_> {
        Other::Tensor(T::as_tensor(self))
    }
}

impl<T: sealed::AsTensor> sealed::Sealed for &mut T {
    fn as_other(&self) -> Other<'_> {
        Other::Tensor(T::as_tensor(self))
    }
}

impl Operand for &Tensor {}

macro_rules! numbers {
    ($($type:ty $(=> $make:expr)?;)*) => {$(
        $(impl From<$type> for Scalar {
            #[inline]
            fn from(value: $type) -> Self {
                let make: fn(_) -> Value = $make;
                Self::new(make(value.into()))
            }
        })?

        impl sealed::Sealed for $type {
            #[inline]
            fn as_other(&self) -> Other<'_> {
                Other::Scalar((*self).into())
            }
        }

        impl Operand for $type {}
        impl Number for $type {}
    )*};
}

numbers! {
    Scalar;
    bool => Value::Bool;
    Bool => Value::Bool;
    i8 => Value::Signed;
    i16 => Value::Signed;
    i32 => Value::Signed;
    i64 => Value::Signed;
    u8 => Value::Signed;
    u16 => Value::Signed;
    u32 => Value::Signed;
    u64 => Value::Unsigned;
    usize => |value: usize| Value::Unsigned(value as u64);
    f16 => Value::Float;
    bf16 => Value::Float;
    f32 => Value::Float;
    f64 => Value::Float;
}
