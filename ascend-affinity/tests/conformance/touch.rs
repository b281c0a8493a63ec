//! Buffers follow their thread.

use super::*;

#[test]
fn an_allocation_follows_a_thread_that_was_moved() {
    let manager = manager();
    let allocate = || {
        DeviceBuffer::<u8>::zeroed(
            &manager.current_device().unwrap().shared_stream().unwrap(),
            64,
        )
        .unwrap()
    };
    let (before, this) = (allocate(), std::thread::current());
    on_new_thread(|| manager.attach_thread(this, last(&manager)).unwrap());
    assert_eq!(
        [before.device().ordinal(), allocate().device().ordinal()],
        [0, last(&manager).0]
    );
}

#[test]
fn touch_brings_buffers_and_their_latest_values_to_the_caller_s_device() {
    let manager = manager();
    let stream = manager.current_device().unwrap().stream().unwrap();
    let mut plain = DeviceBuffer::from_slice(&stream, &[1_i32, 2, 3]).unwrap();
    let mut synced = SyncedMemory::from_slice(&stream, &[1.0_f32, 2.0, 3.0]).unwrap();
    synced
        .write_device(..1)
        .unwrap()
        .fill(9.0, &stream)
        .unwrap();

    std::thread::scope(|scope| {
        let touch = |_| {
            manager
                .touch(&mut plain)
                .and(manager.touch(&mut synced))
                .and(manager.touch(&mut None::<DeviceBuffer<u8>>))
        };
        manager
            .spawn_scoped(scope, last(&manager), touch)
            .unwrap()
            .join()
            .unwrap()
            .unwrap();
    });
    assert_eq!(
        [plain.device().ordinal(), synced.device().ordinal()],
        [last(&manager).0; 2]
    );
    assert_eq!(
        (plain.to_vec().unwrap(), synced.to_vec().unwrap()),
        (vec![1, 2, 3], vec![9.0, 2.0, 3.0])
    );
}

#[test]
fn touch_leaves_alone_what_is_there_already_or_cannot_move() {
    let manager = manager();
    let stream = manager.current_device().unwrap().stream().unwrap();
    let mut plain = DeviceBuffer::from_slice(&stream, &[1_i32]).unwrap();
    let address = plain.as_raw();
    manager.touch(&mut plain).unwrap();
    assert_eq!(plain.as_raw(), address);

    let mut view = SyncedMemory::from_slice(&stream, &[1_i32, 2])
        .unwrap()
        .view(1..)
        .unwrap();
    manager.attach(last(&manager)).unwrap();
    assert_eq!(
        manager.touch(&mut view).is_ok(),
        manager.device_count() == 1
    );
    assert_eq!(
        (view.device().ordinal(), view.to_vec().unwrap()),
        (0, vec![2])
    );
}
