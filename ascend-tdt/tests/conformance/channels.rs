//! Channels, with nobody at the device's end.

use std::thread;
use std::time::{Duration, Instant};

use ascend_tdt::{
    ChannelKind, DType, Dataset, Error, LegacyReceiver, LegacySender, Marker, Receiver, Result,
    Sender,
};

use crate::{stream, stream_with_channels};

/// Fills the channel, and gives how many datasets that took.
fn fill(sender: &Sender, dataset: &Dataset<'_>) -> usize {
    (0..)
        .take_while(|_| sender.try_send(dataset).is_ok())
        .count()
}

fn refusal<T>(result: Result<T>) -> String {
    match result {
        Err(Error::InvalidArgument(message)) => message,
        other => panic!("{:?}", other.map(drop)),
    }
}

#[test]
fn a_chip_without_a_kind_of_channel_says_so() {
    let device = stream().device().clone();
    let opened = [
        (
            ChannelKind::WithCapacity,
            Sender::new(&device, "kind", 2).map(drop),
        ),
        (
            ChannelKind::WithCapacity,
            Receiver::new(&device, "kind", 2).map(drop),
        ),
        (
            ChannelKind::Legacy,
            LegacySender::new(&device, "kind").map(drop),
        ),
        (
            ChannelKind::Legacy,
            LegacyReceiver::new(&device, "kind").map(drop),
        ),
    ];
    for (kind, result) in opened {
        match result {
            Err(Error::Unsupported(message)) => {
                assert!(
                    !kind.is_supported(&device) && message.contains(device.soc_name()),
                    "{message}"
                );
            }
            // Outside a virtual instance, a 910 has no legacy channels either.
            Err(Error::Null { .. })
                if kind == ChannelKind::Legacy && !device.backend().is_simulated() =>
            {
                ascend_sim::skip_part("this 910 has no legacy channels");
            }
            result => assert!(result.is_ok() && kind.is_supported(&device), "{result:?}"),
        }
    }
}

#[test]
fn a_bad_name_or_capacity_is_named() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let open = |name: &str, capacity| Sender::new(stream.device(), name, capacity);
    for capacity in [0, 1, 8193, (1 << 32) + 2] {
        assert!(refusal(open("limits", capacity)).contains("from 2 to 8192"));
    }
    for name in ["", &"x".repeat(128), &"é".repeat(64)] {
        assert!(refusal(open(name, 2)).contains("from 1 to 127 bytes"));
    }
    assert!(refusal(open("a\0b", 2)).contains("NUL"));
    let widest = open(&"x".repeat(127), 8192).unwrap();
    assert_eq!((widest.name().len(), widest.capacity()), (127, 8192));
}

#[test]
fn a_senders_name_cannot_be_opened_to_read_it_back() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let sender = Sender::new(stream.device(), "loop", 2).unwrap();
    assert!(refusal(Receiver::new(stream.device(), "loop", 2)).contains("already open"));
    sender.send(Marker::Abnormal).unwrap();
    drop(sender);
    let receiver = Receiver::new(stream.device(), "loop", 2).unwrap();
    assert!(matches!(receiver.try_recv(), Err(Error::Empty)));
}

#[test]
fn a_payload_that_is_not_its_shape_is_refused() {
    let mut dataset = Dataset::new();
    assert_eq!(
        refusal(dataset.push(&[0f32; 5], &[2, 3])),
        "shape [2, 3] of f32 takes 24 bytes, but the payload has 20"
    );
    assert!(refusal(dataset.push::<u8>(&[], &[])).contains("takes 1 bytes"));
    assert!(refusal(dataset.push::<u8>(&[], &[1 << 32, 1 << 32])).contains("too large"));
    assert!(refusal(dataset.push_bytes(DType::U8, &[0], &[1; 129])).contains("rank 129"));
}

#[test]
fn a_dataset_that_a_refused_tensor_left_empty_is_not_sent() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let mut dataset = Dataset::new();
    refusal(dataset.push(&[0f32; 5], &[2, 3]));
    let sender = Sender::new(stream.device(), "payload", 2).unwrap();
    assert!(refusal(sender.send(&dataset)).contains("at least one tensor"));
}

#[test]
fn each_mode_gives_its_own_error_on_a_full_channel() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let sender = Sender::new(stream.device(), "full", 4).unwrap();
    let dataset = Dataset::of(&[1i32, 2], &[2]).unwrap();
    let held = fill(&sender, &dataset);
    assert!((3..=4).contains(&held) && sender.len().unwrap() == held);
    assert!(matches!(sender.try_send(&dataset), Err(Error::Full)));
    for timeout in [0, 300, 5_000, 45_000].map(Duration::from_micros) {
        let started = Instant::now();
        assert!(matches!(
            sender.send_timeout(&dataset, timeout),
            Err(Error::Timeout)
        ));
        assert!(started.elapsed() >= timeout);
    }
    assert_eq!(sender.len().unwrap(), held);
    sender.clean().unwrap();
    assert!(sender.is_empty().unwrap());
    sender.send_timeout(&dataset, Duration::ZERO).unwrap();

    sender.close();
    let results = [
        sender.send(&dataset),
        sender.try_send(&dataset),
        sender.send_timeout(&dataset, Duration::MAX),
    ];
    assert!(
        results
            .iter()
            .all(|result| matches!(result, Err(Error::Closed)))
    );
    assert!(sender.is_closed() && sender.len().unwrap() == 1);
}

#[test]
fn each_mode_gives_its_own_error_on_an_empty_channel() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let receiver = Receiver::new(stream.device(), "empty", 4).unwrap();
    assert!(matches!(receiver.try_recv(), Err(Error::Empty)) && receiver.is_empty().unwrap());
    for timeout in [0, 300, 45_000].map(Duration::from_micros) {
        let started = Instant::now();
        assert!(matches!(
            receiver.recv_timeout(timeout),
            Err(Error::Timeout)
        ));
        assert!(started.elapsed() >= timeout);
    }
    receiver.close();
    assert!(matches!(receiver.try_recv(), Err(Error::Closed)) && receiver.is_closed());
}

#[test]
fn closing_wakes_every_blocked_caller() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let sender = Sender::new(stream.device(), "wake senders", 2).unwrap();
    let receiver = Receiver::new(stream.device(), "wake receivers", 2).unwrap();
    let dataset = Dataset::of(&[1u8], &[]).unwrap();
    fill(&sender, &dataset);
    thread::scope(|scope| {
        let blocked = [
            scope.spawn(|| sender.send(&dataset)),
            scope.spawn(|| sender.send_timeout(&dataset, Duration::MAX)),
            scope.spawn(|| sender.send_timeout(&dataset, Duration::from_millis(1 << 32))),
            scope.spawn(|| receiver.recv().map(drop)),
            scope.spawn(|| receiver.recv_timeout(Duration::MAX).map(drop)),
        ];
        thread::sleep(Duration::from_millis(60));
        // Behind those, a call with a limit still keeps it.
        assert!(matches!(sender.try_send(&dataset), Err(Error::Full)));
        assert!(matches!(
            sender.send_timeout(&dataset, Duration::from_millis(2)),
            Err(Error::Timeout)
        ));
        assert!(matches!(receiver.try_recv(), Err(Error::Empty)));
        assert!(!blocked.iter().any(|thread| thread.is_finished()));
        sender.close();
        receiver.close();
        for thread in blocked {
            assert!(matches!(thread.join().unwrap(), Err(Error::Closed)));
        }
    });
}

#[test]
fn cleaning_lets_a_blocked_send_through() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let sender = Sender::new(stream.device(), "clean", 2).unwrap();
    fill(&sender, &Dataset::of(&[1u8], &[]).unwrap());
    let clone = sender.clone();
    let blocked = thread::spawn(move || clone.send(Marker::EndOfSequence));
    thread::sleep(Duration::from_millis(30));
    sender.clean().unwrap();
    blocked.join().unwrap().unwrap();
    assert_eq!(sender.len().unwrap(), 1);
}

#[test]
fn try_send_is_not_refused_for_another_threads_send() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, payload) = (
        Sender::new(stream.device(), "room", 512).unwrap(),
        vec![0u8; 1 << 16],
    );
    let dataset = Dataset::of(&payload, &[payload.len()]).unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..100).for_each(|_| sender.try_send(&dataset).unwrap()));
        }
    });
    assert_eq!(sender.len().unwrap(), 400);
}
