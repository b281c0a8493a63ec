//! The driver's management interface, DCMI, and the cards that it describes.
//!
//! By default the cards are those of a usual host for the simulated chip, with as many devices as
//! `ASCEND_SIM_DEVICES` says. [`Machine::chips`](crate::Machine::chips) and
//! [`Machine::dcmi`](crate::Machine::dcmi) describe another, as these variables do for the shared
//! library:
//!
//! | Variable | Value |
//! |---|---|
//! | `ASCEND_SIM_DCMI` | The generation that starts: `1` (the default), `2` or `none` |
//! | `ASCEND_SIM_CHIPS` | Each device in the order of logic ids, as `card=2,physical=4,pci=0000:c1:00.0,health=0`, with `;` between them. `pci` and `health` may be left out. |
//!
//! Like the real one, this DCMI ignores `ASCEND_RT_VISIBLE_DEVICES`.

mod calls;
mod layout;

pub use layout::{Chip, Generation};

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[calls::SYMBOLS];
