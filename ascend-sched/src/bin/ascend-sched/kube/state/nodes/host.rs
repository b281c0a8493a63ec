//! One node, as Kubernetes and Huawei's agents describe it.

use std::sync::Arc;

use ascend_sched::rank_table::Addresses;
use ascend_sched::{ChipSet, Node};

use super::hardware::{MODEL_LABEL, TYPE_LABEL};
use super::machine::Machine;
use crate::kube::naming::{CORES, Grant};
use crate::kube::noded::{HEALTH_PREFIX, Health};
use crate::kube::plugin::{REPORT_PREFIX, Report};
use crate::kube::vnpu::ChipKind;

/// A node that we manage, or a node name that some report or pod refers to.
#[derive(Debug, Default)]
pub(crate) struct Host {
    pub(crate) name: Arc<str>,
    pub(crate) machine: Option<Machine>,
    pub(crate) report: Option<Result<Report, String>>,
    /// NodeD's report.
    pub(crate) health: Option<Result<Health, String>>,
    /// Chips that count as unhealthy because they failed a short while ago.
    pub(crate) quarantine: ChipSet,
}

impl Host {
    pub(crate) fn is_described(&self) -> bool {
        self.machine.is_some() || self.report.is_some() || self.health.is_some()
    }

    /// The reason why the whole node has failed, if it has.
    pub(crate) fn failure(&self) -> Option<&'static str> {
        if self.health == Some(Ok(Health::Failed)) {
            Some("NodeD reports it as unhealthy")
        } else if self.report().is_some_and(|report| report.switch_failed) {
            Some("the device plugin reports its switch as unhealthy")
        } else {
            (!self.machine.as_ref()?.ready).then_some("it is not ready")
        }
    }

    pub(crate) fn is_sub_healthy(&self) -> bool {
        self.health == Some(Ok(Health::SubHealthy))
            || self.report().is_some_and(|report| report.sub_healthy)
    }

    pub(crate) fn report(&self) -> Option<&Report> {
        self.report.as_ref()?.as_ref().ok()
    }

    /// The capacity of each chip, if pods on this node ask for AI cores.
    pub(crate) fn chip_kind(&self) -> Option<&ChipKind> {
        self.machine.as_ref()?.cutting.as_ref()?.as_ref().ok()
    }

    /// The resource that NPU pods here must ask for, once that is known.
    pub(crate) fn resource(&self) -> Option<&str> {
        match self.machine.as_ref()?.cutting {
            Some(_) => Some(CORES),
            None => Some(&self.report()?.resource),
        }
    }

    /// Whether this host could have given `grant` to a pod that asks for `count` of `resource`. The
    /// check is needed because kubelet starts a pod even if it asks for a resource that the node does
    /// not have.
    pub(crate) fn could_grant(&self, grant: Grant, resource: &str, count: u32) -> bool {
        match resource {
            CORES => self
                .chip_kind()
                .is_some_and(|kind| kind.explains(grant, count)),
            _ => self
                .report()
                .is_none_or(|report| *report.resource == *resource),
        }
    }

    /// Gives `node` this host's super-pod, rack and labels.
    pub(crate) fn locate(&self, node: &mut Node) {
        if let Some(report) = self.report() {
            node.set_super_pod(report.super_pod.try_into().ok());
            node.set_rack(report.rack.and_then(|rack| rack.try_into().ok()));
        }
        if let Some(machine) = &self.machine {
            node.set_labels(machine.label_map.clone());
        }
    }

    /// The node's addresses, as far as it has reported them. A chip whose address the device plugin
    /// could not read is left out if `routed` (the job needs the chips' network). Otherwise it counts
    /// as a chip with no address.
    pub(crate) fn addresses(&self, routed: bool) -> Option<Addresses> {
        let machine = self.machine.as_ref()?;
        let ip = machine.address.parse().ok()?;
        let mut addresses = Addresses::new(ip).host(ip);
        for device in machine.devices.as_ref().ok()? {
            let (id, super_id) = (device.id, Some(device.super_device_id));
            addresses = addresses.network_levels(id, device.levels.clone().unwrap_or_default());
            addresses = match device.ip.parse() {
                Ok(ip) => addresses.device(id, ip, super_id),
                Err(_) if routed && !device.ip.is_empty() => addresses,
                Err(_) => addresses.device_without_ip(id, super_id),
            };
        }
        Some(addresses)
    }

    /// Builds the placement core's `Node` for this host, with the chips `taken` marked busy. Returns
    /// `None` if the Node object or the report is missing, and an error if the host is out of service.
    pub(crate) fn to_node(&self, taken: ChipSet) -> Result<Option<Node>, String> {
        let (Some(machine), Some(report)) = (&self.machine, &self.report) else {
            return Ok(None);
        };
        let topology = machine.topology.as_ref()?;
        if let Some(Err(problem)) = &machine.cutting {
            return Err(problem.clone());
        }
        let devices = machine.devices.as_ref()?;
        let report = report.as_ref().map_err(|problem| {
            format!(
                "ConfigMap {REPORT_PREFIX}{} is malformed: {problem}",
                self.name
            )
        })?;
        match (self.failure(), &self.health) {
            (Some(failure), _) => return Err(failure.into()),
            (_, Some(Ok(Health::PreSeparate))) => {
                return Err("NodeD asks for no new pods on it (PreSeparate)".into());
            }
            (_, Some(Err(problem))) => {
                return Err(format!(
                    "ConfigMap {HEALTH_PREFIX}{} is malformed: {problem}",
                    self.name
                ));
            }
            _ => {}
        }
        let cut_off = match report.network_unhealthy {
            // Like Huawei's scheduler, treat all free chips as network-unhealthy if the report has no
            // such list.
            None if machine.has_network => report.free,
            listed => listed.unwrap_or_default(),
        };
        let node = || {
            let ids = ChipSet::from_ids(devices.iter().map(|device| device.id))?
                | report.free
                | report.unhealthy
                | cut_off;
            let mut node = Node::new(self.name.clone(), topology);
            if !devices.is_empty() || !ids.is_subset(node.chips()) {
                node = Node::with_chips(self.name.clone(), topology, ids)?;
            }
            node.set_unhealthy(report.unhealthy | (self.quarantine & node.chips()))?;
            node.set_network_unhealthy(cut_off)?;
            node.set_busy(
                (node.chips() - report.free - report.unhealthy) | (taken & node.chips()),
            )?;
            self.locate(&mut node);
            node.set_model(machine.labels.get(MODEL_LABEL));
            Ok(Some(node))
        };
        node().map_err(|error: ascend_sched::Error| {
            format!("the chips that it names do not suit its label {TYPE_LABEL} ({error})")
        })
    }
}
