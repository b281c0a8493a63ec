//! The checks on a launch's tensors that CANN does not make.

use ascend_mem::BufferUse;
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
            uses.push(match role {
                Role::In => tensor.buffer.reads(),
                Role::Out if tensor.fills_buffer() => tensor.buffer.overwrites(),
                Role::Out | Role::InOut => tensor.buffer.writes(),
            });
        }
    }
}
