//! Launches that are planned once and queued many times.

mod ledger;
mod owned;
mod rebind;
mod recording;
mod step;

use std::collections::HashMap;
use std::fmt;

use ascend_rt::internal::check_not_capturing;

use self::recording::Recording;
pub(crate) use self::recording::{
    check_before_last_step, is_recording, is_repeated, read_on_host, unrecorded,
};
pub(super) use self::recording::{intermediate, keep};
use self::step::Step;
use crate::Result;
use crate::error::require;

/// A sequence of operators that runs again without being checked or planned again.
///
/// Each step keeps a repeatable executor. CANN refuses that for some plans, such as a plain copy or a
/// plan that runs on the AI CPU. Those steps are planned anew on each run, with the same result. A
/// result that is dropped during the recording gives its memory to a later result.
///
/// A [`Graph`](crate::Graph) costs the host less, and also repeats copies and collectives. Only a
/// prepared sequence can be [rebound](Self::rebind), or span several streams.
///
/// ```
/// use ascend_ops::{Device, Prepared, Tensor};
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let x = Tensor::from_slice(&stream, &[-1f32, 2.], [2])?;
/// let (mut prepared, y) = Prepared::record(|| x.abs()?.mul(10))?;
/// assert_eq!(y.to_vec::<f32>()?, [10., 20.]);
///
/// x.write(&[3f32, -4.])?;
/// prepared.run()?;
/// assert_eq!(y.to_vec::<f32>()?, [30., 40.]);
/// # Ok(())
/// # }
/// ```
pub struct Prepared {
    steps: Vec<Step>,
    /// For each block that several results share, by its address: the first step of the last of them.
    shared: HashMap<usize, usize>,
    /// Whether other threads launched work during the recording.
    saw_other_threads: bool,
}

impl Prepared {
    /// Runs `work`, and keeps each operator that it launches on this thread, with its tensors.
    ///
    /// Only operators are kept. An upload, or a host read of an input, happens once. Other work during
    /// `work` that a run would not repeat is an error:
    ///
    /// - The host, or an operator on another thread, reads a result of the recording.
    /// - Anything but a recorded operator changes a tensor that an earlier step has used.
    /// - This thread queues a [`DeviceBuffer::copy_from`](crate::DeviceBuffer::copy_from) or a raw
    ///   [`launch`](ascend_mem::launch).
    /// - Another thread computes an input of a step, or uses one on the recording's stream.
    pub fn record<R>(work: impl FnOnce() -> Result<R>) -> Result<(Self, R)> {
        let recording = Recording::begin()?;
        let result = work()?;
        Ok((recording.end()?, result))
    }

    /// Queues every step again, on the stream that it first used. The steps read the present contents
    /// of their tensors.
    ///
    /// A sequence with no step is an error if other threads launched work while it was recorded,
    /// since that work may be what it was meant to repeat.
    pub fn run(&mut self) -> Result<()> {
        check_not_capturing("`Prepared::run`")?;
        require!(
            !is_recording(),
            Argument,
            "a prepared sequence cannot be run inside a recording"
        );
        require!(
            !(self.is_empty() && self.saw_other_threads),
            Argument,
            "nothing was recorded, while other threads launched work; only the thread that calls `record` is recorded"
        );
        self.steps
            .iter_mut()
            .try_for_each(|step| step.run().map_err(|error| step.blame(error)))
    }

    /// The number of launches in a run.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Whether a run launches nothing.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// How many of the launches have no repeatable executor, and so are planned on each run.
    pub fn replanned(&self) -> usize {
        self.steps.iter().filter(|step| step.is_replanned()).count()
    }
}

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Prepared")?;
        f.debug_list()
            .entries(self.steps.iter().map(Step::name))
            .finish()
    }
}
