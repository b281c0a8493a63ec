//! Ordering the uses of an allocation.
//!
//! An allocation remembers its last writer, and the readers after that writer. A new use locks that
//! record, makes its stream wait for conflicting uses, queues its work, and records itself. So no other
//! use can come between the check and the work.
//!
//! The host never waits under that lock. It first waits with no lock at all. Other threads may queue
//! new uses meanwhile, so a retry loop might never end. The host therefore takes a [`Reservation`],
//! which blocks new conflicting uses, and then waits a second time.

use std::cmp::Reverse;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::fork::check_not_forked;
use crate::sync::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use crate::timeline::Mark;
use crate::{Error, Stream};

/// How memory is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Only read.
    Read,
    /// Written, and perhaps read.
    Write,
}

/// The queued uses of one allocation.
#[derive(Debug, Default)]
pub struct Tracker {
    uses: Mutex<Uses>,
    /// Each [`Reservation`] holds this lock. Never wait for it while holding the `uses` of any tracker.
    gate: RwLock<()>,
}

/// The last writer, and the readers after it. There is at most one reader for each stream.
#[derive(Debug, Default)]
struct Uses {
    writer: Option<Mark>,
    reader: Option<Mark>,
    /// Empty unless there is a `reader`.
    more_readers: Vec<Mark>,
    /// How many claims of one [`Locked`] share the lock, besides the first.
    repeats: u32,
    /// How many threads hold `Tracker::gate` or wait for it. While this is above 0, every new use must
    /// take a reservation too.
    reservations: u32,
}

impl Uses {
    #[inline]
    fn readers(&self) -> impl Iterator<Item = &Mark> {
        self.reader.iter().chain(&self.more_readers)
    }

    #[inline]
    fn forget_readers(&mut self) {
        if self.reader.is_some() {
            self.reader = None;
            self.more_readers.clear();
        }
    }

    #[inline]
    fn are_all_on(&self, stream: &Stream) -> bool {
        let is_own = |mark: &Option<Mark>| mark.as_ref().is_none_or(|mark| mark.is_on(stream));
        (self.more_readers.len() | self.reservations as usize) == 0
            && is_own(&self.writer)
            && is_own(&self.reader)
    }

    /// The uses that a new one must come after. A write also follows the last write, since it may
    /// overwrite only a part of that data.
    fn conflicts(&self, access: Access) -> impl Iterator<Item = (&Mark, Access)> {
        let readers = self.readers().filter(move |_| access == Access::Write);
        (self.writer.iter().map(|writer| (writer, Access::Write)))
            .chain(readers.map(|reader| (reader, Access::Read)))
    }

    #[inline(always)]
    fn note(&mut self, stream: &Stream, count: u64, access: Access) {
        let slot = match access {
            Access::Read => &mut self.reader,
            Access::Write => {
                self.forget_readers();
                &mut self.writer
            }
        };
        match slot {
            Some(mark) if mark.is_on(stream) => mark.count = count,
            _ => self.note_new_stream(stream, count, access),
        }
    }

    fn note_new_stream(&mut self, stream: &Stream, count: u64, access: Access) {
        let timeline = Arc::clone(stream.timeline());
        let mark = Mark { timeline, count };
        if access == Access::Write {
            self.writer = Some(mark);
        } else if let Some(earlier) = self.reader.replace(mark) {
            self.more_readers.push(earlier);
            self.more_readers
                .retain(|reader| !reader.is_on(stream) && !reader.has_passed());
        }
    }
}

impl Tracker {
    /// Forgets every use.
    #[inline(always)]
    pub fn clear(&mut self) {
        let uses = self.uses.get_mut();
        uses.writer = None;
        uses.forget_readers();
    }

    /// Orders a reused block's first use after its previous owner's pending work.
    #[inline]
    pub fn start_after(&mut self, earlier: Option<Mark>) {
        self.uses.get_mut().writer = earlier;
    }

    /// The uses that are not known to have finished: the latest on each stream.
    #[inline]
    pub fn pending(&mut self) -> impl Iterator<Item = &Mark> {
        let uses = &*self.uses.get_mut();
        // A reader on the writer's stream is later than the writer, so the reader alone is enough.
        let writer = (uses.writer.as_ref()).filter(|writer| {
            !uses
                .readers()
                .any(|reader| reader.is_on_same_stream(writer))
        });
        uses.readers()
            .chain(writer)
            .filter(|mark| !mark.has_passed())
    }
}

/// A new use of an allocation.
///
/// # Safety
/// `tracker` must return the same tracker at every call.
pub unsafe trait Claim {
    /// The allocation's tracker.
    fn tracker(&self) -> &Tracker;
    /// Whether the allocation is read or written.
    fn access(&self) -> Access;
}

/// Holds the locks of some claims. It keeps no guards, since collecting them would cost a launch
/// more than the locking does.
struct Locked<'a, C: Claim> {
    claims: &'a [C],
    /// The stream on which the work was queued. `Drop` records the use in each tracker.
    queued_on: Option<&'a Stream>,
}

impl<'a, C: Claim> Locked<'a, C> {
    /// Locks the tracker of each claim. Also returns true if `is_settled` was checked and held for all
    /// of them.
    #[inline(always)]
    fn new(claims: &'a [C], is_settled: impl Fn(&Uses) -> bool) -> (Self, bool) {
        let holding = |claims| Self {
            claims,
            queued_on: None,
        };
        let mut all_settled = true;
        for (at, claim) in claims.iter().enumerate() {
            let tracker = claim.tracker();
            let Some(uses) = tracker.uses.try_lock() else {
                if (claims[..at].iter()).any(|earlier| std::ptr::eq(earlier.tracker(), tracker)) {
                    // SAFETY: the earlier claim holds the lock, and no reference.
                    unsafe { (*tracker.uses.data_ptr()).repeats += 1 };
                    continue;
                }
                drop(holding(&claims[..at]));
                Self::lock_in_order(claims);
                return (holding(claims), false);
            };
            all_settled &= is_settled(&uses);
            std::mem::forget(uses);
        }
        (holding(claims), all_settled)
    }

    /// Locks each tracker once, in order of address, so that two threads cannot deadlock.
    #[cold]
    fn lock_in_order(claims: &[C]) {
        let mut trackers: SmallVec<[_; 9]> = claims.iter().map(C::tracker).collect();
        trackers.sort_unstable_by_key(|tracker| std::ptr::from_ref(*tracker));
        for same in trackers.chunk_by(|a, b| std::ptr::eq(*a, *b)) {
            let mut uses = same[0].uses.lock();
            uses.repeats = same.len() as u32 - 1;
            std::mem::forget(uses);
        }
    }

    /// Makes `stream` wait for conflicting uses. Returns false if the host has to wait instead.
    fn order_on_device(&self, stream: &Stream) -> Result<bool, Error> {
        for claim in self.claims {
            // SAFETY: `self` holds this lock.
            let uses = unsafe { &*claim.tracker().uses.data_ptr() };
            if uses.reservations > 0 {
                return Ok(false);
            }
            for (earlier, access) in uses.conflicts(claim.access()) {
                if !order_on_device(stream, earlier, access)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Orders `stream` after conflicting uses. If the host has to wait, releases the locks meanwhile
    /// and fills `reserved`. The caller must keep `reserved` until it has dropped the result.
    #[inline(never)]
    fn order(self, stream: &Stream, reserved: &mut Option<Reservation<'a>>) -> Result<Self, Error> {
        if self.order_on_device(stream)? {
            return Ok(self);
        }
        let claims = self.claims;
        drop(self);
        *reserved = Some(Reservation::after_conflicts(Some(stream), claims)?);
        Ok(Self::new(claims, |_| false).0)
    }
}

impl<C: Claim> Drop for Locked<'_, C> {
    #[inline(always)]
    fn drop(&mut self) {
        let work = (self.queued_on).map(|stream| (stream, stream.timeline().count_work()));
        for claim in self.claims {
            // SAFETY: this thread holds the lock, whose guard it forgot. Only the tracker's last claim
            // unlocks it.
            let mut uses = unsafe { claim.tracker().uses.make_guard_unchecked() };
            if let Some((stream, count)) = work {
                uses.note(stream, count, claim.access());
            }
            if uses.repeats > 0 {
                uses.repeats -= 1;
                std::mem::forget(uses);
            }
        }
    }
}

/// Blocks new uses that conflict with some claims. Other uses are not blocked.
struct Reservation<'a>(Vec<(&'a Tracker, GateGuard<'a>)>);

enum GateGuard<'a> {
    Read { _guard: RwLockReadGuard<'a, ()> },
    Write { _guard: RwLockWriteGuard<'a, ()> },
}

impl<'a> Reservation<'a> {
    /// Reserves the allocations. Returns once every use that conflicts with `claims` has finished, or
    /// is ordered before the next work of `stream`.
    fn after_conflicts(stream: Option<&Stream>, claims: &'a [impl Claim]) -> Result<Self, Error> {
        wait_for_conflicts(stream, claims)?;
        // Lock each gate once, and in order of address, so that two threads cannot deadlock.
        let mut wanted: SmallVec<[_; 9]> = (claims.iter())
            .map(|claim| (claim.tracker(), claim.access()))
            .collect();
        wanted.sort_unstable_by_key(|(tracker, access)| {
            (std::ptr::from_ref(*tracker), Reverse(*access))
        });
        wanted.dedup_by_key(|(tracker, _)| std::ptr::from_ref(*tracker));
        let reserve = |(tracker, access): (&'a Tracker, _)| {
            tracker.uses.lock().reservations += 1;
            let guard = match access {
                Access::Read => GateGuard::Read {
                    _guard: tracker.gate.read(),
                },
                Access::Write => GateGuard::Write {
                    _guard: tracker.gate.write(),
                },
            };
            (tracker, guard)
        };
        let reservation = Self(wanted.into_iter().map(reserve).collect());
        wait_for_conflicts(stream, claims)?;
        Ok(reservation)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        for (tracker, _) in &self.0 {
            tracker.uses.lock().reservations -= 1;
        }
    }
}

/// Orders the next work of `stream`, or else the host, after the uses so far that conflict with
/// `claims`. It holds no lock while it waits, so more may have been queued by the time it returns.
///
/// Call it before taking a lock under which [`on_host`] or [`on_stream`] would have to wait.
pub fn wait_for_conflicts(stream: Option<&Stream>, claims: &[impl Claim]) -> Result<(), Error> {
    check_not_forked()?;
    for claim in claims {
        let conflicts: SmallVec<[_; 2]> = (claim.tracker().uses.lock())
            .conflicts(claim.access())
            .map(|(earlier, access)| (earlier.clone(), access))
            .collect();
        for (earlier, access) in conflicts {
            match (stream, access) {
                (Some(stream), _) if order_on_device(stream, &earlier, access)? => {}
                (_, Access::Write) => earlier.verify()?,
                (_, Access::Read) => earlier.wait()?,
            }
        }
    }
    Ok(())
}

/// Runs `work`, which the host finishes itself, after the queued work that conflicts with it.
pub fn on_host<R, E: From<Error>>(
    claims: &[impl Claim],
    work: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let _reserved = Reservation::after_conflicts(None, claims)?;
    work()
}

/// Runs `queue`, which queues work on `stream`, ordered after the work that conflicts with it. The
/// stream's device is bound meanwhile. `queue` must not use these trackers itself.
#[inline(always)]
pub fn on_stream<R, E: From<Error>>(
    stream: &Stream,
    claims: &[impl Claim],
    queue: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let _bound = stream.device().bind()?;
    let mut reserved = None;
    let (mut locked, is_ordered) = Locked::new(claims, |uses| uses.are_all_on(stream));
    if !is_ordered {
        locked = locked.order(stream, &mut reserved)?;
    }
    // A call that fails or panics may have queued part of its work, so the use is always recorded.
    locked.queued_on = Some(stream);
    let queued = queue();
    drop(locked);
    queued
}

/// Like [`on_stream`], for a `queue` that may block for a long time. Holds a reservation meanwhile, and
/// not the trackers' locks.
pub fn on_stream_reserved<R, E: From<Error>>(
    stream: &Stream,
    claims: &[impl Claim],
    queue: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let _bound = stream.device().bind()?;
    let _reserved = Reservation::after_conflicts(Some(stream), claims)?;
    let queued = queue();
    let (mut locked, _) = Locked::new(claims, |_| false);
    locked.queued_on = Some(stream);
    drop(locked);
    queued
}

/// Makes `stream` wait for an earlier use. Returns false if the host must wait instead, as it must for
/// another device, whose events CANN refuses.
fn order_on_device(stream: &Stream, earlier: &Mark, access: Access) -> Result<bool, Error> {
    if earlier.is_on(stream) {
        return Ok(true);
    }
    let timeline = stream.timeline();
    let is_ordered = earlier.device() == stream.device() && timeline.wait_on_device(earlier)?;
    if is_ordered && access == Access::Write {
        timeline.depend_on(earlier);
    }
    Ok(is_ordered)
}
