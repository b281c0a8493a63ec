use ascend_mem::{DeviceBuffer, Error, Head, PinnedBuffer, SyncedMemory, bf16, f16};

use crate::{far_stream, numbers, stream};

#[test]
fn a_kept_device_handle_is_never_stale_and_never_hides_a_write() {
    let stream = stream();
    let mut memory = SyncedMemory::zeros(&stream, 4).unwrap();
    let handle = memory.write_device(..).unwrap();
    for value in [1, 2] {
        handle.fill(value, &stream).unwrap();
        assert_eq!(*memory.read_host(..).unwrap(), [value; 4]);
    }
    memory.set(0, 3).unwrap();
    assert_eq!(handle.to_vec().unwrap(), [3, 2, 2, 2]);
}

#[test]
fn a_view_keeps_its_parent_alive_and_coherent() {
    let stream = stream();
    let mut parent = SyncedMemory::from_slice(&stream, &[1, 2, 3, 4]).unwrap();
    parent.push(.., &stream).unwrap();
    let mut view = parent.view(1..3).unwrap();
    view.write_device(1..).unwrap().fill(9, &stream).unwrap();
    parent.set(1, 8).unwrap();
    assert_eq!(
        parent.heads(),
        [
            (0..1, Head::Synced),
            (1..2, Head::Host),
            (2..3, Head::Device),
            (3..4, Head::Synced)
        ]
    );
    assert_eq!(
        (parent.head(), parent.to_vec().unwrap()),
        (Head::Mixed, vec![1, 8, 9, 4])
    );
    assert!(matches!(parent.resize(5), Err(Error::InUse(_))));
    drop(parent);
    assert!(matches!(
        view.set_data(&[0; 3]),
        Err(Error::InvalidArgument(_))
    ));
    assert_eq!(view.to_vec().unwrap(), [8, 9]);
}

#[test]
fn a_host_slice_rules_out_conflicting_uses_through_other_handles() {
    let stream = stream();
    let mut memory = SyncedMemory::from_slice(&stream, &[1, 2, 3, 4]).unwrap();
    let (mut view, handle) = (memory.view(..).unwrap(), memory.read_device(..).unwrap());
    let in_use = |error: Option<Error>| matches!(error, Some(Error::InUse(_)));

    let shared = memory.read_host(..2).unwrap();
    assert!(
        [
            handle.fill(0, &stream).err(),
            view.set(1, 0).err(),
            view.zero().err(),
            view.write_device(..).err()
        ]
        .into_iter()
        .all(in_use)
    );
    view.write_device(2..).unwrap().fill(5, &stream).unwrap();
    assert_eq!(
        (&*shared, handle.to_vec().unwrap()),
        (&[1, 2][..], vec![1, 2, 5, 5])
    );
    drop(shared);

    let exclusive = memory.write_host(..2).unwrap();
    assert!(
        [
            handle.to_vec().err(),
            view.get(0).err(),
            view.push(.., &stream).err(),
            view.try_clone().err()
        ]
        .into_iter()
        .all(in_use)
    );
    drop(exclusive);
    assert_eq!(view.to_vec().unwrap(), [1, 2, 5, 5]);
}

#[test]
fn writing_part_of_an_element_keeps_the_rest() {
    let stream = stream();
    let mut memory =
        SyncedMemory::from_slice(&stream, &[u32::from_ne_bytes([1, 2, 3, 4])]).unwrap();
    memory
        .overwrite_device(..)
        .unwrap()
        .into_bytes()
        .view(1..2)
        .unwrap()
        .fill(9, &stream)
        .unwrap();
    assert_eq!(memory.get(0).unwrap().to_ne_bytes(), [1, 9, 3, 4]);
}

#[test]
fn no_offset_widens_a_copy_over_newer_bytes() {
    let (stream, data) = (stream(), numbers(300));
    for start in 64..128 {
        // The device is newer below `start`, and the host from there on.
        let mut memory = SyncedMemory::from_slice(&stream, &data).unwrap();
        memory
            .overwrite_device(..start)
            .unwrap()
            .fill(255, &stream)
            .unwrap();
        memory.push(start.., &stream).unwrap();
        let expected = [&vec![255; start], &data[start..]].concat();
        assert_eq!(
            memory.read_device(..).unwrap().to_vec().unwrap(),
            expected,
            "push at {start}"
        );

        memory.write_device(..).unwrap();
        memory.overwrite_host(..start).unwrap().fill(254);
        memory.pull(start.., &stream).unwrap();
        assert_eq!(
            memory.to_vec().unwrap(),
            [&vec![254; start], &data[start..]].concat(),
            "pull at {start}"
        );
    }
}

#[test]
fn length_capacity_and_zeroing_work_as_in_mycaffe() {
    let mut memory = SyncedMemory::with_capacity(&stream(), 4).unwrap();
    assert_eq!(
        (memory.len(), memory.capacity(), memory.is_half()),
        (0, 4, false)
    );
    memory.set_data(&[1, 2, 3, 4]).unwrap();
    memory.resize(2).unwrap();
    memory.zero().unwrap();
    memory.resize(5).unwrap();
    assert_eq!(
        (memory.capacity(), memory.to_vec().unwrap()),
        (5, vec![0, 0, 3, 4, 0])
    );
    assert!(
        memory.get(5).is_err()
            && memory.set(5, 1).is_err()
            && memory.write(4, &[1, 1]).is_err()
            && memory.resize(usize::MAX).is_err()
    );
    memory.resize(1).unwrap();
    memory.zero_all().unwrap();
    memory.resize(5).unwrap();
    assert_eq!(memory.to_vec().unwrap(), [0; 5]);

    memory.set_tag("weights");
    assert_eq!(
        (memory.tag::<&str>(), memory.tag::<u8>()),
        (Some(&"weights"), None)
    );
    memory.resize(0).unwrap();
    let clone = memory.try_clone().unwrap();
    assert_eq!(
        (clone.len(), clone.capacity(), clone.tag::<&str>()),
        (0, 5, None)
    );
}

#[test]
fn half_storage_rounds_on_the_device_and_survives_growth_and_moves() {
    let (stream, far, values) = (stream(), far_stream(), [0.1, 70000.0, -1.5]);
    let mut memory = SyncedMemory::<f32, f16>::from_slice_half(&stream, &values).unwrap();
    // IEEE 754's nearest values.
    assert_eq!(
        memory
            .read_device(..)
            .unwrap()
            .cast::<u16>()
            .unwrap()
            .to_vec()
            .unwrap(),
        [0x2E66, 0x7C00, 0xBE00]
    );
    assert_eq!(memory.to_vec().unwrap(), values);
    memory.write_device(..).unwrap();
    memory.resize(4).unwrap();
    memory.move_to(&far).unwrap();
    assert!(memory.is_half() && memory.device() == far.device());
    assert_eq!(
        memory.try_clone().unwrap().to_vec().unwrap(),
        [1638.0 / 16384.0, f32::INFINITY, -1.5, 0.0]
    );

    let memory = SyncedMemory::<f32, bf16>::from_slice_half(&stream, &values).unwrap();
    assert_eq!(
        memory
            .read_device(..)
            .unwrap()
            .cast::<u16>()
            .unwrap()
            .to_vec()
            .unwrap(),
        [0x3DCD, 0x4789, 0xBFC0]
    );
}

#[test]
fn a_transfer_of_many_pieces_changes_nothing_if_its_last_element_is_lent() {
    const LEN: usize = 3000;
    let (stream, data) = (stream(), [0x0102u16; LEN]);
    let (near, far) = (
        DeviceBuffer::from_slice(&stream, &data).unwrap(),
        DeviceBuffer::from_slice(&far_stream(), &data).unwrap(),
    );
    let mut pinned = PinnedBuffer::from_slice(stream.device(), &data).unwrap();
    let mut memory = SyncedMemory::from_slice(&stream, &[7u16; LEN]).unwrap();
    // It starts off 64 bytes, so each transfer has a piece up to that boundary, and the rest.
    let handle = memory.read_device(1..).unwrap();
    let lent = memory.write_host(LEN - 1..).unwrap();
    let errors = [
        handle.write(&data[1..], &stream),
        handle.fill(0x0102, &stream),
        handle.upload(&pinned, 1, &stream),
        handle.copy_from(&near.view(1..).unwrap(), &stream),
        handle.copy_from(&far.view(1..).unwrap(), &stream),
        handle.download(&mut pinned, 1, &stream),
        near.view(1..).unwrap().copy_from(&handle, &stream),
    ];
    drop(lent);
    let in_use = |result: &Result<(), Error>| matches!(result, Err(Error::InUse(_)));
    assert!(errors.iter().all(in_use), "{errors:?}");
    assert!(memory.to_vec().unwrap() == [7; LEN]);
    assert!(near.to_vec().unwrap() == data && pinned.as_slice().unwrap() == data);
}
