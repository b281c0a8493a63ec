//! The recording that a thread is making.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use ascend_mem::internal::{Holder, Observing, Recycler};
use ascend_rt::internal::{check_not_capturing, is_capturing};

use super::Prepared;
use super::ledger::{Ledger, READ_RESULT};
use super::step::{Check, Step};
use crate::error::require;
use crate::launch::argument::{Args, Phase1};
use crate::launch::operator::{Functions, Traits};
use crate::launch::queue::Queue;
use crate::{DeviceBuffer, Result, Stream, Tensor};

thread_local! {
    /// Apart from the rest, so that a plain launch reads one flag that has no destructor.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static RECORDED: RefCell<Option<Recorded>> = const { RefCell::new(None) };
}

struct Recorded {
    steps: Vec<Step>,
    ledger: Arc<Ledger>,
    results: Recycler,
    /// As in [`Prepared`].
    shared: HashMap<usize, usize>,
}

/// Whether this thread's launches will be queued again, by a [`Prepared`] or by a graph.
#[inline]
pub(crate) fn is_repeated() -> bool {
    is_recording() || is_capturing()
}

#[inline]
pub(crate) fn is_recording() -> bool {
    IS_RECORDING.get()
}

fn with_recorded<R>(work: impl FnOnce(&mut Recorded) -> R) -> R {
    RECORDED.with_borrow_mut(|recorded| work(recorded.as_mut().expect("this thread is recording")))
}

/// Ends this thread's recording when it is dropped, so also after a panic.
pub(super) struct Recording {
    _observing: Observing,
}

impl Recording {
    pub(super) fn begin() -> Result<Self> {
        require!(
            !is_recording(),
            Argument,
            "a recording cannot be made inside another"
        );
        check_not_capturing("`Prepared::record`")?;
        let ledger = Arc::new(Ledger::for_this_thread());
        let recorded = Recorded {
            steps: Vec::new(),
            ledger: Arc::clone(&ledger),
            results: Recycler::default(),
            shared: HashMap::new(),
        };
        require!(
            RECORDED
                .try_with(|slot| slot.replace(Some(recorded)))
                .is_ok(),
            Argument,
            "a recording cannot be made while its thread ends"
        );
        IS_RECORDING.set(true);
        Ok(Self {
            _observing: Observing::new(ledger),
        })
    }

    pub(super) fn end(self) -> Result<Prepared> {
        with_recorded(
            |Recorded {
                 steps,
                 ledger,
                 shared,
                 ..
             }| {
                ledger.check()?;
                Ok(Prepared {
                    steps: std::mem::take(steps),
                    shared: std::mem::take(shared),
                    saw_other_threads: ledger.saw_other_threads(),
                })
            },
        )
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        IS_RECORDING.set(false);
        drop(RECORDED.try_with(RefCell::take));
    }
}

/// Runs this crate's own `work` as if this thread were not recording.
pub(crate) fn unrecorded<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_RECORDING.set(self.0);
        }
    }

    let _restore = Restore(IS_RECORDING.replace(false));
    work()
}

/// Lets `read` bring `tensor` to the host during a recording, unless a step has written it.
#[cold]
pub(crate) fn read_on_host<R>(tensor: &Tensor, read: impl FnOnce() -> Result<R>) -> Result<R> {
    require!(
        !with_recorded(|recorded| recorded.ledger.is_result(tensor)),
        Argument,
        "{READ_RESULT}"
    );
    unrecorded(read)
}

/// Memory for a result of the next steps, which may be that of a result that has been dropped.
#[cold]
pub(in crate::launch) fn intermediate(
    stream: &Stream,
    holder: Holder,
    bytes: usize,
) -> Result<DeviceBuffer<u8>> {
    with_recorded(|recorded| {
        // SAFETY: the steps write it before they read it.
        let (buffer, is_shared) = unsafe { recorded.results.allocate(stream, holder, bytes)? };
        if is_shared {
            (recorded.shared).insert(buffer.as_raw().addr(), recorded.steps.len());
        }
        Ok(buffer)
    })
}

/// Makes each run call `check` on the first tensor of the step that was recorded last.
pub(crate) fn check_before_last_step(check: Check) {
    with_recorded(|recorded| {
        recorded
            .steps
            .last_mut()
            .map(|step| step.check = Some(check))
    });
}

/// Runs a launch as the next step of this thread's recording, or else keeps it for its graph.
///
/// # Safety
/// As for [`Step::new`].
#[cold]
pub(in crate::launch) unsafe fn keep(
    functions: Functions,
    queue: &Arc<Queue>,
    args: &impl Args,
    phase_1: Phase1,
    traits: Traits,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let mut step = unsafe { Step::new(functions, queue, args, phase_1, traits)? };
    if !is_recording() {
        return step.add_to_graph();
    }
    unrecorded(|| step.run())?;
    with_recorded(|recorded| {
        recorded.ledger.add_step(&queue.stream, &step.operands());
        for (tensor, _) in step.operands().0 {
            recorded.results.note_kept(&tensor.buffer.reads());
        }
        recorded.steps.push(step);
    });
    Ok(())
}
