//! Reading, writing and overwriting a range on either side, and copying ahead of need.

use std::ops::{Range, RangeBounds};
use std::sync::Arc;

use ascend_rt::internal::uncaptured;

use super::state::{Location, State, lock_for_host, wait_for};
use super::{HostMut, HostRef, StoredAs, SyncedMemory};
use crate::launch::{BufferUse, Use};
use crate::span::{Span, other_device};
use crate::{DeviceBuffer, Element, Result, Stream};

impl<T: StoredAs<D>, D: Element> SyncedMemory<T, D> {
    /// The current elements on the host. It fetches those that are newer on the device, and waits.
    #[doc(alias = "cpu_data", alias = "update_cpu_data")]
    pub fn read_host(&self, range: impl RangeBounds<usize>) -> Result<HostRef<'_, T>> {
        let range = self.locate(range)?;
        let mut state = lock_for_host(&self.mirror, &range, Use::Read)?;
        let host = state.host_use(&range, Use::Read)?;
        // SAFETY: `host_use` has just made it ready.
        Ok(unsafe { HostRef::new(&self.mirror, &mut state, range, host) })
    }

    /// Like [`read_host`](Self::read_host), but the elements can be changed. The device's copy is then
    /// out of date.
    #[doc(alias = "mutable_cpu_data")]
    pub fn write_host(&mut self, range: impl RangeBounds<usize>) -> Result<HostMut<'_, T>> {
        let range = self.locate(range)?;
        let mut state = lock_for_host(&self.mirror, &range, Use::Write)?;
        let host = state.host_use(&range, Use::Write)?;
        // SAFETY: `host_use` has just made it ready.
        Ok(unsafe { HostMut::new(&self.mirror, &mut state, range, host) })
    }

    /// Like [`write_host`](Self::write_host), but downloads nothing: elements that were newer on the
    /// device start as 0.
    pub fn overwrite_host(&mut self, range: impl RangeBounds<usize>) -> Result<HostMut<'_, T>> {
        let range = self.locate(range)?;
        let mut state = lock_for_host(&self.mirror, &range, Use::Overwrite)?;
        state.check_loans(&range, true)?;
        wait_for(&state.host_side(&range)?, Use::Write)?;
        state.zero_on_host(&range, |at| {
            matches!(
                at,
                Location::Unwritten | Location::Device | Location::Staged
            )
        })?;
        let host = state.host_use(&range, Use::Write)?;
        // SAFETY: `host_use` has just made it ready.
        Ok(unsafe { HostMut::new(&self.mirror, &mut state, range, host) })
    }

    /// All the current elements, copied.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        Ok(self.read_host(..)?.to_vec())
    }

    pub(super) fn handle(
        &self,
        state: &mut State,
        range: &Range<usize>,
    ) -> Result<DeviceBuffer<D>> {
        Ok(DeviceBuffer::new(Span {
            mirror: Some(Arc::clone(&self.mirror)),
            ..state.device_side(range, Some(&self.stream))?
        }))
    }

    /// A handle to the elements on the device. Queues the upload of the elements that are newer on the
    /// host. Each later use of the handle does the same, so you may keep the handle.
    #[doc(alias = "gpu_data")]
    pub fn read_device(&self, range: impl RangeBounds<usize>) -> Result<DeviceBuffer<D>> {
        self.on_device(self.locate(range)?, Use::Read)
    }

    /// Like [`read_device`](Self::read_device), and the host's copy is out of date at once.
    #[doc(alias = "mutable_gpu_data")]
    pub fn write_device(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceBuffer<D>> {
        self.on_device(self.locate(range)?, Use::Write)
    }

    /// A handle to the elements on the device. Uploads nothing now, and nothing for a later write that
    /// replaces all of them. Any other use of the handle first uploads the elements that are newer on
    /// the host.
    pub fn overwrite_device(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceBuffer<D>> {
        self.on_device(self.locate(range)?, Use::Overwrite)
    }

    fn on_device(&self, range: Range<usize>, kind: Use) -> Result<DeviceBuffer<D>> {
        let mut state = self.mirror.lock();
        let handle = self.handle(&mut state, &range)?;
        // A graph brings its operands up to date at each replay.
        uncaptured(|| {
            state.before_device_use(&BufferUse::new(&handle.span, kind), Some(&self.stream))
        })?;
        if kind == Use::Write {
            state.runs.set(&range, Location::Device);
        }
        Ok(handle)
    }

    /// Queues the upload of the elements that are newer on the host, on any stream of its device.
    ///
    /// CANN queues only copies that start on 64 bytes. An unaligned range is extended down to that
    /// boundary. If that would overwrite newer elements, a blocking copy moves the first few bytes
    /// instead.
    #[doc(alias = "async_gpu_push")]
    pub fn push(&self, range: impl RangeBounds<usize>, stream: &Stream) -> Result<()> {
        let (range, mut state) = (self.locate_for(range, stream)?, self.mirror.lock());
        state.check_loans(&range, false)?;
        state.push(&range, Some(stream))
    }

    /// The reverse of [`push`](Self::push). A later read on the host waits for it.
    pub fn pull(&self, range: impl RangeBounds<usize>, stream: &Stream) -> Result<()> {
        let range = self.locate_for(range, stream)?;
        self.mirror.lock().pull(&range, Some(stream))
    }

    fn locate_for(&self, range: impl RangeBounds<usize>, stream: &Stream) -> Result<Range<usize>> {
        if stream.device() != self.device() {
            return Err(other_device(self.device(), stream));
        }
        self.locate(range)
    }
}
