//! One pass that counts keys against two bounds and keeps those strictly between them.
//!
//! Keys that equal a bound are counted but not kept, so ties, however many, take no room.

use std::ops::AddAssign;

use super::isa::{Isa, Level};
use super::key::Key;

/// The most keys that go through at once, so that a count fits in any key.
const MAX_KEYS: usize = 1 << 30;

/// Two keys, `low <= high`, that are expected to enclose the one sought.
#[derive(Clone, Copy)]
pub(super) struct Bounds<K> {
    pub(super) low: K,
    pub(super) high: K,
}

/// How many keys there were in each relation to the bounds.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) below_low: usize,
    pub(super) up_to_low: usize,
    pub(super) between: usize,
    pub(super) up_to_high: usize,
}

/// Where a rank falls, with the rank that it has there.
pub(super) enum Place {
    Below,
    AtLow(usize),
    Between(usize),
    AtHigh(usize),
    Above,
}

impl Tally {
    pub(super) fn place(self, rank: usize) -> Place {
        let below_high = self.up_to_low + self.between;
        if rank < self.below_low {
            Place::Below
        } else if rank < self.up_to_low {
            Place::AtLow(rank - self.below_low)
        } else if rank < below_high {
            Place::Between(rank - self.up_to_low)
        } else if rank < self.up_to_high {
            Place::AtHigh(rank - below_high)
        } else {
            Place::Above
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.below_low += other.below_low;
        self.up_to_low += other.up_to_low;
        self.between += other.between;
        self.up_to_high += other.up_to_high;
    }
}

/// Tallies `keys`, and puts those between the bounds, in order, at the start of `kept`, which must
/// be at least as long.
pub(super) fn sieve<K: Key>(isa: Isa, keys: &[K], bounds: Bounds<K>, kept: &mut [K]) -> Tally {
    let mut tally = Tally::default();
    for keys in keys.chunks(MAX_KEYS) {
        let kept = &mut kept[tally.between..][..keys.len()];
        tally += match isa.level() {
            Level::Portable => portable(keys, bounds, kept),
            // SAFETY: `isa` proves AVX2 and POPCNT.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::avx2(keys, bounds, kept) },
            // SAFETY: `isa` proves AVX-512 F and POPCNT.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::avx512(keys, bounds, kept) },
        };
    }
    tally
}

fn portable<K: Key>(keys: &[K], Bounds { low, high }: Bounds<K>, kept: &mut [K]) -> Tally {
    // The counts have their own loop, because that one vectorises.
    let [mut below_low, mut above_low, mut above_high] = [K::default(); 3];
    for &key in keys {
        below_low = below_low + K::one_if(key < low);
        above_low = above_low + K::one_if(key > low);
        above_high = above_high + K::one_if(key > high);
    }
    let mut between = 0;
    if low < high && above_low > above_high {
        for &key in keys {
            kept[between] = key;
            between += usize::from((low < key) & (key < high));
        }
    }
    Tally {
        below_low: below_low.count(),
        up_to_low: keys.len() - above_low.count(),
        between,
        up_to_high: keys.len() - above_high.count(),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86;
