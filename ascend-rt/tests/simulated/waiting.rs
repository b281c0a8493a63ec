use std::thread;
use std::time::Duration;

use ascend_rt::sim::control::{self, Counters, Hold};
use ascend_rt::sim::{CannVersion, Machine};
use ascend_rt::{Device, Stream};

use crate::{finish, poll, stream, wait_for_calls};

#[test]
fn timeouts_expire_on_a_held_stream_however_short() {
    Machine::new().run(|| {
        let stream = stream(0);
        let hold = control::hold(stream.as_raw());
        let event = stream.record_event().unwrap();
        for timeout in [
            Duration::ZERO,
            Duration::from_nanos(1),
            Duration::from_millis(3),
        ] {
            assert!(
                !stream.synchronize_timeout(timeout).unwrap()
                    && !event.synchronize_timeout(timeout).unwrap()
            );
        }
        assert!(!stream.is_complete().unwrap() && !event.is_complete().unwrap());
        drop(hold);
        assert!(event.synchronize_timeout(Duration::MAX).unwrap());
    });
}

#[test]
fn elapsed_time_covers_the_work_between() {
    Machine::new().run(|| {
        let stream = stream(0);
        let start = stream.record_timed_event().unwrap();
        control::occupy(stream.as_raw(), Duration::from_millis(20));
        let end = stream.record_timed_event().unwrap();
        assert!(end.elapsed_since(&start).unwrap() >= Duration::from_micros(19_999));
        assert_eq!(start.elapsed_since(&end).unwrap(), Duration::ZERO);
    });
}

#[test]
fn more_futures_than_a_310p_has_events_complete_on_cann_8_1() {
    Machine::new()
        .soc("Ascend310P3")
        .cann(CannVersion::V8_1)
        .run(|| {
            let streams: Vec<_> = (0..40).map(|_| stream(0)).collect();
            let holds: Vec<_> = streams
                .iter()
                .map(|stream| control::hold(stream.as_raw()))
                .collect();
            let mut futures: Vec<_> = (0..3000)
                .map(|index| streams[index % 40].completion().unwrap())
                .collect();
            assert!(futures.iter_mut().all(|future| poll(future).is_pending()));
            drop(holds);
            futures.into_iter().try_for_each(finish).unwrap();
        });
}

#[test]
fn a_future_covers_only_the_work_before_it() {
    Machine::new().run(|| {
        let (stream, stuck) = (stream(0), stream(0));
        let _hold = control::hold(stuck.as_raw());
        let earlier = stream.completion().unwrap();
        stream.wait_event(&stuck.record_event().unwrap()).unwrap();
        let mut later = stream.completion().unwrap();
        assert!(poll(&mut later).is_pending());
        finish(earlier).unwrap();
        assert!(poll(&mut later).is_pending());
    });
}

#[test]
fn events_are_reused() {
    Machine::new().run(|| {
        let stream = stream(0);
        let counted =
            Counters::during(|| (0..2000).for_each(|_| drop(stream.record_event().unwrap())));
        assert_eq!(counted.calls_matching("CreateEvent"), 1);
    });
}

#[test]
fn the_host_waits_for_another_devices_event() {
    Machine::new().run(|| {
        let (here, there) = (stream(0), stream(1));
        let event = there.record_event().unwrap();
        let counted = Counters::during(|| here.wait_event(&event).unwrap());
        assert_eq!(
            (
                counted.calls("aclrtStreamWaitEvent"),
                counted.calls("aclrtSynchronizeEvent")
            ),
            (0, 1)
        );
    });
}

#[test]
fn a_fault_stays_with_its_device() {
    Machine::new().run(|| {
        let (faulty, neighbour, other_device) = (stream(0), stream(0), stream(1));
        control::fault(faulty.as_raw(), 507015);
        assert!(
            finish(faulty.completion().unwrap())
                .unwrap_err()
                .is_device_fault()
        );
        assert_eq!(
            [&faulty, &neighbour].map(|stream| stream.synchronize().unwrap_err().code()),
            [Some(507015); 2]
        );
        other_device.synchronize().unwrap();
    });
}

#[test]
fn the_shared_stream_lives_as_long_as_someone_keeps_it() {
    Machine::new().run(|| {
        let device = Device::new(0).unwrap();
        assert_eq!(
            device.shared_stream().unwrap(),
            device.shared_stream().unwrap()
        );
        assert!(control::alive().is_empty());
    });
}

/// Makes `stream` wait until the result is dropped.
fn block(stream: &Stream) -> (Hold, Stream) {
    let stuck = stream.device().stream().unwrap();
    let hold = control::hold(stuck.as_raw());
    stream.wait_event(&stuck.record_event().unwrap()).unwrap();
    (hold, stuck)
}

#[test]
fn a_future_is_ready_whatever_is_stuck_behind_it() {
    for later_checkpoints in [0, 40, 3000] {
        Machine::new().soc("Ascend310P3").run(|| {
            let stream = stream(0);
            let before = block(&stream);
            let future = stream.completion().unwrap();
            let _after = block(&stream);
            (0..later_checkpoints).for_each(|_| stream.checkpoint().unwrap());
            ascend_rt::release_caches().unwrap();
            drop(before);
            finish(future).unwrap();
        });
    }
}

#[test]
fn a_stream_that_waits_for_an_event_times_out_while_another_thread_synchronizes() {
    Machine::new().run(|| {
        let stream = stream(0);
        let blocked = block(&stream);
        let finished = thread::scope(|scope| {
            scope.spawn(|| stream.synchronize().unwrap());
            wait_for_calls("aclrtSynchronizeStream", 1);
            let finished = stream.synchronize_timeout(Duration::from_millis(2));
            drop(blocked);
            finished
        });
        assert!(!finished.unwrap());
    });
}

#[test]
fn checkpoints_that_nobody_waits_for_do_not_pile_up() {
    Machine::new().run(|| {
        let stream = stream(0);
        let counted = Counters::during(|| (0..3000).for_each(|_| stream.checkpoint().unwrap()));
        assert!(counted.calls_matching("CreateEvent") < 100, "{counted:?}");
    });
}
