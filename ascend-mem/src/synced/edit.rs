//! Setting and copying elements, each on whichever side is current.

use std::ops::Range;
use std::sync::Arc;

use ascend_rt::internal::{check_not_capturing, check_not_forked};

use super::state::{Location, lock_for_host};
use super::{Head, StoredAs, SyncedMemory};
use crate::bounds::{overlap, window};
use crate::launch::{BufferUse, Use};
use crate::{DeviceBuffer, Element, Error, Result, Stream, transfer};

impl<T: StoredAs<D>, D: Element> SyncedMemory<T, D> {
    /// Reads one element. Copies at most that element from the device, and changes no state.
    #[doc(alias = "GetAt")]
    pub fn get(&self, index: usize) -> Result<T> {
        let range = self.locate(index..=index)?;
        let mut state = lock_for_host(&self.mirror, &range, Use::Read)?;
        let mut value = [T::zeroed()];
        match state.runs.at(range.start) {
            Location::Unwritten => {}
            Location::Device => T::widen(
                &DeviceBuffer::<D>::new(state.device_side(&range, None)?).to_vec()?,
                &mut value,
            ),
            _ => {
                let host = state.host_use(&range, Use::Read)?;
                // SAFETY: `host_use` has made this element ready, and we hold the lock.
                value[0] = unsafe { host.pointer().cast::<T>().read() };
            }
        }
        Ok(value[0])
    }

    /// Sets one element. Copies at most that element to the device.
    #[doc(alias = "SetAt")]
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        self.fill_range(&self.locate(index..=index)?, value, false)
    }

    /// Sets every element. Where both sides are current, the device does it.
    #[doc(alias = "Set")]
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.fill_range(&self.locate(..)?, value, true)
    }

    /// Sets every element to zero.
    #[doc(alias = "Zero")]
    pub fn zero(&mut self) -> Result<()> {
        self.fill(T::zeroed())
    }

    /// Sets every element to zero, up to the capacity.
    #[doc(alias = "ZeroAll")]
    pub fn zero_all(&mut self) -> Result<()> {
        self.fill_range(&self.window, T::zeroed(), true)
    }

    fn fill_range(&self, range: &Range<usize>, value: T, prefer_device: bool) -> Result<()> {
        check_not_forked()?;
        check_not_capturing("filling a `SyncedMemory`")?;
        let (mut state, mut stored) = (self.mirror.lock(), [D::zeroed()]);
        state.check_loans(range, true)?;
        T::narrow(&[value], &mut stored);
        let is_zero = bytemuck::bytes_of(&value).iter().all(|byte| *byte == 0);
        // Fill the host's runs first, since writing to the host waits for copies that are already
        // queued.
        let mut on_device = Vec::new();
        for (run, at) in state.runs.within(range).collect::<Vec<_>>() {
            match at {
                Location::Unwritten if is_zero => {}
                Location::Unwritten if state.host.is_none() && state.device.is_some() => {
                    on_device.push(run)
                }
                Location::Both | Location::Staged if prefer_device => on_device.push(run),
                Location::Device => on_device.push(run),
                _ => {
                    let first = state.host_use(&run, Use::Overwrite)?.pointer().cast::<T>();
                    // SAFETY: `host_use` has made the run ready, and we hold the lock.
                    (0..run.len()).for_each(|index| unsafe { first.add(index).write(value) });
                }
            }
        }
        on_device.into_iter().try_for_each(|run| {
            let device = state.device_side(&run, None)?;
            let filled = transfer::fill(&device, bytemuck::bytes_of(&stored), &self.stream);
            state.after_device_write(&BufferUse::new(&device, Use::Overwrite), filled.is_ok());
            filled
        })
    }

    /// Replaces the elements from `start` on with `data`, on the host. Nothing is copied to or from the
    /// device.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()> {
        let range = self.locate(window(start, data.len(), self.len)?)?;
        self.store(&range, data)
    }

    fn store(&self, range: &Range<usize>, data: &[T]) -> Result<()> {
        if !range.is_empty() {
            let mut state = lock_for_host(&self.mirror, range, Use::Overwrite)?;
            let host = state.host_use(range, Use::Overwrite)?;
            // SAFETY: `host_use` has made as many elements ready, which proves that `data` is not a
            // loan of them, and we hold the lock.
            unsafe {
                host.pointer()
                    .cast::<T>()
                    .copy_from_nonoverlapping(data.as_ptr(), range.len())
            };
        }
        Ok(())
    }

    /// Makes this buffer a copy of `data`, on the host, growing if need be. Nothing is uploaded yet.
    #[doc(alias = "SetData", alias = "set_cpu_data_locally")]
    pub fn set_data(&mut self, data: &[T]) -> Result<()> {
        self.reserve_total(data.len())?;
        self.store(&(self.window.start..self.window.start + data.len()), data)?;
        self.len = data.len();
        Ok(())
    }

    /// Makes this buffer a copy of `source`, which may be on another device, growing if need be.
    ///
    /// Each element is copied on a side where it is current, and on the device if both sides are.
    /// Between devices that is a peer copy where they allow it, and otherwise goes through pinned
    /// memory.
    #[doc(alias = "Copy")]
    pub fn copy_from(&mut self, source: &Self) -> Result<()> {
        let (from, to) = (
            source.locate(..)?,
            self.window.start..self.window.start.saturating_add(source.len),
        );
        if Arc::ptr_eq(&self.mirror, &source.mirror) && overlap(&from, &to) {
            return Err(Error::InvalidArgument(format!(
                "cannot copy elements {from:?} of a buffer over its elements {to:?}"
            )));
        }
        source.mirror.lock().check_loans(&from, false)?;
        self.reserve_total(source.len)?;
        self.mirror.lock().check_loans(&to, true)?;
        for (run, head) in source.heads() {
            let shifted = |start: usize| start + run.start..start + run.end;
            let (from, to) = (shifted(from.start), shifted(to.start));
            match head {
                Head::Uninitialized => self.fill_range(&to, T::zeroed(), true)?,
                Head::Host => self.store(&to, &source.read_host(run)?)?,
                _ => {
                    let from = source.handle(&mut source.mirror.lock(), &from)?;
                    let to = self.handle(&mut self.mirror.lock(), &to)?;
                    to.copy_from(&from, &self.stream)?;
                }
            }
        }
        self.len = source.len;
        Ok(())
    }

    /// A separate buffer with the same elements, capacity and format.
    #[doc(alias = "Clone")]
    pub fn try_clone(&self) -> Result<Self> {
        self.clone_to(&self.stream)
    }

    /// Like [`try_clone`](Self::try_clone), on the device of `stream`.
    pub fn clone_to(&self, stream: &Stream) -> Result<Self> {
        let mut clone = Self::new(stream, 0, self.capacity())?;
        clone.copy_from(self).map(|()| clone)
    }
}
