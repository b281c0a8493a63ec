//! How long copies and kernels take, where a test asks that they take time.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

/// Each device has one link in each direction, and the links work at the same time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
}

#[derive(Default)]
pub(crate) struct Links {
    /// Bytes a second, and latency.
    pub(crate) speed: Option<(u64, Duration)>,
    pub(crate) kernel_time: Duration,
    /// Bytes that the program has asked to move, by [`Direction`].
    pub(crate) bytes: [u64; 3],
    free_at: FxHashMap<(u32, Direction), Instant>,
}

impl Links {
    /// Takes the link for a transfer that is ready now, and says when the transfer ends.
    pub(crate) fn reserve(
        &mut self,
        device: u32,
        direction: Direction,
        bytes: usize,
    ) -> Option<Instant> {
        let (bytes_per_second, latency) = self.speed?;
        let now = Instant::now();
        let free_at = self.free_at.entry((device, direction)).or_insert(now);
        *free_at =
            now.max(*free_at) + Duration::from_secs_f64(bytes as f64 / bytes_per_second as f64);
        free_at.checked_add(latency)
    }
}

/// Sleeps, so that modelled time costs no CPU.
pub(crate) fn sleep_until(deadline: Option<Instant>) {
    if let Some(deadline) = deadline {
        std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
    }
}
