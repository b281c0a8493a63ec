//! The HCCL rank table (`hccl.json`), which tells each process of a job where the others are.

mod rank_list;

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Serialize;

pub use rank_list::NetworkLevel;
use rank_list::RankList;

use crate::job::Level;
use crate::{Cluster, Error, Job, Placement, Result};

/// The addresses of a server and its chips: on Kubernetes, its `InternalIP` and `baseDeviceInfos`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Addresses {
    server: IpAddr,
    host: Option<IpAddr>,
    container: Option<IpAddr>,
    devices: BTreeMap<u32, (Option<IpAddr>, Option<u32>)>,
    levels: BTreeMap<u32, Vec<NetworkLevel>>,
}

impl Addresses {
    /// The addresses of a server, with no chips yet.
    pub fn new(server: IpAddr) -> Self {
        Self {
            server,
            host: None,
            container: None,
            devices: BTreeMap::new(),
            levels: BTreeMap::new(),
        }
    }

    /// Adds a chip. Only version 1.2 of the table needs its `super_device_id`.
    #[must_use]
    pub fn device(mut self, id: u32, ip: IpAddr, super_device_id: Option<u32>) -> Self {
        self.devices.insert(id, (Some(ip), super_device_id));
        self
    }

    /// Adds a chip that has no address, as on an A3 whose chips need no network. Its `device_ip` is
    /// empty, as in the tables of Huawei's operator (`ranktable/common/common.go`).
    #[must_use]
    pub fn device_without_ip(mut self, id: u32, super_device_id: Option<u32>) -> Self {
        self.devices.insert(id, (None, super_device_id));
        self
    }

    /// Adds a chip's `levelList`, which version 2.0 of the table has in place of its address.
    #[must_use]
    pub fn network_levels(mut self, id: u32, levels: Vec<NetworkLevel>) -> Self {
        if !levels.is_empty() {
            self.levels.insert(id, levels);
        }
        self
    }

    pub(crate) fn levels(&self, id: u32) -> Option<&[NetworkLevel]> {
        self.levels.get(&id).map(Vec::as_slice)
    }

    /// Adds the `host_ip` that Huawei's current operator gives each server.
    #[must_use]
    pub fn host(self, ip: IpAddr) -> Self {
        Self {
            host: Some(ip),
            ..self
        }
    }

    /// Adds the address of the pod, for [`RankTable::with_addresses`].
    #[must_use]
    pub fn container(self, ip: IpAddr) -> Self {
        Self {
            container: Some(ip),
            ..self
        }
    }

    pub(crate) fn server(&self) -> IpAddr {
        self.server
    }

    pub(crate) fn devices(&self) -> impl Iterator<Item = (u32, Option<IpAddr>, Option<u32>)> {
        self.devices
            .iter()
            .map(|(&id, &(ip, super_device_id))| (id, ip, super_device_id))
    }
}

/// A rank table: version 2.0 on the Ascend 950 series, 1.2 for a job whose groups must each share a
/// super-pod, as with an `sp-block`, and 1.0 for any other.
///
/// Before 2.0, each pod is an entry of `server_list`. Chips are numbered in order of pod rank and
/// chip id, with no gap even where pods differ in size.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct RankTable(Form);

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
enum Form {
    Servers(ServerList),
    Ranks(RankList),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct ServerList {
    status: &'static str,
    server_list: Vec<Server>,
    server_count: String,
    version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    super_pod_list: Option<Vec<SuperPod>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Server {
    device: Vec<Device>,
    server_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    host_ip: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container_ip: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Device {
    device_id: String,
    device_ip: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    super_device_id: Option<String>,
    rank_id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct SuperPod {
    super_pod_id: String,
    server_list: Vec<Member>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Member {
    server_id: String,
}

impl RankTable {
    /// The table of a placement, from the [addresses of its nodes](crate::Node::addresses).
    ///
    /// # Errors
    /// If the placement does not match the job, or an address is missing.
    pub fn new(cluster: &Cluster, job: &Job, placement: &Placement) -> Result<Self> {
        let addresses = placement.pods().iter().map(|pod| {
            let node = cluster
                .node(pod.node())
                .ok_or_else(|| Error::UnknownNode(pod.node().into()))?;
            node.addresses()
                .cloned()
                .ok_or_else(|| node.invalid("ip", "it is missing, and a rank table needs it"))
        });
        Self::with_addresses(job, placement, &addresses.collect::<Result<Vec<_>>>()?)
    }

    /// The table of a placement, from each pod's addresses in order of rank.
    ///
    /// # Errors
    /// If the placement does not match the job, or an address is missing.
    pub fn with_addresses(
        job: &Job,
        placement: &Placement,
        addresses: &[Addresses],
    ) -> Result<Self> {
        placement.check_against(job)?;
        if addresses.len() != job.pods().len() {
            let problem = format!(
                "there are {}, for {} pods",
                addresses.len(),
                job.pods().len()
            );
            return Err(Error::invalid("addresses", problem));
        }
        let topology = job.topology();
        if topology.has_rank_list() || addresses.iter().any(|pod| !pod.levels.is_empty()) {
            return Ok(Self(Form::Ranks(RankList::new(placement, addresses)?)));
        }
        let shares_super_pod = |level: &&Level| {
            topology.has_super_pods() && level.is_required() && level.label() == Level::SUPER_POD
        };
        let block_pods =
            job.block_pods()
                .or(job.levels().iter().find(shares_super_pod).map(Level::size));
        let has_blocks = block_pods.is_some();
        let mut server_list = Vec::new();
        let mut next_rank = 0;
        for (pod, addresses) in placement.pods().iter().zip(addresses) {
            let mut device = Vec::new();
            for id in pod.chips().iter() {
                let lacks = |what| {
                    let field = format!("node {:?}: devices", pod.node());
                    Error::invalid(
                        field,
                        format!("chip {id} has no {what}, and the rank table needs it"),
                    )
                };
                let &(ip, super_device_id) =
                    addresses.devices.get(&id).ok_or_else(|| lacks("ip"))?;
                let super_device_id =
                    has_blocks.then(|| super_device_id.ok_or_else(|| lacks("super_device_id")));
                device.push(Device {
                    device_id: id.to_string(),
                    device_ip: ip.map(|ip| ip.to_string()).unwrap_or_default(),
                    super_device_id: super_device_id.transpose()?.map(|id| id.to_string()),
                    rank_id: next_rank.to_string(),
                });
                next_rank += 1;
            }
            let container_ip = addresses.container.map(|ip| ip.to_string());
            server_list.push(Server {
                device,
                server_id: addresses.server.to_string(),
                host_ip: addresses.host.map(|ip| ip.to_string()),
                container_ip,
            });
        }
        let super_pod = |(id, block): (usize, &[Server])| SuperPod {
            super_pod_id: id.to_string(),
            server_list: block
                .iter()
                .map(|server| Member {
                    server_id: server.server_id.clone(),
                })
                .collect(),
        };
        Ok(Self(Form::Servers(ServerList {
            status: "completed",
            server_count: server_list.len().to_string(),
            version: if has_blocks { "1.2" } else { "1.0" },
            super_pod_list: block_pods.map(|pods| {
                server_list
                    .chunks(pods)
                    .enumerate()
                    .map(super_pod)
                    .collect()
            }),
            server_list,
        })))
    }

    /// The text of `hccl.json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a table of strings and numbers is always valid JSON")
    }
}
