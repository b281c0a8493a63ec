#![doc = include_str!("../README.md")]

// First, since every module of C functions uses its macro.
#[macro_use]
mod entry;

mod acl;
mod aclnn;
mod config;
pub mod control;
pub mod dcmi;
mod engine;
mod finding;
mod graph;
mod handle;
mod harness;
mod hccl;
pub mod kernel;
mod library;
mod link;
mod memory;
mod meter;
mod mstx;
mod race;
mod select;
mod skip;
mod state;
#[allow(dead_code, reason = "only the shared library exports them")]
mod stubs;
mod summary;
pub mod tdt;
mod trace;

pub use ascend_sys as sys;
pub use config::CannVersion;
pub use finding::{Finding, FindingKind};
pub use harness::{Machine, TestFailure, before_leak_check};
pub use library::Simulator;
pub use skip::{skip, skip_part};
