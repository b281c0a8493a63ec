//! `cargo xtask matrix`: one conformance suite, on each simulated machine or each real device.

mod cell;
mod hardware;
mod simulated;
mod tally;

pub(crate) use hardware::hardware;
pub(crate) use simulated::{families, simulated};
