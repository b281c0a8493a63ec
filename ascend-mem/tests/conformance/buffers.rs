use ascend_mem::{Bool, DeviceBuffer, Element, Error, PinnedBuffer, SyncedMemory, bf16, f16};

use crate::{far_stream, numbers, stream};

#[test]
fn every_element_type_goes_there_and_back() {
    fn check<T: Element>(a: T, b: T) {
        let stream = stream();
        let buffer = DeviceBuffer::from_slice(&stream, &[a; 3000]).unwrap();
        buffer.view(5..).unwrap().fill(b, &stream).unwrap();
        assert_eq!(
            buffer.to_vec().unwrap(),
            [vec![a; 5], vec![b; 2995]].concat()
        );
        let mut synced = SyncedMemory::from_slice(&stream, &[a, a]).unwrap();
        synced.write_device(..).unwrap();
        synced.set(1, b).unwrap();
        assert_eq!(
            (synced.get(1).unwrap(), synced.to_vec().unwrap()),
            (b, vec![a, b])
        );
    }
    macro_rules! numbers {
        ($($type:ty),*) => { $(check(1 as $type, 102 as $type);)* };
    }
    numbers!(f32, f64, i8, i16, i32, i64, u8, u16, u32, u64);
    check(f16::ONE, f16::PI);
    check(bf16::ONE, bf16::PI);
    check(Bool::from(false), Bool::from(true));
}

#[test]
fn copies_work_at_every_offset() {
    let (stream, data) = (stream(), numbers(400));
    let (source, mut pinned) = (
        DeviceBuffer::from_slice(&stream, &data).unwrap(),
        PinnedBuffer::from_slice(stream.device(), &data).unwrap(),
    );
    for to in 0..64 {
        for from in [to, to + 64, 3] {
            let expected = [&[0; 64][..to], &data[from..from + 200], &[0; 100][to..]].concat();
            for way in 0..3 {
                let target = DeviceBuffer::<u8>::zeroed(&stream, 300).unwrap();
                let view = target.view(to..to + 200).unwrap();
                match way {
                    0 => view.write(&data[from..from + 200], &stream),
                    1 => view.upload(&pinned, from, &stream),
                    _ => view.copy_from(&source.view(from..from + 200).unwrap(), &stream),
                }
                .unwrap();
                assert_eq!(
                    target.to_vec().unwrap(),
                    expected,
                    "{from} to {to}, way {way}"
                );
                view.download(&mut pinned, from, &stream).unwrap();
                assert_eq!(pinned.as_slice().unwrap(), data);
            }
        }
    }
}

#[test]
fn overlapping_views_copy_as_slices_do() {
    let (stream, mut data) = (stream(), numbers(1000));
    let buffer = DeviceBuffer::from_slice(&stream, &data).unwrap();
    buffer
        .view(64..864)
        .unwrap()
        .copy_from(&buffer.view(..800).unwrap(), &stream)
        .unwrap();
    data.copy_within(..800, 64);
    assert_eq!(buffer.to_vec().unwrap(), data);
}

#[test]
fn the_device_gets_the_values_from_when_the_upload_was_queued() {
    let (stream, mut data) = (stream(), vec![1u32; 100]);
    let mut pinned = PinnedBuffer::from_slice(stream.device(), &data).unwrap();
    let buffers = [(); 3].map(|()| DeviceBuffer::zeroed(&stream, 100).unwrap());
    buffers[0].write(&data, &stream).unwrap();
    data.fill(0);
    buffers[1].upload(&pinned, 0, &stream).unwrap();
    pinned.as_mut_slice().unwrap().fill(2);
    buffers[2].upload(&pinned, 0, &stream).unwrap();
    drop(pinned);
    let _next = PinnedBuffer::from_slice(stream.device(), &data).unwrap();
    assert_eq!(
        buffers.map(|buffer| buffer.to_vec().unwrap()),
        [[1; 100], [1; 100], [2; 100]]
    );
}

#[test]
fn a_read_straight_after_a_download_waits() {
    let stream = stream();
    let mut pinned = PinnedBuffer::zeroed(stream.device(), 3).unwrap();
    DeviceBuffer::from_slice(&stream, &[4, 5])
        .unwrap()
        .download(&mut pinned, 1, &stream)
        .unwrap();
    assert_eq!(pinned.as_slice().unwrap(), [0, 4, 5]);
}

#[test]
fn refilling_a_source_on_another_stream_waits_for_its_reader() {
    let (consumer, producer) = (stream(), stream());
    let batch = DeviceBuffer::from_slice(&producer, &[1; 64]).unwrap();
    let taken = batch.to_device(&consumer).unwrap();
    batch.fill(2, &producer).unwrap();
    assert_eq!(
        (batch.to_vec().unwrap(), taken.to_vec().unwrap()),
        (vec![2; 64], vec![1; 64])
    );
}

#[test]
fn a_block_dropped_under_queued_work_is_not_disturbed() {
    let (first, second) = (stream(), stream());
    let source = DeviceBuffer::from_slice(&first, &[7u8; 4096]).unwrap();
    let copy = source.to_device(&first).unwrap();
    drop(source);
    let reusers: Vec<_> = (0..8)
        .map(|_| DeviceBuffer::<u8>::zeroed(&second, 4096).unwrap())
        .collect();
    assert!(
        reusers
            .iter()
            .all(|buffer| buffer.to_vec().unwrap() == [0; 4096])
    );
    assert_eq!(copy.to_vec().unwrap(), [7; 4096]);
}

#[test]
fn buffers_copy_between_devices_and_across_threads() {
    let (here, there, data) = (stream(), far_stream(), numbers(100_000));
    let source = DeviceBuffer::from_slice(&here, &data).unwrap();
    let copy = std::thread::scope(|scope| {
        scope
            .spawn(|| source.to_device(&there).unwrap())
            .join()
            .unwrap()
    });
    source.fill(0, &here).unwrap();
    assert_eq!(
        (copy.device(), copy.to_vec().unwrap()),
        (there.device(), data)
    );
}

#[test]
fn a_fresh_thread_can_allocate_pinned_memory() {
    let device = stream().device().clone();
    let pinned = std::thread::spawn(move || PinnedBuffer::<f32>::zeroed(&device, 3 << 20).unwrap())
        .join()
        .unwrap();
    assert_eq!(pinned.as_slice().unwrap()[(3 << 20) - 1], 0.0);
}

#[test]
fn length_zero_works() {
    let stream = stream();
    let (empty, mut pinned) = (
        DeviceBuffer::<i64>::zeroed(&stream, 0).unwrap(),
        PinnedBuffer::zeroed(stream.device(), 0).unwrap(),
    );
    empty.fill(3, &stream).unwrap();
    empty.download(&mut pinned, 0, &stream).unwrap();
    assert!(
        empty
            .to_device(&far_stream())
            .unwrap()
            .to_vec()
            .unwrap()
            .is_empty()
            && pinned.as_slice().unwrap().is_empty()
    );
    let mut synced = SyncedMemory::<f32, f16>::zeros_half(&stream, 0).unwrap();
    assert!(
        synced.write_device(..).unwrap().is_empty() && synced.write_host(..).unwrap().is_empty()
    );
    synced.resize(2).unwrap();
    assert_eq!(synced.to_vec().unwrap(), [0.0; 2]);
}

#[test]
fn bad_arguments_are_errors_that_change_nothing() {
    let stream = stream();
    let buffer = DeviceBuffer::from_slice(&stream, &[1u16, 2, 3]).unwrap();
    let pinned = PinnedBuffer::zeroed(stream.device(), 4).unwrap();
    let errors = [
        DeviceBuffer::<u16>::zeroed(&stream, usize::MAX / 2).err(),
        PinnedBuffer::<f64>::zeroed(stream.device(), usize::MAX).err(),
        buffer.view(2..4).err(),
        buffer.view(..=usize::MAX).err(),
        buffer.write(&[9, 9], &stream).err(),
        buffer.read(&mut [0; 4]).err(),
        buffer.upload(&pinned, 2, &stream).err(),
        buffer.upload(&pinned, usize::MAX, &stream).err(),
        buffer.cast::<u32>().err(),
        buffer.view(1..).unwrap().cast::<u32>().err(),
    ];
    assert!(
        errors
            .iter()
            .all(|error| matches!(error, Some(Error::InvalidArgument(_)))),
        "{errors:?}"
    );
    assert!(matches!(
        DeviceBuffer::<u8>::zeroed(&stream, isize::MAX as usize),
        Err(Error::OutOfMemory { .. })
    ));
    assert_eq!(buffer.to_vec().unwrap(), [1, 2, 3]);
}
