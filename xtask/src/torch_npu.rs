//! `cargo xtask torch-npu`: Huawei's own torch_npu on the simulator.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, root};
use crate::sim_lib::Profile;
use crate::wheel;

/// Its version must be PyTorch's. `expecttest` is for PyTorch's own test helpers.
const PACKAGES: [&str; 2] = ["torch-npu==2.13.0", "expecttest==0.3.0"];
const CHECKS: &str = "ascend-sim/tests/torch_npu";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Build the simulator without optimisation.
    #[arg(long)]
    debug: bool,
    /// Only install, into target/torch-npu.
    #[arg(long, conflicts_with = "tests")]
    install: bool,
    /// Modules or tests of ascend-sim/tests/torch_npu, such as test_streams [default: all].
    tests: Vec<String>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let profile = if options.debug {
        Profile::Debug
    } else {
        Profile::Release
    };
    let python = environment()?;
    shell::run(
        pip_install(&python)
            .arg("--force-reinstall")
            .arg(wheel::build(profile)?),
    )?;
    if options.install {
        return Ok(());
    }
    shell::run(
        Command::new(python)
            .current_dir(root().join(CHECKS))
            .env("CARGO", env!("CARGO"))
            .args(["-m", "unittest", "--verbose"])
            .args(options.tests),
    )
}

fn pip_install(python: &Path) -> Command {
    let mut pip = Command::new(python);
    pip.args("-m pip install --quiet --no-deps".split(' '));
    pip
}

/// Gives the Python of an environment that adds torch_npu to the packages of `ASCEND_PYTHON`.
/// It must be a separate one, since `import torch` loads torch_npu wherever that is installed.
fn environment() -> Result<PathBuf> {
    let folder = root().join("target/torch-npu");
    let (python, stamp) = (folder.join("bin/python"), folder.join("installed"));
    let base = std::env::var_os("ASCEND_PYTHON").unwrap_or("python3".into());
    let contents = format!("{base:?} {PACKAGES:?}");
    if fs::read_to_string(&stamp).is_ok_and(|installed| installed == contents) {
        return Ok(python);
    }
    let print = |python: &Path, code: &str| {
        let path = shell::read(Command::new(python).args(["-c", code]))?;
        anyhow::Ok(PathBuf::from(path.trim_end()))
    };
    let torch = print(
        base.as_ref(),
        "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])",
    )
    .context("ASCEND_PYTHON must name a Python with PyTorch 2.13 for the CPU")?;
    let venv = "-m venv --clear --system-site-packages --without-pip";
    shell::run(Command::new(&base).args(venv.split(' ')).arg(&folder))?;
    shell::run(pip_install(&python).args(PACKAGES))?;
    // torch_npu looks for its own files in the folder that holds `torch`.
    let packages = print(
        &python,
        "import sysconfig; print(sysconfig.get_path('platlib'))",
    )?;
    symlink(torch, packages.join("torch"))?;
    fs::write(stamp, contents)?;
    Ok(python)
}
