//! `cargo xtask compat`: what was written against the last release still builds and passes.

mod api;
mod excused;
mod suites;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::release;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Part {
    /// The public API, by cargo-semver-checks, and the names of the features.
    Api,
    /// The conformance tests, the numbered examples, and the tests of `quantiles`.
    Libraries,
    /// The tests of the command `ascend-affinity`.
    Affinity,
    /// The tests of the command `ascend-sched`.
    Sched,
    /// The tests of `embed` and `generate`.
    Models,
}

/// Checks `parts`, or all if there are none. A failure does not stop the later parts.
pub(crate) fn run(parts: &[Part]) -> Result<()> {
    let released = release::export()?;
    let parts = match parts {
        [] => Part::value_variants(),
        parts => parts,
    };
    let mut broken = Vec::new();
    for part in parts {
        // Each has the flags that today's tests are built with, so that Cargo reuses those builds.
        let tests = |flags, tests, examples| suites::run(&released, flags, tests, examples);
        let outcome = match part {
            Part::Api => api::check(&released),
            Part::Libraries => tests("--workspace", &["conformance", "quantiles"], true),
            Part::Affinity => tests(
                "--workspace --features ascend-affinity/cli",
                &["command"],
                false,
            ),
            Part::Sched => tests("--package ascend-sched --features kube", &["cli"], false),
            Part::Models => tests(
                "--release --package ascend-examples --features models",
                &["models"],
                false,
            ),
        };
        if let Err(error) = outcome {
            eprintln!("error: {error:#}");
            broken.push(part);
        }
    }
    ensure!(broken.is_empty(), "the release's checks fail in {broken:?}");
    Ok(())
}
