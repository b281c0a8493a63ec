//! The input, read as keys. This is the only code that is compiled once per element type.

use std::ops::Range;

use super::WIDTH;
use super::buffer::Buffer;
use super::isa::{Isa, one_vector_per_turn, prefetch};
use super::key::{Key, Sortable};
use super::transpose::transpose;

/// How far reading runs ahead of use: in bytes of a contiguous run, and in rows of a strided one.
const BYTES_AHEAD: usize = 4096;
const ROWS_AHEAD: usize = 16;

/// Rows transposed at a time, which then stay in the first-level cache.
const TILE_ROWS: usize = 128;

/// A contiguous `[outer, len, inner]`. Lanes are numbered as in `[outer, inner]`, and a *slab* is
/// one `[len, inner]`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) outer: usize,
    pub(super) len: usize,
    pub(super) inner: usize,
}

impl Shape {
    pub(super) fn lanes(self) -> usize {
        self.outer * self.inner
    }

    /// Where element `index` of `lane` is in the input.
    pub(super) fn offset(self, lane: usize, index: usize) -> usize {
        (lane / self.inner * self.len + index) * self.inner + lane % self.inner
    }

    /// Splits the results of the lanes from `first` on into groups of at most `width` lanes that
    /// lie side by side in one slab. Each comes with the number of its first lane.
    pub(super) fn groups(
        self,
        mut first: usize,
        width: usize,
        mut results: &mut [i64],
    ) -> impl Iterator<Item = (usize, &mut [i64])> {
        std::iter::from_fn(move || {
            let count = width
                .min(self.inner - first % self.inner)
                .min(results.len());
            let group = results.split_off_mut(..count).filter(|_| count > 0)?;
            first += count;
            Some((first - count, group))
        })
    }
}

/// A slice of elements whose type is hidden.
trait Elements<K>: Sync {
    fn read(&self, isa: Isa, start: usize, keys: &mut [K]);
    fn read_rows(&self, isa: Isa, start: usize, stride: usize, width: usize, keys: &mut [K]);
    fn gather(&self, start: usize, stride: usize, rows: &[usize], keys: &mut [K]);
    fn copy_values(&self, shape: Shape, first: usize, indices: &[i64], values: &mut [u8]);
}

impl<T: Sortable> Elements<T::Key> for &[T] {
    fn read(&self, isa: Isa, start: usize, keys: &mut [T::Key]) {
        let elements = &self[start..][..keys.len()];
        isa.vectorise(
            #[inline(always)]
            || encode(elements, keys, BYTES_AHEAD / size_of::<T>()),
        );
    }

    fn read_rows(&self, isa: Isa, start: usize, stride: usize, width: usize, keys: &mut [T::Key]) {
        let rows = self[start..].chunks(stride);
        isa.vectorise(
            #[inline(always)]
            || {
                for (row, keys) in rows.zip(keys.chunks_exact_mut(width.next_multiple_of(WIDTH))) {
                    prefetch(row.as_ptr().wrapping_add(ROWS_AHEAD * stride + width - 1));
                    encode(&row[..width], &mut keys[..width], ROWS_AHEAD * stride);
                }
            },
        );
    }

    fn gather(&self, start: usize, stride: usize, rows: &[usize], keys: &mut [T::Key]) {
        for (column, keys) in keys.chunks_exact_mut(rows.len()).enumerate() {
            for (i, (key, row)) in keys.iter_mut().zip(rows).enumerate() {
                let ahead = rows.get(i + ROWS_AHEAD).unwrap_or(row);
                prefetch(self.as_ptr().wrapping_add(start + ahead * stride + column));
                *key = self[start + row * stride + column].key();
            }
        }
    }

    fn copy_values(&self, shape: Shape, first: usize, indices: &[i64], values: &mut [u8]) {
        let mut column = first % shape.inner;
        let mut slab = shape.offset(first, 0) - column;
        for (value, &index) in bytemuck::cast_slice_mut::<u8, T>(values)
            .iter_mut()
            .zip(indices)
        {
            *value = self[slab + index as usize * shape.inner + column];
            column += 1;
            if column == shape.inner {
                (slab, column) = (slab + shape.len * shape.inner, 0);
            }
        }
    }
}

/// Makes keys of `elements`, and prefetches what lies `ahead` elements past each.
#[inline(always)]
fn encode<T: Sortable>(elements: &[T], keys: &mut [T::Key], ahead: usize) {
    let (vectors, rest) = elements.as_chunks::<WIDTH>();
    let (key_vectors, key_rest) = keys.as_chunks_mut::<WIDTH>();
    for (vector, keys) in vectors.iter().zip(key_vectors) {
        prefetch(vector.as_ptr().wrapping_add(ahead));
        one_vector_per_turn();
        let vector = *vector;
        for i in 0..WIDTH {
            keys[i] = vector[i].key();
        }
    }
    for (element, key) in rest.iter().zip(key_rest) {
        *key = element.key();
    }
}

pub(super) struct Source<'a, K> {
    elements: &'a dyn Elements<K>,
    pub(super) shape: Shape,
    pub(super) isa: Isa,
}

impl<'a, K: Key> Source<'a, K> {
    pub(super) fn new<T: Sortable<Key = K>>(elements: &'a &[T], shape: Shape, isa: Isa) -> Self {
        Self {
            elements,
            shape,
            isa,
        }
    }

    /// Fills `keys` from consecutive elements, the first at offset `start`.
    pub(super) fn read(&self, start: usize, keys: &mut [K]) {
        self.elements.read(self.isa, start, keys);
    }

    /// Reads `width` neighbouring lanes as they lie, from element `index` on, until `keys` is full.
    /// Each row of `keys` is padded to a multiple of [`WIDTH`].
    pub(super) fn read_rows(&self, lane: usize, width: usize, index: usize, keys: &mut [K]) {
        let start = self.shape.offset(lane, index);
        self.elements
            .read_rows(self.isa, start, self.shape.inner, width, keys);
    }

    /// Reads the elements `rows` of `width` neighbouring lanes, and yields the keys of each lane.
    pub(super) fn read_lanes<'k>(
        &self,
        lane: usize,
        width: usize,
        rows: Range<usize>,
        keys: &'k mut Buffer<K>,
        staging: &mut Buffer<K>,
    ) -> impl Iterator<Item = &'k [K]> + use<'k, K> {
        let len = rows.len();
        // An odd number of cache lines, so that the lanes fall in different cache sets.
        let pitch = (len.div_ceil(WIDTH) | 1) * WIDTH;
        let keys = keys.take(width * pitch);
        if self.shape.inner == 1 {
            self.read(self.shape.offset(lane, rows.start), &mut keys[..len]);
        } else {
            let whole = width == self.shape.inner;
            let stride = if whole {
                width
            } else {
                width.next_multiple_of(WIDTH)
            };
            for done in (0..len).step_by(TILE_ROWS) {
                let height = TILE_ROWS.min(len - done);
                let tile = staging.take(height * stride);
                if whole {
                    self.read(self.shape.offset(lane, rows.start + done), tile);
                } else {
                    self.read_rows(lane, width, rows.start + done, tile);
                }
                transpose(
                    self.isa,
                    [height, width],
                    tile,
                    stride,
                    &mut keys[done..],
                    pitch,
                );
            }
        }
        keys.chunks_exact(pitch).map(move |lane| &lane[..len])
    }

    /// Reads the elements `rows` of `lane`, then of its neighbours in turn, until `keys` is full.
    pub(super) fn gather(&self, lane: usize, rows: &[usize], keys: &mut [K]) {
        self.elements
            .gather(self.shape.offset(lane, 0), self.shape.inner, rows, keys);
    }

    /// Copies the element at each of `indices`, for the lanes from `first` on.
    pub(super) fn copy_values(&self, first: usize, indices: &[i64], values: &mut [u8]) {
        self.elements
            .copy_values(self.shape, first, indices, values);
    }
}
