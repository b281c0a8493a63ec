//! Which topology a node has, by what the device plugin writes on it: see `getNewNodeLabel` and
//! `getNewNodeAnnotation` in its `pkg/server/manager.go`.

use ascend_sched::job::Level;
use ascend_sched::{Cluster, Topology};

use crate::kube::objects::Meta;

pub(super) const TYPE_LABEL: &str = "accelerator-type";
pub(super) const MODEL_LABEL: &str = "node.kubernetes.io/npu.chip.name";
pub(super) const SERVER_TYPE_LABEL: &str = "servertype";

/// The node's topology. `chips` is zero if the node has reported no chips.
pub(super) fn topology(node: &Meta, chips: u32, known: &Cluster) -> Result<Topology, String> {
    let name = node.labels.get(TYPE_LABEL);
    let name = name.unwrap_or_else(|| recognise(node, chips));
    known
        .topology_of_node(name, node.labels.get(MODEL_LABEL), chips)
        .or_else(|error| match name.contains("card") {
            // As in `get910CardHandlerName` of ascend-for-volcano.
            true => Topology::builtin("card910x8"),
            false => Err(error),
        })
        .map_err(|error| format!("its label {TYPE_LABEL} is wrong: {error}"))
}

pub(super) fn is_310p(node: &Meta) -> bool {
    node.labels.get("accelerator") == Some("huawei-Ascend310P") || model(node).starts_with("310P")
}

fn model(node: &Meta) -> &str {
    let model = node.labels.get(MODEL_LABEL).unwrap_or_default();
    model.trim_start_matches("Ascend")
}

/// The name of the topology of a node that has no `accelerator-type` label, from its other labels.
fn recognise(node: &Meta, chips: u32) -> &'static str {
    let (label, model) = (|key| node.labels.get(key), model(node));
    if is_310p(node) {
        return match label("infer-card-type") {
            Some("card-300i-duo") => "duo310p",
            _ => "card310p",
        };
    }
    if label("accelerator") == Some("huawei-npu") || model.starts_with("950") {
        return match (node.annotation("cardType"), chips) {
            (Some("300I-Atlas350"), ..=8) => "atlas350x8",
            (Some("300I-Atlas350"), _) => "atlas350x16",
            (Some("300I-Atlas350-4p"), ..=8) => "atlas350x8mesh",
            (Some("300I-Atlas350-4p"), _) => "atlas350x16mesh",
            _ if label(Level::RACK).is_some() => "atlas950",
            _ if label(Level::SUPER_POD).is_some() => "atlas850superpod",
            _ => "atlas850",
        };
    }
    // An A3 may call its chips just `Ascend910`.
    let is_a3 = model.starts_with("910_93")
        || node.annotation("serverType") == Some("A3")
        || label(SERVER_TYPE_LABEL).is_some_and(|name| name.starts_with("Ascend910A3"));
    // A plain 910B, with no digit after it, is a grade of the first generation.
    let is_a2 = model.strip_prefix("910B").is_some_and(|s| !s.is_empty());
    match chips {
        1..=8 if is_a3 => "superpodx8",
        _ if is_a3 => "superpod",
        9.. if is_a2 => "module910bx16",
        _ if is_a2 => "module910bx8",
        // No server of the first generation has more than eight chips.
        9.. => "superpod",
        _ => "module910x8",
    }
}
