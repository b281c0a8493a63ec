//! The launcher's variables and its store, and rank tables.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ascend_hccl::Reduction::Sum;
use ascend_hccl::{Communicator, Device};
use ascend_sim::Machine;

use crate::processes::{assert_all_say, child, finish, free_port, if_child, launch};
use crate::{assert_says, devices, operands};

fn print_sum(communicator: Communicator) {
    let (stream, data) = operands(&communicator, 1);
    communicator.all_reduce(&data, &data, Sum, &stream).unwrap();
    eprintln!("sum {:?}", data.to_vec().unwrap());
}

fn join_or_complain() {
    if_child(|_, _| Communicator::from_env().map_or_else(|it| eprintln!("{it}"), print_sum));
}

#[test]
fn a_bad_variable_is_named() {
    join_or_complain();
    let cases = [
        ("WORLD_SIZE", "", "WORLD_SIZE is not set"),
        ("WORLD_SIZE", "0", "less than WORLD_SIZE"),
        ("WORLD_SIZE", "-1", "WORLD_SIZE is \"-1\""),
        ("MASTER_PORT", "70000", "MASTER_PORT is \"70000\""),
        ("MASTER_ADDR", "", "MASTER_ADDR is not set"),
        ("LOCAL_RANK", "8", "no device 8"),
    ];
    for (name, value, words) in cases {
        assert_all_say(
            launch("", 1, |_, child| _ = child.env(name, value)),
            &[words],
        );
    }
}

#[test]
fn a_port_that_is_taken_or_silent_is_an_error() {
    join_or_complain();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = |rank, port| {
        let mut command = child("", rank, 2, port);
        finish(vec![
            command.env("HCCL_CONNECT_TIMEOUT", "1").spawn().unwrap(),
        ])
    };
    let port = taken.local_addr().unwrap().port();
    assert_all_say(
        run(0, port),
        &["cannot listen", "MASTER_PORT", "another job"],
    );
    assert_all_say(run(1, port), &["timed out", "HCCL_CONNECT_TIMEOUT"]);
}

#[test]
fn the_store_survives_clients_that_send_nonsense_or_nothing() {
    join_or_complain();
    let port = free_port();
    let first = child("", 0, 2, port).spawn().unwrap();
    let connect = || TcpStream::connect(("127.0.0.1", port));
    let pause = |_| std::thread::sleep(Duration::from_millis(10));
    let _silent = (0..6000)
        .find_map(|_| connect().map_err(pause).ok())
        .unwrap();
    let request =
        |rest: &[&[u8]]| [&[0][..], &0x3C85_F7CEu32.to_ne_bytes(), &rest.concat()].concat();
    let huge = u64::MAX.to_ne_bytes();
    for bytes in [
        b"GET /".to_vec(),
        request(&[&[1], &huge]),
        request(&[&[6], &huge]),
        request(&[&[200]]),
    ] {
        let mut socket = connect().unwrap();
        socket.write_all(&bytes).unwrap();
        assert_eq!(socket.read(&mut [0]).unwrap_or(0), 0, "it must be closed");
    }
    let second = child("", 1, 2, port).spawn().unwrap();
    assert_all_say(finish(vec![first, second]), &["sum [3]"]);
}

/// In a child, joins the table that the case names, on the chip that `CHIP` names.
fn join_table() {
    if_child(|table, rank| {
        let device = Device::new(std::env::var("CHIP").unwrap().parse().unwrap()).unwrap();
        print_sum(Communicator::from_rank_table(&device, table, rank).unwrap());
    });
}

fn run_table(table: &Path, chips: &[u32], sum: &str) {
    let results = launch(
        table.to_str().unwrap(),
        chips.len() as u32,
        |rank, child| {
            child.env("CHIP", chips[rank as usize].to_string());
            // Keeps this run apart from others that use the same table.
            child.env(
                "HCCL_IF_BASE_PORT",
                (1024 + std::process::id() % 60_000).to_string(),
            );
        },
    );
    assert_all_say(results, &[sum]);
}

const TABLE: &str = r#"{"status": "completed", "version": "1.0", "server_count": "1", "server_list": [
    {"server_id": "a", "device": [{"device_id": "1", "rank_id": "0"}, {"device_id": "0", "rank_id": "1"}]}]}"#;

#[test]
fn ranks_join_a_rank_table() {
    join_table();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, TABLE).unwrap();
    run_table(file.path(), &[1, 0], "sum [3]");
}

#[test]
#[ignore = "needs the ascend-sched command, whose path is in ASCEND_SCHED"]
fn ranks_join_the_table_of_ascend_sched_place() {
    join_table();
    let folder = tempfile::tempdir().unwrap();
    let node = |n: u32, busy: &str| {
        let devices = Vec::from_iter((0..8).map(|id| format!("{{id: {id}, ip: 192.0.2.{n}{id}}}")));
        let fields = format!(
            "ip: 192.0.2.{n}, busy: [{busy}], devices: [{}]",
            devices.join(", ")
        );
        format!("  - {{name: n{n}, topology: module910bx8, {fields}}}\n")
    };
    let cluster = [
        "nodes:\n",
        &node(1, "0, 1, 2, 3, 4, 5"),
        &node(2, "0, 1, 2, 3, 4, 5"),
    ]
    .concat();
    std::fs::write(folder.path().join("cluster.yaml"), cluster).unwrap();
    let place =
        "place cluster.yaml --topology module910bx8 --chips 2 --pods 1 --rank-table hccl.json";
    let mut command = Command::new(std::env::var_os("ASCEND_SCHED").unwrap());
    assert!(
        command
            .args(place.split(' '))
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    run_table(&folder.path().join("hccl.json"), &[6, 7], "sum [3]");

    let cluster = ["nodes:\n", &node(1, ""), &node(2, "")].concat();
    std::fs::write(folder.path().join("cluster.yaml"), cluster).unwrap();
    let place = place.replace("2 --pods 1", "8 --pods 2");
    let mut command = Command::new(std::env::var_os("ASCEND_SCHED").unwrap());
    assert!(
        command
            .args(place.split(' '))
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let chips = Vec::from_iter((0..16).map(|rank| rank % 8));
    run_table(&folder.path().join("hccl.json"), &chips, "sum [136]");
}

#[test]
fn a_bad_rank_table_is_refused_with_its_fault() {
    Machine::new().run(|| {
        let (file, all) = (tempfile::NamedTempFile::new().unwrap(), devices(2));
        let cases = [
            (TABLE.replace("completed", "initializing"), 1, "status"),
            (
                TABLE.replace(r#""rank_id": "1""#, r#""rank_id": "2""#),
                1,
                "no gap",
            ),
            (
                TABLE.replace(r#""rank_id": "1""#, r#""rank_id": 1"#),
                1,
                "not a string",
            ),
            (TABLE.replace(r#""a""#, r#""""#), 1, "server_id"),
            ("[".repeat(100_000), 1, "not a rank table"),
            (TABLE.into(), 0, "puts rank 0 on chip 1"),
        ];
        for (text, device, words) in cases {
            std::fs::write(&file, text).unwrap();
            let error = Communicator::from_rank_table(&all[device], &file, 0).unwrap_err();
            assert_says(error, &["HCCL_E_PARA", words]);
        }
    });
}
