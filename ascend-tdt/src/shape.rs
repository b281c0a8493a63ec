//! Checks on shapes and element types, which CANN does not make.

use ascend_rt::{DType, Element};

use crate::{Error, Result};

/// CANN's limit for a channel's item.
const MAX_RANK: usize = 128;

/// The bytes of a dense tensor. Afterwards each dimension is known to fit an `i64`.
pub(crate) fn byte_len(dtype: DType, shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        return Err(Error::InvalidArgument(format!(
            "a tensor has rank {}, and the limit is {MAX_RANK}",
            shape.len()
        )));
    }
    let fits = |len: &usize| isize::try_from(*len).is_ok();
    let start = if shape.contains(&0) { 0 } else { dtype.size() };
    let len = shape
        .iter()
        .try_fold(start, |len, dim| len.checked_mul(*dim));
    len.filter(|len| fits(len) && shape.iter().all(fits))
        .ok_or_else(|| Error::InvalidArgument(format!("shape {shape:?} of {dtype} is too large")))
}

pub(crate) fn check_payload(dtype: DType, shape: &[usize], bytes: usize) -> Result<()> {
    match byte_len(dtype, shape)? {
        needed if needed == bytes => Ok(()),
        needed => Err(Error::InvalidArgument(format!(
            "shape {shape:?} of {dtype} takes {needed} bytes, but the payload has {bytes}"
        ))),
    }
}

pub(crate) fn check_element<T: Element>(dtype: DType) -> Result<()> {
    if dtype == T::DTYPE {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!(
        "the tensor holds {dtype}, not {}",
        T::DTYPE
    )))
}

/// Whether GetNext has outputs of this type. Legacy channels have names for the same ones.
pub(crate) fn is_plain(dtype: DType) -> bool {
    use DType::*;
    matches!(
        dtype,
        Bool | I8 | U8 | I16 | U16 | I32 | U32 | I64 | U64 | F16 | F32 | F64
    )
}
