#![doc = include_str!("../README.md")]

mod bind;
mod cpu_set;
mod discovery;
mod error;
mod host;
mod ids;
mod manager;
mod plan;
mod visible;

#[cfg(feature = "mem")]
pub use ascend_mem::{self as mem, DeviceBuffer, SyncedMemory};
pub use ascend_rt::{self as rt, Device};
pub use bind::{Binding, bind_thread, pin_thread, thread_cpus};
pub use cpu_set::CpuSet;
pub use discovery::Discovery;
pub use error::{Error, Result, Warning};
pub use host::{Health, Host, HostDevice, Link, NumaNode};
pub use ids::{LogicId, NodeId, PciAddress, PhysicalId, UserId};
#[cfg(feature = "mem")]
pub use manager::Touch;
pub use manager::{AffinityManager, AsThread, Cpus, DeviceGuard, ManagerBuilder, Policy};
pub use plan::{Placement, Plan};
pub use visible::Visible;
