//! A device that promises as little as CANN does, and memory that checks each use.
//!
//! Work runs only when the host waits for it. Queuing takes no lock: a wait may miss another
//! thread's work unless the checked code made that work visible first. Loom's threads take turns on
//! one real thread, so what is in a plain `Cell` here is invisible to it, and orders nothing.
#![allow(non_snake_case)]

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Release};

use ascend_sys::acl::*;
use loom::cell::Cell as CheckedCell;
use loom::sync::atomic::AtomicUsize;

use crate::tracker::Access;
use crate::{Error, Result, Stream};

/// A stream's number, and how many of its tasks come first.
type Place = (usize, usize);

#[derive(Clone)]
enum Task {
    /// Reading the flag is an error in loom unless that comes after setting it.
    Use(Rc<CheckedCell<bool>>),
    Wait(Place),
    Fault,
}

#[derive(Default)]
struct Queue {
    tasks: RefCell<Vec<Task>>,
    tail: AtomicUsize,
    done: Cell<usize>,
    has_fault: Cell<bool>,
    is_destroyed: Cell<bool>,
}

#[derive(Default)]
pub(crate) struct Cann {
    queues: [Queue; 2],
    pub(crate) events: RefCell<Vec<Option<Place>>>,
    pub(crate) lacks_event_ids: Cell<bool>,
    /// Whoever learns that work is over also sees its results.
    progress: loom::sync::Mutex<()>,
}

impl Cann {
    fn push(&self, stream: aclrtStream, task: Task) -> Place {
        let queue = &self.queues[stream.addr()];
        let count = queue.tail.fetch_add(1, Release) + 1;
        assert!(!queue.is_destroyed.get(), "the stream is destroyed");
        queue.tasks.borrow_mut().push(task);
        (stream.addr(), count)
    }

    fn tail(&self, stream: aclrtStream) -> Place {
        let queue = &self.queues[stream.addr()];
        let count = queue.tail.load(Acquire);
        assert!(!queue.is_destroyed.get(), "the stream is destroyed");
        (stream.addr(), count)
    }

    fn run(&self, (stream, count): Place) {
        let queue = &self.queues[stream];
        while queue.done.get() < count {
            let task = queue.tasks.borrow()[queue.done.get()].clone();
            match task {
                Task::Use(is_over) => is_over.set(true),
                Task::Wait(place) => self.run(place),
                Task::Fault => queue.has_fault.set(true),
            }
            queue.done.set(queue.done.get() + 1);
        }
    }

    pub(crate) fn wait(&self, place: Place) {
        let _progress = self.progress.lock().unwrap();
        self.run(place);
    }

    pub(crate) fn is_over(&self, (stream, count): Place) -> bool {
        let _progress = self.progress.lock().unwrap();
        self.queues[stream].done.get() >= count
    }

    pub(crate) fn queue_fault(&self, stream: aclrtStream) {
        self.push(stream, Task::Fault);
    }

    /// Only one caller is told of a fault.
    pub(crate) unsafe fn aclrtSynchronizeStream(&self, stream: aclrtStream) -> Result<()> {
        self.wait(self.tail(stream));
        match self.queues[stream.addr()].has_fault.take() {
            true => Err(Error(ACL_ERROR_RT_AICORE_EXCEPTION)),
            false => Ok(()),
        }
    }

    pub(crate) unsafe fn aclrtSynchronizeStreamWithTimeout(
        &self,
        stream: aclrtStream,
        _: i32,
    ) -> Result<()> {
        // SAFETY: it is `unsafe` only to match the C function.
        unsafe { self.aclrtSynchronizeStream(stream) }
    }

    pub(crate) unsafe fn aclrtStreamQuery(
        &self,
        stream: aclrtStream,
        status: &mut aclrtStreamStatus,
    ) -> Result<()> {
        *status = match self.is_over(self.tail(stream)) {
            true => ACL_STREAM_STATUS_COMPLETE,
            false => ACL_STREAM_STATUS_NOT_READY,
        };
        Ok(())
    }

    pub(crate) unsafe fn aclrtRecordEvent(
        &self,
        event: aclrtEvent,
        stream: aclrtStream,
    ) -> Result<()> {
        if self.lacks_event_ids.get() {
            return Err(Error(ACL_ERROR_RT_NO_EVENT_RESOURCE));
        }
        let tail = self.tail(stream);
        self.events.borrow_mut()[event.addr()] = Some(tail);
        Ok(())
    }

    pub(crate) unsafe fn aclrtStreamWaitEvent(
        &self,
        stream: aclrtStream,
        event: aclrtEvent,
    ) -> Result<()> {
        let place = self.events.borrow()[event.addr()];
        self.push(stream, Task::Wait(place.expect("the event is recorded")));
        Ok(())
    }

    pub(crate) unsafe fn aclrtDestroyStream(&self, stream: aclrtStream) -> Result<()> {
        self.wait(self.tail(stream));
        self.queues[stream.addr()].is_destroyed.set(true);
        Ok(())
    }

    /// Whether the next task of `stream` comes after `earlier`.
    fn follows(&self, stream: aclrtStream, earlier: Place) -> bool {
        let covers = |task: &Task| matches!(task, Task::Wait((other, count)) if *other == earlier.0 && *count >= earlier.1);
        stream.addr() == earlier.0 || self.queues[stream.addr()].tasks.borrow().iter().any(covers)
    }
}

struct Use {
    access: Access,
    /// `None` on the host.
    queued: Option<(Stream, Place)>,
    is_over: Rc<CheckedCell<bool>>,
}

/// Every use that one allocation has had.
#[derive(Default)]
pub(crate) struct Memory(RefCell<Vec<Use>>);

impl Memory {
    /// Queues a use, or with no stream makes it now. Panics if it races with an earlier one.
    pub(crate) fn touch(&self, stream: Option<&Stream>, access: Access) {
        let is_over = Rc::new(CheckedCell::new(false));
        let queued = stream.map(|stream| {
            let task = Task::Use(Rc::clone(&is_over));
            (stream.clone(), stream.cann().push(stream.raw(), task))
        });
        for earlier in self.0.borrow().iter() {
            let is_ordered = stream.zip(earlier.queued.as_ref());
            let is_ordered = is_ordered.is_some_and(|(stream, (other, place))| {
                stream.device() == other.device() && stream.cann().follows(stream.raw(), *place)
            });
            let conflicts = access == Access::Write || earlier.access == Access::Write;
            assert!(!conflicts || is_ordered || earlier.is_over.get(), "a race");
        }
        self.0.borrow_mut().push(Use {
            access,
            queued,
            is_over: Rc::clone(&is_over),
        });
        if stream.is_none() {
            // The host's use takes time, in which other threads run.
            loom::thread::yield_now();
            is_over.set(true);
        }
    }
}
