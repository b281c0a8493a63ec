//! Calls a phase 1 whose parameters are known only at run time.
//!
//! The C calling conventions of x86-64 and aarch64 on Linux pass integers and pointers in one set of
//! registers, and floats in another. An argument that finds its registers full takes the next 8
//! bytes of the stack. A function ignores the registers and the stack beyond its own parameters. So
//! one wide prototype can call any function, if each argument is put where that function expects it.

use std::ffi::c_void;

use ascend_sys::aclnn::{aclOpExecutor, aclnnStatus};

use super::argument::{Arg, Args, Phase1, sealed::LowerAll};
use crate::Result;
use crate::error::require;
use crate::raw::Argument;

/// The integer and pointer parameters of the wide prototype.
const WORDS: usize = 256;
/// Phase 1 has two more parameters of its own, and x86-64 may leave its integer registers unused.
const MAX_ARGUMENTS: usize = WORDS - 16;
const FLOAT_REGISTERS: usize = 8;
const INTEGER_REGISTERS: Option<usize> = match () {
    _ if cfg!(all(target_os = "linux", target_arch = "x86_64")) => Some(6),
    _ if cfg!(all(target_os = "linux", target_arch = "aarch64")) => Some(8),
    _ => None,
};

/// Arguments for an [`Operator`](super::Operator) that are collected at run time, or are too many
/// for a tuple. The limit is 240, several times what any operator of CANN has.
///
/// ```
/// use ascend_ops::raw::{ArgumentList, Operator, Out};
/// use ascend_ops::{Device, Tensor};
///
/// static NEG: Operator = Operator::new("aclnnNeg");
///
/// # fn main() -> ascend_ops::Result<()> {
/// # ascend_ops::rt::allow_simulator();
/// let x = &Tensor::from_slice(&Device::new(0)?.stream()?, &[2f32], [1])?;
/// let (mut arguments, out) = (ArgumentList::new(), Out(x));
/// arguments.push(&x).push(&out);
/// // SAFETY: its parameters are (const aclTensor* self, aclTensor* out), and it works in place.
/// unsafe { NEG.launch(x.stream(), arguments)? };
/// assert_eq!(x.item::<f32>()?, -2.);
/// # Ok(())
/// # }
/// ```
#[derive(Debug, Clone, Default)]
pub struct ArgumentList<'a> {
    args: Vec<Arg<'a>>,
    shown: Vec<&'a dyn std::fmt::Debug>,
}

impl<'a> ArgumentList<'a> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next argument.
    pub fn push(&mut self, argument: &'a impl Argument) -> &mut Self {
        self.args.push(argument.lower());
        self.shown.push(argument);
        self
    }
}

impl Args for ArgumentList<'_> {
    type Bits = Vec<u64>;

    fn try_each<'a>(&'a self, visit: impl FnMut(Arg<'a>) -> Result<()>) -> Result<()> {
        require!(
            self.args.len() <= MAX_ARGUMENTS,
            Argument,
            "an operator can have at most {MAX_ARGUMENTS} arguments"
        );
        self.args.try_each(visit)
    }

    fn room_for_bits(&self) -> Vec<u64> {
        self.args.room_for_bits()
    }
}

impl LowerAll for ArgumentList<'_> {
    type Kinds = ();
    const PHASE_1: Phase1 = Phase1::Listed;

    fn show(&self) -> Vec<&dyn std::fmt::Debug> {
        self.shown.clone()
    }
}

/// Calls `$address` with the floats and then the words, after doubling the words for each `*`.
macro_rules! call {
    ($address:ident, $floats:ident, $words:ident, [* $($stars:tt)*] $($at:expr),*) => {
        call!($address, $floats, $words, [$($stars)*] $(2 * $at, 2 * $at + 1),*)
    };
    ($address:ident, $floats:ident, $words:ident, [] $($at:expr),*) => {{
        type Wide = unsafe extern "C" fn(f64, f64, f64, f64, f64, f64, f64, f64, $(call!(@word $at)),*) -> aclnnStatus;
        let [a, b, c, d, e, f, g, h] = $floats.map(f64::from_bits);
        std::mem::transmute::<*mut c_void, Wide>($address)(a, b, c, d, e, f, g, h, $($words[$at]),*)
    }};
    (@word $at:expr) => { u64 };
}

/// # Safety
/// `address` is a phase 1 whose parameters are `args`, and `bits` has the bits of each.
#[allow(clippy::erasing_op, clippy::identity_op)]
pub(super) unsafe fn call(
    address: *mut c_void,
    args: &(impl Args + ?Sized),
    bits: &[u64],
    size: *mut u64,
    executor: *mut *mut aclOpExecutor,
) -> Result<aclnnStatus> {
    let Some(integer_registers) = INTEGER_REGISTERS else {
        return Err(crate::error::refusal!(
            Unsupported,
            "an ArgumentList needs Linux on x86-64 or aarch64"
        ));
    };
    let (mut floats, mut words) = ([0; FLOAT_REGISTERS], [0; WORDS]);
    let (mut float_registers, mut registers, mut stack) = (
        0..FLOAT_REGISTERS,
        0..integer_registers,
        integer_registers..,
    );
    let mut place = |is_float: bool, bits: u64| {
        if is_float && let Some(at) = float_registers.next() {
            floats[at] = bits;
        } else if let Some(at) = (!is_float)
            .then(|| registers.next())
            .flatten()
            .or_else(|| stack.next())
        {
            words[at] = bits;
        }
    };
    let mut bits = bits.iter();
    args.try_each(|arg| {
        place(
            matches!(arg, Arg::Float(_)),
            bits.next().copied().unwrap_or_default(),
        );
        Ok(())
    })?;
    place(false, size.expose_provenance() as u64);
    place(false, executor.expose_provenance() as u64);
    // SAFETY: each argument is where the function expects it, as the top of this file explains.
    Ok(unsafe { call!(address, floats, words, [* * * * * * * *] 0) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::Int32;

    /// Both kinds of register run out, in turn, and the rest alternate on the stack.
    #[rustfmt::skip]
    unsafe extern "C" fn mixed(
        a: f32, b: f64, c: f32, d: f64, e: f32, f: f64, g: f32, h: f64, i: f32, j: i8, k: bool, l: i32,
        m: u8, n: i64, o: f64, p: u32, q: i8, r: u64, s: i8, t: f32, u: bool, v: i32,
        size: *mut u64, executor: *mut *mut aclOpExecutor,
    ) -> aclnnStatus {
        let floats = [a.into(), b, c.into(), d, e.into(), f, g.into(), h, i.into(), o, t.into()];
        let integers = [j.into(), k.into(), l.into(), m.into(), n, p.into(), q.into(), r as i64, s.into(), u.into(), v.into()];
        // SAFETY: the test passes a local.
        unsafe { *size = executor.addr() as u64 };
        i32::from(floats == [0.5, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.]) + 2 * i32::from(integers == [-1, 1, -3, 200, -5, 6, -7, 8, -9, 0, -11])
    }

    #[test]
    #[rustfmt::skip]
    fn each_argument_arrives_as_in_a_typed_call() {
        let mut list = ArgumentList::new();
        list.push(&0.5f32).push(&1f64).push(&2f32).push(&3f64).push(&4f32).push(&5f64).push(&6f32).push(&7f64).push(&8f32);
        list.push(&-1i8).push(&true).push(&Int32(-3)).push(&200u8).push(&-5i64).push(&9f64).push(&6u32).push(&-7i8);
        list.push(&8u64).push(&-9i8).push(&10f32).push(&false).push(&Int32(-11));
        let bits = list.args.iter().map(|arg| match arg {
            Arg::Bits(bits) | Arg::Float(bits) => *bits,
            other => panic!("{other:?} is no number"),
        });
        let (bits, mut size) = (bits.collect::<Vec<_>>(), 0);
        // SAFETY: the list has the parameters of `mixed`, which does not read the executor.
        let status = unsafe { call(mixed as *mut c_void, &list, &bits, &mut size, std::ptr::without_provenance_mut(77)) };
        assert_eq!((status.unwrap(), size), (3, 77));
    }
}
