//! What Huawei's NodeD writes: the health of a node's own hardware.
//!
//! The format is that of `noded/pkg/reporter/cmreporter/configmap_reporter.go` in mind-cluster. A
//! node with no fault has no ConfigMap.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::objects::Strings;
use super::plugin::{from_json, quote, sha256};

/// The prefix of the name of NodeD's ConfigMap. The node's name follows it.
pub(super) const HEALTH_PREFIX: &str = "mindx-dl-nodeinfo-";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Health {
    Good,
    /// The node works, but other nodes are preferred.
    SubHealthy,
    /// The node's pods may finish, but it takes no new pods.
    PreSeparate,
    Failed,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    node_info: &'a RawValue,
    check_code: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct NodeInfo {
    node_status: String,
}

impl Health {
    pub(super) fn parse(data: &Strings) -> Result<Self, String> {
        let text = data.get("NodeInfo").ok_or("it has no NodeInfo")?;
        let envelope: Envelope = from_json("NodeInfo", text)?;
        let raw = envelope.node_info.get();
        if envelope.check_code.is_some_and(|code| code != sha256(raw)) {
            return Err("its CheckCode does not match its NodeInfo".into());
        }
        // As in `checkNodeCurNodeIsFault` of ascend-for-volcano's `rescheduling/reschedule.go`.
        match from_json::<NodeInfo>("NodeInfo", raw)?.node_status.as_str() {
            "Healthy" | "" => Ok(Self::Good),
            "SubHealthy" => Ok(Self::SubHealthy),
            "PreSeparate" => Ok(Self::PreSeparate),
            "UnHealthy" => Ok(Self::Failed),
            other => Err(format!("its NodeStatus {} is unknown", quote(other))),
        }
    }
}
