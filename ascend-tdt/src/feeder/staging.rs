//! The pinned memory in which a producer builds a batch.

use std::fmt;
use std::ops::Range;

use ascend_mem::PinnedBuffer;
use ascend_rt::{DType, Device, Element};

use super::Transport;
use super::producer::Progress;
use crate::Result;
use crate::shape::byte_len;

/// What CANN asks of an asynchronous copy.
const ALIGNMENT: usize = 64;

/// One place in the ring. It holds no more than the largest batch that it has carried.
#[derive(Default)]
pub(super) struct Slot {
    /// One, unless the present batch has outgrown it: what has been handed out cannot move.
    pub(super) chunks: Vec<PinnedBuffer<u8>>,
    pub(super) tensors: Vec<Staged>,
    largest_batch: usize,
}

pub(super) struct Staged {
    pub(super) dtype: DType,
    pub(super) shape: Vec<usize>,
    pub(super) chunk: usize,
    pub(super) bytes: Range<usize>,
}

impl Slot {
    pub(super) fn bytes(&self) -> usize {
        self.tensors.iter().map(|tensor| tensor.bytes.len()).sum()
    }
}

/// The batch that a producer is filling. Its tensors are pinned memory, which the device reads
/// directly.
///
/// The tensors can be filled in any order, but do not outlive the producer's call:
///
/// ```compile_fail,E0521
/// # fn f(stream: ascend_tdt::Stream, keep: std::sync::mpsc::Sender<&'static mut [u8]>) {
/// ascend_tdt::Feeder::builder(&stream).spawn(move |batch| {
///     keep.send(batch.tensor::<u8>(&[4])?)?;
///     Ok(Some(()))
/// });
/// # }
/// ```
pub struct Staging<'a> {
    slot: &'a mut Slot,
    producer: &'a Identity,
    progress: &'a Progress,
    index: u64,
    /// What is left of the last chunk.
    free: &'a mut [u8],
    used: usize,
}

/// Who fills a batch, and for what.
pub(super) struct Identity {
    pub(super) number: usize,
    pub(super) device: Device,
    pub(super) transport: Transport,
}

impl<'a> Staging<'a> {
    pub(super) fn new(
        slot: &'a mut Slot,
        producer: &'a Identity,
        progress: &'a Progress,
        index: u64,
    ) -> Self {
        slot.tensors.clear();
        Self {
            slot,
            producer,
            progress,
            index,
            free: &mut [],
            used: 0,
        }
    }

    /// The batch's place in the order, from 0.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The number of the producer that is filling it, from 0.
    pub fn producer(&self) -> usize {
        self.producer.number
    }

    /// Whether the feeder has been dropped or has failed, so that the producer can stop a long wait.
    pub fn is_cancelled(&self) -> bool {
        self.progress.is_cancelled()
    }

    /// Adds a tensor of rank 0 to 128, and gives its elements to fill in row-major order. They hold
    /// zeros, or what an earlier batch left there.
    pub fn tensor<T: Element>(&mut self, shape: &[usize]) -> Result<&'a mut [T]> {
        Ok(match self.bytes(T::DTYPE, shape)? {
            [] => &mut [],
            bytes => bytemuck::cast_slice_mut(bytes),
        })
    }

    /// Like [`tensor`](Self::tensor), for a type that is known only at run time. The bytes can be
    /// read from a file straight into place.
    pub fn bytes(&mut self, dtype: DType, shape: &[usize]) -> Result<&'a mut [u8]> {
        self.producer.transport.check(dtype)?;
        let len = byte_len(dtype, shape)?;
        let room = len.next_multiple_of(ALIGNMENT);
        if room > self.free.len() {
            self.open_chunk(room)?;
        }
        let chunks = &self.slot.chunks;
        let start = chunks.last().map_or(0, PinnedBuffer::len) - self.free.len();
        self.slot.tensors.push(Staged {
            dtype,
            shape: shape.into(),
            chunk: chunks.len().saturating_sub(1),
            bytes: start..start + len,
        });
        let (taken, rest) = std::mem::take(&mut self.free).split_at_mut(room);
        self.free = rest;
        self.used += room;
        self.slot.largest_batch = self.slot.largest_batch.max(self.used);
        Ok(&mut taken[..len])
    }

    fn open_chunk(&mut self, room: usize) -> Result<()> {
        let Slot {
            chunks,
            largest_batch,
            ..
        } = self.slot;
        let is_first = self.used == 0;
        if !(is_first && matches!(&chunks[..], [only] if only.len() >= room)) {
            if is_first {
                // Before the new one is made, so that the pool can use their memory for it.
                chunks.clear();
            }
            let len = if is_first {
                room.max(*largest_batch)
            } else {
                room
            };
            chunks.push(PinnedBuffer::zeroed(&self.producer.device, len)?);
            self.free = &mut [];
        }
        if let Some(chunk) = chunks.last_mut() {
            let bytes: *mut [u8] = chunk.as_mut_slice()?;
            // SAFETY: the slot is ours for `'a`. Once bytes of a chunk have been handed out, it is
            // neither dropped nor borrowed again, and its memory stays where it is when `chunks` grows.
            self.free = unsafe { &mut *bytes };
        }
        Ok(())
    }
}

impl fmt::Debug for Staging<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Staging")
            .field("index", &self.index)
            .field("tensors", &self.slot.tensors.len())
            .finish_non_exhaustive()
    }
}
