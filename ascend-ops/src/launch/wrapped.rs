//! Operators whose prototypes are in ascend-sys, so that the compiler checks each launch's arguments.

use std::marker::PhantomData;
use std::sync::Arc;

use ascend_sys::aclnn::{aclOpExecutor, aclnnStatus};

use super::argument::Arguments;
use super::operator::{Operator, Traits};
use super::queue::Queue;
use crate::Result;

/// Names for C's parameter types, to spell out what several operators share.
pub(crate) mod c {
    use ascend_sys::aclnn::{aclIntArray, aclScalar, aclTensor};

    pub(crate) type Tensor = *const aclTensor;
    pub(crate) type Scalar = *const aclScalar;
    pub(crate) type Ints = *const aclIntArray;
}

/// Declares operators, as `NAME = phase_1, kind;`. An `elementwise` one may write over an input,
/// and an `apart` one may not.
macro_rules! wrap {
    ($($name:ident = $phase_1:ident, $kind:ident;)*) => {$(
        static $name: $crate::launch::Wrapped<<ascend_sys::aclnn::signature::$phase_1 as $crate::launch::Prototype>::Parameters> =
            $crate::launch::Wrapped::$kind(stringify!($phase_1));
    )*};
}
pub(crate) use wrap;

/// An operator whose phase 1 has the parameters `P`.
pub(crate) struct Wrapped<P> {
    operator: Operator,
    in_place: bool,
    parameters: PhantomData<fn(P)>,
}

impl<P> Wrapped<P> {
    const fn new(phase_1: &'static str, in_place: bool) -> Self {
        let (name, _) = phase_1.split_at(phase_1.len() - "GetWorkspaceSize".len());
        Self {
            operator: Operator::new(name),
            in_place,
            parameters: PhantomData,
        }
    }

    pub(crate) const fn elementwise(phase_1: &'static str) -> Self {
        Self::new(phase_1, true)
    }

    pub(crate) const fn apart(phase_1: &'static str) -> Self {
        Self::new(phase_1, false)
    }

    /// The wrapper marks the outputs, and has checked the shapes and any indices.
    #[inline]
    pub(crate) fn run<A: Arguments<C = P>>(&self, queue: &Arc<Queue>, arguments: A) -> Result<()> {
        let traits = Traits {
            in_place: self.in_place,
            is_wrapped: true,
        };
        // SAFETY: `P` proves the prototype, and the wrapper sees to the rest.
        unsafe { self.operator.launch_on(queue, &arguments, traits) }
    }
}

/// The type of a phase 1.
pub(crate) trait Prototype {
    /// Without the last two, and with every pointer `const`, since Huawei declares some outputs so.
    type Parameters;
}

pub(crate) trait Parameter {
    type Plain;
}

impl<T> Parameter for *const T {
    type Plain = Self;
}

impl<T> Parameter for *mut T {
    type Plain = *const T;
}

macro_rules! plain {
    ($($type:ty)*) => {$(
        impl Parameter for $type {
            type Plain = Self;
        }
    )*};
}
plain!(bool i8 i32 i64 f64);

macro_rules! prototypes {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Parameter, $($rest: Parameter),*> Prototype
            for unsafe extern "C" fn($first, $($rest,)* *mut u64, *mut *mut aclOpExecutor) -> aclnnStatus
        {
            type Parameters = ($first::Plain, $($rest::Plain,)*);
        }
        prototypes!($($rest)*);
    };
}
prototypes!(A B C D E F G H);
