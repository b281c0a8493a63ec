//! A failure at each C call in turn: it is reported, and nothing is wrong, hung or leaked.

use std::time::Duration;

use ascend_rt::sys::acl::*;
use ascend_sim::tdt::{Item, Message, Peer};
use ascend_sim::{Machine, control};
use ascend_tdt::{
    Dataset, Error, Feeder, GetNext, LegacyReceiver, LegacySender, Receiver, Result, Sender,
};

use crate::{LONG, device, on_each_transport};

/// Runs `scenario` with its first call failing, then its second, and so on until it runs clean.
fn fail_each_call(among_them: &[&str], scenario: impl Fn() -> Result<()>) {
    let (device, mut failed) = (device(), Vec::new());
    for nth in 1.. {
        control::fail_any_call(nth, ACL_ERROR_RT_INVALID_HANDLE);
        let result = scenario();
        let fired = control::stop_failing();
        let result = result.and(device.synchronize().map_err(Error::from));
        if fired.is_empty() {
            result.unwrap();
            break;
        }
        let message = result.expect_err(fired[0]).to_string();
        assert!(
            message.contains(fired[0]) && message.contains("injected failure"),
            "{fired:?}: {message}"
        );
        ascend_rt::release_caches().unwrap();
        assert_eq!(control::alive(), [""; 0], "after {fired:?}");
        failed.extend(fired);
    }
    for call in among_them {
        assert!(failed.contains(call), "{call} was never failed");
    }
}

/// Does it again after a failure, which must have left everything as it was, and keeps that failure.
fn retry<T>(failure: &mut Result<()>, mut call: impl FnMut() -> Result<T>) -> T {
    call().unwrap_or_else(|error| {
        *failure = Err(error);
        call().unwrap()
    })
}

#[test]
fn a_failed_send_has_sent_nothing() {
    Machine::new().run(|| {
        fail_each_call(
            &[
                "acltdtSendTensor",
                "acltdtAddDataItem",
                "acltdtDestroyChannel",
            ],
            || {
                let (mut failure, mut dataset) = (Ok(()), Dataset::of(&[1u8], &[])?);
                dataset.push(&[2u8], &[1])?;
                let sender = retry(&mut failure, || Sender::new(&device(), "in", 4));
                retry(&mut failure, || sender.send(&dataset));
                assert_eq!(retry(&mut failure, || sender.len()), 1);
                retry(&mut failure, || sender.clean());
                assert_eq!(Peer::new(0, "in").consume(Duration::ZERO), None);
                failure
            },
        );
    });
}

#[test]
fn a_failed_receive_loses_no_slice() {
    Machine::new().run(|| {
        fail_each_call(&["acltdtReceiveTensor", "acltdtCreateDataset"], || {
            let mut failure = Ok(());
            let receiver = retry(&mut failure, || Receiver::new(&device(), "out", 4));
            for message in Message::new([Item::tensor(ACL_UINT8, &[3], &[1, 2, 3])]).sliced(1) {
                Peer::new(0, "out").produce(message, LONG).unwrap();
            }
            assert_eq!(
                retry(&mut failure, || receiver.recv()).tensors[0].as_bytes(),
                [1, 2, 3]
            );
            failure
        });
    });
}

#[test]
fn legacy_channels_survive_a_failure_at_each_call() {
    Machine::new().soc("Ascend910A").run(|| {
        fail_each_call(&["acltdtCreateChannel", "acltdtStopChannel"], || {
            let (mut failure, peer) = (Ok(()), Peer::new(0, "both"));
            let sender = retry(&mut failure, || LegacySender::new(&device(), "both"));
            let receiver = retry(&mut failure, || LegacyReceiver::new(&device(), "both"));
            retry(&mut failure, || sender.send(&Dataset::of(&[5u8], &[])?));
            peer.produce(peer.consume(LONG).unwrap(), LONG).unwrap();
            assert_eq!(
                retry(&mut failure, || receiver.recv()).tensors[0].as_bytes(),
                [5]
            );
            retry(&mut failure, || receiver.close());
            failure
        });
    });
}

#[test]
fn after_a_failed_launch_the_same_dataset_is_next() {
    Machine::new().run(|| {
        fail_each_call(
            &[
                "aclopCompileAndExecute",
                "aclCreateDataBuffer",
                "aclopSetAttrListListInt",
            ],
            || {
                let (mut failure, stream) = (Ok(()), device().stream()?);
                let (sender, mut get_next) =
                    retry(&mut failure, || GetNext::channel(&stream, "in", 4));
                for length in [1, 2] {
                    retry(&mut failure, || {
                        sender.send(&Dataset::of(&[7u8; 2][..length], &[length])?)
                    });
                }
                let batches = [(); 2].map(|()| retry(&mut failure, || get_next.launch()).unwrap());
                drop((sender, get_next));
                assert_eq!(
                    batches.map(|tensors| retry(&mut failure, || tensors[0].to_vec::<u8>())),
                    [vec![7], vec![7, 7]]
                );
                failure
            },
        );
    });
}

#[test]
fn a_feeder_delivers_right_batches_up_to_a_failure() {
    for transport in [ascend_tdt::Transport::Ring, ascend_tdt::Transport::Tdt] {
        Machine::new().run(|| {
            fail_each_call(
                &[
                    "aclrtMallocHost",
                    "aclrtRecordEvent",
                    "aclrtSynchronizeStream",
                ],
                || {
                    let builder = Feeder::builder(&device().stream()?)
                        .transport(transport)
                        .producers(2)
                        .depth(2);
                    let feeder = builder.spawn(|batch| {
                        let index = batch.index();
                        if index >= 4 {
                            return Ok(None);
                        }
                        batch.tensor::<u64>(&[2])?.fill(index);
                        Ok(Some(()))
                    })?;
                    let items = Vec::from_iter(feeder);
                    let count = items.len();
                    for (index, item) in (0..).zip(items) {
                        assert!(item.is_ok() || index + 1 == count as u64);
                        assert_eq!(item?.tensors[0].to_vec::<u64>()?, [index; 2]);
                    }
                    assert_eq!(count, 4);
                    Ok(())
                },
            );
        });
    }
}

#[test]
fn a_transfer_that_faults_is_an_error_and_not_a_batch() {
    on_each_transport(Machine::new(), |stream, transport| {
        control::fail_call("aclrtSynchronizeStream", 3, ACL_ERROR_RT_AICPU_EXCEPTION);
        let feeder = Feeder::builder(stream)
            .transport(transport)
            .spawn(|batch| Ok(Some(batch.tensor::<u8>(&[1])?.len())));
        let codes = feeder.unwrap().map(|batch| {
            batch
                .err()
                .map(|error| (error.code(), error.is_device_fault()))
        });
        assert_eq!(
            Vec::from_iter(codes),
            [None, None, Some((Some(507018), true))]
        );
    });
}

#[test]
fn a_batch_that_the_device_cannot_hold_is_an_error() {
    on_each_transport(Machine::new().memory(8 << 20), |stream, transport| {
        let feeder = Feeder::builder(stream).transport(transport).spawn(|batch| {
            let len = if batch.index() == 1 { 9 << 20 } else { 1 };
            Ok(Some(batch.tensor::<u8>(&[len])?.len()))
        });
        let items = Vec::from_iter(feeder.unwrap());
        assert!(
            matches!(
                items[..],
                [
                    Ok(_),
                    Err(Error::Runtime(ascend_rt::Error::OutOfMemory { .. }))
                ]
            ),
            "{items:?}"
        );
    });
}

#[test]
fn a_failed_drop_elsewhere_neither_ends_a_feed_nor_is_lost() {
    on_each_transport(Machine::new(), |stream, transport| {
        control::fail_call("aclrtDestroyStream", 1, ACL_ERROR_RT_INTERNAL_ERROR);
        drop(device().stream().unwrap());
        let feeder = Feeder::builder(stream).transport(transport).spawn(|batch| {
            batch.tensor::<u8>(&[1])?;
            Ok((batch.index() < 3).then_some(()))
        });
        assert_eq!(feeder.unwrap().map(Result::unwrap).count(), 3);
        let error = stream.synchronize().unwrap_err().to_string();
        assert!(error.contains("dropping a stream"), "{error}");
    });
}

#[test]
fn a_feeder_in_the_child_of_a_fork_is_an_error_and_can_be_dropped() {
    Machine::new().run(|| {
        let builder = Feeder::builder(&device().stream().unwrap());
        let mut feeder = builder.spawn(|_| Ok(Some(()))).unwrap();
        // SAFETY: the child only uses the feeder, and the alarm ends it if it hangs.
        unsafe {
            let (process, mut status) = (libc::fork(), -1);
            if process == 0 {
                libc::alarm(60);
                let first = feeder.next();
                let is_right = matches!(first, Some(Err(Error::Runtime(ascend_rt::Error::Forked))))
                    && feeder.next().is_none();
                drop(feeder);
                libc::_exit((!is_right).into());
            }
            libc::waitpid(process, &mut status, 0);
            assert_eq!(status, 0);
        }
    });
}
