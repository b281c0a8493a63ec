//! The last resort for a long lane: one counting pass for each byte of the key. It is slower than
//! sampling, but no input makes it slower still, and it keeps no keys.

use super::buffer::Scratch;
use super::key::Key;
use super::long::blocks;
use super::narrow::Target;
use super::source::Source;

/// Names the element that a stable sort of `lane` puts at `rank`.
pub(super) fn select<K: Key>(
    source: &Source<K>,
    lane: usize,
    mut rank: usize,
    Scratch { keys, staging, .. }: &mut Scratch<K>,
) -> Target<K> {
    // The answer lies in the 256 buckets of `1 << shift` keys each that start at `floor`.
    let mut floor: i64 = K::MIN.into();
    for shift in (0..8 * size_of::<K>()).step_by(8).rev() {
        let mut counts = [0; 256];
        for block in blocks(0..source.shape.len) {
            for &other in source.read_lanes(lane, 1, block, keys, staging).flatten() {
                let bucket = other.into().wrapping_sub(floor).cast_unsigned() >> shift;
                if bucket < 256 {
                    counts[bucket as usize] += 1;
                }
            }
        }
        for count in counts {
            let Some(left) = rank.checked_sub(count) else {
                break;
            };
            (rank, floor) = (left, floor + (1 << shift));
        }
    }
    Target {
        key: K::truncate(floor),
        tie: rank,
    }
}
