//! Executors: made by phase 1, and freed by phase 2 unless they were made repeatable.

use std::cell::Cell;
use std::ffi::c_void;

use ascend_sys::aclnn::*;

use super::descriptor::Descriptor;
use super::planner::{Kernel, Planner};
use crate::config::config;
use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::state::{self, State};

c_functions! { aclnn:
    aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) -> aclnnStatus = set_repeatable;
    aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) -> aclnnStatus = destroy, [Infallible];
    aclSetInputTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.inputs.get(index), tensor, address);
    aclSetOutputTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.outputs.get(index), tensor, address);
    aclSetTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.inputs.iter().chain(&it.outputs).nth(index), tensor, address);
}

thread_local! {
    /// CANN decides on repeating from what the thread's latest phase 1 left behind.
    static LATEST: Cell<Handle> = const { Cell::new(Handle::NULL) };
}

#[derive(Clone)]
pub(crate) struct Executor {
    /// The name of its phase 2.
    pub(super) operator: &'static str,
    pub(super) kernel: Kernel,
    pub(super) context: Handle,
    pub(super) inputs: Vec<Handle>,
    pub(super) outputs: Vec<Handle>,
    pub(super) used: Vec<Handle>,
    pub(super) workspace: usize,
    pub(super) elementwise: bool,
    can_repeat: bool,
    pub(super) repeatable: bool,
}

/// Phase 1 of every operator.
pub(super) fn plan(
    call: Call,
    size: Out<u64>,
    executor: Out<*mut aclOpExecutor>,
    operator: &dyn Fn(&mut Planner) -> Outcome<Kernel>,
) -> Outcome {
    let (family, mut state) = (config()?.family, state::lock());
    let context = state
        .devices
        .current()
        .map_err(|failure| failure!(ACLNN_ERR_RUNTIME_ERROR, "{}", failure.message))?
        .handle;
    let (inputs, outputs, used) = Default::default();
    let mut planner = Planner {
        family,
        workspace: 0,
        can_repeat: true,
        elementwise: false,
        call,
        state: &mut state,
        inputs,
        outputs,
        used,
    };
    let kernel = operator(&mut planner)?;
    let Planner {
        workspace,
        can_repeat,
        elementwise,
        inputs,
        outputs,
        used,
        ..
    } = planner;

    let (handle, operator) = (Handle::fresh(), call.0.trim_end_matches("GetWorkspaceSize"));
    state.aclnn.executors.insert(
        handle,
        Executor {
            operator,
            kernel,
            context,
            inputs,
            outputs,
            used,
            workspace,
            elementwise,
            can_repeat,
            repeatable: false,
        },
    );
    LATEST.set(handle);
    size.set(workspace as u64)?;
    executor.set(handle.pointer())
}

impl State {
    fn executor(&mut self, call: Call, handle: Handle) -> Outcome<&mut Executor> {
        require!(
            !handle.is_null(),
            ACLNN_ERR_INNER_NULLPTR,
            "the executor is NULL"
        );
        if !self.aclnn.executors.contains_key(&handle) {
            self.stale(call, "executor", handle);
        }
        self.aclnn
            .executors
            .get_mut(&handle)
            .ok_or_else(|| failure!(ACLNN_ERR_INNER, "executor {handle} is not alive"))
    }
}

fn set_repeatable(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    let executor = state.executor(call, handle)?;
    require!(
        LATEST.get() == handle,
        ACLNN_ERR_INNER,
        "executor {handle} is not from this thread's latest phase 1"
    );
    require!(
        executor.can_repeat,
        ACLNN_ERR_INNER,
        "this plan of {} cannot be repeated",
        executor.operator
    );
    executor.repeatable = true;
    Ok(())
}

fn destroy(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    state.executor(call, handle)?;
    state.aclnn.executors.remove(&handle);
    Ok(())
}

fn set_address(
    call: Call,
    handle: Handle,
    pick: impl Fn(&Executor) -> Option<&Handle>,
    given: Handle,
    address: *mut c_void,
) -> Outcome {
    require!(
        !given.is_null() && !address.is_null(),
        ACLNN_ERR_INNER_NULLPTR,
        "the tensor or the address is NULL"
    );
    let mut state = state::lock();
    let planned = pick(state.executor(call, handle)?).copied();
    let planned = planned.ok_or_else(|| {
        failure!(
            ACLNN_ERR_PARAM_INVALID,
            "executor {handle} has no tensor of that index"
        )
    })?;
    for handle in [planned, given] {
        match state.aclnn.all.get_mut(&handle) {
            Some(Descriptor::Tensor(tensor)) => tensor.address = address.addr(),
            _ => return Err(state.stale(call, "tensor", handle)),
        }
    }
    Ok(())
}
