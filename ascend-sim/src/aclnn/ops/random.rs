//! Tensors of constants and of random numbers. The dtypes are those of each operator's `aclnn_*.cpp`
//! in ops-math.
//!
//! A random element follows from the seed, the offset and its position, as on a chip. The numbers are
//! not those of any chip, whose generators differ from each other too.

use std::f64::consts::TAU;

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
    random(plan, out, [seed as u64, offset as u64], move |source| {
        source.i64(from..to)
    })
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
    ensure!(
        (0.0..=1.0).contains(&probability),
        "prob is {probability}, not from 0 to 1"
    );
    random(plan, out, [seed as u64, offset as u64], move |source| {
        i64::from(source.f64() < probability)
    })
}
