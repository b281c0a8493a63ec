//! The pools, which keep the driver out of the loop.

mod cache;
mod heap;

use std::ffi::c_void;
use std::fmt;
use std::sync::{Once, OnceLock};

use ascend_rt::acl_call;
use ascend_rt::internal::{MAX_DEVICES, Mark, on_release_caches, out_of_memory};
use ascend_rt::sys::acl::{
    ACL_ERROR_BAD_ALLOC, ACL_ERROR_RT_DEVICE_OOM, ACL_ERROR_RT_MEMORY_ALLOCATION,
    ACL_MEM_MALLOC_HUGE_FIRST,
};
use parking_lot::{Mutex, MutexGuard};

use crate::{Device, Error, Result, Stream};
pub(crate) use cache::Lease;
use cache::{Allocation, Cache, heap_for};
use heap::GRANULE;

/// CANN's huge page. Segments are multiples of it.
const PAGE: usize = 2 << 20;
/// A new segment is at least this fraction of all that are held, so that they stay few and large.
const GROWTH: usize = 64;

static POOLS: [OnceLock<[Pool; 2]>; MAX_DEVICES] = [const { OnceLock::new() }; MAX_DEVICES];

/// Kernels read in blocks of 32 bytes, and up to one block past a tensor's end.
#[inline]
pub(crate) fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(32) + 32
}

/// The cache from which one device's buffers, or its pinned buffers, come.
///
/// When the driver or the limit refuses more, it waits for the work on freed blocks, gives back all
/// that it can, and tries once more.
pub struct Pool {
    pub(crate) device: Device,
    pub(crate) is_pinned: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    cache: Cache,
    stats: PoolStats,
    limit: Option<usize>,
}

/// A pool's sizes in bytes, and its counts since the process began.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// What live buffers asked for.
    pub requested: usize,
    /// What they take, with padding and alignment.
    pub used: usize,
    /// What the pool holds from the driver.
    pub reserved: usize,
    /// The most that `requested` has been.
    pub peak_requested: usize,
    /// The most that `reserved` has been.
    pub peak_reserved: usize,
    /// Buffers allocated.
    pub allocations: u64,
    /// Segments taken from the driver.
    pub driver_allocations: u64,
    /// Segments given back.
    pub driver_frees: u64,
    /// Times that the cache was released to make room.
    pub retries: u64,
    /// Times that this was not enough.
    pub failures: u64,
}

impl Pool {
    #[inline]
    fn both(device: &Device) -> &'static [Self; 2] {
        POOLS[device.ordinal() as usize].get_or_init(|| {
            static REGISTERED: Once = Once::new();
            REGISTERED.call_once(|| {
                on_release_caches(|device| {
                    Self::both(device)
                        .iter()
                        .map(Self::trim)
                        .fold(Ok(()), Result::and)
                })
            });
            [false, true].map(|is_pinned| Self {
                device: device.clone(),
                is_pinned,
                state: Mutex::default(),
            })
        })
    }

    /// The pool of a device's own memory.
    #[inline]
    pub fn device(device: &Device) -> &'static Self {
        &Self::both(device)[0]
    }

    /// The pool of the pinned memory allocated for a device.
    pub fn pinned(device: &Device) -> &'static Self {
        &Self::both(device)[1]
    }

    /// Its sizes and counts.
    pub fn stats(&self) -> PoolStats {
        self.state.lock().stats
    }

    /// Keeps it from growing past `bytes` reserved. What it holds already stays until it is trimmed.
    #[doc(alias = "cap")]
    pub fn set_limit(&self, bytes: Option<usize>) {
        self.state.lock().limit = bytes;
    }

    /// Waits for the work on freed blocks, and gives back every segment that holds no live buffer.
    #[doc(alias = "empty_cache")]
    pub fn trim(&self) -> Result<()> {
        let mut state = self.state.lock();
        let waited = Self::wait_for_freed_blocks(&mut state);
        (0..2)
            .try_for_each(|heap| self.release(&mut state, heap))
            .and(waited)
    }

    #[inline]
    pub(crate) fn allocate(&self, bytes: usize, stream: Option<&Stream>) -> Result<Allocation> {
        let size = if self.is_pinned { bytes } else { padded(bytes) }.next_multiple_of(GRANULE);
        let mut state = self.state.lock();
        let taken = match state.cache.take(bytes, size, stream, false) {
            Some(taken) => taken,
            None => self.make_room(&mut state, bytes, size, stream)?,
        };
        let stats = &mut state.stats;
        stats.requested += bytes;
        stats.used += size;
        stats.peak_requested = stats.peak_requested.max(stats.requested);
        stats.allocations += 1;
        Ok(taken)
    }

    #[inline(always)]
    pub(crate) fn free<'a>(&self, lease: &Lease, mut pending: impl Iterator<Item = &'a Mark>) {
        let mut state = self.state.lock();
        state.stats.requested -= lease.requested;
        state.stats.used -= lease.size;
        let Some(first) = pending.next() else {
            return state.cache.give(lease, None);
        };
        match pending.next() {
            None if !self.is_pinned && *first.device() == self.device => {
                state.cache.give(lease, Some(first))
            }
            second => {
                let all = [first].into_iter().chain(second).chain(pending);
                state.cache.park(lease, all.cloned().collect())
            }
        }
    }

    /// Back-pressure for those who fill pinned blocks faster than streams empty them.
    pub(crate) fn wait_until_parked_is_at_most(&self, bytes: usize) -> Result<()> {
        let mut state = self.state.lock();
        while state.cache.parked_bytes > bytes {
            let oldest = state.cache.oldest_parked();
            MutexGuard::unlocked(&mut state, || oldest.iter().try_for_each(Mark::wait))?;
            state.cache.reclaim();
        }
        Ok(())
    }

    #[cold]
    fn make_room(
        &self,
        state: &mut MutexGuard<'_, State>,
        bytes: usize,
        size: usize,
        stream: Option<&Stream>,
    ) -> Result<Allocation> {
        let take = |state: &mut State| state.cache.take(bytes, size, stream, true);
        state.cache.reclaim();
        if let Some(taken) = take(state) {
            return Ok(taken);
        }
        state.cache.poll(stream)?;
        if let Some(taken) = take(state) {
            return Ok(taken);
        }

        // The heap's idle segments are all too small, so they make way. Those for small blocks do
        // too, but not the other way round, or a loop could trade them back and forth for ever.
        let heap = heap_for(size);
        (0..=heap).try_for_each(|heap| self.release(state, heap))?;
        let generous = if heap == 0 {
            0
        } else {
            state.stats.reserved / GROWTH
        };
        if !self.grow(state, heap, size.max(generous).next_multiple_of(PAGE))? {
            state.stats.retries += 1;
            Self::wait_for_freed_blocks(state)?;
            if let Some(taken) = take(state) {
                return Ok(taken);
            }
            (0..2).try_for_each(|heap| self.release(state, heap))?;
            self.grow(state, heap, size)?;
        }
        take(state).ok_or_else(|| {
            state.stats.failures += 1;
            let PoolStats { used, reserved, .. } = state.stats;
            out_of_memory(
                self.device.ordinal(),
                self.is_pinned,
                bytes,
                (used, reserved),
                state.limit,
            )
        })
    }

    fn wait_for_freed_blocks(state: &mut MutexGuard<'_, State>) -> Result<()> {
        let pending = state.cache.pending();
        let waited = MutexGuard::unlocked(state, || pending.iter().try_for_each(Mark::wait));
        state.cache.reclaim();
        waited
    }

    /// Adds a segment, or gives false if the limit or the driver has no room for it.
    fn grow(&self, state: &mut State, heap: usize, size: usize) -> Result<bool> {
        if state
            .limit
            .is_some_and(|limit| state.stats.reserved.saturating_add(size) > limit)
        {
            return Ok(false);
        }
        let (_bound, mut pointer) = (self.device.bind()?, std::ptr::null_mut::<c_void>());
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
        match allocated {
            Err(error)
                if matches!(
                    error.code(),
                    Some(
                        ACL_ERROR_RT_MEMORY_ALLOCATION
                            | ACL_ERROR_RT_DEVICE_OOM
                            | ACL_ERROR_BAD_ALLOC
                    )
                ) =>
            {
                return Ok(false);
            }
            allocated => allocated?,
        }
        // On a board in RC mode, pinned memory need not be aligned.
        if !pointer.addr().is_multiple_of(GRANULE) {
            self.free_segment(pointer.expose_provenance())?;
            return Err(Error::Backend(format!(
                "the driver gave memory at {pointer:p}, which is not a multiple of {GRANULE}"
            )));
        }
        state.cache.heaps[heap].add_segment(pointer.expose_provenance(), size);
        state.stats.reserved += size;
        state.stats.peak_reserved = state.stats.peak_reserved.max(state.stats.reserved);
        state.stats.driver_allocations += 1;
        Ok(true)
    }

    /// Frees a heap's idle segments. One that the driver refuses is kept.
    fn release(&self, state: &mut State, heap: usize) -> Result<()> {
        let mut released = Ok(());
        for segment in state.cache.heaps[heap].take_idle_segments() {
            released = released.and_then(|()| self.free_segment(segment.start));
            if released.is_ok() {
                state.stats.reserved -= segment.len();
                state.stats.driver_frees += 1;
            } else {
                state.cache.heaps[heap].add_segment(segment.start, segment.len());
            }
        }
        released
    }

    fn free_segment(&self, address: usize) -> Result<()> {
        let (_bound, pointer) = (
            self.device.bind()?,
            std::ptr::with_exposed_provenance_mut(address),
        );
        // SAFETY: a segment of this pool's, with no live block and no queued work.
        unsafe {
            match self.is_pinned {
                true => acl_call!(self.device, aclrtFreeHost(pointer)),
                false => acl_call!(self.device, aclrtFree(pointer)),
            }
        }
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("device", &self.device)
            .field("pinned", &self.is_pinned)
            .field("stats", &self.stats())
            .finish()
    }
}
