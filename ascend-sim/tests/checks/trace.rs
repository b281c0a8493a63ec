//! `ASCEND_SIM_TRACE`.

use std::collections::HashMap;
use std::ptr::null;
use std::time::Duration;

use tinyjson::JsonValue;

use crate::raw::*;

/// The slices so far, from a file that must be whole JSON while the program still runs.
fn slices(category: &str) -> Vec<JsonValue> {
    let text = std::fs::read_to_string(std::env::var("ASCEND_SIM_TRACE").unwrap()).unwrap();
    let events: Vec<JsonValue> = text.parse::<JsonValue>().unwrap().try_into().unwrap();
    let is_wanted = |event: &JsonValue| {
        let members = event.get::<HashMap<_, _>>().unwrap();
        members.get("cat") == Some(&category.to_owned().into())
    };
    events.into_iter().filter(is_wanted).collect()
}

fn text(value: &JsonValue) -> &str {
    value.get::<String>().unwrap()
}

fn end(slice: &JsonValue) -> f64 {
    slice["ts"].get::<f64>().unwrap() + slice["dur"].get::<f64>().unwrap()
}

#[test]
fn each_stream_has_a_row_with_its_copies_operators_and_waits() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "an earlier trace").unwrap();
    Machine::new().env("ASCEND_SIM_TRACE", file.path()).run(|| {
        start();
        let (host, memory, a, b) = (pinned(64), device(64), stream(), stream());
        let x = view(memory.0, ACL_FLOAT, &[2, 3], &[1, 2], 4);
        control::set_link(u64::MAX, Duration::from_millis(20));
        copy(memory.0, host.0, 64, &a);
        order(&a, &b);
        abs(&x, &x, &b);
        assert_eq!(sync(&b), 0);

        let [upload, record, wait, operator] = &slices("stream")[..] else {
            panic!("{:?}", slices("stream"));
        };
        let names = [upload, record, wait, operator].map(|slice| text(&slice["name"]));
        assert_eq!(
            names,
            [
                "aclrtMemcpyAsync",
                "aclrtRecordEvent",
                "aclrtStreamWaitEvent",
                "aclnnAbs"
            ]
        );
        assert_eq!(
            (&upload["tid"], &wait["tid"]),
            (&record["tid"], &operator["tid"])
        );
        assert_ne!(upload["tid"], wait["tid"]);
        assert_eq!(text(&upload["args"]["direction"]), "HostToDevice");
        assert_eq!(text(&upload["args"]["bytes"]), "64");
        assert_eq!(record["bind_id"], wait["bind_id"]);
        assert!(end(wait) >= end(record) && *wait["dur"].get::<f64>().unwrap() >= 20e3);
        assert_eq!(
            text(&operator["args"]["self"]),
            "f32[2, 3] strides=[1, 2] offset=4 format=ND storage=[10]"
        );

        assert_eq!(c!(aclrtSetDevice(9)), 107001);
        let failed = slices("host").pop().unwrap();
        assert!(text(&failed["args"]["error"]).starts_with("107001: there is no device 9"));
    });
}

#[test]
fn a_trace_that_cannot_be_written_stops_the_start() {
    Machine::new().env("ASCEND_SIM_TRACE", "/").run(|| {
        assert_eq!(c!(aclInit(null())), ACL_ERROR_INTERNAL_ERROR);
        assert!(message().contains("ASCEND_SIM_TRACE is \"/\""));
    });
}
