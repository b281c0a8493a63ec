//! Sets of CPUs, in the kernel's list notation.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The most CPUs that Linux can be built for.
pub(crate) const MAX_CPUS: u32 = 8192;

/// A set of CPUs, written as the kernel and `taskset -c` write it: `0-3,8`.
///
/// ```
/// let cpus: ascend_affinity::CpuSet = "8, 0-2, 3".parse()?;
/// assert_eq!((cpus.to_string().as_str(), cpus.len()), ("0-3,8", 5));
/// # Ok::<(), ascend_affinity::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct CpuSet {
    /// First and last of each run, ascending, with a gap between any two.
    runs: Vec<(u32, u32)>,
}

impl CpuSet {
    fn from_runs(mut runs: Vec<(u32, u32)>) -> Self {
        runs.sort_unstable();
        runs.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self { runs }
    }

    /// The CPUs, ascending.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u32> + Clone + '_ {
        self.runs.iter().flat_map(|&(first, last)| first..=last)
    }

    /// How many CPUs there are.
    pub fn len(&self) -> usize {
        self.runs
            .iter()
            .map(|(first, last)| (last - first) as usize + 1)
            .sum()
    }

    /// Whether the set has no CPU.
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Whether `cpu` is in the set.
    pub fn contains(&self, cpu: u32) -> bool {
        let run = self.runs.partition_point(|(_, last)| *last < cpu);
        self.runs.get(run).is_some_and(|(first, _)| *first <= cpu)
    }

    /// The CPUs that are in both sets.
    pub fn intersection(&self, other: &Self) -> Self {
        self.iter().filter(|cpu| other.contains(*cpu)).collect()
    }

    /// The CPUs that are not in `other`.
    pub fn difference(&self, other: &Self) -> Self {
        self.iter().filter(|cpu| !other.contains(*cpu)).collect()
    }
}

impl FromIterator<u32> for CpuSet {
    fn from_iter<I: IntoIterator<Item = u32>>(cpus: I) -> Self {
        Self::from_runs(cpus.into_iter().map(|cpu| (cpu, cpu)).collect())
    }
}

impl FromStr for CpuSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let run = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first > last => {
                    Err(Error::syntax(part, "an ascending range of CPUs"))
                }
                (Ok(_), Ok(last @ MAX_CPUS..)) => Err(Error::CpuOutOfRange {
                    cpu: last,
                    limit: MAX_CPUS,
                }),
                (Ok(first), Ok(last)) => Ok((first, last)),
                _ => Err(Error::syntax(part, "a CPU or a range of CPUs, as in 0-3,8")),
            }
        };
        let parts = text
            .split(',')
            .map(str::trim)
            .filter(|part| !part.is_empty());
        parts
            .map(run)
            .collect::<Result<_, _>>()
            .map(Self::from_runs)
    }
}

impl fmt::Display for CpuSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |&(first, last): &(u32, u32)| {
            if first == last {
                first.to_string()
            } else {
                format!("{first}-{last}")
            }
        };
        f.pad(&self.runs.iter().map(run).collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for CpuSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CpuSet({self})")
    }
}

crate::ids::stored_as_text!(CpuSet);
