//! Writing a file.

use std::cmp::Reverse;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Map, json};

use super::header::{METADATA, Record};
use super::weight::PIECE;
use super::{MAX_JSON, fault};
use crate::error::require;
use crate::launch::is_repeated;
use crate::{Result, Tensor};

/// Waits for the tensors, and writes them to a file. An earlier file of that name is replaced only
/// once all is written. The file's metadata says `"format": "pt"`, which transformers asks for.
pub fn save(path: impl AsRef<Path>, tensors: &[(&str, &Tensor)]) -> Result<()> {
    write(path.as_ref(), tensors.to_vec())
}

fn write(path: &Path, mut tensors: Vec<(&str, &Tensor)>) -> Result<()> {
    require!(
        !is_repeated(),
        Argument,
        "saving cannot be prepared or captured"
    );
    // The widest first, so that each is aligned for a reader that maps the file.
    tensors.sort_by_key(|(name, tensor)| (Reverse(tensor.dtype().size()), *name));
    let (header, failed) = (header(&tensors)?, |error| fault(path, error));
    let mut builder = tempfile::Builder::new();
    let builder = builder.permissions(PermissionsExt::from_mode(0o666));
    let mut file = builder
        .tempfile_in(path.with_file_name("."))
        .map_err(failed)?;
    file.write_all(&(header.len() as u64).to_le_bytes())
        .map_err(failed)?;
    file.write_all(header.as_bytes()).map_err(failed)?;
    for (_, tensor) in tensors {
        let (bytes, step) = (
            tensor.contiguous()?.dense_bytes()?,
            PIECE * tensor.dtype().size(),
        );
        for first in (0..bytes.len()).step_by(step) {
            let piece = bytes.view(first..bytes.len().min(first + step))?;
            file.write_all(&piece.to_vec()?).map_err(failed)?;
        }
    }
    file.as_file().sync_all().map_err(failed)?;
    file.persist(path)
        .map(drop)
        .map_err(|refused| failed(refused.error))
}

fn header(tensors: &[(&str, &Tensor)]) -> Result<String> {
    let (mut entries, mut end) = (Map::new(), 0usize);
    entries.insert(METADATA.into(), json!({"format": "pt"}));
    for (name, tensor) in tensors {
        let begin = end;
        end = begin.saturating_add(tensor.numel() * tensor.dtype().size());
        let record = Record {
            dtype: tensor.dtype().name().to_uppercase(),
            shape: tensor.shape().into(),
            data_offsets: [begin, end],
        };
        require!(
            entries.insert((*name).into(), json!(record)).is_none(),
            Argument,
            "the name {name:?} is given twice, or is the format's own"
        );
    }
    let text = json!(entries).to_string();
    require!(
        text.len() as u64 <= MAX_JSON,
        Argument,
        "the header would have over {MAX_JSON} bytes"
    );
    let padding = " ".repeat(text.len().next_multiple_of(8) - text.len());
    Ok(text + &padding)
}
