//! The start of a file: its header's length in 8 bytes, and the header, which is JSON.
//!
//! A tensor of a type that we do not know is listed like any other, so that the rest of its file can
//! be used. The `safetensors` crate would refuse the file.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{MAX_JSON, Weight, fault};
use crate::{DType, Result};

/// The one key of a header that is no tensor's name.
pub(super) const METADATA: &str = "__metadata__";

/// What a header says of a tensor.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) dtype: String,
    pub(super) shape: Vec<usize>,
    /// Its first byte and the byte after its last, counted from the end of the header.
    pub(super) data_offsets: [usize; 2],
}

impl Record {
    pub(super) fn known_dtype(&self) -> Option<DType> {
        let is_named = |dtype: &DType| dtype.name().to_uppercase() == self.dtype;
        DType::ALL.iter().copied().find(is_named)
    }

    fn is_consistent(&self) -> bool {
        let [begin, end] = self.data_offsets;
        let needed = |dtype: DType| {
            (self.shape.iter()).try_fold(dtype.size(), |all, len| all.checked_mul(*len))
        };
        begin <= end
            && (self.dtype.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && (self.known_dtype()).is_none_or(|dtype| needed(dtype) == Some(end - begin))
    }
}

/// A file whose header has been read. It is not kept open, since a model may have hundreds of shards.
#[derive(Debug)]
pub(super) struct Origin {
    pub(super) path: PathBuf,
    /// Where the header ends.
    pub(super) data: u64,
    version: Version,
}

/// A file's size, and the seconds and nanoseconds of its last change.
type Version = (u64, i64, i64);

fn version(about: &Metadata) -> Version {
    (about.len(), about.mtime(), about.mtime_nsec())
}

impl Origin {
    /// Opens the file again. Refuses a file that has changed, since its tensors may have moved.
    pub(super) fn reopen(&self) -> Result<File> {
        let (file, about) = open(&self.path)?;
        if version(&about) != self.version {
            return Err(fault(&self.path, "it has changed since it was opened"));
        }
        Ok(file)
    }
}

/// Opens a regular file. Refuses any other kind, since opening a pipe could wait for ever.
pub(super) fn open(path: &Path) -> Result<(File, Metadata)> {
    let failed = |error| fault(path, error);
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(fault(path, "not a regular file"));
    }
    let file = File::open(path).map_err(failed)?;
    let about = file.metadata().map_err(failed)?;
    Ok((file, about))
}

/// The tensors of a file, once its header and its length have been checked.
pub(super) fn read(path: &Path) -> Result<Vec<Weight>> {
    let (file, about) = open(path)?;
    let size = about.len();
    let header = read_json(&file, size).map_err(|error| fault(path, error))?;
    let data = 8 + header.len() as u64;
    let records = parse(&header)
        .map_err(|error| fault(path, format!("not a valid safetensors header: {error}")))?;
    let end = records.last().map_or(0, |(_, last)| last.data_offsets[1]);
    match data.saturating_add(end as u64) {
        needed if size < needed => Err(fault(
            path,
            format!("truncated: it has {size} bytes, but its tensors need {needed}"),
        )),
        needed if size > needed => Err(fault(
            path,
            format!(
                "not a valid safetensors file: {} bytes follow its last tensor",
                size - needed
            ),
        )),
        _ => {
            let origin = Arc::new(Origin {
                path: path.into(),
                data,
                version: version(&about),
            });
            let weight = |(name, record)| Weight::new(name, record, origin.clone());
            Ok(records.into_iter().map(weight).collect())
        }
    }
}

/// The first bytes of the files that people take for safetensors.
const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"version ", "a Git LFS pointer to one; run `git lfs pull`"),
    (b"GGUF", "a GGUF file; use the model that it was made from"),
    (
        b"\x93NUMPY",
        "a NumPy .npy file; save it with safetensors.numpy",
    ),
    (
        b"PK\x03\x04",
        "a zip archive, such as a PyTorch .pt, .pth or .bin file or an .npz; save it with safetensors",
    ),
    (
        b"\x80\x02",
        "a pickle, such as an older PyTorch .pt file; save it with safetensors.torch",
    ),
    (b"\x89HDF", "an HDF5 file"),
];

/// Why a file is refused.
type Reason = Box<dyn std::error::Error>;

fn read_json(file: &File, size: u64) -> Result<Vec<u8>, Reason> {
    if size < 10 {
        return Err(
            format!("truncated, or not a safetensors file: it has only {size} bytes").into(),
        );
    }
    let mut start = [0; 8];
    file.read_exact_at(&mut start, 0)?;
    let len = u64::from_le_bytes(start);
    let other = (OTHER_FORMATS.iter()).find(|(magic, _)| start.starts_with(magic));
    // A header's length may happen to begin with the same bytes.
    if let Some((_, format)) = other.filter(|_| len > MAX_JSON.min(size)) {
        return Err(format!("not a safetensors file but {format}").into());
    } else if len > MAX_JSON {
        return Err(format!("not a safetensors file: it does not start with a JSON header of at most {MAX_JSON} bytes").into());
    } else if 8 + len > size {
        return Err(format!(
            "truncated: it has {size} bytes, but its header alone needs {}",
            8 + len
        )
        .into());
    }
    let mut header = vec![0; len as usize];
    file.read_exact_at(&mut header, 8)?;
    Ok(header)
}

/// The records in the order of their bytes, which must follow each other with no gap.
fn parse(header: &[u8]) -> Result<Vec<(String, Record)>, Reason> {
    let mut entries: BTreeMap<String, &RawValue> = serde_json::from_slice(header)?;
    entries.remove(METADATA);
    let mut records = Vec::new();
    for (name, entry) in entries {
        match serde_json::from_str::<Record>(entry.get()) {
            Ok(record) if record.is_consistent() => records.push((name, record)),
            Ok(_) => {
                return Err(format!(
                    "the dtype, the shape and the offsets of {name:?} do not agree"
                )
                .into());
            }
            Err(error) => return Err(format!("{name:?}: {error}").into()),
        }
    }
    records.sort_by_key(|(_, record)| record.data_offsets);
    let mut end = 0;
    for (name, record) in &records {
        if record.data_offsets[0] != end {
            return Err(format!("{name:?} does not start where the tensor before it ends").into());
        }
        end = record.data_offsets[1];
    }
    Ok(records)
}
