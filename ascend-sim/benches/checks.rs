//! The cost of a call, with all checks on, as live allocations and past launches grow. Each time is
//! that of the best of ten batches of 10,000 rounds, with no synchronize between them.

#[macro_use]
#[allow(dead_code, unused_imports)]
#[path = "../tests/checks/raw.rs"]
mod raw;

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
}
