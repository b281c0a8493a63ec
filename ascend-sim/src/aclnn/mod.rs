//! The two-phase operators: descriptors, executors, and a plan and a kernel for each operator.

#[macro_use]
mod error;
#[macro_use]
#[rustfmt::skip]
mod generated;
#[macro_use]
mod tile;

mod cache;
mod chip;
mod describe;
mod descriptor;
mod dtype;
mod executor;
mod format;
mod launch;
mod memory;
mod operands;
mod operator;
mod ops;
mod parameter;
mod plan;
mod query;
mod scalar;
mod tensor;

pub(crate) use descriptor::Descriptors;
pub use dtype::Dtypes;
pub use error::{Error, Result};
pub use memory::{Kernel, Memory};
pub use operator::Operator;
pub use parameter::{Arguments, Declared, Parameter};
pub use plan::Plan;
pub use scalar::Scalar;
pub use tensor::{In, InOut, Out, Tensor};
pub use tile::Lane;

use crate::entry::Symbol;

pub(crate) fn symbols() -> impl Iterator<Item = &'static Symbol> {
    let plain = [descriptor::SYMBOLS, query::SYMBOLS, executor::SYMBOLS];
    plain.into_iter().flatten().chain(operator::symbols())
}
