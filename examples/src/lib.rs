//! What the example programs share.

#[cfg(feature = "models")]
pub mod models;
pub mod program;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
