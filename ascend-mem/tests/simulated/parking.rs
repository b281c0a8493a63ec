//! Memory that waits for queued work is bounded, and holds back only those who add to it.

use std::time::Duration;

use ascend_mem::rt::sim::Machine;
use ascend_mem::rt::sim::control::{self, Counters};
use ascend_mem::{DeviceBuffer, PinnedBuffer, Pool, Stream};

use crate::patterns::*;
use crate::stream;

/// Holds `busy` until the host waits for a stream or an event.
fn ahead_of(busy: &Stream, work: impl FnOnce()) {
    let (hold, waits) = (control::hold(busy.as_raw()), || {
        Counters::now().calls_matching("Synchronize")
    });
    let before = waits();
    std::thread::scope(|scope| {
        let releaser = scope.spawn(move || {
            while waits() == before {
                std::thread::sleep(Duration::from_millis(1));
            }
            drop(hold);
        });
        work();
        busy.synchronize().unwrap();
        releaser.join().unwrap();
    });
}

fn park_pinned(stream: &Stream, pool_of: &Stream, bytes: usize) {
    let pinned = PinnedBuffer::<u8>::zeroed(pool_of.device(), bytes).unwrap();
    unset(stream, 64)
        .unwrap()
        .upload(&pinned, 0, stream)
        .unwrap();
}

#[test]
fn dropped_pinned_buffers_do_not_pile_up_behind_a_busy_stream() {
    Machine::new().run(|| {
        let stream = stream(0);
        ahead_of(&stream, || uploads(&stream, 100).unwrap());
        let peak = Pool::pinned(stream.device()).stats().peak_reserved;
        assert!((256 * MIB..=270 * MIB).contains(&peak), "{peak}");
    });
}

#[test]
fn buffers_that_another_stream_reads_do_not_pile_up_past_the_users_bound() {
    Machine::new().run(|| {
        let (writer, reader) = (stream(0), stream(0));
        let pool = Pool::device(writer.device());
        pool.set_max_parked(20 * MIB);
        ahead_of(&reader, || handovers(&writer, &reader, 100).unwrap());
        assert!(pool.stats().peak_reserved <= 28 * MIB, "{pool:?}");
    });
}

#[test]
fn nor_do_they_once_their_writer_is_done_or_gone() {
    for is_new_each_time in [false, true] {
        Machine::new().run(|| {
            let (writer, reader) = (stream(0), stream(0));
            let (pool, target) = (Pool::device(writer.device()), unset(&reader, 1).unwrap());
            pool.set_max_parked(20 * MIB);
            control::occupy(reader.as_raw(), Duration::from_millis(200));
            let mut writers = Vec::new();
            for _ in 0..60 {
                writers.push(if is_new_each_time {
                    stream(0)
                } else {
                    writer.clone()
                });
                let batch = unset(&writers[writers.len() - 1], 4 * MIB).unwrap();
                batch.view(..1).unwrap().fill(1, &reader).unwrap();
                target
                    .copy_from(&batch.view(..1).unwrap(), &reader)
                    .unwrap();
            }
            let most = if is_new_each_time { 88 } else { 28 };
            assert!(pool.stats().peak_reserved <= most * MIB, "{pool:?}");
        });
    }
}

#[test]
fn an_idle_stream_does_not_wait_for_what_another_has_parked() {
    Machine::new().run(|| {
        let (busy, idle) = (stream(0), stream(0));
        let _hold = control::hold(busy.as_raw());
        Pool::pinned(busy.device()).set_max_parked(MIB);
        park_pinned(&busy, &busy, 65 * MIB);
        assert_eq!(Pool::pinned(busy.device()).stats().parked, 65 * MIB);
        let counted = Counters::during(|| drop(DeviceBuffer::from_slice(&idle, &[1]).unwrap()));
        assert_eq!(counted.calls_matching("Synchronize"), 0);
    });
}

#[test]
fn a_fault_on_another_device_fails_no_allocation() {
    Machine::new().run(|| {
        let (here, faulty) = (stream(0), stream(1));
        let pool = Pool::pinned(here.device());
        control::fault(faulty.as_raw(), 507015);
        park_pinned(&faulty, &here, 65 * MIB);
        assert_eq!(
            DeviceBuffer::from_slice(&here, &[1])
                .unwrap()
                .to_vec()
                .unwrap(),
            [1]
        );
        pool.set_max_parked(0);
        PinnedBuffer::<u8>::zeroed(here.device(), 9 * MIB).unwrap();
        assert!(faulty.synchronize().unwrap_err().is_device_fault());
    });
}
