//! Growing and shrinking on CANN's virtual memory.
//!
//! A heap reserves addresses once, and maps a page where a block needs one. Each page has a handle of
//! its own, so any idle page can move or go back to the driver. Unmapping waits for no stream. So only
//! pages of idle blocks are unmapped, and a block is idle only once its work has finished.

use std::collections::BTreeMap;
use std::ptr::{null_mut, with_exposed_provenance_mut};

use ascend_rt::acl_call;
use ascend_rt::sys::acl::*;

use super::cache::{Cache, PAGE_HEAPS, Request};
use super::heap::{GRANULE, Heap, NodeId, Placement};
use super::{Budget, is_full, unless_full};
use crate::bounds::overlap;
use crate::{Device, Error, Result};

/// Each heap's reservation, in sixteenths of the device's memory. Gaps cost no memory but do take
/// addresses, so the largest blocks get more than the device holds. A heap that runs out of addresses
/// reserves more.
const SIXTEENTHS: [usize; PAGE_HEAPS.end] = [1, 4, 24];

/// An `aclrtDrvMemHandle`.
#[derive(Clone, Copy)]
struct Physical(usize);

impl Physical {
    fn raw(self) -> aclrtDrvMemHandle {
        with_exposed_provenance_mut(self.0)
    }
}

/// Every method expects the device to be bound.
pub(super) struct Pages {
    device: Device,
    page: usize,
    /// The size of the device's memory.
    total: usize,
    mapped: BTreeMap<usize, Physical>,
    /// Pages that are allocated but not mapped. They stay here if the call to map or free them fails.
    unmapped: Vec<Physical>,
}

/// Whether the error means that CANN, the driver or the chip has no virtual memory, as on a 310B in RC
/// mode, or the process has no addresses left.
pub(super) fn is_refusal(error: &Error) -> bool {
    let unsupported = [
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        ACL_ERROR_API_NOT_SUPPORT,
        ACL_ERROR_FEATURE_UNSUPPORTED,
    ];
    match error {
        Error::Call(failed) if failed.call == "aclrtReserveMemAddress" && is_full(error) => true,
        Error::Call(failed) => unsupported.contains(&failed.code),
        other => matches!(other, Error::Load(_)),
    }
}

/// The kind of memory that torch_npu maps, in `NPUCachingAllocator.cpp`.
fn kind_of_memory(device: &Device) -> aclrtPhysicalMemProp {
    aclrtPhysicalMemProp {
        handleType: ACL_MEM_HANDLE_TYPE_NONE,
        allocationType: ACL_MEM_ALLOCATION_TYPE_PINNED,
        memAttr: ACL_HBM_MEM_HUGE,
        location: aclrtMemLocation {
            id: device.ordinal(),
            type_: ACL_MEM_LOCATION_TYPE_DEVICE,
        },
        reserve: 0,
    }
}

impl Pages {
    pub(super) fn new(device: &Device) -> Result<Self> {
        // Check now that the functions for releasing memory exist, before anything is mapped.
        let acl = device.backend().acl();
        (acl.aclrtUnmapMem().and(acl.aclrtFreePhysical())).and(acl.aclrtReleaseMemAddress())?;
        let (mut kind, mut page) = (kind_of_memory(device), 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            acl_call!(
                device,
                aclrtMemGetAllocationGranularity(
                    &mut kind,
                    ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM,
                    &mut page
                )
            )?
        };
        if page == 0 || !page.is_multiple_of(GRANULE) {
            return Err(Error::Backend(format!(
                "the driver's pages have {page} bytes; set {}=0 to do without them",
                super::VARIABLE
            )));
        }
        Ok(Self {
            device: device.clone(),
            page,
            total: device.memory()?.total,
            mapped: BTreeMap::new(),
            unmapped: Vec::new(),
        })
    }

    pub(super) fn mapped_bytes(&self) -> usize {
        self.mapped.len() * self.page
    }

    /// Maps the pages that the request lacks: new ones while the limit and the driver allow, and then
    /// idle ones from elsewhere. Returns false if there are too few.
    pub(super) fn grow(
        &mut self,
        cache: &mut Cache,
        budget: &mut Budget,
        request: Request<'_>,
    ) -> Result<bool> {
        let (heap, own) = (cache.heap_for(request.size), cache.arena_of(request.stream));
        // Refuse at once a request that can never fit, since listing its pages could take long.
        if request.size
            > self
                .total
                .min(budget.stats.reserved.saturating_add(budget.room()))
        {
            return Ok(false);
        }
        let mut placement = cache.heaps[heap].place(request.size, own, self.page);
        if placement.is_none() {
            let usual = self.total / 16 * SIXTEENTHS[heap];
            self.reserve(&mut cache.heaps[heap], usual, request.size)?;
            placement = cache.heaps[heap].place(request.size, own, self.page);
        }
        let Some(Placement { addresses, missing }) = placement else {
            return Ok(false);
        };
        // When buffers outgrow the middle heap, move its idle pages to the largest heap. Pages never
        // move the other way here, or a loop could move them back and forth for ever. The heap of small
        // blocks keeps its pages.
        for outgrown in &mut cache.heaps[1..heap.max(1)] {
            let lacking = missing.len().saturating_sub(self.unmapped.len());
            for page in outgrown.idle_pages(self.page).into_iter().take(lacking) {
                self.unmap(outgrown, page)?;
            }
        }
        while self.unmapped.len() < missing.len() && self.allocate(budget)? {}

        let lacking = missing.len().saturating_sub(self.unmapped.len());
        if lacking > 0 {
            let idle = PAGE_HEAPS.flat_map(|other| {
                let pages = cache.heaps[other].idle_pages(self.page);
                pages.into_iter().map(move |page| (other, page))
            });
            let idle: Vec<_> = idle
                .filter(|(_, (_, start))| !overlap(&(*start..start + self.page), &addresses))
                .take(lacking)
                .collect();
            if idle.len() < lacking {
                return Ok(false);
            }
            for (other, page) in idle {
                self.unmap(&mut cache.heaps[other], page)?;
            }
            // Unmapping may have merged the holes, and so changed their ids.
            return self.grow(cache, budget, request);
        }
        for (hole, start) in missing {
            self.map(start)?;
            cache.heaps[heap].note_mapped(hole, start..start + self.page, own);
        }
        Ok(true)
    }

    /// Reserves `usual` bytes of addresses, or less if the process is short of them, but never less
    /// than `least`.
    fn reserve(&self, heap: &mut Heap, usual: usize, least: usize) -> Result<()> {
        let mut reserve = |size: usize| {
            let (size, mut start) = (size.max(least).next_multiple_of(self.page), null_mut());
            // SAFETY: the pointer is to a local. CANN 8.1 takes the flag 1 to mean huge pages.
            unsafe {
                acl_call!(
                    self.device,
                    aclrtReserveMemAddress(&mut start, size, 0, null_mut(), 1)
                )?
            };
            // The driver starts a reservation on a page: `halMemAddressReserve`.
            let start = start.expose_provenance();
            heap.add_reservation(start..start + size);
            Ok(())
        };
        match reserve(usual) {
            Err(error) if is_full(&error) => reserve(usual / 16),
            reserved => reserved,
        }
    }

    fn allocate(&mut self, budget: &mut Budget) -> Result<bool> {
        let (kind, mut handle) = (kind_of_memory(&self.device), null_mut());
        let is_allocated = budget.room() >= self.page
            // SAFETY: the pointers are to locals.
            && unless_full(unsafe {
                acl_call!(self.device, aclrtMallocPhysical(&mut handle, self.page, &kind, 0))
            })?;
        if is_allocated {
            budget.note_allocated(self.page);
            self.unmapped.push(Physical(handle.expose_provenance()));
        }
        Ok(is_allocated)
    }

    fn map(&mut self, start: usize) -> Result<()> {
        let physical = *self
            .unmapped
            .last()
            .expect("there is a page for each that is missing");
        let pointer = with_exposed_provenance_mut(start);
        // SAFETY: a page of ours that is not mapped, and a hole in a reservation of ours.
        unsafe {
            acl_call!(
                self.device,
                aclrtMapMem(pointer, self.page, 0, physical.raw(), 0)
            )?
        };
        self.unmapped.pop();
        self.mapped.insert(start, physical);
        Ok(())
    }

    fn unmap(&mut self, heap: &mut Heap, (block, start): (NodeId, usize)) -> Result<()> {
        // SAFETY: the page is wholly within an idle block, so nothing uses it.
        unsafe {
            acl_call!(
                self.device,
                aclrtUnmapMem(with_exposed_provenance_mut(start))
            )?
        };
        heap.note_unmapped(block, start..start + self.page);
        self.unmapped.extend(self.mapped.remove(&start));
        Ok(())
    }

    fn free_unmapped(&mut self, budget: &mut Budget) -> Result<()> {
        while let Some(physical) = self.unmapped.last() {
            // SAFETY: a page of ours that is not mapped.
            unsafe { acl_call!(self.device, aclrtFreePhysical(physical.raw()))? };
            self.unmapped.pop();
            budget.note_freed(self.page);
        }
        Ok(())
    }

    /// Gives back every idle page, and every reservation that is then empty. If the driver refuses to
    /// free something, the pool keeps it.
    pub(super) fn release(&mut self, cache: &mut Cache, budget: &mut Budget) -> Result<()> {
        self.free_unmapped(budget)?;
        for heap in &mut cache.heaps[PAGE_HEAPS] {
            for page in heap.idle_pages(self.page) {
                self.unmap(heap, page)?;
                self.free_unmapped(budget)?;
            }
            let mut released = Ok(());
            for addresses in heap.take_empty_reservations() {
                let start = with_exposed_provenance_mut(addresses.start);
                // SAFETY: a reservation of ours, in which nothing is mapped.
                let release = || unsafe { acl_call!(self.device, aclrtReleaseMemAddress(start)) };
                released = released.and_then(|()| release());
                if released.is_err() {
                    heap.add_reservation(addresses);
                }
            }
            released?;
        }
        Ok(())
    }
}
