//! Each driver call of a long scenario fails once. Each step must succeed when it is tried again,
//! with the right data, and the harness finds any leak.

use std::collections::BTreeSet;

use ascend_mem::rt::sim::{Machine, control};
use ascend_mem::{
    Device, DeviceBuffer, Element, PinnedBuffer, Result, StoredAs, SyncedMemory, f16,
};

/// A code that is no fault of the device, even from a synchronize.
const INJECTED: i32 = 107000;

fn again<R>(mut step: impl FnMut() -> Result<R>) -> R {
    step().unwrap_or_else(|error| {
        assert!(error.to_string().contains("injected failure"), "{error}");
        step().unwrap()
    })
}

fn scenario<D: Element>()
where
    f32: StoredAs<D>,
{
    let [a, b, far] = [0, 0, 1].map(|ordinal| again(|| Device::new(ordinal)?.stream()));
    let mut model: Vec<f32> = (0..500).map(|index| index as f32).collect();
    let mut memory = again(|| SyncedMemory::<f32, D>::from_slice_half(&a, &model));
    again(|| memory.push(100..300, &b));
    again(|| memory.overwrite_device(10..150)?.fill(D::zeroed(), &a));
    model[10..150].fill(0.0);
    again(|| memory.write_device(290..400));
    again(|| memory.set(301, 7.0));
    model[301] = 7.0;
    again(|| memory.pull(33..120, &b));
    again(|| memory.resize(600));
    model.resize(600, 0.0);
    again(|| memory.read_device(450..));
    let clone = again(|| memory.clone_to(&far));
    again(|| memory.move_to(&far));
    assert_eq!(
        (again(|| memory.to_vec()), again(|| clone.to_vec())),
        (model.clone(), model.clone())
    );

    let (buffer, mut pinned) = (
        again(|| DeviceBuffer::from_slice(&a, &model)),
        again(|| PinnedBuffer::zeroed(a.device(), 600)),
    );
    again(|| buffer.download(&mut pinned, 0, &b));
    again(|| b.checkpoint());
    again(|| buffer.fill(1.0, &a));
    assert_eq!(again(|| pinned.as_slice().map(<[f32]>::to_vec)), model);
}

#[test]
fn a_failure_at_any_call_loses_no_data_and_leaks_nothing() {
    for (peer_access, scenario) in [(true, scenario::<f32> as fn()), (false, scenario::<f16>)] {
        let machine = Machine::new().peer_access(peer_access);
        let on_pages = u8::from(peer_access).to_string();
        machine.env("ASCEND_VIRTUAL_MEMORY", on_pages).run(|| {
            let mut failed = BTreeSet::new();
            // Each round must make the same calls, so what happens only once comes first.
            scenario();
            ascend_mem::rt::release_caches().unwrap();
            for nth in 1.. {
                Device::new(0).unwrap().make_current().unwrap();
                control::fail_any_call(nth, INJECTED);
                scenario();
                again(ascend_mem::rt::release_caches);
                let fired = control::stop_failing();
                ascend_mem::rt::release_caches().unwrap();
                assert_eq!(control::alive(), [""; 0], "after {fired:?} failed");
                (0..2).for_each(|ordinal| again(|| Device::new(ordinal)?.synchronize()));
                if fired.is_empty() {
                    break;
                }
                failed.extend(fired);
            }
            let of_the_pool: &[_] = match peer_access {
                true => &[
                    "aclrtReserveMemAddress",
                    "aclrtMallocPhysical",
                    "aclrtMapMem",
                    "aclrtUnmapMem",
                    "aclrtFreePhysical",
                    "aclrtReleaseMemAddress",
                ],
                false => &["aclrtMallocAlign32", "aclrtFree"],
            };
            let others = [
                "aclrtMallocHost",
                "aclrtFreeHost",
                "aclrtMemcpy",
                "aclrtMemcpyAsync",
                "aclrtMemsetAsync",
            ];
            for call in of_the_pool.iter().chain(&others) {
                assert!(failed.contains(call), "{call} is not among {failed:?}");
            }
        });
    }
}

#[test]
fn a_failure_while_opening_devices_can_be_tried_again() {
    for nth in 1..=24 {
        Machine::new().run(|| {
            control::fail_any_call(nth, INJECTED);
            let [here, there] = [0, 1].map(|ordinal| again(|| Device::new(ordinal)));
            assert!(again(|| here.enable_peer_access(&there)));
            assert!(nth > 20 || control::stop_failing().len() == 1);
        });
    }
}

#[test]
fn nothing_is_read_after_a_fault() {
    Machine::new().run(|| {
        let stream = crate::stream(0);
        control::fault(stream.as_raw(), 507015);
        let (buffer, mut pinned) = (
            DeviceBuffer::from_slice(&stream, &[1]).unwrap(),
            PinnedBuffer::zeroed(stream.device(), 1).unwrap(),
        );
        buffer.download(&mut pinned, 0, &stream).unwrap();
        // An event says that the work is over, but not that it failed.
        stream.record_event().unwrap().synchronize().unwrap();
        assert!(
            pinned.as_slice().unwrap_err().is_device_fault()
                && buffer.to_vec().unwrap_err().is_device_fault()
        );
    });
}

#[test]
fn a_fault_of_any_code_is_found_through_other_streams_and_is_never_forgotten() {
    // An AI Core exception, a task exception, a task timeout, and a code that no release has yet.
    for code in [507015, 507001, 107020, 507777] {
        Machine::new().run(|| {
            let [first, second, third] = [0; 3].map(crate::stream);
            control::fault(first.as_raw(), code);
            let spoilt = DeviceBuffer::from_slice(&first, &[1]).unwrap();
            let result = spoilt
                .to_device(&second)
                .unwrap()
                .to_device(&third)
                .unwrap();
            third.synchronize().unwrap();
            for _ in 0..2 {
                let error = result.to_vec().unwrap_err();
                assert!(
                    error.is_device_fault() && error.code() == Some(code),
                    "{error}"
                );
            }
        });
    }
}

#[test]
fn a_failure_to_put_back_a_context_does_not_misdirect_the_next_call() {
    Machine::new().run(|| {
        let (here, there) = (crate::stream(0), crate::stream(1));
        let _bound = here.device().bind().unwrap();
        control::fail_call("aclrtSetCurrentContext", 2, INJECTED);
        there.device().memory().unwrap();
        // SAFETY: the stream is alive, and its device is bound above.
        unsafe {
            ascend_mem::rt::acl_call!(here.device(), aclrtSynchronizeStream(here.as_raw())).unwrap()
        };
        assert!(
            there
                .synchronize()
                .unwrap_err()
                .to_string()
                .contains("putting back the thread's context")
        );
    });
}
