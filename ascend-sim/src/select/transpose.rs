//! Transposition of a tile.

use bytemuck::Pod;

use super::isa::Isa;

/// Writes `from[row * from_pitch + column]` to `to[column * to_pitch + row]`.
pub(crate) fn transpose<K: Pod>(
    isa: Isa,
    [rows, columns]: [usize; 2],
    from: &[K],
    from_pitch: usize,
    to: &mut [K],
    to_pitch: usize,
) {
    let [done_rows, done_columns] = match isa.level() {
        #[cfg(target_arch = "x86_64")]
        level if level >= super::isa::Level::Avx2 && size_of::<K>() == 4 => {
            let (from, to) = (bytemuck::cast_slice(from), bytemuck::cast_slice_mut(to));
            // SAFETY: `isa` proves AVX2.
            unsafe { avx2::squares([rows, columns], from, from_pitch, to, to_pitch) }
        }
        _ => [0, 0],
    };
    let first_column = if done_rows == rows { done_columns } else { 0 };
    for column in first_column..columns {
        let first_row = if column < done_columns { done_rows } else { 0 };
        let to = &mut to[column * to_pitch..][first_row..rows];
        for (key, row) in to.iter_mut().zip(first_row..) {
            *key = from[row * from_pitch + column];
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    const SIDE: usize = 8;

    /// Transposes the whole 8 by 8 squares, and returns the rows and columns that they cover.
    #[target_feature(enable = "avx2")]
    pub(super) fn squares(
        [rows, columns]: [usize; 2],
        from: &[i32],
        from_pitch: usize,
        to: &mut [i32],
        to_pitch: usize,
    ) -> [usize; 2] {
        let [rows, columns] = [rows / SIDE * SIDE, columns / SIDE * SIDE];
        if rows == 0 || columns == 0 {
            return [0, 0];
        }
        assert!((rows - 1).strict_mul(from_pitch).strict_add(columns) <= from.len());
        assert!((columns - 1).strict_mul(to_pitch).strict_add(rows) <= to.len());
        for column in (0..columns).step_by(SIDE) {
            for row in (0..rows).step_by(SIDE) {
                let mut square = [_mm256_setzero_si256(); SIDE];
                for (i, vector) in square.iter_mut().enumerate() {
                    let at = (row + i) * from_pitch + column;
                    // SAFETY: `row + i < rows` and `column + 8 <= columns`; see the first assertion.
                    *vector = unsafe { _mm256_loadu_si256(from.as_ptr().add(at).cast()) };
                }
                for (i, vector) in transposed(square).into_iter().enumerate() {
                    let at = (column + i) * to_pitch + row;
                    // SAFETY: `column + i < columns` and `row + 8 <= rows`; see the second one.
                    unsafe { _mm256_storeu_si256(to.as_mut_ptr().add(at).cast(), vector) };
                }
            }
        }
        [rows, columns]
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn transposed([a, b, c, d, e, f, g, h]: [__m256i; SIDE]) -> [__m256i; SIDE] {
        let by_32 = |x, y| (_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y));
        let by_64 = |x, y| (_mm256_unpacklo_epi64(x, y), _mm256_unpackhi_epi64(x, y));
        let by_128 = |x, y| {
            let low = _mm256_permute2x128_si256::<0x20>(x, y);
            (low, _mm256_permute2x128_si256::<0x31>(x, y))
        };
        let ((a, b), (c, d), (e, f), (g, h)) = (by_32(a, b), by_32(c, d), by_32(e, f), by_32(g, h));
        let ((a, b), (c, d), (e, f), (g, h)) = (by_64(a, c), by_64(b, d), by_64(e, g), by_64(f, h));
        let ((a, e), (b, f)) = (by_128(a, e), by_128(b, f));
        let ((c, g), (d, h)) = (by_128(c, g), by_128(d, h));
        [a, b, c, d, e, f, g, h]
    }
}
