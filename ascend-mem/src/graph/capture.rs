//! The capture that a thread is making.
//!
//! A captured launch takes no lock and orders nothing, since it does not run. It only records its
//! operands. Each replay is then one use of all those operands, which orders it with all other work on
//! them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use ascend_rt::internal::{Capture, cannot_capture, is_capturing, uncaptured};

use super::{Graph, Holder, Recycler};
use crate::block::Block;
use crate::launch::{BufferUse, Use};
use crate::observer::Watch;
use crate::span::Span;
use crate::{DeviceBuffer, Error, Result, Selection, Stream, transfer};

/// One launch of a graph that is not native.
pub type Step = Box<dyn FnMut(&Stream) -> Result<()> + Send + Sync>;

/// Something other than memory that captured work needs, such as a communicator.
pub trait Participant: Send + Sync {
    /// Called before the graph's work is queued on `stream`.
    fn before_replay(&self, stream: &Stream);
    /// Waits for that work, up to the participant's own time limit. Returns false if the work may still
    /// be running.
    fn finish(&self) -> bool;
}

/// Memory that a graph reads, or may also write.
pub(super) struct Operand(Span, Use);

impl Operand {
    fn of(operand: &BufferUse<'_>) -> Self {
        let kind = match operand.1 {
            Use::Read => Use::Read,
            Use::Write | Use::Overwrite => Use::Write,
        };
        Self(operand.0.part(operand.bounds()), kind)
    }

    pub(super) fn as_use(&self) -> BufferUse<'_> {
        BufferUse::new(&self.0, self.1)
    }
}

struct Captured {
    stream: Stream,
    is_native: bool,
    launches: usize,
    /// The memory from outside the graph's pool, by its block's address. For a `SyncedMemory` the key
    /// also has the range of bytes, since each replay must tell it which bytes are used.
    touched: HashMap<(usize, Range<usize>), Operand>,
    pool: Recycler,
    /// The pinned blocks that stage captured uploads, by address.
    stages: HashMap<usize, Block>,
    steps: Vec<Step>,
    participants: Vec<Arc<dyn Participant>>,
}

thread_local! {
    static CAPTURED: RefCell<Option<Captured>> = const { RefCell::new(None) };
}

fn with_captured<R>(work: impl FnOnce(&mut Captured) -> R) -> R {
    CAPTURED.with_borrow_mut(|captured| work(captured.as_mut().expect("this thread is capturing")))
}

/// Clears this thread's capture when it is dropped, so also after a panic.
struct ClearOnDrop;

impl Drop for ClearOnDrop {
    fn drop(&mut self) {
        drop(CAPTURED.try_with(RefCell::take));
    }
}

pub(super) struct Capturing<'a> {
    // This field is dropped first, so that the capture ends before its memory is freed.
    capture: Capture<'a>,
    _clear: ClearOnDrop,
    _watch: Watch,
}

pub(super) fn begin(stream: &Stream) -> Result<Capturing<'_>> {
    let capture = Capture::begin(stream)?;
    let captured = Captured {
        stream: stream.clone(),
        is_native: capture.is_native(),
        launches: 0,
        touched: HashMap::new(),
        pool: Recycler::default(),
        stages: HashMap::new(),
        steps: Vec::new(),
        participants: Vec::new(),
    };
    CAPTURED
        .try_with(|slot| drop(slot.replace(Some(captured))))
        .map_err(|_| cannot_capture("the work of a thread that is ending"))?;
    Ok(Capturing {
        capture,
        _clear: ClearOnDrop,
        _watch: Watch::new(),
    })
}

impl Capturing<'_> {
    pub(super) fn end(self) -> Result<Graph> {
        let model = self.capture.end()?;
        let captured = CAPTURED.take().expect("this thread was capturing");
        let own = (captured.pool.into_spans()).map(|span| Operand(span, Use::Write));
        Ok(Graph {
            model,
            steps: captured.steps,
            launches: captured.launches,
            touched: captured.touched.into_values().chain(own).collect(),
            participants: captured.participants,
            stream: captured.stream,
        })
    }
}

impl Captured {
    fn check(&self, stream: Option<&Stream>, operands: &[BufferUse<'_>]) -> Result<()> {
        let is_users_pinned = |BufferUse(span, ..): &BufferUse<'_>| {
            span.block.is_pinned && !self.stages.contains_key(&span.block.address)
        };
        // A replay would mark the gaps as written, and a `SyncedMemory` that keeps 16 bits would then
        // round them.
        let writes_synced_with_gaps = |BufferUse(span, kind, selection): &BufferUse<'_>| {
            span.mirror.is_some()
                && *kind != Use::Read
                && selection.is_some_and(Selection::has_gaps)
        };
        let what = match stream {
            None => "a use by the host, such as a copy that does not start on 64 bytes,",
            Some(stream) if *stream != self.stream => "work on another stream",
            // A replay could not know whether a slice of the pinned buffer is borrowed.
            Some(_) if operands.iter().any(is_users_pinned) => "a use of a `PinnedBuffer`",
            Some(_) if operands.iter().any(writes_synced_with_gaps) => {
                "a write to a view of a `SyncedMemory` that is not contiguous"
            }
            Some(stream) => {
                return (operands.iter()).try_for_each(|it| it.0.check_reachable_from(stream));
            }
        };
        Err(cannot_capture(what))
    }

    fn note(&mut self, operand: &BufferUse<'_>) {
        let (span, bytes) = (operand.0, operand.bounds());
        if bytes.is_empty() || self.pool.owns(&span.block) {
            return;
        }
        let touched = Operand::of(operand);
        let bytes = (span.mirror.as_ref()).map_or(0..0, |_| touched.0.bytes.clone());
        match self.touched.entry((span.block.address, bytes)) {
            Entry::Vacant(new) => _ = new.insert(touched),
            Entry::Occupied(mut known) if touched.1 == Use::Write => known.get_mut().1 = Use::Write,
            Entry::Occupied(_) => {}
        }
    }
}

/// Takes the place of a launch while this thread captures.
#[cold]
pub(crate) fn launch<R, E: From<Error>>(
    stream: Option<&Stream>,
    operands: &[BufferUse<'_>],
    queue: impl FnOnce() -> Result<R, E>,
) -> Result<R, E> {
    let _bound = with_captured(|captured| {
        captured.check(stream, operands)?;
        if !captured.is_native {
            return Err(cannot_capture("on this chip or driver, a raw `launch`"));
        }
        let bound = captured.stream.device().bind()?;
        // A call that fails may have been captured in part, so its operands are always recorded.
        operands.iter().for_each(|operand| captured.note(operand));
        captured.launches += 1;
        Ok(bound)
    })?;
    queue()
}

/// Whether this thread captures a graph that is not native. Each launch must then be an [`add_step`].
#[inline(always)]
pub fn wants_steps() -> bool {
    is_capturing() && !with_captured(|captured| captured.is_native)
}

/// Adds a launch to a graph that is not native. `step` holds one handle for each of `operands`.
#[cold]
pub fn add_step(stream: &Stream, operands: &[BufferUse<'_>], step: Step) -> Result<()> {
    with_captured(|captured| captured.check(Some(stream), operands))?;
    with_captured(|captured| {
        operands.iter().for_each(|it| captured.pool.note_kept(it));
        captured.steps.push(step);
        captured.launches += 1;
    });
    Ok(())
}

/// Like [`add_step`], but the graph holds the operands, and lends them to `launch` at each replay.
#[cold]
pub fn add_raw_step(
    stream: &Stream,
    operands: &[BufferUse<'_>],
    mut launch: impl FnMut(&Stream, &[BufferUse<'_>]) -> Result<()> + Send + Sync + 'static,
) -> Result<()> {
    let touched: Vec<_> = operands.iter().map(Operand::of).collect();
    let step =
        move |stream: &Stream| launch(stream, &Vec::from_iter(touched.iter().map(Operand::as_use)));
    add_step(stream, operands, Box::new(step))
}

/// Makes the graph that this thread captures keep `participant`.
#[cold]
pub fn add_participant(participant: Arc<dyn Participant>) {
    with_captured(|captured| {
        if !(captured.participants.iter()).any(|known| Arc::ptr_eq(known, &participant)) {
            captured.participants.push(participant);
        }
    });
}

/// Device memory for `stream`, from the graph's own pool if that is the captured stream.
#[cold]
pub(crate) fn allocate(stream: &Stream, holder: Holder, bytes: usize) -> Result<Block> {
    let from_pool = || uncaptured(|| Block::on_device(stream, bytes));
    if bytes == 0 || with_captured(|captured| captured.stream != *stream) {
        return from_pool();
    }
    if let Some(block) = with_captured(|captured| captured.pool.take(stream, holder, bytes)) {
        return Ok(block);
    }
    // If the capture fails, nothing writes the block. Safe code that kept it must not find garbage.
    let span = Span::whole(from_pool()?, bytes);
    uncaptured(|| transfer::set(&span, 0, Some(stream)))?;
    with_captured(|captured| captured.pool.add(stream, holder, &span));
    Ok(span.block)
}

/// Memory for an operator's own use in the graph that this thread captures.
#[cold]
pub fn allocate_scratch(stream: &Stream, bytes: usize) -> Result<DeviceBuffer<u8>> {
    let block = allocate(stream, Holder::Operator, bytes)?;
    Ok(DeviceBuffer::new(Span::whole(block, bytes)))
}

/// Lets captured uploads read `stage`, which nothing else will use.
#[cold]
pub(crate) fn add_stage(stage: &Block) {
    with_captured(|captured| captured.stages.insert(stage.address, stage.clone()));
}
