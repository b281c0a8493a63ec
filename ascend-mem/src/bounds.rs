//! Checking lengths and ranges.

use std::ops::{Bound, Range, RangeBounds};

use crate::{Element, Error, Result};

/// The bytes in `len` elements.
#[inline]
pub(crate) fn bytes_of<T: Element>(len: usize) -> Result<usize> {
    let bytes = len
        .checked_mul(size_of::<T>())
        .filter(|bytes| isize::try_from(*bytes).is_ok());
    bytes.ok_or_else(|| {
        Error::InvalidArgument(format!(
            "{len} elements of {} overflow the address space",
            T::DTYPE
        ))
    })
}

pub(crate) fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(start) => *start as u128,
        Bound::Excluded(start) => *start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => *end as u128 + 1,
        Bound::Excluded(end) => *end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        return Err(Error::InvalidArgument(format!(
            "the range {start}..{end} is not within {len} elements"
        )));
    }
    Ok(start as usize..end as usize)
}

/// The `count` elements from `start` on.
pub(crate) fn window(start: usize, count: usize, len: usize) -> Result<Range<usize>> {
    within(start..start.saturating_add(count), len)
}

pub(crate) fn same_len(target: usize, source: usize) -> Result<()> {
    if target == source {
        Ok(())
    } else {
        Err(Error::InvalidArgument(format!(
            "cannot copy {source} elements to {target}"
        )))
    }
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
