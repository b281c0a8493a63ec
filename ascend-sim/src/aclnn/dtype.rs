//! The sets of dtypes that operators accept, and CANN's rules for mixing dtypes.

use std::fmt;

use ascend_sys::acl::*;

use super::Result;

const NAMES: [(aclDataType, &str); 18] = [
    (ACL_FLOAT, "f32"),
    (ACL_FLOAT16, "f16"),
    (ACL_BF16, "bf16"),
    (ACL_DOUBLE, "f64"),
    (ACL_INT4, "i4"),
    (ACL_INT8, "i8"),
    (ACL_INT16, "i16"),
    (ACL_INT32, "i32"),
    (ACL_INT64, "i64"),
    (ACL_UINT8, "u8"),
    (ACL_UINT16, "u16"),
    (ACL_UINT32, "u32"),
    (ACL_UINT64, "u64"),
    (ACL_BOOL, "bool"),
    (ACL_COMPLEX32, "complex32"),
    (ACL_COMPLEX64, "complex64"),
    (ACL_COMPLEX128, "complex128"),
    (ACL_STRING, "string"),
];

/// Shows a dtype by its name.
pub(crate) struct Name(pub(crate) aclDataType);

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NAMES.iter().find(|(dtype, _)| *dtype == self.0) {
            Some((_, name)) => f.write_str(name),
            None => write!(f, "aclDataType {}", self.0),
        }
    }
}

/// The bits of an element (`TypeSize` in opbase's `data_type_utils.h`).
pub(crate) fn bits(dtype: aclDataType) -> usize {
    match dtype {
        ACL_UINT1 => 1,
        ACL_INT4 | ACL_FLOAT4_E2M1 | ACL_FLOAT4_E1M2 => 4,
        ACL_FLOAT6_E3M2 | ACL_FLOAT6_E2M3 => 6,
        ACL_INT8 | ACL_UINT8 | ACL_BOOL | ACL_HIFLOAT8..=ACL_FLOAT8_E8M0 => 8,
        ACL_FLOAT16 | ACL_BF16 | ACL_INT16 | ACL_UINT16 => 16,
        ACL_FLOAT | ACL_INT32 | ACL_UINT32 | ACL_COMPLEX32 => 32,
        ACL_DOUBLE | ACL_INT64 | ACL_UINT64 | ACL_COMPLEX64 => 64,
        _ => 128,
    }
}

/// A set of dtypes, for [`Plan::check`](super::Plan::check).
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dtypes(u64);

impl Dtypes {
    /// f32, f16 and bf16: the floats that the AI Core has.
    pub const CORE_FLOATS: Self = Self::of(&[ACL_FLOAT, ACL_FLOAT16, ACL_BF16]);
    /// [`Self::CORE_FLOATS`] and f64.
    pub const FLOATS: Self = Self::CORE_FLOATS.and(&[ACL_DOUBLE]);
    /// i8, u8, i16, i32 and i64.
    pub const INTEGERS: Self = Self::of(&[ACL_INT8, ACL_UINT8, ACL_INT16, ACL_INT32, ACL_INT64]);
    /// [`Self::FLOATS`] and [`Self::INTEGERS`].
    pub const NUMBERS: Self = Self::FLOATS.or(Self::INTEGERS);
    /// i32 and i64.
    pub const INDICES: Self = Self::of(&[ACL_INT32, ACL_INT64]);

    pub(crate) const SORTABLE: Self = Self::CORE_FLOATS.or(Self::INTEGERS);
    pub(crate) const COMMON: Self = Self::NUMBERS.and(&[ACL_BOOL]);
    pub(crate) const WIDE_UNSIGNED: Self = Self::of(&[ACL_UINT16, ACL_UINT32, ACL_UINT64]);
    /// Every real dtype of whole bytes.
    pub(crate) const ALL: Self = Self::COMMON.or(Self::WIDE_UNSIGNED);
    pub(crate) const COMPLEX: Self = Self::of(&[ACL_COMPLEX32, ACL_COMPLEX64, ACL_COMPLEX128]);
    pub(crate) const BOOL: Self = Self::of(&[ACL_BOOL]);

    /// The set of exactly these dtypes.
    pub const fn of(dtypes: &[aclDataType]) -> Self {
        Self(0).and(dtypes)
    }

    /// This set, with `dtypes` added.
    pub const fn and(self, dtypes: &[aclDataType]) -> Self {
        match dtypes {
            [] => self,
            [first @ 0..64, rest @ ..] => Self(self.0 | 1 << *first).and(rest),
            [_, rest @ ..] => self.and(rest),
        }
    }

    /// This set, without `dtypes`.
    pub const fn without(self, dtypes: &[aclDataType]) -> Self {
        Self(self.0 & !Self::of(dtypes).0)
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether `dtype` is in the set.
    pub fn contains(self, dtype: aclDataType) -> bool {
        (0..64).contains(&dtype) && self.0 >> dtype & 1 == 1
    }

    pub(crate) fn check(self, name: &str, dtype: aclDataType) -> Result {
        // The sets leave out the complex types that CANN computes with.
        ensure!(
            self.contains(dtype) || !Self::COMPLEX.contains(dtype),
            "{name} has dtype {}, which is not simulated for this operator",
            Name(dtype)
        );
        ensure!(
            self.contains(dtype),
            "{name} has dtype {}, which is not among {self:?}",
            Name(dtype)
        );
        Ok(())
    }
}

impl fmt::Debug for Dtypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = (0..64).filter(|dtype| self.contains(*dtype));
        let names: Vec<_> = members.map(|dtype| Name(dtype).to_string()).collect();
        write!(f, "[{}]", names.join(", "))
    }
}

pub(crate) fn is_float(dtype: aclDataType) -> bool {
    Dtypes::FLOATS.contains(dtype)
}

/// `dtype` if it is a float, and f32 otherwise.
pub(crate) fn as_float(dtype: aclDataType) -> aclDataType {
    if is_float(dtype) { dtype } else { ACL_FLOAT }
}

/// A float does not become an integer, nor a number a bool, unless `aclnnCast` is asked (`CanCast`
/// in opbase's `data_type_utils.h`).
pub(crate) fn can_cast(from: aclDataType, to: aclDataType) -> bool {
    (is_float(to) || !is_float(from)) && (to != ACL_BOOL || from == ACL_BOOL)
}

/// For an operator that moves complex numbers, but does not convert to or from them.
pub(crate) fn check_complex_alike(a: aclDataType, b: aclDataType) -> Result {
    ensure!(
        a == b || !(Dtypes::COMPLEX.contains(a) || Dtypes::COMPLEX.contains(b)),
        "mixing {} and {} is not simulated for this operator",
        Name(a),
        Name(b)
    );
    Ok(())
}

/// The dtype in which two tensors are combined (`PromoteType` in opbase's `data_type_utils.h`).
pub(crate) fn promote(a: aclDataType, b: aclDataType) -> Result<aclDataType> {
    check_complex_alike(a, b)?;
    ensure!(
        a == b || (Dtypes::COMMON.contains(a) && Dtypes::COMMON.contains(b)),
        "dtypes {} and {} have no common dtype",
        Name(a),
        Name(b)
    );
    let rank = |dtype| (is_float(dtype), dtype != ACL_BOOL, bits(dtype));
    Ok(match (a, b) {
        (ACL_INT8, ACL_UINT8) | (ACL_UINT8, ACL_INT8) => ACL_INT16,
        (ACL_FLOAT16, ACL_BF16) | (ACL_BF16, ACL_FLOAT16) => ACL_FLOAT,
        _ if rank(a) < rank(b) => b,
        _ => a,
    })
}

/// The dtype in which most operators combine a tensor and a scalar. The scalar counts only if it is
/// of a higher kind.
pub(crate) fn promote_scalar(tensor: aclDataType, scalar: aclDataType) -> Result<aclDataType> {
    if !is_float(tensor) && (is_float(scalar) || tensor == ACL_BOOL) {
        promote(tensor, scalar)
    } else {
        Ok(tensor)
    }
}

/// Whether `to` holds every value of `from`, so that the cast changes nothing.
pub(crate) fn is_widening(from: aclDataType, to: aclDataType) -> bool {
    let is_same_kind = Dtypes::COMMON.contains(from)
        && Dtypes::COMMON.contains(to)
        && is_float(from) == is_float(to);
    from == ACL_BOOL || (is_same_kind && promote(from, to).is_ok_and(|common| common == to))
}
