//! The messages of kube-scheduler's extender protocol, in `nodeCacheCapable` mode.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::objects::Pod;

/// A node's name, borrowed from the request: each filter call carries thousands.
#[derive(Debug, Deserialize)]
pub(super) struct Name<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

/// The body of `/filter` and `/prioritize`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Offer<'a> {
    #[serde(deserialize_with = "identified")]
    pub(super) pod: Pod,
    #[serde(borrow, deserialize_with = "cached")]
    pub(super) node_names: Vec<Name<'a>>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Filtered {
    #[serde(rename = "NodeNames")]
    pub(super) passed: Vec<Arc<str>>,
    /// The refused nodes, each with a reason. We never use `FailedNodes`: kube-scheduler would look for
    /// victims on those nodes, find none by its own count of chips, and report an internal error.
    #[serde(rename = "FailedAndUnresolvableNodes")]
    pub(super) failed: BTreeMap<String, String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Priority {
    pub(super) host: Arc<str>,
    pub(super) score: usize,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct BindRequest {
    pub(super) pod_name: String,
    pub(super) pod_namespace: String,
    #[serde(rename = "PodUID")]
    pub(super) pod_uid: String,
    pub(super) node: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct BindReply {
    pub(super) error: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct PreemptRequest {
    #[serde(rename = "Pod", deserialize_with = "identified")]
    pub(super) pod: Pod,
    #[serde(rename = "NodeNameToMetaVictims", deserialize_with = "cached")]
    pub(super) candidates: BTreeMap<String, Victims>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct PreemptReply {
    #[serde(rename = "NodeNameToMetaVictims")]
    pub(super) chosen: BTreeMap<String, Victims>,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Victims {
    #[serde(rename = "Pods")]
    pub(super) pods: Vec<Victim>,
    /// For a pod with no chips we return kube-scheduler's candidates unchanged, and it ranks them by
    /// this count.
    #[serde(rename = "NumPDBViolations", default)]
    pub(super) budget_violations: i64,
}

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Victim {
    #[serde(rename = "UID")]
    pub(super) uid: String,
}

fn identified<'de, D: Deserializer<'de>>(input: D) -> Result<Pod, D::Error> {
    let pod = Pod::deserialize(input)?;
    let meta = &pod.metadata;
    if meta.uid.is_empty() || meta.name.is_empty() || meta.namespace.is_empty() {
        return Err(de::Error::custom("Pod needs a name, a namespace and a uid"));
    }
    Ok(pod)
}

/// Deserializes a field that is set only in `nodeCacheCapable` mode. In the other mode, kube-scheduler
/// sends null here and whole objects in other fields.
fn cached<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input)?
        .ok_or_else(|| de::Error::custom("no node names: set nodeCacheCapable: true"))
}
