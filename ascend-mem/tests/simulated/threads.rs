//! A thread that waits for the device holds up no other.

use std::thread;
use std::time::Duration;

use ascend_mem::rt::sim::Machine;
use ascend_mem::rt::sim::control::{self, Counters, Hold};
use ascend_mem::{Device, DeviceBuffer, Stream, SyncedMemory};

use crate::stream;

fn wait_for_synchronizes(count: u64) {
    while Counters::now().calls("aclrtSynchronizeStream") < count {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `queue` while another thread is inside `wait`, which the hold keeps from returning.
fn while_waiting(hold: Hold, wait: impl FnOnce() + Send, queue: impl FnOnce()) {
    let before = Counters::now().calls("aclrtSynchronizeStream");
    thread::scope(|scope| {
        scope.spawn(wait);
        wait_for_synchronizes(before + 1);
        queue();
        drop(hold);
    });
}

fn plain_and_mirrored(test: impl Fn(&Stream, &DeviceBuffer<u8>)) {
    for is_mirrored in [false, true] {
        Machine::new().run(|| {
            let stream = stream(0);
            let mut memory = SyncedMemory::<u8>::zeros(&stream, 64).unwrap();
            let buffer = match is_mirrored {
                true => memory.write_device(..),
                false => DeviceBuffer::zeroed(&stream, 64),
            };
            test(&stream, &buffer.unwrap());
        });
    }
}

#[test]
fn a_buffer_is_used_at_once_while_another_thread_waits_to_read_it() {
    plain_and_mirrored(|stream, x| {
        let hold = control::hold(stream.as_raw());
        x.fill(1, stream).unwrap();
        let read = || assert_eq!(x.to_vec().unwrap(), [2; 64]);
        while_waiting(hold, read, || {
            x.to_device(stream).unwrap();
            x.fill(2, stream).unwrap();
        });
    });
}

#[test]
fn a_buffer_is_used_at_once_while_another_thread_waits_to_copy_it_to_another_device() {
    plain_and_mirrored(|near, x| {
        let (far, hold) = (stream(1), control::hold(near.as_raw()));
        x.fill(1, near).unwrap();
        let copy = || assert_eq!(x.to_device(&far).unwrap().to_vec().unwrap(), [1; 64]);
        while_waiting(hold, copy, || drop(x.to_device(near).unwrap()));
    });
}

#[test]
fn synced_memory_is_used_on_the_device_at_once_while_another_thread_waits_to_read_it() {
    let reads: [fn(&SyncedMemory<u8>) -> u8; 2] = [
        |memory| memory.read_host(..).unwrap()[0],
        |memory| memory.get(0).unwrap(),
    ];
    for read in reads {
        Machine::new().run(|| {
            let stream = stream(0);
            let mut memory = SyncedMemory::<u8>::zeros(&stream, 64).unwrap();
            let (x, hold) = (
                memory.write_device(..).unwrap(),
                control::hold(stream.as_raw()),
            );
            x.fill(1, &stream).unwrap();
            let wait = || assert_eq!(read(&memory), 1);
            while_waiting(hold, wait, || drop(x.to_device(&stream).unwrap()));
        });
    }
}

#[test]
fn a_reader_that_a_write_has_overtaken_lets_other_reads_pass_but_no_second_write() {
    Machine::new().run(|| {
        let (first, second) = (stream(0), stream(0));
        let [first_hold, second_hold] = [&first, &second].map(|one| control::hold(one.as_raw()));
        let x = DeviceBuffer::<u8>::zeroed(&first, 64).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| assert_eq!(x.to_vec().unwrap(), [1; 64]));
            wait_for_synchronizes(1);
            x.fill(1, &second).unwrap();
            drop(first_hold);
            wait_for_synchronizes(2);
            x.to_device(&second).unwrap();
            scope.spawn(|| x.fill(2, &first).unwrap());
            drop(second_hold);
        });
        assert_eq!(x.to_vec().unwrap(), [2; 64]);
    });
}

#[test]
fn the_host_orders_two_streams_when_no_event_id_is_free() {
    Machine::new().soc("Ascend310P3").run(|| {
        let [stuck, writer, reader] = [0; 3].map(stream);
        let hold = control::hold(stuck.as_raw());
        (0..1023).for_each(|_| drop(stuck.record_event().unwrap()));
        let x = DeviceBuffer::from_slice(&writer, &[1, 2]).unwrap();
        let counted = Counters::during(|| {
            assert_eq!(x.to_device(&reader).unwrap().to_vec().unwrap(), [1, 2]);
        });
        assert_eq!(counted.calls("aclrtStreamWaitEvent"), 0);
        drop(hold);
    });
}

/// That stream could hold a collective that waits for this very push.
#[test]
fn after_a_move_a_push_does_not_wait_for_a_stream_of_the_old_device() {
    let machine = Machine::new().timeout(Duration::from_secs(20));
    machine.run(|| {
        let [old, new] = [0, 1].map(|id| Device::new(id).unwrap().stream().unwrap());
        let mut memory = SyncedMemory::from_slice(&old, &[1i32; 32]).unwrap();
        memory.write_device(..16).unwrap().fill(2, &old).unwrap();
        old.synchronize().unwrap();
        memory.pull(..16, &old).unwrap();
        memory.move_to(&new).unwrap();
        let _hold = control::hold(old.as_raw());
        let _later = DeviceBuffer::<u8>::zeroed(&old, 64).unwrap();
        let found = memory.read_device(..).unwrap().to_vec().unwrap();
        assert_eq!(found, [[2; 16], [1; 16]].concat());
    });
}
