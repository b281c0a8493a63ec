//! What Huawei's device plugin writes, and what it expects to read.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use ascend_sched::ChipSet;
use ascend_sched::rank_table::NetworkLevel;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::naming::{self, ASCEND_910, ASCEND_950, ChipName, Grant};
use super::objects::Strings;

/// The annotation in which the device plugin lists the chips that a pod really uses.
pub(super) const REAL: &str = "huawei.com/AscendReal";
pub(super) const PREDICATE_TIME: &str = "predicate-time";
pub(super) const DISTRIBUTED: &str = "distributed-job";
pub(super) const RANK: &str = "hccl/rankIndex";
pub(super) const DEVICES: &str = "baseDeviceInfos";
/// The prefix of the name of the device plugin's ConfigMap. The node's name follows it.
pub(super) const REPORT_PREFIX: &str = "mindx-dl-deviceinfo-";

/// Quotes untrusted text for a message, and truncates it to 80 characters to keep the message readable.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// The device plugin's report on one node.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Report {
    /// The resource name of the node's chips, such as `huawei.com/Ascend910`.
    pub(super) resource: Box<str>,
    /// The text before the id in the name of a free chip, such as `Ascend910-`.
    pub(super) prefix: Box<str>,
    /// The free chips. This list lags some seconds behind both the binding and the deletion of pods.
    pub(super) free: ChipSet,
    /// The chips that have failed or are being reset.
    pub(super) unhealthy: ChipSet,
    pub(super) failed: ChipSet,
    /// `None` if the report has no list of network-unhealthy chips.
    pub(super) network_unhealthy: Option<ChipSet>,
    pub(super) super_pod: i64,
    pub(super) rack: Option<i64>,
    server_index: Option<i64>,
    pub(super) switch_failed: bool,
    /// A chip or the switch has a fault, but still works.
    pub(super) sub_healthy: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    device_info: &'a RawValue,
    #[serde(rename = "SuperPodID")]
    super_pod: Option<i64>,
    #[serde(rename = "RackID")]
    rack: Option<i64>,
    server_index: Option<i64>,
    check_code: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DeviceInfo {
    device_list: Strings,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SwitchInfo {
    node_status: Option<String>,
}

#[derive(Deserialize)]
struct Fault {
    fault_handling: Option<String>,
}

impl Report {
    pub(super) fn parse(data: &Strings) -> Result<Self, String> {
        let text = data.get("DeviceInfoCfg").ok_or("it has no DeviceInfoCfg")?;
        let envelope: Envelope = from_json("DeviceInfoCfg", text)?;
        // Go escapes more characters than serde does, so the hash must be computed from the original
        // bytes.
        let raw = envelope.device_info.get();
        if envelope.check_code.is_some_and(|code| code != sha256(raw)) {
            return Err("its CheckCode does not match its DeviceInfo".into());
        }
        let lists = from_json::<DeviceInfo>("DeviceInfo", raw)?.device_list;
        // The plugin may have been given any name for its resource.
        let mut names = lists
            .keys()
            .filter_map(|key| key.strip_suffix("-Unhealthy"));
        let resource = (names.find(|name| lists.contains_key(*name)))
            .or(lists.contains_key(ASCEND_910).then_some(ASCEND_910))
            .ok_or_else(|| {
                format!("its DeviceList has no {ASCEND_910}, nor other lists of chips")
            })?;
        // A fault of a slice counts as a fault of its chip.
        let list = |suffix| {
            let list = lists.get(&format!("{resource}{suffix}"));
            list.map(|list| Ok::<_, String>(Grant::from_names(list)?.chips))
                .transpose()
        };
        let (mut free, mut prefix) = (ChipSet::EMPTY, "");
        for name in naming::parse_list(&lists[resource]) {
            if let name @ ChipName { slice: None, .. } = name? {
                (free, prefix) = (free | name.chip(), name.prefix);
            }
        }
        let switch = data.get("SwitchInfoCfg").filter(|text| !text.is_empty());
        let switch = switch.map(|text| from_json::<SwitchInfo>("SwitchInfoCfg", text));
        let switch = switch.transpose()?.and_then(|info| info.node_status);
        let failed = list("-Unhealthy")?.unwrap_or_default();
        // The list of faults only affects how nodes are ranked, so a node stays in service if the list
        // is unreadable.
        let faults = lists.get(&format!("{resource}-Fault"));
        let faults = faults.and_then(|text| serde_json::from_str::<Vec<Fault>>(text).ok());
        // As in `updateFaultNodesAttr` of ascend-for-volcano's `rescheduling/node.go`.
        let mild = |fault: &Fault| fault.fault_handling.as_deref() == Some("SubHealthFault");
        Ok(Self {
            sub_healthy: faults.iter().flatten().any(mild)
                || switch.as_deref() == Some("SubHealthy"),
            resource: resource.into(),
            prefix: prefix.into(),
            free,
            failed,
            unhealthy: failed | list("-Recovering")?.unwrap_or_default(),
            network_unhealthy: list("-NetworkUnhealthy")?,
            rack: envelope.rack,
            server_index: envelope.server_index,
            super_pod: envelope.super_pod.unwrap_or(-1),
            switch_failed: switch.as_deref() == Some("UnHealthy"),
        })
    }
}

pub(super) fn from_json<'a, T: Deserialize<'a>>(what: &str, text: &'a str) -> Result<T, String> {
    serde_json::from_str(text)
        .map_err(|e| format!("{what} cannot be read: {}", quote(&e.to_string())))
}

pub(super) fn sha256(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    digest.as_ref().iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// One chip of a node's `baseDeviceInfos`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct Device {
    #[serde(skip)]
    pub(super) id: u32,
    /// The kinds of the slices that the annotation lists instead of the whole chip.
    #[serde(skip)]
    pub(super) slices: Vec<Box<str>>,
    /// The chip's logic id. Only the 950 series reports it.
    #[serde(rename = "DeviceID")]
    pub(super) logic_id: Option<u32>,
    #[serde(rename = "IP")]
    pub(super) ip: Box<str>,
    #[serde(rename = "SuperDeviceID")]
    pub(super) super_device_id: u32,
    #[serde(rename = "levelList")]
    pub(super) levels: Option<Vec<NetworkLevel>>,
}

/// Reads `baseDeviceInfos`, in order of id.
pub(super) fn parse_devices(text: &str) -> Result<Vec<Device>, String> {
    let mut chips = BTreeMap::new();
    for (name, device) in from_json::<BTreeMap<String, Device>>("it", text)? {
        let ChipName { id, slice, .. } = ChipName::parse(&name)?;
        let chip = chips.entry(id).or_insert(Device { id, ..device });
        chip.slices.extend(slice.map(Box::from));
    }
    let logic_ids = ChipSet::from_ids(chips.values().filter_map(|chip| chip.logic_id));
    if !logic_ids.is_ok_and(|ids| ids.is_empty() || ids.len() as usize == chips.len()) {
        return Err("each chip needs a DeviceID of its own, from 0 to 63".into());
    }
    Ok(chips.into_values().collect())
}

/// Returns the key and value of the annotation that describes a pod's chips to Huawei's operator.
/// `None` if `devices` lacks one of the chips.
pub(super) fn configuration(
    pod: &str,
    server: &str,
    report: &Report,
    devices: &[Device],
    chips: ChipSet,
) -> Option<(&'static str, String)> {
    let entry = |id: u32| {
        let device = devices.iter().find(|device| device.id == id)?;
        let mut entry = json!({
            "device_id": id.to_string(),
            "device_ip": device.ip,
            "super_device_id": device.super_device_id.to_string(),
        });
        if let Some(levels) = &device.levels {
            entry["levelList"] = json!(levels);
        }
        Some(entry)
    };
    let devices: Vec<_> = chips.iter().map(entry).collect::<Option<_>>()?;
    // Operators before 7.3 read the node's address from `server_id`, and later ones from `host_ip`:
    // see `buildServerInfo` in ascend-operator's `ranktable/common/common.go`.
    let mut value = json!({
        "pod_name": pod,
        "server_id": server,
        "host_ip": server,
        "server_ip": server,
        "super_pod_id": report.super_pod,
        "devices": devices,
    });
    let mut key = "ascend.kubectl.kubernetes.io/ascend-910-configuration";
    if *report.resource == *ASCEND_950 {
        key = "ascend.kubectl.kubernetes.io/ascend-npu-configuration";
        value["rack_id"] = report.rack.unwrap_or(-1).into();
        value["server_index"] = report.server_index.unwrap_or(-1).to_string().into();
    }
    Some((key, value.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The check code is what `sha256sum` prints for the DeviceInfo member.
    const SAMPLE: &str = r#"{"DeviceInfo":{"DeviceList":{"huawei.com/Ascend910":"Ascend910-10,Ascend910-2","huawei.com/Ascend910-Fault":"[\u003c]","huawei.com/Ascend910-NetworkUnhealthy":"Ascend910-2","huawei.com/Ascend910-Recovering":"Ascend910-3","huawei.com/Ascend910-Unhealthy":"Ascend910-4"},"UpdateTime":1},"SuperPodID":7,"RackID":1,"CheckCode":"a43e1e639d2d37a90485e1dbc32a76681d3c261b583d518f8da3b196c53192d4"}"#;

    fn parse(text: &str) -> Result<Report, String> {
        Report::parse(&[("DeviceInfoCfg".into(), text.into())].into())
    }

    #[test]
    fn a_report_with_go_escapes_and_new_fields_is_read() {
        let report = parse(SAMPLE).unwrap();
        let lists = [
            report.free,
            report.unhealthy,
            report.network_unhealthy.unwrap(),
        ];
        assert_eq!(lists.map(|chips| chips.to_string()), ["2,10", "3-4", "2"]);
        assert_eq!(report.super_pod, 7);
    }

    #[test]
    fn a_damaged_report_is_refused_with_the_cause() {
        let unsigned = |list| format!(r#"{{"DeviceInfo":{{"DeviceList":{{{list}}}}}}}"#);
        for (text, cause) in [
            (SAMPLE.replace("910-10", "910-11"), "CheckCode"),
            (SAMPLE[..50].into(), "EOF"),
            (unsigned(""), "has no huawei.com/Ascend910"),
            (
                unsigned(r#""huawei.com/Ascend910":"Ascend910-64""#),
                "Ascend910-64",
            ),
            (unsigned(r#""huawei.com/Ascend910":"gpu\n0""#), r"gpu\n0"),
        ] {
            let error = parse(&text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
