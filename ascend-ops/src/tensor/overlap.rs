//! Whether tensors share bytes. CANN does not check, and what it then computes depends on tiling.

use smallvec::SmallVec;

use super::Tensor;
use super::layout::Shape;

/// The steps after which a search gives up, and the tensors are taken to overlap.
const PATIENCE: u32 = 1 << 16;

/// Any multiple of `stride` from `least` times it to `most` times it.
struct Term {
    stride: i64,
    least: i64,
    most: i64,
}

/// Whether one multiple from each term adds up to `target`. The largest strides come first.
fn can_sum_to(terms: &[Term], target: i64, patience: &mut u32) -> bool {
    let [term, rest @ ..] = terms else {
        return target == 0;
    };
    let reach =
        |end: fn(&Term) -> i64| rest.iter().map(|term| end(term) * term.stride).sum::<i64>();
    let least = term
        .least
        .max(-(reach(|term| term.most) - target).div_euclid(term.stride));
    let most = term
        .most
        .min((target - reach(|term| term.least)).div_euclid(term.stride));
    (least..=most).any(|times| {
        *patience = patience.saturating_sub(1);
        *patience == 0 || can_sum_to(rest, target - times * term.stride, patience)
    })
}

impl Tensor {
    /// Whether two of its elements may be the same bytes.
    #[inline]
    pub(crate) fn overlaps_itself(&self) -> bool {
        !self.layout.is_contiguous && self.has_tangled_axes()
    }

    fn has_tangled_axes(&self) -> bool {
        // An axis is safe if each step along it clears all that the finer axes reach.
        let axes = || self.layout.moving_axes().enumerate();
        axes().any(|(axis, (_, stride))| {
            let finer = axes().filter(|(other, (_, finer))| *other != axis && *finer <= stride);
            stride <= finer.map(|(_, (len, finer))| (len - 1) * finer).sum()
        })
    }

    /// Whether a byte belongs to both. Interleaved views of one buffer share none.
    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (own, others) = (self.addresses(), other.addresses());
        own.start.max(others.start) < own.end.min(others.end) && self.meets(other)
    }

    fn meets(&self, other: &Self) -> bool {
        let mut terms = SmallVec::<[Term; 18]>::new();
        for (tensor, sign) in [(self, 1), (other, -1)] {
            for (len, stride) in tensor.byte_axes() {
                let (stride, end) = (stride as i64, sign * (len as i64 - 1));
                let at = terms.partition_point(|term| term.stride > stride);
                if terms.get(at).is_none_or(|term| term.stride != stride) {
                    terms.insert(
                        at,
                        Term {
                            stride,
                            least: 0,
                            most: 0,
                        },
                    );
                }
                terms[at].least += end.min(0);
                terms[at].most += end.max(0);
            }
        }
        let distance = other.addresses().start.wrapping_sub(self.addresses().start) as i64;
        can_sum_to(&terms, distance, &mut { PATIENCE })
    }

    /// Whether each of its bytes is one of `other`'s. That is so for every view of `other`, but it may
    /// be missed for a tensor that `as_strided` made.
    pub(crate) fn lies_within(&self, other: &Self) -> bool {
        // The bytes of `other` are those whose distance from its start has a digit below `len` for
        // each of these axes, with nothing left over.
        let mut axes = other.byte_axes();
        axes.sort_unstable_by_key(|(_, stride)| *stride);
        axes.dedup_by(|(outer, stride), (len, inner)| {
            let continues = *stride == *len * *inner;
            *len *= if continues { *outer } else { 1 };
            continues
        });
        let Some(start) = self.addresses().start.checked_sub(other.addresses().start) else {
            return false;
        };
        let mut largest = Shape::from_elem(0, axes.len());
        for (steps, mut distance) in self
            .byte_axes()
            .iter()
            .map(|(len, stride)| (len - 1, *stride))
            .chain([(1, start)])
        {
            for ((_, stride), digit) in axes.iter().zip(&mut largest).rev() {
                *digit += distance / stride * steps;
                distance %= stride;
            }
            if distance > 0 {
                return false;
            }
        }
        axes.iter()
            .zip(largest)
            .all(|((len, _), digit)| digit < *len)
    }

    /// The length and the stride in bytes of each axis that moves, and of the bytes in an element.
    fn byte_axes(&self) -> SmallVec<[(usize, usize); 9]> {
        let size = self.dtype.size();
        let axes = self
            .layout
            .moving_axes()
            .map(|(len, stride)| (len, stride * size));
        axes.chain([(size, 1)])
            .filter(|(len, stride)| *len > 1 && *stride > 0)
            .collect()
    }

    /// Whether both have the same bytes at the same positions.
    #[inline]
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        self.addresses() == other.addresses()
            && self.dtype.size() == other.dtype.size()
            && self.has_shape(other.shape())
            && ((self.is_contiguous() && other.is_contiguous())
                || self.layout.moving_axes().eq(other.layout.moving_axes()))
    }
}
