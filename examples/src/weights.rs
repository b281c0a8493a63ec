//! Reading safetensors files one tensor at a time, so that memory does not follow the file.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use ascend_rt::DType;
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::program::printable;

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;

/// One tensor of a file, not yet read.
#[derive(Debug, Clone)]
pub struct Weight {
    /// Its name.
    pub name: String,
    /// Its element type, as the file names it.
    pub stored_as: Dtype,
    /// Its shape.
    pub shape: Vec<usize>,
    /// Its size.
    pub bytes: usize,
    /// Its file.
    pub path: Arc<Path>,
    offset: u64,
}

impl Weight {
    /// Its element type, if a device has one like it.
    pub fn dtype(&self) -> Option<DType> {
        let name = self.stored_as.to_string();
        DType::ALL
            .iter()
            .copied()
            .find(|dtype| dtype.name().eq_ignore_ascii_case(&name))
    }

    /// Reads it into a slice of `self.bytes` bytes.
    pub fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        ensure!(
            bytes.len() == self.bytes,
            "{:?} has {} bytes, not {}",
            self.name,
            self.bytes,
            bytes.len()
        );
        let read = File::open(&self.path).and_then(|file| file.read_exact_at(bytes, self.offset));
        read.with_context(|| format!("cannot read {:?} from {:?}", self.name, self.path))
    }
}

/// The tensors of a file, once its header and its length have been checked.
pub fn list(path: &Path) -> Result<Vec<Weight>> {
    read_header(path).with_context(|| printable(&path.to_string_lossy()))
}

fn read_header(path: &Path) -> Result<Vec<Weight>> {
    let about = path.metadata()?;
    ensure!(
        about.is_file(),
        "not a regular file; name the .safetensors files themselves"
    );
    let (mut file, size, mut start) = (File::open(path)?, about.len(), [0; 9]);
    ensure!(
        size >= 10,
        "truncated, or not a safetensors file: it has only {size} bytes"
    );
    file.read_exact(&mut start)?;
    let header_len = u64::from_le_bytes(start[..8].try_into()?);
    ensure!(
        &start != b"version h",
        "not a safetensors file but a Git LFS pointer to one; run `git lfs pull`"
    );
    ensure!(
        start[8] == b'{' && header_len <= MAX_HEADER,
        "not a safetensors file: it does not start with a JSON header of at most {MAX_HEADER} bytes"
    );
    let data = 8 + header_len;
    ensure!(
        data <= size,
        "truncated: it has {size} bytes, but its header alone needs {data}"
    );

    let mut header = vec![0; header_len as usize];
    file.read_exact_at(&mut header, 8)?;
    let invalid = |error: serde_json::Error| {
        anyhow!(
            "not a valid safetensors header: {}",
            printable(&error.to_string())
        )
    };
    let metadata: Metadata = serde_json::from_slice(&header).map_err(invalid)?;
    let needed = data.saturating_add(metadata.data_len() as u64);
    ensure!(
        size >= needed,
        "truncated: it has {size} bytes, but its tensors need {needed}"
    );
    ensure!(
        size == needed,
        "not a valid safetensors file: {} bytes follow its last tensor",
        size - needed
    );

    let path = Arc::<Path>::from(path);
    let weights = metadata.tensors().into_iter().map(|(name, info)| {
        let (begin, end) = info.data_offsets;
        Weight {
            name,
            stored_as: info.dtype,
            shape: info.shape.clone(),
            bytes: end - begin,
            path: path.clone(),
            offset: data + begin as u64,
        }
    });
    Ok(weights.collect())
}
