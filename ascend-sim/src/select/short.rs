//! Many short lanes: a comparator network runs on [`WIDTH`] of them at once, one in each element
//! of a vector. Nothing branches on the data.

use super::WIDTH;
use super::buffer::{Buffer, Scratch};
use super::isa::{Isa, one_vector_per_turn};
use super::key::Key;
use super::source::{Shape, Source};
use super::transpose::transpose;

pub(super) const MAX_LEN: usize = 256;

/// The longest lane for which the network wins. It does not vectorise for 64-bit keys.
pub(super) fn max_len<K: Key>() -> usize {
    if size_of::<K>() == 4 { MAX_LEN } else { 16 }
}

/// Two positions: the first gets the smaller of their keys, and the second the larger.
pub(super) type Comparator = [u8; 2];

/// Batcher's merge exchange (Knuth, algorithm 5.2.2M), less what cannot affect position `rank`.
pub(super) fn network(len: usize, rank: usize) -> Vec<Comparator> {
    assert!(len <= MAX_LEN);
    let mut network = Vec::new();
    let top = len.next_power_of_two() / 2;
    let mut p = top;
    while p > 0 {
        let (mut q, mut r, mut distance) = (top, 0, p);
        while distance > 0 {
            let firsts = (0..len - distance).filter(|i| i & p == r);
            network.extend(firsts.map(|i| [i as u8, (i + distance) as u8]));
            (distance, q, r) = (q - p, q / 2, p);
        }
        p /= 2;
    }

    let mut matters = [false; MAX_LEN];
    matters[rank] = true;
    network.reverse();
    network.retain(|&[a, b]| {
        let (a, b) = (usize::from(a), usize::from(b));
        let needed = matters[a] || matters[b];
        (matters[a], matters[b]) = (needed, needed);
        needed
    });
    network.reverse();
    network
}

/// Slabs too narrow to fill a vector are taken [`WIDTH`] at a time, one in each element.
pub(super) fn lanes_together(shape: Shape) -> usize {
    if shape.inner < WIDTH {
        WIDTH * shape.inner
    } else {
        WIDTH
    }
}

/// Finds the indices for the lanes from `first` on, a multiple of [`lanes_together`].
pub(super) fn select<K: Key>(
    source: &Source<K>,
    network: &[Comparator],
    rank: usize,
    first: usize,
    indices: &mut [i64],
    Scratch {
        keys,
        staging,
        work,
    }: &mut Scratch<K>,
) {
    let Source { shape, isa, .. } = *source;
    let Shape { len, inner, .. } = shape;
    if inner >= WIDTH {
        let keys = keys.take(len * WIDTH);
        for (lane, indices) in shape.groups(first, WIDTH, indices) {
            source.read_rows(lane, indices.len(), 0, keys);
            let found = across(isa, network, rank, keys.as_chunks().0, 1, len, work);
            indices.copy_from_slice(&found[..indices.len()]);
        }
        return;
    }
    let slab = len * inner;
    let (keys, staging) = (keys.take(slab * WIDTH), staging.take(slab * WIDTH));
    let mut start = shape.offset(first, 0);
    for indices in indices.chunks_mut(WIDTH * inner) {
        let count = indices.len() * len;
        source.read(start, &mut staging[..count]);
        start += count;
        transpose(isa, [WIDTH, slab], staging, slab, keys, WIDTH);
        for column in 0..inner {
            let rows = &keys.as_chunks().0[column..];
            let found = across(isa, network, rank, rows, inner, len, work);
            for (i, found) in found.into_iter().enumerate() {
                if let Some(index) = indices.get_mut(i * inner + column) {
                    *index = found;
                }
            }
        }
    }
}

/// Selects in [`WIDTH`] lanes, whose keys at position `i` are `rows[i * step]`.
fn across<K: Key>(
    isa: Isa,
    network: &[Comparator],
    rank: usize,
    rows: &[[K; WIDTH]],
    step: usize,
    len: usize,
    work: &mut Buffer<K>,
) -> [i64; WIDTH] {
    let wires = work.take(len * WIDTH).as_chunks_mut::<WIDTH>().0;
    isa.vectorise(
        #[inline(always)]
        move || {
            for (i, wire) in wires.iter_mut().enumerate() {
                one_vector_per_turn();
                *wire = rows[i * step];
            }
            for &[a, b] in network {
                let (a, b) = (usize::from(a), usize::from(b));
                let (x, y) = (wires[a], wires[b]);
                wires[a] = each(x, y, K::min);
                wires[b] = each(x, y, K::max);
            }
            let winners = wires[rank];

            // The winner is the tie that takes the count of smaller keys and ties past `rank`.
            let mut seen = [K::default(); WIDTH];
            for &wire in &wires[..rank] {
                one_vector_per_turn();
                seen = each(seen, each(wire, winners, |a, b| K::one_if(a < b)), K::add);
            }
            let ranks = [K::from(rank as i32); WIDTH];
            let mut indices = [K::default(); WIDTH];
            for i in 0..len {
                one_vector_per_turn();
                seen = each(
                    seen,
                    each(rows[i * step], winners, |a, b| K::one_if(a == b)),
                    K::add,
                );
                indices = each(indices, each(seen, ranks, |a, b| K::one_if(a <= b)), K::add);
            }
            indices.map(K::into)
        },
    )
}

#[inline(always)]
fn each<K: Key>(mut a: [K; WIDTH], b: [K; WIDTH], operation: impl Fn(K, K) -> K) -> [K; WIDTH] {
    for i in 0..WIDTH {
        a[i] = operation(a[i], b[i]);
    }
    a
}
