//! An aclnn operator, found by name.

use std::ffi::c_void;
use std::sync::OnceLock;

use ascend_mem::internal::{is_watched, wants_steps};
use ascend_rt::Backend;
use ascend_sys::aclnn::signature;

use super::argument::Arguments;
use super::operands::Operands;
use super::plan::Plan;
use super::prepared::{is_recording, keep};
use super::queue::Queue;
use crate::{Error, Result, Stream};

/// Any aclnn operator, whether this crate wraps it or not.
///
/// Keep it in a `static`, since it remembers the functions that it has found.
///
/// ```
/// use ascend_ops::raw::{Operator, Out};
/// use ascend_ops::{DType, Device, Scalar, Tensor};
///
/// static ADD: Operator = Operator::new("aclnnAdd");
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let x = Tensor::from_slice(&stream, &[1f32, 2.], [2])?;
/// let out = Tensor::zeros(&stream, DType::F32, [2])?;
/// assert!(ADD.exists()?);
/// // SAFETY: its parameters are (const aclTensor* self, const aclTensor* other,
/// // const aclScalar* alpha, aclTensor* out), and it writes only `out`.
/// unsafe { ADD.launch(&stream, (&x, &x, Scalar::from(10), Out(&out)))? };
/// assert_eq!(out.to_vec::<f32>()?, [11., 22.]);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Operator {
    name: &'static str,
    /// The first version of CANN that has it, if the catalogue says.
    since: Option<&'static str>,
    functions: OnceLock<Functions>,
}

/// Both phases of an operator.
#[derive(Debug, Clone, Copy)]
pub(super) struct Functions {
    pub(super) name: &'static str,
    pub(super) phase_1: *mut c_void,
    /// Every phase 2 has this prototype.
    pub(super) phase_2: signature::aclnnAbs,
}

// SAFETY: the pointer is to a function, which stays loaded.
unsafe impl Send for Functions {}
// SAFETY: as above.
unsafe impl Sync for Functions {}

/// What a launch may assume of an operator.
#[derive(Clone, Copy)]
pub(super) struct Traits {
    /// An output may be exactly one of the inputs.
    pub(super) in_place: bool,
    /// Our wrapper has checked the arguments, so with empty outputs CANN has nothing to do.
    pub(super) is_wrapped: bool,
}

impl Operator {
    /// The operator whose phase 2 is called `name`, such as `"aclnnErfc"`. Nothing is loaded yet.
    pub const fn new(name: &'static str) -> Self {
        Self::since(name, None)
    }

    pub(super) const fn since(name: &'static str, since: Option<&'static str>) -> Self {
        Self {
            name,
            since,
            functions: OnceLock::new(),
        }
    }

    /// The name of the operator's phase 2, such as `"aclnnErfc"`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether the installed CANN has this operator. Fails if there is no operator library at all.
    pub fn exists(&self) -> Result<bool> {
        match self.functions() {
            Err(error)
                if matches!(
                    error.runtime(),
                    Some(ascend_rt::Error::Load(ascend_sys::Error::Symbol { .. }))
                ) =>
            {
                Ok(false)
            }
            found => found.map(|_| true),
        }
    }

    #[inline]
    fn functions(&self) -> Result<&Functions> {
        self.functions.get().map_or_else(|| self.find(), Ok)
    }

    #[cold]
    fn find(&self) -> Result<&Functions> {
        let (name, source) = (self.name, Backend::get()?.source());
        let phase_1 = source.symbol(&format!("{name}GetWorkspaceSize"));
        let phase_1 = phase_1
            .map_err(|missing| match self.since {
                Some(version) => Error::from(missing)
                    .with_note(format_args!("CANN has had {name} since {version}")),
                None => missing.into(),
            })?
            .as_ptr();
        let phase_2 = source.symbol(name)?.as_ptr();
        // SAFETY: a function that has a phase 1 is a phase 2.
        let phase_2 = unsafe { std::mem::transmute::<*mut c_void, signature::aclnnAbs>(phase_2) };
        Ok(self.functions.get_or_init(|| Functions {
            name,
            phase_1,
            phase_2,
        }))
    }

    /// Plans the operator and queues it on `stream`, after the other uses of its tensors.
    ///
    /// It supplies the workspace and destroys the descriptors, and the tensors may be dropped as soon
    /// as it returns. A tensor on another device is an error. An output that overlaps itself or another
    /// operand is an error too, unless it is exactly one of the inputs.
    ///
    /// # Safety
    /// - `arguments` have the C types of phase 1's parameters, in order. See [`Argument`](super::Argument).
    /// - Each tensor that the operator writes is in [`Out`](super::Out) or [`InOut`](super::InOut).
    /// - With these shapes and values, indices included, the operator stays within its tensors, and
    ///   works in place if an output is an input. An operator that CANN generates from its kernel
    ///   ignores an output's strides, so its outputs must be contiguous.
    /// - What a raw pointer points to is valid for as long as the operator, or a
    ///   [`Prepared`](crate::Prepared) or a [`Graph`](crate::Graph) that keeps it, uses it.
    pub unsafe fn launch<A: Arguments>(&self, stream: &Stream, arguments: A) -> Result<()> {
        let traits = Traits {
            in_place: true,
            is_wrapped: false,
        };
        // SAFETY: the caller's promise.
        let launched = unsafe { self.launch_on(&Queue::of(stream), &arguments, traits) };
        launched.map_err(|error| error.within(self.name, &arguments.show()))
    }

    /// # Safety
    /// As for [`Self::launch`].
    #[inline(never)]
    pub(super) unsafe fn launch_on<A: Arguments>(
        &self,
        queue: &std::sync::Arc<Queue>,
        args: &A,
        traits: Traits,
    ) -> Result<()> {
        let mut operands = Operands::default();
        operands.add(args)?;
        operands.check(&queue.stream, traits.in_place)?;
        if traits.is_wrapped && operands.writes_nothing() {
            return Ok(());
        }
        let functions = self.functions()?;
        if is_watched() && (is_recording() || wants_steps()) {
            // SAFETY: the caller's promise.
            return unsafe { keep(*functions, queue, args, A::PHASE_1, traits) };
        }
        let device = queue.stream.device();
        let _bound = device.bind()?;
        let mut plan = Plan::empty(device);
        // SAFETY: the caller's promise.
        unsafe { plan.make(functions, args, A::PHASE_1)? };
        plan.run(functions, queue, &operands)
    }
}
