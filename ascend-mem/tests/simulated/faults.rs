//! A fault is never forgotten, whoever gets CANN's one report of it.

use std::pin::pin;
use std::task::{Context, Waker};
use std::time::Duration;

use ascend_mem::rt::sim::{Machine, control};
use ascend_mem::{DeviceBuffer, Stream};

use crate::stream;

fn await_and_ignore(stream: Stream) -> Option<Stream> {
    let mut future = pin!(stream.completion().unwrap());
    let mut context = Context::from_waker(Waker::noop());
    while future.as_mut().poll(&mut context).is_pending() {
        std::thread::sleep(Duration::from_millis(1));
    }
    Some(stream)
}

/// CANN reports every error that it does not list as 507000, and the driver's as 507899.
#[test]
fn an_internal_error_of_queued_work_fails_every_read() {
    let first_to_ask: [fn(Stream) -> Option<Stream>; 3] = [Some, |_| None, await_and_ignore];
    for code in [507000, 507899] {
        for ask in first_to_ask {
            Machine::new().run(|| {
                let stream = stream(0);
                control::fault(stream.as_raw(), code);
                let spoilt = DeviceBuffer::from_slice(&stream, &[1]).unwrap();
                let _stream = ask(stream);
                for _ in 0..2 {
                    let error = spoilt.to_vec().unwrap_err();
                    assert!(error.is_device_fault(), "{error}");
                    assert_eq!(error.code(), Some(code));
                }
            });
        }
    }
}
