//! Choosing the next token, with one wait.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use ascend_ops::rt::OverflowMode;
use ascend_ops::{DType, Tensor, f16};

const NOT_FINITE: &str =
    "the model's logits are not finite; if f16 overflowed, choose another --dtype";

/// Top-k sampling, of which greedy choice is the case k = 1.
#[derive(Debug)]
pub struct Sampler {
    top_k: usize,
    temperature: f32,
    random: fastrand::Rng,
}

impl Sampler {
    /// Draws from the `top_k` likeliest tokens, and any that tie with the last of them.
    pub fn new(top_k: NonZeroUsize, temperature: f32, seed: u64) -> Result<Self> {
        ensure!(
            temperature >= 0.0 && temperature.is_finite(),
            "the temperature must be a number of at least 0, not {temperature}"
        );
        Ok(Self {
            top_k: top_k.get(),
            temperature,
            random: fastrand::Rng::with_seed(seed),
        })
    }

    /// Takes the likeliest token.
    pub fn greedy() -> Self {
        Self {
            top_k: 1,
            temperature: 0.0,
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Whether it always takes the likeliest token.
    pub fn is_greedy(&self) -> bool {
        // A chip may flush a subnormal divisor to zero.
        self.top_k == 1 || self.temperature < f32::MIN_POSITIVE
    }

    /// Waits for a vector of f32 logits, and picks a position in it.
    pub fn choose(&mut self, logits: &Tensor) -> Result<u32> {
        let (best, position) = logits.max_dim(0, true)?;
        // A chip that saturates gives the largest number in the place of infinity.
        let saturates = logits.device().overflow_mode()? == OverflowMode::Saturate;
        let is_valid = |best: f32| {
            best.is_finite() && !(saturates && [f16::MAX.to_f32(), f32::MAX].contains(&best.abs()))
        };
        if self.is_greedy() {
            // Joined, the two cost one wait.
            let both = Tensor::cat(&[&best, &position.cast(DType::F32)?], 0)?.to_vec::<f32>()?;
            ensure!(is_valid(both[0]), NOT_FINITE);
            return Ok(both[1] as u32);
        }
        let rank_from_least = logits.numel().saturating_sub(self.top_k) + 1;
        let (threshold, _) = logits.kthvalue(rank_from_least, 0, true)?;
        let weights = logits.sub(&best)?.div(self.temperature)?.exp()?;
        let weights = weights.masked_fill(&logits.lt(&threshold)?, 0.0)?;
        let mut weights = Tensor::cat(&[&weights, &best], 0)?.to_vec()?;
        ensure!(weights.pop().is_some_and(is_valid), NOT_FINITE);
        self.draw(&weights).context(NOT_FINITE)
    }

    /// A position, with a chance in proportion to its weight. There is none if a weight is NaN.
    fn draw(&mut self, weights: &[f32]) -> Option<u32> {
        let mut sums = weights.iter().scan(0.0, |sum, weight| {
            *sum += f64::from(*weight);
            Some(*sum)
        });
        let point = sums.clone().last()? * self.random.f64();
        sums.position(|sum| sum > point).map(|at| at as u32)
    }
}
