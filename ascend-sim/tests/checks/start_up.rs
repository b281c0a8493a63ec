//! The calls with which a framework starts.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use ascend_sim::CannVersion;

use crate::raw::*;

fn init_with(text: &str) -> i32 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let path = CString::new(file.path().to_str().unwrap()).unwrap();
    c!(aclInit(path.as_ptr()))
}

fn current_device() -> Result<i32, i32> {
    let mut device = -1;
    match c!(aclrtGetDevice(&mut device)) {
        0 => Ok(device),
        code => Err(code),
    }
}

#[test]
fn a_thread_that_chose_no_device_gets_the_default_one() {
    Machine::new().run(|| {
        assert_eq!(
            init_with(r#"{"defaultDevice": {"default_device": "1"}}"#),
            0
        );
        assert_eq!(current_device(), Ok(1));
        assert_eq!(c!(aclrtResetDevice(1)), 107002, "asking opened it");
        for _ in 0..2 {
            let memory = device(64);
            assert!(control::alive()[0].contains("on device 1"));
            drop(memory);
            ok!(aclrtResetDevice(1));
            assert_eq!(c!(aclrtResetDevice(1)), 107002, "it was counted twice");
        }
        ok!(aclrtSetDevice(0));
        assert_eq!(current_device(), Ok(0));
        std::thread::spawn(|| drop(stream())).join().unwrap();
    });
}

#[test]
fn a_bad_init_file_is_refused_and_starts_nothing() {
    Machine::new().run(|| {
        let with_device = |id| format!(r#"{{"defaultDevice": {{"default_device": {id}}}}}"#);
        for (text, code) in [
            ("{".into(), ACL_ERROR_PARSE_FILE),
            ("[".repeat(100_000), ACL_ERROR_PARSE_FILE),
            (" ".repeat(11 << 20), ACL_ERROR_INVALID_FILE),
            (with_device("0"), ACL_ERROR_FAILURE),
            (with_device("\"01\""), ACL_ERROR_FAILURE),
            (with_device("\"2\""), ACL_ERROR_RT_INVALID_DEVICEID),
        ] {
            assert_eq!(init_with(&text), code, "{}", message());
        }
        assert_eq!(c!(aclInit(c"/".as_ptr())), ACL_ERROR_INVALID_FILE);
        assert_eq!(init_with("{}"), 0);
        assert_eq!(current_device(), Err(107002));
    });
}

#[test]
fn only_a_real_failure_of_the_runtime_is_the_last_error() {
    Machine::new().run(|| {
        ok!(aclInit(null()));
        assert_eq!(current_device(), Err(107002));
        assert_eq!(c!(aclrtGetCurrentContext(&mut null_mut())), 107002);
        assert_eq!(message(), "");
        assert_eq!(c!(aclrtFree(null_mut())), ACL_ERROR_INVALID_PARAM);
        assert_eq!(c!(aclrtPeekAtLastError(0)), 0);
        assert_eq!(c!(aclrtSetDevice(9)), 107001);
        assert_eq!(c!(aclrtPeekAtLastError(0)), 107001);
    });
}

#[test]
fn the_version_of_cann_is_the_simulated_one() {
    for (cann, expected) in [(CannVersion::V8_1, c"8.1.RC1"), (CannVersion::V9, c"9.0.0")] {
        Machine::new().cann(cann).run(|| {
            let mut version = std::mem::MaybeUninit::uninit();
            ok!(aclsysGetCANNVersion(
                ACL_PKG_NAME_CANN,
                version.as_mut_ptr()
            ));
            assert_eq!(
                // SAFETY: the call wrote the structure, and its texts are C strings.
                unsafe { CStr::from_ptr(version.assume_init_ref().version.as_ptr()) },
                expected
            );
        });
    }
}

#[test]
fn an_option_keeps_its_value_when_a_bad_one_is_refused() {
    Machine::new().run(|| {
        let mut value = -1;
        ok!(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 3));
        assert_eq!(c!(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 4)), 107000);
        assert_eq!(c!(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1)), 107002);
        ok!(aclrtGetSysParamOpt(ACL_OPT_DETERMINISTIC, &mut value));
        assert_eq!(value, 3);
    });
}
