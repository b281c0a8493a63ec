//! The programs that a Cargo command builds, for tasks that run them without Cargo.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::shell::root;

/// A test, an example or a command.
pub(crate) struct Program {
    /// The folder of its package, such as `ascend-rt`.
    pub(crate) package: String,
    /// The name of its target, such as `conformance`.
    pub(crate) name: String,
    path: PathBuf,
}

impl Program {
    /// A command that starts it in the workspace's root.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(root());
        command
    }
}

/// Runs a `cargo build` command, and gives the programs that it made.
pub(crate) fn build(cargo: &mut Command) -> Result<Vec<Program>> {
    // The compiler's errors go to stderr, and the JSON would only bury them.
    let output = cargo
        .arg("--message-format=json-render-diagnostics")
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the build failed");
    let messages = String::from_utf8_lossy(&output.stdout);
    let program = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let folder = Path::new(message["manifest_path"].as_str()?).parent()?;
        Some(Program {
            package: folder.file_name()?.to_str()?.to_owned(),
            name: message["target"]["name"].as_str()?.to_owned(),
            path: message["executable"].as_str()?.into(),
        })
    };
    Ok(messages.lines().filter_map(program).collect())
}
