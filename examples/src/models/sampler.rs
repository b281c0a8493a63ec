//! Choosing the next token, with one wait.

use std::num::NonZeroUsize;

use anyhow::{Context, Result, ensure};
use ascend_ops::rt::OverflowMode;
use ascend_ops::{DType, Tensor, f16};

const NOT_FINITE: &str =
    "the model's logits are not finite; if f16 overflowed, choose another --dtype";

/// Top-k and top-p sampling, of which greedy choice is the case k = 1.
#[derive(Debug, Clone)]
pub struct Sampler {
    top_k: usize,
    top_p: f32,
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
            top_p: 1.0,
            temperature,
            random: fastrand::Rng::with_seed(seed),
        })
    }

    /// Draws only from the fewest of those tokens whose chances add up to `top_p`.
    pub fn with_top_p(self, top_p: f32) -> Result<Self> {
        ensure!(
            (0.0..=1.0).contains(&top_p),
            "top-p must be a number from 0 to 1, not {top_p}"
        );
        Ok(Self { top_p, ..self })
    }

    /// Takes the likeliest token.
    pub fn greedy() -> Self {
        Self {
            top_k: 1,
            top_p: 1.0,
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
        let saturates = logits.device().overflow_mode()? == OverflowMode::Saturate;
        let summary = self.summarize(&logits.unsqueeze(0)?)?;
        self.pick(&summary.to_vec()?, saturates)
    }

    /// Queues the device's part of the choice, for each row of logits. A row of the result has the
    /// likeliest position, or else each token's weight, and then the largest logit.
    pub(super) fn summarize(&self, logits: &Tensor) -> Result<Tensor> {
        let (best, position) = logits.max_dim(1, true)?;
        let choice = if self.is_greedy() {
            position.cast(DType::F32)?
        } else {
            let rank_from_least = logits.size(1)?.saturating_sub(self.top_k) + 1;
            let (threshold, _) = logits.kthvalue(rank_from_least, 1, true)?;
            let weights = logits.sub(&best)?.div(self.temperature)?.exp()?;
            weights.masked_fill(&logits.lt(&threshold)?, 0.0)?
        };
        // Joined, the two cost one wait.
        Ok(Tensor::cat(&[&choice, &best], 1)?)
    }

    /// The host's part, for one row of the summary.
    pub(super) fn pick(&mut self, row: &[f32], saturates: bool) -> Result<u32> {
        let (best, choice) = row.split_last().context("there are no logits")?;
        // A chip that saturates gives the largest number in the place of infinity.
        let is_saturated = saturates && [f16::MAX.to_f32(), f32::MAX].contains(&best.abs());
        ensure!(best.is_finite() && !is_saturated, NOT_FINITE);
        if self.is_greedy() {
            return Ok(choice[0] as u32);
        }
        let mut tokens = Vec::from_iter((0..).zip(choice.iter().copied()).filter(|it| it.1 != 0.0));
        if self.top_p < 1.0 {
            tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
            let total: f64 = tokens.iter().map(|it| f64::from(it.1)).sum();
            let last = running_sums(&tokens).position(|sum| sum >= total * f64::from(self.top_p));
            tokens.truncate(last.map_or(usize::MAX, |last| last + 1));
        }
        self.draw(&tokens).context(NOT_FINITE)
    }

    /// A token, with a chance in proportion to its weight. There is none if a weight is NaN.
    fn draw(&mut self, tokens: &[(u32, f32)]) -> Option<u32> {
        let point = running_sums(tokens).last()? * self.random.f64();
        Some(tokens[running_sums(tokens).position(|sum| sum > point)?].0)
    }
}

fn running_sums(tokens: &[(u32, f32)]) -> impl Iterator<Item = f64> {
    tokens.iter().scan(0.0, |sum, (_, weight)| {
        *sum += f64::from(*weight);
        Some(*sum)
    })
}
