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
mod attention;
mod binary;
mod compare;
mod conditional;
mod convolution;
mod decoder;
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
mod paged;
mod quantized;
mod random;
mod range;
mod rearrange;
mod reduce;
mod resample;
mod route;
mod scatter;
mod sort;
mod statistics;
mod unary;

pub use attention::Attention;
pub use convolution::Conv;
pub use decoder::Pairs;
pub use index::set_index_checking;
pub use matmul::Precision;
pub use method::{Method, methods, supports};
use output::Output;
pub use paged::{CacheShape, DecodeGraph, PagedCache, Sequence, Step};
pub use quantized::{Bits, QuantizedWeight};
pub use random::Generator;
pub use reduce::Axes;
pub use resample::Pool;
pub use route::{Route, set_fusion};
pub use unary::Gelu;

const TABLES: &[&[Method]] = &[
    arithmetic::METHODS,
    attention::METHODS,
    compare::METHODS,
    conditional::OTHER_METHODS,
    conditional::METHODS,
    convolution::METHODS,
    decoder::METHODS,
    division::METHODS,
    index::METHODS,
    logic::METHODS,
    masked::OTHER_METHODS,
    matmul::METHODS,
    movement::METHODS,
    movement::OTHER_METHODS,
    normalize::METHODS,
    quantized::METHODS,
    random::OTHER_METHODS,
    range::OTHER_METHODS,
    rearrange::METHODS,
    rearrange::OTHER_METHODS,
    reduce::METHODS,
    resample::METHODS,
    scatter::METHODS,
    sort::METHODS,
    statistics::METHODS,
    unary::METHODS,
];
