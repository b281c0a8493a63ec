//! What Huawei's device plugin writes, and what it expects to read.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use ascend_sched::ChipSet;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::objects::Strings;

/// The resource that pods ask for, and the annotation that names the chips that they get.
pub(super) const RESOURCE: &str = "huawei.com/Ascend910";
/// The chips that a pod really uses.
pub(super) const REAL: &str = "huawei.com/AscendReal";
pub(super) const CONFIGURATION: &str = "ascend.kubectl.kubernetes.io/ascend-910-configuration";
pub(super) const PREDICATE_TIME: &str = "predicate-time";
pub(super) const DISTRIBUTED: &str = "distributed-job";
pub(super) const RANK: &str = "hccl/rankIndex";
pub(super) const DEVICES: &str = "baseDeviceInfos";
/// A node's ConfigMap is called this, and then the node's name.
pub(super) const REPORT_PREFIX: &str = "mindx-dl-deviceinfo-";
const CHIP_PREFIX: &str = "Ascend910-";

/// Quotes text that others wrote, cut short so that it cannot crowd out the message around it.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn chip_id(name: &str) -> Result<u32, String> {
    let id = name.trim().strip_prefix(CHIP_PREFIX);
    id.and_then(|id| id.parse().ok())
        .filter(|&id| id < u64::BITS)
        .ok_or_else(|| {
            format!(
                "{} is not one of {CHIP_PREFIX}0 to {CHIP_PREFIX}63",
                quote(name)
            )
        })
}

/// Reads a list such as `Ascend910-4,Ascend910-5`.
pub(super) fn parse_chips(list: &str) -> Result<ChipSet, String> {
    let mut names = list.split(',').filter(|name| !name.trim().is_empty());
    names.try_fold(ChipSet::EMPTY, |chips, name| {
        Ok(chips | ChipSet::from_bits(1 << chip_id(name)?))
    })
}

pub(super) fn chip_names(chips: ChipSet) -> String {
    let names: Vec<_> = chips
        .iter()
        .map(|id| format!("{CHIP_PREFIX}{id}"))
        .collect();
    names.join(",")
}

/// The device plugin's account of one node.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Report {
    /// Lags some seconds behind both binding and deletion.
    pub(super) free: ChipSet,
    /// Failed, or being reset.
    pub(super) unhealthy: ChipSet,
    pub(super) failed: ChipSet,
    pub(super) network_unhealthy: ChipSet,
    pub(super) super_pod: i64,
    pub(super) switch_failed: bool,
    /// A chip or the switch has a fault with which it still works.
    pub(super) sub_healthy: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Envelope<'a> {
    #[serde(borrow)]
    device_info: &'a RawValue,
    #[serde(rename = "SuperPodID")]
    super_pod: Option<i64>,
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
        // Go escapes more than serde does, so only the bytes as they came give the same hash.
        let raw = envelope.device_info.get();
        if envelope.check_code.is_some_and(|code| code != sha256(raw)) {
            return Err("its CheckCode does not match its DeviceInfo".into());
        }
        let lists = from_json::<DeviceInfo>("DeviceInfo", raw)?.device_list;
        if !lists.contains_key(RESOURCE) {
            return Err(format!("its DeviceList has no {RESOURCE}"));
        }
        let list = |suffix| {
            let list = lists.get(&format!("{RESOURCE}{suffix}"));
            list.map(|list| parse_chips(list)).transpose()
        };
        let free = list("")?.unwrap_or_default();
        let switch = data.get("SwitchInfoCfg").filter(|text| !text.is_empty());
        let switch = switch.map(|text| from_json::<SwitchInfo>("SwitchInfoCfg", text));
        let switch = switch.transpose()?.and_then(|info| info.node_status);
        let failed = list("-Unhealthy")?.unwrap_or_default();
        // The list of faults only ranks nodes, so a node stays in service if it cannot be read.
        let faults = lists.get(&format!("{RESOURCE}-Fault"));
        let faults = faults.and_then(|text| serde_json::from_str::<Vec<Fault>>(text).ok());
        // As in `updateFaultNodesAttr` of ascend-for-volcano's `rescheduling/node.go`.
        let mild = |fault: &Fault| fault.fault_handling.as_deref() == Some("SubHealthFault");
        Ok(Self {
            sub_healthy: faults.iter().flatten().any(mild)
                || switch.as_deref() == Some("SubHealthy"),
            free,
            failed,
            unhealthy: failed | list("-Recovering")?.unwrap_or_default(),
            // As for Huawei's scheduler, no word on the network is not good news.
            network_unhealthy: list("-NetworkUnhealthy")?.unwrap_or(free),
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

/// One entry of a node's `baseDeviceInfos`.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub(super) struct Device {
    #[serde(skip)]
    pub(super) id: u32,
    #[serde(rename = "IP")]
    pub(super) ip: Box<str>,
    #[serde(rename = "SuperDeviceID")]
    pub(super) super_device_id: u32,
}

/// Reads `baseDeviceInfos`, in order of id.
pub(super) fn parse_devices(text: &str) -> Result<Vec<Device>, String> {
    let mut devices = Vec::<Device>::new();
    for (name, device) in from_json::<BTreeMap<String, Device>>("it", text)? {
        let id = chip_id(&name)?;
        devices.push(Device { id, ..device });
    }
    devices.sort_by_key(|device| device.id);
    Ok(devices)
}

/// The value of [`CONFIGURATION`], if the node has told the addresses of all these chips.
pub(super) fn configuration(
    pod: &str,
    server: &str,
    super_pod: i64,
    devices: &[Device],
    chips: ChipSet,
) -> Option<String> {
    let entry = |id: u32| {
        let device = devices.iter().find(|device| device.id == id)?;
        Some(json!({
            "device_id": id.to_string(),
            "device_ip": device.ip,
            "super_device_id": device.super_device_id.to_string(),
        }))
    };
    let devices: Vec<_> = chips.iter().map(entry).collect::<Option<_>>()?;
    // Operators before 7.3 read the node's address from `server_id`, and later ones from `host_ip`:
    // see `buildServerInfo` in ascend-operator's `ranktable/common/common.go`.
    let value = json!({
        "pod_name": pod,
        "server_id": server,
        "host_ip": server,
        "server_ip": server,
        "super_pod_id": super_pod,
        "devices": devices,
    });
    Some(value.to_string())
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
        let lists = [report.free, report.unhealthy, report.network_unhealthy];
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
