//! Version 2.0 of the rank table, as ascend-operator's `ranktable/v2dot0/ranktable.go` makes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Addresses;
use crate::{Error, Placement, Result};

/// The kinds of network between super-pods, each with its layer number. A job uses the first kind in
/// this list that any of its chips has.
const SCALE_OUT: [(&str, u32); 3] = [("ROCE", 3), ("UBOE", 2), ("UBG", 2)];

/// One entry of a chip's `levelList`. Its serde form is that of the device plugin's `baseDeviceInfos`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetworkLevel {
    level: u32,
    /// The layers, keyed by kind of port. Optional because Go writes an empty map or list as null.
    info: Option<BTreeMap<String, Layer>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Layer {
    net_layer: u32,
    net_instance_id: String,
    net_type: String,
    net_attr: String,
    rank_addr_list: Option<Vec<Address>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct Address {
    addr_type: String,
    addr: String,
    ports: Option<Vec<String>>,
    plane_id: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(super) struct RankList {
    status: &'static str,
    version: &'static str,
    rank_list: Vec<Rank>,
    rank_count: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
struct Rank {
    rank_id: usize,
    local_id: u32,
    device_id: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    level_list: Vec<Layer>,
}

impl RankList {
    pub(super) fn new(placement: &Placement, addresses: &[Addresses]) -> Result<Self> {
        let mut chips = Vec::new();
        for (pod, addresses) in placement.pods().iter().zip(addresses) {
            for id in pod.chips().iter() {
                let levels = addresses.levels(id);
                if levels.is_none() && !addresses.devices.contains_key(&id) {
                    let field = format!("node {:?}: devices", pod.node());
                    let problem =
                        format!("chip {id} is not listed, and the rank table needs its levelList");
                    return Err(Error::invalid(field, problem));
                }
                chips.push((id, levels.unwrap_or_default()));
            }
        }
        let ports = || {
            chips
                .iter()
                .flat_map(|(_, levels)| *levels)
                .flat_map(|level| &level.info)
        };
        let scale_out = SCALE_OUT
            .into_iter()
            .find(|(kind, _)| ports().any(|info| info.contains_key(*kind)));
        let rank = |(rank_id, &(id, levels)): (usize, &(u32, &[NetworkLevel]))| {
            let info = |number| {
                levels
                    .iter()
                    .find(|level| level.level == number)?
                    .info
                    .as_ref()
            };
            let inner = [0, 1]
                .into_iter()
                .filter_map(|number| info(number)?.values().next().cloned());
            // Every rank has the outer layer, even if its chip has no port for it.
            let outer = scale_out.map(|(kind, net_layer)| {
                let own = info(net_layer).and_then(|info| info.get(kind));
                own.cloned().unwrap_or_else(|| Layer {
                    net_layer,
                    net_instance_id: "CLUSTER1".into(),
                    net_type: "CLOS".into(),
                    net_attr: String::new(),
                    rank_addr_list: Some(Vec::new()),
                })
            });
            Rank {
                rank_id,
                local_id: id,
                device_id: id,
                level_list: inner.chain(outer).collect(),
            }
        };
        Ok(Self {
            status: "completed",
            version: "2.0",
            rank_list: chips.iter().enumerate().map(rank).collect(),
            rank_count: chips.len(),
        })
    }
}
