//! Checking a launch for races costs the same, however many launches came since the last wait. The
//! cost is measured by the bytes that it allocates, which is why this is a program of its own.

#[macro_use]
#[allow(dead_code, unused_imports)]
#[path = "../checks/raw.rs"]
mod raw;
mod steps;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use raw::*;

const STEPS: i64 = 200;

thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

/// Compares the median step of the last quarter with that of the first.
fn assert_flat(step: fn(i64, i64, &[Owned; 2], &Owned)) {
    Machine::new().seed(0).run(|| {
        start();
        let (memory, stream) = ([(); 2].map(|()| device(1 << 20)), stream());
        let bytes = |at| {
            let before = ALLOCATED.get();
            step(at, STEPS, &memory, &stream);
            ALLOCATED.get().wrapping_sub(before)
        };
        let mut all: Vec<_> = (0..STEPS).map(bytes).collect();
        let medians = all.chunks_mut(STEPS as usize / 4).map(|quarter| {
            quarter.sort_unstable();
            quarter[quarter.len() / 2]
        });
        let medians: Vec<_> = medians.collect();
        assert!(medians[3] <= medians[0] * 5 / 4, "{medians:?}");
        assert_eq!(sync(&stream), 0);
    });
}

#[test]
fn writing_a_position_of_a_cache_and_reading_its_prefix() {
    assert_flat(steps::extend_cache);
}

#[test]
fn writing_one_column_after_another() {
    assert_flat(steps::write_column);
}
