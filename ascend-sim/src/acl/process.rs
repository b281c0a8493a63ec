//! Starting and ending ACL, and what describes the whole process.

use std::ffi::{CStr, c_char};

use ascend_sys::acl::*;

use super::{device, init_file};
use crate::config::{CannVersion, config};
use crate::entry::{self, Call, LAST_ERROR, Outcome};
use crate::finding::FindingKind;
use crate::state::{self, Guard};
use crate::trace;

c_functions! { acl:
    aclInit(path: *const c_char) -> aclError = init;
    aclFinalize() -> aclError = |call| finalize(call, &mut state::lock());
    aclFinalizeReference(left: *mut u64) -> aclError = finalize_reference, [After8_1];
    aclGetRecentErrMsg() -> *const c_char = |_| Ok(entry::take_message()), [Infallible];
    aclrtPeekAtLastError(level: aclrtLastErrLevel) -> aclError = |_, _: u32| Ok(LAST_ERROR.get()), [Infallible];
    aclrtGetLastError(level: aclrtLastErrLevel) -> aclError = |_, _: u32| Ok(LAST_ERROR.take()), [Infallible];
    aclDataTypeSize(dtype: aclDataType) -> usize = |_, dtype| Ok(data_type_size(dtype)), [Infallible];
}

unsafe fn init(_: Call, path: *const c_char) -> Outcome {
    let config = config()?;
    let mut state = state::lock();
    let once_only = config.cann == CannVersion::V8_1 && state.devices.finalized;
    require!(
        !once_only,
        ACL_ERROR_REPEAT_INITIALIZE,
        "CANN 8.1 starts only once in a process"
    );
    // A repeated call does not read its file.
    let default_device = if path.is_null() || state.devices.init_count > 0 {
        None
    } else {
        // SAFETY: the caller gave a C string.
        init_file::default_device(unsafe { CStr::from_ptr(path) })?
    };
    let default_device = default_device
        .map(|id| device::checked(id as i32))
        .transpose()?;
    trace::start()?;
    state.engine.start(config.seed)?;
    state.devices.init_count += 1;
    require!(
        state.devices.init_count == 1,
        ACL_ERROR_REPEAT_INITIALIZE,
        "ACL is already initialised"
    );
    state.devices.default_device = default_device;
    device::open_default(&mut state)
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
