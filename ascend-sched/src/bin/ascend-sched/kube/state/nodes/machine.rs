//! What we keep of a Node object.

use ascend_sched::{Cluster, Topology};

use crate::kube::objects;
use crate::kube::plugin::{self, Device};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, Taint};

pub(super) const TYPE_LABEL: &str = "accelerator-type";
pub(super) const MODEL_LABEL: &str = "node.kubernetes.io/npu.chip.name";

#[derive(Debug, PartialEq)]
pub(crate) struct Machine {
    pub(crate) labels: Labels,
    pub(crate) taints: Vec<Taint>,
    pub(crate) allocatable: Resources,
    /// How many chips it has, healthy or not.
    pub(crate) chips: u32,
    pub(crate) ready: bool,
    pub(crate) address: String,
    pub(crate) devices: Result<Vec<Device>, String>,
    pub(crate) topology: Result<Topology, String>,
}

impl Machine {
    pub(crate) fn new(node: objects::Node, known: &Cluster) -> Self {
        let mut taints = node.spec.taints;
        taints.extend(node.spec.unschedulable.then(Taint::cordon));
        let mut addresses = node.status.addresses.into_iter();
        let address = addresses.find(|address| address.r#type == "InternalIP");
        let devices = node.metadata.annotation(plugin::DEVICES);
        let devices = plugin::parse_devices(devices.unwrap_or("{}")).map_err(|problem| {
            format!("its annotation {} is malformed: {problem}", plugin::DEVICES)
        });
        let labels = node.metadata.labels;
        let allocatable = Resources::parse(&node.status.allocatable);
        let chips = devices.as_ref().map_or(0, Vec::len) as u32;
        let chips = chips.max(allocatable.chips());
        let name = labels.get(TYPE_LABEL).unwrap_or_else(|| {
            let model = labels.get(MODEL_LABEL).unwrap_or_default();
            topology_of(model, chips)
        });
        let topology = known.topology(name);
        Self {
            topology: topology.map_err(|error| format!("its label {TYPE_LABEL} is wrong: {error}")),
            labels,
            taints,
            allocatable,
            chips,
            ready: !node
                .status
                .conditions
                .iter()
                .any(|c| c.r#type == "Ready" && c.status != "True"),
            address: address.map(|a| a.address).unwrap_or_default(),
            devices,
        }
    }

    pub(crate) fn is_cordoned(&self) -> bool {
        self.taints.contains(&Taint::cordon())
    }
}

/// The topology of a node that has only the device plugin's labels.
fn topology_of(model: &str, chips: u32) -> &'static str {
    // A plain 910B, with no digit after it, is a grade of the first generation.
    let second_generation = model.strip_prefix("910B").is_some_and(|s| !s.is_empty());
    match chips {
        _ if model.starts_with("910_93") => "superpod",
        9.. if second_generation => "module910bx16",
        _ if second_generation => "module910bx8",
        _ => "module910x8",
    }
}
