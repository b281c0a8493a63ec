//! Kernels of your own, for aclnn operators that the simulator lacks.
//!
//! Declare an operator with [`operator!`](crate::operator), and [register](Operator::register) it.
//! Its *plan* is phase 1: it checks the arguments as CANN does, and gives a [`Kernel`], which runs
//! when the stream reaches the launch. The simulator's own operators are made the same way, so yours
//! gets the same checks for races, bounds, overlaps and the workspace.
//!
//! ```
//! use ascend_sim::kernel::{Dtypes, In, Kernel, Out, Plan, Result, Scalar};
//!
//! fn hardshrink(plan: &mut Plan, input: In, lambda: Scalar, out: Out) -> Result<Kernel> {
//!     plan.check(&input, Dtypes::CORE_FLOATS)?;
//!     plan.check(&out, Dtypes::CORE_FLOATS)?;
//!     out.check_shape(input.shape())?;
//!     plan.allow_in_place();
//!     let lambda = lambda.to_f64() as f32;
//!     Ok(Kernel::new(move |memory| {
//!         memory.map([&input], &out, |[x]: [f32; 1]| if x.abs() <= lambda { 0.0 } else { x })
//!     }))
//! }
//!
//! ascend_sim::operator!(aclnnHardshrink(input: In, lambda: Scalar, out: Out) = hardshrink).register()?;
//! # Ok::<(), ascend_sim::kernel::Error>(())
//! ```

#[doc(hidden)]
pub use crate::aclnn::{Arguments, Declared};
pub use crate::aclnn::{
    Dtypes, Error, In, InOut, Kernel, Lane, Memory, Operator, Out, Parameter, Plan, Result, Scalar,
    Tensor,
};
