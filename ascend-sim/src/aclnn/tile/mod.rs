//! The engine under the kernels: it moves a strided tensor of any dtype through the cache in tiles.
//!
//! A kernel computes in one of three [`Lane`] types. Only [`codec`] knows the other dtypes, and the
//! code that walks memory sees bytes, so neither is compiled again for a new operator.

#[macro_use]
mod lane;
#[macro_use]
mod map;
#[macro_use]
mod fold;

mod buffer;
mod codec;
mod lines;
mod math;
mod product;
mod put;
mod rows;
mod take;
mod view;
mod walk;
mod whole;

use std::ops::Range;

pub(crate) use buffer::{Buffer, zeroed};
pub(crate) use fold::{Fold, Reduction, fold_along, reduce, sum_of};
pub use lane::Lane;
pub(crate) use lane::Number;
pub(crate) use lines::{Block, Lines};
pub(crate) use map::{Function, Source, clear_signs, convert, generate, map};
pub(crate) use math::{Real, sines};
pub(crate) use product::{Rounding, multiply};
pub(crate) use put::{Update, put, updated};
pub(crate) use rows::{rows, scan};
pub(crate) use take::take;
pub(crate) use view::View;
pub(crate) use walk::Walk;

use super::Result;

/// Elements in a tile. A few tiles fit in the first-level cache together. Where there is
/// one pass over them, longer ones are faster.
pub(crate) const TILE: usize = 1024;
/// Below this many elements, waking another core costs more than it saves.
pub(crate) const GRAIN: usize = 1 << 15;

/// Splits `0..count` among the cores, where one item costs about `cost` elements' work. Gives the
/// error of the first part that has one.
pub(crate) fn in_parallel(
    count: usize,
    cost: usize,
    work: &(dyn Fn(Range<usize>) -> Result + Sync),
) -> Result {
    fn split(
        items: Range<usize>,
        least: usize,
        work: &(dyn Fn(Range<usize>) -> Result + Sync),
    ) -> Result {
        if items.len() < 2 * least {
            return work(items);
        }
        let middle = items.start + items.len() / 2;
        let (first, second) = rayon::join(
            || split(items.start..middle, least, work),
            || split(middle..items.end, least, work),
        );
        first.and(second)
    }
    if count == 0 {
        return Ok(());
    }
    let least = GRAIN.div_ceil(cost.max(1));
    let share = count / (16 * rayon::current_num_threads());
    split(0..count, least.max(share), work)
}

/// Cuts a range into pieces of at most `size`.
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range
        .step_by(size)
        .map(move |start| start..end.min(start + size))
}

/// Whether this processor has the instructions that [`vectorised`] compiles for.
#[cfg(target_arch = "x86_64")]
#[inline]
fn has_avx2() -> bool {
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("fma") && has!("f16c")
}

/// Runs plain code that the compiler has vectorised, with AVX2 where the processor has it.
///
/// Only what is inlined gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(code: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn avx2<R>(code: impl FnOnce() -> R) -> R {
            code()
        }
        // SAFETY: the processor has these features.
        return unsafe { avx2(code) };
    }
    code()
}
