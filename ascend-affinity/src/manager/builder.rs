//! Setting up a manager.

use std::sync::Arc;

use ascend_rt::{Backend, Device};
use parking_lot::Mutex;

use super::registry::Registry;
use super::{AffinityManager, Shared, member};
use crate::{Error, Host, Plan, Result, UserId, Visible};

/// How the manager picks a device for a thread that has none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// The next device in the list, in turn.
    #[default]
    RoundRobin,
    /// The device with the fewest threads. On a tie, the first such device in the list.
    LeastLoaded,
}

/// The options of an [`AffinityManager`].
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ManagerBuilder {
    policy: Policy,
    devices: Option<Vec<UserId>>,
    host: Option<Host>,
}

impl ManagerBuilder {
    /// Sets how devices are assigned.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = policy;
        self
    }

    /// Assigns only these devices, in this order. A device that is listed twice gets two turns in each
    /// round. A thread can still be attached to any visible device.
    #[doc(alias("useDevices", "useDevice", "allowMultiGPU"))]
    pub fn devices(mut self, devices: impl IntoIterator<Item = UserId>) -> Self {
        self.devices = Some(devices.into_iter().collect());
        self
    }

    /// Plans for this host, instead of the one that [`Host::discover`] finds.
    pub fn host(mut self, host: Host) -> Self {
        self.host = Some(host);
        self
    }

    /// Makes the manager. It opens no device and binds no thread.
    pub fn build(self) -> Result<AffinityManager> {
        // Discovery can do without CANN, and a manager cannot.
        Backend::get()?;
        let host = self.host.map_or_else(Host::discover, Ok)?;
        let (plan, visible) = (Plan::new(&host)?, Visible::from_env(&host)?);
        let placements: Vec<_> = plan
            .visible(&visible)
            .map(|(_, placement)| placement.clone())
            .collect();
        let count = Device::count()? as usize;
        if count != placements.len() {
            return Err(Error::bad_host(format!(
                "it leaves {} devices visible, but CANN has {count}",
                placements.len()
            )));
        }

        let list = self
            .devices
            .unwrap_or_else(|| (0..count as u32).map(UserId).collect());
        if list.is_empty() {
            return Err(Error::EmptyDeviceList);
        }
        list.iter()
            .try_for_each(|device| visible.logic_id(*device).map(drop))?;

        let warnings = [host.warnings.clone(), plan.warnings(&visible)].concat();
        warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
        let id = member::fresh_epoch();
        Ok(AffinityManager(Arc::new(Shared {
            epoch: id.into(),
            id,
            host,
            warnings,
            placements,
            list,
            registry: Mutex::new(Registry::new(self.policy, count)),
        })))
    }
}
