//! Channels of both kinds: each is one queue, whichever end fills it.

use std::collections::VecDeque;
use std::ffi::{CStr, c_char};
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use ascend_sys::acl::*;
use parking_lot::Condvar;

use super::message::Message;
use crate::config::{Family, config};
use crate::engine;
use crate::entry::{Call, FromC, Out, Outcome};
use crate::finding::FindingKind;
use crate::handle::{Handle, Table};
use crate::state::{self, Guard, State};

c_functions! { acl:
    acltdtCreateChannel(device: u32, name: *const c_char) -> *mut acltdtChannelHandle = create_legacy;
    acltdtCreateChannelWithCapacity(device: u32, name: *const c_char, capacity: usize) -> *mut acltdtChannelHandle = create_with_capacity;
    acltdtStopChannel(channel: *mut acltdtChannelHandle) -> aclError = stop;
    acltdtCleanChannel(channel: *mut acltdtChannelHandle) -> aclError = clean;
    acltdtDestroyChannel(channel: *mut acltdtChannelHandle) -> aclError = destroy;
    acltdtQueryChannelSize(channel: *const acltdtChannelHandle, size: *mut usize) -> aclError = query_size;
}

pub(super) const RECEIVE_PREFIX: &str = "TF_RECEIVE_";
const MAX_NAME: usize = 127;
const CAPACITIES: RangeInclusive<u32> = 2..=8192;
/// Huawei does not say when a legacy channel is full.
const LEGACY_ROOM: usize = 16;

/// Signalled, under the state's lock, when any channel changes.
static CHANGED: Condvar = Condvar::new();

/// A C string that is not NULL.
pub(super) struct Name(pub(super) Vec<u8>);

impl FromC<*const c_char> for Name {
    unsafe fn from_c(raw: *const c_char, call: Call) -> Outcome<Self> {
        if raw.is_null() {
            return Err(call.null());
        }
        // SAFETY: the caller gave a C string.
        Ok(Self(unsafe { CStr::from_ptr(raw) }.to_bytes().into()))
    }
}

pub(super) struct Queued {
    pub(super) message: Message,
    pub(super) from_host: bool,
}

pub(super) struct Channel {
    pub(super) device: u32,
    name: Vec<u8>,
    pub(super) is_legacy: bool,
    room: usize,
    queue: VecDeque<Queued>,
    /// For GetNext's gate, which cannot see the state: the queue is not empty, or is gone.
    pub(super) is_ready: Arc<AtomicBool>,
    /// Calls in progress.
    pub(super) senders: usize,
    pub(super) receivers: usize,
    pub(super) is_stopped: bool,
    pub(super) cleanings: u64,
    /// The count of each stream's last GetNext.
    pub(super) readers: Table<u64>,
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.escape_ascii();
        write!(f, "channel \"{name}\" on device {}", self.device)
    }
}

impl Channel {
    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.queue.len() >= self.room
    }

    pub(super) fn is_legacy_receiver(&self) -> bool {
        let rest = self.name.strip_prefix(RECEIVE_PREFIX.as_bytes());
        self.is_legacy && rest.is_some_and(|rest| !rest.is_empty())
    }

    pub(super) fn push(&mut self, message: Message, from_host: bool) {
        self.queue.push_back(Queued { message, from_host });
        self.announce(true);
    }

    pub(super) fn pop(&mut self) -> Option<Queued> {
        let first = self.queue.pop_front()?;
        self.announce(!self.queue.is_empty());
        Some(first)
    }

    fn announce(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
        CHANGED.notify_all();
        if is_ready && !self.readers.is_empty() {
            engine::wake();
        }
    }
}

/// Sleeps until a channel changes. Gives false, without sleeping, once the deadline has passed.
pub(super) fn await_change(state: &mut Guard, deadline: Option<Instant>) -> bool {
    match deadline {
        Some(deadline) if Instant::now() >= deadline => return false,
        Some(deadline) => _ = CHANGED.wait_until(state, deadline),
        None => CHANGED.wait(state),
    }
    true
}

impl State {
    pub(super) fn channel(&mut self, call: Call, handle: Handle) -> Outcome<&mut Channel> {
        if !self.tdt.channels.contains_key(&handle) {
            return Err(self.stale(call, "channel", handle));
        }
        self.tdt
            .channels
            .get_mut(&handle)
            .ok_or_else(|| call.null())
    }

    pub(super) fn channel_named(&self, device: u32, name: &[u8]) -> Option<Handle> {
        let mut channels = self.tdt.channels.iter();
        channels
            .find(|(_, channel)| channel.device == device && channel.name == name)
            .map(|(handle, _)| *handle)
    }
}

fn create(device: u32, Name(name): Name, room: usize, is_legacy: bool) -> Outcome<Handle> {
    let mut state = state::lock();
    let mut streams = state.engine.streams.values();
    require!(
        streams.any(|stream| stream.device == device),
        ACL_ERROR_RT_INVALID_DEVICEID,
        "device {device} is not open"
    );
    // Huawei does not say what a second channel of one name does, and GetNext could not choose.
    require!(
        state.channel_named(device, &name).is_none(),
        ACL_ERROR_RT_PARAM_INVALID,
        "device {device} has a channel of this name"
    );
    let channel = Channel {
        device,
        name,
        is_legacy,
        room,
        queue: VecDeque::new(),
        is_ready: Arc::default(),
        senders: 0,
        receivers: 0,
        is_stopped: false,
        cleanings: 0,
        readers: Table::default(),
    };
    let handle = Handle::fresh();
    state.tdt.channels.insert(handle, channel);
    CHANGED.notify_all();
    Ok(handle)
}

fn create_legacy(_: Call, device: u32, name: Name) -> Outcome<Handle> {
    require!(
        config()?.family == Family::Ascend910,
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "only the first Ascend 910 has channels without a capacity"
    );
    create(device, name, LEGACY_ROOM, true)
}

fn create_with_capacity(_: Call, device: u32, name: Name, capacity: usize) -> Outcome<Handle> {
    require!(
        name.0.len() <= MAX_NAME,
        ACL_ERROR_INVALID_PARAM,
        "the name is longer than {MAX_NAME} bytes"
    );
    require!(
        !matches!(config()?.family, Family::Ascend310P | Family::Ascend310B),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "this chip has no channels"
    );
    // CANN narrows it without a check.
    let capacity = capacity as u32;
    require!(
        CAPACITIES.contains(&capacity),
        ACL_ERROR_RT_PARAM_INVALID,
        "the capacity {capacity} is not in {CAPACITIES:?}"
    );
    // The driver's ring keeps one slot free.
    create(device, name, capacity as usize - 1, false)
}

/// Wakes a legacy receiver. On any other channel it does nothing, whatever the manual says.
fn stop(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let channel = state.channel(call, handle)?;
    channel.is_stopped = channel.is_legacy_receiver();
    CHANGED.notify_all();
    Ok(())
}

fn with_capacity(channel: &mut Channel) -> Outcome<&mut Channel> {
    require!(
        !channel.is_legacy,
        ACL_ERROR_FEATURE_UNSUPPORTED,
        "{channel} was made without a capacity"
    );
    Ok(channel)
}

fn clean(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let channel = with_capacity(state.channel(call, handle)?)?;
    channel.queue.clear();
    channel.cleanings += 1;
    channel.announce(false);
    Ok(())
}

fn query_size(call: Call, handle: Handle, size: Out<usize>) -> Outcome {
    let mut state = state::lock();
    let channel = with_capacity(state.channel(call, handle)?)?;
    let len = channel.len();
    // So that a loop which waits for GetNext to empty it ends.
    if len > 0 && !channel.readers.is_empty() {
        state.engine.demand_all();
    }
    size.set(len)
}

fn destroy(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    state.channel(call, handle)?;
    let channel = state.tdt.channels.remove(&handle);
    let channel = channel.ok_or_else(|| call.null())?;
    channel.announce(true);
    let unfinished = channel.readers.iter().find(|(stream, count)| {
        let stream = state.engine.streams.get(stream);
        stream.is_some_and(|stream| stream.known < **count)
    });
    if channel.senders + channel.receivers > 0 {
        let message = format!("another thread is in a call on {channel}");
        state
            .findings
            .report(FindingKind::UseAfterFree, call, message);
    } else if let Some((stream, _)) = unfinished {
        let message =
            format!("the host destroys {channel}, not ordered after GetNext on stream {stream}");
        state.findings.report(FindingKind::Race, call, message);
    }
    Ok(())
}
