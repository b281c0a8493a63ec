//! The chip table: all that operators do differently from chip to chip, wrong answers included.
//!
//! It is taken from Huawei's `ops-math` and `ops-nn`, whose files are named beside each rule, and is
//! kept apart from the wrappers' table so that a test can compare the two.

use ascend_sys::acl::*;

use self::Family::*;
use super::Dtypes;
use crate::config::{self, Config};

/// Chips whose operators are the same. The A3 counts as an A2.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Family {
    Ascend910,
    Ascend310P,
    Ascend310B,
    A2,
    Ascend950,
}

#[derive(Debug)]
pub(crate) struct Chip {
    family: Family,
    pub(crate) has_bf16: bool,
    /// Operators that have no kernel (each one's page, or its `aclnn_*.cpp`).
    lacks: &'static [&'static str],
    /// FlashAttentionScore and its gradient have kernels (`flash_attention_score_def.cpp`).
    pub(crate) has_flash_attention: bool,
    /// So have the Foreach operators (`aclnn_foreach_mul_scalar_v2.cpp` and the like).
    pub(crate) has_foreach: bool,
    /// The most bytes that a plan copies with no kernel (`tensor_move.cpp`).
    pub(super) raw_copy_limit: usize,
    /// A kernel writes the whole last 32 bytes of its output (`contiguous.cpp`).
    pub(super) writes_whole_blocks: bool,
    /// The cube unit multiplies f32, and not only f16 (`matmul_util.cpp`).
    pub(crate) multiplies_f32: bool,
    /// A 16-bit product can stay in f32 until its bias is added (`aclnn_addmm.cpp`).
    pub(crate) adds_bias_in_f32: bool,
    /// Sort, Topk and max pooling round f32 to f16 (`aclnn_sort.cpp`, `aclnn_topk.cpp`,
    /// `aclnn_max_pool2d_with_indices.cpp`).
    pub(crate) ranks_f32_as_f16: bool,
    /// MaxDim and MinDim round i64 to f32 (`aclnn_max_dim.cpp`).
    pub(crate) compares_i64_as_f32: bool,
    /// By `aclnnArgMin.md`, its AI CPU kernel fails on integers of rank 8.
    pub(crate) argmin_lacks_rank_8: bool,
    /// By `aclnnCast.md`, casts between f32 and i64 are right only in i32's range.
    pub(crate) casts_i64_as_i32: bool,
    /// Powers such as 0.5 are roots, which differ from C's `pow` at minus infinity (`aclnn_pow.cpp`).
    pub(crate) takes_roots: bool,
    /// By `aclnnPowTensorScalar.md`, an i32 power that overflows is the nearest i32.
    pub(crate) saturates_integer_powers: bool,
    /// Divs of a 16-bit tensor can keep its scalar in f32 (`aclnn_div.cpp`).
    pub(crate) divides_by_f32: bool,
    /// RmsNorm takes an f32 gamma for any input, and short rows (`rms_norm_def.cpp`, `aclnnRmsNorm.md`).
    pub(crate) has_full_rms_norm: bool,
    /// Products take int4, and i8 with float scales, in a plain format (`aclnnQuantMatmulV4.md`,
    /// `aclnnWeightQuantBatchMatmulV2.md`).
    pub(crate) has_full_quantization: bool,
    /// SwiGlu and DynamicQuant take only rows of whole 64 bytes (their pages).
    pub(crate) needs_aligned_rows: bool,
    /// Convolution has lower limits on the sides of an image and a kernel (`aclnnConvolution.md`).
    pub(crate) has_small_convolutions: bool,
    /// Operators take the paths that Huawei marks `IsRegBase`: other rules for scalars, exact f64
    /// equality, a ViewCopy for any strides, and a MedianDim that ignores NaN.
    pub(crate) is_reg_base: bool,
}

const A2_CHIP: Chip = Chip {
    family: A2,
    has_bf16: true,
    lacks: &[],
    has_flash_attention: true,
    has_foreach: true,
    raw_copy_limit: 400_000,
    writes_whole_blocks: false,
    multiplies_f32: true,
    adds_bias_in_f32: true,
    ranks_f32_as_f16: false,
    compares_i64_as_f32: false,
    argmin_lacks_rank_8: false,
    casts_i64_as_i32: false,
    takes_roots: true,
    saturates_integer_powers: false,
    divides_by_f32: true,
    has_full_rms_norm: true,
    has_full_quantization: true,
    needs_aligned_rows: false,
    has_small_convolutions: false,
    is_reg_base: false,
};

const OLD_CHIP: Chip = Chip {
    has_bf16: false,
    has_flash_attention: false,
    has_foreach: false,
    multiplies_f32: false,
    adds_bias_in_f32: false,
    takes_roots: false,
    divides_by_f32: false,
    has_full_rms_norm: false,
    has_full_quantization: false,
    needs_aligned_rows: true,
    ..A2_CHIP
};

const CHIPS: [Chip; 5] = [
    A2_CHIP,
    Chip {
        family: Ascend950,
        adds_bias_in_f32: false,
        is_reg_base: true,
        ..A2_CHIP
    },
    Chip {
        family: Ascend910,
        lacks: &["RmsNorm", "NanToNum", "IsPosInf", "IsNegInf"],
        raw_copy_limit: 800_000,
        writes_whole_blocks: true,
        ranks_f32_as_f16: true,
        saturates_integer_powers: true,
        ..OLD_CHIP
    },
    Chip {
        family: Ascend310P,
        has_small_convolutions: true,
        lacks: &["NanToNum", "InplaceBernoulli"],
        raw_copy_limit: 31,
        writes_whole_blocks: true,
        compares_i64_as_f32: true,
        argmin_lacks_rank_8: true,
        casts_i64_as_i32: true,
        takes_roots: true,
        saturates_integer_powers: true,
        ..OLD_CHIP
    },
    Chip {
        family: Ascend310B,
        lacks: &[
            "Kthvalue",
            "Topk",
            "Sort",
            "Median",
            "MedianDim",
            "RmsNorm",
            "NanToNum",
            "IsPosInf",
            "IsNegInf",
            "InplaceBernoulli",
            "RemainderTensorTensor",
            "RemainderTensorScalar",
            "RemainderScalarTensor",
        ],
        raw_copy_limit: 0,
        compares_i64_as_f32: true,
        ..OLD_CHIP
    },
];

const EVERY: &[Family] = &[Ascend910, Ascend310P, Ascend310B, A2, Ascend950];
const BEFORE_950: &[Family] = &[Ascend910, Ascend310P, Ascend310B, A2];
const OLD: &[Family] = &[Ascend910, Ascend310P, Ascend310B];

const I8: aclDataType = ACL_INT8;
const I16: aclDataType = ACL_INT16;
const I32: aclDataType = ACL_INT32;
const I64: aclDataType = ACL_INT64;
const U8: aclDataType = ACL_UINT8;
const U16: aclDataType = ACL_UINT16;
const U32: aclDataType = ACL_UINT32;
const U64: aclDataType = ACL_UINT64;
const F16: aclDataType = ACL_FLOAT16;
const BF16: aclDataType = ACL_BF16;
const F32: aclDataType = ACL_FLOAT;
const F64: aclDataType = ACL_DOUBLE;
const BOOL: aclDataType = ACL_BOOL;

/// Chips, operators without `aclnn`, and dtypes.
type Row = (
    &'static [Family],
    &'static [&'static str],
    &'static [aclDataType],
);

/// Fused and vision operators that some chips lack, besides those in [`Chip::lacks`] (each one's page).
#[rustfmt::skip]
const ALSO_LACKS: &[(&[Family], &[&str])] = &[
    (OLD, &["MaxPool2dWithIndices", "RotaryPositionEmbedding", "FusedInferAttentionScoreV3", "ScatterPaKvCache"]),
    (&[Ascend910, Ascend310B], &["SwiGlu", "AddRmsNorm", "WeightQuantBatchMatmulV2", "QuantMatmulV4", "QuantMatmulV5"]),
    (&[Ascend910], &["Convolution"]),
    (&[Ascend310B], &["Bincount", "BatchNorm", "AvgPool2d", "AdaptiveAvgPool2d", "UpsampleNearest2d", "UpsampleBilinear2d", "DynamicQuant"]),
    (&[Ascend310B, Ascend950], &["MaxPool2dWithMask"]),
];

/// Dtypes that some chips take besides those of the operator's kernel line (each `aclnn_*.cpp`).
#[rustfmt::skip]
const ALSO_TAKES: &[Row] = &[
    (&[A2, Ascend950], &["Roll"], &[I16]),
    (&[A2, Ascend950], &["UpsampleNearest2d"], &[F32]),
    (&[A2, Ascend950], &["Linspace"], &[I16, I64]),
    (&[Ascend310P, A2, Ascend950], &["Repeat"], &[U16]),
    (OLD, &["Repeat"], &[BF16]),
    (&[Ascend950], &["Nonzero", "MaskedSelect", "Flip", "Argsort", "RepeatInterleave", "RepeatInterleaveWithDim", "RepeatInterleaveInt", "RepeatInterleaveIntWithDim"], &[U16, U32, U64]),
    (&[Ascend950], &["ReflectionPad1d", "ReflectionPad2d", "ReflectionPad3d", "ReplicationPad1d", "ReplicationPad2d", "ReplicationPad3d"], &[U16, U32, U64, BOOL]),
    (&[Ascend950], &["IndexCopy"], &[U32, U64]),
    (&[Ascend950], &["GatherV2"], &[U16]),
    (&[Ascend950], &["IndexFillTensor"], &[I8, U8, I16, F64]),
    (&[Ascend950], &["OneHot"], &[I8, U8]),
    (OLD, &["EqTensor"], &[U32, U64]),
    (OLD, &["InplaceCopy", "Sort"], &[BF16]),
    (&[Ascend910], &["EqScalar"], &[U32, U64]),
    (&[A2, Ascend950], &["InplaceFillScalar"], &[U16, U32, U64]),
    (&[Ascend950], &["EqTensor", "EqScalar", "NeTensor", "NeScalar", "LeTensor", "LeScalar"], &[U64]),
];

/// The dtypes that go to the AI CPU (`IsAiCoreSupport` in each operator's own file). So does f64,
/// unless it is in [`F64_ON_AI_CORE`].
#[rustfmt::skip]
const ON_AI_CPU: &[Row] = &[
    (BEFORE_950, &["Abs"], &[I8, I16]),
    (OLD, &["Abs", "Neg"], &[I64]),
    (EVERY, &["Log"], &[I8, U8, I16, I32, I64, BOOL]),
    (EVERY, &["Add", "Adds", "Sub", "Subs", "Maximum", "Minimum"], &[I16]),
    (BEFORE_950, &["Mul", "Muls", "PowTensorScalar"], &[I16]),
    (BEFORE_950, &["Maximum", "Minimum"], &[U8]),
    (EVERY, &["PowTensorScalar"], &[I64]),
    (EVERY, &["EqTensor", "EqScalar", "NeTensor", "NeScalar"], &[I16]),
    (EVERY, &["LtTensor", "LtScalar", "LeTensor", "LeScalar", "GtTensor", "GtScalar", "GeTensor", "GeScalar"], &[I16, U16, U32]),
    (BEFORE_950, &["LtTensor", "LtScalar", "GtTensor", "GtScalar", "GeTensor", "GeScalar"], &[U64]),
    (EVERY, &["SWhere"], &[I16, U16, U32, U64]),
    (BEFORE_950, &["InplaceMaskedFillScalar", "Cumsum"], &[I64]),
    (EVERY, &["Clamp", "ReduceSum", "ArgMax"], &[I8, U8, I16]),
    (EVERY, &["InplaceFillScalar"], &[U8, I16]),
    (&[Ascend310B], &["Arange"], &[I64]),
    (&[Ascend950], &["IndexSelect"], &[U32, U64]),
    (BEFORE_950, &["Gather"], &[BOOL]),
    (&[Ascend910, Ascend310B], &["ReduceSum"], &[I64]),
    (&[Ascend310P], &["ReduceSum"], &[I32]),
    (EVERY, &["Mean"], &[I8, U8, I16, I32, I64]),
    (EVERY, &["Amax", "Amin", "Cumsum"], &[I16]),
    (OLD, &["Amax", "Amin"], &[I8, I64]),
    (OLD, &["ArgMax"], &[I32]),
    (&[Ascend310P, Ascend310B], &["ArgMax"], &[I64]),
    (&[Ascend310P], &["ArgMin"], &[I8, U8, I16, I32, I64]),
    (BEFORE_950, &["Cumsum"], &[I8, U8]),
    (BEFORE_950, &["Sort", "Topk", "Kthvalue", "Median", "MedianDim"], &[I8, U8, I16, I32, I64, BOOL]),
    (&[Ascend910], &["Kthvalue", "Median", "MedianDim"], &[F32]),
];

#[rustfmt::skip]
const F64_ON_AI_CORE: &[Row] = &[
    (&[Ascend950], &["Mul", "Muls", "EqTensor", "EqScalar", "LtTensor", "LtScalar", "Embedding", "IndexSelect"], &[F64]),
];

/// Chips, and the dtypes from and to which their AI Core casts (`cast.cpp`).
#[rustfmt::skip]
const CASTS_ON_AI_CORE: &[(&[Family], &[aclDataType], &[aclDataType])] = &[
    (EVERY, &[F16, F32, I32, I8, U8, BOOL], &[F16, F32, I32]),
    (EVERY, &[I32, F16, BOOL], &[I8, U8, BOOL]),
    (EVERY, &[F32, I8], &[BOOL]),
    (EVERY, &[I32, U8, BOOL], &[I64]),
    (EVERY, &[I64], &[I32, U8, F16, BOOL]),
    (&[Ascend310P, A2, Ascend950], &[F32], &[I8, I16]),
    (&[Ascend310P, A2, Ascend950], &[I16], &[F32]),
    (&[A2, Ascend950], &[I8, U8, I16, U16, I32, U32, I64], &[I8, U8, I16, U16, I32, U32, I64]),
    (&[A2, Ascend950], &[F32, F16], &[I64, I16, U8]),
    (&[A2, Ascend950], &[I64, I16], &[F32, F16]),
    (&[A2, Ascend950], &[BF16], &[F16, F32, I8, U8, I32, I64, BOOL]),
    (&[A2, Ascend950], &[F16, F32, I8, U8, I32, I64, BOOL], &[BF16]),
    (&[Ascend950], &[U8, I16, U16, U32], &[BOOL, F16, F32, BF16]),
    (&[Ascend950], &[BOOL, BF16], &[I16]),
    (&[Ascend950], &[F64], &[F32, BF16, I32, I64]),
    (&[Ascend950], &[I64], &[F64]),
];

impl Chip {
    pub(super) fn of(config: &Config) -> &'static Self {
        let family = match config.family {
            _ if config.soc.to_bytes().starts_with(b"Ascend950") => Ascend950,
            config::Family::Ascend910 => Ascend910,
            config::Family::Ascend310P => Ascend310P,
            config::Family::Ascend310B => Ascend310B,
            config::Family::A2 | config::Family::A3 => A2,
        };
        let chips: &[Self] = &CHIPS;
        chips
            .iter()
            .find(|chip| chip.family == family)
            .unwrap_or(&chips[0])
    }

    fn listed(&self, rows: &[Row], operator: &str) -> Dtypes {
        let applies = |(chips, operators, _): &&Row| {
            chips.contains(&self.family) && operators.contains(&operator)
        };
        let rows = rows.iter().filter(applies);
        rows.fold(Dtypes::of(&[]), |all, (.., dtypes)| all.and(dtypes))
    }

    /// The dtypes that an operator takes here, if `usual` are those that it takes on every chip.
    pub(crate) fn dtypes(&self, operator: &str, usual: Dtypes) -> Dtypes {
        let usual = if self.has_bf16 {
            usual
        } else {
            usual.without(&[BF16])
        };
        usual.or(self.listed(ALSO_TAKES, operator))
    }

    pub(super) fn has_kernel(&self, operator: &str) -> bool {
        let lacks = |(chips, operators): &(&[Family], &[&str])| {
            chips.contains(&self.family) && operators.contains(&operator)
        };
        !self.lacks.contains(&operator) && !ALSO_LACKS.iter().any(lacks)
    }

    pub(super) fn uses_ai_cpu(&self, operator: &str, dtype: aclDataType) -> bool {
        match dtype {
            F64 => !self.listed(F64_ON_AI_CORE, operator).contains(F64),
            _ => self.listed(ON_AI_CPU, operator).contains(dtype),
        }
    }

    pub(crate) fn casts_on_ai_core(&self, from: aclDataType, to: aclDataType) -> bool {
        let has = |(chips, sources, targets): &(&[Family], &[aclDataType], &[aclDataType])| {
            chips.contains(&self.family) && sources.contains(&from) && targets.contains(&to)
        };
        from == to || CASTS_ON_AI_CORE.iter().any(has)
    }
}
