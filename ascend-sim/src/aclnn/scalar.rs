//! The value of an `aclScalar`.

use std::fmt;

use ascend_sys::acl::*;
use half::{bf16, f16};

use super::dtype::{Name, bits};
use super::tile::Lane;

/// An `aclScalar`.
#[derive(Debug, Clone, Copy)]
pub struct Scalar {
    pub(crate) dtype: aclDataType,
    value: Value,
}

#[derive(Debug, Clone, Copy)]
enum Value {
    Float(f64),
    Signed(i64),
    Unsigned(u64),
}

impl Scalar {
    pub(crate) const fn integer(value: i64) -> Self {
        let (dtype, value) = (ACL_INT64, Value::Signed(value));
        Self { dtype, value }
    }

    pub(crate) const fn float(value: f64) -> Self {
        let (dtype, value) = (ACL_DOUBLE, Value::Float(value));
        Self { dtype, value }
    }

    /// From the first bytes of a value of `dtype`. A complex number gives its real part.
    pub(super) fn from_bytes(dtype: aclDataType, bytes: [u8; 8]) -> Self {
        // Ascend hosts are little-endian.
        let raw = u64::from_le_bytes(bytes);
        let value = match dtype {
            ACL_DOUBLE | ACL_COMPLEX128 => Value::Float(f64::from_bits(raw)),
            ACL_FLOAT | ACL_COMPLEX64 => Value::Float(f32::from_bits(raw as u32).into()),
            ACL_FLOAT16 | ACL_COMPLEX32 => Value::Float(f16::from_bits(raw as u16).into()),
            ACL_BF16 => Value::Float(bf16::from_bits(raw as u16).into()),
            ACL_BOOL => Value::Signed((raw != 0).into()),
            ACL_INT8 | ACL_INT16 | ACL_INT32 | ACL_INT64 => {
                let unused = 64 - bits(dtype);
                Value::Signed((raw << unused).cast_signed() >> unused)
            }
            _ => Value::Unsigned(raw),
        };
        Self { dtype, value }
    }

    /// The dtype that it was made with.
    pub fn dtype(self) -> aclDataType {
        self.dtype
    }

    /// Its value, converted as Rust's `as` does.
    pub fn to_f64(self) -> f64 {
        self.to_lane()
    }

    /// Its value, converted as Rust's `as` does.
    pub fn to_i64(self) -> i64 {
        self.to_lane()
    }

    pub(crate) fn to_lane<L: Lane>(self) -> L {
        match self.value {
            Value::Float(value) => L::of_f64(value),
            Value::Signed(value) => L::of_i64(value),
            Value::Unsigned(value) => L::of_u64(value),
        }
    }

    pub(super) fn to_bits(self) -> u64 {
        match self.value {
            Value::Float(value) => value.to_bits(),
            Value::Signed(value) => value.cast_unsigned(),
            Value::Unsigned(value) => value,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dtype = Name(self.dtype);
        match self.value {
            Value::Float(value) => write!(f, "{dtype} {value:?}"),
            Value::Signed(value) => write!(f, "{dtype} {value}"),
            Value::Unsigned(value) => write!(f, "{dtype} {value}"),
        }
    }
}
