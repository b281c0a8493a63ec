//! The two-phase operators: descriptors, executors, and a plan and a kernel for each operator.

mod descriptor;
mod executor;
mod launch;
pub(crate) mod ops;
mod planner;
mod view;

pub(crate) use descriptor::Descriptors;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[descriptor::SYMBOLS, executor::SYMBOLS];
