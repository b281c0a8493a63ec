//! The feeder's memory and counters.

use std::thread;
use std::time::Duration;

use ascend_mem::Pool;
use ascend_sim::Machine;
use ascend_sim::control::{self, Counters};
use ascend_tdt::{DType, DeviceBuffer, Error, Feeder, Stage, Stream, Transport};

use crate::on_each_transport;

const MIB: usize = 1 << 20;

/// An endless feed of `len` copies of each index.
fn counting(stream: &Stream, transport: Transport, depth: usize, len: usize) -> Feeder {
    let builder = Feeder::builder(stream)
        .transport(transport)
        .producers(2)
        .depth(depth);
    let feeder = builder.spawn(move |batch| {
        let index = batch.index();
        batch.tensor::<u64>(&[len])?.fill(index);
        Ok(Some(()))
    });
    feeder.unwrap()
}

/// Takes a batch if one comes soon, and queues a copy of its first elements to its line of the log.
fn log_next(feeder: &mut Feeder, log: &DeviceBuffer<u64>, patience: Duration) -> bool {
    let batch = match feeder.next_timeout(patience).unwrap() {
        Err(Error::Timeout) => return false,
        batch => batch.unwrap(),
    };
    let (first, start) = (
        batch.tensors[0].buffer().unwrap().view(..8).unwrap(),
        batch.index as usize * 8,
    );
    log.view(start..start + 8)
        .unwrap()
        .copy_from(&first, feeder.stream())
        .unwrap();
    true
}

#[test]
fn a_held_stream_stops_the_host_at_the_depth_and_no_batch_is_overwritten() {
    for machine in [Machine::new(), Machine::new().eager()] {
        on_each_transport(machine, |stream, transport| {
            const DEPTH: usize = 200;
            let log = DeviceBuffer::zeroed(stream, 3 * DEPTH * 8).unwrap();
            let hold = control::hold(stream.as_raw());
            let mut feeder = counting(stream, transport, DEPTH, 8);
            assert!((0..DEPTH).all(|_| log_next(&mut feeder, &log, crate::LONG)));
            assert!(!log_next(&mut feeder, &log, Duration::from_millis(100)));
            assert_eq!(Counters::now().host_to_device, DEPTH as u64 * 64);
            while feeder.waiting_for() != Stage::Device {
                thread::sleep(Duration::from_millis(1));
            }
            drop(hold);
            assert!((DEPTH..3 * DEPTH).all(|_| log_next(&mut feeder, &log, crate::LONG)));
            let expected = (0..3 * DEPTH as u64).flat_map(|index| [index; 8]);
            assert!(log.to_vec().unwrap().into_iter().eq(expected));
        });
    }
}

#[test]
fn it_can_be_dropped_while_its_stream_is_held() {
    on_each_transport(Machine::new(), |stream, transport| {
        let log = DeviceBuffer::zeroed(stream, 24).unwrap();
        let hold = control::hold(stream.as_raw());
        let mut feeder = counting(stream, transport, 3, 8);
        assert!((0..3).all(|_| log_next(&mut feeder, &log, crate::LONG)));
        assert!(!log_next(&mut feeder, &log, Duration::from_millis(30)));
        drop(feeder);
        // It would get the same blocks if they had been freed under the queued copies.
        let other = counting(stream, transport, 3, 8).nth(2).unwrap().unwrap();
        drop((hold, other));
        assert_eq!(log.to_vec().unwrap(), [[0; 8], [1; 8], [2; 8]].concat());
    });
}

#[test]
fn in_steady_state_it_allocates_nothing_and_holds_no_more_than_its_depth() {
    for machine in [Machine::new(), Machine::new().eager()] {
        on_each_transport(machine, |stream, transport| {
            const DEPTH: usize = 3;
            const BYTES: usize = 2 * MIB - 64;
            let log = DeviceBuffer::zeroed(stream, 100 * 8).unwrap();
            // The hold fills the pipeline, whatever the threads' pace.
            let hold = control::hold(stream.as_raw());
            let mut feeder = counting(stream, transport, DEPTH, BYTES / 8);
            let mut take =
                |count| assert!((0..count).all(|_| log_next(&mut feeder, &log, crate::LONG)));
            take(DEPTH);
            drop(hold);
            let counted = Counters::during(|| take(60));
            assert_eq!(
                counted.calls_matching("Malloc") + counted.calls_matching("Free"),
                0
            );
            let [on_device, pinned] = [Pool::device, Pool::pinned]
                .map(|pool| pool(stream.device()).stats().peak_reserved);
            // The log has a segment of its own.
            assert_eq!([on_device - 2 * MIB, pinned], [DEPTH * 2 * MIB; 2]);
        });
    }
}

#[test]
fn memory_follows_the_largest_batch_when_sizes_change() {
    const DEPTH: usize = 2;
    const LARGEST: usize = 24 * MIB;
    let orders: [fn(u64) -> usize; 3] = [
        |index| (index as usize + 1) * MIB,
        |index| LARGEST - index as usize * MIB,
        |index| fastrand::Rng::with_seed(index).usize(..LARGEST),
    ];
    for size_of_batch in orders {
        on_each_transport(Machine::new(), |stream, transport| {
            // Without a limit, how many free pages it caches depends on the threads' timing.
            Pool::device(stream.device()).set_limit(Some(DEPTH * LARGEST * 5 / 4));
            let builder = Feeder::builder(stream).transport(transport).depth(DEPTH);
            let feeder = builder.spawn(move |batch| {
                if batch.index() >= 24 {
                    return Ok(None);
                }
                batch.bytes(DType::U8, &[size_of_batch(batch.index())])?;
                Ok(Some(()))
            });
            assert_eq!(feeder.unwrap().map(Result::unwrap).count(), 24);
            for pool in [Pool::device, Pool::pinned] {
                let stats = pool(stream.device()).stats();
                assert!(stats.peak_requested <= DEPTH * LARGEST, "{stats:?}");
            }
            let pinned = Pool::pinned(stream.device()).stats();
            assert!(
                pinned.peak_reserved <= DEPTH * LARGEST * 3 / 2,
                "{pinned:?}"
            );
        });
    }
}

#[test]
fn the_counters_name_the_slow_stage() {
    const SLOW: Duration = Duration::from_millis(40);
    on_each_transport(Machine::new().eager(), |stream, transport| {
        let cases = [
            (Stage::Producer, false),
            (Stage::Link, false),
            (Stage::Device, false),
            (Stage::Device, true),
        ];
        for (slow, synchronizes) in cases {
            let time_of = move |stage| if stage == slow { SLOW } else { Duration::ZERO };
            control::set_link(u64::MAX, time_of(Stage::Link));
            let feeder =
                Feeder::builder(stream)
                    .transport(transport)
                    .depth(3)
                    .spawn(move |batch| {
                        thread::sleep(time_of(Stage::Producer));
                        batch.tensor::<u8>(&[64])?;
                        Ok(Some(()))
                    });
            let mut feeder = feeder.unwrap();
            assert_eq!(feeder.stats().bottleneck(), None);
            for _ in feeder.by_ref().take(12).map(Result::unwrap) {
                control::occupy(stream.as_raw(), time_of(Stage::Device));
                if synchronizes {
                    stream.synchronize().unwrap();
                }
            }
            let stats = feeder.stats();
            assert_eq!(stats.bottleneck(), Some(slow), "{stats}");
            assert!(
                stats.producing >= 12 * time_of(Stage::Producer)
                    && stats.transferring >= 12 * time_of(Stage::Link)
            );
            stream.synchronize().unwrap();
        }
    });
}

#[test]
fn a_feeder_that_times_out_names_the_producer() {
    on_each_transport(Machine::new(), |stream, transport| {
        let (request, requests) = crossbeam_channel::bounded::<()>(0);
        let builder = Feeder::builder(stream).transport(transport);
        let mut feeder = builder.spawn(move |_| Ok(requests.recv().ok())).unwrap();
        let error = feeder.next_timeout(Duration::ZERO).unwrap().unwrap_err();
        assert!(error.to_string().contains("producer"), "{error}");
        assert_eq!(feeder.waiting_for(), Stage::Producer);
        drop(request);
    });
}
