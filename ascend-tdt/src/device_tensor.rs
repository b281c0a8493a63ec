//! A tensor that has arrived on the device.

use std::fmt;

use ascend_mem::DeviceBuffer;
use ascend_rt::{DType, Element, Stream};

use crate::Result;
use crate::shape::{byte_len, check_element};

/// Pooled device memory with an element type and a shape, in row-major order.
///
/// `ascend-ops` wraps its [buffer](Self::buffer) without a copy. Clones share the memory, which goes
/// back to the pool when the last handle to it is dropped.
#[derive(Clone)]
pub struct DeviceTensor {
    dtype: DType,
    shape: Vec<usize>,
    bytes: DeviceBuffer<u8>,
}

impl DeviceTensor {
    /// # Safety
    /// All its bytes are written before it reaches the user.
    pub(crate) unsafe fn uninit(stream: &Stream, dtype: DType, shape: Vec<usize>) -> Result<Self> {
        // SAFETY: the caller's promise.
        let bytes = unsafe { DeviceBuffer::uninit(stream, byte_len(dtype, &shape)?) }?;
        Ok(Self {
            dtype,
            shape,
            bytes,
        })
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Its shape, which is empty at rank 0.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Its memory, as bytes.
    pub fn bytes(&self) -> &DeviceBuffer<u8> {
        &self.bytes
    }

    /// A handle to its memory, if its elements are of type `T`.
    pub fn buffer<T: Element>(&self) -> Result<DeviceBuffer<T>> {
        check_element::<T>(self.dtype)?;
        Ok(self.bytes.cast()?)
    }

    /// Waits for the work that writes the tensor, and copies it to the host.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        Ok(self.buffer()?.to_vec()?)
    }
}

impl fmt::Debug for DeviceTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = self.bytes.device().ordinal();
        write!(
            f,
            "DeviceTensor({}, {:?} on device {device})",
            self.dtype, self.shape
        )
    }
}
