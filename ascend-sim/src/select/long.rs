//! Lanes too long for cache, read once and by all threads.
//!
//! A sample gives two bounds that almost surely enclose the answer, and a sieve keeps the few keys
//! between them. The tally of each block then tells which one block must be read again for the
//! index. When the sample misleads, [`radix`] answers instead.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::buffer::Scratch;
use super::key::Key;
use super::narrow::{Target, enclosing_ranks, narrow};
use super::sieve::{Bounds, Place, Tally, sieve};
use super::source::Source;
use super::{WIDTH, radix};

/// Elements of a lane that share one tally.
const BLOCK: usize = 1024;

/// Elements in one parallel task.
const STRETCH: usize = 1 << 18;

/// Standard deviations between the rank and each bound: fewer than one lane in 10,000 misses.
const DEVIATIONS: f64 = 4.0;

/// What the sieve left of one stretch of one lane.
#[derive(Default)]
struct Sifted<K> {
    tallies: Vec<Tally>,
    kept: Vec<K>,
}

/// What the sample says about one lane.
struct Guess<K> {
    bounds: Bounds<K>,
    /// The most keys worth keeping. More than this means that the sample misled.
    limit: usize,
    /// The keys found between the bounds so far, by all threads.
    between: AtomicUsize,
}

/// Finds the indices for the lanes from `first` on.
pub(super) fn select<K: Key>(
    source: &Source<K>,
    rank: usize,
    first: usize,
    indices: &mut [i64],
    scratch: &mut Scratch<K>,
) {
    let len = source.shape.len;
    for (lane, indices) in source.shape.groups(first, WIDTH, indices) {
        let guesses = guess(source, lane, indices.len(), rank, scratch);
        let rows = (STRETCH / indices.len()).next_multiple_of(BLOCK);
        let stretches: Vec<_> = (0..len.div_ceil(rows))
            .into_par_iter()
            .map_init(Scratch::default, |scratch, i| {
                sift(
                    source,
                    lane,
                    i * rows..len.min((i + 1) * rows),
                    &guesses,
                    scratch,
                )
            })
            .collect();
        for (i, (index, guess)) in indices.iter_mut().zip(&guesses).enumerate() {
            let sifted: Vec<_> = stretches.iter().map(|lanes| &lanes[i]).collect();
            let (start, target) = resolve(source, guess, &sifted, rank, scratch)
                .unwrap_or_else(|| (0, radix::select(source, lane + i, rank, scratch)));
            *index = find(source, lane + i, start, target, scratch) as i64;
        }
    }
}

/// Splits `rows` into blocks.
pub(super) fn blocks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(BLOCK)
        .map(move |start| start..end.min(start + BLOCK))
}

/// One position from each of about `len^(2/3) / 2` equal parts of a lane, a number that balances
/// the cost of the sample against that of the keys it lets through.
pub(super) fn sample_positions(len: usize) -> impl ExactSizeIterator<Item = usize> {
    let size = ((len as f64).cbrt().powi(2) as usize).div_ceil(2);
    let (step, longer) = (len / size, len % size);
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..size).map(move |i| i * step + i.min(longer) + random.usize(..step))
}

fn guess<K: Key>(
    source: &Source<K>,
    lane: usize,
    width: usize,
    rank: usize,
    Scratch { keys, work, .. }: &mut Scratch<K>,
) -> Vec<Guess<K>> {
    let len = source.shape.len;
    let positions: Vec<_> = sample_positions(len).collect();
    let size = positions.len();
    let samples = keys.take(width * size);
    source.gather(lane, &positions, samples);
    let [low, high] = enclosing_ranks(rank, len, size, DEVIATIONS, 3.0);
    let expected = (high.unwrap_or(size) - low.unwrap_or(0)) * len.div_ceil(size);
    let guess = |sample: &[K]| {
        let mut at = |rank| narrow(source.isa, sample, rank, work).key;
        Guess {
            bounds: Bounds {
                low: low.map_or(K::MIN, &mut at),
                high: high.map_or(K::MAX, &mut at),
            },
            limit: 2 * expected + 16 * len.div_ceil(size),
            between: AtomicUsize::new(0),
        }
    };
    samples.chunks_exact(size).map(guess).collect()
}

/// Sieves `rows` of the neighbouring lanes from `lane` on, one for each guess.
fn sift<K: Key>(
    source: &Source<K>,
    lane: usize,
    rows: Range<usize>,
    guesses: &[Guess<K>],
    Scratch {
        keys,
        staging,
        work,
    }: &mut Scratch<K>,
) -> Vec<Sifted<K>> {
    let mut sifted: Vec<Sifted<K>> = guesses.iter().map(|_| Sifted::default()).collect();
    let kept = work.take(BLOCK);
    for block in blocks(rows) {
        let lanes = source.read_lanes(lane, guesses.len(), block, keys, staging);
        for ((keys, guess), sifted) in lanes.zip(guesses).zip(&mut sifted) {
            let tally = sieve(source.isa, keys, guess.bounds, kept);
            sifted.tallies.push(tally);
            sifted.kept.extend_from_slice(&kept[..tally.between]);
        }
    }
    for (guess, sifted) in guesses.iter().zip(&mut sifted) {
        let count = sifted.kept.len();
        if guess.between.fetch_add(count, Relaxed) + count > guess.limit {
            sifted.kept = Vec::new();
        }
    }
    sifted
}

/// The start of the block that holds the answer, and the answer's name counted from there; or
/// `None` if the sample misled.
fn resolve<K: Key>(
    source: &Source<K>,
    guess: &Guess<K>,
    stretches: &[&Sifted<K>],
    rank: usize,
    Scratch { keys, work, .. }: &mut Scratch<K>,
) -> Option<(usize, Target<K>)> {
    let tallies = || stretches.iter().flat_map(|stretch| &stretch.tallies);
    let mut total = Tally::default();
    tallies().for_each(|&tally| total += tally);
    let (key, (start, tie)) = match total.place(rank) {
        Place::AtLow(tie) => {
            let ties = tallies().map(|t| t.up_to_low - t.below_low);
            (guess.bounds.low, block_of(tie, ties))
        }
        Place::AtHigh(tie) => {
            let ties = tallies().map(|t| t.up_to_high - t.up_to_low - t.between);
            (guess.bounds.high, block_of(tie, ties))
        }
        Place::Between(rank) if total.between <= guess.limit => {
            let kept = keys.take(total.between);
            let mut filled = 0;
            for stretch in stretches {
                kept[filled..][..stretch.kept.len()].copy_from_slice(&stretch.kept);
                filled += stretch.kept.len();
            }
            let mut target = narrow(source.isa, kept, rank, work);
            let position = target.find(source.isa, kept).expect("the target was kept");
            let (start, earlier) = block_of(position, tallies().map(|t| t.between));
            let earlier = &kept[position - earlier..position];
            let tie = earlier.iter().filter(|&&key| key == target.key).count();
            (target.key, (start, tie))
        }
        Place::Below | Place::Between(_) | Place::Above => return None,
    };
    Some((start, Target { key, tie }))
}

/// Given a count for each block, the start of the block that holds the `nth` thing counted, and
/// its number within that block.
fn block_of(mut nth: usize, counts: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut start = 0;
    for count in counts {
        let Some(left) = nth.checked_sub(count) else {
            break;
        };
        (start, nth) = (start + BLOCK, left);
    }
    (start, nth)
}

/// The index of `target`, whose ties are counted from `start`.
fn find<K: Key>(
    source: &Source<K>,
    lane: usize,
    start: usize,
    mut target: Target<K>,
    Scratch { keys, staging, .. }: &mut Scratch<K>,
) -> usize {
    let found = blocks(start..source.shape.len).find_map(|block| {
        let keys = source
            .read_lanes(lane, 1, block.clone(), keys, staging)
            .next()?;
        Some(block.start + target.find(source.isa, keys)?)
    });
    found.expect("the target is one of the lane's keys")
}
