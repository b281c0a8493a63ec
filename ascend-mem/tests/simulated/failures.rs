//! Each driver call of a long scenario fails once. Each step must succeed when it is tried again,
//! with the right data, and the harness finds any leak.

use std::collections::BTreeSet;

use ascend_mem::rt::sim::{Machine, control};
use ascend_mem::{
    Device, DeviceBuffer, Element, PinnedBuffer, Result, StoredAs, SyncedMemory, f16,
};

const INJECTED: i32 = 507899;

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
        Machine::new().peer_access(peer_access).run(|| {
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
            for call in [
                "aclrtMallocAlign32",
                "aclrtMallocHost",
                "aclrtFree",
                "aclrtFreeHost",
                "aclrtMemcpy",
                "aclrtMemcpyAsync",
                "aclrtMemsetAsync",
            ] {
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
