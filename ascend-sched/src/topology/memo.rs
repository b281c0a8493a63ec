//! A cache of scores.
//!
//! A score depends on little more than the mask of free chips, and a cluster has few distinct masks, so
//! each mask is scored once per topology. Threads that race store the same value.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use crate::ChipSet;

const UNKNOWN: i32 = i32::MIN;
const NO_FIT: i32 = i32::MIN + 1;

/// The tables of one topology, each made on first use.
pub(crate) struct Memos {
    masks: usize,
    by_count: bool,
    tables: Box<[OnceLock<Memo>]>,
}

impl Memos {
    /// The number of tables for each pod size: two strategies, each for one-pod and multi-pod jobs.
    const KINDS: usize = 4;

    pub(super) fn new(chips: u32, groups: usize) -> Self {
        let by_count = groups == 1 && chips > 16;
        Self {
            by_count,
            // A node with cards has few chips, but their ids may go up to 7.
            masks: if by_count {
                chips as usize + 1
            } else {
                1 << chips.clamp(8, 16)
            },
            tables: (0..Self::KINDS * chips as usize)
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    pub(crate) fn table(&self, strategy: usize, is_multi: bool, size: u32) -> &Memo {
        let index = (size as usize - 1) * Self::KINDS + strategy * 2 + usize::from(is_multi);
        self.tables[index].get_or_init(|| Memo {
            results: (0..self.masks).map(|_| AtomicI32::new(UNKNOWN)).collect(),
            by_count: self.by_count,
        })
    }
}

/// The results of one function of the free chips.
pub(crate) struct Memo {
    results: Box<[AtomicI32]>,
    /// Whether the key is the number of free chips instead of their mask. Set if the node has too many
    /// masks for a table, but all its chips are interchangeable.
    by_count: bool,
}

impl Memo {
    /// Returns the cached result for `free`, and calls `evaluate` if there is none. A mask or result
    /// that is too wide for the table is not cached.
    #[inline]
    pub(crate) fn get(&self, free: ChipSet, evaluate: impl FnOnce() -> Option<i64>) -> Option<i64> {
        let key = if self.by_count {
            free.len().into()
        } else {
            free.bits()
        };
        let slot = usize::try_from(key)
            .ok()
            .and_then(|index| self.results.get(index));
        match slot.map_or(UNKNOWN, |slot| slot.load(Relaxed)) {
            UNKNOWN => {
                let result = evaluate();
                if let (Some(slot), Ok(value)) = (slot, result.map_or(Ok(NO_FIT), i32::try_from)) {
                    slot.store(value, Relaxed);
                }
                result
            }
            NO_FIT => None,
            value => Some(value.into()),
        }
    }
}

impl fmt::Debug for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memo").finish_non_exhaustive()
    }
}
