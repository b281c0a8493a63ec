//! CANN's threads and queues stay behind in the parent of a `fork`.

use std::task::Poll;

use ascend_rt::sim::Machine;
use ascend_rt::{Device, Result};

use crate::{finish, poll, stream};

/// Runs `child` in a fork, and gives its wait status.
fn forked(child: impl FnOnce()) -> i32 {
    // SAFETY: the child runs only `child`, and the alarm ends it if it hangs.
    unsafe {
        let (process, mut status) = (libc::fork(), -1);
        if process == 0 {
            libc::alarm(60);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
            libc::_exit(outcome.is_err().into());
        }
        libc::waitpid(process, &mut status, 0);
        status
    }
}

#[test]
fn every_use_after_a_fork_is_an_error_that_says_so_and_the_parent_goes_on() {
    Machine::new().run(|| {
        let kept = stream(0);
        let mut stream = Some(stream(0));
        finish(kept.completion().unwrap()).unwrap();
        let (event, mut future) = (kept.record_event().unwrap(), kept.completion().unwrap());
        let status = forked(|| {
            let device = kept.device();
            let Poll::Ready(awaited) = poll(&mut future) else {
                panic!("the future waits for a thread that does not exist");
            };
            let uses: [Result<()>; 10] = [
                awaited,
                kept.synchronize(),
                kept.checkpoint(),
                event.synchronize(),
                device.synchronize(),
                device.stream().map(drop),
                device.make_current(),
                device.overflow_mode().map(drop),
                Device::new(0).map(drop),
                Device::count().map(drop),
            ];
            for result in uses {
                let error = result.unwrap_err().to_string();
                assert!(error.contains("fork"), "{error}");
            }
            drop(stream.take());
        });
        assert_eq!(status, 0);
        finish(future).unwrap();
    });
}

#[test]
fn a_fork_before_the_first_use_does_no_harm() {
    Machine::new().run(|| assert_eq!(forked(|| stream(0).synchronize().unwrap()), 0));
}
