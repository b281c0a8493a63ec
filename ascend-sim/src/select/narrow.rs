//! Selection among keys that are already in memory.
//!
//! Each round takes two bounds from a small sample and sieves the keys, which leaves about a
//! quarter. A budget of work ends the rounds on input that defeats the sample.

use super::buffer::Buffer;
use super::isa::{Isa, one_vector_per_turn};
use super::key::Key;
use super::sieve::{Bounds, Place, sieve};

/// The most keys that are ranked by comparing all pairs.
const FEW: usize = 64;

/// Below this many keys, ranking a sample of [`FEW`] costs more than it saves over half of one.
const FULL_SAMPLE_FROM: usize = 1024;

/// Standard deviations between the rank and each bound. A miss costs only one more pass.
const DEVIATIONS: f64 = 1.5;

/// The rounds may read each key this many times on average.
const PASSES: usize = 6;

/// An element, named by its key and by how many equal keys come before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Target<K> {
    pub(super) key: K,
    pub(super) tie: usize,
}

/// Names the element that a stable sort of `keys` puts at `rank`.
pub(super) fn narrow<K: Key>(isa: Isa, keys: &[K], rank: usize, work: &mut Buffer<K>) -> Target<K> {
    narrow_within(PASSES * keys.len(), isa, keys, rank, work)
}

/// [`narrow`], giving up on sampling once `budget` keys have been sieved.
pub(super) fn narrow_within<K: Key>(
    mut budget: usize,
    isa: Isa,
    keys: &[K],
    mut rank: usize,
    work: &mut Buffer<K>,
) -> Target<K> {
    let room = keys.len().next_multiple_of(FEW);
    let (mut kept, mut spare) = work.take(2 * room).split_at_mut(room);
    let mut survivors = None;
    let mut retry = None;
    loop {
        let keys = survivors.map_or(keys, |count| &kept[..count]);
        if keys.len() <= FEW || keys.len() > budget {
            let key = if keys.len() <= FEW {
                rank_few(isa, keys, [rank; 2])[0]
            } else {
                let copy = &mut spare[..keys.len()];
                copy.copy_from_slice(keys);
                *copy.select_nth_unstable(rank).1
            };
            let tie = rank - keys.iter().filter(|&&other| other < key).count();
            return Target { key, tie };
        }
        budget -= keys.len();
        let bounds = retry.take().unwrap_or_else(|| guess(isa, keys, rank));
        let Bounds { low, high } = bounds;
        let tally = sieve(isa, keys, bounds, spare);
        match tally.place(rank) {
            Place::AtLow(tie) => return Target { key: low, tie },
            Place::AtHigh(tie) => return Target { key: high, tie },
            Place::Below => {
                retry = Some(Bounds {
                    low: K::MIN,
                    high: low,
                })
            }
            Place::Above => {
                retry = Some(Bounds {
                    low: high,
                    high: K::MAX,
                })
            }
            Place::Between(new_rank) => {
                (rank, survivors) = (new_rank, Some(tally.between));
                std::mem::swap(&mut kept, &mut spare);
            }
        }
    }
}

/// The ranks in a sample of `size` that should enclose `rank` of `len`, or `None` on a side where
/// the sample does not reach. `slack` covers the skew of ranks near either end.
pub(super) fn enclosing_ranks(
    rank: usize,
    len: usize,
    size: usize,
    deviations: f64,
    slack: f64,
) -> [Option<usize>; 2] {
    let share = (rank as f64 + 0.5) / len as f64;
    let expected = share * size as f64;
    let margin = deviations * (expected * (1.0 - share)).sqrt() + slack;
    let inside = |rank: f64| (0.0..size as f64).contains(&rank).then_some(rank as usize);
    [inside(expected - margin), inside(expected + margin)]
}

fn guess<K: Key>(isa: Isa, keys: &[K], rank: usize) -> Bounds<K> {
    let size = if keys.len() < FULL_SAMPLE_FROM {
        FEW / 2
    } else {
        FEW
    };
    // An odd step does not keep meeting the same phase of data whose period is a power of two.
    let step = (keys.len() / size - 1) | 1;
    let first = (keys.len() - step * (size - 1)) / 2;
    let mut sample = [K::MAX; FEW];
    for (i, key) in sample[..size].iter_mut().enumerate() {
        *key = keys[first + i * step];
    }
    let [low, high] = enclosing_ranks(rank, keys.len(), size, DEVIATIONS, 0.75);
    let found = rank_few(isa, &sample[..size], [low.unwrap_or(0), high.unwrap_or(0)]);
    Bounds {
        low: low.map_or(K::MIN, |_| found[0]),
        high: high.map_or(K::MAX, |_| found[1]),
    }
}

/// The keys at two ranks among at most [`FEW`].
fn rank_few<K: Key>(isa: Isa, keys: &[K], ranks: [usize; 2]) -> [K; 2] {
    #[inline(always)]
    fn all_pairs<K: Key, const N: usize>(keys: &[K], ranks: [usize; 2]) -> [K; 2] {
        let mut padded = [K::MAX; N];
        padded[..keys.len()].copy_from_slice(keys);
        let mut smaller = [K::default(); N];
        for &key in keys {
            one_vector_per_turn();
            for i in 0..N {
                smaller[i] = smaller[i] + K::one_if(key < padded[i]);
            }
        }
        let mut found = [K::MIN; 2];
        for (found, rank) in found.iter_mut().zip(ranks) {
            let rank = K::from(rank as i32);
            for i in 0..N {
                *found = (*found).max(if smaller[i] <= rank {
                    padded[i]
                } else {
                    K::MIN
                });
            }
        }
        found
    }
    isa.vectorise(
        #[inline(always)]
        || match keys.len() <= FEW / 2 {
            true => all_pairs::<K, { FEW / 2 }>(keys, ranks),
            false => all_pairs::<K, FEW>(keys, ranks),
        },
    )
}

impl<K: Key> Target<K> {
    /// The position of this element in `keys`. If it comes after them, their ties are counted off,
    /// ready for the keys that follow.
    pub(super) fn find(&mut self, isa: Isa, keys: &[K]) -> Option<usize> {
        let Self { key, mut tie } = *self;
        let passed = isa.vectorise(
            #[inline(always)]
            || {
                let mut passed = 0;
                for run in keys.as_chunks::<FEW>().0 {
                    let mut ties = K::default();
                    for &other in run {
                        ties = ties + K::one_if(other == key);
                    }
                    let Some(left) = tie.checked_sub(ties.count()) else {
                        break;
                    };
                    (tie, passed) = (left, passed + FEW);
                }
                passed
            },
        );
        for (position, &other) in keys.iter().enumerate().skip(passed) {
            let Some(left) = tie.checked_sub(usize::from(other == key)) else {
                return Some(position);
            };
            tie = left;
        }
        self.tie = tie;
        None
    }
}
