//! Controlling and observing the simulated machine.
//!
//! The machine belongs to the whole process, so use these inside [`Machine::run`](crate::Machine::run).
//! Naming a C function that the simulator does not have is a mistake in the test, and panics.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crate::engine::{self, Cost, Task, TaskError};
use crate::entry::{Call, INJECTING, INJECTIONS, Injection};
use crate::finding::Finding;
use crate::handle::Handle;
use crate::library::symbols;
use crate::state;

/// Makes streams run nothing until they are forced to, which shows a missing wait at once.
///
/// It has no effect after `aclInit`, or where `ASCEND_SIM_SEED` is set.
#[cfg_attr(not(ascend_api_check), doc(hidden))]
pub fn prefer_lazy_streams() {
    state::lock().engine.prefer_lazy();
}

/// Keeps a stream from starting any task, until the result is dropped.
pub fn hold(stream: *mut c_void) -> Hold {
    let hold = Hold(Handle::of(stream));
    state::lock()
        .engine
        .streams
        .entry(hold.0)
        .and_modify(|stream| stream.holds += 1);
    hold
}

/// A held stream. See [`hold`].
#[derive(Debug)]
#[must_use = "dropping it releases the stream"]
pub struct Hold(Handle);

impl Drop for Hold {
    fn drop(&mut self) {
        state::lock()
            .engine
            .streams
            .entry(self.0)
            .and_modify(|stream| stream.holds -= 1);
        engine::wake();
    }
}

/// Queues a task that takes `time` and no CPU, to stand for a computation.
pub fn occupy(stream: *mut c_void, time: Duration) {
    engine::enqueue(
        &mut state::lock(),
        Handle::of(stream),
        Task::new(Call("occupy"), Cost::Fixed(time), || Ok(())),
    );
}

/// Queues a kernel that faults with `code`, which the stream's next synchronize returns.
pub fn fault(stream: *mut c_void, code: i32) {
    let task = Task::new(Call("a kernel"), Cost::Kernel, move || {
        Err(TaskError::Fault(failure!(code, "injected fault")))
    });
    engine::enqueue(&mut state::lock(), Handle::of(stream), task);
}

/// Gives each device a link of this speed in each direction. Copies that share one take turns.
pub fn set_link(bytes_per_second: u64, latency: Duration) {
    state::lock().links.speed = Some((bytes_per_second.max(1), latency));
}

/// Makes every operator take at least `time`.
pub fn set_kernel_time(time: Duration) {
    state::lock().links.kernel_time = time;
}

#[track_caller]
fn known(function: &str) -> &'static str {
    let name = symbols()
        .map(|symbol| symbol.name)
        .find(|name| *name == function);
    name.unwrap_or_else(|| panic!("the simulator has no function {function}"))
}

fn inject(function: Option<&'static str>, nth: u64, code: i32) {
    INJECTIONS.lock().pending.push(Injection {
        function,
        calls_left: nth.max(1),
        code,
    });
    INJECTING.store(true, Ordering::Release);
}

/// Makes the `nth` call of `function` from now, counting from 1, return `code` and do nothing.
#[track_caller]
pub fn fail_call(function: &str, nth: u64, code: i32) {
    inject(Some(known(function)), nth, code);
}

/// Like [`fail_call`], counting the calls of every function that can fail.
pub fn fail_any_call(nth: u64, code: i32) {
    inject(None, nth, code);
}

/// Cancels the injected failures that have not happened yet. Returns the functions that were made to
/// fail since the last call.
pub fn stop_failing() -> Vec<&'static str> {
    std::mem::take(&mut *INJECTIONS.lock()).fired
}

/// Takes the findings so far, so that they fail neither the next synchronize nor the test.
pub fn take_findings() -> Vec<Finding> {
    state::lock().findings.take()
}

/// One line for each allocation, context, stream, event, descriptor, executor and channel alive.
pub fn alive() -> Vec<String> {
    state::lock().alive()
}

/// Calls made, and bytes that they asked to copy.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Bytes copied from the host to a device.
    pub host_to_device: u64,
    /// Bytes copied from a device to the host.
    pub device_to_host: u64,
    /// Bytes copied within a device or between two.
    pub device_to_device: u64,
    calls: BTreeMap<&'static str, u64>,
}

impl Counters {
    /// The totals of this process.
    pub fn now() -> Self {
        let [host_to_device, device_to_host, device_to_device] = state::lock().links.bytes;
        let calls = symbols().map(|symbol| (symbol.name, symbol.calls.load(Ordering::Relaxed)));
        Self {
            host_to_device,
            device_to_host,
            device_to_device,
            calls: calls.filter(|(_, calls)| *calls > 0).collect(),
        }
    }

    /// What was counted, on any thread, while `work` ran.
    pub fn during(work: impl FnOnce()) -> Self {
        let before = Self::now();
        work();
        let mut after = Self::now();
        after.host_to_device -= before.host_to_device;
        after.device_to_host -= before.device_to_host;
        after.device_to_device -= before.device_to_device;
        after.calls.retain(|name, calls| {
            *calls -= before.calls.get(name).unwrap_or(&0);
            *calls > 0
        });
        after
    }

    /// Calls of one function.
    #[track_caller]
    pub fn calls(&self, function: &str) -> u64 {
        self.calls.get(known(function)).copied().unwrap_or(0)
    }

    /// Calls of all functions that have `part` in their name, such as `"Event"` or `"Malloc"`.
    #[track_caller]
    pub fn calls_matching(&self, part: &str) -> u64 {
        assert!(
            symbols().any(|symbol| symbol.name.contains(part)),
            "no function has {part} in its name"
        );
        self.calls
            .iter()
            .filter(|(name, _)| name.contains(part))
            .map(|(_, calls)| calls)
            .sum()
    }

    /// Calls of all functions.
    pub fn total_calls(&self) -> u64 {
        self.calls.values().sum()
    }
}

/// The CPU time that the simulator has used: on its own threads, and in its functions on all others.
///
/// To get a program's own cost, subtract the difference of two readings from the process's CPU time
/// over the same period. The first reading starts the meter, which makes every later C call a little
/// slower.
pub fn cpu_time() -> Duration {
    Duration::from_nanos(crate::meter::nanoseconds())
}
