//! A thread that the child of a `fork` lacks may hold any lock, so the child must take none.

use ascend_mem::rt::sim::Machine;
use ascend_mem::{DeviceBuffer, Error, Pool, SyncedMemory};

use crate::stream;

#[test]
fn a_child_gets_an_error_even_where_no_driver_call_is_needed() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut memory = SyncedMemory::from_slice(&stream, &[1u8]).unwrap();
        // Leaves a cached block behind.
        drop(DeviceBuffer::<u8>::zeroed(&stream, 4).unwrap());
        // SAFETY: the child reads no new buffer, and the alarm ends it if it hangs.
        unsafe {
            let (process, mut status) = (libc::fork(), -1);
            if process == 0 {
                libc::alarm(60);
                let uses = [
                    DeviceBuffer::<u8>::uninit(&stream, 4).map(drop),
                    Pool::pinned(stream.device()).trim(),
                    memory.zero(),
                    memory.to_vec().map(drop),
                ];
                drop(memory);
                let is_right = uses.iter().all(|it| matches!(it, Err(Error::Forked)));
                libc::_exit((!is_right).into());
            }
            libc::waitpid(process, &mut status, 0);
            assert_eq!(status, 0);
        }
    });
}
