//! The part of a buffer that a strided view uses.

use std::ops::Range;

/// Some of a buffer's bytes, counted from its start. It is for `ascend-ops`, and may change.
pub trait Selection: Sync {
    /// From the first byte to the last.
    fn bounds(&self) -> Range<usize>;
    /// Whether bytes within the bounds are left out.
    fn has_gaps(&self) -> bool;
    /// Visits runs of bytes that together are the selection.
    fn for_each_run(&self, visit: &mut dyn FnMut(Range<usize>));
}
