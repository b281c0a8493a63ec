//! The simulator as a source of C functions.

use std::ffi::c_void;
use std::ptr::NonNull;

use ascend_sys::{Error, Source};

use crate::config::{CannVersion, config};
use crate::entry::{Symbol, Trait};
use crate::{acl, aclnn, dcmi, graph, hccl, mstx, tdt};

/// The one symbol that CANN lacks: it tells the simulator from hardware under any file name.
const MARKER: &str = "ascendSimulator";

#[cfg_attr(
    any(ascend_sim_export = "8.1", ascend_sim_export = "9"),
    unsafe(export_name = "ascendSimulator")
)]
extern "C" fn marker() {}

/// The simulator's functions, for the tables of [`ascend_sys`].
///
/// As with CANN, there is one simulated machine in a process.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Simulator;

impl Simulator {
    /// The simulator of this process.
    pub fn new() -> Self {
        Self
    }
}

pub(crate) fn symbols() -> impl Iterator<Item = &'static Symbol> {
    [
        acl::SYMBOLS,
        graph::SYMBOLS,
        tdt::SYMBOLS,
        hccl::SYMBOLS,
        dcmi::SYMBOLS,
        &[mstx::SYMBOLS],
    ]
    .into_iter()
    .flatten()
    .copied()
    .flatten()
    .chain(aclnn::symbols())
}

// SAFETY: `c_functions!` proves each function's signature against the table's.
unsafe impl Source for Simulator {
    fn symbol(&self, name: &str) -> Result<NonNull<c_void>, Error> {
        let is_8_1 = config().is_ok_and(|config| config.cann == CannVersion::V8_1);
        let address = match symbols().find(|symbol| symbol.name == name) {
            Some(symbol) if !(is_8_1 && symbol.kind == Trait::After8_1) => symbol.address,
            _ if name == MARKER => marker as extern "C" fn() as *mut c_void,
            Some(_) => std::ptr::null_mut(),
            None => return Err(Error::missing_symbol(name, "ascend-sim").in_simulator()),
        };
        NonNull::new(address).ok_or_else(|| Error::missing_symbol(name, "ascend-sim"))
    }
}
