//! One recorded launch, and its repeatable executor.

use std::sync::Arc;

use ascend_mem::internal::add_step;
use smallvec::SmallVec;

use super::owned::{Owned, operands_of, with_args};
use crate::launch::Described;
use crate::launch::argument::{Arg, Args, Phase1, Role};
use crate::launch::descriptors::storage_of;
use crate::launch::operands::Operands;
use crate::launch::operator::{Functions, Traits};
use crate::launch::plan::Plan;
use crate::launch::queue::Queue;
use crate::{Error, Result, Stream, Tensor};

/// A test of a step's first tensor.
pub(crate) type Check = Box<dyn Fn(&Tensor) -> Result<()> + Send + Sync>;

/// What of a step's plan no longer matches its arguments.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Staleness {
    Fresh,
    Addresses,
    Everything,
}

pub(super) struct Step {
    /// Only ever a repeatable one. If there is none although the step is fresh, CANN has refused.
    plan: Option<Plan>,
    staleness: Staleness,
    functions: Functions,
    phase_1: Phase1,
    traits: Traits,
    args: Vec<Owned>,
    queue: Arc<Queue>,
    pub(super) check: Option<Check>,
}

// SAFETY: a repeatable executor and its descriptors belong to no thread.
unsafe impl Send for Step {}
// SAFETY: they are used only through `&mut self`.
unsafe impl Sync for Step {}

impl Step {
    /// # Safety
    /// As for [`Plan::make`].
    pub(super) unsafe fn new(
        functions: Functions,
        queue: &Arc<Queue>,
        args: &impl Args,
        phase_1: Phase1,
        traits: Traits,
    ) -> Result<Self> {
        let mut owned = Vec::new();
        args.try_each(|arg| {
            owned.push(Owned::from(&arg));
            Ok(())
        })?;
        Ok(Self {
            plan: None,
            staleness: Staleness::Everything,
            functions,
            phase_1,
            traits,
            args: owned,
            queue: Arc::clone(queue),
            check: None,
        })
    }

    pub(super) fn name(&self) -> &'static str {
        self.functions.name
    }

    pub(super) fn is_replanned(&self) -> bool {
        self.plan.is_none()
    }

    pub(super) fn operands(&self) -> Operands<'_> {
        operands_of(&self.args)
    }

    pub(super) fn run(&mut self) -> Result<()> {
        if let Some(check) = &self.check {
            check(self.operands().0[0].0)?;
        }
        let device = self.queue.stream.device().clone();
        let _bound = device.bind()?;
        let mut plan = match self.plan.take() {
            Some(plan) if self.staleness == Staleness::Fresh => plan,
            // A plan whose readdressing fails half-way is dropped.
            kept => with_args(&self.args, |args| match (kept, self.staleness) {
                (Some(mut plan), Staleness::Addresses) => plan.readdress(args).map(|()| plan),
                (_, Staleness::Fresh) => self.make(args),
                _ => self.make_repeatable(args),
            })?,
        };
        self.staleness = Staleness::Fresh;
        let launched = plan.run(&self.functions, &self.queue, &operands_of(&self.args));
        self.plan = plan.is_repeatable.then_some(plan);
        launched
    }

    fn make(&self, args: &[Arg<'_>]) -> Result<Plan> {
        let mut plan = Plan::empty(self.queue.stream.device());
        // SAFETY: the arguments are those that were vouched for, or tensors just like them.
        unsafe { plan.make(&self.functions, args, self.phase_1)? };
        Ok(plan)
    }

    /// A plan that is repeatable if CANN allows that.
    ///
    /// After a plain launch with the same shapes, phase 1 answers from this thread's cache, and a
    /// cached executor cannot be made repeatable (opbase, `op_cache.cpp` and `acl_op_api.cpp`). So a
    /// refusal is followed by a second try, which the cache does not know.
    fn make_repeatable(&self, args: &[Arg<'_>]) -> Result<Plan> {
        let attempt = |args: &[Arg<'_>]| {
            let mut plan = self.make(args)?;
            plan.try_to_repeat().map(|()| plan)
        };
        if let Some(plan) = Some(attempt(args)?).filter(|plan| plan.is_repeatable) {
            return Ok(plan);
        }
        let mut disguised = self.args.clone();
        for tensor in disguised.iter_mut().flat_map(Owned::tensors_mut) {
            *tensor = Described::unknown_to_cache(tensor);
        }
        with_args(&disguised, attempt)
    }

    /// The arguments after `moved` has replaced some of the tensors, if it replaces any.
    pub(super) fn rebound(
        &self,
        mut moved: impl FnMut(&Tensor) -> Result<Option<Tensor>>,
    ) -> Result<Option<(Vec<Owned>, Staleness)>> {
        let (mut args, mut staleness) = (self.args.clone(), Staleness::Fresh);
        for tensor in args.iter_mut().flat_map(Owned::tensors_mut) {
            if let Some(new) = moved(tensor)? {
                let is_alike = storage_of(&new) == storage_of(tensor);
                staleness = staleness.max(if is_alike {
                    Staleness::Addresses
                } else {
                    Staleness::Everything
                });
                *tensor = new;
            }
        }
        if staleness == Staleness::Fresh {
            return Ok(None);
        }
        operands_of(&args).check(&self.queue.stream, self.traits.in_place)?;
        if self.name().starts_with("aclnnInplace") || !is_plain(&self.args) || !is_plain(&args) {
            staleness = Staleness::Everything;
        }
        Ok(Some((args, staleness)))
    }

    pub(super) fn take(&mut self, (args, staleness): (Vec<Owned>, Staleness)) {
        (self.args, self.staleness) = (args, staleness.max(self.staleness));
    }

    /// Gives it, without running it, to the graph that this thread captures where CANN cannot.
    pub(super) fn add_to_graph(mut self) -> Result<()> {
        let (args, stream) = (self.args.clone(), self.queue.stream.clone());
        let (operands, mut uses) = (operands_of(&args), SmallVec::new());
        operands.push_uses(&mut uses);
        let run = move |_: &Stream| {
            self.run().map_err(|error| match error.runtime() {
                Some(runtime) => runtime.clone(),
                None => ascend_rt::Error::InvalidArgument(self.blame(error).to_string()),
            })
        };
        Ok(add_step(&stream, &uses, Box::new(run))?)
    }

    #[cold]
    pub(super) fn blame(&self, error: Error) -> Error {
        let tensors = self.operands().0;
        error.within(
            self.name(),
            &tensors
                .iter()
                .map(|(tensor, _)| tensor as _)
                .collect::<Vec<_>>(),
        )
    }
}

/// Whether no tensor is absent, or both an input and an output. Huawei does not say how CANN numbers those.
fn is_plain(args: &[Owned]) -> bool {
    let tensors = operands_of(args).0;
    let is_alone = |output: &Tensor| {
        tensors
            .iter()
            .filter(|(other, _)| other.overlaps(output))
            .count()
            == 1
    };
    !args.iter().any(|arg| matches!(arg, Owned::Null))
        && tensors
            .iter()
            .all(|(tensor, role)| *role == Role::In || (*role == Role::Out && is_alone(tensor)))
}

impl Drop for Step {
    fn drop(&mut self) {
        // An executor is host memory, so it is destroyed even if no context can be bound.
        let _bound = self.queue.stream.device().bind();
        self.plan = None;
    }
}
