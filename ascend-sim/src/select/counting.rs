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
    let (mut keys, mut counts) = (Vec::new(), Box::new([0usize; SIZE]));
    for piece in row.chunks(SIZE) {
        read_keys(piece, &mut keys);
        keys.iter().for_each(|key| counts[usize::from(*key)] += 1);
    }
    // Each run's key, and the part of the result that it has filled so far.
    let (mut runs, mut total) = (Vec::new(), 0);
    for (key, count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        runs.push((key, total..total));
        total += count;
    }

    let (mut ends, mut buffer) = (Box::new([0u32; SIZE]), Box::new([0u16; SIZE]));
    for (piece, first) in row.chunks(SIZE).zip((0i64..).step_by(SIZE)) {
        read_keys(piece, &mut keys);
        keys.iter().for_each(|key| ends[usize::from(*key)] += 1);
        let mut start = 0;
        for (key, _) in &runs {
            (ends[*key], start) = (start, start + ends[*key]);
        }
        for (at, key) in keys.iter().enumerate() {
            let end = &mut ends[usize::from(*key)];
            buffer[*end as usize % SIZE] = at as u16;
            *end += 1;
        }
        isa.vectorise(
            #[inline(always)]
            || {
                let mut start = 0;
                for (key, run) in &mut runs {
                    let end = std::mem::take(&mut ends[*key]) as usize;
                    for (place, at) in places[run.end..].iter_mut().zip(&buffer[start..end]) {
                        *place = first + i64::from(*at);
                    }
                    (run.end, start) = (run.end + end - start, end);
                }
            },
        );
    }

    for (_, run) in runs {
        let first = row[places[run.start] as usize];
        // The two zeros have one key, and so do all NaNs. Every other key has one bit pattern.
        if [0, i16::MAX.into()].contains(&first.key()) {
            run.for_each(|at| sorted[at] = row[places[at] as usize]);
        } else {
            sorted[run].fill(first);
        }
    }
}
