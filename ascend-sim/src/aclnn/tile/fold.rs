//! Reductions by an operation whose order does not matter, such as a sum or a maximum.

use std::ops::Range;

use super::{Block, Buffer, GRAIN, Lane, Lines, TILE, View, in_parallel, pieces};
use crate::aclnn::Result;
use crate::aclnn::tensor::Dims;

/// A [`Fold`] in the lane `$lane`, from the value that changes nothing and the operation.
macro_rules! fold {
    ($lane:ty, $start:expr, |$a:ident, $b:ident| $value:expr) => {
        $crate::aclnn::tile::Fold::<$lane> {
            start: $start,
            along: |values| {
                $crate::aclnn::tile::vectorised(
                    #[inline(always)]
                    || {
                        $crate::aclnn::tile::fold_along(values, $start, |$a: $lane, $b: $lane| {
                            $value
                        })
                    },
                )
            },
            across: |totals, values| {
                $crate::aclnn::tile::vectorised(
                    #[inline(always)]
                    || {
                        for (total, value) in totals.iter_mut().zip(values) {
                            let ($a, $b): ($lane, $lane) = (*total, *value);
                            *total = $value;
                        }
                    },
                )
            },
        }
    };
}

#[derive(Clone, Copy)]
pub(crate) struct Fold<L> {
    pub(crate) start: L,
    /// Reduces adjacent values to one.
    pub(crate) along: fn(&[L]) -> L,
    /// Combines each total with the value at its place.
    pub(crate) across: fn(&mut [L], &[L]),
}

/// Changes a tile's values in place.
type Step<'a, L> = &'a (dyn Fn(&mut [L]) + Sync);

/// A [`Fold`], with what comes before and after it.
pub(crate) struct Reduction<'a, L> {
    pub(crate) fold: Fold<L>,
    /// Changes a tile of the input first, as the squares of a norm do.
    pub(crate) before: Option<Step<'a, L>>,
    /// Changes a tile of the results last, as the division of a mean does.
    pub(crate) after: Option<Step<'a, L>>,
}

impl<L> From<Fold<L>> for Reduction<'_, L> {
    fn from(fold: Fold<L>) -> Self {
        let (before, after) = (None, None);
        Self {
            fold,
            before,
            after,
        }
    }
}

/// Keeps many totals, so that the compiler can use vectors.
#[inline(always)]
pub(crate) fn fold_along<L: Lane>(values: &[L], start: L, combine: impl Fn(L, L) -> L) -> L {
    const WIDTH: usize = 32;
    let (vectors, rest) = values.as_chunks::<WIDTH>();
    let mut total = start;
    if let Some((first, vectors)) = vectors.split_first() {
        let mut totals = *first;
        for vector in vectors {
            for at in 0..WIDTH {
                totals[at] = combine(totals[at], vector[at]);
            }
        }
        // Opaque, or the compiler fits the loop above to the halving below.
        let mut totals = std::hint::black_box(totals);
        for half in [16, 8, 4, 2, 1] {
            for at in 0..half {
                totals[at] = combine(totals[at], totals[at + half]);
            }
        }
        total = totals[0];
    }
    for value in rest {
        total = combine(total, *value);
    }
    total
}

/// The sum of `term` of each value. Only short stretches are added in the lane, and those in f64.
#[inline(always)]
pub(crate) fn sum_of<L: Lane>(values: &[L], term: impl Fn(L) -> L) -> f64 {
    let mut total = 0.0;
    for values in values.chunks(TILE) {
        let (vectors, rest) = values.as_chunks::<32>();
        let mut sums = [L::ZERO; 32];
        for vector in vectors {
            for at in 0..32 {
                sums[at] = sums[at].plus(term(vector[at]));
            }
        }
        let sums = std::hint::black_box(sums);
        let mut wide = [0.0; 4];
        for sums in sums.as_chunks::<4>().0 {
            for at in 0..4 {
                wide[at] += sums[at].to_f64();
            }
        }
        total += (wide[0] + wide[1]) + (wide[2] + wide[3]);
        for value in rest {
            total += term(*value).to_f64();
        }
    }
    total
}

/// Reduces `input` along `axes` to `out`, which has an element for each line. The order of the
/// operations depends on the layout, but not on the number of cores.
pub(crate) fn reduce<L: Lane>(
    input: &View,
    axes: &[usize],
    out: &View,
    how: &Reduction<'_, L>,
) -> Result {
    let kept: Dims = (0..input.dims.len())
        .filter(|axis| !axes.contains(axis))
        .collect();
    let mut reduced = input.memory_order();
    reduced.retain(|axis| axes.contains(axis));
    let along = Lines::new(input.permuted(&[&kept[..], &reduced].concat()), kept.len());
    let (count, len, is_across) = (along.count(), along.len(), along.lie_side_by_side());
    let (lines, group) = if is_across {
        (
            Lines::new(
                input.permuted(&[&reduced[..], &kept].concat()),
                reduced.len(),
            ),
            2 * TILE,
        )
    } else {
        let height = along.tile()[0];
        (along, height)
    };
    let (task, out) = (
        Task {
            lines,
            is_across,
            how,
        },
        out.flat(),
    );
    in_parallel(
        count.div_ceil(group),
        group.saturating_mul(len),
        &|groups| {
            let (mut read, mut written) = Default::default();
            for span in pieces(groups.start * group..count.min(groups.end * group), group) {
                let block = Block { lines: 0..1, span };
                let mut totals = out.write(&block, &mut written);
                task.fold(&block.span, 0..len, &mut totals, &mut read);
                how.after.inspect(|after| after(&mut totals));
            }
            Ok(())
        },
    )
}

struct Task<'a, L> {
    lines: Lines,
    /// Whether each of `lines` holds a value for every result, and not all the values of one.
    is_across: bool,
    how: &'a Reduction<'a, L>,
}

impl<L: Lane> Task<'_, L> {
    /// Sets `totals` to the reduction of the values `part` of each of `results`.
    fn fold(
        &self,
        results: &Range<usize>,
        part: Range<usize>,
        totals: &mut [L],
        buffers: &mut [Buffer; 2],
    ) {
        let Fold {
            start,
            along,
            across,
        } = self.how.fold;
        if part.len() > 16 && part.len().saturating_mul(results.len()) > 4 * GRAIN {
            let (middle, mut second) = (part.start + part.len() / 2, vec![start; totals.len()]);
            rayon::join(
                || self.fold(results, part.start..middle, totals, buffers),
                || {
                    self.fold(
                        results,
                        middle..part.end,
                        &mut second,
                        &mut Default::default(),
                    )
                },
            );
            return across(totals, &second);
        }
        totals.fill(start);
        let step = if self.is_across {
            TILE / results.len()
        } else {
            TILE
        };
        for piece in pieces(part, step.max(1)) {
            let (lines, span) = match self.is_across {
                true => (piece, results.clone()),
                false => (results.clone(), piece),
            };
            let (block, [read, changed]) = (Block { lines, span }, &mut *buffers);
            let mut values = self.lines.read::<L>(&block, read);
            if let Some(before) = self.how.before {
                let changed = changed.take(values.len());
                changed.copy_from_slice(values);
                before(changed);
                values = changed;
            }
            for (at, line) in values.chunks(block.span.len()).enumerate() {
                if self.is_across {
                    across(totals, line);
                } else {
                    across(&mut totals[at..=at], &[along(line)]);
                }
            }
        }
    }
}
