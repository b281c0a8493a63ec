//! The simulator's `dcmi` functions.

pub(crate) const SYMBOLS: &[&[crate::entry::Symbol]] = &[];
