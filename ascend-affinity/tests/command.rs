//! The command, as a user runs it.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use ascend_affinity::thread_cpus;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// Runs the command with only these variables, and `PATH`.
fn run(arguments: &[&str], variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ascend-affinity"));
    command
        .args(arguments)
        .env_clear()
        .envs(std::env::vars().filter(|(name, _)| name == "PATH"));
    command.envs(variables.iter().copied()).output().unwrap()
}

const SIM: (&str, &str) = ("ASCEND_BACKEND", "sim");
const VISIBLE: &str = "ASCEND_RT_VISIBLE_DEVICES";

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn parse(output: &Output) -> Value {
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn save(host: &Value) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    write!(file, "{host}").unwrap();
    file
}

fn name(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap()
}

/// A container with devices 0 and 3 of four.
fn pod() -> Value {
    json!({
        "cpus_allowed": "0-15",
        "numa_nodes": [{"id": 0, "cpus": "0-7"}, {"id": 1, "cpus": "8-15"}],
        "devices": [
            {"physical_id": 0, "logic_id": 0, "numa_node": 1},
            {"physical_id": 1, "logic_id": null, "numa_node": 1},
            {"physical_id": 2, "logic_id": null, "numa_node": 0},
            {"physical_id": 3, "logic_id": 1, "numa_node": 0},
        ],
    })
}

#[test]
fn a_plan_from_a_file_needs_no_back_end_and_warns_on_stderr() {
    let output = run(
        &["plan", "--host", name(&save(&pod())), "--json"],
        &[(VISIBLE, "1,3"), ("ASCEND_BACKEND", "cann")],
    );
    let device =
        json!({"user_id": 0, "logic_id": 1, "physical_id": 3, "numa_node": 0, "cpus": "4-7"});
    assert_eq!(parse(&output), json!({"devices": [device]}));
    assert!(text(&output.stderr).contains("warning: CANN drops \"3\""));
}

#[test]
fn a_plan_is_a_table_and_a_clean_one_has_no_warning() {
    let output = run(
        &["plan", "--host", name(&save(&pod())), "--cpus", "2-13"],
        &[],
    );
    let table = "USER  LOGIC  PHYSICAL  NODE  CPUS\n0     0      0         1     8-10\n1     1      3         0     5-7\n";
    assert_eq!((text(&output.stdout), text(&output.stderr)), (table, ""));
}

#[test]
fn with_no_visible_device_plan_fails_and_show_does_not() {
    let file = save(&pod());
    for (action, status) in [("plan", 1), ("show", 0)] {
        let output = run(
            &[action, "--host", name(&file), "--json"],
            &[(VISIBLE, "1,0")],
        );
        assert_eq!(
            (output.status.code(), output.stdout.is_empty()),
            (Some(status), status == 1)
        );
        assert!(text(&output.stderr).contains("ascending order"));
    }
}

#[test]
fn what_show_writes_plans_as_the_live_host_does() {
    let machine = [
        SIM,
        ("ASCEND_SIM_DEVICES", "4"),
        ("ASCEND_SIM_SOC", "Ascend910_9391"),
        (VISIBLE, "1,2"),
    ];
    let empty = tempfile::tempdir().unwrap();
    let live = |action| {
        parse(&run(
            &[
                action,
                "--json",
                "--cpus",
                "0-7",
                "--sysfs",
                empty.path().to_str().unwrap(),
            ],
            &machine,
        ))
    };
    let host = live("show");
    let expected = json!({
        "user_id": 0, "logic_id": 1, "physical_id": 1, "numa_node": null, "card_id": 0, "chip_id": 1, "name": "Ascend910",
        "pci_address": "0000:c2:00.0", "health": "ok", "links": {"0": "SIO", "2": "HCCS_SW", "3": "HCCS_SW"},
    });
    assert_eq!(host["devices"][1], expected);
    assert_eq!(
        parse(&run(
            &["plan", "--json", "--host", name(&save(&host))],
            &[(VISIBLE, "1,2")]
        )),
        live("plan")
    );
    let table = run(&["show"], &machine).stdout;
    assert!(
        ["0000:c2:00.0", "HCCS_SW", "ok"]
            .iter()
            .all(|word| text(&table).contains(word))
    );
}

#[test]
fn text_from_a_file_or_a_variable_cannot_steer_the_terminal() {
    let mut host = pod();
    host["devices"][0]["name"] = "\x1b[2J\nx".into();
    let output = run(
        &["show", "--host", name(&save(&host))],
        &[(VISIBLE, "0\x1b[2J")],
    );
    assert!(text(&output.stdout).contains(r"\u{1b}[2J\nx"));
    assert!(![output.stdout, output.stderr].concat().contains(&0x1b));
}

#[test]
fn run_gives_the_command_the_planned_mask() {
    let plan = parse(&run(&["plan", "--json"], &[SIM]));
    for device in 0..2 {
        let output = run(
            &[
                "run",
                "--device",
                &device.to_string(),
                "--",
                "grep",
                "Cpus_allowed_list",
                "/proc/self/status",
            ],
            &[SIM],
        );
        assert_eq!(
            text(&output.stdout).split_whitespace().last(),
            plan["devices"][device]["cpus"].as_str()
        );
    }
}

#[test]
fn run_goes_on_when_the_kernel_refuses_the_cpus() {
    let host = save(&pod());
    let command = [
        "run",
        "--host",
        name(&host),
        "--cpus",
        "1020-1023",
        "--device",
        "0",
        "grep",
        "Cpus_allowed_list",
        "/proc/self/status",
    ];
    let output = run(&command, &[]);
    assert_eq!(
        text(&output.stdout).split_whitespace().last().unwrap(),
        thread_cpus().unwrap().to_string()
    );
    assert!(text(&output.stderr).contains("skipped CPUs 102"));
}

#[test]
fn run_passes_on_the_exit_status_and_keeps_its_own_apart() {
    let status = |device, command: &[&str]| {
        run(
            &[&["run", "--device", device, "--"], command].concat(),
            &[SIM],
        )
        .status
    };
    assert_eq!(
        status("0", &["sh", "-c", "exit $#", "sh", "--json", "a b", ""]).code(),
        Some(3)
    );
    assert_eq!(
        status("0", &["sh", "-c", "kill -TERM $$"]).signal(),
        Some(libc::SIGTERM)
    );
    assert_eq!(status("2", &["true"]).code(), Some(125));
    assert_eq!(status("0", &["/"]).code(), Some(126));
    assert_eq!(status("0", &["no-such-command"]).code(), Some(127));
}
