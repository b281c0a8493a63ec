use crate::raw::FindingKind::Race;
use crate::raw::*;

#[test]
fn a_read_on_another_stream_needs_an_event_wait() {
    twins(Race, "aclrtMemcpyAsync", |buggy| {
        let (source, target, a, b) = (device(64), device(64), stream(), stream());
        set(source.0, 5, 64, &a);
        if !buggy {
            order(&a, &b);
        }
        copy(target.0, source.0, 64, &b);
        assert_eq!(sync(&b), if buggy { 507000 } else { 0 });
        assert!(buggy || read(target.0, 64) == [5; 64]);
    });
}

#[test]
fn a_write_must_come_after_every_reader() {
    twins(Race, "aclrtMemsetAsync", |buggy| {
        let (source, target, a, b, c) = (device(64), device(128), stream(), stream(), stream());
        copy(target.0, source.0, 64, &a);
        copy(target.at(64), source.0, 64, &b);
        order(&b, &c);
        if !buggy {
            order(&a, &c);
        }
        set(source.0, 1, 64, &c);
    });
}

#[test]
fn order_passes_through_a_third_stream_and_through_the_host() {
    twins(Race, "aclrtMemsetAsync", |buggy| {
        let (memory, a, b, c, d) = (device(64), stream(), stream(), stream(), stream());
        set(memory.0, 1, 64, &a);
        order(&a, &b);
        order(&b, &c);
        sync(if buggy { &d } else { &c });
        set(memory.0, 2, 64, &d);
    });
}

#[test]
fn an_event_covers_only_what_was_queued_before_its_record() {
    twins(Race, "aclrtMemsetAsync", |buggy| {
        let (memory, a, b) = (device(64), stream(), stream());
        order(&a, &b);
        set(memory.0, 1, 64, &a);
        if !buggy {
            order(&a, &b);
        }
        set(memory.0, 2, 64, &b);
    });
}

fn against_the_host(call: &str, blocking: fn(Owned)) {
    twins(Race, call, |buggy| {
        let (stream, memory) = (stream(), device(64));
        set(memory.0, 1, 64, &stream);
        if !buggy {
            sync(&stream);
        }
        blocking(memory);
    });
}

#[test]
fn a_blocking_copy_waits_for_no_stream() {
    against_the_host("aclrtMemcpy", |memory| drop(read(memory.0, 64)));
}

#[test]
fn a_blocking_memset_waits_for_no_stream() {
    against_the_host("aclrtMemset", |memory| {
        ok!(aclrtMemset(memory.0, 64, 0, 64))
    });
}

#[test]
fn a_free_waits_for_no_stream() {
    against_the_host("aclrtFree", drop);
}

#[test]
fn freeing_pinned_memory_under_a_copy_is_a_race() {
    twins(Race, "aclrtFreeHost", |buggy| {
        let (memory, stream, host) = (device(64), stream(), pinned(64));
        copy(memory.0, host.0, 64, &stream);
        if !buggy {
            sync(&stream);
        }
    });
}

#[test]
fn disjoint_ranges_of_one_allocation_are_no_race() {
    twins(Race, "aclrtMemsetAsync", |buggy| {
        let (memory, a, b) = (device(256), stream(), stream());
        set(memory.0, 1, 128 + usize::from(buggy), &a);
        set(memory.at(128), 2, 128, &b);
    });
}

#[test]
fn interleaved_views_race_only_where_elements_meet() {
    twins(Race, "aclnnAbs", |buggy| {
        let (matrix, a, b) = (device(8 * 8 * 4), stream(), stream());
        let columns = |first| view(matrix.0, ACL_FLOAT, &[8, 4], &[8, 1], first);
        let (left, right) = (columns(0), columns(if buggy { 3 } else { 4 }));
        abs(&left, &left, &a);
        abs(&right, &right, &b);
    });
}

#[test]
fn a_report_names_the_calls_the_allocation_and_both_streams() {
    let verdict = Machine::new().try_run(|| {
        start();
        let (memory, a, b) = (device(64), stream(), stream());
        set(memory.0, 1, 64, &a);
        abs(&floats(memory.0, 4), &floats(memory.at(32), 4), &b);
        let report = control::take_findings()[0].to_string();
        for part in [
            "aclnnAbs".into(),
            "aclrtMemsetAsync".into(),
            format!("{:p}", memory.0),
            format!("{:p}", a.0),
            format!("{:p}", b.0),
        ] {
            assert!(report.contains(&part), "{report} lacks {part}");
        }
    });
    assert!(
        verdict
            .unwrap()
            .unwrap()
            .contains("ascend-sim: Race in aclnnAbs")
    );
}

#[test]
fn pinned_memory_must_not_change_under_a_queued_copy() {
    for (bytes, upload) in [(64, true), (64, false), (4 << 20, true)] {
        twins(FindingKind::PinnedChanged, "aclrtMemcpyAsync", |buggy| {
            let (memory, host, stream) = (device(bytes), pinned(bytes), stream());
            let (to, from) = if upload {
                (memory.0, host.0)
            } else {
                (host.0, memory.0)
            };
            copy(to, from, bytes, &stream);
            if !buggy {
                sync(&stream);
            }
            // SAFETY: the last byte of the pinned block.
            unsafe { host.at(bytes - 1).cast::<u8>().write(1) };
        });
    }
}

#[test]
fn a_queued_host_function_may_fill_the_source_of_a_queued_upload() {
    extern "C" fn fill(host: *mut std::ffi::c_void) {
        // SAFETY: the pinned block has 64 bytes.
        unsafe { host.cast::<u8>().write_bytes(7, 64) };
    }
    twins(FindingKind::PinnedChanged, "aclrtMemcpyAsync", |buggy| {
        let (memory, host, stream) = (device(64), pinned(64), stream());
        ok!(aclrtLaunchHostFunc(stream.0, Some(fill), host.0));
        copy(memory.0, host.0, 64, &stream);
        sync(&stream);
        // Once the function has run, copies are watched again.
        copy(memory.0, host.0, 64, &stream);
        if buggy {
            // SAFETY: the first byte of the pinned block.
            unsafe { host.0.cast::<u8>().write(1) };
        }
    });
}

#[test]
fn a_queued_download_may_feed_a_queued_upload() {
    Machine::new().run(|| {
        start();
        let (first, second, host, stream) = (device(64), device(64), pinned(64), stream());
        set(first.0, 9, 64, &stream);
        copy(host.0, first.0, 64, &stream);
        copy(second.0, host.0, 64, &stream);
        assert_eq!(sync(&stream), 0);
        assert_eq!(read(second.0, 64), [9; 64]);
    });
}
