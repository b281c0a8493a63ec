//! The tensor type, and how its elements get to the device and back.

mod display;
mod interop;
pub(crate) mod layout;
mod overlap;
mod parts;
mod views;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use self::layout::{Layout, axis_among};
pub use self::views::INFER;
use ascend_rt::internal::check_not_capturing;

use crate::error::{named, require};
use crate::launch::{BLOCK, Description, Queue, is_recording, is_repeated, read_on_host};
use crate::{
    Bool, DType, Device, DeviceBuffer, Download, Element, Result, StoredAs, Stream, SyncedMemory,
};

/// A strided view of elements on a device, with the stream on which its operators are queued.
///
/// It is a handle: clones and views share the memory, and cost no allocation. An operator runs on the
/// stream of the tensor that it is called on, after whatever wrote its operands on any stream. These
/// read a result, and so wait: [`to_vec`](Self::to_vec), [`item`](Self::item), `Display`,
/// [`nonzero`](Self::nonzero) and [`masked_select`](Self::masked_select). A large upload, a copy
/// between devices, and an allocation when memory is short may wait too. `Debug` does not wait: it
/// shows the dtype, shape and device.
///
/// Names and meanings are PyTorch's. Each operator `f` allocates its outputs. Its twin `f_into`
/// writes into tensors that have exactly their shape and dtype, and any strides. An elementwise
/// operator's output may be one of its inputs; any other overlap is an error.
///
/// On a reference, `+`, `-`, `*` and `/` call [`add`](Self::add), [`sub`](Self::sub),
/// [`mul`](Self::mul) and [`div`](Self::div), and give a `Result` as those do.
///
/// What the methods say of NaN and infinity holds only where [`Device::overflow_mode`] is `InfNan`.
/// The 910, 310P and 310B give the largest number for infinity, and 0 for NaN.
#[derive(Clone)]
pub struct Tensor {
    pub(crate) buffer: DeviceBuffer<u8>,
    pub(crate) queue: Arc<Queue>,
    /// Always within the buffer.
    pub(crate) layout: Layout,
    pub(crate) dtype: DType,
    /// Whether the bytes after the buffer may be someone else's, as it may be part of a larger one.
    pub(crate) has_neighbour: bool,
    /// Set only inside a [`Described`](crate::raw::Described), which users cannot take apart.
    pub(crate) description: Option<Arc<Description>>,
}

impl Tensor {
    /// Queues an upload of `data`, in row-major order. You may change `data` as soon as this returns.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x => shape [2, 3])]
    pub fn from_slice<T: Element>(
        stream: &Stream,
        data: &[T],
        shape: impl AsRef<[usize]>,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("from_slice", &[&T::DTYPE, &shape], || {
            check_count(data.len(), shape, Layout::contiguous(shape)?.count)?;
            let tensor = Self::allocate(&Queue::of(stream), T::DTYPE, shape)?;
            tensor.buffer.cast()?.write(data, stream)?;
            Ok(tensor)
        })
    }

    /// Like [`from_slice`](Self::from_slice), for Rust's own bools.
    #[doc = example!(; Tensor::from_bools(&stream, &[true, false], [2])? => bools [true, false])]
    pub fn from_bools(stream: &Stream, data: &[bool], shape: impl AsRef<[usize]>) -> Result<Self> {
        Self::from_slice::<Bool>(stream, bytemuck::cast_slice(data), shape)
    }

    /// Wraps a buffer that has exactly the elements of `shape`, without a copy.
    #[doc = example!(; Tensor::from_buffer(&stream, &DeviceBuffer::from_slice(&stream, &[1, 2])?, [2, 1])? => i32 [1, 2])]
    pub fn from_buffer<T: Element>(
        stream: &Stream,
        buffer: &DeviceBuffer<T>,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("from_buffer", &[buffer, &shape], || {
            Self::wrap(stream, buffer.clone().into_bytes(), T::DTYPE, shape)
        })
    }

    /// Like [`from_buffer`](Self::from_buffer), for a dtype that is known only at run time.
    pub fn from_bytes(
        stream: &Stream,
        bytes: &DeviceBuffer<u8>,
        dtype: DType,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("from_bytes", &[bytes, &dtype, &shape], || {
            Self::wrap(stream, bytes.clone(), dtype, shape)
        })
    }

    /// Wraps the device's side of `memory`, on its stream, without a copy.
    ///
    /// The two stay coherent: an operator sees what the host has written by then, and the host sees
    /// what operators write.
    pub fn from_synced<T: StoredAs<D>, D: Element>(
        memory: &mut SyncedMemory<T, D>,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self> {
        let (shape, stream) = (shape.as_ref(), memory.stream().clone());
        named("from_synced", &[&D::DTYPE, &shape], || {
            Self::wrap(
                &stream,
                memory.overwrite_device(..)?.into_bytes(),
                D::DTYPE,
                shape,
            )
        })
    }

    fn wrap(
        stream: &Stream,
        buffer: DeviceBuffer<u8>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Self> {
        let layout = Layout::contiguous(shape)?;
        check_device(buffer.device(), stream)?;
        require!(
            (buffer.as_raw().addr() | buffer.len()).is_multiple_of(dtype.size()),
            DType,
            "the bytes are not whole, aligned elements of {dtype}"
        );
        check_count(buffer.len() / dtype.size(), shape, layout.count)?;
        Ok(Self {
            buffer,
            queue: Queue::of(stream),
            layout,
            dtype,
            has_neighbour: true,
            description: None,
        })
    }

    /// Allocates a tensor without setting its elements.
    ///
    /// # Safety
    /// The elements hold what an earlier buffer left there, and each must be written before it is read.
    pub unsafe fn uninit(
        stream: &Stream,
        dtype: DType,
        shape: impl AsRef<[usize]>,
    ) -> Result<Self> {
        let shape = shape.as_ref();
        named("uninit", &[&dtype, &shape], || {
            Self::allocate(&Queue::of(stream), dtype, shape)
        })
    }

    /// A tensor that must reach the user only once all of it is written.
    pub(crate) fn allocate(queue: &Arc<Queue>, dtype: DType, shape: &[usize]) -> Result<Self> {
        // SAFETY: every caller writes all of it, or drops it, or is itself unsafe.
        let uninit = |bytes| Ok(unsafe { DeviceBuffer::uninit(&queue.stream, bytes)? });
        Self::with_buffer(queue, dtype, shape, uninit)
    }

    /// Like [`Self::allocate`], for a tensor that operators alone write. In a recording it may share
    /// its memory with a result that has been dropped.
    #[inline]
    pub(crate) fn for_result(queue: &Arc<Queue>, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::with_buffer(queue, dtype, shape, |bytes| queue.for_result(bytes))
    }

    #[inline(always)]
    pub(crate) fn with_buffer(
        queue: &Arc<Queue>,
        dtype: DType,
        shape: &[usize],
        allocate: impl FnOnce(usize) -> Result<DeviceBuffer<u8>>,
    ) -> Result<Self> {
        let layout = Layout::contiguous(shape)?;
        Ok(Self {
            buffer: allocate(layout.count * dtype.size())?,
            queue: Arc::clone(queue),
            layout,
            dtype,
            has_neighbour: false,
            description: None,
        })
    }

    /// The type of its elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each dimension.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The step along each dimension, in elements.
    #[inline]
    pub fn strides(&self) -> &[usize] {
        self.layout.strides()
    }

    /// The number of dimensions, from 0 to 8.
    #[inline]
    #[doc(alias = "dim", alias = "ndim")]
    pub fn rank(&self) -> usize {
        self.shape().len()
    }

    /// The length of one dimension. Here and everywhere, a negative `dim` counts from the end.
    pub fn size(&self, dim: isize) -> Result<usize> {
        named("size", &[self, &dim], || {
            Ok(self.shape()[axis_among(dim, self.rank())?])
        })
    }

    /// The number of elements.
    #[inline]
    pub fn numel(&self) -> usize {
        self.layout.count
    }

    /// Whether its elements lie in row-major order with no gaps.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous
    }

    /// The stream on which its operators are queued.
    #[inline]
    pub fn stream(&self) -> &Stream {
        &self.queue.stream
    }

    /// The tensor's device.
    #[inline]
    pub fn device(&self) -> &Device {
        self.buffer.device()
    }

    /// The axis that an operator's `dim` names, and its length. Rank 0 counts as shape `[1]`.
    #[inline]
    pub(crate) fn axis(&self, dim: isize) -> Result<(usize, usize)> {
        let axis = axis_among(dim, self.rank().max(1))?;
        Ok((axis, self.shape().get(axis).copied().unwrap_or(1)))
    }

    /// For so few numbers, a loop is faster than the `memcmp` that `==` calls.
    #[inline]
    pub(crate) fn has_shape(&self, shape: &[usize]) -> bool {
        self.rank() == shape.len() && self.shape().iter().zip(shape).all(|(a, b)| a == b)
    }

    /// From its first byte to its last, within the buffer.
    #[inline]
    pub(crate) fn bytes(&self) -> Range<usize> {
        let (Layout { offset, span, .. }, size) = (&self.layout, self.dtype.size());
        offset * size..(offset + span) * size
    }

    #[inline]
    pub(crate) fn addresses(&self) -> Range<usize> {
        let (base, bytes) = (self.buffer.as_raw().addr(), self.bytes());
        base + bytes.start..base + bytes.end
    }

    /// Whether other data may lie between its last element and the end of a kernel's last block.
    pub(crate) fn shares_last_block(&self) -> bool {
        (self.has_neighbour || self.bytes().end < self.buffer.len())
            && !self.addresses().end.is_multiple_of(BLOCK)
    }

    /// The same tensor on another stream of its device, without a copy.
    #[doc = example!(x = [1, 2, 3] [3]; x.to_stream(&stream.device().stream()?)?.add(1)? => i32 [2, 3, 4])]
    pub fn to_stream(&self, stream: &Stream) -> Result<Self> {
        named("to_stream", &[self, stream], || {
            check_device(self.device(), stream)
        })?;
        Ok(Self {
            queue: Queue::of(stream),
            ..self.clone()
        })
    }

    /// Like [`to_stream`](Self::to_stream), but a stream of another device gets a copy.
    pub fn to_device(&self, stream: &Stream) -> Result<Self> {
        if self.device() == stream.device() {
            return self.to_stream(stream);
        }
        named("to_device", &[self, stream], || {
            require!(
                !is_recording(),
                Argument,
                "a copy between devices cannot be prepared"
            );
            let copy = Self::allocate(&Queue::of(stream), self.dtype, self.shape())?;
            copy.buffer
                .copy_from(&self.contiguous()?.dense_bytes()?, stream)?;
            Ok(copy)
        })
    }

    pub(crate) fn dense_bytes(&self) -> Result<DeviceBuffer<u8>> {
        require!(self.is_contiguous(), Shape, "it is not contiguous");
        Ok(self.buffer.view(self.bytes())?)
    }

    fn check_holds<T: Element>(&self) -> Result<()> {
        require!(
            self.dtype == T::DTYPE,
            DType,
            "it holds {}, not {}",
            self.dtype,
            T::DTYPE
        );
        Ok(())
    }

    /// A handle to the elements of a contiguous tensor, without a copy.
    pub fn buffer<T: Element>(&self) -> Result<DeviceBuffer<T>> {
        named("buffer", &[self], || {
            self.check_holds::<T>()?;
            Ok(self.dense_bytes()?.cast()?)
        })
    }

    /// Waits for the work that writes the tensor, and returns its elements in row-major order.
    #[doc = example!(x = [1, 2, 3, 4] [2, 2]; x.t()? => i32 [1, 3, 2, 4])]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        named("to_vec", &[self], || {
            self.check_holds::<T>()?;
            check_not_capturing("reading on the host")?;
            let read = || Ok(self.contiguous()?.buffer()?.to_vec()?);
            if is_recording() {
                read_on_host(self, read)
            } else {
                read()
            }
        })
    }

    /// Queues a copy to the host, which does not wait for work that is queued later.
    ///
    /// See [`Download`] for how a fault is reported.
    ///
    /// ```
    /// # use ascend_ops::*;
    /// # rt::allow_simulator();
    /// # let stream = Device::new(0)?.stream()?;
    /// let x = Tensor::from_slice(&stream, &[1, 2], [2])?;
    /// let before = x.to_vec_async::<i32>()?;
    /// x.fill(7)?;
    /// assert_eq!(before.wait()?, [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_vec_async<T: Element>(&self) -> Result<Download<T>> {
        named("to_vec_async", &[self], || {
            self.check_holds::<T>()?;
            require!(
                !is_repeated(),
                Argument,
                "reading on the host cannot be prepared or captured"
            );
            Ok(self.contiguous()?.buffer()?.to_vec_async(self.stream())?)
        })
    }

    /// Like [`to_vec`](Self::to_vec), for a tensor of bools. Any byte but 0 is true.
    #[doc = example!(x = [1, 2, 3] [3]; x.eq(2)? => bools [false, true, false])]
    pub fn to_bools(&self) -> Result<Vec<bool>> {
        let bools = named("to_bools", &[self], || self.to_vec::<Bool>())?;
        Ok(bools.into_iter().map(bool::from).collect())
    }

    /// Waits for the work that writes the tensor, and returns its only element.
    pub fn item<T: Element>(&self) -> Result<T> {
        named("item", &[self], || {
            require!(
                self.numel() == 1,
                Shape,
                "it has {} elements, not one",
                self.numel()
            );
            Ok(self.to_vec()?[0])
        })
    }

    /// Queues an upload of `data` into this tensor. You may change `data` as soon as this returns.
    #[doc = example!(x = [1, 2, 3] [3]; x.write(&[7, 8, 9])?; x => i32 [7, 8, 9])]
    pub fn write<T: Element>(&self, data: &[T]) -> Result<()> {
        named("write", &[self], || {
            self.check_holds::<T>()?;
            check_count(data.len(), self.shape(), self.numel())?;
            require!(
                !is_recording(),
                Argument,
                "an upload cannot be prepared; write before each run"
            );
            // Only a copy to the start of a buffer is sure to be aligned, and so not to wait.
            if self.is_contiguous() && self.layout.offset == 0 {
                Ok(self.buffer()?.write(data, self.stream())?)
            } else {
                self.copy_from(&Self::from_slice(self.stream(), data, self.shape())?)
            }
        })
    }
}

fn check_count(given: usize, shape: &[usize], needed: usize) -> Result<()> {
    require!(
        given == needed,
        Shape,
        "shape {shape:?} has {needed} elements, not {given}"
    );
    Ok(())
}

#[inline]
pub(crate) fn check_device(device: &Device, stream: &Stream) -> Result<()> {
    require!(
        device == stream.device(),
        Device,
        "an operand is on device {}, but the stream is on device {}",
        device.ordinal(),
        stream.device().ordinal()
    );
    Ok(())
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape())?;
        if !self.is_contiguous() {
            write!(f, " with strides {:?}", self.strides())?;
        }
        write!(f, " on device {}", self.device().ordinal())
    }
}
