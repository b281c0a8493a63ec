//! How long a call may wait, and whose turn it is.
//!
//! Nothing wakes a thread that is blocked in CANN on a capacity channel, so every wait there is a
//! series of short ones. The driver's ring takes one caller at a time, so callers wait in a queue.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::{Error, Result};

/// The longest that CANN is asked to wait, and so the longest that closing goes unnoticed.
const SLICE: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Wait {
    Never,
    Until(Instant),
    Forever,
}

impl Wait {
    pub(crate) fn up_to(timeout: Duration) -> Self {
        let now = Instant::now();
        // The latest instant that the clock has, to within a factor of two.
        let mut halves = std::iter::successors(Some(timeout), |timeout| Some(*timeout / 2));
        Self::Until(halves.find_map(|time| now.checked_add(time)).unwrap_or(now))
    }

    /// The timeout for CANN's next wait, or `None` if there is no time left. It is rounded up,
    /// since to CANN 0 means "never wait".
    pub(crate) fn next_slice(self) -> Option<i32> {
        let left = match self {
            Self::Never => Duration::ZERO,
            Self::Until(deadline) => deadline.saturating_duration_since(Instant::now()),
            Self::Forever => SLICE,
        };
        let milliseconds = left.min(SLICE).as_nanos().div_ceil(1_000_000) as i32;
        (milliseconds > 0).then_some(milliseconds)
    }

    /// The error for giving up, where `at_once` is that of a call that never waits.
    pub(crate) fn expired(self, at_once: Error) -> Error {
        match self {
            Self::Never => at_once,
            _ => Error::Timeout,
        }
    }

    /// Sleeps until `changed` is signalled. Gives false, without sleeping, if no time is left.
    pub(crate) fn sleep<T>(self, changed: &Condvar, guard: &mut MutexGuard<'_, T>) -> bool {
        match self {
            Self::Forever => changed.wait(guard),
            Self::Until(deadline) if Instant::now() < deadline => {
                changed.wait_until(guard, deadline);
            }
            _ => return false,
        }
        true
    }
}

/// Lets callers at a channel one at a time, in the order in which they came.
#[derive(Debug, Default)]
pub(crate) struct Line {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// It is the first one's turn.
    callers: VecDeque<u64>,
    arrivals: u64,
    /// The first caller has found the channel full, or empty, and waits.
    is_stalled: bool,
    is_closed: bool,
}

impl Line {
    pub(crate) fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    /// Waits for the caller's turn, then calls `attempt` with one timeout after another until it
    /// gives a value. `at_once` is the error of a call that never waits.
    pub(crate) fn persist<T>(
        &self,
        wait: Wait,
        at_once: Error,
        attempt: impl FnMut(i32) -> Result<Option<T>>,
    ) -> Result<T> {
        let result = match self.enter(wait)? {
            Some(turn) => turn.persist(wait, attempt)?,
            None => None,
        };
        result.ok_or_else(|| wait.expired(at_once))
    }

    /// Waits for the caller's turn, or gives `None` if its time runs out behind a stalled caller.
    /// One that is only moving data is always waited for, since the channel may well have room.
    pub(crate) fn enter(&self, wait: Wait) -> Result<Option<Turn<'_>>> {
        ascend_rt::internal::check_not_forked()?;
        let turn;
        // Declared second, so that it is unlocked before a turn that is given up leaves the line.
        let mut state = self.state.lock();
        state.arrivals += 1;
        turn = Turn {
            line: self,
            number: state.arrivals,
        };
        state.callers.push_back(turn.number);
        loop {
            if state.is_closed {
                return Err(Error::Closed);
            }
            if state.callers.front() == Some(&turn.number) {
                return Ok(Some(turn));
            }
            if !state.is_stalled {
                self.changed.wait(&mut state);
            } else if !wait.sleep(&self.changed, &mut state) {
                return Ok(None);
            }
        }
    }
}

/// A place in a [`Line`].
#[derive(Debug)]
pub(crate) struct Turn<'a> {
    line: &'a Line,
    number: u64,
}

impl Turn<'_> {
    /// Gives `None` if the time runs out. The first timeout is 0, so that those behind can be told
    /// of a stall.
    fn persist<T>(
        &self,
        wait: Wait,
        mut attempt: impl FnMut(i32) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut result = attempt(0)?;
        while result.is_none()
            && let Some(timeout) = wait.next_slice()
        {
            let mut state = self.line.state.lock();
            if state.is_closed {
                return Err(Error::Closed);
            }
            if !std::mem::replace(&mut state.is_stalled, true) {
                self.line.changed.notify_all();
            }
            drop(state);
            result = attempt(timeout)?;
        }
        Ok(result)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.line.state.lock();
        if state.callers.front() == Some(&self.number) {
            state.is_stalled = false;
            self.line.changed.notify_all();
        }
        state.callers.retain(|number| *number != self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_never_given_to_cann_as_0_or_as_for_ever() {
        for micros in [1, 500, 999, 1001] {
            let slice = Wait::up_to(Duration::from_micros(micros)).next_slice();
            assert!(matches!(slice, None | Some(1..=2)), "{slice:?}");
        }
        let wraps_to_minus_1 = Duration::from_millis(u32::MAX.into());
        for timeout in [
            wraps_to_minus_1,
            Duration::from_millis(1 << 32),
            Duration::MAX,
        ] {
            let wait = Wait::up_to(timeout);
            assert!(matches!(wait, Wait::Until(_)));
            assert_eq!(wait.next_slice(), Some(20));
        }
    }

    #[test]
    fn a_wait_under_a_millisecond_lasts_that_long() {
        let (line, timeout) = (Line::default(), Duration::from_micros(700));
        let started = Instant::now();
        let result = line.persist(Wait::up_to(timeout), Error::Full, |_| Ok(None::<()>));
        assert!(matches!(result, Err(Error::Timeout)) && started.elapsed() >= timeout);
    }
}
