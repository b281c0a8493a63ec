//! The last release, as a source tree to test today's code against.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, root};

const COMMIT: &str = "6e6faf6c2dffa5baa6e3a1d4e658d88cf28437e2";

/// The commit's short name.
pub(crate) const NAME: &str = COMMIT.split_at(7).0;

/// Exports the released commit into `target/`, unless it is there already, and gives its folder.
pub(crate) fn export() -> Result<PathBuf> {
    let parent = root().join("target/released");
    let tree = parent.join(NAME);
    if !tree.exists() {
        fs::create_dir_all(&parent)?;
        // Renamed when complete, so that an interrupted export is never used.
        let scratch = tempfile::tempdir_in(&parent)?;
        let archive = scratch.path().join("tree.tar");
        let mut git = Command::new("git");
        git.current_dir(root())
            .args(["archive", "--prefix=tree/", COMMIT, "--output"]);
        shell::run(git.arg(&archive)).context(
            "cannot read the released commit; a shallow clone needs `git fetch --unshallow`",
        )?;
        let mut tar = Command::new("tar");
        shell::run(tar.current_dir(&scratch).arg("-xf").arg(archive))?;
        fs::rename(scratch.path().join("tree"), &tree)?;
    }
    Ok(tree)
}
