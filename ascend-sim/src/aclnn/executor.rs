//! Executors: made by phase 1, and freed by phase 2 unless they were made repeatable.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;

use ascend_sys::aclnn::*;

use super::error::catching;
use super::parameter::{Decoded, Role, Value};
use super::query::with_tensor;
use super::{Dtypes, Kernel, Operator, Plan, Result, cache, describe};
use crate::config::config;
use crate::entry::{Call, Out, Outcome};
use crate::handle::Handle;
use crate::state::{self, State};

c_functions! { aclnn:
    aclSetAclOpExecutorRepeatable(executor: *mut aclOpExecutor) -> aclnnStatus = set_repeatable, [CleansUp];
    aclDestroyAclOpExecutor(executor: *mut aclOpExecutor) -> aclnnStatus = destroy, [Infallible];
    aclSetInputTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.inputs().nth(index), tensor, address);
    aclSetOutputTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.outputs().nth(index), tensor, address);
    aclSetTensorAddr(executor: *mut aclOpExecutor, index: usize, tensor: *mut aclTensor, address: *mut c_void) -> aclnnStatus =
        |call, executor, index: usize, tensor, address| set_address(call, executor, |it| it.inputs().chain(it.outputs()).nth(index), tensor, address);
}

thread_local! {
    /// CANN decides on repeating from what the thread's latest phase 1 left behind.
    static LATEST: Cell<Handle> = const { Cell::new(Handle::NULL) };
}

/// What a phase 1 decided.
pub(super) struct Planned {
    pub(super) arguments: Decoded,
    pub(super) plan: Plan,
    pub(super) kernel: Kernel,
    pub(super) context: Handle,
    is_from_cache: bool,
}

#[derive(Clone)]
pub(crate) struct Executor {
    pub(super) operator: &'static Operator,
    pub(super) planned: Arc<Planned>,
    pub(super) repeatable: bool,
    /// Where it is cached once it has run, unless it came from the cache or never enters it.
    pub(super) entry: Option<cache::Entry>,
}

impl Executor {
    /// An in-place operator's first tensor counts as an input, even if it is only written.
    fn inputs(&self) -> impl Iterator<Item = Handle> {
        let is_in_place = self.operator.name().starts_with("aclnnInplace");
        let slots = self.planned.arguments.slots.iter().enumerate();
        slots.filter_map(move |(at, slot)| {
            (slot.role != Role::Out || (is_in_place && at == 0)).then_some(slot.handle)
        })
    }

    fn outputs(&self) -> impl Iterator<Item = Handle> {
        let slots = self.planned.arguments.slots.iter();
        slots.filter_map(|slot| (slot.role != Role::In).then_some(slot.handle))
    }
}

/// Phase 1 of every operator. The chip table does not speak of one that a user has registered.
///
/// # Safety
/// As for [`Decoded::new`].
pub(super) unsafe fn plan(
    call: Call,
    operator: &'static Operator,
    is_registered: bool,
    bits: &[u64],
    size: Out<u64>,
    executor: Out<*mut aclOpExecutor>,
) -> Outcome {
    let (config, mut state) = (config()?, state::lock());
    let context = state
        .devices
        .current()
        .map_err(|failure| failure!(ACLNN_ERR_RUNTIME_ERROR, "{}", failure.message))?
        .handle;
    // SAFETY: the caller's promise.
    let arguments = unsafe { Decoded::new(&mut state, call, operator.parameters, bits)? };
    // A user's plan may call the simulator.
    drop(state);

    let mut plan = Plan::new(config);
    if !is_registered {
        plan.name = operator.short_name();
    }
    let kernel = catching(ACLNN_ERR_INNER, || {
        let kernel = operator.plan(&mut plan, &arguments.values)?;
        check_chip(&plan, &arguments)?;
        check_tensors(&mut plan, &arguments, config.memory).map(|()| kernel)
    });
    describe::to_trace(operator, &arguments);
    let kernel = kernel.map_err(|error| error.into_failure())?;
    let is_cacheable = plan.can_repeat && !plan.is_generated;
    let entry = is_cacheable
        .then(|| cache::Entry::of(call.0, &arguments))
        .flatten();
    let is_from_cache = entry.as_ref().is_some_and(cache::Entry::is_cached);

    let (handle, workspace) = (Handle::fresh(), plan.workspace);
    let planned = Arc::new(Planned {
        arguments,
        plan,
        kernel,
        context,
        is_from_cache,
    });
    let (repeatable, entry) = (false, entry.filter(|_| !is_from_cache));
    state::lock().aclnn.executors.insert(
        handle,
        Executor {
            operator,
            planned,
            repeatable,
            entry,
        },
    );
    LATEST.set(handle);
    size.set(workspace as u64)?;
    executor.set(handle.pointer())
}

fn check_chip(plan: &Plan, arguments: &Decoded) -> Result {
    for scalar in arguments.values.iter().flat_map(Value::scalars) {
        let allowed = plan.chip.dtypes("", Dtypes::ALL);
        allowed.check("a scalar", scalar.dtype)?;
    }
    plan.check_has_kernel()
}

/// What holds for the tensors of every operator.
fn check_tensors(plan: &mut Plan, arguments: &Decoded, device_memory: usize) -> Result {
    for (tensor, slot) in arguments.tensors().zip(&arguments.slots) {
        plan.check_format(tensor)?;
        if slot.role != Role::In && !plan.is_generated && tensor.count() > 0 {
            plan.check_final_copy(tensor)?;
        }
        // CANN makes a strided input contiguous in the workspace. The simulator needs no such copy,
        // but one that no device could hold must fail here too.
        if tensor.bytes() > device_memory && !tensor.is_contiguous() {
            plan.workspace = plan.workspace.max(tensor.bytes());
        }
    }
    Ok(())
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
    // Neither a repeatable plan nor one that refuses to be is cached.
    executor.entry = None;
    call.injected()?;
    require!(
        LATEST.get() == handle,
        ACLNN_ERR_INNER,
        "executor {handle} is not from this thread's latest phase 1"
    );
    let (name, planned) = (executor.operator.name(), &executor.planned);
    require!(
        planned.plan.can_repeat,
        ACLNN_ERR_INNER,
        "this plan of {name} cannot be repeated"
    );
    require!(
        !planned.is_from_cache,
        ACLNN_ERR_INNER,
        "this thread has run such a plan of {name} before, so the executor is from its cache"
    );
    executor.repeatable = true;
    Ok(())
}

fn destroy(call: Call, handle: Handle) -> Outcome {
    let mut state = state::lock();
    state.executor(call, handle)?;
    let executor = state.aclnn.executors.remove(&handle);
    // What a user's kernel captured is dropped outside the lock.
    drop((state, executor));
    Ok(())
}

/// Only a generated operator uses the index to find the tensor (opbase's `acl_op_api.cpp`).
fn set_address(
    call: Call,
    handle: Handle,
    pick: impl Fn(&Executor) -> Option<Handle>,
    given: Handle,
    address: *mut c_void,
) -> Outcome {
    require!(
        !given.is_null() && !address.is_null(),
        ACLNN_ERR_INNER_NULLPTR,
        "the tensor or the address is NULL"
    );
    let executor = state::lock().executor(call, handle)?.clone();
    let planned = pick(&executor).ok_or_else(|| {
        failure!(
            ACLNN_ERR_PARAM_INVALID,
            "executor {handle} has no tensor of that index"
        )
    })?;
    let moved = [
        Some(given),
        executor.planned.plan.is_generated.then_some(planned),
    ];
    for handle in moved.into_iter().flatten() {
        with_tensor(call, handle, |tensor| {
            tensor.address = address.expose_provenance()
        })?;
    }
    Ok(())
}
