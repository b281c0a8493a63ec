use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ascend_sim::control::Counters;

use crate::raw::*;

static ORDER: Mutex<Vec<usize>> = Mutex::new(Vec::new());

fn note(stream: &Owned, id: usize) {
    extern "C" fn push(id: *mut c_void) {
        ORDER.lock().unwrap().push(id.addr());
    }
    ok!(aclrtLaunchHostFunc(
        stream.0,
        Some(push),
        std::ptr::without_provenance_mut(id)
    ));
}

fn is_complete(stream: &Owned) -> bool {
    let mut status = 0;
    ok!(aclrtStreamQuery(stream.0, &mut status));
    status == ACL_STREAM_STATUS_COMPLETE
}

#[test]
fn by_default_only_what_is_waited_for_runs() {
    Machine::new().seed(0).run(|| {
        start();
        let (a, b, c) = (stream(), stream(), stream());
        note(&a, 1);
        note(&c, 3);
        order(&a, &b);
        note(&a, 4);
        note(&b, 2);
        assert_eq!(*ORDER.lock().unwrap(), []);
        sync(&b);
        assert_eq!(*ORDER.lock().unwrap(), [1, 2]);
        assert_eq!([is_complete(&c), is_complete(&c)], [false, true]);
    });
}

#[test]
fn eager_streams_run_with_nobody_waiting() {
    Machine::new().eager().run(|| {
        start();
        let stream = stream();
        note(&stream, 1);
        while ORDER.lock().unwrap().is_empty() {
            std::thread::yield_now();
        }
        assert!(sync(&stream) == 0 && is_complete(&stream));
    });
}

#[test]
fn a_seed_repeats_its_order_and_another_changes_it() {
    let outputs = [1, 1, 2].map(|seed| {
        Machine::new().seed(seed).try_run(|| {
            start();
            let streams = [stream(), stream(), stream()];
            (0..60).for_each(|id| note(&streams[id % 3], id));
            ok!(aclrtSynchronizeDevice());
            println!("{:?}", ORDER.lock().unwrap());
        })
    });
    let [first, again, other] = outputs.map(|output| output.unwrap().unwrap());
    assert_eq!(first, again);
    assert_ne!(first, other);
}

#[test]
fn a_held_stream_times_out_and_then_goes_on() {
    for machine in [Machine::new(), Machine::new().eager()] {
        machine.run(|| {
            start();
            let (stream, event) = (stream(), event());
            let hold = control::hold(stream.0);
            (0..5000).for_each(|id| note(&stream, id));
            ok!(aclrtRecordEvent(event.0, stream.0));
            assert_eq!(
                [
                    c!(aclrtSynchronizeStreamWithTimeout(stream.0, 5)),
                    c!(aclrtSynchronizeEventWithTimeout(event.0, 5))
                ],
                [507046, 507047]
            );
            assert!(
                !is_complete(&stream) && !is_complete(&stream) && ORDER.lock().unwrap().is_empty()
            );
            drop(hold);
            assert_eq!(sync(&stream), 0);
            assert!(ORDER.lock().unwrap().iter().copied().eq(0..5000));
        });
    }
}

#[test]
fn the_nth_call_fails_and_no_other() {
    Machine::new().run(|| {
        start();
        control::fail_call("aclrtMalloc", 2, 207001);
        device(8);
        assert_eq!(c!(aclrtMalloc(&mut null_mut(), 8, 0)), 207001);
        device(8);
        control::fail_any_call(1, 507899);
        assert_eq!(c!(aclrtCreateStream(&mut null_mut())), 507899);
        assert_eq!(
            control::stop_failing(),
            ["aclrtMalloc", "aclrtCreateStream"]
        );
    });
}

#[test]
fn calls_and_bytes_are_counted() {
    Machine::new().run(|| {
        start();
        let (memory, host, stream) = (device(256), pinned(256), stream());
        write(memory.0, &[0; 3]);
        let counted = Counters::during(|| {
            copy(memory.0, host.0, 10, &stream);
            copy(memory.at(64), memory.0, 20, &stream);
            sync(&stream);
            read(memory.0, 30);
        });
        assert_eq!(
            (
                counted.host_to_device,
                counted.device_to_device,
                counted.device_to_host
            ),
            (10, 20, 30)
        );
        assert_eq!(
            (
                counted.calls("aclrtMemcpyAsync"),
                counted.calls_matching("Memcpy"),
                counted.total_calls()
            ),
            (2, 3, 4)
        );
    });
}

#[test]
fn copies_on_one_link_take_turns() {
    Machine::new().eager().run(|| {
        start();
        let (memory, host, a, b) = (device(2048), pinned(1024), stream(), stream());
        control::set_link(102_400, Duration::from_millis(5));
        let begun = Instant::now();
        copy(memory.0, host.0, 1024, &a);
        copy(memory.at(1024), host.0, 1024, &b);
        ok!(aclrtSynchronizeDevice());
        // Only a lower bound, which no load on the machine can break.
        assert!(begun.elapsed() >= Duration::from_millis(25));
    });
}
