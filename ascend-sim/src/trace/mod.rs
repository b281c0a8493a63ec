//! `ASCEND_SIM_TRACE`: a timeline for Perfetto, with a row for each stream and each calling thread.
//!
//! A C function says what it does with [`describe`]. If it then queues a task, the description goes
//! with the task to its stream's row. Otherwise the call itself appears on its thread's row.

mod file;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt::Write as _;
use std::hash::BuildHasher;
use std::io::Write as _;
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Instant, SystemTime};

use ascend_sys::acl::ACL_ERROR_INTERNAL_ERROR;
use parking_lot::Mutex;

use crate::engine::{Gate, Task};
use crate::entry::{Call, Failure, Outcome};
use crate::handle::Handle;
use crate::summary::{self, quoted};
use file::TraceFile;

/// The names and values of a call's parameters.
pub(crate) type Details = Vec<(&'static str, String)>;

static IS_ON: AtomicBool = AtomicBool::new(false);
static FILE: Mutex<Option<TraceFile>> = Mutex::new(None);

thread_local! {
    static DETAILS: RefCell<Details> = const { RefCell::new(Vec::new()) };
    static THREAD_ROW: RefCell<Row> = RefCell::default();
}

/// Opens the trace, if one is asked for. Under `ascend-sim run`, all processes add to one file.
pub(crate) fn start() -> Outcome {
    let mut file = FILE.lock();
    let path = std::env::var_os("ASCEND_SIM_TRACE");
    let Some(path) = path.filter(|path| !path.is_empty() && file.is_none()) else {
        return Ok(());
    };
    let program = std::env::current_exe().unwrap_or_default();
    let program = program.file_name().unwrap_or_default().to_string_lossy();
    let opened = TraceFile::open(Path::new(&path), summary::FILE.is_some()).and_then(|file| {
        file.add(&name_event("process_name", 0, &program))
            .map(|()| file)
    });
    *file = Some(opened.map_err(|error| {
        failure!(
            ACL_ERROR_INTERNAL_ERROR,
            "ASCEND_SIM_TRACE is {path:?}, which cannot be written: {error}"
        )
    })?);
    IS_ON.store(true, Ordering::Relaxed);
    Ok(())
}

pub(crate) fn write(events: &str) {
    if let Some(Err(error)) = FILE.lock().as_ref().map(|file| file.add(events))
        && IS_ON.swap(false, Ordering::Relaxed)
    {
        let _ = writeln!(
            std::io::stderr(),
            "ascend-sim: the trace ends here: {error}"
        );
    }
}

/// Microseconds on a clock that all processes share, or `None` if nothing is traced.
#[inline]
pub(crate) fn now() -> Option<u64> {
    IS_ON.load(Ordering::Relaxed).then(microseconds)
}

fn microseconds() -> u64 {
    static START: LazyLock<(SystemTime, Instant)> =
        LazyLock::new(|| (SystemTime::now(), Instant::now()));
    let since_epoch = START
        .0
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    (since_epoch + START.1.elapsed()).as_micros() as u64
}

/// Says what the current C call does. Where nothing is traced, `details` is not called.
#[inline]
pub(crate) fn describe(details: impl FnOnce() -> Details) {
    if IS_ON.load(Ordering::Relaxed) {
        let _ = DETAILS.try_with(|kept| kept.replace(details()));
    }
}

fn take_details() -> Details {
    DETAILS.try_with(RefCell::take).unwrap_or_default()
}

/// Shows a finished C call on its thread's row, if it was described, failed, or may have blocked.
#[cold]
pub(crate) fn end_call(call: Call, began: u64, failure: Option<&Failure>) {
    let mut details = take_details();
    details
        .extend(failure.map(|failure| ("error", format!("{}: {}", failure.code, failure.message))));
    let may_block = ["Synchronize", "Malloc", "Free"];
    if details.is_empty() && !may_block.iter().any(|part| call.0.contains(part)) {
        return;
    }
    let slice = Slice {
        call,
        category: "host",
        began,
        details,
        flow: None,
    };
    // At thread exit the row may be gone.
    let _ = THREAD_ROW.try_with(|row| {
        write(
            &row.borrow_mut()
                .add(slice, |id| format!("host thread {id}")),
        )
    });
}

/// The names of the ranges that have begun and not ended, by id.
static RANGES: Mutex<BTreeMap<u64, String>> = Mutex::new(BTreeMap::new());

/// Starts a named range. Ranges need not nest, so each is an event of the kind "async".
pub(crate) fn begin_range(id: u64, name: &CStr) {
    if now().is_some() {
        let name = quoted(&name.to_string_lossy());
        write_range('b', id, &name);
        RANGES.lock().insert(id, name);
    }
}

pub(crate) fn end_range(id: u64) {
    if let Some(name) = now().and_then(|_| RANGES.lock().remove(&id)) {
        write_range('e', id, &name);
    }
}

fn write_range(phase: char, id: u64, name: &str) {
    let (process, time) = (std::process::id(), microseconds());
    write(&format!(
        r#"{{"ph":"{phase}","cat":"range","name":{name},"pid":{process},"tid":0,"ts":{time},"id2":{{"local":"{id:#x}"}}}}"#
    ));
}

/// What the trace knows of a queued task.
pub(crate) struct Label {
    queued: u64,
    details: Details,
    awaits: Option<(Handle, u64)>,
}

impl Label {
    #[inline]
    pub(crate) fn of(task: &Task) -> Option<Box<Self>> {
        let queued = now()?;
        let awaits = match task.gate {
            Gate::After(stream, count) => Some((stream, count)),
            _ => None,
        };
        let mut details = take_details();
        details.extend(awaits.map(|(stream, _)| ("for", format!("stream {stream}"))));
        Some(Box::new(Self {
            queued,
            details,
            awaits,
        }))
    }
}

struct Slice {
    call: Call,
    category: &'static str,
    began: u64,
    details: Details,
    /// One end of an arrow, and the stream and count of the event record where the arrow starts.
    flow: Option<(&'static str, (Handle, u64))>,
}

/// One row of the timeline.
#[derive(Default)]
pub(crate) struct Row {
    id: Option<u32>,
    /// When its latest slice ended.
    free_since: u64,
}

impl Row {
    /// The events for task `count` of a stream, which began to run at `began` and has just ended.
    pub(crate) fn add_task(
        &mut self,
        call: Call,
        label: Label,
        began: u64,
        device: u32,
        (stream, count): (Handle, u64),
    ) -> String {
        // A wait's slice covers the time for which it held up the stream.
        let (began, flow) = match label.awaits {
            Some(record) => (label.queued.max(self.free_since), Some(("flow_in", record))),
            None => (
                began,
                (call.0 == "aclrtRecordEvent").then_some(("flow_out", (stream, count))),
            ),
        };
        let slice = Slice {
            call,
            category: "stream",
            began,
            details: label.details,
            flow,
        };
        self.add(slice, |_| format!("device {device}, stream {stream}"))
    }

    fn add(&mut self, slice: Slice, name: impl FnOnce(u32) -> String) -> String {
        static NEXT_ROW: AtomicU32 = AtomicU32::new(1);
        let (mut events, process) = (String::new(), std::process::id());
        let id = *self.id.get_or_insert_with(|| {
            let id = NEXT_ROW.fetch_add(1, Ordering::Relaxed);
            events = name_event("thread_name", id, &name(id)) + ",\n";
            id
        });
        self.free_since = microseconds();
        let Slice {
            call,
            category,
            began,
            details,
            flow,
        } = slice;
        let (name, duration) = (quoted(call.0), self.free_since.saturating_sub(began));
        let _ = write!(
            events,
            r#"{{"ph":"X","cat":"{category}","name":{name},"pid":{process},"tid":{id},"ts":{began},"dur":{duration},"#
        );
        if let Some((end, record)) = flow {
            let arrow = rustc_hash::FxBuildHasher.hash_one((process, record));
            let _ = write!(events, r#""bind_id":"{arrow:#x}","{end}":true,"#);
        }
        let members: Vec<_> = (details.iter())
            .map(|(name, value)| format!("{}:{}", quoted(name), quoted(value)))
            .collect();
        events + r#""args":{"# + &members.join(",") + "}}"
    }
}

fn name_event(kind: &str, row: u32, name: &str) -> String {
    let (process, name) = (std::process::id(), quoted(name));
    format!(r#"{{"ph":"M","name":"{kind}","pid":{process},"tid":{row},"args":{{"name":{name}}}}}"#)
}
