//! A value for each element, kept as runs of equal ones.

use std::collections::BTreeMap;
use std::ops::Range;

/// The value of each run, by the run's start. The first run starts at 0, the last has no end, and
/// neighbours have different values.
pub(super) struct Runs<V>(BTreeMap<usize, V>);

impl<V: Copy + PartialEq> Runs<V> {
    pub(super) fn new(value: V) -> Self {
        Self(BTreeMap::from([(0, value)]))
    }

    pub(super) fn at(&self, index: usize) -> V {
        *self
            .0
            .range(..=index)
            .next_back()
            .expect("the first run starts at 0")
            .1
    }

    /// The runs within `range`, cut to it.
    pub(super) fn within(&self, range: &Range<usize>) -> impl Iterator<Item = (Range<usize>, V)> {
        let (end, mut later) = (
            range.end,
            self.0
                .range(range.start..range.end)
                .skip_while(|(start, _)| **start == range.start),
        );
        let mut next = (!range.is_empty()).then(|| (range.start, self.at(range.start)));
        std::iter::from_fn(move || {
            let (start, value) = next?;
            next = later.next().map(|(start, value)| (*start, *value));
            Some((start..next.map_or(end, |(start, _)| start), value))
        })
    }

    /// The parts of `range` whose value passes `test`.
    pub(super) fn matching(
        &self,
        range: &Range<usize>,
        test: impl Fn(V) -> bool,
    ) -> Vec<Range<usize>> {
        self.within(range)
            .filter(|(_, value)| test(*value))
            .map(|(run, _)| run)
            .collect()
    }

    pub(super) fn set(&mut self, range: &Range<usize>, value: V) {
        if range.is_empty() {
            return;
        }
        let after = self.at(range.end);
        self.0
            .extract_if(range.start..=range.end, |_, _| true)
            .for_each(drop);
        if range.start == 0 || self.at(range.start - 1) != value {
            self.0.insert(range.start, value);
        }
        if after != value {
            self.0.insert(range.end, after);
        }
    }
}
