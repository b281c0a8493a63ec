//! Arguments that a step keeps between runs.

use std::ffi::CString;

use crate::launch::argument::{Arg, Role};
use crate::launch::operands::Operands;
use crate::{Scalar, Tensor};

/// An [`Arg`] that keeps what it refers to.
#[derive(Clone)]
pub(super) enum Owned {
    Null,
    Bits(u64),
    Float(u64),
    Tensor(Box<Tensor>, Role),
    Tensors(Vec<Tensor>, Role),
    Scalar(Scalar),
    Scalars(Vec<Scalar>),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Bools(Vec<bool>),
    Text(CString),
}

impl From<&Arg<'_>> for Owned {
    fn from(arg: &Arg<'_>) -> Self {
        match *arg {
            Arg::Null => Self::Null,
            Arg::Bits(bits) => Self::Bits(bits),
            Arg::Float(bits) => Self::Float(bits),
            Arg::Tensor(tensor, role) => Self::Tensor(tensor.clone().into(), role),
            Arg::Tensors(tensors, role) => {
                Self::Tensors(tensors.iter().copied().cloned().collect(), role)
            }
            Arg::Scalar(scalar) => Self::Scalar(scalar),
            Arg::Scalars(scalars) => Self::Scalars(scalars.into()),
            Arg::Ints(values) => Self::Ints(values.into()),
            Arg::Floats(values) => Self::Floats(values.into()),
            Arg::Bools(values) => Self::Bools(values.into()),
            Arg::Text(text) => Self::Text(text.into()),
        }
    }
}

impl Owned {
    pub(super) fn tensors_mut(&mut self) -> &mut [Tensor] {
        match self {
            Self::Tensor(tensor, _) => std::slice::from_mut(tensor),
            Self::Tensors(tensors, _) => tensors,
            _ => &mut [],
        }
    }
}

pub(super) fn operands_of(args: &[Owned]) -> Operands<'_> {
    let mut operands = Operands::default();
    for arg in args {
        match arg {
            Owned::Tensor(tensor, role) => operands.0.push((tensor, *role)),
            Owned::Tensors(tensors, role) => operands
                .0
                .extend(tensors.iter().map(|tensor| (tensor, *role))),
            _ => {}
        }
    }
    operands
}

pub(super) fn with_args<R>(owned: &[Owned], work: impl FnOnce(&[Arg<'_>]) -> R) -> R {
    let tensors: smallvec::SmallVec<[_; 8]> = operands_of(owned)
        .0
        .iter()
        .map(|(tensor, _)| *tensor)
        .collect();
    let mut left = tensors.as_slice();
    let mut take = |count| left.split_off(..count).unwrap_or_default();
    let args = owned.iter().map(|arg| match arg {
        Owned::Null => Arg::Null,
        Owned::Bits(bits) => Arg::Bits(*bits),
        Owned::Float(bits) => Arg::Float(*bits),
        Owned::Tensor(_, role) => Arg::Tensor(take(1)[0], *role),
        Owned::Tensors(members, role) => Arg::Tensors(take(members.len()), *role),
        Owned::Scalar(scalar) => Arg::Scalar(*scalar),
        Owned::Scalars(scalars) => Arg::Scalars(scalars),
        Owned::Ints(values) => Arg::Ints(values),
        Owned::Floats(values) => Arg::Floats(values),
        Owned::Bools(values) => Arg::Bools(values),
        Owned::Text(text) => Arg::Text(text),
    });
    work(&args.collect::<smallvec::SmallVec<[_; 12]>>())
}
