//! Host slices. While a slice lives, a use through any other handle that would conflict is an error.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use super::state::{Mirror, State};
use crate::Element;
use crate::span::Span;

struct Loan<'a> {
    mirror: &'a Mirror,
    entry: (Range<usize>, bool),
    /// Not a span, so that forgetting a loan leaks no memory. The mirror keeps the block alive.
    address: usize,
}

impl<'a> Loan<'a> {
    fn new(mirror: &'a Mirror, state: &mut State, entry: (Range<usize>, bool), host: Span) -> Self {
        state.loans.push(entry.clone());
        Self {
            mirror,
            entry,
            address: host.address(),
        }
    }

    fn elements<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(
            std::ptr::with_exposed_provenance_mut(self.address),
            self.entry.0.len(),
        )
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let loans = &mut self.mirror.lock().loans;
        if let Some(index) = loans.iter().position(|entry| *entry == self.entry) {
            loans.swap_remove(index);
        }
    }
}

/// Current elements of a [`SyncedMemory`](crate::SyncedMemory) on the host, as a slice.
pub struct HostRef<'a, T: Element>(Loan<'a>, PhantomData<&'a [T]>);

/// Elements of a [`SyncedMemory`](crate::SyncedMemory) on the host, as a mutable slice.
pub struct HostMut<'a, T: Element>(Loan<'a>, PhantomData<&'a mut [T]>);

impl<'a, T: Element> HostRef<'a, T> {
    /// # Safety
    /// `host` is elements `range` of the locked `state`, initialised and ready to be read.
    pub(super) unsafe fn new(
        mirror: &'a Mirror,
        state: &mut State,
        range: Range<usize>,
        host: Span,
    ) -> Self {
        Self(Loan::new(mirror, state, (range, false), host), PhantomData)
    }
}

impl<'a, T: Element> HostMut<'a, T> {
    /// # Safety
    /// `host` is elements `range` of the locked `state`, initialised and ready to be written.
    pub(super) unsafe fn new(
        mirror: &'a Mirror,
        state: &mut State,
        range: Range<usize>,
        host: Span,
    ) -> Self {
        Self(Loan::new(mirror, state, (range, true), host), PhantomData)
    }
}

impl<T: Element> DerefMut for HostMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the loan keeps every other use away from these elements.
        unsafe { &mut *self.0.elements() }
    }
}

macro_rules! reads_as_slice {
    ($($guard:ident),*) => {$(
        impl<T: Element> Deref for $guard<'_, T> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: the loan keeps every write away from these elements.
                unsafe { &*self.0.elements() }
            }
        }

        impl<T: Element> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(f)
            }
        }
    )*};
}

reads_as_slice!(HostRef, HostMut);
