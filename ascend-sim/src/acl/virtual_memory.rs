//! Reserving addresses, and mapping physical memory to them.
//!
//! The arguments are checked as in Huawei's runtime, `src/acl/aclrt_impl/memory.cpp`, which gives
//! 100000, and then as in the driver's `devmm_svm.c`, which gives 107000. Neither asks for a context.

use std::ffi::c_void;

use ascend_sys::acl::*;

use super::allocation::check_room;
use crate::config::{Family, config};
use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::memory::PAGE;
use crate::state;

c_functions! { acl:
    aclrtMemGetAllocationGranularity(kind: *mut aclrtPhysicalMemProp, option: aclrtMemGranularityOptions, bytes: *mut usize) -> aclError = granularity;
    aclrtReserveMemAddress(pointer: *mut *mut c_void, size: usize, alignment: usize, wanted: *mut c_void, flags: u64) -> aclError = reserve;
    aclrtReleaseMemAddress(pointer: *mut c_void) -> aclError =
        |call, pointer| state::lock().release_addresses(call, address(call, pointer)?);
    aclrtMallocPhysical(handle: *mut aclrtDrvMemHandle, size: usize, kind: *const aclrtPhysicalMemProp, flags: u64) -> aclError = malloc_physical;
    aclrtFreePhysical(handle: aclrtDrvMemHandle) -> aclError =
        |call, handle| address(call, handle).and_then(|_| state::lock().free_physical(call, Handle::of(handle)));
    aclrtMapMem(pointer: *mut c_void, size: usize, offset: usize, handle: aclrtDrvMemHandle, flags: u64) -> aclError = map;
    aclrtUnmapMem(pointer: *mut c_void) -> aclError =
        |call, pointer| state::lock().unmap(call, address(call, pointer)?);
}

fn address(call: Call, pointer: *mut c_void) -> Outcome<usize> {
    Some(pointer.addr())
        .filter(|address| *address != 0)
        .ok_or_else(|| call.null())
}

/// The size of a page of this kind of memory.
fn page_size(kind: &aclrtPhysicalMemProp) -> Outcome<usize> {
    let (config, attribute, device) = (config()?, kind.memAttr, kind.location.id);
    require!(
        kind.location.type_ == ACL_MEM_LOCATION_TYPE_DEVICE,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "physical memory that is not on a device is not simulated"
    );
    let page = match attribute {
        ACL_HBM_MEM_HUGE
        | ACL_HBM_MEM_NORMAL
        | ACL_HBM_MEM_P2P_HUGE
        | ACL_HBM_MEM_P2P_NORMAL
        | ACL_MEM_NORMAL
        | ACL_MEM_HUGE
        | ACL_MEM_P2P_NORMAL
        | ACL_MEM_P2P_HUGE => PAGE,
        ACL_HBM_MEM_HUGE1G | ACL_HBM_MEM_P2P_HUGE1G | ACL_MEM_HUGE1G | ACL_MEM_P2P_HUGE1G => {
            1 << 30
        }
        _ => {
            return Err(failure!(
                ACL_ERROR_INVALID_PARAM,
                "the attribute {attribute} is not one of a device's memory"
            ));
        }
    };
    require!(
        (device as usize) < config.visible.len(),
        ACL_ERROR_RT_INVALID_DEVICEID,
        "there is no device {device}"
    );
    // `docs/zh/api_ref/11-04_virtual_memory_management.md`
    require!(
        page == PAGE || matches!(config.family, Family::A2 | Family::A3),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this chip has no pages of 1 GiB"
    );
    Ok(page)
}

unsafe fn granularity(
    call: Call,
    kind: *mut aclrtPhysicalMemProp,
    option: aclrtMemGranularityOptions,
    bytes: Out<usize>,
) -> Outcome {
    // SAFETY: the caller's pointer is NULL or valid.
    let page = page_size(unsafe { kind.as_ref() }.ok_or_else(|| call.null())?)?;
    require!(
        option <= ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
        ACL_ERROR_RT_PARAM_INVALID,
        "the option {option} is not valid"
    );
    bytes.set(page)
}

fn reserve(
    _: Call,
    pointer: Out<*mut c_void>,
    size: usize,
    alignment: usize,
    wanted: *mut c_void,
    flags: u64,
) -> Outcome {
    require!(
        size > 0 && flags <= 1,
        ACL_ERROR_INVALID_PARAM,
        "the size is 0, or the flags {flags} are not 0 or 1"
    );
    require!(
        alignment == 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "the alignment {alignment} is not 0"
    );
    require!(
        wanted.is_null(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "reserving at a given address is not simulated"
    );
    let mut state = state::lock();
    let device = state.devices.current().map_or(0, |context| context.device);
    pointer.set(std::ptr::without_provenance_mut(
        state.memory.reserve(device, size)?,
    ))
}

unsafe fn malloc_physical(
    call: Call,
    handle: Out<aclrtDrvMemHandle>,
    size: usize,
    kind: *const aclrtPhysicalMemProp,
    flags: u64,
) -> Outcome {
    // SAFETY: the caller's pointer is NULL or valid.
    let kind = unsafe { kind.as_ref() }.ok_or_else(|| call.null())?;
    require!(
        size > 0 && flags == 0,
        ACL_ERROR_INVALID_PARAM,
        "the size is 0, or the flags {flags} are not 0"
    );
    require!(
        kind.handleType == ACL_MEM_HANDLE_TYPE_NONE
            && kind.allocationType == ACL_MEM_ALLOCATION_TYPE_PINNED,
        ACL_ERROR_INVALID_PARAM,
        "the handle type must be NONE, and the allocation type PINNED"
    );
    let size = (size.checked_next_multiple_of(page_size(kind)?)).unwrap_or(usize::MAX);
    let (mut state, device) = (state::lock(), kind.location.id);
    check_room(&state, device, size)?;
    handle.set(state.memory.allocate_physical(device, size).pointer())
}

fn map(
    call: Call,
    pointer: *mut c_void,
    size: usize,
    offset: usize,
    handle: aclrtDrvMemHandle,
    flags: u64,
) -> Outcome {
    let start = address(call, handle).and(address(call, pointer))?;
    require!(
        size > 0 && flags == 0,
        ACL_ERROR_INVALID_PARAM,
        "the size is 0, or the flags {flags} are not 0"
    );
    require!(
        offset == 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "the offset {offset} is not 0"
    );
    state::lock().map(call, start, size, Handle::of(handle))
}
