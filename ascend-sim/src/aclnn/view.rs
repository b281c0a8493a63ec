//! A kernel's access to one operand, as plain row-major slices.

use std::borrow::Cow;
use std::ops::Deref;

use bytemuck::Pod;

use super::descriptor::{Tensor, contiguous_strides};
use crate::acl::data_type_size;
use crate::memory::Region;

/// An operand whose bounds and overlaps the launch has checked. A kernel reads all its inputs
/// before it writes, since an output may be one of them.
pub(crate) struct View {
    tensor: Tensor,
    /// From the first element to the last. `None` for an empty tensor.
    region: Option<Region>,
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
            is_written,
        }
    }

    fn is_contiguous(&self) -> bool {
        let expected = contiguous_strides(&self.dims);
        (0..self.dims.len())
            .all(|axis| self.dims[axis] == 1 || self.strides[axis] == expected[axis])
    }

    fn first<T: Pod>(&self) -> Option<*mut T> {
        assert_eq!(
            size_of::<T>(),
            data_type_size(self.dtype),
            "a kernel used the wrong element type"
        );
        let region = self.region.as_ref()?;
        let reach: usize = self
            .dims
            .iter()
            .zip(&self.strides)
            .map(|(dim, stride)| (dim - 1) * stride)
            .sum();
        assert!(
            (reach + 1) * size_of::<T>() <= region.len() && region.start().cast::<T>().is_aligned()
        );
        Some(region.start().cast())
    }

    /// Calls `visit` with the offset, length and stride of each innermost row, in row-major order.
    fn for_each_row(&self, mut visit: impl FnMut(usize, usize, usize)) {
        let (Some((len, outer)), Some(stride)) = (self.dims.split_last(), self.strides.last())
        else {
            return visit(0, 1, 1);
        };
        let (mut index, mut offset) = (vec![0; outer.len()], 0);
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
        self.for_each_row(|offset, len, stride| {
            // SAFETY: `first` checked that the farthest element is within the region.
            packed.extend((0..len).map(|at| unsafe { first.add(offset + at * stride).read() }))
        });
        Cow::Owned(packed)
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
        self.for_each_row(|offset, len, stride| {
            for (at, value) in values.by_ref().take(len).enumerate() {
                // SAFETY: `first` checked that the farthest element is within the region.
                unsafe { first.add(offset + at * stride).write(value) };
            }
        });
        result
    }
}
