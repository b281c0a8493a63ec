//! Device and pinned allocations, and the checks on every use of them.
//!
//! Device addresses lie where the host has nothing mapped, and are never handed out twice, so one
//! that belongs to no live allocation is known to be freed.

mod backing;
mod pages;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ascend_sys::acl::{ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_ERROR_RT_PARAM_INVALID};
use rustc_hash::FxHashMap;

use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::{Handle, Table};
use crate::race::{Access, Footprint, History, Use};
use crate::state::State;
pub(crate) use backing::Region;
use backing::{Backing, CHUNK};
pub(crate) use pages::PAGE;
use pages::{Mappings, Physical};

const DEVICE_ADDRESSES: Range<usize> = 0x00A0_0000_0000_0000..0x00B0_0000_0000_0000;
/// Unused addresses after each device allocation, so that an overrun does not land in the next.
const GUARD: usize = 4096;
/// Freed allocations are remembered by name up to this count, and pinned ones, whose addresses the
/// host could reuse, are kept from it up to this many bytes.
const REMEMBERED: usize = 1024;
const QUARANTINE_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Device(u32),
    Pinned,
}

pub(crate) struct Allocation {
    pub(crate) start: usize,
    /// What the program asked for.
    pub(crate) size: usize,
    /// With CANN's padding, which kernels may read.
    pub(crate) padded: usize,
    pub(crate) place: Place,
    /// `None` for device memory that has been freed.
    backing: Option<Arc<Backing>>,
    /// One bit for each chunk that has had its garbage, which is written on first use.
    touched: Vec<u64>,
    history: History,
    /// Only reserved addresses have these.
    mappings: Option<Mappings>,
    /// Whether it was allocated for copies between devices.
    pub(crate) is_for_peers: bool,
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.is_reservation() {
            true => "reservation",
            false => "allocation",
        };
        write!(f, "{noun} {:#x} ({} bytes ", self.start, self.size)?;
        match self.place {
            Place::Device(device) => write!(f, "on device {device})"),
            Place::Pinned => write!(f, "pinned)"),
        }
    }
}

impl Allocation {
    fn region(&mut self, bounds: &Range<usize>) -> Option<Region> {
        let backing = self.backing.as_ref()?;
        let range = bounds.start - self.start..bounds.end - self.start;
        let mut chunk = range.start / CHUNK;
        while chunk * CHUNK < range.end {
            let (word, bit) = (&mut self.touched[chunk / 64], 1 << (chunk % 64));
            if *word & bit == 0 {
                *word |= bit;
                backing
                    .region(chunk * CHUNK..self.size.min((chunk + 1) * CHUNK))
                    .fill_with_garbage();
            }
            chunk = if *word == u64::MAX {
                (chunk / 64 + 1) * 64
            } else {
                chunk + 1
            };
        }
        Some(backing.region(range))
    }
}

/// What an address belongs to.
pub(crate) enum Located<'a> {
    Live(&'a Allocation),
    /// With a description.
    Freed(String),
    Pageable,
}

#[derive(Default)]
pub(crate) struct AddressSpace {
    live: BTreeMap<usize, Box<Allocation>>,
    freed: BTreeMap<usize, Box<Allocation>>,
    freed_order: VecDeque<usize>,
    quarantined_bytes: usize,
    device_addresses_used: usize,
    bytes_used: FxHashMap<u32, usize>,
    physical: Table<Physical>,
    reserved_bytes: usize,
}

fn containing(
    allocations: &BTreeMap<usize, Box<Allocation>>,
    address: usize,
) -> Option<&Allocation> {
    let (_, allocation) = allocations.range(..=address).next_back()?;
    let reach = if allocation.place == Place::Pinned {
        allocation.size
    } else {
        allocation.padded + GUARD
    };
    (address - allocation.start < reach).then_some(allocation)
}

impl AddressSpace {
    pub(crate) fn used(&self, device: u32) -> usize {
        self.bytes_used.get(&device).copied().unwrap_or(0)
    }

    pub(crate) fn alive(&self) -> impl Iterator<Item = String> {
        let physical = (self.physical.iter()).map(|(handle, memory)| memory.describe(*handle));
        self.live.values().map(ToString::to_string).chain(physical)
    }

    pub(crate) fn allocate(&mut self, place: Place, size: usize, padded: usize) -> Outcome<usize> {
        let start = self.add(place, size, padded, None)?;
        if let Place::Device(device) = place {
            *self.bytes_used.entry(device).or_default() += padded;
        }
        Ok(start)
    }

    pub(crate) fn mark_for_peers(&mut self, start: usize) {
        let allocation = self.live.entry(start);
        allocation.and_modify(|allocation| allocation.is_for_peers = true);
    }

    fn add(
        &mut self,
        place: Place,
        size: usize,
        padded: usize,
        mappings: Option<Mappings>,
    ) -> Outcome<usize> {
        let backing = Backing::new(size).ok_or_else(|| {
            failure!(
                ACL_ERROR_RT_MEMORY_ALLOCATION,
                "the host has no room for {size} bytes"
            )
        })?;
        let start = match place {
            Place::Pinned => backing.start().expose_provenance(),
            Place::Device(_) => {
                let unused = DEVICE_ADDRESSES.start + self.device_addresses_used;
                let start = match mappings {
                    Some(_) => unused.next_multiple_of(PAGE),
                    // An odd multiple of 64, since CANN promises no more alignment than that.
                    None => unused + 64,
                };
                require!(
                    DEVICE_ADDRESSES.contains(&(start + padded + GUARD)),
                    ACL_ERROR_RT_MEMORY_ALLOCATION,
                    "out of device addresses"
                );
                self.device_addresses_used +=
                    (start - unused + padded + GUARD).next_multiple_of(128);
                start
            }
        };
        let touched = vec![0; size.div_ceil(CHUNK * 64)];
        let mut allocation = Allocation {
            start,
            size,
            padded,
            place,
            backing: Some(backing),
            touched,
            history: History::default(),
            mappings,
            is_for_peers: false,
        };
        if place == Place::Pinned {
            allocation.region(&(start..start + size));
        }
        self.live.insert(start, Box::new(allocation));
        Ok(start)
    }

    pub(crate) fn locate(&self, address: usize) -> Located<'_> {
        if let Some(allocation) = containing(&self.live, address) {
            Located::Live(allocation)
        } else if let Some(allocation) = containing(&self.freed, address) {
            Located::Freed(format!("freed {allocation}"))
        } else if DEVICE_ADDRESSES.contains(&address) {
            Located::Freed(format!(
                "device address {address:#x}, which is in no live allocation"
            ))
        } else {
            Located::Pageable
        }
    }

    fn retire(&mut self, start: usize) {
        let Some(mut allocation) = self.live.remove(&start) else {
            return;
        };
        allocation.history = History::default();
        match allocation.place {
            Place::Device(device) => {
                match allocation.is_reservation() {
                    true => self.reserved_bytes -= allocation.size,
                    false => *self.bytes_used.entry(device).or_default() -= allocation.padded,
                }
                (allocation.backing, allocation.touched) = (None, Vec::new());
            }
            Place::Pinned => self.quarantined_bytes += allocation.size,
        }
        self.freed.insert(start, allocation);
        self.freed_order.push_back(start);
        while self.freed.len() > REMEMBERED || self.quarantined_bytes > QUARANTINE_BYTES {
            let Some(oldest) = self
                .freed_order
                .pop_front()
                .and_then(|start| self.freed.remove(&start))
            else {
                break;
            };
            self.quarantined_bytes -= if oldest.place == Place::Pinned {
                oldest.size
            } else {
                0
            };
        }
    }
}

fn describe_race(
    allocation: &Allocation,
    verb: &str,
    bounds: &Range<usize>,
    stream: Option<Handle>,
    earlier: Use,
) -> String {
    let who = stream.map_or("the host".into(), |stream| format!("stream {stream}"));
    let bytes = bounds.start - allocation.start..bounds.end - allocation.start;
    let (call, other, earlier) = (earlier.call.0, earlier.stream, verb_of(earlier.access));
    format!(
        "{who} {verb} bytes {bytes:?} of {allocation}, not ordered after {call} on stream {other}, which {earlier} there"
    )
}

fn verb_of(access: Access) -> &'static str {
    if access == Access::Write {
        "writes"
    } else {
        "reads"
    }
}

impl State {
    /// Checks a use of device or pinned memory by the next task of `stream`, or by the host now.
    /// Gives `None` after a finding that leaves no bytes to work on.
    pub(crate) fn use_memory(
        &mut self,
        call: Call,
        stream: Option<Handle>,
        footprint: &Footprint,
        access: Access,
    ) -> Option<Region> {
        let (bounds, verb) = (&footprint.bounds, verb_of(access));
        let (kind, message) = match self.memory.locate(bounds.start) {
            Located::Freed(what) => (FindingKind::UseAfterFree, format!("it {verb} {what}")),
            Located::Pageable => (
                FindingKind::Pageable,
                format!("it {verb} {:#x}, which CANN did not allocate", bounds.start),
            ),
            Located::Live(allocation) if bounds.end > allocation.start + allocation.size => {
                let bytes = bounds.start - allocation.start..bounds.end - allocation.start;
                (
                    FindingKind::OutOfBounds,
                    format!("it {verb} bytes {bytes:?} of {allocation}"),
                )
            }
            Located::Live(allocation) if !allocation.can_read(bounds.clone()) => {
                let bytes = bounds.start - allocation.start..bounds.end - allocation.start;
                (
                    FindingKind::Unmapped,
                    format!("it {verb} bytes {bytes:?} of {allocation}, which are not all mapped"),
                )
            }
            Located::Live(allocation) => {
                let start = allocation.start;
                if let Some(earlier) =
                    allocation
                        .history
                        .race(&self.engine, stream, footprint, access)
                {
                    let task = (earlier.stream, earlier.count);
                    let message = describe_race(allocation, verb, bounds, stream, earlier);
                    if self.is_ordered_after(stream, task) {
                        return self.use_memory(call, stream, footprint, access);
                    }
                    self.report_race(call, stream, task, message);
                }
                let allocation = self.memory.live.get_mut(&start)?;
                if let Some(stream) = stream {
                    allocation
                        .history
                        .record(&self.engine, call, stream, footprint, access);
                }
                return allocation.region(bounds);
            }
        };
        self.findings.report(kind, call, message);
        None
    }

    /// Whether a queued task has yet to write these bytes.
    pub(crate) fn awaits_write(&self, bounds: Range<usize>) -> bool {
        containing(&self.memory.live, bounds.start)
            .is_some_and(|allocation| allocation.history.awaits_write(&self.engine, bounds))
    }

    /// Reports the queued work on live memory that the host is about to take away.
    fn check_idle(&mut self, call: Call, verb: &str, addresses: &Range<usize>) {
        if let Some(allocation) = containing(&self.memory.live, addresses.start)
            && let Some(all) = Footprint::dense(addresses.start, addresses.len())
            && let Some(earlier) =
                (allocation.history).race(&self.engine, None, &all, Access::Write)
        {
            let task = (earlier.stream, earlier.count);
            let message = describe_race(allocation, verb, addresses, None, earlier);
            if self.is_ordered_after(None, task) {
                return self.check_idle(call, verb, addresses);
            }
            self.findings.report(FindingKind::Race, call, message);
        }
    }

    /// Frees at once, as CANN does, whatever is queued.
    pub(crate) fn free(&mut self, call: Call, address: usize, pinned: bool) -> Outcome {
        let problem = match self.memory.locate(address) {
            Located::Live(allocation)
                if allocation.start == address
                    && (allocation.place == Place::Pinned) == pinned
                    && !allocation.is_reservation() =>
            {
                self.check_idle(call, "frees", &(address..address + allocation.size));
                self.memory.retire(address);
                return Ok(());
            }
            Located::Live(allocation) => format!("it cannot free {address:#x}, in {allocation}"),
            Located::Pageable => format!("CANN did not allocate {address:#x}"),
            Located::Freed(what) => {
                // CANN reuses addresses, so there this may succeed and free someone else's memory.
                self.findings
                    .report(FindingKind::DoubleFree, call, format!("it frees {what}"));
                format!("it frees {what}")
            }
        };
        Err(failure!(ACL_ERROR_RT_PARAM_INVALID, "{problem}"))
    }
}
