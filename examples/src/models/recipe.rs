//! How a sentence-transformers model turns its encoder's output into one vector.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::TruncationDirection;

use super::settings::Settings;
use super::source::Source;
use super::tokenizer;

#[derive(Debug, Clone, Copy)]
pub(super) enum Pooling {
    First,
    Mean,
    Max,
}

/// Each mode's name, the flag that older files have instead, and the mode.
const POOLINGS: [(&str, &str, Pooling); 3] = [
    ("cls", "pooling_mode_cls_token", Pooling::First),
    ("mean", "pooling_mode_mean_tokens", Pooling::Mean),
    ("max", "pooling_mode_max_tokens", Pooling::Max),
];

#[derive(Debug)]
pub(super) struct Recipe {
    /// Nothing, for a plain encoder with no `modules.json`.
    pub pooling: Option<Pooling>,
    pub normalize: bool,
    pub lower_case: bool,
    pub max_tokens: usize,
    /// The end at which a longer text loses tokens.
    pub cut: TruncationDirection,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

impl Recipe {
    pub(super) fn read(source: &Source) -> Result<Self> {
        let mut recipe = Self {
            pooling: None,
            normalize: false,
            lower_case: false,
            max_tokens: usize::MAX,
            cut: TruncationDirection::Right,
        };
        if let Some(file) = source.optional_settings(tokenizer::CONFIG)? {
            // A tokenizer with no limit says 1e30. Older files call the limit `max_len`.
            let limit = file.get("model_max_length")?.or(file.get("max_len")?);
            recipe.max_tokens = limit.unwrap_or(f64::MAX) as usize;
            let sides = [("right", recipe.cut), ("left", TruncationDirection::Left)];
            recipe.cut = file.choice("truncation_side", Some("right"), &sides)?;
        }
        let Some(file) = source.optional_settings("modules.json")? else {
            return Ok(recipe);
        };

        let modules: Vec<Module> = file.parse()?;
        let classes: Vec<_> = (modules.iter())
            .filter_map(|module| module.class.rsplit('.').next())
            .collect();
        recipe.normalize = match classes[..] {
            ["Transformer", "Pooling"] => false,
            ["Transformer", "Pooling", "Normalize"] => true,
            _ => {
                let known = "it must be Transformer, Pooling and perhaps Normalize";
                return Err(file.unsupported("the pipeline", classes, known));
            }
        };
        if !modules[0].path.is_empty() {
            let known = "it must be in the model's top folder";
            return Err(file.unsupported("a Transformer in", &modules[0].path, known));
        }
        let pooling = source.settings(&format!("{}/config.json", modules[1].path))?;
        recipe.pooling = Some(read_pooling(&pooling)?);

        if let Some(file) = source.optional_settings("sentence_bert_config.json")? {
            recipe.max_tokens = file.get("max_seq_length")?.unwrap_or(recipe.max_tokens);
            recipe.lower_case = file.flag("do_lower_case")?;
            // These would pass other settings on to transformers.
            for part in ["model", "tokenizer", "processor", "config"] {
                file.refuse_unless(&format!("{part}_args"), &json!({}))?;
                file.refuse_unless(&format!("{part}_kwargs"), &json!({}))?;
            }
        }
        if let Some(file) = source.optional_settings("config_sentence_transformers.json")? {
            file.refuse("default_prompt_name")?;
            file.refuse("truncate_dim")?;
        }
        Ok(recipe)
    }
}

fn read_pooling(file: &Settings) -> Result<Pooling> {
    if file.get::<Value>("pooling_mode")?.is_some() {
        let by_name = POOLINGS.map(|(name, _, pooling)| (name, pooling));
        return file.choice("pooling_mode", None, &by_name);
    }
    let mut modes = Vec::new();
    for (key, _) in file.parse::<Map<String, Value>>()? {
        if key.starts_with("pooling_mode_") && file.flag(&key)? {
            modes.push(key);
        }
    }
    let found = POOLINGS.iter().find(|(_, flag, _)| modes == [*flag]);
    found
        .map(|(.., pooling)| *pooling)
        .ok_or_else(|| file.unsupported("pooling by", modes, "it must be one of cls, mean and max"))
}
