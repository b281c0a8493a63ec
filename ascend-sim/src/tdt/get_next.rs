//! The GetNext operator: it takes a channel's oldest dataset into device memory.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ascend_sys::acl::*;

use super::aclop::{ATTRIBUTES, BUFFER, Descriptor, TENSOR, Value};
use super::channel::await_change;
use super::message::{Item, PLAIN_TYPES, dense_size};
use crate::config::{Family, config};
use crate::engine::{self, Cost, Gate, Task, TaskError};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::memory::{Located, Place, Region};
use crate::race::{Access, Footprint};
use crate::state::{self, State};

c_functions! { acl:
    aclrtSetOpExecuteTimeOut(seconds: u32) -> aclError = set_timeout;
}

struct Output {
    dtype: aclDataType,
    dims: Vec<i64>,
    address: usize,
    size: usize,
}

impl Output {
    /// A scalar goes into shape `[1]`.
    fn takes(&self, item: &Item) -> bool {
        let same_shape = item.dims == self.dims || (item.dims.is_empty() && self.dims == [1]);
        same_shape && item.dtype == self.dtype && item.data.len() == self.size
    }
}

fn set_timeout(_: Call, seconds: u32) -> Outcome {
    let seconds = if seconds == 0 { u32::MAX } else { seconds };
    state::lock().tdt.operator_timeout = Some(Duration::from_secs(seconds.into()));
    Ok(())
}

impl State {
    fn output(&mut self, call: Call, description: Handle, buffer: Handle) -> Outcome<Output> {
        let Some(&Descriptor::Buffer { address, size }) = self.tdt.descriptors.get(&buffer) else {
            return Err(self.stale(call, BUFFER, buffer));
        };
        let Some(Descriptor::Tensor {
            dtype,
            dims,
            format,
        }) = self.tdt.descriptors.get(&description)
        else {
            return Err(self.stale(call, TENSOR, description));
        };
        require!(
            PLAIN_TYPES.contains(dtype),
            ACL_ERROR_UNSUPPORTED_DATA_TYPE,
            "GetNext has no output of dtype {dtype}"
        );
        require!(
            *format == ACL_FORMAT_ND && !dims.is_empty(),
            ACL_ERROR_OP_OUTPUT_NOT_MATCH,
            "an output must have the format ND, and a scalar the shape [1]"
        );
        let needed = dense_size(*dtype, dims).filter(|needed| *needed <= size);
        let size = needed.ok_or_else(|| {
            failure!(
                ACL_ERROR_OP_OUTPUT_NOT_MATCH,
                "{size} bytes do not hold shape {dims:?} of dtype {dtype}"
            )
        })?;
        Ok(Output {
            dtype: *dtype,
            dims: dims.clone(),
            address,
            size,
        })
    }

    /// Checks that the attributes describe the outputs, and gives the channel's name.
    fn channel_name(&mut self, call: Call, handle: Handle, outputs: &[Output]) -> Outcome<Vec<u8>> {
        let Some(Descriptor::Attributes(attributes)) = self.tdt.descriptors.get(&handle) else {
            return Err(self.stale(call, ATTRIBUTES, handle));
        };
        let types = outputs.iter().map(|output| output.dtype).collect();
        let shapes = outputs.iter().map(|output| output.dims.clone()).collect();
        for (name, wanted, default) in [
            (
                "output_num",
                Value::Int(outputs.len() as i64),
                Some(&Value::Int(1)),
            ),
            ("output_types", Value::Types(types), None),
            ("output_shapes", Value::Lists(shapes), None),
        ] {
            let given = attributes.get(name.as_bytes()).or(default);
            require!(
                given == Some(&wanted),
                ACL_ERROR_OP_ATTR_NOT_MATCH,
                "{name} is {given:?}, but the outputs make it {wanted:?}"
            );
        }
        match attributes.get(&b"channel_name"[..]) {
            Some(Value::String(name)) => Ok(name.clone()),
            other => Err(failure!(
                ACL_ERROR_OP_ATTR_NOT_MATCH,
                "channel_name is {other:?}, not a string"
            )),
        }
    }

    fn write_to(
        &mut self,
        call: Call,
        output: &Output,
        stream: Handle,
        device: u32,
    ) -> Option<Region> {
        let footprint =
            Footprint::dense(output.address, output.size).filter(|_| output.size > 0)?;
        if let Located::Live(allocation) = self.memory.locate(output.address)
            && allocation.place != Place::Device(device)
        {
            let message = format!("stream {stream} of device {device} writes {allocation}");
            self.findings
                .report(FindingKind::WrongDevice, call, message);
        }
        self.use_memory(call, Some(stream), &footprint, Access::Write)
    }
}

pub(super) fn launch(
    call: Call,
    outputs: impl Iterator<Item = (Handle, Handle)>,
    attributes: Handle,
    stream: Handle,
) -> Outcome {
    let mut state = state::lock();
    let outputs = outputs.map(|(description, buffer)| state.output(call, description, buffer));
    let outputs = outputs.collect::<Outcome<Vec<_>>>()?;
    require!(
        !outputs.is_empty(),
        ACL_ERROR_OP_OUTPUT_NOT_MATCH,
        "GetNext needs an output"
    );
    let name = state.channel_name(call, attributes, &outputs)?;
    let (stream, device) = state.stream(call, stream)?;
    state.graphs.check_not_capturing(stream)?;
    let timeout = state
        .tdt
        .operator_timeout
        .unwrap_or(match config()?.family {
            Family::A2 | Family::A3 => Duration::from_secs(1091),
            _ => Duration::from_secs(28),
        });
    let regions: Vec<_> = outputs
        .iter()
        .map(|output| state.write_to(call, output, stream, device))
        .collect();

    let handle = state.channel_named(device, &name).unwrap_or(Handle::NULL);
    let expired = Arc::new(AtomicBool::new(false));
    let count = state.engine.tail(stream).count + 1;
    let (gate, is_awaited) = match state.tdt.channels.get_mut(&handle) {
        Some(channel) => {
            channel.readers.insert(stream, count);
            let is_ready = Arc::clone(&channel.is_ready);
            (
                gate(is_ready, Arc::clone(&expired), timeout),
                channel.senders > 0,
            )
        }
        None => (Gate::Open, false),
    };
    let job = move || {
        let left = if expired.load(Ordering::Relaxed) {
            Duration::ZERO
        } else {
            timeout
        };
        let items = take(handle, left).map_err(TaskError::Fault)?;
        deliver(&items, &outputs, &regions).map_err(TaskError::Fault)
    };
    // The bytes crossed the link when they were sent.
    let mut task = Task::new(call, Cost::Fixed(Duration::ZERO), job);
    task.gate = gate;
    engine::enqueue(&mut state, stream, task);
    if is_awaited {
        state.engine.demand_all();
    }
    Ok(())
}

/// Opens when the channel has a dataset, or `timeout` after it was first found empty.
fn gate(is_ready: Arc<AtomicBool>, expired: Arc<AtomicBool>, timeout: Duration) -> Gate {
    let timer = OnceCell::new();
    Gate::When(Box::new(move || {
        if is_ready.load(Ordering::Relaxed) || expired.load(Ordering::Relaxed) {
            return true;
        }
        timer.get_or_init(|| start_timer(Arc::clone(&expired), timeout));
        false
    }))
}

/// Dropping the result cancels it.
fn start_timer(expired: Arc<AtomicBool>, timeout: Duration) -> mpsc::Sender<()> {
    let (cancel, cancelled) = mpsc::channel();
    std::thread::spawn(move || {
        if cancelled.recv_timeout(timeout) == Err(mpsc::RecvTimeoutError::Timeout) {
            let _state = state::lock();
            expired.store(true, Ordering::Relaxed);
            engine::wake();
        }
    });
    cancel
}

/// It waits only if someone else took the dataset that opened the gate.
fn take(handle: Handle, timeout: Duration) -> Outcome<Vec<Item>> {
    let (deadline, mut state) = (Instant::now().checked_add(timeout), state::lock());
    loop {
        let channel = state.tdt.channels.get_mut(&handle).ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_AICPU_EXCEPTION,
                "GetNext's channel does not exist"
            )
        })?;
        if let Some(queued) = channel.pop() {
            return Ok(queued.message.items);
        }
        require!(
            await_change(&mut state, deadline),
            ACL_ERROR_RT_AICPU_TIMEOUT,
            "aicpu timeout: GetNext's channel stayed empty"
        );
    }
}

fn deliver(items: &[Item], outputs: &[Output], regions: &[Option<Region>]) -> Outcome {
    let has = |kind| items.iter().any(|item| item.kind == kind);
    require!(
        !has(ACL_TENSOR_DATA_END_OF_SEQUENCE),
        ACL_ERROR_RT_END_OF_SEQUENCE,
        "GetNext met the end of the sequence"
    );
    require!(
        !has(ACL_TENSOR_DATA_ABNORMAL),
        ACL_ERROR_RT_AICPU_EXCEPTION,
        "GetNext met an abnormal item"
    );
    require!(
        items.len() == outputs.len()
            && outputs
                .iter()
                .zip(items)
                .all(|(output, item)| output.takes(item)),
        ACL_ERROR_RT_AICPU_EXCEPTION,
        "GetNext's outputs do not match the dataset, whose dtypes and shapes are {:?}",
        Vec::from_iter(items.iter().map(|item| (item.dtype, &item.dims)))
    );
    for (item, region) in items.iter().zip(regions) {
        if let Some(region) = region {
            // SAFETY: the item outlives the source, which is only read.
            region.copy_from(&unsafe {
                Region::pageable(item.data.as_ptr().cast_mut(), item.data.len())
            });
        }
    }
    Ok(())
}
