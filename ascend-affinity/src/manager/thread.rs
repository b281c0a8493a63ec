//! The ways to name a thread.

use std::thread::{self, JoinHandle, ScopedJoinHandle, Thread, ThreadId};

/// Names a thread: its id, its `Thread`, its join handle, or a reference to one of these.
pub trait AsThread: Sealed {}

mod sealed {
    pub trait Sealed {
        fn thread_id(&self) -> std::thread::ThreadId;
    }
}

use sealed::Sealed;

impl<T: Sealed> AsThread for T {}

impl Sealed for ThreadId {
    fn thread_id(&self) -> ThreadId {
        *self
    }
}

impl Sealed for Thread {
    fn thread_id(&self) -> ThreadId {
        self.id()
    }
}

impl<T> Sealed for JoinHandle<T> {
    fn thread_id(&self) -> ThreadId {
        self.thread().id()
    }
}

impl<T> Sealed for ScopedJoinHandle<'_, T> {
    fn thread_id(&self) -> ThreadId {
        self.thread().id()
    }
}

impl<T: Sealed> Sealed for &T {
    fn thread_id(&self) -> ThreadId {
        T::thread_id(self)
    }
}

/// The thread's id, unless it is the calling thread.
pub(super) fn other(thread: &impl AsThread) -> Option<ThreadId> {
    Some(thread.thread_id()).filter(|id| *id != thread::current().id())
}
