//! Handles are numbers that are never reused, so a stale one is always recognised.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use crate::entry::{Call, FromC, IntoC, Outcome};

/// Far from any address that the host can read.
const BASE: usize = 0x00B0_0000_0000_0000;
const SPACING: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Handle(usize);

pub(crate) type Table<T> = FxHashMap<Handle, T>;

impl Handle {
    pub(crate) const NULL: Self = Self(0);

    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(BASE + SPACING);
        Self(NEXT.fetch_add(SPACING, Ordering::Relaxed))
    }

    pub(crate) fn of<T>(pointer: *const T) -> Self {
        Self(pointer.addr())
    }

    pub(crate) fn pointer<T>(self) -> *mut T {
        std::ptr::without_provenance_mut(self.0)
    }

    /// Which one it is, among the handles that `fresh` has made.
    pub(crate) fn serial(self) -> usize {
        (self.0 - BASE) / SPACING
    }

    pub(crate) fn is_null(self) -> bool {
        self == Self::NULL
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl<T> FromC<*mut T> for Handle {
    unsafe fn from_c(raw: *mut T, _: Call) -> Outcome<Self> {
        Ok(Self::of(raw))
    }
}

impl<T> FromC<*const T> for Handle {
    unsafe fn from_c(raw: *const T, _: Call) -> Outcome<Self> {
        Ok(Self::of(raw))
    }
}

impl<T> IntoC<*mut T> for Handle {
    fn into_c(self) -> *mut T {
        self.pointer()
    }
    fn failed(_: i32) -> *mut T {
        std::ptr::null_mut()
    }
}
