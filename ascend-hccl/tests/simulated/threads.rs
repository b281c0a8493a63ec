//! Ranks in the threads of one process.

use std::sync::Barrier;
use std::time::Duration;

use ascend_hccl::Reduction::Sum;
use ascend_hccl::{Communicator, DeviceBuffer, Error};
use ascend_mem::SyncedMemory;
use ascend_sim::control::{self, Counters};
use ascend_sim::{CannVersion, Machine};

use crate::model::{check_all, on_each_rank};
use crate::{assert_says, devices, operands};

#[test]
fn results_equal_the_model_for_1_2_3_and_8_ranks_in_every_order_of_work() {
    for machine in [
        Machine::new().seed(0),
        Machine::new().seed(7),
        Machine::new().eager(),
    ] {
        machine.devices(8).run(|| {
            for ranks in [1, 2, 3, 8] {
                on_each_rank(&devices(ranks), check_all);
            }
        });
    }
}

#[test]
fn each_chip_runs_what_it_has_and_refuses_the_rest() {
    for (soc, ranks) in [("Ascend910A", 4), ("Ascend910_9391", 2), ("Ascend310P3", 5)] {
        let machine = Machine::new().soc(soc).cann(CannVersion::V8_1);
        (machine.devices(ranks)).run(|| on_each_rank(&devices(ranks), check_all));
    }
}

#[test]
fn the_910_takes_only_its_own_groups_of_chips() {
    Machine::new().soc("Ascend910A").devices(8).run(|| {
        let all = devices(8);
        let three = Communicator::for_devices(&all[..3]);
        assert!(matches!(three, Err(Error::Unsupported(_))), "{three:?}");
        let across = Communicator::for_devices(&all[3..5]).unwrap_err();
        assert_says(across, &["HCCL_E_PARA", "chips [3, 4]"]);
        Communicator::for_devices(&all[4..6]).unwrap();
    });
}

#[test]
fn a_communicator_takes_device_memory_and_never_resets_the_device() {
    Machine::new().memory(300 << 20).run(|| {
        let error = Communicator::for_devices(&devices(2)).unwrap_err();
        assert_says(error, &["HCCL_E_MEMORY", "HCCL_BUFFSIZE"]);
    });
    Machine::new()
        .memory(300 << 20)
        .env("HCCL_BUFFSIZE", "20")
        .run(|| {
            let counts = Counters::during(|| drop(Communicator::for_devices(&devices(2)).unwrap()));
            assert_eq!(counts.calls("HcclCommDestroy"), 2);
            assert_eq!(counts.calls_matching("ResetDevice"), 0);
        });
}

#[test]
fn a_peer_can_read_the_input_of_a_first_call_that_waits_for_it() {
    Machine::new().run(|| {
        let ranks = Communicator::for_devices(&devices(2)).unwrap();
        let (stream, plain) = operands(&ranks[0], 4);
        let mut synced = SyncedMemory::from_slice(&stream, &[1; 64]).unwrap();
        let mirrored = synced.overwrite_device(..).unwrap();
        assert_eq!(mirrored.to_vec().unwrap(), [1; 64]);
        for (earlier, input) in [plain, mirrored].iter().enumerate() {
            let output = DeviceBuffer::<i32>::zeroed(&stream, input.len()).unwrap();
            stream.synchronize().unwrap();
            let (peer_stream, peer_data) = operands(&ranks[1], 2 * input.len());
            let parts = peer_data.view(..input.len()).unwrap();
            std::thread::scope(|scope| {
                // Each round has a kind of its own, so that its call waits.
                let call = |rank: &Communicator, input, output, stream| match earlier {
                    0 => rank.all_reduce(input, output, Sum, stream).unwrap(),
                    _ => rank.all_to_all(input, output, stream).unwrap(),
                };
                let (ranks, output, stream) = (&ranks, &output, &stream);
                scope.spawn(move || call(&ranks[0], input, output, stream));
                while Counters::now().calls(["HcclAllReduce", "HcclAlltoAll"][earlier]) == 0 {
                    std::thread::sleep(Duration::from_millis(1));
                }
                assert_eq!(input.to_vec().unwrap(), vec![1; input.len()]);
                let other = peer_data.view(input.len()..).unwrap();
                match earlier {
                    0 => ranks[1].all_reduce(&parts, &other, Sum, &peer_stream),
                    _ => ranks[1].all_to_all(&parts, &other, &peer_stream),
                }
                .unwrap();
            });
            assert_eq!(output.to_vec().unwrap().last(), Some(&[3, 2][earlier]));
        }
    });
}

#[test]
fn synced_memory_stays_coherent() {
    Machine::new().run(|| {
        on_each_rank(&devices(2), |rank| {
            let stream = rank.device().stream().unwrap();
            let mut memory = SyncedMemory::from_slice(&stream, &[1, 2, 3, 4]).unwrap();
            for expected in [[1, 4, 6, 4], [1, 8, 12, 4]] {
                let middle = memory.overwrite_device(1..3).unwrap();
                rank.all_reduce(&middle, &middle, Sum, &stream).unwrap();
                assert_eq!(memory.to_vec().unwrap(), expected);
            }
        });
    });
}

#[test]
fn many_threads_and_streams_can_share_one_rank() {
    Machine::new().eager().run(|| {
        on_each_rank(&devices(2), |rank| {
            std::thread::scope(|scope| {
                for _ in 0..3 {
                    scope.spawn(|| {
                        for _ in 0..20 {
                            let (stream, data) = operands(rank, 8);
                            rank.all_reduce(&data, &data, Sum, &stream).unwrap();
                            // A plain read would look like a deadlock, if the other threads were slow.
                            assert!(
                                stream
                                    .synchronize_timeout(Duration::from_secs(200))
                                    .unwrap()
                            );
                            assert_eq!(data.to_vec().unwrap(), [3; 8]);
                        }
                    });
                }
            });
            let streams = control::alive()
                .into_iter()
                .filter(|it| it.starts_with("stream"));
            assert!(streams.count() < 40, "the communicator keeps every stream");
        });
    });
}

#[test]
fn after_a_time_out_nothing_waits_for_a_peer_that_is_stuck() {
    for waits_first in [true, false] {
        let verdict = Machine::new().try_run(|| {
            let mut ranks = Communicator::for_devices(&devices(2)).unwrap();
            let has_dropped = Barrier::new(2);
            let (peer, mut rank) = (ranks.remove(1), ranks.remove(0));
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    let stream = peer.device().stream().unwrap();
                    peer.barrier(&stream).unwrap();
                    has_dropped.wait();
                });
                let (stream, data) = operands(&rank, 1000);
                rank.barrier(&stream).unwrap();
                rank.all_reduce(&data, &data, Sum, &stream).unwrap();
                if waits_first {
                    rank.set_drop_timeout(Duration::MAX);
                    let error = rank.wait(Duration::from_millis(10)).unwrap_err();
                    assert_says(error, &["did not finish within 10ms", "HCCL_EXEC_TIMEOUT"]);
                } else {
                    rank.set_drop_timeout(Duration::from_millis(10));
                }
                drop((stream, data, rank));
                has_dropped.wait();
            });
            assert_eq!(Counters::now().calls("HcclCommDestroy"), 0);
        });
        if let Some(verdict) = verdict {
            let leaks = ["leaked communicator", "leaked stream", "left 0 findings"];
            assert_says(verdict.unwrap_err(), &leaks);
        }
    }
}

#[test]
fn a_call_that_fails_can_be_made_again() {
    Machine::new().run(|| {
        let rank = Communicator::for_devices(&devices(1)).unwrap().remove(0);
        let (stream, data) = operands(&rank, 2);
        control::fail_call("HcclAllReduce", 1, 11);
        let error = rank.all_reduce(&data, &data, Sum, &stream).unwrap_err();
        assert_eq!(error.code(), Some(11));
        let words = "HcclAllReduce failed on device 0 with 11 (HCCL_E_TCP_CONNECT): ascend-sim";
        assert_says(error, &[words, "HCCL_IF_BASE_PORT"]);
        rank.all_reduce(&data, &data, Sum, &stream).unwrap();
        assert_eq!(data.to_vec().unwrap(), [1, 1]);

        control::fail_call("HcclGetRankSize", 1, 4);
        assert!(Communicator::for_devices(&devices(1)).is_err());
    });
}
