//! Reading and writing the files that users name.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ascend_sched::Cluster;
use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

const MAX_MIB: u64 = 128;
/// The limit on nesting. A valid cluster file nests at most 12 deep, in a chip's `levelList`.
const MAX_DEPTH: usize = 16;
/// Room for 50,000 nodes with the addresses of 16 chips each.
const MAX_VALUES: usize = 10_000_000;
/// Room for 50,000 nodes that each merge an anchor of 50 values.
const MAX_MERGED_VALUES: usize = 2_500_000;

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len() as u64 <= MAX_MIB << 20,
        "{} is larger than the limit of {MAX_MIB} MiB",
        path.display()
    );
    Ok(bytes)
}

/// Reads a cluster file. JSON is YAML too, so one parser serves.
pub(crate) fn read_cluster(path: &Path) -> Result<Cluster> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_MERGED_VALUES },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 2 * MAX_VALUES,
            max_total_scalar_bytes: (MAX_MIB << 20) as usize,
            // One anchor that every node merges is the natural way to write a uniform cluster.
            max_aliases: MAX_VALUES,
            max_merge_keys: MAX_VALUES,
            enforce_alias_anchor_ratio: false,
        },
    };
    let mut track = serde_path_to_error::Track::new();
    let cluster = serde_saphyr::with_deserializer_from_reader_with_options(
        &read(path)?[..],
        options,
        |parser| {
            serde::Deserialize::deserialize(serde_path_to_error::Deserializer::new(
                parser, &mut track,
            ))
        },
    );
    cluster.map_err(|error| {
        let message = error.render_with_formatter(&PlainWords);
        let is_unknown = |field| message.contains(&format!("unknown field `{field}`"));
        match track.path() {
            _ if ["apiVersion", "items", "kind"].into_iter().any(is_unknown) => anyhow!(
                "{}: this is a Kubernetes object, which does not tell which chips are free; write a cluster file with `ascend-sched status --json`",
                path.display()
            ),
            field if field.iter().len() == 0 => anyhow!("{}: {message}", path.display()),
            field => anyhow!("{}: {field}: {message}", path.display()),
        }
    })
}

/// Rewords the parser's errors, which speak of Rust types and YAML events, for users.
struct PlainWords;

impl MessageFormatter for PlainWords {
    fn format_message<'a>(&self, error: &'a Error) -> Cow<'a, str> {
        Cow::Borrowed(match error {
            Error::InvalidScalar { ty: "u32", .. } => {
                "expected a whole number of 0 or more, with no quotes or point"
            }
            Error::InvalidScalar { ty: "i64", .. } => {
                "expected a whole number, with no quotes or point"
            }
            Error::Unexpected {
                expected: "mapping start",
                ..
            } => "expected fields, written as `key: value`",
            Error::Unexpected {
                expected: "sequence start",
                ..
            } => "expected a list, written as [a, b]",
            // The bytes are already in memory, so only decoding them can fail.
            Error::IOError { .. } => "the text is not valid UTF-8; save the file as UTF-8",
            Error::Eof { .. } => "the file is empty or cut short",
            _ => return UserMessageFormatter.format_message(error),
        })
    }
}

/// Writes `text` to `path`, unless that would overwrite one of the `inputs`.
pub(super) fn write<'a>(
    path: &Path,
    text: &str,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    if let Ok(target) = fs::canonicalize(path) {
        let is_input = inputs
            .into_iter()
            .any(|input| fs::canonicalize(input).is_ok_and(|input| input == target));
        ensure!(
            !is_input,
            "{} is an input; choose another file to write",
            path.display()
        );
    }
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
