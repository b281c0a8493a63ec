//! The simulator, through its C functions alone. Each check has a program that trips it, and a
//! corrected twin that does not.

#[macro_use]
mod raw;
#[macro_use]
mod call;

mod accepted;
mod chips;
mod codes;
mod descriptors;
mod graphs;
mod harness;
mod levels;
mod memory;
mod operators;
mod own;
mod race_model;
mod races;
mod start_up;
mod steering;
mod structured;
mod tiles;
mod trace;
mod virtual_memory;
