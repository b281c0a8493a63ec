//! Streams that are gone cost nothing later. Work is measured by the bytes that it allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ascend_mem::rt::sim::{Machine, control};
use ascend_mem::{Device, DeviceBuffer};

use crate::stream;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

/// The least of several steps is taken, since a growing table allocates now and then.
fn assert_flat(mut step: impl FnMut()) {
    let mut bytes = || {
        let before = ALLOCATED.get();
        step();
        ALLOCATED.get().wrapping_sub(before)
    };
    let [early, _, late] = [20, 500, 20].map(|steps| (0..steps).map(|_| bytes()).min().unwrap());
    assert!(late <= early * 3 / 2, "{early} bytes a step, then {late}");
}

#[test]
fn buffers_that_outlive_their_streams_do_not_slow_their_device() {
    Machine::new().run(|| {
        let (device, mut buffers) = (Device::new(0).unwrap(), Vec::new());
        assert_flat(|| {
            buffers.push(DeviceBuffer::<u8>::zeroed(&device.shared_stream().unwrap(), 8).unwrap());
            device.synchronize().unwrap();
        });
    });
}

#[test]
fn a_value_passes_through_many_streams_after_a_fault_at_a_flat_cost() {
    Machine::new().run(|| {
        let faulty = stream(0);
        control::fault(faulty.as_raw(), 507015);
        let mut value = DeviceBuffer::<u8>::zeroed(&faulty, 8).unwrap();
        faulty.synchronize().unwrap_err();
        assert_flat(|| value = value.to_device(&stream(0)).unwrap());
        assert_eq!(value.to_vec().unwrap_err().code(), Some(507015));
    });
}
