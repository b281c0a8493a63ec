//! Vector clocks over streams.

use smallvec::SmallVec;

use crate::engine::Engine;
use crate::handle::Handle;

/// For each other stream, how many of its tasks come first. What the host knows is left out.
#[derive(Debug, Clone, Default)]
pub(crate) struct Clock(SmallVec<[(Handle, u64); 2]>);

/// A place in a stream, with all that comes before it.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub(crate) stream: Handle,
    pub(crate) count: u64,
    pub(crate) clock: Clock,
}

impl Point {
    pub(crate) fn start_of(stream: Handle) -> Self {
        Self {
            stream,
            count: 0,
            clock: Clock::default(),
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (Handle, u64)> {
        self.clock
            .0
            .iter()
            .copied()
            .chain([(self.stream, self.count)])
    }
}

impl Engine {
    /// The point after all that a stream has queued.
    pub(crate) fn tail(&self, handle: Handle) -> Point {
        let tail = self.streams.get(&handle).map(|stream| Point {
            stream: handle,
            count: stream.queued,
            clock: stream.clock.clone(),
        });
        tail.unwrap_or_else(|| Point::start_of(handle))
    }

    /// How many tasks of `other` come before the next task of `stream`, or before what the host does now.
    pub(crate) fn ordered_before(&self, stream: Option<Handle>, other: Handle) -> u64 {
        let Some(theirs) = self.streams.get(&other).filter(|_| stream != Some(other)) else {
            return u64::MAX;
        };
        let waited_for = (stream.and_then(|stream| self.streams.get(&stream)))
            .and_then(|stream| stream.clock.0.iter().find(|entry| entry.0 == other));
        theirs.known.max(waited_for.map_or(0, |entry| entry.1))
    }

    /// The host has seen `point` pass.
    pub(crate) fn learn(&mut self, point: &Point) {
        for (handle, count) in point.entries() {
            self.streams
                .entry(handle)
                .and_modify(|stream| stream.known = stream.known.max(count));
        }
    }

    /// What is queued on `handle` from now on comes after `point`.
    pub(crate) fn order_after(&mut self, handle: Handle, point: &Point) {
        let mut clock = self.tail(handle).clock;
        for (other, count) in point.entries() {
            match clock.0.iter_mut().find(|entry| entry.0 == other) {
                Some(entry) => entry.1 = entry.1.max(count),
                None => clock.0.push((other, count)),
            }
        }
        clock.0.retain(|(other, count)| {
            *other != handle && *count > self.ordered_before(None, *other)
        });
        self.streams
            .entry(handle)
            .and_modify(|stream| stream.clock = clock);
    }
}
