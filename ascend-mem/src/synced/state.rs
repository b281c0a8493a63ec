//! Which side holds each element, and the copies that bring a side up to date.
//!
//! Every use of either side, through any handle, comes through here under one lock. So a state changes
//! when the data does, not when a handle is taken, and only after its copy has succeeded. A *run* is a
//! range of elements that have the same state.

use std::ops::Range;

use ascend_rt::internal::{check_not_capturing, check_not_forked, uncaptured, wait_for_conflicts};
use parking_lot::{Mutex, MutexGuard};

use super::format::Format;
use super::runs::Runs;
use crate::block::{ALIGNMENT, Block};
use crate::bounds::overlap;
use crate::launch::{BufferUse, Use, access};
use crate::observer::announce;
use crate::span::Span;
use crate::{Device, Error, Result, Stream, transfer};

/// With more runs than this, one download covers all runs that are less than `NEAR` elements apart.
const MANY_RUNS: usize = 64;
const NEAR: usize = 4096;

/// The state that a `SyncedMemory` shares with all its views and device handles.
pub(crate) type Mirror = Mutex<State>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Location {
    /// Zero, and written on neither side yet.
    Unwritten,
    Host,
    Device,
    /// Current on both sides. The staging buffer has the same bytes as the device, or will have once a
    /// queued copy has finished.
    Both,
    /// Like `Both`, but the host's elements must still be converted from the staging buffer.
    Staged,
}

/// The two sides of a `SyncedMemory`, and which of them is current. Ranges are in elements.
pub(crate) struct State {
    pub(super) format: Format,
    /// How many elements each side has room for, which may be more than the user has asked for.
    pub(super) capacity: usize,
    /// The device whose pinned pool the host's side comes from.
    pub(super) home: Device,
    pub(super) runs: Runs<Location>,
    /// Initialised only where `runs` says that it is current.
    pub(super) host: Option<Span>,
    /// If the device keeps 16 bits: a pinned staging buffer with the elements in the device's type.
    pub(super) narrow: Option<Span>,
    pub(super) device: Option<Span>,
    /// The host slices that are lent out, and whether mutably.
    pub(super) loans: Vec<(Range<usize>, bool)>,
}

/// Waits until the host may use a pinned span.
pub(super) fn wait_for(span: &Span, kind: Use) -> Result<()> {
    access(None, &[BufferUse::new(span, kind)], || Ok(()))
}

/// Locks a mirror for the host's use of `range`. It first waits, unlocked, for the queued work that
/// this use needs, so that other threads can use the mirror meanwhile.
pub(super) fn lock_for_host<'a>(
    mirror: &'a Mirror,
    range: &Range<usize>,
    kind: Use,
) -> Result<MutexGuard<'a, State>> {
    check_not_forked()?;
    check_not_capturing("the host's use of a `SyncedMemory`")?;
    let mut state = mirror.lock();
    state.check_loans(range, kind != Use::Read)?;
    let fetches = kind != Use::Overwrite
        && state
            .runs
            .within(range)
            .any(|(_, at)| at == Location::Device);
    let has = |side| fetches || state.runs.within(range).any(|(_, at)| at == side);
    let sides = [
        (state.device.clone().filter(|_| fetches), Use::Read),
        (
            state
                .narrow
                .clone()
                .filter(|_| kind != Use::Overwrite && has(Location::Staged)),
            Use::Read,
        ),
        (state.host.clone(), kind),
    ];
    MutexGuard::unlocked(&mut state, || {
        (sides
            .iter()
            .filter_map(|(side, kind)| Some(BufferUse::new(side.as_ref()?, *kind))))
        .try_for_each(|side| wait_for_conflicts(None, &[side]))
    })?;
    Ok(state)
}

fn allocated(
    side: &mut Option<Span>,
    bytes: usize,
    allocate: impl FnOnce(usize) -> Result<Block>,
) -> Result<Span> {
    match side {
        Some(span) => Ok(span.clone()),
        None => {
            // This block is not an intermediate of a graph, so it must not come from the graph's pool.
            let block = uncaptured(|| allocate(bytes))?;
            Ok(side.insert(Span::whole(block, bytes)).clone())
        }
    }
}

/// # Safety
/// Both are pinned and hold `elements`, at least one. `from` is initialised, and nothing else uses `to` or writes `from`.
unsafe fn convert(function: fn(&[u8], &mut [u8]), from: &Span, to: &Span, elements: usize) {
    // `to` may be uninitialised, so it is zeroed first, in pieces that stay in the cache.
    let (from_size, to_size, step) = (from.len() / elements, to.len() / elements, 4096);
    for start in (0..elements).step_by(step) {
        let count = step.min(elements - start);
        // SAFETY: the caller's promise, and both pieces are within their spans.
        unsafe {
            let target = to.pointer().cast::<u8>().add(start * to_size);
            target.write_bytes(0, count * to_size);
            let source = std::slice::from_raw_parts(
                from.pointer().cast::<u8>().add(start * from_size),
                count * from_size,
            );
            function(
                source,
                std::slice::from_raw_parts_mut(target, count * to_size),
            );
        }
    }
}

impl State {
    pub(super) fn new(format: Format, capacity: usize, home: &Device) -> Self {
        Self {
            format,
            capacity,
            home: home.clone(),
            runs: Runs::new(Location::Unwritten),
            host: None,
            narrow: None,
            device: None,
            loans: Vec::new(),
        }
    }

    pub(super) fn host_side(&mut self, range: &Range<usize>) -> Result<Span> {
        let size = self.format.host_size;
        Ok(allocated(&mut self.host, self.capacity * size, |bytes| {
            Block::pinned(&self.home, bytes)
        })?
        .elements(range, size))
    }

    /// The staging buffer: the pinned memory that copies go from and to. Unless the elements are
    /// converted, that is the host's side itself.
    pub(super) fn staging(&mut self, range: &Range<usize>) -> Result<Span> {
        if !self.format.converts() {
            return self.host_side(range);
        }
        let size = self.format.device_size;
        Ok(allocated(&mut self.narrow, self.capacity * size, |bytes| {
            Block::pinned(&self.home, bytes)
        })?
        .elements(range, size))
    }

    /// The device's side, which is allocated on `stream` if needed. Without a `stream` it must exist
    /// already, as it does once a handle or a run refers to it.
    pub(super) fn device_side(
        &mut self,
        range: &Range<usize>,
        stream: Option<&Stream>,
    ) -> Result<Span> {
        let size = self.format.device_size;
        let allocate =
            |bytes| Block::on_device(stream.expect("the device's side is allocated"), bytes);
        Ok(allocated(&mut self.device, self.capacity * size, allocate)?.elements(range, size))
    }

    pub(super) fn loan_against(&self, range: &Range<usize>, writes: bool) -> Option<&Range<usize>> {
        self.loans
            .iter()
            .find(|(lent, mutably)| (writes || *mutably) && overlap(lent, range))
            .map(|(lent, _)| lent)
    }

    pub(super) fn check_loans(&self, range: &Range<usize>, writes: bool) -> Result<()> {
        let verb = if writes { "write" } else { "read" };
        let refuse = |lent| {
            Err(Error::InUse(format!(
                "cannot {verb} elements {range:?} while a host slice of {lent:?} is alive"
            )))
        };
        self.loan_against(range, writes).map_or(Ok(()), refuse)
    }

    /// Extends a run down to a 64-byte boundary, so that its copy can be queued. Leaves the run alone
    /// if the added elements are newer at the destination, or borrowed by a host slice.
    fn aligned(&self, run: Range<usize>, from: Location) -> Range<usize> {
        let prefix = run.start - run.start % (ALIGNMENT / self.format.device_size)..run.start;
        let is_harmless = self
            .runs
            .within(&prefix)
            .all(|(_, at)| [from, Location::Both, Location::Staged].contains(&at));
        if is_harmless
            && self
                .loan_against(&prefix, from == Location::Device)
                .is_none()
        {
            prefix.start..run.end
        } else {
            run
        }
    }

    /// Brings the device up to date, on a stream or at once.
    pub(super) fn push(&mut self, range: &Range<usize>, stream: Option<&Stream>) -> Result<()> {
        check_not_capturing("a push of a `SyncedMemory`")?;
        for run in self.runs.matching(range, |at| at == Location::Unwritten) {
            transfer::set(&self.device_side(&run, stream)?, 0, stream)?;
            self.runs.set(&run, Location::Device);
        }
        let mut copies = self.runs.matching(range, |at| at == Location::Host);
        if stream.is_some() {
            copies
                .iter_mut()
                .for_each(|run| *run = self.aligned(run.clone(), Location::Host));
        }
        if self.format.converts() {
            // Convert all runs before queuing the first copy, or the host would have to wait for that
            // copy.
            for run in copies
                .iter()
                .flat_map(|copy| self.runs.matching(copy, |at| at == Location::Host))
                .collect::<Vec<_>>()
            {
                let (host, staging) = (self.host_side(&run)?, self.staging(&run)?);
                wait_for(&staging, Use::Write)?;
                // SAFETY: the host's run is current and not lent mutably, and the staging buffer is
                // idle.
                unsafe { convert(self.format.narrow, &host, &staging, run.len()) };
            }
        }
        for copy in copies {
            transfer::copy(
                &self.device_side(&copy, stream)?,
                &self.staging(&copy)?,
                stream,
            )?;
            self.relabel(&copy, Location::Host, Location::Both);
        }
        Ok(())
    }

    /// Copies what is newer on the device to the staging buffer, on a stream or at once.
    pub(super) fn pull(&mut self, range: &Range<usize>, stream: Option<&Stream>) -> Result<()> {
        check_not_capturing("a pull of a `SyncedMemory`")?;
        let mut runs = self.runs.matching(range, |at| at == Location::Device);
        // A strided write leaves many short runs. With a separate staging buffer, the bytes between the
        // runs may be copied too: in that buffer they are either equal already or unused.
        if self.format.converts() && runs.len() > MANY_RUNS {
            runs.dedup_by(|next, run| {
                let is_near = next.start - run.end < NEAR;
                run.end = if is_near { next.end } else { run.end };
                is_near
            });
        }
        for run in runs {
            let copy = if stream.is_some() {
                self.aligned(run, Location::Device)
            } else {
                run
            };
            transfer::copy(
                &self.staging(&copy)?,
                &self.device_side(&copy, None)?,
                stream,
            )?;
            self.relabel(
                &copy,
                Location::Device,
                if self.format.converts() {
                    Location::Staged
                } else {
                    Location::Both
                },
            );
        }
        Ok(())
    }

    pub(super) fn relabel(&mut self, range: &Range<usize>, old: Location, new: Location) {
        self.runs
            .matching(range, |at| at == old)
            .iter()
            .for_each(|run| self.runs.set(run, new));
    }

    /// Makes `range` ready for the host, which may then use the result until the lock is released.
    /// With `Use::Overwrite` the caller must write all of it.
    pub(super) fn host_use(&mut self, range: &Range<usize>, kind: Use) -> Result<Span> {
        self.check_loans(range, kind != Use::Read)?;
        let host = self.host_side(range)?;
        if kind != Use::Overwrite {
            self.pull(range, None)?;
        }
        wait_for(&host, kind)?;
        if kind != Use::Overwrite {
            for run in self.runs.matching(range, |at| at == Location::Staged) {
                let (staging, host) = (self.staging(&run)?, self.host_side(&run)?);
                wait_for(&staging, Use::Read)?;
                // SAFETY: the staged run has arrived, and a run that is not current is not lent out.
                unsafe { convert(self.format.widen, &staging, &host, run.len()) };
                self.runs.set(&run, Location::Both);
            }
            self.zero_on_host(range, |at| at == Location::Unwritten)?;
        }
        if kind != Use::Read {
            self.runs.set(range, Location::Host);
            // The upload comes later, within the next launch, where no observer would notice it.
            if let Some(device) = &self.device {
                let changed = device.elements(range, self.format.device_size);
                announce(None, &[BufferUse::new(&changed, Use::Overwrite)]);
            }
        }
        Ok(host)
    }

    /// Zeroes the runs that pass `test`, which no copy is reading or writing and nobody has borrowed.
    pub(super) fn zero_on_host(
        &mut self,
        range: &Range<usize>,
        test: impl Fn(Location) -> bool,
    ) -> Result<()> {
        for run in self.runs.matching(range, test) {
            let host = self.host_side(&run)?;
            // SAFETY: pinned bytes of ours that nothing else uses.
            unsafe { host.pointer().cast::<u8>().write_bytes(0, host.len()) };
            self.runs.set(&run, Location::Host);
        }
        Ok(())
    }

    /// Makes room for `capacity` elements. No handle or host slice may be alive.
    pub(super) fn grow(&mut self, capacity: usize, stream: &Stream) -> Result<()> {
        // Only `mem::forget` of a slice can have left a loan.
        self.loans.clear();
        if capacity <= self.capacity {
            return Ok(());
        }
        // Take spare room only if a side is allocated. Otherwise there is nothing to copy, and the
        // later allocation could not retry with less.
        let spare = match self.host.is_some() || self.device.is_some() {
            true => self.capacity / 2,
            false => 0,
        };
        let generous = [spare, spare / 8].map(|spare| self.capacity + spare);
        for generous in generous.into_iter().filter(|generous| *generous > capacity) {
            match self.relocate(generous, stream) {
                Err(Error::OutOfMemory { .. }) => {}
                moved => return moved,
            }
        }
        self.relocate(capacity, stream)
    }

    /// Moves the contents to new blocks of `capacity`, which is not smaller than before, on the device
    /// of `stream`. On failure nothing has changed.
    pub(super) fn relocate(&mut self, capacity: usize, stream: &Stream) -> Result<()> {
        check_not_capturing("growing or moving a `SyncedMemory`")?;
        let (all, mut new) = (
            0..self.capacity,
            Self::new(self.format, capacity, stream.device()),
        );
        for run in self.runs.matching(&all, |at| {
            matches!(at, Location::Device | Location::Both | Location::Staged)
        }) {
            // Start on 64 bytes. The added bytes are unused in the new block, or get the same values
            // again.
            let copy = run.start - run.start % (ALIGNMENT / self.format.device_size)..run.end;
            transfer::copy_on_devices(
                &new.device_side(&copy, Some(stream))?,
                &self.device_side(&copy, None)?,
                stream,
            )?;
        }
        if capacity == self.capacity {
            // A later wait for these blocks would cover a whole stream of the old device. By then that
            // stream could hold a collective that waits for the new device.
            (self.host.iter().chain(&self.narrow))
                .try_for_each(|side| wait_for(side, Use::Write))?;
            (new.host, new.narrow) = (self.host.take(), self.narrow.take());
        }
        for (run, at) in self.runs.within(&all).collect::<Vec<_>>() {
            if self.host.is_some() && matches!(at, Location::Host | Location::Both) {
                copy_pinned(&new.host_side(&run)?, &self.host_side(&run)?)?;
            }
            if self.narrow.is_some() && matches!(at, Location::Both | Location::Staged) {
                copy_pinned(&new.staging(&run)?, &self.staging(&run)?)?;
            }
            new.runs.set(&run, at);
        }
        *self = new;
        Ok(())
    }
}

fn copy_pinned(fresh: &Span, from: &Span) -> Result<()> {
    wait_for(from, Use::Read)?;
    // SAFETY: two pinned blocks of this length; nothing writes `from`, and `fresh` is new.
    unsafe {
        fresh
            .pointer()
            .cast::<u8>()
            .copy_from_nonoverlapping(from.pointer().cast(), from.len())
    };
    Ok(())
}
