//! The kinds of parameter that phase 1 can have, and how a C argument becomes a Rust value.

use std::ffi::{CStr, c_char, c_void};

use ascend_sys::aclnn::ACLNN_ERR_PARAM_NULLPTR;

use super::descriptor::Descriptor;
use super::{In, InOut, Out, Scalar, Tensor};
use crate::entry::{Call, Outcome};
use crate::handle::Handle;
use crate::state::State;

/// The type of one of phase 1's parameters, as a plan gets it.
///
/// | Rust | C |
/// |---|---|
/// | [`In`], [`Out`], [`InOut`] | `aclTensor*` |
/// | `Vec<In>`, `Vec<Out>`, `Vec<InOut>` | `aclTensorList*` |
/// | [`Scalar`], `Vec<Scalar>` | `aclScalar*`, `aclScalarList*` |
/// | `Vec<i64>`, `Vec<f32>`, `Vec<bool>` | `aclIntArray*`, `aclFloatArray*`, `aclBoolArray*` |
/// | `String` | `char*` |
/// | `Option` of any of those | The same, where NULL is allowed. Otherwise NULL gives 161001. |
/// | `bool`, `i8`, `u8`, `i32`, `u32`, `i64`, `u64`, `f32`, `f64` | The same. An `aclDataType` is an `i32`. |
pub trait Parameter: Sealed {
    #[doc(hidden)]
    type C: Copy;
    #[doc(hidden)]
    fn bits(argument: Self::C) -> u64;
}

pub trait Sealed: Sized {
    const KIND: Kind;
    const IS_OPTIONAL: bool = false;

    fn of(value: &Value) -> Option<Self>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    In,
    Out,
    InOut,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Tensor(Role),
    Tensors(Role),
    Scalar,
    Scalars,
    Ints,
    Floats,
    Bools,
    Text,
    /// A number or a bool, by its type's name.
    Plain(&'static str),
}

/// A decoded argument. A number is kept as its bits.
#[derive(Debug, Clone)]
#[allow(clippy::large_enum_variant)]
pub enum Value {
    Null,
    Tensor(Tensor),
    Tensors(Vec<Tensor>),
    Scalar(Scalar),
    Scalars(Vec<Scalar>),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Bools(Vec<bool>),
    Text(String),
    Plain(u64),
}

/// One parameter of an operator.
#[doc(hidden)]
#[derive(Debug)]
pub struct Declared {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    is_optional: bool,
}

impl Declared {
    /// A `_` that ends the name is dropped, so that `self_` stands for `self`.
    pub const fn new<P: Parameter>(name: &'static str) -> Self {
        Self {
            name: match name.as_bytes() {
                [_, .., b'_'] => name.split_at(name.len() - 1).0,
                _ => name,
            },
            kind: P::KIND,
            is_optional: P::IS_OPTIONAL,
        }
    }
}

/// The arguments of a call, which its plan takes one by one.
#[doc(hidden)]
#[derive(Debug)]
pub struct Arguments<'a>(pub(super) std::slice::Iter<'a, Value>);

impl Arguments<'_> {
    #[inline(never)]
    pub fn take<P: Parameter>(&mut self) -> P {
        let taken = self.0.next().and_then(P::of);
        taken.expect("the arguments are not those that the plan takes")
    }
}

macro_rules! pointers {
    ($($type:ty: $kind:expr, $pattern:pat => $value:expr;)*) => {$(
        pointers!(@c $type);
        pointers!(@c Option<$type>);

        impl Sealed for $type {
            const KIND: Kind = $kind;

            fn of(value: &Value) -> Option<Self> {
                if let $pattern = value { Some($value) } else { None }
            }
        }

        impl Sealed for Option<$type> {
            const KIND: Kind = $kind;
            const IS_OPTIONAL: bool = true;

            fn of(value: &Value) -> Option<Self> {
                Some(<$type>::of(value))
            }
        }
    )*};
    (@c $type:ty) => {
        impl Parameter for $type {
            type C = *const c_void;

            #[inline]
            fn bits(argument: Self::C) -> u64 {
                argument.expose_provenance() as u64
            }
        }
    };
}

pointers! {
    In: Kind::Tensor(Role::In), Value::Tensor(tensor) => In(tensor.clone());
    Out: Kind::Tensor(Role::Out), Value::Tensor(tensor) => Out(tensor.clone());
    InOut: Kind::Tensor(Role::InOut), Value::Tensor(tensor) => InOut(tensor.clone());
    Vec<In>: Kind::Tensors(Role::In), Value::Tensors(all) => all.iter().cloned().map(In).collect();
    Vec<Out>: Kind::Tensors(Role::Out), Value::Tensors(all) => all.iter().cloned().map(Out).collect();
    Vec<InOut>: Kind::Tensors(Role::InOut), Value::Tensors(all) => all.iter().cloned().map(InOut).collect();
    Scalar: Kind::Scalar, Value::Scalar(scalar) => *scalar;
    Vec<Scalar>: Kind::Scalars, Value::Scalars(all) => all.clone();
    Vec<i64>: Kind::Ints, Value::Ints(all) => all.clone();
    Vec<f32>: Kind::Floats, Value::Floats(all) => all.clone();
    Vec<bool>: Kind::Bools, Value::Bools(all) => all.clone();
    String: Kind::Text, Value::Text(text) => text.clone();
}

macro_rules! plain {
    ($($type:ident: |$argument:ident| $to:expr, |$bits:ident| $from:expr;)*) => {$(
        #[allow(clippy::unnecessary_cast)]
        impl Parameter for $type {
            type C = Self;

            #[inline]
            fn bits($argument: Self) -> u64 {
                $to as u64
            }
        }

        #[allow(clippy::unnecessary_cast)]
        impl Sealed for $type {
            const KIND: Kind = Kind::Plain(stringify!($type));

            fn of(value: &Value) -> Option<Self> {
                if let Value::Plain($bits) = *value { Some($from) } else { None }
            }
        }
    )*};
    ($($type:ident)*) => {
        plain!($($type: |argument| argument, |bits| bits as Self;)*);
    };
}

plain!(i8 u8 i32 u32 i64 u64);
plain! {
    bool: |argument| argument, |bits| bits != 0;
    f32: |argument| argument.to_bits(), |bits| Self::from_bits(bits as u32);
    f64: |argument| argument.to_bits(), |bits| Self::from_bits(bits);
}

/// A tensor argument, or a member of a list of them.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) handle: Handle,
    pub(super) role: Role,
}

/// The arguments of one phase 1.
#[derive(Default)]
pub(super) struct Decoded {
    pub(super) values: Vec<Value>,
    pub(super) slots: Vec<Slot>,
    /// Every descriptor that was read. All must outlive the launch.
    pub(super) used: Vec<Handle>,
}

impl Decoded {
    /// # Safety
    /// The bits of each [`Kind::Text`] are NULL or the address of a C string.
    pub(super) unsafe fn new(
        state: &mut State,
        call: Call,
        parameters: &[Declared],
        bits: &[u64],
    ) -> Outcome<Self> {
        let mut decoded = Self::default();
        decoded.values.reserve_exact(bits.len());
        for (parameter, &bits) in parameters.iter().zip(bits) {
            let pointer = std::ptr::with_exposed_provenance::<c_char>(bits as usize);
            let value = match parameter.kind {
                Kind::Plain(_) => Value::Plain(bits),
                _ if pointer.is_null() && parameter.is_optional => Value::Null,
                Kind::Text if !pointer.is_null() => {
                    // SAFETY: the caller's promise.
                    Value::Text(unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into())
                }
                kind => decoded.read(state, call, parameter.name, kind, Handle::of(pointer))?,
            };
            decoded.values.push(value);
        }
        Ok(decoded)
    }

    fn read(
        &mut self,
        state: &mut State,
        call: Call,
        name: &'static str,
        kind: Kind,
        handle: Handle,
    ) -> Outcome<Value> {
        require!(!handle.is_null(), ACLNN_ERR_PARAM_NULLPTR, "{name} is NULL");
        self.used.push(handle);
        let (members, member_kind) = match (kind, state.aclnn.all.get(&handle)) {
            (Kind::Tensor(role), Some(Descriptor::Tensor(tensor))) => {
                let slot = self.slots.len();
                self.slots.push(Slot { handle, role });
                return Ok(Value::Tensor(Tensor {
                    name,
                    slot,
                    ..tensor.clone()
                }));
            }
            (Kind::Scalar, Some(Descriptor::Scalar(scalar))) => return Ok(Value::Scalar(*scalar)),
            (Kind::Ints, Some(Descriptor::Ints(all))) => return Ok(Value::Ints(all.clone())),
            (Kind::Floats, Some(Descriptor::Floats(all))) => return Ok(Value::Floats(all.clone())),
            (Kind::Bools, Some(Descriptor::Bools(all))) => return Ok(Value::Bools(all.clone())),
            (Kind::Tensors(role), Some(Descriptor::List(members))) => {
                (members.clone(), Kind::Tensor(role))
            }
            (Kind::Scalars, Some(Descriptor::Scalars(members))) => (members.clone(), Kind::Scalar),
            (_, other) => {
                let other = other.map(Descriptor::kind);
                let stale = state.stale(call, &format!("the descriptor of {name},"), handle);
                return Err(other.map_or(stale, |other| {
                    failure!(
                        ascend_sys::aclnn::ACLNN_ERR_PARAM_INVALID,
                        "{name} cannot be a {other}"
                    )
                }));
            }
        };
        let (mut tensors, mut scalars) = (Vec::new(), Vec::new());
        for member in members {
            match self.read(state, call, name, member_kind, member)? {
                Value::Tensor(tensor) => tensors.push(tensor),
                value => scalars.extend(Scalar::of(&value)),
            }
        }
        Ok(match member_kind {
            Kind::Scalar => Value::Scalars(scalars),
            _ => Value::Tensors(tensors),
        })
    }

    /// The tensor of each slot.
    pub(super) fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        self.values.iter().flat_map(Value::tensors)
    }
}

impl Value {
    pub(crate) fn tensors(&self) -> &[Tensor] {
        match self {
            Self::Tensor(tensor) => std::slice::from_ref(tensor),
            Self::Tensors(tensors) => tensors,
            _ => &[],
        }
    }

    pub(crate) fn scalars(&self) -> &[Scalar] {
        match self {
            Self::Scalar(scalar) => std::slice::from_ref(scalar),
            Self::Scalars(scalars) => scalars,
            _ => &[],
        }
    }
}
