//! Phase 2 of every operator: the checks on its memory, then the queued kernel.

use std::ffi::c_void;

use ascend_sys::aclnn::*;

use super::descriptor::{Descriptor, Tensor};
use super::executor::Executor;
use super::view::View;
use crate::acl::data_type_size;
use crate::engine::{self, Cost, Gate, Task};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::memory::{Located, Place};
use crate::race::{Access, Footprint};
use crate::state::{self, State};

/// Kernels move data in blocks of this size, and may read one block past the end.
const BLOCK: usize = 32;

type Mistake = (FindingKind, String);

struct Operand {
    name: String,
    tensor: Tensor,
    /// `None` for an empty tensor.
    footprint: Option<Footprint>,
}

pub(super) fn launch(
    call: Call,
    workspace: *mut c_void,
    size: u64,
    handle: Handle,
    stream: Handle,
) -> Outcome {
    require!(
        !handle.is_null(),
        ACLNN_ERR_PARAM_NULLPTR,
        "the executor is NULL"
    );
    let mut state = state::lock();
    // It is freed on failure too, and by a NULL workspace even if it is repeatable.
    let Some(executor) = state.aclnn.executors.remove(&handle) else {
        let message = format!("executor {handle} was freed by an earlier launch, or destroyed");
        state
            .findings
            .report(FindingKind::UseAfterFree, call, message.clone());
        return Err(failure!(ACLNN_ERR_INNER, "{message}"));
    };
    require!(
        size == 0 || !workspace.is_null(),
        ACLNN_ERR_PARAM_NULLPTR,
        "the workspace is NULL"
    );
    if executor.repeatable {
        state.aclnn.executors.insert(handle, executor.clone());
    }
    call.injected()?;
    let (stream, device) = state
        .stream(call, stream)
        .map_err(|failure| failure!(ACLNN_ERR_RUNTIME_ERROR, "{}", failure.message))?;

    let task = match state.prepare(
        call,
        &executor,
        (workspace.addr(), size as usize),
        stream,
        device,
    ) {
        Ok(task) => task,
        Err((kind, message)) => {
            state
                .findings
                .report(kind, call, format!("on stream {stream}, {message}"));
            None
        }
    };
    engine::enqueue(
        &mut state,
        stream,
        task.unwrap_or(Task::empty(call, Gate::Open)),
    );
    Ok(())
}

impl State {
    /// The task, unless there is nothing to compute or a finding left no memory to compute on.
    fn prepare(
        &mut self,
        call: Call,
        executor: &Executor,
        workspace: (usize, usize),
        stream: Handle,
        device: u32,
    ) -> Result<Option<Task>, Mistake> {
        if executor.operator != call.0 {
            return Err((
                FindingKind::Undefined,
                format!("the executor was planned for {}", executor.operator),
            ));
        }
        if self
            .engine
            .streams
            .get(&stream)
            .is_some_and(|stream| stream.context != executor.context)
        {
            return Err((
                FindingKind::WrongDevice,
                format!(
                    "the executor was planned in another context, {}",
                    executor.context
                ),
            ));
        }
        if let Some(gone) = executor
            .used
            .iter()
            .find(|handle| !self.aclnn.all.contains_key(handle))
        {
            return Err((
                FindingKind::UseAfterFree,
                format!("descriptor {gone} was destroyed before the launch"),
            ));
        }
        let operands = |role: &str, handles: &[Handle]| {
            let operand = |(index, handle)| self.operand(format!("{role} {index}"), handle, device);
            handles
                .iter()
                .enumerate()
                .map(operand)
                .collect::<Result<Vec<_>, _>>()
        };
        let (inputs, outputs) = (
            operands("input", &executor.inputs)?,
            operands("output", &executor.outputs)?,
        );
        let scratch = self.workspace(executor.workspace, workspace, device)?;
        check_overlaps(&inputs, &outputs, scratch.as_ref(), executor.elementwise)?;
        if outputs.iter().all(|output| output.footprint.is_none()) {
            return Ok(None);
        }

        let is_written = |input: &Footprint| {
            outputs
                .iter()
                .flat_map(|output| &output.footprint)
                .any(|output| output == input)
        };
        let mut views = |operands: &[Operand], access| {
            let view = |operand: &Operand| match &operand.footprint {
                None => Some(View::new(operand.tensor.clone(), None, false)),
                Some(footprint) => {
                    let region = self.use_memory(call, Some(stream), footprint, access)?;
                    Some(View::new(
                        operand.tensor.clone(),
                        Some(region),
                        access == Access::Write || is_written(footprint),
                    ))
                }
            };
            operands.iter().map(view).collect::<Option<Vec<_>>>()
        };
        let Some((inputs, outputs)) =
            views(&inputs, Access::Read).zip(views(&outputs, Access::Write))
        else {
            return Ok(None);
        };
        let scratch = scratch
            .and_then(|scratch| self.use_memory(call, Some(stream), &scratch, Access::Write));
        let kernel = executor.kernel.clone();
        Ok(Some(Task::new(call, Cost::Kernel, move || {
            scratch.inspect(|scratch| scratch.fill_with_garbage());
            kernel(&inputs, &outputs)
        })))
    }

    fn operand(&self, name: String, handle: &Handle, device: u32) -> Result<Operand, Mistake> {
        let Some(Descriptor::Tensor(tensor)) = self.aclnn.all.get(handle) else {
            return Err((FindingKind::UseAfterFree, format!("{name} is not a tensor")));
        };
        let tensor = tensor.clone();
        if tensor.count() == 0 {
            return Ok(Operand {
                name,
                tensor,
                footprint: None,
            });
        }
        let (address, element) = (tensor.address, data_type_size(tensor.dtype));
        let allocation = match self.memory.locate(address) {
            Located::Live(allocation) if allocation.place == Place::Device(device) => allocation,
            Located::Live(allocation) => {
                return Err((
                    FindingKind::WrongDevice,
                    format!("{name} is in {allocation}, not on device {device}"),
                ));
            }
            Located::Freed(what) => {
                return Err((FindingKind::UseAfterFree, format!("{name} is in {what}")));
            }
            Located::Pageable => {
                return Err((
                    FindingKind::WrongDevice,
                    format!("{name} is at {address:#x}, which is not device memory"),
                ));
            }
        };
        if address % BLOCK != 0 {
            return Err((
                FindingKind::Misaligned,
                format!(
                    "the data of {name}, {address:#x} in {allocation}, is not a multiple of {BLOCK}"
                ),
            ));
        }
        let outside = |what: &dyn std::fmt::Display| {
            let Tensor {
                dims,
                strides,
                offset,
                ..
            } = &tensor;
            (
                FindingKind::OutOfBounds,
                format!(
                    "{name}, of shape {dims:?}, strides {strides:?} and offset {offset} at {address:#x}, reaches past {what}"
                ),
            )
        };
        let start = tensor
            .offset
            .checked_mul(element)
            .and_then(|offset| address.checked_add(offset));
        let footprint = start
            .and_then(|start| Footprint::strided(start, element, &tensor.dims, &tensor.strides));
        let footprint = footprint
            .filter(|footprint| footprint.bounds.end <= allocation.start + allocation.size)
            .ok_or_else(|| outside(allocation))?;
        if footprint.bounds.end - address > tensor.storage.saturating_mul(element) {
            return Err(outside(&format_args!(
                "its storage shape of {} elements, in {allocation}",
                tensor.storage
            )));
        }
        let end = footprint.bounds.end;
        // A tensor that is not mapped itself is reported when it is used.
        if allocation.can_read(end - 1..end)
            && !allocation.can_read(end - 1..end.next_multiple_of(BLOCK) + BLOCK)
        {
            return Err(outside(&format_args!(
                "{allocation} once the {BLOCK} bytes of padding that kernels read are counted"
            )));
        }
        Ok(Operand {
            name,
            tensor,
            footprint: Some(footprint),
        })
    }

    fn workspace(
        &self,
        needed: usize,
        (address, size): (usize, usize),
        device: u32,
    ) -> Result<Option<Footprint>, Mistake> {
        if needed == 0 {
            return Ok(None);
        }
        let problem = match self.memory.locate(address) {
            _ if size < needed => format!("is said to hold {size}"),
            Located::Live(allocation) if allocation.place != Place::Device(device) => {
                format!("is in {allocation}")
            }
            Located::Live(allocation) if address + needed > allocation.start + allocation.size => {
                format!("ends past {allocation}")
            }
            Located::Pageable => "is host memory".into(),
            Located::Live(_) | Located::Freed(_) => return Ok(Footprint::dense(address, needed)),
        };
        Err((
            FindingKind::Workspace,
            format!(
                "the workspace needs {needed} bytes on device {device}, but {address:#x} {problem}"
            ),
        ))
    }
}

/// An elementwise operator's output may be exactly one of its inputs. Any other overlap gives
/// results that depend on tiling.
fn check_overlaps(
    inputs: &[Operand],
    outputs: &[Operand],
    workspace: Option<&Footprint>,
    elementwise: bool,
) -> Result<(), Mistake> {
    let overlap = |message| Err((FindingKind::Overlap, message));
    let meets = |operand: &Operand, other: &Footprint| {
        operand
            .footprint
            .as_ref()
            .is_some_and(|footprint| footprint.overlaps(other))
    };
    for (index, output) in outputs.iter().enumerate() {
        let Some(footprint) = &output.footprint else {
            continue;
        };
        let (name, tensor) = (&output.name, &output.tensor);
        if footprint.distinct_bytes() < tensor.count().saturating_mul(data_type_size(tensor.dtype))
        {
            return overlap(format!(
                "elements of {name} coincide: shape {:?}, strides {:?}",
                tensor.dims, tensor.strides
            ));
        }
        let moving = |tensor: &Tensor| {
            tensor
                .dims
                .iter()
                .copied()
                .zip(tensor.strides.iter().copied())
                .filter(|(dim, _)| *dim > 1)
                .collect::<Vec<_>>()
        };
        let differs = |input: &&Operand| {
            !elementwise
                || input.footprint != output.footprint
                || moving(&input.tensor) != moving(tensor)
        };
        let mut others = inputs
            .iter()
            .filter(|input| meets(input, footprint))
            .filter(differs)
            .chain(
                outputs[..index]
                    .iter()
                    .filter(|other| meets(other, footprint)),
            );
        if let Some(other) = others.next() {
            return overlap(format!(
                "{name} overlaps {}, near {:#x}",
                other.name, footprint.bounds.start
            ));
        }
    }
    match workspace.and_then(|workspace| {
        inputs
            .iter()
            .chain(outputs)
            .find(|operand| meets(operand, workspace))
    }) {
        Some(operand) => overlap(format!("the workspace overlaps {}", operand.name)),
        None => Ok(()),
    }
}
