//! `cargo xtask wheel`: the simulator and `ascend-sim run`, as a Python package.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, root};
use crate::sim_lib::{self, Profile, Version};

/// Builds the wheel, and gives its path. It holds a library for each version of CANN.
pub(crate) fn build(profile: Profile) -> Result<PathBuf> {
    let folder = match profile {
        Profile::Release => "target/wheels",
        Profile::Debug => "target/debug/wheels",
    };
    let folder = root().join(folder);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    let mut pack = Command::new("python3");
    pack.arg(root().join("ascend-sim/python/pack.py"))
        .arg(env!("CARGO_PKG_VERSION"))
        .arg(folder);
    for version in [Version::V8_1, Version::V9] {
        let home = sim_lib::build_in(profile, version)?;
        pack.arg(format!("{}={}", version.name(), home.display()));
    }
    Ok(shell::read(&mut pack)?.trim_end().into())
}

/// Builds the wheel, installs it in a new folder, and runs its command there.
pub(crate) fn check(profile: Profile) -> Result<PathBuf> {
    let (wheel, folder) = (build(profile)?, tempfile::tempdir()?);
    let mut install = Command::new("python3");
    install.args("-m pip install --quiet --no-index --target".split(' '));
    shell::run(install.arg(folder.path()).arg(&wheel))?;
    let load = "import ctypes; assert ctypes.CDLL('libascendcl.so').aclInit(None) == 0";
    shell::run(
        Command::new(folder.path().join("bin/ascend-sim"))
            .env("PYTHONPATH", folder.path())
            .args(["run", "--", "python3", "-c", load]),
    )?;
    println!("{}: installs and runs", wheel.display());
    Ok(wheel)
}
