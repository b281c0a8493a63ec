//! Allocating and freeing.

use std::ffi::c_void;

use ascend_sys::acl::*;

use crate::config::{Family, config};
use crate::entry::{Call, Out, Outcome};
use crate::memory::Place;
use crate::state::{self, State};

c_functions! { acl:
    aclrtMalloc(pointer: *mut *mut c_void, size: usize, policy: aclrtMemMallocPolicy) -> aclError =
        |_, pointer, size, policy| malloc(pointer, size, policy, 32);
    aclrtMallocAlign32(pointer: *mut *mut c_void, size: usize, policy: aclrtMemMallocPolicy) -> aclError =
        |_, pointer, size, policy| malloc(pointer, size, policy, 0);
    aclrtMallocHost(pointer: *mut *mut c_void, size: usize) -> aclError = malloc_host;
    aclrtFree(pointer: *mut c_void) -> aclError = |call, pointer| free(call, pointer, false);
    aclrtFreeHost(pointer: *mut c_void) -> aclError = |call, pointer| free(call, pointer, true);
    aclrtGetMemInfo(kind: aclrtMemAttr, free: *mut usize, total: *mut usize) -> aclError = info;
}

fn malloc(
    pointer: Out<*mut c_void>,
    size: usize,
    policy: aclrtMemMallocPolicy,
    padding: usize,
) -> Outcome {
    let padded = size
        .checked_next_multiple_of(32)
        .and_then(|size| size.checked_add(padding));
    let padded = padded
        .filter(|_| size > 0)
        .ok_or_else(|| failure!(ACL_ERROR_INVALID_PARAM, "the size {size} is not valid"))?;
    let pages = policy & !(ACL_MEM_TYPE_LOW_BAND_WIDTH | ACL_MEM_TYPE_HIGH_BAND_WIDTH);
    require!(
        pages <= ACL_MEM_MALLOC_HUGE1G_ONLY_P2P,
        ACL_ERROR_INVALID_PARAM,
        "the policy {policy:#x} is not valid"
    );
    let is_for_peers = matches!(
        pages,
        ACL_MEM_MALLOC_HUGE_FIRST_P2P
            ..=ACL_MEM_MALLOC_NORMAL_ONLY_P2P | ACL_MEM_MALLOC_HUGE1G_ONLY_P2P
    );
    // Huawei's runtime, `docs/zh/api_ref/25-02_Enumerations.md`.
    require!(
        !is_for_peers || config()?.family != Family::Ascend310B,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "a 310B has no P2P memory"
    );
    let mut state = state::lock();
    let device = state.devices.current()?.device;
    check_room(&state, device, padded)?;
    let start = state.memory.allocate(Place::Device(device), size, padded)?;
    if is_for_peers {
        state.memory.mark_for_peers(start);
    }
    pointer.set(std::ptr::without_provenance_mut(start))
}

pub(crate) fn check_room(state: &State, device: u32, bytes: usize) -> Outcome {
    let free = config()?.memory - state.memory.used(device);
    require!(
        bytes <= free,
        ACL_ERROR_RT_MEMORY_ALLOCATION,
        "device {device} is out of memory: {bytes} bytes needed, {free} free"
    );
    Ok(())
}

fn malloc_host(_: Call, pointer: Out<*mut c_void>, size: usize) -> Outcome {
    /// Pinned memory is all resident, so the host refuses what it could never hold.
    const MAX_PINNED: usize = 64 << 30;
    require!(size > 0, ACL_ERROR_INVALID_PARAM, "the size is 0");
    let mut state = state::lock();
    state.devices.current()?;
    require!(
        size <= MAX_PINNED,
        ACL_ERROR_RT_MEMORY_ALLOCATION,
        "the host cannot pin {size} bytes"
    );
    pointer.set(std::ptr::with_exposed_provenance_mut(
        state.memory.allocate(Place::Pinned, size, size)?,
    ))
}

fn free(call: Call, pointer: *mut c_void, pinned: bool) -> Outcome {
    if pointer.is_null() {
        return Err(call.null());
    }
    let mut state = state::lock();
    state.devices.current()?;
    state.free(call, pointer.addr(), pinned)
}

fn info(_: Call, kind: aclrtMemAttr, free: Out<usize>, total: Out<usize>) -> Outcome {
    let (config, state) = (config()?, state::lock());
    let device = state.devices.current()?.device;
    // Asking for HBM gives DDR where there is none, but not the other way round.
    let has_ddr = matches!(config.family, Family::Ascend310P | Family::Ascend310B);
    let size = if kind == ACL_HBM_MEM || (kind == ACL_DDR_MEM && has_ddr) {
        config.memory
    } else {
        0
    };
    free.set(size.saturating_sub(state.memory.used(device)))?;
    total.set(size)
}
