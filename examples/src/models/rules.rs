//! What `generation_config.json` says about choosing tokens and ending.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::Settings;
use super::source::Source;

#[derive(Debug)]
pub(super) struct Rules {
    pub end_tokens: Vec<u32>,
    pub repetition_penalty: Option<f32>,
    /// Settings for sampling, which the user's options replace.
    pub suggestions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a token id or a list of them")]
enum Ids {
    One(u32),
    Many(Vec<u32>),
}

const SUGGESTED: [&str; 7] = [
    "temperature",
    "top_k",
    "top_p",
    "min_p",
    "typical_p",
    "epsilon_cutoff",
    "eta_cutoff",
];

/// The settings that change even a greedy result in transformers, each with a value that does not.
fn unimplemented() -> [(&'static str, Value); 17] {
    [
        ("num_beams", json!(1)),
        ("min_length", json!(0)),
        ("min_new_tokens", json!(0)),
        ("no_repeat_ngram_size", json!(0)),
        ("encoder_no_repeat_ngram_size", json!(0)),
        ("encoder_repetition_penalty", json!(1)),
        ("guidance_scale", json!(1)),
        ("penalty_alpha", json!(0)),
        ("token_healing", json!(false)),
        ("bad_words_ids", json!([])),
        ("suppress_tokens", json!([])),
        ("begin_suppress_tokens", json!([])),
        ("sequence_bias", json!([])),
        ("stop_strings", json!([])),
        ("forced_eos_token_id", Value::Null),
        ("exponential_decay_length_penalty", Value::Null),
        ("watermarking_config", Value::Null),
    ]
}

impl Rules {
    /// As in transformers, `config` counts only for a model that has no `generation_config.json`.
    pub(super) fn read(source: &Source, config: Settings) -> Result<Self> {
        let file = (source.optional_settings("generation_config.json")?).unwrap_or(config);
        for (key, neutral) in unimplemented() {
            file.refuse_unless(key, &neutral)?;
        }
        let mut suggestions = Vec::new();
        for key in SUGGESTED {
            suggestions.extend(file.get::<f64>(key)?.map(|value| format!("{key} {value}")));
        }
        let penalty = file.positive("repetition_penalty", Some(1.0))?;
        Ok(Self {
            end_tokens: match file.get("eos_token_id")? {
                Some(Ids::One(id)) => vec![id],
                Some(Ids::Many(ids)) => ids,
                None => Vec::new(),
            },
            repetition_penalty: (penalty != 1.0).then_some(penalty),
            suggestions,
        })
    }
}
