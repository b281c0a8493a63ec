use std::ptr::null_mut;

use crate::raw::FindingKind::*;
use crate::raw::*;

const PAGE: usize = 2 << 20;

fn kind(device: u32, attribute: aclrtMemAttr) -> aclrtPhysicalMemProp {
    aclrtPhysicalMemProp {
        handleType: ACL_MEM_HANDLE_TYPE_NONE,
        allocationType: ACL_MEM_ALLOCATION_TYPE_PINNED,
        memAttr: attribute,
        location: aclrtMemLocation {
            id: device,
            type_: ACL_MEM_LOCATION_TYPE_DEVICE,
        },
        reserve: 0,
    }
}

fn reserve(pages: usize) -> Owned {
    let mut start = null_mut();
    ok!(aclrtReserveMemAddress(
        &mut start,
        pages * PAGE,
        0,
        null_mut(),
        1
    ));
    Owned(start, |start| ok!(aclrtReleaseMemAddress(start)))
}

fn physical(device: u32, pages: usize) -> Owned {
    let (mut handle, kind) = (null_mut(), kind(device, ACL_HBM_MEM_HUGE));
    ok!(aclrtMallocPhysical(&mut handle, pages * PAGE, &kind, 0));
    Owned(handle, |handle| ok!(aclrtFreePhysical(handle)))
}

fn map(start: Pointer, page: &Owned) -> Owned {
    ok!(aclrtMapMem(start, PAGE, 0, page.0, 0));
    Owned(start, |start| ok!(aclrtUnmapMem(start)))
}

fn free_pages() -> usize {
    let (mut free, mut total) = (0, 0);
    ok!(aclrtGetMemInfo(ACL_HBM_MEM, &mut free, &mut total));
    free / PAGE
}

#[test]
fn neighbouring_mappings_are_one_range_and_a_page_takes_its_bytes_with_it() {
    Machine::new().run(|| {
        start();
        let (addresses, pages) = (reserve(4), [physical(0, 1), physical(0, 1)]);
        let (first, second) = (
            map(addresses.0, &pages[0]),
            map(addresses.at(PAGE), &pages[1]),
        );
        write(addresses.at(PAGE - 2), &[1, 2, 3, 4]);
        drop(second);
        assert_eq!(read(first.at(PAGE - 2), 2), [1, 2]);
        let moved = map(addresses.at(3 * PAGE), &pages[1]);
        assert_eq!(read(moved.0, 2), [3, 4]);
        let fresh = map(addresses.at(PAGE), &physical(0, 1));
        assert_eq!(read(fresh.0, 2), [0xDE, 0x7F]);
    });
}

#[test]
fn only_physical_memory_counts_and_until_it_is_both_freed_and_unmapped() {
    Machine::new().memory(3 * PAGE).run(|| {
        start();
        let (addresses, page) = (reserve(1000), physical(0, 1));
        let (mapping, kind) = (map(addresses.0, &page), kind(0, ACL_HBM_MEM_HUGE));
        drop(page);
        assert_eq!((free_pages(), control::alive().len()), (2, 2));
        assert_eq!(
            c!(aclrtMallocPhysical(&mut null_mut(), 2 * PAGE + 1, &kind, 0)),
            207001
        );
        drop(mapping);
        assert_eq!(free_pages(), 3);
    });
}

#[test]
fn a_page_must_be_mapped_when_it_is_used() {
    twins(Unmapped, "aclrtMemsetAsync", |buggy| {
        let (addresses, stream) = (reserve(2), stream());
        let mapping = map(addresses.0, &physical(0, 1));
        set(mapping.0, 1, PAGE + usize::from(buggy), &stream);
        sync(&stream);
    });
    twins(Unmapped, "aclnnAbs", |buggy| {
        let (addresses, out, stream) = (reserve(1), device(16), stream());
        let mapping = map(addresses.0, &physical(0, 1));
        let _mapping = (!buggy).then_some(mapping);
        abs(&floats(addresses.0, 4), &floats(out.0, 4), &stream);
        sync(&stream);
    });
}

#[test]
fn the_padding_after_a_tensor_must_be_mapped() {
    twins(OutOfBounds, "aclnnAbs", |buggy| {
        let (addresses, stream) = (reserve(2), stream());
        let mapping = map(addresses.0, &physical(0, 1));
        let tensor = floats(mapping.at(PAGE - if buggy { 32 } else { 64 }), 8);
        abs(&tensor, &tensor, &stream);
        sync(&stream);
    });
}

#[test]
fn unmapping_does_not_wait_for_the_work_on_its_page() {
    twins(Race, "aclrtUnmapMem", |buggy| {
        let (addresses, stream) = (reserve(2), stream());
        let [first, second] = [0, PAGE].map(|at| map(addresses.at(at), &physical(0, 1)));
        set(first.at(PAGE - 64), 1, 64 + usize::from(buggy), &stream);
        drop(second);
        sync(&stream);
    });
}

#[test]
fn a_handle_or_a_reservation_is_not_used_after_it_is_freed() {
    twins(DoubleFree, "aclrtFreePhysical", |buggy| {
        let freed = physical(0, 1).0;
        assert!(!buggy || c!(aclrtFreePhysical(freed)) == 107000);
    });
    twins(DoubleFree, "aclrtReleaseMemAddress", |buggy| {
        let freed = reserve(1).0;
        assert!(!buggy || c!(aclrtReleaseMemAddress(freed)) == 107000);
    });
    twins(UseAfterFree, "aclrtMapMem", |buggy| {
        let (addresses, freed) = (reserve(1), physical(0, 1).0);
        assert!(!buggy || c!(aclrtMapMem(addresses.0, PAGE, 0, freed, 0)) == 107000);
    });
}

#[test]
fn only_a_queued_copy_takes_mapped_memory_to_another_device() {
    twins(WrongDevice, "aclrtMemcpy", |buggy| {
        let addresses = reserve(1);
        let here = map(addresses.0, &physical(0, 1));
        ok!(aclrtDeviceEnablePeerAccess(1, 0));
        ok!(aclrtSetDevice(1));
        ok!(aclrtDeviceEnablePeerAccess(0, 0));
        let (there, stream) = (device(64), stream());
        match buggy {
            true => ok!(aclrtMemcpy(there.0, 64, here.0, 64, ACL_MEMCPY_DEFAULT)),
            false => copy(there.0, here.0, 64, &stream),
        }
        sync(&stream);
    });
}

#[test]
fn each_wrong_argument_gets_canns_code() {
    Machine::new().soc("Ascend310P3").run(|| {
        start();
        let (addresses, plain) = (reserve(4), device(64));
        let (one, two, far) = (physical(0, 1), physical(0, 2), physical(1, 1));
        let mapping = map(addresses.at(PAGE), &physical(0, 1));
        let reserve = |size, alignment, flags| {
            c!(aclrtReserveMemAddress(
                &mut null_mut(),
                size,
                alignment,
                null_mut(),
                flags
            ))
        };
        let malloc = |size, device, attribute, flags| {
            c!(aclrtMallocPhysical(
                &mut null_mut(),
                size,
                &kind(device, attribute),
                flags
            ))
        };
        let map = |at, size, offset, page: &Owned, flags| {
            c!(aclrtMapMem(addresses.at(at), size, offset, page.0, flags))
        };
        let cases = [
            (reserve(0, 0, 0), 100000),
            (reserve(1, 0, 2), 100000),
            (reserve(1, PAGE, 0), 107000),
            (reserve(usize::MAX, 0, 0), 207001),
            (malloc(0, 0, ACL_HBM_MEM_HUGE, 0), 100000),
            (malloc(PAGE, 0, ACL_HBM_MEM_HUGE, 1), 100000),
            (malloc(PAGE, 0, ACL_DDR_MEM_HUGE, 0), 100000),
            (malloc(PAGE, 2, ACL_HBM_MEM_HUGE, 0), 107001),
            (malloc(PAGE, 0, ACL_HBM_MEM_HUGE1G, 0), 207000),
            (malloc(usize::MAX, 0, ACL_HBM_MEM_HUGE, 0), 207001),
            (map(0, PAGE, 0, &one, 1), 100000),
            (map(0, PAGE, 64, &one, 0), 107000),
            (map(2 * PAGE, PAGE, 0, &two, 0), 107000),
            (map(2 * PAGE + 64, PAGE, 0, &one, 0), 107000),
            (map(0, 2 * PAGE, 0, &two, 0), 107000),
            (map(3 * PAGE, 2 * PAGE, 0, &two, 0), 107000),
            (map(0, PAGE, 0, &far, 0), 107000),
            (c!(aclrtMapMem(plain.0, PAGE, 0, one.0, 0)), 107000),
            (c!(aclrtUnmapMem(null_mut())), 100000),
            (c!(aclrtUnmapMem(addresses.0)), 107000),
            (c!(aclrtUnmapMem(mapping.at(64))), 107000),
            (c!(aclrtReleaseMemAddress(addresses.0)), 107000),
            (c!(aclrtReleaseMemAddress(plain.0)), 107000),
            (c!(aclrtFree(addresses.0)), 107000),
        ];
        for (index, (code, expected)) in cases.into_iter().enumerate() {
            assert_eq!(code, expected, "case {index}");
        }
    });
}

#[test]
fn the_granularity_is_that_of_the_kind_of_page() {
    Machine::new().run(|| {
        start();
        for (attribute, expected) in [(ACL_HBM_MEM_HUGE, PAGE), (ACL_HBM_MEM_HUGE1G, 1 << 30)] {
            let mut bytes = 0;
            ok!(aclrtMemGetAllocationGranularity(
                &mut kind(0, attribute),
                0,
                &mut bytes
            ));
            assert_eq!(bytes, expected);
        }
    });
}
