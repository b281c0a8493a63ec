//! The parts of a decoder's layer that CANN fuses, other than attention.

use ascend_rt::DType::F32;

use super::movement::convert;
use super::normalize::{check_rms_weight, rms_statistics, suits_rms_kernel};
use super::output::{Output, generated};
use super::route::fuses;
use crate::chip::{Chip, RmsNormKernel};
use crate::dtypes::CORE_FLOATS;
use crate::error::require;
use crate::launch::{Out, aclnn, check_apart};
use crate::tensor::layout::{Shape, axis_among, check_stretches};
use crate::{Result, Tensor};

methods! {
    /// `silu(first half) * second half`, with the halves taken along `dim`. It has two
    /// [routes](crate::Route).
    #[doc = example!(x = [1f32, 10.] [1, 2]; x.swiglu(-1)? => about "[7.31]")]
    swiglu, swiglu_into(dim: isize) -> out, CORE_FLOATS => swiglu(dim);
    /// The [`rms_norm`](Self::rms_norm) of the sum with `other`, and that sum, which is the next
    /// residual. `other` has this shape and dtype. It has two [routes](crate::Route).
    #[doc = example!(
        x = [0.5f32, 3.5] [1, 2], weight = [1f32, 2.] [2];
        x.add_rms_norm(&x, &weight, 1e-6)?.0 => about "[0.20, 2.80]"
    )]
    add_rms_norm, add_rms_norm_into(other: &Tensor, weight: &Tensor, eps: f64) -> normed sum, CORE_FLOATS => add_rms_norm(other, weight, eps);
    /// The rotary position embedding: `x * cos + rotated(x) * sin`, where each pair `(a, b)` of the last
    /// dimension is rotated to `(-b, a)`. It has two [routes](crate::Route).
    ///
    /// `cos` and `sin` have this dtype, and one shape that broadcasts to this one. Their last
    /// dimension is as long as this tensor's, so it holds each angle twice.
    #[doc = example!(
        x = [1f32, 2.] [2], cos = [0f32; 2] [2], sin = [1f32; 2] [2];
        x.rotary(&cos, &sin, Pairs::Halves)? => f32 [-2., 1.]
    )]
    #[doc(alias = "rope")]
    rotary, rotary_into(cos: &Tensor, sin: &Tensor, pairs: Pairs) -> out, CORE_FLOATS => rotary([cos, sin], pairs);
}

/// Which elements [`Tensor::rotary`] rotates together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pairs {
    /// Element `i` with element `i + len / 2`, as in Llama.
    #[default]
    Halves = 0,
    /// Element `2i` with element `2i + 1`, as in GPT-J.
    Interleaved = 1,
}

fn swiglu(x: &Tensor, dim: isize, out: &Output) -> Result<()> {
    let (axis, mut shape) = (axis_among(dim, x.rank())?, Shape::from_slice(x.shape()));
    require!(
        shape[axis].is_multiple_of(2),
        Shape,
        "the length of dim {dim} is odd"
    );
    shape[axis] /= 2;
    let out = out.get(&x.queue, x.dtype(), &shape)?;
    check_apart(&x.queue, &[x], &[out])?;
    // The chips that have RmsNorm have SwiGlu. The 310P needs halves of whole 64 bytes (`aclnnSwiGlu.md`).
    let suits = match Chip::of(x.device()).rms_norm {
        RmsNormKernel::Absent => false,
        RmsNormKernel::Limited => (shape[shape.len() - 1] * x.dtype().size()).is_multiple_of(64),
        RmsNormKernel::Full => true,
    };
    if fuses(&aclnn::SwiGlu, suits)? {
        return generated(&x.queue, out, &|out| {
            aclnn::SwiGlu.run(&x.queue, (x, dim as i64, Out(out)))
        });
    }
    let half = |start| x.narrow(dim, start, shape[axis]);
    let gate = half(0)?.cast(F32)?.silu()?;
    gate.mul_into(&half(shape[axis])?, &gate)?;
    convert(&x.queue, &gate, out)
}

fn add_rms_norm(
    x: &Tensor,
    other: &Tensor,
    weight: &Tensor,
    eps: f64,
    normed: &Output,
    sum: &Output,
) -> Result<()> {
    require!(
        other.dtype() == x.dtype(),
        DType,
        "the dtypes of the terms differ"
    );
    require!(
        other.has_shape(x.shape()),
        Shape,
        "the shapes of the terms differ"
    );
    check_rms_weight(x, weight)?;
    let queue = &x.queue;
    let (normed, sum) = (
        normed.get(queue, x.dtype(), x.shape())?,
        sum.get(queue, x.dtype(), x.shape())?,
    );
    check_apart(queue, &[x, other, weight], &[normed, sum])?;
    let suits = suits_rms_kernel(x, weight, eps) && weight.dtype() == x.dtype();
    if !fuses(&aclnn::AddRmsNorm, suits)? {
        x.add_into(other, sum)?;
        return sum
            .to_stream(x.stream())?
            .rms_norm_into(weight, eps, normed);
    }
    let rstd = rms_statistics(x, weight)?;
    generated(queue, normed, &|normed| {
        generated(queue, sum, &|sum| {
            let arguments = (x, other, weight, eps, Out(normed), Out(&*rstd), Out(sum));
            aclnn::AddRmsNorm.run(queue, arguments)
        })
    })
}

/// The same elements with ones before their shape, up to rank 4.
fn at_rank_4(x: &Tensor) -> Result<Tensor> {
    (x.rank()..4).try_fold(x.clone(), |x, _| x.unsqueeze(0))
}

/// The limits of `aclnnRotaryPositionEmbedding.md`. Any of the first three axes may be the sequence,
/// and of the other two the batch comes before the heads.
fn suits_rotary_kernel(x: &[usize], angles: &[usize], pairs: Pairs) -> bool {
    let fits = |[sequence, batch, heads]: [usize; 3]| {
        let (given, all) = ([angles[batch], angles[heads]], [x[batch], x[heads]]);
        angles[sequence] == x[sequence]
            && match pairs {
                Pairs::Halves => {
                    all[0].max(all[1]) < 1000 && [[1, 1], [all[0], 1], all].contains(&given)
                }
                Pairs::Interleaved => all[0] * all[1] < 1000 && given == [1, 1],
            }
    };
    x.len() == 4 && x[3] < 896 && [[0, 1, 2], [1, 0, 2], [2, 0, 1]].into_iter().any(fits)
}

fn rotary(x: &Tensor, [cos, sin]: [&Tensor; 2], pairs: Pairs, out: &Output) -> Result<()> {
    let size = x.size(-1)?;
    require!(size.is_multiple_of(2), Shape, "the last dimension is odd");
    require!(
        cos.dtype() == x.dtype() && sin.dtype() == x.dtype(),
        DType,
        "the dtypes differ"
    );
    require!(
        cos.has_shape(sin.shape()) && cos.shape().last() == Some(&size),
        Shape,
        "cos and sin must have one shape, which ends with {size}"
    );
    check_stretches(cos.shape(), x.shape())?;
    let out = out.get(&x.queue, x.dtype(), x.shape())?;
    check_apart(&x.queue, &[x, cos, sin], &[out])?;
    let (x4, cos4) = (at_rank_4(x)?, at_rank_4(cos)?);
    let suits =
        Chip::of(x.device()).fused.rotates && suits_rotary_kernel(x4.shape(), cos4.shape(), pairs);
    if fuses(&aclnn::RotaryPositionEmbedding, suits)? {
        return generated(&x.queue, out, &|out| {
            let arguments = (
                &x4,
                &cos4,
                &at_rank_4(sin)?,
                pairs as i64,
                Out(&at_rank_4(out)?),
            );
            aclnn::RotaryPositionEmbedding.run(&x.queue, arguments)
        });
    }
    let member = |x: &Tensor, which: usize| match pairs {
        Pairs::Halves => x.narrow(-1, which * size / 2, size / 2),
        Pairs::Interleaved => x.slice(-1, which.., 2),
    };
    let (wide, rotated) = (x.cast(F32)?, x.queue.scratch(F32, x.shape())?);
    member(&wide, 1)?.neg_into(&member(&rotated, 0)?)?;
    member(&rotated, 1)?.copy_from(&member(&wide, 0)?)?;
    wide.mul_into(cos, &wide)?;
    rotated.mul_into(sin, &rotated)?;
    wide.add_into(&*rotated, &wide)?;
    convert(&x.queue, &wide, out)
}
