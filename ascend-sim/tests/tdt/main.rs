//! Channels and GetNext, through their C functions alone.

#[macro_use]
#[allow(dead_code, reason = "it also serves the checks of operators")]
#[path = "../checks/raw.rs"]
mod raw;

mod channels;
mod get_next;
mod objects;
