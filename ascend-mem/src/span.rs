//! A run of bytes in a block: what every typed buffer is underneath.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use crate::block::Block;
use crate::synced::Mirror;
use crate::{Device, Error, Result, Stream};

#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) block: Block,
    /// For the device's side of a `SyncedMemory`: its shared state, which must be told of each use.
    pub(crate) mirror: Option<Arc<Mirror>>,
    pub(crate) bytes: Range<usize>,
}

impl Span {
    #[inline]
    pub(crate) fn whole(block: Block, len: usize) -> Self {
        Self {
            block,
            mirror: None,
            bytes: 0..len,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.bytes.end - self.bytes.start
    }

    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.block.address + self.bytes.start
    }

    #[inline]
    pub(crate) fn pointer(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.address())
    }

    /// The bytes `range` of this span.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.len(),
            "{range:?} is outside {} bytes",
            self.len()
        );
        Self {
            bytes: self.bytes.start + range.start..self.bytes.start + range.end,
            ..self.clone()
        }
    }

    /// The same bytes, for a caller that tells the mirror of their use itself.
    pub(crate) fn without_mirror(&self) -> Self {
        Self {
            block: self.block.clone(),
            mirror: None,
            bytes: self.bytes.clone(),
        }
    }

    /// Elements `range`, of `size` bytes each.
    pub(crate) fn elements(&self, range: &Range<usize>, size: usize) -> Self {
        self.part(range.start * size..range.end * size)
    }

    pub(crate) fn split_at(&self, at: usize) -> (Self, Self) {
        (self.part(0..at), self.part(at..self.len()))
    }

    #[inline]
    pub(crate) fn check_reachable_from(&self, stream: &Stream) -> Result<()> {
        if self.block.is_pinned || self.block.device == *stream.device() {
            Ok(())
        } else {
            Err(other_device(&self.block.device, stream))
        }
    }
}

#[cold]
pub(crate) fn other_device(buffer: &Device, stream: &Stream) -> Error {
    let (buffer, stream) = (buffer.ordinal(), stream.device().ordinal());
    Error::InvalidArgument(format!(
        "the buffer is on device {buffer}, but the stream is on device {stream}"
    ))
}
