//! Where CANN returns an error, so does the simulator.

use std::ptr::{null, null_mut};

use ascend_sim::CannVersion;

use crate::raw::*;

#[test]
fn a_thread_without_a_context_is_refused_and_told_once() {
    Machine::new().run(|| {
        start();
        let fresh = std::thread::spawn(|| {
            assert_eq!(c!(aclrtMallocHost(&mut null_mut(), 64)), 107002);
            assert!(message().contains("aclrtMallocHost: this thread has no context"));
            assert_eq!(message(), "");
            assert_eq!(
                [
                    c!(aclrtPeekAtLastError(0)),
                    c!(aclrtGetLastError(0)),
                    c!(aclrtGetLastError(0))
                ],
                [107002, 107002, 0]
            );
            ok!(aclrtSetDevice(0));
            pinned(64);
        });
        fresh.join().unwrap();
    });
}

#[test]
fn streams_and_events_of_another_device_are_refused() {
    Machine::new().run(|| {
        start();
        let (first, event) = (stream(), event());
        ok!(aclrtRecordEvent(event.0, first.0));
        ok!(aclrtSetDevice(1));
        let second = stream();
        assert_eq!([sync(&first), c!(aclrtDestroyStream(first.0))], [107003; 2]);
        assert!(message().contains(&format!("{:p}", first.0)));
        assert_eq!(
            [
                c!(aclrtStreamWaitEvent(second.0, event.0)),
                c!(aclrtRecordEvent(event.0, second.0))
            ],
            [107000; 2]
        );
        ok!(aclrtSynchronizeEvent(event.0));
        drop(second);
        ok!(aclrtSetDevice(0));
        ok!(aclrtStreamWaitEvent(first.0, event.0));
    });
}

#[test]
fn bad_parameters_get_canns_codes() {
    Machine::new().run(|| {
        assert_eq!(c!(aclrtSetDevice(0)), 100001);
        start();
        let (memory, host, stream, event) = (device(64), pinned(128), stream(), event());
        assert_eq!(c!(aclInit(null())), 100002);
        assert_eq!(c!(aclrtSetDevice(2)), 107001);
        assert_eq!(
            [
                c!(aclrtMalloc(&mut null_mut(), 0, 0)),
                c!(aclrtFree(null_mut())),
                c!(aclrtGetDeviceCount(null_mut()))
            ],
            [100000; 3]
        );
        assert_eq!(
            [
                c!(aclrtMemcpy(memory.0, 8, host.0, 9, 1)),
                c!(aclrtMemcpy(memory.0, 8, host.0, 0, 1))
            ],
            [107000; 2]
        );
        assert_eq!(
            [c!(aclrtFree(host.0)), c!(aclrtFree(memory.at(8)))],
            [107000; 2]
        );
        assert_eq!(
            c!(aclrtMemcpyAsync(
                memory.0,
                8,
                host.0,
                8,
                ACL_MEMCPY_DEVICE_TO_HOST,
                stream.0
            )),
            107000
        );
        assert_eq!(
            c!(aclrtMemcpyAsync(
                host.at(64),
                8,
                host.0,
                8,
                ACL_MEMCPY_HOST_TO_HOST,
                stream.0
            )),
            207000
        );
        assert_eq!(c!(aclrtResetEvent(event.0, stream.0)), 207000);
        assert_eq!(
            c!(aclrtEventElapsedTime(&mut 0.0, event.0, event.0)),
            507000
        );
        assert_eq!(c!(aclrtDeviceCanAccessPeer(&mut 0, 1, 1)), 100000);
    });
}

#[test]
fn the_last_reset_takes_the_default_context_and_its_streams() {
    Machine::new().run(|| {
        start();
        ok!(aclrtSetDevice(0));
        let stream = stream().into_raw();
        ok!(aclrtResetDevice(0));
        ok!(aclrtSynchronizeStream(stream));
        ok!(aclrtResetDevice(0));
        assert_eq!(c!(aclrtSynchronizeStream(stream)), 107002);
    });
}

#[test]
fn only_cann_9_has_the_newer_symbols_and_starts_again() {
    for (version, is_new) in [(CannVersion::V8_1, false), (CannVersion::V9, true)] {
        Machine::new().cann(version).run(|| {
            assert_eq!(
                [
                    ACL.aclrtLaunchHostFunc().is_ok(),
                    ACL.aclFinalizeReference().is_ok()
                ],
                [is_new; 2]
            );
            ok!(aclInit(null()));
            assert_eq!([c!(aclFinalize()), c!(aclFinalize())], [0, 100037]);
            assert_eq!(c!(aclInit(null())) == 0, is_new);
        });
    }
}

#[test]
fn each_family_has_its_limits() {
    for (soc, streams, events) in [
        ("Ascend910A", 2048, 65535),
        ("Ascend910B2", 1984, 65536),
        ("Ascend910_9382", 1984, 65536),
        ("Ascend310P3", 1024, 1023),
    ] {
        Machine::new().soc(soc).run(|| {
            start();
            // The default stream is one of them.
            let all: Vec<_> = (1..streams).map(|_| stream()).collect();
            assert_eq!(c!(aclrtCreateStream(&mut null_mut())), 207008);

            let mut flagged = vec![null_mut(); events];
            for event in &mut flagged {
                ok!(aclrtCreateEventWithFlag(event, ACL_EVENT_SYNC));
            }
            let refused = c!(aclrtCreateEventWithFlag(&mut null_mut(), ACL_EVENT_SYNC));
            assert_eq!(refused, 207007);
            assert_eq!(c!(aclrtRecordEvent(event().0, all[0].0)), 207007);
            for event in flagged {
                ok!(aclrtDestroyEvent(event));
            }
        });
    }
}

#[test]
fn an_ex_event_holds_an_id_from_its_record_until_that_and_its_waits_are_over() {
    Machine::new().soc("Ascend310P3").run(|| {
        start();
        let (recorder, waiter, free) = (stream(), stream(), stream());
        let events: Vec<_> = (0..2000).map(|_| event()).collect();
        let holds = [&recorder, &waiter].map(|stream| control::hold(stream.0));
        for _ in 0..1023 {
            ok!(aclrtRecordEvent(events[0].0, recorder.0));
            ok!(aclrtStreamWaitEvent(waiter.0, events[0].0));
        }
        for hold in holds {
            assert_eq!(c!(aclrtRecordEvent(events[1].0, free.0)), 207007);
            drop(hold);
        }
        for event in &events {
            ok!(aclrtRecordEvent(event.0, free.0));
        }
    });
}

#[test]
fn the_visible_list_decides_the_devices() {
    for (list, code, expected) in [("1,3,8", 0, 2), ("1,0", 207004, 0)] {
        Machine::new()
            .devices(8)
            .env("ASCEND_RT_VISIBLE_DEVICES", list)
            .run(|| {
                let mut count = 0;
                ok!(aclInit(null()));
                assert_eq!(
                    (c!(aclrtGetDeviceCount(&mut count)), count),
                    (code, expected)
                );
                assert_eq!(c!(aclrtSetDevice(expected as i32)), 107001);
            });
    }
}

#[test]
fn a_misspelt_chip_is_named_with_the_valid_ones() {
    Machine::new().soc("910B3").run(|| {
        assert_eq!(c!(aclInit(null())), 500000);
        assert!(message().contains(r#"ASCEND_SIM_SOC is "910B3"; it must be one of Ascend910{"#));
    });
}

#[test]
fn a_fault_arrives_once_at_its_streams_synchronize() {
    Machine::new().run(|| {
        start();
        let (memory, stream, event) = (device(8), stream(), event());
        control::fault(stream.0, ACL_ERROR_RT_AICORE_EXCEPTION);
        set(memory.0, 3, 8, &stream);
        ok!(aclrtRecordEvent(event.0, stream.0));
        ok!(aclrtSynchronizeEvent(event.0));
        assert_eq!([sync(&stream), sync(&stream)], [507015, 0]);
        assert_eq!(read(memory.0, 8), [3; 8]);
    });
}

#[test]
fn timing_needs_both_events_on_one_stream() {
    twins(FindingKind::Undefined, "aclrtEventElapsedTime", |buggy| {
        let (a, b, begin, end) = (stream(), stream(), event(), event());
        ok!(aclrtRecordEvent(begin.0, a.0));
        ok!(aclrtRecordEvent(end.0, if buggy { b.0 } else { a.0 }));
        ok!(aclrtSynchronizeDevice());
        ok!(aclrtEventElapsedTime(&mut 0.0, begin.0, end.0));
    });
}

#[test]
fn the_rust_crate_exports_none_of_canns_symbols() {
    // If it did, this would not link, or the simulator would answer in its place.
    #[unsafe(no_mangle)]
    extern "C" fn aclDataTypeSize(_: aclDataType) -> usize {
        99
    }
    assert_eq!(
        (aclDataTypeSize(ACL_FLOAT), c!(aclDataTypeSize(ACL_FLOAT))),
        (99, 4)
    );
}

#[test]
fn a_default_context_is_active_only_while_its_device_is_set() {
    Machine::new().devices(2).run(|| {
        let is_active = |device| {
            let mut active = 9;
            ok!(aclrtGetPrimaryCtxState(device, null_mut(), &mut active));
            active
        };
        start();
        assert_eq!([0, 1].map(is_active), [1, 0]);
        ok!(aclrtSetDevice(1));
        assert_eq!(is_active(1), 1);
        ok!(aclrtResetDevice(1));
        assert_eq!(is_active(1), 0);
        assert_eq!(c!(aclrtGetPrimaryCtxState(2, null_mut(), &mut 0)), 107001);
        assert_eq!(c!(aclrtGetPrimaryCtxState(0, &mut 0, &mut 0)), 100000);
    });
}
