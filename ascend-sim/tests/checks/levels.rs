//! `ASCEND_SIM_CHECKS`: which mistakes are findings, and what a finding does.

use std::ptr::null;

use crate::raw::*;

fn at(level: &str) -> Machine {
    Machine::new().env("ASCEND_SIM_CHECKS", level)
}

fn kinds() -> Vec<FindingKind> {
    let findings = control::take_findings();
    findings.iter().map(|finding| finding.kind).collect()
}

#[test]
fn only_strict_objects_to_what_a_chip_accepts() {
    use FindingKind::*;
    for level in ["strict", "hardware", "warn"] {
        at(level).run(|| {
            start();
            let (memory, host, stream) = (device(256), pinned(256), stream());
            let mut pageable = [7u8; 64];
            copy(memory.0, pageable.as_mut_ptr().cast(), 64, &stream);
            set(host.0, 9, 256, &stream);
            copy(memory.at(68), host.at(4), 8, &stream);
            copy(memory.0, memory.0, 64, &stream);
            let empty = c!(aclrtMemsetAsync(memory.0, 0, 0, 0, stream.0));
            let status = sync(&stream);
            assert_eq!(read(memory.0, 64), [7; 64]);
            assert_eq!(read(memory.at(68), 8), [9; 8]);
            ok!(aclFinalize());

            let strict = vec![Pageable, Misaligned, Overlap, Leak, Leak, Leak];
            let expected = if level == "strict" {
                (107000, 507000, strict)
            } else {
                (0, 0, vec![])
            };
            assert_eq!((empty, status, kinds()), expected);
            ok!(aclInit(null()));
        });
    }
}

#[test]
fn a_race_is_found_at_every_level_and_warn_fails_no_call() {
    for (level, status) in [("strict", 507000), ("hardware", 507000), ("warn", 0)] {
        at(level).run(|| {
            start();
            let (memory, a, b) = (device(64), stream(), stream());
            set(memory.0, 1, 64, &a);
            set(memory.0, 2, 64, &b);
            assert_eq!(c!(aclrtSynchronizeDevice()), status);
            assert_eq!(kinds(), [FindingKind::Race]);
        });
    }
}

#[test]
fn an_unknown_level_is_refused_by_name() {
    at("loose").run(|| {
        assert_eq!(c!(aclInit(null())), ACL_ERROR_INTERNAL_ERROR);
        assert!(
            message()
                .contains("ASCEND_SIM_CHECKS is \"loose\"; it must be hardware, strict or warn")
        );
    });
}
