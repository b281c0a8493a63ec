//! Ordering the uses of an allocation.
//!
//! An allocation remembers its last writer and its readers since. A new use locks that record,
//! waits for what conflicts, does or queues its work, and notes itself, so no other use can come
//! between the check and the work.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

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
pub struct Tracker(Mutex<Uses>);

/// There is at most one reader for each stream.
#[derive(Debug, Default)]
struct Uses {
    writer: Option<Mark>,
    reader: Option<Mark>,
    /// Empty unless there is a `reader`.
    more_readers: Vec<Mark>,
    /// How many claims of one [`Locked`] share the lock, besides the first.
    repeats: usize,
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
        is_own(&self.writer) && is_own(&self.reader) && self.more_readers.is_empty()
    }

    fn order_before(&self, stream: &Stream, access: Access) -> Result<(), Error> {
        if let Some(writer) = self.writer.as_ref().filter(|writer| !writer.is_on(stream)) {
            order(stream, writer, Mark::verify)?;
            stream.timeline().depend_on(writer);
        }
        self.readers()
            .filter(|reader| access == Access::Write && !reader.is_on(stream))
            .try_for_each(|reader| order(stream, reader, Mark::wait))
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
        let uses = self.0.get_mut();
        uses.writer = None;
        uses.forget_readers();
    }

    /// For a clear one, whose block's earlier owner may still be at work on it.
    #[inline]
    pub fn start_after(&mut self, earlier: Option<Mark>) {
        self.0.get_mut().writer = earlier;
    }

    /// The uses that are not known to be over: the latest on each stream.
    #[inline]
    pub fn pending(&mut self) -> impl Iterator<Item = &Mark> {
        let uses = &*self.0.get_mut();
        // A reader on the writer's stream came after it.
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
/// `tracker` always gives the same one.
pub unsafe trait Claim {
    /// The allocation's.
    fn tracker(&self) -> &Tracker;
    /// How it is used.
    fn access(&self) -> Access;
}

/// Holds the locks of some claims. It keeps no guards, since collecting them would cost a launch
/// more than the locking does.
struct Locked<'a, C: Claim> {
    claims: &'a [C],
    /// Where the claims' work is, which is noted as the locks are released.
    queued_on: Option<&'a Stream>,
}

impl<'a, C: Claim> Locked<'a, C> {
    /// Also gives true if `is_settled` was seen to hold for each tracker.
    #[inline(always)]
    fn new(claims: &'a [C], is_settled: impl Fn(&Uses) -> bool) -> (Self, bool) {
        let holding = |claims| Self {
            claims,
            queued_on: None,
        };
        let mut all_settled = true;
        for (at, claim) in claims.iter().enumerate() {
            let tracker = claim.tracker();
            let Some(uses) = tracker.0.try_lock() else {
                if (claims[..at].iter()).any(|earlier| std::ptr::eq(earlier.tracker(), tracker)) {
                    // SAFETY: the earlier claim holds the lock, and no reference.
                    unsafe { (*tracker.0.data_ptr()).repeats += 1 };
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
            let mut uses = same[0].0.lock();
            uses.repeats = same.len() - 1;
            std::mem::forget(uses);
        }
    }

    #[inline(never)]
    fn try_each(
        &mut self,
        mut visit: impl FnMut(&mut Uses, Access) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.claims.iter().try_for_each(|claim| {
            // SAFETY: `self` holds this lock, and the reference ends before the next is made.
            let uses = unsafe { &mut *claim.tracker().0.data_ptr() };
            visit(uses, claim.access())
        })
    }
}

impl<C: Claim> Drop for Locked<'_, C> {
    #[inline(always)]
    fn drop(&mut self) {
        let work = (self.queued_on).map(|stream| (stream, stream.timeline().count_work()));
        for claim in self.claims {
            // SAFETY: this thread forgot a guard of it, and only its last claim drops this one.
            let mut uses = unsafe { claim.tracker().0.make_guard_unchecked() };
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

/// Runs `work`, which the host finishes itself, after the queued work that conflicts with it.
pub fn on_host<R, E: From<Error>>(
    claims: &[impl Claim],
    work: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let (mut locked, _) = Locked::new(claims, |_| false);
    locked.try_each(|uses, access| {
        // Also before a write, which may leave part of the earlier one to be read later.
        uses.writer.iter().try_for_each(Mark::verify)?;
        if access == Access::Write {
            uses.readers().try_for_each(Mark::wait)?;
            uses.forget_readers();
        }
        Ok(())
    })?;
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
    let (mut locked, is_ordered) = Locked::new(claims, |uses| uses.are_all_on(stream));
    if !is_ordered {
        locked.try_each(|uses, access| uses.order_before(stream, access))?;
    }
    let _bound = stream.device().bind()?;
    // A call that fails or panics may have queued part of its work, so it is noted regardless.
    locked.queued_on = Some(stream);
    let queued = queue();
    drop(locked);
    queued
}

/// CANN refuses another device's event, so across devices the host waits.
fn order(
    stream: &Stream,
    earlier: &Mark,
    wait_on_host: fn(&Mark) -> Result<(), Error>,
) -> Result<(), Error> {
    if earlier.device() != stream.device() {
        wait_on_host(earlier)
    } else if earlier.has_passed() {
        Ok(())
    } else {
        stream.timeline().wait_on_device(earlier)
    }
}
