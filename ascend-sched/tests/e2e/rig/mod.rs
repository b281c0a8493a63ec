//! A real control plane on loopback, with the shipped scheduler configuration and RBAC. It has no
//! kubelet, and no controllers unless a test starts them. The `cluster` benchmark uses it too.

#![allow(dead_code, reason = "the tests and the benchmark each use a part")]

pub(crate) mod api;
pub(crate) mod audit;
pub(crate) mod extender;
pub(crate) mod objects;
pub(crate) mod plane;
pub(crate) mod process;
mod servers;
pub(crate) mod workloads;
