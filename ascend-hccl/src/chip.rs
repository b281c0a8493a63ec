//! What each chip's HCCL can do, from the pages under `docs/zh/api_ref/comm_op_interface/` in Huawei's
//! hccl repository. On a chip that this release does not know, everything is allowed, so that HCCL
//! decides.

use std::fmt;

use ascend_rt::ChipFamily::{self, *};
use ascend_sys::hccl::*;

use crate::error::require;
use crate::{DType, Error, Result};

/// How the ranks' elements are combined. HCCL has no average: sum, and then divide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum.
    Sum,
    /// The product.
    Product,
    /// The largest.
    Max,
    /// The smallest.
    Min,
}

impl Reduction {
    /// Whether a chip has this reduction for elements of `dtype`.
    #[inline]
    pub fn is_supported(self, chip: ChipFamily, dtype: DType) -> bool {
        use DType::*;
        match (chip, dtype) {
            (Ascend310B, _) | (_, Bool) => false,
            (_, I8 | I32 | F16 | F32) => true,
            (A2 | A3 | Ascend950, I16 | BF16) => self != Self::Product,
            (Ascend310P, I16) => self == Self::Sum,
            (Ascend910 | A2 | A3 | Ascend950, I64) | (Ascend950, U64 | F64) => true,
            (Ascend910 | A2 | A3 | Ascend950 | Ascend310P, _) => false,
            _ => true,
        }
    }

    #[inline]
    pub(crate) fn to_raw(self, chip: ChipFamily, dtype: DType) -> Result<HcclReduceOp> {
        require!(
            self.is_supported(chip, dtype),
            Unsupported,
            "HCCL on the {chip} has no {self} of {dtype}; cast to i32 or f32 first"
        );
        Ok(match self {
            Self::Sum => HCCL_REDUCE_SUM,
            Self::Product => HCCL_REDUCE_PROD,
            Self::Max => HCCL_REDUCE_MAX,
            Self::Min => HCCL_REDUCE_MIN,
        })
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sum => "sum",
            Self::Product => "product",
            Self::Max => "max",
            Self::Min => "min",
        })
    }
}

/// HCCL numbers its types differently from ACL, and has no bool.
#[inline]
pub(crate) fn raw_dtype(chip: ChipFamily, dtype: DType) -> Result<HcclDataType> {
    Ok(match dtype {
        DType::F16 => HCCL_DATA_TYPE_FP16,
        DType::BF16 if chip.has_bf16() => HCCL_DATA_TYPE_BFP16,
        DType::F32 => HCCL_DATA_TYPE_FP32,
        DType::F64 => HCCL_DATA_TYPE_FP64,
        DType::I8 => HCCL_DATA_TYPE_INT8,
        DType::I16 => HCCL_DATA_TYPE_INT16,
        DType::I32 => HCCL_DATA_TYPE_INT32,
        DType::I64 => HCCL_DATA_TYPE_INT64,
        DType::U8 | DType::Bool => HCCL_DATA_TYPE_UINT8,
        DType::U16 => HCCL_DATA_TYPE_UINT16,
        DType::U32 => HCCL_DATA_TYPE_UINT32,
        DType::U64 => HCCL_DATA_TYPE_UINT64,
        _ => {
            let message = format!("HCCL on the {chip} has no {dtype}");
            return Err(Error::Unsupported(message));
        }
    })
}

/// A function of HCCL's that queues work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Collective {
    AllReduce,
    Reduce,
    Broadcast,
    AllGather,
    ReduceScatter,
    Scatter,
    AllToAll,
    AllToAllV,
    Send,
    Receive,
    Batch,
}

impl Collective {
    #[inline]
    pub(crate) fn check(self, chip: ChipFamily, ranks: u32) -> Result<()> {
        match self {
            _ if chip != Ascend310P => {}
            Self::AllReduce | Self::AllGather | Self::ReduceScatter => {}
            Self::AllToAll | Self::AllToAllV => {
                require!(
                    ranks <= 4,
                    Unsupported,
                    "HCCL on the {chip} has all-to-all for 4 ranks at most, not {ranks}"
                );
            }
            _ => {
                return Err(Error::Unsupported(format!(
                    "HCCL on the {chip} has no {self:?}; it has all-reduce, all-gather, reduce-scatter and all-to-all"
                )));
            }
        }
        Ok(())
    }
}

/// The rules of `docs/zh/user_guide/constraints.md` that do not depend on which chips are used.
pub(crate) fn check_size(chip: ChipFamily, ranks: u32, is_one_host: bool) -> Result<()> {
    require!(chip != Ascend310B, Unsupported, "the {chip} has no HCCL");
    require!(
        chip != Ascend310P || ranks <= 32,
        Unsupported,
        "HCCL on the {chip} takes 32 ranks at most, not {ranks}"
    );
    require!(
        chip != Ascend910 || !is_one_host || matches!(ranks, 1 | 2 | 4 | 8),
        Unsupported,
        "HCCL on the {chip} takes 1, 2, 4 or 8 ranks on one host, not {ranks}"
    );
    Ok(())
}
