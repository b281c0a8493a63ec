//! Copies and memsets. The blocking ones wait for no stream.

use std::ffi::c_void;
use std::time::Duration;

use ascend_sys::acl::*;

use crate::config::{CannVersion, Checks, Family, checks, config};
use crate::engine::{self, Cost, Task, TaskError};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::graph;
use crate::handle::Handle;
use crate::link::{Direction, sleep_until};
use crate::memory::{Located, Place, Region};
use crate::race::{Access, Footprint};
use crate::state::{self, Guard, State};
use crate::trace;

c_functions! { acl:
    aclrtMemcpy(to: *mut c_void, room: usize, from: *const c_void, count: usize, kind: aclrtMemcpyKind) -> aclError = copy;
    aclrtMemcpyAsync(to: *mut c_void, room: usize, from: *const c_void, count: usize, kind: aclrtMemcpyKind, stream: aclrtStream) -> aclError = copy_async;
    aclrtMemset(to: *mut c_void, room: usize, value: i32, count: usize) -> aclError =
        |call, to, room, value, count| memset(call, to, room, value, count, None);
    aclrtMemsetAsync(to: *mut c_void, room: usize, value: i32, count: usize, stream: aclrtStream) -> aclError =
        |call, to, room, value, count, stream| memset(call, to, room, value, count, Some(stream));
}

const ASYNC_ALIGNMENT: usize = 64;

/// CANN 9 returns at once for a count of 0 (`memory.cpp` in Huawei's runtime). CANN 8.5 refuses it.
fn passes_as_empty(count: usize) -> bool {
    count == 0
        && config()
            .is_ok_and(|config| config.checks != Checks::Strict && config.cann == CannVersion::V9)
}

/// One end of a copy.
struct End {
    footprint: Footprint,
    side: Side,
}

impl End {
    fn address(&self) -> usize {
        self.footprint.bounds.start
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Device(u32),
    Pinned,
    Pageable,
    Freed,
}

impl State {
    fn end(&self, call: Call, pointer: *const c_void, room: usize, count: usize) -> Outcome<End> {
        if pointer.is_null() {
            return Err(call.null());
        }
        let footprint =
            Footprint::dense(pointer.addr(), count).filter(|_| (1..=room).contains(&count));
        let footprint = footprint.ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_PARAM_INVALID,
                "the count {count} is not from 1 to destMax, {room}"
            )
        })?;
        let side = match self.memory.locate(pointer.addr()) {
            Located::Live(allocation) => match allocation.place {
                Place::Device(device) => Side::Device(device),
                Place::Pinned => Side::Pinned,
            },
            Located::Freed(_) => Side::Freed,
            Located::Pageable => Side::Pageable,
        };
        Ok(End { footprint, side })
    }

    /// Counts a copy, and checks that its devices can reach each other and the stream's.
    fn route(
        &mut self,
        call: Call,
        to: &End,
        from: &End,
        stream: Option<(Handle, u32)>,
    ) -> Option<(u32, Direction)> {
        let (a, b, direction) = match (from.side, to.side) {
            (Side::Device(a), Side::Device(b)) => (a, b, Direction::DeviceToDevice),
            (Side::Device(a), _) => (a, a, Direction::DeviceToHost),
            (_, Side::Device(b)) => (b, b, Direction::HostToDevice),
            _ => return None,
        };
        let addresses = || format!("{:#x} to {:#x}", from.address(), to.address());
        if !self.devices.can_copy_between(a, b) {
            self.findings.report(
                FindingKind::WrongDevice,
                call,
                format!(
                    "it copies {}, from device {a} to {b}, without peer access both ways",
                    addresses()
                ),
            );
        }
        if a != b
            && let Some(problem) = [to, from]
                .into_iter()
                .find_map(|end| self.unfit_for_peers(end, stream.is_some()))
        {
            let message = format!("it copies {} between devices, but {problem}", addresses());
            self.findings
                .report(FindingKind::WrongDevice, call, message);
        }
        if let Some((stream, device)) = stream.filter(|(_, device)| ![a, b].contains(device)) {
            self.findings.report(
                FindingKind::WrongDevice,
                call,
                format!(
                    "stream {stream} of device {device} copies {}, memory of device {a}",
                    addresses()
                ),
            );
        }
        let bytes = to.footprint.bounds.len();
        self.links.bytes[direction as usize] += bytes as u64;
        trace::describe(|| {
            vec![
                ("bytes", bytes.to_string()),
                ("direction", format!("{direction:?}")),
            ]
        });
        Some((b, direction))
    }

    /// Why this memory cannot be one end of a copy between devices.
    fn unfit_for_peers(&self, end: &End, is_queued: bool) -> Option<String> {
        let Located::Live(allocation) = self.memory.locate(end.address()) else {
            return None;
        };
        // Huawei's runtime, `docs/zh/api_ref/11-04_virtual_memory_management.md`.
        if allocation.is_reservation() && !is_queued {
            return Some(format!("only aclrtMemcpyAsync does that for {allocation}"));
        }
        // A 310P's peers reach it over PCIe, through a window that need not cover all its memory:
        // the driver's `devdrv_devmem_addr_d2h`. Only a P2P policy is sure to allocate within it:
        // the runtime's `NpuDriver::transMemAttribute`. torch_npu copies without one, so only `strict` objects.
        let has_window = config().is_ok_and(|config| config.family == Family::Ascend310P);
        (has_window && checks() == Checks::Strict && !allocation.is_for_peers)
            .then(|| format!("{allocation} has no P2P policy, which a 310P needs"))
    }

    /// Watches a queued copy's pinned end, unless earlier queued work will rightly change it.
    fn watch(&self, end: &End) -> Option<String> {
        let Located::Live(allocation) = self.memory.locate(end.address()) else {
            return None;
        };
        // A host function may write any pinned memory.
        let awaits_host = std::sync::Arc::strong_count(&self.engine.host_functions) > 1;
        let may_change = || {
            awaits_host || self.awaits_partner() || self.awaits_write(end.footprint.bounds.clone())
        };
        (end.side == Side::Pinned && !may_change()).then(|| allocation.to_string())
    }
}

unsafe fn copy(
    call: Call,
    to: *mut c_void,
    room: usize,
    from: *const c_void,
    count: usize,
    kind: aclrtMemcpyKind,
) -> Outcome {
    if passes_as_empty(count) {
        return Ok(());
    }
    // The addresses decide the direction, but the kind must still be one of the enum's.
    require!(
        kind <= ACL_MEMCPY_INTER_DEVICE_TO_DEVICE,
        ACL_ERROR_INVALID_PARAM,
        "the kind {kind} is not valid"
    );
    let mut state = state::lock();
    let pointers = [to, from.cast_mut()];
    let (to, from) = (
        state.end(call, to, room, count)?,
        state.end(call, from, count, count)?,
    );
    state.devices.current()?;
    (state.graphs).check_may_block(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT)?;
    let route = state.route(call, &to, &from, None);
    let deadline =
        route.and_then(|(device, direction)| state.links.reserve(device, direction, count));
    let regions = [
        (&to, pointers[0], Access::Write),
        (&from, pointers[1], Access::Read),
    ]
    .map(|(end, pointer, access)| match end.side {
        // SAFETY: the caller's own memory holds `count` bytes until we return.
        Side::Pageable => Some(unsafe { Region::pageable(pointer.cast(), count) }),
        _ => state.use_memory(call, None, &end.footprint, access),
    });
    drop(state);
    if let [Some(to), Some(from)] = regions {
        to.copy_from(&from);
    }
    sleep_until(deadline);
    Ok(())
}

unsafe fn copy_async(
    call: Call,
    to: *mut c_void,
    room: usize,
    from: *const c_void,
    count: usize,
    kind: aclrtMemcpyKind,
    stream: Handle,
) -> Outcome {
    if passes_as_empty(count) {
        return Ok(());
    }
    let mut state = state::lock();
    let (target, source) = (
        state.end(call, to, room, count)?,
        state.end(call, from, count, count)?,
    );
    let (stream, device) = state.stream(call, stream)?;
    let sides = [source.side, target.side];
    if !sides.contains(&Side::Freed) {
        check_kind(kind, sides.map(|side| matches!(side, Side::Device(_))))?;
    }
    // CANN skips a copy of a block onto itself (`ApiErrorDecorator::MemcpyAsync`).
    if to.addr() == from.addr() && checks() != Checks::Strict {
        return Ok(());
    }
    if sides.contains(&Side::Pageable) {
        require!(
            !state.graphs.is_capturing(stream),
            ACL_ERROR_RT_PARAM_INVALID,
            "a captured copy needs pinned host memory"
        );
        (state.graphs).check_may_block(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC)?;
        let message = format!(
            "on stream {stream}, it copies {from:p} to {to:p}: the host's side is not pinned, so CANN would block"
        );
        state.findings.report(FindingKind::Pageable, call, message);
        let tail = state.engine.tail(stream);
        engine::wait(&mut state, &tail, None);
        drop(state);
        // SAFETY: the same contract.
        return unsafe { copy(call, to, room, from, count, kind) };
    }
    if !(to.addr() | from.addr()).is_multiple_of(ASYNC_ALIGNMENT) {
        let message = format!(
            "on stream {stream}, it copies {from:p} to {to:p}: both must be multiples of {ASYNC_ALIGNMENT}"
        );
        state
            .findings
            .report(FindingKind::Misaligned, call, message);
    }
    if target.footprint.overlaps(&source.footprint) {
        state.findings.report(
            FindingKind::Overlap,
            call,
            format!("on stream {stream}, it copies {count} bytes from {from:p} to {to:p}"),
        );
    }
    graph::submit(&mut state, call, stream, move |state, stream| {
        queue_copy(state, call, [&target, &source], (stream, device));
        Ok(())
    })
}

fn queue_copy(
    state: &mut Guard,
    call: Call,
    [target, source]: [&End; 2],
    (stream, device): (Handle, u32),
) {
    let count = target.footprint.bounds.len();
    let direction = state
        .route(call, target, source, Some((stream, device)))
        .map_or(Direction::DeviceToDevice, |(_, direction)| direction);
    let watched = state.watch(source).or_else(|| state.watch(target));
    let from = state.use_memory(call, Some(stream), &source.footprint, Access::Read);
    let to = state.use_memory(call, Some(stream), &target.footprint, Access::Write);
    let task = match to.zip(from) {
        None => Task::empty(call, engine::Gate::Open),
        Some((to, from)) => {
            let pinned = if source.side == Side::Pinned {
                from.clone()
            } else {
                to.clone()
            };
            let watched = watched.map(|name| (name, pinned.checksum()));
            Task::new(call, Cost::Copy(direction, count), move || {
                let changed = watched.filter(|(_, checksum)| *checksum != pinned.checksum());
                to.copy_from(&from);
                let report = |(name, _)| {
                    TaskError::Finding(
                        FindingKind::PinnedChanged,
                        format!("{name} changed while a copy of it was queued"),
                    )
                };
                changed.map(report).map_or(Ok(()), Err)
            })
        }
    };
    engine::enqueue(state, stream, task);
}

fn check_kind(kind: aclrtMemcpyKind, on_device: [bool; 2]) -> Outcome {
    let stated = match kind {
        ACL_MEMCPY_HOST_TO_HOST => [false, false],
        ACL_MEMCPY_HOST_TO_DEVICE | ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE => [false, true],
        ACL_MEMCPY_DEVICE_TO_HOST => [true, false],
        ACL_MEMCPY_DEVICE_TO_DEVICE
        | ACL_MEMCPY_INNER_DEVICE_TO_DEVICE
        | ACL_MEMCPY_INTER_DEVICE_TO_DEVICE => [true, true],
        ACL_MEMCPY_DEFAULT => on_device,
        _ => {
            return Err(failure!(
                ACL_ERROR_INVALID_PARAM,
                "the kind {kind} is not valid"
            ));
        }
    };
    require!(
        stated != [false, false],
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "there is no asynchronous copy from host to host"
    );
    require!(
        stated == on_device,
        ACL_ERROR_RT_PARAM_INVALID,
        "the kind {kind} does not match the addresses"
    );
    Ok(())
}

fn memset(
    call: Call,
    to: *mut c_void,
    room: usize,
    value: i32,
    count: usize,
    stream: Option<Handle>,
) -> Outcome {
    if passes_as_empty(count) {
        return Ok(());
    }
    let mut state = state::lock();
    let end = state.end(call, to, room, count)?;
    state.devices.current()?;
    let stream = stream
        .map(|stream| state.stream(call, stream))
        .transpose()?;
    if let (Some((stream, device)), Side::Device(owner)) = (stream, end.side)
        && device != owner
    {
        state.findings.report(
            FindingKind::WrongDevice,
            call,
            format!("stream {stream} of device {device} sets {to:p}, memory of device {owner}"),
        );
    }
    let use_bytes = move |state: &mut Guard, stream| {
        trace::describe(|| vec![("bytes", count.to_string())]);
        let region = state.use_memory(call, stream, &end.footprint, Access::Write);
        move || region.iter().for_each(|region| region.fill(value as u8))
    };
    let Some((stream, _)) = stream else {
        (state.graphs).check_may_block(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT)?;
        let fill = use_bytes(&mut state, None);
        drop(state);
        fill();
        return Ok(());
    };
    graph::submit(&mut state, call, stream, move |state, stream| {
        let fill = use_bytes(state, Some(stream));
        let task = Task::new(call, Cost::Fixed(Duration::ZERO), move || {
            fill();
            Ok(())
        });
        engine::enqueue(state, stream, task);
        Ok(())
    })
}
