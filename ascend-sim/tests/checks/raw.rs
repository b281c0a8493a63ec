//! Short names for C calls.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock};

pub(crate) use ascend_sim::sys::acl::*;
pub(crate) use ascend_sim::sys::aclnn::{Aclnn, aclOpExecutor, aclTensor};
pub(crate) use ascend_sim::{FindingKind, Machine, Simulator, control};

pub(crate) static ACL: LazyLock<Acl> = LazyLock::new(|| Acl::new(Arc::new(Simulator::new())));
pub(crate) static ACLNN: LazyLock<Aclnn> = LazyLock::new(|| Aclnn::new(Arc::new(Simulator::new())));

pub(crate) type Pointer = *mut c_void;

/// Makes a C call.
macro_rules! c {
    ($table:ident.$name:ident($($argument:expr),*)) => {{
        let function = $crate::raw::$table.$name().unwrap();
        // SAFETY: host pointers are valid, and the simulator checks all others.
        #[allow(unused_unsafe)]
        unsafe { function($($argument),*) }
    }};
    ($name:ident($($argument:expr),*)) => { c!(ACL.$name($($argument),*)) };
}

/// Makes a C call that must succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(c!($($call)*), 0, "{}", $crate::raw::message()) };
}

pub(crate) fn message() -> String {
    let text = c!(aclGetRecentErrMsg());
    if text.is_null() {
        String::new()
    } else {
        // SAFETY: a C string that lives until the next call.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}

pub(crate) fn start() {
    ok!(aclInit(null()));
    ok!(aclrtSetDevice(0));
}

/// Runs `program(true)`, which must make just this kind of mistake, in `call`, and then
/// `program(false)`, which must make none. Both run in several orders of execution.
pub(crate) fn twins(kind: FindingKind, call: &str, program: impl Fn(bool)) {
    let mut machines = vec![Machine::new().seed(0)];
    // Only this finding needs the copy to be still queued.
    if kind != FindingKind::PinnedChanged {
        machines.extend([Machine::new().seed(7), Machine::new().eager()]);
    }
    for machine in machines {
        machine.clone().run(|| {
            start();
            program(true);
            let findings = control::take_findings();
            assert_eq!(
                findings.first().map(|finding| (finding.kind, finding.call)),
                Some((kind, call)),
                "{findings:?}"
            );
        });
        machine.run(|| {
            start();
            program(false);
        });
    }
}

/// Something that is destroyed at the end of its scope.
pub(crate) struct Owned<T = c_void>(pub(crate) *mut T, pub(crate) fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        (self.1)(self.0);
    }
}

impl<T> Owned<T> {
    pub(crate) fn at(&self, bytes: usize) -> *mut T {
        self.0.wrapping_byte_add(bytes)
    }

    pub(crate) fn into_raw(self) -> *mut T {
        std::mem::ManuallyDrop::new(self).0
    }
}

pub(crate) fn device(bytes: usize) -> Owned {
    let mut pointer = null_mut();
    ok!(aclrtMalloc(&mut pointer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    Owned(pointer, |pointer| ok!(aclrtFree(pointer)))
}

pub(crate) fn pinned(bytes: usize) -> Owned {
    let mut pointer = null_mut();
    ok!(aclrtMallocHost(&mut pointer, bytes));
    Owned(pointer, |pointer| ok!(aclrtFreeHost(pointer)))
}

pub(crate) fn stream() -> Owned {
    let mut stream = null_mut();
    ok!(aclrtCreateStream(&mut stream));
    Owned(stream, |stream| ok!(aclrtDestroyStream(stream)))
}

pub(crate) fn event() -> Owned {
    let mut event = null_mut();
    ok!(aclrtCreateEventExWithFlag(
        &mut event,
        ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE
    ));
    Owned(event, |event| ok!(aclrtDestroyEvent(event)))
}

pub(crate) fn set(to: Pointer, value: u8, bytes: usize, stream: &Owned) {
    ok!(aclrtMemsetAsync(to, bytes, value.into(), bytes, stream.0));
}

pub(crate) fn copy(to: Pointer, from: Pointer, bytes: usize, stream: &Owned) {
    ok!(aclrtMemcpyAsync(
        to,
        bytes,
        from,
        bytes,
        ACL_MEMCPY_DEFAULT,
        stream.0
    ));
}

pub(crate) fn read(from: Pointer, bytes: usize) -> Vec<u8> {
    let mut host = vec![0; bytes];
    ok!(aclrtMemcpy(
        host.as_mut_ptr().cast(),
        bytes,
        from,
        bytes,
        ACL_MEMCPY_DEVICE_TO_HOST
    ));
    host
}

pub(crate) fn write(to: Pointer, bytes: &[u8]) {
    ok!(aclrtMemcpy(
        to,
        bytes.len(),
        bytes.as_ptr().cast(),
        bytes.len(),
        ACL_MEMCPY_HOST_TO_DEVICE
    ));
}

pub(crate) fn sync(stream: &Owned) -> i32 {
    c!(aclrtSynchronizeStream(stream.0))
}

/// Orders `later`'s next work after `earlier`'s queued work.
pub(crate) fn order(earlier: &Owned, later: &Owned) {
    let event = event();
    ok!(aclrtRecordEvent(event.0, earlier.0));
    ok!(aclrtStreamWaitEvent(later.0, event.0));
}

pub(crate) fn view(
    data: Pointer,
    dtype: aclDataType,
    dims: &[i64],
    strides: &[i64],
    offset: i64,
) -> Owned<aclTensor> {
    let storage = 1
        + offset
        + dims
            .iter()
            .zip(strides)
            .map(|(dim, stride)| (dim - 1) * stride)
            .sum::<i64>();
    let tensor = c!(ACLNN.aclCreateTensor(
        dims.as_ptr(),
        dims.len() as u64,
        dtype,
        strides.as_ptr(),
        offset,
        ACL_FORMAT_ND,
        &storage,
        1,
        data
    ));
    Owned(tensor, |tensor| ok!(ACLNN.aclDestroyTensor(tensor)))
}

pub(crate) fn floats(data: Pointer, len: i64) -> Owned<aclTensor> {
    view(data, ACL_FLOAT, &[len], &[1], 0)
}

pub(crate) fn plan_abs(input: &Owned<aclTensor>, out: &Owned<aclTensor>) -> *mut aclOpExecutor {
    let (mut size, mut executor) = (0, null_mut());
    ok!(ACLNN.aclnnAbsGetWorkspaceSize(input.0, out.0, &mut size, &mut executor));
    executor
}

pub(crate) fn abs(input: &Owned<aclTensor>, out: &Owned<aclTensor>, stream: &Owned) {
    ok!(ACLNN.aclnnAbs(null_mut(), 0, plan_abs(input, out), stream.0));
}
