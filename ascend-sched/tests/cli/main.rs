//! The `ascend-sched` command, as users run it.

use std::process::Command;

#[test]
fn place_prints_the_chips_as_json() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cluster.yaml");
    std::fs::write(&file, "nodes: [{name: n1, topology: module, busy: [0, 1]}]").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ascend-sched"));
    let output = command
        .arg("place")
        .arg(file)
        .args("--topology module --chips 2 --json".split(' '))
        .output()
        .unwrap();
    assert_eq!(
        output.stdout,
        b"{\"pods\":[{\"rank\":0,\"node\":\"n1\",\"chips\":[2,3]}]}\n"
    );
}
