//! What holds on any back end and chip.

use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::Duration;

use ascend_rt::{Bool, ChipFamily, Completion, DType, Device, Error, Event, Stream, acl_call};

fn device() -> Device {
    ascend_rt::allow_simulator_for_tests();
    Device::new(0).unwrap()
}

#[test]
fn handles_are_send_and_sync() {
    fn check<T: Send + Sync>() {}
    check::<(Device, Stream, Event, Completion, Error)>();
}

#[test]
fn a_device_knows_its_chip_and_memory() {
    let device = device();
    assert_ne!(
        device.family(),
        ChipFamily::Unknown,
        "{}",
        device.soc_name()
    );
    let memory = device.memory().unwrap();
    assert!(0 < memory.free && memory.free <= memory.total);
    assert_eq!(device, Device::new(0).unwrap());
    assert!(device.can_access_peer(&device).unwrap());
}

#[test]
fn a_device_that_is_not_there_is_an_error_with_the_count() {
    device();
    let count = Device::count().unwrap();
    for ordinal in [count, 64, u32::MAX] {
        let error = Device::new(ordinal).unwrap_err().to_string();
        assert!(
            error.contains(&format!("no device {ordinal}: this process sees {count}")),
            "{error}"
        );
    }
}

#[test]
fn element_sizes_are_canns() {
    let size = device().backend().acl().aclDataTypeSize().unwrap();
    for dtype in DType::ALL {
        // SAFETY: it takes a number.
        assert_eq!(unsafe { size(dtype.as_raw()) }, dtype.size(), "{dtype}");
        assert_eq!(DType::from_raw(dtype.as_raw()), Some(*dtype));
    }
    assert_eq!(bytemuck::cast::<u8, Bool>(7), Bool::from(true));
}

#[test]
fn events_order_streams_and_can_be_waited_for() {
    let device = device();
    let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
    let event = first.record_event().unwrap();
    second.wait_event(&event).unwrap();
    assert!(second.synchronize_timeout(Duration::MAX).unwrap());
    assert!(event.is_complete().unwrap() && second.is_complete().unwrap());
    assert!(event.synchronize_timeout(Duration::ZERO).unwrap());
}

#[test]
fn only_timed_events_of_one_stream_give_a_time() {
    let device = device();
    let (stream, other) = (device.stream().unwrap(), device.stream().unwrap());
    let (start, end) = (
        stream.record_timed_event().unwrap(),
        stream.record_timed_event().unwrap(),
    );
    assert!(end.elapsed_since(&start).unwrap() < Duration::from_secs(600));
    for wrong in [
        stream.record_event().unwrap(),
        other.record_timed_event().unwrap(),
    ] {
        assert!(matches!(
            wrong.elapsed_since(&start),
            Err(Error::InvalidArgument(_))
        ));
    }
}

#[test]
fn a_completion_needs_no_runtime_and_outlives_its_stream() {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (stream, waker) = (
        device().stream().unwrap(),
        Arc::new(Unpark(thread::current())).into(),
    );
    let of_a_dropped_stream = device().stream().unwrap().completion().unwrap();
    for completion in [stream.completion().unwrap(), of_a_dropped_stream] {
        let mut completion = std::pin::pin!(completion);
        let result = loop {
            match completion.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => break result,
                Poll::Pending => thread::park(),
            }
        };
        result.unwrap();
    }
    assert!(stream.is_complete().unwrap());
}

#[test]
fn first_use_and_drop_work_from_fresh_threads() {
    let stream = thread::spawn(|| device().stream().unwrap()).join().unwrap();
    let stream = thread::spawn(move || stream.synchronize().map(|()| stream))
        .join()
        .unwrap()
        .unwrap();
    thread::spawn(move || drop(stream)).join().unwrap();
    device().synchronize().unwrap();
}

#[test]
fn a_raw_stream_is_used_and_left_alive() {
    let device = device();
    let (_bound, mut raw) = (device.bind().unwrap(), std::ptr::null_mut());
    // SAFETY: the stream is made in the default context, and outlives our handle.
    unsafe {
        acl_call!(device, aclrtCreateStream(&mut raw)).unwrap();
        let stream = Stream::from_raw(&device, raw);
        let event = stream.record_event().unwrap();
        Event::from_raw(&device, event.as_raw())
            .synchronize()
            .unwrap();
        assert_eq!(stream.as_raw(), raw);
        drop(stream);
        acl_call!(device, aclrtDestroyStream(raw)).unwrap();
    }
}
