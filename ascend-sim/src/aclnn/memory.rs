//! A kernel, and its access to the operands.

use std::fmt;
use std::sync::Arc;

use super::dtype::Name;
use super::tensor::{Dims, contiguous_strides, count_of};
use super::tile::{self, Source, View};
use super::{Dtypes, Error, Lane, Out, Result, Tensor};
use crate::finding::FindingKind;

type Run = dyn Fn(&mut Memory) -> Result + Send + Sync;

/// What a launch runs when its stream reaches it.
#[derive(Clone)]
pub struct Kernel(pub(super) Arc<Run>);

impl Kernel {
    /// `run` is called once for each launch, on a thread of the simulator, and not at all if every
    /// output is empty. If it panics, the stream gets a fault.
    pub fn new(run: impl Fn(&mut Memory) -> Result + Send + Sync + 'static) -> Self {
        Self(Arc::new(run))
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Kernel")
    }
}

/// The elements of a launch's tensors, whose bounds, overlaps and races have been checked.
///
/// Elements are always in row-major order here, whatever a tensor's strides.
pub struct Memory {
    /// By slot.
    pub(super) views: Vec<View>,
    /// Whether each slot is an output.
    pub(super) is_output: Vec<bool>,
    /// The slots that were resized, with their shapes. `None` if the plan did not allow it.
    pub(super) resized: Option<Vec<(usize, Dims)>>,
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.views.iter().map(|view| &**view))
            .finish()
    }
}

impl Memory {
    pub(crate) fn view(&self, tensor: &Tensor) -> &View {
        &self.views[tensor.slot]
    }

    fn real(&self, tensor: &Tensor) -> Result<&View> {
        let view = self.view(tensor);
        if Dtypes::ALL
            .and(&[ascend_sys::acl::ACL_INT4])
            .contains(view.dtype)
        {
            return Ok(view);
        }
        let (name, dtype) = (view.name, Name(view.dtype));
        Err(Error::fault(format!(
            "{name} has dtype {dtype}, so use its bytes"
        )))
    }

    /// Refuses an `Out` that a kernel kept from another plan, if its slot holds an input here.
    fn check_output(&self, out: &Out) -> Result {
        match self.is_output.get(out.slot) {
            Some(true) => Ok(()),
            _ => Err(Error::fault(format!(
                "{} is not an output of this launch",
                out.name
            ))),
        }
    }

    /// All the elements of a tensor.
    pub fn read<L: Lane>(&self, tensor: &Tensor) -> Result<Vec<L>> {
        Ok(self.real(tensor)?.load().into_owned())
    }

    /// Writes all the elements of an output. It fails unless there is one value for each.
    pub fn write<L: Lane>(&mut self, out: &Out, values: &[L]) -> Result {
        self.check_output(out)?;
        let view = self.real(out)?;
        check_len(view, values.len(), view.count())?;
        view.store(values)
    }

    /// The bytes of all the elements, for a dtype that no [`Lane`] holds. An element of 4 bits takes
    /// a whole byte here.
    pub fn read_bytes(&self, tensor: &Tensor) -> Vec<u8> {
        self.view(tensor).load_bits().into_owned()
    }

    /// The reverse of [`Self::read_bytes`].
    pub fn write_bytes(&mut self, out: &Out, bytes: &[u8]) -> Result {
        self.check_output(out)?;
        let view = self.view(out);
        let size = super::dtype::bits(view.dtype).div_ceil(8);
        check_len(view, bytes.len(), view.count().saturating_mul(size))?;
        view.store_bits(|to| to.copy_from_slice(bytes));
        Ok(())
    }

    /// Computes each element of `out` from those of `inputs`, which broadcast to it. This works in
    /// tiles on all cores, and needs no copy of a tensor.
    pub fn map<L: Lane, const N: usize>(
        &mut self,
        inputs: [&Tensor; N],
        out: &Out,
        function: impl Fn([L; N]) -> L + Sync,
    ) -> Result {
        self.check_output(out)?;
        let (out, mut sources) = (self.real(out)?, Vec::new());
        for input in inputs {
            let view = self.real(input)?;
            out.check_shape(&super::tensor::broadcast(&view.dims, &out.dims)?)?;
            sources.push(Source::View(view.clone()));
        }
        tile::map(&sources, out, &|inputs, out: &mut [L]| {
            for (at, out) in out.iter_mut().enumerate() {
                *out = function(std::array::from_fn(|input| inputs[input][at]));
            }
        })
    }

    /// Gives an output the shape that the kernel has found, as `nonzero` does. It is then contiguous,
    /// and `aclGetViewShape` tells the shape. More elements than the output has room for are a finding.
    ///
    /// The plan must have called [`Plan::shape_outputs_after_run`](super::Plan::shape_outputs_after_run).
    pub fn resize(&mut self, out: &Out, shape: &[usize]) -> Result {
        self.check_output(out)?;
        let (view, resized) = (&mut self.views[out.slot], self.resized.as_mut());
        let resized =
            resized.ok_or_else(|| Error::fault("the plan did not say that it shapes outputs"))?;
        if count_of(shape) > view.count() || (view.count() > 0 && !view.is_contiguous()) {
            let message = format!("{} has no contiguous room for shape {shape:?}", view.name);
            return Err(Error::finding(FindingKind::OutOfBounds, message));
        }
        *view = view.part(0, shape, &contiguous_strides(shape));
        resized.push((out.slot, shape.into()));
        Ok(())
    }
}

fn check_len(view: &View, given: usize, needed: usize) -> Result {
    match given == needed {
        true => Ok(()),
        false => Err(Error::fault(format!(
            "the kernel gave {given} values for {}, not {needed}",
            view.name
        ))),
    }
}
