//! Our half of `ascend-sim/tests/torch_npu/witness.py`: it runs that script's cases, and records the
//! C calls of each.

#[allow(dead_code)]
#[path = "../pytorch/call.rs"]
mod call;

use std::fs;
use std::path::PathBuf;

use ascend_ops::Device;
use serde_json::Value;

#[test]
#[ignore = "run by `cargo xtask torch-npu`"]
fn each_case_is_traced() {
    let path = |variable| PathBuf::from(std::env::var_os(variable).expect(variable));
    let (folder, trace) = (path("ASCEND_WITNESS"), path("ASCEND_SIM_TRACE"));
    let cases: Vec<Value> =
        serde_json::from_slice(&fs::read(folder.join("cases.json")).unwrap()).unwrap();
    let stream = Device::new(0).unwrap().stream().unwrap();
    let file = fs::File::options().write(true).open(&trace).unwrap();
    let events_of = |case| {
        let call = call::Call::new(&stream, case);
        stream.synchronize().unwrap();
        // Cut to its first byte, the file counts as empty.
        file.set_len(1).unwrap();
        let ran = call.run(None).is_ok();
        stream.synchronize().unwrap();
        match fs::read_to_string(&trace).unwrap() {
            _ if !ran => "null".into(),
            events if events.len() == 1 => "[]".into(),
            events => events,
        }
    };
    let events: Vec<_> = cases.iter().map(events_of).collect();
    fs::write(folder.join("ours.json"), format!("[{}]", events.join(","))).unwrap();
}
