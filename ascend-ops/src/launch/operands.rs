//! The checks on a launch's tensors that CANN does not make.

use std::ops::Range;

use ascend_mem::{BufferUse, Selection};
use smallvec::SmallVec;

use super::argument::{Arg, Args, Role};
use crate::error::require;
use crate::tensor::check_device;
use crate::{Result, Stream, Tensor};

/// The tensors among an operator's arguments, in order, with the members of lists.
#[derive(Default)]
pub(super) struct Operands<'a>(pub(super) SmallVec<[(&'a Tensor, Role); 8]>);

impl<'a> Operands<'a> {
    /// It works in place, since moving the result would cost as much again.
    #[inline(always)]
    pub(super) fn add(&mut self, args: &'a (impl Args + ?Sized)) -> Result<()> {
        let tensors = &mut self.0;
        args.try_each(
            #[inline(always)]
            |arg| {
                match arg {
                    Arg::Tensor(tensor, role) => tensors.push((tensor, role)),
                    Arg::Tensors(members, role) => {
                        tensors.extend(members.iter().map(|tensor| (*tensor, role)))
                    }
                    _ => {}
                }
                Ok(())
            },
        )
    }

    /// With `in_place`, an output may be exactly one of the inputs.
    #[inline(always)]
    pub(super) fn check(&self, stream: &Stream, in_place: bool) -> Result<()> {
        let tensors = self.0.as_slice();
        for (at, (tensor, role)) in tensors.iter().enumerate() {
            check_device(tensor.device(), stream)?;
            if *role == Role::In {
                continue;
            }
            require!(
                !tensor.overlaps_itself(),
                Overlap,
                "elements of the output {tensor:?} overlap each other"
            );
            for (other_at, (other, other_role)) in tensors.iter().enumerate() {
                require!(
                    !tensor.buffer.shares_allocation_with(&other.buffer)
                        || other_at == at
                        || (in_place && *other_role == Role::In && tensor.coincides_with(other))
                        || !tensor.overlaps(other),
                    Overlap,
                    "the output {tensor:?} overlaps the operand {other:?}"
                );
            }
        }
        Ok(())
    }

    /// Whether there are outputs, and none has an element.
    #[inline(always)]
    pub(super) fn writes_nothing(&self) -> bool {
        self.0
            .iter()
            .rev() // Outputs come last.
            .all(|(tensor, role)| *role == Role::In || tensor.numel() == 0)
    }

    #[inline(always)]
    pub(super) fn push_uses<'b>(&'b self, uses: &mut SmallVec<[BufferUse<'b>; 9]>) {
        for (tensor, role) in &self.0 {
            let whole = match role {
                Role::In => tensor.buffer.reads(),
                Role::Out => tensor.buffer.overwrites(),
                Role::InOut => tensor.buffer.writes(),
            };
            uses.push(whole.of(*tensor));
        }
    }
}

impl Selection for Tensor {
    fn bounds(&self) -> Range<usize> {
        self.bytes()
    }

    fn has_gaps(&self) -> bool {
        !self.is_contiguous()
    }

    fn for_each_run(&self, visit: &mut dyn FnMut(Range<usize>)) {
        /// Each axis is a length and a stride in bytes. The last has the largest stride.
        fn walk(axes: &[(usize, usize)], run: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
            let Some((&(len, stride), inner)) = axes.split_last() else {
                return visit(run);
            };
            for offset in (0..len).map(|index| index * stride) {
                walk(inner, run.start + offset..run.end + offset, visit);
            }
        }
        let (start, size) = (self.bytes().start, self.dtype.size());
        let axes = self.layout.moving_axes();
        let mut axes: SmallVec<[_; 8]> = axes.map(|(len, stride)| (len, stride * size)).collect();
        axes.sort_unstable_by_key(|(_, stride)| *stride);
        let (mut run, mut dense) = (size, 0);
        while let Some((len, stride)) = axes.get(dense).filter(|(_, stride)| *stride <= run) {
            (run, dense) = (run + (len - 1) * stride, dense + 1);
        }
        walk(&axes[dense..], start..start + run, visit);
    }
}
