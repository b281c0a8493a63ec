//! The safe wrappers. Each checks its operands, works out its outputs, and launches.
//!
//! Operands of different dtypes are cast here first, by PyTorch's rules, since CANN's own rules
//! differ between chips and versions.

// First, since the other modules use its macros.
#[macro_use]
mod method;

#[cfg(test)]
pub(crate) mod agreement;
mod arithmetic;
mod binary;
mod compare;
mod conditional;
mod division;
mod index;
mod logic;
#[cfg(test)]
mod manual;
mod masked;
mod matmul;
mod movement;
mod normalize;
mod output;
mod random;
mod range;
mod rearrange;
mod reduce;
mod scatter;
mod sort;
mod statistics;
mod unary;

pub use index::set_index_checking;
pub use matmul::Precision;
pub use method::{Method, methods, supports};
use output::Output;
pub use random::Generator;
pub use reduce::Axes;
pub use unary::Gelu;

const TABLES: &[&[Method]] = &[
    arithmetic::METHODS,
    compare::METHODS,
    conditional::OTHER_METHODS,
    conditional::METHODS,
    division::METHODS,
    index::METHODS,
    logic::METHODS,
    masked::OTHER_METHODS,
    matmul::METHODS,
    movement::METHODS,
    movement::OTHER_METHODS,
    normalize::METHODS,
    random::OTHER_METHODS,
    range::OTHER_METHODS,
    rearrange::METHODS,
    rearrange::OTHER_METHODS,
    reduce::METHODS,
    scatter::METHODS,
    sort::METHODS,
    statistics::METHODS,
    unary::METHODS,
];
