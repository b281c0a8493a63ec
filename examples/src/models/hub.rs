//! Downloads from the Hugging Face hub into a cache that other programs read at the same time.
//!
//! Whenever the hub's client checks a file online, it deletes the file's link in the cache and makes it
//! again. Another program that opens the file at that moment fails. So the client is asked online only
//! for a file that the cache lacks, and our programs take turns at that.

use std::fs::File;
use std::path::PathBuf;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFClientSync, HFError, HFRepositorySync, HFResult, RepoTypeModel};
use indicatif::{ProgressBar, ProgressStyle};

/// One model on the hub.
#[derive(Debug)]
pub(super) struct Hub {
    repository: HFRepositorySync<RepoTypeModel>,
    /// The model's newest commit, if the hub has told it.
    commit: Option<String>,
    /// The file that a program locks while it downloads a file of this model.
    lock: PathBuf,
}

impl Hub {
    pub(super) fn open(id: &str) -> HFResult<Self> {
        let (client, (owner, name)) = (HFClient::new()?, hf_hub::split_id(id));
        let lock = (client.cache_dir()).join(format!(".locks/ascend--{owner}--{name}.lock"));
        let repository = HFClientSync::from_inner(client)?.model(owner, name);
        let config = repository.get_file_metadata().filepath("config.json");
        // If this fails, `fetch` meets the same cause and reports it, or falls back on the cache.
        let config = (!is_offline()).then(|| config.send().ok()).flatten();
        Ok(Self {
            commit: config.map(|config| config.commit_hash),
            repository,
            lock,
        })
    }

    /// The path of a file in the cache. Downloads the file if the cache lacks it.
    pub(super) fn fetch(&self, file: &str) -> HFResult<PathBuf> {
        if let Some(found) = self.cached(file) {
            return found;
        }
        // A read-only cache cannot be locked, but it can still serve when the hub does not answer.
        let _lock = self.lock();
        self.cached(file).unwrap_or_else(|| self.download(file))
    }

    /// What the cache knows of a file, or `None` if the hub must be asked.
    fn cached(&self, file: &str) -> Option<HFResult<PathBuf>> {
        let request = self.repository.download_file().filename(file);
        let request = request.local_files_only(true);
        if is_offline() {
            return Some(request.send());
        }
        let found = request.revision(self.commit.clone()?).send();
        (!matches!(found, Err(HFError::LocalEntryNotFound { .. }))).then_some(found)
    }

    fn lock(&self) -> std::io::Result<File> {
        std::fs::create_dir_all(self.lock.with_file_name(""))?;
        let file = File::create(&self.lock)?;
        file.lock().map(|()| file)
    }

    fn download(&self, file: &str) -> HFResult<PathBuf> {
        let bar = ProgressBar::no_length().with_message(format!("{file:?}"));
        if let Ok(style) = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}") {
            bar.set_style(style);
        }
        let request = self.repository.download_file().filename(file);
        let found = request.progress(Download(bar.clone())).send();
        bar.finish_and_clear();
        found
    }
}

pub(super) fn is_offline() -> bool {
    std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()))
}

struct Download(ProgressBar);

impl ProgressHandler for Download {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else {
            return;
        };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                (self.0).set_position(files.iter().map(|file| file.bytes_completed).sum());
            }
            DownloadEvent::AggregateProgress {
                bytes_completed, ..
            } => self.0.set_position(*bytes_completed),
            DownloadEvent::Complete => {}
        }
    }
}
