//! Named ranges, which appear in the trace.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicU64, Ordering};

use ascend_sys::acl::aclrtStream;
use ascend_sys::mstx::mstxRangeId;

use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::trace;

c_functions! { mstx:
    mstxRangeStartA(name: *const c_char, stream: aclrtStream) -> mstxRangeId = start, [Infallible];
    mstxRangeEnd(id: mstxRangeId) -> () = end, [Infallible];
}

unsafe fn start(call: Call, name: *const c_char, _: Handle) -> Outcome<u64> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if name.is_null() {
        return Err(call.null());
    }
    let id = NEXT.fetch_add(1, Ordering::Relaxed);
    // SAFETY: the caller gave a C string.
    trace::begin_range(id, unsafe { CStr::from_ptr(name) });
    Ok(id)
}

fn end(_: Call, id: mstxRangeId) -> Outcome {
    trace::end_range(id);
    Ok(())
}
