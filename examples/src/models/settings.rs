//! A model's JSON files, read so that each error names its file and its key.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The largest tokenizers in use have about 35 MB.
const MAX_FILE: u64 = 256 << 20;
/// The limit on a count or a width. It keeps ids exact in f32, and products far from overflow.
const MAX_SIZE: usize = 1 << 24;

/// A JSON file, or an object in one. As in transformers, null stands for a key that is not set.
#[derive(Debug)]
pub(super) struct Settings {
    path: PathBuf,
    value: Value,
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let about = path.metadata()?;
        ensure!(about.is_file(), "it is not a regular file");
        ensure!(about.len() <= MAX_FILE, "it has over {MAX_FILE} bytes");
        let text = std::fs::read_to_string(path)?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    };
    read().with_context(|| format!("cannot read {path:?}"))
}

impl Settings {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let value = serde_json::from_str(&read_text(path)?)
            .with_context(|| format!("{path:?} is not valid JSON"))?;
        let path = path.to_owned();
        Ok(Self { path, value })
    }

    /// An error about this file.
    pub(super) fn fault(&self, what: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("{:?}: {what}", self.path)
    }

    /// The error for a value that would need code that we do not have.
    pub(super) fn unsupported(&self, key: &str, value: impl Debug, known: &str) -> anyhow::Error {
        self.fault(format!("{key} {value:?} is not implemented; {known}"))
    }

    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.value).map_err(|error| self.fault(error))
    }

    /// Whether the key is there at all, even as null.
    pub(super) fn mentions(&self, key: &str) -> bool {
        self.value.get(key).is_some()
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let object = self.value.as_object();
        let object = object.ok_or_else(|| self.fault("expected a JSON object"))?;
        let value = object.get(key).filter(|value| !value.is_null());
        let parsed = value.map(T::deserialize).transpose();
        parsed.map_err(|error| self.fault(format!("{key}: {error}")))
    }

    pub(super) fn require<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| self.missing(key))
    }

    pub(super) fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.get(key)?.unwrap_or(false))
    }

    /// An empty object counts as not set.
    pub(super) fn object(&self, key: &str) -> Result<Option<Self>> {
        let object = self.get::<Map<_, _>>(key)?.filter(|it| !it.is_empty());
        Ok(object.map(|object| Self {
            path: self.path.clone(),
            value: Value::Object(object),
        }))
    }

    /// A count or a width, which must be given unless it has a default.
    pub(super) fn size(&self, key: &str, default: Option<usize>) -> Result<usize> {
        match self.get(key)?.or(default) {
            Some(size @ 1..=MAX_SIZE) => Ok(size),
            Some(size) => Err(self.fault(format!("{key} is {size}, not from 1 to {MAX_SIZE}"))),
            None => Err(self.missing(key)),
        }
    }

    /// A number above zero, which must be given unless it has a default.
    pub(super) fn positive(&self, key: &str, default: Option<f32>) -> Result<f32> {
        match self.get(key)?.or(default) {
            Some(number) if number > 0.0 && number.is_finite() => Ok(number),
            Some(number) => Err(self.fault(format!("{key} is {number}, not a positive number"))),
            None => Err(self.missing(key)),
        }
    }

    /// What `table` gives for the name under `key`, or for `default`.
    pub(super) fn choice<T: Copy>(
        &self,
        key: &str,
        default: Option<&str>,
        table: &[(&str, T)],
    ) -> Result<T> {
        let given = self.get::<String>(key)?;
        let name = (given.as_deref().or(default)).ok_or_else(|| self.missing(key))?;
        let found = table.iter().find(|(known, _)| *known == name);
        found.map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<_> = table.iter().map(|(name, _)| *name).collect();
            self.unsupported(key, name, &format!("known here: {}", names.join(", ")))
        })
    }

    /// Refuses a key that is set to anything but null or false.
    pub(super) fn refuse(&self, key: &str) -> Result<()> {
        self.refuse_unless(key, &Value::Bool(false))
    }

    /// Refuses a key that is set to anything but null or `neutral`.
    pub(super) fn refuse_unless(&self, key: &str, neutral: &Value) -> Result<()> {
        let is_same_number =
            |value: &Value| value.is_number() && value.as_f64() == neutral.as_f64();
        match self.get::<Value>(key)? {
            None => Ok(()),
            Some(value) if value == *neutral || is_same_number(&value) => Ok(()),
            Some(_) => Err(self.fault(format!("{key} is set, and is not implemented"))),
        }
    }

    fn missing(&self, key: &str) -> anyhow::Error {
        self.fault(format!("{key} is missing"))
    }
}
