//! The ways to name a thread.

use std::thread::{self, JoinHandle, ScopedJoinHandle, Thread, ThreadId};

use super::life::Life;

/// Names a thread: its id, its `Thread`, its join handle, or a reference to one of these.
pub trait AsThread: Sealed {}

mod sealed {
    pub trait Sealed {
        fn thread_id(&self) -> std::thread::ThreadId;

        fn life(&self) -> super::Life {
            super::Life::Unknown
        }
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

    fn life(&self) -> Life {
        Life::of(self)
    }
}

impl<T> Sealed for ScopedJoinHandle<'_, T> {
    fn thread_id(&self) -> ThreadId {
        self.thread().id()
    }

    fn life(&self) -> Life {
        match self.is_finished() {
            true => Life::Ended,
            false => Life::Unknown,
        }
    }
}

impl<T: Sealed> Sealed for &T {
    fn thread_id(&self) -> ThreadId {
        T::thread_id(self)
    }

    fn life(&self) -> Life {
        T::life(self)
    }
}

/// The thread's id, unless it is the calling thread.
pub(super) fn other(thread: &impl AsThread) -> Option<ThreadId> {
    Some(thread.thread_id()).filter(|id| *id != thread::current().id())
}
