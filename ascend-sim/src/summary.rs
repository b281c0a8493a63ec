//! What `ascend-sim run` needs for its summary, from every process that it has started.
//!
//! `ASCEND_SIM_SUMMARY` names a file. Each note is one line of JSON, `[topic, text]`, appended by a
//! single write, so that processes do not mix their lines and a crash loses nothing.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

use parking_lot::Mutex;

pub(crate) static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let path = std::env::var_os("ASCEND_SIM_SUMMARY");
    path.filter(|path| !path.is_empty()).map(PathBuf::from)
});

/// A process notes this many different names at most.
const MAX_NAMES: usize = 2000;

/// A string in JSON's syntax.
pub(crate) fn quoted(text: &str) -> String {
    let string = tinyjson::JsonValue::String(text.into());
    string.stringify().unwrap_or_default()
}

fn note(topic: &str, text: &str) {
    let Some(path) = &*FILE else { return };
    let line = format!("[{},{}]\n", quoted(topic), quoted(text));
    let file = OpenOptions::new().append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        let _ = writeln!(
            std::io::stderr(),
            "ascend-sim: cannot add to {path:?}: {error}"
        );
    }
}

pub(crate) fn note_finding(text: &str) {
    note("finding", text);
}

/// Notes an operator or a function that the program asked for, and that the simulator lacks.
pub(crate) fn note_not_simulated(name: &str) {
    static NOTED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut noted = NOTED.lock();
    if noted.len() < MAX_NAMES && noted.iter().all(|other| other != name) {
        noted.push(name.into());
        note("not simulated", name);
    }
}
