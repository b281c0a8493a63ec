use std::sync::Arc;

use ascend_mem::rt::acl_call;
use ascend_mem::rt::sim::{Machine, control};
use ascend_mem::{Device, DeviceBuffer, Error, PinnedBuffer, Pool};

use crate::patterns::{MIB, unset};
use crate::{on_pages_and_on_segments, stream, with_segments};

#[test]
fn blocks_have_canns_alignment_and_padding() {
    Machine::new().run(|| {
        let stream = stream(0);
        let mut buffers: Vec<_> = (1..200)
            .map(|bytes| unset(&stream, bytes).unwrap())
            .collect();
        buffers.sort_by_key(|buffer| buffer.as_raw());
        for pair in buffers.windows(2) {
            let (first, next) = (pair[0].as_raw().addr(), pair[1].as_raw().addr());
            assert!(first % 64 == 0 && next - first >= pair[0].len().next_multiple_of(32) + 32);
        }
    });
}

#[test]
fn a_segment_is_split_merged_and_given_back() {
    with_segments(Machine::new()).run(|| {
        let (stream, pool) = (stream(0), Pool::device(&Device::new(0).unwrap()));
        drop(unset(&stream, 63 * MIB).unwrap());
        let parts: Vec<_> = (0..6).map(|_| unset(&stream, 10 * MIB).unwrap()).collect();
        pool.trim().unwrap();
        assert_eq!(
            (pool.stats().requested, pool.stats().reserved),
            (60 * MIB, 64 * MIB)
        );
        drop(parts);
        DeviceBuffer::<u8>::zeroed(&stream, 63 * MIB).unwrap();
        pool.trim().unwrap();
        let stats = pool.stats();
        assert_eq!(
            (
                stats.allocations,
                stats.driver_allocations,
                stats.driver_frees,
                stats.used,
                stats.reserved
            ),
            (8, 1, 1, 0, 0)
        );
    });
}

#[test]
fn out_of_memory_releases_the_cache_once_and_then_gives_the_sizes() {
    for (memory, limit) in [(64 * MIB, None), (1 << 30, Some(64 * MIB))] {
        on_pages_and_on_segments(Machine::new().memory(memory), || {
            let (stream, other) = (stream(0), stream(0));
            let pool = Pool::device(stream.device());
            pool.set_limit(limit);
            let kept = DeviceBuffer::from_slice(&stream, &[3u8; 100]).unwrap();
            // Cached, and still in use by another stream.
            DeviceBuffer::<u8>::zeroed(&other, 40 * MIB).unwrap();
            let hold = control::hold(other.as_raw());
            let releaser = std::thread::spawn(move || {
                while control::Counters::now().calls_matching("Synchronize") == 0 {
                    std::thread::yield_now();
                }
                drop(hold);
            });
            let _large = unset(&stream, 50 * MIB).unwrap();
            releaser.join().unwrap();
            assert_eq!((pool.stats().retries, pool.stats().failures), (1, 0));

            let error = unset(&stream, 20 * MIB).unwrap_err();
            // With padding, the two buffers take 192 bytes and 50 MiB + 64, in 2 and 52 MiB.
            let (requested, used, reserved) = (20 * MIB, 50 * MIB + 256, 54 * MIB);
            let expected = [
                format!("{requested} bytes requested, {used} used, {reserved} reserved"),
                format!("{used} are live, {} cached and 0 parked", reserved - used),
                format!("the largest free range has {}", 2 * MIB - 64),
            ];
            assert!(matches!(error, Error::OutOfMemory { pinned: false, .. }));
            let message = error.to_string();
            assert!(
                expected.iter().all(|part| message.contains(part)),
                "{message}"
            );
            assert_eq!(kept.to_vec().unwrap(), [3; 100]);
        });
    }
}

#[test]
fn the_pinned_pool_has_a_limit_too() {
    Machine::new().run(|| {
        let device = Device::new(0).unwrap();
        Pool::pinned(&device).set_limit(Some(MIB));
        let _first = PinnedBuffer::<u8>::zeroed(&device, MIB).unwrap();
        assert!(matches!(
            PinnedBuffer::<u8>::zeroed(&device, 1),
            Err(Error::OutOfMemory { pinned: true, .. })
        ));
    });
}

#[test]
fn segments_for_small_blocks_make_way_for_large_ones_and_a_loop_of_both_settles() {
    with_segments(Machine::new()).run(|| {
        let (stream, pool) = (stream(0), Pool::device(&Device::new(0).unwrap()));
        let round = || {
            drop([(); 40].map(|()| unset(&stream, MIB / 2).unwrap()));
            drop(unset(&stream, 29 * MIB).unwrap());
            pool.stats()
        };
        assert_eq!(round().reserved, 30 * MIB);
        assert_eq!(round().driver_allocations, round().driver_allocations);
    });
}

#[test]
fn a_block_whose_last_handles_go_at_once_is_freed_once() {
    Machine::new().run(|| {
        let (stream, start) = (stream(0), std::sync::Barrier::new(2));
        let buffers: Vec<_> = (0..50_000).map(|_| unset(&stream, 64).unwrap()).collect();
        std::thread::scope(|scope| {
            for handles in [buffers.clone(), buffers] {
                scope.spawn(|| drop((start.wait(), handles)));
            }
        });
        assert_eq!(Pool::device(stream.device()).stats().used, 0);
    });
}

#[test]
fn rising_sizes_do_not_pile_up_in_the_cache() {
    on_pages_and_on_segments(Machine::new(), || {
        let stream = stream(0);
        (1..100).for_each(|step| drop(unset(&stream, step * MIB).unwrap()));
        assert!(Pool::device(stream.device()).stats().peak_reserved <= 100 * MIB);
    });
}

#[test]
fn short_lived_streams_share_their_memory() {
    Machine::new().run(|| {
        (0..200).for_each(|_| drop(DeviceBuffer::<u8>::zeroed(&stream(0), 3 * MIB).unwrap()));
        assert_eq!(
            Pool::device(&Device::new(0).unwrap()).stats().peak_reserved,
            4 * MIB
        );
    });
}

#[test]
fn adopted_memory_is_checked_and_freed_once_after_its_work() {
    struct Outside(Device, usize);
    impl Drop for Outside {
        fn drop(&mut self) {
            // SAFETY: allocated below, on the bound device.
            unsafe {
                acl_call!(self.0, aclrtFree(std::ptr::without_provenance_mut(self.1))).unwrap()
            };
        }
    }
    Machine::new().run(|| {
        let (stream, mut pointer) = (stream(0), std::ptr::null_mut());
        let device = stream.device();
        // SAFETY: 64 bytes, to which aclrtMalloc adds 32, and which `owner` frees.
        unsafe {
            acl_call!(device, aclrtMalloc(&mut pointer, 64, 0)).unwrap();
            let owner = Arc::new(Outside(device.clone(), pointer.addr()));
            assert!(DeviceBuffer::<f32>::from_raw(device, pointer, 96, 17, owner.clone()).is_err());
            assert!(
                DeviceBuffer::<f32>::from_raw(
                    device,
                    pointer.wrapping_byte_add(32),
                    64,
                    1,
                    owner.clone()
                )
                .is_err()
            );
            let adopted = DeviceBuffer::<f32>::from_raw(device, pointer, 96, 16, owner).unwrap();
            adopted.fill(1.5, &stream).unwrap();
            let copy = adopted.to_device(&stream).unwrap();
            drop(adopted);
            assert_eq!(
                (
                    control::Counters::now().calls("aclrtFree"),
                    copy.to_vec().unwrap()
                ),
                (1, vec![1.5; 16])
            );
        }
    });
}
