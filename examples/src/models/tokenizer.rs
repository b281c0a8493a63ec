//! A model's tokenizer: `tokenizer.json`, with what `tokenizer_config.json` changes in it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokenizers::{NormalizerWrapper, Tokenizer};

use super::settings::{Settings, read_text};
use super::source::Source;

pub(super) const CONFIG: &str = "tokenizer_config.json";

/// A token in `tokenizer_config.json`.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a token's text")]
pub(super) enum Token {
    Plain(String),
    Described { content: String },
}

impl Token {
    pub(super) fn into_text(self) -> String {
        let (Self::Plain(content) | Self::Described { content }) = self;
        content
    }
}

/// The tokenizer, without the padding and truncation that were last used with it.
pub(super) fn load(source: &Source) -> Result<Tokenizer> {
    let path = source.file("tokenizer.json")?;
    let mut tokenizer: Tokenizer = serde_json::from_str(&read_text(&path)?)
        .with_context(|| format!("{path:?} is not a tokenizer"))?;
    let unlimited = tokenizer.with_padding(None).with_truncation(None);
    unlimited.map_err(anyhow::Error::from_boxed)?;
    if let Some(file) = source.optional_settings(CONFIG)? {
        normalize_as(&file, &mut tokenizer)?;
        check_agreement(&file, &tokenizer)?;
        tokenizer.set_encode_special_tokens(file.flag("split_special_tokens")?);
    }
    Ok(tokenizer)
}

pub(super) fn encode(tokenizer: &Tokenizer, text: &str, adds_marks: bool) -> Result<Vec<u32>> {
    let encoding = tokenizer.encode_fast(text, adds_marks);
    Ok((encoding.map_err(anyhow::Error::from_boxed)?.get_ids()).to_vec())
}

/// Tokens are checked on the host, since the operator that looks them up would clamp them.
pub(super) fn check_tokens(known: usize, tokens: &[u32]) -> Result<()> {
    let largest = tokens.iter().max().copied().unwrap_or(0);
    ensure!(
        (largest as usize) < known,
        "token {largest} is past the model's vocab_size of {known}; is the tokenizer its own?"
    );
    Ok(())
}

/// transformers builds BERT's normalizer from this file, whatever `tokenizer.json` has.
fn normalize_as(file: &Settings, tokenizer: &mut Tokenizer) -> Result<()> {
    let class: Option<String> = file.get("tokenizer_class")?;
    let is_bert = class.as_ref().is_none_or(|name| name.starts_with("Bert"));
    match tokenizer.get_normalizer() {
        Some(NormalizerWrapper::BertNormalizer(stored)) if is_bert => {
            let mut normalizer = *stored;
            normalizer.lowercase = file.get("do_lower_case")?.unwrap_or(true);
            normalizer.strip_accents = file.get("strip_accents")?;
            normalizer.handle_chinese_chars = file.get("tokenize_chinese_chars")?.unwrap_or(true);
            (tokenizer.with_normalizer(Some(normalizer))).map_err(anyhow::Error::from_boxed)?;
        }
        _ if is_bert && encode(tokenizer, "A", false)? != encode(tokenizer, "a", false)? => {
            file.refuse("do_lower_case")?;
        }
        _ => {}
    }
    Ok(())
}

/// Refuses the settings with which transformers would rebuild the tokenizer into another.
fn check_agreement(file: &Settings, tokenizer: &Tokenizer) -> Result<()> {
    let disagreement = |what: String| {
        Err(file.fault(format!(
            "{what}, but tokenizer.json disagrees; save the tokenizer again with transformers"
        )))
    };
    if let Some(wanted) = file.get::<bool>("add_prefix_space")? {
        let first = encode(tokenizer, "a", false)?.first().copied();
        let first = first.and_then(|id| tokenizer.id_to_token(id));
        if first.is_some_and(|token| token.starts_with(['Ġ', '▁']) != wanted) {
            return disagreement(format!("add_prefix_space is {wanted}"));
        }
    }
    let added: Option<BTreeMap<String, Token>> = file.get("added_tokens_decoder")?;
    for text in added.into_iter().flatten().map(|(_, it)| it.into_text()) {
        if tokenizer.token_to_id(&text).is_none() {
            return disagreement(format!("added_tokens_decoder has {text:?}"));
        }
    }
    Ok(())
}
