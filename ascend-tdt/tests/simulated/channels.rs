//! Channels, with a peer at the device's end.

use std::thread;
use std::time::Duration;

use ascend_rt::sys::acl::*;
use ascend_sim::Machine;
use ascend_sim::control::{self, Counters};
use ascend_sim::tdt::{Item, Message, Peer};
use ascend_tdt::{
    Dataset, Device, Error, GetNext, LegacyReceiver, LegacySender, Marker, Receiver, Sender, bf16,
};

use crate::{LONG, device};

#[test]
fn the_device_gets_each_tensor_and_marker_as_it_was_sent() {
    Machine::new().run(|| {
        let (sender, peer) = (Sender::new(&device(), "in", 4).unwrap(), Peer::new(0, "in"));
        let mut dataset = Dataset::new();
        dataset
            .push(&[1i16, -2], &[2, 1])
            .unwrap()
            .push(&[bf16::ONE], &[])
            .unwrap();
        dataset
            .push::<f32>(&[], &[0, 3])
            .unwrap()
            .push_text("héllo");
        let counted = Counters::during(|| sender.send(&dataset).unwrap());
        sender.try_send(Marker::EndOfSequence).unwrap();
        sender.send_timeout(Marker::Abnormal, LONG).unwrap();
        sender.close();

        let tensors = vec![
            Item::tensor(ACL_INT16, &[2, 1], &[1, 0, 0xFE, 0xFF]),
            Item::tensor(ACL_BF16, &[], &[0x80, 0x3F]),
            Item::tensor(ACL_FLOAT, &[0, 3], &[]),
            Item::tensor(ACL_STRING, &[], "héllo".as_bytes()),
        ];
        for expected in [
            tensors,
            vec![Item::end_of_sequence()],
            vec![Item::abnormal()],
        ] {
            assert_eq!(peer.consume(LONG).unwrap().items, expected);
        }
        let staging = counted.calls_matching("Malloc") + counted.calls_matching("Memcpy");
        assert_eq!((counted.host_to_device, staging), (12, 0));
    });
}

#[test]
fn a_waiting_call_goes_on_as_soon_as_the_device_acts() {
    Machine::new().run(|| {
        let sender = Sender::new(&device(), "in", 2).unwrap();
        let receiver = Receiver::new(&device(), "out", 2).unwrap();
        // It echoes, late enough for each wait to take several of CANN's.
        let echo = thread::spawn(|| {
            for _ in 0..3 {
                thread::sleep(Duration::from_millis(50));
                let message = Peer::new(0, "in").consume(LONG).unwrap();
                Peer::new(0, "out").produce(message, LONG).unwrap();
            }
        });
        let received = thread::spawn(move || {
            [
                receiver.recv(),
                receiver.recv_timeout(LONG),
                receiver.recv_timeout(Duration::MAX),
            ]
        });
        sender.try_send(&Dataset::of(&[1u8], &[]).unwrap()).unwrap();
        sender.send(&Dataset::of(&[2u8], &[]).unwrap()).unwrap();
        sender
            .send_timeout(&Dataset::of(&[3u8], &[]).unwrap(), LONG)
            .unwrap();
        echo.join().unwrap();
        let received = received
            .join()
            .unwrap()
            .map(|received| received.unwrap().tensors[0].as_bytes()[0]);
        assert_eq!(received, [1, 2, 3]);
    });
}

#[test]
fn received_tensors_are_aligned_and_outlive_later_receives() {
    Machine::new().run(|| {
        let (receiver, peer) = (
            Receiver::new(&device(), "out", 8).unwrap(),
            Peer::new(0, "out"),
        );
        let items = [
            Item::tensor(ACL_STRING, &[], b"odd"),
            Item::tensor(ACL_DOUBLE, &[], &2.5f64.to_ne_bytes()),
            Item::tensor(ACL_INT64, &[2, 0], &[]),
            Item::tensor(ACL_COMPLEX64, &[1], &[7; 8]),
        ];
        peer.produce(Message::new(items).named("loss"), LONG)
            .unwrap();
        peer.produce(Message::new([Item::end_of_sequence()]), LONG)
            .unwrap();
        peer.produce(Message::new([Item::abnormal()]), LONG)
            .unwrap();
        assert_eq!(receiver.len().unwrap(), 3);

        let [first, end, abnormal] = [(); 3].map(|()| receiver.try_recv().unwrap());
        assert_eq!(
            [first.marker, end.marker, abnormal.marker],
            [None, Some(Marker::EndOfSequence), Some(Marker::Abnormal)]
        );
        assert_eq!([first.name, end.name], ["loss", ""]);
        let [text, scalar, empty, complex] = &first.tensors[..] else {
            panic!("{:?}", first.tensors)
        };
        assert_eq!(text.as_text().unwrap(), "odd");
        assert_eq!(
            (scalar.shape(), scalar.as_slice::<f64>().unwrap()),
            (&[][..], &[2.5][..])
        );
        assert_eq!(
            (empty.shape(), empty.as_slice::<i64>().unwrap()),
            (&[2, 0][..], &[][..])
        );
        assert_eq!((complex.dtype(), complex.as_bytes()), (None, &[7; 8][..]));
        assert_eq!(
            text.as_slice::<u8>().unwrap_err().to_string(),
            "the tensor holds text, not u8"
        );
        assert!(scalar.as_slice::<i64>().is_err() && scalar.as_text().is_err());
    });
}

#[test]
fn one_name_on_two_devices_is_two_channels() {
    Machine::new().run(|| {
        let senders =
            [0, 1].map(|ordinal| Sender::new(&Device::new(ordinal).unwrap(), "in", 2).unwrap());
        senders[0].send(Marker::Abnormal).unwrap();
        senders[1].send(Marker::EndOfSequence).unwrap();
        assert_eq!(
            Peer::new(1, "in").consume(LONG).unwrap().items,
            [Item::end_of_sequence()]
        );
        assert_eq!(
            Peer::new(0, "in").consume(LONG).unwrap().items,
            [Item::abnormal()]
        );
    });
}

#[test]
fn a_chip_without_channels_is_refused_before_cann_is_asked() {
    for soc in ["Ascend310P3", "Ascend310B1"] {
        Machine::new().soc(soc).run(|| {
            let error = Sender::new(&device(), "in", 2).unwrap_err().to_string();
            assert!(
                error.starts_with(&format!("{soc} has no TDT channels")),
                "{error}"
            );
            assert_eq!(Counters::now().calls_matching("acltdt"), 0);
        });
    }
}

#[test]
fn legacy_channels_carry_both_ways_and_closing_wakes_a_receiver() {
    Machine::new().soc("Ascend910A").run(|| {
        let sender = LegacySender::new(&device(), "both").unwrap();
        let (receiver, peer) = (
            LegacyReceiver::new(&device(), "both").unwrap(),
            Peer::new(0, "both"),
        );
        assert_eq!([sender.name(), receiver.name()], ["both"; 2]);
        for value in [1u16, 2] {
            sender.send(&Dataset::of(&[value], &[]).unwrap()).unwrap();
            peer.produce(peer.consume(LONG).unwrap(), LONG).unwrap();
            assert_eq!(
                receiver.recv().unwrap().tensors[0]
                    .as_slice::<u16>()
                    .unwrap(),
                [value]
            );
        }
        let error = sender
            .send(&Dataset::of(&[bf16::ONE], &[]).unwrap())
            .unwrap_err();
        assert_eq!(error.to_string(), "a legacy channel cannot carry bf16");
        assert!(LegacySender::new(&device(), "TF_RECEIVE_x").is_err());
        assert!(LegacySender::new(&Device::new(1).unwrap(), "both").is_err());

        let blocked =
            [receiver.clone(), receiver.clone()].map(|clone| thread::spawn(move || clone.recv()));
        thread::sleep(Duration::from_millis(30));
        receiver.close().unwrap();
        assert!(
            blocked
                .map(|thread| thread.join().unwrap())
                .iter()
                .all(|result| matches!(result, Err(Error::Closed)))
        );
        sender.close().unwrap();
        assert!(matches!(
            sender.send(Marker::EndOfSequence),
            Err(Error::Closed)
        ));
    });
}

#[test]
fn get_next_is_launched_only_for_what_was_sent_however_far_ahead_the_host_is() {
    Machine::new().run(|| {
        let stream = device().stream().unwrap();
        let (sender, mut get_next) = GetNext::channel(&stream, "in", 2049).unwrap();
        let hold = control::hold(stream.as_raw());
        let mut tensors = Vec::new();
        while sender
            .try_send(&Dataset::of(&[tensors.len() as u32], &[]).unwrap())
            .is_ok()
        {
            tensors.extend(get_next.try_launch().unwrap().unwrap());
        }
        assert!(matches!(get_next.try_launch(), Err(Error::Empty)));
        assert_eq!(Counters::now().calls("aclopCompileAndExecute"), 2048);
        drop((sender, hold, get_next));
        assert!(
            tensors
                .iter()
                .map(|tensor| tensor.to_vec::<u32>().unwrap()[0])
                .eq(0..2048)
        );
    });
}
