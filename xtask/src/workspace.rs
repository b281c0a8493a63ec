//! The workspace, as Cargo describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::shell::{self, cargo, root};

/// The published crates, each after all that it depends on, with the row of the architecture that
/// it is on. A crate depends only on lower rows, and `None` stands alone.
pub(crate) const CRATES: [(&str, Option<u8>); 9] = [
    ("ascend-sys", Some(0)),
    ("ascend-sim", Some(1)),
    ("ascend-rt", Some(2)),
    ("ascend-mem", Some(3)),
    ("ascend-ops", Some(4)),
    ("ascend-tdt", Some(4)),
    ("ascend-hccl", Some(4)),
    ("ascend-affinity", Some(4)),
    ("ascend-sched", None),
];

#[derive(Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) features: BTreeMap<String, Vec<String>>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) targets: Vec<Target>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
    /// `None` for an ordinary one.
    pub(crate) kind: Option<String>,
    pub(crate) optional: bool,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) kind: Vec<String>,
    pub(crate) src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub(crate) required_features: Vec<String>,
}

/// The packages, the published ones first and in the order of [`CRATES`].
pub(crate) fn packages() -> Result<Vec<Package>> {
    packages_in(root())
}

/// Like [`packages`], for the workspace in `folder`.
pub(crate) fn packages_in(folder: &Path) -> Result<Vec<Package>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Package>,
    }
    let json = shell::read(cargo("metadata --no-deps --format-version 1").current_dir(folder))?;
    let Metadata { mut packages } = serde_json::from_str(&json)?;
    packages.sort_by_key(|package| {
        CRATES
            .iter()
            .position(|(name, _)| *name == package.name)
            .unwrap_or(CRATES.len())
    });
    Ok(packages)
}

impl Package {
    pub(crate) fn is_published(&self) -> bool {
        CRATES.iter().any(|(name, _)| *name == self.name)
    }
}
