//! The part of parking_lot's interface that the checked files use, built from loom's types.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub(crate) use loom::sync::atomic::AtomicU64;

/// Only its holder's use of the data tells the two apart.
pub(crate) type Mutex<T> = RwLock<T>;
pub(crate) type RwLockReadGuard<'a, T> = Guard<'a, T, false>;
pub(crate) type RwLockWriteGuard<'a, T> = Guard<'a, T, true>;

/// The count of holders while a writer holds the lock.
const WRITER: usize = usize::MAX;

#[derive(Debug, Default)]
pub(crate) struct RwLock<T> {
    holders: loom::sync::Mutex<usize>,
    released: loom::sync::Condvar,
    data: UnsafeCell<T>,
    /// Touched with `data`, so that loom reports a use of it that no lock orders.
    witness: loom::cell::UnsafeCell<()>,
}

pub(crate) struct Guard<'a, T, const WRITES: bool>(&'a RwLock<T>);

impl<T: Default> RwLock<T> {
    pub(crate) fn new(data: T) -> Self {
        Self {
            data: UnsafeCell::new(data),
            ..Self::default()
        }
    }
}

impl<T> RwLock<T> {
    fn acquire<const WRITES: bool>(&self, waits: bool) -> Option<Guard<'_, T, WRITES>> {
        let mut holders = self.holders.lock().unwrap();
        while *holders == WRITER || (WRITES && *holders > 0) {
            if !waits {
                return None;
            }
            holders = self.released.wait(holders).unwrap();
        }
        *holders = if WRITES { WRITER } else { *holders + 1 };
        Some(Guard(self))
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, T> {
        self.acquire(true).unwrap()
    }

    pub(crate) fn read_recursive(&self) -> RwLockReadGuard<'_, T> {
        self.read()
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.acquire(true).unwrap()
    }

    pub(crate) fn lock(&self) -> RwLockWriteGuard<'_, T> {
        self.write()
    }

    pub(crate) fn try_lock(&self) -> Option<RwLockWriteGuard<'_, T>> {
        self.acquire(false)
    }

    /// Any timeout may pass before the holder lets go.
    pub(crate) fn try_lock_for(&self, _: Duration) -> Option<RwLockWriteGuard<'_, T>> {
        self.try_lock().or_else(|| {
            loom::thread::yield_now();
            None
        })
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.data.get_mut()
    }

    pub(crate) fn data_ptr(&self) -> *mut T {
        self.witness.with_mut(|_| self.data.get())
    }

    /// # Safety
    /// This thread has forgotten a guard of the lock.
    pub(crate) unsafe fn make_guard_unchecked(&self) -> RwLockWriteGuard<'_, T> {
        Guard(self)
    }
}

impl<T, const WRITES: bool> Deref for Guard<'_, T, WRITES> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held.
        self.0.witness.with(|_| unsafe { &*self.0.data.get() })
    }
}

impl<T> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held for writing.
        unsafe { &mut *self.0.data_ptr() }
    }
}

impl<T, const WRITES: bool> Drop for Guard<'_, T, WRITES> {
    fn drop(&mut self) {
        let mut holders = self.0.holders.lock().unwrap();
        assert_ne!(*holders, 0, "a lock was released twice");
        *holders = if WRITES { 0 } else { *holders - 1 };
        drop(holders);
        self.0.released.notify_all();
    }
}
