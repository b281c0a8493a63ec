//! The simulator, through its C functions alone. Each check has a program that trips it, and a
//! corrected twin that does not.

#[macro_use]
mod raw;

mod codes;
mod harness;
mod levels;
mod memory;
mod operators;
mod race_model;
mod races;
mod start_up;
mod steering;
mod trace;
mod virtual_memory;
