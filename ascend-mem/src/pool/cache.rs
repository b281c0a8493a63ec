//! The memory that a pool holds, and when a freed block may be used again.
//!
//! If only one stream still uses a freed block, and the block was allocated for that stream, then that
//! stream can reuse it at once, since its work runs in order. Any other freed block that is still in
//! use is *parked*: nobody can reuse it until the work on it has finished.

use std::collections::VecDeque;
use std::ops::Range;

use ascend_rt::internal::Mark;
use smallvec::SmallVec;

use super::heap::{ArenaId, FIRST_STREAM, Heap, IDLE, NodeId};
use crate::Stream;

/// Blocks below this size are small.
const LARGE: usize = 1 << 20;
const HUGE: usize = 16 << 20;
/// The heaps on mapped pages: for blocks below `LARGE`, below `HUGE`, and the rest. A block that
/// shared a page with a much larger one would pin that page long after the larger one is gone.
pub(super) const PAGE_HEAPS: Range<usize> = 0..3;
/// The heaps on segments: for small blocks, and then for blocks below 8 MiB, 64 MiB and so on. So a
/// live block pins a segment of at most 8 times its size, or one of 2 MiB.
pub(super) const SEGMENT_HEAPS: Range<usize> = 3..10;
const TIER_BITS: u32 = 3;

pub(super) type Pending = SmallVec<[Mark; 1]>;

/// A block that has been handed out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lease {
    pub(super) requested: usize,
    pub(super) size: usize,
    /// The handle of the stream that it was allocated for, or 0. It is only compared.
    origin: usize,
    node: NodeId,
    heap: u32,
}

impl Lease {
    #[inline]
    pub(super) fn was_allocated_for(&self, user: &Mark) -> bool {
        self.origin == user.raw_stream().addr()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) bytes: usize,
    /// With padding and alignment.
    pub(super) size: usize,
    pub(super) stream: Option<&'a Stream>,
}

pub(crate) struct Allocation {
    pub(crate) address: usize,
    pub(crate) lease: Lease,
    /// The work on the caller's stream that may still be using the block.
    pub(crate) earlier: Option<Mark>,
}

#[derive(Default)]
pub(super) struct Cache {
    pub(super) heaps: [Heap; SEGMENT_HEAPS.end],
    /// Whether new blocks come from the heaps on mapped pages.
    pub(super) uses_pages: bool,
    /// For each arena from `FIRST_STREAM` on: its stream, with the highest count of any block in the
    /// arena.
    streams: Vec<Option<Mark>>,
    parked: VecDeque<(Lease, Pending)>,
    pub(super) parked_bytes: usize,
}

#[inline]
pub(super) fn segment_heap_for(size: usize) -> usize {
    let tier = ((size / (LARGE >> TIER_BITS)) | 1).ilog2() / TIER_BITS;
    (SEGMENT_HEAPS.start + tier as usize).min(SEGMENT_HEAPS.end - 1)
}

/// The size that the blocks of a heap on segments are below, unless it is the last.
pub(super) fn ceiling_of(heap: usize) -> usize {
    LARGE << (TIER_BITS as usize * (heap - SEGMENT_HEAPS.start))
}

impl Cache {
    #[inline(always)]
    pub(super) fn heap_for(&self, size: usize) -> usize {
        match self.uses_pages {
            true => usize::from(size >= LARGE) + usize::from(size >= HUGE),
            false => segment_heap_for(size),
        }
    }

    /// The arena of the blocks that only `stream` may reuse, if there are any.
    #[inline(always)]
    pub(super) fn arena_of(&self, stream: Option<&Stream>) -> Option<ArenaId> {
        let stream = stream?;
        let is_own = |mark: &Option<Mark>| mark.as_ref().is_some_and(|mark| mark.is_on(stream));
        let index = self.streams.iter().position(is_own)?;
        Some(index as ArenaId + FIRST_STREAM)
    }

    #[inline(always)]
    pub(super) fn take(
        &mut self,
        request: Request<'_>,
        heap: usize,
        thorough: bool,
    ) -> Option<Allocation> {
        while let Some((lease, _)) = self
            .parked
            .pop_front_if(|(_, pending)| pending.iter().all(Mark::has_passed))
        {
            self.unpark(&lease);
        }
        let own = self.arena_of(request.stream);
        let taken = self.heaps[heap].take(request.size, own, thorough)?;
        let mut earlier = (taken.arena.checked_sub(FIRST_STREAM))
            .and_then(|index| self.streams[index as usize].clone());
        if let Some(earlier) = &mut earlier {
            earlier.count = taken.count;
        }
        Some(Allocation {
            address: taken.address,
            lease: Lease {
                requested: request.bytes,
                size: request.size,
                origin: request.stream.map_or(0, |stream| stream.id()),
                node: taken.node,
                heap: heap as u32,
            },
            earlier,
        })
    }

    /// Frees a block. With a `user`, only that stream may reuse the block until the marked work has
    /// finished.
    #[inline(always)]
    pub(super) fn give(&mut self, lease: &Lease, user: Option<&Mark>) {
        let (arena, count, passed) = user.map_or((IDLE, 0, 0), |mark| {
            (self.arena_for(mark), mark.count, mark.passed())
        });
        self.heaps[lease.heap as usize].give(lease.node, arena, count, passed);
    }

    /// Frees a block that nobody may reuse until all the work in `pending` has finished.
    pub(super) fn park(&mut self, lease: &Lease, pending: Pending) {
        self.parked_bytes += lease.size;
        self.parked.push_back((*lease, pending));
    }

    fn unpark(&mut self, lease: &Lease) {
        self.parked_bytes -= lease.size;
        self.give(lease, None);
    }

    #[inline]
    fn arena_for(&mut self, mark: &Mark) -> ArenaId {
        for (arena, latest) in (FIRST_STREAM..).zip(&mut self.streams) {
            if let Some(latest) = latest
                .as_mut()
                .filter(|latest| latest.is_on_same_stream(mark))
            {
                latest.count = latest.count.max(mark.count);
                return arena;
            }
        }
        self.new_arena(mark)
    }

    #[cold]
    fn new_arena(&mut self, mark: &Mark) -> ArenaId {
        self.reclaim_arenas();
        let index = self
            .streams
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.streams.push(None);
                self.streams.len() - 1
            });
        self.streams[index] = Some(mark.clone());
        index as ArenaId + FIRST_STREAM
    }

    fn reclaim_arenas(&mut self) {
        for (arena, latest) in (FIRST_STREAM..).zip(&mut self.streams) {
            let Some(passed) = latest.as_ref().map(Mark::passed) else {
                continue;
            };
            self.heaps
                .iter_mut()
                .for_each(|heap| heap.reclaim(arena, passed));
            latest.take_if(|latest| latest.count <= passed);
        }
    }

    /// Marks as idle each freed block whose work is known to have finished, with no C call. Then merges
    /// the free blocks that `stream` may use.
    pub(super) fn reclaim(&mut self, stream: Option<&Stream>) {
        for (lease, pending) in std::mem::take(&mut self.parked) {
            if pending.iter().all(Mark::has_passed) {
                self.unpark(&lease);
            } else {
                self.parked.push_back((lease, pending));
            }
        }
        self.reclaim_arenas();
        let own = self.arena_of(stream);
        self.heaps.iter_mut().for_each(|heap| heap.regroup(own));
    }

    /// For each stream that freed blocks wait for, the last work that they wait for.
    pub(super) fn pending(&self) -> Vec<Mark> {
        let mut latest: Vec<Mark> = Vec::new();
        for mark in self
            .streams
            .iter()
            .flatten()
            .chain(self.parked.iter().flat_map(|(_, pending)| pending))
            .filter(|mark| !mark.has_passed())
        {
            match latest
                .iter_mut()
                .find(|other| other.is_on_same_stream(mark))
            {
                Some(other) => other.count = other.count.max(mark.count),
                None => latest.push(mark.clone()),
            }
        }
        latest
    }

    /// The work on the oldest parked block, if more than `bound` bytes are parked. With a `stream`,
    /// counts only the blocks that this stream still uses or that were allocated for it.
    pub(super) fn oldest_past(&self, bound: usize, stream: Option<&Stream>) -> Option<Pending> {
        let counts = |(lease, pending): &&(Lease, Pending)| {
            stream.is_none_or(|stream| {
                lease.origin == stream.id()
                    || (pending.iter()).any(|mark| mark.is_on(stream) && !mark.has_passed())
            })
        };
        let blocks = || self.parked.iter().filter(counts);
        let is_past = self.parked_bytes > bound
            && blocks().map(|(lease, _)| lease.size).sum::<usize>() > bound;
        let (_, oldest) = is_past.then(|| blocks().next())??;
        Some(oldest.clone())
    }
}
