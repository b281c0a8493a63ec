//! Refusing to work in the child of a `fork`.
//!
//! The child has none of the threads that CANN, the simulator and the poller need, so a wait there
//! would never end.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Makes [`check_not_forked`] fail in the child of every later `fork`.
pub(crate) fn watch_for_forks() {
    extern "C" fn in_child() {
        IS_CHILD.store(true, Ordering::Relaxed);
    }
    static WATCHING: Once = Once::new();
    // SAFETY: the handler only stores to an atomic, which is allowed in a child.
    WATCHING.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}

/// Fails in the child of a `fork`. Call it before taking a lock, which a thread of the parent may have
/// held at the fork.
#[inline(always)]
pub fn check_not_forked() -> Result<()> {
    if IS_CHILD.load(Ordering::Relaxed) {
        return Err(Error::Forked);
    }
    Ok(())
}
