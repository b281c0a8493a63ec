//! Scratch memory, which one thread reuses from lane to lane.

use super::key::Key;

const CACHE_LINE: usize = 64;

/// Room for keys that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(super) struct Buffer<K>(Vec<K>);

impl<K: Key> Buffer<K> {
    /// Lends `len` keys of no particular value.
    pub(super) fn take(&mut self, len: usize) -> &mut [K] {
        let padded = len + CACHE_LINE / size_of::<K>();
        if self.0.len() < padded {
            self.0 = bytemuck::zeroed_vec(padded);
        }
        let skip = self.0.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<K>();
        &mut self.0[skip..][..len]
    }
}

#[derive(Default)]
pub(super) struct Scratch<K> {
    /// The keys of the lanes in hand.
    pub(super) keys: Buffer<K>,
    /// Keys on their way to being transposed.
    pub(super) staging: Buffer<K>,
    /// The copy that selection reorders or thins out.
    pub(super) work: Buffer<K>,
}
