//! `cargo xtask sim-lib`: the simulator as a stand-in for an install of CANN.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell::{self, cargo, root};

const LIBRARY: &str = "libascend_sim.so";
const EVERY_VERSION: &[&str] = &[
    "ascendcl",
    "acl_tdt_channel",
    "acl_op_compiler",
    "nnopbase",
    "opapi",
    "dcmi",
    "hccl",
    // torch_npu links these two, and binds nothing in them.
    "ge_runner",
    "graph",
];
const SINCE_8_5: &[&str] = &["acl_rt", "hcomm", "opapi_math", "opapi_nn"];
/// torch_npu refuses a home without the last three, which may be empty.
const FOLDERS: [&str; 4] = ["lib64", "compiler", "opp", "runtime"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Version {
    #[value(name = "8.1")]
    V8_1,
    #[value(name = "9")]
    V9,
}

impl Version {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::V8_1 => "8.1",
            Self::V9 => "9",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Profile {
    Release,
    Debug,
}

/// Builds the library, and gives the folder for `ASCEND_HOME_PATH`.
pub(crate) fn build(version: Version) -> Result<PathBuf> {
    build_in(Profile::Release, version)
}

pub(crate) fn build_in(profile: Profile, version: Version) -> Result<PathBuf> {
    let (flag, built, homes) = match profile {
        Profile::Release => ("--release", "target/release", "target"),
        Profile::Debug => ("", "target/debug", "target/debug"),
    };
    let (home, newer_names) = match version {
        Version::V8_1 => ("sim-8.1", &[][..]),
        Version::V9 => ("sim", SINCE_8_5),
    };
    // A cfg, not a feature: Cargo could switch a feature on for a program that also loads CANN.
    let mut build = cargo(&format!(
        "rustc {flag} --package ascend-sim --lib --crate-type cdylib --target-dir target -- --cfg"
    ));
    shell::run(build.arg(format!("ascend_sim_export=\"{}\"", version.name())))?;

    let home = root().join(homes).join(home);
    let folder = home.join("lib64");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    for name in FOLDERS {
        fs::create_dir_all(home.join(name))?;
    }
    fs::copy(root().join(built).join(LIBRARY), folder.join(LIBRARY))?;
    for name in EVERY_VERSION.iter().chain(newer_names) {
        symlink(LIBRARY, folder.join(format!("lib{name}.so")))?;
    }
    Ok(home)
}

/// Links a C++ program against the library by CANN's names and Huawei's headers, and runs it.
pub(crate) fn check(home: &Path) -> Result<()> {
    let (folder, program) = (home.join("lib64"), home.join("median"));
    let mut compile = Command::new("c++");
    compile
        .current_dir(root())
        .args([
            "-std=c++17",
            "-Wall",
            "-Werror",
            "-Iascend-sys/include",
            "-isystem",
        ])
        .arg(crate::codegen::wheel::headers()?);
    compile
        .arg("ascend-sim/tests/clients/median.cpp")
        .arg("-o")
        .arg(&program)
        .arg("-L")
        .arg(&folder);
    shell::run(compile.args(["-lascendcl", "-lnnopbase", "-lopapi"]))?;
    // A finding or a leak would add a line.
    let (succeeded, output) = shell::attempt(Command::new(program).env("LD_LIBRARY_PATH", folder))?;
    ensure!(
        succeeded && output == "median 5 at 4\n",
        "the C++ client printed:\n{output}"
    );
    Ok(())
}
