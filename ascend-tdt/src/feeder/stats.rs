//! Who waits for whom.

use std::fmt;
use std::time::Duration;

/// A stage of the pipeline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The threads that fill batches.
    Producer,
    /// The transfer to the device.
    Link,
    /// The consumer: its work on the device, and what its thread does between batches.
    Device,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Producer => "producer",
            Self::Link => "link",
            Self::Device => "device",
        })
    }
}

/// A feeder's counters, over the batches that it has handed out.
///
/// When the consumer has to wait for a batch, that time is counted for the stage that was ready last.
/// When a batch has to wait for the consumer, that time is counted for the device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Batches handed out.
    pub batches: u64,
    /// The bytes of their tensors.
    pub bytes: u64,
    /// Time lost because the link stood idle until a producer had filled the next batch.
    pub waited_for_producer: Duration,
    /// Time lost because the next batch was filled, and the link still busy.
    pub waited_for_link: Duration,
    /// Time lost because the consumer had not finished with earlier batches.
    pub waited_for_device: Duration,
    /// Time spent filling batches, summed over the producers.
    pub producing: Duration,
    /// Time spent transferring them.
    pub transferring: Duration,
}

impl Stats {
    /// The stage that was waited for longest, once there has been a batch.
    pub fn bottleneck(&self) -> Option<Stage> {
        let waits = [
            (Stage::Producer, self.waited_for_producer),
            (Stage::Link, self.waited_for_link),
            (Stage::Device, self.waited_for_device),
        ];
        let longest = waits.into_iter().max_by_key(|(_, wait)| *wait);
        longest.map(|(stage, _)| stage).filter(|_| self.batches > 0)
    }

    pub(super) fn charge(&mut self, stage: Stage, wait: Duration) {
        *match stage {
            Stage::Producer => &mut self.waited_for_producer,
            Stage::Link => &mut self.waited_for_link,
            Stage::Device => &mut self.waited_for_device,
        } += wait;
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} batches, {} bytes; waited {:.1?} for the producers, {:.1?} for the link, {:.1?} for the device",
            self.batches,
            self.bytes,
            self.waited_for_producer,
            self.waited_for_link,
            self.waited_for_device
        )
    }
}
