//! Describing the host that we run on, from DCMI and sysfs.

mod dcmi;
mod sysfs;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use ascend_rt::{Backend, Device};
use ascend_sys::Cann;
use ascend_sys::dcmi::Dcmi;

use crate::visible::{Reading, VARIABLE};
use crate::{
    CpuSet, Error, Host, HostDevice, LogicId, PciAddress, PhysicalId, Result, Warning, bind,
};
use sysfs::Function;

impl Host {
    /// Describes this host. [`Discovery`] has the details, and the options.
    pub fn discover() -> Result<Self> {
        Discovery::new().run()
    }
}

/// Describes this host: the mounted devices from DCMI, and the hidden ones, NUMA nodes and SMT
/// siblings from sysfs. It opens no device, runs no tool, and needs only the driver, not CANN.
///
/// What it cannot find out is in [`Host::warnings`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Discovery {
    sysfs: PathBuf,
    dev: PathBuf,
    cpus_allowed: Option<CpuSet>,
}

impl Default for Discovery {
    fn default() -> Self {
        Self::new()
    }
}

impl Discovery {
    /// Discovery from `/sys`, `/dev` and the process's CPU mask.
    pub fn new() -> Self {
        Self {
            sysfs: "/sys".into(),
            dev: "/dev".into(),
            cpus_allowed: None,
        }
    }

    /// Reads sysfs from another folder.
    pub fn sysfs_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sysfs = folder.into();
        self
    }

    /// Looks for the `davinciN` files, which stand in for DCMI where it is missing, in another folder.
    pub fn dev_root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.dev = folder.into();
        self
    }

    /// Sets the allowed CPUs. The default is the main thread's mask before this crate bound any thread.
    pub fn cpus_allowed(mut self, cpus: CpuSet) -> Self {
        self.cpus_allowed = Some(cpus);
        self
    }

    /// Describes the host.
    pub fn run(&self) -> Result<Host> {
        let mut host = Host::new(match &self.cpus_allowed {
            Some(cpus) => cpus.clone(),
            None => bind::process_cpus()?.clone(),
        });
        host.numa_nodes = sysfs::nodes(&self.sysfs);
        host.smt_siblings = sysfs::smt_siblings(&self.sysfs);
        host.check()?;

        let backend = Backend::get();
        let dcmi = match backend {
            Ok(backend) => backend.dcmi(),
            Err(_)
                if std::env::var_os("ASCEND_BACKEND")
                    .is_none_or(|name| name.is_empty() || name == "cann") =>
            {
                driver()
            }
            Err(error) => return Err(error.into()),
        };
        match (self.with_dcmi(host.clone(), dcmi), backend) {
            (Ok(host), _) => Ok(host),
            (Err(dcmi), Err(cann)) if self.device_files().is_empty() => {
                Err(Error::NoDriver { dcmi, cann })
            }
            (Err(reason), _) => self.without_dcmi(host, reason),
        }
    }

    /// The error is the reason for falling back.
    fn with_dcmi(&self, mut host: Host, dcmi: &Dcmi) -> Result<Host, String> {
        host.devices =
            dcmi::devices(dcmi, &mut host.warnings).map_err(|failure| failure.to_string())?;
        let addresses: Vec<_> = host
            .devices
            .iter()
            .filter_map(|device| device.pci_address)
            .collect();
        let functions = sysfs::functions(&self.sysfs, &addresses);
        if addresses
            .iter()
            .any(|address| functions.contains_key(address))
        {
            add_hidden(&mut host, &functions);
            for device in &mut host.devices {
                let node = device
                    .pci_address
                    .and_then(|address| functions.get(&address)?.node);
                device.numa_node =
                    node.filter(|id| host.numa_nodes.iter().any(|node| node.id == *id));
            }
        } else {
            add_unplaced(&mut host, &functions);
        }
        host.check().map_err(|error| error.to_string())?;
        Ok(host)
    }

    fn device_files(&self) -> Vec<PhysicalId> {
        sysfs::entries(&self.dev, "davinci")
            .into_keys()
            .map(PhysicalId)
            .collect()
    }

    fn without_dcmi(&self, mut host: Host, reason: String) -> Result<Host> {
        host.warnings.push(Warning::NoDcmi { reason });
        // The driver numbers a container's devices in the order of their physical ids.
        let mut physical_ids: Vec<_> = self.device_files().into_iter().map(Some).collect();
        if physical_ids.is_empty() {
            physical_ids = vec![None; fewest_mounted()?];
        }
        let device = |(physical_id, id)| HostDevice {
            physical_id,
            logic_id: Some(LogicId(id)),
            ..HostDevice::default()
        };
        host.devices = physical_ids.into_iter().zip(0..).map(device).collect();
        add_unplaced(&mut host, &sysfs::functions(&self.sysfs, &[]));
        host.check()?;
        Ok(host)
    }
}

/// DCMI on a host that has the driver and no toolkit.
fn driver() -> &'static Dcmi {
    static DCMI: LazyLock<Dcmi> = LazyLock::new(|| Dcmi::new(Arc::new(Cann::driver_only())));
    &DCMI
}

/// The fewest mounted devices that would explain the runtime's count, which is of visible ones.
fn fewest_mounted() -> Result<usize> {
    let visible = Device::count()? as usize;
    let Some(list) = std::env::var_os(VARIABLE) else {
        return Ok(visible);
    };
    let list = list.to_string_lossy();
    if visible == 0 {
        let reason = format!(
            "CANN finds none with {VARIABLE}={list:?}, which must list logic ids in ascending order. Without DCMI their range is unknown: unset the variable to see them all"
        );
        return Err(Error::NoDevice { reason });
    }
    let fits = |mounted: &usize| Reading::of(&list, *mounted).accepted.len() == visible;
    Ok((visible..=ascend_sys::dcmi::MAX_CARD_NUM as usize)
        .find(fits)
        .unwrap_or(visible))
}

/// Adds the chips that sysfs has and DCMI has not, matching the two by PCI address.
fn add_hidden(host: &mut Host, functions: &BTreeMap<PciAddress, Function>) {
    let (devices, mut hidden) = (&mut host.devices, Vec::new());
    for (address, function) in functions {
        let pci_address = Some(*address);
        let mounted: Vec<_> = devices
            .iter()
            .filter(|device| device.pci_address == pci_address)
            .collect();
        // A Duo card's chips are 2n and 2n + 1. Containers with one each must agree on which is first.
        let twin = mounted
            .first()
            .and_then(|device| device.physical_id)
            .map(|id| PhysicalId(id.0 ^ 1));
        let physical_id = twin.filter(|_| devices.iter().all(|device| device.physical_id != twin));
        let count = function.chips.saturating_sub(mounted.len());
        hidden.extend(vec![
            HostDevice {
                physical_id,
                pci_address,
                ..HostDevice::default()
            };
            count
        ]);
    }

    // A sick device that would not give its address is one of these. Counting it twice would move
    // the CPUs of the healthy ones.
    let is_guess = hidden.len() != 1;
    let sick: Vec<_> = devices
        .iter_mut()
        .filter(|device| device.pci_address.is_none())
        .collect();
    host.warnings
        .extend((is_guess && !sick.is_empty()).then_some(Warning::HiddenDevicesUnknown));
    for device in sick {
        device.pci_address = hidden.pop().and_then(|place| place.pci_address);
    }
    devices.extend(hidden);
}

/// Adds hidden devices when sysfs's cannot be matched to the mounted ones: they take the physical
/// ids that are free, so that each mounted device keeps the slice of its own id.
fn add_unplaced(host: &mut Host, functions: &BTreeMap<PciAddress, Function>) {
    let total: usize = functions.values().map(|function| function.chips).sum();
    let taken: Vec<_> = host
        .devices
        .iter()
        .filter_map(|device| device.physical_id)
        .collect();
    let are_numbered = taken.len() == host.devices.len();
    if total < host.devices.len() || !are_numbered {
        host.warnings.push(Warning::HiddenDevicesUnknown);
    }
    let free = (0..).map(PhysicalId).filter(|id| !taken.contains(id));
    let hidden = free.take(total.saturating_sub(host.devices.len()));
    let device = |id| HostDevice {
        physical_id: are_numbered.then_some(id),
        ..HostDevice::default()
    };
    host.devices.extend(hidden.map(device));
}
