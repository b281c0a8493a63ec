//! What errors say after queued work has failed.

use ascend_rt::sim::{Machine, control};

use crate::stream;

#[test]
fn the_first_fault_is_named_by_every_later_failure_on_its_device() {
    Machine::new().run(|| {
        let (first, second, far) = (stream(0), stream(0), stream(1));
        control::fault(first.as_raw(), 507015);
        first.synchronize().unwrap_err();
        for stream in [&first, &second] {
            control::fault(stream.as_raw(), 507035);
            assert_eq!(stream.synchronize().unwrap_err().code(), Some(507015));
        }

        for (stream, follows_fault) in [(&second, true), (&far, false)] {
            control::fail_call("aclrtRecordEvent", 1, 107000);
            let error = stream.record_event().unwrap_err();
            assert_eq!(error.code(), Some(107000));
            assert_eq!(
                error.to_string().contains("507015"),
                follows_fault,
                "{error}"
            );
            assert_eq!(error.is_device_fault(), follows_fault);
        }
    });
}

#[test]
fn a_stream_is_not_destroyed_with_a_fault_that_nobody_has_collected() {
    Machine::new().run(|| {
        let stream = stream(0);
        let device = stream.device().clone();
        control::fault(stream.as_raw(), 507015);
        control::fail_call("aclrtSynchronizeStream", 1, 107000);
        drop(stream);
        assert_eq!(device.synchronize().unwrap_err().code(), Some(507015));
    });
}

#[test]
fn each_code_of_a_missing_kernels_package_comes_with_the_advice() {
    Machine::new().run(|| {
        let stream = stream(0);
        for code in [561003, 561103, 561107, 561108, 561112] {
            let error = stream.device().check("aclnnAbsGetWorkspaceSize", code);
            let error = error.unwrap_err().to_string();
            assert!(error.contains("kernels package"), "{error}");
        }
    });
}
