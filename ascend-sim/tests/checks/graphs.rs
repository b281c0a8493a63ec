//! Capture, replay and task updates. The codes are those of Huawei's runtime.

use std::ptr::null_mut;

use crate::raw::*;

const GLOBAL: aclmdlRICaptureMode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
const THREAD_LOCAL: aclmdlRICaptureMode = ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL;
const RELAXED: aclmdlRICaptureMode = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;

fn started(test: impl FnOnce()) {
    Machine::new().run(|| {
        start();
        test();
    });
}

/// The graph, or the code with which the capture ended.
fn end(stream: &Owned) -> Result<Owned, i32> {
    let mut graph = null_mut();
    match c!(aclmdlRICaptureEnd(stream.0, &mut graph)) {
        0 => Ok(Owned(graph, |graph| ok!(aclmdlRIDestroy(graph)))),
        code => Err(code),
    }
}

fn try_capture(
    stream: &Owned,
    mode: aclmdlRICaptureMode,
    work: impl FnOnce(),
) -> Result<Owned, i32> {
    ok!(aclmdlRICaptureBegin(stream.0, mode));
    work();
    end(stream)
}

fn capture(stream: &Owned, work: impl FnOnce()) -> Owned {
    try_capture(stream, GLOBAL, work).unwrap()
}

fn replay(graph: &Owned, stream: &Owned) {
    ok!(aclmdlRIExecuteAsync(graph.0, stream.0));
}

/// The status of a stream's capture, and its graph.
fn info(stream: &Owned) -> (aclmdlRICaptureStatus, Pointer) {
    let (mut status, mut graph) = (9, null_mut());
    ok!(aclmdlRICaptureGetInfo(stream.0, &mut status, &mut graph));
    (status, graph)
}

/// What `call` gives for `handle` on another thread.
fn elsewhere(handle: &Owned, call: fn(Pointer) -> i32) -> i32 {
    let address = handle.0.expose_provenance();
    let work = move || {
        ok!(aclrtSetDevice(0));
        let code = call(std::ptr::with_exposed_provenance_mut(address));
        ok!(aclrtResetDevice(0));
        code
    };
    std::thread::spawn(work).join().unwrap()
}

#[test]
fn captured_work_runs_only_in_replays_and_reads_its_sources_afresh() {
    started(|| {
        let (host, x, y, a) = (pinned(64), device(64), device(64), stream());
        write(y.0, &[0; 4]);
        let graph = capture(&a, || {
            copy(x.0, host.0, 64, &a);
            // The descriptors are gone before the first replay.
            abs(&floats(x.0, 1), &floats(y.0, 1), &a);
        });
        assert_eq!((sync(&a), read(y.0, 4)), (0, vec![0; 4]));
        for value in [-1f32, -2.5] {
            // SAFETY: pinned memory of 64 bytes, which no queued work uses.
            unsafe { host.0.cast::<f32>().write(value) };
            replay(&graph, &a);
            assert_eq!(
                (sync(&a), read(y.0, 4)),
                (0, value.abs().to_ne_bytes().into())
            );
        }
    });
}

#[test]
fn each_replay_is_checked_for_races() {
    twins(FindingKind::Race, "aclrtMemsetAsync", |buggy| {
        let (memory, a, b) = (device(64), stream(), stream());
        let graph = capture(&a, || set(memory.0, 1, 64, &a));
        replay(&graph, &a);
        order(&a, &b);
        set(memory.0, 2, 64, &b);
        if !buggy {
            order(&b, &a);
        }
        replay(&graph, &a);
        sync(&a);
    });
    twins(FindingKind::Race, "aclmdlRIExecuteAsync", |buggy| {
        let (a, b) = (stream(), stream());
        let graph = capture(&a, || {});
        replay(&graph, &a);
        if !buggy {
            order(&a, &b);
        }
        replay(&graph, &b);
    });
}

#[test]
fn a_graph_whose_memory_was_freed_is_reported() {
    twins(FindingKind::UseAfterFree, "aclnnAbs", |buggy| {
        let (x, y, a) = (device(64), device(64), stream());
        let graph = capture(&a, || abs(&floats(x.0, 4), &floats(y.0, 4), &a));
        let _kept = (!buggy).then_some(x);
        replay(&graph, &a);
        sync(&a);
    });
}

#[test]
fn a_side_stream_joins_by_an_event_and_must_be_waited_for() {
    started(|| {
        let (x, y, a, b) = (device(64), device(64), stream(), stream());
        let fork = |joins: bool, goes_on: bool| {
            try_capture(&a, GLOBAL, || {
                set(x.0, 7, 64, &a);
                order(&a, &b);
                assert_eq!((info(&b), end(&b).err()), (info(&a), Some(107036)));
                copy(y.0, x.0, 64, &b);
                joins.then(|| order(&b, &a));
                goes_on.then(|| set(y.0, 1, 64, &b));
            })
        };
        assert_eq!(
            [fork(false, false).err(), fork(true, true).err()],
            [Some(107025); 2]
        );
        let graph = fork(true, false).unwrap();
        replay(&graph, &a);
        assert_eq!((sync(&a), read(y.0, 64)), (0, vec![7; 64]));
    });
}

#[test]
fn nobody_may_wait_for_a_capturing_stream_or_its_events() {
    started(|| {
        let (a, captured, mut status, mut time) = (stream(), event(), 0, 0.0);
        let earlier = capture(&a, || {});
        assert_eq!(end(&a).err(), Some(107029));
        capture(&a, || {
            let codes = [
                sync(&a),
                c!(aclrtStreamQuery(a.0, &mut status)),
                c!(aclrtDestroyStream(a.0)),
                c!(aclrtSynchronizeDevice()),
                c!(aclmdlRICaptureBegin(a.0, GLOBAL)),
                c!(aclmdlRIExecuteAsync(earlier.0, a.0)),
            ];
            assert_eq!(codes, [107027; 6]);
            ok!(aclrtRecordEvent(captured.0, a.0));
            let codes = [
                c!(aclrtSynchronizeEvent(captured.0)),
                c!(aclrtQueryEventStatus(captured.0, &mut status)),
                c!(aclrtEventElapsedTime(&mut time, captured.0, captured.0)),
            ];
            assert_eq!(codes, [107028; 3]);
            assert_eq!(c!(aclrtStreamWaitEvent(null_mut(), captured.0)), 107031);
            assert_eq!(c!(aclmdlRIDestroy(info(&a).1)), 107026);
            let end = |stream| c!(aclmdlRICaptureEnd(stream, &mut null_mut()));
            assert_eq!(elsewhere(&a, end), 107038);
        });
        assert_eq!(c!(aclmdlRICaptureBegin(null_mut(), GLOBAL)), 107000);
    });
}

#[test]
fn the_mode_says_which_threads_may_block() {
    started(|| {
        let (memory, a, b) = (device(64), stream(), stream());
        let memset = |to| c!(aclrtMemset(to, 64, 0, 64));
        for (mode, codes) in [
            (GLOBAL, [107030; 2]),
            (THREAD_LOCAL, [107030, 0]),
            (RELAXED, [0; 2]),
        ] {
            let work = || assert_eq!([memset(memory.0), elsewhere(&memory, memset)], codes);
            try_capture(&a, mode, work).unwrap();
        }
        capture(&a, || {
            let host = [0u8; 64].as_ptr().cast();
            let pageable = |stream: &Owned| {
                c!(aclrtMemcpyAsync(
                    memory.0,
                    64,
                    host,
                    64,
                    ACL_MEMCPY_DEFAULT,
                    stream.0
                ))
            };
            assert_eq!([pageable(&a), pageable(&b)], [107000, 107041]);
            let mut mode = RELAXED;
            ok!(aclmdlRICaptureThreadExchangeMode(&mut mode));
            assert_eq!((mode, memset(memory.0)), (GLOBAL, 0));
        });
    });
}

#[test]
fn graphs_have_different_ids_and_a_stream_has_a_switch_for_the_profiler() {
    started(|| {
        let (stream, mut ids) = (stream(), [0; 2]);
        let set = |attribute, switch| {
            let mut value = aclrtStreamAttrValue {
                cacheOpInfoSwitch: switch,
            };
            c!(aclrtSetStreamAttribute(stream.0, attribute, &mut value))
        };
        let cache = ACL_STREAM_ATTR_CACHE_OP_INFO;
        assert_eq!(
            [set(cache, 1), set(cache, 2), set(9, 0)],
            [0, 107000, 107000]
        );
        let graphs = [(); 2].map(|()| capture(&stream, || assert_eq!(set(cache, 0), 0)));
        for (graph, id) in graphs.iter().zip(&mut ids) {
            ok!(aclmdlRIGetId(graph.0, id));
        }
        assert_ne!(ids[0], ids[1]);
    });
}

#[test]
fn a_failed_event_call_invalidates_the_capture_and_leaves_the_stream_usable() {
    started(|| {
        let (a, b, outside, unused, mut plain) = (stream(), stream(), event(), event(), null_mut());
        ok!(aclrtCreateEvent(&mut plain));
        ok!(aclrtRecordEvent(outside.0, b.0));
        capture(&a, || ok!(aclrtStreamWaitEvent(a.0, unused.0)));
        let mistakes: [(&dyn Fn() -> i32, _); 2] = [
            (&|| c!(aclrtStreamWaitEvent(a.0, outside.0)), 107024),
            (&|| c!(aclrtRecordEvent(plain, a.0)), 207000),
        ];
        for (mistake, code) in mistakes {
            let ended = try_capture(&a, GLOBAL, || {
                assert_eq!(mistake(), code);
                assert_eq!(info(&a).0, ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
            });
            assert_eq!((ended.err(), sync(&a)), (Some(507903), 0));
        }
        ok!(aclrtDestroyEvent(plain));
    });
}

/// A graph of one memset, and the task group that has it.
fn updatable(memory: &Owned, stream: &Owned) -> (Owned, aclrtTaskGrp) {
    let mut group = null_mut();
    let graph = capture(stream, || {
        ok!(aclmdlRICaptureTaskGrpBegin(stream.0));
        set(memory.0, 1, 64, stream);
        ok!(aclmdlRICaptureTaskGrpEnd(stream.0, &mut group));
    });
    (graph, group)
}

#[test]
fn an_update_replaces_a_group_and_must_be_ordered_with_replays() {
    twins(FindingKind::Race, "aclmdlRIExecuteAsync", |buggy| {
        let (memory, a, b) = (device(64), stream(), stream());
        let (graph, group) = updatable(&memory, &a);
        ok!(aclmdlRICaptureTaskUpdateBegin(b.0, group));
        set(memory.0, 2, 64, &b);
        ok!(aclmdlRICaptureTaskUpdateEnd(b.0));
        if !buggy {
            order(&b, &a);
        }
        replay(&graph, &a);
        sync(&a);
        assert_eq!(read(memory.0, 64), [2; 64]);
    });
}

#[test]
fn a_misused_task_group_gets_canns_codes() {
    started(|| {
        let (memory, a, b) = (device(128), stream(), stream());
        let (_graph, group) = updatable(&memory, &a);
        assert_eq!(c!(aclmdlRICaptureTaskGrpBegin(a.0)), 107029);
        assert_eq!(c!(aclmdlRICaptureTaskUpdateEnd(a.0)), 107033);
        ok!(aclmdlRICaptureTaskUpdateBegin(a.0, group));
        assert_eq!(c!(aclmdlRICaptureTaskUpdateBegin(b.0, group)), 107033);
        // The number of tasks must match, and so must their kinds.
        assert_eq!(c!(aclmdlRICaptureTaskUpdateEnd(a.0)), 507000);
        ok!(aclmdlRICaptureTaskUpdateBegin(a.0, group));
        let (to, kind) = (memory.at(64), ACL_MEMCPY_DEFAULT);
        assert_eq!(
            c!(aclrtMemcpyAsync(to, 64, memory.0, 64, kind, a.0)),
            507000
        );
        c!(aclmdlRICaptureTaskUpdateEnd(a.0));

        let ended = try_capture(&a, GLOBAL, || {
            order(&a, &b);
            assert_eq!(c!(aclmdlRICaptureTaskGrpEnd(a.0, &mut null_mut())), 107033);
            ok!(aclmdlRICaptureTaskGrpBegin(a.0));
            assert_eq!(c!(aclmdlRICaptureTaskGrpBegin(a.0)), 107033);
            assert_eq!(c!(aclrtMemsetAsync(memory.0, 64, 0, 64, b.0)), 107034);
        });
        assert_eq!(ended.err(), Some(507903));
    });
}

#[test]
fn a_graph_that_is_still_running_cannot_be_destroyed() {
    started(|| {
        let a = stream();
        let graph = capture(&a, || {});
        let _hold = control::hold(a.0);
        replay(&graph, &a);
        assert_eq!(c!(aclmdlRIDestroy(graph.0)), 107037);
    });
}

#[test]
fn graphs_use_up_the_devices_streams_and_some_chips_have_none() {
    Machine::new().soc("Ascend310P3").run(|| {
        start();
        let a = stream();
        // The default stream and `a` are the other two of its 1024.
        let _all = Vec::from_iter((0..1022).map(|_| capture(&a, || {})));
        assert_eq!(c!(aclmdlRICaptureBegin(a.0, GLOBAL)), 207008);
    });
    for soc in ["Ascend910A", "Ascend310B4"] {
        Machine::new().soc(soc).run(|| {
            start();
            assert_eq!(c!(aclmdlRICaptureBegin(stream().0, GLOBAL)), 207000);
        });
    }
}
