use ascend_sched::rank_table::{Addresses, RankTable};
use ascend_sched::{Cluster, Job, Result, Scheduler};
use serde_json::{Value, json};

use crate::{block_job, cluster, job};

fn addressed(node: u32, chips: u32) -> Value {
    let device = |id| json!({"id": id, "ip": format!("198.51.100.{}", node * 16 + id), "super_device_id": node << 22 | id});
    json!({"ip": format!("192.0.2.{node}"), "devices": (0..chips).map(device).collect::<Vec<_>>(), "super_pod": 7})
}

fn table(cluster: &Cluster, job: &Job) -> Result<Value> {
    let table = RankTable::new(cluster, job, &Scheduler::default().place(cluster, job)?)?;
    Ok(serde_json::from_str(&table.to_json()).unwrap())
}

#[test]
fn version_1_0_has_the_operators_exact_form() {
    let job = job("card", &[1]);
    let placement = Scheduler::default()
        .place(&cluster("card", [json!({})]), &job)
        .unwrap();
    let ip = |text: &str| text.parse().unwrap();
    let pod = Addresses::new(ip("192.0.2.1"))
        .device(0, ip("192.0.2.10"), Some(5))
        .container(ip("198.51.100.4"));
    assert_eq!(
        RankTable::with_addresses(&job, &placement, &[pod]).unwrap().to_json(),
        r#"{"status":"completed","server_list":[{"device":[{"device_id":"0","device_ip":"192.0.2.10","rank_id":"0"}],"#
            .to_owned()
            + r#""server_id":"192.0.2.1","container_ip":"198.51.100.4"}],"server_count":"1","version":"1.0"}"#
    );
}

#[test]
fn pods_of_different_sizes_get_ranks_without_gap_or_clash() {
    let table = table(
        &cluster("module", [addressed(1, 8), addressed(2, 8)]),
        &job("module", &[2, 8, 1]),
    )
    .unwrap();
    let devices = table["server_list"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|server| server["device"].as_array().unwrap());
    assert!(
        devices
            .map(|device| device["rank_id"].as_str().unwrap().parse::<u32>().unwrap())
            .eq(0..11)
    );
}

#[test]
fn version_1_2_lists_logical_super_pods() {
    let table = table(
        &cluster("superpod", (1..=4).map(|node| addressed(node, 16))),
        &block_job(4, 2),
    )
    .unwrap();
    assert_eq!(
        (&table["version"], &table["server_count"]),
        (&json!("1.2"), &json!("4"))
    );
    assert_eq!(
        table["server_list"][1]["device"][3],
        json!({"device_id": "3", "device_ip": "198.51.100.35", "super_device_id": "8388611", "rank_id": "19"})
    );
    assert_eq!(
        table["super_pod_list"],
        json!([
            {"super_pod_id": "0", "server_list": [{"server_id": "192.0.2.1"}, {"server_id": "192.0.2.2"}]},
            {"super_pod_id": "1", "server_list": [{"server_id": "192.0.2.3"}, {"server_id": "192.0.2.4"}]},
        ])
    );
}

#[test]
fn a_missing_address_is_named() {
    let error = |node| {
        table(&cluster("card", [node]), &job("card", &[2]))
            .unwrap_err()
            .to_string()
    };
    assert!(error(json!({})).starts_with("node \"n0\": ip: "));
    assert!(error(addressed(1, 1)).starts_with("node \"n0\": devices: chip 1 has no ip"));
}

#[test]
fn a_chip_may_be_said_to_have_no_address() {
    let node = json!({"ip": "192.0.2.1", "devices": [{"id": 0, "ip": null}]});
    let cluster = cluster("card", [node]);
    let copy: Cluster = serde_json::from_value(json!(cluster)).unwrap();
    let table = table(&copy, &job("card", &[1])).unwrap();
    assert_eq!(table["server_list"][0]["device"][0]["device_ip"], "");
}

#[test]
fn version_2_0_lists_ranks_with_the_layers_that_the_operator_takes() {
    let layer = |number: u32, addr: &str| {
        let address = json!({"addr_type": "EID", "addr": addr, "ports": ["0/1"], "plane_id": "0"});
        json!({"net_layer": number, "net_instance_id": "L", "net_type": "CLOS", "net_attr": "", "rank_addr_list": [address]})
    };
    let level =
        |number, kind: &str, addr| json!({"level": number, "info": {kind: layer(number, addr)}});
    let devices = json!([
        {"id": 0, "ip": null, "levelList": [level(1, "UB", "b"), level(0, "UB", "a"), level(2, "UBG", "c"), level(3, "ROCE", "d")]},
        {"id": 1, "ip": null, "levelList": [level(0, "UB", "e"), {"level": 1, "info": null}, level(2, "UBG", "f")]},
    ]);
    let nodes = cluster("atlas950", [json!({"ip": "192.0.2.1", "devices": devices})]);
    let nodes: Cluster = serde_json::from_str(&serde_json::to_string(&nodes).unwrap()).unwrap();
    let empty = json!({"net_layer": 3, "net_instance_id": "CLUSTER1", "net_type": "CLOS", "net_attr": "", "rank_addr_list": []});
    assert_eq!(
        table(&nodes, &job("atlas950", &[1, 1])).unwrap(),
        json!({"status": "completed", "version": "2.0", "rank_count": 2, "rank_list": [
            {"rank_id": 0, "local_id": 0, "device_id": 0, "level_list": [layer(0, "a"), layer(1, "b"), layer(3, "d")]},
            {"rank_id": 1, "local_id": 1, "device_id": 1, "level_list": [layer(0, "e"), empty]},
        ]})
    );
    let missing = table(&nodes, &job("atlas950", &[3])).unwrap_err();
    assert!(missing.to_string().contains("chip 2 is not listed"));
}
