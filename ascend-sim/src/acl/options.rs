//! Options that frameworks set at start-up.
//!
//! They are checked as CANN checks them, and change nothing here: the simulator's kernels are always
//! deterministic, it compiles no operator, and a stream's wait for an event has no time limit.

use std::ffi::c_char;
use std::sync::atomic::{AtomicI64, Ordering};

use ascend_sys::acl::*;

use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::state;

c_functions! { acl:
    aclrtGetSysParamOpt(option: aclSysParamOpt, value: *mut i64) -> aclError =
        |_, option, value: Out<i64>| value.set(process_option(option)?.load(Ordering::Relaxed));
    aclrtSetSysParamOpt(option: aclSysParamOpt, value: i64) -> aclError = set_for_process;
    aclrtCtxSetSysParamOpt(option: aclSysParamOpt, value: i64) -> aclError = set_for_context;
    aclrtSetStreamOverflowSwitch(stream: aclrtStream, flag: u32) -> aclError = set_switch;
    aclrtSetStreamAttribute(stream: aclrtStream, attribute: aclrtStreamAttr, value: *mut aclrtStreamAttrValue) -> aclError =
        set_stream_attribute, [After8_1];
    aclrtSetOpWaitTimeout(seconds: u32) -> aclError = |_, _: u32| Ok(());
    aclSetCompileopt(option: aclCompileOpt, value: *const c_char) -> aclError =
        |call: Call, _: aclCompileOpt, value: *const c_char| if value.is_null() { Err(call.null()) } else { Ok(()) };
}

/// The ranges are those of `rtSetSysParamOpt`, in Huawei's runtime.
fn process_option(option: aclSysParamOpt) -> Outcome<&'static AtomicI64> {
    static VALUES: [AtomicI64; 4] = [const { AtomicI64::new(0) }; 4];
    VALUES
        .get(option as usize)
        .ok_or_else(|| failure!(ACL_ERROR_INVALID_PARAM, "there is no option {option}"))
}

fn check_value(option: aclSysParamOpt, value: i64) -> Outcome {
    let most = if option == ACL_OPT_DETERMINISTIC {
        3
    } else {
        1
    };
    require!(
        (0..=most).contains(&value),
        ACL_ERROR_RT_PARAM_INVALID,
        "the value {value} of option {option} is not from 0 to {most}"
    );
    Ok(())
}

fn set_for_process(_: Call, option: aclSysParamOpt, value: i64) -> Outcome {
    let kept = process_option(option)?;
    check_value(option, value)?;
    kept.store(value, Ordering::Relaxed);
    Ok(())
}

fn set_for_context(_: Call, option: aclSysParamOpt, value: i64) -> Outcome {
    require!(
        option <= 2,
        ACL_ERROR_INVALID_PARAM,
        "a context has no option {option}"
    );
    check_value(option, value)?;
    state::lock().devices.current().map(drop)
}

/// # Safety
/// `value` must be NULL, or point to the member that `attribute` names.
unsafe fn set_stream_attribute(
    call: Call,
    stream: Handle,
    attribute: aclrtStreamAttr,
    value: *mut aclrtStreamAttrValue,
) -> Outcome {
    if value.is_null() {
        return Err(call.null());
    }
    match attribute {
        ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK | ACL_STREAM_ATTR_CACHE_OP_INFO => {
            // SAFETY: the caller's promise. Both members are a `u32` at the union's start.
            set_switch(call, stream, unsafe { value.cast::<u32>().read() })
        }
        ACL_STREAM_ATTR_FAILURE_MODE
        | ACL_STREAM_ATTR_USER_CUSTOM_TAG
        | ACL_STREAM_ATTR_PRIORITY => Err(failure!(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "stream attribute {attribute} is not simulated"
        )),
        _ => Err(failure!(
            ACL_ERROR_RT_PARAM_INVALID,
            "there is no stream attribute {attribute}"
        )),
    }
}

fn set_switch(call: Call, stream: Handle, flag: u32) -> Outcome {
    require!(
        flag <= 1,
        ACL_ERROR_RT_PARAM_INVALID,
        "the flag {flag} is neither 0 nor 1"
    );
    state::lock().stream(call, stream).map(drop)
}
