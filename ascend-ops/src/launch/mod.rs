//! The one place that speaks aclnn's two-phase protocol.
//!
//! A launch checks its tensors, describes its arguments to CANN, plans (phase 1), borrows a
//! workspace, and queues (phase 2) in order with the tensors' other users. Guards destroy whatever
//! was made, however far it got.

mod argument;
mod descriptors;
mod operands;
mod operator;
mod plan;
mod prepared;
mod queue;
mod wrapped;

pub use argument::{Argument, Arguments, InOut, Int32, Out};
pub use operator::Operator;
pub use plan::set_launch_blocking;
pub use prepared::Prepared;
pub(crate) use prepared::is_recording;
pub(crate) use queue::{Queue, Scratch};
pub(crate) use wrapped::{Prototype, Wrapped, c, wrap};
