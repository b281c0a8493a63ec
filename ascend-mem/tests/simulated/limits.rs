//! A pool runs out only when live buffers fill it.

use ascend_mem::rt::sim::Machine;
use ascend_mem::rt::sim::control::Counters;
use ascend_mem::{Error, PinnedBuffer, Pool, Stream, SyncedMemory};

use crate::patterns::*;
use crate::{on_pages_and_on_segments, stream};

const GIB: usize = 1 << 30;

/// Runs `test` with `bytes` as the pool's limit, and as all that the device has.
fn within(bytes: usize, test: impl Fn(&Stream, &Pool)) {
    for (memory, limit) in [(bytes, None), (64 * GIB, Some(bytes))] {
        on_pages_and_on_segments(Machine::new().memory(memory), || {
            let stream = stream(0);
            let pool = Pool::device(stream.device());
            pool.set_limit(limit);
            test(&stream, pool);
            assert!(pool.stats().peak_reserved <= bytes);
        });
    }
}

#[test]
fn a_growing_temporary_runs_until_live_buffers_fill_the_limit() {
    within(GIB / 2, |stream, pool| {
        let error = growing_temporary(stream, 1000).unwrap_err();
        let Error::OutOfMemory {
            used, requested, ..
        } = error
        else {
            panic!("{error}")
        };
        // Each segment has an unused end.
        let percent = if pool.stats().mapped > 0 { 98 } else { 85 };
        assert!(used + requested >= GIB / 200 * percent, "{error}");
    });
}

#[test]
fn a_small_buffer_does_not_pin_the_large_one_before_it() {
    within(GIB, |stream, pool| {
        small_between_large(stream, || pool.trim()).unwrap();
        small_between_large(stream, || Ok(())).unwrap();
    });
}

#[test]
fn a_small_pinned_buffer_does_not_pin_a_large_segment() {
    Machine::new().run(|| {
        let device = stream(0).device().clone();
        drop(PinnedBuffer::<u8>::zeroed(&device, 40 * MIB).unwrap());
        let _kept = PinnedBuffer::<u8>::zeroed(&device, 2 * MIB).unwrap();
        Pool::pinned(&device).trim().unwrap();
        assert!(Pool::pinned(&device).stats().reserved <= 8 * MIB);
    });
}

#[test]
fn a_tiny_buffer_fits_wherever_there_is_room() {
    within(256 * MIB, |stream, _| {
        tiny_after_large(stream).unwrap();
        let _nearly_all = in_use(stream, 255 * MIB).unwrap();
        in_use(stream, 4).unwrap();
    });
}

#[test]
fn a_limit_below_one_page_still_holds_a_buffer() {
    within(MIB, |stream, _| {
        (0..3).for_each(|_| drop(in_use(stream, MIB - 64).unwrap()));
    });
}

#[test]
fn each_mix_of_sizes_fits_in_a_quarter_more_than_is_live() {
    Machine::new().run(|| {
        let stream = stream(0);
        let pool = Pool::device(stream.device());
        for (largest, drifts) in [4, 32, 128]
            .into_iter()
            .flat_map(|mib| [(mib, false), (mib, true)])
        {
            for is_limited in [false, true] {
                pool.set_limit(is_limited.then(|| pool.stats().peak_requested / 4 * 5));
                pool.trim().unwrap();
                pool.reset_peaks();
                churn(&stream, 1, 5000, largest * MIB, drifts).unwrap();
            }
        }
    });
}

#[test]
fn growing_by_rows_copies_and_holds_only_a_few_times_the_contents() {
    const ROWS: usize = 2000;
    Machine::new().run(|| {
        let (stream, mut memory) = (stream(0), None);
        let counted = Counters::during(|| memory = Some(growing_rows(&stream, ROWS).unwrap()));
        assert!(counted.device_to_device + counted.host_to_device <= 5 * 1024 * ROWS as u64);
        assert!(Pool::pinned(stream.device()).stats().peak_reserved <= 12 * MIB);
        let (memory, rows) = (memory.unwrap(), (0..ROWS as u32).flat_map(|row| [row; 256]));
        assert_eq!(memory.capacity(), ROWS * 256);
        let on_device = memory.read_device(..).unwrap().to_vec().unwrap();
        assert!(rows.eq(on_device.iter().copied()) && memory.to_vec().unwrap() == on_device);
    });
}

#[test]
fn synced_memory_takes_no_spare_room_where_there_is_none() {
    within(43 * MIB, |stream, _| {
        let mut memory = SyncedMemory::<u8>::zeros(stream, 20 * MIB).unwrap();
        memory.write_device(..64).unwrap().fill(7, stream).unwrap();
        memory.resize(20 * MIB + 1).unwrap();
        assert_eq!((memory.len(), memory.get(63).unwrap()), (20 * MIB + 1, 7));
    });
}
