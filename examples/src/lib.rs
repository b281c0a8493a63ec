//! What the example programs share.

pub mod program;
pub mod weights;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
