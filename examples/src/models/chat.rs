//! A model's own chat template.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use minijinja::{Environment, Error, ErrorKind, Value, context};
use serde::Deserialize;

use super::settings::read_text;
use super::source::Source;
use super::tokenizer::{CONFIG, Token};

/// The most steps that a template may take. Real ones take a few hundred for one message.
const FUEL: u64 = 1_000_000;

/// Turns a user's message into the text that a chat model expects.
#[derive(Debug)]
pub struct Chat {
    template: String,
    /// Such as `bos_token`.
    tokens: BTreeMap<&'static str, String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a template, or a list of named ones")]
enum Templates {
    One(String),
    Named(Vec<Named>),
}

#[derive(Deserialize)]
struct Named {
    name: String,
    template: String,
}

impl Chat {
    /// The model's template, if it has one.
    pub fn read(source: &Source) -> Result<Option<Self>> {
        let (mut template, mut tokens) = (None, BTreeMap::new());
        if let Some(file) = source.optional_settings(CONFIG)? {
            template = match file.get("chat_template")? {
                Some(Templates::One(template)) => Some(template),
                Some(Templates::Named(all)) => {
                    (all.into_iter()).find_map(|it| (it.name == "default").then_some(it.template))
                }
                None => None,
            };
            for key in ["bos_token", "eos_token", "pad_token", "unk_token"] {
                tokens.extend(file.get::<Token>(key)?.map(|it| (key, it.into_text())));
            }
        }
        if let Some(path) = source.find("chat_template.jinja")? {
            template = Some(read_text(&path)?.replace("\r\n", "\n"));
        }
        Ok(template.map(|template| Self { template, tokens }))
    }

    /// The conversation of this one message, up to where the model's answer begins.
    pub fn prompt(&self, message: &str) -> Result<String> {
        // As transformers sets up Jinja.
        let mut jinja = Environment::new();
        jinja.set_trim_blocks(true);
        jinja.set_lstrip_blocks(true);
        jinja.set_fuel(Some(FUEL));
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", |text: String| {
            Err::<(), _>(Error::new(ErrorKind::InvalidOperation, text))
        });
        jinja.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(format, &jiff::Zoned::now())
                .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
        });
        let variables = context! {
            messages => [context! { role => "user", content => message }],
            add_generation_prompt => true,
            tools => (),
            documents => (),
            ..Value::from_serialize(&self.tokens)
        };
        (jinja.render_str(&self.template, variables)).context("the model's chat template failed")
    }
}
