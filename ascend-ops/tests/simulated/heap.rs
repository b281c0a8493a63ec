use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ascend_ops::{DType, Result, Tensor};
use ascend_sim::Machine;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_launch_into_an_existing_output_makes_no_heap_allocation() {
    Machine::new().run(|| {
        let stream = crate::no_ops::stream();
        let zeros = |dtype, shape: &[usize]| Tensor::zeros(&stream, dtype, shape).unwrap();
        let (x, out, row) = (
            zeros(DType::F32, &[8, 8]),
            zeros(DType::F32, &[8, 8]),
            zeros(DType::F32, &[8]),
        );
        let (indices, mask) = (zeros(DType::I64, &[8]), zeros(DType::Bool, &[8]));
        let launches = || -> Result<()> {
            x.abs_into(&out)?;
            x.t()?.add_into(&row, &out)?;
            x.mul_into(&indices, &out)?;
            x.mul_into(0.5, &out)?;
            x.masked_fill_into(&mask, 0, &out)?;
            x.matmul_into(&x, &out)?;
            x.linear_into(&x, Some(&row), &out)?;
            let tangled = x.view([2, 4, 8])?.transpose(0, 1)?;
            tangled.linear_into(&x, None, &out.view([4, 2, 8])?)?;
            x.layer_norm_into(&[8], Some(&row), None, 1e-5, &out)?;
            x.rms_norm_into(&row, 1e-5, &out)?;
            x.embedding_into(&indices, &out)?;
            x.sum_into(0, false, &row)?;
            x.kthvalue_into(1, 0, false, &row, &indices)?;
            Tensor::cat_into(&[&x.narrow(0, 4, 4)?, &x.narrow(0, 0, 4)?], 0, &out)
        };
        launches().unwrap();
        let before = ALLOCATIONS.get();
        launches().unwrap();
        assert_eq!(ALLOCATIONS.get(), before);
        x.abs().unwrap();
        assert!(
            ALLOCATIONS.get() > before,
            "allocations are not being counted"
        );
    });
}
