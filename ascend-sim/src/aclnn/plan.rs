//! What an operator's phase 1 decides, besides its kernel.

use ascend_sys::acl::aclDataType;
use ascend_sys::aclnn::ACLNN_ERR_INNER_FIND_KERNEL_ERROR;

use super::chip::Chip;
use super::{Dtypes, Result, Scalar, Tensor};
use crate::config::{CannVersion, Config};

/// One phase 1 in progress.
#[derive(Debug)]
pub struct Plan {
    /// The operator whose rules apply, without `aclnn`. An in-place form has those of the plain one.
    pub(crate) name: &'static str,
    pub(crate) chip: &'static Chip,
    soc: &'static str,
    /// Whether the limits apply that Huawei's pages state and its newer source does not have.
    pub(crate) is_cann_8_1: bool,
    pub(super) workspace: usize,
    pub(super) can_repeat: bool,
    pub(super) allows_in_place: bool,
    pub(super) is_generated: bool,
    pub(super) shapes_after_run: bool,
    /// Whether the AI Core computes the results, so that they saturate if the stream says so.
    pub(super) can_saturate: bool,
    /// The slots that may have a private format.
    pub(super) private: Vec<usize>,
}

impl Plan {
    pub(super) fn new(config: &'static Config) -> Self {
        Self {
            name: "",
            chip: Chip::of(config),
            soc: config.soc.to_str().unwrap_or_default(),
            is_cann_8_1: config.cann == CannVersion::V8_1,
            workspace: 0,
            can_repeat: true,
            allows_in_place: false,
            is_generated: false,
            shapes_after_run: false,
            can_saturate: true,
            private: Vec::new(),
        }
    }

    /// The name of the simulated chip, such as `Ascend910B3`.
    pub fn soc_name(&self) -> &'static str {
        self.soc
    }

    /// Refuses a rank above 8, a dtype that is not among `allowed`, and bf16 on a chip that lacks it.
    pub fn check(&self, tensor: &Tensor, allowed: Dtypes) -> Result {
        tensor.check_dtype_in(self.chip.dtypes(self.name, allowed))?;
        tensor.check_usual_rank()
    }

    /// Lets an output be exactly one of the inputs. Any other overlap is still a finding.
    pub fn allow_in_place(&mut self) {
        self.allows_in_place = true;
    }

    /// Makes phase 2 need `bytes` of device memory, which it overwrites.
    pub fn demand_workspace(&mut self, bytes: usize) {
        self.workspace = bytes;
    }

    /// Makes `aclSetAclOpExecutorRepeatable` refuse this plan.
    pub fn refuse_repeat(&mut self) {
        self.can_repeat = false;
    }

    /// Lets `tensor` have a private format, such as NZ, which is otherwise refused. If it has one,
    /// the kernel sees its whole storage, in the storage's shape.
    pub fn allow_private_format(&mut self, tensor: &Tensor) {
        self.private.push(tensor.slot);
    }

    /// For an operator that CANN generates from its kernel's definition, as it does for most fused
    /// ones. Its outputs are written as if they were contiguous, whatever their strides (opbase's
    /// `indv_executor_tensor.cpp`).
    pub fn ignore_output_strides(&mut self) {
        self.is_generated = true;
    }

    /// For a kernel that calls [`Memory::resize`](super::Memory::resize). Phase 2 then waits for
    /// the stream, and the plan cannot be repeated (opbase's `op_executor.cpp`).
    pub fn shape_outputs_after_run(&mut self) {
        (self.shapes_after_run, self.can_repeat) = (true, false);
    }

    /// For an operator that only moves or picks elements, so that a chip in saturation mode leaves
    /// infinity and NaN as they are.
    pub fn never_saturate(&mut self) {
        self.can_saturate = false;
    }

    /// Demands a workspace that grows with `elements`. It is capped, since overwriting one as large
    /// as a real sort's would cost more than the kernel.
    pub(crate) fn demand_some_workspace(&mut self, elements: usize) {
        self.demand_workspace(512 + elements.min(1 << 16));
    }

    pub(crate) fn check_scalar(&self, name: &str, scalar: Scalar, allowed: Dtypes) -> Result {
        self.chip
            .dtypes(self.name, allowed)
            .check(name, scalar.dtype)
    }

    /// This follows every plan. A plan calls it itself only to come before its own later checks.
    pub(crate) fn check_has_kernel(&self) -> Result {
        ensure!(
            self.chip.has_kernel(self.name),
            code = ACLNN_ERR_INNER_FIND_KERNEL_ERROR,
            "the {} has no such kernel",
            self.soc
        );
        Ok(())
    }

    /// Notes that the plan has a kernel on the AI CPU, which neither repeats nor saturates (opbase's
    /// `op_executor.cpp`).
    pub(crate) fn uses_ai_cpu(&mut self) {
        (self.can_repeat, self.can_saturate) = (false, false);
    }

    /// Notes that the operator's own kernel works in `dtype`.
    pub(crate) fn computes_in(&mut self, dtype: aclDataType) {
        if self.chip.uses_ai_cpu(self.name, dtype) {
            self.uses_ai_cpu();
        }
    }

    /// Notes a cast before or after the operator's own kernel.
    pub(crate) fn casts(&mut self, from: aclDataType, to: aclDataType) {
        self.can_repeat &= self.chip.casts_on_ai_core(from, to);
    }

    /// Notes that there is nothing to compute. CANN then plans a raw copy of a small, dense tensor,
    /// which cannot be repeated (ops-math's `tensor_move.cpp`).
    pub(crate) fn copies(&mut self, from: &Tensor, to: &Tensor) {
        if from.dtype == to.dtype
            && from.count() == to.count()
            && from.is_contiguous()
            && to.is_contiguous()
        {
            let is_onto_itself = (from.address, from.offset) == (to.address, to.offset);
            self.can_repeat &= !is_onto_itself && from.bytes() > self.chip.raw_copy_limit;
        }
    }
}
