//! A stable counting sort of 16-bit floats.
//!
//! The elements that have one key form a *run* of the result. Writing to thousands of runs at once would
//! miss the cache at almost every element. So each piece of the input is first sorted in a small buffer,
//! and then copied out run by run.

use super::{Isa, Sortable};

/// The number of keys, and also the number of elements in a piece, so that a position fits in a u16.
const SIZE: usize = 1 << 16;

/// Writes the position of each element of the sorted `row` to `places`, and the element to `sorted`.
pub(crate) fn counting_sort<T: Sortable<Key = i32>>(
    row: &[T],
    descending: bool,
    sorted: &mut [T],
    places: &mut [i64],
) {
    let (isa, flip) = (Isa::best(), if descending { 0x7FFF } else { 0x8000 });
    let key = |element: &T| element.key() as u16 ^ flip;
    let read_keys = |piece: &[T], keys: &mut Vec<u16>| {
        keys.resize(piece.len(), 0);
        isa.vectorise(
            #[inline(always)]
            || (keys.iter_mut().zip(piece)).for_each(|(to, element)| *to = key(element)),
        )
    };
    let (mut keys, mut ends) = (Vec::new(), Box::new([0u32; SIZE]));
    // For each piece: the keys that it has, in order, each with its count.
    let (mut pieces, mut counts) = (Vec::new(), Box::new([0usize; SIZE]));
    for piece in row.chunks(SIZE) {
        read_keys(piece, &mut keys);
        keys.iter().for_each(|key| ends[usize::from(*key)] += 1);
        let found = take_counts(isa, &mut ends);
        (found.iter()).for_each(|(key, count)| counts[usize::from(*key)] += *count as usize);
        pieces.push(found);
    }
    // From here on, `next` holds the next free place of each key's run.
    let (mut next, mut runs, mut total) = (counts, Vec::new(), 0);
    for next in next.iter_mut().filter(|count| **count > 0) {
        runs.push(total..total + *next);
        (*next, total) = (total, total + *next);
    }

    let mut buffer = Box::new([0u16; SIZE]);
    for ((piece, found), first) in row.chunks(SIZE).zip(pieces).zip((0i64..).step_by(SIZE)) {
        read_keys(piece, &mut keys);
        let mut start = 0;
        for (key, count) in &found {
            (ends[usize::from(*key)], start) = (start, start + count);
        }
        for (at, key) in keys.iter().enumerate() {
            let end = &mut ends[usize::from(*key)];
            buffer[*end as usize % SIZE] = at as u16;
            *end += 1;
        }
        isa.vectorise(
            #[inline(always)]
            || {
                let mut rest = &buffer[..];
                for (key, count) in found {
                    let (run, next) = (&rest[..count as usize], &mut next[usize::from(key)]);
                    for (place, at) in places[*next..].iter_mut().zip(run) {
                        *place = first + i64::from(*at);
                    }
                    (*next, rest) = (*next + run.len(), &rest[run.len()..]);
                }
            },
        );
    }

    for run in runs {
        let first = row[places[run.start] as usize];
        // The two zeros have one key, and so do all NaNs. Every other key has one bit pattern.
        if [0, i16::MAX.into()].contains(&first.key()) {
            run.for_each(|at| sorted[at] = row[places[at] as usize]);
        } else {
            sorted[run].fill(first);
        }
    }
}

/// Lists the keys whose count is not 0, with their counts, and sets all counts to 0.
fn take_counts(isa: Isa, counts: &mut [u32; SIZE]) -> Vec<(u16, u32)> {
    const GROUP: usize = 64;
    let mut found = Vec::new();
    isa.vectorise(
        #[inline(always)]
        || {
            let groups = counts.as_chunks_mut::<GROUP>().0.iter_mut();
            for (group, first) in groups.zip((0..=u16::MAX).step_by(GROUP)) {
                if group.iter().fold(0, |any, count| any | count) != 0 {
                    let keyed = (first..=u16::MAX).zip(std::mem::replace(group, [0; GROUP]));
                    found.extend(keyed.filter(|(_, count)| *count > 0));
                }
            }
        },
    );
    found
}
