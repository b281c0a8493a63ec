//! `cargo xtask e2e`: the Kubernetes extender behind a real control plane.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::release;
use crate::shell::{self, cargo, root};

/// With these, today's command and the released one share every dependency's build.
const TEST: &str = "test --package ascend-sched --features kube";

/// Runs the tests whose names contain one of `names`, or all.
pub(crate) fn run(names: &[String]) -> Result<()> {
    let released = build_released()?;
    let mut tests = cargo(&format!("{TEST} --test e2e -- --ignored"));
    shell::run(tests.args(names).env("ASCEND_SCHED_RELEASED", released))
}

/// The command of the last release, for the upgrade test: its source, with today's dependencies.
fn build_released() -> Result<PathBuf> {
    let (tree, target) = (release::export()?, root().join("target"));
    let binary = tree.with_file_name(format!("ascend-sched-{}", release::NAME));
    if binary.exists() {
        return Ok(binary);
    }
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path();
    let mut cp = Command::new("cp");
    shell::run(cp.arg("-R").arg(tree.join("ascend-sched")).arg(copy))?;
    for (file, from, to) in [
        ("Cargo.lock", "", ""),
        // The old list of members becomes a comment.
        (
            "Cargo.toml",
            "\nmembers = ",
            "\nmembers = [\"ascend-sched\"] # ",
        ),
        // With the same version, Cargo would take one's build for the other's.
        (
            "ascend-sched/Cargo.toml",
            "\nversion.workspace = true",
            "\nversion = \"0.0.0\"",
        ),
    ] {
        let text = fs::read_to_string(root().join(file))?;
        fs::write(copy.join(file), text.replace(from, to))?;
    }
    let mut build = cargo(&format!("{TEST} --test cli --no-run --target-dir"));
    shell::run(build.arg(&target).current_dir(copy))?;
    fs::rename(target.join("debug/ascend-sched"), &binary)?;
    Ok(binary)
}
