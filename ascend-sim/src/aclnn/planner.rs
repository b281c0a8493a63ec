//! What an operator's phase 1 works with.

use std::sync::Arc;

use ascend_sys::acl::aclDataType;
use ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID;

use super::descriptor::{Descriptor, Scalar, Tensor};
use super::view::View;
use crate::config::Family;
use crate::engine::Trouble;
use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::state::State;

const MAX_RANK: usize = 8;

/// Gets the inputs and the outputs, each in the order in which the plan named them. It runs on the
/// simulator's rayon pool, and not at all if every output is empty.
pub(crate) type Kernel = Arc<dyn Fn(&[View], &[View]) -> Result<(), Trouble> + Send + Sync>;

pub(crate) fn kernel(
    run: impl Fn(&[View], &[View]) -> Result<(), Trouble> + Send + Sync + 'static,
) -> Outcome<Kernel> {
    Ok(Arc::new(run))
}

pub(crate) struct Planner<'a> {
    pub(crate) family: Family,
    /// Bytes of device memory that phase 2 must be given, and overwrites.
    pub(crate) workspace: usize,
    pub(crate) can_repeat: bool,
    pub(super) call: Call,
    pub(super) state: &'a mut State,
    pub(super) inputs: Vec<Handle>,
    pub(super) outputs: Vec<Handle>,
    /// Every descriptor read, all of which must outlive the launch.
    pub(super) used: Vec<Handle>,
}

#[allow(dead_code)]
impl Planner<'_> {
    fn read<T>(
        &mut self,
        kind: &str,
        handle: Handle,
        pick: impl Fn(&Descriptor) -> Option<T>,
    ) -> Outcome<T> {
        self.used.push(handle);
        let found = self.state.aclnn.all.get(&handle).and_then(pick);
        found.ok_or_else(|| self.state.stale(self.call, kind, handle))
    }

    fn tensor(&mut self, handle: Handle) -> Outcome<Tensor> {
        self.read("tensor", handle, |found| {
            if let Descriptor::Tensor(tensor) = found {
                Some(tensor.clone())
            } else {
                None
            }
        })
    }

    pub(crate) fn input(&mut self, handle: Handle) -> Outcome<Tensor> {
        self.inputs.push(handle);
        self.tensor(handle)
    }

    pub(crate) fn output(&mut self, handle: Handle) -> Outcome<Tensor> {
        self.outputs.push(handle);
        self.tensor(handle)
    }

    pub(crate) fn input_list(&mut self, handle: Handle) -> Outcome<Vec<Tensor>> {
        let members = self.read("tensor list", handle, |found| {
            if let Descriptor::List(members) = found {
                Some(members.clone())
            } else {
                None
            }
        })?;
        members
            .into_iter()
            .map(|member| self.input(member))
            .collect()
    }

    pub(crate) fn scalar(&mut self, handle: Handle) -> Outcome<Scalar> {
        self.read("scalar", handle, |found| {
            if let Descriptor::Scalar(scalar) = found {
                Some(*scalar)
            } else {
                None
            }
        })
    }

    pub(crate) fn ints(&mut self, handle: Handle) -> Outcome<Vec<i64>> {
        self.read("int array", handle, |found| {
            if let Descriptor::Ints(ints) = found {
                Some(ints.clone())
            } else {
                None
            }
        })
    }

    /// Demands a workspace that grows with `bytes`. It is capped, since overwriting one as large
    /// as a real sort's would cost more than the kernel.
    pub(crate) fn demand_workspace(&mut self, bytes: usize) {
        self.workspace = 512 + bytes.min(1 << 16);
    }
}

impl Tensor {
    pub(crate) fn check_rank(&self, name: &str) -> Outcome {
        require!(
            self.dims.len() <= MAX_RANK,
            ACLNN_ERR_PARAM_INVALID,
            "{name} has more than {MAX_RANK} dimensions"
        );
        Ok(())
    }

    pub(crate) fn check_dtype(&self, name: &str, allowed: &[aclDataType]) -> Outcome {
        require!(
            allowed.contains(&self.dtype),
            ACLNN_ERR_PARAM_INVALID,
            "{name} has dtype {}, which is not among {allowed:?}",
            self.dtype
        );
        Ok(())
    }

    pub(crate) fn check_shape(&self, name: &str, expected: &[usize]) -> Outcome {
        require!(
            *self.dims == *expected,
            ACLNN_ERR_PARAM_INVALID,
            "{name} has shape {:?}, not {expected:?}",
            self.dims
        );
        Ok(())
    }

    /// The axis that `dim` names. A tensor of rank 0 counts as one of shape `[1]`.
    pub(crate) fn axis(&self, dim: i64) -> Outcome<usize> {
        let rank = self.dims.len().max(1) as i64;
        require!(
            (-rank..rank).contains(&dim),
            ACLNN_ERR_PARAM_INVALID,
            "dim {dim} is not from {} to {}",
            -rank,
            rank - 1
        );
        Ok(dim.rem_euclid(rank) as usize)
    }
}
