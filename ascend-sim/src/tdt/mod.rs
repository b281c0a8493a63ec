//! The simulator's `tdt` functions.

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[];
