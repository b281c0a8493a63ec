//! Telling that a thread has ended, where the thread itself cannot remove its entry.

use std::collections::{HashMap, HashSet};
use std::os::unix::thread::JoinHandleExt;
use std::thread::{JoinHandle, ThreadId};

/// At least this many of the last threads that gave up their entries are remembered.
const REMEMBERED: usize = 32_768;
/// The kernel's flag for a thread that is exiting, which it sets before `join` can return.
const PF_EXITING: u32 = 4;

/// What the name of a thread tells about its end.
#[derive(Debug, Clone, Copy)]
pub enum Life {
    Unknown,
    Ended,
    /// The thread's CPU clock, which exists for as long as the thread does.
    Clock(libc::clockid_t),
}

impl Life {
    pub(super) fn of<T>(handle: &JoinHandle<T>) -> Self {
        let mut clock = 0;
        // SAFETY: the borrowed handle has been neither joined nor detached, and `clock` is a local.
        let code = unsafe { libc::pthread_getcpuclockid(handle.as_pthread_t() as _, &mut clock) };
        // Asked last, since the clock of a thread that has ended may be the caller's own.
        match (handle.is_finished(), code) {
            (true, _) => Self::Ended,
            (false, 0) => Self::Clock(clock),
            (false, _) => Self::Unknown,
        }
    }
}

fn has_ended(clock: libc::clockid_t) -> bool {
    // Linux makes a thread's clock from its id.
    let stat = std::fs::read_to_string(format!("/proc/self/task/{}/stat", !(clock >> 3)));
    let flags = |stat: String| stat.rsplit_once(") ")?.1.split(' ').nth(6)?.parse().ok();
    let is_exiting = (stat.ok().and_then(flags)).is_some_and(|flags: u32| flags & PF_EXITING != 0);
    // SAFETY: the result may be NULL.
    is_exiting || unsafe { libc::clock_getres(clock, std::ptr::null_mut()) } != 0
}

#[derive(Default)]
pub(super) struct Lives {
    clocks: HashMap<ThreadId, libc::clockid_t>,
    /// How many clocks were left after the last look at all of them.
    survivors: usize,
    /// The threads that ended lately, and those before them.
    ended: [HashSet<ThreadId>; 2],
}

impl Lives {
    pub(super) fn note_end(&mut self, thread: ThreadId) {
        if self.ended[0].len() == REMEMBERED {
            self.ended[1] = std::mem::take(&mut self.ended[0]);
        }
        self.ended[0].insert(thread);
    }

    /// Watches `thread` if it can. Gives false if it is known to have ended.
    pub(super) fn watch(&mut self, thread: ThreadId, life: Life) -> bool {
        match life {
            Life::Unknown => {}
            Life::Ended => return false,
            Life::Clock(clock) => _ = self.clocks.insert(thread, clock),
        }
        !self.ended.iter().any(|ended| ended.contains(&thread))
    }

    pub(super) fn forget(&mut self, thread: ThreadId) {
        self.clocks.remove(&thread);
    }

    /// Whether enough threads are new that a look at all costs each of them little.
    pub(super) fn has_doubled(&self) -> bool {
        self.clocks.len() > 2 * self.survivors + 16
    }

    /// The watched threads that have ended.
    pub(super) fn take_ended(&mut self) -> Vec<ThreadId> {
        let ended = self.clocks.extract_if(|_, clock| has_ended(*clock));
        let ended = ended.map(|(thread, _)| thread).collect();
        self.survivors = self.clocks.len();
        ended
    }
}
