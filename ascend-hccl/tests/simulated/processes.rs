//! Ranks in processes of their own. The test starts itself again for each rank.

use std::net::TcpListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use ascend_hccl::Reduction::Sum;
use ascend_hccl::{Communicator, Device, DeviceBuffer, Result, Transfer};

use crate::mistakes::{disagree, send_first};
use crate::model::check_all;
use crate::{assert_says, operands};

/// Tells a child which case of its test it is part of.
const CASE: &str = "ASCEND_HCCL_TEST_CASE";
const HANG: Duration = Duration::from_secs(200);

/// In a child, runs `rank` with the case and the rank's number, and exits.
pub(crate) fn if_child(rank: impl FnOnce(&str, u32)) {
    let Ok(case) = std::env::var(CASE) else {
        return;
    };
    std::thread::spawn(|| {
        std::thread::sleep(HANG);
        eprintln!("the rank hung");
        std::process::exit(1);
    });
    rank(&case, std::env::var("RANK").unwrap().parse().unwrap());
    std::process::exit(0);
}

pub(crate) fn free_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

/// This test as one rank, on a machine whose streams are lazy.
pub(crate) fn child(case: &str, rank: u32, size: u32, port: u16) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let test = std::thread::current();
    command
        .args([
            test.name().unwrap(),
            "--exact",
            "--include-ignored",
            "--nocapture",
        ])
        .env_clear()
        .envs([(CASE, case), ("MASTER_ADDR", "127.0.0.1")])
        .envs([
            ("ASCEND_BACKEND", "sim"),
            ("ASCEND_SIM_DEVICES", "8"),
            ("ASCEND_SIM_SEED", "0"),
        ])
        .env("RANK", rank.to_string())
        .env("WORLD_SIZE", size.to_string())
        .env("MASTER_PORT", port.to_string())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
}

/// Each child's status, and what it printed on stderr.
pub(crate) fn finish(children: Vec<Child>) -> Vec<(ExitStatus, String)> {
    let outputs = children
        .into_iter()
        .map(|child| child.wait_with_output().unwrap());
    (outputs.map(|it| (it.status, String::from_utf8_lossy(&it.stderr).into()))).collect()
}

pub(crate) fn launch(
    case: &str,
    size: u32,
    adjust: impl Fn(u32, &mut Command),
) -> Vec<(ExitStatus, String)> {
    let port = free_port();
    let start = |rank| {
        let mut command = child(case, rank, size, port);
        adjust(rank, &mut command);
        command.spawn().unwrap()
    };
    finish((0..size).map(start).collect())
}

#[track_caller]
pub(crate) fn assert_all_say(results: Vec<(ExitStatus, String)>, phrases: &[&str]) {
    for (status, text) in &results {
        assert!(status.success(), "{results:#?}");
        assert_says(text, phrases);
    }
}

#[test]
fn results_equal_the_model_for_1_2_3_and_8_processes() {
    if_child(|_, _| {
        check_all(&Communicator::from_env().unwrap());
        let second = Communicator::from_env().unwrap();
        // More than a socket holds.
        let (stream, data) = operands(&second, 300_000);
        second.broadcast(&data, 0, &stream).unwrap();
        assert!(data.to_vec().unwrap() == [1; 300_000]);
        eprintln!("checked");
    });
    for size in [1, 2, 3, 8] {
        // Lazy, seeded and eager ranks meet.
        let seed = |rank: u32, child: &mut Command| {
            child.env("ASCEND_SIM_SEED", ["0", "5", ""][rank as usize % 3]);
        };
        assert_all_say(launch("", size, seed), &["checked"]);
    }
}

#[test]
fn mistakes_are_reported_in_every_process() {
    if_child(|case, rank| {
        let communicator = Communicator::from_env().unwrap();
        let result = match case {
            "ring" => send_first(&communicator, true),
            on => disagree(on, rank == 2, &communicator),
        };
        eprintln!("failed: {}", result.unwrap_err());
    });
    let phrases = ["failed: ", "disagree on the dtype", "4 x f32", "4 x i32"];
    assert_all_say(launch("dtype", 3, |_, _| {}), &phrases);
    let phrases = [
        "failed: ",
        "a deadlock",
        "waits for rank 0",
        "waits for rank 2",
    ];
    assert_all_say(launch("ring", 3, |_, _| {}), &phrases);
}

#[test]
fn two_processes_cannot_share_a_chip() {
    if_child(|_, _| {
        let device = Device::new(0).unwrap();
        eprintln!("{}", Communicator::from_env_on(&device).unwrap_err());
    });
    assert_all_say(launch("", 2, |_, _| {}), &["rank 1 uses chip 0"]);
}

const STEPS: u32 = 9;

/// Every kind of wait for a peer, with `step` before each.
fn work(rank: &Communicator, step: impl Fn(u32)) -> Result<()> {
    let (stream, own) = (rank.device().stream()?, rank.rank());
    let data = DeviceBuffer::from_slice(&stream, &[1; 3])?;
    let other = DeviceBuffer::<i32>::zeroed(&stream, 3)?;
    let ring = [
        Transfer::Send(&data, (own + 1) % 3),
        Transfer::Receive(&other, (own + 2) % 3),
    ];
    for number in 0..STEPS {
        step(number);
        match (number, own) {
            (0 | 1, _) => rank.all_reduce(&data, &data, Sum, &stream)?,
            (2, _) => assert_eq!(data.to_vec()?, [9; 3]),
            (3, _) => rank.broadcast(&data, 1, &stream)?,
            (4, _) => rank.batch(&ring, &stream)?,
            (5, 0) => rank.send(&data, 2, &stream)?,
            (5, 2) => rank.receive(&other, 0, &stream)?,
            (5, _) => {}
            (6, _) => rank.wait(2 * HANG)?,
            (7, _) => rank.all_to_all(&data, &other, &stream)?,
            _ => rank.barrier(&stream)?,
        }
    }
    rank.wait(2 * HANG)
}

#[test]
fn killing_a_rank_at_any_step_gives_the_others_an_error_and_leaves_no_socket() {
    if_child(|case, rank| {
        let mut communicator = Communicator::from_env().unwrap();
        communicator.set_drop_timeout(2 * HANG);
        let error = work(&communicator, |step| {
            if case == format!("{rank} {step}") {
                eprint!("{}", own_sockets().join(" "));
                // SAFETY: it ends this process.
                unsafe { libc::raise(libc::SIGKILL) };
            }
        });
        eprintln!("{}", error.unwrap_err());
    });
    for (victim, step) in (0..3).flat_map(|victim| (0..STEPS).map(move |step| (victim, step))) {
        let mut results = launch(&format!("{victim} {step}"), 3, |_, child| {
            child.env("ASCEND_SIM_SEED", ["0", ""][(victim + step as usize) % 2]);
        });
        let (status, sockets) = results.remove(victim);
        assert_eq!(status.signal(), Some(libc::SIGKILL), "{sockets}");
        assert_all_say(
            results,
            &[
                &format!("rank {victim} has exited"),
                "What each rank was doing",
            ],
        );
        let left = std::fs::read_to_string("/proc/net/unix").unwrap();
        assert!(sockets.starts_with("@ascend-sim/"), "{sockets}");
        assert!(sockets.split(' ').all(|name| !left.contains(name)));
    }
}

/// The names of this process's Unix sockets. One that starts with `@` is no file.
fn own_sockets() -> Vec<String> {
    let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    let open = Vec::from_iter(descriptors.filter_map(|entry| entry.path().read_link().ok()));
    let all = std::fs::read_to_string("/proc/net/unix").unwrap();
    let name = |line: &str| {
        let mut fields = line.split_whitespace().skip(6);
        let socket = format!("socket:[{}]", fields.next()?);
        open.contains(&socket.into())
            .then_some(fields.next()?.into())
    };
    all.lines().filter_map(name).collect()
}
