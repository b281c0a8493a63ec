//! Ordering the uses of an allocation.
//!
//! An allocation remembers its last writer and its readers since. A new use locks that record,
//! waits for what conflicts, does or queues its work, and notes itself, so no other use can come
//! between the check and the work.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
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

#[derive(Debug, Default)]
struct Uses {
    writer: Option<Mark>,
    /// At most one for each stream.
    readers: SmallVec<[Mark; 1]>,
}

impl Tracker {
    /// For a block whose earlier owner may still be at work on it.
    #[inline]
    pub fn after(earlier: Option<Mark>) -> Self {
        Self(Mutex::new(Uses {
            writer: earlier,
            readers: SmallVec::new(),
        }))
    }

    /// Takes the uses that are not known to be over: the latest on each stream.
    #[inline]
    pub fn take_pending(&mut self) -> SmallVec<[Mark; 1]> {
        let Uses { writer, readers } = std::mem::take(self.0.get_mut());
        let mut pending = readers;
        pending.retain(|reader| !reader.has_passed());
        // A reader on the writer's stream came after it.
        if let Some(writer) = writer.filter(|writer| {
            !writer.has_passed()
                && !pending
                    .iter()
                    .any(|reader| reader.is_on_same_stream(writer))
        }) {
            pending.push(writer);
        }
        pending
    }
}

type Locked<'a> = SmallVec<[(MutexGuard<'a, Uses>, Access); 6]>;

/// Locks each tracker once, in order of address, so that two threads cannot deadlock.
#[inline]
fn lock<'a>(uses: &mut [(&'a Tracker, Access)], locked: &mut Locked<'a>) {
    uses.sort_unstable_by_key(|(tracker, _)| std::ptr::from_ref(*tracker));
    let mut previous = std::ptr::null();
    for (tracker, access) in uses {
        match locked.last_mut() {
            Some((_, strongest)) if std::ptr::eq(*tracker, previous) => {
                *strongest = (*access).max(*strongest)
            }
            _ => locked.push((tracker.0.lock(), *access)),
        }
        previous = *tracker;
    }
}

/// Runs `work`, which the host finishes itself, after the queued work that conflicts with it.
pub fn on_host<R, E: From<Error>>(
    uses: &mut [(&Tracker, Access)],
    work: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let mut locked = Locked::new();
    lock(uses, &mut locked);
    for (uses, access) in &mut locked {
        // Also before a write, which may leave part of the earlier one to be read later.
        uses.writer.iter().try_for_each(Mark::verify)?;
        if *access == Access::Write {
            uses.readers.iter().try_for_each(Mark::wait)?;
            uses.readers.clear();
        }
    }
    work()
}

/// Runs `queue`, which queues work on `stream`, ordered after the work that conflicts with it. The
/// stream's device is bound meanwhile. `queue` must not use these trackers itself.
#[inline]
pub fn on_stream<R, E: From<Error>>(
    stream: &Stream,
    uses: &mut [(&Tracker, Access)],
    queue: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let mut locked = Locked::new();
    lock(uses, &mut locked);
    for (uses, access) in &locked {
        if let Some(writer) = uses.writer.as_ref().filter(|writer| !writer.is_on(stream)) {
            order(stream, writer, Mark::verify)?;
            stream.timeline().depend_on(writer);
        }
        if *access == Access::Write {
            for reader in uses.readers.iter().filter(|reader| !reader.is_on(stream)) {
                order(stream, reader, Mark::wait)?;
            }
        }
    }
    let _bound = stream.device().bind()?;
    // A call that fails or panics may have queued part of its work, so it is noted regardless.
    let _note = Note {
        stream,
        locked: &mut locked,
    };
    queue()
}

/// CANN refuses another device's event, so across devices the host waits.
#[cold]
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

struct Note<'a, 'b> {
    stream: &'a Stream,
    locked: &'a mut Locked<'b>,
}

impl Drop for Note<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        let (stream, count) = (self.stream, self.stream.timeline().count_work());
        let mark = || Mark {
            timeline: Arc::clone(stream.timeline()),
            count,
        };
        for (uses, access) in self.locked.iter_mut() {
            let Uses { writer, readers } = &mut **uses;
            if *access == Access::Write {
                readers.clear();
                match writer {
                    Some(writer) if writer.is_on(stream) => writer.count = count,
                    _ => *writer = Some(mark()),
                }
            } else if let Some(reader) = readers.iter_mut().find(|reader| reader.is_on(stream)) {
                reader.count = count;
            } else {
                readers.retain(|reader| !reader.has_passed());
                readers.push(mark());
            }
        }
    }
}
