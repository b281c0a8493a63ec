//! Tensors of constants and of random numbers. The dtypes are those of each operator's `aclnn_*.cpp`
//! in ops-math.
//!
//! A random element follows from the seed, the offset and its position, as on a chip. The numbers are
//! not those of any chip, whose generators differ from each other too.

use std::f64::consts::TAU;
use std::ops::Range;

use half::{bf16, f16};

use super::movement::fill_with;
use super::prelude::*;

kernels! {
    aclnnInplaceZero = constant(Dtypes::COMMON.and(&[ACL_UINT16]), 0);
    aclnnInplaceOne = constant(Dtypes::COMMON, 1);
    aclnnInplaceFillTensor = fill;
    aclnnInplaceUniform = uniform;
    aclnnInplaceNormal = normal;
    aclnnInplaceRandom = integers;
    aclnnInplaceBernoulli = bernoulli;
    aclnnDropoutGenMaskV2 = dropout_mask;
    aclnnDropoutDoMask = drop_out;
}

fn constant(dtypes: Dtypes, value: i64) -> impl Fn(&mut Plan, Out) -> Result<Kernel> {
    move |plan, out| {
        plan.check(&out, dtypes)?;
        plan.computes_in(out.dtype);
        kernel(move |memory| fill_with(memory.view(&out), Scalar::integer(value)))
    }
}

fn fill(plan: &mut Plan, out: Out, value: In) -> Result<Kernel> {
    plan.check(&out, Dtypes::COMMON)?;
    plan.check(&value, Dtypes::COMMON)?;
    ensure!(
        value.dims.len() <= 1 && value.count() == 1,
        "value has shape {:?}, and not one element",
        value.dims
    );
    plan.casts(value.dtype, out.dtype);
    plan.never_saturate();
    kernel(move |memory| convert(&memory.view(&value).part(0, &[], &[]), memory.view(&out)))
}

/// Fills `out` with what `draw` makes of a generator that is each element's own.
fn random<L: Lane>(
    plan: &mut Plan,
    out: Out,
    [seed, offset]: [u64; 2],
    draw: impl Fn(&mut fastrand::Rng) -> L + Send + Sync + 'static,
) -> Result<Kernel> {
    // A plan with a random task cannot be repeated (opbase, `op_executor.cpp`).
    plan.refuse_repeat();
    let mixed = |number: u64| fastrand::Rng::with_seed(number).u64(..);
    let key = mixed(mixed(seed) ^ offset);
    kernel(move |memory| {
        generate(memory.view(&out), &|first, tile: &mut [L]| {
            for (value, position) in tile.iter_mut().zip(first as u64..) {
                *value = draw(&mut fastrand::Rng::with_seed(mixed(
                    key.wrapping_add(position),
                )));
            }
        })
    })
}

fn uniform(
    plan: &mut Plan,
    out: Out,
    from: f64,
    to: f64,
    seed: u64,
    offset: u64,
) -> Result<Kernel> {
    plan.check(&out, Dtypes::NUMBERS)?;
    ensure!(from <= to, "from is {from}, which is more than to, {to}");
    // Only as many bits as the dtype keeps, so that a number below 1 is not rounded up to it.
    let steps = 1u64
        << match out.dtype {
            ACL_BF16 => 8,
            ACL_FLOAT16 => 11,
            ACL_DOUBLE => 53,
            _ => 24,
        };
    random(plan, out, [seed, offset], move |source| {
        from + (to - from) * (source.u64(..steps) as f64 / steps as f64)
    })
}

fn normal(
    plan: &mut Plan,
    out: Out,
    mean: f32,
    deviation: f32,
    seed: i64,
    offset: i64,
) -> Result<Kernel> {
    plan.check(&out, Dtypes::COMMON)?;
    // The Box-Muller transform.
    random(plan, out, [seed as u64, offset as u64], move |source| {
        let radius = (-2.0 * (1.0 - source.f64()).ln()).sqrt();
        f64::from(mean) + f64::from(deviation) * radius * (TAU * source.f64()).cos()
    })
}

fn integers(
    plan: &mut Plan,
    out: Out,
    from: i64,
    to: i64,
    seed: i64,
    offset: i64,
) -> Result<Kernel> {
    plan.check(&out, Dtypes::COMMON)?;
    ensure!(from < to, "from is {from}, which is not less than to, {to}");
    let range = narrowed(from..to, out.dtype);
    ensure!(
        !range.is_empty(),
        "no number of dtype {} lies from {from} up to {to}",
        Name(out.dtype)
    );
    random(plan, out, [seed as u64, offset as u64], move |source| {
        source.i64(range.clone())
    })
}

/// Moves a bound inwards if the integers beside it would be rounded out of the range (`updateFrom`
/// and `updateTo` in `aclnn_random.cpp`).
fn narrowed(range: Range<i64>, dtype: aclDataType) -> Range<i64> {
    let digits = match dtype {
        ACL_FLOAT16 => f16::MANTISSA_DIGITS,
        ACL_BF16 => bf16::MANTISSA_DIGITS,
        ACL_FLOAT => f32::MANTISSA_DIGITS,
        ACL_DOUBLE => f64::MANTISSA_DIGITS,
        _ => return range,
    };
    let rounded = |number: i64| Scalar::integer(number).cast::<f64>(dtype) as i64;
    let spacing = |number: i64| {
        1i64 << (number.unsigned_abs() >> digits)
            .checked_ilog2()
            .map_or(0, |n| n + 1)
    };
    let (second, last) = (range.start + 1, range.end - 1);
    let start = match rounded(second) {
        low if low < range.start => low.saturating_add(spacing(second)).max(range.start),
        _ => range.start,
    };
    let end = match rounded(last) {
        high if high >= range.end => high.saturating_sub(spacing(last)).min(range.end),
        _ => range.end,
    };
    start..end
}

fn check_probability(probability: f64) -> Result {
    ensure!(
        (0.0..=1.0).contains(&probability),
        "prob is {probability}, not from 0 to 1"
    );
    Ok(())
}

fn bernoulli(
    plan: &mut Plan,
    out: Out,
    probability: Scalar,
    seed: i64,
    offset: i64,
) -> Result<Kernel> {
    let probability = probability.to_f64();
    plan.check(&out, Dtypes::COMMON)?;
    check_probability(probability)?;
    random(plan, out, [seed as u64, offset as u64], move |source| {
        i64::from(source.f64() < probability)
    })
}

/// A dropout mask has a bit for each element, in whole blocks of 128 bits.
fn mask_bytes(elements: usize) -> usize {
    elements.div_ceil(128) * 16
}

/// A bit is 0 with the given probability (`aclnn_dropout_gen_mask.cpp`).
fn dropout_mask(
    plan: &mut Plan,
    shape: Vec<i64>,
    probability: f64,
    seed: i64,
    offset: i64,
    _dtype: aclDataType,
    out: Out,
) -> Result<Kernel> {
    out.check_dtype(ACL_UINT8)?;
    check_probability(probability)?;
    let times = |count: usize, len: &i64| count.checked_mul(usize::try_from(*len).ok()?);
    ensure!(
        shape.iter().try_fold(1, times).map(mask_bytes) == Some(out.count()),
        "out has {} bytes, which is not the size of a mask for shape {shape:?}",
        out.count()
    );
    random(plan, out, [seed as u64, offset as u64], move |source| {
        (0..8).fold(0, |byte, _| {
            byte << 1 | i64::from(source.f64() >= probability)
        })
    })
}

/// The kernel divides by `1 - probability`, which it gets in the input's dtype
/// (`aclnn_dropout_do_mask.cpp`).
fn drop_out(plan: &mut Plan, input: In, mask: In, probability: f64, out: Out) -> Result<Kernel> {
    if input.count() == 0 || mask.count() == 0 {
        return no_kernel();
    }
    plan.check(&input, Dtypes::CORE_FLOATS)?;
    plan.check_result(&out, Dtypes::FLOATS, input.dtype)?;
    mask.check_dtype(ACL_UINT8)?;
    check_probability(probability)?;
    out.check_shape(&input.dims)?;
    let (given, needed) = (mask.count(), mask_bytes(input.count()));
    ensure!(
        given >= needed,
        "mask has {given} bytes, but needs {needed}"
    );
    let factor = Scalar::float(1.0 - probability)
        .cast::<f32>(input.dtype)
        .recip();
    plan.allow_in_place();
    kernel(move |memory| {
        let (values, bits) = (
            memory.view(&input).load::<f32>(),
            memory.view(&mask).load_bits::<u8>(),
        );
        let is_kept = |at: usize| {
            probability == 0.0 || (probability < 1.0 && bits[at / 8] >> (at % 8) & 1 == 1)
        };
        generate(
            &memory.view(&out).through(input.dtype),
            &|first, tile: &mut [f32]| {
                for (at, value) in (first..).zip(tile) {
                    *value = if is_kept(at) {
                        values[at] * factor
                    } else {
                        0.0
                    };
                }
            },
        )
    })
}
