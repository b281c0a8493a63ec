//! The locks and atomics of `timeline.rs`, `checkpoint.rs` and `tracker.rs`.
//!
//! `cargo xtask model-check` compiles those files with loom's types in place of these.

pub(crate) use std::sync::atomic::AtomicU64;

pub(crate) use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
