//! The exact bytes that a copy or a strided view touches.

use std::ops::Range;

use smallvec::SmallVec;

/// Runs of `run` bytes, repeated along each of `steps`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Footprint {
    pub(crate) bounds: Range<usize>,
    run: usize,
    /// Count and stride in bytes, by rising stride. Empty when there are no gaps.
    steps: Box<[(usize, usize)]>,
}

impl Footprint {
    pub(crate) fn dense(start: usize, len: usize) -> Option<Self> {
        Some(Self {
            bounds: start..start.checked_add(len)?,
            run: len,
            steps: Box::default(),
        })
    }

    /// For a view that is not empty, with strides in elements. `None` if it overflows.
    pub(crate) fn strided(
        start: usize,
        element: usize,
        dims: &[usize],
        strides: &[usize],
    ) -> Option<Self> {
        let moving = dims
            .iter()
            .zip(strides)
            .filter(|(dim, stride)| **dim > 1 && **stride > 0);
        let mut axes = moving
            .map(|(dim, stride)| Some((*dim, stride.checked_mul(element)?)))
            .collect::<Option<SmallVec<[_; 8]>>>()?;
        axes.sort_unstable_by_key(|(_, stride)| *stride);
        let (mut run, mut span, mut steps) = (element, element, Vec::new());
        for (count, stride) in axes {
            span = span.checked_add((count - 1).checked_mul(stride)?)?;
            if steps.is_empty() && stride <= run {
                run = span;
            } else {
                steps.push((count, stride));
            }
        }
        Some(Self {
            bounds: start..start.checked_add(span)?,
            run,
            steps: steps.into(),
        })
    }

    /// How many runs it has, some of which may coincide.
    pub(super) fn runs(&self) -> usize {
        (self.steps.iter()).fold(1, |runs, (count, _)| runs.saturating_mul(*count))
    }

    /// Whether `test` holds for one of its runs.
    pub(super) fn has_run(&self, mut test: impl FnMut(Range<usize>) -> bool) -> bool {
        self.any_run(self.bounds.start, &self.steps, &self.bounds, &mut test)
    }

    pub(super) fn meets(&self, bytes: &Range<usize>) -> bool {
        self.any_run(self.bounds.start, &self.steps, bytes, &mut |_| true)
    }

    fn bounds_overlap(&self, other: &Self) -> bool {
        self.bounds.start < other.bounds.end && other.bounds.start < self.bounds.end
    }

    /// About how many steps [`overlaps`](Self::overlaps) takes.
    pub(super) fn overlap_cost(&self, other: &Self) -> usize {
        match self.bounds_overlap(other) {
            true => self.runs().min(other.runs()),
            false => 1,
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        if !self.bounds_overlap(other) {
            return false;
        }
        // Walk the runs of the one that has fewer, and search the other for each.
        let (few, many) = if self.runs() <= other.runs() {
            (self, other)
        } else {
            (other, self)
        };
        few.any_run(few.bounds.start, &few.steps, &many.bounds, &mut |run| {
            many.meets(&run)
        })
    }

    /// Whether `test` holds for a run that meets `within`, among those that `steps` makes from `start`.
    fn any_run(
        &self,
        start: usize,
        steps: &[(usize, usize)],
        within: &Range<usize>,
        test: &mut dyn FnMut(Range<usize>) -> bool,
    ) -> bool {
        let Some((&(count, stride), inner)) = steps.split_last() else {
            return start < within.end
                && within.start < start + self.run
                && test(start..start + self.run);
        };
        let span = self.run
            + inner
                .iter()
                .map(|(count, stride)| (count - 1) * stride)
                .sum::<usize>();
        let first = (within.start + 1)
            .saturating_sub(start + span)
            .div_ceil(stride);
        let end = within.end.saturating_sub(start).div_ceil(stride).min(count);
        (first..end).any(|index| self.any_run(start + index * stride, inner, within, test))
    }

    /// How many different bytes it touches, which is less than its elements' if two coincide.
    pub(crate) fn distinct_bytes(&self) -> usize {
        let (mut span, mut bytes, mut nested) = (self.run, self.run, true);
        for (count, stride) in &self.steps {
            nested &= *stride >= span;
            span += (count - 1) * stride;
            bytes = bytes.saturating_mul(*count);
        }
        if nested {
            return bytes;
        }
        let mut starts = Vec::new();
        self.has_run(|run| {
            starts.push(run.start);
            false
        });
        starts.sort_unstable();
        self.run
            + starts
                .windows(2)
                .map(|pair| self.run.min(pair[1] - pair[0]))
                .sum::<usize>()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// A view that starts below `spread`, and its bytes.
    pub(in crate::race) fn random_view(
        random: &mut fastrand::Rng,
        spread: usize,
    ) -> (Footprint, BTreeSet<usize>) {
        let (start, element) = (random.usize(..spread), 1 << random.usize(..3));
        let dims: Vec<_> = (0..random.usize(..4)).map(|_| random.usize(1..5)).collect();
        let strides: Vec<_> = dims.iter().map(|_| random.usize(..12)).collect();
        let mut bytes: BTreeSet<_> = (start..start + element).collect();
        for (dim, stride) in dims.iter().zip(&strides) {
            bytes = bytes
                .iter()
                .flat_map(|byte| (0..*dim).map(move |index| byte + index * stride * element))
                .collect();
        }
        (
            Footprint::strided(start, element, &dims, &strides).unwrap(),
            bytes,
        )
    }

    #[test]
    fn footprints_agree_with_sets_of_bytes() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let ((a, a_bytes), (b, b_bytes)) =
                (random_view(&mut random, 60), random_view(&mut random, 60));
            assert_eq!(
                a.overlaps(&b),
                !a_bytes.is_disjoint(&b_bytes),
                "{a:?} {b:?}"
            );
            assert_eq!(a.distinct_bytes(), a_bytes.len(), "{a:?}");
            assert_eq!(
                a.bounds,
                *a_bytes.first().unwrap()..a_bytes.last().unwrap() + 1
            );
        }
    }
}
