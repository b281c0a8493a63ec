//! Comparing the public API with the release's.
//!
//! Left to itself, cargo-semver-checks builds the dependencies anew for each crate and version. So we
//! write rustdoc's JSON for it, in one build folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, cargo, root};
use crate::workspace::{self, Package};

/// These add to a package's command, and nothing to its library.
const COMMAND_FEATURES: [&str; 2] = ["cli", "kube"];

/// The flags that cargo-semver-checks would give to rustdoc. The last one shows it the released
/// functions that the docs now hide, so that it goes on checking them.
const RUSTDOC_FLAGS: &str = "-Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow --cfg ascend_api_check";

pub(super) fn check(released: &Path) -> Result<()> {
    shell::read(&mut cargo("semver-checks --version"))
        .context("install it: cargo install --locked cargo-semver-checks")?;
    let mut packages = workspace::packages_in(released)?;
    packages.retain(Package::is_published);

    // cargo-semver-checks cannot see features in rustdoc's JSON.
    let today = workspace::packages()?;
    for Package { name, features, .. } in &packages {
        let now = today.iter().find(|package| package.name == *name);
        let now = now.with_context(|| format!("{name} is gone"))?;
        for feature in features.keys() {
            let is_kept = now.features.contains_key(feature);
            ensure!(is_kept, "{name} lost its feature `{feature}`");
        }
    }

    // Both trees have the same paths, so Cargo would take one's builds for the other's. It keeps
    // apart what a wrapper built, and `env` is a wrapper that changes nothing.
    let mut baseline = cargo("doc");
    baseline
        .current_dir(released)
        .env("RUSTC_WORKSPACE_WRAPPER", "env");
    let baseline = describe(baseline, &packages, "released")?;
    let current = describe(cargo("doc"), &packages, "current")?;

    let mut broken = Vec::new();
    for package in &packages {
        println!("{}:", package.name);
        // As a minor release, so that raising the version excuses nothing.
        let mut compare = cargo("semver-checks --release-type minor --baseline-rustdoc");
        compare
            .arg(baseline.join(json_file(package)))
            .arg("--current-rustdoc")
            .arg(current.join(json_file(package)));
        if shell::run(&mut compare).is_err() {
            broken.push(&package.name);
        }
    }
    ensure!(broken.is_empty(), "cargo-semver-checks fails on {broken:?}");
    Ok(())
}

fn json_file(package: &Package) -> String {
    format!("{}.json", package.name.replace('-', "_"))
}

/// Runs `cargo doc` on `packages`, and gives the folder that then holds their JSON.
fn describe(mut doc: Command, packages: &[Package], label: &str) -> Result<PathBuf> {
    // A folder of its own, since RUSTC_BOOTSTRAP makes Cargo run some build scripts again.
    let target = root().join("target/semver");
    doc.args(["--quiet", "--locked", "--lib", "--no-deps", "--target-dir"])
        .arg(&target)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTDOCFLAGS", RUSTDOC_FLAGS);
    for Package { name, features, .. } in packages {
        let features = features
            .keys()
            .filter(|feature| !COMMAND_FEATURES.contains(&feature.as_str()));
        doc.args(["--package", name])
            .args(features.map(|feature| format!("--features={name}/{feature}")));
    }
    let (written, kept) = (target.join("doc"), target.join(label));
    for stale in [&written, &kept].into_iter().filter(|path| path.exists()) {
        fs::remove_dir_all(stale)?;
    }
    shell::run(&mut doc)?;
    fs::rename(written, &kept)?;
    Ok(kept)
}
