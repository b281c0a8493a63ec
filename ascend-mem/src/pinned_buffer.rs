//! Typed pinned host memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use crate::block::Block;
use crate::bounds::bytes_of;
use crate::launch::{BufferUse, Use, access};
use crate::span::Span;
use crate::{Device, Element, Error, Result};

/// Host memory that devices can copy from and to while the host goes on.
///
/// It has one owner, so the borrow checker keeps a slice of it apart from any copy that would
/// change it, and taking a slice waits for the copies already queued:
///
/// ```compile_fail,E0502
/// # use ascend_mem::*;
/// # fn f(device: DeviceBuffer<f32>, mut host: PinnedBuffer<f32>, stream: Stream) -> Result<()> {
/// let values = host.as_slice()?;
/// device.download(&mut host, 0, &stream)?;
/// println!("{}", values[0]);
/// # Ok(()) }
/// ```
pub struct PinnedBuffer<T: Element> {
    pub(crate) span: Span,
    element: PhantomData<T>,
}

impl<T: Element> PinnedBuffer<T> {
    fn uninit(device: &Device, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?;
        Ok(Self {
            span: Span::whole(Block::pinned(device, bytes)?, bytes),
            element: PhantomData,
        })
    }

    /// Allocates `len` zeros from the pool of `device`. Any device can use them.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let buffer = Self::uninit(device, len)?;
        // SAFETY: a fresh block of `len` elements.
        unsafe { buffer.as_raw().cast::<T>().write_bytes(0, len) };
        Ok(buffer)
    }

    /// Allocates a copy of `data`.
    pub fn from_slice(device: &Device, data: &[T]) -> Result<Self> {
        let buffer = Self::uninit(device, data.len())?;
        // SAFETY: a fresh block of as many elements.
        unsafe {
            buffer
                .as_raw()
                .cast::<T>()
                .copy_from_nonoverlapping(data.as_ptr(), data.len())
        };
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len() / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Waits for the queued copies into the buffer, and returns its elements.
    pub fn as_slice(&self) -> Result<&[T]> {
        access(None, &[self.reads()], || Ok::<_, Error>(()))?;
        // SAFETY: they are initialised and aligned, no write is queued, and queuing one needs `&mut`.
        Ok(unsafe { std::slice::from_raw_parts(self.as_raw().cast(), self.len()) })
    }

    /// Waits for all queued copies from and to the buffer, and returns its elements.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        access(None, &[self.writes()], || Ok::<_, Error>(()))?;
        // SAFETY: they are initialised and aligned, no use is queued, and queuing one needs a borrow.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.as_raw().cast(), self.len()) })
    }

    /// The address of the first element, a multiple of 64, for use inside [`launch`](crate::launch()).
    pub fn as_raw(&self) -> *mut c_void {
        self.span.pointer()
    }

    /// For a [`launch`](crate::launch()) that only reads the buffer.
    pub fn reads(&self) -> BufferUse<'_> {
        BufferUse::new(&self.span, Use::Read)
    }

    /// For a [`launch`](crate::launch()) that writes the buffer.
    pub fn writes(&mut self) -> BufferUse<'_> {
        BufferUse::new(&self.span, Use::Write)
    }
}

impl<T: Element> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PinnedBuffer([{}; {}])", T::DTYPE, self.len())
    }
}
