//! Loading tensors from safetensors files, and saving them. It needs the feature `safetensors`.
//!
//! A tensor passes through the host in pieces of a few MiB, so a larger tensor needs no more host
//! memory.
//!
//! ```
//! use ascend_ops::safetensors::{Weights, save};
//! use ascend_ops::{DType, Device, Tensor};
//!
//! # ascend_ops::rt::allow_simulator();
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("model.safetensors");
//! let stream = Device::new(0)?.stream()?;
//! let weight = Tensor::from_slice(&stream, &[1f32, 2., 3., 4.], [2, 2])?;
//! save(&path, &[("weight", &weight)])?;
//!
//! // The columns of rank 1 of 2, as f16.
//! let mine = Weights::open(&path)?.get("weight")?.shard(1, 1, 2)?;
//! let mine = mine.load_as(&stream, DType::F16)?;
//! assert_eq!(mine.cast(DType::F32)?.to_vec::<f32>()?, [2., 4.]);
//! # Ok::<(), ascend_ops::Error>(())
//! ```

mod header;
mod save;
mod weight;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

pub use self::save::save;
pub use self::weight::Weight;
use crate::error::{refusal, require};
use crate::{Error, Result, Stream, Tensor};

/// The most bytes of a header or an index. It is the format's own limit.
const MAX_JSON: u64 = 100_000_000;

/// An error about a file.
fn fault(path: &Path, what: impl Display) -> Error {
    refusal!(File, "{path:?}: {what}")
}

/// The tensors of one or more files, whose headers and lengths have been checked. No tensor is read
/// yet. If a file changes later, loading from it is an error.
#[derive(Debug, Clone)]
pub struct Weights(BTreeMap<String, Weight>);

impl Weights {
    /// Opens a file, a shard index (any name that ends in `.json`), or a folder.
    ///
    /// A folder stands for its `model.safetensors`, or else its `model.safetensors.index.json`, or else
    /// all its `.safetensors` files. Where two shards hold the same name, the index decides. A header
    /// or an index may have up to 100 MB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            Self::open_folder(path)
        } else if path
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            Self::open_index(path)
        } else {
            Self::open_file(path)
        }
    }

    /// Opens one file, whatever its name.
    pub fn open_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::merge(&[path.as_ref().into()], &BTreeMap::new())
    }

    fn open_folder(folder: &Path) -> Result<Self> {
        let usual =
            ["model.safetensors", "model.safetensors.index.json"].map(|name| folder.join(name));
        // A broken link is a fault to report, not a file to do without.
        if let Some(path) = usual
            .iter()
            .find(|path| path.symlink_metadata().is_ok() && !path.is_dir())
        {
            return Self::open(path);
        }
        let listed = folder
            .read_dir()
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = listed.map_err(|error| fault(folder, error))?;
        files.retain(|file| {
            file.extension()
                .is_some_and(|extension| extension == "safetensors")
        });
        files.sort();
        require!(
            !files.is_empty(),
            File,
            "{folder:?} is not a regular file, and as a folder it has no .safetensors file"
        );
        Self::merge(&files, &BTreeMap::new())
    }

    fn open_index(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, PathBuf>,
        }

        let (file, about) = header::open(path)?;
        require!(
            about.len() <= MAX_JSON,
            File,
            "{path:?}: an index has at most {MAX_JSON} bytes"
        );
        let text = std::io::read_to_string(file).map_err(|error| fault(path, error))?;
        let index = serde_json::from_str::<Index>(text.trim_start_matches('\u{feff}'));
        let mut places = index
            .map_err(|error| fault(path, format!("not a shard index: {error}")))?
            .weight_map;
        for shard in places.values_mut() {
            require!(
                (shard.components())
                    .all(|part| matches!(part, Component::Normal(_) | Component::CurDir)),
                File,
                "{path:?} refers to {shard:?}, which is outside its folder"
            );
            *shard = path.with_file_name(&*shard);
        }
        let shards: BTreeSet<_> = places.values().cloned().collect();
        Self::merge(&Vec::from_iter(shards), &places)
    }

    /// `places` decides between files that hold the same name.
    fn merge(files: &[PathBuf], places: &BTreeMap<String, PathBuf>) -> Result<Self> {
        let mut all = BTreeMap::<String, Weight>::new();
        for file in files {
            for weight in header::read(file)? {
                let name = weight.name();
                if let Some(twin) = all.get(name) {
                    match places.get(name) {
                        Some(place) if place == file => {}
                        Some(_) => continue,
                        None => {
                            let first = twin.path();
                            return Err(refusal!(
                                File,
                                "{name:?} is stored twice: in {first:?} and {file:?}"
                            ));
                        }
                    }
                }
                all.insert(name.into(), weight);
            }
        }
        Ok(Self(all))
    }

    /// The tensor of this name.
    pub fn get(&self, name: &str) -> Result<&Weight> {
        (self.0.get(name)).ok_or_else(|| refusal!(Argument, "the weights have no {name:?}"))
    }

    /// The tensors, in order of name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Weight> {
        self.0.values()
    }

    /// [Loads](Weight::load) every tensor.
    pub fn load(&self, stream: &Stream) -> Result<BTreeMap<String, Tensor>> {
        let load = |weight: &Weight| Ok((weight.name().into(), weight.load(stream)?));
        self.iter().map(load).collect()
    }
}
