//! Phase 2 of every operator: the checks on its executor, then the queued kernel.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use ascend_sys::acl::ACL_ERROR_RT_AICORE_EXCEPTION;
use ascend_sys::aclnn::*;
use smallvec::SmallVec;

use super::descriptor::Descriptor;
use super::error::catching;
use super::executor::{Executor, Planned};
use super::operands::Mistake;
use super::tensor::{Dims, contiguous_strides};
use super::{Error, Memory, Operator};
use crate::engine::{self, Cost, Gate, Task};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::graph;
use crate::handle::Handle;
use crate::state::{self, Guard, State};

/// The slots that a kernel has resized, with their shapes.
type Shapes = Arc<OnceLock<Vec<(usize, Dims)>>>;
type Addresses = SmallVec<[usize; 8]>;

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

    if let Some(entry) = &executor.entry {
        entry.insert();
    }
    if executor.planned.plan.shapes_after_run {
        // Such an operator synchronizes its stream.
        state.graphs.check_not_capturing(stream)?;
    }
    let addresses = state.addresses(call, &executor, stream);
    let addresses = state.reported(call, stream, addresses.map(Some));
    let launch = addresses.map(|addresses| Launch {
        operator: executor.operator,
        planned: Arc::clone(&executor.planned),
        addresses,
        workspace: (workspace.addr(), size as usize),
        device,
    });
    let submitted = launch.map_or(Ok(()), |launch| {
        graph::submit(&mut state, call, stream, move |state, stream| {
            launch.queue(state, call, stream);
            Ok(())
        })
    });
    // What a user's kernel captured is dropped outside the lock.
    drop(state);
    submitted
}

/// All that phase 2 was given. A graph keeps it after the executor and its descriptors are gone.
pub(super) struct Launch {
    operator: &'static Operator,
    pub(super) planned: Arc<Planned>,
    /// For each slot.
    pub(super) addresses: Addresses,
    /// Its address and size.
    pub(super) workspace: (usize, usize),
    pub(super) device: u32,
}

impl Launch {
    fn queue(&self, state: &mut Guard, call: Call, stream: Handle) {
        let planned = &self.planned;
        super::describe::to_trace(self.operator, &planned.arguments);
        let shapes = planned.plan.shapes_after_run.then(Shapes::default);
        let task = state.task(call, self, stream, shapes.clone());
        let task = state.reported(call, stream, task);
        let point = engine::enqueue(state, stream, task.unwrap_or(Task::empty(call, Gate::Open)));
        if let Some(shapes) = shapes {
            engine::wait(state, &point, None);
            for (slot, dims) in shapes.get().into_iter().flatten() {
                let handle = planned.arguments.slots[*slot].handle;
                if let Some(Descriptor::Tensor(tensor)) = state.aclnn.all.get_mut(&handle) {
                    (tensor.dims, tensor.strides) = (dims.clone(), contiguous_strides(dims));
                }
            }
        }
    }
}

impl State {
    fn reported<T>(
        &mut self,
        call: Call,
        stream: Handle,
        checked: Result<Option<T>, Mistake>,
    ) -> Option<T> {
        checked.unwrap_or_else(|(kind, message)| {
            let message = format!("on stream {stream}, {message}");
            self.findings.report(kind, call, message);
            None
        })
    }

    /// Checks an executor, and reads its tensors' addresses. Nothing else of a descriptor is read again.
    fn addresses(
        &self,
        call: Call,
        executor: &Executor,
        stream: Handle,
    ) -> Result<Addresses, Mistake> {
        let (name, planned) = (executor.operator.name(), &executor.planned);
        if name != call.0 {
            return Err((
                FindingKind::Undefined,
                format!("the executor was planned for {name}"),
            ));
        }
        let context = planned.context;
        if (self.engine.streams.get(&stream)).is_some_and(|stream| stream.context != context) {
            let message = format!("the executor was planned in another context, {context}");
            return Err((FindingKind::WrongDevice, message));
        }
        let mut used = planned.arguments.used.iter();
        if let Some(gone) = used.find(|handle| !self.aclnn.all.contains_key(handle)) {
            let message = format!("descriptor {gone} was destroyed before the launch");
            return Err((FindingKind::UseAfterFree, message));
        }
        let slots = planned.arguments.tensors().zip(&planned.arguments.slots);
        let addresses = slots.map(|(tensor, slot)| match self.aclnn.all.get(&slot.handle) {
            Some(Descriptor::Tensor(now)) => now.address,
            _ => tensor.address,
        });
        Ok(addresses.collect())
    }

    /// The task, unless there is nothing to compute or a finding left no memory to compute on.
    fn task(
        &mut self,
        call: Call,
        launch: &Launch,
        stream: Handle,
        shapes: Option<Shapes>,
    ) -> Result<Option<Task>, Mistake> {
        let Some((views, scratch)) = self.use_operands(call, launch, stream)? else {
            return Ok(None);
        };
        let kernel = launch.planned.kernel.clone();
        let slots = launch.planned.arguments.slots.iter();
        let is_output = slots
            .map(|slot| slot.role != super::parameter::Role::In)
            .collect();
        Ok(Some(Task::new(call, Cost::Kernel, move || {
            scratch.inspect(|scratch| scratch.fill_with_garbage());
            let resized = shapes.as_ref().map(|_| Vec::new());
            let mut memory = Memory {
                views,
                is_output,
                resized,
            };
            let result = catching(ACL_ERROR_RT_AICORE_EXCEPTION, || kernel.0(&mut memory));
            if let Some((shapes, resized)) = shapes.zip(memory.resized) {
                shapes.get_or_init(|| resized);
            }
            result.map_err(Error::into_task_error)
        })))
    }
}
