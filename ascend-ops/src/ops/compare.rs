//! Comparisons, with a tensor that broadcasts or with a number.

use super::binary::{Plain, with_number_as_tensor, with_scalar, with_tensor};
use super::output::Output;
use crate::dtypes::{ALL, COMMON, Dtypes, result_dtype};
use crate::launch::{Out, aclnn, kind};
use crate::scalar::Other;
use crate::{DType, Operand, Result, Scalar, Tensor};

methods! {
    /// `self == other`, as bools, for a number or a tensor that broadcasts.
    #[doc = example!(x = [1, 2, 3] [3]; x.eq(2)? => bools [false, true, false])]
    eq, eq_into(other: impl Operand) -> out, COMMON => equality(true, other.as_other());
    /// `self != other`. See [`eq`](Self::eq).
    #[doc = example!(x = [1, 2, 3] [3]; x.ne(2)? => bools [true, false, true])]
    ne, ne_into(other: impl Operand) -> out, COMMON => equality(false, other.as_other());
    /// `self < other`. See [`eq`](Self::eq).
    #[doc = example!(x = [1, 2, 3] [3]; x.lt(2)? => bools [true, false, false])]
    lt, lt_into(other: impl Operand) -> out, ALL => compare(&aclnn::LtTensor, &aclnn::LtScalar, ALL, other.as_other());
    /// `self <= other`. See [`eq`](Self::eq).
    #[doc = example!(x = [1, 2, 3] [3]; x.le(2)? => bools [true, true, false])]
    le, le_into(other: impl Operand) -> out, LE => compare(&aclnn::LeTensor, &aclnn::LeScalar, LE, other.as_other());
    /// `self > other`. See [`eq`](Self::eq).
    #[doc = example!(x = [1, 2, 3] [3]; x.gt(2)? => bools [false, false, true])]
    gt, gt_into(other: impl Operand) -> out, ALL => compare(&aclnn::GtTensor, &aclnn::GtScalar, ALL, other.as_other());
    /// `self >= other`. See [`eq`](Self::eq).
    #[doc = example!(x = [1, 2, 3] [3]; x.ge(2)? => bools [false, true, true])]
    ge, ge_into(other: impl Operand) -> out, ALL => compare(&aclnn::GeTensor, &aclnn::GeScalar, ALL, other.as_other());
    /// Whether each element is NaN, as bools.
    #[doc = example!(x = [1., f32::NAN] [2]; x.isnan()? => bools [false, true])]
    isnan, isnan_into() -> out, COMMON => isnan();
}

const LE: Dtypes = COMMON.and(&[DType::U16]);

fn compared_as(a: &Tensor, b: Other) -> Result<DType> {
    match b {
        Other::Tensor(b) => result_dtype(a, b),
        Other::Scalar(b) => Ok(b.promote(a.dtype())),
    }
}

fn compare(
    a: &Tensor,
    tensors: &Plain<kind::In>,
    scalars: &Plain<kind::Scalar>,
    taken: Dtypes,
    b: Other,
    out: &Output,
) -> Result<()> {
    let dtype = compared_as(a, b)?;
    match b {
        Other::Tensor(b) => with_tensor([a, b], taken, [dtype, DType::Bool], out, |a, b, out| {
            tensors.run(&a.queue, (a, b, out))
        }),
        // The number goes in the tensor's own dtype. As an f64 it would make Gt and Ge compare in
        // f64, where 100.1 is more than the f32 100.1 (`aclnn_ge_scalar.cpp`). As an i64 it has no
        // common dtype with u16, u32 or u64 (opbase, `data_type_utils.h`).
        Other::Scalar(b) => with_scalar((a, b), [dtype, DType::Bool], out, |a, b, out| {
            scalars.run(&a.queue, (a, b.with_dtype(dtype)?, out))
        }),
    }
}

fn isnan(x: &Tensor, out: &Output) -> Result<()> {
    equality(x, false, Other::Tensor(x), out)
}

fn equality(a: &Tensor, wants_equal: bool, b: Other, out: &Output) -> Result<()> {
    let dtypes = [DType::F64, DType::Bool];
    match b {
        _ if compared_as(a, b)? != DType::F64 => match wants_equal {
            true => compare(a, &aclnn::EqTensor, &aclnn::EqScalar, COMMON, b, out),
            false => compare(a, &aclnn::NeTensor, &aclnn::NeScalar, COMMON, b, out),
        },
        Other::Tensor(b) => with_tensor([a, b], COMMON, dtypes, out, |a, b, out| {
            f64_equality(a, b, wants_equal, out)
        }),
        Other::Scalar(b) => with_scalar((a, b), dtypes, out, |a, b, out| {
            with_number_as_tensor(a, b, DType::F64, &|b| f64_equality(a, b, wants_equal, out))
        }),
    }
}

/// CANN takes two f64 for equal if they differ by one part in 10⁹, and infinity for equal to any
/// finite number (`equal_aicpu.cpp`, `not_equal_aicpu.cpp`). Its `>=` is exact.
#[cold]
fn f64_equality(a: &Tensor, b: &Tensor, wants_equal: bool, Out(out): Out<&Tensor>) -> Result<()> {
    let queue = &a.queue;
    crate::launch::check_apart(queue, &[a, b], &[out])?;
    let (at_least, at_most) = (
        queue.scratch(DType::Bool, out.shape())?,
        queue.scratch(DType::Bool, out.shape())?,
    );
    aclnn::GeTensor.run(queue, (a, b, Out(&*at_least)))?;
    aclnn::GeTensor.run(queue, (b, a, Out(&*at_most)))?;
    let both = if wants_equal { out } else { &*at_least };
    aclnn::Mul.run(queue, (&*at_least, &*at_most, Out(both)))?;
    if !wants_equal {
        aclnn::EqScalar.run(queue, (both, Scalar::from(false), Out(out)))?;
    }
    Ok(())
}
