//! The function table that each generated module declares.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::{Result, Source};

/// One function's address, looked up on first use.
#[derive(Default)]
pub(crate) struct Slot(AtomicPtr<c_void>);

impl Slot {
    #[inline]
    pub(crate) fn get(&self, source: &dyn Source, name: &str) -> Result<*mut c_void> {
        let address = self.0.load(Ordering::Acquire);
        if address.is_null() {
            self.resolve(source, name)
        } else {
            Ok(address)
        }
    }

    #[cold]
    fn resolve(&self, source: &dyn Source, name: &str) -> Result<*mut c_void> {
        let address = source.symbol(name)?.as_ptr();
        self.0.store(address, Ordering::Release);
        Ok(address)
    }
}

macro_rules! table {
    ($table:ident: $(pub fn $name:ident($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        /// The type of each function.
        pub mod signature {
            #[allow(unused_imports)]
            use super::*;
            $(pub type $name = unsafe extern "C" fn($($arg: $type),*) $(-> $result)?;)*
        }

        /// The functions. Each method returns the C function of the same name, or an error that says
        /// why it is missing.
        pub struct $table {
            source: ::std::sync::Arc<dyn $crate::Source>,
            $($name: $crate::table::Slot,)*
        }

        impl $table {
            /// The name of every function in the table.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// A table that looks each function up in `source` when it is first asked for.
            pub fn new(source: ::std::sync::Arc<dyn $crate::Source>) -> Self {
                Self { source, $($name: Default::default(),)* }
            }

            $(
                #[inline(always)]
                pub fn $name(&self) -> $crate::Result<signature::$name> {
                    let address = self.$name.get(&*self.source, stringify!($name))?;
                    // SAFETY: a `Source` promises a function of this signature, valid for ever.
                    Ok(unsafe { ::std::mem::transmute::<*mut ::std::ffi::c_void, signature::$name>(address) })
                }
            )*
        }

        impl ::std::fmt::Debug for $table {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_tuple(stringify!($table)).field(&self.source).finish()
            }
        }
    };
}

pub(crate) use table;
