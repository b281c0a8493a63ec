//! An executor, and the descriptors that must outlive it.

use std::collections::BTreeSet;
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ascend_sys::aclnn::{ACLNN_ERR_INNER, aclOpExecutor};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::argument::{Arg, Args, Phase1, Role};
use super::descriptors::{Descriptors, data_of};
use super::list;
use super::operands::Operands;
use super::operator::Functions;
use super::queue::Queue;
use crate::{Device, Error, Result};

static BLOCKING: LazyLock<AtomicBool> =
    LazyLock::new(|| super::is_switched_on("ASCEND_LAUNCH_BLOCKING").into());

/// Makes every launch in the process wait for its stream, so that a fault is reported by the operator
/// that caused it. `ASCEND_LAUNCH_BLOCKING=1` turns this on from the start.
pub fn set_launch_blocking(blocking: bool) {
    BLOCKING.store(blocking, Ordering::Relaxed);
}

/// The device's context must be bound while this is used, and when it is dropped.
pub(super) struct Plan {
    device: Device,
    /// Null before phase 1, and once phase 2 has freed it.
    executor: *mut aclOpExecutor,
    pub(super) is_repeatable: bool,
    workspace: u64,
    descriptors: Descriptors,
}

impl Plan {
    #[inline]
    pub(super) fn empty(device: &Device) -> Self {
        Self {
            device: device.clone(),
            executor: null_mut(),
            is_repeatable: false,
            workspace: 0,
            descriptors: Descriptors::new(),
        }
    }

    /// Runs phase 1 for an empty plan.
    ///
    /// # Safety
    /// As for [`Operator::launch`](super::Operator::launch), and `phase_1` belongs to `args`.
    #[inline(always)]
    pub(super) unsafe fn make(
        &mut self,
        functions: &Functions,
        args: &(impl Args + ?Sized),
        phase_1: Phase1,
    ) -> Result<()> {
        let (mut room, mut count) = (args.room_for_bits(), 0);
        let bits = room.as_mut();
        args.try_each(
            #[inline(always)]
            |arg| {
                bits[count] = self.descriptors.describe(&self.device, arg)?;
                count += 1;
                Ok(())
            },
        )?;
        let (address, size, mut executor) = (functions.phase_1, &mut self.workspace, null_mut());
        // SAFETY: the caller's promise, and the descriptors are alive.
        let status = unsafe {
            match phase_1 {
                Phase1::Typed(call) => call(address, bits, size, &mut executor),
                Phase1::Listed => list::call(address, args, bits, size, &mut executor)?,
            }
        };
        match status {
            0 => self.executor = executor,
            code => self.device.check(phase_1_name(functions.name), code)?,
        }
        Ok(())
    }

    /// Asks CANN to keep the executor after phase 2. It must come straight after [`Self::make`].
    pub(super) fn try_to_repeat(&mut self) -> Result<()> {
        let Ok(set_repeatable) = self
            .device
            .backend()
            .aclnn()
            .aclSetAclOpExecutorRepeatable()
        else {
            return Ok(());
        };
        // SAFETY: the executor is from this thread's latest phase 1.
        let code = unsafe { set_repeatable(self.executor) };
        self.is_repeatable = code == 0;
        // Checking a refusal too takes its message, which would otherwise join a later error.
        match self.device.check("aclSetAclOpExecutorRepeatable", code) {
            Err(error) if code != ACLNN_ERR_INNER => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Points a repeatable executor at `args`, which differ from those planned only in address.
    pub(super) fn readdress(&mut self, args: &[Arg<'_>]) -> Result<()> {
        let (table, mut counts) = (self.device.backend().aclnn(), [0, 0]);
        let mut operands = Operands::default();
        operands.add(args)?;
        for ((tensor, role), descriptor) in
            operands.0.into_iter().zip(self.descriptors.tensors(args))
        {
            let (name, set, index) = match role {
                Role::In => (
                    "aclSetInputTensorAddr",
                    table.aclSetInputTensorAddr()?,
                    &mut counts[0],
                ),
                _ => (
                    "aclSetOutputTensorAddr",
                    table.aclSetOutputTensorAddr()?,
                    &mut counts[1],
                ),
            };
            // SAFETY: the executor and the descriptor are alive, and the new buffer is like the old.
            self.device.check(name, unsafe {
                set(self.executor, *index, descriptor, data_of(tensor))
            })?;
            *index += 1;
        }
        Ok(())
    }

    /// Runs phase 2. `operands` are the tensors that were planned.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        functions: &Functions,
        queue: &Queue,
        operands: &Operands<'_>,
    ) -> Result<()> {
        let stream = &queue.stream;
        queue.with_workspace(self.workspace as usize, |workspace| {
            let mut uses = SmallVec::new();
            operands.push_uses(&mut uses);
            let address = workspace.map_or(null_mut(), |workspace| {
                uses.push(workspace.overwrites());
                workspace.as_raw()
            });
            let queue_phase_2 = || {
                let executor = self.executor;
                if !self.is_repeatable {
                    // Phase 2 frees it, even when it fails.
                    self.executor = null_mut();
                }
                // SAFETY: the executor is alive, and the workspace has the size that it asked for.
                let code = unsafe {
                    (functions.phase_2)(address, self.workspace, executor, stream.as_raw())
                };
                Ok::<_, Error>(self.device.check(functions.name, code)?)
            };
            // SAFETY: the operator touches only its tensors and its workspace, as `uses` states.
            unsafe { ascend_mem::launch(stream, &uses, queue_phase_2) }
        })?;
        if BLOCKING.load(Ordering::Relaxed) {
            ascend_rt::internal::wait_for_work(stream)?;
        }
        Ok(())
    }

    #[cold]
    fn destroy_executor(&self) {
        let destroyed = self
            .device
            .backend()
            .aclnn()
            .aclDestroyAclOpExecutor()
            .map_err(Into::into)
            .and_then(|destroy| {
                // SAFETY: it is alive, since phase 2 has not freed it.
                self.device
                    .check("aclDestroyAclOpExecutor", unsafe { destroy(self.executor) })
            });
        ascend_rt::internal::defer(&self.device, "destroying an operator's executor", destroyed);
    }
}

impl Drop for Plan {
    #[inline]
    fn drop(&mut self) {
        if !self.executor.is_null() {
            self.destroy_executor();
        }
    }
}

/// An error keeps its call's name for ever, so each name that has failed is kept once.
#[cold]
fn phase_1_name(operator: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let (name, mut names) = (format!("{operator}GetWorkspaceSize"), NAMES.lock());
    let name = names
        .get(name.as_str())
        .copied()
        .unwrap_or_else(|| name.leak());
    names.insert(name);
    name
}
