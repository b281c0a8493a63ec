//! Typed device memory.

use std::any::Any;
use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::block::{ALIGNMENT, Block};
use crate::bounds::{bytes_of, same_len, window, within};
use crate::launch::{BufferUse, Use};
use crate::pool::padded;
use crate::span::Span;
use crate::{Device, Element, Error, PinnedBuffer, Result, Stream, transfer};

/// Elements on a device.
///
/// It is a handle, as a tensor is: clones and views share the memory, and any of them may write
/// it, from any thread and on any stream. Uses take effect in the order of the calls.
///
/// Methods that take a stream queue their work, and usually do not wait. These cases do wait: a copy
/// from or to a view that does not start on 64 bytes, since CANN cannot queue it; a copy between
/// devices; a large [`write`](Self::write); and an allocation when memory is short.
#[derive(Clone)]
pub struct DeviceBuffer<T: Element> {
    pub(crate) span: Span,
    element: PhantomData<T>,
}

impl<T: Element> DeviceBuffer<T> {
    #[inline]
    pub(crate) fn new(span: Span) -> Self {
        Self {
            span,
            element: PhantomData,
        }
    }

    /// Allocates `len` elements for use on `stream`, without setting them.
    ///
    /// # Safety
    /// The elements hold what an earlier buffer left there, and each must be written before it is read.
    #[inline]
    pub unsafe fn uninit(stream: &Stream, len: usize) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?;
        Ok(Self::new(Span::whole(
            Block::on_device(stream, bytes)?,
            bytes,
        )))
    }

    fn initialised(
        stream: &Stream,
        len: usize,
        write: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: the buffer is returned only after `write` has set every element.
        let buffer = unsafe { Self::uninit(stream, len)? };
        write(&buffer).map(|()| buffer)
    }

    /// Allocates `len` zeros.
    pub fn zeroed(stream: &Stream, len: usize) -> Result<Self> {
        Self::initialised(stream, len, |buffer| {
            transfer::set(&buffer.span, 0, Some(stream))
        })
    }

    /// Allocates a copy of `data`. See [`write`](Self::write).
    pub fn from_slice(stream: &Stream, data: &[T]) -> Result<Self> {
        Self::initialised(stream, data.len(), |buffer| buffer.write(data, stream))
    }

    /// Allocates a copy on the device of `stream`, which may be this one or another.
    pub fn to_device(&self, stream: &Stream) -> Result<Self> {
        Self::initialised(stream, self.len(), |buffer| buffer.copy_from(self, stream))
    }

    /// Adopts `len` elements of memory that other code allocated.
    ///
    /// `capacity` is the bytes at `pointer` with the padding that CANN's kernels need, as
    /// `aclrtMalloc` adds it: rounded up to 32, plus 32. Dropping the last handle waits for our queued
    /// work on the memory, and then drops `owner`, which may free it.
    ///
    /// # Safety
    /// `pointer` is to `capacity` bytes on `device` that stay allocated while `owner` lives. They are
    /// adopted only once, and other code uses them meanwhile only through [`launch`](crate::launch()).
    pub unsafe fn from_raw(
        device: &Device,
        pointer: *mut c_void,
        capacity: usize,
        len: usize,
        owner: Arc<dyn Any + Send + Sync>,
    ) -> Result<Self> {
        let bytes = bytes_of::<T>(len)?;
        if pointer.is_null() || !pointer.addr().is_multiple_of(ALIGNMENT) {
            return Err(Error::InvalidArgument(format!(
                "the address {pointer:p} is null or not a multiple of {ALIGNMENT}"
            )));
        }
        if padded(bytes) > capacity {
            return Err(Error::InvalidArgument(format!(
                "{len} elements of {} need {} bytes with padding, not {capacity}",
                T::DTYPE,
                padded(bytes)
            )));
        }
        Ok(Self::new(Span::whole(
            Block::adopted(device, pointer.expose_provenance(), owner),
            bytes,
        )))
    }

    /// The device address of the first element, for use inside [`launch`](crate::launch()).
    ///
    /// The allocation starts on 64 bytes, so rounding this down to 32, as `aclCreateTensor` needs,
    /// stays inside it. An empty buffer's address means nothing.
    #[inline]
    pub fn as_raw(&self) -> *mut c_void {
        self.span.pointer()
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.span.len() / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The buffer's device.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.span.block.device
    }

    /// A handle to a part of the buffer, which keeps the whole allocation alive.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::new(
            self.span
                .elements(&within(range, self.len())?, size_of::<T>()),
        ))
    }

    /// A handle to the same bytes as another type, if they are whole, aligned elements of it.
    pub fn cast<U: Element>(&self) -> Result<DeviceBuffer<U>> {
        let bytes = &self.span.bytes;
        if !(bytes.start | bytes.end).is_multiple_of(size_of::<U>()) {
            return Err(Error::InvalidArgument(format!(
                "bytes {bytes:?} of an allocation are not whole elements of {}",
                U::DTYPE
            )));
        }
        Ok(DeviceBuffer::new(self.span.clone()))
    }

    /// The same handle, as bytes.
    #[inline]
    pub fn into_bytes(self) -> DeviceBuffer<u8> {
        DeviceBuffer::new(self.span)
    }

    /// Waits for the work that writes the buffer, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut data = Vec::<T>::new();
        data.try_reserve_exact(self.len()).map_err(|error| {
            Error::InvalidArgument(format!(
                "cannot hold {} elements on the host: {error}",
                self.len()
            ))
        })?;
        // SAFETY: the vector has room for the copy, which initialises it: any bytes are a valid `T`.
        unsafe {
            transfer::read(&self.span, data.as_mut_ptr().cast())?;
            data.set_len(self.len());
        }
        Ok(data)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of the same length.
    pub fn read(&self, out: &mut [T]) -> Result<()> {
        same_len(out.len(), self.len())?;
        // SAFETY: the lengths agree, and any bytes are a valid `T`.
        unsafe { transfer::read(&self.span, out.as_mut_ptr().cast()) }
    }

    /// Queues an upload of `data`, which must have the buffer's length. You may change `data` as soon
    /// as this returns.
    ///
    /// The data goes through pooled pinned memory. The call waits while more than 64 MiB of that memory
    /// is queued on `stream`.
    pub fn write(&self, data: &[T], stream: &Stream) -> Result<()> {
        same_len(self.len(), data.len())?;
        self.span.check_reachable_from(stream)?;
        transfer::write(&self.span, bytemuck::cast_slice(data), stream)
    }

    /// Queues work that sets every element to `value`.
    pub fn fill(&self, value: T, stream: &Stream) -> Result<()> {
        self.span.check_reachable_from(stream)?;
        transfer::fill(&self.span, bytemuck::bytes_of(&value), stream)
    }

    /// Queues a copy of `source`, of the same length, on a stream of this buffer's device.
    ///
    /// The two buffers may overlap. If `source` is on another device, the host first waits for the work
    /// that writes it. The data then goes by peer copy, if the devices allow that and CANN can queue
    /// it. Otherwise, and always on a 310P, it goes through pinned memory.
    pub fn copy_from(&self, source: &Self, stream: &Stream) -> Result<()> {
        same_len(self.len(), source.len())?;
        self.span.check_reachable_from(stream)?;
        transfer::copy_on_devices(&self.span, &source.span, stream)
    }

    /// Queues a copy from `source[start..]` into this whole buffer, with no copy on the host.
    pub fn upload(&self, source: &PinnedBuffer<T>, start: usize, stream: &Stream) -> Result<()> {
        transfer::copy(
            &self.span,
            &self.window_of(source, start, stream)?,
            Some(stream),
        )
    }

    /// Queues a copy of this buffer to `target[start..]`. Reading `target` waits for it.
    pub fn download(
        &self,
        target: &mut PinnedBuffer<T>,
        start: usize,
        stream: &Stream,
    ) -> Result<()> {
        transfer::copy(
            &self.window_of(target, start, stream)?,
            &self.span,
            Some(stream),
        )
    }

    fn window_of(&self, pinned: &PinnedBuffer<T>, start: usize, stream: &Stream) -> Result<Span> {
        self.span.check_reachable_from(stream)?;
        Ok(pinned
            .span
            .elements(&window(start, self.len(), pinned.len())?, size_of::<T>()))
    }

    /// Whether both are views of one allocation. It is for `ascend-ops`, and may change.
    #[doc(hidden)]
    #[inline]
    pub fn shares_allocation_with<U: Element>(&self, other: &DeviceBuffer<U>) -> bool {
        self.span.block.is(&other.span.block)
    }

    /// Where its allocation starts. It is for `ascend-ops`, and may change.
    #[doc(hidden)]
    pub fn allocation_address(&self) -> usize {
        self.span.block.address
    }

    /// For a [`launch`](crate::launch()) that only reads the buffer.
    #[inline]
    pub fn reads(&self) -> BufferUse<'_> {
        BufferUse::new(&self.span, Use::Read)
    }

    /// For a [`launch`](crate::launch()) that may read and write any element.
    #[inline]
    pub fn writes(&self) -> BufferUse<'_> {
        BufferUse::new(&self.span, Use::Write)
    }

    /// For a [`launch`](crate::launch()) that writes every element and reads none.
    #[inline]
    pub fn overwrites(&self) -> BufferUse<'_> {
        BufferUse::new(&self.span, Use::Overwrite)
    }
}

impl<T: Element> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "DeviceBuffer([{}; {}] on device {})",
            T::DTYPE,
            self.len(),
            self.device().ordinal()
        )
    }
}
