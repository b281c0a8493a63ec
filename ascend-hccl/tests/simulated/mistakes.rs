//! What takes half an hour to time out on hardware, and the simulator reports at once.

use std::time::Duration;

use ascend_hccl::Reduction::{Max, Sum};
use ascend_hccl::{Communicator, DeviceBuffer, Error, Result, RootInfo, Stream};
use ascend_sim::{FindingKind, Machine, control};

use crate::model::on_each_rank;
use crate::{assert_says, devices, operands};

/// Longer than the machine's own limit, so that only a report can end a wait.
const FOR_EVER: Duration = Duration::from_secs(3600);

#[track_caller]
fn assert_found(phrases: &[&str]) {
    let findings = control::take_findings();
    assert!(!findings.is_empty());
    for finding in findings {
        assert_eq!(finding.kind, FindingKind::Collective);
        assert_says(finding, phrases);
    }
}

/// Makes one call. With `is_odd` it differs from the other ranks' in the thing that is named.
pub(crate) fn disagree(on: &str, is_odd: bool, rank: &Communicator) -> Result<()> {
    let (stream, data) = operands(rank, 4);
    let (short, floats) = (data.view(..3)?, data.cast::<f32>()?);
    match (on, is_odd) {
        ("root", _) => rank.broadcast(&data, is_odd.into(), &stream),
        ("call", true) => rank.broadcast(&data, 0, &stream),
        ("count", true) => rank.all_reduce(&short, &short, Sum, &stream),
        ("dtype", true) => rank.all_reduce(&floats, &floats, Sum, &stream),
        ("reduction", true) => rank.all_reduce(&data, &data, Max, &stream),
        _ => rank.all_reduce(&data, &data, Sum, &stream),
    }?;
    rank.wait(FOR_EVER)
}

#[test]
fn ranks_that_disagree_all_fail_with_what_each_was_doing() {
    for on in ["call", "count", "dtype", "reduction", "root"] {
        for is_first in [true, false] {
            Machine::new().devices(3).run(|| {
                let cause = format!("and 2 disagree on the {on}");
                let phrases = [cause.as_str(), "rank 0 had", "rank 2 had"];
                let are_warm = std::sync::Barrier::new(3);
                on_each_rank(&devices(3), |rank| {
                    if !is_first {
                        disagree("root", false, rank).unwrap();
                        disagree("count", false, rank).unwrap();
                        are_warm.wait();
                    }
                    let error = disagree(on, rank.rank() == 2, rank).unwrap_err();
                    match is_first {
                        true => assert_says(&error, &["HCCL_E_PARA", "EI0005"]),
                        false => assert!(matches!(error, Error::Fault(_)), "{error}"),
                    }
                    assert_says(error, &phrases);
                });
                assert_found(&phrases);
            });
        }
    }
}

#[test]
fn unequal_counts_are_compared_pair_by_pair() {
    Machine::new().run(|| {
        on_each_rank(&devices(2), |rank| {
            let ((stream, input), (_, output)) = (operands(rank, 4), operands(rank, 4));
            let counts = [[1, 3], [2, 2]][rank.rank() as usize];
            let call = rank.all_to_all_v(&input, &counts, &output, &counts, &stream);
            assert_says(
                call.unwrap_err(),
                &["3 x i32 to rank 1", "2 x i32 from rank 0"],
            );
        });
        assert_found(&["disagree on the count"]);
    });
}

/// Every rank sends to the next one before it receives.
pub(crate) fn send_first(rank: &Communicator, is_warm: bool) -> Result<()> {
    let ((stream, data), (own, size)) = (operands(rank, 4), (rank.rank(), rank.size()));
    let send = || rank.send(&data, (own + 1) % size, &stream);
    let receive = || rank.receive(&data, (own + size - 1) % size, &stream);
    match own {
        _ if !is_warm => {}
        0 => send().and(receive())?,
        _ => receive().and(send())?,
    }
    send()?;
    Ok(data.to_vec().map(drop)?)
}

#[test]
fn a_ring_of_sends_is_a_deadlock() {
    for (size, is_warm) in [(2, false), (3, false), (3, true)] {
        Machine::new().devices(size).run(|| {
            on_each_rank(&devices(size), |rank| {
                assert_says(send_first(rank, is_warm).unwrap_err(), &["a deadlock"]);
            });
            assert_found(&["HcclSend(4 x i32 to rank 1)", "HcclSend(4 x i32 to rank 0)"]);
        });
    }
}

/// Two ranks use two communicators in opposite orders. `step` follows each of those calls.
fn cross(own_streams: bool, step: fn(&Stream, &DeviceBuffer<i32>) -> bool) -> bool {
    let groups = [(); 2].map(|()| Communicator::for_devices(&devices(2)).unwrap());
    let rank = |rank: usize| {
        let work = [(); 2].map(|()| operands(&groups[0][rank], 4));
        let call = |group: usize| {
            let (stream, data) = &work[if own_streams { group } else { 0 }];
            groups[group][rank]
                .all_reduce(data, data, Sum, stream)
                .unwrap();
            step(stream, data)
        };
        let has_passed = [0, 1, rank, 1 - rank].map(call) == [true; 4];
        work.iter().all(|(_, data)| data.to_vec().is_ok()) && has_passed
    };
    std::thread::scope(|scope| {
        let ranks = [0, 1].map(|n| scope.spawn(move || rank(n)));
        ranks.map(|rank| rank.join().unwrap()) == [true; 2]
    })
}

#[test]
fn two_communicators_in_opposite_orders_are_a_deadlock_only_if_one_waits_for_the_other() {
    Machine::new().run(|| assert!(cross(true, |_, _| true)));
    Machine::new().run(|| {
        assert!(!cross(false, |_, _| true));
        assert_found(&["a deadlock", "waits for rank 0", "waits for rank 1"]);
    });
    Machine::new().run(|| {
        assert!(!cross(true, |stream, _| stream.synchronize().is_ok()));
        assert_found(&["a deadlock"]);
    });
}

#[test]
fn a_slow_rank_is_no_deadlock() {
    Machine::new().devices(3).run(|| {
        on_each_rank(&devices(3), |rank| {
            let (stream, data) = operands(rank, 4);
            for _ in 0..2 {
                if rank.rank() == 1 {
                    std::thread::sleep(Duration::from_millis(2500));
                }
                rank.all_reduce(&data, &data, Max, &stream).unwrap();
                assert_eq!(data.to_vec().unwrap(), [3; 4]);
            }
        });
    });
}

#[test]
fn a_rank_that_drops_its_communicator_fails_the_calls_that_need_it() {
    Machine::new().run(|| {
        on_each_rank(&devices(2), |rank| {
            let stream = rank.device().stream().unwrap();
            rank.barrier(&stream).unwrap();
            if rank.rank() == 0 {
                rank.barrier(&stream).unwrap();
                let error = rank.wait(FOR_EVER).unwrap_err();
                assert_says(error, &["rank 1 has destroyed its communicator", "call 2"]);
            }
        });
    });
}

#[test]
fn the_time_outs_end_a_wait_for_a_rank_that_never_calls() {
    let machine = || Machine::new().env("HCCL_EXEC_TIMEOUT", "3");
    machine().run(|| {
        let ranks = Communicator::for_devices(&devices(2)).unwrap();
        let streams = [0, 1].map(|n| ranks[n].device().stream().unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| ranks[1].barrier(&streams[1]).unwrap());
            (0..2).for_each(|_| ranks[0].barrier(&streams[0]).unwrap());
        });
        let error = ranks[0].wait(FOR_EVER).unwrap_err();
        assert_says(
            error,
            &["EI0002", "rank 1 did not reach", "HCCL_EXEC_TIMEOUT"],
        );
    });
    machine().env("ASCEND_SIM_CONNECT_TIMEOUT", "0.1").run(|| {
        let device = &devices(1)[0];
        let alone = |rank| Communicator::from_root_info(device, &RootInfo::new(device)?, rank, 2);
        assert_says(
            alone(0).unwrap_err(),
            &["ranks [1] did not come", "HCCL_E_TIMEOUT"],
        );
        assert_says(
            alone(1).unwrap_err(),
            &["rank 0 did not come", "HCCL_CONNECT_TIMEOUT"],
        );
    });
    machine().env("HCCL_CONNECT_TIMEOUT", "5").run(|| {
        let error = Communicator::for_devices(&devices(1)).unwrap_err();
        assert_says(error, &["HCCL_CONNECT_TIMEOUT is \"5\"", "from 120"]);
    });
}

#[test]
fn ranks_that_cannot_form_a_communicator_are_all_told_why() {
    Machine::new().devices(3).run(|| {
        let all = devices(3);
        let join = |info: &RootInfo, ranks: &[(u32, u32)], words: &str| {
            std::thread::scope(|scope| {
                for (device, &(rank, size)) in all.iter().zip(ranks) {
                    let join = move || Communicator::from_root_info(device, info, rank, size);
                    scope.spawn(move || assert_says(join().unwrap_err(), &[words]));
                }
            });
        };
        let info = || RootInfo::new(&all[0]).unwrap();
        join(
            &info(),
            &[(0, 2), (1, 3)],
            "rank 0 counts 2 ranks, but rank 1 3",
        );
        join(
            &info(),
            &[(0, 3), (1, 3), (1, 3)],
            "two ranks have the number 1",
        );
        let used = info();
        Communicator::from_root_info(&all[0], &used, 0, 1).unwrap();
        join(&used, &[(0, 1)], "has been used before");
        let zeros = RootInfo::from_bytes(&[0; RootInfo::LEN]).unwrap();
        join(&zeros, &[(0, 1)], "did not make this");
    });
}
