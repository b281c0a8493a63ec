//! From a sender to device buffers.

use std::thread;

use ascend_tdt::{Bool, Dataset, Error, GetNext, Marker, bf16};

use crate::stream_with_channels;

#[test]
fn tensors_of_any_rank_and_markers_arrive_in_order() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, mut get_next) = GetNext::channel(&stream, "ranks", 4).unwrap();
    assert!(matches!(get_next.try_launch(), Err(Error::Empty)));
    let (flags, mut dataset) = ([true, false].map(Bool::from), Dataset::new());
    dataset
        .push(&[2.5f64], &[])
        .unwrap()
        .push::<i16>(&[], &[3, 0])
        .unwrap();
    dataset.push(&flags, &[1, 2, 1]).unwrap();
    sender.send(&dataset).unwrap();
    sender.send(Marker::Abnormal).unwrap();
    sender.send(&Dataset::of::<u8>(&[], &[0]).unwrap()).unwrap();
    sender.send(Marker::EndOfSequence).unwrap();
    sender.send(&Dataset::of(&[9u32], &[1]).unwrap()).unwrap();
    drop(sender);

    let refusal = ascend_mem::Graph::capture(&stream, || get_next.launch().map(drop));
    assert!(
        refusal
            .unwrap_err()
            .to_string()
            .contains("cannot be captured")
    );

    let tensors = get_next.launch().unwrap().unwrap();
    let shapes: [&[usize]; 3] = [&[], &[3, 0], &[1, 2, 1]];
    assert!(tensors.iter().map(|tensor| tensor.shape()).eq(shapes));
    assert_eq!(tensors[0].to_vec::<f64>().unwrap(), [2.5]);
    assert_eq!(tensors[2].to_vec::<Bool>().unwrap(), flags);
    assert!(matches!(get_next.launch(), Err(Error::Abnormal)));
    assert_eq!(get_next.launch().unwrap().unwrap()[0].shape(), [0]);
    assert!(get_next.launch().unwrap().is_none());
    assert_eq!(
        get_next.launch().unwrap().unwrap()[0]
            .to_vec::<u32>()
            .unwrap(),
        [9]
    );
    assert!(matches!(get_next.launch(), Err(Error::Closed)));
    stream.synchronize().unwrap();
}

#[test]
fn what_it_cannot_deliver_is_not_sent() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, _get_next) = GetNext::channel(&stream, "types", 4).unwrap();
    let error = sender
        .send(&Dataset::of(&[bf16::ONE], &[1]).unwrap())
        .unwrap_err();
    assert_eq!(error.to_string(), "GetNext cannot carry bf16");
    let error = sender.send(&*Dataset::new().push_text("a")).unwrap_err();
    assert_eq!(error.to_string(), "GetNext cannot carry text");
    assert!(sender.is_empty().unwrap());
}

#[test]
fn each_threads_datasets_meet_their_own_shapes() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, mut get_next) = GetNext::channel(&stream, "threads", 3).unwrap();
    let mut seen = [0; 4];
    thread::scope(|scope| {
        for (length, sender) in (1..).zip(vec![sender; 4]) {
            scope.spawn(move || {
                for number in 0..100 {
                    sender
                        .send(&Dataset::of(&vec![number; length], &[length]).unwrap())
                        .unwrap();
                }
            });
        }
        for tensors in Vec::from_iter(std::iter::from_fn(|| get_next.launch().ok()?)) {
            let length = tensors[0].shape()[0];
            assert_eq!(
                tensors[0].to_vec::<i32>().unwrap(),
                vec![seen[length - 1]; length]
            );
            seen[length - 1] += 1;
        }
    });
    assert_eq!(seen, [100; 4]);
}

#[test]
fn cleaning_spares_what_has_been_launched_for_and_forgets_the_rest() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, mut get_next) = GetNext::channel(&stream, "spared", 4).unwrap();
    sender.send(&Dataset::of(&[1u8], &[1]).unwrap()).unwrap();
    sender.send(&Dataset::of(&[2u8; 2], &[2]).unwrap()).unwrap();
    let first = get_next.launch().unwrap().unwrap();
    sender.clean().unwrap();
    assert!(matches!(get_next.try_launch(), Err(Error::Empty)));
    sender.send(&Dataset::of(&[3u8; 3], &[3]).unwrap()).unwrap();
    assert_eq!(
        get_next.launch().unwrap().unwrap()[0]
            .to_vec::<u8>()
            .unwrap(),
        [3; 3]
    );
    assert_eq!(first[0].to_vec::<u8>().unwrap(), [1]);
}

#[test]
fn closing_either_end_wakes_the_other() {
    let Some(stream) = stream_with_channels() else {
        return;
    };
    let (sender, mut get_next) = GetNext::channel(&stream, "closed sender", 2).unwrap();
    let waiting = thread::spawn(move || get_next.launch());
    sender.close();
    assert!(matches!(waiting.join().unwrap(), Err(Error::Closed)));

    let (sender, mut get_next) = GetNext::channel(&stream, "dropped consumer", 2).unwrap();
    let sending = thread::spawn(move || {
        (0..).find_map(|_| sender.send(&Dataset::of(&[1u8], &[]).unwrap()).err())
    });
    let first = get_next.launch().unwrap().unwrap();
    drop(get_next);
    assert!(matches!(sending.join().unwrap(), Some(Error::Closed)));
    assert_eq!(first[0].to_vec::<u8>().unwrap(), [1]);
}
