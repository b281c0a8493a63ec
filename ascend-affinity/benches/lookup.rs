//! The current thread's device, against a plain thread-local read. Each time is the median of
//! criterion's samples, in one run.

use std::cell::Cell;
use std::hint::black_box;
use std::time::Instant;

use ascend_affinity::{AffinityManager, rt};
use criterion::Criterion;

thread_local!(static PLAIN: Cell<u32> = const { Cell::new(0) });

/// Benchmarks `work`, and gives the median nanoseconds of criterion's longer samples.
fn measure<T>(criterion: &mut Criterion, name: &str, work: impl Fn() -> T) -> Option<f64> {
    let mut samples = Vec::new();
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|iterations| {
            let start = Instant::now();
            for _ in 0..iterations {
                black_box(work());
            }
            let time = start.elapsed();
            samples.extend(
                (iterations >= 100_000).then(|| time.as_secs_f64() * 1e9 / iterations as f64),
            );
            time
        });
    });
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied()
}

fn main() {
    rt::allow_simulator_for_tests();
    let manager = AffinityManager::new().expect("a manager");
    // Otherwise the compiler sees that it is always 0, and reads nothing.
    PLAIN.with(|plain| black_box(plain).set(1));

    let mut criterion = Criterion::default().configure_from_args();
    let plain = measure(&mut criterion, "thread-local read", || PLAIN.get());
    let lookup = measure(&mut criterion, "current device", || {
        manager.current().expect("a device")
    });
    criterion.final_summary();
    if let (Some(plain), Some(lookup)) = (plain, lookup) {
        println!(
            "figure: looking up the current thread's device, against a thread-local read | {:.2}x ({lookup:.2} ns against {plain:.2} ns) | at most 3x",
            lookup / plain
        );
    }
}
