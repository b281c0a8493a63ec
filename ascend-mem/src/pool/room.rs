//! What a pool does when its cache has no block for a request, from the cheapest step to the most
//! expensive.

use ascend_rt::internal::{Mark, OutOfMemoryInfo, out_of_memory};
use parking_lot::MutexGuard;

use super::cache::{Allocation, Request, SEGMENT_HEAPS, segment_heap_for};
use super::heap::Heap;
use super::pages::{Pages, is_refusal};
use super::{Pool, PoolStats, State, VARIABLE};
use crate::{Error, Result};

/// An upload waits while its stream has more than this many bytes of pinned memory queued.
const MAX_STAGED: usize = 64 << 20;
/// Above this multiple of the limit on parked memory, every stream waits, even one that has parked
/// nothing. Otherwise a program that makes a new stream for each buffer would never wait.
const ALL_STREAMS_FACTOR: usize = 4;
/// How often a full pool repeats its waits. Other threads may take the memory that a wait has freed,
/// and may drop more buffers.
const ROUNDS: usize = 16;

type Locked<'a> = MutexGuard<'a, State>;

fn take(state: &mut State, request: Request<'_>) -> Option<Allocation> {
    let heap = state.cache.heap_for(request.size);
    state.cache.take(request, heap, true)
}

fn is_virtual_memory_wanted() -> Result<bool> {
    match std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        None => Ok(true),
        Some(value) if value == "0" || value == "1" => Ok(value == "1"),
        Some(value) => Err(Error::InvalidArgument(format!(
            "{VARIABLE} is {value:?}; it must be 0 or 1"
        ))),
    }
}

impl Pool {
    #[cold]
    pub(super) fn make_room(
        &self,
        state: &mut Locked<'_>,
        request: Request<'_>,
    ) -> Result<Allocation> {
        if !state.has_chosen {
            state.cache.uses_pages = !self.is_pinned && is_virtual_memory_wanted()?;
            state.has_chosen = true;
        }
        state.cache.reclaim(request.stream);
        if let Some(taken) = take(state, request) {
            return Ok(taken);
        }
        self.poll(state, request)?;
        if let Some(taken) = self.wait_for_parked(state, request)? {
            return Ok(taken);
        }
        if let Some(taken) = self.take_or_grow(state, request)? {
            return Ok(taken);
        }

        state.budget.stats.retries += 1;
        MutexGuard::unlocked(state, || self.drop_scratch());
        if let Some(taken) = self.wait_for_freed(state, request)? {
            return Ok(taken);
        }
        // Another thread may have seen the last work finish, so that nothing was left to wait for.
        state.cache.reclaim(request.stream);
        self.release(state)?;
        if let Some(taken) = self.take_or_grow(state, request)? {
            return Ok(taken);
        }
        // The new pages were too few for the request, so release them again.
        self.release(state)?;
        self.take_anywhere(state, request)?
            .ok_or_else(|| self.out_of_memory(state, request))
    }

    /// Turns a failure on another device into `Ok(false)`, since it must not fail this allocation. The
    /// blocks that wait for that device stay parked.
    fn check(&self, mark: &Mark, result: Result<()>) -> Result<bool> {
        match result {
            Err(_) if *mark.device() != self.device => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Queries the progress of each stream, without waiting. A busy stream gets a checkpoint, so that a
    /// later wait need not cover all its work. The caller's own stream needs no checkpoint to reuse its
    /// blocks.
    fn poll(&self, state: &mut State, request: Request<'_>) -> Result<()> {
        for mark in state.cache.pending() {
            let is_own = request.stream.is_some_and(|own| mark.is_on(own));
            let follow = !is_own || state.cache.parked_bytes > 0;
            self.check(&mark, mark.poll(follow).map(drop))?;
        }
        state.cache.reclaim(request.stream);
        Ok(())
    }

    /// Waits for `marks` with the pool unlocked. Returns false if one of the waits failed on another
    /// device.
    fn wait(&self, state: &mut Locked<'_>, request: Request<'_>, marks: &[Mark]) -> Result<bool> {
        let waited = MutexGuard::unlocked(state, || {
            (marks.iter()).try_fold(true, |all, mark| Ok(self.check(mark, mark.wait())? && all))
        });
        state.cache.reclaim(request.stream);
        waited
    }

    /// Slows down a caller that frees blocks faster than streams finish with them.
    fn wait_for_parked(
        &self,
        state: &mut Locked<'_>,
        request: Request<'_>,
    ) -> Result<Option<Allocation>> {
        loop {
            if let Some(taken) = take(state, request) {
                return Ok(Some(taken));
            }
            let (cache, bound) = (&state.cache, state.max_parked);
            let oldest = match self.is_pinned && request.stream.is_some() {
                true => cache.oldest_past(bound.min(MAX_STAGED), request.stream),
                false => (cache.oldest_past(bound, request.stream))
                    .or_else(|| cache.oldest_past(bound.saturating_mul(ALL_STREAMS_FACTOR), None)),
            };
            if !oldest.map_or(Ok(false), |oldest| self.wait(state, request, &oldest))? {
                return Ok(None);
            }
        }
    }

    /// Waits for one stream after another, the caller's first, until the request can be met.
    fn wait_for_freed(
        &self,
        state: &mut Locked<'_>,
        request: Request<'_>,
    ) -> Result<Option<Allocation>> {
        state.cache.reclaim(request.stream);
        if let Some(taken) = self.take_or_grow(state, request)? {
            return Ok(Some(taken));
        }
        for _ in 0..ROUNDS {
            let (mut pending, mut has_waited) = (state.cache.pending(), false);
            pending.sort_by_key(|mark| request.stream.is_none_or(|own| !mark.is_on(own)));
            for mark in pending {
                has_waited |= self.wait(state, request, &[mark])?;
                if let Some(taken) = self.take_or_grow(state, request)? {
                    return Ok(Some(taken));
                }
            }
            if !has_waited {
                break;
            }
        }
        Ok(None)
    }

    fn take_or_grow(&self, state: &mut State, request: Request<'_>) -> Result<Option<Allocation>> {
        if let Some(taken) = take(state, request) {
            return Ok(Some(taken));
        }
        let _bound = self.device.bind()?;
        if state.cache.uses_pages {
            match self.grow_by_pages(state, request) {
                Err(error) if is_refusal(&error) => state.cache.uses_pages = false,
                grown => return grown.map(|_| take(state, request)),
            }
            self.release(state)?;
        }
        self.grow_by_segment(state, request.size)?;
        Ok(take(state, request))
    }

    fn grow_by_pages(&self, state: &mut State, request: Request<'_>) -> Result<bool> {
        let pages = match &mut state.pages {
            Some(pages) => pages,
            none => none.insert(Pages::new(&self.device)?),
        };
        pages.grow(&mut state.cache, &mut state.budget, request)
    }

    /// The last resorts: a gap among blocks of another size, or a segment of just the size asked
    /// for, which may fit where a whole page does not.
    fn take_anywhere(&self, state: &mut State, request: Request<'_>) -> Result<Option<Allocation>> {
        let mut heaps = 0..SEGMENT_HEAPS.end;
        if let Some(taken) = heaps.find_map(|heap| state.cache.take(request, heap, true)) {
            return Ok(Some(taken));
        }
        let (_bound, heap) = (self.device.bind()?, segment_heap_for(request.size));
        self.add_segment(state, heap, request.size)?;
        Ok(state.cache.take(request, heap, true))
    }

    /// Returns all idle pages and segments to the driver.
    pub(super) fn release(&self, state: &mut State) -> Result<()> {
        if state.pages.is_none() && state.budget.stats.reserved == 0 {
            return Ok(());
        }
        let _bound = self.device.bind()?;
        if let Some(pages) = &mut state.pages {
            pages.release(&mut state.cache, &mut state.budget)?;
        }
        self.release_segments(state, SEGMENT_HEAPS)
    }

    fn out_of_memory(&self, state: &mut State, request: Request<'_>) -> Error {
        state.budget.stats.failures += 1;
        let PoolStats {
            used,
            parked,
            reserved,
            ..
        } = state.stats();
        let largest_free = state.cache.heaps.iter().map(Heap::largest_free).max();
        out_of_memory(OutOfMemoryInfo {
            device: self.device.ordinal(),
            pinned: self.is_pinned,
            requested: request.bytes,
            used,
            parked,
            reserved,
            largest_free: largest_free.unwrap_or(0),
            limit: state.budget.limit,
        })
    }
}
