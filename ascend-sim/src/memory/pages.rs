//! Reserved addresses, physical memory, and the mappings between them.
//!
//! A reservation is one allocation, of which only the mapped pages may be used. The rules are those
//! of Huawei's driver, `src/ascend_hal/svm/v2/devmm/devmm_svm.c` and
//! `src/sdk_driver/svm/v2/master/comm/svm_master_mem_map.c`.

use std::collections::BTreeMap;
use std::ops::Range;

use ascend_sys::acl::{
    ACL_ERROR_RT_FEATURE_NOT_SUPPORT, ACL_ERROR_RT_MEMORY_ALLOCATION, ACL_ERROR_RT_PARAM_INVALID,
};

use super::backing::CHUNK;
use super::{AddressSpace, Allocation, Located, Place, containing};
use crate::entry::{Call, Outcome};
use crate::finding::FindingKind;
use crate::handle::Handle;
use crate::state::State;

/// The smallest page, on which every reservation starts.
pub(crate) const PAGE: usize = 2 << 20;
/// The addresses that the driver has for one process: `DEVMM_MAX_MAPPED_RANGE`.
const MAX_RESERVED: usize = 8 << 40;

/// What is mapped in one reservation.
pub(super) struct Mappings {
    by_start: BTreeMap<usize, Handle>,
    /// One for each page.
    is_mapped: Vec<bool>,
}

/// What `aclrtMallocPhysical` gives.
pub(super) struct Physical {
    device: u32,
    size: usize,
    mapped_at: Option<usize>,
    /// A freed handle keeps its memory until it is unmapped.
    is_freed: bool,
    /// While it is not mapped, the chunks that were ever touched, by their offset.
    contents: Vec<(usize, Vec<u8>)>,
}

impl Physical {
    pub(super) fn describe(&self, handle: Handle) -> String {
        let Self { size, device, .. } = self;
        format!("physical memory {handle} ({size} bytes on device {device})")
    }
}

impl Allocation {
    fn pages(&self, addresses: &Range<usize>) -> Range<usize> {
        (addresses.start - self.start) / PAGE..(addresses.end - self.start).div_ceil(PAGE)
    }

    /// Whether a kernel may read these addresses, which start within the allocation.
    pub(crate) fn can_read(&self, addresses: Range<usize>) -> bool {
        let is_mapped =
            |mappings: &Mappings| !mappings.is_mapped[self.pages(&addresses)].contains(&false);
        addresses.end <= self.start + self.padded && self.mappings.as_ref().is_none_or(is_mapped)
    }

    pub(crate) fn is_reservation(&self) -> bool {
        self.mappings.is_some()
    }

    /// Takes the bytes out of `addresses`, which then cost the host nothing and read as garbage.
    fn take_contents(&mut self, addresses: &Range<usize>, keep: bool) -> Vec<(usize, Vec<u8>)> {
        let (mut contents, mut was_touched) = (Vec::new(), false);
        let Some(backing) = &self.backing else {
            return contents;
        };
        let bytes = addresses.start - self.start..addresses.end - self.start;
        for at in bytes.clone().step_by(CHUNK) {
            let (word, bit) = (&mut self.touched[at / CHUNK / 64], 1 << (at / CHUNK % 64));
            was_touched |= *word & bit != 0;
            if keep && *word & bit != 0 {
                contents.push((at - bytes.start, backing.region(at..at + CHUNK).to_vec()));
            }
            *word &= !bit;
        }
        if was_touched {
            backing.discard(bytes);
        }
        contents
    }
}

impl AddressSpace {
    /// The reservation counts as one of `device` until something is mapped in it.
    pub(crate) fn reserve(&mut self, device: u32, size: usize) -> Outcome<usize> {
        require!(
            size <= MAX_RESERVED - self.reserved_bytes,
            ACL_ERROR_RT_MEMORY_ALLOCATION,
            "the process has no {size} bytes of addresses left"
        );
        let size = size.next_multiple_of(PAGE);
        let mappings = Mappings {
            by_start: BTreeMap::new(),
            is_mapped: vec![false; size / PAGE],
        };
        let start = self.add(Place::Device(device), size, size, Some(mappings))?;
        self.reserved_bytes += size;
        Ok(start)
    }

    pub(crate) fn allocate_physical(&mut self, device: u32, size: usize) -> Handle {
        let handle = Handle::fresh();
        let physical = Physical {
            device,
            size,
            mapped_at: None,
            is_freed: false,
            contents: Vec::new(),
        };
        *self.bytes_used.entry(device).or_default() += size;
        self.physical.insert(handle, physical);
        handle
    }

    fn remove_physical(&mut self, handle: Handle) {
        if let Some(Physical { device, size, .. }) = self.physical.remove(&handle) {
            *self.bytes_used.entry(device).or_default() -= size;
        }
    }

    fn reservation(&mut self, address: usize) -> Outcome<&mut Allocation> {
        let start = containing(&self.live, address)
            .filter(|allocation| allocation.is_reservation())
            .map(|allocation| allocation.start);
        let found = start.and_then(|start| self.live.get_mut(&start));
        found
            .map(Box::as_mut)
            .ok_or_else(|| failure!(ACL_ERROR_RT_PARAM_INVALID, "{address:#x} is not reserved"))
    }
}

impl State {
    /// The driver frees a handle's record, so there a stale handle points to freed host memory.
    fn physical(
        &mut self,
        call: Call,
        handle: Handle,
        kind: FindingKind,
    ) -> Outcome<&mut Physical> {
        let known = self.memory.physical.get_mut(&handle);
        known.filter(|physical| !physical.is_freed).ok_or_else(|| {
            let message = format!("{handle} is not live physical memory");
            self.findings.report(kind, call, message.clone());
            failure!(ACL_ERROR_RT_PARAM_INVALID, "{message}")
        })
    }

    pub(crate) fn free_physical(&mut self, call: Call, handle: Handle) -> Outcome {
        let physical = self.physical(call, handle, FindingKind::DoubleFree)?;
        physical.is_freed = true;
        if physical.mapped_at.is_none() {
            self.memory.remove_physical(handle);
        }
        Ok(())
    }

    pub(crate) fn map(&mut self, call: Call, start: usize, size: usize, handle: Handle) -> Outcome {
        let physical = self.physical(call, handle, FindingKind::UseAfterFree)?;
        require!(
            size == physical.size,
            ACL_ERROR_RT_PARAM_INVALID,
            "the size {size} is not that of the whole {}",
            physical.describe(handle)
        );
        require!(
            physical.mapped_at.is_none(),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "mapping {handle} at two addresses at once is not simulated"
        );
        let place = Place::Device(physical.device);
        let reservation = self.memory.reservation(start)?;
        let pages = reservation.pages(&(start..start + size));
        require!(
            start.is_multiple_of(PAGE) && pages.end <= reservation.size / PAGE,
            ACL_ERROR_RT_PARAM_INVALID,
            "{size} bytes at {start:#x} are not whole pages of {reservation}"
        );
        let mappings = reservation.mappings.as_mut().expect("it is a reservation");
        require!(
            mappings.by_start.is_empty() || reservation.place == place,
            ACL_ERROR_RT_PARAM_INVALID,
            "memory of another device is mapped in the reservation of {start:#x}"
        );
        require!(
            !mappings.is_mapped[pages.clone()].contains(&true),
            ACL_ERROR_RT_PARAM_INVALID,
            "a page of the {size} bytes at {start:#x} is already mapped"
        );
        mappings.is_mapped[pages].fill(true);
        mappings.by_start.insert(start, handle);
        reservation.place = place;

        let physical = self.physical(call, handle, FindingKind::UseAfterFree)?;
        physical.mapped_at = Some(start);
        for (offset, bytes) in std::mem::take(&mut physical.contents) {
            let addresses = start + offset..start + offset + bytes.len();
            let region = self.memory.reservation(start)?.region(&addresses);
            region.inspect(|region| region.copy_from_slice(&bytes));
        }
        Ok(())
    }

    /// Unmaps at once, as CANN does, whatever is queued.
    pub(crate) fn unmap(&mut self, call: Call, start: usize) -> Outcome {
        let mappings = self.memory.reservation(start)?.mappings.as_mut();
        let handle = mappings
            .and_then(|mappings| mappings.by_start.remove(&start))
            .ok_or_else(|| {
                failure!(
                    ACL_ERROR_RT_PARAM_INVALID,
                    "no mapping starts at {start:#x}"
                )
            })?;
        let Physical { size, is_freed, .. } = self.memory.physical[&handle];
        let addresses = start..start + size;
        self.check_idle(call, "unmaps", &addresses);

        let reservation = self.memory.reservation(start)?;
        let (pages, contents) = (
            reservation.pages(&addresses),
            reservation.take_contents(&addresses, !is_freed),
        );
        let mappings = reservation.mappings.as_mut().expect("it is a reservation");
        mappings.is_mapped[pages].fill(false);
        match self.memory.physical.get_mut(&handle) {
            Some(kept) if !is_freed => (kept.mapped_at, kept.contents) = (None, contents),
            _ => self.memory.remove_physical(handle),
        }
        Ok(())
    }

    pub(crate) fn release_addresses(&mut self, call: Call, start: usize) -> Outcome {
        if let Located::Freed(what) = self.memory.locate(start) {
            self.findings
                .report(FindingKind::DoubleFree, call, format!("it frees {what}"));
        }
        let reservation = self.memory.reservation(start)?;
        let mapped = (reservation.mappings.as_ref()).map_or(0, |mappings| mappings.by_start.len());
        require!(
            reservation.start == start,
            ACL_ERROR_RT_PARAM_INVALID,
            "{start:#x} is not the start of {reservation}"
        );
        require!(
            mapped == 0,
            ACL_ERROR_RT_PARAM_INVALID,
            "{reservation} still has {mapped} mappings"
        );
        self.memory.retire(start);
        Ok(())
    }
}
