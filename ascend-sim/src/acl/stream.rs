//! Streams.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use ascend_sys::acl::*;

use crate::config::config;
use crate::engine::{self, Cost, Task};
use crate::entry::{Call, Failure, Out, Outcome};
use crate::finding::FindingKind;
use crate::graph;
use crate::handle::Handle;
use crate::state::{self, Guard, State};

c_functions! { acl:
    aclrtCreateStream(stream: *mut aclrtStream) -> aclError = create;
    aclrtCreateStreamWithConfig(stream: *mut aclrtStream, priority: u32, flags: u32) -> aclError =
        |call, stream, _: u32, _: u32| create(call, stream);
    aclrtDestroyStream(stream: aclrtStream) -> aclError = |call, stream| destroy(call, stream, false);
    aclrtDestroyStreamForce(stream: aclrtStream) -> aclError = |call, stream| destroy(call, stream, true);
    aclrtSynchronizeStream(stream: aclrtStream) -> aclError = |call, stream| synchronize(call, stream, -1);
    aclrtSynchronizeStreamWithTimeout(stream: aclrtStream, timeout: i32) -> aclError = synchronize;
    aclrtStreamQuery(stream: aclrtStream, status: *mut aclrtStreamStatus) -> aclError = query;
    aclrtLaunchHostFunc(stream: aclrtStream, function: aclrtHostFunc, argument: *mut c_void) -> aclError = launch_host_function, [After8_1];
}

impl State {
    /// The stream that a call means, which must be of the current context, and its device.
    pub(crate) fn stream(&mut self, call: Call, handle: Handle) -> Outcome<(Handle, u32)> {
        let context = self.devices.current()?;
        let handle = if handle.is_null() {
            context.default_stream
        } else {
            handle
        };
        let Some(stream) = self.engine.streams.get(&handle) else {
            return Err(self.stale(call, "stream", handle));
        };
        require!(
            stream.context == context.handle,
            ACL_ERROR_RT_STREAM_CONTEXT,
            "stream {handle} is of context {} on device {}, but the current one is {} on device {}",
            stream.context,
            stream.device,
            context.handle,
            context.device
        );
        Ok((handle, stream.device))
    }

    /// Reports a handle that is not alive. In CANN it is a pointer, so anything could happen.
    pub(crate) fn stale(&mut self, call: Call, what: &str, handle: Handle) -> Failure {
        if handle.is_null() {
            return call.null();
        }
        let kind = if call.0.contains("Destroy") {
            FindingKind::DoubleFree
        } else {
            FindingKind::UseAfterFree
        };
        let failure = failure!(
            ACL_ERROR_RT_INVALID_HANDLE,
            "{what} {handle} has been destroyed, or never existed"
        );
        self.findings.report(kind, call, failure.message.clone());
        failure
    }
}

pub(crate) fn add(
    state: &mut Guard,
    context: Handle,
    device: u32,
    is_default: bool,
) -> Outcome<Handle> {
    let limit = config()?.family.max_streams();
    let count = state
        .engine
        .streams
        .values()
        .filter(|stream| stream.device == device)
        .count();
    require!(
        count < limit,
        ACL_ERROR_RT_NO_STREAM_RESOURCE,
        "device {device} has all its {limit} streams in use"
    );
    let saturates = state.devices.overflow.saturates(device)?;
    Ok((state.engine).add_stream(context, device, is_default, saturates))
}

fn create(_: Call, stream: Out<aclrtStream>) -> Outcome {
    let mut state = state::lock();
    let context = state.devices.current()?;
    stream.set(add(&mut state, context.handle, context.device, false)?.pointer())
}

fn destroy(call: Call, stream: Handle, force: bool) -> Outcome {
    if stream.is_null() {
        return Err(call.null());
    }
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    if !force {
        let tail = state.engine.tail(stream);
        engine::wait(&mut state, &tail, None);
    }
    engine::remove_stream(&mut state, stream);
    Ok(())
}

/// When a wait of `timeout` milliseconds ends; -1 is never.
pub(super) fn deadline(timeout: i32) -> Outcome<Option<Instant>> {
    require!(
        timeout == -1 || timeout > 0,
        ACL_ERROR_RT_PARAM_INVALID,
        "the timeout {timeout} is neither -1 nor positive"
    );
    Ok(u64::try_from(timeout)
        .ok()
        .map(|timeout| Instant::now() + Duration::from_millis(timeout)))
}

/// Waits for a stream. Only this reports its fault, and only once: events and queries never do.
pub(super) fn finish(state: &mut Guard, stream: Handle, deadline: Option<Instant>) -> Outcome {
    state.graphs.check_not_capturing(stream)?;
    let tail = state.engine.tail(stream);
    require!(
        engine::wait(state, &tail, deadline),
        ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
        "stream {stream} did not finish in time"
    );
    match state
        .engine
        .streams
        .get_mut(&stream)
        .and_then(|stream| stream.fault.take())
    {
        Some(fault) => Err(fault),
        None => state.findings.announce(),
    }
}

fn synchronize(call: Call, stream: Handle, timeout: i32) -> Outcome {
    let (deadline, mut state) = (deadline(timeout)?, state::lock());
    let (stream, _) = state.stream(call, stream)?;
    finish(&mut state, stream, deadline)
}

fn query(call: Call, stream: Handle, status: Out<aclrtStreamStatus>) -> Outcome {
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let tail = state.engine.tail(stream);
    status.set(if engine::poll(&mut state, &tail) {
        ACL_STREAM_STATUS_COMPLETE
    } else {
        ACL_STREAM_STATUS_NOT_READY
    })
}

unsafe fn launch_host_function(
    call: Call,
    stream: Handle,
    function: aclrtHostFunc,
    argument: *mut c_void,
) -> Outcome {
    let (function, argument) = (
        function.ok_or_else(|| call.null())?,
        argument.expose_provenance(),
    );
    let mut state = state::lock();
    let (stream, _) = state.stream(call, stream)?;
    graph::submit(&mut state, call, stream, move |state, stream| {
        let pending = state.engine.host_functions.clone();
        let task = Task::new(call, Cost::Fixed(Duration::ZERO), move || {
            // SAFETY: the caller gave a function that may run on any thread with this argument.
            unsafe { function(std::ptr::with_exposed_provenance_mut(argument)) };
            drop(pending);
            Ok(())
        });
        engine::enqueue(state, stream, task);
        Ok(())
    })
}
