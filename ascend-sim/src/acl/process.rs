//! Starting and ending ACL, and what describes the whole process.

use std::ffi::c_char;

use ascend_sys::acl::*;

use crate::config::{CannVersion, config};
use crate::entry::{self, Call, LAST_ERROR, Out, Outcome};
use crate::finding::FindingKind;
use crate::state::{self, Guard};

c_functions! { acl:
    aclInit(path: *const c_char) -> aclError = init;
    aclFinalize() -> aclError = |call| finalize(call, &mut state::lock());
    aclFinalizeReference(left: *mut u64) -> aclError = finalize_reference, [After8_1];
    aclGetRecentErrMsg() -> *const c_char = |_| Ok(entry::take_message()), [Infallible];
    aclrtPeekAtLastError(level: aclrtLastErrLevel) -> aclError = |_, _: u32| Ok(LAST_ERROR.get()), [Infallible];
    aclrtGetLastError(level: aclrtLastErrLevel) -> aclError = |_, _: u32| Ok(LAST_ERROR.take()), [Infallible];
    aclDataTypeSize(dtype: aclDataType) -> usize = |_, dtype| Ok(data_type_size(dtype)), [Infallible];
    aclrtGetSocName() -> *const c_char = |_| Ok(config()?.soc.as_ptr());
    aclrtGetRunMode(mode: *mut aclrtRunMode) -> aclError = |_, mode: Out<u32>| mode.set(ACL_HOST);
    aclrtGetVersion(major: *mut i32, minor: *mut i32, patch: *mut i32) -> aclError = version;
}

fn init(_: Call, _path: *const c_char) -> Outcome {
    let config = config()?;
    let mut state = state::lock();
    let once_only = config.cann == CannVersion::V8_1 && state.devices.finalized;
    require!(
        !once_only,
        ACL_ERROR_REPEAT_INITIALIZE,
        "CANN 8.1 starts only once in a process"
    );
    state.engine.start(config.seed)?;
    state.devices.init_count += 1;
    require!(
        state.devices.init_count == 1,
        ACL_ERROR_REPEAT_INITIALIZE,
        "ACL is already initialised"
    );
    Ok(())
}

fn finalize(call: Call, state: &mut Guard) -> Outcome {
    require!(
        state.devices.init_count > 0,
        ACL_ERROR_REPEAT_FINALIZE,
        "ACL is not initialised"
    );
    (state.devices.init_count, state.devices.finalized) = (0, true);
    for leak in state.alive() {
        state
            .findings
            .report(FindingKind::Leak, call, format!("{leak} is still alive"));
    }
    Ok(())
}

fn finalize_reference(call: Call, left: *mut u64) -> Outcome {
    let mut state = state::lock();
    if state.devices.init_count > 1 {
        state.devices.init_count -= 1;
    } else {
        finalize(call, &mut state)?;
    }
    if !left.is_null() {
        // SAFETY: the caller gave a place for the count.
        unsafe { left.write(state.devices.init_count) };
    }
    Ok(())
}

fn version(_: Call, major: Out<i32>, minor: Out<i32>, patch: Out<i32>) -> Outcome {
    major.set(1)?;
    minor.set(if config()?.cann == CannVersion::V8_1 {
        13
    } else {
        17
    })?;
    patch.set(0)
}

pub(crate) fn data_type_size(dtype: aclDataType) -> usize {
    match dtype {
        ACL_STRING | ACL_DT_UNDEFINED => 0,
        ACL_INT8 | ACL_UINT8 | ACL_BOOL => 1,
        ACL_FLOAT16 | ACL_BF16 | ACL_INT16 | ACL_UINT16 => 2,
        ACL_FLOAT | ACL_INT32 | ACL_UINT32 | ACL_COMPLEX32 => 4,
        ACL_COMPLEX128 => 16,
        // CANN says 8 for any type that it does not know, too.
        _ => 8,
    }
}
