//! Hosts, drivers and failures that a test arranges.

mod dcmi;
mod discovery;
mod ended;
mod manager;
mod sysfs;
