//! The pool's cost, and `SyncedMemory`'s copies against raw ones.
//!
//! - Instructions are callgrind's count, as the mean of 10,000 rounds of mixed sizes.
//! - A copy's rate is the median over pairs, ours and raw, that take turns on the same two blocks.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use ascend_mem::rt::acl_call;
use ascend_mem::rt::sys::acl::{ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE};
use ascend_mem::{Device, DeviceBuffer, Stream, SyncedMemory};
use criterion::Criterion;

const ROUNDS: usize = 10_000;
const LIVE_BLOCKS: &str = "ASCEND_BENCH_LIVE_BLOCKS";

fn unset(stream: &Stream, bytes: usize) -> DeviceBuffer<u8> {
    // SAFETY: it is never read.
    unsafe { DeviceBuffer::uninit(stream, bytes).unwrap() }
}

#[inline(never)]
fn counted_rounds(stream: &Stream) {
    for round in 0..ROUNDS {
        black_box(unset(stream, 100 + round * 7919 % 20_000));
    }
}

/// Runs under callgrind. Every other block is freed, so the free lists are as long as the live one.
fn allocate_among(live: usize, stream: &Stream) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut blocks: Vec<_> = (0..2 * live.max(1))
        .map(|_| unset(stream, random.usize(1..8192)))
        .collect();
    let mut index = 0;
    blocks.retain(|_| (index += 1, index % 2 == 0).1);
    drop(unset(stream, 30_000));
    counted_rounds(stream);
}

fn instructions(live: usize) -> usize {
    let (report, mut valgrind) = (
        tempfile::NamedTempFile::new().unwrap(),
        Command::new("valgrind"),
    );
    valgrind.args([
        "--quiet",
        "--tool=callgrind",
        "--toggle-collect=*counted_rounds*",
    ]);
    valgrind.arg(format!("--callgrind-out-file={}", report.path().display()));
    assert!(
        valgrind
            .arg(std::env::current_exe().unwrap())
            .env(LIVE_BLOCKS, live.to_string())
            .status()
            .expect("valgrind is needed")
            .success()
    );
    let report = std::fs::read_to_string(report.path()).unwrap();
    let total: usize = report
        .lines()
        .find_map(|line| line.strip_prefix("totals: "))
        .unwrap()
        .parse()
        .unwrap();
    assert!(total > 0);
    total / ROUNDS
}

/// Our rate over the raw one, as the median of pairs that take turns on the same two blocks.
fn copy_rate(criterion: &mut Criterion, stream: &Stream, bytes: usize, push: bool) -> f64 {
    let mut memory = SyncedMemory::from_slice(stream, &vec![1u8; bytes]).unwrap();
    let device = memory.read_device(..).unwrap().as_raw();
    let host = memory.write_host(..).unwrap().as_mut_ptr().cast();
    let (to, from, kind) = if push {
        (device, host, ACL_MEMCPY_HOST_TO_DEVICE)
    } else {
        (host, device, ACL_MEMCPY_DEVICE_TO_HOST)
    };
    let (_bound, mut ratios) = (stream.device().bind().unwrap(), Vec::new());
    let mut pair = || {
        let begun = Instant::now();
        // SAFETY: both blocks hold `bytes`, and the stream is idle before and after.
        unsafe {
            acl_call!(
                stream.device(),
                aclrtMemcpyAsync(to, bytes, from, bytes, kind, stream.as_raw())
            )
            .unwrap();
            acl_call!(stream.device(), aclrtSynchronizeStream(stream.as_raw())).unwrap();
        }
        let (raw, begun) = (begun.elapsed(), Instant::now());
        match push {
            true => memory
                .write_host(..)
                .map(drop)
                .and_then(|()| memory.push(.., stream)),
            false => memory
                .write_device(..)
                .and_then(|_| memory.pull(.., stream)),
        }
        .and_then(|()| stream.synchronize())
        .unwrap();
        let ours = begun.elapsed();
        ratios.push(raw.as_secs_f64() / ours.as_secs_f64());
        ours
    };
    let name = format!("{} {} MiB", if push { "push" } else { "pull" }, bytes >> 20);
    criterion.bench_function(&name, |bencher| {
        bencher.iter_custom(|rounds| (0..rounds).map(|_| pair()).sum())
    });
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

fn main() {
    ascend_mem::rt::allow_simulator();
    let stream = Device::new(0).unwrap().stream().unwrap();
    if let Ok(live) = std::env::var(LIVE_BLOCKS) {
        return allocate_among(live.parse().unwrap(), &stream);
    }
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    criterion.bench_function("allocate and free", |bencher| {
        bencher.iter(|| unset(&stream, 4096))
    });
    let current = SyncedMemory::from_slice(&stream, &[0u8; 4096]).unwrap();
    criterion.bench_function("read current data", |bencher| {
        bencher.iter(|| current.read_host(..).unwrap()[0])
    });
    let rates = [true, false].map(|push| {
        [1, 16, 64].map(|mib| {
            format!(
                "{:.1}%",
                100.0 * copy_rate(&mut criterion, &stream, mib << 20, push)
            )
        })
    });
    let (few, many) = (instructions(0), instructions(100_000));

    println!("figure: Instructions to allocate and free a pooled buffer | {few} | at most 700");
    println!("figure: The same with 100,000 live blocks | {many} | at most twice as many");
    for (name, rates) in ["Push", "Pull"].iter().zip(rates) {
        println!(
            "figure: {name} of 1, 16 and 64 MiB against raw aclrtMemcpyAsync | {} | at least 95%",
            rates.join(", ")
        );
    }
}
