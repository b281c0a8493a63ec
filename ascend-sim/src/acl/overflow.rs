//! What kernels give for a result that is infinite or NaN.
//!
//! CANN keeps the mode three times: for the process, for each device, and for each stream, which
//! copies its device's when it is created (runtime `api_impl.cc:6925`, `stream.cc:705`).

use ascend_sys::acl::*;
use rustc_hash::FxHashMap;

use crate::config::{Family, config};
use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::state::{self, State};

c_functions! { acl:
    aclrtGetDeviceSatMode(mode: *mut aclrtFloatOverflowMode) -> aclError = get;
    aclrtSetDeviceSatMode(mode: aclrtFloatOverflowMode) -> aclError = set;
}

/// True is saturation. A mode that was never set is the chip's default.
#[derive(Default)]
pub(super) struct OverflowModes {
    process: Option<bool>,
    devices: FxHashMap<u32, Option<bool>>,
}

/// The other chips have both modes, and start with infinity and NaN (runtime `raw_device.cc:583`,
/// and `supportOverflowMode` in each `config/*/dev_info_reg.cc`).
fn always_saturates() -> Outcome<bool> {
    Ok(!matches!(config()?.family, Family::A2 | Family::A3))
}

impl OverflowModes {
    /// `aclrtSetDevice` gives the device the mode of the process (runtime `api_impl.cc:3465`).
    pub(super) fn on_set_device(&mut self, device: u32) {
        self.devices.insert(device, self.process);
    }

    /// Whether a stream that is created on `device` now saturates.
    pub(super) fn saturates(&self, device: u32) -> Outcome<bool> {
        let mode = self.devices.get(&device).copied().flatten();
        mode.map_or_else(always_saturates, Ok)
    }
}

impl State {
    /// Whether kernels on `stream` give the largest number for infinity, and 0 for NaN.
    pub(crate) fn saturates(&self, stream: Handle) -> bool {
        (self.engine.streams.get(&stream)).is_some_and(|stream| stream.saturates)
    }
}

/// Despite its name, this reports the mode of the process, and needs no context.
fn get(_: Call, mode: Out<aclrtFloatOverflowMode>) -> Outcome {
    let process = state::lock().devices.overflow.process;
    mode.set(match process.map_or_else(always_saturates, Ok)? {
        true => ACL_RT_OVERFLOW_MODE_SATURATION,
        false => ACL_RT_OVERFLOW_MODE_INFNAN,
    })
}

/// The checks are those of runtime `api_c.cc:3141` and `api_error.cc:5992`.
fn set(_: Call, mode: aclrtFloatOverflowMode) -> Outcome {
    require!(
        mode < ACL_RT_OVERFLOW_MODE_UNDEF,
        ACL_ERROR_RT_PARAM_INVALID,
        "the mode {mode} is neither 0 nor 1"
    );
    let saturates = mode == ACL_RT_OVERFLOW_MODE_SATURATION;
    require!(
        saturates || !always_saturates()?,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this chip has only the saturation mode"
    );
    let devices = &mut state::lock().devices;
    devices.overflow.process = Some(saturates);
    if let Ok(context) = devices.current() {
        devices.overflow.on_set_device(context.device);
    }
    Ok(())
}
