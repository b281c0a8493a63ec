//! A stream, and the scratch memory that its launches reuse.
//!
//! Scratch is lent to one launch at a time. Two threads on one stream could otherwise interleave
//! the kernels of two operators on one workspace.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::{Arc, Once, Weak};

use ascend_mem::internal::{Holder, allocate_scratch};
use ascend_rt::internal::{is_capturing, uncaptured};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::prepared::intermediate;
use super::{is_recording, is_repeated};
use crate::tensor::layout::Layout;
use crate::{DType, Device, DeviceBuffer, Result, Stream, Tensor};

/// The most temporaries that a stream keeps between launches.
const MAX_SPARES: usize = 4;
/// A larger buffer goes back to the pool after each use.
const MAX_SPARE_BYTES: usize = 64 << 20;

/// By the stream's handle.
static QUEUES: Mutex<BTreeMap<usize, Weak<Queue>>> = Mutex::new(BTreeMap::new());

/// Drops the scratch on `device` that no launch is using.
fn drop_scratch(device: &Device) {
    let queues: Vec<_> = QUEUES.lock().values().filter_map(Weak::upgrade).collect();
    for queue in queues
        .iter()
        .filter(|queue| queue.stream.device() == device)
    {
        queue.spares.lock().clear();
        *queue.triangle.lock() = None;
        // The launch that holds the lock may be this thread's own, which is allocating.
        if let Some(mut workspace) = queue.workspace.try_lock() {
            *workspace = None;
        }
    }
}

/// The tensors of a stream share this. Its spare buffers go when the last of them does, or when the
/// pool is full or trimmed.
pub(crate) struct Queue {
    pub(crate) stream: Stream,
    workspace: Mutex<Option<DeviceBuffer<u8>>>,
    /// In order of size.
    spares: Mutex<SmallVec<[DeviceBuffer<u8>; MAX_SPARES]>>,
    triangle: Mutex<Option<DeviceBuffer<u8>>>,
}

impl Queue {
    pub(crate) fn of(stream: &Stream) -> Arc<Self> {
        let key = stream.id();
        let known = QUEUES.lock().get(&key).and_then(Weak::upgrade);
        known
            .filter(|queue| queue.stream == *stream)
            .unwrap_or_else(|| {
                static REGISTERED: Once = Once::new();
                REGISTERED.call_once(|| ascend_mem::on_memory_pressure(drop_scratch));
                let queue = Arc::new(Self {
                    stream: stream.clone(),
                    workspace: Mutex::default(),
                    spares: Mutex::default(),
                    triangle: Mutex::default(),
                });
                let mut queues = QUEUES.lock();
                queues.retain(|_, queue| queue.strong_count() > 0);
                queues.insert(key, Arc::downgrade(&queue));
                queue
            })
    }

    /// Lends `launch` at least `bytes` of garbage. The stream's other launches wait meanwhile.
    #[inline(always)]
    pub(super) fn with_workspace(
        &self,
        bytes: usize,
        launch: impl FnOnce(Option<&DeviceBuffer<u8>>) -> Result<()>,
    ) -> Result<()> {
        let (mut kept, single);
        launch(match bytes {
            0 => None,
            // A graph takes its workspaces from its own pool.
            1..=MAX_SPARE_BYTES if !is_capturing() => {
                kept = self.workspace.lock();
                if kept.as_ref().is_none_or(|kept| kept.len() < bytes) {
                    // Freed first, so that its memory can be part of the new one.
                    *kept = None;
                    *kept = Some(self.allocate(bytes)?);
                }
                kept.as_ref()
            }
            _ => {
                single = self.allocate(bytes)?;
                Some(&single)
            }
        })
    }

    /// The one mask that all causal attention reads, which `make` makes if the stream has none.
    pub(crate) fn causal_triangle(
        &self,
        make: &dyn Fn() -> Result<DeviceBuffer<u8>>,
    ) -> Result<DeviceBuffer<u8>> {
        // A recording keeps its tensors, so it cannot share them.
        if is_recording() {
            return make();
        }
        // Not locked meanwhile, since an allocation may drop this stream's scratch.
        let kept = self.triangle.lock().clone();
        let triangle = kept.map_or_else(|| uncaptured(make), Ok)?;
        Ok(self.triangle.lock().insert(triangle).clone())
    }

    /// At least `bytes` of garbage.
    fn borrow(&self, bytes: usize) -> Result<Loan<'_>> {
        let mut spares = self.spares.lock();
        let spare = spares
            .iter()
            .position(|spare| spare.len() >= bytes)
            .map(|at| spares.remove(at));
        drop(spares);
        let buffer = spare.map_or_else(|| self.allocate(bytes), Ok)?;
        Ok(Loan {
            buffer: ManuallyDrop::new(buffer),
            queue: self,
        })
    }

    #[cold]
    fn allocate(&self, bytes: usize) -> Result<DeviceBuffer<u8>> {
        // Rounded up, so that a need that creeps up, as attention's does, seldom allocates.
        let rounded = if bytes < MAX_SPARE_BYTES {
            bytes.max(4096).next_power_of_two()
        } else {
            bytes
        };
        // SAFETY: only launches see it, and each writes what it reads.
        let allocate = |bytes| unsafe { DeviceBuffer::uninit(&self.stream, bytes) };
        Ok(match allocate(rounded) {
            Err(ascend_mem::Error::OutOfMemory { .. }) if rounded > bytes => allocate(bytes)?,
            allocated => allocated?,
        })
    }

    /// `bytes` of garbage, all of which this thread's next launches will write.
    #[inline]
    pub(crate) fn for_result(&self, bytes: usize) -> Result<DeviceBuffer<u8>> {
        if is_recording() {
            return intermediate(&self.stream, Holder::User, bytes);
        }
        // SAFETY: every caller writes all of it, or drops it.
        Ok(unsafe { DeviceBuffer::uninit(&self.stream, bytes)? })
    }

    /// A tensor of garbage, for a value that passes between two launches of one operator.
    pub(crate) fn scratch<'a>(
        self: &'a Arc<Self>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Scratch<'a>> {
        if is_repeated() {
            // A later run could come between two launches of the spare's next borrower.
            let allocate = |bytes| match is_recording() {
                true => intermediate(&self.stream, Holder::Operator, bytes),
                false => Ok(allocate_scratch(&self.stream, bytes)?),
            };
            return Ok(Scratch {
                tensor: Tensor::with_buffer(self, dtype, shape, allocate)?,
                _loan: None,
            });
        }
        let layout = Layout::contiguous(shape)?;
        let bytes = layout.count * dtype.size();
        let loan = self.borrow(bytes)?;
        let tensor = Tensor {
            buffer: loan.view(..bytes)?,
            queue: Arc::clone(self),
            layout,
            dtype,
            has_neighbour: false,
            description: None,
        };
        Ok(Scratch {
            tensor,
            _loan: Some(loan),
        })
    }
}

struct Loan<'a> {
    buffer: ManuallyDrop<DeviceBuffer<u8>>,
    queue: &'a Queue,
}

impl Deref for Loan<'_> {
    type Target = DeviceBuffer<u8>;

    #[inline]
    fn deref(&self) -> &DeviceBuffer<u8> {
        &self.buffer
    }
}

impl Drop for Loan<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it is not used again.
        let buffer = unsafe { ManuallyDrop::take(&mut self.buffer) };
        if buffer.len() <= MAX_SPARE_BYTES {
            let mut spares = self.queue.spares.lock();
            if spares.len() == MAX_SPARES {
                spares.remove(0);
            }
            let at = spares
                .iter()
                .take_while(|spare| spare.len() < buffer.len())
                .count();
            spares.insert(at, buffer);
        }
    }
}

/// Neither it nor a view of it may reach the user.
pub(crate) struct Scratch<'a> {
    tensor: Tensor,
    _loan: Option<Loan<'a>>,
}

impl Deref for Scratch<'_> {
    type Target = Tensor;

    #[inline]
    fn deref(&self) -> &Tensor {
        &self.tensor
    }
}
