//! The one place that speaks aclnn's two-phase protocol.
//!
//! A launch checks its tensors, describes its arguments to CANN, plans (phase 1), borrows a
//! workspace, and queues (phase 2) in order with the tensors' other users. Guards destroy whatever
//! was made, however far it got.

/// A [`Launcher`] for each record of the catalogue.
#[rustfmt::skip]
#[path = "generated.rs"]
pub(crate) mod aclnn;
mod argument;
mod described;
mod descriptors;
pub(crate) mod kind;
mod launcher;
mod list;
mod operands;
mod operator;
mod plan;
mod prepared;
mod queue;

pub use argument::{Argument, Arguments, InOut, Int32, Out};
pub use described::Described;
pub(crate) use described::Description;
pub(crate) use descriptors::BLOCK;
pub(crate) use launcher::{Launcher, check_apart};
pub use list::ArgumentList;
pub use operator::Operator;
pub use plan::set_launch_blocking;
pub use prepared::Prepared;
pub(crate) use prepared::{
    check_before_last_step, is_recording, is_repeated, read_on_host, unrecorded,
};
pub(crate) use queue::{Queue, Scratch};

/// Whether a variable for debugging is `1`.
pub(crate) fn is_switched_on(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}
