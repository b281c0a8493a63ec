//! Which dtypes an operator takes on which chip, and PyTorch's rules for mixing them.

use std::fmt;

use ascend_rt::DType::{self, *};

use crate::chip::Chip;
use crate::error::{refusal, require};
use crate::{Device, Error, Result, Tensor};

/// What an operator takes on the A2 and A3. [`Chip`] says what the other chips lack.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dtypes {
    bits: u32,
    needs: Kernels,
    bf16_anywhere: bool,
}

/// Kernels that not every chip has.
#[derive(Debug, Clone, Copy)]
enum Kernels {
    Usual,
    Ranking,
    Remainder,
}

pub(crate) const CORE_FLOATS: Dtypes = Dtypes {
    bits: 0,
    needs: Kernels::Usual,
    bf16_anywhere: false,
}
.and(&[F16, BF16, F32]);
pub(crate) const FLOATS: Dtypes = CORE_FLOATS.and(&[F64]);
pub(crate) const NUMBERS: Dtypes = FLOATS.and(&[I8, I16, I32, I64, U8]);
pub(crate) const COMMON: Dtypes = NUMBERS.and(&[Bool]);
/// With bools.
pub(crate) const INTEGERS: Dtypes = COMMON.without(&[F16, BF16, F32, F64]);
pub(crate) const ALL: Dtypes = COMMON.and(&[U16, U32, U64]);
/// Copying needs no arithmetic, so any chip can copy bf16.
pub(crate) const COPYABLE: Dtypes = Dtypes {
    bf16_anywhere: true,
    ..ALL
};
pub(crate) const RANKABLE: Dtypes = Dtypes {
    needs: Kernels::Ranking,
    ..NUMBERS
};
pub(crate) const SORTABLE: Dtypes = RANKABLE.without(&[F64]);
pub(crate) const WITH_REMAINDER: Dtypes = Dtypes {
    needs: Kernels::Remainder,
    ..NUMBERS
};

impl Dtypes {
    const fn mask(dtypes: &[DType]) -> u32 {
        match dtypes {
            [] => 0,
            [first, rest @ ..] => 1 << *first as u32 | Self::mask(rest),
        }
    }

    pub(crate) const fn and(self, dtypes: &[DType]) -> Self {
        Self {
            bits: self.bits | Self::mask(dtypes),
            ..self
        }
    }

    pub(crate) const fn without(self, dtypes: &[DType]) -> Self {
        Self {
            bits: self.bits & !Self::mask(dtypes),
            ..self
        }
    }

    #[inline]
    fn contains(self, dtype: DType) -> bool {
        self.bits >> dtype as u32 & 1 == 1
    }

    #[inline]
    pub(crate) fn has(self, chip: &Chip, dtype: DType) -> bool {
        self.contains(dtype)
            && (dtype != BF16 || self.bf16_anywhere || !chip.lacks_bf16)
            && match self.needs {
                Kernels::Usual => true,
                Kernels::Ranking => !chip.lacks_ranking,
                Kernels::Remainder => !chip.lacks_remainder,
            }
    }

    #[inline]
    pub(crate) fn check(self, device: &Device, dtype: DType) -> Result<()> {
        #[cfg(test)]
        if crate::ops::agreement::IGNORES_TABLES.get() {
            return Ok(());
        }
        if self.has(Chip::of(device), dtype) {
            Ok(())
        } else {
            Err(self.refusal(device, dtype))
        }
    }

    #[cold]
    fn refusal(self, device: &Device, dtype: DType) -> Error {
        if self.contains(dtype) {
            refusal!(
                Unsupported,
                "the {} cannot do this in {dtype}",
                device.soc_name()
            )
        } else {
            refusal!(DType, "it takes {self}, not {dtype}")
        }
    }
}

impl fmt::Display for Dtypes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dtypes = DType::ALL.iter().filter(|dtype| self.contains(**dtype));
        f.write_str(
            &dtypes
                .map(|dtype| dtype.name())
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}

/// Bool, integer or float, in rising order.
pub(crate) fn kind(dtype: DType) -> u8 {
    u8::from(dtype != Bool) + u8::from(dtype.is_float())
}

/// Whether it is u16, u32 or u64, for which CANN has few kernels.
#[inline]
pub(crate) fn is_wide_unsigned(dtype: DType) -> bool {
    matches!(dtype, U16 | U32 | U64)
}

/// `dtype` if it is a float, and f32 otherwise.
pub(crate) fn as_float(dtype: DType) -> DType {
    if dtype.is_float() { dtype } else { F32 }
}

/// `torch.promote_types`.
pub(crate) fn promote(a: DType, b: DType) -> Result<DType> {
    require!(
        a == b || (COMMON.contains(a) && COMMON.contains(b)),
        DType,
        "{a} and {b} have no common dtype"
    );
    Ok(match (a, b) {
        (I8, U8) | (U8, I8) => I16,
        (F16, BF16) | (BF16, F16) => F32,
        _ if (kind(a), a.size()) < (kind(b), b.size()) => b,
        _ => a,
    })
}

/// `torch.result_type`: a tensor of rank 0 counts only if it is of a higher kind.
#[inline]
pub(crate) fn result_dtype(a: &Tensor, b: &Tensor) -> Result<DType> {
    match (a.rank(), b.rank()) {
        _ if a.dtype() == b.dtype() => Ok(a.dtype()),
        (1.., 0) if kind(b.dtype()) <= kind(a.dtype()) => Ok(a.dtype()),
        (0, 1..) if kind(a.dtype()) <= kind(b.dtype()) => Ok(b.dtype()),
        _ => promote(a.dtype(), b.dtype()),
    }
}
