//! A kernel's access to one operand, as plain row-major slices.

use std::borrow::Cow;
use std::ops::Deref;

use bytemuck::Pod;

use super::descriptor::{Dims, Tensor};
use crate::acl::data_type_size;
use crate::memory::Region;

/// An operand whose bounds and overlaps the launch has checked. A kernel reads all its inputs
/// before it writes, since an output may be one of them.
#[derive(Clone)]
pub(crate) struct View {
    tensor: Tensor,
    /// From the first element to the last. `None` for an empty tensor.
    region: Option<Region>,
    /// The elements of the region that come before this view's first.
    skipped: usize,
    /// Whether this launch writes these bytes, so that they may not be lent out.
    is_written: bool,
}

impl Deref for View {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.tensor
    }
}

impl View {
    pub(super) fn new(tensor: Tensor, region: Option<Region>, is_written: bool) -> Self {
        Self {
            tensor,
            region,
            skipped: 0,
            is_written,
        }
    }

    /// Other elements of the same region, starting `offset` elements after the first.
    pub(super) fn part(&self, offset: usize, dims: &[usize], strides: &[usize]) -> Self {
        let mut part = self.clone();
        part.skipped += offset;
        (part.tensor.dims, part.tensor.strides) = (dims.into(), strides.into());
        part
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

    /// The elements with `axes` moved to the end, so that work along them is work on rows.
    pub(crate) fn with_last(&self, axes: &[usize]) -> Self {
        let mut order: Dims = (0..self.dims.len()).collect();
        order.sort_by_key(|axis| axes.contains(axis));
        let pick = |all: &Dims| order.iter().map(|axis| all[*axis]).collect::<Dims>();
        self.part(0, &pick(&self.dims), &pick(&self.strides))
    }

    /// The first element, after checking that the farthest is within the region.
    pub(super) fn first<T: Pod>(&self) -> Option<*mut T> {
        assert_eq!(
            size_of::<T>(),
            data_type_size(self.dtype),
            "a kernel used the wrong element type"
        );
        let region = self.region.as_ref().filter(|_| self.count() > 0)?;
        let reach: usize = self
            .dims
            .iter()
            .zip(&self.strides)
            .map(|(dim, stride)| (dim - 1) * stride)
            .sum();
        assert!(
            (self.skipped + reach + 1) * size_of::<T>() <= region.len()
                && region.start().cast::<T>().is_aligned()
        );
        Some(region.start().cast::<T>().wrapping_add(self.skipped))
    }

    /// Calls `visit` with the offset, length and stride of each innermost row, in row-major order.
    fn for_each_row(&self, visit: &mut dyn FnMut(usize, usize, usize)) {
        let (Some((len, outer)), Some(stride)) = (self.dims.split_last(), self.strides.last())
        else {
            return visit(0, 1, 1);
        };
        let (mut index, mut offset) = (Dims::from_elem(0, outer.len()), 0);
        for _ in 0..outer.iter().product() {
            visit(offset, *len, *stride);
            for axis in (0..outer.len()).rev() {
                index[axis] += 1;
                offset += self.strides[axis];
                if index[axis] < outer[axis] {
                    break;
                }
                offset -= std::mem::take(&mut index[axis]) * self.strides[axis];
            }
        }
    }

    /// The elements in row-major order, in place where they already lie so.
    pub(crate) fn read<T: Pod>(&self) -> Cow<'_, [T]> {
        let Some(first) = self.first::<T>() else {
            return Cow::Borrowed(&[]);
        };
        if self.is_contiguous() && !self.is_written {
            // SAFETY: `first` checked the bounds, and nothing in this launch writes these bytes.
            return Cow::Borrowed(unsafe { std::slice::from_raw_parts(first, self.count()) });
        }
        let mut packed = Vec::with_capacity(self.count());
        self.for_each_row(&mut |offset, len, stride| {
            // SAFETY: `first` checked that the farthest element is within the region.
            let at = |step: usize| unsafe { first.add(offset + step).read() };
            match stride {
                0 => packed.extend(std::iter::repeat_n(at(0), len)),
                1 => packed.extend((0..len).map(at)),
                _ => packed.extend((0..len).map(|index| at(index * stride))),
            }
        });
        Cow::Owned(packed)
    }

    /// Reads single elements by their offset from the first, without touching the others.
    pub(crate) fn reader<T: Pod>(&self) -> impl Fn(usize) -> T {
        let len = self
            .region
            .as_ref()
            .map_or(0, |region| region.len() / size_of::<T>());
        let first = self.first::<T>();
        move |offset| {
            let first = first.filter(|_| self.skipped + offset < len);
            // SAFETY: the element is within the region, which `self` keeps mapped.
            unsafe {
                first
                    .expect("a kernel read outside its operand")
                    .add(offset)
                    .read()
            }
        }
    }

    /// Lets `fill` write every element, in row-major order. It must not use this view itself.
    pub(crate) fn write_with<T: Pod, R>(&self, fill: impl FnOnce(&mut [T]) -> R) -> R {
        let Some(first) = self.first::<T>() else {
            return fill(&mut []);
        };
        assert!(self.is_written, "a kernel wrote to an input");
        if self.is_contiguous() {
            // SAFETY: `first` checked the bounds. No other output overlaps this one, and an input
            // that does is never lent out.
            return fill(unsafe { std::slice::from_raw_parts_mut(first, self.count()) });
        }
        let mut packed = vec![T::zeroed(); self.count()];
        let result = fill(&mut packed);
        let mut values = packed.into_iter();
        self.for_each_row(&mut |offset, len, stride| {
            for (at, value) in values.by_ref().take(len).enumerate() {
                // SAFETY: `first` checked that the farthest element is within the region.
                unsafe { first.add(offset + at * stride).write(value) };
            }
        });
        result
    }
}
