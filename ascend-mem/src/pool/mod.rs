//! Memory pools. They cache the driver's memory, so that most allocations make no driver call.

mod cache;
mod heap;
mod pages;
mod room;
mod segments;

use std::fmt;
use std::sync::{Once, OnceLock};

use ascend_rt::internal::{MAX_DEVICES, Mark, check_not_forked, on_release_caches};
use ascend_rt::sys::acl::{
    ACL_ERROR_BAD_ALLOC, ACL_ERROR_RT_DEVICE_OOM, ACL_ERROR_RT_MEMORY_ALLOCATION,
};
use parking_lot::{Mutex, MutexGuard};

use crate::{Device, Error, Result, Stream};
pub(crate) use cache::Lease;
use cache::{Allocation, Cache, Request};
use heap::GRANULE;
use pages::Pages;

const VARIABLE: &str = "ASCEND_VIRTUAL_MEMORY";
const DEFAULT_MAX_PARKED: usize = 256 << 20;

static SCRATCH_OWNERS: Mutex<Vec<fn(&Device)>> = Mutex::new(Vec::new());
static POOLS: [OnceLock<[Pool; 2]>; MAX_DEVICES] = [const { OnceLock::new() }; MAX_DEVICES];

/// The size with CANN's padding. Kernels read in blocks of 32 bytes, and up to one block past a
/// tensor's end.
#[inline]
pub(crate) fn padded(bytes: usize) -> usize {
    bytes.next_multiple_of(32) + 32
}

/// Registers a function that drops a library's spare buffers on a device. A pool calls it when it is
/// full or trimmed, perhaps from within that library's own allocation. It is for `ascend-ops`, and
/// may change.
#[doc(hidden)]
pub fn on_memory_pressure(drop_scratch: fn(&Device)) {
    SCRATCH_OWNERS.lock().push(drop_scratch);
}

fn is_full(error: &Error) -> bool {
    matches!(
        error.code(),
        Some(ACL_ERROR_RT_MEMORY_ALLOCATION | ACL_ERROR_RT_DEVICE_OOM | ACL_ERROR_BAD_ALLOC)
    )
}

/// Turns the driver's out-of-memory error into `Ok(false)`.
fn unless_full(allocated: Result<()>) -> Result<bool> {
    match allocated {
        Err(error) if is_full(&error) => Ok(false),
        allocated => allocated.map(|()| true),
    }
}

/// The memory pool of one device: for its own memory, or for its pinned host memory.
///
/// A device's pool maps pages as it needs them. When the driver or the limit refuses more, it moves
/// idle pages to where they are needed, and then waits for the work on freed blocks. So it fails only
/// when every page that it can have holds part of a live buffer.
pub struct Pool {
    pub(crate) device: Device,
    pub(crate) is_pinned: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    cache: Cache,
    budget: Budget,
    pages: Option<Pages>,
    /// Whether pages or segments have been chosen, by the user or at the first allocation.
    has_chosen: bool,
    max_parked: usize,
}

impl State {
    fn stats(&self) -> PoolStats {
        PoolStats {
            parked: self.cache.parked_bytes,
            mapped: self.pages.as_ref().map_or(0, Pages::mapped_bytes),
            ..self.budget.stats
        }
    }
}

/// How much memory a pool holds from the driver, and its limit.
#[derive(Default)]
struct Budget {
    stats: PoolStats,
    limit: Option<usize>,
}

impl Budget {
    fn room(&self) -> usize {
        (self.limit.unwrap_or(usize::MAX)).saturating_sub(self.stats.reserved)
    }

    fn note_allocated(&mut self, bytes: usize) {
        self.stats.reserved += bytes;
        self.stats.peak_reserved = self.stats.peak_reserved.max(self.stats.reserved);
        self.stats.driver_allocations += 1;
    }

    fn note_freed(&mut self, bytes: usize) {
        self.stats.reserved -= bytes;
        self.stats.driver_frees += 1;
    }
}

/// A pool's sizes in bytes, and its counts since the process began.
///
/// The peaks also count from the start of the process, or from the last [`Pool::reset_peaks`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The bytes that live buffers asked for.
    pub requested: usize,
    /// The bytes that live buffers take, with padding and alignment.
    pub used: usize,
    /// The bytes that the pool holds from the driver. Reserved addresses with no page mapped do not
    /// count.
    pub reserved: usize,
    /// The most that `requested` has been.
    pub peak_requested: usize,
    /// The most that `reserved` has been.
    pub peak_reserved: usize,
    /// Buffers allocated.
    pub allocations: u64,
    /// Pages and segments taken from the driver.
    pub driver_allocations: u64,
    /// Pages and segments given back.
    pub driver_frees: u64,
    /// Times that the pool was full, and waited or released its cache to make room.
    pub retries: u64,
    /// Times that an allocation failed even after such a retry.
    pub failures: u64,
    /// The bytes of dropped buffers that no stream can reuse until queued work has finished.
    pub parked: usize,
    /// The part of `reserved` that is mapped pages, and not segments.
    pub mapped: usize,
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
                state: Mutex::new(State {
                    max_parked: DEFAULT_MAX_PARKED,
                    ..State::default()
                }),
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

    /// The pool's sizes and counts.
    pub fn stats(&self) -> PoolStats {
        self.state.lock().stats()
    }

    /// Resets the peaks in [`stats`](Self::stats) to the present sizes.
    pub fn reset_peaks(&self) {
        let stats = &mut self.state.lock().budget.stats;
        (stats.peak_requested, stats.peak_reserved) = (stats.requested, stats.reserved);
    }

    /// Limits the bytes that the pool takes from the driver. Memory that it already holds stays until
    /// [`trim`](Self::trim).
    #[doc(alias = "cap")]
    pub fn set_limit(&self, bytes: Option<usize>) {
        self.state.lock().budget.limit = bytes;
    }

    /// Limits the *parked* memory: that of dropped buffers which queued work still uses. The default is
    /// 256 MiB.
    ///
    /// Above the limit, an allocation that the cache cannot serve waits for the oldest parked buffer.
    /// It waits only for the streams that use that buffer.
    pub fn set_max_parked(&self, bytes: usize) {
        self.state.lock().max_parked = bytes;
    }

    /// Sets whether later buffers lie on mapped pages, where CANN has them, or in segments from
    /// `aclrtMalloc`. It overrides `ASCEND_VIRTUAL_MEMORY`. Pinned memory is always in segments.
    #[doc(alias = "expandable_segments")]
    pub fn set_virtual_memory(&self, is_wanted: bool) {
        let mut state = self.state.lock();
        (state.cache.uses_pages, state.has_chosen) = (is_wanted && !self.is_pinned, true);
    }

    /// Drops the operators' scratch, waits for the work on freed blocks, and gives back every page
    /// and segment that holds no live buffer.
    #[doc(alias = "empty_cache")]
    pub fn trim(&self) -> Result<()> {
        check_not_forked()?;
        self.drop_scratch();
        let mut state = self.state.lock();
        let pending = state.cache.pending();
        let waited = MutexGuard::unlocked(&mut state, || pending.iter().try_for_each(Mark::wait));
        state.cache.reclaim(None);
        self.release(&mut state).and(waited)
    }

    /// Asks other crates to drop their spare buffers. The caller must not hold the pool's lock.
    fn drop_scratch(&self) {
        if !self.is_pinned {
            let owners = SCRATCH_OWNERS.lock().clone();
            (owners.iter()).for_each(|drop_scratch| drop_scratch(&self.device));
        }
    }

    /// Allocates a block for use on `stream`. For pinned memory, a stream is given only to stage an
    /// upload.
    #[inline]
    pub(crate) fn allocate(&self, bytes: usize, stream: Option<&Stream>) -> Result<Allocation> {
        check_not_forked()?;
        let size = if self.is_pinned { bytes } else { padded(bytes) }.next_multiple_of(GRANULE);
        let request = Request {
            bytes,
            size,
            stream,
        };
        let mut state = self.state.lock();
        let heap = state.cache.heap_for(size);
        let taken = match state.cache.take(request, heap, false) {
            Some(taken) => taken,
            None => self.make_room(&mut state, request)?,
        };
        let stats = &mut state.budget.stats;
        stats.requested += bytes;
        stats.used += size;
        stats.peak_requested = stats.peak_requested.max(stats.requested);
        stats.allocations += 1;
        Ok(taken)
    }

    #[inline(always)]
    pub(crate) fn free<'a>(&self, lease: &Lease, mut pending: impl Iterator<Item = &'a Mark>) {
        if check_not_forked().is_err() {
            return;
        }
        let mut state = self.state.lock();
        state.budget.stats.requested -= lease.requested;
        state.budget.stats.used -= lease.size;
        let Some(first) = pending.next() else {
            return state.cache.give(lease, None);
        };
        match pending.next() {
            None if !self.is_pinned
                && lease.was_allocated_for(first)
                && *first.device() == self.device =>
            {
                state.cache.give(lease, Some(first))
            }
            second => {
                let all = [first].into_iter().chain(second).chain(pending);
                state.cache.park(lease, all.cloned().collect())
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
