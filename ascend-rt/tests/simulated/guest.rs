//! Sharing a process with other users of CANN, and failing without panics.

use std::cell::RefCell;
use std::ptr::{null, null_mut};

use ascend_rt::sim::Machine;
use ascend_rt::sim::control::{self, Counters};
use ascend_rt::{Backend, Device, Stream, acl_call};

fn current_context(device: &Device) -> *mut std::ffi::c_void {
    let mut context = null_mut();
    // SAFETY: the pointer is to a local.
    unsafe { acl_call!(device, aclrtGetCurrentContext(&mut context)).unwrap() };
    context
}

#[test]
fn someone_elses_init_and_reset_do_no_harm_and_we_never_finalize() {
    Machine::new().run(|| {
        let acl = Backend::get().unwrap().acl();
        // SAFETY: plain calls, as torch_npu makes them.
        unsafe {
            assert_eq!(
                [
                    acl.aclInit().unwrap()(null()),
                    acl.aclrtSetDevice().unwrap()(0)
                ],
                [0, 0]
            )
        };
        let ours = Counters::during(|| {
            let stream = Device::new(0).unwrap().stream().unwrap();
            // SAFETY: it gives up the other library's reference.
            unsafe { assert_eq!(acl.aclrtResetDevice().unwrap()(0), 0) };
            stream.synchronize().unwrap();
        });
        assert_eq!(
            (
                ours.calls_matching("Finalize"),
                ours.calls_matching("ResetDevice")
            ),
            (0, 1)
        );
    });
}

#[test]
fn finalize_happens_when_asked() {
    Machine::new().run(|| {
        let device = Device::new(1).unwrap();
        device.stream().unwrap().record_event().unwrap();
        // SAFETY: nothing is alive or used afterwards.
        let counted = Counters::during(|| unsafe { device.backend().finalize().unwrap() });
        assert_eq!(
            (
                counted.calls("aclrtResetDevice"),
                counted.calls("aclFinalize")
            ),
            (1, 1)
        );
    });
}

#[test]
fn every_call_puts_back_the_threads_own_context() {
    Machine::new().run(|| {
        let (one, mut theirs) = (Device::new(1).unwrap(), null_mut());
        // SAFETY: the pointer is to a local.
        unsafe { acl_call!(one, aclrtCreateContext(&mut theirs, 1)).unwrap() };
        let zero = Device::new(0).unwrap();
        let stream = zero.stream().unwrap();
        stream.record_event().unwrap().synchronize().unwrap();
        zero.enable_peer_access(&one).unwrap();
        drop(stream);
        zero.synchronize().unwrap();
        assert_eq!(current_context(&zero), theirs);
        // SAFETY: nothing of it is alive.
        unsafe { acl_call!(one, aclrtDestroyContext(theirs)).unwrap() };
        // A thread that has none keeps ours.
        zero.memory().unwrap();
        assert_eq!(current_context(&zero), zero.raw_context());
    });
}

#[test]
fn an_error_has_the_call_code_symbol_device_message_and_advice() {
    Machine::new().run(|| {
        let device = Device::new(1).unwrap();
        control::fail_call("aclrtCreateStream", 1, 207008);
        let error = device.stream().unwrap_err();
        let expected = "aclrtCreateStream failed on device 1 with 207008 (ACL_ERROR_RT_NO_STREAM_RESOURCE): \
                        ascend-sim: aclrtCreateStream: injected failure. Drop the streams";
        assert!(error.to_string().starts_with(expected), "{error}");
        assert_eq!(error.code(), Some(207008));
    });
}

#[test]
fn a_failure_in_drop_comes_with_the_next_synchronize_and_says_where_from() {
    Machine::new().run(|| {
        let device = Device::new(0).unwrap();
        control::fail_call("aclrtDestroyStream", 1, 507899);
        drop(device.stream().unwrap());
        let stream = device.stream().unwrap();
        let error = stream.synchronize().unwrap_err().to_string();
        assert!(
            error.starts_with("earlier, while dropping a stream: aclrtDestroyStream failed"),
            "{error}"
        );
        stream.synchronize().unwrap();
    });
}

#[test]
fn a_handle_in_a_thread_local_may_fail_to_drop_at_thread_exit() {
    thread_local!(static KEPT: RefCell<Option<Stream>> = const { RefCell::new(None) });
    Machine::new().run(|| {
        let device = Device::new(0).unwrap();
        for nth in 1..5 {
            let stream = device.stream().unwrap();
            let exiting = std::thread::spawn(move || {
                KEPT.set(Some(stream));
                control::fail_any_call(nth, 107000);
            });
            exiting.join().unwrap();
            assert_eq!(control::stop_failing().len(), 1);
            assert_eq!(device.synchronize().unwrap_err().code(), Some(107000));
        }
    });
}
