//! What each chip does differently, as far as the wrappers must know.
//!
//! The file names are those in Huawei's `ops-math` and `ops-nn`. The simulator has a table of its
//! own, and the test in `ops/agreement.rs` compares the two.

use ascend_rt::ChipFamily;

use crate::Device;

/// The differences between chips. Each `true` is a limit or a fault that a wrapper must avoid.
pub(crate) struct Chip {
    /// Operators refuse bf16 (`level2_base.h`). It can still be copied as 16-bit integers.
    pub(crate) lacks_bf16: bool,
    /// There are no kernels that sort or select by rank (`aclnnSort.md`, `aclnnKthvalue.md`).
    pub(crate) lacks_ranking: bool,
    /// The remainder with the divisor's sign takes no dtype (`aclnn_remainder.cpp`).
    pub(crate) lacks_remainder: bool,
    /// Matrices of f32 can be multiplied only as f16 (`matmul_util.cpp`).
    pub(crate) multiplies_f32_as_f16: bool,
    /// Addmm rounds a 16-bit product before it applies alpha and adds the bias. The other chips do
    /// so only where beta is 0 (`aclnn_addmm.cpp`).
    pub(crate) rounds_product_before_bias: bool,
    /// Sort and Topk round f32 to f16 (`aclnn_sort.cpp`, `aclnn_topk.cpp`).
    pub(crate) ranks_f32_as_f16: bool,
    /// MaxDim and MinDim round i64 to f32 (`aclnn_max_dim.cpp`, `aclnn_min_dim.cpp`).
    pub(crate) compares_i64_as_f32: bool,
    /// ArgMin refuses integers of rank 8 (`aclnn_argmin.cpp`, `aclnnArgMin.md`).
    pub(crate) argmin_lacks_rank_8: bool,
    /// MedianDim does not give NaN for a row that holds one (`aclnn_median.cpp`).
    pub(crate) median_ignores_nan: bool,
    /// Casts between f32 and i64 are exact only in the range of i32 (`aclnnCast.md`).
    pub(crate) casts_i64_as_i32: bool,
    /// An integer power that overflows gives the largest integer (`aclnnPowTensorScalar.md`).
    pub(crate) saturates_integer_powers: bool,
    /// Divs multiplies by the reciprocal, so that 41 / 41 is not 1 (`aclnn_div.cpp`).
    pub(crate) divides_by_reciprocal: bool,
    /// Cumsum of many long rows is a matrix product, in which one infinity may spoil the earlier
    /// sums of its row too (`aclnn_cumsum.cpp`).
    pub(crate) sums_rows_by_product: bool,
    /// A kernel writes the whole last 32 bytes of its output (`contiguous.cpp`).
    pub(crate) writes_whole_blocks: bool,
    pub(crate) rms_norm: RmsNormKernel,
    pub(crate) fused: Fused,
}

/// The fused and vision operators that a chip has, by each one's page. Where one is missing, its method
/// takes the composed route.
pub(crate) struct Fused {
    /// Convolution takes images of at least so many dimensions.
    pub(crate) least_convolution_rank: usize,
    /// The longest side of an image that Convolution takes.
    pub(crate) largest_image: usize,
    /// It has pooling, upsampling and BatchNorm.
    pub(crate) resamples_images: bool,
    /// It has MaxPool2dWithMask, which torch_npu prefers to MaxPool2dWithIndices.
    pub(crate) pools_with_mask: bool,
    /// It has RotaryPositionEmbedding.
    pub(crate) rotates: bool,
    /// It has FusedInferAttentionScoreV3. The 950 has only version 5.
    pub(crate) attends: bool,
    /// It has ScatterPaKvCache.
    pub(crate) writes_pages: bool,
    pub(crate) quantization: Quantization,
}

/// The quantized products that take a weight in a plain format.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quantization {
    Absent,
    /// Floats times i8 with one scale for each row of the weight.
    WeightsOfEightBits,
    Full,
}

const ALL_FUSED: Fused = Fused {
    least_convolution_rank: 1,
    largest_image: usize::MAX,
    resamples_images: true,
    pools_with_mask: true,
    rotates: true,
    attends: true,
    writes_pages: true,
    quantization: Quantization::Full,
};

const ONLY_VISION: Fused = Fused {
    rotates: false,
    attends: false,
    writes_pages: false,
    quantization: Quantization::Absent,
    ..ALL_FUSED
};

/// What RmsNorm takes (`aclnnRmsNorm.md`, `rms_norm_def.cpp`).
#[derive(Clone, Copy)]
pub(crate) enum RmsNormKernel {
    Absent,
    /// A weight of the input's dtype, and rows of at least 32 bytes.
    Limited,
    Full,
}

const FAULTLESS: Chip = Chip {
    lacks_bf16: false,
    lacks_ranking: false,
    lacks_remainder: false,
    multiplies_f32_as_f16: false,
    rounds_product_before_bias: false,
    ranks_f32_as_f16: false,
    compares_i64_as_f32: false,
    argmin_lacks_rank_8: false,
    median_ignores_nan: false,
    casts_i64_as_i32: false,
    saturates_integer_powers: false,
    divides_by_reciprocal: false,
    sums_rows_by_product: false,
    writes_whole_blocks: false,
    rms_norm: RmsNormKernel::Full,
    fused: ALL_FUSED,
};

const A2: Chip = Chip {
    sums_rows_by_product: true,
    ..FAULTLESS
};

const ASCEND_950: Chip = Chip {
    rounds_product_before_bias: true,
    median_ignores_nan: true,
    divides_by_reciprocal: true,
    fused: Fused {
        pools_with_mask: false,
        attends: false,
        ..ALL_FUSED
    },
    ..FAULTLESS
};

/// What the 910, the 310P and the 310B share.
const OLDER: Chip = Chip {
    lacks_bf16: true,
    multiplies_f32_as_f16: true,
    rounds_product_before_bias: true,
    rms_norm: RmsNormKernel::Absent,
    ..FAULTLESS
};

const ASCEND_910: Chip = Chip {
    fused: Fused {
        least_convolution_rank: usize::MAX,
        ..ONLY_VISION
    },
    ranks_f32_as_f16: true,
    saturates_integer_powers: true,
    writes_whole_blocks: true,
    ..OLDER
};

const ASCEND_310P: Chip = Chip {
    compares_i64_as_f32: true,
    argmin_lacks_rank_8: true,
    casts_i64_as_i32: true,
    saturates_integer_powers: true,
    writes_whole_blocks: true,
    rms_norm: RmsNormKernel::Limited,
    fused: Fused {
        largest_image: 4096,
        quantization: Quantization::WeightsOfEightBits,
        ..ONLY_VISION
    },
    ..OLDER
};

const ASCEND_310B: Chip = Chip {
    fused: Fused {
        least_convolution_rank: 2,
        resamples_images: false,
        ..ONLY_VISION
    },
    lacks_ranking: true,
    lacks_remainder: true,
    compares_i64_as_f32: true,
    ..OLDER
};

impl Chip {
    #[inline]
    pub(crate) fn of(device: &Device) -> &'static Self {
        #[cfg(test)]
        if crate::ops::agreement::IGNORES_TABLES.get() {
            return &FAULTLESS;
        }
        Self::of_family(device.family())
    }

    #[inline]
    pub(crate) fn of_family(family: ChipFamily) -> &'static Self {
        match family {
            ChipFamily::A2 | ChipFamily::A3 => &A2,
            ChipFamily::Ascend910 => &ASCEND_910,
            ChipFamily::Ascend310P => &ASCEND_310P,
            ChipFamily::Ascend310B => &ASCEND_310B,
            // An unknown chip is most likely a successor of the newest.
            _ => &ASCEND_950,
        }
    }
}
