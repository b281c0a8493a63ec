//! Which calls are made, and how many bytes move.

use ascend_mem::rt::sim::Machine;
use ascend_mem::rt::sim::control::{self, Counters};
use ascend_mem::{DeviceBuffer, PinnedBuffer, Pool, SyncedMemory, f16};

use crate::stream;

#[test]
fn a_warm_loop_on_one_stream_makes_no_driver_allocation_and_no_event_call() {
    Machine::new().run(|| {
        let stream = stream(0);
        let round = |step: usize| {
            let data = vec![step as u32; [100, 300_000, 5000, 1_200_000][step % 4]];
            let input = DeviceBuffer::from_slice(&stream, &data).unwrap();
            let (output, mut pinned) = (
                input.to_device(&stream).unwrap(),
                PinnedBuffer::zeroed(stream.device(), data.len()).unwrap(),
            );
            output.download(&mut pinned, 0, &stream).unwrap();
            assert!(pinned.as_slice().unwrap() == data);
        };
        (0..8).for_each(round);
        let counted = Counters::during(|| (8..48).for_each(round));
        assert_eq!(
            ["Malloc", "Free", "apMem", "Event"].map(|part| counted.calls_matching(part)),
            [0; 4]
        );
        assert_eq!(counted.calls_matching("Synchronize"), 40);
    });
}

#[test]
fn device_work_on_one_stream_never_waits_or_touches_an_event() {
    Machine::new().run(|| {
        let stream = stream(0);
        let _hold = control::hold(stream.as_raw());
        let counted = Counters::during(|| {
            for step in 1..300 {
                DeviceBuffer::<u8>::zeroed(&stream, step * 10_000)
                    .unwrap()
                    .to_device(&stream)
                    .unwrap();
            }
        });
        assert_eq!(
            (
                counted.calls_matching("Event"),
                counted.calls_matching("Synchronize")
            ),
            (0, 0)
        );
        assert!(Pool::device(stream.device()).stats().reserved <= 20 << 20);
    });
}

#[test]
fn another_stream_waits_once_by_event_and_the_host_not_at_all() {
    Machine::new().run(|| {
        let (writer, reader) = (stream(0), stream(0));
        let buffers = [(); 3].map(|()| DeviceBuffer::<u8>::zeroed(&writer, 64).unwrap());
        let counted = Counters::during(|| {
            buffers
                .iter()
                .for_each(|buffer| drop(buffer.to_device(&reader).unwrap()))
        });
        assert_eq!(
            [
                counted.calls("aclrtRecordEvent"),
                counted.calls("aclrtStreamWaitEvent"),
                counted.calls_matching("Synchronize")
            ],
            [1, 1, 0]
        );
    });
}

#[test]
fn a_checkpoint_lets_a_consumer_pass_a_producer_that_is_stuck_later() {
    Machine::new().run(|| {
        let (producer, consumer, stuck) = (stream(0), stream(0), stream(0));
        let hold = control::hold(stuck.as_raw());
        let batch = DeviceBuffer::from_slice(&producer, &[1, 2]).unwrap();
        producer.checkpoint().unwrap();
        producer.wait_event(&stuck.record_event().unwrap()).unwrap();
        let taken = batch.to_device(&consumer).unwrap();
        consumer.synchronize().unwrap();
        drop(hold);
        assert_eq!(taken.to_vec().unwrap(), [1, 2]);
    });
}

#[test]
fn staging_is_not_reused_while_the_host_is_far_ahead() {
    Machine::new().run(|| {
        let stream = stream(0);
        let hold = control::hold(stream.as_raw());
        let buffers: Vec<_> = (0..2048)
            .map(|step| DeviceBuffer::from_slice(&stream, &[step; 1024]).unwrap())
            .collect();
        drop(hold);
        assert!(
            (0..2048)
                .zip(buffers)
                .all(|(step, buffer)| buffer.to_vec().unwrap() == [step; 1024])
        );
    });
}

#[test]
fn a_large_upload_needs_only_bounded_staging() {
    Machine::new().run(|| {
        let (stream, data) = (stream(0), vec![7u8; 200 << 20]);
        let buffer = DeviceBuffer::from_slice(&stream, &data).unwrap();
        assert!(Pool::pinned(stream.device()).stats().peak_reserved <= 80 << 20);
        assert!(buffer.to_vec().unwrap() == data);
    });
}

#[test]
fn data_that_is_current_costs_no_call() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut memory = SyncedMemory::from_slice(&stream, &[1.0f32; 100]).unwrap();
        memory.push(.., &stream).unwrap();
        let counted = Counters::during(|| {
            assert_eq!(
                (memory.read_host(..).unwrap()[3], memory.get(4).unwrap()),
                (1.0, 1.0)
            );
            memory
                .push(.., &stream)
                .and(memory.pull(.., &stream))
                .and(memory.read_device(..))
                .and(memory.write_device(..))
                .unwrap();
        });
        assert_eq!(counted.total_calls(), 0);
        memory.read_host(..).unwrap();
        assert_eq!(
            Counters::during(|| memory.write_host(..).unwrap().fill(2.0)).total_calls(),
            0
        );
    });
}

#[test]
fn a_kibibyte_of_a_gibibyte_moves_alone() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut memory = SyncedMemory::<u8>::zeros(&stream, 1 << 30).unwrap();
        assert_eq!(
            Pool::device(stream.device()).stats().reserved
                + Pool::pinned(stream.device()).stats().reserved,
            0
        );
        let (handle, window) = (memory.write_device(..).unwrap(), 500_000_003..500_001_027);
        let counted = Counters::during(|| {
            memory.write_host(window.clone()).unwrap().fill(7);
            memory.read_device(..).unwrap();
        });
        assert_eq!(
            (counted.device_to_host, counted.host_to_device),
            (1024, 1024)
        );
        assert_eq!(
            handle
                .view(window.end - 1..=window.end)
                .unwrap()
                .to_vec()
                .unwrap(),
            [7, 0]
        );
    });
}

#[test]
fn an_unaligned_push_or_pull_next_to_synced_bytes_does_not_wait() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut memory = SyncedMemory::from_slice(&stream, &[1u8; 1000]).unwrap();
        memory.push(.., &stream).unwrap();
        memory.write(70, &[2; 100]).unwrap();
        let hold = control::hold(stream.as_raw());
        memory.push(.., &stream).unwrap();
        memory
            .write_device(300..400)
            .unwrap()
            .fill(3, &stream)
            .unwrap();
        memory.pull(.., &stream).unwrap();
        drop(hold);
        assert_eq!(
            memory.to_vec().unwrap(),
            [&[1; 70][..], &[2; 100], &[1; 130], &[3; 100], &[1; 600]].concat()
        );
    });
}

#[test]
fn half_storage_moves_half_the_bytes_and_get_and_set_one_element() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut memory =
            SyncedMemory::<f32, f16>::from_slice_half(&stream, &[1.5; 10_000]).unwrap();
        assert_eq!(
            Counters::during(|| drop(memory.write_device(..).unwrap())).host_to_device,
            20_000
        );
        let counted =
            Counters::during(|| assert_eq!(memory.set(33, 2.5).and(memory.get(33)).unwrap(), 2.5));
        assert_eq!((counted.host_to_device, counted.device_to_host), (2, 2));
        assert_eq!(
            Counters::during(|| assert_eq!(memory.to_vec().unwrap()[9999], 1.5)).device_to_host,
            20_000
        );
    });
}

#[test]
fn devices_copy_directly_where_they_can_and_through_reused_staging_where_not() {
    for direct in [true, false] {
        Machine::new().peer_access(direct).run(|| {
            let (here, there) = (stream(0), stream(1));
            let mut memory = SyncedMemory::from_slice(&here, &[5u8; 1000]).unwrap();
            memory.write_device(..).unwrap();
            memory.clone_to(&there).unwrap().to_vec().unwrap();
            let counted = Counters::during(|| memory.move_to(&there).unwrap());
            let expected = if direct {
                (1000, 0, 0)
            } else {
                (0, 1000, 1000)
            };
            assert_eq!(
                (
                    counted.device_to_device,
                    counted.device_to_host,
                    counted.host_to_device
                ),
                expected
            );
            assert_eq!(
                (counted.calls_matching("Malloc"), memory.to_vec().unwrap()),
                (0, vec![5; 1000])
            );
            assert!(
                memory.push(.., &here).is_err()
                    && memory.read_device(..).unwrap().fill(0, &here).is_err()
            );
        });
    }
}

#[test]
fn a_310p_copies_between_devices_through_the_host() {
    Machine::new().soc("Ascend310P3").run(|| {
        let (source, there) = (
            DeviceBuffer::from_slice(&stream(0), &[5u8; 1000]).unwrap(),
            stream(1),
        );
        let counted = Counters::during(|| {
            let copy = source.to_device(&there).unwrap();
            assert_eq!(copy.to_vec().unwrap(), [5; 1000]);
        });
        assert_eq!(counted.device_to_device, 0);
    });
}
