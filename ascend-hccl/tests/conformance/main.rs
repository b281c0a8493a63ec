//! What holds on any back end and any chip.

mod model;
mod refusals;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ascend_hccl::rt::ChipFamily;
use ascend_hccl::{Communicator, Device, DeviceBuffer, Error, Reduction, RootInfo};
use ascend_sim::{skip, skip_part};
use model::on_each_rank;

/// Gives the devices to one test at a time, since all ranks must use their communicators in one order.
fn with_devices(test: impl FnOnce(&[Device])) {
    static DEVICES: Mutex<()> = Mutex::new(());
    let _alone = DEVICES.lock().unwrap_or_else(PoisonError::into_inner);
    ascend_rt::allow_simulator_for_tests();
    let devices = (0..Device::count().unwrap().min(8)).map(|ordinal| Device::new(ordinal).unwrap());
    let devices = Vec::from_iter(devices);
    if devices[0].family() == ChipFamily::Ascend310B {
        let refusal = Communicator::for_devices(&devices).unwrap_err();
        assert!(matches!(refusal, Error::Unsupported(_)), "{refusal}");
        return skip("the 310B has no HCCL");
    }
    test(&devices);
}

fn with_two_ranks(test: impl Fn(&Communicator) + Sync) {
    with_devices(|devices| match devices.get(..2) {
        Some(two) => on_each_rank(two, test),
        None => skip("there is one device"),
    });
}

#[test]
fn every_collective_gives_the_models_values() {
    with_devices(|devices| {
        for ranks in [1, 2, 4, 8]
            .into_iter()
            .filter(|ranks| *ranks <= devices.len())
        {
            on_each_rank(&devices[..ranks], model::check_all);
        }
        if devices[0].family() == ChipFamily::Ascend310P {
            skip_part("the 310P lacks the calls that have a root or one peer");
        }
    });
}

#[test]
fn root_info_can_be_carried_as_bytes() {
    with_devices(|devices| {
        let devices = &devices[..devices.len().min(2)];
        let bytes = RootInfo::new(&devices[0]).unwrap().as_bytes().to_vec();
        let size = devices.len() as u32;
        let rank = |rank: u32| {
            let (device, info) = (
                &devices[rank as usize],
                RootInfo::from_bytes(&bytes).unwrap(),
            );
            let communicator = Communicator::from_root_info(device, &info, rank, size).unwrap();
            assert_eq!((communicator.rank(), communicator.size()), (rank, size));
            let stream = device.stream().unwrap();
            let data = DeviceBuffer::from_slice(&stream, &[5]).unwrap();
            (communicator.all_reduce(&data, &data, Reduction::Sum, &stream)).unwrap();
            assert_eq!(data.to_vec().unwrap(), [5 * size as i32]);
        };
        std::thread::scope(|scope| (0..size).for_each(|n| drop(scope.spawn(move || rank(n)))));
    });
}

#[test]
fn calls_on_two_streams_follow_each_other_and_the_work_on_their_operands() {
    with_two_ranks(|communicator| {
        let streams = [(); 3].map(|()| communicator.device().stream().unwrap());
        let buffers = Vec::from_iter((0..6).map(|step| {
            let data = DeviceBuffer::from_slice(&streams[2], &[step; 100]).unwrap();
            let stream = &streams[step as usize % 2];
            (communicator.all_reduce(&data, &data, Reduction::Sum, stream)).unwrap();
            data.to_device(&streams[2]).unwrap()
        }));
        for (step, data) in buffers.iter().enumerate().rev() {
            assert_eq!(data.to_vec().unwrap(), [2 * step as i32; 100]);
        }
    });
}

#[test]
fn a_collective_can_overwrite_what_the_peer_has_just_copied() {
    with_devices(|devices| {
        let Some(two) = devices.get(..2) else {
            return skip("there is one device");
        };
        let streams = [0, 1].map(|rank| two[rank].stream().unwrap());
        let first = DeviceBuffer::from_slice(&streams[0], &[4; 16]).unwrap();
        let data = [first.clone(), first.to_device(&streams[1]).unwrap()];
        let has_queued = std::sync::Barrier::new(2);
        on_each_rank(two, |communicator| {
            let rank = communicator.rank() as usize;
            let (data, stream) = (&data[rank], &streams[rank]);
            let sum = |data| {
                communicator
                    .all_reduce(data, data, Reduction::Sum, stream)
                    .unwrap()
            };
            let warm_up = DeviceBuffer::<i32>::zeroed(stream, 16).unwrap();
            sum(&warm_up);
            // Rank 0 must wait for the copy, and not for the collective behind it.
            if rank == 1 {
                sum(data);
            }
            has_queued.wait();
            if rank == 0 {
                sum(data);
            }
            assert_eq!(data.to_vec().unwrap(), [8; 16]);
        });
    });
}

#[test]
fn dropping_waits_for_queued_work_and_leaves_the_device_usable() {
    with_devices(|devices| {
        let devices = &devices[..devices.len().min(2)];
        let rank = |communicator: Communicator| {
            let stream = communicator.device().stream().unwrap();
            let data = DeviceBuffer::from_slice(&stream, &[1f32; 4096]).unwrap();
            (communicator.all_reduce(&data, &data, Reduction::Sum, &stream)).unwrap();
            drop(communicator);
            assert!(stream.is_complete().unwrap());
            let copy = data.to_device(&stream).unwrap();
            assert_eq!(copy.to_vec().unwrap(), [devices.len() as f32; 4096]);
        };
        std::thread::scope(|scope| {
            for communicator in Communicator::for_devices(devices).unwrap() {
                scope.spawn(|| rank(communicator));
            }
        });
    });
}

#[test]
fn a_wait_ends_at_its_deadline_and_can_be_repeated() {
    let has_waited = std::sync::Barrier::new(2);
    with_two_ranks(|communicator| {
        let stream = communicator.device().stream().unwrap();
        communicator.barrier(&stream).unwrap();
        if communicator.rank() == 0 {
            communicator.barrier(&stream).unwrap();
            let early = communicator.wait(Duration::from_millis(20));
            has_waited.wait();
            assert!(matches!(early, Err(Error::Timeout { .. })), "{early:?}");
        } else {
            has_waited.wait();
            communicator.barrier(&stream).unwrap();
        }
        communicator.wait(Duration::from_secs(120)).unwrap();
    });
}

#[test]
fn a_graph_repeats_collectives_and_outlives_its_communicator() {
    with_devices(|devices| {
        let Some(devices) = devices.get(..2) else {
            return skip("there is one device");
        };
        let work = |communicator: Communicator| -> Result<(), Error> {
            let (stream, rank) = (communicator.device().stream()?, communicator.rank() as i32);
            let input = DeviceBuffer::from_slice(&stream, &[rank; 16])?;
            let all = DeviceBuffer::<i32>::zeroed(&stream, 32)?;
            let (mut graph, ()) = ascend_mem::Graph::capture(&stream, || {
                let sum = input.to_device(&stream)?;
                communicator.all_reduce(&sum, &sum, Reduction::Sum, &stream)?;
                communicator.all_gather(&sum, &all, &stream)
            })?;
            assert_eq!(all.to_vec()?, [1; 32]);
            drop(communicator);
            for round in 1..4 {
                input.fill(round + 10 * rank, &stream)?;
                graph.replay()?;
                assert_eq!(all.to_vec()?, [2 * round + 10; 32]);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            for communicator in Communicator::for_devices(devices).unwrap() {
                scope.spawn(move || work(communicator).unwrap());
            }
        });
    });
}
