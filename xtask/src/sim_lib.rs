//! `cargo xtask sim-lib`: the simulator as a stand-in for an install of CANN.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{self, cargo, root};

const LIBRARY: &str = "libascend_sim.so";
const EVERY_VERSION: &[&str] = &[
    "ascendcl",
    "acl_tdt_channel",
    "acl_op_compiler",
    "nnopbase",
    "opapi",
    "dcmi",
];
const SINCE_8_5: &[&str] = &["acl_rt", "opapi_math", "opapi_nn"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Version {
    #[value(name = "8.1")]
    V8_1,
    #[value(name = "9")]
    V9,
}

/// Builds the library, and gives the folder for `ASCEND_HOME_PATH`.
pub(crate) fn build(version: Version) -> Result<PathBuf> {
    let (home, export, newer_names) = match version {
        Version::V8_1 => ("target/sim-8.1", "8.1", &[][..]),
        Version::V9 => ("target/sim", "9", SINCE_8_5),
    };
    // A cfg, not a feature: Cargo could switch a feature on for a program that also loads CANN.
    let mut build = cargo(
        "rustc --release --package ascend-sim --lib --crate-type cdylib --target-dir target -- --cfg",
    );
    shell::run(build.arg(format!("ascend_sim_export=\"{export}\"")))?;

    let home = root().join(home);
    let folder = home.join("lib64");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::copy(
        root().join("target/release").join(LIBRARY),
        folder.join(LIBRARY),
    )?;
    for name in EVERY_VERSION.iter().chain(newer_names) {
        symlink(LIBRARY, folder.join(format!("lib{name}.so")))?;
    }
    Ok(home)
}
