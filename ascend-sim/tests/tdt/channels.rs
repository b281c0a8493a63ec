//! The codes and limits of both kinds of channel, and the mistakes that CANN lets pass.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use ascend_sim::tdt::{Item, Message, Peer};

use crate::objects::*;
use crate::raw::*;

fn run(soc: &str, test: impl FnOnce()) {
    Machine::new().soc(soc).run(|| {
        start();
        test();
    });
}

#[test]
fn each_chip_has_the_kinds_that_huawei_lists() {
    for (soc, legacy, with_capacity) in [
        ("Ascend910A", true, true),
        ("Ascend910B3", false, true),
        ("Ascend910_9391", false, true),
        ("Ascend310P3", false, false),
        ("Ascend310B1", false, false),
    ] {
        run(soc, || {
            assert_eq!(Channel::legacy(c"a").is_some(), legacy);
            assert_eq!(Channel::new(c"a", 2).is_some(), with_capacity);
        });
    }
}

#[test]
fn a_bad_name_capacity_or_device_gives_null() {
    run("Ascend910B3", || {
        let made =
            [0, 1, 2, 8192, 8193, (1 << 32) + 2].map(|size| Channel::new(c"a", size).is_some());
        assert_eq!(made, [false, false, true, true, false, true]);
        let named = |len| Channel::new(&CString::new(vec![b'x'; len]).unwrap(), 2).is_some();
        assert_eq!([127, 128].map(named), [true, false]);
        assert!(c!(acltdtCreateChannelWithCapacity(0, null(), 2)).is_null());
        assert!(c!(acltdtCreateChannelWithCapacity(1, c"a".as_ptr(), 2)).is_null());
        let _first = Channel::new(c"a", 2).unwrap();
        assert!(Channel::new(c"a", 2).is_none());
    });
}

#[test]
fn the_device_gets_what_was_sent_in_order_and_one_slot_stays_free() {
    run("Ascend910B3", || {
        let (channel, peer) = (Channel::new(c"a", 4).unwrap(), Peer::new(0, "a"));
        let sent = [
            vec![
                bytes(&[1, 2, 3]),
                Item::tensor(ACL_BF16, &[], &[4, 5]),
                bytes(&[]),
            ],
            vec![Item::end_of_sequence()],
            vec![Item::abnormal()],
        ];
        let counted = control::Counters::during(|| {
            sent.iter()
                .for_each(|items| assert_eq!(channel.send(items, 0), 0));
            let started = Instant::now();
            assert_eq!(
                [0, 20].map(|timeout| channel.send(&sent[0], timeout)),
                [207014; 2]
            );
            assert!(started.elapsed() >= Duration::from_millis(20));
        });
        assert_eq!((channel.len(), counted.host_to_device), (3, 5));
        for items in sent {
            assert_eq!(peer.consume(LONG).unwrap().items, items);
        }
        assert_eq!(peer.consume(Duration::ZERO), None);
    });
}

#[test]
fn a_send_takes_the_links_time() {
    run("Ascend910B3", || {
        control::set_link(1000, Duration::ZERO);
        let (channel, started) = (Channel::new(c"a", 2).unwrap(), Instant::now());
        assert_eq!(channel.send(&[bytes(&[0; 50])], -1), 0);
        assert!(started.elapsed() >= Duration::from_millis(50));
    });
}

#[test]
fn stop_wakes_nobody_on_a_capacity_channel_and_clean_reports_full() {
    run("Ascend910B3", || {
        let channel = Channel::new(c"a", 2).unwrap();
        assert_eq!(channel.send(&[bytes(&[1])], -1), 0);
        let send = || channel.send(&[bytes(&[2])], -1);
        let code = while_blocked(send, || {
            ok!(acltdtStopChannel(channel.0));
            std::thread::sleep(Duration::from_millis(20));
            Peer::new(0, "a").consume(LONG).unwrap();
        });
        assert_eq!(code, 0);
        assert_eq!(
            while_blocked(send, || ok!(acltdtCleanChannel(channel.0))),
            207014
        );
        assert_eq!(channel.len(), 0);
    });
}

#[test]
fn a_received_dataset_owns_its_items_and_keeps_its_name() {
    run("Ascend910B3", || {
        let (channel, peer) = (Channel::new(c"a", 8).unwrap(), Peer::new(0, "a"));
        let mut dataset = Dataset::of(&[]);
        assert_eq!(
            [0, 5].map(|timeout| channel.receive(&dataset, timeout)),
            [207013; 2]
        );
        let whole = Message::new([bytes(&[1, 2, 3, 4, 5]), bytes(&[6])]).named("loss");
        let mut seen = Vec::new();
        for message in whole.sliced(3) {
            peer.produce(message, LONG).unwrap();
            assert_eq!(channel.receive(&dataset, -1), 0);
            assert_eq!(dataset.name(), "loss");
            let summary = |item: Item| {
                (
                    item.kind,
                    item.slice_count,
                    item.slice_id,
                    item.dims,
                    item.data,
                )
            };
            seen.push(Vec::from_iter(dataset.items().into_iter().map(summary)));
        }
        let expected = [
            vec![(3, 2, 0, vec![5], vec![1, 2, 3])],
            vec![(3, 2, 1, vec![5], vec![4, 5]), (4, 0, 0, vec![1], vec![6])],
        ];
        assert_eq!(seen, expected);
        assert_eq!(dataset.add(&Item::abnormal(), null()), 200006);
        assert!(c!(acltdtGetDataItem(dataset.0, 2)).is_null());
        assert_eq!(c!(acltdtSendTensor(channel.0, dataset.0, 0)), 100000);
    });
}

#[test]
fn bad_items_are_refused_as_cann_refuses_them() {
    run("Ascend910B3", || {
        assert!(create(&Item::tensor(ACL_UINT8, &[1; 129], &[0]), &0).is_null());
        let mut marker = Item::abnormal();
        marker.dims = vec![1];
        assert!(create(&marker, null()).is_null());
        assert!(c!(acltdtCreateDataItem(0, null(), 1, ACL_UINT8, null_mut(), 0)).is_null());
        assert_eq!(c!(acltdtDestroyDataItem(null_mut())), 100000);

        let (item, memory) = (Item::tensor(ACL_UINT8, &[1, 1], &[7]), device(1));
        let mut dataset = Dataset::of(std::slice::from_ref(&item));
        assert_eq!(dataset.add(&item, memory.0.cast()), 100000);
        let first = c!(acltdtGetDataItem(dataset.0, 0));
        assert_eq!(c!(acltdtGetDimsFromItem(first, &mut 0, 1)), 100000);
    });
}

#[test]
fn a_legacy_channel_only_blocks_and_its_name_gives_its_direction() {
    run("Ascend910A", || {
        let sender = Channel::legacy(c"a").unwrap();
        let receiver = Channel::legacy(c"TF_RECEIVE_a").unwrap();
        let (peer, dataset) = (Peer::new(0, "a"), Dataset::of(&[]));
        assert_eq!(
            [0, 1, -1].map(|timeout| sender.send(&[bytes(&[1])], timeout)),
            [100000, 100000, 0]
        );
        assert_eq!(peer.consume(LONG).unwrap().items, [bytes(&[1])]);
        assert_eq!(sender.receive(&dataset, -1), 100000);
        assert_eq!(c!(acltdtCleanChannel(sender.0)), 200006);
        assert_eq!(c!(acltdtQueryChannelSize(sender.0, &mut 0)), 200006);

        for code in [0, 100000] {
            peer.produce(Message::new([bytes(&[2])]), LONG).unwrap();
            assert_eq!(receiver.receive(&dataset, -1), code);
        }
        assert_eq!(dataset.items(), [bytes(&[2])]);
        let receive = || receiver.receive(&Dataset::of(&[]), -1);
        assert_eq!(
            while_blocked(receive, || ok!(acltdtStopChannel(receiver.0))),
            500001
        );

        assert_eq!(sender.send(&[Item::tensor(ACL_BF16, &[], &[0, 0])], -1), 0);
        assert_eq!(control::take_findings()[0].kind, FindingKind::Undefined);
    });
}

#[test]
fn receiving_ones_own_send_is_a_finding() {
    twins(FindingKind::Undefined, "acltdtReceiveTensor", |wrong| {
        let (channel, dataset) = (Channel::new(c"a", 2).unwrap(), Dataset::of(&[]));
        if wrong {
            assert_eq!(channel.send(&[bytes(&[1])], 0), 0);
        } else {
            Peer::new(0, "a")
                .produce(Message::new([bytes(&[1])]), LONG)
                .unwrap();
        }
        assert_eq!(channel.receive(&dataset, 0), 0);
        assert_eq!(dataset.items() != [bytes(&[1])], wrong);
    });
}

#[test]
fn receiving_without_a_context_is_a_finding() {
    twins(FindingKind::Undefined, "acltdtReceiveTensor", |wrong| {
        let channel = Channel::new(c"a", 2).unwrap();
        Peer::new(0, "a")
            .produce(Message::new([bytes(&[1])]), LONG)
            .unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                if !wrong {
                    ok!(aclrtSetDevice(0));
                }
                assert_eq!(channel.receive(&Dataset::of(&[]), 0), 0);
            });
        });
    });
}

#[test]
fn a_payload_that_is_not_its_shape_is_a_finding() {
    twins(FindingKind::OutOfBounds, "acltdtSendTensor", |wrong| {
        let item = Item::tensor(ACL_FLOAT, &[if wrong { 8 } else { 2 }], &[0; 8]);
        assert_eq!(Channel::new(c"a", 2).unwrap().send(&[item], 0), 0);
    });
}

#[test]
fn dims_that_are_not_null_at_rank_0_are_a_finding() {
    twins(FindingKind::OutOfBounds, "acltdtCreateDataItem", |wrong| {
        let dims = if wrong { [].as_ptr() } else { null() };
        let item = c!(acltdtCreateDataItem(0, dims, 0, ACL_UINT8, null_mut(), 0));
        assert_eq!(c!(acltdtDestroyDataItem(item)) != 0, wrong);
    });
}

#[test]
fn sending_memory_that_a_stream_still_writes_is_a_finding() {
    twins(FindingKind::Race, "acltdtSendTensor", |wrong| {
        let (channel, memory, stream) = (Channel::new(c"a", 2).unwrap(), device(4), stream());
        set(memory.0, 9, 4, &stream);
        if !wrong {
            sync(&stream);
        }
        let mut dataset = Dataset::of(&[]);
        assert_eq!(dataset.add(&bytes(&[0; 4]), memory.0.cast()), 0);
        ok!(acltdtSendTensor(channel.0, dataset.0, 0));
        assert!(wrong || Peer::new(0, "a").consume(LONG).unwrap().items == [bytes(&[9; 4])]);
        sync(&stream);
    });
}

#[test]
fn two_sends_at_once_are_a_finding() {
    twins(FindingKind::Race, "acltdtSendTensor", |wrong| {
        let channel = Channel::new(c"a", 2).unwrap();
        let send = |timeout| channel.send(&[bytes(&[1])], timeout);
        assert_eq!(send(0), 0);
        while_blocked(
            || send(-1),
            || {
                assert!(!wrong || send(0) == 207014);
                Peer::new(0, "a").consume(LONG).unwrap();
            },
        );
    });
}

#[test]
fn destroying_a_channel_under_a_call_is_a_finding() {
    twins(FindingKind::UseAfterFree, "acltdtDestroyChannel", |wrong| {
        let channel = std::mem::ManuallyDrop::new(Channel::new(c"a", 2).unwrap());
        let destroy = || ok!(acltdtDestroyChannel(channel.0));
        while_blocked(
            || channel.receive(&Dataset::of(&[]), -1),
            || {
                if wrong {
                    destroy()
                } else {
                    ok!(acltdtCleanChannel(channel.0))
                }
            },
        );
        if !wrong {
            destroy();
        }
    });
}

#[test]
fn channels_datasets_items_and_descriptors_are_listed_while_alive() {
    run("Ascend910B3", || {
        let _made = (Channel::new(c"a", 2), Dataset::of(&[Item::abnormal()]));
        let attributes = c!(aclopCreateAttr());
        let alive = control::alive();
        let kinds = alive.iter().map(|line| line.split(' ').next().unwrap());
        assert_eq!(
            Vec::from_iter(kinds),
            ["attribute", "channel", "data", "dataset"]
        );
        c!(aclopDestroyAttr(attributes));
    });
}
