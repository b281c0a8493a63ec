//! The device pool on virtual memory, and when it does without.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use ascend_mem::rt::Backend;
use ascend_mem::rt::sim::control::{self, Counters};
use ascend_mem::rt::sim::{Machine, Simulator};
use ascend_mem::rt::sys::{self, Source};
use ascend_mem::{Device, DeviceBuffer, Error, Pool};

use crate::patterns::*;
use crate::{on_pages_and_on_segments, stream};

const PAGE: usize = 2 * MIB;
const CALLS: [&str; 7] = [
    "aclrtMemGetAllocationGranularity",
    "aclrtReserveMemAddress",
    "aclrtMallocPhysical",
    "aclrtMapMem",
    "aclrtUnmapMem",
    "aclrtFreePhysical",
    "aclrtReleaseMemAddress",
];

#[test]
fn a_live_buffer_pins_only_its_own_pages_with_its_padding() {
    Machine::new().run(|| {
        let stream = stream(0);
        let pool = Pool::device(stream.device());
        let before = in_use(&stream, 20 * PAGE - 64).unwrap();
        let kept = DeviceBuffer::<u8>::zeroed(&stream, 8 * PAGE).unwrap();
        drop((before, in_use(&stream, 20 * PAGE).unwrap()));
        pool.trim().unwrap();
        assert!(kept.as_raw().addr().is_multiple_of(PAGE));
        assert_eq!([pool.stats().reserved, pool.stats().mapped], [9 * PAGE; 2]);
        assert!(kept.to_vec().unwrap() == vec![0; 8 * PAGE]);
        assert_eq!(Counters::now().calls("aclrtReserveMemAddress"), 1);
    });
}

#[test]
fn a_full_pool_moves_idle_pages_and_leaves_those_of_a_busy_stream() {
    Machine::new().run(|| {
        let (stream, busy) = (stream(0), stream(0));
        let (pool, _hold) = (Pool::device(stream.device()), control::hold(busy.as_raw()));
        let size = 4 * PAGE - 64;
        let [idle, _first, held, _second] =
            [unset, unset, in_use, unset].map(|make| make(&busy, size).unwrap());
        drop((idle, held));
        pool.set_limit(Some(17 * PAGE));
        let counted = Counters::during(|| drop(unset(&stream, 5 * PAGE - 64).unwrap()));
        assert_eq!(CALLS.map(|call| counted.calls(call)), [0, 0, 1, 5, 4, 0, 0]);
        assert_eq!(counted.calls_matching("Synchronize"), 0);
    });
}

#[test]
fn a_full_pool_waits_for_its_callers_stream_before_a_stuck_one() {
    on_pages_and_on_segments(Machine::new(), || {
        let (stream, stuck) = (stream(0), stream(0));
        let _hold = control::hold(stuck.as_raw());
        let own = in_use(&stream, 30 * MIB).unwrap();
        let _between = unset(&stream, 9 * MIB).unwrap();
        drop((in_use(&stuck, 9 * MIB).unwrap(), own));
        Pool::device(stream.device()).set_limit(Some(60 * MIB));
        in_use(&stream, 35 * MIB).unwrap();
    });
}

#[test]
fn a_warm_loop_of_many_sizes_on_two_streams_makes_no_driver_call() {
    on_pages_and_on_segments(Machine::new(), || {
        let streams = [stream(0), stream(0)];
        let round = |_| {
            let (mut random, mut live) = (fastrand::Rng::with_seed(2), Vec::new());
            for _ in 0..100 {
                let size = 1 << random.u8(4..26);
                live.push(
                    in_use(&streams[random.usize(..2)], random.usize(size..2 * size)).unwrap(),
                );
                if live.len() > 8 {
                    live.swap_remove(random.usize(..8));
                }
            }
            drop(live);
            streams[0].device().synchronize().unwrap();
        };
        (0..10).for_each(round);
        let counted = Counters::during(|| (0..5).for_each(round));
        let calls = ["Malloc", "Free", "apMem", "MemAddress"];
        assert_eq!(calls.map(|part| counted.calls_matching(part)), [0; 4]);
    });
}

#[test]
fn a_heap_that_runs_out_of_addresses_reserves_more() {
    Machine::new().memory(64 * MIB).run(|| {
        let stream = stream(0);
        let small: Vec<_> = (0..60)
            .map(|_| in_use(&stream, MIB - 128).unwrap())
            .collect();
        assert_eq!(Pool::device(stream.device()).stats().mapped, 60 * MIB);
        drop(small);
        in_use(&stream, 63 * MIB).unwrap();
    });
}

#[test]
fn a_failure_while_pages_move_loses_none() {
    for call in CALLS {
        for nth in 1..=3 {
            Machine::new().memory(12 * PAGE).run(|| {
                let (stream, size) = (stream(0), 3 * PAGE - 64);
                let pool = Pool::device(stream.device());
                let make = |bytes| in_use(&stream, bytes).or_else(|_| in_use(&stream, bytes));
                control::fail_call(call, nth, 507899);
                let [first, kept, third, last] = [size; 4].map(|size| make(size).unwrap());
                drop((first, third));
                drop(make(6 * PAGE - 64).unwrap());
                assert_eq!(kept.view(size - 1..).unwrap().to_vec().unwrap(), [1]);
                drop((kept, last));
                pool.trim().or_else(|_| pool.trim()).unwrap();
                assert_eq!(pool.stats().reserved, 0);
                assert!(control::stop_failing() == [call] || nth > 1);
            });
        }
    }
}

fn assert_segments_serve() {
    let stream = stream(0);
    let buffer = DeviceBuffer::from_slice(&stream, &[1, 2]).unwrap();
    let stats = Pool::device(stream.device()).stats();
    assert_eq!((stats.reserved, stats.mapped), (PAGE, 0));
    assert_eq!(buffer.to_vec().unwrap(), [1, 2]);
}

#[test]
fn segments_serve_where_a_call_is_refused() {
    for call in &CALLS[..4] {
        Machine::new().run(|| {
            control::fail_call(call, 1, 207000);
            assert_segments_serve();
        });
    }
    Machine::new().run(|| {
        (1..=2).for_each(|nth| control::fail_call("aclrtReserveMemAddress", nth, 207001));
        assert_segments_serve();
    });
}

#[test]
fn segments_serve_where_a_call_is_missing() {
    #[derive(Debug)]
    struct Without(&'static str);
    // SAFETY: the simulator's own functions.
    unsafe impl Source for Without {
        fn symbol(&self, name: &str) -> Result<NonNull<c_void>, sys::Error> {
            Simulator::new().symbol(if name == self.0 { "nothing" } else { name })
        }
    }
    for call in CALLS {
        Machine::new().run(|| {
            Backend::install(Arc::new(Without(call))).unwrap();
            assert_segments_serve();
            ascend_mem::rt::release_caches().unwrap();
        });
    }
}

#[test]
fn the_user_can_turn_pages_off_at_any_time() {
    crate::with_segments(Machine::new()).run(assert_segments_serve);
    Machine::new().env("ASCEND_VIRTUAL_MEMORY", "no").run(|| {
        let stream = stream(0);
        let (pool, error) = (
            Pool::device(stream.device()),
            unset(&stream, 1).unwrap_err(),
        );
        assert!(
            matches!(&error, Error::InvalidArgument(text) if text.contains("ASCEND_VIRTUAL_MEMORY"))
        );
        let _both = [true, false].map(|is_wanted| {
            pool.set_virtual_memory(is_wanted);
            in_use(&stream, 1).unwrap()
        });
        assert_eq!(
            (pool.stats().reserved, pool.stats().mapped),
            (2 * PAGE, PAGE)
        );
    });
}

#[test]
fn mapped_pages_reach_another_device_at_any_offset() {
    Machine::new().run(|| {
        let (here, there, data) = (stream(0), stream(1), Vec::from_iter(0..=255u8));
        let source = DeviceBuffer::from_slice(&here, &data).unwrap();
        let target = DeviceBuffer::<u8>::zeroed(&there, 256).unwrap();
        for (to, from) in [(0, 0), (3, 3), (3, 4), (0, 1)] {
            let view = target.view(to..to + 200).unwrap();
            view.copy_from(&source.view(from..from + 200).unwrap(), &there)
                .unwrap();
            assert_eq!(view.to_vec().unwrap(), data[from..from + 200]);
        }
    });
}

#[test]
fn a_full_pool_finds_a_block_whose_work_another_thread_has_just_waited_for() {
    Machine::new().eager().run(|| {
        let device = Device::new(0).unwrap();
        let streams = [(); 2].map(|()| device.stream().unwrap());
        Pool::device(&device).set_limit(Some(2 * MIB));
        std::thread::scope(|scope| {
            let user = scope.spawn(|| {
                for stream in streams.iter().cycle().take(4000) {
                    // SAFETY: it is never read.
                    let buffer =
                        unsafe { DeviceBuffer::<u8>::uninit(stream, 3 * MIB / 2) }.unwrap();
                    buffer.view(..64).unwrap().fill(1, stream).unwrap();
                }
            });
            while !user.is_finished() {
                streams.iter().for_each(|it| it.synchronize().unwrap());
            }
        });
    });
}
