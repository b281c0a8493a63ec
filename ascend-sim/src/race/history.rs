//! The queued uses of one allocation that the host has not yet seen finish.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Footprint;
use crate::engine::Engine;
use crate::entry::Call;
use crate::handle::Handle;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A use by task `count` of `stream`.
#[derive(Debug, Clone)]
pub(crate) struct Use {
    pub(crate) call: Call,
    pub(crate) stream: Handle,
    pub(crate) count: u64,
    pub(crate) access: Access,
    /// The exact bytes, where they have gaps. Otherwise it covers every span that lists it.
    pattern: Option<Arc<Footprint>>,
}

#[derive(Clone)]
struct Span {
    end: usize,
    uses: SmallVec<[Use; 2]>,
}

/// Disjoint spans by their start. A use is forgotten once a later one stands for it, or the host
/// knows that it is over, so the size follows the program's views and not its age.
#[derive(Default)]
pub(crate) struct History(BTreeMap<usize, Span>);

impl History {
    fn uses(&self, bounds: Range<usize>) -> impl Iterator<Item = (Range<usize>, &Use)> {
        let spans = self
            .0
            .range(..bounds.end)
            .rev()
            .take_while(move |(_, span)| span.end > bounds.start);
        spans.flat_map(|(start, span)| span.uses.iter().map(|earlier| (*start..span.end, earlier)))
    }

    /// An earlier use that races with this one, made by the next task of `stream` or by the host.
    pub(crate) fn race(
        &self,
        engine: &Engine,
        stream: Option<Handle>,
        footprint: &Footprint,
        access: Access,
    ) -> Option<&Use> {
        let clock = stream
            .and_then(|stream| engine.streams.get(&stream))
            .map(|stream| &stream.clock);
        let is_before = |earlier: &Use| {
            Some(earlier.stream) == stream
                || engine.host_knows(earlier.stream, earlier.count)
                || clock.is_some_and(|clock| clock.covers(earlier.stream, earlier.count))
        };
        let meets = |span: &Range<usize>, earlier: &Use| match &earlier.pattern {
            Some(pattern) => pattern.overlaps(footprint),
            None => Footprint::dense(span.start, span.len())
                .is_some_and(|span| span.overlaps(footprint)),
        };
        let conflicts = |earlier: &Use| access == Access::Write || earlier.access == Access::Write;
        let mut uses = self.uses(footprint.bounds.clone());
        uses.find(|(span, earlier)| {
            conflicts(earlier) && !is_before(earlier) && meets(span, earlier)
        })
        .map(|(_, earlier)| earlier)
    }

    /// Whether a queued task has yet to write within `bounds`.
    pub(crate) fn awaits_write(&self, engine: &Engine, bounds: Range<usize>) -> bool {
        self.uses(bounds).any(|(_, earlier)| {
            earlier.access == Access::Write && !engine.has_done(earlier.stream, earlier.count)
        })
    }

    /// Notes a use by the next task of `stream`.
    pub(crate) fn record(
        &mut self,
        engine: &Engine,
        call: Call,
        stream: Handle,
        footprint: &Footprint,
        access: Access,
    ) {
        let count = engine
            .streams
            .get(&stream)
            .map_or(0, |stream| stream.queued + 1);
        let pattern = (!footprint.is_dense()).then(|| Arc::new(footprint.clone()));
        let new = Use {
            call,
            stream,
            count,
            access,
            pattern,
        };
        let stands_for = |earlier: &Use| {
            let covers = new.pattern.is_none() || new.pattern == earlier.pattern;
            covers
                && (access == Access::Write
                    || (earlier.access == Access::Read && earlier.stream == stream))
        };

        let Range { start, end } = footprint.bounds;
        self.split(start);
        self.split(end);
        let mut at = start;
        // The start of the span just before `at`, if only the new use is in it.
        let mut alone: Option<usize> = None;
        while at < end {
            let mut span = self.0.remove(&at).unwrap_or_else(|| Span {
                end: self.0.range(at..end).next().map_or(end, |(next, _)| *next),
                uses: SmallVec::new(),
            });
            span.uses.retain(|earlier| {
                !stands_for(earlier) && !engine.host_knows(earlier.stream, earlier.count)
            });
            alone = span.uses.is_empty().then(|| alone.unwrap_or(at));
            span.uses.push(new.clone());
            let key = alone.unwrap_or(at);
            at = span.end;
            self.0.insert(key, span);
        }
    }

    fn split(&mut self, at: usize) {
        if let Some((_, span)) = self
            .0
            .range_mut(..at)
            .next_back()
            .filter(|(_, span)| span.end > at)
        {
            let rest = span.clone();
            span.end = at;
            self.0.insert(at, rest);
        }
    }
}
