//! Views of parts of one dimension.

use std::fmt::Debug;
use std::ops::{Bound, RangeBounds};

use super::Tensor;
use super::layout::axis_among;
use crate::Result;
use crate::error::{named, require};

/// An expanded or empty tensor can be split into more parts than memory holds.
const MAX_PARTS: usize = 1 << 20;

impl Tensor {
    /// A view of every `step`-th position of `range` along `dim`. As in Python, the range may reach
    /// past the end.
    #[doc = example!(x = [0, 1, 2, 3, 4] [5]; x.slice(0, 1.., 2)? => i32 [1, 3])]
    pub fn slice(
        &self,
        dim: isize,
        range: impl RangeBounds<usize> + Debug,
        step: usize,
    ) -> Result<Self> {
        named("slice", &[self, &dim, &range, &step], || {
            let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
            self.stepped(dim, bounds, step)
        })
    }

    fn stepped(
        &self,
        dim: isize,
        bounds: (Bound<usize>, Bound<usize>),
        step: usize,
    ) -> Result<Self> {
        require!(step > 0, Argument, "the step must be at least 1");
        let axis = axis_among(dim, self.rank())?;
        let start = match bounds.0 {
            Bound::Included(start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bounds.1 {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(end) => end,
            Bound::Unbounded => usize::MAX,
        };
        self.edited(|shape, strides| {
            let len = end.min(shape[axis]).saturating_sub(start).div_ceil(step);
            let skipped = if len == 0 { 0 } else { start * strides[axis] };
            shape[axis] = len;
            if len > 1 {
                strides[axis] *= step;
            }
            Ok(skipped)
        })
    }

    /// Views of `len` positions each along `dim`. The last may be shorter. There may be up to 2²⁰
    /// views.
    #[doc = example!(x = [1, 2, 3] [3]; x.split(2, 0)?[1] => i32 [3])]
    pub fn split(&self, len: usize, dim: isize) -> Result<Vec<Self>> {
        named("split", &[self, &len, &dim], || {
            let total = self.size(dim)?;
            require!(
                len > 0 || total == 0,
                Argument,
                "a part must have at least 1 position"
            );
            self.parts(total.div_ceil(len.max(1)).max(1), len, dim)
        })
    }

    /// Views along `dim` with the given lengths, which must add up to its length.
    #[doc = example!(x = [1, 2, 3] [3]; x.split_with_sizes([1, 2], 0)?[1] => i32 [2, 3])]
    pub fn split_with_sizes(&self, lens: impl AsRef<[usize]>, dim: isize) -> Result<Vec<Self>> {
        let lens = lens.as_ref();
        named("split_with_sizes", &[self, &lens, &dim], || {
            let (total, mut start) = (self.size(dim)?, 0);
            require!(
                lens.iter().fold(0, |sum, len| len.saturating_add(sum)) == total,
                Shape,
                "the lengths must add up to {total}"
            );
            let next = |len: &usize| {
                start += len;
                self.narrow(dim, start - len, *len)
            };
            lens.iter().map(next).collect()
        })
    }

    /// A [`split`](Self::split) into at most `count` parts, each of length `ceil(len / count)`. As in
    /// PyTorch, there may be fewer than `count`: 5 positions in 4 chunks give lengths of 2, 2 and 1.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6] [2, 3]; x.chunk(3, 1)?[0] => i32 [1, 4])]
    pub fn chunk(&self, count: usize, dim: isize) -> Result<Vec<Self>> {
        named("chunk", &[self, &count, &dim], || {
            require!(count > 0, Argument, "there must be at least 1 chunk");
            match self.size(dim)? {
                0 => self.parts(count, 0, dim),
                total => self.split(total.div_ceil(count), dim),
            }
        })
    }

    fn parts(&self, count: usize, len: usize, dim: isize) -> Result<Vec<Self>> {
        require!(
            count <= MAX_PARTS,
            Argument,
            "that makes {count} parts, and the limit is {MAX_PARTS}"
        );
        let part = |at: usize| self.slice(dim, at * len..(at + 1) * len, 1);
        (0..count).map(part).collect()
    }
}
