//! Huawei's ACL headers, from the one registry package that has them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, root};

const VERSION: &str = "2.14.0";
const SHA256: &str = "7736f7d82cf9f16c7dfc4537f7e7c638153da760273a193455e70857f912189e";
const PLATFORM: &str = "manylinux_2_28_x86_64";

/// The folder that holds `acl/`, downloaded on first use.
pub(crate) fn headers() -> Result<PathBuf> {
    let folder = root().join(format!("target/torch-npu-{VERSION}"));
    let unpacked = folder.join("unpacked");
    if !unpacked.exists() {
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join("pin.txt"),
            format!("torch-npu=={VERSION} --hash=sha256:{SHA256}\n"),
        )?;
        let python = |arguments: String| {
            shell::run(
                Command::new("python3")
                    .current_dir(&folder)
                    .args(arguments.split(' ')),
            )
        };
        python(format!(
            "-m pip download --quiet --no-deps --only-binary :all: --python-version 3.11 --platform {PLATFORM} -r pin.txt"
        ))?;
        python(format!(
            "-m zipfile --extract torch_npu-{VERSION}-cp311-cp311-{PLATFORM}.whl partial"
        ))?;
        fs::rename(folder.join("partial"), &unpacked)?;
    }
    Ok(unpacked.join("torch_npu/include"))
}
