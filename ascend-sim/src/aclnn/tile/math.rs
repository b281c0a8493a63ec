//! Elementary functions without branches or calls, so that loops over them use vectors.
//!
//! In f32 each is within 4e-7 of the true value, relatively. In f64 they are the usual ones.

use std::f64::consts::{FRAC_1_PI, FRAC_2_SQRT_PI, FRAC_PI_2, LN_2};

use super::{Lane, vectorised};

pub(crate) trait Real: Lane {
    fn fast_exp(self) -> Self;
    fn fast_ln(self) -> Self;
    fn fast_tanh(self) -> Self;
    fn fast_erf(self) -> Self;

    #[inline(always)]
    fn sigmoid(self) -> Self {
        Self::ONE.over(Self::ONE.plus(Self::ZERO.minus(self).fast_exp()))
    }
}

impl Real for f64 {
    fn fast_exp(self) -> Self {
        self.exp()
    }

    fn fast_ln(self) -> Self {
        self.ln()
    }

    fn fast_tanh(self) -> Self {
        self.tanh()
    }

    fn fast_erf(self) -> Self {
        libm::erf(self)
    }
}

/// The coefficients start with that of the highest power.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

const LN_2_HIGH: f32 = LN_2 as f32;
const LN_2_LOW: f32 = (LN_2 - LN_2_HIGH as f64) as f32;

/// Gives `n` and `m` such that e^x is 2^n (1 + m), by Taylor's series about a multiple of ln 2.
#[inline(always)]
fn split_exp(x: f32) -> (i32, f32) {
    // Adding this rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let n = shifted - ROUNDER;
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let series = [1. / 5040., 1. / 720., 1. / 120., 1. / 24., 1. / 6., 0.5];
    let whole = shifted.to_bits().wrapping_sub(ROUNDER.to_bits());
    (whole.cast_signed(), polynomial(r, series).mul_add(r * r, r))
}

#[inline(always)]
fn power_of_two(n: i32) -> f32 {
    f32::from_bits(n.wrapping_add(127).cast_unsigned() << 23)
}

impl Real for f32 {
    #[inline(always)]
    fn fast_exp(self) -> Self {
        let (n, m) = split_exp(self.clamp(-105.0, 89.0));
        // In two steps, since 2^n itself may be out of range.
        (1.0 + m) * power_of_two(n >> 1) * power_of_two(n - (n >> 1))
    }

    #[inline(always)]
    fn fast_ln(self) -> Self {
        let is_tiny = self < Self::MIN_POSITIVE;
        let bits = (self * if is_tiny { power_of_two(23) } else { 1.0 }).to_bits();
        // x is 2^n m, where m is between the roots of 1/2 and 2.
        let n = bits
            .wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits())
            .cast_signed()
            >> 23;
        let m = Self::from_bits(bits.wrapping_sub(n.cast_unsigned() << 23));
        let n = (n - if is_tiny { 23 } else { 0 }) as Self;
        let s = (m - 1.0) / (m + 1.0);
        let series = s * polynomial(s * s, [2. / 9., 2. / 7., 2. / 5., 2. / 3., 2.]);
        let value = n.mul_add(LN_2_HIGH, n.mul_add(LN_2_LOW, series));
        let special = if self < 0.0 { Self::NAN } else { self };
        let special = if self == 0.0 {
            Self::NEG_INFINITY
        } else {
            special
        };
        if (self > 0.0) & (self < Self::INFINITY) {
            value
        } else {
            special
        }
    }

    #[inline(always)]
    fn fast_tanh(self) -> Self {
        let (n, m) = split_exp(2.0 * self.abs().clamp(0.0, 10.0));
        let less_one = power_of_two(n).mul_add(m, power_of_two(n) - 1.0);
        (less_one / (less_one + 2.0)).copysign(self)
    }

    #[inline(always)]
    #[allow(clippy::excessive_precision)]
    fn fast_erf(self) -> Self {
        let x = self.abs().clamp(0.0, 4.5);
        let taylor = [
            1. / 685440.,
            -1. / 75600.,
            1. / 9360.,
            -1. / 1320.,
            1. / 216.,
            -1. / 42.,
            1. / 10.,
            -1. / 3.,
            1.,
        ];
        let near = FRAC_2_SQRT_PI as Self * x * polynomial(x * x, taylor);
        // Abramowitz and Stegun, 7.1.26.
        let t = x.mul_add(0.3275911, 1.0).recip();
        let fit = [
            1.061405429,
            -1.453152027,
            1.421413741,
            -0.284496736,
            0.254829592,
        ];
        let (n, m) = split_exp(-x * x);
        let far = (t * polynomial(t, fit)).mul_add(-(1.0 + m) * power_of_two(n), 1.0);
        (if x < 0.85 { near } else { far }).copysign(self)
    }
}

/// The sines of `values`, or their cosines.
pub(crate) fn sines(values: &[f32], out: &mut [f32], cosine: bool) {
    /// Past this, two parts of pi do not reduce an angle exactly enough.
    const LARGE: f32 = 1e8;
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    const FRAC_PI_2_LOW: f64 = 6.123233995736766e-17;
    let quarter = f64::from(u8::from(cosine));
    let any_large = vectorised(
        #[inline(always)]
        || {
            let mut any_large = false;
            for (out, value) in out.iter_mut().zip(values) {
                let x = f64::from(*value);
                let shifted = x.mul_add(FRAC_1_PI, 0.5 * quarter) + ROUNDER;
                let quarters = (shifted - ROUNDER).mul_add(2.0, -quarter);
                let r = quarters.mul_add(-FRAC_PI_2_LOW, quarters.mul_add(-FRAC_PI_2, x)) as f32;
                let taylor = [
                    1. / 6227020800.,
                    -1. / 39916800.,
                    1. / 362880.,
                    -1. / 5040.,
                    1. / 120.,
                    -1. / 6.,
                    1.,
                ];
                let sine = r * polynomial(r * r, taylor);
                *out = f32::from_bits(sine.to_bits() ^ (shifted.to_bits() as u32) << 31);
                any_large |= value.abs() > LARGE;
            }
            any_large
        },
    );
    if any_large {
        for (out, value) in out
            .iter_mut()
            .zip(values)
            .filter(|(_, value)| value.abs() > LARGE)
        {
            *out = if cosine { value.cos() } else { value.sin() };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn f32_functions_agree_with_f64() {
        fn sine(x: f32, cosine: bool) -> f32 {
            let mut out = [0.0];
            sines(&[x], &mut out, cosine);
            out[0]
        }
        type Pair = (&'static str, fn(f32) -> f32, fn(f64) -> f64);
        let pairs: [Pair; 6] = [
            ("exp", f32::fast_exp, f64::exp),
            ("ln", f32::fast_ln, f64::ln),
            ("tanh", f32::fast_tanh, f64::tanh),
            ("erf", f32::fast_erf, libm::erf),
            ("sin", |x| sine(x, false), f64::sin),
            ("cos", |x| sine(x, true), f64::cos),
        ];
        let every_size = (0..=u32::MAX).step_by(65_521).map(f32::from_bits);
        let usual = (-20_000..20_000).map(|step| step as f32 / 4001.0);
        let special = [
            0.0,
            -0.0,
            1.0,
            88.72,
            88.73,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
        ];
        for x in every_size.chain(usual).chain(special) {
            for (name, fast, exact) in pairs {
                let (got, expected) = (fast(x), exact(x.into()));
                let is_near = (f64::from(got) - expected).abs() <= 4e-7 * expected.abs() + 3e-45;
                assert!(
                    got == expected as f32
                        || (is_near && expected.is_finite())
                        || (got.is_nan() && expected.is_nan()),
                    "{name}({x:e}) is {got:e}, not {expected:e}"
                );
            }
        }
    }
}
