//! The rules that a host's description must keep.

use std::collections::HashSet;
use std::hash::Hash;

use super::Host;
use crate::cpu_set::MAX_CPUS;
use crate::error::range;
use crate::{CpuSet, Error, Result};

const MAX_DEVICES: usize = 1024;
const MAX_NODES: usize = 1024;

fn repeated<T: Eq + Hash + Copy>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    items.find(|item| !seen.insert(*item))
}

impl Host {
    pub(crate) fn check(&self) -> Result<()> {
        let fault = self
            .excess()
            .or_else(|| self.cpu_fault())
            .or_else(|| self.device_fault());
        fault.map_or(Ok(()), |fault| Err(Error::bad_host(fault)))
    }

    fn excess(&self) -> Option<String> {
        let counts = [
            ("devices", self.devices.len(), MAX_DEVICES),
            ("NUMA nodes", self.numa_nodes.len(), MAX_NODES),
            ("allowed CPUs", self.cpus_allowed.len(), MAX_CPUS as usize),
        ];
        let (what, count, limit) = counts.into_iter().find(|(_, count, limit)| count > limit)?;
        Some(format!("it has {count} {what}, and the limit is {limit}"))
    }

    fn cpu_fault(&self) -> Option<String> {
        if self.cpus_allowed.is_empty() {
            return Some("cpus_allowed is empty".into());
        }
        if let Some(id) = repeated(self.numa_nodes.iter().map(|node| node.id)) {
            return Some(format!("NUMA node {id} is listed twice"));
        }
        if let Some(cpu) = repeated(self.numa_nodes.iter().flat_map(|node| node.cpus.iter())) {
            return Some(format!("CPU {cpu} is in two NUMA nodes"));
        }
        let cpu = repeated(self.smt_siblings.iter().flat_map(CpuSet::iter))?;
        Some(format!("CPU {cpu} is in two sets of smt_siblings"))
    }

    fn device_fault(&self) -> Option<String> {
        if let Some(id) = repeated(self.devices.iter().filter_map(|device| device.physical_id)) {
            return Some(format!("two devices have physical_id {id}"));
        }
        let mut logic_ids = self.devices.iter().filter_map(|device| device.logic_id);
        if let Some(id) = repeated(logic_ids.clone()) {
            return Some(format!("two devices have logic_id {id}"));
        }
        let mounted = self.mounted().count();
        if let Some(id) = logic_ids.find(|id| id.0 as usize >= mounted) {
            return Some(format!(
                "logic_id {id} leaves a gap: mounted devices count from 0, so here their ids are {}",
                range(mounted)
            ));
        }
        let mut nodes = self.devices.iter().filter_map(|device| device.numa_node);
        let id = nodes.find(|id| self.numa_nodes.iter().all(|node| node.id != *id))?;
        Some(format!(
            "a device is on NUMA node {id}, which numa_nodes does not list"
        ))
    }
}
