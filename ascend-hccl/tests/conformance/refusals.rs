//! Bad arguments.

use ascend_hccl::Reduction::Sum;
use ascend_hccl::Transfer::{Receive, Send};
use ascend_hccl::rt::ChipFamily;
use ascend_hccl::{Communicator, Device, DeviceBuffer, Error, Result, RootInfo};

use crate::{with_devices, with_two_ranks};

#[track_caller]
fn assert_invalid<T: std::fmt::Debug>(result: Result<T>, words: &str) {
    let error = result.unwrap_err();
    let is_right = matches!(error, Error::InvalidArgument(_)) && error.to_string().contains(words);
    assert!(is_right, "{error:?} lacks {words:?}");
}

/// Only rank 0 makes these calls, so one that reached HCCL would spoil the all-reduce at the end.
#[test]
fn a_bad_argument_is_an_error_and_queues_nothing() {
    with_two_ranks(|comm| {
        let stream = &comm.device().stream().unwrap();
        let all = DeviceBuffer::from_slice(stream, &[1; 16]).unwrap();
        if comm.rank() == 0 {
            let view = |range| all.view(range).unwrap();
            let (a, b, odd, long) = (&view(0..4), &view(4..8), &view(8..11), &view(8..16));
            let (floats, across) = (&b.cast::<f32>().unwrap(), &view(2..6));
            let elsewhere = &Device::new(1).unwrap().stream().unwrap();
            let foreign = &DeviceBuffer::<i32>::zeroed(elsewhere, 4).unwrap();

            assert_invalid(comm.all_reduce(a, odd, Sum, stream), "same length");
            assert_invalid(comm.all_reduce(a, floats, Sum, stream), "differ in dtype");
            assert_invalid(comm.all_reduce(a, across, Sum, stream), "overlaps");
            assert_invalid(
                comm.all_reduce(a, foreign, Sum, stream),
                "not on the device",
            );
            assert_invalid(comm.all_reduce(a, b, Sum, elsewhere), "not on the device");
            assert_invalid(comm.barrier(elsewhere), "not on the device");
            assert_invalid(comm.all_gather(a, b, stream), "for each rank");
            assert_invalid(comm.all_gather(&view(8..12), long, stream), "overlaps");
            assert_invalid(comm.reduce_scatter(a, long, Sum, stream), "for each rank");
            assert_invalid(comm.all_to_all(a, a, stream), "overlaps");
            assert_invalid(comm.all_to_all(odd, &view(0..3), stream), "equal part");
            assert_invalid(comm.all_to_all_v(a, &[4], b, &[2, 2], stream), "2 counts");
            assert_invalid(
                comm.all_to_all_v(a, &[2, 2], b, &[2, 3], stream),
                "add up to 5",
            );
            let wrapping = [usize::MAX, 5];
            assert_invalid(
                comm.all_to_all_v(a, &wrapping, b, &[2, 2], stream),
                "add up",
            );
            assert_invalid(comm.all_to_all_v(a, &[1, 3], b, &[2, 2], stream), "itself");
            if comm.device().family() != ChipFamily::Ascend310P {
                assert_invalid(comm.broadcast(a, 2, stream), "root 2");
                assert_invalid(comm.reduce(a, b, Sum, 2, stream), "root 2");
                assert_invalid(comm.scatter(Some(long), a, 2, stream), "root 2");
                assert_invalid(comm.scatter(None, a, 0, stream), "needs an input");
                assert_invalid(comm.scatter(Some(b), a, 0, stream), "for each rank");
                assert_invalid(comm.send(a, 0, stream), "its own peer");
                assert_invalid(comm.receive(a, 2, stream), "peer 2");
                assert_invalid(
                    comm.batch(&[Send(a, 1), Send(b, 1)], stream),
                    "two transfers",
                );
                assert_invalid(
                    comm.batch(&[Send(a, 1), Receive(across, 1)], stream),
                    "overlaps",
                );
            }
            // With no elements it meets nobody.
            comm.all_reduce(&view(0..0), &view(0..0), Sum, stream)
                .unwrap();
        }
        comm.all_reduce(&all, &all, Sum, stream).unwrap();
        assert_eq!(all.to_vec().unwrap(), [2; 16]);
    });
}

#[test]
fn a_communicator_that_cannot_exist_is_refused_at_once() {
    with_devices(|devices| {
        let device = &devices[0];
        assert_invalid(Communicator::for_devices(&[]), "one or more");
        let twice = [device.clone(), device.clone()];
        assert_invalid(Communicator::for_devices(&twice), "each once");
        assert_invalid(RootInfo::from_bytes(&[0; 100]), "4108 bytes");
        let info = RootInfo::from_bytes(&[0; RootInfo::LEN]).unwrap();
        assert_invalid(
            Communicator::from_root_info(device, &info, 2, 2),
            "no rank 2",
        );
        let table = Communicator::from_rank_table(device, "no such table.json", 0);
        assert_invalid(table, "not a file");
    });
}
