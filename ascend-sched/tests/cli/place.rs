use crate::Run;

const JSON: &str = r#"{"nodes": [{"name": "n1", "topology": "module910x8", "busy": [0, 1], "unhealthy": [7],
    "network_unhealthy": [6], "super_pod": 0}]}"#;
const YAML: &str = "# Rack 1\nnodes:\n- name: n1\n  topology: module\n  busy: [0, 1]\n  unhealthy:\n  - 7\n  model:\n";

fn place(cluster: impl AsRef<[u8]>, args: &str) -> Run {
    crate::run("cluster", cluster, &format!("place cluster {args}"))
}

#[test]
fn json_and_yaml_give_the_same_placement_however_they_are_saved() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for file in [
        JSON.into(),
        YAML.into(),
        windows(JSON),
        windows(YAML),
        JSON.replace("    ", "\t"),
    ] {
        let run = place(file, "--topology chip4-node8 --chips 2 --json");
        assert_eq!(
            run.success(),
            "{\"pods\":[{\"rank\":0,\"node\":\"n1\",\"chips\":[2,3]}]}\n"
        );
    }
}

#[test]
fn the_default_output_is_a_chip_map() {
    let run = place(JSON, "--topology module --chips 2 --pods 2");
    assert!(
        run.success()
            .starts_with("n1  module910x8  [##**|**!x]  super-pod 0  rank 0: 2-3  rank 1: 4-5\n")
    );
}

#[test]
fn a_large_cluster_may_merge_one_anchor_and_its_map_shows_only_the_job() {
    let nodes: String = (1..2000)
        .map(|index| format!("- {{<<: *node, name: {index}}}\n"))
        .collect();
    let run = place(
        format!("nodes:\n- &node {{name: 007, topology: card}}\n{nodes}"),
        "--topology card --chips 2",
    );
    assert!(
        run.success()
            .starts_with("007  card910x2  [**]  rank 0: 0-1\nand 1999 other nodes\n")
    );
}

#[test]
fn a_job_that_does_not_fit_exits_with_1_and_the_reasons() {
    let run = place(JSON, "--topology module --chips 8 --json");
    assert_eq!((run.code, run.stdout.as_str()), (1, ""));
    assert_eq!(
        run.stderr,
        "the job does not fit\n  1 node: unhealthy or missing chips leave only 7, and the pod needs 8\n"
    );
}

#[test]
fn an_invalid_request_exits_with_2_and_the_valid_values() {
    place(JSON, "--topology module --chips 3").assert_invalid(&["chips: 3", "1, 2, 4, 8"]);
    place(JSON, "--topology modul --chips 1").assert_invalid(&["topology", "module910bx16"]);
    place(JSON, "--topology module --chips 1 --pods 0").assert_invalid(&["pods", "1-100000"]);
    place(JSON, "--topology module --chips 1 --strategy best")
        .assert_invalid(&["--strategy", "packing, upstream"]);
    place(JSON, "--topology superpod --chips 16 --pods 2 --sp-block 8")
        .assert_invalid(&["sp-block", "16, 32"]);
    place(
        JSON,
        "--topology superpod --chips 16 --pods 2 --sp-block -16",
    )
    .assert_invalid(&["--sp-block", "-16"]);
}

#[test]
fn an_invalid_file_exits_with_2_and_the_place_of_the_fault() {
    let check = |file: &str, parts: &[&str]| {
        place(file, "--topology module --chips 1").assert_invalid(parts)
    };
    check(
        &YAML.replace("busy", "bussy"),
        &["nodes[0]", "bussy", "network_unhealthy", "line 5"],
    );
    check(
        &YAML.replace("[0, 1]", "[0, one]"),
        &["nodes[0].busy[1]", "whole number", "line 5"],
    );
    check(&YAML.replace("- 7", "- 8"), &["\"n1\"", "unhealthy", "0-7"]);
    check(
        &format!("{YAML}- {{name: n1, topology: card}}"),
        &["\"n1\"", "duplicate"],
    );
    check(&format!("{YAML}  busy: [2]"), &["busy", "duplicate"]);
    check(&format!("{YAML}---\n{YAML}"), &["document"]);
    check(&YAML.replace("busy", "\"\\e[2J\""), &["[2J"]);
    check(&format!("nodes: {}", "[".repeat(100_000)), &["cluster: "]);
    check(
        &YAML.replace("[0, 1]", "0-1"),
        &["nodes[0].busy", "expected a list"],
    );
    check("", &["cluster: ", "empty"]);
    place(b"# caf\xe9\nnodes: []", "--topology card --chips 1")
        .assert_invalid(&["save the file as UTF-8"]);
    assert!(
        !place(
            YAML.replace("busy", "\"\\e[2J\""),
            "--topology card --chips 1"
        )
        .stderr
        .contains('\u{1b}')
    );
}

#[test]
fn a_super_pod_job_keeps_the_reserve_unless_told_otherwise() {
    let nodes: String = (0..6)
        .map(|n| {
            format!(
                "- {{name: n{n}, topology: superpod, super_pod: {}}}\n",
                n.min(2) / 2
            )
        })
        .collect();
    let first = |more| {
        let run = place(
            format!("nodes:\n{nodes}"),
            &format!("--topology superpod --chips 16 --pods 2 --sp-block 32 --json {more}"),
        );
        serde_json::from_str::<serde_json::Value>(run.success()).unwrap()["pods"][0]["node"].take()
    };
    assert_eq!([first(""), first("--reserve-nodes 0")], ["n2", "n0"]);
}

#[test]
fn the_rank_table_is_written_but_never_over_the_cluster_file() {
    let file =
        "nodes: [{name: a, topology: card, ip: 192.0.2.1, devices: [{id: 0, ip: 192.0.2.10}]}]";
    let run = place(file, "--topology card --chips 1 --rank-table hccl.json");
    assert!(
        run.file("hccl.json")
            .contains(r#"{"device_id":"0","device_ip":"192.0.2.10","rank_id":"0"}"#)
    );
    let run = place(file, "--topology card --chips 1 --rank-table ./cluster");
    run.assert_invalid(&["is an input"]);
    assert_eq!(run.file("cluster"), file);
}

#[test]
fn a_cluster_file_may_define_its_own_topology() {
    let file = "
topologies:
  - name: two-triples
    chips: 6
    groups: [[0, 1, 2], [3, 4, 5]]
    rules:
      - {sizes: [1, 2, 3], shape: one_group}
      - {sizes: [4, 6], shape: balanced}
nodes:
  - {name: n1, topology: two-triples, busy: [0]}
";
    let run = place(file, "--topology two-triples --chips 4");
    assert!(
        run.success()
            .starts_with("n1  two-triples  [#**|**.]  rank 0: 1-4\n")
    );
}

#[test]
fn levels_and_ra_blocks_keep_pods_together() {
    let node = |(i, at)| {
        format!(
            "- {{name: n{i}, topology: atlas950, super_pod: 0, rack: {at}, labels: {{switch: s{at}}}}}\n"
        )
    };
    let nodes: String = [0, 1, 2, 1].into_iter().enumerate().map(node).collect();
    let run = |more| {
        place(
            format!("nodes:\n{nodes}"),
            &format!("--topology atlas950 --chips 8 --json {more}"),
        )
    };
    for options in [
        "--pods 2 --ra-block 16",
        "--pods 2 --level switch",
        "--pods 2 --prefer-level switch=2",
    ] {
        let run = run(options);
        assert!(
            ["n1", "n3"].iter().all(|name| run.success().contains(name)),
            "{options}"
        );
    }
    assert_eq!(run("--pods 3 --level switch").code, 1);
    assert_eq!(run("--pods 3 --prefer-level switch").code, 0);
    run("--pods 3 --level switch=2").assert_invalid(&["level switch: groups of 2"]);
}

#[test]
fn a_name_that_huawei_reused_covers_both_kinds_of_node() {
    let file = "nodes:\n- {name: old, topology: chip4-node8}\n- {name: new, topology: chip4-node8, model: Ascend950PR, busy: [0]}";
    let run = |more| place(file, &format!("--topology chip4-node8 --json {more}"));
    assert!(run("--chips 4").success().contains("old"));
    assert!(run("--chips 3").success().contains("new"));
    assert_eq!(run("--chips 5 --pods 2").code, 1);
}

#[test]
fn the_output_of_kubectl_points_to_status() {
    for file in [
        r#"{"apiVersion": "v1", "items": [], "kind": "List"}"#,
        "kind: Node\napiVersion: v1",
    ] {
        place(file, "--topology module --chips 1").assert_invalid(&["ascend-sched status --json"]);
    }
}
