//! The thread that puts filled batches in order and transfers them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ascend_rt::Event;
use crossbeam_channel::{Receiver, Sender, select};

use super::producer::{Filled, Progress};
use super::staging::Slot;
use super::transport::Link;
use super::{Batch, Stage};
use crate::Result;

/// How long a wait for the device may keep the mover from seeing that the feeder is gone.
const SLICE: Duration = Duration::from_millis(20);

pub(super) struct Arrived<T> {
    pub(super) batch: Batch<T>,
    pub(super) slot: Slot,
    /// The stage that was last to be ready for it.
    pub(super) held_by: Stage,
    pub(super) at: Instant,
    pub(super) producing: Duration,
    pub(super) transferring: Duration,
}

pub(super) struct Mover<T> {
    pub(super) link: Link,
    pub(super) depth: usize,
    pub(super) progress: Arc<Progress>,
    pub(super) filled: Receiver<Filled<T>>,
    /// It disconnects when the feeder stops, which a producer stuck in the user's code cannot delay.
    pub(super) running: Receiver<()>,
    /// After an error or a `None`, nothing more is sent.
    pub(super) arrived: Sender<Option<Result<Arrived<T>>>>,
}

impl<T> Mover<T> {
    pub(super) fn run(mut self) {
        let last = self.forward().err().map(Err);
        let _ = self.arrived.send(last);
    }

    /// A ticket that made no batch is not used again, so the feed ends when none is left. Batches
    /// that were begun before the end was known are thus still delivered.
    fn forward(&mut self) -> Result<()> {
        let (mut early, mut index, mut tickets) = (BTreeMap::new(), 0, self.depth);
        let mut link_free_at = Instant::now();
        while tickets > 0 && !self.progress.is_cancelled() {
            let Some(Filled {
                ticket,
                tag,
                at,
                took,
            }) = early.remove(&index)
            else {
                let filled = select! {
                    recv(self.filled) -> filled => filled.ok(),
                    recv(self.running) -> _ => None,
                };
                let Some(filled) = filled else { break };
                early.insert(filled.ticket.index, filled);
                continue;
            };
            index += 1;
            let Some(tag) = tag? else {
                tickets -= 1;
                continue;
            };
            let mut held_by = if at > link_free_at {
                Stage::Producer
            } else {
                Stage::Link
            };
            if let Some(fence) = ticket.fence
                && !fence.is_complete()?
            {
                held_by = Stage::Device;
                *self.progress.stage.lock() = Stage::Device;
                if !self.outlasts(&fence)? {
                    break;
                }
            }
            let begun = Instant::now();
            *self.progress.stage.lock() = Stage::Link;
            let tensors = self.link.transfer(&ticket.slot)?;
            *self.progress.stage.lock() = Stage::Producer;
            link_free_at = Instant::now();
            let arrived = Arrived {
                batch: Batch {
                    index: ticket.index,
                    tag,
                    tensors,
                },
                slot: ticket.slot,
                held_by,
                at: link_free_at,
                producing: took,
                transferring: link_free_at - begun,
            };
            if self.arrived.send(Some(Ok(arrived))).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// Waits for `fence`, after which the pool can hand out the memory of an earlier batch again.
    /// Gives false if the feeder stops first.
    fn outlasts(&self, fence: &Event) -> Result<bool> {
        while !fence.synchronize_timeout(SLICE)? {
            if self.progress.is_cancelled() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
