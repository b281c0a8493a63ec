//! Races, decided by happens-before when work is queued, so that timing plays no part.
//!
//! The host is one timeline: what any thread has waited for counts for all, since we cannot see
//! how threads talk to each other.

mod clock;
mod footprint;
mod history;
mod log;

pub(crate) use clock::{Clock, Point};
pub(crate) use footprint::Footprint;
pub(crate) use history::{Access, History, Use};
