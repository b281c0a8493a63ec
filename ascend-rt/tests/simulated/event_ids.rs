//! A 310P has 1023 event ids. An event holds one from its record until the stream has passed it.

use std::ptr::null_mut;
use std::thread;

use ascend_rt::acl_call;
use ascend_rt::sim::{Machine, control};
use ascend_rt::sys::acl::ACL_EVENT_SYNC;

use crate::{finish, stream, wait_for_calls};

fn machine() -> Machine {
    Machine::new().soc("Ascend310P3")
}

#[test]
fn events_that_are_complete_hold_no_id() {
    machine().run(|| {
        let stream = stream(0);
        let events: Vec<_> = (0..3000).map(|_| stream.record_event().unwrap()).collect();
        events.iter().for_each(|event| event.synchronize().unwrap());
    });
}

#[test]
fn a_record_waits_for_an_id_that_queued_work_will_free() {
    machine().run(|| {
        let stream = stream(0);
        let hold = control::hold(stream.as_raw());
        let _pending: Vec<_> = (0..1023).map(|_| stream.record_event().unwrap()).collect();
        thread::scope(|scope| {
            scope.spawn(|| {
                // The second refusal shows that the first was not the end.
                wait_for_calls("aclrtRecordEvent", 1025);
                drop(hold);
            });
            stream.record_event().unwrap().synchronize().unwrap();
        });
    });
}

#[test]
fn checkpoints_leave_ids_for_events() {
    machine().run(|| {
        let stream = stream(0);
        let _hold = control::hold(stream.as_raw());
        (0..3000).for_each(|_| stream.checkpoint().unwrap());
        (0..400).for_each(|_| drop(stream.record_event().unwrap()));
    });
}

#[test]
fn with_every_id_taken_for_good_a_future_completes_and_an_event_is_an_error() {
    machine().run(|| {
        let stream = stream(0);
        let (device, mut theirs) = (stream.device(), [null_mut(); 1023]);
        for event in &mut theirs {
            // SAFETY: the pointer is to a local.
            unsafe { acl_call!(device, aclrtCreateEventWithFlag(event, ACL_EVENT_SYNC)).unwrap() };
        }
        finish(stream.completion().unwrap()).unwrap();
        assert_eq!(stream.record_event().unwrap_err().code(), Some(207007));
        for event in theirs {
            // SAFETY: it was made above.
            unsafe { acl_call!(device, aclrtDestroyEvent(event)).unwrap() };
        }
    });
}
