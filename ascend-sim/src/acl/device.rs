//! Devices, contexts and peer access.

use std::cell::Cell;

use ascend_sys::acl::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::overflow::OverflowModes;
use super::stream;
use crate::config::config;
use crate::engine;
use crate::entry::{Call, Out, Outcome};
use crate::handle::{Handle, Table};
use crate::state::{self, Guard};

c_functions! { acl:
    aclrtGetDeviceCount(count: *mut u32) -> aclError = device_count;
    aclrtSetDevice(device: i32) -> aclError = set_device;
    aclrtGetDevice(device: *mut i32) -> aclError = get_device;
    aclrtResetDevice(device: i32) -> aclError = |_, device| reset(device, false);
    aclrtResetDeviceForce(device: i32) -> aclError = |_, device| reset(device, true);
    aclrtSynchronizeDevice() -> aclError = synchronize;
    aclrtCreateContext(context: *mut aclrtContext, device: i32) -> aclError = create_context;
    aclrtDestroyContext(context: aclrtContext) -> aclError = destroy_context;
    aclrtSetCurrentContext(context: aclrtContext) -> aclError = set_context;
    aclrtGetCurrentContext(context: *mut aclrtContext) -> aclError =
        |_, context: Out<aclrtContext>| context.set(state::lock().devices.current()?.handle.pointer());
    aclrtGetPrimaryCtxState(device: i32, flags: *mut u32, active: *mut i32) -> aclError = default_context_state, [After8_1];
    aclrtDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) -> aclError = can_access_peer;
    aclrtDeviceEnablePeerAccess(peer: i32, flags: u32) -> aclError = enable_peer_access;
    aclrtDeviceDisablePeerAccess(peer: i32) -> aclError = disable_peer_access;
}

thread_local! {
    static CURRENT: Cell<Handle> = const { Cell::new(Handle::NULL) };
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Context {
    pub(crate) handle: Handle,
    pub(crate) device: u32,
    pub(crate) default_stream: Handle,
    is_default: bool,
}

#[derive(Default)]
pub(crate) struct Devices {
    pub(super) init_count: u64,
    pub(super) finalized: bool,
    contexts: Table<Context>,
    /// Each open device's default context, and how often `aclrtSetDevice` has asked for it.
    open: FxHashMap<u32, (Handle, Cell<u64>)>,
    /// From `aclInit`'s file. Its context is kept ready, with a count of 0 until a thread uses it.
    pub(super) default_device: Option<u32>,
    peers: FxHashSet<(u32, u32)>,
    pub(super) overflow: OverflowModes,
    pub(super) event_ids: FxHashMap<u32, super::event::Id>,
}

impl Devices {
    /// The calling thread's context. A thread that has none sets the default device, if there is one
    /// (`Runtime::CurrentContext` in Huawei's runtime).
    pub(crate) fn current(&self) -> Outcome<Context> {
        if let Some(device) = self.implicit_device()
            && let Some((context, references)) = self.open.get(&device)
        {
            references.set(references.get() + 1);
            CURRENT.set(*context);
        }
        let context = self
            .contexts
            .get(&CURRENT.get())
            .filter(|_| self.init_count > 0);
        context
            .copied()
            .ok_or_else(|| failure!(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context"))
    }

    fn implicit_device(&self) -> Option<u32> {
        self.default_device
            .filter(|_| CURRENT.get().is_null() && self.init_count > 0)
    }

    /// Whether copies may pass between two devices, which each must allow.
    pub(crate) fn can_copy_between(&self, a: u32, b: u32) -> bool {
        a == b || (self.peers.contains(&(a, b)) && self.peers.contains(&(b, a)))
    }

    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let made = self.contexts.values().filter(|context| !context.is_default);
        made.map(|context| format!("context {} on device {}", context.handle, context.device))
    }
}

pub(super) fn checked(device: i32) -> Outcome<u32> {
    let count = config()?.visible.len();
    require!(
        usize::try_from(device).is_ok_and(|device| device < count),
        ACL_ERROR_RT_INVALID_DEVICEID,
        "there is no device {device} among {count}"
    );
    Ok(device as u32)
}

fn device_count(_: Call, count: Out<u32>) -> Outcome {
    let visible = config()?.visible.len();
    require!(visible > 0, ACL_ERROR_RT_NO_DEVICE, "no device is visible");
    count.set(visible as u32)
}

/// `Runtime::GetPrimaryCtxState`, in Huawei's runtime.
fn default_context_state(_: Call, device: i32, flags: Handle, active: Out<i32>) -> Outcome {
    require!(
        flags.is_null(),
        ACL_ERROR_INVALID_PARAM,
        "flags is reserved, and must be NULL"
    );
    let (device, state) = (checked(device)?, state::lock());
    let open = state.devices.open.get(&device);
    active.set(open.is_some_and(|(_, count)| count.get() > 0).into())
}

fn add_context(state: &mut Guard, device: u32, is_default: bool) -> Outcome<Handle> {
    require!(
        state.devices.init_count > 0,
        ACL_ERROR_UNINITIALIZE,
        "aclInit has not been called"
    );
    let handle = Handle::fresh();
    let default_stream = stream::add(state, handle, device, true)?;
    state.devices.contexts.insert(
        handle,
        Context {
            handle,
            device,
            default_stream,
            is_default,
        },
    );
    Ok(handle)
}

fn streams_of(state: &Guard, context: Handle) -> Vec<Handle> {
    let streams = state
        .engine
        .streams
        .iter()
        .filter(|(_, stream)| stream.context == context);
    let mut handles: Vec<_> = streams.map(|(handle, _)| *handle).collect();
    handles.sort_unstable();
    handles
}

fn remove_context(state: &mut Guard, context: Handle) {
    for stream in streams_of(state, context) {
        let tail = state.engine.tail(stream);
        engine::wait(state, &tail, None);
        engine::remove_stream(state, stream);
    }
    state.devices.contexts.remove(&context);
}

/// Gives a device's default context, which it makes if there is none, and adds to its count.
fn open(state: &mut Guard, device: u32, added: u64) -> Outcome<Handle> {
    let (context, references) = match state.devices.open.get(&device) {
        Some((context, references)) if state.devices.init_count > 0 => (*context, references.get()),
        _ => (add_context(state, device, true)?, 0),
    };
    state
        .devices
        .open
        .insert(device, (context, Cell::new(references + added)));
    state.devices.overflow.on_set_device(device);
    Ok(context)
}

pub(super) fn open_default(state: &mut Guard) -> Outcome {
    let device = state
        .devices
        .default_device
        .filter(|_| state.devices.init_count > 0);
    device.map_or(Ok(()), |device| open(state, device, 0).map(drop))
}

fn set_device(_: Call, device: i32) -> Outcome {
    CURRENT.set(open(&mut state::lock(), checked(device)?, 1)?);
    Ok(())
}

/// Asking does not set the default device.
fn get_device(_: Call, device: Out<i32>) -> Outcome {
    let devices = &state::lock().devices;
    let current = || devices.current().map(|context| context.device);
    device.set(devices.implicit_device().map_or_else(current, Ok)? as i32)
}

fn reset(device: i32, force: bool) -> Outcome {
    let (device, mut state) = (checked(device)?, state::lock());
    let open = state.devices.open.get(&device);
    let Some((context, references)) = open.filter(|(_, references)| references.get() > 0) else {
        return Err(failure!(
            ACL_ERROR_RT_CONTEXT_NULL,
            "device {device} is not open"
        ));
    };
    if references.get() > 1 && !force {
        references.set(references.get() - 1);
        return Ok(());
    }
    let context = *context;
    state.devices.open.remove(&device);
    remove_context(&mut state, context);
    if CURRENT.get() == context {
        CURRENT.set(Handle::NULL);
    }
    open_default(&mut state)
}

fn synchronize(_: Call) -> Outcome {
    let mut state = state::lock();
    let context = state.devices.current()?.handle;
    let streams = streams_of(&state, context).into_iter();
    let results: Vec<_> = streams
        .map(|stream| stream::finish(&mut state, stream, None))
        .collect();
    results.into_iter().collect()
}

fn create_context(_: Call, context: Out<aclrtContext>, device: i32) -> Outcome {
    let handle = add_context(&mut state::lock(), checked(device)?, false)?;
    CURRENT.set(handle);
    context.set(handle.pointer())
}

fn find_context(call: Call, state: &Guard, handle: Handle) -> Outcome<Context> {
    if handle.is_null() {
        return Err(call.null());
    }
    let context = state.devices.contexts.get(&handle).copied();
    context.ok_or_else(|| failure!(ACL_ERROR_RT_CONTEXT_NULL, "context {handle} does not exist"))
}

fn destroy_context(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let context = find_context(call, &state, handle)?;
    require!(
        !context.is_default,
        ACL_ERROR_RT_PARAM_INVALID,
        "a default context cannot be destroyed"
    );
    remove_context(&mut state, handle);
    Ok(())
}

fn set_context(call: Call, handle: Handle) -> Outcome {
    CURRENT.set(find_context(call, &state::lock(), handle)?.handle);
    Ok(())
}

fn pair(device: i32, peer: i32) -> Outcome<(u32, u32)> {
    require!(
        device != peer,
        ACL_ERROR_INVALID_PARAM,
        "device {device} is not its own peer"
    );
    Ok((checked(device)?, checked(peer)?))
}

fn can_access_peer(_: Call, can: Out<i32>, device: i32, peer: i32) -> Outcome {
    pair(device, peer)?;
    can.set(config()?.peer_access.into())
}

fn enable_peer_access(_: Call, peer: i32, flags: u32) -> Outcome {
    require!(flags == 0, ACL_ERROR_FEATURE_UNSUPPORTED, "flags must be 0");
    let mut state = state::lock();
    let pair = pair(state.devices.current()?.device as i32, peer)?;
    require!(
        config()?.peer_access,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "these devices have no peer access"
    );
    state.devices.peers.insert(pair);
    Ok(())
}

fn disable_peer_access(_: Call, peer: i32) -> Outcome {
    let mut state = state::lock();
    let pair = pair(state.devices.current()?.device as i32, peer)?;
    state.devices.peers.remove(&pair);
    Ok(())
}
