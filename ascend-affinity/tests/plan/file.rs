//! Host files as people save them, and ones that are wrong.

use ascend_affinity::*;

use crate::hosts::*;

/// A file in the first format, which every later release must open.
const FILE: &str = r#"{
  "cpus_allowed": "0-7",
  "numa_nodes": [{"id": 0, "cpus": "0-3"}, {"id": 1, "cpus": "4-7"}],
  "devices": [
    {"physical_id": 0, "logic_id": 0, "numa_node": 1},
    {"physical_id": 1, "logic_id": 1, "numa_node": null}
  ]
}"#;

#[test]
fn encodings_line_ends_and_spacing_change_nothing() {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{FILE}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let variants: [Vec<u8>; 10] = [
        FILE.into(),
        format!("\u{feff}{FILE}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        FILE.replace('\n', "\r\n").into(),
        FILE.replace("0-7", r" 4 - 7, 0,1-3,\n").into(),
        FILE.replace("null", "-1").into(),
        FILE.replace(": 1", ": 1.0").into(),
        FILE.replace(": 1", ": \"1\"").into(),
        FILE.replace("\"id\": 0", "\"from_a_later_release\": [{}], \"id\": 0")
            .into(),
    ];
    for variant in variants {
        assert_eq!(
            Host::from_json(variant).unwrap(),
            host(2, 4, &[Some(1), None])
        );
    }
}

#[test]
fn the_optional_fields_are_read_and_unknown_values_do_not_stop_it() {
    let extra = r#"null, "pci_address": "0000:C1:00.0", "card_id": 2, "chip_id": 1, "name": "310P3",
        "health": "melting", "links": {"0": "HCCS_SW", "2": "WARP"}"#;
    let device = &Host::from_json(FILE.replace("null", extra))
        .unwrap()
        .devices[1];
    assert_eq!(device.pci_address.unwrap().to_string(), "0000:c1:00.0");
    assert_eq!(
        (device.card_id, device.chip_id, device.name.as_deref()),
        (Some(2), Some(1), Some("310P3"))
    );
    assert_eq!(device.health, Some(Health::Unknown));
    assert_eq!(
        device.links,
        [(LogicId(0), Link::HccsSw), (LogicId(2), Link::Unknown)].into()
    );
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    for (from, to, cause) in [
        ("\"0-7\"", "\"\"", "cpus_allowed is empty"),
        ("0-7", "7-0", "\"7-0\" is not an ascending range"),
        ("0-7", "0 7", "\"0 7\" is not a CPU"),
        ("0-7", "0-4000000000", "must be below 8192"),
        ("4-7", "3-7", "CPU 3 is in two NUMA nodes"),
        ("\"id\": 1", "\"id\": 0", "NUMA node 0 is listed twice"),
        (
            "\"physical_id\": 1",
            "\"physical_id\": 0",
            "two devices have physical_id 0",
        ),
        (
            "\"logic_id\": 1",
            "\"logic_id\": 0",
            "two devices have logic_id 0",
        ),
        (
            "\"logic_id\": 1",
            "\"logic_id\": 5",
            "logic_id 5 leaves a gap",
        ),
        ("null", "9", "NUMA node 9, which numa_nodes does not list"),
        ("null", "-2", "\"-2\" is not an id"),
        ("null", "0.5", "\"0.5\" is not an id"),
        ("null", "NaN", "not plain JSON"),
        (
            "null",
            "null, \"pci_address\": \"0000:01:00\"",
            "not a PCI address",
        ),
        ("{\n", "// mine\n{", "near \"// mine\""),
        (FILE, " ", "it is empty"),
        (
            "\"numa_node\": 1",
            "\"numa\": 1",
            "missing field `numa_node` at line 5",
        ),
        (
            "\"devices\"",
            "\"smt_siblings\": [\"0,1\", \"1,2\"], \"devices\"",
            "CPU 1 is in two sets",
        ),
    ] {
        let message = Host::from_json(FILE.replace(from, to))
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn oversized_input_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.json");
    std::fs::File::create(&path)
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    let message = Host::read(&path).unwrap_err().to_string();
    assert!(
        message.contains("huge.json") && message.contains("4 MiB"),
        "{message}"
    );
    assert!(
        Host::from_json(FILE.replace("null", &format!("null, \"x\": {}", "[".repeat(1 << 20))))
            .is_err()
    );
    assert!(
        Plan::new(&host(1, 8, &[None; 1025]))
            .unwrap_err()
            .to_string()
            .contains("limit is 1024")
    );
}
