//! Moving a buffer to the caller's device.

use ascend_mem::{DeviceBuffer, Element, StoredAs, SyncedMemory};
use ascend_rt::Device;

use super::AffinityManager;
use crate::Result;

/// What [`AffinityManager::touch`] can move: a [`SyncedMemory`], a [`DeviceBuffer`], or an `Option` of one.
pub trait Touch: Sealed {}

mod sealed {
    pub trait Sealed {
        fn relocate(&mut self, device: &ascend_rt::Device) -> ascend_rt::Result<()>;
    }
}

use sealed::Sealed;

impl<T: Sealed> Touch for T {}

impl<T: StoredAs<D>, D: Element> Sealed for SyncedMemory<T, D> {
    fn relocate(&mut self, device: &Device) -> ascend_rt::Result<()> {
        if self.device() != device {
            self.move_to(&device.shared_stream()?)?;
        }
        Ok(())
    }
}

impl<T: Element> Sealed for DeviceBuffer<T> {
    fn relocate(&mut self, device: &Device) -> ascend_rt::Result<()> {
        if self.device() != device {
            *self = self.to_device(&device.shared_stream()?)?;
        }
        Ok(())
    }
}

impl<T: Sealed> Sealed for Option<T> {
    fn relocate(&mut self, device: &Device) -> ascend_rt::Result<()> {
        self.as_mut()
            .map_or(Ok(()), |buffer| buffer.relocate(device))
    }
}

impl AffinityManager {
    /// Moves a buffer to the calling thread's device, on that device's shared stream. A buffer that is
    /// there already is not changed. After an error, the buffer is not changed either.
    ///
    /// A `DeviceBuffer` is replaced by a copy, so other handles and views keep the old memory. A
    /// `SyncedMemory` that is a view, or has one alive, is refused.
    pub fn touch(&self, buffer: &mut impl Touch) -> Result<()> {
        Ok(buffer.relocate(&self.current_device()?)?)
    }
}
