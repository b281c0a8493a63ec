//! The CPU time that the simulator uses, so that a program can tell its own from the total.

use std::fs;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// What one reading of the clock costs. It is set when the meter starts.
static COST_OF_READING: OnceLock<u64> = OnceLock::new();
static IN_CALLS: AtomicU64 = AtomicU64::new(0);

fn thread_nanoseconds() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is to a local.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Counts this thread's CPU time as the simulator's, until it is dropped.
pub(crate) struct InCall {
    since: u64,
}

impl InCall {
    /// Gives `None` until the meter has been read once.
    #[inline]
    pub(crate) fn begin() -> Option<Self> {
        // Half of each of the two readings lies outside the time between them.
        let cost = COST_OF_READING.get()?;
        let since = thread_nanoseconds().saturating_sub(*cost);
        Some(Self { since })
    }
}

impl Drop for InCall {
    fn drop(&mut self) {
        IN_CALLS.fetch_add(thread_nanoseconds() - self.since, Ordering::Relaxed);
    }
}

/// The least mean of several rounds, so that a disturbance never counts in the simulator's time.
fn cost_of_reading() -> u64 {
    const READINGS: u64 = 1000;
    let round = |_| {
        let first = thread_nanoseconds();
        let last = (0..READINGS).fold(first, |_, _| thread_nanoseconds());
        (last - first) / READINGS
    };
    (0..10).map(round).min().unwrap_or(0)
}

fn in_own_threads() -> u64 {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten();
    let time = |thread: fs::DirEntry| {
        let read = |name| fs::read_to_string(thread.path().join(name)).ok();
        read("comm").filter(|name| name.starts_with("ascend-sim"))?;
        read("schedstat")?.split(' ').next()?.parse::<u64>().ok()
    };
    threads.flatten().filter_map(time).sum()
}

/// [`control::cpu_time`](crate::control::cpu_time) in nanoseconds, for Python and C.
#[cfg_attr(
    any(ascend_sim_export = "8.1", ascend_sim_export = "9"),
    unsafe(export_name = "ascendSimulatorCpuTime")
)]
pub(crate) extern "C" fn nanoseconds() -> u64 {
    COST_OF_READING.get_or_init(cost_of_reading);
    let reading = InCall::begin();
    let threads = in_own_threads();
    drop(reading);
    threads + IN_CALLS.load(Ordering::Relaxed)
}
