//! The two-phase operators: descriptors, executors, and a plan and a kernel for each operator.

mod descriptor;
mod dtype;
mod executor;
mod lane;
mod launch;
pub(crate) mod ops;
mod planner;
mod product;
mod view;

pub(crate) use descriptor::Descriptors;

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[descriptor::SYMBOLS, executor::SYMBOLS];
