#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod chips;
pub mod cluster;
mod error;
pub mod job;
pub mod rank_table;
pub mod replay;
pub mod schedule;
pub mod topology;

pub use chips::ChipSet;
pub use cluster::{Cluster, Node};
pub use error::{Error, Result};
pub use job::Job;
pub use schedule::{Placement, Scheduler, Strategy};
pub use topology::Topology;
