//! What we rely on, but Huawei's documents and source leave open. On the simulator these show only
//! that it assumes the same; `cargo xtask matrix --hardware` asks a real device.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ascend_hccl::Communicator;
use ascend_hccl::Reduction::{Max, Sum};
use ascend_mem::{Device, DeviceBuffer, Graph, PinnedBuffer, Stream, launch};
use ascend_ops::Tensor;
use ascend_rt::{ChipFamily, acl_call};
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
fn a_graph_replays_on_a_stream_that_stayed_usable_during_its_capture() {
    let stream = stream(0).unwrap();
    let bytes = DeviceBuffer::<u8>::zeroed(&stream, 4).unwrap();
    let (graph, ()) = Graph::capture(&stream, || {
        std::thread::scope(|scope| scope.spawn(|| stream.synchronize()).join().unwrap())?;
        bytes.fill(7, &stream)
    })
    .unwrap();
    if !graph.is_native() {
        return skip("the chip or the driver cannot capture");
    }
    assert_eq!(bytes.to_vec().unwrap(), [7; 4]);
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

/// Runs `probe` as each of two ranks, on a chip that has the calls with a root. One probe runs at a
/// time, since all ranks must use their communicators in one order.
fn on_two_ranks(probe: impl Fn(&Communicator, &Stream) + Sync) {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock().unwrap_or_else(PoisonError::into_inner);
    let (here, Some(there)) = (stream(0).unwrap(), stream(1)) else {
        return;
    };
    if let ChipFamily::Ascend310P | ChipFamily::Ascend310B = here.device().family() {
        return skip("this chip lacks most of HCCL");
    }
    let devices = [here.device().clone(), there.device().clone()];
    let (ranks, probe) = (Communicator::for_devices(&devices).unwrap(), &probe);
    std::thread::scope(|scope| {
        for (rank, stream) in ranks.iter().zip([&here, &there]) {
            scope.spawn(move || probe(rank, stream));
        }
    });
}

#[test]
fn a_communicator_serves_other_threads_than_the_one_that_made_it() {
    on_two_ranks(|rank, stream| {
        let data = DeviceBuffer::from_slice(stream, &[3]).unwrap();
        let sum = || rank.all_reduce(&data, &data, Sum, stream).unwrap();
        sum();
        std::thread::scope(|scope| drop(scope.spawn(sum)));
        assert_eq!(data.to_vec().unwrap(), [12]);
    });
}

#[test]
fn a_repeated_collective_does_not_wait_for_its_peers() {
    let (has_returned, returned) = std::sync::mpsc::channel();
    let returned = Mutex::new(returned);
    on_two_ranks(|rank, stream| {
        rank.barrier(stream).unwrap();
        let wait = || {
            returned
                .lock()
                .unwrap()
                .recv_timeout(Duration::from_secs(60))
        };
        let was_prompt = rank.rank() == 0 || wait().is_ok();
        rank.barrier(stream).unwrap();
        has_returned.send(()).unwrap();
        assert!(was_prompt);
    });
}

#[test]
fn a_collective_changes_neither_its_input_nor_a_reduces_output_off_the_root() {
    on_two_ranks(|rank, stream| {
        let [input, output] =
            [1, 7].map(|it| DeviceBuffer::from_slice(stream, &[it; 999]).unwrap());
        rank.reduce(&input, &output, Sum, 0, stream).unwrap();
        assert_eq!(
            output.to_vec().unwrap(),
            [[2, 7][rank.rank() as usize]; 999]
        );
        rank.all_reduce(&input, &output, Sum, stream).unwrap();
        assert_eq!(input.to_vec().unwrap(), [1; 999]);
    });
}

#[test]
fn a_reduction_needs_only_its_elements_alignment_and_writes_no_neighbour() {
    on_two_ranks(|rank, stream| {
        let data = DeviceBuffer::from_slice(stream, &[1i8; 8]).unwrap();
        let inner = data.view(1..4).unwrap();
        rank.all_reduce(&inner, &inner, Sum, stream).unwrap();
        assert_eq!(data.to_vec().unwrap(), [1, 2, 2, 2, 1, 1, 1, 1]);
    });
}

#[test]
fn an_all_to_alls_counts_are_read_before_the_call_returns_and_may_all_be_0() {
    on_two_ranks(|rank, stream| {
        let input = DeviceBuffer::from_slice(stream, &[rank.rank(); 2]).unwrap();
        let (output, empty) = (
            DeviceBuffer::<u32>::zeroed(stream, 2).unwrap(),
            input.view(..0).unwrap(),
        );
        // The second call writes its counts over those of the first.
        rank.all_to_all_v(&input, &[1, 1], &output, &[1, 1], stream)
            .unwrap();
        rank.all_to_all_v(&empty, &[0, 0], &empty, &[0, 0], stream)
            .unwrap();
        assert_eq!(output.to_vec().unwrap(), [0, 1]);
    });
}

#[test]
fn an_integer_sum_wraps_and_a_max_keeps_nan() {
    on_two_ranks(|rank, stream| {
        let large = DeviceBuffer::from_slice(stream, &[i32::MAX]).unwrap();
        let floats =
            DeviceBuffer::from_slice(stream, &[[1., f32::NAN][rank.rank() as usize]]).unwrap();
        rank.all_reduce(&large, &large, Sum, stream).unwrap();
        rank.all_reduce(&floats, &floats, Max, stream).unwrap();
        assert_eq!(large.to_vec().unwrap(), [-2]);
        assert!(floats.to_vec().unwrap()[0].is_nan());
    });
}
