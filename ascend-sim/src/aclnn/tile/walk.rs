//! The offsets of a strided shape's elements, in row-major order.

use std::ops::Range;

use smallvec::SmallVec;

/// Axes as (length, stride), with neighbours merged where that changes no offset. The last axis is
/// kept apart, since work along it is a *run*.
#[derive(Clone)]
pub(crate) struct Walk {
    outer: SmallVec<[(usize, usize); 4]>,
    pub(super) run: usize,
    pub(super) stride: usize,
    pub(super) count: usize,
}

impl Walk {
    pub(crate) fn new(dims: &[usize], strides: &[usize]) -> Self {
        let mut outer = SmallVec::<[(usize, usize); 4]>::new();
        let mut count = 1usize;
        for (&len, &stride) in dims.iter().zip(strides).filter(|(len, _)| **len != 1) {
            count = count.saturating_mul(len);
            match outer.last_mut() {
                Some(last) if Some(last.1) == stride.checked_mul(len) => {
                    *last = (last.0.saturating_mul(len), stride)
                }
                _ => outer.push((len, stride)),
            }
        }
        let (run, stride) = outer.pop().unwrap_or((1, 1));
        Self {
            outer,
            run,
            stride,
            count,
        }
    }

    /// Whether all the elements are one run.
    pub(super) fn is_even(&self) -> bool {
        self.outer.is_empty()
    }

    pub(crate) fn offset(&self, element: usize) -> usize {
        if self.outer.is_empty() {
            return element * self.stride;
        }
        let (mut rest, mut offset) = (element / self.run, element % self.run * self.stride);
        for (len, stride) in self.outer.iter().rev() {
            offset += rest % len * stride;
            rest /= len;
        }
        offset
    }

    /// Whether these elements lie one after another.
    pub(super) fn is_dense(&self, elements: &Range<usize>) -> bool {
        self.stride == 1
            && (self.outer.is_empty() || elements.start % self.run + elements.len() <= self.run)
    }

    /// Calls `visit` with the offset of each run, and with its place among `elements`.
    #[inline]
    pub(super) fn runs(&self, elements: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        let total = elements.len();
        if total == 0 {
            return;
        }
        let mut offset = self.offset(elements.start);
        let (step, mut skipped, mut left) = match self.outer.last() {
            None => (0, 0, 1),
            Some((len, stride)) => {
                let (row, column) = (elements.start / self.run, elements.start % self.run);
                (*stride, column, len - row % len)
            }
        };
        let mut done = 0;
        loop {
            let end = total.min(done + self.run - skipped);
            visit(offset, done..end);
            if end == total {
                return;
            }
            left -= 1;
            if left == 0 {
                (offset, left) = (
                    self.offset(elements.start + end),
                    self.outer[self.outer.len() - 1].0,
                );
            } else {
                offset = offset - skipped * self.stride + step;
            }
            (done, skipped) = (end, 0);
        }
    }

    /// Fills `offsets` with those of the elements from `first` on.
    pub(crate) fn offsets(&self, first: usize, offsets: &mut [usize]) {
        self.runs(first..first + offsets.len(), |mut next, place| {
            for offset in &mut offsets[place] {
                *offset = next;
                next += self.stride;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_range_of_offsets_is_that_of_nested_loops() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let dims: Vec<_> = (0..random.usize(..5)).map(|_| random.usize(1..5)).collect();
            let strides: Vec<_> = dims.iter().map(|_| random.usize(..7)).collect();
            let mut all = vec![0];
            for (len, stride) in dims.iter().zip(&strides) {
                let along =
                    |outer: &usize| (0..*len).map(|at| outer + at * stride).collect::<Vec<_>>();
                all = all.iter().flat_map(along).collect();
            }
            let first = random.usize(..all.len());
            let mut offsets = vec![0; random.usize(..=all.len() - first)];
            Walk::new(&dims, &strides).offsets(first, &mut offsets);
            assert_eq!(
                offsets,
                all[first..][..offsets.len()],
                "{dims:?} {strides:?}"
            );
        }
    }
}
