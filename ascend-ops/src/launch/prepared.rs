//! Launches that are planned once and queued many times.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use super::argument::{Arg, Args, Phase1, Role};
use super::descriptors::storage_of;
use super::operands::Operands;
use super::operator::{Functions, Traits};
use super::plan::Plan;
use super::queue::Queue;
use crate::error::{named, require};
use crate::{Result, Scalar, Tensor};

thread_local! {
    /// Apart from the steps, so that a plain launch reads one flag that has no destructor.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static STEPS: RefCell<Vec<Step>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(crate) fn is_recording() -> bool {
    IS_RECORDING.get()
}

/// A sequence of operators that runs again without being checked or planned again.
///
/// Each step keeps a repeatable executor. CANN refuses that for some plans, such as a plain copy;
/// those steps are planned anew on each run, with the same result.
///
/// ```
/// use ascend_ops::{Device, Prepared, Tensor};
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let x = Tensor::from_slice(&stream, &[-1f32, 2.], [2])?;
/// let (mut prepared, y) = Prepared::record(|| x.abs()?.mul(10))?;
/// assert_eq!(y.to_vec::<f32>()?, [10., 20.]);
///
/// x.write(&[3f32, -4.])?;
/// prepared.run()?;
/// assert_eq!(y.to_vec::<f32>()?, [30., 40.]);
/// # Ok(())
/// # }
/// ```
pub struct Prepared {
    steps: Vec<Step>,
}

impl Prepared {
    /// Runs `work`, and keeps each operator that it launches on this thread, with its tensors.
    ///
    /// Only operators are kept. What `work` uploads, reads or decides on the host happens once.
    pub fn record<R>(work: impl FnOnce() -> Result<R>) -> Result<(Self, R)> {
        /// Ends the recording even if `work` panics.
        struct Recording;

        impl Drop for Recording {
            fn drop(&mut self) {
                IS_RECORDING.set(false);
                drop(STEPS.try_with(RefCell::take));
            }
        }

        require!(
            !is_recording(),
            Argument,
            "a recording cannot be made inside another"
        );
        require!(
            STEPS.try_with(|_| ()).is_ok(),
            Argument,
            "a recording cannot be made while its thread ends"
        );
        let _recording = Recording;
        IS_RECORDING.set(true);
        let result = work()?;
        Ok((
            Self {
                steps: STEPS.take(),
            },
            result,
        ))
    }

    /// Queues every step again, on the stream that it first used, for what its tensors now hold.
    pub fn run(&mut self) -> Result<()> {
        require!(
            !is_recording(),
            Argument,
            "a prepared sequence cannot be run inside a recording"
        );
        self.steps
            .iter_mut()
            .try_for_each(|step| step.run().map_err(|error| step.blame(error)))
    }

    /// Makes later runs use the second tensor of each pair wherever they used the first, or a view
    /// of it. The two must have the same dtype, shape and strides, in buffers of the same size.
    pub fn rebind(&mut self, pairs: &[(&Tensor, &Tensor)]) -> Result<()> {
        for (old, new) in pairs {
            named("rebind", &[old, new], || {
                require!(old.dtype == new.dtype, DType, "the dtypes differ");
                require!(old.device() == new.device(), Device, "the devices differ");
                require!(
                    old.layout == new.layout && old.buffer.len() == new.buffer.len(),
                    Shape,
                    "they lie differently in their buffers"
                );
                let mut tensors = self
                    .steps
                    .iter_mut()
                    .flat_map(|step| &mut step.args)
                    .flat_map(Owned::tensors_mut);
                require!(
                    old.numel() == 0 || tensors.any(|tensor| share_buffer(tensor, old)),
                    Argument,
                    "no step uses the first tensor"
                );
                Ok(())
            })?;
        }
        // Nothing changes until every step has passed its checks.
        let changes = self
            .steps
            .iter()
            .map(|step| step.rebound(pairs).map_err(|error| step.blame(error)));
        let changes = changes.collect::<Result<Vec<_>>>()?;
        for (step, change) in self.steps.iter_mut().zip(changes) {
            if let Some((args, staleness)) = change {
                (step.args, step.staleness) = (args, staleness.max(step.staleness));
            }
        }
        Ok(())
    }

    /// The number of launches in a run.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Whether a run launches nothing.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// How many of the launches have no repeatable executor, and so are planned on each run.
    pub fn replanned(&self) -> usize {
        self.steps.iter().filter(|step| step.plan.is_none()).count()
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Prepared")?;
        f.debug_list()
            .entries(self.steps.iter().map(|step| step.functions.name))
            .finish()
    }
}

fn share_buffer(a: &Tensor, b: &Tensor) -> bool {
    a.buffer.as_raw() == b.buffer.as_raw() && a.buffer.len() == b.buffer.len()
}

/// Runs a launch as the next step of this thread's recording.
///
/// # Safety
/// As for [`Plan::make`].
#[cold]
pub(super) unsafe fn record(
    functions: Functions,
    queue: &Arc<Queue>,
    args: &impl Args,
    phase_1: Phase1,
    traits: Traits,
) -> Result<()> {
    let mut owned = Vec::new();
    args.try_each(|arg| {
        owned.push(Owned::from(&arg));
        Ok(())
    })?;
    let mut step = Step {
        plan: None,
        staleness: Staleness::Fresh,
        functions,
        phase_1,
        traits,
        args: owned,
        queue: Arc::clone(queue),
    };
    step.run()?;
    STEPS.with_borrow_mut(|steps| steps.push(step));
    Ok(())
}

/// What of a step's plan no longer matches its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Fresh,
    Addresses,
    Everything,
}

struct Step {
    /// Only ever a repeatable one.
    plan: Option<Plan>,
    staleness: Staleness,
    functions: Functions,
    phase_1: Phase1,
    traits: Traits,
    args: Vec<Owned>,
    queue: Arc<Queue>,
}

// SAFETY: a repeatable executor and its descriptors belong to no thread.
unsafe impl Send for Step {}
// SAFETY: they are used only through `&mut self`.
unsafe impl Sync for Step {}

impl Step {
    fn run(&mut self) -> Result<()> {
        let Self {
            functions, queue, ..
        } = self;
        let device = queue.stream.device();
        let _bound = device.bind()?;
        if self.staleness != Staleness::Fresh || self.plan.is_none() {
            // A plan whose readdressing fails half-way is dropped.
            let kept = self
                .plan
                .take()
                .filter(|_| self.staleness == Staleness::Addresses);
            let plan = with_args(&self.args, |args| {
                if let Some(mut plan) = kept {
                    return plan.readdress(args).map(|()| plan);
                }
                let mut plan = Plan::empty(device);
                // SAFETY: the arguments are those that were vouched for, or tensors just like them.
                unsafe { plan.make(functions, args, self.phase_1)? };
                plan.try_to_repeat().map(|()| plan)
            })?;
            (self.plan, self.staleness) = (Some(plan), Staleness::Fresh);
        }
        let operands = operands_of(&self.args);
        let launched = self
            .plan
            .as_mut()
            .map_or(Ok(()), |plan| plan.run(functions, queue, &operands));
        self.plan.take_if(|plan| !plan.is_repeatable);
        launched
    }

    /// The arguments after a rebind, if it changes any.
    fn rebound(&self, pairs: &[(&Tensor, &Tensor)]) -> Result<Option<(Vec<Owned>, Staleness)>> {
        let (mut args, mut staleness) = (self.args.clone(), Staleness::Fresh);
        for tensor in args.iter_mut().flat_map(Owned::tensors_mut) {
            if let Some((_, new)) = pairs.iter().find(|(old, _)| share_buffer(tensor, old)) {
                // A step may use the same bytes as a wider dtype than the pair's.
                require!(
                    new.buffer
                        .as_raw()
                        .addr()
                        .is_multiple_of(tensor.dtype.size()),
                    DType,
                    "the new bytes are not aligned for {}",
                    tensor.dtype
                );
                let planned = storage_of(tensor);
                (tensor.buffer, tensor.has_neighbour) = (new.buffer.clone(), new.has_neighbour);
                staleness = staleness.max(if storage_of(tensor) == planned {
                    Staleness::Addresses
                } else {
                    Staleness::Everything
                });
            }
        }
        if staleness == Staleness::Fresh {
            return Ok(None);
        }
        operands_of(&args).check(&self.queue.stream, self.traits.in_place)?;
        // How CANN numbers a tensor that is absent, or both input and output, is not documented.
        let is_plain = |args: &[Owned]| {
            let tensors = operands_of(args).0;
            let is_alone = |output: &Tensor| {
                tensors
                    .iter()
                    .filter(|(other, _)| other.overlaps(output))
                    .count()
                    == 1
            };
            !args.iter().any(|arg| matches!(arg, Owned::Null))
                && tensors.iter().all(|(tensor, role)| {
                    *role == Role::In || (*role == Role::Out && is_alone(tensor))
                })
        };
        if self.functions.name.starts_with("aclnnInplace")
            || !is_plain(&self.args)
            || !is_plain(&args)
        {
            staleness = Staleness::Everything;
        }
        Ok(Some((args, staleness)))
    }

    #[cold]
    fn blame(&self, error: crate::Error) -> crate::Error {
        let tensors = operands_of(&self.args).0;
        error.within(
            self.functions.name,
            &tensors
                .iter()
                .map(|(tensor, _)| tensor as _)
                .collect::<Vec<_>>(),
        )
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        // An executor is host memory, so it is destroyed even if no context can be bound.
        let _bound = self.queue.stream.device().bind();
        self.plan = None;
    }
}

/// An [`Arg`] that keeps what it refers to.
#[derive(Clone)]
enum Owned {
    Null,
    Bits(u64),
    Float(u64),
    Tensor(Box<Tensor>, Role),
    Tensors(Vec<Tensor>, Role),
    Scalar(Scalar),
    Scalars(Vec<Scalar>),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Bools(Vec<bool>),
    Text(CString),
}

impl From<&Arg<'_>> for Owned {
    fn from(arg: &Arg<'_>) -> Self {
        match *arg {
            Arg::Null => Self::Null,
            Arg::Bits(bits) => Self::Bits(bits),
            Arg::Float(bits) => Self::Float(bits),
            Arg::Tensor(tensor, role) => Self::Tensor(tensor.clone().into(), role),
            Arg::Tensors(tensors, role) => {
                Self::Tensors(tensors.iter().copied().cloned().collect(), role)
            }
            Arg::Scalar(scalar) => Self::Scalar(scalar),
            Arg::Scalars(scalars) => Self::Scalars(scalars.into()),
            Arg::Ints(values) => Self::Ints(values.into()),
            Arg::Floats(values) => Self::Floats(values.into()),
            Arg::Bools(values) => Self::Bools(values.into()),
            Arg::Text(text) => Self::Text(text.into()),
        }
    }
}

impl Owned {
    fn tensors_mut(&mut self) -> &mut [Tensor] {
        match self {
            Self::Tensor(tensor, _) => std::slice::from_mut(tensor),
            Self::Tensors(tensors, _) => tensors,
            _ => &mut [],
        }
    }
}

fn operands_of(args: &[Owned]) -> Operands<'_> {
    let mut operands = Operands::default();
    for arg in args {
        match arg {
            Owned::Tensor(tensor, role) => operands.0.push((tensor, *role)),
            Owned::Tensors(tensors, role) => operands
                .0
                .extend(tensors.iter().map(|tensor| (tensor, *role))),
            _ => {}
        }
    }
    operands
}

fn with_args<R>(owned: &[Owned], work: impl FnOnce(&[Arg<'_>]) -> R) -> R {
    let tensors: smallvec::SmallVec<[_; 8]> = operands_of(owned)
        .0
        .iter()
        .map(|(tensor, _)| *tensor)
        .collect();
    let mut left = tensors.as_slice();
    let mut take = |count| left.split_off(..count).unwrap_or_default();
    let args = owned.iter().map(|arg| match arg {
        Owned::Null => Arg::Null,
        Owned::Bits(bits) => Arg::Bits(*bits),
        Owned::Float(bits) => Arg::Float(*bits),
        Owned::Tensor(_, role) => Arg::Tensor(take(1)[0], *role),
        Owned::Tensors(members, role) => Arg::Tensors(take(members.len()), *role),
        Owned::Scalar(scalar) => Arg::Scalar(*scalar),
        Owned::Scalars(scalars) => Arg::Scalars(scalars),
        Owned::Ints(values) => Arg::Ints(values),
        Owned::Floats(values) => Arg::Floats(values),
        Owned::Bools(values) => Arg::Bools(values),
        Owned::Text(text) => Arg::Text(text),
    });
    work(&args.collect::<smallvec::SmallVec<[_; 12]>>())
}
