//! `cargo xtask model-check`: ascend-rt's own tracker and timeline, under loom.
//!
//! Loom runs each scenario in many orders, and lets a load see every stale value that its ordering
//! allows. An x86 host, or qemu on one, never shows those values, but an aarch64 host does.
//!
//! The three modules below are ascend-rt's files. The rest of this crate takes the place of what
//! they import.
#![cfg(all(test, feature = "loom"))]
// What the rest of ascend-rt uses or exports.
#![allow(dead_code, unreachable_pub)]
// Loom's threads take turns on one real thread, so the stand-ins need not be `Sync`.
#![allow(clippy::arc_with_non_send_sync)]

#[path = "../../ascend-rt/src/checkpoint.rs"]
mod checkpoint;
#[path = "../../ascend-rt/src/timeline.rs"]
mod timeline;
#[path = "../../ascend-rt/src/tracker.rs"]
mod tracker;

mod cann;
mod runtime;
mod scenarios;
mod sync;

use runtime::{Device, Error, Result, Stream, acl_call};
use {runtime as context, runtime as device, runtime as event_pool, runtime as fork};
