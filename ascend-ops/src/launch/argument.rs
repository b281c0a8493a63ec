//! The Rust values that stand for an operator's C parameters.

use std::ffi::{CStr, c_char, c_void};
use std::fmt::Debug;

use ascend_sys::aclnn::*;

pub(super) use self::sealed::{Arg, Args, Phase1, Role};
use self::sealed::{Bits, Lower, LowerAll};
use super::{Described, kind};
use crate::{DType, Result, Scalar, Tensor};

/// A tensor or a list that the operator writes in full, and does not read.
#[derive(Debug, Clone, Copy)]
pub struct Out<T>(pub T);

/// A tensor or a list that the operator may read and write, such as a `selfRef`.
#[derive(Debug, Clone, Copy)]
pub struct InOut<T>(pub T);

/// An `int32_t`. A bare `i32` is not accepted, since an integer literal would become one where
/// nearly every operator takes an `int64_t`.
#[derive(Debug, Clone, Copy)]
pub struct Int32(pub i32);

/// One argument of an operator.
///
/// | Rust | C |
/// |---|---|
/// | `&Tensor`, [`Out`]`(&Tensor)`, [`InOut`]`(&Tensor)` | `aclTensor*` |
/// | `&[&Tensor]`, alone or in [`Out`] or [`InOut`] | `aclTensorList*` |
/// | A [`Described`] in the place of any of those tensors | the same |
/// | [`Scalar`], `&[Scalar]` | `aclScalar*`, `aclScalarList*` |
/// | `&[i64]`, `&[f32]`, `&[bool]` | `aclIntArray*`, `aclFloatArray*`, `aclBoolArray*` |
/// | `&CStr` | `char*` |
/// | `Option` of any of those | the same, or NULL |
/// | [`DType`] | `aclDataType` |
/// | `bool`, `i8`, `u8`, [`Int32`], `u32`, `i64`, `u64`, `f32`, `f64`, `*mut c_void` | the same |
pub trait Argument: Lower + Debug {}

impl<T: Lower + Debug> Argument for T {}

/// The parameters of phase 1, without its last two: a tuple of 1 to 48 [`Argument`]s, or an
/// [`ArgumentList`](super::ArgumentList).
pub trait Arguments: LowerAll {}

impl<T: LowerAll> Arguments for T {}

pub(super) mod sealed {
    use super::*;

    #[derive(Debug, Clone, Copy, PartialEq)]
    pub enum Role {
        In,
        Out,
        InOut,
    }

    /// An argument without its type.
    #[derive(Debug, Clone, Copy)]
    pub enum Arg<'a> {
        Null,
        /// An integer or a raw pointer.
        Bits(u64),
        /// The bits of an f32 or an f64.
        Float(u64),
        Tensor(&'a Tensor, Role),
        Tensors(&'a [&'a Tensor], Role),
        Scalar(Scalar),
        Scalars(&'a [Scalar]),
        Ints(&'a [i64]),
        Floats(&'a [f32]),
        Bools(&'a [bool]),
        Text(&'a CStr),
    }

    /// How to call the phase 1 at an address, with arguments that are given as bits.
    #[derive(Debug, Clone, Copy)]
    pub enum Phase1 {
        /// By a function that gives each argument its C type.
        Typed(unsafe fn(*mut c_void, &[u64], *mut u64, *mut *mut aclOpExecutor) -> aclnnStatus),
        /// By `list::call`.
        Listed,
    }

    #[allow(unreachable_pub)] // `Lower` names it, which Rust 1.94 does not see.
    pub trait Bits {
        fn from_bits(bits: u64) -> Self;
    }

    pub trait Lower {
        type C: Bits;
        /// The kind of parameter that it fits, as the catalogue names it.
        type Kind;
        fn lower(&self) -> Arg<'_>;
    }

    /// A tuple or a slice of arguments. For a tuple, the compiler sees the kind of each, and leaves
    /// only the code for that.
    pub trait Args {
        type Bits: AsMut<[u64]>;
        fn try_each<'a>(&'a self, visit: impl FnMut(Arg<'a>) -> Result<()>) -> Result<()>;
        /// One zero for each argument.
        fn room_for_bits(&self) -> Self::Bits;
    }

    pub trait LowerAll: Args {
        type Kinds;
        const PHASE_1: Phase1;
        fn show(&self) -> Vec<&dyn Debug>;
    }
}

impl<T> Bits for *const T {
    #[inline]
    fn from_bits(bits: u64) -> Self {
        std::ptr::with_exposed_provenance(bits as usize)
    }
}

macro_rules! bits {
    ($($type:ty = |$bits:ident| $value:expr;)*) => {$(
        impl Bits for $type {
            #[inline]
            fn from_bits($bits: u64) -> Self {
                $value
            }
        }
    )*};
}

bits! {
    bool = |bits| bits != 0;
    i8 = |bits| bits as i8;
    u8 = |bits| bits as u8;
    i32 = |bits| bits as i32;
    u32 = |bits| bits as u32;
    i64 = |bits| bits as i64;
    u64 = |bits| bits;
    f32 = |bits| f32::from_bits(bits as u32);
    f64 = |bits| f64::from_bits(bits);
}

macro_rules! lower {
    ($($type:ty as $c:ty, $kind:ty = |$value:pat_param| $arg:expr;)*) => {$(
        impl Lower for $type {
            type C = $c;
            type Kind = $kind;

            #[inline]
            fn lower(&self) -> Arg<'_> {
                let $value = *self;
                $arg
            }
        }
    )*};
}

lower! {
    &Tensor as *const aclTensor, kind::In = |tensor| Arg::Tensor(tensor, Role::In);
    Out<&Tensor> as *const aclTensor, kind::Out = |Out(tensor)| Arg::Tensor(tensor, Role::Out);
    InOut<&Tensor> as *const aclTensor, kind::InOut = |InOut(tensor)| Arg::Tensor(tensor, Role::InOut);
    &[&Tensor] as *const aclTensorList, kind::InList = |tensors| Arg::Tensors(tensors, Role::In);
    Out<&[&Tensor]> as *const aclTensorList, kind::OutList = |Out(tensors)| Arg::Tensors(tensors, Role::Out);
    InOut<&[&Tensor]> as *const aclTensorList, kind::InOutList = |InOut(tensors)| Arg::Tensors(tensors, Role::InOut);
    &Described as *const aclTensor, kind::In = |tensor| Arg::Tensor(&tensor.0, Role::In);
    Out<&Described> as *const aclTensor, kind::Out = |Out(tensor)| Arg::Tensor(&tensor.0, Role::Out);
    InOut<&Described> as *const aclTensor, kind::InOut = |InOut(tensor)| Arg::Tensor(&tensor.0, Role::InOut);
    &[&Described] as *const aclTensorList, kind::InList = |list| Arg::Tensors(Described::as_tensors(list), Role::In);
    Out<&[&Described]> as *const aclTensorList, kind::OutList = |Out(list)| Arg::Tensors(Described::as_tensors(list), Role::Out);
    InOut<&[&Described]> as *const aclTensorList, kind::InOutList = |InOut(list)| Arg::Tensors(Described::as_tensors(list), Role::InOut);
    Scalar as *const aclScalar, kind::Scalar = |scalar| Arg::Scalar(scalar);
    &[Scalar] as *const aclScalarList, kind::Scalars = |scalars| Arg::Scalars(scalars);
    &[i64] as *const aclIntArray, kind::Ints = |values| Arg::Ints(values);
    &[f32] as *const aclFloatArray, kind::Floats = |values| Arg::Floats(values);
    &[bool] as *const aclBoolArray, kind::Bools = |values| Arg::Bools(values);
    &CStr as *const c_char, kind::Text = |text| Arg::Text(text);
    DType as i32, kind::DType = |dtype| Arg::Bits(dtype.as_raw() as u64);
    bool as bool, bool = |value| Arg::Bits(value.into());
    i8 as i8, i8 = |value| Arg::Bits(value as u64);
    u8 as u8, u8 = |value| Arg::Bits(value.into());
    Int32 as i32, i32 = |Int32(value)| Arg::Bits(value as u64);
    u32 as u32, u32 = |value| Arg::Bits(value.into());
    i64 as i64, i64 = |value| Arg::Bits(value as u64);
    u64 as u64, u64 = |value| Arg::Bits(value);
    f32 as f32, f32 = |value| Arg::Float(value.to_bits().into());
    f64 as f64, f64 = |value| Arg::Float(value.to_bits());
    *mut c_void as *const c_void, *const c_void = |pointer| Arg::Bits(pointer.expose_provenance() as u64);
}

impl<T: Lower<C = *const P>, P> Lower for Option<T> {
    type C = *const P;
    type Kind = Option<T::Kind>;

    #[inline]
    fn lower(&self) -> Arg<'_> {
        self.as_ref().map_or(Arg::Null, T::lower)
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)*) => {
        #[allow(non_snake_case)]
        impl<$($name: Argument),*> Args for ($($name,)*) {
            type Bits = [u64; [$(stringify!($name)),*].len()];

            #[inline(always)]
            fn room_for_bits(&self) -> Self::Bits {
                [0; _]
            }

            #[inline(always)]
            fn try_each<'a>(&'a self, mut visit: impl FnMut(Arg<'a>) -> Result<()>) -> Result<()> {
                let ($($name,)*) = self;
                $(visit($name.lower())?;)*
                Ok(())
            }
        }

        #[allow(non_snake_case)]
        impl<$($name: Argument),*> LowerAll for ($($name,)*) {
            type Kinds = ($($name::Kind,)*);

            const PHASE_1: Phase1 = Phase1::Typed(|address, bits, size, executor| {
                let &[$($name),*] = bits else { unreachable!("there are bits for each argument") };
                // SAFETY: the caller of `Operator::launch` vouches for this prototype, or a
                // `Launcher` has proved it.
                unsafe {
                    let function: unsafe extern "C" fn($($name::C,)* *mut u64, *mut *mut aclOpExecutor) -> aclnnStatus =
                        std::mem::transmute(address);
                    function($(Bits::from_bits($name),)* size, executor)
                }
            });

            fn show(&self) -> Vec<&dyn Debug> {
                let ($($name,)*) = self;
                vec![$($name),*]
            }
        }
    };
}

// The newest fused attention operator has 48.
tuples!(A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 E0 E1 E2 E3 E4 E5 E6 E7);

impl Args for [Arg<'_>] {
    type Bits = Vec<u64>;

    fn room_for_bits(&self) -> Vec<u64> {
        vec![0; self.len()]
    }

    fn try_each<'a>(&'a self, visit: impl FnMut(Arg<'a>) -> Result<()>) -> Result<()> {
        self.iter().copied().try_for_each(visit)
    }
}
