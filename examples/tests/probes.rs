//! What we rely on, but Huawei's documents and source leave open. On the simulator these show only
//! that it assumes the same; `cargo xtask matrix --hardware` asks a real device.

use ascend_mem::{Device, DeviceBuffer, PinnedBuffer, Stream, launch};
use ascend_ops::Tensor;
use ascend_rt::acl_call;
use ascend_sim::skip;
use ascend_tdt::{Feeder, Transport};

fn stream(ordinal: u32) -> Option<Stream> {
    ascend_rt::allow_simulator_for_tests();
    let exists = ordinal < Device::count().unwrap();
    assert!(exists || ordinal > 0, "there is no device");
    if !exists {
        skip("there is one device");
    }
    exists.then(|| Device::new(ordinal).unwrap().stream().unwrap())
}

#[test]
fn a_queued_memset_fills_bytes_at_any_address() {
    let stream = stream(0).unwrap();
    let bytes = DeviceBuffer::<u8>::zeroed(&stream, 8).unwrap();
    bytes.view(1..6).unwrap().fill(0xAB, &stream).unwrap();
    assert_eq!(
        bytes.to_vec().unwrap(),
        [0, 0xAB, 0xAB, 0xAB, 0xAB, 0xAB, 0, 0]
    );
}

#[test]
fn kthvalue_ranks_nan_last_and_ties_the_zeros_in_order() {
    let stream = stream(0).unwrap();
    let tensor = Tensor::from_slice(
        &stream,
        &[-f32::NAN, 0.0, f32::INFINITY, -0.0, f32::NAN, 0.0, -1.0],
        [7],
    )
    .unwrap();
    let order: Vec<i64> = (1..=7)
        .map(|k| tensor.kthvalue(k, 0, false).unwrap().1.item().unwrap())
        .collect();
    assert_eq!(order, [6, 1, 3, 5, 2, 0, 4]);
}

#[test]
fn a_wait_keeps_its_record_when_the_event_is_recorded_again() {
    let [slow, waiting, idle] = [(); 3].map(|()| stream(0).unwrap());
    let (source, target) = (
        DeviceBuffer::<u8>::zeroed(&slow, 64 << 20).unwrap(),
        DeviceBuffer::<u8>::zeroed(&waiting, 64).unwrap(),
    );
    (1..=8).for_each(|value| source.fill(value, &slow).unwrap());
    waiting.wait_event(&slow.record_event().unwrap()).unwrap();
    // The pool hands out the same event again.
    idle.record_event().unwrap();
    let end = source.view(source.len() - 64..).unwrap();
    // SAFETY: the event orders the read of `source`, which outlives the read of `target`.
    unsafe {
        launch(&waiting, &[target.overwrites()], || {
            acl_call!(
                waiting.device(),
                aclrtMemcpyAsync(target.as_raw(), 64, end.as_raw(), 64, 3, waiting.as_raw())
            )
        })
        .unwrap();
    }
    assert_eq!(target.to_vec().unwrap(), [8; 64]);
}

#[test]
fn one_devices_pinned_memory_serves_another() {
    let (here, Some(there)) = (stream(0).unwrap(), stream(1)) else {
        return;
    };
    let buffer = DeviceBuffer::zeroed(&there, 3).unwrap();
    buffer
        .upload(
            &PinnedBuffer::from_slice(here.device(), &[1, 2, 3]).unwrap(),
            0,
            &there,
        )
        .unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
}

#[test]
fn ordinary_allocations_can_be_copied_between_peers() {
    let (here, Some(there)) = (stream(0).unwrap(), stream(1)) else {
        return;
    };
    if !here.device().enable_peer_access(there.device()).unwrap() {
        return skip("the devices have no peer access");
    }
    assert_eq!(
        DeviceBuffer::from_slice(&here, &[7; 1000])
            .unwrap()
            .to_device(&there)
            .unwrap()
            .to_vec()
            .unwrap(),
        [7; 1000]
    );
}

#[test]
fn an_executor_that_never_ran_can_be_destroyed() {
    let stream = stream(0).unwrap();
    let (buffer, aclnn) = (
        DeviceBuffer::<f32>::zeroed(&stream, 8).unwrap(),
        stream.device().backend().aclnn(),
    );
    let (_bound, mut size, mut executor) =
        (stream.device().bind().unwrap(), 0, std::ptr::null_mut());
    // SAFETY: a tensor of eight f32 in ND format over the buffer, which nothing is queued on.
    unsafe {
        let tensor = aclnn.aclCreateTensor().unwrap()(&8, 1, 0, &1, 0, 2, &8, 1, buffer.as_raw());
        assert_eq!(
            aclnn.aclnnAbsGetWorkspaceSize().unwrap()(tensor, tensor, &mut size, &mut executor),
            0
        );
        assert_eq!(
            [
                aclnn.aclDestroyAclOpExecutor().unwrap()(executor),
                aclnn.aclDestroyTensor().unwrap()(tensor)
            ],
            [0, 0]
        );
    }
}

#[test]
fn get_next_works_outside_a_framework() {
    let stream = stream(0).unwrap();
    if !Transport::Tdt.is_supported(stream.device()) {
        return skip("this chip has no TDT");
    }
    let feeder = Feeder::builder(&stream)
        .transport(Transport::Tdt)
        .spawn(|batch| {
            let index = batch.index() as usize;
            batch.tensor(&[index + 1])?.fill(index as i32);
            batch.tensor(&[])?.fill(0.5f32);
            Ok((index < 3).then_some(()))
        });
    let batches: Vec<_> = feeder
        .unwrap()
        .map(|batch| batch.unwrap().tensors)
        .map(|tensors| (tensors[0].to_vec().unwrap(), tensors[1].to_vec().unwrap()))
        .collect();
    assert_eq!(
        batches,
        [
            (vec![0], vec![0.5f32]),
            (vec![1; 2], vec![0.5]),
            (vec![2; 3], vec![0.5])
        ]
    );
}
