//! Strided work whose views pile up, for this test and for the benchmark `checks`.

use crate::raw::*;

/// Writes position `at` of a `[4, steps, 8]` cache, and reads the positions so far.
pub(crate) fn extend_cache(at: i64, steps: i64, [cache, other]: &[Owned; 2], stream: &Owned) {
    let part = |memory: &Owned, first, len| {
        view(
            memory.0,
            ACL_FLOAT,
            &[4, len, 8],
            &[steps * 8, 8, 1],
            first * 8,
        )
    };
    abs(&part(other, at, 1), &part(cache, at, 1), stream);
    abs(&part(cache, 0, at + 1), &part(other, 0, at + 1), stream);
}

/// Writes column `at` of a `[64, steps]` matrix, as `cat` does.
pub(crate) fn write_column(at: i64, steps: i64, [matrix, other]: &[Owned; 2], stream: &Owned) {
    let column = view(matrix.0, ACL_FLOAT, &[64], &[steps], at);
    abs(&floats(other.0, 64), &column, stream);
}
