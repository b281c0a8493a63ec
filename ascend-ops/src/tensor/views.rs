//! Views: other shapes and strides over the same elements. Making a view needs no C call.

use std::borrow::Cow;
use std::fmt;

use super::layout::{Layout, Shape, axis_among, check_stretches};
use super::{Tensor, check_count};
use crate::dtypes::is_wide_unsigned;
use crate::error::{named, refusal, require};
use crate::{DType, Result};

/// In a shape for [`Tensor::view`] or [`Tensor::reshape`], the one length that follows from the
/// others. PyTorch writes -1.
pub const INFER: usize = 1 << 62;

/// A shape that may hold [`INFER`].
struct Requested<'a>(&'a [usize]);

impl Requested<'_> {
    /// The shape, for a tensor of `count` elements.
    fn resolve(&self, count: usize) -> Result<Shape> {
        let mut shape = Shape::from_slice(self.0);
        if let Some(at) = shape.iter().position(|len| *len == INFER) {
            shape[at] = 1;
            require!(
                !shape.contains(&INFER),
                Shape,
                "only one length can be inferred"
            );
            let known = shape.iter().fold(1, |all, len| len.saturating_mul(all));
            require!(
                known > 0 && count.is_multiple_of(known),
                Shape,
                "no single length makes it a shape of {count} elements"
            );
            shape[at] = count / known;
        }
        Ok(shape)
    }
}

impl fmt::Debug for Requested<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_list();
        for len in self.0 {
            match *len {
                INFER => list.entry(&format_args!("INFER")),
                len => list.entry(&len),
            };
        }
        list.finish()
    }
}

impl Tensor {
    /// A view whose first element is `skipped` elements after this one's.
    fn viewed(&self, shape: &[usize], strides: &[usize], skipped: usize) -> Result<Self> {
        let layout = Layout::new(shape, strides, self.layout.offset.saturating_add(skipped))?;
        let available = self.buffer.len() / self.dtype.size();
        require!(
            layout.offset + layout.span <= available,
            Shape,
            "the view reaches past the {available} elements of its buffer"
        );
        Ok(Self {
            layout,
            ..self.clone()
        })
    }

    /// A view with the shape and strides that `edit` leaves. It gives the elements to skip.
    pub(super) fn edited(
        &self,
        edit: impl FnOnce(&mut Shape, &mut Shape) -> Result<usize>,
    ) -> Result<Self> {
        let (mut shape, mut strides) = (
            Shape::from_slice(self.shape()),
            Shape::from_slice(self.strides()),
        );
        let skipped = edit(&mut shape, &mut strides)?;
        self.viewed(&shape, &strides, skipped)
    }

    /// The same bits as signed integers, which every chip can move.
    pub(crate) fn as_bits(&self) -> Self {
        let dtype = match self.dtype.size() {
            1 => DType::I8,
            2 => DType::I16,
            4 => DType::I32,
            _ => DType::I64,
        };
        Self {
            dtype,
            ..self.clone()
        }
    }

    /// Itself, or for u16, u32 and u64 its [bits](Self::as_bits), for an operator that only moves
    /// elements. CANN cannot write those dtypes with every layout (`view_copy.cpp`).
    #[inline]
    pub(crate) fn as_movable(&self) -> Cow<'_, Self> {
        if is_wide_unsigned(self.dtype) {
            Cow::Owned(self.as_bits())
        } else {
            Cow::Borrowed(self)
        }
    }

    /// A view with any shape and strides that stay within the buffer. `offset` counts from this
    /// tensor's first element.
    #[doc = example!(x = [1, 2, 3] [3]; x.as_strided([2, 2], [1, 1], 0)? => i32 [1, 2, 2, 3])]
    pub fn as_strided(
        &self,
        shape: impl AsRef<[usize]>,
        strides: impl AsRef<[usize]>,
        offset: usize,
    ) -> Result<Self> {
        let (shape, strides) = (shape.as_ref(), strides.as_ref());
        named("as_strided", &[self, &shape, &strides, &offset], || {
            self.viewed(shape, strides, offset)
        })
    }

    /// A view with two dimensions swapped.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.transpose(0, 1)? => shape [3, 2])]
    pub fn transpose(&self, dim0: isize, dim1: isize) -> Result<Self> {
        named("transpose", &[self, &dim0, &dim1], || {
            let (a, b) = (self.axis(dim0)?.0, self.axis(dim1)?.0);
            self.edited(|shape, strides| {
                if a != b {
                    shape.swap(a, b);
                    strides.swap(a, b);
                }
                Ok(0)
            })
        })
    }

    /// The transpose of a matrix, as a view. A vector or a scalar stays as it is.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.t()? => i32 [1, 4, 2, 5, 3, 6])]
    pub fn t(&self) -> Result<Self> {
        named("t", &[self], || {
            require!(
                self.rank() <= 2,
                Shape,
                "it has more than 2 dimensions; use `transpose`"
            );
            self.transpose(0, -1)
        })
    }

    /// A view whose dimension `i` is dimension `dims[i]` of this tensor.
    #[doc = example!(x = [0; 24] [2, 3, 4]; x.permute([2, 0, 1])? => shape [4, 2, 3])]
    pub fn permute(&self, dims: impl AsRef<[isize]>) -> Result<Self> {
        let dims = dims.as_ref();
        named("permute", &[self, &dims], || {
            let axes = dims
                .iter()
                .map(|dim| axis_among(*dim, self.rank()))
                .collect::<Result<Shape>>()?;
            require!(
                axes.len() == self.rank() && (0..self.rank()).all(|axis| axes.contains(&axis)),
                Shape,
                "each dimension must be named once"
            );
            let pick = |all: &[usize]| axes.iter().map(|axis| all[*axis]).collect::<Shape>();
            self.viewed(&pick(self.shape()), &pick(self.strides()), 0)
        })
    }

    /// A view of `len` positions along `dim`, from `start`.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.narrow(1, 1, 2)? => i32 [2, 3, 5, 6])]
    pub fn narrow(&self, dim: isize, start: usize, len: usize) -> Result<Self> {
        named("narrow", &[self, &dim, &start, &len], || {
            let axis = axis_among(dim, self.rank())?;
            self.edited(|shape, strides| {
                require!(
                    start.saturating_add(len) <= shape[axis],
                    Shape,
                    "dim {dim} has only {} positions",
                    shape[axis]
                );
                shape[axis] = len;
                Ok(if len == 0 { 0 } else { start * strides[axis] })
            })
        })
    }

    /// A view of one position along `dim`, without that dimension.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.select(1, 2)? => i32 [3, 6])]
    pub fn select(&self, dim: isize, index: usize) -> Result<Self> {
        named("select", &[self, &dim, &index], || {
            self.narrow(dim, index, 1)?.squeeze(dim)
        })
    }

    /// A view that repeats dimensions of length 1, and adds leading ones, to reach `shape`.
    #[doc = example!(x = [1, 2, 3] [3]; x.expand([2, 3])? => i32 [1, 2, 3, 1, 2, 3])]
    #[doc(alias = "broadcast_to")]
    pub fn expand(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        named("expand", &[self, &shape], || {
            check_stretches(self.shape(), shape)?;
            let (mut strides, added) =
                (Shape::from_elem(0, shape.len()), shape.len() - self.rank());
            for axis in (0..self.rank()).filter(|axis| self.shape()[*axis] == shape[added + axis]) {
                strides[added + axis] = self.strides()[axis];
            }
            self.viewed(shape, &strides, 0)
        })
    }

    /// A view without `dim` if its length is 1, and with the same shape otherwise.
    #[doc = example!(x = [1, 2] [2, 1]; x.squeeze(1)? => shape [2])]
    pub fn squeeze(&self, dim: isize) -> Result<Self> {
        named("squeeze", &[self, &dim], || {
            let (axis, _) = self.axis(dim)?;
            self.edited(|shape, strides| {
                if shape.get(axis) == Some(&1) {
                    shape.remove(axis);
                    strides.remove(axis);
                }
                Ok(0)
            })
        })
    }

    /// A view with a new dimension of length 1, which is `dim` of the result.
    #[doc = example!(x = [1, 2, 3] [3]; x.unsqueeze(0)? => shape [1, 3])]
    pub fn unsqueeze(&self, dim: isize) -> Result<Self> {
        named("unsqueeze", &[self, &dim], || {
            let axis = axis_among(dim, self.rank() + 1)?;
            self.edited(|shape, strides| {
                strides.insert(axis, shape.get(axis).map_or(1, |len| len * strides[axis]));
                shape.insert(axis, 1);
                Ok(0)
            })
        })
    }

    /// The view of this shape, if the strides allow one.
    pub(crate) fn try_view(&self, shape: &[usize]) -> Result<Option<Self>> {
        let dense = Layout::contiguous(shape)?;
        check_count(self.numel(), shape, dense.count)?;
        let strides = if self.is_contiguous() {
            Some(dense.strides().into())
        } else {
            self.layout.strides_for(shape)
        };
        strides
            .map(|strides| self.viewed(shape, &strides, 0))
            .transpose()
    }

    /// A view of the same elements, in the same order, with another shape. It never copies. One length
    /// may be [`INFER`].
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.view([INFER, 2])? => shape [3, 2])]
    pub fn view(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Requested(shape.as_ref());
        named("view", &[self, &shape], || {
            self.try_view(&shape.resolve(self.numel())?)?
                .ok_or_else(|| refusal!(Shape, "the strides do not allow it; `reshape` copies"))
        })
    }

    /// Like [`view`](Self::view), but queues a copy where the strides allow no view.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.t()?.reshape([2, 3])? => i32 [1, 4, 2, 5, 3, 6])]
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = Requested(shape.as_ref());
        named("reshape", &[self, &shape], || {
            let shape = shape.resolve(self.numel())?;
            self.try_view(&shape)?
                .map_or_else(|| self.contiguous()?.view(&shape), Ok)
        })
    }

    /// A [`reshape`](Self::reshape) to one dimension.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.flatten()? => shape [6])]
    pub fn flatten(&self) -> Result<Self> {
        self.reshape([self.numel()])
    }
}
