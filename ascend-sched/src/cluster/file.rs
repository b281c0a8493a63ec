//! The cluster file: the serde form of a [`Cluster`].

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Cluster, Node};
use crate::rank_table::{Addresses, NetworkLevel};
use crate::topology::TopologySpec;
use crate::{ChipSet, Error, Result, Topology};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a cluster, with its list of `nodes`")]
struct File {
    #[serde(skip_serializing_if = "Option::is_none")]
    topologies: Option<Vec<TopologySpec>>,
    nodes: Option<Vec<Entry>>,
}

// Chip ids are `i64`, so that even a negative id is refused by the node's own check, whose error lists
// the valid ids. Lists are optional since YAML reads `busy:` as null.
#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a node, with its `name` and `topology`"
)]
struct Entry {
    name: String,
    topology: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    chips: Option<ChipSet>,
    #[serde(skip_serializing_if = "Option::is_none")]
    busy: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unhealthy: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network_unhealthy: Option<Vec<i64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    super_pod: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rack: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offline: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ip: Option<IpAddr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    devices: Option<Vec<Device>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a device, with its `id` and `ip`")]
struct Device {
    id: u32,
    /// Null for a chip with no address. The field is required, so that a forgotten address is an error.
    #[serde(deserialize_with = "Option::deserialize")]
    ip: Option<IpAddr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    super_device_id: Option<u32>,
    /// As in the device plugin's `baseDeviceInfos`.
    #[serde(rename = "levelList", skip_serializing_if = "Option::is_none")]
    levels: Option<Vec<NetworkLevel>>,
}

impl Entry {
    fn of(node: &Node) -> Self {
        let list =
            |chips: ChipSet| (!chips.is_empty()).then(|| chips.iter().map(i64::from).collect());
        let devices = |addresses: &Addresses| {
            let own = addresses
                .devices()
                .filter(|(id, ..)| node.chips().contains(*id));
            own.map(|(id, ip, super_device_id)| Device {
                id,
                ip,
                super_device_id,
                levels: addresses.levels(id).map(Vec::from),
            })
            .collect()
        };
        Self {
            name: node.name().into(),
            topology: node.topology().name().into(),
            chips: Some(node.chips())
                .filter(|&chips| chips != ChipSet::first(node.topology().chips())),
            busy: list(node.busy()),
            unhealthy: list(node.unhealthy()),
            network_unhealthy: list(node.network_unhealthy()),
            super_pod: node.super_pod().map(i64::from),
            rack: node.rack().map(i64::from),
            labels: node.labels().cloned(),
            offline: node.is_offline().then_some(true),
            model: node.model().map(String::from),
            ip: node.addresses().map(Addresses::server),
            devices: node.addresses().map(devices),
        }
    }

    fn into_node(self, cluster: &Cluster) -> Result<Node> {
        let chips = self.chips.map_or(0, ChipSet::len);
        let topology = cluster
            .topology_of_node(&self.topology, self.model.as_deref(), chips)
            .map_err(|error| match error {
                Error::Invalid { field, problem } => {
                    Error::invalid(format!("node {:?}: {field}", self.name), problem)
                }
                other => other,
            })?;
        let mut node = match self.chips {
            Some(chips) => Node::with_chips(self.name, &topology, chips)?,
            None => Node::new(self.name, &topology),
        };
        node.set_busy(node.own("busy", self.busy.into_iter().flatten())?)?;
        node.set_unhealthy(node.own("unhealthy", self.unhealthy.into_iter().flatten())?)?;
        node.set_network_unhealthy(node.own(
            "network_unhealthy",
            self.network_unhealthy.into_iter().flatten(),
        )?)?;
        // The device plugin reports "none" as a negative id, and users copy that value into the file.
        let [super_pod, rack] =
            [("super_pod", self.super_pod), ("rack", self.rack)].map(|(field, id)| {
                let narrow = |id: i64| {
                    let problem = format!("{id} is out of range; valid ids: 0-{}", u32::MAX);
                    u32::try_from(id).map_err(|_| node.invalid(field, problem))
                };
                id.filter(|&id| id >= 0).map(narrow).transpose()
            });
        node.set_super_pod(super_pod?);
        node.set_rack(rack?);
        node.set_labels(self.labels.unwrap_or_default());
        node.set_offline(self.offline.unwrap_or(false));
        node.set_model(self.model.as_deref());
        let mut addresses = self.ip.map(Addresses::new);
        let mut seen = ChipSet::EMPTY;
        for Device {
            id,
            ip,
            super_device_id,
            levels,
        } in self.devices.into_iter().flatten()
        {
            if seen.contains(id) {
                return Err(node.invalid("devices", format!("chip {id} is listed twice")));
            }
            seen |= node.own("devices", [id.into()])?;
            let known = addresses
                .ok_or_else(|| node.invalid("ip", "it is missing, and `devices` needs it"))?;
            let known = known.network_levels(id, levels.unwrap_or_default());
            addresses = Some(match ip {
                Some(ip) => known.device(id, ip, super_device_id),
                None => known.device_without_ip(id, super_device_id),
            });
        }
        node.set_addresses(addresses);
        Ok(node)
    }
}

impl File {
    fn into_cluster(self) -> Result<Cluster> {
        if self.nodes.is_none() && self.topologies.is_none() {
            return Err(Error::invalid(
                "nodes",
                "it is missing; a cluster is {\"nodes\": [...]}",
            ));
        }
        let mut cluster = Cluster::new();
        for spec in self.topologies.into_iter().flatten() {
            cluster.define(&Topology::new(spec)?)?;
        }
        for entry in self.nodes.into_iter().flatten() {
            cluster.add(entry.into_node(&cluster)?)?;
        }
        Ok(cluster)
    }
}

impl Serialize for Cluster {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let specs = self.custom.iter().map(|topology| topology.spec().clone());
        let topologies = (!self.custom.is_empty()).then(|| specs.collect());
        File {
            topologies,
            nodes: Some(self.nodes.iter().map(Entry::of).collect()),
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Cluster {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        File::deserialize(deserializer)?
            .into_cluster()
            .map_err(serde::de::Error::custom)
    }
}
