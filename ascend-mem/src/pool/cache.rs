//! The memory that a pool holds, and when a freed block may be used again.
//!
//! A block that only one stream still uses is that stream's to reuse at once, since its work runs
//! in order. One that several use, or that the host would write, is parked until they have passed.

use std::collections::VecDeque;

use ascend_rt::internal::Mark;
use smallvec::SmallVec;

use super::heap::{ArenaId, Heap, IDLE, NodeId};
use crate::{Result, Stream};

/// Blocks below this size have segments of their own, so that one cannot pin a large segment.
const LARGE: usize = 1 << 20;

pub(super) type Pending = SmallVec<[Mark; 1]>;

/// A block that has been handed out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lease {
    pub(super) requested: usize,
    pub(super) size: usize,
    node: NodeId,
}

pub(crate) struct Allocation {
    pub(crate) address: usize,
    pub(crate) lease: Lease,
    /// The work on the caller's stream that may still be using it.
    pub(crate) earlier: Option<Mark>,
}

#[derive(Default)]
pub(super) struct Cache {
    /// For small blocks, and for large.
    pub(super) heaps: [Heap; 2],
    /// The stream of arena `index + 1`, at the latest count of any block there.
    streams: Vec<Option<Mark>>,
    parked: VecDeque<(Lease, Pending)>,
    pub(super) parked_bytes: usize,
}

#[inline]
pub(super) fn heap_for(size: usize) -> usize {
    usize::from(size >= LARGE)
}

impl Cache {
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        requested: usize,
        size: usize,
        stream: Option<&Stream>,
        thorough: bool,
    ) -> Option<Allocation> {
        while let Some((lease, _)) = self
            .parked
            .pop_front_if(|(_, pending)| pending.iter().all(Mark::has_passed))
        {
            self.unpark(&lease);
        }
        let own = stream.and_then(|stream| {
            self.streams
                .iter()
                .position(|mark| mark.as_ref().is_some_and(|mark| mark.is_on(stream)))
        });
        let taken = self.heaps[heap_for(size)].take(
            size,
            own.map(|index| index as ArenaId + 1),
            thorough,
        )?;
        let mut earlier = own
            .filter(|_| taken.arena != IDLE)
            .and_then(|index| self.streams[index].clone());
        if let Some(earlier) = &mut earlier {
            earlier.count = taken.count;
        }
        Some(Allocation {
            address: taken.address,
            lease: Lease {
                requested,
                size,
                node: taken.node,
            },
            earlier,
        })
    }

    /// Frees a block that is idle, or that the stream of `user` alone may reuse until it has passed.
    #[inline(always)]
    pub(super) fn give(&mut self, lease: &Lease, user: Option<&Mark>) {
        let (arena, count) = user.map_or((IDLE, 0), |mark| (self.arena_for(mark), mark.count));
        self.heaps[heap_for(lease.size)].give(lease.node, arena, count);
    }

    /// Frees a block that nobody may reuse until all of `pending` has passed.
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
        for (arena, latest) in (1..).zip(&mut self.streams) {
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
        index as ArenaId + 1
    }

    fn reclaim_arenas(&mut self) {
        for (arena, latest) in (1..).zip(&mut self.streams) {
            let Some(passed) = latest.as_ref().map(Mark::passed) else {
                continue;
            };
            self.heaps
                .iter_mut()
                .for_each(|heap| heap.reclaim(arena, passed));
            latest.take_if(|latest| latest.count <= passed);
        }
    }

    /// Makes idle all that is known to be, with no call.
    pub(super) fn reclaim(&mut self) {
        for (lease, pending) in std::mem::take(&mut self.parked) {
            if pending.iter().all(Mark::has_passed) {
                self.unpark(&lease);
            } else {
                self.parked.push_back((lease, pending));
            }
        }
        self.reclaim_arenas();
    }

    /// Asks each stream how far it is, without waiting. The caller's own gets no event for that.
    pub(super) fn poll(&mut self, own: Option<&Stream>) -> Result<()> {
        for mark in self.pending() {
            mark.poll(own.is_none_or(|own| !mark.is_on(own)))?;
        }
        self.reclaim();
        Ok(())
    }

    /// For each stream that freed blocks wait for, the last work that they wait for.
    pub(super) fn pending(&self) -> Vec<Mark> {
        let mut latest: Vec<Mark> = Vec::new();
        for mark in self
            .streams
            .iter()
            .flatten()
            .chain(self.parked.iter().flat_map(|(_, pending)| pending))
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

    pub(super) fn oldest_parked(&self) -> Pending {
        self.parked
            .front()
            .map(|(_, pending)| pending.clone())
            .unwrap_or_default()
    }
}
