//! The table of `Tensor`'s operator methods. `supports`, the dtype table in the manual, and the
//! lists of what the tests must cover all come from it.

use crate::dtypes::Dtypes;
use crate::error::refusal;
use crate::{DType, Device, Result, Tensor};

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

        pub(super) const METHODS: &[$crate::ops::Method] = &[$($crate::ops::Method {
            name: stringify!($name),
            dtypes: $dtypes,
            call: methods!(@call $name $into ($($arg)*) $($out)+),
            #[cfg(test)]
            #[allow(clippy::useless_conversion)]
            sample: |x| x.$name($($crate::ops::agreement::sample!(x, $arg)),*).map(drop),
        }),*];
    };
    (@tensor $out:ident) => { Self };
    (@call $name:ident $into:ident () $out:ident) => {
        Some(|inputs, out| match out {
            Some(out) => inputs[0].$into(out).map(|()| out.clone()),
            None => inputs[0].$name(),
        })
    };
    (@call $name:ident $into:ident (other) $out:ident) => {
        Some(|inputs, out| match out {
            Some(out) => inputs[0].$into(inputs[1], out).map(|()| out.clone()),
            None => inputs[0].$name(inputs[1]),
        })
    };
    (@call $($other:tt)*) => { None };
}

/// Lists methods that `methods!` cannot declare, as `name, dtypes => a small call for the tests;`.
macro_rules! other_methods {
    ($($name:ident, $dtypes:expr => $sample:expr;)*) => {
        pub(super) const OTHER_METHODS: &[$crate::ops::Method] = &[$($crate::ops::Method {
            name: stringify!($name),
            dtypes: $dtypes,
            call: None,
            #[cfg(test)]
            sample: $sample,
        }),*];
    };
}

/// Calls a method on its tensors, or with an output its `_into` twin.
type Call = fn(&[&Tensor], Option<&Tensor>) -> Result<Tensor>;

/// One operator method of [`Tensor`].
#[derive(Debug)]
pub struct Method {
    /// Its name.
    pub name: &'static str,
    pub(super) dtypes: Dtypes,
    /// How to call it, if it has one output, and no parameter or only `other`.
    pub call: Option<Call>,
    /// Calls it on a small tensor.
    #[cfg(test)]
    pub(super) sample: fn(&Tensor) -> Result<()>,
}

/// Every operator method.
pub fn methods() -> impl Iterator<Item = &'static Method> {
    super::TABLES.iter().copied().flatten()
}

/// Whether the method of [`Tensor`] called `operator` takes `dtype` on this chip.
///
/// Fails if no operator method has that name.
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
    let name = operator.strip_suffix("_into").unwrap_or(operator);
    let found = methods().find(|method| method.name == name);
    let method =
        found.ok_or_else(|| refusal!(Argument, "there is no operator called {operator:?}"))?;
    Ok(method.dtypes.check(device, dtype).is_ok())
}
