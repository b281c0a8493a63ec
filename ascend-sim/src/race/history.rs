//! The queued uses of one allocation that the host has not yet seen finish.
//!
//! Each stream's reads and writes are kept apart, in order. One count then says which of them come
//! before a new use, so work that is ordered costs no search, however much of it is queued.

use std::cell::RefCell;
use std::ops::Range;

use super::Footprint;
use super::log::Log;
use crate::engine::Engine;
use crate::entry::Call;
use crate::handle::Handle;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// An earlier use that a new one races with.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Use {
    pub(crate) call: Call,
    pub(crate) stream: Handle,
    pub(crate) count: u64,
    pub(crate) access: Access,
}

/// The logs are in cells, since a search also makes later searches faster.
#[derive(Default)]
pub(crate) struct History(Vec<(Handle, Access, RefCell<Log>)>);

impl History {
    /// A use that conflicts with this one, among each stream's tasks after the first `ordered(stream)`.
    fn conflict(
        &self,
        footprint: &Footprint,
        access: Access,
        ordered: impl Fn(Handle) -> u64,
    ) -> Option<Use> {
        let mut logs = (self.0.iter())
            .filter(|(_, earlier, _)| access == Access::Write || *earlier == Access::Write);
        logs.find_map(|(stream, access, log)| {
            let (call, count) = log.borrow_mut().find(footprint, ordered(*stream))?;
            Some(Use {
                call,
                count,
                stream: *stream,
                access: *access,
            })
        })
    }

    /// An earlier use that races with this one, made by the next task of `stream` or by the host.
    pub(crate) fn race(
        &self,
        engine: &Engine,
        stream: Option<Handle>,
        footprint: &Footprint,
        access: Access,
    ) -> Option<Use> {
        self.conflict(footprint, access, |other| {
            engine.ordered_before(stream, other)
        })
    }

    /// Whether a queued task has yet to write within `bounds`.
    pub(crate) fn awaits_write(&self, engine: &Engine, bounds: Range<usize>) -> bool {
        let done = |stream| engine.streams.get(&stream).map_or(u64::MAX, |one| one.done);
        Footprint::dense(bounds.start, bounds.len())
            .is_some_and(|bytes| self.conflict(&bytes, Access::Read, done).is_some())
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
        let count = (engine.streams.get(&stream)).map_or(0, |stream| stream.queued + 1);
        let is_own = |log: &(Handle, Access, _)| (log.0, log.1) == (stream, access);
        let own = self.0.iter().position(is_own).unwrap_or_else(|| {
            self.0.push((stream, access, RefCell::default()));
            self.0.len() - 1
        });
        self.0[own].2.get_mut().push(footprint, count, call);
        self.0.retain_mut(|(stream, _, log)| {
            log.get_mut()
                .forget_up_to(engine.ordered_before(None, *stream));
            !log.get_mut().is_empty()
        });
    }
}
