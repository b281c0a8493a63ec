//! Rotary position embeddings. Angles are worked out in f32, as the models were trained with.

use std::f32::consts::TAU;

use anyhow::Result;

use crate::models::settings::Settings;

#[derive(Debug)]
pub(super) struct Rope {
    theta: f32,
    scaling: Scaling,
}

#[derive(Debug)]
enum Scaling {
    /// Slows every frequency by this factor.
    Linear(f32),
    /// Slows the frequencies that make under `low` turns in the original context, keeps those that
    /// make over `high`, and blends between.
    Llama3 {
        factor: f32,
        low: f32,
        high: f32,
        context: f32,
    },
}

impl Rope {
    pub(super) fn read(file: &Settings) -> Result<Self> {
        file.refuse("rope_interleaved")?;
        require_whole_heads(file)?;
        let theta = file.positive("rope_theta", Some(10_000.0))?;
        // transformers 5 writes the second, and still lets the first override it.
        let Some(rope) = (file.object("rope_scaling")?).or(file.object("rope_parameters")?) else {
            let scaling = Scaling::Linear(1.0);
            return Ok(Self { theta, scaling });
        };
        require_whole_heads(&rope)?;
        let kind: Option<String> = rope.get("rope_type")?.or(rope.get("type")?);
        let number = |key| rope.positive(key, None);
        let scaling = match kind.as_deref() {
            None if rope.mentions("factor") => return Err(rope.fault("rope_type is missing")),
            None | Some("default") => Scaling::Linear(1.0),
            Some("linear") => Scaling::Linear(number("factor")?),
            Some("llama3") => Scaling::Llama3 {
                factor: number("factor")?,
                low: number("low_freq_factor")?,
                high: number("high_freq_factor")?,
                context: original_context(file, &rope)?,
            },
            Some(other) => {
                let known = "known here: default, linear, llama3";
                return Err(rope.unsupported("rope_type", other, known));
            }
        };
        let theta = rope.positive("rope_theta", Some(theta))?;
        Ok(Self { theta, scaling })
    }

    fn frequency(&self, pair: usize, head_width: usize) -> f32 {
        let plain = self
            .theta
            .powf((2 * pair) as f32 / head_width as f32)
            .recip();
        match self.scaling {
            Scaling::Linear(factor) => plain / factor,
            Scaling::Llama3 {
                factor,
                low,
                high,
                context,
            } => match context * plain / TAU {
                turns if turns <= low => plain / factor,
                turns if turns >= high => plain,
                turns => {
                    let kept = (turns - low) / (high - low);
                    (1.0 - kept) * plain / factor + kept * plain
                }
            },
        }
    }

    /// `[positions, 2, head_width]`: each position's cosines and sines, with each angle twice.
    pub(super) fn table(&self, positions: usize, head_width: usize) -> Vec<f32> {
        let half = (0..head_width / 2).map(|pair| self.frequency(pair, head_width));
        let frequencies = Vec::from_iter(half).repeat(2);
        let row = |position: usize| {
            let angles = frequencies.iter().map(move |it| position as f32 * it);
            angles.clone().map(f32::cos).chain(angles.map(f32::sin))
        };
        (0..positions).flat_map(row).collect()
    }
}

/// In transformers the outer setting wins here, unlike for `rope_theta`.
fn original_context(file: &Settings, rope: &Settings) -> Result<f32> {
    let key = "original_max_position_embeddings";
    let context = file.positive("max_position_embeddings", None)?;
    file.positive(key, Some(rope.positive(key, Some(context))?))
}

fn require_whole_heads(settings: &Settings) -> Result<()> {
    let key = "partial_rotary_factor";
    match settings.positive(key, Some(1.0))? {
        1.0 => Ok(()),
        part => Err(settings.unsupported(key, part, "it must be 1")),
    }
}
