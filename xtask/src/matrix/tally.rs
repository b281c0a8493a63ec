//! Counting the tests in a log of `--show-output`. Rust's test runner knows no skip at run time, so a
//! test says so in its output, with `ascend_sim::skip` or `skip_part`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// How much of a test did not run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Part,
    Whole,
}

impl Extent {
    fn label(self) -> &'static str {
        match self {
            Self::Part => "skipped in part",
            Self::Whole => "skipped",
        }
    }
}

/// What became of the tests that did not fail.
#[derive(Default)]
pub(super) struct Tally {
    /// Tests that ran in full.
    pub(super) passed: usize,
    /// The number of tests for each extent and reason.
    skipped: BTreeMap<(Extent, String), usize>,
}

impl Tally {
    /// Adds one test program's log. Gives the log back with no `ok` for a test that was skipped.
    pub(super) fn add(&mut self, log: &str) -> String {
        let (mut skips, mut corrected) = (skips(log), String::new());
        for line in log.lines() {
            let name = line
                .strip_prefix("test ")
                .and_then(|rest| rest.strip_suffix(" ... ok"))
                .map(|name| name.trim_end_matches(" - should panic"));
            match name.map(|name| (name, skips.remove(name))) {
                Some((name, Some((extent, why)))) => {
                    corrected += &format!("test {name} ... {}: {why}\n", extent.label());
                    *self.skipped.entry((extent, why)).or_default() += 1;
                }
                // The runner's own total counts skipped tests as passed.
                None if line.starts_with("test result: ") => {}
                _ => {
                    self.passed += usize::from(name.is_some());
                    corrected += &format!("{line}\n");
                }
            }
        }
        corrected
    }
}

/// For each test that skipped something, how much, and its reasons for that.
fn skips(log: &str) -> BTreeMap<&str, (Extent, String)> {
    let mut notes = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
    let mut test = "";
    for line in log.lines() {
        let heading = line.strip_prefix("---- ");
        test = heading
            .and_then(|rest| rest.strip_suffix(" stdout ----"))
            .unwrap_or(test);
        for extent in [Extent::Part, Extent::Whole] {
            if let Some((_, why)) = line.split_once(&format!("{}: ", extent.label())) {
                let reasons = notes.entry(test).or_default().entry(extent).or_default();
                reasons.insert(why);
            }
        }
    }
    notes
        .into_iter()
        .filter_map(|(test, mut by_extent)| {
            let (extent, reasons) = by_extent.pop_last()?;
            Some((test, (extent, Vec::from_iter(reasons).join(", and "))))
        })
        .collect()
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        self.skipped
            .iter()
            .rev()
            .try_for_each(|((extent, why), count)| {
                write!(f, "; {count} {} ({why})", extent.label())
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
running 6 tests
test a::channel ... ok
test a::feeder ... ok
test a::long ... ignored, takes minutes
test a::panics - should panic ... ok
test b::both ... ok
test b::talks ... ok

successes:

---- a::channel stdout ----
skipped: no TDT

---- a::feeder stdout ----
skipped in part: one device
skipped in part: no TDT
skipped in part: one device

---- b::both stdout ----
skipped in part: one device
skipped: no TDT

---- b::talks stdout ----
took 3 ms

test result: ok. 5 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.01s
";

    #[test]
    fn a_skipped_test_is_never_counted_or_shown_as_passed() {
        let mut tally = Tally::default();
        let log = tally.add(LOG);
        assert_eq!(
            tally.to_string(),
            "2 passed; 2 skipped (no TDT); 1 skipped in part (no TDT, and one device)"
        );
        assert!(log.contains("test a::channel ... skipped: no TDT\n"));
        assert_eq!(log.matches("... ok").count(), 2, "{log}");
        assert!(!log.contains("5 passed"), "{log}");
    }

    #[test]
    fn a_skip_does_not_carry_over_to_another_programs_test_of_the_same_name() {
        let mut tally = Tally::default();
        tally.add(LOG);
        tally.add("test a::channel ... ok\n");
        assert_eq!(tally.passed, 3);
    }
}
