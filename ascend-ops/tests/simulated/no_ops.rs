//! A back end whose operators do nothing, so that only our own share of a launch is left.

use std::ffi::c_void;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering};

use ascend_ops::{Device, Stream};
use ascend_rt::Backend;
use ascend_sim::Simulator;
use ascend_sys::Source;

static CONTEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

// A C caller cleans up its own arguments, so these may ignore any that they are given.
extern "C" fn succeed() -> i32 {
    0
}

extern "C" fn create() -> *mut c_void {
    NonNull::dangling().as_ptr()
}

extern "C" fn plan_matmul(_: usize, _: usize, _: usize, _: i8, workspace: &mut u64) -> i32 {
    *workspace = 1 << 20;
    0
}

extern "C" fn plan_kthvalue(
    _: usize,
    _: i64,
    _: i64,
    _: bool,
    _: usize,
    _: usize,
    workspace: &mut u64,
) -> i32 {
    *workspace = 1 << 20;
    0
}

extern "C" fn get_context(context: &mut *mut c_void) -> i32 {
    *context = CONTEXT.load(Ordering::Relaxed);
    if !context.is_null() {
        return 0;
    }
    let real = ascend_sys::acl::Acl::new(Arc::new(Simulator::new()))
        .aclrtGetCurrentContext()
        .unwrap();
    // SAFETY: the pointer is from a reference.
    unsafe { real(context) }
}

/// The simulator still gives devices, streams and memory.
#[derive(Debug)]
struct NoOps;

// SAFETY: each function can be called with the signature of its name.
unsafe impl Source for NoOps {
    fn symbol(&self, name: &str) -> ascend_sys::Result<NonNull<c_void>> {
        let address = match name {
            "aclrtGetCurrentContext" => get_context as *mut c_void,
            "aclnnMatmulGetWorkspaceSize" => plan_matmul as *mut c_void,
            "aclnnKthvalueGetWorkspaceSize" => plan_kthvalue as *mut c_void,
            _ if name.starts_with("aclCreate") => create as *mut c_void,
            _ if name.starts_with("aclnn") || name.starts_with("aclDestroy") => {
                succeed as *mut c_void
            }
            _ => return Simulator::new().symbol(name),
        };
        Ok(NonNull::new(address).unwrap())
    }
}

/// Installs the back end, and gives a stream for use on this thread.
pub(crate) fn stream() -> Stream {
    Backend::install(Arc::new(NoOps)).unwrap();
    ascend_sim::before_leak_check(|| drop(ascend_rt::release_caches()));
    let device = Device::new(0).unwrap();
    device.make_current().unwrap();
    CONTEXT.store(device.raw_context(), Ordering::Relaxed);
    device.stream().unwrap()
}
