//! The cost of a call, with all checks on, as live allocations and past launches grow. Each time is
//! that of the best of ten batches of 10,000 rounds, with no synchronize between them.
//!
//! The strided cases queue 2,000 steps on held streams, so that no kernel's time counts. They compare
//! the last 200 steps with the first 200, each the best of ten runs.

#[macro_use]
#[allow(dead_code, unused_imports)]
#[path = "../tests/checks/raw.rs"]
mod raw;
#[path = "../tests/race_cost/steps.rs"]
mod steps;

use std::time::Instant;

use raw::*;

const BATCH: usize = 10_000;

/// The least time of several batches, in nanoseconds a round.
fn best(batches: usize, mut round: impl FnMut(usize)) -> f64 {
    let mut batch = |first: usize| {
        let begun = Instant::now();
        (first..first + BATCH).for_each(&mut round);
        begun.elapsed().as_nanos() as f64 / BATCH as f64
    };
    (0..batches)
        .map(|index| batch(index * BATCH))
        .fold(f64::MAX, f64::min)
}

const STEPS: i64 = 2000;

/// Prints how the time of `step` grows. Its calls go to `used` streams in turn.
fn strided(what: &str, used: usize, step: fn(i64, i64, &[Owned; 2], &Owned)) {
    let run = |_| {
        let (memory, streams) = ([(); 2].map(|()| device(2 << 20)), [stream(), stream()]);
        let _holds = streams.each_ref().map(|stream| control::hold(stream.0));
        let [first, _, last] = [0..200, 200..STEPS - 200, STEPS - 200..STEPS].map(|steps| {
            let begun = Instant::now();
            steps.for_each(|at| step(at, STEPS, &memory, &streams[at as usize % used]));
            begun.elapsed().as_nanos() as f64 / 200.0
        });
        for stream in streams {
            ok!(aclrtDestroyStreamForce(stream.into_raw()));
        }
        (first, last)
    };
    let least = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.min(b.1));
    let (first, last) = (0..10).map(run).fold((f64::MAX, f64::MAX), least);
    assert!(control::take_findings().is_empty());
    println!(
        "figure: Simulator: {what}, the last steps against the first | {:.2}x ({last:.0} ns, {first:.0} ns) | flat",
        last / first
    );
}

fn main() {
    control::prefer_lazy_streams();
    start();
    let mut live: Vec<_> = (0..100).map(|_| device(256)).collect();
    let stream = stream();
    let calls = |live: &[Owned]| {
        best(10, |round| {
            drop(device(256));
            set(live[round % 100 * (live.len() / 100)].0, 0, 256, &stream);
        })
    };
    let few = calls(&live);
    live.extend((100..100_000).map(|_| device(256)));
    let many = calls(&live);
    sync(&stream);

    // Windows that move through one allocation, with no synchronize to clear its history.
    let memory = device(1 << 20);
    let mut launch = |round: usize| {
        let window =
            |first: usize| view(memory.0, ACL_FLOAT, &[16], &[1], (first % 4096 * 16) as i64);
        abs(&window(round), &window(round + 1), &stream);
    };
    let [early, _, late] = [10, 80, 10].map(|batches| best(batches, &mut launch));
    assert_eq!(sync(&stream), 0);

    println!(
        "figure: Simulator: allocate, free and memset with 100,000 live allocations against 100 | {:.2}x ({many:.0} ns, {few:.0} ns) | flat",
        many / few
    );
    println!(
        "figure: Simulator: the last 100,000 of a million launches against the first | {:.2}x ({late:.0} ns, {early:.0} ns) | flat",
        late / early
    );

    let cache = "write a position of a [4, 2000, 8] cache and read its prefix";
    strided(cache, 1, steps::extend_cache);
    for (used, streams) in [(1, "one stream"), (2, "two unordered streams in turn")] {
        let what = format!("write each column of a [64, 2000] matrix on {streams}");
        strided(&what, used, steps::write_column);
    }
}
