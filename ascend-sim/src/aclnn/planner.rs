//! What an operator's phase 1 works with.

use std::ops::RangeInclusive;
use std::sync::Arc;

use ascend_sys::acl::aclDataType;
use ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID;

use super::descriptor::{Descriptor, Dims, Tensor};
use super::dtype::{Dtypes, can_cast};
use super::lane::Number;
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
    /// Whether an output may be exactly one of the inputs.
    pub(crate) elementwise: bool,
    pub(super) call: Call,
    pub(super) state: &'a mut State,
    pub(super) inputs: Vec<Handle>,
    pub(super) outputs: Vec<Handle>,
    /// Every descriptor read, all of which must outlive the launch.
    pub(super) used: Vec<Handle>,
}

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
        let tensor = self.tensor(handle)?;
        // These chips write whole blocks, so CANN protects what follows a dense output by ending
        // the plan with a raw copy, which cannot be repeated.
        if matches!(self.family, Family::Ascend910 | Family::Ascend310P)
            && tensor.is_contiguous()
            && tensor.offset.saturating_add(tensor.count()) < tensor.storage
            && tensor.storage != usize::MAX
        {
            self.can_repeat = false;
        }
        Ok(tensor)
    }

    /// A tensor that an `Inplace` operator reads and writes.
    pub(crate) fn in_place(&mut self, handle: Handle) -> Outcome<Tensor> {
        self.elementwise = true;
        self.input(handle)?;
        self.output(handle)
    }

    /// Reads a parameter that may be NULL.
    pub(crate) fn optional<T>(
        &mut self,
        handle: Handle,
        read: fn(&mut Self, Handle) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        (!handle.is_null()).then(|| read(self, handle)).transpose()
    }

    /// Checks the rank of an operand, and that this chip has its dtype among `allowed`.
    pub(crate) fn check(&self, name: &str, tensor: &Tensor, allowed: Dtypes) -> Outcome {
        tensor.check_dtype(name, allowed.on(self.family))?;
        tensor.check_rank(name)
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

    pub(crate) fn scalar(&mut self, handle: Handle) -> Outcome<Number> {
        let scalar = self.read("scalar", handle, |found| {
            if let Descriptor::Scalar(scalar) = found {
                Some(*scalar)
            } else {
                None
            }
        })?;
        Dtypes::ALL
            .on(self.family)
            .check("a scalar", scalar.dtype)?;
        Ok(Number::from(scalar))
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
        self.check_rank_in(name, 0..=MAX_RANK)
    }

    pub(crate) fn check_dtype(&self, name: &str, allowed: Dtypes) -> Outcome {
        allowed.check(name, self.dtype)
    }

    /// Checks that a result computed in `dtype` may be written to this output.
    pub(crate) fn check_holds(&self, dtype: aclDataType) -> Outcome {
        require!(
            can_cast(dtype, self.dtype),
            ACLNN_ERR_PARAM_INVALID,
            "a result of dtype {dtype} cannot be cast to the output's dtype {}",
            self.dtype
        );
        Ok(())
    }

    pub(crate) fn check_rank_in(&self, name: &str, ranks: RangeInclusive<usize>) -> Outcome {
        require!(
            ranks.contains(&self.dims.len()),
            ACLNN_ERR_PARAM_INVALID,
            "{name} has shape {:?}, whose rank is not in {ranks:?}",
            self.dims
        );
        Ok(())
    }

    /// The length of an axis that [`Self::axis`] gave.
    pub(crate) fn len_of(&self, axis: usize) -> usize {
        self.dims.get(axis).copied().unwrap_or(1)
    }

    /// The shape that is left when `axes` are reduced.
    pub(crate) fn reduced(&self, axes: &[usize], keep: bool) -> Dims {
        let dims = self.dims.iter().enumerate();
        dims.filter_map(|(axis, len)| {
            if axes.contains(&axis) {
                keep.then_some(1)
            } else {
                Some(*len)
            }
        })
        .collect()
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

/// The shape that both shapes stretch to.
pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Outcome<Dims> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Dims::from_slice(long);
    for (len, other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        require!(
            *len == *other || *len == 1 || *other == 1,
            ACLNN_ERR_PARAM_INVALID,
            "shapes {a:?} and {b:?} do not broadcast"
        );
        if *len == 1 {
            *len = *other;
        }
    }
    Ok(shape)
}
