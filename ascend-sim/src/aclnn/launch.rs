//! Phase 2 of every operator: the checks on its executor, then the queued kernel.

use std::ffi::c_void;
use std::sync::{Arc, OnceLock};

use ascend_sys::acl::ACL_ERROR_RT_AICORE_EXCEPTION;
use ascend_sys::aclnn::*;

use super::descriptor::Descriptor;
use super::error::catching;
use super::executor::Executor;
use super::operands::Mistake;
use super::tensor::{Dims, contiguous_strides};
use super::{Error, Memory};
use crate::engine::{self, Cost, Gate, Task};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::state::{self, State};

/// The slots that a kernel has resized, with their shapes.
type Shapes = Arc<OnceLock<Vec<(usize, Dims)>>>;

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

    let planned = &executor.planned;
    super::describe::to_trace(executor.operator, &planned.arguments);
    if let Some(entry) = &executor.entry {
        entry.insert();
    }
    let shapes = planned.plan.shapes_after_run.then(Shapes::default);
    let workspace = (workspace.addr(), size as usize);
    let task = state.prepare(call, &executor, workspace, (stream, device), shapes.clone());
    let task = task.unwrap_or_else(|(kind, message)| {
        let message = format!("on stream {stream}, {message}");
        state.findings.report(kind, call, message);
        None
    });
    let point = engine::enqueue(
        &mut state,
        stream,
        task.unwrap_or(Task::empty(call, Gate::Open)),
    );
    if let Some(shapes) = shapes {
        engine::wait(&mut state, &point, None);
        for (slot, dims) in shapes.get().into_iter().flatten() {
            let handle = planned.arguments.slots[*slot].handle;
            if let Some(Descriptor::Tensor(tensor)) = state.aclnn.all.get_mut(&handle) {
                (tensor.dims, tensor.strides) = (dims.clone(), contiguous_strides(dims));
            }
        }
    }
    // What a user's kernel captured is dropped outside the lock.
    drop(state);
    Ok(())
}

impl State {
    /// The task, unless there is nothing to compute or a finding left no memory to compute on.
    fn prepare(
        &mut self,
        call: Call,
        executor: &Executor,
        workspace: (usize, usize),
        (stream, device): (Handle, u32),
        shapes: Option<Shapes>,
    ) -> Result<Option<Task>, Mistake> {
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
        let Some((views, scratch)) =
            self.use_operands(call, planned, workspace, (stream, device))?
        else {
            return Ok(None);
        };
        let kernel = planned.kernel.clone();
        Ok(Some(Task::new(call, Cost::Kernel, move || {
            scratch.inspect(|scratch| scratch.fill_with_garbage());
            let resized = shapes.as_ref().map(|_| Vec::new());
            let mut memory = Memory { views, resized };
            let result = catching(ACL_ERROR_RT_AICORE_EXCEPTION, || kernel.0(&mut memory));
            if let Some((shapes, resized)) = shapes.zip(memory.resized) {
                shapes.get_or_init(|| resized);
            }
            result.map_err(Error::into_trouble)
        })))
    }
}
