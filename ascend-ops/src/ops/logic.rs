//! Logical and bitwise operators, and tests of each element.

use ascend_rt::DType::Bool;

use super::binary::{Plain, with_tensor};
use super::output::Output;
use crate::dtypes::{COMMON, INTEGERS, result_dtype};
use crate::launch::{Out, aclnn, kind};
use crate::{Result, Tensor};

methods! {
    /// Whether each element is zero, as bools.
    #[doc = example!(x = [0, 7] [2]; x.logical_not()? => bools [true, false])]
    logical_not, logical_not_into() -> out, COMMON => logical_not();
    /// Whether both are nonzero, as bools. The two broadcast.
    #[doc = example!(x = [0, 0, 7] [3], y = [0, 1, 1] [3]; x.logical_and(&y)? => bools [false, false, true])]
    logical_and, logical_and_into(other: &Tensor) -> out, COMMON => logical(&aclnn::LogicalAnd, other);
    /// Whether either is nonzero. See [`logical_and`](Self::logical_and).
    #[doc = example!(x = [0, 0, 7] [3], y = [0, 1, 1] [3]; x.logical_or(&y)? => bools [false, true, true])]
    logical_or, logical_or_into(other: &Tensor) -> out, COMMON => logical(&aclnn::LogicalOr, other);
    /// Whether just one is nonzero. See [`logical_and`](Self::logical_and).
    #[doc = example!(x = [0, 0, 7] [3], y = [0, 1, 1] [3]; x.logical_xor(&y)? => bools [false, true, false])]
    logical_xor, logical_xor_into(other: &Tensor) -> out, COMMON => logical(&aclnn::LogicalXor, other);
    /// Each bit inverted. A bool has one bit.
    #[doc = example!(x = [-2, 0, 3] [3]; x.bitwise_not()? => i32 [1, -1, -4])]
    bitwise_not, bitwise_not_into() -> out, INTEGERS => bitwise_not();
    /// The bits that both have. The two broadcast, and dtypes are promoted as in PyTorch.
    #[doc = example!(x = [0b1100] [1], y = [0b1010] [1]; x.bitwise_and(&y)? => i32 [0b1000])]
    bitwise_and, bitwise_and_into(other: &Tensor) -> out, INTEGERS => bitwise(&aclnn::BitwiseAndTensor, other);
    /// The bits that either has. See [`bitwise_and`](Self::bitwise_and).
    #[doc = example!(x = [0b1100] [1], y = [0b1010] [1]; x.bitwise_or(&y)? => i32 [0b1110])]
    bitwise_or, bitwise_or_into(other: &Tensor) -> out, INTEGERS => bitwise(&aclnn::BitwiseOrTensor, other);
    /// The bits that just one has. See [`bitwise_and`](Self::bitwise_and).
    #[doc = example!(x = [0b1100] [1], y = [0b1010] [1]; x.bitwise_xor(&y)? => i32 [0b0110])]
    bitwise_xor, bitwise_xor_into(other: &Tensor) -> out, INTEGERS => bitwise(&aclnn::BitwiseXorTensor, other);
    /// Whether each element is neither infinite nor NaN, as bools.
    #[doc = example!(x = [1., f32::INFINITY] [2]; x.isfinite()? => bools [true, false])]
    isfinite, isfinite_into() -> out, COMMON => isfinite();
}

fn logical_not(x: &Tensor, out: &Output) -> Result<()> {
    aclnn::LogicalNot.run(&x.queue, (x, Out(out.get(&x.queue, Bool, x.shape())?)))
}

fn logical(a: &Tensor, operator: &Plain<kind::In>, b: &Tensor, out: &Output) -> Result<()> {
    with_tensor([a, b], COMMON, [Bool; 2], out, |a, b, out| {
        operator.run(&a.queue, (a, b, out))
    })
}

fn bitwise_not(x: &Tensor, out: &Output) -> Result<()> {
    aclnn::BitwiseNot.run(&x.queue, (x, Out(out.get(&x.queue, x.dtype(), x.shape())?)))
}

fn bitwise(a: &Tensor, operator: &Plain<kind::In>, b: &Tensor, out: &Output) -> Result<()> {
    INTEGERS.check(b.device(), b.dtype())?;
    with_tensor(
        [a, b],
        INTEGERS,
        [result_dtype(a, b)?; 2],
        out,
        |a, b, out| operator.run(&a.queue, (a, b, out)),
    )
}

fn isfinite(x: &Tensor, out: &Output) -> Result<()> {
    aclnn::IsFinite.run(&x.queue, (x, Out(out.get(&x.queue, Bool, x.shape())?)))
}
