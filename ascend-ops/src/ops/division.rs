//! Division with a whole quotient, and its remainders.

use ascend_rt::DType::{BF16, F16, F32, I16, I32, I64};

use super::binary::{Plain, output_for, with_number_as_tensor};
use super::movement::convert;
use super::output::{Output, through, with_dtype};
use crate::dtypes::{NUMBERS, WITH_REMAINDER, result_dtype};
use crate::error::require;
use crate::launch::{Out, aclnn, kind};
use crate::scalar::Other;
use crate::{DType, Operand, Result, Tensor};

methods! {
    /// The remainder with the sign of `other`, as Python's `%` gives it. `other` is a number, or a
    /// tensor that broadcasts.
    ///
    /// For integers, the number 0 is an error. A 0 in a tensor cannot be seen without a wait: the
    /// result there differs between chips, and the simulator reports it.
    #[doc = example!(x = [-7, 7] [2]; x.remainder(3)? => i32 [2, 1])]
    remainder, remainder_into(other: impl Operand) -> out, WITH_REMAINDER => divide(&REMAINDER, other.as_other());
    /// The remainder with the sign of this tensor, as Rust's `%` gives it. See
    /// [`remainder`](Self::remainder).
    #[doc = example!(x = [-7, 7] [2]; x.fmod(3)? => i32 [-1, 1])]
    fmod, fmod_into(other: impl Operand) -> out, NUMBERS => divide(&FMOD, other.as_other());
    /// The quotient, rounded down. See [`remainder`](Self::remainder).
    #[doc = example!(x = [-7, 7] [2]; x.floor_divide(3)? => i32 [-3, 2])]
    floor_divide, floor_divide_into(other: impl Operand) -> out, NUMBERS => floor_divide(other.as_other());
}

struct Division {
    by_tensor: &'static Plain<kind::In>,
    by_number: &'static Plain<kind::Scalar>,
    /// The dtype in which a result of the given one is computed.
    computed_as: fn(DType) -> DType,
}

static REMAINDER: Division = Division {
    by_tensor: &aclnn::RemainderTensorTensor,
    by_number: &aclnn::RemainderTensorScalar,
    // CANN refuses 8 and 16 bits, and i32 is exact only up to 2²⁴ (`aclnnRemainderTensorTensor.md`).
    computed_as: |dtype| if dtype.is_float() { dtype } else { I64 },
};
static FMOD: Division = Division {
    by_tensor: &aclnn::FmodTensor,
    by_number: &aclnn::FmodScalar,
    // CANN refuses i16 (`aclnn_fmod_tensor.cpp`).
    computed_as: |dtype| if dtype == I16 { I32 } else { dtype },
};
static FLOOR_DIVIDE: Division = Division {
    by_tensor: &aclnn::FloorDivide,
    by_number: &aclnn::FloorDivides,
    computed_as: |dtype| dtype,
};

/// The output, with PyTorch's dtype and shape.
fn output<'a>(a: &Tensor, b: Other, out: &'a Output) -> Result<&'a Tensor> {
    match b {
        Other::Tensor(b) => {
            let dtype = result_dtype(a, b)?;
            NUMBERS.check(a.device(), dtype)?;
            output_for([a, b], dtype, out)
        }
        Other::Scalar(b) => out.get(&a.queue, b.promote(a.dtype()), a.shape()),
    }
}

fn divide(a: &Tensor, division: &Division, b: Other, out: &Output) -> Result<()> {
    let (queue, out) = (&a.queue, output(a, b, out)?);
    let (dtype, computed_as) = (out.dtype(), (division.computed_as)(out.dtype()));
    // An operand of rank 0 may have a wider dtype than the result, in which it first wraps.
    let widened = |x: &Tensor, work: &dyn Fn(&Tensor) -> Result<()>| {
        with_dtype(queue, x, dtype, |x| with_dtype(queue, x, computed_as, work))
    };
    let run = |out: &Tensor| {
        widened(a, &|a| match b {
            Other::Tensor(b) => widened(b, &|b| division.by_tensor.run(queue, (a, b, Out(out)))),
            Other::Scalar(b) => {
                // Before the 950, the number's own dtype takes part in the promotion
                // (`aclnn_fmod_scalar.cpp`, `aclnn_floor_divide.cpp`).
                let b = b.with_dtype(dtype)?.with_dtype(computed_as)?;
                require!(
                    dtype.is_float() || b.to_integer() != 0 || a.numel() == 0,
                    Argument,
                    "an integer cannot be divided by 0"
                );
                division.by_number.run(queue, (a, b, Out(out)))
            }
        })
    };
    if computed_as == dtype {
        run(out)
    } else {
        through(queue, computed_as, out, &run)
    }
}

fn floor_divide(a: &Tensor, b: Other, out: &Output) -> Result<()> {
    let out = output(a, b, out)?;
    let computed_as = match out.dtype() {
        F16 | BF16 => F32,
        dtype if dtype.is_float() => dtype,
        _ => return divide(a, &FLOOR_DIVIDE, b, &Output::given(out)),
    };
    let run = |b: &Tensor| {
        with_dtype(&a.queue, a, computed_as, |a| {
            convert(&a.queue, &floored_quotient(a, b)?, out)
        })
    };
    match b {
        Other::Tensor(b) => with_dtype(&a.queue, &b.to_stream(a.stream())?, computed_as, run),
        Other::Scalar(b) => with_number_as_tensor(a, b, computed_as, &run),
    }
}

/// CANN rounds the quotient of floats before it takes the floor, so that `1.0 // 0.1` is 10
/// (`floor_div_dag.h`). PyTorch and Python start from the exact remainder, and give 9.
fn floored_quotient(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let rest = a.fmod(b)?;
    let is_rounded_up = rest.sign()?.mul(&b.sign()?)?.lt(0)?;
    let towards_zero = a.sub(&rest)?.div(b)?.round()?;
    let floored = towards_zero.sub(&is_rounded_up.cast(a.dtype())?)?;
    a.div(b)?.where_cond(&b.logical_not()?, &floored)
}
