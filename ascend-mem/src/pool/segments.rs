//! Growing and shrinking by segments, each of which is one `aclrtMalloc` or `aclrtMallocHost`.
//!
//! This serves pinned memory, and a device that has no virtual memory. A segment goes back only when
//! all of it is idle, so each heap is for blocks of similar size.

use std::ffi::c_void;
use std::ops::Range;

use ascend_rt::acl_call;
use ascend_rt::sys::acl::ACL_MEM_MALLOC_HUGE_FIRST;

use super::cache::{SEGMENT_HEAPS, ceiling_of, segment_heap_for};
use super::heap::GRANULE;
use super::{Pool, State, unless_full};
use crate::{Error, Result};

/// CANN's huge page. Segments are multiples of it, unless there is no room for that.
const PAGE: usize = 2 << 20;
/// A new segment has at least 1/64 of the pool's size, so that there are few segments. In a smaller
/// pool it has 1/8, up to 8 MiB, so that the unused end of a segment is a small part of that segment.
const GROWTH: usize = 64;

/// Every method expects the device to be bound.
impl Pool {
    /// Adds a segment for a block of `size`, and for later ones. Returns false if there is no room.
    pub(super) fn grow_by_segment(&self, state: &mut State, size: usize) -> Result<bool> {
        // This heap's idle segments are all too small, so free them, and those of the heaps for smaller
        // blocks. Never free those for larger blocks, or a loop could free and allocate them for ever.
        let heap = segment_heap_for(size);
        self.release_segments(state, SEGMENT_HEAPS.start..heap + 1)?;
        let reserved = state.budget.stats.reserved;
        let generous = (reserved / GROWTH).max((reserved / 8).min(4 * PAGE));
        let [generous, least] = [generous.min(ceiling_of(heap)), 0]
            .map(|wanted| wanted.max(size).next_multiple_of(PAGE));
        Ok(self.add_segment(state, heap, generous)?
            || (least < generous && self.add_segment(state, heap, least)?))
    }

    /// Allocates one segment. Returns false if the limit or the driver has no room for it.
    pub(super) fn add_segment(&self, state: &mut State, heap: usize, size: usize) -> Result<bool> {
        if size > state.budget.room() {
            return Ok(false);
        }
        let mut pointer = std::ptr::null_mut::<c_void>();
        // SAFETY: the pointer is to a local. Each block has its own padding, so the segment needs none.
        let allocated = unsafe {
            match self.is_pinned {
                true => acl_call!(self.device, aclrtMallocHost(&mut pointer, size)),
                false => acl_call!(
                    self.device,
                    aclrtMallocAlign32(&mut pointer, size, ACL_MEM_MALLOC_HUGE_FIRST)
                ),
            }
        };
        if !unless_full(allocated)? {
            return Ok(false);
        }
        // On a board in RC mode, pinned memory need not be aligned.
        if !pointer.addr().is_multiple_of(GRANULE) {
            self.free_segment(pointer.expose_provenance())?;
            return Err(Error::Backend(format!(
                "the driver gave memory at {pointer:p}, which is not a multiple of {GRANULE}"
            )));
        }
        state.cache.heaps[heap].add_segment(pointer.expose_provenance(), size);
        state.budget.note_allocated(size);
        Ok(true)
    }

    /// Frees the idle segments of some heaps. Keeps a segment that the driver refuses to free.
    pub(super) fn release_segments(&self, state: &mut State, heaps: Range<usize>) -> Result<()> {
        let mut released = Ok(());
        for heap in &mut state.cache.heaps[heaps] {
            for segment in heap.take_idle_segments() {
                released = released.and_then(|()| self.free_segment(segment.start));
                match released {
                    Ok(()) => state.budget.note_freed(segment.len()),
                    Err(_) => heap.add_segment(segment.start, segment.len()),
                }
            }
        }
        released
    }

    fn free_segment(&self, address: usize) -> Result<()> {
        let pointer = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: a segment of this pool's, with no live block and no queued work.
        unsafe {
            match self.is_pinned {
                true => acl_call!(self.device, aclrtFreeHost(pointer)),
                false => acl_call!(self.device, aclrtFree(pointer)),
            }
        }
    }
}
