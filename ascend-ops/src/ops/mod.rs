//! The safe wrappers. Each checks its operands, works out its outputs, and launches.
//!
//! Operands of different dtypes are cast here first, by PyTorch's rules, since CANN's own rules
//! differ between chips and versions.

/// Declares methods of `Tensor`, as `f, f_into(parameters) -> outputs, dtypes = function(arguments);`.
///
/// Both check the dtype of `self`, call `function(self, arguments, outputs)`, and name the method
/// and its operands in any error.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident, $into:ident($($arg:ident: $type:ty),*) -> $($out:ident)+, $dtypes:expr => $function:ident($($pass:expr),*);)*) => {
        impl $crate::Tensor {$(
            $(#[$doc])*
            #[allow(unused_parens, clippy::too_many_arguments)]
            pub fn $name(&self $(, $arg: $type)*) -> $crate::Result<($(methods!(@tensor $out)),+)> {
                $(let $out = $crate::ops::Output::fresh();)+
                const { $dtypes }
                    .check(self.device(), self.dtype())
                    .and_then(|()| $function(self, $($pass,)* $(&$out),+))
                    .map_err(|error| error.within(stringify!($name), &[self $(, &$arg)*]))?;
                Ok(($($out.into_tensor()),+))
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), written into what is given.")]
            #[allow(clippy::too_many_arguments)]
            pub fn $into(&self $(, $arg: $type)* $(, $out: &Self)+) -> $crate::Result<()> {
                const { $dtypes }
                    .check(self.device(), self.dtype())
                    .and_then(|()| $function(self, $($pass,)* $(&$crate::ops::Output::given($out)),+))
                    .map_err(|error| error.within(stringify!($into), &[self $(, &$arg)* $(, $out)+]))
            }
        )*}

        pub(super) const DTYPES: &[(&str, $crate::dtypes::Dtypes)] = &[$((stringify!($name), $dtypes)),*];
    };
    (@tensor $out:ident) => { Self };
}

mod arithmetic;
mod binary;
mod compare;
mod conditional;
mod index;
mod matmul;
mod movement;
mod normalize;
mod output;
mod range;
mod reduce;
mod sort;
mod unary;

pub use index::set_index_checking;
pub use matmul::Precision;
use output::Output;
pub use reduce::Axes;
pub use unary::Gelu;

use crate::error::refusal;
use crate::{DType, Device, Result};

/// Whether the method of [`Tensor`](crate::Tensor) called `operator` takes `dtype` on this chip.
///
/// A name that is no operator's is an error.
///
/// ```
/// use ascend_ops::{DType, Device, supports};
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let device = Device::new(0)?;
/// assert!(supports(&device, "kthvalue", DType::F16)?);
/// assert!(!supports(&device, "kthvalue", DType::F64)?);
/// # Ok(())
/// # }
/// ```
pub fn supports(device: &Device, operator: &str, dtype: DType) -> Result<bool> {
    let tables = [
        arithmetic::DTYPES,
        compare::DTYPES,
        conditional::DTYPES,
        index::DTYPES,
        matmul::DTYPES,
        movement::DTYPES,
        movement::OTHER_DTYPES,
        normalize::DTYPES,
        reduce::DTYPES,
        sort::DTYPES,
        unary::DTYPES,
    ];
    let method = operator.strip_suffix("_into").unwrap_or(operator);
    let found = tables
        .into_iter()
        .flatten()
        .find(|(name, _)| *name == method);
    let (_, dtypes) =
        found.ok_or_else(|| refusal!(Argument, "there is no operator called {operator:?}"))?;
    Ok(dtypes.check(device, dtype).is_ok())
}
