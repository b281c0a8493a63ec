//! Sending and receiving.

use std::time::{Duration, Instant};

use ascend_sys::acl::*;
use parking_lot::MutexGuard;

use super::channel::{Channel, await_change};
use super::dataset::{DataItem, Packed};
use super::message::{Item, Message, PLAIN_TYPES, dense_size};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::link::{Direction, sleep_until};
use crate::memory::{Located, Region};
use crate::race::{Access, Footprint};
use crate::state::{self, Guard, State};

c_functions! { acl:
    acltdtSendTensor(channel: *const acltdtChannelHandle, dataset: *const acltdtDataset, timeout: i32) -> aclError =
        |call, channel, dataset, timeout| Transfer::new(call, channel, Direction::HostToDevice).run(timeout, |transfer| transfer.send(dataset));
    acltdtReceiveTensor(channel: *const acltdtChannelHandle, dataset: *mut acltdtDataset, timeout: i32) -> aclError =
        |call, channel, dataset, timeout| Transfer::new(call, channel, Direction::DeviceToHost).run(timeout, |transfer| transfer.receive(dataset));
}

/// One call in progress on a channel.
struct Transfer {
    state: Guard,
    call: Call,
    handle: Handle,
    direction: Direction,
    deadline: Option<Instant>,
}

impl Transfer {
    fn new(call: Call, handle: Handle, direction: Direction) -> Self {
        Self {
            state: state::lock(),
            call,
            handle,
            direction,
            deadline: None,
        }
    }

    fn channel(&mut self) -> Outcome<&mut Channel> {
        self.state.channel(self.call, self.handle)
    }

    fn callers(&mut self) -> Option<&mut usize> {
        let channel = self.state.tdt.channels.get_mut(&self.handle)?;
        Some(match self.direction {
            Direction::HostToDevice => &mut channel.senders,
            _ => &mut channel.receivers,
        })
    }

    fn report(&mut self, kind: FindingKind, problem: &str) -> Outcome {
        let message = format!("on {}, {problem}", self.channel()?);
        self.state.findings.report(kind, self.call, message);
        Ok(())
    }

    fn run(mut self, timeout: i32, body: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let is_legacy = self.channel()?.is_legacy;
        require!(
            timeout == -1 || (timeout >= 0 && !is_legacy),
            ACL_ERROR_INVALID_PARAM,
            "this channel does not take the timeout {timeout}"
        );
        self.deadline = u64::try_from(timeout)
            .ok()
            .map(|timeout| Instant::now() + Duration::from_millis(timeout));
        // The ring refuses a second enqueue, and a receive is a peek and a dequeue with no lock.
        if !is_legacy && self.callers().is_some_and(|callers| *callers > 0) {
            self.report(FindingKind::Race, "another thread is in the same call")?;
        }
        self.callers().into_iter().for_each(|callers| *callers += 1);
        let result = body(&mut self);
        self.callers().into_iter().for_each(|callers| *callers -= 1);
        result
    }

    /// Waits while `is_blocked`. A timeout or a cleaning gives `code`: there is none of their own.
    fn wait(&mut self, code: i32, what: &str, is_blocked: fn(&Channel) -> bool) -> Outcome {
        let cleanings = self.channel()?.cleanings;
        while is_blocked(self.channel()?) {
            require!(
                !self.channel()?.is_stopped,
                ACL_ERROR_FAILURE,
                "the channel has been stopped"
            );
            self.state.engine.demand_all();
            require!(
                await_change(&mut self.state, self.deadline)
                    && self.channel()?.cleanings == cleanings,
                code,
                "the channel is {what}"
            );
        }
        Ok(())
    }

    /// Does `work` without the lock, in no less than the time that the link takes for `bytes`.
    fn cross_link<T>(&mut self, bytes: usize, work: impl FnOnce() -> T) -> Outcome<T> {
        let device = self.channel()?.device;
        self.state.links.bytes[self.direction as usize] += bytes as u64;
        let end = self.state.links.reserve(device, self.direction, bytes);
        Ok(MutexGuard::unlocked(&mut self.state, || {
            let result = work();
            sleep_until(end);
            result
        }))
    }

    fn check(&mut self, item: &DataItem) -> Outcome {
        require!(
            (ACL_TENSOR_DATA_TENSOR..=ACL_TENSOR_DATA_ABNORMAL).contains(&item.kind),
            ACL_ERROR_INVALID_PARAM,
            "an item of type {} cannot be sent",
            item.kind
        );
        require!(
            item.size == 0 || item.address != 0,
            ACL_ERROR_RT_PARAM_INVALID,
            "a payload is NULL"
        );
        let DataItem {
            dtype, dims, size, ..
        } = item;
        if item.kind != ACL_TENSOR_DATA_TENSOR || *dtype == ACL_STRING {
            return Ok(());
        }
        let is_plain = PLAIN_TYPES.contains(dtype);
        if !is_plain && self.channel()?.is_legacy {
            let problem = format!("dtype {dtype} has no name, so the device is told none");
            self.report(FindingKind::Undefined, &problem)?;
        }
        if (is_plain || *dtype == ACL_BF16) && dense_size(*dtype, dims) != Some(*size) {
            let problem = format!("{size} bytes are not shape {dims:?} of dtype {dtype}");
            self.report(FindingKind::OutOfBounds, &problem)?;
        }
        Ok(())
    }

    /// # Safety
    /// Each payload in the program's own memory is as long as its item says.
    unsafe fn send(&mut self, dataset: Handle) -> Outcome {
        let call = self.call;
        let handles = self.state.dataset(call, dataset)?.items.clone();
        require!(
            !handles.is_empty(),
            ACL_ERROR_RT_PARAM_INVALID,
            "the dataset is empty"
        );
        let mut items = Vec::with_capacity(handles.len());
        for handle in handles {
            let item = self.state.item(call, handle)?.clone();
            self.check(&item)?;
            items.push(item);
        }
        self.wait(ACL_ERROR_RT_QUEUE_FULL, "full", Channel::is_full)?;
        let payloads: Vec<_> = items
            .iter()
            // SAFETY: the caller's promise, and the regions end with this call.
            .map(|item| unsafe { self.state.payload(call, item) })
            .collect();
        let bytes = payloads.iter().flatten().map(Region::len).sum();
        let copy = |(item, payload): (DataItem, Option<Region>)| Item {
            dtype: item.dtype,
            dims: item.dims,
            data: payload.map_or(Vec::new(), |payload| {
                // SAFETY: a region is valid for its length.
                unsafe { std::slice::from_raw_parts(payload.start(), payload.len()) }.to_vec()
            }),
            ..Item::of_kind(item.kind)
        };
        let message = self.cross_link(bytes, || {
            Message::new(items.into_iter().zip(payloads).map(copy))
        })?;
        self.channel()?.push(message, true);
        Ok(())
    }

    fn receive(&mut self, dataset: Handle) -> Outcome {
        let channel = self.channel()?;
        let is_legacy = channel.is_legacy;
        require!(
            !is_legacy || channel.is_legacy_receiver(),
            ACL_ERROR_INVALID_PARAM,
            "{channel} is not a receiving channel"
        );
        self.state.dataset(self.call, dataset)?;
        self.wait(ACL_ERROR_RT_QUEUE_EMPTY, "empty", |channel| {
            channel.len() == 0
        })?;
        if !is_legacy && self.state.devices.current().is_err() {
            self.report(
                FindingKind::Undefined,
                "this thread has no context, so CANN gives it one that dies with the channel",
            )?;
        }
        let call = self.call;
        let queued = self.channel()?.pop().ok_or_else(|| call.null())?;
        let mut message = queued.message;
        if queued.from_host {
            self.report(
                FindingKind::Undefined,
                "the host receives what it sent, and CANN reads the sender's padding as data",
            )?;
            for item in &mut message.items {
                item.data.iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
        if is_legacy {
            message.name = None;
        }
        let has_name = |item: &Item| {
            item.kind != ACL_TENSOR_DATA_TENSOR
                || item.dtype == ACL_STRING
                || PLAIN_TYPES.contains(&item.dtype)
        };
        // As in CANN, these checks come after the dequeue, so the dataset is lost.
        let last_kind = if is_legacy {
            ACL_TENSOR_DATA_ABNORMAL
        } else {
            ACL_TENSOR_DATA_END_TENSOR
        };
        for item in &message.items {
            require!(
                (ACL_TENSOR_DATA_TENSOR..=last_kind).contains(&item.kind),
                ACL_ERROR_UNSUPPORTED_DATA_TYPE,
                "an item has the unknown type {}",
                item.kind
            );
            require!(
                !is_legacy || has_name(item),
                ACL_ERROR_INTERNAL_ERROR,
                "dtype {} has no name",
                item.dtype
            );
        }
        let target = self.state.dataset(call, dataset)?;
        require!(
            target.items.is_empty() || (target.received.is_some() && !is_legacy),
            ACL_ERROR_INVALID_PARAM,
            "the dataset must be empty"
        );
        let packed = self.cross_link(message.bytes(), || Packed::new(message))?;
        self.state.fill_dataset(call, dataset, packed)
    }
}

impl State {
    /// # Safety
    /// A payload in the program's own memory outlives the result.
    unsafe fn payload(&mut self, call: Call, item: &DataItem) -> Option<Region> {
        let footprint = Footprint::dense(item.address, item.size).filter(|_| item.size > 0)?;
        match self.memory.locate(item.address) {
            // SAFETY: the caller's promise.
            Located::Pageable => Some(unsafe { Region::pageable(item.pointer(), item.size) }),
            _ => self.use_memory(call, None, &footprint, Access::Read),
        }
    }
}
