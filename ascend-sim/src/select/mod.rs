//! Selection of the k-th smallest element.

use half::{bf16, f16};

pub(crate) trait Sortable: bytemuck::Pod + Send + Sync + PartialOrd {}

macro_rules! sortable {
    ($($type:ty),*) => { $(impl Sortable for $type {})* };
}
sortable!(f32, f16, bf16, i8, i16, i32, i64, u8);

/// `input` is contiguous `[outer, len, inner]`, and `rank` counts from 0.
pub(crate) fn kth<T: Sortable>(
    input: &[T],
    outer: usize,
    len: usize,
    inner: usize,
    rank: usize,
    values: &mut [T],
    indices: &mut [i64],
) {
    let is_nan = |value: &T| value.partial_cmp(value).is_none();
    for lane in 0..outer * inner {
        let at = |index: usize| &input[(lane / inner * len + index) * inner + lane % inner];
        let mut order: Vec<_> = (0..len).collect();
        order.sort_by(|a, b| {
            at(*a)
                .partial_cmp(at(*b))
                .unwrap_or_else(|| is_nan(at(*a)).cmp(&is_nan(at(*b))))
        });
        (values[lane], indices[lane]) = (*at(order[rank]), order[rank] as i64);
    }
}
