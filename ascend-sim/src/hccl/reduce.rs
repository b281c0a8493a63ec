//! The arithmetic of reductions. Each step rounds to the dtype, and integers wrap.

use ascend_sys::hccl::*;
use bytemuck::{Pod, bytes_of, pod_read_unaligned};
use half::{bf16, f16};

/// Combines `other` into `total`, element by element.
pub(super) fn reduce(dtype: HcclDataType, op: HcclReduceOp, total: &mut [u8], other: &[u8]) {
    macro_rules! integer {
        ($type:ty) => {
            combine::<$type>(total, other, |a, b| match op {
                HCCL_REDUCE_SUM => a.wrapping_add(b),
                HCCL_REDUCE_PROD => a.wrapping_mul(b),
                HCCL_REDUCE_MAX => a.max(b),
                _ => a.min(b),
            })
        };
    }
    macro_rules! float {
        ($type:ty) => {
            combine::<$type>(total, other, |a, b| match op {
                HCCL_REDUCE_PROD => a * b,
                HCCL_REDUCE_MAX if !a.is_nan() && !b.is_nan() => a.max(b),
                HCCL_REDUCE_MIN if !a.is_nan() && !b.is_nan() => a.min(b),
                // A sum, or else NaN.
                _ => a + b,
            })
        };
    }
    match dtype {
        HCCL_DATA_TYPE_INT8 => integer!(i8),
        HCCL_DATA_TYPE_INT16 => integer!(i16),
        HCCL_DATA_TYPE_INT32 => integer!(i32),
        HCCL_DATA_TYPE_INT64 => integer!(i64),
        HCCL_DATA_TYPE_UINT64 => integer!(u64),
        HCCL_DATA_TYPE_FP16 => float!(f16),
        HCCL_DATA_TYPE_BFP16 => float!(bf16),
        HCCL_DATA_TYPE_FP32 => float!(f32),
        // `limits::reduction` lets no other dtype through.
        _ => float!(f64),
    }
}

fn combine<T: Pod>(total: &mut [u8], other: &[u8], step: impl Fn(T, T) -> T) {
    let size = size_of::<T>();
    for (a, b) in total.chunks_exact_mut(size).zip(other.chunks_exact(size)) {
        let result = step(pod_read_unaligned(a), pod_read_unaligned(b));
        a.copy_from_slice(bytes_of(&result));
    }
}
