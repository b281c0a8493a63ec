//! Arithmetic and comparisons, with a tensor that broadcasts or with a number.

use super::output::{Output, through, with_dtype};
use crate::dtypes::{ALL, COMMON, NUMBERS, as_float, result_dtype};
use crate::error::require;
use crate::launch::{Launcher, Out, aclnn, kind};
use crate::scalar::Other;
use crate::tensor::layout::broadcast;
use crate::{DType, Number, Operand, Result, Scalar, Tensor};

methods! {
    /// The sum with a number, or with a tensor that broadcasts. Dtypes are promoted as in PyTorch,
    /// but a number that an integer dtype would wrap is an error.
    add, add_into(other: impl Operand) -> out, COMMON => sum(&aclnn::Add, &aclnn::Adds, other.as_other());
    /// The difference. See [`add`](Self::add).
    sub, sub_into(other: impl Operand) -> out, NUMBERS => sum(&aclnn::Sub, &aclnn::Subs, other.as_other());
    /// The product. See [`add`](Self::add).
    mul, mul_into(other: impl Operand) -> out, COMMON => product(&aclnn::Mul, &aclnn::Muls, |dtype| dtype, other.as_other());
    /// The true quotient: integers give f32. See [`add`](Self::add).
    div, div_into(other: impl Operand) -> out, COMMON => product(&aclnn::Div, &aclnn::Divs, as_float, other.as_other());
    /// Each element to the power of a number.
    pow, pow_into(exponent: impl Number) -> out, NUMBERS => pow(exponent.into());
    /// The larger of each pair, or NaN if either is.
    maximum, maximum_into(other: &Tensor) -> out, COMMON => extreme(&aclnn::Maximum, other);
    /// The smaller of each pair, or NaN if either is.
    minimum, minimum_into(other: &Tensor) -> out, COMMON => extreme(&aclnn::Minimum, other);
    /// `self == other`, as bools, for a number or a tensor that broadcasts.
    eq, eq_into(other: impl Operand) -> out, COMMON => compare(&aclnn::EqTensor, &aclnn::EqScalar, other.as_other());
    /// `self != other`. See [`eq`](Self::eq).
    ne, ne_into(other: impl Operand) -> out, COMMON => compare(&aclnn::NeTensor, &aclnn::NeScalar, other.as_other());
    /// `self < other`. See [`eq`](Self::eq).
    lt, lt_into(other: impl Operand) -> out, ALL => compare(&aclnn::LtTensor, &aclnn::LtScalar, other.as_other());
    /// `self <= other`. See [`eq`](Self::eq).
    le, le_into(other: impl Operand) -> out, COMMON.and(&[DType::U16]) => compare(&aclnn::LeTensor, &aclnn::LeScalar, other.as_other());
    /// `self > other`. See [`eq`](Self::eq).
    gt, gt_into(other: impl Operand) -> out, ALL => compare(&aclnn::GtTensor, &aclnn::GtScalar, other.as_other());
    /// `self >= other`. See [`eq`](Self::eq).
    ge, ge_into(other: impl Operand) -> out, ALL.without(&[DType::Bool]) => compare(&aclnn::GeTensor, &aclnn::GeScalar, other.as_other());
}

type Plain<T> = Launcher<(kind::In, T, kind::Out)>;
type Scaled<T> = Launcher<(kind::In, T, kind::Scalar, kind::Out)>;

/// Gives `launch` both operands as `dtype`, and an output of their broadcast shape.
#[inline(always)]
fn with_tensor(
    [a, b]: [&Tensor; 2],
    [dtype, result]: [DType; 2],
    out: &Output,
    launch: impl FnOnce(&Tensor, &Tensor, Out<&Tensor>) -> Result<()>,
) -> Result<()> {
    let queue = &a.queue;
    let out = if a.has_shape(b.shape()) {
        out.get(queue, result, a.shape())?
    } else {
        out.get(queue, result, &broadcast(a.shape(), b.shape())?)?
    };
    with_dtype(queue, a, dtype, |a| {
        with_dtype(queue, b, dtype, |b| launch(a, b, Out(out)))
    })
}

/// Like [`with_tensor`], for a number.
#[inline(always)]
fn with_scalar(
    (a, b): (&Tensor, Scalar),
    [dtype, result]: [DType; 2],
    out: &Output,
    launch: impl FnOnce(&Tensor, Scalar, Out<&Tensor>) -> Result<()>,
) -> Result<()> {
    let (b, out) = (b.of_kind(dtype)?, out.get(&a.queue, result, a.shape())?);
    with_dtype(&a.queue, a, dtype, |a| launch(a, b, Out(out)))
}

fn sum(
    a: &Tensor,
    tensors: &Scaled<kind::In>,
    scalars: &Scaled<kind::Scalar>,
    b: Other,
    out: &Output,
) -> Result<()> {
    match b {
        Other::Tensor(b) => with_tensor([a, b], [result_dtype(a, b)?; 2], out, |a, b, out| {
            tensors.run(&a.queue, (a, b, Scalar::ONE, out))
        }),
        Other::Scalar(b) => with_scalar((a, b), [b.promote(a.dtype()); 2], out, |a, b, out| {
            scalars.run(&a.queue, (a, b, Scalar::ONE, out))
        }),
    }
}

fn product(
    a: &Tensor,
    tensors: &Plain<kind::In>,
    scalars: &Plain<kind::Scalar>,
    result: fn(DType) -> DType,
    b: Other,
    out: &Output,
) -> Result<()> {
    match b {
        Other::Tensor(b) => with_tensor(
            [a, b],
            [result(result_dtype(a, b)?); 2],
            out,
            |a, b, out| tensors.run(&a.queue, (a, b, out)),
        ),
        Other::Scalar(b) => scale(
            a,
            scalars,
            b,
            result(b.promote(a.dtype())),
            1.0 / 256.0,
            out,
        ),
    }
}

fn pow(a: &Tensor, exponent: Scalar, out: &Output) -> Result<()> {
    let dtype = exponent.promote(a.dtype());
    require!(
        dtype.is_float() || exponent.to_integer() >= 0,
        Argument,
        "an integer cannot be raised to a negative power"
    );
    scale(a, &aclnn::PowTensorScalar, exponent, dtype, 0.0, out)
}

/// CANN first rounds the number to a 16-bit tensor's dtype, in which 1e-8 is 0 and 1e5 infinite.
/// Where that changes it by more than `tolerance`, the work is done in f32, as in PyTorch.
fn scale(
    a: &Tensor,
    operator: &Plain<kind::Scalar>,
    b: Scalar,
    dtype: DType,
    tolerance: f64,
    out: &Output,
) -> Result<()> {
    let is_spoiled = matches!(dtype, DType::F16 | DType::BF16)
        && (b.rounded_to(dtype) - b.to_f64()).abs() > tolerance * b.to_f64().abs();
    with_scalar(
        (a, b),
        [if is_spoiled { DType::F32 } else { dtype }, dtype],
        out,
        |a, b, out| {
            if is_spoiled {
                through(&a.queue, DType::F32, out.0, &|wide| {
                    operator.run(&a.queue, (a, b, Out(wide)))
                })
            } else {
                operator.run(&a.queue, (a, b, out))
            }
        },
    )
}

fn extreme(a: &Tensor, operator: &Plain<kind::In>, b: &Tensor, out: &Output) -> Result<()> {
    with_tensor([a, b], [result_dtype(a, b)?; 2], out, |a, b, out| {
        operator.run(&a.queue, (a, b, out))
    })
}

fn compare(
    a: &Tensor,
    tensors: &Plain<kind::In>,
    scalars: &Plain<kind::Scalar>,
    b: Other,
    out: &Output,
) -> Result<()> {
    match b {
        Other::Tensor(b) => with_tensor(
            [a, b],
            [result_dtype(a, b)?, DType::Bool],
            out,
            |a, b, out| tensors.run(&a.queue, (a, b, out)),
        ),
        Other::Scalar(b) => with_scalar(
            (a, b),
            [b.promote(a.dtype()), DType::Bool],
            out,
            |a, b, out| scalars.run(&a.queue, (a, b, out)),
        ),
    }
}
