//! Reusing blocks within a sequence of work that will be repeated.
//!
//! Such a sequence must keep the memory of its intermediate results. But two results may share a block
//! if the first is dead before the second is allocated. A block is dead once the user has dropped every
//! handle.

use std::collections::{BTreeMap, HashMap};

use crate::block::Block;
use crate::launch::BufferUse;
use crate::span::Span;
use crate::{DeviceBuffer, Result, Stream};

/// A block is reused for a request only if the block is at most this many times as large.
const MAX_OVERSIZE: usize = 2;
/// How many sizes, and how many blocks of each, an allocation looks at. Dead blocks are mostly among
/// the latest, and a sequence that keeps all its results must not take quadratic time.
const SEARCHED: usize = 32;

/// Who may get a handle of a block. The two kinds never share a block: kernels trust the indices in
/// scratch, and another thread could write a result between two launches of a sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// The user.
    User,
    /// Only the operator that asked for it.
    Operator,
}

/// The blocks that were allocated for one sequence.
#[derive(Default)]
#[allow(missing_debug_implementations)]
pub struct Recycler {
    /// By stream, holder and size. The latest to be handed out is last.
    blocks: BTreeMap<(usize, Holder, usize), Vec<Block>>,
    /// By address: how many of a block's handles the sequence itself holds.
    kept: HashMap<usize, usize>,
}

impl Recycler {
    pub(super) fn take(&mut self, stream: &Stream, holder: Holder, bytes: usize) -> Option<Block> {
        let sizes = (stream.id(), holder, bytes)
            ..=(stream.id(), holder, bytes.saturating_mul(MAX_OVERSIZE));
        let is_dead = |block: &Block| block.handles() == self.kept[&block.address];
        let mut candidates = self.blocks.range_mut(sizes).take(SEARCHED);
        candidates.find_map(|(_, blocks)| {
            let first = blocks.len().saturating_sub(SEARCHED);
            let at = first + blocks[first..].iter().position(is_dead)?;
            blocks[at..].rotate_left(1);
            blocks.last().cloned()
        })
    }

    pub(super) fn add(&mut self, stream: &Stream, holder: Holder, span: &Span) {
        self.kept.insert(span.block.address, 1);
        let alike = self
            .blocks
            .entry((stream.id(), holder, span.len()))
            .or_default();
        alike.push(span.block.clone());
    }

    pub(super) fn owns(&self, block: &Block) -> bool {
        !block.is_pinned && self.kept.contains_key(&block.address)
    }

    pub(super) fn into_spans(self) -> impl Iterator<Item = Span> {
        let whole = |((_, _, size), blocks): (_, Vec<_>)| {
            (blocks.into_iter()).map(move |block| Span::whole(block, size))
        };
        self.blocks.into_iter().flat_map(whole)
    }

    /// Notes that the sequence has kept one more handle of this operand.
    pub fn note_kept(&mut self, operand: &BufferUse<'_>) {
        let block = &operand.0.block;
        if !block.is_pinned {
            self.kept.entry(block.address).and_modify(|kept| *kept += 1);
        }
    }

    /// Allocates `bytes`. Also returns true if an earlier intermediate has the same block.
    ///
    /// # Safety
    /// The sequence itself writes each byte before that is read.
    pub unsafe fn allocate(
        &mut self,
        stream: &Stream,
        holder: Holder,
        bytes: usize,
    ) -> Result<(DeviceBuffer<u8>, bool)> {
        if let Some(block) = self.take(stream, holder, bytes) {
            return Ok((DeviceBuffer::new(Span::whole(block, bytes)), true));
        }
        // SAFETY: the caller's promise.
        let buffer = unsafe { DeviceBuffer::uninit(stream, bytes)? };
        if bytes > 0 {
            self.add(stream, holder, &buffer.span);
        }
        Ok((buffer, false))
    }
}
