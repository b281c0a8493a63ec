//! The sets of dtypes that operators accept, and CANN's rules for mixing dtypes.

use ascend_sys::acl::*;
use ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID;

use crate::acl::data_type_size;
use crate::config::Family;
use crate::entry::Outcome;

#[derive(Clone, Copy)]
pub(crate) struct Dtypes(u64);

impl Dtypes {
    /// The floats that the AI Core has.
    pub(crate) const CORE_FLOATS: Self = Self::of(&[ACL_FLOAT, ACL_FLOAT16, ACL_BF16]);
    pub(crate) const FLOATS: Self = Self::CORE_FLOATS.and(&[ACL_DOUBLE]);
    pub(crate) const SORTABLE: Self =
        Self::CORE_FLOATS.and(&[ACL_INT8, ACL_UINT8, ACL_INT16, ACL_INT32, ACL_INT64]);
    pub(crate) const NUMBERS: Self = Self::SORTABLE.and(&[ACL_DOUBLE]);
    pub(crate) const COMMON: Self = Self::NUMBERS.and(&[ACL_BOOL]);
    pub(crate) const ALL: Self = Self::COMMON.and(&WIDE_UNSIGNED);
    pub(crate) const INDICES: Self = Self::of(&[ACL_INT32, ACL_INT64]);

    pub(crate) const fn of(dtypes: &[aclDataType]) -> Self {
        Self(0).and(dtypes)
    }

    pub(crate) const fn and(self, dtypes: &[aclDataType]) -> Self {
        match dtypes {
            [] => self,
            [first @ 0..64, rest @ ..] => Self(self.0 | 1 << *first).and(rest),
            [_, rest @ ..] => self.and(rest),
        }
    }

    pub(crate) const fn without(self, dtypes: &[aclDataType]) -> Self {
        Self(self.0 & !Self::of(dtypes).0)
    }

    /// Those that this chip has.
    pub(crate) fn on(self, family: Family) -> Self {
        if family.has_bf16() {
            self
        } else {
            self.without(&[ACL_BF16])
        }
    }

    pub(crate) fn contains(self, dtype: aclDataType) -> bool {
        self.0 & Self::of(&[dtype]).0 != 0
    }

    pub(crate) fn check(self, name: &str, dtype: aclDataType) -> Outcome {
        require!(
            self.contains(dtype),
            ACLNN_ERR_PARAM_INVALID,
            "{name} has dtype {dtype}, which is not among {:?}",
            (0..64)
                .filter(|dtype| self.contains(*dtype))
                .collect::<Vec<_>>()
        );
        Ok(())
    }
}

pub(crate) const WIDE_UNSIGNED: [aclDataType; 3] = [ACL_UINT16, ACL_UINT32, ACL_UINT64];

pub(crate) fn is_float(dtype: aclDataType) -> bool {
    Dtypes::FLOATS.contains(dtype)
}

/// `dtype` if it is a float, and f32 otherwise.
pub(crate) fn as_float(dtype: aclDataType) -> aclDataType {
    if is_float(dtype) { dtype } else { ACL_FLOAT }
}

/// A float does not become an integer, nor a number a bool, unless `aclnnCast` is asked.
pub(crate) fn can_cast(from: aclDataType, to: aclDataType) -> bool {
    (is_float(to) || !is_float(from)) && (to != ACL_BOOL || from == ACL_BOOL)
}

/// The dtype in which two tensors are combined.
pub(crate) fn promote(a: aclDataType, b: aclDataType) -> Outcome<aclDataType> {
    require!(
        a == b || !(WIDE_UNSIGNED.contains(&a) || WIDE_UNSIGNED.contains(&b)),
        ACLNN_ERR_PARAM_INVALID,
        "dtypes {a} and {b} have no common dtype"
    );
    let rank = |dtype| (is_float(dtype), dtype != ACL_BOOL, data_type_size(dtype));
    Ok(match (a, b) {
        (ACL_INT8, ACL_UINT8) | (ACL_UINT8, ACL_INT8) => ACL_INT16,
        (ACL_FLOAT16, ACL_BF16) | (ACL_BF16, ACL_FLOAT16) => ACL_FLOAT,
        _ if rank(a) < rank(b) => b,
        _ => a,
    })
}

/// The dtype in which a tensor and a scalar are combined. The scalar counts only if it is of a
/// higher kind.
pub(crate) fn promote_scalar(tensor: aclDataType, scalar: aclDataType) -> Outcome<aclDataType> {
    if !is_float(tensor) && (is_float(scalar) || tensor == ACL_BOOL) {
        promote(tensor, scalar)
    } else {
        Ok(tensor)
    }
}
