//! The checks on a launch's tensors that CANN does not make.

use ascend_mem::BufferUse;
use smallvec::SmallVec;

use super::argument::{Arg, Role, for_each_tensor};
use crate::error::require;
use crate::tensor::check_device;
use crate::{Result, Stream, Tensor};

/// The tensors among an operator's arguments.
pub(super) struct Operands<'a>(pub(super) SmallVec<[(&'a Tensor, Role); 8]>);

impl<'a> Operands<'a> {
    #[inline]
    pub(super) fn of(args: &[Arg<'a>]) -> Self {
        let mut tensors = SmallVec::new();
        for_each_tensor(args, |tensor, role| tensors.push((tensor, role)));
        Self(tensors)
    }

    /// With `in_place`, an output may be exactly one of the inputs.
    #[inline]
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
                    other_at == at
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
    #[inline]
    pub(super) fn writes_nothing(&self) -> bool {
        self.0
            .iter()
            .all(|(tensor, role)| *role == Role::In || tensor.numel() == 0)
    }

    #[inline]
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
