//! The boundary between C and the simulator.
//!
//! [`c_functions!`] turns plain Rust functions into C ones. It proves each signature against
//! ascend-sys's, converts the arguments, counts the call, injects failures, and turns a
//! [`Failure`] into a return value and the text of `aclGetRecentErrMsg`.

use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_char};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use ascend_sys::{acl, aclnn};
use parking_lot::Mutex;

use crate::meter::InCall;
use crate::trace;

macro_rules! failure {
    ($code:expr, $($message:tt)*) => {
        $crate::entry::Failure { code: $code, message: format!($($message)*) }
    };
}

/// Returns the error that CANN returns unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(failure!($code, $($message)*));
        }
    };
}

/// Declares C functions and lists them in `SYMBOLS`. Each line is
/// `name(arguments) -> result = implementation;`, with a [`Trait`] in brackets where it has one.
/// The implementation gets a [`Call`], then each argument as any type that has [`FromC`] for it.
macro_rules! c_functions {
    ($table:ident: $($name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty = $body:expr $(, [$trait:ident])?;)*) => {
        $(
            #[allow(non_snake_case)]
            mod $name {
                pub(super) static CALLS: ::std::sync::atomic::AtomicU64 = ::std::sync::atomic::AtomicU64::new(0);
                pub(super) const TRAIT: $crate::entry::Trait = c_functions!(@trait $($trait)?);
            }

            c_functions! { @export $($trait)?,
                #[allow(non_snake_case, clippy::too_many_arguments, clippy::redundant_closure_call, unused_unsafe, clippy::undocumented_unsafe_blocks)]
                unsafe extern "C" fn $name($($arg: $type),*) -> $result {
                    $crate::entry::enter(stringify!($name), &$name::CALLS, $name::TRAIT, |call| {
                        // SAFETY: the caller keeps the contract of the C function.
                        unsafe { $body(call, $($crate::entry::FromC::from_c($arg, call)?),*) }
                    })
                }
            }
        )*

        pub(crate) const SYMBOLS: &[$crate::entry::Symbol] = &[$($crate::entry::Symbol {
            name: stringify!($name),
            address: {
                let checked: ascend_sys::$table::signature::$name = $name;
                checked as *mut ::std::ffi::c_void
            },
            calls: &$name::CALLS,
            kind: $name::TRAIT,
        }),*];
    };
    (@trait) => { $crate::entry::Trait::Plain };
    (@trait $trait:ident) => { $crate::entry::Trait::$trait };
    (@export After8_1, $function:item) => {
        #[cfg_attr(ascend_sim_export = "9", unsafe(no_mangle))]
        $function
    };
    (@export $($trait:ident)?, $function:item) => {
        #[cfg_attr(any(ascend_sim_export = "8.1", ascend_sim_export = "9"), unsafe(no_mangle))]
        $function
    };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trait {
    Plain,
    /// CANN 8.1 does not have it.
    After8_1,
    /// It cannot fail on valid input, so no failure is injected into it.
    Infallible,
    /// It must clean up when it fails, so it asks [`Call::injected`] itself.
    CleansUp,
}

pub(crate) struct Symbol {
    pub(crate) name: &'static str,
    pub(crate) address: *mut std::ffi::c_void,
    pub(crate) calls: &'static AtomicU64,
    pub(crate) kind: Trait,
}

// SAFETY: the address is that of a function.
unsafe impl Sync for Symbol {}

/// An error that CANN returns.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) code: i32,
    pub(crate) message: String,
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// The name of the C function being answered.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Call(pub(crate) &'static str);

pub(crate) struct Injection {
    /// `None` counts every function.
    pub(crate) function: Option<&'static str>,
    pub(crate) calls_left: u64,
    pub(crate) code: i32,
}

#[derive(Default)]
pub(crate) struct Injections {
    pub(crate) pending: Vec<Injection>,
    pub(crate) fired: Vec<&'static str>,
}

pub(crate) static INJECTIONS: Mutex<Injections> = Mutex::new(Injections {
    pending: Vec::new(),
    fired: Vec::new(),
});
/// Keeps the lock above out of programs that inject nothing.
pub(crate) static INJECTING: AtomicBool = AtomicBool::new(false);

impl Call {
    /// Counts this call towards the failures that a test asked for, and gives one that is due.
    pub(crate) fn injected(self) -> Outcome {
        if !INJECTING.load(Ordering::Acquire) {
            return Ok(());
        }
        let mut injections = INJECTIONS.lock();
        let mut due = None;
        injections.pending.retain_mut(|injection| {
            if injection.function.is_none_or(|name| name == self.0) {
                injection.calls_left -= 1;
                due = due.or((injection.calls_left == 0).then_some(injection.code));
            }
            injection.calls_left > 0
        });
        let Some(code) = due else { return Ok(()) };
        injections.fired.push(self.0);
        Err(failure!(code, "injected failure"))
    }

    /// The error for a NULL parameter.
    pub(crate) fn null(self) -> Failure {
        let code = if self.0.starts_with("aclnn") {
            aclnn::ACLNN_ERR_PARAM_NULLPTR
        } else if self.0.starts_with("Hccl") {
            ascend_sys::hccl::HCCL_E_PTR as i32
        } else if self.0.starts_with("dcmi") {
            -8001
        } else {
            acl::ACL_ERROR_INVALID_PARAM
        };
        failure!(code, "a parameter is NULL")
    }
}

thread_local! {
    static MESSAGE: RefCell<Option<CString>> = const { RefCell::new(None) };
    static MESSAGE_READ: RefCell<Option<CString>> = const { RefCell::new(None) };
    pub(crate) static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
}

/// Hands out this thread's message once. The pointer dies at the next use, as CANN's does.
pub(crate) fn take_message() -> *const c_char {
    let message = MESSAGE.try_with(RefCell::take).ok().flatten();
    let keep = |read: &RefCell<Option<CString>>| {
        read.replace(message);
        read.borrow()
            .as_ref()
            .map_or(ptr::null(), |message| message.as_ptr())
    };
    MESSAGE_READ.try_with(keep).unwrap_or(ptr::null())
}

#[inline]
pub(crate) fn enter<C, R: IntoC<C>>(
    name: &'static str,
    calls: &AtomicU64,
    kind: Trait,
    body: impl FnOnce(Call) -> Outcome<R>,
) -> C {
    let _metered = InCall::begin();
    calls.fetch_add(1, Ordering::Relaxed);
    let call = Call(name);
    let injected = if matches!(kind, Trait::Infallible | Trait::CleansUp) {
        Ok(())
    } else {
        call.injected()
    };
    let began = trace::now();
    let outcome = injected.and_then(|()| body(call));
    if let Some(began) = began {
        trace::end_call(
            call,
            began,
            outcome
                .as_ref()
                .err()
                .filter(|failure| !is_probe(call, failure)),
        );
    }
    match outcome {
        Ok(result) => result.into_c(),
        Err(failure) => R::failed(remember(call, failure)),
    }
}

/// Asking whether a thread has a context is no error, and leaves no message (`rtGetDevice` and
/// `rtCtxGetCurrent`, in Huawei's runtime).
fn is_probe(call: Call, failure: &Failure) -> bool {
    matches!(call.0, "aclrtGetDevice" | "aclrtGetCurrentContext")
        && failure.code == acl::ACL_ERROR_RT_CONTEXT_NULL
}

#[cold]
fn remember(call: Call, failure: Failure) -> i32 {
    if is_probe(call, &failure) {
        return failure.code;
    }
    // The last error is the runtime's. ACL's own checks and aclnn's do not reach it.
    if matches!(failure.code / 1000, 107 | 207 | 507) {
        LAST_ERROR.set(failure.code);
    }
    let text = CString::new(format!("ascend-sim: {}: {}", call.0, failure.message)).ok();
    // At thread exit there may be nowhere to keep it.
    let _ = MESSAGE.try_with(|message| message.replace(text));
    failure.code
}

/// A safer form of the C argument type `C`.
pub(crate) trait FromC<C>: Sized {
    /// # Safety
    /// `raw` is what the C function's contract says that it is.
    unsafe fn from_c(raw: C, call: Call) -> Outcome<Self>;
}

impl<C> FromC<C> for C {
    unsafe fn from_c(raw: C, _: Call) -> Outcome<Self> {
        Ok(raw)
    }
}

/// An output parameter that is not NULL.
pub(crate) struct Out<T>(NonNull<T>);

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(raw: *mut T, call: Call) -> Outcome<Self> {
        NonNull::new(raw).map(Self).ok_or_else(|| call.null())
    }
}

impl<T> Out<T> {
    pub(crate) fn set(self, value: T) -> Outcome {
        // SAFETY: `from_c`'s caller promised a writable `T`.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

/// Reads a C array, which may be NULL only when it is empty.
///
/// # Safety
/// A non-null `first` points to `len` values that outlive the result.
pub(crate) unsafe fn array<'a, T>(call: Call, first: *const T, len: usize) -> Outcome<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if first.is_null() => Err(call.null()),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, len) }),
    }
}

/// A result that becomes the C return type `C`.
pub(crate) trait IntoC<C> {
    fn into_c(self) -> C;
    fn failed(code: i32) -> C;
}

impl IntoC<i32> for () {
    fn into_c(self) -> i32 {
        0
    }
    fn failed(code: i32) -> i32 {
        code
    }
}

/// HCCL's status is unsigned.
impl IntoC<u32> for () {
    fn into_c(self) -> u32 {
        0
    }
    fn failed(code: i32) -> u32 {
        code as u32
    }
}

macro_rules! returned_as_it_is {
    ($([$($generic:ident)?] $type:ty, $failed:expr;)*) => {$(
        impl$(<$generic>)? IntoC<$type> for $type {
            fn into_c(self) -> $type {
                self
            }
            fn failed(_: i32) -> $type {
                $failed
            }
        }
    )*};
}

returned_as_it_is! {
    [] (), ();
    [] i32, -1;
    [] u32, 0;
    [] u64, 0;
    [] usize, 0;
    [T] *mut T, ptr::null_mut();
    [T] *const T, ptr::null();
}
