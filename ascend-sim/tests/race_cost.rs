//! Checking a launch for races costs the same, however many launches came since the last wait. The
//! cost is measured by the bytes that it allocates, which is why this is a program of its own.

#[macro_use]
#[allow(dead_code, unused_imports)]
#[path = "checks/raw.rs"]
mod raw;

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
fn assert_flat(step: impl Fn(i64, &Owned, &Owned, &Owned)) {
    Machine::new().seed(0).run(|| {
        start();
        let (cache, other, stream) = (device(1 << 20), device(1 << 20), stream());
        let bytes = |at| {
            let before = ALLOCATED.get();
            step(at, &cache, &other, &stream);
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
    assert_flat(|at, cache, other, stream| {
        let part = |memory: &Owned, first, len| {
            view(
                memory.0,
                ACL_FLOAT,
                &[4, len, 8],
                &[STEPS * 8, 8, 1],
                first * 8,
            )
        };
        abs(&part(other, at, 1), &part(cache, at, 1), stream);
        abs(&part(cache, 0, at + 1), &part(other, 0, at + 1), stream);
    });
}

#[test]
fn writing_one_column_after_another() {
    assert_flat(|at, matrix, other, stream| {
        let column = view(matrix.0, ACL_FLOAT, &[8], &[STEPS], at);
        abs(&floats(other.0, 8), &column, stream);
    });
}
