//! What we keep of a Node object.

use std::collections::BTreeMap;
use std::sync::Arc;

use ascend_sched::{ChipSet, Cluster, Topology};

use super::hardware::{self, MODEL_LABEL, SERVER_TYPE_LABEL};
use crate::kube::naming::CORES;
use crate::kube::objects;
use crate::kube::plugin::{self, Device};
use crate::kube::resources::Resources;
use crate::kube::selector::{Labels, Taint};
use crate::kube::vnpu::ChipKind;

#[derive(Debug, PartialEq)]
pub(crate) struct Machine {
    pub(crate) labels: Labels,
    /// The same labels, in the form that the placement core takes.
    pub(super) label_map: Arc<BTreeMap<String, String>>,
    pub(crate) taints: Vec<Taint>,
    pub(crate) allocatable: Resources,
    /// The number of chips on the node, healthy or not.
    pub(crate) chips: u32,
    pub(crate) ready: bool,
    pub(crate) address: String,
    pub(crate) devices: Result<Vec<Device>, String>,
    pub(crate) topology: Result<Topology, String>,
    /// The node's chips have network ports of their own.
    pub(super) has_network: bool,
    /// Set if the node offers AI cores instead of chips (dynamic slices).
    pub(super) cutting: Option<Result<ChipKind, String>>,
}

impl Machine {
    /// Reads a Node object. `renamed` are the resources that `--resource` declares to be NPUs.
    pub(crate) fn new(node: objects::Node, known: &Cluster, renamed: &[String]) -> Self {
        let (meta, status) = (node.metadata, node.status);
        let mut taints = node.spec.taints;
        taints.extend(node.spec.unschedulable.then(Taint::cordon));
        let mut addresses = status.addresses.into_iter();
        let address = addresses.find(|address| address.r#type == "InternalIP");
        let devices = meta.annotation(plugin::DEVICES);
        let devices = plugin::parse_devices(devices.unwrap_or("{}")).map_err(|problem| {
            format!("its annotation {} is malformed: {problem}", plugin::DEVICES)
        });
        let allocatable = Resources::parse(&status.allocatable);
        let counts = allocatable.npus(renamed).filter(|(name, _)| *name != CORES);
        let chips = devices.as_ref().map_or(0, Vec::len) as u32;
        let chips = counts.map(|(_, count)| count).fold(chips, u32::max);
        let label = |key| meta.labels.get(key);
        // Read `capacity`, because `allocatable` drops when chips fail.
        let cutting = (Resources::parse(&status.capacity).count(CORES) > 0).then(|| {
            ChipKind::new(
                label(MODEL_LABEL).unwrap_or_default(),
                label(SERVER_TYPE_LABEL).unwrap_or_default(),
                label("mind-cluster/npu-chip-memory"),
            )
        });
        Self {
            topology: match chips {
                ..=u64::BITS => hardware::topology(&meta, chips, known),
                _ => Err(format!(
                    "it offers {chips} NPUs, as with the device plugin's -shareDevCount, and ascend-sched cannot serve shared chips"
                )),
            },
            has_network: !hardware::is_310p(&meta),
            cutting,
            label_map: Arc::new(meta.labels.to_map()),
            labels: meta.labels,
            taints,
            allocatable,
            chips,
            ready: !(status.conditions.iter()).any(|c| c.r#type == "Ready" && c.status != "True"),
            address: address.map(|a| a.address).unwrap_or_default(),
            devices,
        }
    }

    pub(crate) fn is_cordoned(&self) -> bool {
        self.taints.contains(&Taint::cordon())
    }

    /// Converts physical chip ids to logic ids, for a pod's annotation. On a node with no logic ids,
    /// returns `chips` unchanged.
    pub(crate) fn to_logic(&self, chips: ChipSet) -> ChipSet {
        self.renumber(chips, |physical, logic| (physical, logic))
    }

    /// The inverse of [`Self::to_logic`].
    pub(crate) fn to_physical(&self, chips: ChipSet) -> ChipSet {
        self.renumber(chips, |physical, logic| (logic, physical))
    }

    fn renumber(&self, chips: ChipSet, from_and_to: fn(u32, u32) -> (u32, u32)) -> ChipSet {
        let devices = self.devices.iter().flatten();
        let mut pairs = devices
            .filter_map(|device| Some(from_and_to(device.id, device.logic_id?)))
            .peekable();
        if pairs.peek().is_none() {
            return chips;
        }
        let ids = pairs.filter(|&(from, _)| chips.contains(from));
        ChipSet::from_ids(ids.map(|(_, to)| to)).unwrap_or_default()
    }
}
