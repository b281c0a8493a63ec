//! What the machine says about itself: its chip and its version of CANN.

use std::ffi::c_char;

use ascend_sys::acl::*;

use crate::config::{CannVersion, Family, config};
use crate::entry::{Call, Out, Outcome};

c_functions! { acl:
    aclrtGetSocName() -> *const c_char = |_| Ok(config()?.soc.as_ptr());
    aclrtGetRunMode(mode: *mut aclrtRunMode) -> aclError = |_, mode: Out<u32>| mode.set(ACL_HOST);
    aclrtGetVersion(major: *mut i32, minor: *mut i32, patch: *mut i32) -> aclError = acl_version;
    aclsysGetCANNVersion(package: aclCANNPackageName, version: *mut aclCANNPackageVersion) -> aclError = cann_version;
    aclGetDeviceCapability(device: u32, what: aclDeviceInfo, value: *mut i64) -> aclError = capability;
}

fn acl_version(_: Call, major: Out<i32>, minor: Out<i32>, patch: Out<i32>) -> Outcome {
    major.set(1)?;
    minor.set(if config()?.cann == CannVersion::V8_1 {
        13
    } else {
        17
    })?;
    patch.set(0)
}

fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|at| text.as_bytes().get(at).map_or(0, |byte| *byte as c_char))
}

fn cann_version(
    _: Call,
    package: aclCANNPackageName,
    version: Out<aclCANNPackageVersion>,
) -> Outcome {
    require!(
        package < ACL_PKG_NAME_DRIVER,
        ACL_ERROR_INVALID_FILE,
        "package {package} has no version here: the simulator has no driver"
    );
    let parts = match config()?.cann {
        CannVersion::V8_1 => ["8", "1", "RC1"],
        CannVersion::V9 => ["9", "0", "0"],
    };
    version.set(aclCANNPackageVersion {
        version: c_text(&parts.join(".")),
        majorVersion: c_text(parts[0]),
        minorVersion: c_text(parts[1]),
        releaseVersion: c_text(parts[2]),
        patchVersion: c_text("0"),
        reserved: c_text(""),
    })
}

/// Cube cores, vector cores and MiB of L2 cache, from `platform_config/cann/*.ini` in Huawei's
/// runtime. The 310P2 and 310P4 have no file there, and get the 310P3's figures.
fn cores_and_cache(family: Family, soc: &[u8]) -> [i64; 3] {
    match (family, soc.strip_prefix(b"Ascend").unwrap_or(soc)) {
        (_, b"910B" | b"910ProB") => [30, 0, 32],
        (Family::Ascend910, _) => [32, 0, 32],
        (_, b"910B3" | b"910_9372") => [20, 40, 192],
        (_, b"910B4") => [20, 40, 96],
        (_, b"910B4-1" | b"910_9362" | b"910_9363") => [20, 40, 168],
        (Family::A2 | Family::A3, _) => [24, 48, 192],
        (_, b"310P1") => [10, 8, 16],
        (Family::Ascend310P, _) => [8, 7, 16],
        (Family::Ascend310B, _) => [1, 1, 4],
    }
}

fn capability(_: Call, device: u32, what: aclDeviceInfo, value: Out<i64>) -> Outcome {
    let config = config()?;
    require!(
        (device as usize) < config.visible.len(),
        ACL_ERROR_INVALID_PARAM,
        "there is no device {device} among {}",
        config.visible.len()
    );
    let [cube, vector, cache] = cores_and_cache(config.family, config.soc.as_bytes());
    match what {
        ACL_DEVICE_INFO_AI_CORE_NUM => value.set(cube),
        ACL_DEVICE_INFO_VECTOR_CORE_NUM => value.set(vector),
        ACL_DEVICE_INFO_L2_SIZE => value.set(cache << 20),
        _ => Err(failure!(
            ACL_ERROR_INVALID_PARAM,
            "there is no capability {what}"
        )),
    }
}
