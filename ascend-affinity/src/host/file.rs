//! The host file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Host;
use crate::ids::number;
use crate::{Error, NodeId, Result};

const MAX_BYTES: usize = 4 << 20;

impl Host {
    /// Reads a host file, such as `ascend-affinity show --json` writes. It needs no CANN.
    ///
    /// The file is JSON of at most 4 MiB, in UTF-8 or, with a byte order mark, UTF-16.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(Error::io(format!("read {path:?}")))?;
        Self::from_json(bytes).map_err(|error| match error {
            Error::BadHost { reason, .. } => Error::BadHost {
                path: Some(path.into()),
                reason,
            },
            other => other,
        })
    }

    /// Reads the contents of a host file. Fields that this version does not know are ignored.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        if json.as_ref().len() > MAX_BYTES {
            return Err(Error::bad_host(format!(
                "it is larger than {} MiB",
                MAX_BYTES >> 20
            )));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(json.as_ref());
        let host: Self = serde_json::from_str(&text).map_err(|error| explain(error, &text))?;
        host.check()?;
        Ok(host)
    }
}

/// Someone who copies a device's node from sysfs finds -1 there for none.
pub(super) fn node_or_none<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<NodeId>, D::Error> {
    let node = Option::<Value>::deserialize(input)?.filter(|node| number(node) != Some(-1.0));
    node.map(NodeId::deserialize)
        .transpose()
        .map_err(D::Error::custom)
}

/// serde_json's message, with the text at which it stopped if the file is not JSON at all.
fn explain(error: serde_json::Error, text: &str) -> Error {
    if error.is_data() {
        return Error::bad_host(error);
    }
    let line = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let start = line.floor_char_boundary(error.column().saturating_sub(30));
    let near: String = line[start..].trim().chars().take(60).collect();
    Error::bad_host(match text.trim() {
        "" => "it is empty".into(),
        _ => format!("it is not plain JSON: {error}, near {near:?}"),
    })
}
