//! Operators of the catalogue, whose arguments the compiler checks for type and direction.

use std::marker::PhantomData;
use std::sync::Arc;

use super::argument::{Arguments, Out};
use super::operands::Operands;
use super::operator::{Operator, Traits};
use super::queue::Queue;
use crate::{Result, Tensor};

/// An operator whose phase 1 has parameters of the [kinds](super::kind) in the tuple `P`.
pub(crate) struct Launcher<P> {
    operator: Operator,
    in_place: bool,
    parameters: PhantomData<fn(P)>,
}

impl<P> Launcher<P> {
    /// An operator whose output may be exactly one of its inputs.
    pub(super) const fn elementwise(name: &'static str, since: &'static str) -> Self {
        Self::new(name, since, true)
    }

    /// An operator whose outputs must not overlap its inputs.
    pub(super) const fn apart(name: &'static str, since: &'static str) -> Self {
        Self::new(name, since, false)
    }

    const fn new(name: &'static str, since: &'static str, in_place: bool) -> Self {
        Self {
            operator: Operator::since(name, Some(since)),
            in_place,
            parameters: PhantomData,
        }
    }

    /// Whether this install of CANN has it.
    pub(crate) fn exists(&self) -> Result<bool> {
        self.operator.exists()
    }

    /// The caller has checked the shapes and any indices.
    #[inline]
    pub(crate) fn run<A: Arguments<Kinds = P>>(
        &self,
        queue: &Arc<Queue>,
        arguments: A,
    ) -> Result<()> {
        let traits = Traits {
            in_place: self.in_place,
            is_wrapped: true,
        };
        // SAFETY: `P` proves the prototype and the directions, and the caller has checked the rest.
        unsafe { self.operator.launch_on(queue, &arguments, traits) }
    }

    /// Like [`Self::run`], for an operator that updates its first input if that is also its output.
    /// The caller has checked that the output overlaps no other input.
    pub(crate) fn run_in_place<A: Arguments<Kinds = P>>(
        &self,
        queue: &Arc<Queue>,
        arguments: A,
    ) -> Result<()> {
        let traits = Traits {
            in_place: true,
            is_wrapped: true,
        };
        // SAFETY: as in `run`.
        unsafe { self.operator.launch_on(queue, &arguments, traits) }
    }
}

/// Makes the checks of one launch, for a method that needs several and must fail before the first.
#[cold]
pub(crate) fn check_apart(queue: &Queue, inputs: &[&Tensor], outputs: &[&Tensor]) -> Result<()> {
    let (arguments, mut operands) = ((inputs, Out(outputs)), Operands::default());
    operands.add(&arguments)?;
    operands.check(&queue.stream, false)?;
    let check_loans = |out: &&Tensor| out.writes().check_loans();
    Ok(outputs.iter().try_for_each(check_loans)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::{InOut, aclnn};

    /// Whether `$launcher.run(queue, arguments)` compiles for arguments of this type.
    macro_rules! compiles {
        ($launcher:expr, $arguments:ty) => {
            Call::<$arguments, _>(PhantomData, &$launcher).compiles()
        };
    }

    struct Call<'a, A, P>(PhantomData<A>, #[allow(dead_code)] &'a Launcher<P>);

    /// Rust prefers this method where its bound, which is that of `run`, holds.
    impl<A: Arguments<Kinds = P>, P> Call<'_, A, P> {
        fn compiles(&self) -> bool {
            true
        }
    }

    trait Otherwise {
        fn compiles(&self) -> bool {
            false
        }
    }

    impl<T> Otherwise for T {}

    #[test]
    fn a_wrong_direction_does_not_compile() {
        assert!(compiles!(aclnn::Abs, (&Tensor, Out<&Tensor>)));
        assert!(!compiles!(aclnn::Abs, (&Tensor, &Tensor)));
        assert!(!compiles!(aclnn::Abs, (Out<&Tensor>, &Tensor)));
        assert!(!compiles!(aclnn::Abs, (&Tensor, InOut<&Tensor>)));
        assert!(!compiles!(aclnn::Abs, (&Tensor, Option<Out<&Tensor>>)));
        // Huawei declares this output `const`.
        assert!(compiles!(aclnn::Relu, (&Tensor, Out<&Tensor>)));
        assert!(!compiles!(aclnn::Relu, (&Tensor, &Tensor)));
    }
}
