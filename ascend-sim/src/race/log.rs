//! The bytes that one stream's tasks read, or that they write.
//!
//! A new use only joins a list. A search from an unordered stream goes through that list, and each
//! step earns credit. Once the credit pays for it, the oldest use moves to an index by address, where
//! no search has to pass it again. So a use costs, in all, at most in proportion to its own runs of
//! bytes, and a view with millions of runs is not taken apart for the sake of a few searches.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Footprint;
use crate::entry::Call;

/// What it costs to put one run in the index, in steps of a search through the list.
const INDEXING_COST: usize = 16;
/// A shorter list is not searched for repeats.
const SHORT_LIST: usize = 64;

/// Task number `count` of the stream.
#[derive(Clone, Copy)]
struct Task {
    count: u64,
    call: Call,
}

#[derive(Default)]
pub(super) struct Log {
    /// Oldest first, and all later than those in the index.
    list: VecDeque<(Footprint, Task)>,
    /// The length of the list when it last had no repeats.
    distinct: usize,
    credit: usize,
    /// Disjoint spans by their start, each with its end and the last task that used it. Whatever
    /// races with an earlier use of a byte races with the last one too.
    index: BTreeMap<usize, (usize, Task)>,
    last_indexed: u64,
}

impl Log {
    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty() && self.index.is_empty()
    }

    /// `count` is at least that of every earlier call.
    pub(super) fn push(&mut self, footprint: &Footprint, count: u64, call: Call) {
        self.list
            .push_back((footprint.clone(), Task { count, call }));
        // So that the size follows the program's views, and not its age.
        if self.list.len() > SHORT_LIST.max(2 * self.distinct) {
            let mut seen = FxHashSet::default();
            let mut is_last: Vec<_> = (self.list.iter().rev())
                .map(|(footprint, _)| seen.insert(footprint))
                .collect();
            self.list.retain(|_| is_last.pop() == Some(true));
            self.distinct = self.list.len();
        }
    }

    pub(super) fn forget_up_to(&mut self, count: u64) {
        while (self.list.pop_front_if(|(_, task)| task.count <= count)).is_some() {}
        if self.last_indexed <= count && !self.index.is_empty() {
            self.index.clear();
        }
    }

    /// A call and its task, after the stream's first `ordered` tasks, that used a byte of `footprint`.
    pub(super) fn find(&mut self, footprint: &Footprint, ordered: u64) -> Option<(Call, u64)> {
        let newest_first = self.list.iter().rev();
        let listed = newest_first
            .take_while(|(_, task)| task.count > ordered)
            .find(|(earlier, _)| {
                self.credit = self.credit.saturating_add(earlier.overlap_cost(footprint));
                earlier.overlaps(footprint)
            });
        let found =
            (listed.map(|(_, task)| *task)).or_else(|| self.find_indexed(footprint, ordered));
        self.spend_credit();
        found.map(|task| (task.call, task.count))
    }

    fn spans(&self, within: Range<usize>) -> impl Iterator<Item = (Range<usize>, Task)> {
        let spans = self.index.range(..within.end).rev();
        spans
            .map(|(start, (end, task))| (*start..*end, *task))
            .take_while(move |(span, _)| span.end > within.start)
    }

    /// Goes through the spans or through the runs, whichever are fewer.
    fn find_indexed(&self, footprint: &Footprint, ordered: u64) -> Option<Task> {
        if self.last_indexed <= ordered {
            return None;
        }
        let races =
            |(span, task): &(Range<usize>, Task)| task.count > ordered && footprint.meets(span);
        let (bounds, mut found) = (&footprint.bounds, None);
        if self.spans(bounds.clone()).nth(footprint.runs()).is_none() {
            found = self.spans(bounds.clone()).find(races);
        } else {
            footprint.has_run(|run| {
                found = self.spans(run).find(races);
                found.is_some()
            });
        }
        found.map(|(_, task)| task)
    }

    fn spend_credit(&mut self) {
        let cost = |footprint: &Footprint| footprint.runs().saturating_mul(INDEXING_COST);
        while let Some((footprint, task)) =
            (self.list).pop_front_if(|(footprint, _)| cost(footprint) <= self.credit)
        {
            self.credit -= cost(&footprint);
            self.last_indexed = task.count;
            footprint.has_run(|run| {
                self.overwrite(run, task);
                false
            });
        }
    }

    fn overwrite(&mut self, run: Range<usize>, task: Task) {
        if run.is_empty() {
            return;
        }
        while let Some((span, earlier)) = { self.spans(run.clone()).next() } {
            self.index.remove(&span.start);
            for rest in [span.start..run.start, run.end..span.end] {
                if !rest.is_empty() {
                    self.index.insert(rest.start, (rest.end, earlier));
                }
            }
        }
        self.index.insert(run.start, (run.end, task));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::footprint::tests::random_view;
    use super::*;

    const CALLS: [&str; 3] = ["a", "b", "c"];

    #[test]
    fn a_log_agrees_with_a_plain_list_of_every_use() {
        let (mut random, mut found_in_index, mut misses) = (fastrand::Rng::with_seed(2), 0, 0);
        for _ in 0..60 {
            let (mut log, mut model) = (Log::default(), Vec::<(BTreeSet<usize>, u64, &str)>::new());
            let (spread, searches) = (1 << random.usize(6..14), random.usize(1..10));
            let views: Vec<_> = (0..random.usize(2..200))
                .map(|_| random_view(&mut random, spread))
                .collect();
            let (mut count, mut known) = (1, 0);
            for _ in 0..400 {
                let (footprint, bytes) = &views[random.usize(..views.len())];
                if random.usize(..10) >= searches {
                    count += random.u64(..2);
                    let call = CALLS[random.usize(..3)];
                    log.push(footprint, count, Call(call));
                    model.push((bytes.clone(), count, call));
                } else if random.usize(..40) == 0 {
                    known = random.u64(known..count);
                    log.forget_up_to(known);
                } else {
                    let ordered = random.u64(known..=count);
                    // So that most uses reach the index.
                    log.credit += random.usize(..400);
                    let racing: Vec<_> = (model.iter())
                        .filter(|(used, count, _)| *count > ordered && !used.is_disjoint(bytes))
                        .map(|(.., call)| *call)
                        .collect();
                    found_in_index += usize::from(log.find_indexed(footprint, ordered).is_some());
                    misses += usize::from(racing.is_empty());
                    match log.find(footprint, ordered) {
                        Some((call, _)) => assert!(racing.contains(&call.0), "{footprint:?}"),
                        None => assert_eq!(racing, [""; 0], "{footprint:?}"),
                    }
                }
            }
        }
        assert!(
            found_in_index > 1000 && misses > 1000,
            "{found_in_index} {misses}"
        );
    }

    #[test]
    fn a_search_between_the_columns_of_another_stream_passes_few_uses() {
        let column = |at: usize| Footprint::strided(at * 4, 4, &[8], &[4000]).unwrap();
        let mut log = Log::default();
        for count in 1..2000 {
            log.push(&column(2 * count), count as u64, Call("a"));
            assert!(log.find(&column(2 * count + 1), 0).is_none());
            assert!(log.list.len() <= INDEXING_COST);
        }
    }

    #[test]
    fn repeats_do_not_pile_up_and_a_huge_view_is_not_indexed_for_a_few_searches() {
        let every_other = Footprint::strided(0, 4, &[1 << 22], &[2]).unwrap();
        let mut log = Log::default();
        for count in 1..10_000 {
            log.push(&every_other, count, Call("a"));
            assert!(log.find(&Footprint::dense(4, 4).unwrap(), 0).is_none());
        }
        assert!(log.list.len() <= SHORT_LIST && log.index.is_empty());
    }
}
