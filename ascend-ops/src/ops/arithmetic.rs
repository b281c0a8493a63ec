//! Arithmetic, with a tensor that broadcasts or with a number.

use ascend_rt::DType::{BF16, F16, F32, F64, I64};

use super::binary::{Plain, output_for, with_number_as_tensor, with_scalar, with_tensor};
use super::output::{Output, through, with_dtype};
use crate::chip::Chip;
use crate::dtypes::{COMMON, NUMBERS, as_float, result_dtype};
use crate::error::require;
use crate::launch::{Launcher, Out, aclnn, kind};
use crate::scalar::Other;
use crate::{DType, Number, Operand, Result, Scalar, Tensor};

methods! {
    /// The sum with a number, or with a tensor that broadcasts. Dtypes are promoted as in PyTorch,
    /// but a number that an integer dtype would wrap is an error.
    #[doc = example!(
        x = [1, 2, 3, 4] [2, 2], row = [10, 20] [2];
        x.add(&row)?.add(1)? => i32 [12, 23, 14, 25]
    )]
    add, add_into(other: impl Operand) -> out, COMMON => sum(&aclnn::Add, &aclnn::Adds, other.as_other());
    /// The difference. See [`add`](Self::add).
    #[doc = example!(x = [1, 2, 3] [3]; x.sub(1)? => i32 [0, 1, 2])]
    sub, sub_into(other: impl Operand) -> out, NUMBERS => sum(&aclnn::Sub, &aclnn::Subs, other.as_other());
    /// The product. See [`add`](Self::add).
    #[doc = example!(x = [1, 2, 3] [3]; x.mul(&x)? => i32 [1, 4, 9])]
    mul, mul_into(other: impl Operand) -> out, COMMON => product(Product::Multiply, other.as_other());
    /// The true quotient: integers give f32. See [`add`](Self::add).
    #[doc = example!(x = [1, 2, 3] [3]; x.div(2)? => f32 [0.5, 1., 1.5])]
    div, div_into(other: impl Operand) -> out, COMMON => product(Product::Divide, other.as_other());
    /// Each element to the power of a number.
    #[doc = example!(x = [1, 2, 3] [3]; x.pow(3)? => i32 [1, 8, 27])]
    pow, pow_into(exponent: impl Number) -> out, NUMBERS => pow(exponent.into());
    /// The larger of each pair, or NaN if either is.
    #[doc = example!(x = [1, 5] [2], y = [3, 3] [2]; x.maximum(&y)? => i32 [3, 5])]
    maximum, maximum_into(other: &Tensor) -> out, COMMON => plain(&aclnn::Maximum, other);
    /// The smaller of each pair, or NaN if either is.
    #[doc = example!(x = [1, 5] [2], y = [3, 3] [2]; x.minimum(&y)? => i32 [1, 3])]
    minimum, minimum_into(other: &Tensor) -> out, COMMON => plain(&aclnn::Minimum, other);
    /// The angle, from -π to π, of each point whose y is in this tensor and whose x is in `other`. The
    /// two broadcast, and integers give f32.
    #[doc = example!(y = [1f32, 0.] [2], x = [0f32, -1.] [2]; y.atan2(&x)? => about "[1.57, 3.14]")]
    atan2, atan2_into(other: &Tensor) -> out, COMMON => atan2(other);
}

macro_rules! signs {
    ($($sign:ident $method:ident),*) => {$(
        impl<T: Operand> std::ops::$sign<T> for &Tensor {
            type Output = Result<Tensor>;

            fn $method(self, other: T) -> Result<Tensor> {
                Tensor::$method(self, other)
            }
        }
    )*};
}

signs!(Add add, Sub sub, Mul mul, Div div);

/// An operator that multiplies its second operand by alpha.
type Scaled<T> = Launcher<(kind::In, T, kind::Scalar, kind::Out)>;

fn plain(a: &Tensor, operator: &Plain<kind::In>, b: &Tensor, out: &Output) -> Result<()> {
    with_tensor(
        [a, b],
        COMMON,
        [result_dtype(a, b)?; 2],
        out,
        |a, b, out| operator.run(&a.queue, (a, b, out)),
    )
}

fn atan2(a: &Tensor, b: &Tensor, out: &Output) -> Result<()> {
    let dtype = as_float(result_dtype(a, b)?);
    with_tensor([a, b], COMMON, [dtype; 2], out, |a, b, out| {
        aclnn::Atan2.run(&a.queue, (a, b, out))
    })
}

/// Whether an integer may lose bits as an `aclScalar`. `aclnnAdds.md` advises a tensor for those.
fn is_large_integer(number: Scalar, dtype: DType) -> bool {
    !dtype.is_float() && number.to_integer().abs() > 1 << 24
}

fn sum(
    a: &Tensor,
    tensors: &Scaled<kind::In>,
    scalars: &Scaled<kind::Scalar>,
    b: Other,
    out: &Output,
) -> Result<()> {
    let run =
        |a: &Tensor, b: &Tensor, out: Out<&Tensor>| tensors.run(&a.queue, (a, b, Scalar::ONE, out));
    match b {
        Other::Tensor(b) => with_tensor([a, b], COMMON, [result_dtype(a, b)?; 2], out, run),
        Other::Scalar(b) => with_scalar((a, b), [b.promote(a.dtype()); 2], out, |a, b, out| {
            if is_large_integer(b, a.dtype()) {
                return with_number_as_tensor(a, b, a.dtype(), &|b| run(a, b, out));
            }
            // PyTorch rounds the number to a 16-bit dtype, and the 950 does not (`aclnn_add.cpp`).
            let b = if matches!(a.dtype(), F16 | BF16) {
                b.rounded_to(a.dtype()).into()
            } else {
                b
            };
            scalars.run(&a.queue, (a, b, Scalar::ONE, out))
        }),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Product {
    Multiply,
    Divide,
}

/// PyTorch does not round one number to a 16-bit tensor's dtype, in which 1e-8 is 0 and 1e5 is
/// infinite. To get its result, the number goes to CANN as an f32 tensor of rank 0: CANN then
/// computes in f32, and rounds once.
fn product(a: &Tensor, product: Product, b: Other, out: &Output) -> Result<()> {
    let (tensors, scalars, result): (_, _, fn(_) -> _) = match product {
        Product::Multiply => (&aclnn::Mul, &aclnn::Muls, |dtype| dtype),
        Product::Divide => (&aclnn::Div, &aclnn::Divs, as_float),
    };
    let run = |a: &Tensor, b: &Tensor, out: Out<&Tensor>| tensors.run(&a.queue, (a, b, out));
    match b {
        Other::Tensor(b) => {
            let dtype = result(result_dtype(a, b)?);
            if !matches!(dtype, F16 | BF16) || a.dtype() == b.dtype() {
                return with_tensor([a, b], COMMON, [dtype; 2], out, run);
            }
            COMMON.check(a.device(), dtype)?;
            let sent = |x: &Tensor| {
                if x.rank() == 0 && x.dtype() != dtype {
                    F32
                } else {
                    dtype
                }
            };
            let (queue, out) = (&a.queue, output_for([a, b], dtype, out)?);
            with_dtype(queue, a, sent(a), |a| {
                with_dtype(queue, b, sent(b), |b| run(a, b, Out(out)))
            })
        }
        Other::Scalar(b) => with_scalar(
            (a, b),
            [result(b.promote(a.dtype())); 2],
            out,
            |a, b, out| {
                let (dtype, number) = (a.dtype(), b.to_f64());
                let needs_tensor = match dtype {
                    _ if product == Product::Divide
                        && Chip::of(a.device()).divides_by_reciprocal =>
                    {
                        true
                    }
                    // Muls and Divs keep an f32 number for bf16, but round it for f16 (`aclnn_mul.cpp`).
                    F16 => b.rounded_to(F16) != number,
                    _ => is_large_integer(b, dtype),
                };
                if needs_tensor {
                    let sent = if matches!(dtype, F16 | BF16) {
                        F32
                    } else {
                        dtype
                    };
                    with_number_as_tensor(a, b, sent, &|b| run(a, b, out))
                } else {
                    scalars.run(&a.queue, (a, b, out))
                }
            },
        ),
    }
}

fn pow(a: &Tensor, exponent: Scalar, out: &Output) -> Result<()> {
    let (queue, dtype) = (&a.queue, exponent.promote(a.dtype()));
    require!(
        dtype.is_float() || exponent.to_integer() >= 0,
        Argument,
        "an integer cannot be raised to a negative power"
    );
    let (exponent, out) = (exponent.of_kind(dtype)?, out.get(queue, dtype, a.shape())?);
    let computed_as = match dtype {
        // CANN rounds the exponent to the tensor's dtype.
        F16 | BF16 if exponent.rounded_to(dtype) != exponent.to_f64() => F32,
        _ if dtype.is_float() => dtype,
        // Only i64 is sure to wrap as in PyTorch. CANN takes the narrow integers through i32, and
        // its cast back is exact only for small values (`aclnn_pow.cpp`, `aclnnCast.md`).
        _ if dtype.size() < 4 || Chip::of(a.device()).saturates_integer_powers => I64,
        _ => dtype,
    };
    with_dtype(queue, a, computed_as, |a| {
        if computed_as == dtype {
            power(a, exponent, out)
        } else {
            through(queue, computed_as, out, &|out| power(a, exponent, out))
        }
    })
}

/// Raises `a` to a power in its own dtype.
fn power(a: &Tensor, exponent: Scalar, out: &Tensor) -> Result<()> {
    let run = |a: &Tensor, exponent: Scalar| {
        aclnn::PowTensorScalar.run(&a.queue, (a, exponent, Out(out)))
    };
    let (exact, rounded) = (exponent.to_f64(), exponent.rounded_to(F32));
    match a.dtype() {
        // For -0 and -inf, CANN's `pow` differs from the root that PyTorch takes (`pow_aicpu.cpp`).
        _ if exact == 0.5 => aclnn::Sqrt.run(&a.queue, (a, Out(out))),
        _ if exact == -0.5 => aclnn::Rsqrt.run(&a.queue, (a, Out(out))),
        // CANN looks for 1 and 2 in the exponent as an f32, even for f64 (`aclnn_pow.cpp`).
        F64 if rounded != exact && (rounded == 1.0 || rounded == 2.0) => {
            run(a, (exact / 4.0).into())?;
            run(out, 4.0.into())
        }
        // The 950 refuses a finite exponent that f32 cannot hold.
        F32 => run(a, rounded.into()),
        _ => run(a, exponent),
    }
}
