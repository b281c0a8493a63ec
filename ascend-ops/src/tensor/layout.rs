//! Where a tensor's elements lie in its buffer.

use smallvec::SmallVec;

use crate::Result;
use crate::error::require;

/// CANN's limit.
pub(crate) const MAX_RANK: usize = 8;
/// Keeps every count and offset, in bytes too, within an `i64`.
const MAX_ELEMENTS: usize = 1 << 56;

pub(crate) type Shape = SmallVec<[usize; MAX_RANK]>;

/// Strides and offset are in elements. No product or sum of them overflows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Layout {
    rank: usize,
    lens: [usize; MAX_RANK],
    strides: [usize; MAX_RANK],
    pub(crate) offset: usize,
    pub(crate) count: usize,
    /// The elements from the first to the last, both included.
    pub(crate) span: usize,
    pub(crate) is_contiguous: bool,
}

impl Layout {
    pub(crate) fn contiguous(shape: &[usize]) -> Result<Self> {
        let mut strides = Shape::from_elem(1, shape.len());
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1));
        }
        Self::new(shape, &strides, 0)
    }

    pub(crate) fn new(shape: &[usize], strides: &[usize], offset: usize) -> Result<Self> {
        let rank = shape.len();
        require!(
            rank <= MAX_RANK,
            Shape,
            "shape {shape:?} has more than {MAX_RANK} dimensions"
        );
        require!(
            strides.len() == rank,
            Shape,
            "there is not one stride for each dimension"
        );
        let mut layout = Self {
            rank,
            lens: [0; MAX_RANK],
            strides: [0; MAX_RANK],
            offset,
            count: 1,
            span: 1,
            is_contiguous: true,
        };
        let mut largest = offset;
        for (axis, (&len, &stride)) in shape.iter().zip(strides).enumerate().rev() {
            (layout.lens[axis], layout.strides[axis]) = (len, stride);
            layout.is_contiguous &= len == 1 || stride == layout.count;
            layout.count = layout.count.saturating_mul(len.max(1));
            layout.span = layout
                .span
                .saturating_add(len.saturating_sub(1).saturating_mul(stride));
            largest = largest.max(stride);
        }
        require!(
            largest.max(layout.count).max(layout.span) <= MAX_ELEMENTS,
            Shape,
            "shape {shape:?} reaches more than 2^56 elements"
        );
        if shape.contains(&0) {
            (
                layout.offset,
                layout.count,
                layout.span,
                layout.is_contiguous,
            ) = (0, 0, 0, true);
        }
        Ok(layout)
    }

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        &self.lens[..self.rank]
    }

    #[inline]
    pub(crate) fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    /// The length and the stride of each axis that has more than one element.
    pub(crate) fn moving_axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        let axes = self.lens.into_iter().zip(self.strides).take(self.rank);
        axes.filter(|(len, _)| *len > 1)
    }

    /// The strides that show the same elements, in the same order, with another shape of as many.
    pub(crate) fn strides_for(&self, shape: &[usize]) -> Option<Shape> {
        let mut axes = self.moving_axes().rev().peekable();
        // What is left of a run of axes that step through memory as one.
        let (mut left, mut stride) = (1, 1);
        let mut strides = Shape::from_slice(shape);
        for slot in strides.iter_mut().rev() {
            let len = *slot;
            if left == 1 && len > 1 {
                (left, stride) = axes.next()?;
                while let Some((outer, _)) = axes.next_if(|(_, outer)| *outer == left * stride) {
                    left *= outer;
                }
            }
            if left % len != 0 {
                return None;
            }
            *slot = stride;
            (left, stride) = (left / len, stride * len);
        }
        Some(strides)
    }
}

/// The axis that `dim` names among `rank`, counting from the end if it is negative.
#[inline]
pub(crate) fn axis_among(dim: isize, rank: usize) -> Result<usize> {
    let axis = if dim < 0 {
        rank.wrapping_add_signed(dim)
    } else {
        dim.cast_unsigned()
    };
    require!(
        axis < rank,
        Shape,
        "dim {dim} is not from -{rank} to {}",
        rank.cast_signed() - 1
    );
    Ok(axis)
}

/// The shape that both shapes stretch to.
pub(crate) fn broadcast(a: &[usize], b: &[usize]) -> Result<Shape> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut shape = Shape::from_slice(long);
    for (len, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        require!(
            *len == other || *len == 1 || other == 1,
            Shape,
            "shapes {a:?} and {b:?} do not broadcast"
        );
        if *len == 1 {
            *len = other;
        }
    }
    Ok(shape)
}

/// Checks that `shape` broadcasts to `target`.
pub(crate) fn check_stretches(shape: &[usize], target: &[usize]) -> Result<()> {
    let mut pairs = shape.iter().rev().zip(target.iter().rev());
    require!(
        shape.len() <= target.len() && pairs.all(|(len, target)| len == target || *len == 1),
        Shape,
        "shape {shape:?} does not broadcast to {target:?}"
    );
    Ok(())
}
