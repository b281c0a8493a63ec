//! Waiting for a stream without blocking a thread of the caller's.
//!
//! CANN 8.1 cannot call back, so one thread polls for all futures. The thread starts when the first
//! future has to wait, and sleeps while no future waits.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::fork::check_not_forked;
use crate::timeline::Mark;
use crate::{Error, Result};

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// New futures for the poller, or `None` before it has started.
static ARRIVALS: Mutex<Option<Vec<Weak<Waiter>>>> = Mutex::new(None);
static ARRIVED: Condvar = Condvar::new();

/// The future of [`Stream::completion`](crate::Stream::completion). Dropping it cancels nothing.
///
/// It reports a kernel's fault if nothing more has been queued on the stream. Otherwise the fault comes
/// with the next synchronize or read, since CANN reports faults only to a synchronize.
#[must_use = "futures do nothing unless they are awaited"]
pub struct Completion(Arc<Waiter>);

struct Waiter {
    mark: Mark,
    state: Mutex<State>,
}

enum State {
    New,
    Waiting(Waker),
    Over(Result<()>),
}

impl Completion {
    pub(crate) fn new(mark: Mark) -> Self {
        Self(Arc::new(Waiter {
            mark,
            state: Mutex::new(State::New),
        }))
    }

    /// Blocks until the future is ready. Does not wait for work that was queued later.
    pub fn wait(&self) -> Result<()> {
        check_not_forked()?;
        self.0.mark.wait()?;
        self.0.mark.verify_if_last()
    }
}

impl Future for Completion {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        check_not_forked()?;
        let mut state = self.0.state.lock();
        match &*state {
            State::Over(result) => return Poll::Ready(result.clone()),
            State::Waiting(_) => {}
            State::New => watch(Arc::downgrade(&self.0))?,
        }
        *state = State::Waiting(context.waker().clone());
        Poll::Pending
    }
}

fn watch(waiter: Weak<Waiter>) -> Result<()> {
    let mut arrivals = ARRIVALS.lock();
    if arrivals.is_none() {
        let poller = std::thread::Builder::new().name("ascend-poller".into());
        poller
            .spawn(poll_for_ever)
            .map_err(|error| Error::Backend(format!("cannot start the polling thread: {error}")))?;
    }
    arrivals.get_or_insert_default().push(waiter);
    ARRIVED.notify_one();
    Ok(())
}

fn poll_for_ever() {
    let (mut waiters, mut pause, mut arrivals) = (Vec::new(), SHORTEST_PAUSE, ARRIVALS.lock());
    loop {
        match arrivals.as_mut().filter(|new| !new.is_empty()) {
            Some(new) => {
                waiters.append(new);
                pause = SHORTEST_PAUSE;
            }
            None if waiters.is_empty() => ARRIVED.wait(&mut arrivals),
            None => {
                ARRIVED.wait_for(&mut arrivals, pause);
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        }
        MutexGuard::unlocked(&mut arrivals, || {
            waiters.retain(|waiter| waiter.upgrade().is_some_and(|waiter| !waiter.advance()))
        });
    }
}

impl Waiter {
    /// Polls the stream, and returns whether this future is now ready.
    fn advance(&self) -> bool {
        let result = match self.mark.poll(true) {
            Ok(false) => return false,
            over => over.and_then(|_| self.mark.verify_if_last()),
        };
        let earlier = std::mem::replace(&mut *self.state.lock(), State::Over(result));
        if let State::Waiting(waker) = earlier {
            // One executor's panic must not stop the thread that wakes all other futures.
            let _ = std::panic::catch_unwind(|| waker.wake());
        }
        true
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completion")
            .field("device", self.0.mark.device())
            .finish_non_exhaustive()
    }
}
