//! The simulator's HCCL through its C functions, with nothing to keep the caller safe.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Arc, Barrier, LazyLock};

use ascend_hccl::rt::acl_call;
use ascend_hccl::{DType, Device, DeviceBuffer, Reduction, RootInfo, Stream};
use ascend_mem::PinnedBuffer;
use ascend_sim::{FindingKind, Machine, Simulator, control};
use ascend_sys::hccl::*;

use crate::devices;

static HCCL: LazyLock<Hccl> = LazyLock::new(|| Hccl::new(Arc::new(Simulator::new())));
const I32: HcclDataType = HCCL_DATA_TYPE_INT32;

/// The simulator checks every address, so no argument below can harm the test.
macro_rules! hccl {
    ($name:ident($($argument:expr),*)) => {{
        let function = HCCL.$name().unwrap();
        #[allow(clippy::macro_metavars_in_unsafe)]
        // SAFETY: host pointers are to live values, and the simulator checks all others.
        unsafe { function($($argument),*) }
    }};
}

struct Rank {
    rank: u32,
    comm: HcclComm,
    stream: Stream,
    /// Sixteen elements, which are all the rank plus one.
    data: DeviceBuffer<i32>,
}

impl Rank {
    fn at(&self, element: usize) -> *mut c_void {
        self.data.as_raw().wrapping_byte_add(4 * element)
    }

    fn sum(&self, from: usize, to: usize, count: u64, stream: &Stream) -> HcclResult {
        let (from, to) = (self.at(from), self.at(to));
        hccl!(HcclAllReduce(
            from,
            to,
            count,
            I32,
            HCCL_REDUCE_SUM,
            self.comm,
            stream.as_raw()
        ))
    }

    /// Waits, and gives the kinds of the findings so far.
    fn findings(&self) -> Vec<FindingKind> {
        let findings = control::take_findings();
        self.stream.synchronize().unwrap();
        findings.iter().map(|finding| finding.kind).collect()
    }
}

fn on_raw_ranks(size: u32, test: impl Fn(&Rank) + Sync) {
    let all = devices(size);
    let info = RootInfo::new(&all[0]).unwrap();
    let run = |rank: u32, device: &Device| {
        let (_bound, mut comm) = (device.bind().unwrap(), null_mut());
        let info = info.as_bytes().as_ptr().cast();
        assert_eq!(hccl!(HcclCommInitRootInfo(size, info, rank, &mut comm)), 0);
        let stream = device.stream().unwrap();
        let data = DeviceBuffer::from_slice(&stream, &[rank as i32 + 1; 16]).unwrap();
        stream.synchronize().unwrap();
        let rank = Rank {
            rank,
            comm,
            stream,
            data,
        };
        test(&rank);
        rank.stream.synchronize().unwrap();
        assert_eq!(hccl!(HcclCommDestroy(comm)), 0);
    };
    std::thread::scope(|scope| {
        for (rank, device) in (0..).zip(&all) {
            scope.spawn(move || run(rank, device));
        }
    });
}

#[test]
fn bad_arguments_give_huaweis_codes() {
    Machine::new().run(|| {
        on_raw_ranks(1, |it| {
            let (a, b, comm, stream) = (it.at(0), it.at(8), it.comm, it.stream.as_raw());
            let codes = [
                (
                    hccl!(HcclAllReduce(a, b, 1, I32, 0, comm, null_mut())),
                    HCCL_E_PTR,
                ),
                (
                    hccl!(HcclAllReduce(a, b, 1, I32, 0, null_mut(), stream)),
                    HCCL_E_PTR,
                ),
                (
                    hccl!(HcclReduce(a, null_mut(), 1, I32, 0, 0, comm, stream)),
                    HCCL_E_PTR,
                ),
                (
                    hccl!(HcclAllReduce(a, b, 1 << 35, I32, 0, comm, stream)),
                    HCCL_E_PARA,
                ),
                (
                    hccl!(HcclBroadcast(a, 1, I32, 1, comm, stream)),
                    HCCL_E_PARA,
                ),
                (
                    hccl!(HcclAlltoAll(a, 1, I32, a, 1, I32, comm, stream)),
                    HCCL_E_PARA,
                ),
                (
                    hccl!(HcclAlltoAll(a, 1, I32, b, 2, I32, comm, stream)),
                    HCCL_E_PARA,
                ),
                (
                    hccl!(HcclAllReduce(a, b, 1, I32, 4, comm, stream)),
                    HCCL_E_NOT_SUPPORT,
                ),
                (
                    hccl!(HcclAllGather(a, b, 1, 99, comm, stream)),
                    HCCL_E_NOT_SUPPORT,
                ),
                (
                    hccl!(HcclSend(a, 1, I32, 0, comm, stream)),
                    HCCL_E_NOT_SUPPORT,
                ),
                (
                    hccl!(HcclSend(null_mut(), 0, I32, 0, comm, stream)),
                    HCCL_SUCCESS,
                ),
                (hccl!(HcclBarrier(comm, stream)), HCCL_SUCCESS),
            ];
            assert_eq!(codes.map(|it| it.0), codes.map(|it| it.1));
        });
    });
}

/// The two tables were written apart, each from Huawei's pages.
#[test]
fn the_wrapper_and_the_simulator_agree_on_each_chips_reductions() {
    use DType::*;
    for soc in [
        "Ascend910A",
        "Ascend910B3",
        "Ascend910_9391",
        "Ascend310P3",
        "Ascend950PR_9599",
    ] {
        Machine::new().soc(soc).run(|| {
            on_raw_ranks(1, |it| {
                let dtypes = [I8, I16, I32, F16, F32, I64, U64, U8, U16, U32, F64, BF16];
                let ops = [
                    Reduction::Sum,
                    Reduction::Product,
                    Reduction::Max,
                    Reduction::Min,
                ];
                let (data, stream) = (it.at(0), it.stream.as_raw());
                for (raw, dtype) in (0..).zip(dtypes) {
                    for (op, reduction) in (0..).zip(ops) {
                        let code = hccl!(HcclAllReduce(data, data, 1, raw, op, it.comm, stream));
                        let has = reduction.is_supported(it.stream.device().family(), dtype);
                        assert_eq!(
                            code,
                            [HCCL_E_NOT_SUPPORT, 0][usize::from(has)],
                            "{reduction} {dtype}"
                        );
                    }
                }
            });
        });
    }
}

#[test]
fn what_hardware_lets_pass_is_a_finding() {
    use FindingKind::*;
    Machine::new().run(|| {
        on_raw_ranks(1, |it| {
            let (stream, device) = (&it.stream, it.stream.device());
            assert_eq!((it.sum(0, 2, 4, stream), it.findings()), (0, vec![Overlap]));
            assert_eq!(
                (it.sum(0, 0, 1 << 34, stream), it.findings()),
                (0, vec![OutOfBounds; 2])
            );
            let sum = |data| {
                hccl!(HcclAllReduce(
                    data,
                    data,
                    1,
                    I32,
                    0,
                    it.comm,
                    stream.as_raw()
                ))
            };
            assert_eq!(
                (sum(it.at(0).wrapping_byte_add(1)), it.findings()),
                (0, vec![Misaligned])
            );
            let pinned = PinnedBuffer::<i32>::zeroed(device, 1).unwrap();
            assert_eq!(
                (sum(pinned.as_raw()), it.findings()),
                (0, vec![WrongDevice])
            );

            // Their operands are apart, but they share the communicator.
            let other = device.stream().unwrap();
            assert_eq!([it.sum(0, 0, 4, stream), it.sum(8, 8, 4, &other)], [0, 0]);
            assert_eq!(it.findings(), [Race]);
        });
    });
    let verdict = Machine::new().try_run(|| {
        on_raw_ranks(1, |it| {
            it.sum(0, 0, 4, &it.stream);
            hccl!(HcclCommDestroy(it.comm));
        });
    });
    if let Some(verdict) = verdict {
        crate::assert_says(
            verdict.unwrap_err(),
            &["Race in HcclCommDestroy", "not waited for"],
        );
    }
}

#[test]
fn the_forms_with_unequal_parts_follow_their_displacements() {
    Machine::new().run(|| {
        on_raw_ranks(2, |it| {
            let (counts, starts) = ([1u64, 2], [3u64, 0]);
            let (counts, starts) = (counts.as_ptr().cast(), starts.as_ptr().cast());
            let (own, comm, stream) = (u64::from(it.rank) + 1, it.comm, it.stream.as_raw());
            let gathered = hccl!(HcclAllGatherV(
                it.at(8),
                own,
                it.at(0),
                counts,
                starts,
                I32,
                comm,
                stream
            ));
            let reduced = hccl!(HcclReduceScatterV(
                it.at(0),
                counts,
                starts,
                it.at(4),
                own,
                I32,
                0,
                comm,
                stream
            ));
            assert_eq!((gathered, reduced, it.findings()), (0, 0, vec![]));
            let expected = [[2, 2, 1, 1, 2, 1], [2, 2, 2, 1, 4, 4]][it.rank as usize];
            assert_eq!(it.data.to_vec().unwrap()[..6], expected);
        });
    });
}

/// Outside a group, two ranks that both send first are in a deadlock.
#[test]
fn a_group_holds_its_transfers_until_its_outermost_end() {
    Machine::new().run(|| {
        on_raw_ranks(2, |it| {
            let (peer, comm, stream) = (1 - it.rank, it.comm, it.stream.as_raw());
            let codes = [
                hccl!(HcclGroupStart()),
                hccl!(HcclGroupStart()),
                hccl!(HcclSend(it.at(0), 1, I32, peer, comm, stream)),
                hccl!(HcclGroupEnd()),
                hccl!(HcclRecv(it.at(8), 1, I32, peer, comm, stream)),
            ];
            let received = || it.data.to_vec().unwrap()[8] as u32;
            assert_eq!((codes, received()), ([0; 5], it.rank + 1));
            assert_eq!((hccl!(HcclGroupEnd()), it.findings()), (0, vec![]));
            assert_eq!(received(), peer + 1);
            assert_eq!(hccl!(HcclGroupEnd()), HCCL_E_NOT_SUPPORT);
        });
    });
}

/// Rank 1 downloads to pinned memory before a broadcast, and rank 0 to the same place after it.
/// Gives the findings, once `first` and then the other rank have queued all that.
fn pass_through_the_host(root: u32, first: u32) -> Vec<FindingKind> {
    let pinned = PinnedBuffer::<i32>::zeroed(&devices(1)[0], 16).unwrap();
    let (host, turn) = (pinned.as_raw().expose_provenance(), Barrier::new(2));
    let found = std::sync::Mutex::new(Vec::new());
    on_raw_ranks(2, |it| {
        let (stream, host) = (
            it.stream.as_raw(),
            std::ptr::with_exposed_provenance_mut(host),
        );
        let scratch = DeviceBuffer::<i32>::zeroed(&it.stream, 16).unwrap();
        let broadcast = || {
            assert_eq!(
                hccl!(HcclBroadcast(
                    scratch.as_raw(),
                    1,
                    I32,
                    root,
                    it.comm,
                    stream
                )),
                0
            )
        };
        // SAFETY: both sides have 64 bytes, and outlive the synchronize below.
        let copy = |to, from: *mut c_void, kind| unsafe {
            acl_call!(
                it.stream.device(),
                aclrtMemcpyAsync(to, 64, from, 64, kind, stream)
            )
            .unwrap()
        };
        broadcast();
        for rank in [first, 1 - first] {
            turn.wait();
            if it.rank == rank && rank == 1 {
                copy(host, it.at(0), 2);
                broadcast();
            } else if it.rank == rank {
                broadcast();
                copy(host, it.at(0), 2);
            }
        }
        turn.wait();
        // Unlike a synchronize, a query does not fail on a finding.
        while !it.stream.is_complete().unwrap() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        if turn.wait().is_leader() {
            let findings = control::take_findings();
            (found.lock().unwrap()).extend(findings.iter().map(|finding| finding.kind));
        }
        turn.wait();
        it.stream.synchronize().unwrap();
    });
    assert_eq!(pinned.as_slice().unwrap(), [1; 16]);
    found.into_inner().unwrap()
}

#[test]
fn the_race_detector_follows_the_data_through_a_collective_whoever_queues_first() {
    for first in [0, 1] {
        Machine::new().run(|| assert_eq!(pass_through_the_host(1, first), []));
        // No data passes from rank 1 to rank 0, so HCCL promises no order.
        Machine::new()
            .run(|| assert!(pass_through_the_host(0, first).contains(&FindingKind::Race)));
    }
}
