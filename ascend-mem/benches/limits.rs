//! The least limit under which a program completes, over the peak of its live bytes.
//!
//! - Live bytes are what buffers ask for, in a run with no limit. While a `SyncedMemory` grows, that
//!   is both its old and its new block.
//! - The limit rises from 1.00x in steps of 0.01x. The driver calls are those that reserve, allocate,
//!   map, unmap or free, in the run that completed.
//! - A mix makes 300,000 allocations of log-uniform size from 256 bytes, and frees at random, keeping
//!   at least 1 GiB live. In the steady mix every block is as likely to go. In the drifting one, a
//!   block stays if the rest would be under 1 GiB, so that large ones come to prevail. A mix's
//!   figure is that of the worst of 3 seeds.

#[path = "../tests/simulated/patterns.rs"]
mod patterns;

use ascend_mem::rt::sim::control::{self, Counters};
use ascend_mem::{Device, Error, Pool, Result, Stream};
use patterns::*;

type Program<'a> = &'a dyn Fn() -> Result<()>;

/// The driver calls that `program` makes under `limit`, if it completes.
fn calls_under(pool: &Pool, limit: Option<usize>, program: Program<'_>) -> Option<u64> {
    ascend_mem::rt::release_caches().unwrap();
    pool.set_limit(limit);
    pool.reset_peaks();
    let mut outcome = Ok(());
    let counted = Counters::during(|| outcome = program());
    pool.set_limit(None);
    match outcome {
        Err(Error::OutOfMemory { .. }) => return None,
        outcome => outcome.unwrap(),
    }
    let parts = ["Malloc", "Free", "apMem", "MemAddress"];
    Some(parts.map(|part| counted.calls_matching(part)).iter().sum())
}

/// The least limit in percent, its driver calls, and those at 1.25x and with no limit.
fn measure(pool: &Pool, program: Program<'_>) -> (usize, [Option<u64>; 3]) {
    let unlimited = calls_under(pool, None, program);
    let live = pool.stats().peak_requested;
    let calls_at = |percent| calls_under(pool, Some(live * percent / 100), program);
    let at_target = calls_at(125);
    let least = (100..).find_map(|percent| Some((percent, calls_at(percent)?)));
    let (percent, calls) = least.unwrap();
    (percent, [Some(calls), at_target, unlimited])
}

fn report(name: &str, (percent, calls): (usize, [Option<u64>; 3])) {
    let [least, at_target, unlimited] =
        calls.map(|calls| calls.map_or("out of memory".into(), |calls| calls.to_string()));
    println!(
        "figure: {name} | {:.2}x, with {least} driver calls; {at_target} at 1.25x, and {unlimited} with no limit | at most 1.25x",
        percent as f64 / 100.0
    );
}

fn growing_patterns(stream: &Stream) {
    let (device, pinned) = (Pool::device(stream.device()), Pool::pinned(stream.device()));
    let other = stream.device().stream().unwrap();
    let rows = || growing_rows(stream, 8000).map(drop);
    let programs: [(&str, &Pool, Program<'_>); 8] = [
        (
            "600 steps that each make one more row of 151,936 logits, and keep 1 MiB",
            device,
            &|| growing_temporary(stream, 600),
        ),
        (
            "Take 600 MiB, drop it, keep 2 MiB, trim, take 600 MiB",
            device,
            &|| small_between_large(stream, || device.trim()),
        ),
        (
            "Take 256 MiB, drop it, keep 1 MiB, take 4 bytes",
            device,
            &|| tiny_after_large(stream),
        ),
        (
            "Grow a `SyncedMemory` by 8,000 rows of 1 KiB, and push each: on the device",
            device,
            &rows,
        ),
        ("The same: pinned", pinned, &rows),
        (
            "200 uploads, each from a new pinned buffer of 4 MiB",
            pinned,
            &|| uploads(stream, 200),
        ),
        (
            "200 buffers of 4 MiB, each written on one stream and read on another",
            device,
            &|| handovers(&other, stream, 200),
        ),
        ("The same beside 64 MiB that stay", device, &|| {
            let _kept = in_use(stream, 64 * MIB)?;
            handovers(&other, stream, 200)
        }),
    ];
    for (name, pool, program) in programs {
        report(name, measure(pool, program));
    }
}

fn main() {
    ascend_mem::rt::allow_simulator();
    // Work then stays queued until it is waited for or polled twice, so the figures repeat.
    control::prefer_lazy_streams();
    let stream = Device::new(0).unwrap().stream().unwrap();
    for (mix, drifts) in [("Steady", false), ("Drifting", true)] {
        for mib in [4, 32, 128] {
            let with_seed = |seed| {
                let program = || churn(&stream, seed, 300_000, mib * MIB, drifts);
                measure(Pool::device(stream.device()), &program)
            };
            let name = format!("{mix} mix of blocks of up to {mib} MiB");
            report(&name, (1..=3).map(with_seed).max().unwrap());
        }
    }
    growing_patterns(&stream);
}
