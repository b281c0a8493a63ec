//! An operand's elements. All of the engine's unsafe access to device memory is here.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use ascend_sys::acl::aclDataType;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::codec::{Codec, STAGE};
use super::zeroed;
use crate::aclnn::dtype::{bits, is_widening};
use crate::aclnn::tensor::{Dims, Tensor};
use crate::memory::Region;

/// Evaluates `$body` with `$bits` naming a plain type of `$size` bytes.
macro_rules! of_size {
    ($size:expr, $bits:ident => $body:expr) => {
        of_size!(@ $size, $bits, $body, 1 u8, 2 u16, 4 u32, 8 u64, _ [u64; 2])
    };
    (@ $size:expr, $bits:ident, $body:expr, $($pattern:tt $type:ty),*) => {
        match $size {
            $($pattern => {
                type $bits = $type;
                $body
            })*
        }
    };
}
pub(super) use of_size;

/// An operand whose bounds and overlaps the launch has checked. Offsets count elements from its
/// first, and each use of one is checked again.
///
/// Cores that write at the same time must write different elements.
#[derive(Clone)]
pub(crate) struct View {
    tensor: Tensor,
    region: Region,
    /// The elements of the region that come before this view's first.
    skipped: usize,
    bits: usize,
    /// Whether this launch writes these bytes, so that they may not be lent out.
    pub(super) is_written: bool,
    /// A dtype that values pass through on their way in or out.
    pub(crate) through: Option<aclDataType>,
    /// Whether results are stored as a chip in saturation mode gives them.
    pub(in crate::aclnn) saturates: bool,
    /// What the region of a temporary points into.
    _temporary: Option<Arc<Vec<u64>>>,
}

impl Deref for View {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.tensor
    }
}

impl View {
    /// `region` starts at the byte of the first element, and is `None` for an empty tensor.
    pub(in crate::aclnn) fn new(tensor: Tensor, region: Option<Region>, is_written: bool) -> Self {
        let bits = bits(tensor.dtype);
        // SAFETY: it has no bytes.
        let nothing = || unsafe { Region::pageable(std::ptr::dangling_mut::<u64>().cast(), 0) };
        Self {
            skipped: if bits < 8 {
                tensor.offset % (8 / bits)
            } else {
                0
            },
            tensor,
            region: region.unwrap_or_else(nothing),
            bits,
            is_written,
            through: None,
            saturates: false,
            _temporary: None,
        }
    }

    /// A contiguous tensor of zeros in host memory, for a step between two others.
    pub(crate) fn temporary(dtype: aclDataType, dims: &[usize]) -> Self {
        let tensor = Tensor::contiguous(dtype, dims);
        let mut words = zeroed::<u64>(tensor.bytes().div_ceil(8));
        // SAFETY: the view keeps the words alive, and reaches them only through the region.
        let region = unsafe { Region::pageable(words.as_mut_ptr().cast(), words.len() * 8) };
        Self {
            _temporary: Some(Arc::new(words)),
            ..Self::new(tensor, Some(region), true)
        }
    }

    /// A temporary for a step towards this output, which saturates if this does.
    pub(crate) fn step(&self, dtype: aclDataType, dims: &[usize]) -> Self {
        Self {
            saturates: self.saturates,
            ..Self::temporary(dtype, dims)
        }
    }

    /// Other elements of the same region, starting `offset` elements after the first.
    pub(crate) fn part(&self, offset: usize, dims: &[usize], strides: &[usize]) -> Self {
        let mut part = self.clone();
        part.skipped += offset;
        (part.tensor.dims, part.tensor.strides) = (dims.into(), strides.into());
        part
    }

    /// `len` places along `axis`, from `start` on.
    pub(crate) fn narrowed(&self, axis: usize, start: usize, len: usize) -> Self {
        let mut dims = self.dims.clone();
        dims[axis] = len;
        self.part(start * self.strides[axis], &dims, &self.strides)
    }

    /// The same elements with a new axis of length 1 at `axis`.
    pub(crate) fn with_axis(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.tensor.dims.insert(axis, 1);
        view.tensor.strides.insert(axis, 0);
        view
    }

    /// The elements repeated to a shape that this one broadcasts to.
    pub(crate) fn stretched(&self, dims: &[usize]) -> Self {
        let mut strides = Dims::from_elem(0, dims.len());
        let own = self.dims.iter().zip(&self.strides).rev();
        for (stride, (len, own)) in strides.iter_mut().rev().zip(own) {
            *stride = if *len == 1 { 0 } else { *own };
        }
        self.part(0, dims, &strides)
    }

    /// The elements with their axes in another order.
    pub(crate) fn permuted(&self, order: &[usize]) -> Self {
        let pick = |all: &Dims| order.iter().map(|axis| all[*axis]).collect::<Dims>();
        self.part(0, &pick(&self.dims), &pick(&self.strides))
    }

    /// The elements with `axes` moved to the end, so that work along them is work on rows.
    pub(crate) fn with_last(&self, axes: &[usize]) -> Self {
        let mut order: Dims = (0..self.dims.len()).collect();
        order.sort_by_key(|axis| axes.contains(axis));
        self.permuted(&order)
    }

    /// The axes from the one with the largest stride to the one with the smallest.
    pub(crate) fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.dims.len()).collect();
        order.sort_by_key(|axis| {
            (
                self.dims[*axis] != 1,
                std::cmp::Reverse(self.strides[*axis]),
            )
        });
        order
    }

    /// Each element as several narrower ones along a new last axis: a complex number as two floats,
    /// or an i32 as eight int4.
    pub(crate) fn split_into(&self, dtype: aclDataType) -> Self {
        let mut split = self.clone();
        (split.tensor.dtype, split.bits) = (dtype, bits(dtype));
        let parts = self.bits / split.bits;
        split.skipped *= parts;
        split
            .tensor
            .strides
            .iter_mut()
            .for_each(|stride| *stride *= parts);
        split.tensor.dims.push(parts);
        split.tensor.strides.push(1);
        split
    }

    /// An input whose elements are cast to `dtype` as they are read.
    pub(crate) fn cast(&self, dtype: aclDataType) -> Self {
        self.through(if is_widening(self.dtype, dtype) {
            self.dtype
        } else {
            dtype
        })
    }

    /// An output whose values are first made in `dtype`, and then cast to its own.
    pub(crate) fn through(&self, dtype: aclDataType) -> Self {
        let mut view = self.clone();
        view.through = (dtype != self.dtype).then_some(dtype);
        view
    }

    /// The byte that holds the element at `offset`, once `reach` more are known to be in the region.
    #[inline]
    fn address(&self, offset: usize, reach: usize) -> *mut u8 {
        let first = self.skipped.strict_add(offset);
        let end = first.strict_add(reach).strict_add(1).strict_mul(self.bits);
        assert!(
            end <= self.region.len() * 8,
            "a kernel reached outside {}",
            self.name
        );
        self.region.start().wrapping_add(first * self.bits / 8)
    }

    /// The first element, after checking that the farthest is within the region.
    pub(super) fn first<T: Pod>(&self) -> *const T {
        let axes = self.dims.iter().zip(&self.strides);
        let reach = axes.map(|(len, stride)| (len - 1) * stride).sum();
        let first = self.address(0, reach).cast::<T>();
        assert!(size_of::<T>() * 8 == self.bits && first.is_aligned());
        first
    }

    /// `len` adjacent elements, where they lie. Nothing may write them while they are lent.
    #[inline]
    pub(super) fn lend(&self, offset: usize, len: usize) -> &[u8] {
        // SAFETY: `address` checked the bounds, and `self` keeps the region mapped.
        unsafe { std::slice::from_raw_parts(self.address(offset, len - 1), len * self.bits / 8) }
    }

    /// As [`Self::lend`], to be written. Nothing else may use them while they are lent.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub(super) fn lend_mut(&self, offset: usize, len: usize) -> &mut [u8] {
        assert!(self.is_written, "a kernel wrote to its input {}", self.name);
        // SAFETY: as in `lend`. No other output overlaps this one, an input that does is copied
        // before it is used, and each tile belongs to one core.
        unsafe {
            std::slice::from_raw_parts_mut(self.address(offset, len - 1), len * self.bits / 8)
        }
    }

    pub(super) fn prefetch(&self, offset: usize, len: usize) {
        let first = self
            .region
            .start()
            .wrapping_add((self.skipped + offset) * self.bits / 8);
        for line in 0..(len * self.bits / 8).div_ceil(64) {
            crate::select::prefetch(first.wrapping_add(line * 64));
        }
    }

    /// Fills `to` with the elements that start at `offset` and are `stride` apart.
    pub(super) fn load_run(&self, offset: usize, stride: usize, to: &mut [u8], codec: &Codec) {
        let len = to.len() >> codec.size.trailing_zeros();
        if self.bits >= 8 && (stride == 1 || len == 1) {
            (codec.decode)(self.lend(offset, len), to);
        } else if stride == 0 && len > 1 {
            self.load_run(offset, 1, &mut to[..codec.size], codec);
            of_size!(codec.size, T => {
                let to: &mut [T] = cast_slice_mut(to);
                to.fill(to[0]);
            });
        } else if codec.is_copy {
            self.gather(offset, stride, to);
        } else {
            let (mut stage, size) = ([0u64; STAGE], self.bits.div_ceil(8));
            for (part, to) in to.chunks_mut(STAGE * codec.size).enumerate() {
                let stage = &mut cast_slice_mut(&mut stage)[..to.len() / codec.size * size];
                self.gather(offset + part * STAGE * stride, stride, stage);
                (codec.decode)(stage, to);
            }
        }
    }

    /// The reverse of [`Self::load_run`].
    pub(super) fn store_run(&self, offset: usize, stride: usize, from: &[u8], codec: &Codec) {
        let len = from.len() >> codec.size.trailing_zeros();
        if self.bits >= 8 && (stride == 1 || len == 1) {
            (codec.encode)(from, self.lend_mut(offset, len));
        } else if codec.is_copy {
            self.scatter(offset, stride, from);
        } else {
            let (mut stage, size) = ([0u64; STAGE], self.bits.div_ceil(8));
            for (part, from) in from.chunks(STAGE * codec.size).enumerate() {
                let stage = &mut cast_slice_mut(&mut stage)[..from.len() / codec.size * size];
                (codec.encode)(from, stage);
                self.scatter(offset + part * STAGE * stride, stride, stage);
            }
        }
    }

    fn gather(&self, offset: usize, stride: usize, to: &mut [u8]) {
        if self.bits < 8 {
            for (at, to) in to.iter_mut().enumerate() {
                let (byte, shift) = self.nibble(offset + at * stride);
                *to = ((byte.load(Relaxed) >> shift << 4).cast_signed() >> 4).cast_unsigned();
            }
            return;
        }
        of_size!(self.bits / 8, T => {
            let to: &mut [T] = cast_slice_mut(to);
            let first = self.address(offset, (to.len() - 1).strict_mul(stride)).cast::<T>();
            for (at, to) in to.iter_mut().enumerate() {
                // SAFETY: `address` checked that the farthest element is within the region.
                *to = unsafe { first.add(at * stride).read_unaligned() };
            }
        })
    }

    fn scatter(&self, offset: usize, stride: usize, from: &[u8]) {
        assert!(self.is_written, "a kernel wrote to its input {}", self.name);
        if self.bits < 8 {
            for (at, from) in from.iter().enumerate() {
                let (byte, shift) = self.nibble(offset + at * stride);
                byte.fetch_and(!(0xF << shift), Relaxed);
                byte.fetch_or((from & 0xF) << shift, Relaxed);
            }
            return;
        }
        of_size!(self.bits / 8, T => {
            let from: &[T] = cast_slice(from);
            let first = self.address(offset, (from.len() - 1).strict_mul(stride)).cast::<T>();
            for (at, from) in from.iter().enumerate() {
                // SAFETY: `address` checked that the farthest element is within the region.
                unsafe { first.add(at * stride).write_unaligned(*from) };
            }
        })
    }

    /// The byte of a 4-bit element, which another core may share, and the element's shift in it.
    /// The earlier element is in the low bits.
    fn nibble(&self, offset: usize) -> (&AtomicU8, usize) {
        assert!(
            self.bits == 4,
            "elements of {} bits are not simulated",
            self.bits
        );
        // SAFETY: `address` checked the bounds, and such elements are only ever used atomically.
        let byte = unsafe { AtomicU8::from_ptr(self.address(offset, 0)) };
        (byte, (self.skipped + offset) % 2 * 4)
    }

    /// Copies the bits of the element at each offset. It borrows no slice of the region, since an
    /// output that another core is writing may lie between this view's elements.
    pub(super) fn pick(&self, offsets: &[usize], to: &mut [u8]) {
        assert!(self.bits >= 8, "{} has elements below a byte", self.name);
        let held = (self.region.len() * 8 / self.bits).saturating_sub(self.skipped);
        of_size!(self.bits / 8, T => {
            let first = self.address(0, held.saturating_sub(1)).cast::<T>();
            for (to, offset) in cast_slice_mut::<_, T>(to).iter_mut().zip(offsets) {
                assert!(*offset < held, "a kernel reached outside {}", self.name);
                // SAFETY: `address` checked that `held` elements are within the region.
                *to = unsafe { first.add(*offset).read_unaligned() };
            }
        })
    }
}
