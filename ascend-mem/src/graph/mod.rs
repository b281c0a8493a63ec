//! Work that is captured once and queued many times.

pub(crate) mod capture;
mod recycler;

use std::fmt;
use std::sync::Arc;

use ascend_rt::internal::{Model, check_not_capturing, defer, wait_for_work};

use self::capture::{Operand, Participant, Step};
pub use self::recycler::{Holder, Recycler};
use crate::{Error, Result, Stream, launch};

/// The operators, copies and collectives of a stream, which can be queued again in one call.
///
/// Addresses, shapes and numbers are fixed at the capture. So to give a replay new input, write it
/// into a buffer that the graph reads. The graph keeps alive all that it uses.
///
/// ```
/// use ascend_mem::{Device, DeviceBuffer, Error, Graph};
///
/// # ascend_mem::rt::allow_simulator();
/// let stream = Device::new(0)?.stream()?;
/// let input = DeviceBuffer::from_slice(&stream, &[1, 2])?;
/// let (mut graph, copy) = Graph::capture(&stream, || input.to_device(&stream))?;
/// assert_eq!(copy.to_vec()?, [1, 2]);
///
/// input.write(&[3, 4], &stream)?;
/// graph.replay()?;
/// assert_eq!(copy.to_vec()?, [3, 4]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "aclgraph", alias = "NPUGraph")]
pub struct Graph {
    /// `None` if the chip or CANN cannot capture. Then `steps` has the work.
    model: Option<Model>,
    steps: Vec<Step>,
    launches: usize,
    touched: Vec<Operand>,
    participants: Vec<Arc<dyn Participant>>,
    stream: Stream,
}

impl Graph {
    /// Captures what `work` queues on `stream` from this thread, and then replays it once.
    ///
    /// Buffers that `work` allocates come from a pool of the graph's own, in which a dropped one is
    /// reused. Other threads may use the device meanwhile, and this stream too; their work is not
    /// captured.
    ///
    /// Nothing runs before `work` returns, and nothing at all if it fails. So the following are errors
    /// inside `work`. They leave the capture and the stream usable:
    ///
    /// - reading on the host, waiting, and recording or waiting for an event
    /// - work on another stream, and a copy between devices
    /// - a copy that does not start on 64 bytes, or that uses a [`PinnedBuffer`](crate::PinnedBuffer)
    /// - a transfer of a [`SyncedMemory`](crate::SyncedMemory). Its device buffers can be used, but
    ///   written only through contiguous views.
    /// - a raw [`launch`](crate::launch()), if the graph is not [native](Self::is_native)
    pub fn capture<R, E: From<Error>>(
        stream: &Stream,
        work: impl FnOnce() -> Result<R, E>,
    ) -> Result<(Self, R), E> {
        let capture = capture::begin(stream)?;
        let result = work()?;
        let mut graph = capture.end()?;
        graph.replay()?;
        Ok((graph, result))
    }

    /// Queues the work again, for what its buffers now hold. It does not wait.
    ///
    /// A [native](Self::is_native) graph is ordered with the other uses of those buffers as if it were
    /// one operator. In any other graph, each launch is ordered separately.
    pub fn replay(&mut self) -> Result<()> {
        check_not_capturing("a replay")?;
        let stream = &self.stream;
        (self.participants.iter()).for_each(|it| it.before_replay(stream));
        let Some(model) = self.model.as_ref().filter(|_| self.launches > 0) else {
            return self.steps.iter_mut().try_for_each(|step| step(stream));
        };
        let uses: Vec<_> = self.touched.iter().map(Operand::as_use).collect();
        // SAFETY: `uses` has every operand of every captured launch.
        unsafe { launch(stream, &uses, || model.execute(stream)) }
    }

    /// Whether CANN replays the graph in one call. The 910, the 310B and old drivers cannot, so there
    /// each launch is queued again, as `ascend_ops::Prepared` does it.
    pub fn is_native(&self) -> bool {
        self.model.is_some()
    }

    /// The number of operators, copies and collectives in it.
    pub fn len(&self) -> usize {
        self.launches
    }

    /// Whether a replay queues nothing.
    pub fn is_empty(&self) -> bool {
        self.launches == 0
    }
}

/// Dropping a native graph waits for its stream. If a peer of its collectives does not answer, the
/// graph is leaked.
impl Drop for Graph {
    fn drop(&mut self) {
        let Some(model) = self.model.take() else {
            return;
        };
        if !self.participants.iter().all(|it| it.finish()) {
            return std::mem::forget(model);
        }
        // A fault stays with the device, which reports it again.
        let waited = wait_for_work(&self.stream).err();
        let failure = waited.filter(|error| !error.is_device_fault());
        defer(
            self.stream.device(),
            "dropping a graph",
            failure.map_or(Ok(()), Err),
        );
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} launches on {:?})", self.launches, self.stream)
    }
}
