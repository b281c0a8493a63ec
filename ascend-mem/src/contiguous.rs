//! What a buffer and a contiguous tensor have in common, for crates that take either.

use std::ffi::c_void;
use std::fmt;
use std::ops::Range;

use crate::launch::{BufferUse, Use};
use crate::span::Span;
use crate::{DType, Device, DeviceBuffer, Element, Error, Result, Selection};

/// Something that can lend its elements as one run of device memory.
///
/// [`DeviceBuffer`] and `ascend_ops::Tensor` implement it, and `ascend-hccl` takes it.
///
/// ```
/// use ascend_mem::{Contiguous, DType, Device, DeviceBuffer};
///
/// # fn main() -> ascend_mem::Result<()> {
/// # ascend_mem::rt::allow_simulator();
/// let buffer = DeviceBuffer::<f32>::zeroed(&Device::new(0)?.stream()?, 6)?;
/// let elements = buffer.elements()?;
/// assert_eq!((elements.dtype(), elements.len()), (DType::F32, 6));
/// # Ok(())
/// # }
/// ```
pub trait Contiguous {
    /// The elements, or an error if they have gaps or are out of order. It makes no copy.
    fn elements(&self) -> Result<Elements<'_>>;
}

/// A borrowed run of elements on a device, whose type is known at run time.
#[derive(Clone)]
pub struct Elements<'a> {
    span: &'a Span,
    /// Within the span.
    bytes: Range<usize>,
    dtype: DType,
}

impl<'a> Elements<'a> {
    /// The range `bytes` of a buffer, which must be whole, aligned elements of `dtype`.
    #[inline]
    pub fn new(buffer: &'a DeviceBuffer<u8>, bytes: Range<usize>, dtype: DType) -> Result<Self> {
        let span = &buffer.span;
        let is_within = bytes.start <= bytes.end && bytes.end <= span.len();
        // Every size is a power of two.
        if !is_within || ((span.address() + bytes.start) | bytes.len()) & (dtype.size() - 1) != 0 {
            return Err(Error::InvalidArgument(format!(
                "bytes {bytes:?} of {buffer:?} are not whole, aligned elements of {dtype}"
            )));
        }
        Ok(Self { span, bytes, dtype })
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() >> self.dtype.size().trailing_zeros()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The device that holds the elements.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.span.block.device
    }

    /// The device address of the first element, for use inside [`launch`](crate::launch()). With no
    /// elements, the address must not be used.
    #[inline]
    pub fn as_raw(&self) -> *mut c_void {
        self.span.pointer().wrapping_byte_add(self.bytes.start)
    }

    /// Whether the two share a byte.
    #[inline]
    pub fn overlaps(&self, other: &Elements<'_>) -> bool {
        let (a, b) = (self.as_raw().addr(), other.as_raw().addr());
        self.span.block.is(&other.span.block)
            && a.max(b) < (a + self.bytes.len()).min(b + other.bytes.len())
    }

    /// For a [`launch`](crate::launch()) that only reads the elements.
    #[inline]
    pub fn reads(&self) -> BufferUse<'_> {
        BufferUse::new(self.span, Use::Read).of(self)
    }

    /// For a [`launch`](crate::launch()) that may read and write any element.
    #[inline]
    pub fn writes(&self) -> BufferUse<'_> {
        BufferUse::new(self.span, Use::Write).of(self)
    }

    /// For a [`launch`](crate::launch()) that writes every element and reads none.
    #[inline]
    pub fn overwrites(&self) -> BufferUse<'_> {
        BufferUse::new(self.span, Use::Overwrite).of(self)
    }
}

impl Selection for Elements<'_> {
    fn bounds(&self) -> Range<usize> {
        self.bytes.clone()
    }

    fn has_gaps(&self) -> bool {
        false
    }

    fn for_each_run(&self, visit: &mut dyn FnMut(Range<usize>)) {
        visit(self.bounds());
    }
}

impl<T: Element> Contiguous for DeviceBuffer<T> {
    #[inline]
    fn elements(&self) -> Result<Elements<'_>> {
        Ok(Elements {
            span: &self.span,
            bytes: 0..self.span.len(),
            dtype: T::DTYPE,
        })
    }
}

impl fmt::Debug for Elements<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (dtype, len, device) = (self.dtype, self.len(), self.device().ordinal());
        write!(f, "{dtype}[{len}] on device {device}")
    }
}
