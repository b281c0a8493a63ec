//! The operators. Each has a plan, which checks what Huawei's phase 1 checks and gives a kernel.

/// Gives each operator of the catalogue its plan, and lists them in `OPERATORS`. A line is
/// `aclnnName = plan;`, or `aclnnInplaceName in_place_of aclnnName;` for a form whose first
/// parameter is also the output.
macro_rules! kernels {
    ($($name:ident $(in_place_of $plain:path)? $(= $plan:expr)?;)*) => {
        $(
            #[allow(non_upper_case_globals)]
            pub(super) static $name: &Operator = catalogue!($name $(= $plan)? $(in_place_of $plain)?);
        )*

        pub(super) static OPERATORS: &[&Operator] = &[$($name),*];
    };
}

/// As the public `operator!`, and exports the C functions from the shared library.
macro_rules! entries {
    (always $($rest:tt)*) => { entries!(@ false, any(ascend_sim_export = "8.1", ascend_sim_export = "9"), $($rest)*) };
    (after_8_1 $($rest:tt)*) => { entries!(@ true, ascend_sim_export = "9", $($rest)*) };
    (@ $late:literal, $export:meta, $name:ident($($parameter:ident: $type:ty),+) = $plan:expr) => {
        crate::operator!(@planned $name($($parameter: $type),+), $late, [unsafe $export], $plan)
    };
    (@ $late:literal, $export:meta, $name:ident($($parameter:ident: $type:ty),+) in_place_of $plain:path) => {
        crate::operator!(@entries $name($($parameter: $type),+), $late, [unsafe $export], |plan, arguments| $plain.plan_in_place(plan, arguments))
    };
}

/// What every file of operators needs.
mod prelude {
    pub(super) use ascend_sys::acl::*;
    pub(super) use ascend_sys::aclnn::*;

    pub(super) use super::elementwise::*;
    pub(super) use crate::aclnn::dtype::*;
    pub(super) use crate::aclnn::tensor::{Dims, broadcast};
    pub(super) use crate::aclnn::tile::*;
    pub(super) use crate::finding::FindingKind;
    pub(super) use crate::kernel::{
        Error, In, InOut, Kernel, Memory, Operator, Out, Plan, Result, Scalar, Tensor,
    };

    pub(super) fn kernel(
        run: impl Fn(&mut Memory) -> Result + Send + Sync + 'static,
    ) -> Result<Kernel> {
        Ok(Kernel::new(run))
    }

    /// For arguments that CANN accepts and does nothing with.
    pub(super) fn no_kernel() -> Result<Kernel> {
        kernel(|_| Ok(()))
    }
}

mod arithmetic;
mod attention;
mod comparison;
mod conditional;
mod convolution;
mod decoder;
mod derivative;
mod elementwise;
mod extreme;
mod foreach;
mod gradient;
mod heads;
mod in_place;
mod index;
mod inference;
mod logic;
mod loss;
mod matmul;
mod movement;
mod normalize;
mod order;
mod pad;
mod paged;
mod pattern;
mod places;
mod products;
mod quantized;
mod random;
mod real;
mod rearrange;
mod reduce;
mod resample;
mod rounding;
mod scatter;
mod scores;
mod select;
mod sort;
mod statistics;
mod subscript;
mod ternary;
mod unary;

static FAMILIES: &[&[&super::Operator]] = &[
    arithmetic::OPERATORS,
    attention::OPERATORS,
    comparison::OPERATORS,
    conditional::OPERATORS,
    convolution::OPERATORS,
    decoder::OPERATORS,
    derivative::OPERATORS,
    extreme::OPERATORS,
    foreach::OPERATORS,
    gradient::OPERATORS,
    in_place::OPERATORS,
    index::OPERATORS,
    inference::OPERATORS,
    logic::OPERATORS,
    loss::OPERATORS,
    matmul::OPERATORS,
    movement::OPERATORS,
    normalize::OPERATORS,
    order::OPERATORS,
    pad::OPERATORS,
    pattern::OPERATORS,
    products::OPERATORS,
    quantized::OPERATORS,
    random::OPERATORS,
    real::OPERATORS,
    rearrange::OPERATORS,
    reduce::OPERATORS,
    resample::OPERATORS,
    rounding::OPERATORS,
    scatter::OPERATORS,
    select::OPERATORS,
    sort::OPERATORS,
    statistics::OPERATORS,
    subscript::OPERATORS,
    ternary::OPERATORS,
    unary::OPERATORS,
];

pub(super) fn all() -> impl Iterator<Item = &'static super::Operator> {
    FAMILIES.iter().copied().flatten().copied()
}
