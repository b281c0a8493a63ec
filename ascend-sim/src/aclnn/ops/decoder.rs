//! The fused parts of a decoder's layer, other than attention. CANN generates all three from their
//! kernels.

use super::normalize::rms_norm;
use super::prelude::*;

kernels! {
    aclnnSwiGlu = swiglu;
    aclnnAddRmsNorm = add_rms_norm;
    aclnnRotaryPositionEmbedding = rotary;
}

const TILING: i32 = ACLNN_ERR_INNER_TILING_ERROR;

/// The checks of a generated operator whose operands all have one float dtype.
fn check_alike(plan: &mut Plan, first: &Tensor, others: &[&Tensor]) -> Result {
    plan.ignore_output_strides();
    plan.check(first, Dtypes::CORE_FLOATS)?;
    (others.iter()).try_for_each(|other| other.check_dtype(first.dtype))?;
    plan.check_has_kernel()
}

/// ops-nn's `swi_glu_def.cpp` and its page.
fn swiglu(plan: &mut Plan, input: In, dim: i64, out: Out) -> Result<Kernel> {
    check_alike(plan, &input, &[&out])?;
    input.check_rank(1..=8)?;
    let (axis, mut shape) = (input.axis(dim)?, input.dims.clone());
    ensure!(
        shape[axis].is_multiple_of(2),
        code = TILING,
        "dim {dim} of shape {shape:?} is not even"
    );
    shape[axis] /= 2;
    out.check_shape(&shape)?;
    let row_bits = shape[axis..].iter().product::<usize>() * bits(input.dtype);
    ensure!(
        !plan.chip.needs_aligned_rows || (out.count() > 0 && row_bits.is_multiple_of(8 * 64)),
        code = TILING,
        "on this chip each half must be a multiple of 64 bytes, and not empty"
    );
    kernel(move |memory| {
        let half = |start| Source::View(memory.view(&input).narrowed(axis, start, shape[axis]));
        let halves = [half(0), half(shape[axis])];
        floats!(|gate, value| gate / (1.0 + (-gate).fast_exp()) * value).run(
            ACL_FLOAT,
            &halves,
            memory.view(&out),
        )
    })
}

/// ops-nn's `add_rms_norm_def.cpp` and its page. The norm is that of the rounded sum.
#[allow(clippy::too_many_arguments)]
fn add_rms_norm(
    plan: &mut Plan,
    first: In,
    second: In,
    gamma: In,
    eps: f64,
    out: Out,
    rstd: Out,
    sum: Out,
) -> Result<Kernel> {
    check_alike(plan, &first, &[&second, &gamma, &sum])?;
    second.check_shape(&first.dims)?;
    sum.check_shape(&first.dims)?;
    if first.count() == 0 {
        return no_kernel();
    }
    let norm = rms_norm(plan, sum.as_input(), gamma, eps, out, rstd)?;
    kernel(move |memory| {
        let terms = [&first, &second].map(|term| Source::View(memory.view(term).clone()));
        floats!(|a, b| a + b).run(ACL_FLOAT, &terms, memory.view(&sum))?;
        norm.0(memory)
    })
}

/// ops-transformer's `rotary_position_embedding_def.cpp` and its page.
fn rotary(plan: &mut Plan, input: In, cos: In, sin: In, mode: i64, out: Out) -> Result<Kernel> {
    check_alike(plan, &input, &[&cos, &sin, &out])?;
    out.check_shape(&input.dims)?;
    if input.count() == 0 {
        return no_kernel();
    }
    input.check_rank(4..=4)?;
    sin.check_shape(&cos.dims)?;
    ensure!(
        matches!(mode, 0 | 1),
        "of the modes, only 0 and 1 are simulated"
    );
    let (size, is_interleaved) = (input.dims[3], mode == 1);
    ensure!(
        size.is_multiple_of(2) && size < 896,
        code = TILING,
        "the head size {size} is not even and below 896"
    );
    // The axes of the batch and the heads in BNSD, BSND and SBND.
    let fits = [[0, 1], [0, 2], [1, 2]].iter().any(|&[batch, heads]| {
        let with = |ones: &[usize]| cos.dims == input.reduced(ones, true);
        let (sequences, count) = (input.dims[batch], input.dims[heads]);
        match is_interleaved {
            true => sequences * count < 1000 && with(&[batch, heads]),
            false => {
                sequences.max(count) < 1000
                    && (with(&[batch, heads]) || with(&[heads]) || with(&[]))
            }
        }
    });
    ensure!(
        fits,
        code = TILING,
        "mode {mode} does not take shape {:?} with a cos of shape {:?}",
        input.dims,
        cos.dims
    );
    kernel(move |memory| {
        let lines = |tensor: &Tensor| memory.view(tensor).stretched(&input.dims).lines(&[3]);
        let inputs = [lines(&input), lines(&cos), lines(&sin)];
        rows::<f32>(&inputs, &[lines(&out)], &|_, given, out| {
            let (x, cos, sin) = (given[0], given[1], given[2]);
            for pair in 0..size / 2 {
                let (a, b) = match is_interleaved {
                    true => (2 * pair, 2 * pair + 1),
                    false => (pair, pair + size / 2),
                };
                out[0][a] = x[a] * cos[a] - x[b] * sin[a];
                out[0][b] = x[b] * cos[b] + x[a] * sin[b];
            }
        })
    })
}
