//! What a call costs besides HCCL's own function.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ascend_hccl::Reduction::Sum;
use ascend_sim::Machine;
use ascend_sim::control::{self, Counters};

use crate::model::on_each_rank;
use crate::no_ops::{Bench, CALLS};
use crate::{devices, operands};

thread_local!(static HEAP_BLOCKS: Cell<u64> = const { Cell::new(0) });

struct CountedHeap;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for CountedHeap {
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BLOCKS.with(|blocks| blocks.set(blocks.get() + 1));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }
}

#[global_allocator]
static HEAP: CountedHeap = CountedHeap;

#[test]
fn on_one_stream_a_repeated_call_makes_no_allocation_and_no_other_call() {
    Machine::new().run(|| {
        let bench = Bench::install().unwrap();
        for name in CALLS {
            let (start, call) = (HEAP_BLOCKS.get(), bench.call(name));
            call().unwrap();
            assert!(
                HEAP_BLOCKS.get() > start,
                "allocations are not being counted"
            );
            let counts = Counters::during(|| {
                let before = HEAP_BLOCKS.get();
                call().unwrap();
                assert_eq!(HEAP_BLOCKS.get(), before, "{name}");
            });
            assert_eq!(counts.total_calls(), 0, "{name}: {counts:?}");
        }
    });
}

#[test]
fn the_host_waits_for_no_stream() {
    Machine::new().eager().run(|| {
        on_each_rank(&devices(2), |rank| {
            let ((first, data), second) = (operands(rank, 4), rank.device().stream().unwrap());
            let holds = [&first, &second].map(|stream| control::hold(stream.as_raw()));
            for stream in [&first, &second, &first] {
                rank.all_reduce(&data, &data, Sum, stream).unwrap();
            }
            drop(holds);
            assert_eq!(data.to_vec().unwrap(), [12; 4]);
        });
    });
}
