//! Functions that torch_npu binds when it is loaded, and that are not simulated.
//!
//! Only the shared library has them. torch_npu chooses its code paths by which names exist, so
//! nothing belongs here that it would load without. A stub ignores its arguments, which C's calling
//! convention allows, and fails with a message that names it.

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicU64;

use ascend_sys::acl::ACL_ERROR_API_NOT_SUPPORT;

use crate::entry::{Outcome, Trait, enter};
use crate::summary;

fn refuse(name: &'static str, is_noted: bool) -> i32 {
    if is_noted {
        summary::note_not_simulated(name);
    }
    enter(
        name,
        &AtomicU64::new(0),
        Trait::Infallible,
        |_| -> Outcome { Err(failure!(ACL_ERROR_API_NOT_SUPPORT, "it is not simulated")) },
    )
}

macro_rules! stubs {
    ($($result:ty, $give:expr, noted: $is_noted:literal, [$($name:ident)*];)*) => {$($(
        #[allow(non_snake_case)]
        #[cfg_attr(any(ascend_sim_export = "8.1", ascend_sim_export = "9"), unsafe(no_mangle))]
        extern "C" fn $name() -> $result {
            $give(refuse(stringify!($name), $is_noted))
        }
    )*)*};
}

stubs! {
    i32, |code| code, noted: true, [
        MsprofRegisterCallback MsprofReportAdditionalInfo MsprofReportApi MsprofReportCompactInfo
        aclmdlInitDump aclmdlSetDump aclmdlFinalizeDump
        aclrtBinaryGetFunction aclrtBinaryLoadFromData aclrtGetFunctionAddr
        rtDevBinaryRegister rtFunctionRegister rtGetC2cCtrlAddr rtKernelLaunch
        aclrtDeviceGetBareTgid aclrtMemExportToShareableHandle aclrtMemImportFromShareableHandle
        aclrtMemSetPidToShareableHandle aclrtProcessReport
    ];
    u64, |_| 0, noted: true, [MsprofGetHashId MsprofSysCycleTime];

    // These describe a single operator, whose launch then fails under the operator's own name.
    i32, |code| code, noted: false, [
        aclSetTensorDescName aclSetTensorPlaceMent
        aclopSetAttrBool aclopSetAttrDataType aclopSetAttrFloat aclopSetAttrListBool aclopSetAttrListFloat
    ];
}

/// CANN's log, which is not kept. It is the one place where torch_npu says which aclnn operator it
/// looked for in vain, if `ASCEND_GLOBAL_LOG_LEVEL` is 2 or less (op-plugin's `op_api_common_base.h`).
///
/// The C function is variadic after `format`. On Linux, x86-64 and aarch64 pass variadic pointers
/// as they pass fixed ones.
///
/// # Safety
/// A non-null `format` is a C string, and the arguments after it are what it says that they are.
#[allow(non_snake_case)]
#[cfg_attr(
    any(ascend_sim_export = "8.1", ascend_sim_export = "9"),
    unsafe(no_mangle)
)]
unsafe extern "C" fn aclAppLog(
    _level: u32,
    _file: *const c_char,
    _function: *const c_char,
    _line: u32,
    format: *const c_char,
    symbol: *const c_char,
    library: *const c_char,
) {
    // SAFETY: the caller's promise. The two arguments are read only if `format` names two strings.
    let read = |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    // A test for an optional operator stops at its phase 2, so only a use looks for phase 1.
    if read(format) == Some(c"[PTA]:dlsym %s from %s failed, error:%s.")
        && read(library) == Some(c"libopapi.so")
        && let Some(symbol) = read(symbol).and_then(|symbol| symbol.to_str().ok())
        && let Some(operator) = symbol.strip_suffix("GetWorkspaceSize")
    {
        summary::note_not_simulated(operator);
    }
}
