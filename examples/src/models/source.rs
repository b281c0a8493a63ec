//! Where a model's files are: in a folder, or on the Hugging Face hub.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hf_hub::HFError;

use super::hub::{Hub, is_offline};
use super::settings::Settings;

/// Optional files that change every result. Offline, the cache must have them, or know that the model
/// has none.
const DECISIVE: [&str; 2] = ["modules.json", "sentence_bert_config.json"];

/// The files of one model. Those on the hub are downloaded when first asked for.
#[derive(Debug)]
pub struct Source {
    name: PathBuf,
    hub: Option<Hub>,
}

impl Source {
    /// The folder of this name if there is one, or else the hub's model.
    pub fn open(model: &Path) -> Result<Self> {
        let hub = match model.to_str().filter(|name| is_hub_name(name)) {
            _ if model.is_dir() => None,
            _ if model.exists() => bail!("{model:?} is a file; name the model's folder"),
            Some(id) => Some(Hub::open(id).context("cannot use the hub; see HF_ENDPOINT")?),
            None => bail!("{model:?} is neither a folder nor a hub name such as owner/model"),
        };
        let name = model.to_owned();
        Ok(Self { name, hub })
    }

    /// The path of a file that the model may lack.
    pub(super) fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        // The name may come from the model's own files.
        let mut parts = Path::new(file).components();
        ensure!(
            parts.all(|part| matches!(part, Component::Normal(_))),
            "{:?} refers to {file:?}, which is outside it",
            self.name
        );
        let Some(hub) = &self.hub else {
            let path = self.name.join(file);
            // A broken link is a fault to report, not a file to do without.
            return Ok(path.symlink_metadata().is_ok().then_some(path));
        };
        match hub.fetch(file) {
            Ok(path) => Ok(Some(path)),
            Err(HFError::LocalEntryNotFound { .. }) if DECISIVE.contains(&file) => {
                Err(self.lacks(file))
            }
            Err(HFError::LocalEntryNotFound { .. }) => {
                if file.ends_with("config.json") && file != "config.json" {
                    eprintln!(
                        "warning: {}, so its settings are left out",
                        self.lacks(file)
                    );
                }
                Ok(None)
            }
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(error) => Err(error).with_context(|| {
                format!(
                    "{:?} is not a folder here, and the hub did not give its {file}",
                    self.name
                )
            }),
        }
    }

    /// The path of a file that the model must have.
    pub(super) fn file(&self, file: &str) -> Result<PathBuf> {
        self.find(file)?.ok_or_else(|| self.lacks(file))
    }

    /// The error for a missing file.
    pub(super) fn lacks(&self, file: &str) -> anyhow::Error {
        let name = &self.name;
        match self.hub {
            None => anyhow!("the folder {name:?} has no {file}"),
            Some(_) if is_offline() => {
                anyhow!("HF_HUB_OFFLINE is set, and the cache has no {file} of {name:?}")
            }
            Some(_) => anyhow!("{name:?} is not a folder here, and the hub has no {file} for it"),
        }
    }

    /// A JSON file that the model must have.
    pub(super) fn settings(&self, file: &str) -> Result<Settings> {
        Settings::read(&self.file(file)?)
    }

    /// A JSON file that the model may lack.
    pub(super) fn optional_settings(&self, file: &str) -> Result<Option<Settings>> {
        let path = self.find(file)?;
        path.map(|path| Settings::read(&path)).transpose()
    }
}

/// Whether the hub could have a model of this name. A mistyped path is not sent to it.
fn is_hub_name(name: &str) -> bool {
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && (part.chars()).all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split('/').count() <= 2 && name.split('/').all(is_word)
}
